"""The columns and groups of rows that a statistic is about, and sentences on what it left out."""

from collections.abc import Collection, Iterator, Sequence

import polars as pl

from kutna.core.arrays import Ints
from kutna.core.columns import NUMERIC, Columns, ColumnType, levels_of
from kutna.core.errors import KutnaError
from kutna.core.features import Levels, codes
from kutna.core.parallel import map_columns
from kutna.core.streaming.passes import by_column
from kutna.core.table import ROW, Table, col
from kutna.core.words import listed, number, quoted
from kutna.stats.distribution import Distribution, absent, in_natural_order

MOST_GROUPS = 1000
# A result with more columns than this gives sentences and charts for the first ones only.
MOST_TOLD = 8


def choose(
    table: Table, columns: Columns | None, types: Collection[ColumnType], advice: str = ""
) -> tuple[list[str], list[str]]:
    """The names, and a note on any left out. By default they are the features and the label, if their type fits."""
    offered = [name for name, column in table.columns.items() if column.role in ("regular", "label")]
    fitting = [name for name in offered if table.columns[name].type in types]
    names = fitting if columns is None else table.pick(columns, types)
    if not names:
        raise KutnaError(
            f"There is no {listed(types, limit=10, last='or')} column to work on. "
            + (advice or "Name one in columns, or change a column's type.")
        )
    unfit = [name for name in offered if table.columns[name].type not in types] if columns is None else []
    kinds = listed(dict.fromkeys(table.columns[name].type for name in unfit), last="or")
    return names, [f"Left out as {kinds}: {quoted(unfit, limit=4)}. {advice}".strip()] if unfit else []


def distributions(table: Table, columns: Columns | None) -> tuple[dict[str, Distribution], list[str]]:
    """Those of the chosen numeric columns that have values, and notes on what was left out."""
    names, notes = choose(table, columns, NUMERIC)
    weights = table.weights()
    spreads = map_columns(lambda name: Distribution.of_column(table[name], weights), names, len(table))
    filled = {name: spread for name, spread in zip(names, spreads, strict=True) if len(spread)}
    if not filled:
        raise KutnaError(f"There are no values in {quoted(names)}. Choose a column that has some.")
    if empty := [name for name in names if name not in filled]:
        notes.append(f"There are no values in {quoted(empty, limit=4)}.")
    return filled, [*rest_note(len(filled)), *gap_note(table, list(filled)), *weight_note(table), *notes]


def rest_note(columns: int) -> Iterator[str]:
    if columns > MOST_TOLD:
        yield f"The table has all {columns:,} columns; sentences and charts are about the first {MOST_TOLD}."


def gap_note(table: Table, names: Sequence[str]) -> Iterator[str]:
    found = by_column(table, names, lambda part, name, _: (int(absent(part[name]).sum()), part[name].null_count()))
    gaps = {name: size for name, (size, _) in zip(names, found, strict=True) if size}
    if gaps:
        where = listed((f"{number(size)} in {name!r}" for name, size in gaps.items()), limit=4)
        infinite = any(size > missing for size, missing in found)
        yield f"Missing {'or infinite ' * infinite}values were left out: {where}."


def weight_note(table: Table) -> Iterator[str]:
    if weight := table.with_role("weight"):
        yield f"Each row counts as many times as its weight, {weight!r}."


def count_type(table: Table) -> type[pl.DataType]:
    """What a frame stores counts of rows as. They are whole unless the weights are real."""
    weight = table.with_role("weight")
    return pl.Float64 if weight and table.columns[weight].type == "real" else pl.Int64


def categories(values: pl.Series) -> tuple[list[str], Ints]:
    """The distinct values of a column of any type as text, in order, and each row's place there or -1 for a gap."""
    levels = levels_of(_spellable(values))
    return levels, category_codes(values, levels)


def category_levels(table: Table, names: Sequence[str]) -> list[list[str]]:
    """The first half of `categories`, for whole columns."""
    found = by_column(table, names, lambda part, name, _: Levels.of(_spellable(part[name])))
    return [list(levels.ordered) for levels in found]


def category_codes(values: pl.Series, levels: Sequence[str]) -> Ints:
    return codes(_spellable(values), levels).cast(pl.Int32).fill_null(-1).to_numpy()


def _spellable(values: pl.Series) -> pl.Series:
    # -0.0 is spelled differently from 0.0.
    return values.set(values == 0, 0.0).set(absent(values), None) if values.dtype.is_float() else values


def group_rows(table: Table, keys: Sequence[str]) -> tuple[pl.DataFrame, pl.Series]:
    """The groups' values in order, and a list of row numbers for each. A missing value is a group too."""
    places = pl.DataFrame([table[name] for name in keys]).with_row_index(ROW)
    groups = places.group_by(map(col, keys)).agg(ROW)
    require_few_groups(keys, len(groups))
    groups = in_natural_order(groups, keys)
    return groups.drop(ROW), groups[ROW]


def require_few_groups(keys: Sequence[str], groups: int) -> None:
    if groups > MOST_GROUPS:
        raise KutnaError(
            f"Splitting by {quoted(keys)} gives {groups:,} groups, and the limit is {MOST_GROUPS:,}. "
            "Discretize the column first, or choose another."
        )

"""`aggregate`, `pivot` and `unpivot`: tables with other rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import MinLen

from kutna.core.columns import NUMERIC, Column, Columns, levels_of, loose_match, roots_of, type_of
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE, codes
from kutna.core.kinds import Kind
from kutna.core.memory import require_memory
from kutna.core.operator import table_operator
from kutna.core.settings import ColumnName, FormulaText, Value, as_level
from kutna.core.table import Table, col, free_name
from kutna.core.words import count, quoted
from kutna.prepare.derive import unweighted_note
from kutna.prepare.formula.calls import AGGREGATES, Call, summaries
from kutna.prepare.formula.evaluate import Evaluator, column_name
from kutna.prepare.formula.summaries import COUNTS, summarise
from kutna.prepare.formula.syntax import Node, parse, quoted_name, unquoted
from kutna.prepare.formula.values import frame_of, unify
from kutna.prepare.keys import spell_key
from kutna.prepare.rows import require_rows, require_some, sort_key

MOST_NEW_COLUMNS = 10_000


@table_operator(Kind.RESHAPE)
def aggregate(
    table: Table, by: Columns | None = None, *, values: Annotated[dict[str, FormulaText], MinLen(1)] | None = None
) -> Table:
    """Sum the rows up, giving one row for each group.

    Groups come in sorted order, and a missing key makes a group of its own, which comes last. Aggregates skip missing
    values and do not use weights. The `by` columns keep their roles, and so does a value named like a column.

    Args:
        table: The rows.
        by: The columns whose values make the groups. By default, all rows are one group.
        values: The formula for each new column, such as `avg(price)` or `sum(paid) / count(*)`. By default, `rows`
            counts each group.

    Examples:
        >>> golf = kt.read("sample:golf")
        >>> kt.aggregate(golf, by="outlook", values={"days": "count(*)", "hottest": "max(temperature)"}).frame.rows()
        [('overcast', 4, 83), ('rain', 5, 75), ('sunny', 5, 85)]
    """
    keys = [] if by is None else require_some(table, by, "group by")
    groups = _summed_up(table, keys, values or {free_name("rows", keys): "count(*)"})
    return groups.noting(
        f"Summed {count(len(table), 'row')} up in {count(len(groups), 'group')}.", *unweighted_note(table)
    )


@table_operator(Kind.RESHAPE)
def pivot(
    table: Table,
    by: Columns,
    *,
    column: ColumnName,
    values: FormulaText = "count(*)",
    levels: Annotated[list[Value], MinLen(1)] | None = None,
    fill: float | None = None,
    prefix: str = "",
) -> Table:
    """Make a long table wide: one row for each group, and a column for each value of `column`.

    Rows and new columns come in sorted order. Rows where `column` is missing go to a column named `missing`. Aggregates
    skip missing values and do not use weights.

    Args:
        table: The rows.
        by: The columns whose values make the rows.
        column: The column whose values name the new columns. It may have up to 10,000.
        values: What a cell holds: an aggregate such as `sum(amount)`, or the name of a column if each cell has one row.
        levels: The values that get a column, in order. Give them so that other data yields the same columns.
        fill: The number for a cell with no value. By default it is missing, or 0 for a count.
        prefix: Text to put before the name of each new column.

    Examples:
        >>> kt.pivot(kt.read("sample:golf"), by="outlook", column="play").frame.row(0, named=True)
        {'outlook': 'overcast', 'no': 0, 'yes': 4}
    """
    keys, across = require_some(table, by, "group by"), table.find(column, (*USABLE, "text"))
    if across in keys:
        raise KutnaError(f"{across!r} is both in by and the column to spread. Remove it from by.")
    cells, formula = _cells(table, [*keys, across], values)
    *_, content = cells.columns
    heads = levels_of(cells[across]) if levels is None else list(dict.fromkeys(map(as_level, levels)))
    place = codes(cells[across], heads).cast(pl.Int64)
    findings = []
    if levels is None and place.has_nulls():
        heads, place = [*heads, free_name("missing", heads)], place.fill_null(len(heads))
    elif place.has_nulls():
        unlisted = (
            cells[across].filter(place.is_null()).unique(maintain_order=True).cast(pl.String).fill_null("missing")
        )
        findings.append(f"Left out, as they are not among the levels: {quoted(unlisted)}.")

    # The cells are sorted by their keys, so each run of equal keys is one row.
    row = cells.frame.select(pl.struct(map(col, keys)).rle_id()).to_series().cast(pl.Int64)
    wide = cells.keep(keys).where(row.is_first_distinct())
    remedy = "Spread a column with fewer values, or list some as levels"
    if len(heads) > MOST_NEW_COLUMNS:
        raise KutnaError(f"{across!r} has {len(heads):,} values, and the limit is {MOST_NEW_COLUMNS:,}. {remedy}.")
    require_memory(24 * len(wide) * len(heads), f"A table of {len(wide):,} rows by {len(heads):,} columns", remedy)
    source = np.full((len(heads), len(wide)), len(cells), np.uint32)
    listed = np.flatnonzero(place.is_not_null().to_numpy())
    source[place.drop_nulls().to_numpy(), row.to_numpy()[listed]] = listed
    filled = _filled(cells[content].extend_constant(None, 1), fill, formula)

    made_from = cells.columns[content].made_from | table.columns[across].roots
    columns, taken, added = dict(wide.columns), set(roots_of(table.columns.values())), []
    for head, indices in zip(heads, source, strict=True):
        name = free_name(prefix + head, columns)
        columns[name] = Column(type_of(filled.dtype), free_name(name, taken), made_from=made_from)
        added.append(filled.gather(indices).alias(name))
    shape = f"Spread {count(len(table), 'row')} into {count(len(wide), 'row')} with {count(len(heads), 'new column')}."
    return Table(wide.frame.hstack(added), known=columns).noting(shape, *findings, *unweighted_note(table))


@table_operator(Kind.RESHAPE)
def unpivot(
    table: Table,
    columns: Columns | None = None,
    *,
    name: str = "column",
    value: str = "value",
    drop_missing: bool = False,
) -> Table:
    """Make a wide table long: each chosen cell becomes a row that holds its column's name and its value.

    All rows for the first column come first. The other columns, weights included, are repeated. The rows made from one
    row stay in one fold. Numbers mixed with categories become nominal.

    Args:
        table: The rows.
        columns: The columns to stack. By default, all numeric features.
        name: The new column that holds the old columns' names.
        value: The new column that holds their values.
        drop_missing: Leave out the rows whose value is missing.

    Examples:
        >>> wide = kt.read(pl.DataFrame({"town": ["Tabor"], "2023": [5], "2024": [7]}))
        >>> kt.unpivot(wide, name="year", value="rain").frame.rows()
        [('Tabor', '2023', 5), ('Tabor', '2024', 7)]
    """
    names = require_some(table, columns or "numeric", "stack")
    rest = table.drop(names)
    if name == value or {name, value} & rest.columns.keys():
        taken = name if name in rest.columns else value
        raise KutnaError(f"Two columns would be named {taken!r}. Choose another with name or value.")
    require_rows(
        table.keep([*rest.columns, names[0]]), len(table) * len(names), "The long table", "Stack fewer columns"
    )
    stacked = unify([table[each] for each in names])
    repeated = rest.rows.collect()
    # Stacking whole frames copies no values.
    long = pl.concat(
        repeated.hstack([pl.Series(name, [each]).new_from_index(0, len(table)), values.alias(value)])
        for each, values in zip(names, stacked, strict=True)
    )
    roots = roots_of(table.columns[each] for each in names)
    taken_origins = roots_of(table.columns.values())
    is_text = all(table.columns[each].type == "text" for each in names)
    added = {
        name: Column("nominal", free_name(name, taken_origins)),
        value: Column(
            "text" if is_text else type_of(stacked[0].dtype), free_name(value, taken_origins), made_from=roots
        ),
    }
    return Table(long.filter(col(value).is_not_null()) if drop_missing else long, known={**rest.columns, **added})


def _summed_up(table: Table, keys: Sequence[str], formulas: Mapping[str, str]) -> Table:
    roots = {name: parse(formula) for name, formula in formulas.items()}
    calls = {call.node.text: call for root in roots.values() for call in summaries(root)}
    if clash := [name for name in formulas if name in keys]:
        raise KutnaError(f"{quoted(clash)} is both in by and in values. Give the value another name.")
    if windowed := [call for call in calls.values() if call.windowed or call.name not in AGGREGATES]:
        raise windowed[0].node.fault("The groups come from by, so there is no OVER here. Use derive for a window.")
    summed = summarise(
        calls, table, lambda part: (Evaluator(part, _refuse_nested), frame_of([part[key] for key in keys]))
    )
    key_values = summed[:, : len(keys)].get_columns()
    if len(keys) and any(sort_key(values) is not values for values in key_values):
        order = frame_of([sort_key(values) for values in key_values])
        summed = summed[order.select(pl.arg_sort_by(order.columns, nulls_last=True)).to_series()]

    # Until the formulas are worked out, the aggregates stand in as columns, so that there are rows even with no keys.
    data = summed.rename({f"_{index}": key for index, key in enumerate(keys)})
    groups = Table(data, known={key: table.columns[key] for key in keys})
    columns, taken = {key: table.columns[key] for key in keys}, roots_of(table.columns.values())
    for name, root in roots.items():
        made_from = _sources(root, table, columns)
        values = Evaluator(groups, lambda call: summed[call.node.text]).column(root)
        groups = groups.with_columns({name: values})
        column = Column(type_of(values.dtype), free_name(name, taken), made_from=made_from)
        if (old := table.columns.get(name)) and old.origin in made_from:
            column = replace(column, origin=old.origin, role=old.role)
        columns[name] = column
    return Table(groups.keep(columns).frame, known=columns)


def _sources(node: Node, table: Table, so_far: Mapping[str, Column], summed: bool = False) -> frozenset[str]:
    """The origins behind a group's value. Outside an aggregate, a formula may name only keys and earlier values."""
    if node.kind == "column":
        if not summed and (own := loose_match(unquoted(node.text), so_far)) is not None:
            return so_far[own].roots
        name = column_name(node, table)
        if not summed:
            raise node.fault(
                f"A group has many values of {name!r}. Sum them up, as in avg({node.text}), or add it to by."
            )
        return table.columns[name].roots
    children = node.children
    if node.kind == "call":
        call = Call.of(node)
        children, summed = [*call.arguments, *([call.only] if call.only else [])], summed or call.is_summary
    return frozenset().union(*(_sources(child, table, so_far, summed) for child in children))


def _refuse_nested(call: Call) -> pl.Series:
    raise call.node.fault("One aggregate cannot be inside another. Make this one a column with derive first.")


def _cells(table: Table, keys: list[str], values: str) -> tuple[Table, Node]:
    """The keys of each cell of a pivot, sorted, and last its content."""
    content, rows = table.free_name("cell"), table.free_name("rows")
    name = loose_match(values.strip('"'), table.columns)
    if name is None:
        return _summed_up(table, keys, {content: values}), parse(values)
    word = quoted_name(name)
    cells = _summed_up(table, keys, {rows: "count(*)", content: f"first({word})"})
    if len(crowded := cells.where(cells[rows] > 1)):
        raise KutnaError(
            f"{count(crowded[rows][0], 'row')} have {spell_key(crowded.frame[:1, keys])}, and a cell holds one value. "
            f"Say how to sum them up, as in values: sum({name if name.isidentifier() else word})."
        )
    return cells, parse(word)


def _filled(values: pl.Series, fill: float | None, formula: Node) -> pl.Series:
    if fill is None:
        return values.fill_null(0) if formula.kind == "call" and Call.of(formula).name in COUNTS else values
    if type_of(values.dtype) not in NUMERIC:
        raise KutnaError(
            f"fill is a number, but the cells are {type_of(values.dtype)}. Use replace_missing afterwards."
        )
    return values.fill_null(int(fill) if fill.is_integer() else fill)

"""Putting rows in order, and dropping repeated ones."""

from typing import Literal

import numpy as np
import polars as pl

from kutna.core.columns import Columns, levels_of
from kutna.core.errors import KutnaError
from kutna.core.features import codes
from kutna.core.kinds import Kind
from kutna.core.memory import require_memory
from kutna.core.operator import table_operator
from kutna.core.settings import Seed
from kutna.core.table import Table, col
from kutna.core.words import count, quoted
from kutna.prepare.formula.values import frame_of


@table_operator(Kind.MAP)
def sort(table: Table, by: Columns, *, descending: bool | list[bool] = False) -> Table:
    """Sort the rows.

    Ties keep their order, and missing values go last. An ordinal column sorts by its levels, and a nominal one that
    holds only numbers sorts as numbers. Weights travel with their rows.

    Args:
        table: The rows.
        by: The columns to sort by. Each one settles the ties of those before it.
        descending: Put the largest first: one answer for all the columns, or one for each.

    Examples:
        >>> kt.sort(kt.read("sample:golf"), by="temperature", descending=True).frame["temperature"][0]
        85
    """
    names = require_some(table, by, "sort by")
    if isinstance(descending, list) and len(descending) != len(names):
        raise KutnaError(f"descending has {count(len(descending), 'value')}, but by selects {quoted(names)}.")
    keys = frame_of([sort_key(table[name]) for name in names])
    order = pl.arg_sort_by(keys.columns, descending=descending, nulls_last=True, maintain_order=True)
    return table.take(keys.select(order).to_series())


@table_operator(Kind.MAP)
def shuffle(table: Table, *, seed: Seed = 0) -> Table:
    """Put the rows in a random order.

    Values are not changed, and weights travel with their rows.

    Args:
        table: The rows.
        seed: Fixes the random draw.

    Examples:
        >>> len(kt.shuffle(kt.read("sample:iris"), seed=1))
        150
    """
    return table.take(np.random.default_rng(seed).permutation(np.arange(len(table), dtype=np.uint32)))


def _compared(table: Table, columns: Columns | None) -> list[str]:
    return list(table.columns) if columns is None else require_some(table, columns, "compare")


@table_operator(Kind.FILTER, twins=lambda table, settings: _compared(table, settings.get("columns")))
def drop_duplicates(table: Table, columns: Columns | None = None, *, keep: Literal["first", "last"] = "first") -> Table:
    """Keep one of each set of equal rows.

    Two missing values count as equal. Rows stay in their order. Weights are compared like any other column, and are not
    added up. New rows are all kept.

    Args:
        table: The rows.
        columns: The columns to compare. By default all of them, whatever their role.
        keep: Which row of each set stays.

    Examples:
        >>> kt.drop_duplicates(kt.read("sample:customers")).metrics["dropped"]
        24
    """
    names = _compared(table, columns)
    if not names:
        return table
    kept = table.with_rows(table.rows.unique([col(name) for name in names], keep=keep, maintain_order=True))
    dropped = len(table) - len(kept)
    compared = "" if columns is None else f" in {quoted(names)}"
    return kept.noting(f"Dropped {count(dropped, 'row')} equal to another{compared}.", dropped=dropped)


def require_some(table: Table, columns: Columns, purpose: str) -> list[str]:
    names = table.pick(columns)
    if not names:
        raise KutnaError(f"{columns!r} selects no column to {purpose}. The table has {quoted(table.columns, limit=8)}.")
    return names


def require_rows(table: Table, rows: int, what: str, remedy: str = "Ask for fewer rows") -> None:
    """Refuse if so many rows like the table's would not fit in memory."""
    require_memory(table.row_size * rows, f"{what}, with {count(rows, 'row')},", remedy)


def sort_key(values: pl.Series) -> pl.Series:
    """Values that sort as people expect, with 2 before 10."""
    if values.dtype == pl.String and not values.drop_nulls().head(20).cast(pl.Float64, strict=False).has_nulls():
        return codes(values, levels_of(values))
    return values

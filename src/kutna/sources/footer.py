"""Where a table ends in a grid: above its notes, its totals or another table."""

import math
import re

import polars as pl

from kutna.sources.layout import Layout, Row, is_value, kind_of
from kutna.sources.numerals import parse_numbers

_TOTAL = re.compile(
    r"(?i)(?:grand )?(?:totals?|sum|celkem|celkový součet|součet|suma|spolu|(?:ins)?gesamt\w*|summe|razem|all)\W*"
)
_NOTE_MARK = re.compile(r"^(?:[*©(\[]|\d\)|\w[\w ()]{1,30}:(?: |$))")


def find_footer(tail: list[Row], data: list[Row], layout: Layout) -> Row | None:
    """The first row of the notes below the table. `tail` holds the last rows, and `data` some of the first."""
    solid = max((n for n, row in enumerate(tail) if not _may_be_note(row, layout)), default=None)
    if solid is None:
        return None
    usual = [row for row in data if row.index <= tail[solid].index and not row.is_empty]
    set_off = False
    for n, row in enumerate(tail[solid + 1 :], solid + 1):
        if row.is_empty:
            set_off = True
        elif (
            _is_note(row, usual, layout, set_off) and (set_off or not any(map(layout.values_in, tail[n:])))
        ) or row.is_detail:
            return row
        else:
            set_off = False
    return None


def is_total(row: Row) -> bool:
    return bool(row.filled and _TOTAL.fullmatch(row.filled[0])) and any(map(is_value, row.filled))


def adds_up(body: pl.DataFrame, total: Row, layout: Layout) -> bool:
    """Whether some number in the row is the sum of the column above it."""
    for position in layout.value_columns:
        if kind_of(total.cells[position]) == "number":
            column = body.to_series(position).str.strip_chars().append(pl.Series([total.cells[position]]))
            numbers = parse_numbers(column).values.cast(pl.Float64)
            if numbers[-1] and numbers.count() > 2 and math.isclose(numbers.sum(), 2 * numbers[-1], rel_tol=1e-3):
                return True
    return False


def _may_be_note(row: Row, layout: Layout) -> bool:
    prose = not layout.values_in(row) and bool(row.filled) and bool(_NOTE_MARK.match(row.filled[0]))
    lone = len(row.filled) == 1 and not is_value(row.filled[0])
    if layout.usual == 1:
        return row.is_empty or (lone and bool(layout.value_columns) and len(row.filled[0].split()) > 1)
    return layout.is_thin(row) or (
        bool(layout.value_columns) and (prose or row.is_comment) and not layout.values_in(row)
    )


def _is_note(row: Row, usual: list[Row], layout: Layout, set_off: bool) -> bool:
    """Whether a thin row is unlike a row of data that has gaps."""
    first = row.filled[0]
    if kind_of(first) != "word":
        return False
    position = row.cells.index(first)
    above = [other.cells[position] for other in usual]
    if first in above:
        return False
    if layout.usual == 1:
        return set_off or bool(_NOTE_MARK.match(first))
    marked = bool(_NOTE_MARK.match(first) or row.is_comment) and not any(map(_NOTE_MARK.match, above))
    wordy = len(first.split()) >= 2 + max((len(cell.split()) for cell in above), default=0)
    sparse_is_usual = any(layout.is_thin(other) and layout.values_in(other) for other in usual)
    return position in layout.value_columns or marked or wordy or (set_off and layout.usual > 2 and not sparse_is_usual)

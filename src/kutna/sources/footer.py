"""Where a table ends in a grid: above its notes, its totals or another table."""

import math
import re

import polars as pl

from kutna.sources.layout import Layout, Row, is_value, kind_of
from kutna.sources.numerals import parse_numbers

_TOTAL = re.compile(
    r"(?i)(?:grand )?(?:totals?|sum|all|mean|average|celkem|(?:celkový )?součet|suma|průměr|(?:ins)?gesamt\w*|summe)\W*"
)
_NOTE_MARK = re.compile(r"^(?:[*©(\[]|\d\)|\w[\w ()]{1,30}:(?: |$))")


def find_footer(tail: list[Row], data: list[Row], layout: Layout) -> Row | None:
    """The first row of the notes below the table. `tail` holds the last rows, and `data` some of the first."""
    solid = max((n for n, row in enumerate(tail) if not may_be_note(row, layout)), default=None)
    if solid is None:
        return None
    usual = [row for row in data if row.index <= tail[solid].index and not row.is_empty]
    has_sparse_rows = any(layout.is_thin(row) and layout.values_in(row) for row in usual)
    for n, row in enumerate(tail[solid + 1 :], solid + 1):
        set_off = tail[n - 1].is_empty
        values_follow = any(layout.values_in(later) for later in tail[n:] if not later.is_detail)
        if row.is_empty or (values_follow and (has_sparse_rows or not set_off)):
            continue
        if (row.is_detail and not any(other.is_detail for other in usual)) or _is_note(row, usual, layout, set_off):
            return row
    return None


def next_heading(rows: list[Row], layout: Layout) -> Row | None:
    """The header of another table, if these rows start one."""
    several = [row for row in rows if len(row.filled) > 1]
    if len(several) < 2 or not layout.words_in(several[0]) or several[0].is_comment:
        return None
    heading, below = several[:2]
    names = len(set(heading.filled)) == len(heading.filled) and not any(map(is_value, heading.filled))
    # A row of data with a remark in its only column of numbers looks the same, unless the table changes its shape.
    certain = len(layout.words_in(heading)) > 1 or heading.extent != layout.extent or heading is not rows[0]
    return (
        heading if names and certain and below.extent == heading.extent and any(map(is_value, below.filled)) else None
    )


def is_total(row: Row) -> bool:
    return bool(row.filled and _TOTAL.fullmatch(row.filled[0])) and any(map(is_value, row.filled))


def adds_up(body: pl.DataFrame, total: Row, layout: Layout) -> bool:
    """Whether some number in the row is the sum or the mean of the column above it."""
    for position in layout.value_columns:
        if kind_of(total.cells[position]) == "number":
            column = pl.concat([body.to_series(position).str.strip_chars(), pl.Series([total.cells[position]])])
            numbers = parse_numbers(column).values.cast(pl.Float64).drop_nulls().to_numpy()
            above, last = numbers[:-1], numbers[-1] if len(numbers) > 2 else 0
            if is_sum_or_mean(last, above.sum(), len(above), names_a_mean(total)):
                return True
    return False


def names_a_mean(total: Row) -> bool:
    return total.filled[0].lower().startswith(("mean", "average", "průměr"))


def is_sum_or_mean(value: float, total: float, rows: int, is_mean: bool) -> bool:
    return bool(value and rows) and math.isclose(total / rows if is_mean else total, value, rel_tol=0.005)


def may_be_note(row: Row, layout: Layout) -> bool:
    if row.is_empty or layout.usual == 1:
        return row.is_empty or (bool(layout.value_columns) and _is_phrase(row.filled[0]))
    marked = row.is_comment or _NOTE_MARK.match(row.filled[0])
    return layout.is_thin(row) or bool(marked and layout.value_columns and not layout.values_in(row))


def _is_phrase(cell: str) -> bool:
    return kind_of(cell) == "word" and " " in cell


def _is_note(row: Row, usual: list[Row], layout: Layout, set_off: bool) -> bool:
    """Whether a thin row is unlike a row of data that has gaps."""
    position = next((n for n, cell in enumerate(row.cells) if kind_of(cell) == "word"), None)
    if position is None:
        return False
    cell, above = row.cells[position], [other.cells[position] for other in usual]
    marked = bool(row.is_comment or _NOTE_MARK.match(cell)) and not any(map(_NOTE_MARK.match, above))
    if cell in above or layout.usual == 1:
        return cell not in above and (set_off or marked)
    wordy = len(cell.split()) >= 2 + max((len(other.split()) for other in above), default=0)
    misplaced = position in layout.value_columns and (set_off or _is_phrase(cell))
    return marked or wordy or misplaced or (set_off and layout.usual > 2)

"""Finding the table in a grid of text, for text files, spreadsheets and HTML alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from kutna.core.errors import KutnaError
from kutna.core.words import count, quoted
from kutna.sources.cells import Cells, Notes, Options, shortened, unique_names
from kutna.sources.footer import adds_up, find_footer, is_total
from kutna.sources.header import Top, find_top, names_in
from kutna.sources.layout import RULE, Layout, Row, is_value, rows_of
from kutna.sources.limits import require_size
from kutna.sources.spellings import SPREADSHEET_ERRORS

_ROWS_SEEN = 200
_CELLS_SEEN = 4000
_BLANK = rf"^\s*(?:{RULE})?\s*$"
_COMMENT = r"^\s*(?:#|//)"


@dataclass(frozen=True)
class Grid:
    """Every cell of a file as text, with the number by which the user knows each row."""

    frame: pl.DataFrame
    unit: str = "line"
    number: Callable[[int], int] = lambda index: index + 1
    # Whether a table of words alone is taken to start with its names.
    header_likely: bool = True

    @classmethod
    def frame_of(cls, rows: Sequence[Sequence[str | None]]) -> pl.DataFrame:
        """Rows of any lengths as a frame, with null for an empty cell."""
        width = max(map(len, rows), default=0)
        require_size(len(rows), width)
        padded = (row if len(row) == width else [*row, *[None] * (width - len(row))] for row in rows)
        columns = (pl.Series(str(n), cells, pl.String) for n, cells in enumerate(zip(*padded, strict=True)))
        return pl.DataFrame(list(columns)).select(pl.all().replace("", None))

    def name(self, first: int, last: int | None = None) -> str:
        """`line 3` or `lines 3 to 5`."""
        if last is None or last == first:
            return f"{self.unit} {self.number(first)}"
        return f"{self.unit}s {self.number(first)} to {self.number(last)}"

    def index(self, number: int) -> int:
        """The first row whose number is at least this."""
        rows = range(min(self.frame.height, number))
        return next((index for index in rows if self.number(index) >= number), len(rows))


@dataclass(frozen=True)
class Found:
    """A table, with the grid's index of each of its rows and columns, and of the last row of its header."""

    frame: pl.DataFrame
    rows: pl.Series
    columns: range
    header: int | None

    def cells(self, grid: Grid) -> Cells:
        return Cells(self.frame, origin=lambda row: grid.name(self.rows[row]))


def find_table(grid: Grid, options: Options, notes: Notes) -> Found:
    """Leave out titles, comments, empty rows and edge columns, repeated headers and footers, and say so."""
    top, layout = _top(grid, options, notes)
    rows = _body(grid, top, layout, options, notes)
    contiguous = rows.is_empty() or rows[-1] - rows[0] + 1 == len(rows)
    body = grid.frame.slice(rows[0] if len(rows) else 0, len(rows)) if contiguous else grid.frame[rows]
    header = [[cell or "" for cell in grid.frame.row(row.index)] for row in top.names]
    names = names_in(header) if header else [""] * body.width

    def in_use(position: int) -> bool:
        column = body.to_series(position)
        return bool(names[position] or (column.count() and column.str.contains(r"\S").any()))

    left = next(filter(in_use, range(body.width)), 0)
    right = next(filter(in_use, reversed(range(body.width))), 0)
    given = names[left : right + 1]
    frame = body[:, left : right + 1]
    frame.columns = unique_names(given, first=left + 1)
    if renamed := [new for old, new in zip(given, frame.columns, strict=True) if old and old != new]:
        notes.say(f"The header repeats some names, so the later columns are called {quoted(renamed)}.")
    return Found(frame, rows, range(left, right + 1), top.names[-1].index if top.names else None)


def _top(grid: Grid, options: Options, notes: Notes) -> tuple[Top, Layout]:
    given = options.header
    numbers = [] if given is None or isinstance(given, bool) else [given] if isinstance(given, int) else sorted(given)
    chosen = [grid.index(number) for number in numbers]
    if numbers and (numbers[0] < 1 or chosen[-1] >= grid.frame.height):
        last = grid.number(grid.frame.height - 1)
        raise KutnaError(
            f"The header cannot be {given}: the {grid.unit}s count from 1 to {last}. For none, give false."
        )
    rows = _first_rows(grid, chosen[0] if chosen else grid.index(options.skip + 1) if options.skip else 0)
    layout = Layout.of(rows)
    if chosen:
        return Top(tuple(rows_of(grid.frame, index, 1)[0] for index in chosen), chosen[-1] + 1), layout

    top = find_top(rows, layout, None if given is None else bool(given), options.mentioned, grid.header_likely)
    notes.guesses["header"] = bool(top.names)
    begins = top.names[0].index if top.names else top.start
    if skipped := [row for row in rows if row.index < begins and not row.is_empty]:
        where = grid.name(0 if rows[0].is_comment and not options.skip else skipped[0].index, skipped[-1].index)
        notes.say(f"The text above the table is left out: {where}, with {shortened(skipped[0].cells)}.")
    if top.units:
        notes.say(
            f"The units below the header are left out: {grid.name(top.units.index)}, {shortened(top.units.cells)}. "
            f"To keep that row, give header={grid.number(top.names[-1].index)}."
        )
    if len(top.names) > 1:
        notes.manner.append(f"names joined from {grid.name(top.names[0].index, top.names[-1].index)}")
    elif not top.names:
        notes.manner.append("no header")
    return top, layout


def _first_rows(grid: Grid, start: int) -> list[Row]:
    """Enough rows to judge by, however many comments come first."""
    frame, length = grid.frame, max(30, min(_ROWS_SEEN, _CELLS_SEEN // max(1, grid.frame.width)))
    rows: list[Row] = []
    while more := rows_of(frame, start + len(rows), length) if frame.width else []:
        rows += more
        solid = [row for row in rows[-2 * length :] if not (row.is_comment or row.is_empty)]
        several = sum(len(row.filled) > 2 or is_value_row(row) for row in solid)
        if several >= length // 2 or (len(rows) >= _ROWS_SEEN and solid) or len(rows) > 50 * _ROWS_SEEN:
            break
    if all(row.is_empty for row in rows):
        raise KutnaError("It holds no table: there is no cell with anything in it.")
    return rows


def is_value_row(row: Row) -> bool:
    return len(row.filled) == len(row.cells)


def _body(grid: Grid, top: Top, layout: Layout, options: Options, notes: Notes) -> pl.Series:
    """The indices of the rows of data."""
    blank, comments, repeats = _strays(grid, top, layout)
    end = grid.frame.height
    if options.footer is None:
        end = _end(grid, top, layout, blank, notes)
    rows = pl.int_range(top.start, max(end, top.start), dtype=pl.UInt32, eager=True)
    for strays, what in ((comments, "comment"), (repeats, "repeated header")):
        if len(strays := strays.filter(strays < end)):
            where = f"{'in' if len(strays) == 1 else 'the first in'} {grid.name(strays[0])}"
            notes.say(f"Left out {count(len(strays), what)} among the rows, {where}.")
    dropped = pl.concat([blank, comments, repeats])
    if grid.frame.width == 1 and len(blank):
        # In a lone column, an empty cell between two values is a missing value.
        kept = rows.filter(~rows.is_in(dropped.implode()))
        gaps = blank.filter(blank.is_between(kept.min(), kept.max())) if len(kept) else blank.clear()
        dropped = dropped.filter(~dropped.is_in(gaps.implode()))
    if len(dropped):
        rows = rows.filter(~rows.is_in(dropped.implode()))
    if options.footer is not None:
        return rows.head(max(0, len(rows) - options.footer))
    if len(rows) > 1 and is_total(last := rows_of(grid.frame, rows[-1], 1)[0]):
        where = f"{grid.name(last.index).capitalize()}, {shortened(last.cells)},"
        if adds_up(grid.frame[rows[:-1]], last, layout):
            notes.say(f"{where} holds the totals, and is left out. To keep it, give footer=0.")
            return rows[:-1]
        notes.say(f"{where} looks like totals but does not add up, so it is kept. To leave it out, give footer=1.")
    return rows


def _strays(grid: Grid, top: Top, layout: Layout) -> tuple[pl.Series, pl.Series, pl.Series]:
    """The indices of the empty rows, the comments and the repeated headers below the top."""
    body = grid.frame.with_row_index("index").slice(top.start)
    names = grid.frame.columns
    header = top.names[-1].cells if top.names else ()
    # One column picks out the few rows worth a closer look.
    key = next((n for n, cell in enumerate(header) if cell), 0)
    cell, first = pl.col(names[key]), pl.col(names[0])
    suspect = cell.is_null() | cell.str.contains(f"{_BLANK}|{_COMMENT}")
    suspect |= cell == grid.frame[top.names[-1].index, key] if header else pl.lit(False)
    body = body.filter(suspect | first.str.contains(_COMMENT) if key else suspect)
    if body.is_empty():
        return body["index"], body["index"], body["index"]

    blank = pl.all_horizontal(pl.col(names).str.contains(_BLANK).fill_null(True))
    comment = first.str.contains(_COMMENT) & ~first.str.strip_chars().is_in(list(SPREADSHEET_ERRORS))
    if 0 not in layout.value_columns:
        # Text may start with a hash too, but then it has no space after it, or it has a whole row.
        ends_early = pl.col(names[layout.extent - 1]).is_null() if layout.extent > 1 else pl.lit(True)
        comment &= first.str.contains(_COMMENT + r"+(?:\s|$)") & ends_early
    repeat = pl.lit(False)
    if len(header) > 1 or layout.value_columns:
        same = (pl.col(name).fill_null("").str.strip_chars() == cell for name, cell in zip(names, header, strict=False))
        repeat = pl.all_horizontal(same) if header else repeat
    found = [body.filter(test)["index"] for test in (blank, comment & ~blank & ~repeat, repeat & ~blank)]
    return found[0], found[1], found[2]


def _end(grid: Grid, top: Top, layout: Layout, blank: pl.Series, notes: Notes) -> int:
    """The index past the table's last row."""
    end = grid.frame.height
    after_gaps = blank.filter(~(blank + 1).is_in(blank.implode())) + 1
    if len(blank) and blank[-1] == end - 1:
        end = after_gaps.head(-1).append(pl.Series([end], dtype=pl.UInt32))[-1] - _run_at_end(blank)
    data = rows_of(grid.frame, top.start, min(50, max(0, end - top.start)))
    for index in after_gaps.filter(after_gaps.is_between(top.start + 2, end - 2)).head(_ROWS_SEEN):
        following = rows_of(grid.frame, index, 4)
        heading = next((row for row in following if len(row.filled) > 1), following[0])
        known = top.names and heading.cells == top.names[-1].cells
        if _heads_a_table(heading, following, layout) and not known and not heading.is_comment:
            notes.say(
                f"Another table starts in {grid.name(heading.index)}, with {shortened(heading.cells)}, and is left "
                f"out. To read that one, give header={grid.number(heading.index)}."
            )
            end = index
            break
    for length in (3, _ROWS_SEEN):
        start = max(top.start, end - length)
        tail = rows_of(grid.frame, start, max(0, end - start))
        if tail and not layout.is_thin(tail[-1]) and layout.values_in(tail[-1]):
            return end
    if note := find_footer(tail, data, layout):
        notes.say(
            f"The text below the table is left out: {grid.name(note.index, end - 1)}, with {shortened(note.cells)}. "
            "To keep it, give footer=0."
        )
        return note.index
    return end


def _run_at_end(indices: pl.Series) -> int:
    """How many of the last indices follow each other."""
    return int((indices - pl.int_range(len(indices), eager=True) == indices[-1] - len(indices) + 1).sum())


def _heads_a_table(row: Row, following: list[Row], layout: Layout) -> bool:
    words = layout.words_in(row)
    if len(row.filled) < 2 or not words or layout.values_in(row) or len(set(row.filled)) < len(row.filled):
        return False
    below = [other for other in following if other.index > row.index]
    return bool(below) and below[0].extent == row.extent and any(map(is_value, below[0].filled))

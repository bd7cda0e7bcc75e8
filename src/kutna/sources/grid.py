"""Finding the table in a grid of text, for text files, spreadsheets and HTML alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from kutna.core.errors import KutnaError
from kutna.core.words import count, quoted
from kutna.sources.cells import Cells, Notes, Options, harmless_name, shortened, unique_names
from kutna.sources.footer import adds_up, find_footer, is_total, may_be_note, names_a_mean, next_heading
from kutna.sources.header import Top, find_top, names_in
from kutna.sources.layout import RULE, Layout, Row, rows_of
from kutna.sources.limits import require_size
from kutna.sources.spellings import SPREADSHEET_ERRORS

_ROWS_SEEN = 200
_MOST_COMMENTS = 20_000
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


def frame_of(rows: Sequence[Sequence[str | None]]) -> pl.DataFrame:
    """Rows of any lengths as a grid's frame, with null for an empty cell."""
    width = max(map(len, rows), default=0)
    require_size(len(rows), width)
    padded = (row if len(row) == width else [*row, *[None] * (width - len(row))] for row in rows)
    columns = (pl.Series(str(n), cells, pl.String) for n, cells in enumerate(zip(*padded, strict=True)))
    return pl.DataFrame([column.replace("", None) if "" in column else column for column in columns])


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
    if renamed := [new for old, new in zip(given, frame.columns, strict=True) if old and harmless_name(old) != new]:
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
    elif given is None and len((only := top.names[0]).filled) == 2 and len(layout.words_in(only)) < 2:
        # Such a header cannot be told from a row of data with a remark, so the guess is shown.
        notes.manner.append(f"{grid.name(only.index)} ({shortened(only.cells)}) as the header")
    return top, layout


def _first_rows(grid: Grid, start: int) -> list[Row]:
    """Enough rows to judge by, however many comments come first."""
    rows: list[Row] = []
    content = 0
    while content < _ROWS_SEEN / 2 and (more := rows_of(grid.frame, start + len(rows), _ROWS_SEEN)):
        rows += more
        content += sum(not row.is_empty and (len(rows) > _MOST_COMMENTS or not row.is_comment) for row in more)
    if all(row.is_empty for row in rows):
        raise KutnaError("It holds no table: there is no cell with anything in it.")
    return rows


def _body(grid: Grid, top: Top, layout: Layout, options: Options, notes: Notes) -> pl.Series:
    """The indices of the rows of data."""
    blank, comments, repeats = _strays(grid, top, layout)
    rows = pl.int_range(min(top.start, grid.frame.height), grid.frame.height, dtype=pl.UInt32, eager=True)
    filled = _less(rows, blank)
    if filled.is_empty():
        return filled
    end = filled[-1] + 1 if options.footer is not None else _end(grid, filled, top, layout, notes)
    # In a lone column, an empty cell is a missing value.
    rows = rows if grid.frame.width == 1 else filled
    rows = rows.head(rows.search_sorted(end))
    for strays, what in ((comments, "comment"), (repeats, "repeated header")):
        if len(strays := strays.filter(strays < end)):
            notes.count(what, len(strays), partial(_left_out, what, grid.name(strays[0])))
            rows = _less(rows, strays)
    if options.footer is not None:
        return rows.head(max(0, len(rows) - options.footer))
    if len(rows) > 1 and is_total(last := rows_of(grid.frame, rows[-1], 1)[0]):
        where = f"{grid.name(last.index).capitalize()}, {shortened(last.cells)},"
        sure = f"{where} holds the totals, and is left out. To keep it, give footer=0."
        if adds_up(grid.frame[rows[:-1]], last, layout):
            notes.say(sure)
            return rows[:-1]
        notes.say(f"{where} looks like totals but does not add up, so it is kept. To leave it out, give footer=1.")
        notes.doubted_totals = notes.findings[-1], sure, names_a_mean(last)
    return rows


def _left_out(what: str, first: str, times: int) -> str:
    return f"Left out {count(times, what)} among the rows, {'in' if times == 1 else 'the first in'} {first}."


def _less(rows: pl.Series, others: pl.Series) -> pl.Series:
    return rows.filter(~rows.is_in(others.implode())) if len(others) else rows


def _strays(grid: Grid, top: Top, layout: Layout) -> tuple[pl.Series, pl.Series, pl.Series]:
    """The indices of the empty rows, the comments and the repeated headers below the top."""
    names, header = grid.frame.columns, top.names[-1].cells if top.names else ()
    # The first named column picks out the few rows worth a closer look.
    key = next((position for position, cell in enumerate(header) if cell), 0)
    cell, first = pl.col(names[key]), pl.col(names[0])
    suspect = cell.is_null() | cell.str.contains(f"{_BLANK}|{_COMMENT}")
    if header and (name := grid.frame[top.names[-1].index, key]) is not None:
        suspect |= cell == name
    picked = grid.frame.select(suspect | first.str.contains(_COMMENT) if key else suspect).to_series().arg_true()
    picked = picked.filter(picked >= top.start)
    if picked.is_empty():
        return picked, picked, picked

    blank = pl.all_horizontal(pl.all().str.contains(_BLANK).fill_null(True))
    comment = first.str.contains(_COMMENT) & ~first.str.strip_chars().is_in(list(SPREADSHEET_ERRORS))
    if 0 not in layout.value_columns:
        # Text may start with a hash too, but then it has no space after it, or it has a whole row.
        ends_early = pl.col(names[layout.extent - 1]).is_null() if layout.extent > 1 else pl.lit(True)
        comment &= first.str.contains(_COMMENT + r"+(?:\s|$)") & ends_early
    same = [pl.col(name).fill_null("").str.strip_chars() == cell for name, cell in zip(names, header, strict=False)]
    # In a lone column of words, the name may well be a value too.
    repeat = pl.all_horizontal(same) if len(header) > 1 or (header and layout.value_columns) else pl.lit(False)
    kinds = grid.frame[picked].select(pl.when(blank).then(0).when(repeat).then(2).when(comment).then(1)).to_series()
    return picked.filter(kinds == 0), picked.filter(kinds == 1), picked.filter(kinds == 2)


def _end(grid: Grid, filled: pl.Series, top: Top, layout: Layout, notes: Notes) -> int:
    """The index past the table's last row. `filled` holds those of the rows below the top that are not empty."""
    has_gaps = filled[-1] - filled[0] >= len(filled)
    for index in filled.filter(filled.diff() > 1).head(_ROWS_SEEN) if has_gaps else ():
        heading = next_heading(rows_of(grid.frame, index, 4), layout)
        if heading and not (top.names and heading.cells == top.names[-1].cells):
            notes.say(
                f"Another table starts in {grid.name(heading.index)}, with {shortened(heading.cells)}, and is left "
                f"out. To read that one, give header={grid.number(heading.index)}."
            )
            filled = filled.filter(filled < index)
            break
    end: int = filled[-1] + 1
    if not may_be_note(rows_of(grid.frame, end - 1, 1)[0], layout):
        return end
    start = max(top.start, end - _ROWS_SEEN)
    note = find_footer(rows_of(grid.frame, start, end - start), rows_of(grid.frame, top.start, _ROWS_SEEN), layout)
    if note is None:
        return end
    notes.say(
        f"The text below the table is left out: {grid.name(note.index, end - 1)}, with {shortened(note.cells)}. "
        "To keep it, give footer=0."
    )
    return int(filled.filter(filled < note.index)[-1] + 1)

"""Where a table starts in a grid, and what its columns are called."""

import itertools
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from kutna.sources.layout import Layout, Row, is_value, kind_of
from kutna.sources.numerals import parse_numbers

_YEAR = re.compile(r"(?:1[89]|2[01])[0-9]{2}")
_UNIT = re.compile(r"[(\[].*[)\]]|\S{1,5}|\S*[/°%²³^]\S*")
_SLIP = re.compile(r"[<>≤≥~]? ?-?[0-9][0-9.,]*\S?")
_MOST_DETAIL_ROWS = 40


@dataclass(frozen=True)
class Top:
    """The rows that hold the names, any row of units below them, and where the data starts."""

    names: tuple[Row, ...]
    start: int
    units: Row | None = None


def find_top(rows: list[Row], layout: Layout, header: bool | None, mentioned: Collection[str], likely: bool) -> Top:
    """`mentioned` are names that the user expects. `likely` says whether a table of words alone has a header."""
    first = _first_solid(rows, layout)
    below = [row for row in rows[first + 1 :] if not row.is_empty and row.cells != rows[first].cells]
    if header is not False:
        if _is_header(rows[first], below, layout, mentioned, likely):
            if layout.value_columns or not (hashed := _header_above(rows, first, layout)) or not _is_tight(hashed):
                return _with_neighbours(rows, first, layout)
            return Top((hashed,), hashed.index + 1)
        if above := _header_above(rows, first, layout):
            return Top((above,), above.index + 1)
        if header:
            return Top((rows[first],), rows[first].index + 1)
    elif layout.is_heading(rows[first]):
        return Top((), rows[first].index)
    sparse = (row for row in rows[:first] if _is_sparse_data(row, layout) or _recurs(row, below, layout))
    return Top((), next(sparse, rows[first]).index)


def names_in(rows: Sequence[Sequence[str]]) -> list[str]:
    """One name for each column. A name in an upper row also covers the empty cells on its right."""
    parts = [[_tidy(cell) for cell in row] for row in rows]
    for upper, lower in itertools.pairwise(parts):
        for column in range(1, len(upper)):
            if not upper[column] and lower[column] and lower[column - 1]:
                upper[column] = upper[column - 1]
    names = [" ".join(dict.fromkeys(filter(None, column))) for column in zip(*parts, strict=True)]
    # The mark of a commented header goes, but `#` and `# of rooms` are names.
    names[0] = re.sub(r"^(?:#++|//) *+(?!of\b|$)", "", names[0])
    return names


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", re.sub(r"\s*[\r\n]\s*|\xa0", " ", name.strip()))


def _first_solid(rows: list[Row], layout: Layout) -> int:
    """The first row past the titles, the comments and the details of an export."""
    content = [n for n, row in enumerate(rows) if not row.is_empty]
    # A hash that starts every row, as in #ff0000, is no comment.
    solid = [n for n in content if not layout.is_thin(rows[n])] or content
    solid = [n for n in solid if not rows[n].is_comment] or solid
    for passed, n in enumerate(solid[1:_MOST_DETAIL_ROWS], 1):
        above = [rows[earlier] for earlier in solid[:passed]]
        names = not any(map(is_value, rows[n].filled)) or _is_axis(rows[n], rows[n + 1 :], layout)
        set_off = not rows[n - 1].filled
        if names and _are_preamble(above, rows[n], set_off, len(solid), layout):
            return n
    return solid[0]


def _are_preamble(above: list[Row], header: Row, set_off: bool, rows: int, layout: Layout) -> bool:
    """Whether rows that looked solid are only pairs of a key and a value, or a title that was cut at a delimiter."""
    pairs = all(len(row.filled) <= 2 for row in above)
    if pairs and len(header.filled) > 2 and (set_off or header.extent > max(row.extent for row in above)):
        return not layout.value_columns or layout.is_heading(header) or bool(layout.values_in(header))
    if not (layout.words_in(header) or layout.values_in(header)) or header.cells == above[0].cells:
        return False
    if any(map(layout.values_in, above)):
        return pairs and set_off and 2 * len(above) < rows
    return set_off or all(row.extent > layout.extent >= header.extent for row in above)


def _is_header(row: Row, below: list[Row], layout: Layout, mentioned: Collection[str], likely: bool) -> bool:
    if {name.strip().casefold() for name in mentioned} & {cell.casefold() for cell in row.filled}:
        return True
    columns = list(zip(*(other.cells for other in below), strict=True)) or [()] * len(row.cells)
    if layout.value_columns:
        strange = [
            n for n in layout.value_columns if kind_of(row.cells[n]) == "word" and row.cells[n] not in columns[n]
        ]
        if len(strange) == 1 and len(row.filled) == 2 and _is_dirty_pair(row, row.cells[strange[0]], below, layout):
            return False
        # One remark among measurements does not make a header.
        measurements = [cell for cell in layout.values_in(row) if not cell.isdecimal()]
        return (
            len(strange) > len(measurements) / 2
            or (bool(strange) and _is_rising(measurements))
            or _is_axis(row, below, layout)
        )
    if mentioned and all(re.fullmatch(r"column_\d+", name) for name in mentioned):
        return False
    recurring = sum(cell in column for cell, column in zip(row.cells, columns, strict=True) if cell)
    repeats_itself = 2 * len(set(row.filled)) < len(row.filled)
    return likely and 2 * recurring < len(row.filled) and not (repeats_itself and recurring)


def _is_dirty_pair(row: Row, word: str, below: list[Row], layout: Layout) -> bool:
    """Whether two cells are data, although `word` stands above numbers or dates."""
    # A number can name a later column, but the first only as a year, or as the 0 that pandas gives.
    first = row.filled[0]
    measured = kind_of(first) == "number" and first != "0" and not _YEAR.fullmatch(first)
    return measured or bool(_SLIP.fullmatch(word)) or _recurs(row, below, layout)


def _recurs(row: Row, below: list[Row], layout: Layout) -> bool:
    """Whether the row has words outside the columns of values, and each is found again further down its column."""
    words = [(n, cell) for n, cell in enumerate(row.cells) if cell and n not in layout.value_columns]
    rows = [other for other in below if layout.values_in(other)]
    return bool(words) and not row.is_comment and all(any(r.cells[n] == cell for r in rows) for n, cell in words)


def _is_axis(row: Row, below: list[Row], layout: Layout) -> bool:
    """Whether the row's values name the columns: years, dates, or evenly spaced numbers above other numbers."""
    cells = layout.values_in(row)
    later = [values for other in below[:20] if (values := layout.values_in(other))]
    if len(cells) < 2 or not later or len(set(cells)) < 2:
        return False
    for names_a_period in (_YEAR.fullmatch, lambda cell: kind_of(cell) == "moment"):
        if all(map(names_a_period, cells)):
            return 2 * sum(bool(names_a_period(cell)) for values in later for cell in values) < sum(map(len, later))
    if not _evenly_spaced(cells) or _evenly_spaced(later[0]):
        return False
    # pandas numbers its unnamed columns from 0, after an empty name for the index.
    unlike_below = not row.cells[0] or not any(cell.isdigit() for values in later for cell in values)
    return len(cells) >= 6 or (cells[0] == "0" and unlike_below)


def _is_rising(cells: list[str]) -> bool:
    """As wavelengths or thresholds would, above their columns."""
    numbers = parse_numbers(pl.Series(cells, dtype=pl.String)).values
    return len(cells) > 2 and numbers.is_sorted() and numbers.is_unique().all()


def _evenly_spaced(cells: list[str]) -> bool:
    if not all(cell.isdecimal() for cell in cells):
        return False
    steps = {int(after) - int(before) for before, after in itertools.pairwise(cells)}
    return len(steps) == 1 and steps != {0}


def _header_above(rows: list[Row], first: int, layout: Layout) -> Row | None:
    """A header that did not look solid: one in a comment, or one that leaves many columns unnamed."""
    for row in reversed(rows[:first]):
        if row.is_comment and layout.extent <= row.extent <= max(other.extent for other in rows[first:]):
            prose = any(len(cell.split()) > 5 or ": " in cell for cell in row.filled)
            if not prose and not layout.values_in(row) and (layout.extent > 1 or len(row.cells[0].split()) == 1):
                return row
        if not row.is_empty and row.filled != ["#"] and not _is_sparse_data(row, layout):
            titled = row.is_comment or row.is_detail or (len(row.filled) == 1 and row.extent < layout.extent)
            if not titled and layout.words_in(row) and not layout.values_in(row):
                return row
            if row.is_comment or layout.words_in(row):
                return None
    return None


def _is_tight(row: Row) -> bool:
    """Whether a comment starts like `#name`, which a sentence would not."""
    return row.is_comment and not re.match(r"\W+\s", row.cells[0]) and len(row.filled) > 1


def _is_sparse_data(row: Row, layout: Layout) -> bool:
    return bool(layout.values_in(row)) and not (layout.words_in(row) or row.is_comment or row.is_detail)


def _with_neighbours(rows: list[Row], first: int, layout: Layout) -> Top:
    """The header at `first`, with a second row of names or of units if it has one."""
    main = rows[first]
    upper = rows[first - 1] if first else None
    lower = rows[first + 1] if first + 2 < len(rows) else None
    if lower and _continues_header(main, lower, rows[first + 2 :], layout):
        if any(name and name == below for name, below in zip(main.cells, lower.cells, strict=True)):
            return Top((main, lower), lower.index + 1)
        if _is_complete(lower, layout) and not _is_complete(main, layout) and not _is_units(lower, layout):
            return Top((lower,), lower.index + 1)
        if _is_complete(main, layout):
            return Top((main,), lower.index + 1, units=lower)
        return Top((main, lower), lower.index + 1)
    groups = upper and upper.extent > 1 and not (upper.is_comment or upper.is_detail or upper.is_empty)
    if upper and groups and not _is_complete(main, layout):
        fills_gaps = any(above and not name for above, name in zip(upper.cells[1:], main.cells[1:], strict=True))
        if len(upper.filled) > 1 and (fills_gaps or len(set(main.filled)) < len(main.filled) or not main.cells[0]):
            return Top((upper, main), main.index + 1)
    return Top((main,), main.index + 1)


def _continues_header(main: Row, lower: Row, below: list[Row], layout: Layout) -> bool:
    if _is_axis(lower, below, layout):
        return not _is_complete(main, layout)
    if set(lower.filled) == {"-"}:
        # Units for columns that have none.
        return not any("-" in row.cells for row in below)
    words = layout.words_in(lower)
    if not words or layout.values_in(lower) or lower.is_comment or layout.usual == 1 or lower.cells == main.cells:
        return False
    if any(layout.words_in(row) == words for row in below):
        return False
    if len(lower.filled) == 1 and lower.cells[0]:
        return _is_units(lower, layout) and len(layout.value_columns) == 1
    unnamed = any(not main.cells[column] and lower.cells[column] for column in layout.value_columns)
    return unnamed or (len(set(main.filled)) < len(main.filled) and len(words) > 1) or _is_units(lower, layout)


def _is_units(row: Row, layout: Layout) -> bool:
    """Whether it holds only short marks such as kg or [m/s], and could not be a row of data with remarks."""
    marks = [cell for cell in row.filled if kind_of(cell) != "blank"]
    beside_text = len(marks) > len(layout.words_in(row))
    symbols = sum(not cell.isalpha() for cell in marks)
    return all(map(_UNIT.fullmatch, marks)) and (not beside_text or 2 * symbols > len(marks))


def _is_complete(row: Row, layout: Layout) -> bool:
    """Whether it gives each column of values a name of its own."""
    names = [row.cells[column] for column in layout.value_columns if column or row.cells[column]]
    return all(names) and len(set(names)) == len(names)

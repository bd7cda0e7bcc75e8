"""XLS, XLSX, XLSB, ODS and Excel 2003 XML."""

import datetime as dt
import io
import itertools
import re
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from kutna.core.columns import loose_match
from kutna.core.errors import KutnaError, unknown
from kutna.core.words import count, quoted
from kutna.sources.cells import Cells, Notes, Options
from kutna.sources.frames import beside
from kutna.sources.grid import Grid, find_table, frame_of
from kutna.sources.limits import require_size
from kutna.sources.sheet_stamp import Stamp, stamp_of

# A sheet's rows from the first on. A cell is a string, a number, a date, an error or None.
Rows = list[list[Any]]

_ENCRYPTED = "It is encrypted. Open it with its password, and save a copy without one."
_EXTENT = re.compile(rb'<dimension ref="(?:[A-Z]+\d+:)?([A-Z]+)(\d+)"')
_FIRST_DAY_OF_TIMES = "1899-12-31T"


def read_workbook(content: bytes, options: Options, notes: Notes) -> Cells:
    import python_calamine as calamine

    if "EncryptedPackage".encode("utf-16-le") in content:
        raise KutnaError(_ENCRYPTED)
    is_document = "WordDocument".encode("utf-16-le") in content[:1_000_000]
    # OpenDocument's merged cells are not to be had.
    merges = b"META-INF/manifest.xml" not in content
    try:
        is_document = _inspect_zip(content) if content.startswith(b"PK") else is_document
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        hidden = {sheet.name for sheet in sheets if sheet.visible != calamine.SheetVisibleEnum.Visible}

        def load(name: str) -> Rows:
            return _rows(book.get_sheet_by_name(name, load_merged_cells=merges), merges)

        whole = options.header in (None, True) and not (options.skip or options.footer or options.sheet)
        if whole and len(sheets) == 1 and (stamp := stamp_of(content)):
            rows = load(sheets[0].name)
            if 0 < len(rows) <= stamp.rows + 1 and len(rows[0]) == len(stamp.text):
                return _as_stamped(rows, stamp)
        return _read([sheet.name for sheet in sheets], hidden, load, options, notes)
    except calamine.PasswordError:
        raise KutnaError(_ENCRYPTED) from None
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError):
        if is_document:
            raise KutnaError("It is a document, not a table. Read its text with read_documents.") from None
        raise KutnaError("It is damaged, or not a spreadsheet. Open it, and save it again as XLSX.") from None


def read_xml_workbook(root: Any, options: Options, notes: Notes) -> Cells:
    sheets = {sheet.get("Name") or f"Sheet{n}": sheet for n, sheet in enumerate(root.iterfind("Worksheet"), 1)}
    try:
        return _read(list(sheets), set(), lambda name: _xml_rows(sheets[name]), options, notes)
    except ValueError as error:
        raise KutnaError(f"It is a damaged Excel 2003 XML file: {error}. Save it again as XLSX.") from None


def _read(names: list[str], hidden: set[str], load: Callable[[str], Rows], options: Options, notes: Notes) -> Cells:
    if options.sheet is not None:
        name = _named(options.sheet, names)
        rows = load(name)
    else:
        name, rows = _first_with_a_table([name for name in names if name not in hidden] or names, load)
        if len(names) > 1:
            notes.guesses["sheet"] = name
            others = [other for other in names if other != name]
            notes.say(f"This is the sheet {name!r}. The file also has {quoted(others)}; choose one with sheet=.")
    left = min((next(n for n, cell in enumerate(row) if cell is not None) for row in rows if _filled(row)), default=0)
    text = [[cell if cell is None or type(cell) is str else _spelled(cell) for cell in row[left:]] for row in rows]
    grid = Grid(frame_of(text), "sheet row")
    found = find_table(grid, options, notes)
    with_numbers = (
        name
        for name, position in zip(found.frame.columns, found.columns, strict=True)
        if any(_is_fraction(row[left + position]) for row in rows if len(row) > left + position)
    )
    return replace(found.cells(grid), with_numbers=frozenset(with_numbers))


def _as_stamped(rows: Rows, stamp: Stamp) -> Cells:
    require_size(stamp.rows, len(stamp.text))
    # Rows with no value are not stored at the end of a sheet.
    rows = rows + [[None] * len(stamp.text)] * (stamp.rows + 1 - len(rows))
    columns = [[None if cell is None else _spelled(cell) for cell in column] for column in zip(*rows, strict=True)]
    frame = beside([pl.Series(name or "", cells, pl.String) for name, *cells in columns])
    text = frozenset(itertools.compress(frame.columns, stamp.text))
    values = frozenset(frame.columns) - text
    return Cells(frame, origin=lambda row: f"sheet row {row + 2}", with_numbers=values, verbatim=text)


def _is_fraction(cell: Any) -> bool:
    return type(cell) is float and not cell.is_integer()


def _named(sheet: int | str, names: list[str]) -> str:
    if found := loose_match(str(sheet), names):
        return found
    if not str(sheet).isdecimal():
        raise unknown("sheet", sheet, names)
    if not 1 <= int(sheet) <= len(names):
        raise KutnaError(f"There is no sheet {sheet}. It has {count(len(names), 'sheet')}, from 1: {quoted(names)}.")
    return names[int(sheet) - 1]


def _first_with_a_table(names: list[str], load: Callable[[str], Rows]) -> tuple[str, Rows]:
    """The first sheet that is more than a cover page, or else the fullest."""
    if not names:
        raise KutnaError("It has no sheet with cells.")
    tried = []
    for name in names:
        rows = load(name)
        filled = [_filled(row) for row in rows[:1000]]
        if sum(cells > 2 for cells in filled) > 1 or filled.count(2) > 7:
            return name, rows
        tried.append((sum(filled), name, rows))
    return max(tried, key=lambda sheet: sheet[0])[1:]


def _filled(row: list[Any]) -> int:
    return len(row) - row.count(None)


def _inspect_zip(content: bytes) -> bool:
    """Whether it is a document. A sheet with a stray cell in its far corner is refused before it fills the memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
        for name in names:
            if name.startswith("xl/worksheets/") and (extent := _EXTENT.search(archive.open(name).read(2000))):
                columns = sum((letter - ord("A") + 1) * 26**n for n, letter in enumerate(reversed(extent[1])))
                # The dimension also counts cells that only have a format, and those take a few bytes each.
                if int(extent[2]) * columns > archive.getinfo(name).file_size:
                    require_size(int(extent[2]), columns)
        if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise KutnaError(_ENCRYPTED)
        is_text = "mimetype" in names and b"opendocument.text" in archive.read("mimetype")
    return is_text or any(name.startswith(("word/", "ppt/")) for name in names)


def _rows(sheet: Any, merges: bool) -> Rows:
    if sheet.end is None:
        return []
    require_size(sheet.end[0] + 1, sheet.end[1] + 1)
    rows: Rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    # A cell merged down several rows speaks for each of them.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1] if column <= sheet.end[1] else ():
            if _filled(row):
                row[column] = rows[top][column]
    return rows


def _spelled(cell: Any) -> str:
    """A stored value as text that loses nothing of it."""
    match cell:
        case float():
            return str(int(cell)) if cell.is_integer() and abs(cell) < 2**63 else repr(cell)
        case bool():
            return str(cell).lower()
        case dt.timedelta():
            return _spelled(cell.total_seconds())
        case _:
            return str(getattr(cell, "value", cell))


def _xml_rows(sheet: Any) -> Rows:
    rows: Rows = []
    for element in sheet.iterfind("Table/Row"):
        row: list[Any] = []
        for cell in element.iterfind("Cell"):
            _skip_to(row, cell.attrib, None, len(rows))
            data = cell.find("Data")
            row.append(None if data is None else _xml_value(data.get("Type"), "".join(data.itertext())))
            require_size(1, len(row) + int(cell.get("MergeAcross", 0)))
            row += [None] * int(cell.get("MergeAcross", 0))
        _skip_to(rows, element.attrib, [], 0)
        rows.append(row)
    return rows


def _skip_to(items: list[Any], attributes: Mapping[str, str], empty: Any, rows: int) -> None:
    """Empty rows and cells are left out of the file, and the next one gives its `Index`."""
    if (index := attributes.get("Index")) is not None:
        require_size(*((rows, int(index)) if empty is None else (int(index), 1)))
        items += [empty] * (int(index) - 1 - len(items))


def _xml_value(kind: str | None, text: str) -> Any:
    if kind == "Number" and re.fullmatch(r"-?\d*\.\d+", text):
        return float(text)
    if kind == "Boolean":
        return text.strip() == "1"
    if kind == "DateTime":
        text = text.removesuffix(".000")
        return text.removeprefix(_FIRST_DAY_OF_TIMES).removesuffix("T00:00:00")
    return text or None

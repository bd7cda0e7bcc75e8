"""A table as an Excel workbook.

Polars builds the sheet's XML a column at a time. That is many times faster than a library that writes cell by cell,
and keeps all 17 digits of a number. No cell is ever a formula.
"""

import datetime as dt
import zipfile
from pathlib import Path
from typing import IO

import polars as pl

from kutna.core.errors import KutnaError
from kutna.core.result import Result
from kutna.core.words import count
from kutna.export.tables_cells import (
    as_text,
    finer_than_milliseconds,
    has_zone,
    holds_infinity,
    holds_text,
    spread_vectors,
)
from kutna.sources.sheet_stamp import Stamp

MOST_ROWS = 1_048_575
MOST_COLUMNS = 16_384
LONGEST_TEXT = 32_767
_CELLS_AT_ONCE = 500_000
# Excel counts a 29 February 1900 that never was, so its day numbers are right only from March on.
_DAY_ZERO, _FIRST_DAY = dt.date(1899, 12, 30), dt.date(1900, 3, 1)
_MILLISECONDS_A_DAY = 86_400_000

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF)
}
# Positions in the list of cell formats below.
_HEADER, _TEXT, _DATE, _TIME, _DATE_TIME, _WHOLE = range(1, 7)
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_FIXED_PARTS = {
    "[Content_Types].xml": f"""<Types xmlns="{_SCHEMAS}/package/2006/content-types">
        <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
        <Default Extension="xml" ContentType="application/xml"/>
        <Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>
        <Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/>
        <Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/>
    </Types>""",
    "_rels/.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
        <Relationship Id="rId1" Type="{_RELATION}/officeDocument" Target="xl/workbook.xml"/>
    </Relationships>""",
    "xl/_rels/workbook.xml.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
        <Relationship Id="rId1" Type="{_RELATION}/worksheet" Target="worksheets/sheet1.xml"/>
        <Relationship Id="rId2" Type="{_RELATION}/styles" Target="styles.xml"/>
    </Relationships>""",
    "xl/workbook.xml": f"""<workbook {_MAIN} xmlns:r="{_RELATION}">
        <bookViews><workbookView/></bookViews>
        <sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets>
    </workbook>""",
    "xl/styles.xml": f"""<styleSheet {_MAIN}>
        <numFmts count="2">
            <numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/>
            <numFmt numFmtId="165" formatCode="yyyy\\-mm\\-dd\\ hh:mm:ss"/>
        </numFmts>
        <fonts count="2">
            <font><sz val="11"/><name val="Calibri"/></font>
            <font><b/><sz val="11"/><name val="Calibri"/></font>
        </fonts>
        <fills count="2">
            <fill><patternFill patternType="none"/></fill>
            <fill><patternFill patternType="gray125"/></fill>
        </fills>
        <borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
        <cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
        <cellXfs count="7">
            <xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
            <xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>
            <xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
            <xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
            <xf numFmtId="21" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
            <xf numFmtId="165" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
            <xf numFmtId="1" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
        </cellXfs>
        <cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
    </styleSheet>""",
}


def write_xlsx(value: Result, path: Path) -> list[str]:
    frame = spread_vectors(value)
    if frame.height > MOST_ROWS or frame.width > MOST_COLUMNS:
        raise KutnaError(
            f"The table has {count(frame.height, 'row')} and {count(frame.width, 'column')}, but a sheet holds "
            f"{MOST_ROWS:,} and {MOST_COLUMNS:,}. Write .csv or .parquet."
        )
    columns, notes = [], []
    for values in frame:
        if lost := _lost_in_a_sheet(values):
            notes.append(f"Column {values.name!r} is written as text, as a spreadsheet cannot hold {lost}.")
        columns.append(_fitting(as_text(values)) if lost or holds_text(values) else values)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.comment = bytes(Stamp(frame.height, [holds_text(values) for values in frame]))
        for name, part in _FIXED_PARTS.items():
            archive.writestr(name, _DECLARATION + part)
        # Some spreadsheets refuse the zip format for huge files, so it is used only where the sheet may need it.
        huge = 100 * frame.height * frame.width + 7 * frame.estimated_size() > zipfile.ZIP64_LIMIT
        with archive.open("xl/worksheets/sheet1.xml", "w", force_zip64=huge) as sheet:
            _write_sheet(pl.DataFrame(columns), sheet)
    return notes


def _lost_in_a_sheet(values: pl.Series) -> str | None:
    """What the column would lose as numbers or dates."""
    dtype = values.dtype
    if dtype.is_integer() and (values.cast(pl.Float64).abs() >= 1e15).any():
        return "more than 15 digits"
    if holds_infinity(values):
        return "infinity"
    if has_zone(values):
        return "a time zone"
    if dtype in (pl.Date, pl.Datetime) and (values.cast(pl.Date) < _FIRST_DAY).any():
        return "dates before March 1900"
    if finer_than_milliseconds(values):
        return "parts of a millisecond"
    return None


def _fitting(text: pl.Series) -> pl.Series:
    if len(long := (text.str.len_chars() > LONGEST_TEXT).arg_true()):
        raise KutnaError(
            f"Column {text.name!r} has {len(text[long[0]]):,} characters in row {long[0] + 1}, but a cell holds "
            f"{LONGEST_TEXT:,}. Write .csv or .parquet."
        )
    return text


def _write_sheet(frame: pl.DataFrame, sheet: IO[bytes]) -> None:
    widths = "".join(
        f'<col min="{place}" max="{place}" width="{_width(values)}" customWidth="1"/>'
        for place, values in enumerate(frame, 1)
    )
    sheet.write(
        f'{_DECLARATION}<worksheet {_MAIN}><dimension ref="A1:{_letters(frame.width - 1)}{frame.height + 1}"/>'
        '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" '
        f'state="frozen"/></sheetView></sheetViews><cols>{widths}</cols><sheetData>'.encode()
    )
    sheet.write(_rows(pl.DataFrame({name: [name] for name in frame.columns}), 1, _HEADER))
    step = _CELLS_AT_ONCE // frame.width
    for start in range(0, frame.height, step):
        sheet.write(_rows(frame.slice(start, step), start + 2, _TEXT))
    sheet.write(b"</sheetData></worksheet>")


def _rows(frame: pl.DataFrame, first: int, text_style: int) -> bytes:
    number = pl.lit(pl.int_range(first, first + frame.height, eager=True).cast(pl.String))
    cells = []
    for index, dtype in enumerate(frame.dtypes):
        opening, content, closing = _cell(pl.nth(index), dtype, text_style)
        start = pl.lit(f'<c r="{_letters(index)}')
        cells.append(pl.concat_str(start, number, pl.lit(f'"{opening}'), content, pl.lit(f"{closing}</c>")))
    row = pl.concat_str(pl.lit('<row r="'), number, pl.lit('">'), *cells, pl.lit("</row>"), ignore_nulls=True)
    xml: bytes = frame.select(row.str.join().cast(pl.Binary)).item()
    return xml


def _cell(values: pl.Expr, dtype: pl.DataType, text_style: int) -> tuple[str, pl.Expr, str]:
    """The XML before each value, the values, and the XML after."""
    if dtype == pl.String:
        # Text that looks like one of the format's escapes is escaped itself.
        text = values.str.replace_all(r"_(x[0-9A-Fa-f]{4})", "_x005F_${1}").str.replace_many(_ESCAPES)
        return f' s="{text_style}" t="inlineStr"><is><t xml:space="preserve">', text, "</t></is>"
    if dtype == pl.Boolean:
        return ' t="b"><v>', values.cast(pl.Int8), "</v>"
    if dtype == pl.Date:
        return f' s="{_DATE}"><v>', (values - _DAY_ZERO).dt.total_days(), "</v>"
    if dtype == pl.Time:
        return f' s="{_TIME}"><v>', values.cast(pl.Int64) // 1_000_000 / _MILLISECONDS_A_DAY, "</v>"
    if dtype == pl.Datetime:
        elapsed = (values - dt.datetime.combine(_DAY_ZERO, dt.time())).dt.total_milliseconds()
        return f' s="{_DATE_TIME}"><v>', elapsed / _MILLISECONDS_A_DAY, "</v>"
    # The general format would show a 12-digit id as 1.23457E+11.
    return f' s="{_WHOLE}"><v>' if dtype.is_integer() else "><v>", values, "</v>"


def _width(values: pl.Series) -> int:
    """Wide enough that a number or a date is never shown as ####."""
    if values.dtype.is_integer():
        values = pl.Series(values.name, [values.min(), values.max()])
    longest = 11 if values.dtype.is_float() else max(map(len, as_text(values.drop_nulls().head(200))), default=0)
    return min(max(longest, len(values.name), 6) + 3, 60)


def _letters(index: int) -> str:
    """A column's name: A to Z, then AA."""
    return (_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)

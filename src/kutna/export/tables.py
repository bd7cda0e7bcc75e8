"""Writing a result's main table as a file. Each writer returns sentences on whatever its format made it change."""

import io
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from typing import BinaryIO, Literal

import polars as pl

from kutna.core.errors import KutnaError
from kutna.core.files import replacing
from kutna.core.result import Result
from kutna.core.streaming.parts import added, each_part
from kutna.core.streaming.streamed import Streamed
from kutna.core.table import Table
from kutna.core.vectors import self_contained
from kutna.core.words import count, quoted
from kutna.export.pieces import opened, write_parquet_parts, write_text
from kutna.export.tables_arff import write_arff
from kutna.export.tables_cells import as_text, holds_infinity, holds_text, spread_vectors
from kutna.export.tables_xlsx import write_xlsx
from kutna.sources.cells import DecimalMark
from kutna.sources.formula_guard import guard

Delimiter = Literal[",", ";", "|", "tab"]


def write_table(value: Result, path: Path, delimiter: Delimiter | None = None, decimal: DecimalMark = ".") -> list[str]:
    """Write in the format that the extension names."""
    if not (value.columns if isinstance(value, Table) else value.frame.width):
        raise KutnaError(f"The value has no table to write as {path.name}. Give a table, or a result that has one.")
    suffix = path.suffix.lower()
    if decimal == "," and not delimiter:
        delimiter = ";" if suffix == ".csv" else "tab"
    with replacing(path) as draft:
        if delimiter:
            return _write_delimited(value, draft, "\t" if delimiter == "tab" else delimiter, decimal)
        return TABLE_WRITERS[suffix](value, draft)


def _write_delimited(value: Result, path: Path, delimiter: str, decimal: DecimalMark = ".") -> list[str]:
    def write_rows(rows: Result, file: BinaryIO) -> tuple[int, int]:
        columns, guarded = [], 0
        for values in spread_vectors(rows):
            if holds_text(values):
                values, changed = _guarded(as_text(values))
                guarded += changed
            columns.append(as_text(values) if values.dtype in (pl.Datetime, pl.Time) else values)
        frame = pl.DataFrame(columns)
        if len(empty := _empty_rows(frame)):
            first = frame.to_series(0)
            text = first.cast(pl.String).str.replace(".", decimal if first.dtype.is_float() else ".", literal=True)
            frame.replace_column(0, text.scatter(empty, "N/A"))
        frame.write_csv(file, separator=delimiter, include_header=False, decimal_comma=decimal == ",")
        return guarded, len(empty)

    names, guarded_names = _guarded(
        pl.Series(spread_vectors(value.head(0) if isinstance(value, Table) else value).columns)
    )
    # Without quotes, the header would pass for a comment.
    style: Literal["always", "necessary"] = "always" if names[0].startswith(("#", "//")) else "necessary"
    header = pl.DataFrame(schema=names.to_list()).write_csv(separator=delimiter, quote_style=style)
    guarded, empty = reduce(added, write_text(value, path, write_rows, header.encode()))
    notes = []
    if guarded := guarded + guarded_names:
        cells = count(guarded, "cell")
        notes.append(f"Put an apostrophe before {cells} that a spreadsheet would run. Reading takes it off again.")
    if empty:
        notes.append(f"Put N/A first in {count(empty, 'row')} with no values, as an empty row is not read.")
    return notes


def _empty_rows(frame: pl.DataFrame) -> pl.Series:
    if not all(values.has_nulls() for values in frame):
        return pl.Series(dtype=pl.UInt32)
    return frame.select(pl.all_horizontal(pl.all().is_null())).to_series().arg_true()


def _guarded(text: pl.Series) -> tuple[pl.Series, int]:
    safe = text.to_frame().select(guard(pl.first())).to_series()
    return safe, int((safe != text).sum())


def _write_json(value: Result, path: Path, lines: bool) -> list[str]:
    def with_infinity(rows: Result) -> list[str]:
        return [values.name for values in rows.frame if holds_infinity(values)]

    found = each_part(value, with_infinity) if isinstance(value, Table) else [with_infinity(value)]
    infinite = list(dict.fromkeys(name for names in found for name in names))

    def write_rows(rows: Result, file: BinaryIO) -> None:
        frame = spread_vectors(rows)
        frame = frame.with_columns(
            as_text(each, "T") for each in frame if each.dtype in (pl.Datetime, pl.Time) or each.name in infinite
        )
        if lines:
            frame.write_ndjson(file)
        else:
            frame.write_json(records := io.BytesIO())
            file.write(records.getbuffer()[1:-1])

    write_text(value, path, write_rows, *(() if lines else (b"[", b",", b"]")))
    return [f"JSON has no infinity, so the numbers in {quoted(infinite)} are written as text."] if infinite else []


def _write_parquet(value: Result, path: Path) -> list[str]:
    if isinstance(value, Streamed):
        write_parquet_parts(value, path)
        return []
    with opened(path) as file:
        (self_contained(value) if isinstance(value, Table) else value.frame).write_parquet(file)
    return []


TABLE_WRITERS: dict[str, Callable[[Result, Path], list[str]]] = {
    ".csv": partial(_write_delimited, delimiter=","),
    ".tsv": partial(_write_delimited, delimiter="\t"),
    ".xlsx": write_xlsx,
    ".parquet": _write_parquet,
    ".json": partial(_write_json, lines=False),
    ".jsonl": partial(_write_json, lines=True),
    ".ndjson": partial(_write_json, lines=True),
    ".arff": write_arff,
}

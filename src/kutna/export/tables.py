"""Writing a result's main table as a file. Each writer returns sentences on whatever its format made it change."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from kutna.core.errors import KutnaError
from kutna.core.files import replacing
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.vectors import self_contained
from kutna.core.words import count, quoted
from kutna.export.tables_arff import write_arff
from kutna.export.tables_cells import as_text, holds_infinity, holds_text, spread_vectors
from kutna.export.tables_xlsx import write_xlsx
from kutna.sources.formula_guard import guard


def write_table(value: Result, path: Path) -> list[str]:
    """Write in the format that the extension names."""
    if not value.frame.width:
        raise KutnaError(f"The value has no table to write as {path.name}. Give a table, or a result that has one.")
    with replacing(path) as draft:
        return TABLE_WRITERS[path.suffix.lower()](value, draft)


def _write_delimited(value: Result, path: Path, delimiter: str) -> list[str]:
    columns, guarded = [], 0
    for values in spread_vectors(value):
        if holds_text(values):
            values, changed = _guarded(as_text(values))
            guarded += changed
        columns.append(as_text(values) if values.dtype in (pl.Datetime, pl.Time) else values)
    names, changed = _guarded(pl.Series([values.name for values in columns]))
    frame, notes = pl.DataFrame(dict(zip(names, columns, strict=True))), []
    if guarded := guarded + changed:
        cells = count(guarded, "cell")
        notes.append(f"Put an apostrophe before {cells} that a spreadsheet would run. Reading takes it off again.")
    if len(empty := _empty_rows(frame)):
        frame.replace_column(0, frame.to_series(0).cast(pl.String).scatter(empty, "N/A"))
        notes.append(f"Put N/A first in {count(len(empty), 'row')} with no values, as an empty row is not read.")
    # Without quotes, the header would pass for a comment.
    hashed = names[0].startswith(("#", "//"))
    with path.open("wb") as file:
        frame.clear().write_csv(file, separator=delimiter, quote_style="always" if hashed else "necessary")
        frame.write_csv(file, separator=delimiter, include_header=False)
    return notes


def _empty_rows(frame: pl.DataFrame) -> pl.Series:
    if not all(values.has_nulls() for values in frame):
        return pl.Series(dtype=pl.UInt32)
    return frame.select(pl.all_horizontal(pl.all().is_null())).to_series().arg_true()


def _guarded(text: pl.Series) -> tuple[pl.Series, int]:
    safe = text.to_frame().select(guard(pl.first())).to_series()
    return safe, int((safe != text).sum())


def _write_json(value: Result, path: Path, lines: bool) -> list[str]:
    frame = spread_vectors(value)
    infinite = [values.name for values in frame if holds_infinity(values)]
    frame = frame.with_columns(
        as_text(values, "T") for values in frame if values.dtype in (pl.Datetime, pl.Time) or values.name in infinite
    )
    with path.open("wb") as file:
        (frame.write_ndjson if lines else frame.write_json)(file)
    return [f"JSON has no infinity, so the numbers in {quoted(infinite)} are written as text."] if infinite else []


def _write_parquet(value: Result, path: Path) -> list[str]:
    with path.open("wb") as file:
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

"""A table in Weka's ARFF format."""

from pathlib import Path

import polars as pl

from kutna.core.columns import levels_of
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.export.tables_cells import as_text, finer_than_milliseconds, has_zone, holds_infinity, spread_vectors

_ESCAPES = {"\\": r"\\", "'": r"\'", '"': r"\"", "%": r"\%", "\n": r"\n", "\r": r"\r", "\t": r"\t"}


def write_arff(value: Result, path: Path) -> list[str]:
    types = value.types if isinstance(value, Table) else {}
    header, columns = ["@relation table", ""], []
    frame = spread_vectors(value)
    for name, values in zip(_quoted(pl.Series(frame.columns)), frame, strict=True):
        declaration, cells = _attribute(values, types.get(values.name) == "text")
        header.append(f"@attribute {name} {declaration}")
        columns.append(cells)
    with path.open("wb") as file:
        file.write("\n".join([*header, "", "@data", ""]).encode())
        pl.DataFrame(columns).write_csv(file, include_header=False, quote_style="never", null_value="?")
    return []


def _attribute(values: pl.Series, free_text: bool) -> tuple[str, pl.Series]:
    """A column's declared type, and its values as the data section spells them."""
    dtype = values.dtype
    if holds_infinity(values):
        return "real", values.cast(pl.String).str.replace("inf", "Infinity")
    if dtype.is_numeric():
        return "integer" if dtype.is_integer() else "real", values
    if dtype == pl.Date:
        return 'date "yyyy-MM-dd"', values
    # Java's date patterns end at milliseconds, so finer times are written as strings.
    if dtype in (pl.Time, pl.Datetime) and not finer_than_milliseconds(values):
        parts = [("yyyy-MM-dd ", "%Y-%m-%d ")] * (dtype != pl.Time) + [("HH:mm:ss", "%H:%M:%S")]
        parts += [(".SSS", "%.3f")] * bool(values.dt.nanosecond().max()) + [("XXX", "%:z")] * has_zone(values)
        pattern, format = map("".join, zip(*parts, strict=True))
        return f'date "{pattern}"', _quoted(values.dt.to_string(format))
    cells = _quoted(as_text(values))
    if free_text or dtype not in (pl.String, pl.Enum, pl.Boolean) or not values.count():
        return "string", cells
    levels = list(dtype.categories) if isinstance(dtype, pl.Enum) else levels_of(values)
    return "{" + ",".join(_quoted(pl.Series(levels))) + "}", cells


def _quoted(text: pl.Series) -> pl.Series:
    return text.zip_with(text.str.contains(r"\A[\w.-]+\z"), "'" + text.str.replace_many(_ESCAPES) + "'")

"""Frames and arrays from other libraries, in the storage that a table uses."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from kutna.core.columns import within_calendar
from kutna.core.errors import KutnaError
from kutna.core.plain import plain
from kutna.core.table import ROW, Table
from kutna.core.vectors import self_contained, terms_inside, with_indices
from kutna.sources.cells import harmless_name, unique_names, without_nan
from kutna.sources.limits import MOST_DEPTH, require_size, too_deep
from kutna.sources.spellings import is_free_text

# Past this, a float no longer holds every whole number.
_EXACT_IN_A_FLOAT = 2**53


def from_frame(frame: pl.DataFrame) -> Table:
    """A table of any Polars frame. Columns of sentences are `text`."""
    frame = stored(frame)
    return with_indices(Table(frame, {c.name: "text" for c in frame if c.dtype == pl.String and is_free_text(c)}))


def stored(frame: pl.DataFrame) -> pl.DataFrame:
    """Only the storage that a table uses, with null for NaN. A struct gives a column for each field."""
    require_size(0, frame.width)
    columns = (column.alias(harmless_name(column.name)) for column in frame if column.name != ROW)
    return beside([part for column in columns for part in _stored(column, 0)])


def to_polars(source: Any) -> pl.DataFrame:
    """A frame that shares no memory that the caller could change."""
    if isinstance(source, Table):
        return self_contained(source)
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if isinstance(source, pl.DataFrame | pl.Series):
        return pl.DataFrame(source).clone()
    if type(source).__module__.partition(".")[0] == "pandas":
        return _from_pandas(source.to_frame() if source.ndim == 1 else source)
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Mapping) and all(np.iterable(column) for column in source.values()):
        return beside([_column(str(name), np.array(c) if hasattr(c, "dtype") else c) for name, c in source.items()])
    if isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source):
        names = dict.fromkeys(name for row in source for name in row)
        return beside([from_values(str(name), [row.get(name) for row in source]) for name in names])
    if isinstance(source, list | tuple):
        rows = [row if isinstance(row, list | tuple | np.ndarray) else [row] for row in source]
        if len(set(map(len, rows))) > 1:
            raise KutnaError("The rows have different lengths. Give each row a value for every column.")
        return beside([from_values("", values) for values in zip(*rows, strict=True)])
    if hasattr(source, "__arrow_c_stream__"):
        return pl.DataFrame(source)
    raise KutnaError(f"Cannot read a {type(source).__name__}. Give a path, a frame or a 2-D array.")


def from_values(name: str, values: Sequence[Any]) -> pl.Series:
    """A column of Python values. Values of unlike kinds become text, so that none is lost."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) > 1 or any(issubclass(kind, np.generic | np.ndarray | tuple) for kind in kinds):
        values = [None if isinstance(value, float) and np.isnan(value) else plain(value) for value in values]
        kinds = set(map(type, values)) - {type(None)}
    if kinds == {int, float} and all(abs(v) <= _EXACT_IN_A_FLOAT for v in values if isinstance(v, int)):
        return pl.Series(name, values, pl.Float64, strict=False)
    if len(kinds) <= 1 and kinds != {dict} and (kinds != {list} or _are_words(values)):
        try:
            column = pl.Series(name, values, pl.List(pl.String) if kinds == {list} else None)
            if column.dtype != pl.Object:
                return column
        except (TypeError, OverflowError, pl.exceptions.PolarsError):
            pass
    return pl.Series(name, [None if value is None else spelled(value) for value in values], pl.String)


def _are_words(lists: Sequence[list[Any] | None]) -> bool:
    return all(isinstance(item, str) for items in lists for item in items or ())


def spelled(value: object) -> str:
    """A Python value as text, with lists and dicts as JSON."""
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _stored(values: pl.Series, depth: int) -> Iterator[pl.Series]:
    dtype = values.dtype
    if depth > MOST_DEPTH:
        raise too_deep()
    if terms_inside(dtype) is not None:
        yield values
    elif isinstance(dtype, pl.Struct):
        for part in values.struct.unnest():
            yield from _stored(part.alias(harmless_name(f"{values.name}.{part.name}")), depth + 1)
    elif isinstance(dtype, pl.List | pl.Array):
        flat = not dtype.inner.is_nested() and dtype.inner not in (pl.Binary, pl.Duration, pl.Object)
        if isinstance(dtype, pl.Array) and dtype.inner.is_numeric():
            yield from _stored(values.arr.to_struct([str(n + 1) for n in range(dtype.size)]), depth + 1)
        else:
            yield values.cast(pl.List(pl.String)) if flat else from_values(values.name, values.to_list())
    elif dtype == pl.Object:
        yield from _stored(from_values(values.name, values.to_list()), depth + 1)
    else:
        yield _scalars(values)


def _scalars(values: pl.Series) -> pl.Series:
    dtype = values.dtype
    if dtype.is_float():
        return without_nan(values if dtype == pl.Float64 else values.cast(pl.Float64))
    if dtype.is_integer() or (isinstance(dtype, pl.Decimal) and not dtype.scale):
        whole = values.cast(pl.Int64, strict=False)
        return whole if whole.null_count() == values.null_count() else values.cast(pl.String)
    if dtype == pl.Decimal:
        return values.cast(pl.String).cast(pl.Float64)
    if dtype == pl.Duration:
        return values.dt.total_seconds(fractional=True)
    if dtype in (pl.Date, pl.Datetime):
        if within_calendar(values).count() < values.count():
            raise KutnaError(f"Column {values.name!r} has a date outside the years 1 to 9999. Make such dates missing.")
        return values if dtype == pl.Date else values.dt.cast_time_unit("us")
    if dtype == pl.Binary:
        try:
            return values.cast(pl.String)
        except pl.exceptions.PolarsError:
            return values.bin.encode("hex")
    return values.cast(pl.String) if dtype in (pl.Categorical, pl.Null) else values


def _from_array(array: Any) -> pl.DataFrame:
    if array.dtype.names:
        return beside([_column(name, array[name].copy()) for name in array.dtype.names])
    if array.ndim not in (1, 2):
        raise KutnaError(f"The array has {array.ndim} dimensions, and a table needs 2. Reshape it to rows and columns.")
    array = array[:, np.newaxis] if array.ndim == 1 else array
    require_size(0, array.shape[1])
    columns = np.array(np.ma.getdata(array).T, order="C")
    made = [_column("", column) for column in columns]
    if np.ma.is_masked(array):
        made = [column.scatter(np.flatnonzero(gaps), None) for column, gaps in zip(made, array.mask.T, strict=True)]
    return beside(made)


def _column(name: str, values: Any) -> pl.Series:
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biufMm":
        return from_values(name, list(values.tolist() if isinstance(values, np.ndarray) else values))
    if values.dtype.kind in "Mm" and np.datetime_data(values.dtype)[0] != "D":
        values = values.astype(f"{values.dtype.kind}8[us]")
    return pl.Series(name, values.astype(values.dtype.newbyteorder("="), copy=False))


def beside(columns: list[pl.Series]) -> pl.DataFrame:
    """A frame of these columns, each with a name of its own."""
    if len(lengths := {len(column) for column in columns}) > 1:
        raise KutnaError(f"The columns have from {min(lengths):,} to {max(lengths):,} values. Give them one length.")
    names = unique_names(column.name for column in columns)
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Column by column, which needs no pyarrow. An index that is more than row numbers becomes the first columns."""
    numbered = frame.columns.dtype.kind == "i" and list(frame.columns) == list(range(frame.shape[1]))
    labels = ["" if numbered else " ".join(map(str, n)).strip() if isinstance(n, tuple) else str(n) for n in frame]
    columns = [_from_series(name, frame.iloc[:, n]) for n, name in enumerate(unique_names(labels))]
    index = frame.index
    if index.nlevels == 1 and index.name is None and index.dtype.kind in "iu":
        return beside(columns)
    levels = [
        _from_series("index" if name is None else harmless_name(str(name)), index.get_level_values(n).to_series())
        for n, name in enumerate(index.names)
    ]
    # set_index(drop=False) leaves the same values in a column.
    levels = [level for level in levels if not any(level.equals(column, check_names=True) for column in columns)]
    return beside([*levels, *columns])


def _from_series(name: str, series: Any) -> pl.Series:
    dtype = series.dtype
    if dtype.name == "category":
        levels = _from_series(name, dtype.categories.to_series())
        codes = pl.Series(series.cat.codes.to_numpy()).cast(pl.Int64).replace(-1, None)
        text = levels.cast(pl.String)
        return (text.cast(pl.Enum(text)) if dtype.ordered else text).gather(codes)
    if getattr(dtype, "tz", None) is not None:
        moments = _from_series(name, series.dt.tz_convert(None)).dt.replace_time_zone("UTC")
        return moments.dt.convert_time_zone(getattr(dtype.tz, "key", "UTC"))
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _column(name, series.to_numpy(copy=True))
    return from_values(name, series.astype(object).where(series.notna(), None).tolist())

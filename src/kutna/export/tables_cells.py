"""Columns in the forms that formats with plain cells can hold."""

import json

import numpy as np
import polars as pl

from kutna.core.memory import require_memory
from kutna.core.plain import plain
from kutna.core.result import Result
from kutna.core.table import Table, free_name


def spread_vectors(value: Result) -> pl.DataFrame:
    """The main table, with a column of numbers for each term of a vector column."""
    frame = value.frame
    vectors = {name: c.terms for name, c in value.columns.items() if c.terms} if isinstance(value, Table) else {}
    if not vectors:
        return frame
    columns, taken = [], set(frame.columns) - vectors.keys()
    for values in frame:
        if (terms := vectors.get(values.name)) is None:
            columns.append(values)
            continue
        require_memory(8 * len(terms) * len(values), f"A column for each term of {values.name!r}", "Write Parquet")
        indices, weights = values.struct.unnest()
        rows = np.repeat(np.arange(len(values)), indices.list.len().fill_null(0))
        dense = np.zeros((len(terms), len(values)))
        dense[indices.explode().drop_nulls(), rows] = weights.explode().drop_nulls()
        for term, numbers in zip(terms, dense, strict=True):
            columns.append(pl.Series(free_name(term, taken), numbers))
            taken.add(columns[-1].name)
    return pl.DataFrame(columns)


def as_text(values: pl.Series, before_time: str = " ") -> pl.Series:
    """Dates and times in ISO 8601, lists as `a, b, c`, and anything more deeply nested as JSON."""
    dtype = values.dtype
    if dtype == pl.Datetime:
        return values.dt.to_string(f"%Y-%m-%d{before_time}%H:%M:%S%.f{'%:z' if has_zone(values) else ''}")
    if dtype == pl.Time:
        return values.dt.to_string("%H:%M:%S%.f")
    if isinstance(dtype, pl.List) and not dtype.inner.is_nested():
        return values.cast(pl.List(pl.String)).list.join(", ")
    return as_json(values) if dtype.is_nested() else values.cast(pl.String)


def as_json(values: pl.Series) -> pl.Series:
    cells = plain(values.to_list(), strict=True)
    return pl.Series(values.name, [None if c is None else json.dumps(c, ensure_ascii=False) for c in cells], pl.String)


def holds_text(values: pl.Series) -> bool:
    dtype = values.dtype
    return not (dtype.is_numeric() or dtype.is_temporal() or dtype == pl.Boolean)


def holds_infinity(values: pl.Series) -> bool:
    return values.dtype.is_float() and values.is_infinite().any()


def has_zone(values: pl.Series) -> bool:
    return isinstance(values.dtype, pl.Datetime) and values.dtype.time_zone is not None


def finer_than_milliseconds(values: pl.Series) -> bool:
    return values.dtype in (pl.Time, pl.Datetime) and (values.dt.nanosecond() % 1_000_000 > 0).any()

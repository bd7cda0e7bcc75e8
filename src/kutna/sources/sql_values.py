"""A query's rows as a frame, whatever Python objects the driver gives."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Sequence
from decimal import Decimal
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import polars as pl

from kutna.core.memory import require_memory
from kutna.sources.cells import unique_names
from kutna.sources.frames import from_values
from kutna.sources.sql_connection import MYSQL
from kutna.sources.sql_query import Query

if TYPE_CHECKING:
    from sqlalchemy import Connection

_ROWS_AT_ONCE = 4000
# How a type is declared: by words in SQLite, by ids in PostgreSQL, and by codes in MySQL.
_DECLARATIONS: list[tuple[pl.DataType, str, tuple[int, ...], tuple[int, ...]]] = [
    (pl.Boolean(), "BOOL", (16,), ()),
    (pl.Int64(), "INT", (20, 21, 23), (1, 2, 3, 8, 9, 13)),
    (pl.Float64(), "REAL|FLOA|DOUB|NUM|DEC", (700, 701, 1700), (0, 4, 5, 246)),
    (pl.Datetime("us"), "DATETIME|STAMP", (1114,), (7, 12)),
    (pl.Datetime("us", "UTC"), "STAMP", (1184,), ()),
    (pl.Date(), "DATE", (1082,), (10,)),
    (pl.Time(), "TIME", (1083,), (11,)),
    (pl.List(pl.String), "JSON", (1009, 1015), ()),
]


def fetch(connection: Connection, query: Query) -> tuple[pl.DataFrame, list[pl.DataType]]:
    """The rows, and the type that the database declares for each column. It stops once past the memory budget."""
    dialect = connection.dialect.name
    # PostgreSQL can stream only what a cursor can be declared for.
    streams = query.verb in ("select", "with", "values", "table")
    with connection.execute(query.bound(), execution_options={"stream_results": streams}) as result:
        if not result.returns_rows:
            return pl.DataFrame(), []
        names, codes = zip(*(column[:2] for column in result.cursor.description), strict=True)
        parts: list[list[pl.Series]] = [[] for _ in names]
        size = rows = 0
        # SQLite's own cursor streams, and spares the cost of wrapping each row.
        cursor = result.cursor if dialect == "sqlite" else result
        while batch := cursor.fetchmany(_ROWS_AT_ONCE):
            for index, column in enumerate(parts):
                column.append(_series(list(map(itemgetter(index), batch))))
                size += int(column[-1].estimated_size())
            rows += len(batch)
            require_memory(size, f"The query's first {rows:,} rows", "Select fewer rows or columns")

    if dialect == "sqlite":
        codes = _sqlite_declarations(connection, query) if streams else ("",) * len(names)
    declared = [_declared(code, dialect) for code in codes]
    columns = map(_joined, parts, declared)
    return pl.DataFrame(dict(zip(unique_names(names), columns, strict=True))), declared


def _series(values: Sequence[Any]) -> pl.Series:
    first = next((value for value in values if value is not None), None)
    if isinstance(first, Decimal):
        # Whole ones may be long ids, which a float would round.
        whole = all(value is None or value.as_tuple().exponent == 0 for value in values)
        values = [None if value is None else int(value) if whole else float(value) for value in values]
    elif isinstance(first, dt.datetime) and first.tzinfo:
        return pl.Series(values, dtype=pl.Datetime("us", "UTC"))
    elif isinstance(first, dt.time) and first.tzinfo:
        values = [None if value is None else value.isoformat() for value in values]
    return from_values("", values)


def _joined(parts: list[pl.Series], declared: pl.DataType) -> pl.Series:
    dtypes = {part.dtype for part in parts if part.count()}
    if len(dtypes) > 1:
        return from_values("", [value for part in parts for value in part.to_list()])
    dtype = dtypes.pop() if dtypes else declared
    values = pl.concat([pl.Series(dtype=dtype), *(part.cast(dtype) for part in parts)], rechunk=True)
    if declared == pl.Boolean and dtype == pl.Int64 and values.is_between(0, 1).all():
        return values.cast(pl.Boolean)
    # MySQL gives a time of day as the time since midnight.
    if declared == pl.Time and dtype == pl.Duration and (values.cast(pl.Int64) // 86_400_000_000 == 0).all():
        return values.dt.total_nanoseconds().cast(pl.Time)
    return values


def _sqlite_declarations(connection: Connection, query: Query) -> tuple[str, ...]:
    """The driver does not tell a query's declared types, but a temporary view of the query has them."""
    connection.exec_driver_sql(f"CREATE TEMP VIEW kutna_query AS {query.without_parameters()}")
    return tuple(column.type for column in connection.exec_driver_sql("PRAGMA temp.table_info(kutna_query)"))


def _declared(code: Any, dialect: str) -> pl.DataType:
    for dtype, words, postgres_ids, mysql_codes in _DECLARATIONS:
        codes = postgres_ids if dialect == "postgresql" else mysql_codes if dialect in MYSQL else ()
        if re.search(words, code, re.IGNORECASE) if dialect == "sqlite" else code in codes:
            return dtype
    return pl.String()

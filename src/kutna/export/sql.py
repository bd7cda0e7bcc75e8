"""`write_sql`: a table into a database, in one transaction."""

from __future__ import annotations

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from kutna.core import progress
from kutna.core.columns import loose_match
from kutna.core.database_url import SafeUrl
from kutna.core.errors import KutnaError
from kutna.core.files import replacing
from kutna.core.operator import result_operator
from kutna.core.parallel import blocks
from kutna.core.result import Result
from kutna.core.settings import DatabaseUrl
from kutna.core.table import Table
from kutna.core.words import count, quoted
from kutna.export.tables_cells import as_json, as_text, has_zone, spread_vectors
from kutna.sources.sql_connection import MYSQL, database_name, password_notes, quoted_name, transaction

if TYPE_CHECKING:
    import sqlalchemy as sa
    from sqlalchemy.types import TypeEngine

_CELLS_AT_ONCE = 500_000
# PostgreSQL cuts a longer name with no error.
_LONGEST_POSTGRES_NAME = 63


@result_operator
def write_sql(
    value: Table | Result,
    url: DatabaseUrl,
    table: str,
    *,
    if_exists: Literal["fail", "append", "replace"] = "fail",
    schema: str | None = None,
) -> Result:
    """Write a table to a database.

    Either every row is written or nothing changes. Missing values become NULL, and lists become JSON. Roles are not
    stored. The password comes from the variable `KUTNA_DB_PASSWORD`; one typed into the URL is used, but never saved.

    Args:
        value: A table, or any result, whose main table is written.
        url: `postgresql://user@host/database`, `mysql://...`, any other SQLAlchemy URL, or the path of a SQLite file,
            which is created if need be.
        table: The name of the table in the database.
        if_exists: What to do if that table is there: `fail`, `append` the rows with columns matched by name, or
            `replace` it, which also drops its indexes and grants.
        schema: The schema that holds the table, if not the default one.

    Examples:
        >>> kt.write_sql(kt.read("sample:golf"), "games.db", "golf").findings
        ["Wrote 14 rows to the new table 'golf' in games.db."]
    """
    frame = spread_vectors(value)
    if not frame.width:
        raise KutnaError("The value has no table to write. Give a table, or a result that has one.")
    with _file_if_needed(url), transaction(url, writing=True) as connection:
        outcome = _write(connection, frame, table, schema, if_exists)
    findings = [f"Wrote {count(frame.height, 'row')} to the {outcome} table {table!r} in {database_name(url)}."]
    if connection.dialect.name in MYSQL and (zoned := [values.name for values in frame if has_zone(values)]):
        findings.append(f"This database stores no time zone, so the times in {quoted(zoned)} are in UTC.")
    return Result(findings=[*findings, *password_notes(url)], metrics={"rows": frame.height})


@contextmanager
def _file_if_needed(url: str) -> Iterator[None]:
    """Create a SQLite file that is absent, and take it away again if nothing is written to it."""
    path = None if isinstance(url, SafeUrl) or Path(url).exists() else Path(url)
    if path:
        with replacing(path):
            pass
    try:
        yield
    except KutnaError:
        # After a full disk, SQLite undoes the half-written rows only when the file is next read.
        if not isinstance(url, SafeUrl) and Path(f"{url}-journal").exists():
            with suppress(sqlite3.Error), closing(sqlite3.connect(url, timeout=0)) as connection:
                connection.execute("PRAGMA schema_version")
        raise
    finally:
        if path and not path.stat().st_size:
            path.unlink()


def _write(connection: sa.Connection, frame: pl.DataFrame, name: str, schema: str | None, if_exists: str) -> str:
    """Returns the word for what became of the table."""
    import sqlalchemy as sa

    dialect, inspector = connection.dialect.name, sa.inspect(connection)
    _check_names([name, *frame.columns], dialect)
    exists = inspector.has_table(name, schema)
    if exists and if_exists == "fail":
        raise KutnaError(f"The table {name!r} exists. Choose another name, or set if_exists to append or replace.")
    if appending := exists and if_exists == "append":
        frame = _matched(frame, {column["name"]: column["type"] for column in inspector.get_columns(name, schema)})
    # The keys keep users' names out of the statement's parameters.
    columns = (
        sa.Column(values.name, _column_type(values, dialect), key=f"c{index}", quote=True)
        for index, values in enumerate(frame)
    )
    target = sa.Table(name, sa.MetaData(), *columns, schema=schema)
    if appending:
        _insert(connection, target, frame)
        return "existing"
    if dialect in MYSQL:
        _swap_in(connection, target, frame, exists)
    else:
        if exists:
            target.drop(connection)
        target.create(connection)
        _insert(connection, target, frame)
    return "replaced" if exists else "new"


def _check_names(names: list[str], dialect: str) -> None:
    for name in names:
        if not name:
            raise KutnaError("A table or column in a database needs a name. Give it one.")
        if dialect == "postgresql" and len(name.encode()) > _LONGEST_POSTGRES_NAME:
            raise KutnaError(f"The name {name!r} is over PostgreSQL's {_LONGEST_POSTGRES_NAME} bytes. Shorten it.")


def _matched(frame: pl.DataFrame, existing: dict[str, TypeEngine[Any]]) -> pl.DataFrame:
    """The rows with the existing table's column names. A database would round fractions with no error."""
    from sqlalchemy import Integer

    columns = {}
    for values in frame:
        name = loose_match(values.name, existing)
        if name is None or name in columns:
            raise KutnaError(
                f"The existing table has no column {values.name!r}; it has {quoted(existing, limit=12)}. "
                "Rename or drop the column, or replace the table."
            )
        if values.dtype.is_float() and isinstance(existing[name], Integer):
            if len(rows := (values % 1 != 0).arg_true()):
                raise KutnaError(
                    f"Column {name!r} of the existing table holds whole numbers, but row {rows[0] + 1} has "
                    f"{values[rows[0]]}. Round the values, or replace the table."
                )
            values = values.cast(pl.Int128)
        columns[name] = values
    return pl.DataFrame(columns)


def _column_type(values: pl.Series, dialect: str) -> TypeEngine[Any]:
    import sqlalchemy as sa
    from sqlalchemy.dialects import mysql

    dtype = values.dtype
    if dtype.is_numeric():
        return sa.BigInteger() if dtype.is_integer() else sa.Double()
    if dtype.is_nested():
        return sa.JSON(none_as_null=True)
    if dtype == pl.Boolean:
        return sa.Boolean()
    if dtype == pl.Date:
        return sa.Date()
    # MySQL's plain types drop parts of a second, and end text at 64 KB.
    if dtype == pl.Time:
        return mysql.TIME(fsp=6) if dialect in MYSQL else sa.Time()
    if dtype == pl.Datetime:
        return mysql.DATETIME(fsp=6) if dialect in MYSQL else sa.DateTime(timezone=has_zone(values))
    return mysql.LONGTEXT(charset="utf8mb4") if dialect in MYSQL else sa.Text()


def _swap_in(connection: sa.Connection, target: sa.Table, frame: pl.DataFrame, exists: bool) -> None:
    """MySQL commits whenever a table is created or dropped, so fill another table and then rename it in one step."""
    import sqlalchemy as sa

    draft, old = (target.to_metadata(sa.MetaData(), name=f"kutna_{secrets.token_hex(8)}") for _ in range(2))
    spell = connection.dialect.identifier_preparer.format_table
    moves = [(target, old)] * exists + [(draft, target)]
    draft.create(connection)
    try:
        _insert(connection, draft, frame)
        connection.exec_driver_sql("RENAME TABLE " + ", ".join(f"{spell(a)} TO {spell(b)}" for a, b in moves))
    finally:
        if not connection.invalidated:
            connection.exec_driver_sql(f"DROP TABLE IF EXISTS {spell(draft)}, {spell(old)}")


def _insert(connection: sa.Connection, target: sa.Table, frame: pl.DataFrame) -> None:
    send = {"pysqlite": _send_to_sqlite, "psycopg": _copy_to_postgres}.get(connection.dialect.driver, _send)
    parts = blocks(frame.height, max(1, _CELLS_AT_ONCE // frame.width))
    with progress.task("Writing rows", len(parts)) as advance:
        for part in parts:
            send(connection, target, frame[part])
            advance()


def _send(connection: sa.Connection, target: sa.Table, rows: pl.DataFrame) -> None:
    in_utc = (values.dt.convert_time_zone("UTC") if has_zone(values) else values for values in rows)
    connection.execute(target.insert(), pl.DataFrame(dict(zip(target.c.keys(), in_utc, strict=True))).to_dicts())


def _send_to_sqlite(connection: sa.Connection, target: sa.Table, rows: pl.DataFrame) -> None:
    connection.exec_driver_sql(str(target.insert().compile(connection)), _spelled(rows).rows())


def _copy_to_postgres(connection: sa.Connection, target: sa.Table, rows: pl.DataFrame) -> None:
    place = quoted_name(connection, target.schema, target.name)
    names = ", ".join(quoted_name(connection, name) for name in rows.columns)
    cursor: Any = connection.connection.cursor()
    with cursor, cursor.copy(f"COPY {place} ({names}) FROM STDIN (FORMAT csv, ENCODING 'UTF8')") as copy:
        # Quoting tells empty text from NULL, and keeps a lone `\\.` from ending the data.
        copy.write(_spelled(rows).write_csv(include_header=False, quote_style="non_numeric").encode())


def _spelled(rows: pl.DataFrame) -> pl.DataFrame:
    """Dates, times and lists as the text that a database reads."""
    columns = (as_json(c) if c.dtype.is_nested() else as_text(c) if c.dtype.is_temporal() else c for c in rows)
    return pl.DataFrame(list(columns))

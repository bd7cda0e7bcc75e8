"""`read_sql`: a table or a query's result from a database."""

from __future__ import annotations

import datetime as dt
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import polars as pl
from pydantic import BeforeValidator

from kutna.core.columns import ColumnType, Role, loose_match, type_of
from kutna.core.errors import KutnaError, unknown
from kutna.core.kinds import Kind
from kutna.core.operator import find_operator, table_operator
from kutna.core.result import Result
from kutna.core.settings import ColumnName, DatabaseUrl, QueryText, Value
from kutna.core.table import Table
from kutna.core.words import count, quoted
from kutna.sources.cells import AskedType, Missing
from kutna.sources.convert import convert
from kutna.sources.sql_connection import database_name, password_notes, table_names, transaction
from kutna.sources.sql_query import Query, whole_table
from kutna.sources.sql_values import fetch

if TYPE_CHECKING:
    from sqlalchemy import Connection

# A date is bound as text, which every database reads and a process file can hold.
Parameter = Annotated[Value | None, BeforeValidator(lambda v: str(v) if isinstance(v, dt.date | dt.time) else v)]
_DAY, _CLOCK = r"[0-9]{4}-[0-9]{2}-[0-9]{2}", r"[0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?"
_ISO_FORMS: dict[ColumnType, str] = {"date": _DAY, "date_time": rf"{_DAY}([ T]{_CLOCK}(Z|[+-][0-9:]{{2,5}})?)?"}


@table_operator(Kind.SOURCE)
def read_sql(
    url: DatabaseUrl,
    query: QueryText | None = None,
    *,
    parameters: dict[str, Parameter | list[Parameter]] | None = None,
    table: str | None = None,
    schema: str | None = None,
    label: ColumnName | None = None,
    types: dict[ColumnName, AskedType] | None = None,
    roles: dict[ColumnName, Role] | None = None,
    missing: Missing | None = None,
    merge_spellings: bool = True,
) -> Table:
    """Read a table, or the result of a query, from a database.

    It never changes the database. NULL is missing, decimals are real, and times with a zone are given in UTC. The
    password comes from the variable `KUTNA_DB_PASSWORD`; one typed into the URL is used, but never saved or shown.

    Args:
        url: `postgresql://user@host/database`, `mysql://...`, any other SQLAlchemy URL, or the path of a SQLite file.
        query: One SELECT statement. With no query and no `table`, a database's only table is read.
        parameters: The values that the query names as `:name`. They are bound, never pasted in. A list suits `IN`.
        table: A table or view to read whole.
        schema: The schema that holds `table`, if not the default one.
        label: The column to predict. Whole numbers with at most 10 values are classes, unless `types` says otherwise.
        types: The type of some columns, by name. A list of values makes a column ordinal.
        roles: The role of some columns, by name.
        missing: Values that mean missing besides NULL: a list for all columns, or a list for each column by name.
        merge_spellings: Whether `Yes`, `yes ` and `YES` are one category.

    Examples:
        >>> _ = kt.write_sql(kt.read("sample:golf"), "weather.db", "golf")
        >>> len(kt.read_sql("weather.db", "SELECT * FROM golf WHERE humidity > :most", parameters={"most": 85}))
        4
    """
    query = query if query and query.strip() else None
    if query is not None and (table or schema):
        raise KutnaError("Both a query and a table or schema are given. Give one, and name the schema in the query.")
    if query is None and parameters:
        raise KutnaError("There are parameters but no query. Give a query that names them as :name.")
    if query is not None and query.strip().isidentifier():
        table, query = query.strip(), None
    with transaction(url, writing=False) as connection:
        dialect = connection.dialect.name
        whole = None if query is not None else _chosen_table(connection, url, table, schema)
        statement = whole_table(connection, whole, schema) if whole else Query(query or "", dialect, parameters or {})
        frame, declared = fetch(connection, statement)

    place = f"the table {whole!r} in " * bool(whole) + database_name(url)
    findings = [f"Read {count(frame.height, 'row')} and {count(frame.width, 'column')} from {place}."]
    if dialect == "sqlite":
        frame = _with_sqlite_types(frame, declared, types or {}, findings)
    settings = {"label": label, "types": types, "roles": roles, "missing": missing, "merge_spellings": merge_spellings}
    made: Table = find_operator("read").call([], {"source": frame, **settings})
    made = made.described(Result(findings=[*findings, *made.findings, *password_notes(url)], tables=made.tables))
    made.guesses = {"query": query, "table": whole}
    return made


def _chosen_table(connection: Connection, url: str, table: str | None, schema: str | None) -> str:
    names = table_names(connection, schema)
    place = f"The schema {schema!r} of {database_name(url)}" if schema else f"The database {database_name(url)}"
    if not names:
        raise KutnaError(f"{place} has no tables. Check the URL and the schema, or give a query.")
    if table is None and len(names) > 1:
        raise KutnaError(f"{place} has the tables {quoted(names, limit=30)}. Name one with table, or give a query.")
    found = loose_match(table or names[0], names)
    if found is None:
        raise unknown("table", table, names)
    return found


def _with_sqlite_types(
    frame: pl.DataFrame, declared: list[pl.DataType], given: Collection[str], findings: list[str]
) -> pl.DataFrame:
    """SQLite keeps dates and lists as text, and lets text into any column."""
    columns, numeric = [], []
    for values, dtype in zip(frame, declared, strict=True):
        if values.dtype == pl.String and values.count() and not loose_match(values.name, given):
            try:
                values = _from_sqlite_text(values, dtype)
            except KutnaError as misfit:
                findings.append(f"{str(misfit).partition(', which is not')[0]}, so it is kept as text.")
            if values.dtype == pl.String and _all_match(values, r"(-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?)?"):
                numeric.append(values.name)
        columns.append(values)
    if numeric:
        findings.append(f"The numbers in {quoted(numeric)} are stored as text. To compute with them, give types.")
    return pl.DataFrame(columns)


def _from_sqlite_text(values: pl.Series, declared: pl.DataType) -> pl.Series:
    if declared == pl.List and _all_match(values, r'(?s)\[\s*(".*")?\s*\]'):
        with suppress(pl.exceptions.PolarsError):
            return values.str.json_decode(declared)
    for kind, form in _ISO_FORMS.items():
        if (kind == "date_time" or declared != pl.Datetime) and _all_match(values, f"({form})?"):
            return convert(values, kind)
    if declared == pl.Int64:
        with suppress(KutnaError):
            return convert(values, "integer", decimal=".")
    if declared.is_numeric() or declared.is_temporal():
        return convert(values, "real" if declared.is_numeric() else type_of(declared))
    return values


def _all_match(text: pl.Series, pattern: str) -> bool:
    """Whether every cell has this form, and not all are empty."""
    return all(part.str.contains(rf"\A{pattern}\z").all() for part in (text[:100], text)) and (text != "").any()

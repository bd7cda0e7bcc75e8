"""A user's query: checked to be one reading statement, with its parameters bound."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from kutna.core.errors import KutnaError
from kutna.sources.sql_connection import MYSQL, quoted_name

if TYPE_CHECKING:
    from sqlalchemy import Connection, TextClause

_READING = ("select", "with", "values", "table", "show", "pragma", "describe", "explain")
_COMMENT = r"--[^\n]*|/\*.*?\*/"
_ESCAPING = r"'(?:[^'\\]|\\.)*+'"
# The quoted forms that a database has besides 'text' and "name".
_QUOTES = {
    "postgresql": rf"\b[eE]{_ESCAPING}|(?P<tag>\$\w*\$).*?(?P=tag)",
    "sqlite": r"`[^`]*`|\[[^\]]*\]",
    "mssql": r"\[[^\]]*\]",
} | dict.fromkeys(MYSQL, rf"{_ESCAPING}|`[^`]*`|#[^\n]*")


class Query:
    def __init__(self, sql: str, dialect: str, parameters: Mapping[str, Any]) -> None:
        opaque = "|".join(filter(None, [_QUOTES.get(dialect), _COMMENT, r"'[^']*'", r'"[^"]*"']))
        self._tokens = re.compile(rf"(?P<opaque>{opaque})|(?<![:\w]):(?P<name>[^\W\d]\w*)|:", re.DOTALL)
        self.parameters = parameters
        # The same length as `sql`, with comments and quoted text blanked.
        code = self._tokens.sub(lambda token: _blanked(token[0]) if token["opaque"] else token[0], sql)
        statement, _, rest = code.partition(";")
        self.sql = sql[: len(statement)]
        self.verb = "".join(re.findall(r"\w+", statement)[:1]).lower()
        if rest.strip("; \t\r\n"):
            raise KutnaError("The query holds several statements. Give one SELECT.")
        if self.verb not in _READING:
            raise KutnaError(
                f"The query starts with {self.verb.upper() or 'no keyword'}, but read_sql only reads. "
                "Give a SELECT, or use write_sql."
            )
        self._check_parameters()

    def bound(self) -> TextClause:
        """The statement for SQLAlchemy. A list stands for its values, as in `WHERE city IN :cities`."""
        from sqlalchemy import bindparam, text
        from sqlalchemy.types import NullType

        # SQLAlchemy takes any colon for a parameter unless it is escaped, and misses one that a cast follows.
        sql = self._rewritten(lambda name: f":{name} ", lambda other: other.replace(":", r"\:"))
        # With no type given, the database reads '2024-01-31' as a date where it needs one.
        return text(sql).bindparams(
            *(
                bindparam(name, value, NullType(), expanding=isinstance(value, list))
                for name, value in self.parameters.items()
            )
        )

    def without_parameters(self) -> str:
        """A statement with the same columns."""
        return self._rewritten(lambda name: "(NULL)", lambda other: other)

    def _rewritten(self, parameter: Callable[[str], str], other: Callable[[str], str]) -> str:
        return self._tokens.sub(lambda token: parameter(token["name"]) if token["name"] else other(token[0]), self.sql)

    def _check_parameters(self) -> None:
        used = [token["name"] for token in self._tokens.finditer(self.sql) if token["name"]]
        for name in used:
            if name not in self.parameters:
                raise KutnaError(f"The query uses :{name}, which has no value. Add {name!r} to parameters.")
        for name in self.parameters:
            if name not in used:
                raise KutnaError(f"The parameter {name!r} is not used. Write :{name} in the query, with no quotes.")


def whole_table(connection: Connection, table: str, schema: str | None) -> Query:
    """Every row, in the order of the primary key, so that seeded steps below get the same rows each time."""
    from sqlalchemy import inspect

    keys = inspect(connection).get_pk_constraint(table, schema)["constrained_columns"]
    order = f" ORDER BY {', '.join(quoted_name(connection, key) for key in keys)}" if keys else ""
    return Query(f"SELECT * FROM {quoted_name(connection, schema, table)}{order}", connection.dialect.name, {})


def _blanked(text: str) -> str:
    return (" " if text.startswith(("--", "/*", "#")) else "'") * len(text)

"""A database's URL as a setting holds it: with its passwords taken out."""

import re
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import unquote, unquote_plus

from kutna.core.errors import SECRET_OPTION, KutnaError

_SQLITE = re.compile(r"sqlite3?(?:\+pysqlite)?://(?:/|$)(?P<path>.*)", re.IGNORECASE | re.DOTALL)
_LOCATION = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d*)?(?:/[^@?]*)?(?:\?\w+=.*)?"
# People paste passwords unescaped, so one ends at the first `@` after which a whole location follows.
# The lookahead spares the port in `host:5432/shop?user=me@home`.
_PASSWORD = re.compile(rf"[\w+]+://[^:/?\[]*(:(?!\d+(?:/[^@?]*)?\?\w+=).*?)@{_LOCATION}", re.DOTALL)
_WELL_FORMED = re.compile(rf"[\w+]+://(?:[^:/?]*@)?{_LOCATION}")
_OPTION = re.compile(rf"(?<=[?&;])({SECRET_OPTION})=(.*?)(?=&\w+=|\Z)", re.IGNORECASE | re.DOTALL)
# A URL that lacks its scheme, and the `key=value` form of ODBC and libpq, would otherwise pass for paths.
_NOT_A_PATH = re.compile(rf"://|:[^\\/].*@|^[^\\/]*\b{SECRET_OPTION}\s*=|[?&; ]{SECRET_OPTION}\s*=", re.IGNORECASE)


class SafeUrl(str):
    """A URL with no password in its text.

    What the user typed stays in `secrets`, by option name, so that the step can connect while the program runs.
    Printing, saving and pickling all see the text alone.
    """

    secrets: Mapping[str, str]

    def __new__(cls, text: str, secrets: Mapping[str, str] | None = None) -> Self:
        url = super().__new__(cls, text)
        url.secrets = secrets or {}
        return url

    def __reduce__(self) -> tuple[Any, ...]:
        return SafeUrl, (str(self),)


def path_or_safe_url(value: object) -> str:
    """A SQLite file's path, or a `SafeUrl`. No message repeats `value`, as a malformed URL may hold a password."""
    if isinstance(value, SafeUrl):
        return value
    if not isinstance(value, str) or not value.strip():
        raise _malformed()
    text = value.strip().removeprefix("jdbc:")
    if sqlite := _SQLITE.fullmatch(text):
        return _sqlite_path(sqlite["path"])
    if not _NOT_A_PATH.search(text):
        return text
    secrets = {}
    if login := _PASSWORD.fullmatch(text):
        secrets["password"] = unquote(login[1][1:])
        text = text[: login.start(1)] + text[login.end(1) :]
    secrets |= {name.lower(): unquote_plus(secret) for name, secret in _OPTION.findall(text)}
    scheme, separator, rest = _OPTION.sub(r"\1=", text).partition("://")
    text = scheme.lower() + separator + rest
    if not _WELL_FORMED.fullmatch(text) or text.startswith("sqlite"):
        raise _malformed()
    return SafeUrl(text, {name: secret for name, secret in secrets.items() if secret})


def _sqlite_path(path: str) -> str:
    if path in ("", ":memory:") or "?" in path:
        raise KutnaError("A SQLite database must be a file, named with no options. Write it like sqlite:///shop.db.")
    return path


def _malformed() -> KutnaError:
    return KutnaError(
        "The database's URL is not well formed. Write it like postgresql://user@host:5432/database or "
        "sqlite:///shop.db, or give the path of a SQLite file."
    )

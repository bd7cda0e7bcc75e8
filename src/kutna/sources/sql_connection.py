"""Connecting to a database, and turning its faults into messages that hold no password."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kutna.core.confinement import is_confined, require_inside
from kutna.core.database_url import SafeUrl
from kutna.core.errors import SECRET_OPTION, KutnaError
from kutna.core.files import reading
from kutna.core.words import listed

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection, Engine

MYSQL = ("mysql", "mariadb")
_SQLITE_START = b"SQLite format 3\0"
_NOT_DATABASES = ("http", "https", "ftp", "file", "s3", "gs")
_CONNECT_SECONDS = 15
# The driver that Kutna's extras install for each scheme.
_DRIVERS = {
    "postgresql": "postgresql+psycopg",
    "postgres": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
}
_SERVERS = ("postgresql", *MYSQL, "mssql", "oracle")
_FILE_OPTIONS = ("sslrootcert", "sslcert", "sslkey", "sslcrl", "passfile", "ssl_ca", "ssl_cert", "ssl_key")
_PLAIN_OPTIONS = (
    *("host", "port", "user", "password", "dbname", "unix_socket", "service_name", "connect_timeout", "options"),
    *("charset", "client_encoding", "application_name", "target_session_attrs", "channel_binding", "sslmode"),
    *("sslpassword", "ssl_disabled", "ssl_verify_cert", "ssl_verify_identity", "encrypt", "trustservercertificate"),
)
_EXTRAS = {"psycopg": "postgres", "pymysql": "mysql"}


def is_database_url(source: str) -> bool:
    """Whether a source is one for `read_sql`: a database's URL, or the path of a SQLite file."""
    if scheme := re.match(r"\s*(?:jdbc:)?(\w{2,})[\w+]*://", source):
        return scheme[1].lower() not in _NOT_DATABASES
    try:
        path = Path(source).expanduser()
        return path.is_file() and _first_bytes(path) == _SQLITE_START
    except (OSError, ValueError, RuntimeError):
        return False


def database_name(url: str) -> str:
    """What findings and messages call it."""
    return str(url) if isinstance(url, SafeUrl) else Path(url).name


def password_notes(url: str) -> list[str]:
    """Tells a user who typed a password how a saved process will find it."""
    typed = url.secrets if isinstance(url, SafeUrl) else {}
    return [
        f"The {name} in the URL is not saved with the process. To run it later, set {_variable(name)}."
        for name in typed
    ]


@contextmanager
def transaction(url: str, *, writing: bool) -> Iterator[Connection]:
    """One transaction. It is committed only if it is for `writing` and the block ends well."""
    from sqlalchemy.exc import SQLAlchemyError

    secrets = _secrets(url) if isinstance(url, SafeUrl) else {}
    engine = _server(url, secrets) if isinstance(url, SafeUrl) else _sqlite(Path(url), writing)
    faults = (SQLAlchemyError, engine.dialect.loaded_dbapi.Error, UnicodeError, OverflowError)
    try:
        connection = engine.connect()
    except (*faults, OSError, TypeError, ValueError) as error:
        reason = _reason(error, url, secrets)
        advice = f"Check the URL, and put the password in {_variable('password')}."
        if not re.search("password|authentication|denied|login", reason, re.IGNORECASE):
            advice = "Check the URL, and that the database is there."
        raise KutnaError(f"Cannot connect to {database_name(url)}: {reason}. {advice}") from None
    try:
        with connection:
            _begin(connection, writing)
            yield connection
            if writing:
                connection.commit()
    except faults as error:
        reason = _reason(error, url, secrets)
        if getattr(error, "connection_invalidated", False):
            raise KutnaError(f"The connection to {database_name(url)} was lost: {reason}. Run it again.") from None
        outcome = "Nothing was written." if writing else "Check the query."
        raise KutnaError(f"The database {database_name(url)} answered: {reason}. {outcome}") from None


def table_names(connection: Connection, schema: str | None) -> list[str]:
    """The tables and views."""
    from sqlalchemy import inspect

    inspector = inspect(connection)
    names = inspector.get_table_names(schema) + inspector.get_view_names(schema)
    if connection.dialect.name == "postgresql":
        names += inspector.get_materialized_view_names(schema)
    return sorted(names)


def quoted_name(connection: Connection, *parts: str | None) -> str:
    """A name such as `"schema"."table"`. SQLAlchemy's own quoting also doubles `%` for drivers that format."""
    start, end = (
        connection.dialect.identifier_preparer.initial_quote,
        connection.dialect.identifier_preparer.final_quote,
    )
    return ".".join(start + part.replace(end, end * 2) + end for part in parts if part)


def _begin(connection: Connection, writing: bool) -> None:
    dialect = connection.dialect.name
    if dialect == "sqlite" and writing:
        # Left to itself, the driver would create and drop tables outside the transaction.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    elif dialect == "postgresql" and not writing:
        connection.exec_driver_sql("SET TRANSACTION READ ONLY")
    elif dialect in MYSQL:
        # Without strict mode, MySQL cuts a value that does not fit.
        strict = "SET SESSION sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')"
        connection.exec_driver_sql(strict if writing else "SET SESSION TRANSACTION READ ONLY")
        connection.rollback()


def _sqlite(path: Path, writing: bool) -> Engine:
    from sqlalchemy import NullPool, create_engine

    with reading(path):
        if _first_bytes(path) not in (_SQLITE_START, b""):
            raise KutnaError(f"{path} is not a SQLite database, or it is encrypted. For a table in a file, use read.")
    uri = f"{path.resolve().as_uri()}?mode={'rw' if writing else 'ro'}"

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(uri, uri=True, isolation_level=None)
        connection.set_authorizer(_within_its_file)
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=NullPool)


def _within_its_file(action: int, subject: str | None, *_: str | None) -> int:
    """Deny the statements that would make SQLite open another file or folder."""
    names_folder = action == sqlite3.SQLITE_PRAGMA and (subject or "").lower().endswith("_directory")
    return sqlite3.SQLITE_DENY if names_folder or action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_START))


def _server(url: SafeUrl, secrets: dict[str, str]) -> Engine:
    from sqlalchemy import NullPool, create_engine, make_url
    from sqlalchemy.exc import NoSuchModuleError, SQLAlchemyError

    try:
        if is_confined():
            _require_no_outside_files(make_url(url))
        target = _completed(make_url(url), secrets)
        return create_engine(target, poolclass=NullPool, hide_parameters=True)
    except NoSuchModuleError:
        raise KutnaError(
            f"No driver is installed for {url.partition(':')[0]!r}. Use postgresql://, mysql:// or sqlite:///, "
            "or install that database's SQLAlchemy dialect."
        ) from None
    except ImportError as error:
        extra = _EXTRAS.get(target.get_driver_name())
        remedy = f'Install it with: pip install "kutna[{extra}]"' if extra else f"Install it ({error})."
        raise KutnaError(f"The driver {target.get_driver_name()} for {url} is not installed. {remedy}") from None
    except (SQLAlchemyError, TypeError, ValueError) as error:
        raise KutnaError(f"Cannot use the URL {url}: {_reason(error, url, secrets)}. Correct it.") from None


def _require_no_outside_files(url: URL) -> None:
    """Some drivers keep the database in a file, and many options name one."""
    if url.get_backend_name() not in (*_SERVERS, *_DRIVERS):
        raise KutnaError(f"The studio connects to {listed(('sqlite', *_SERVERS), 10)} alone. Use kutna run for others.")
    for name, values in url.normalized_query.items():
        if name.lower() in _FILE_OPTIONS:
            for value in values:
                require_inside(Path(value).expanduser())
        elif name.lower() not in _PLAIN_OPTIONS:
            raise KutnaError(f"The studio does not pass on the option {name!r}. Take it out, or use kutna run.")


def _completed(url: URL, secrets: dict[str, str]) -> URL:
    """The URL that the driver gets: with its secrets, the default driver and a time limit for connecting."""
    options: dict[str, Any] = {name: secrets.get(name.lower(), value) for name, value in url.query.items()}
    url = url.set(drivername=_DRIVERS.get(url.drivername, url.drivername), password=secrets.get("password"))
    if url.get_driver_name() in _EXTRAS:
        options.setdefault("connect_timeout", str(_CONNECT_SECONDS))
    return url.set(query=options)


def _secrets(url: SafeUrl) -> dict[str, str]:
    """The password and each secret option of the URL: as typed, or else from the environment."""
    from sqlalchemy import make_url

    parts = make_url(url)
    login = "_" + re.sub(r"[^A-Z0-9]", "_", f"{parts.username or ''}@{parts.host or ''}".upper())
    secrets = {}
    for name in ["password", *re.findall(rf"[?&;]({SECRET_OPTION})=", url.lower())]:
        variable = _variable(name)
        if secret := url.secrets.get(name) or os.environ.get(variable + login) or os.environ.get(variable):
            secrets[name] = secret
    return secrets


def _variable(secret: str) -> str:
    # A fixed prefix, so that no process file can send another of the user's variables to a server.
    return f"KUTNA_DB_{'PASSWORD' if secret in ('passwd', 'pwd') else secret.upper()}"


def _reason(error: Exception, url: str, secrets: dict[str, str]) -> str:
    """The driver's own words, without the statement and the links that SQLAlchemy adds."""
    cause = getattr(error, "orig", None) or error
    words = str(cause.args[-1] if cause.args and isinstance(cause.args[0], int) else cause)
    for secret in secrets.values():
        # Masking a password that is also the user's name would give it away.
        if secret not in url:
            words = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", words)
    lines = [line.strip().rstrip(".") for line in words.splitlines()] or [type(cause).__name__]
    advice = [line.partition(":")[2].strip() for line in lines[1:] if line.startswith(("HINT:", "DETAIL:"))]
    return ". ".join([" ".join(lines[0].split()), *advice])

"""Choosing the reader for whatever a user names."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from kutna.core.errors import KutnaError
from kutna.core.table import Table
from kutna.sources.read import read
from kutna.sources.sql import read_sql
from kutna.sources.sql_connection import is_database_url

_READERS = {".kutna": "read_model"} | dict.fromkeys((".pdf", ".doc", ".docx", ".rtf"), "read_documents")


def read_any(source: Any, defaults: Mapping[str, Any] | None = None, **settings: Any) -> Table:
    """`read_sql` for a database, and otherwise `read`, which also gets the `defaults`."""
    if isinstance(source, str | Path) and is_database_url(str(source)):
        return read_sql(str(source), **settings)
    if "query" in settings:
        raise KutnaError("A query needs a database: a URL such as postgresql://host/shop, or a SQLite file.")
    return read(source, **{**(defaults or {}), **settings})


def reader_of(file: Path) -> tuple[str, str]:
    """The operator that suits a file, and its setting that names the file."""
    if is_database_url(str(file)):
        return "read_sql", "url"
    return _READERS.get(file.suffix.lower(), "read"), "source"


def short_name(source: str) -> str:
    """A name for a source that holds no folder, extension or password."""
    if re.search(r"://|@|=", source):
        return "query"
    return re.sub(r"[^\w-]+", "_", PurePath(source.removeprefix("sample:")).stem).strip("_") or "data"

"""Choosing the reader for whatever a user names."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any, Literal

from kutna.core.errors import KutnaError
from kutna.core.files import expand
from kutna.core.operator import find_operator
from kutna.core.table import Table
from kutna.core.words import listed
from kutna.sources.read import read
from kutna.sources.recognition import document_folders, holds_baskets, is_running_text
from kutna.sources.sql import read_sql
from kutna.sources.sql_connection import is_database_url

_READERS = {".kutna": "read_model"} | dict.fromkeys((".pdf", ".doc", ".docx", ".rtf"), "read_documents")

ReadAs = Literal["table", "baskets", "documents"]

_UNDO = "To read it as a table, give --read-as table, or call read first."


def read_any(
    source: Any, defaults: Mapping[str, Any] | None = None, read_as: ReadAs | None = None, **settings: Any
) -> Table:
    """Read a database, baskets, documents or a table, whichever the source holds unless `read_as` says.

    Only `read` gets the `defaults`. A setting that only tables have shows that it is one.
    """
    settings = {name: value for name, value in settings.items() if value is not None}
    is_named = isinstance(source, str | Path)
    if is_named and is_database_url(str(source)):
        return read_sql(str(source), **settings)
    if "query" in settings:
        raise KutnaError("A query needs a database: a URL such as postgresql://host/shop, or a SQLite file.")
    if read_as in ("baskets", "documents"):
        return _read_as(read_as, source, settings)
    # Defaults come from a model that was trained on a table.
    may_guess = is_named and read_as is None and not defaults and "://" not in str(source) and _exists(Path(source))
    if may_guess and (recognised := _recognised(Path(source), settings)) is not None:
        return recognised
    return read(source, **{**(defaults or {}), **settings})


def _recognised(path: Path, settings: dict[str, Any]) -> Table | None:
    if settings.keys() <= {"label", "encoding"} and (folders := document_folders(path)) is not None:
        if "label" in settings or len(folders - {""}) < 2:
            return _read_as("documents", path, settings).remarking(f"It was taken for documents. {_UNDO}")
        undo = "To explore them with no label, give --read-as documents, or call read_documents first."
        return _read_as("documents", path, settings | {"label": True}).remarking(undo)
    if settings.keys() <= {"delimiter", "encoding"} and path.is_file() and holds_baskets(path, **settings):
        return _read_as("baskets", path, settings).remarking(f"Each line was taken for a basket of items. {_UNDO}")
    if not settings and is_running_text(path):
        lines = read(str(path), header=False, delimiter="none", quote="", names=["text"], types={"text": "text"})
        return lines.remarking("Each line was taken for a text. To read the file as one, give --read-as documents.")
    return None


def _read_as(kind: str, source: Any, settings: dict[str, Any]) -> Table:
    reader = find_operator(f"read_{kind}")
    if others := [name for name in settings if name not in reader.settings]:
        raise KutnaError(f"{kind.capitalize()} are not a table, so they take no {listed(others, last='or')}.")
    table = reader(source, **settings)
    assert isinstance(table, Table)
    return table


def _exists(path: Path) -> bool:
    """What is wrong with a path is for `read` to say."""
    try:
        return path.is_file() or expand(path) is not None
    except (OSError, ValueError, StopIteration):
        return False


def reader_of(file: Path) -> tuple[str, str]:
    """The operator that suits a file, and its setting that names the file."""
    if is_database_url(str(file)):
        return "read_sql", "url"
    return _READERS.get(file.suffix.lower()) or ("read_baskets" if holds_baskets(file) else "read"), "source"


def short_name(source: str) -> str:
    """A name for a source that holds no folder, extension or password."""
    if re.search(r"://|@|=", source):
        return "query"
    return re.sub(r"[^\w-]+", "_", PurePath(source.removeprefix("sample:")).stem).strip("_") or "data"

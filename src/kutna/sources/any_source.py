"""Choosing the reader for whatever a user names."""

import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from kutna.core.table import Table
from kutna.sources.read import read


def read_any(source: Any, defaults: Mapping[str, Any] | None = None, **settings: Any) -> Table:
    """`defaults` are settings of `read`, which are used only where the source is a file."""
    return read(source, **{**(defaults or {}), **settings})


def short_name(source: str) -> str:
    """A name for a source that holds no folder, extension or password."""
    if "://" in source:
        return "query"
    return re.sub(r"[^\w-]+", "_", PurePath(source.removeprefix("sample:")).stem).strip("_") or "data"

"""Telling a file's format by its content, and handing it to its reader."""

from pathlib import Path

import polars as pl

from kutna.core.errors import KutnaError
from kutna.core.files import read_bytes
from kutna.sources.cells import Cells, Notes, Options
from kutna.sources.delimited import as_utf8, read_delimited
from kutna.sources.frames import stored


def read_file(path: Path, options: Options, notes: Notes) -> Cells:
    content = read_bytes(path)
    try:
        if content.startswith(b"PAR1"):
            return Cells(stored(pl.read_parquet(content)), typed=True)
        return read_delimited(as_utf8(content, options, notes), options, notes)
    except KutnaError as error:
        raise KutnaError(f"{path.name}: {error}") from None

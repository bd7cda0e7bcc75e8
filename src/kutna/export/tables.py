"""Writing a result's main table as a file."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from kutna.core.files import replacing
from kutna.core.result import Result

TABLE_WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    ".csv": pl.DataFrame.write_csv,
    ".parquet": pl.DataFrame.write_parquet,
}


def write_table(value: Result, path: Path) -> list[str]:
    """Write in the format that the extension names. Returns sentences on anything that the format changed."""
    with replacing(path) as draft:
        TABLE_WRITERS[path.suffix.lower()](value.frame, draft)
    return []

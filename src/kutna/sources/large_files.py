"""Reading Parquet files that are too large for memory, a part at a time."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from kutna.core.memory import budget
from kutna.core.parallel import blocks
from kutna.core.recipes import part_bytes
from kutna.core.streamed import TEMPLATE_ROWS, Streamed
from kutna.core.table import Table
from kutna.sources.frames import from_frame, stored


def stream(path: Path) -> Table | None:
    """`None` for a source that is better read into memory."""
    if path.suffix != ".parquet" or not path.is_file():
        return None
    try:
        rows = pl.scan_parquet(path, glob=False).select(pl.len()).collect().item()
    except pl.exceptions.PolarsError:
        return None
    first = from_frame(_read(path, slice(0, TEMPLATE_ROWS)))
    if rows * first.row_size <= budget() / 3:
        return None
    parts = blocks(rows, max(TEMPLATE_ROWS, int(part_bytes() / first.row_size)))
    readers: list[Callable[[], pl.DataFrame]] = [partial(_read, path, part) for part in parts]
    return Streamed.of(readers, [part.stop - part.start for part in parts], first)


def _read(path: Path, rows: slice) -> pl.DataFrame:
    return stored(pl.scan_parquet(path, glob=False).slice(rows.start, rows.stop - rows.start).collect())

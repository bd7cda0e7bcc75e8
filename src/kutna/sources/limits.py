"""How large a source may be. Each limit is far above what real files need."""

from kutna.core.errors import KutnaError
from kutna.core.memory import require_memory

MOST_COLUMNS = 100_000
# Levels of nesting in JSON, XML and nested columns.
MOST_DEPTH = 100
MOST_UNPACKED_BYTES = 4 * 2**30
MOST_ARCHIVE_DEPTH = 3
# What Polars needs for one short cell of text.
_BYTES_IN_A_CELL = 16


def require_size(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise KutnaError(
            f"It has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Check that each row is on its own line."
        )
    require_memory(rows * columns * _BYTES_IN_A_CELL, f"A table of {rows:,} rows and {columns:,} columns")


def too_deep(limit: int = MOST_DEPTH) -> KutnaError:
    return KutnaError(f"It is nested more than {limit:,} levels deep, which is the limit. Export a flatter form.")

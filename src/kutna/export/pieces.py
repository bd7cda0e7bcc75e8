"""Writing a streamed table: each part goes to a piece beside the file, and one last task joins the pieces."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, Literal, TypeVar

import polars as pl

from kutna.core.parallel import workers
from kutna.core.result import Result
from kutna.core.streaming.recipes import in_order
from kutna.core.streaming.streamed import Streamed
from kutna.core.table import Table
from kutna.core.vectors import self_contained

S = TypeVar("S")

_FEWEST_IN_A_ROW_GROUP = 5000


@contextmanager
def opened(path: Path, mode: Literal["wb", "r+b"] = "wb") -> Iterator[BinaryIO]:
    """A file for Polars to write to. Its Parquet writer may hide a full disk, which one more write then shows."""
    with path.open(mode) as file:
        try:
            yield file
        except pl.exceptions.ComputeError:
            file.write(bytes(2**16))
            raise


def write_text(
    value: Result,
    path: Path,
    write_rows: Callable[[Result, BinaryIO], S],
    start: bytes = b"",
    between: bytes = b"",
    end: bytes = b"",
) -> list[S]:
    """Write a format whose parts can be laid end to end. Gives what `write_rows` gave for each."""
    if not isinstance(value, Streamed):
        with path.open("wb") as file:
            file.write(start)
            file.flush()
            outcome = write_rows(value, file)
            file.write(end)
        return [outcome]
    # A worker's task may have to be repeated, and then needs its pieces again.
    may_repeat = workers() is not None

    def join(pieces: Sequence[Path], file: BinaryIO) -> None:
        file.write(start)
        for index, piece in enumerate([piece for piece in pieces if piece.stat().st_size]):
            file.write(between if index else b"")
            with piece.open("rb") as rows:
                shutil.copyfileobj(rows, file)
            if not may_repeat:
                piece.unlink()
        file.write(end)

    return _in_pieces(value, path, write_rows, join)


def write_parquet_parts(table: Streamed, path: Path) -> None:
    largest = max(table.lengths)

    def join(pieces: Sequence[Path], file: BinaryIO) -> None:
        from polars.io.plugins import register_io_source

        # Polars would read ahead, and hold a row group, for each of its threads.
        rows = max(_FEWEST_IN_A_ROW_GROUP, min(largest, 2 * largest // pl.thread_pool_size()))
        read = partial(pl.read_parquet, glob=False, hive_partitioning=False)
        frames = register_io_source(lambda *_: map(read, pieces), schema=read(pieces[0], n_rows=0).schema)
        frames.sink_parquet(file, row_group_size=rows)

    _in_pieces(table, path, lambda part, file: self_contained(part).write_parquet(file, compression="lz4"), join)


def _in_pieces(
    table: Streamed,
    path: Path,
    write_rows: Callable[[Table, BinaryIO], S],
    join: Callable[[Sequence[Path], BinaryIO], None],
) -> list[S]:
    path = path.resolve()

    def write_piece(piece: Path, part: Table) -> S:
        with opened(piece) as file:
            return write_rows(part, file)

    def join_pieces(pieces: Sequence[Path]) -> None:
        with opened(path, "r+b") as file:
            join(pieces, file)

    with tempfile.TemporaryDirectory(prefix=f"{path.name}.", dir=path.parent, ignore_cleanup_errors=True) as folder:
        pieces = [Path(folder, str(index)) for index in range(len(table.recipes))]
        outcomes = list(table.each_with({n: partial(write_piece, piece) for n, piece in enumerate(pieces)}))
        list(in_order(join_pieces, [pieces]))
    return outcomes

"""Chunks: the stretches of a source's files, each of which any process can cut into cells."""

import math
import os
import platform
import re
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import polars as pl

from kutna.core.errors import KutnaError
from kutna.core.files import reading
from kutna.core.parallel import blocks
from kutna.core.streaming.recipes import Fetch, part_bytes, room_for_a_part
from kutna.core.streaming.streamed import TEMPLATE_ROWS
from kutna.core.table import Table
from kutna.sources.archives import is_packed
from kutna.sources.cells import Cells, Notes, Options
from kutna.sources.dialect import sniff
from kutna.sources.folders import read_files
from kutna.sources.formats import columnar_cells, naming, read_content
from kutna.sources.streamed.boundaries import row_end, start_of

# About how many times its size a packed file takes in memory, and how many bytes a cell of text adds to its own.
_PACKED_GROWTH, _CELL_BYTES = 8, 12
_BYTES_SEEN = 2**16
_LINES = re.compile(r"\b([Ll]ines? )(\d+)(?:( to )(\d+))?")


@dataclass(frozen=True)
class File:
    """A file as it was when reading began. `name` is what messages call it."""

    name: str
    path: Path
    size: int
    changed: int
    host: str

    @classmethod
    def at(cls, name: str, path: Path) -> "File":
        with reading(path):
            status = path.stat()
        return cls(name, path, status.st_size, status.st_mtime_ns, platform.node())

    def read(self, *spans: range) -> bytes:
        with self.unchanged(), self.path.open("rb") as file:
            return b"".join(file.read(len(span)) for span in spans if file.seek(span.start, os.SEEK_SET) >= 0)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        now = File.at(self.name, self.path)
        # Another machine may have its own copy, made at another time.
        if now.size != self.size or (now.host == self.host and now.changed != self.changed):
            raise KutnaError(
                f"{self.path} has changed since it was read, and its rows are not in memory. Read it again."
            )
        with reading(self.path):
            yield


@dataclass(frozen=True)
class Chunk:
    """A whole file, in any format. `size` is about what it takes in memory."""

    file: File
    size: float

    def cells(self, options: Options, notes: Notes) -> Cells:
        with self.file.unchanged(), room_for_a_part():
            return read_files({self.file.name: self.file.path}, options, notes, self.file.name)

    def lines(self) -> int:
        """How many lines it has of its own, if it is some lines of a file."""
        return 0

    def renumbered(self, message: str) -> str:
        """A sentence about the chunk's lines, with the numbers that they have in the file."""
        return message


@dataclass(frozen=True)
class ParquetRows(Chunk):
    rows: slice
    key: int = field(default_factory=lambda: secrets.randbits(64), compare=False)

    @property
    def fetch(self) -> Fetch:
        """Its cells depend on no option, so workers can keep them from the first pass on."""
        return Fetch(self.key, self._decoded)

    def cells(self, options: Options, notes: Notes) -> Cells:
        cells: Cells = self.fetch()
        return cells

    def _decoded(self) -> Cells:
        length = self.rows.stop - self.rows.start
        with self.file.unchanged(), naming(self.file.name):
            return columnar_cells(_scan(self.file).slice(self.rows.start, length).collect, "Parquet")


@dataclass(frozen=True)
class Lines(Chunk):
    """Some whole rows of delimited text. They are read below the file's `start`, so that all guesses are the same."""

    start: range
    own: range
    # How many of the rows that are found belong to the start, and how many at the end are totals.
    rows_above: int
    totals: int = 0
    # The lines between the start and its own, once the other chunks have counted theirs.
    passed: int | None = None

    @property
    def is_last(self) -> bool:
        return self.own.stop == self.file.size

    def cells(self, options: Options, notes: Notes) -> Cells:
        content, options = self.file.read(self.start, self.own), options if self.is_last else replace(options, footer=0)
        try:
            with room_for_a_part():
                cells = read_content(content, self.file.name, options, notes)
        except KutnaError as error:
            raise KutnaError(f"{self.file.name}: {self.renumbered(str(error))}") from None
        if (rows := cells.frame.height - self.rows_above - self.totals) < 0:
            raise KutnaError(f"{self.file.name}: The footer is too long for a file that is read in parts. Use filter.")
        origin = cells.origin or (lambda _: "")
        return replace(
            cells,
            frame=cells.frame.slice(self.rows_above, rows),
            origin=lambda row: self.renumbered(origin(row + self.rows_above)),
        )

    def lines(self) -> int:
        return self._lines_in(self.own)

    def renumbered(self, message: str) -> str:
        if not _LINES.search(message):
            return message
        first = self._lines_in(self.start)
        passed = self._lines_in(range(self.start.stop, self.own.start)) if self.passed is None else self.passed

        def shifted(number: str | None) -> str:
            return str(int(number) + passed * (int(number) > first)) if number else ""

        return _LINES.sub(lambda found: f"{found[1]}{shifted(found[2])}{found[3] or ''}{shifted(found[4])}", message)

    def _lines_in(self, span: range) -> int:
        return sum(self.file.read(span[piece]).count(b"\n") for piece in blocks(len(span), part_bytes()))


def numbered(chunks: Sequence[Chunk], lines: Sequence[int]) -> list[Chunk]:
    """The chunks, each knowing how many of its file's `lines` come before it."""
    passed, known = Counter[File](), []
    for chunk, own in zip(chunks, lines, strict=True):
        known.append(replace(chunk, passed=passed[chunk.file]) if isinstance(chunk, Lines) else chunk)
        passed[chunk.file] += own
    return known


def size_in_memory(file: File, closely: bool = True) -> float:
    """Unless it looks `closely`, it decodes no Parquet, and errs on the large side."""
    start = file.read(range(_BYTES_SEEN))
    if is_packed(start):
        return file.size * _PACKED_GROWTH
    if start.startswith(b"PAR1") and (rows := _parquet_rows(file)):
        if not closely:
            return _PACKED_GROWTH * file.size + 2 * _CELL_BYTES * rows * len(_scan(file).collect_schema())
        return rows * Table(ParquetRows(file, 0, slice(0, TEMPLATE_ROWS)).cells(Options(), Notes()).frame).row_size
    cells = start.count(b"\n") + (max(map(start.count, b",;\t|")) or start.count(b" "))
    return file.size * (0.5 + _CELL_BYTES * cells / max(1, len(start)))


def chunks_of(file: File, size: float, options: Options) -> tuple[list[Chunk], Notes]:
    """The file's chunks, and the notes that all of them will repeat."""
    count, shared = math.ceil(size / part_bytes()), Notes()
    if count <= 1:
        return [Chunk(file, size)], shared
    if rows := file.read(range(4)) == b"PAR1" and _parquet_rows(file):
        spans = blocks(rows, max(TEMPLATE_ROWS, math.ceil(rows / count)))
        return [ParquetRows(file, size / len(spans), span) for span in spans], shared
    return _cut_into_lines(file, size, options, shared) or [Chunk(file, size)], shared


def _cut_into_lines(file: File, size: float, options: Options, shared: Notes) -> list[Chunk]:
    """Nothing, unless it is delimited text whose lines end in a plain line feed."""
    step = int(file.size * part_bytes() / size)
    with file.unchanged(), file.path.open("rb") as stream, room_for_a_part():
        length = start_of(stream, options.skip + max(_header_lines(options.header), default=0))
        first = file.read(range(length))
        if is_packed(first) or first.count(b"\0", 0, 100) > 2:
            return []
        dialect = sniff(first.decode("latin-1").removeprefix("ï»¿"), None, options.quote)
        delimiter = (options.delimiter if len(options.delimiter or "") == 1 else dialect.delimiter[:1]) or ""
        marks = delimiter.encode()[:1], (dialect.quote or '"' if options.quote is None else options.quote).encode()
        if (end := row_end(stream, length, *marks)) is None:
            return []
        try:
            above = read_content(file.read(range(end)), file.name, replace(options, footer=0), shared).frame.height
        except KutnaError:
            return []
        if "delimiter" not in shared.guesses:
            return []
        step = max(step, end // 2)
        cuts = {row_end(stream, offset, *marks) for offset in range(end + step, file.size - step // 2, step)}
    # The last chunk must hold all that lies below the table.
    ends = sorted(cut for cut in cuts if cut is not None and cut < file.size - step // 4)
    spans = [range(*pair) for pair in pairwise([end, *ends, file.size])]
    # The first one keeps the start's rows.
    return [
        Lines(file, size * (len(s) + end * (not n)) / file.size, range(end), s, above * (n > 0))
        for n, s in enumerate(spans)
    ]


def _header_lines(header: bool | int | list[int] | None) -> list[int]:
    return header if isinstance(header, list) else [int(header or 0)]


def _scan(file: File) -> pl.LazyFrame:
    return pl.scan_parquet(file.path, glob=False, hive_partitioning=False)


def _parquet_rows(file: File) -> int:
    """0 for a file that cannot be read as Parquet, which the ordinary reader explains."""
    try:
        return int(_scan(file).select(pl.len()).collect().item())
    except (pl.exceptions.PolarsError, OSError):
        return 0

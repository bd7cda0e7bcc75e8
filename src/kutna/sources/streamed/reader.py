"""A streamed table from a source, read as it would be in memory.

The survey lets the ordinary reader choose the types. The audit then reads every cell by those choices, so that each one
that becomes missing is counted and reported.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import accumulate
from pathlib import Path

import numpy as np
import polars as pl

from kutna.core import progress
from kutna.core.columns import loose_match
from kutna.core.memory import budget, spell_size
from kutna.core.parallel import map_columns, workers
from kutna.core.raw import fingerprint_of, fingerprint_stride
from kutna.core.streaming.recipes import Fetch, in_order, part_bytes
from kutna.core.streaming.streamed import TEMPLATE_ROWS, Streamed, detached
from kutna.core.table import Table
from kutna.core.words import count
from kutna.sources.cells import Cells, Notes, Options, renamed
from kutna.sources.convert import as_text
from kutna.sources.findings import explain
from kutna.sources.folders import alike, paths_in, stacked
from kutna.sources.lost import Lost
from kutna.sources.streamed.chunks import Chunk, File, chunks_of, numbered, size_in_memory
from kutna.sources.streamed.notes import merge_chunk_notes, without_totals
from kutna.sources.streamed.rules import Rule, settle
from kutna.sources.streamed.survey import Digest, survey
from kutna.sources.typed_columns import Typed, as_table, declared_missing, type_columns, wanted_types, with_given_roles

# Work in memory holds a few copies of a table, so one that takes more of the budget than this is streamed.
_SHARE_OF_THE_BUDGET = 1 / 3
# On a cluster, a table of no more parts than this is held in memory, where its folds and trials are the tasks.
_PARTS_WORTH_A_CLUSTER = 2
# No file grows more than this when it is read, so a smaller one needs no closer look.
_MOST_GROWTH = 3000


def read_streamed(path: Path, options: Options, names: list[str] | None, notes: Notes) -> Table | None:
    """`None`, with no notes, for a source that is better read into memory."""
    paths = paths_in(path, found := Notes())
    files = [File.at(name, paths[name]) for name in alike(list(paths), found)]
    room = min(budget() * _SHARE_OF_THE_BUDGET, _PARTS_WORTH_A_CLUSTER * part_bytes() if workers() else math.inf)
    if sum(file.size for file in files) * _MOST_GROWTH <= room or not all(file.path.is_file() for file in files):
        return None
    if sum(size_in_memory(file, closely=False) for file in files) <= room:
        return None
    sizes = [size_in_memory(file) for file in files]
    if sum(sizes) <= room:
        return None
    cut = {file: chunks_of(file, size, options) for file, size in zip(files, sizes, strict=True)}
    chunks = [chunk for own, _ in cut.values() for chunk in own]
    if len(chunks) == 1:
        return None
    progress.note(f"It takes about {spell_size(sum(sizes))}, so it is read in {count(len(chunks), 'part')}.")
    notes.findings += found.findings
    digest, options = _digest(chunks, options, names)
    chunks = numbered(chunks, digest.lines)
    if (shorter := without_totals(chunks, digest.notes, options)) != chunks:
        chunks, digest = shorter, replace(_digest(shorter, options, names)[0], notes=digest.notes)
    merge_chunk_notes(chunks, digest.notes, {file: shared for file, (_, shared) in cut.items()}, notes)
    return _typed(chunks, digest, options, names, notes)


def _digest(chunks: Sequence[Chunk], options: Options, names: list[str] | None) -> tuple[Digest, Options]:
    digest, total = Digest(), sum(chunk.size for chunk in chunks) or 1
    for each in in_order(lambda chunk: survey(chunk, chunk.size / total, options, names), chunks):
        digest.add(each)
    encodings = [notes.guesses["encoding"] for notes in digest.notes if "encoding" in notes.guesses]
    if len(set(encodings)) < 2 or chunks[0].file != chunks[-1].file:
        return digest, options
    # A few lines may suit several code pages, but a file has one.
    return _digest(chunks, replace(options, encoding=max(encodings, key=encodings.count)), names)


@dataclass(frozen=True)
class _Reading:
    """How any chunk becomes a part. `like` holds the source's columns as its files name and store them."""

    like: Cells
    names: list[str]
    rules: list[Rule]
    options: Options

    def columns(self, chunk: Chunk, start: int, several: bool, audit: bool = False) -> list[Typed]:
        own = chunk.cells(self.options, Notes())
        spare = set(own.frame.columns) - set(self.like.frame.columns)
        origin = partial(_origin, own, chunk, several)
        cells = replace(self.like, origin=origin, number=lambda row: start + row)

        def typed(place: int) -> Typed:
            wanted, rule = self.like.frame.to_series(place), self.rules[place]
            name = wanted.name if wanted.name in own.frame.columns else loose_match(wanted.name, spare)
            written = own.frame[name] if name else wanted.clear(own.frame.height)
            if written.dtype != wanted.dtype and name not in own.reals:
                written = as_text(written) if wanted.dtype == pl.String else written.cast(wanted.dtype)
            return rule.run(written.alias(self.names[place]), cells, audit)

        return map_columns(typed, range(len(self.rules)), own.frame.height)


@dataclass(frozen=True)
class _PartReader:
    reading: _Reading
    chunk: Chunk
    start: int
    several: bool

    def __call__(self) -> pl.DataFrame:
        return as_table(self.reading.columns(self.chunk, self.start, self.several)).frame

    @property
    def fetch(self) -> Fetch | None:
        return getattr(self.chunk, "fetch", None)


def _typed(chunks: Sequence[Chunk], digest: Digest, options: Options, names: list[str] | None, notes: Notes) -> Table:
    starts, several = list(accumulate(digest.lengths, initial=0)), chunks[0].file != chunks[-1].file
    numbers = pl.concat(digest.numbers)

    @lru_cache
    def origin(row: int) -> str:
        index = bisect_right(starts, row) - 1
        local = row - starts[index]
        (found,) = in_order(
            lambda chunk: _origin(chunk.cells(options, Notes()), chunk, several, local), [chunks[index]]
        )
        return found

    as_stored = stacked([(chunk.file.name, piece) for chunk, piece in zip(chunks, digest.pieces, strict=True)], notes)
    cells = replace(renamed(as_stored, names), origin=lambda row: origin(numbers[row]), number=numbers.item)
    wanted, declared = wanted_types(cells, options), declared_missing(options, cells.frame.columns, Notes())
    settled = [
        settle(column, cells, wanted.get(column.name), declared.get(column.name, []), digest.tallies.get(stored))
        for column, stored in zip(type_columns(cells, options, notes), as_stored.frame.columns, strict=True)
    ]
    rules, columns = [rule for rule, _ in settled], [column for _, column in settled]
    unparsed = frozenset(name for name, rule in zip(as_stored.frame.columns, rules, strict=True) if rule.type != "real")
    like = replace(cells, frame=as_stored.frame.clear(), origin=None, number=None)
    reading = _Reading(like, cells.frame.columns, rules, replace(options, unparsed=unparsed))

    lost, first, marks = _audit(reading, chunks, starts, several)
    explain(columns, replace(cells, origin=origin, number=None), options, notes, lost)
    first = with_given_roles(first, cells, options)
    readers = [_PartReader(reading, chunk, start, several) for chunk, start in zip(chunks, starts, strict=False)]
    return Streamed.of(readers, digest.lengths, first, fingerprint_of(marks, starts[-1]))


def _audit(
    reading: _Reading, chunks: Sequence[Chunk], starts: list[int], several: bool
) -> tuple[list[Lost], Table, pl.DataFrame]:
    """What each column loses, the first rows, and the rows that the source's fingerprint is taken from."""
    stride = fingerprint_stride(starts[-1])

    def audit(job: tuple[Chunk, int]) -> tuple[list[Lost], Table, pl.DataFrame]:
        chunk, start = job
        columns = reading.columns(chunk, start, several, audit=True)
        part = as_table(columns)
        first = Table(detached(part.frame.head(max(0, TEMPLATE_ROWS - start))), known=part.columns)
        marks = part.frame[np.arange(-start % stride, len(part), stride)]
        return [Lost.of(column, start) for column in columns], first, detached(marks)

    outcomes = in_order(audit, list(zip(chunks, starts, strict=False)))
    lost, first, marks = next(outcomes)
    for more, later, further in outcomes:
        lost = [one + other for one, other in zip(lost, more, strict=True)]
        first, marks = first.with_rows(first.frame.vstack(later.frame)), marks.vstack(further)
    return lost, first, marks


def _origin(cells: Cells, chunk: Chunk, several: bool, row: int) -> str:
    return ", ".join(filter(None, [chunk.file.name * several, cells.origin(row) if cells.origin else ""]))

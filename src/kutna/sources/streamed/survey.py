"""The first pass: a digest of the source, small enough for the ordinary reader to choose every column's type from.

It holds an even sample of the rows, and witnesses: rows with a rare cell that has a say, such as the one fraction among
whole numbers.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from kutna.core.columns import loose_match
from kutna.core.parallel import map_columns
from kutna.core.streaming.streamed import TEMPLATE_ROWS, detached
from kutna.sources.cells import Cells, Notes, Options, by_distinct, spread
from kutna.sources.column_types import Guess, guess_plain, guess_type
from kutna.sources.convert import misfits
from kutna.sources.spellings import ALWAYS_MISSING, MOST_CATEGORIES, USUAL_MISSING, without
from kutna.sources.streamed.chunks import Chunk
from kutna.sources.typed_columns import trimmed

SAMPLE_ROWS = 10_000
_SAMPLE_CELLS = 1_000_000
# How many witnesses of each kind a column gets. Few of them keep the sample's proportions true.
_MOST = {"value": 100, "gap": 200, "stray": 10, "again": 3, "rare": 200, "reading": 50}
_MOST_DECIDING_CELLS = 8

# A kind of witness, what it shows, and its row. A later one that shows the same is not needed.
Witness = tuple[str, Hashable, int]


@dataclass(frozen=True)
class Survey:
    """One chunk in brief. `cells` holds those of its rows that have the `numbers`."""

    rows: int
    lines: int
    cells: Cells
    numbers: pl.Series
    sample: list[int]
    witnesses: Mapping[str, list[Witness]]
    # How often each value occurs, for the columns that have few enough.
    tallies: Mapping[str, pl.DataFrame | None]
    notes: Notes


def survey(chunk: Chunk, share: float, options: Options, named: list[str] | None) -> Survey:
    """`share` is how much of the source it is, and `named` holds any new names for the columns."""
    cells = chunk.cells(options, notes := Notes())
    frame = cells.frame
    size = max(TEMPLATE_ROWS, min(SAMPLE_ROWS, _SAMPLE_CELLS // max(1, frame.width)))
    random = np.random.default_rng(frame.height)
    sample = np.sort(random.choice(frame.height, min(frame.height, int(size * share) + 1), replace=False)).tolist()
    known = dict(zip(named or frame.columns, frame.columns, strict=False))
    asked = {known[found] for name in options.mentioned if (found := loose_match(name, known))} | set(cells.roles)

    def look(column: pl.Series) -> tuple[list[Witness], pl.DataFrame | None]:
        is_text, is_asked = column.dtype == pl.String, column.name in asked
        found = list(_rare(column, sample))
        if column.dtype.is_nested() or not (is_text or is_asked):
            return found, None
        if is_text and (is_asked or not cells.typed):
            found += _of_text(column, sample, options)
        tally = _tally(column)
        if tally is not None and len(tally) <= _MOST["value"]:
            found += _firsts("value", column, column.is_first_distinct().arg_true())
        return found, tally

    seen = dict(zip(frame.columns, map_columns(look, frame, frame.height), strict=True))
    witnesses = {name: found for name, (found, _) in seen.items()}
    numbers = pl.Series(sorted({*sample, *(row for found in witnesses.values() for *_, row in found)}), dtype=pl.Int64)
    # Numbers that were parsed early go back to text, as other chunks may hold words in their columns.
    picked = frame[numbers].with_columns(
        pl.col(name).cast(pl.String).str.replace(".", mark, literal=True) for name, mark in cells.reals.items()
    )
    brief = replace(cells, frame=detached(picked), origin=None, reals={})
    return Survey(
        frame.height, chunk.lines(), brief, numbers, sample, witnesses, {n: t for n, (_, t) in seen.items()}, notes
    )


@dataclass
class Digest:
    """The surveys of all chunks so far, less the witnesses that show nothing new."""

    lengths: list[int] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    pieces: list[Cells] = field(default_factory=list)
    numbers: list[pl.Series] = field(default_factory=list)
    notes: list[Notes] = field(default_factory=list)
    tallies: dict[str, pl.DataFrame | None] = field(default_factory=dict)
    _shown: dict[tuple[str, str], set[Hashable]] = field(default_factory=lambda: defaultdict(set))

    def add(self, survey: Survey) -> None:
        kept = set(survey.sample)
        for name, witnesses in survey.witnesses.items():
            for kind, shows, row in witnesses:
                shown, shows = self._shown[name, kind], (len(self.lengths), row) if shows is None else shows
                if len(shown) < _MOST[kind] and shows not in shown:
                    shown.add(shows)
                    kept.add(row)
        wanted = survey.numbers.is_in(sorted(kept))
        self.pieces.append(replace(survey.cells, frame=detached(survey.cells.frame.filter(wanted))))
        self.numbers.append(survey.numbers.filter(wanted) + sum(self.lengths))
        self.lengths.append(survey.rows)
        self.lines.append(survey.lines)
        self.notes.append(survey.notes)
        for own, tally in survey.tallies.items():
            name = loose_match(own, self.tallies) or own
            self.tallies[name] = _merged(self.tallies[name], tally) if name in self.tallies else tally


def _tally(column: pl.Series) -> pl.DataFrame | None:
    if len(column) > 4 * MOST_CATEGORIES and column.head(2 * MOST_CATEGORIES).n_unique() > MOST_CATEGORIES:
        return None
    tally = column.drop_nulls().alias("value").value_counts().cast({"count": pl.Int64})
    return detached(tally) if len(tally) <= MOST_CATEGORIES else None


def _merged(first: pl.DataFrame | None, second: pl.DataFrame | None) -> pl.DataFrame | None:
    if first is None or second is None:
        return None
    both = pl.concat([first, second], how="vertical_relaxed").group_by("value").sum()
    return both if len(both) <= MOST_CATEGORIES else None


def _firsts(kind: str, column: pl.Series, rows: pl.Series) -> Iterator[Witness]:
    """The first of these rows for each value."""
    values = column.gather(rows)
    first = values.is_first_distinct() & values.is_not_null()
    pairs = zip(values.filter(first).head(_MOST[kind]), rows.filter(first), strict=False)
    return ((kind, value, row) for value, row in pairs)


def _rare(column: pl.Series, sample: list[int]) -> Iterator[Witness]:
    """Some cells of a column that is nearly empty, of which the sample shows too few."""
    if 20 * column.count() < len(column) or (column.count() and not column.gather(sample).count()):
        yield from (("rare", None, row) for row in spread(column.is_not_null().arg_true(), 50))


def _of_text(column: pl.Series, sample: list[int], options: Options) -> Iterator[Witness]:
    guess = _guess(column, options)
    if guess.cells is not column:
        text = by_distinct(column, trimmed)
        yield from _firsts("gap", text, text.is_in(list(USUAL_MISSING)).arg_true())
        yield from _rare(guess.cells, sample)
    if guess.parsed and len(strays := misfits(guess.cells, guess.parsed.values)):
        yield from _firsts("stray", column, strays)
        yield from (("again", None, row) for row in strays.head(_MOST["again"]))
    elif not guess.parsed:
        yield from (("again", None, row) for row in guess.cells.is_not_null().arg_true().head(_MOST["again"]))
    reading = _reading(guess)
    for place, row in enumerate(_deciding(column, sample, reading, options)):
        yield "reading", (reading, place), row


def _guess(column: pl.Series, options: Options) -> Guess:
    if plain := guess_plain(column, options.decimal, False):
        return plain
    text = by_distinct(column, lambda cells: without(trimmed(cells), ALWAYS_MISSING))
    return guess_type(text.alias(column.name), options.decimal, options.day_first, False)


def _reading(guess: Guess) -> Hashable:
    parsed = guess.parsed
    return guess.codes or (parsed and (str(parsed.values.dtype), parsed.habit, parsed.ambiguous, len(parsed.units[:2])))


def _deciding(column: pl.Series, sample: list[int], wanted: Hashable, options: Options) -> list[int]:
    """Rows that make the sample read as the whole column does. Each is found by halving."""
    found: list[int] = []

    def reading(more: pl.Series) -> Hashable:
        return _reading(_guess(pl.concat([column.gather([*sample, *found]), more]), options))

    while wanted and len(found) < _MOST_DECIDING_CELLS and (so_far := reading(column.clear())) != wanted:
        start, stop = 0, len(column)
        while stop - start > 1:
            middle = (start + stop) // 2
            start, stop = (start, middle) if reading(column[start:middle]) != so_far else (middle, stop)
        if start in found:
            break
        found.append(start)
    return found

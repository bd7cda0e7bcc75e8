"""Summaries of a column that stay small however many rows they merge. Up to `KEPT` distinct values, they are exact."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from kutna.core.arrays import Array, Floats
from kutna.core.streaming.parts import is_streamed
from kutna.core.streaming.passes import by_column
from kutna.core.streaming.streamed import detached
from kutna.core.table import Table
from kutna.stats.distribution import Distribution, Moments

KEPT = 4096
# Three standard errors of an estimated number of distinct values.
DISTINCT_ERROR = 0.05
# Pieces are thinned again this many at a time. Each thinning moves a rank by at most 1 / (2 KEPT) of the rows.
_PIECES_A_LEVEL = 8

# The known values of a part's column, and their weights.
Read = Callable[[Table, str, Floats | None], tuple[Floats, Floats | None]]


@dataclass(frozen=True)
class Distinct:
    """The least hashes of the values. How closely those lie shows how many values there are."""

    least: Array

    @classmethod
    def of(cls, values: pl.Series) -> Distinct:
        return cls(values.hash().unique().bottom_k(KEPT + 1).sort().to_numpy().copy())

    def merge(self, other: Distinct) -> Distinct:
        return Distinct(np.union1d(self.least, other.least)[: KEPT + 1])

    def __int__(self) -> int:
        return len(self.least) if len(self.least) <= KEPT else max(KEPT + 1, KEPT * 2**64 // int(self.least[KEPT]))


@dataclass(frozen=True)
class Commonest:
    """The `value` and `count` of the commonest values. No value's count falls short by more than `error`."""

    counts: pl.DataFrame
    error: float
    distinct: Distinct

    @classmethod
    def of(cls, tally: pl.DataFrame) -> Commonest:
        # A tally's own counts have 32 bits.
        wide = tally.cast({"count": pl.Int64}) if tally["count"].dtype.is_integer() else tally
        return cls._trimmed(wide, 0, Distinct.of(tally["value"]))

    def merge(self, other: Commonest) -> Commonest:
        both = pl.concat([self.counts, other.counts]).group_by("value", maintain_order=True).sum()
        return self._trimmed(both, self.error + other.error, self.distinct.merge(other.distinct))

    @classmethod
    def _trimmed(cls, counts: pl.DataFrame, error: float, distinct: Distinct) -> Commonest:
        if len(counts) > KEPT:
            counts = counts.top_k(KEPT + 1, by=["count", "value"]).sort("count", "value", descending=True)
            counts, error = counts.head(KEPT), error + counts["count"][KEPT]
        return cls(detached(counts), error, distinct)


@dataclass(frozen=True)
class Outline(Distribution):
    """Some of the values stand for all. The ends and the moments are exact, and a rank is off by at most `error`."""

    error: float = 0.0
    exact: Moments | None = None

    @cached_property
    def moments(self) -> Moments:
        assert self.exact is not None
        return self.exact


@dataclass(frozen=True)
class Sketch:
    """A distribution as thinned pieces. Those of each further level stand for more rows."""

    levels: tuple[tuple[Distribution, ...], ...]
    error: float
    moments: Moments | None
    distinct: Distinct

    @classmethod
    def of(cls, spread: Distribution) -> Sketch:
        piece, error = _thinned(spread)
        return cls(((piece,),), error, spread.moments if len(spread) else None, Distinct.of(pl.Series(spread.values)))

    def merge(self, other: Sketch) -> Sketch:
        levels: list[tuple[Distribution, ...]] = []
        carried: tuple[Distribution, ...] = ()
        error = self.error + other.error
        while carried or len(levels) < max(len(self.levels), len(other.levels)):
            own = (each[len(levels)] for each in (self.levels, other.levels) if len(each) > len(levels))
            pieces, carried = sum(own, carried), ()
            if len(pieces) >= _PIECES_A_LEVEL:
                piece, more = _thinned(_joined(pieces))
                pieces, carried, error = (), (piece,), error + more
            levels.append(pieces)
        moments = self.moments.merge(other.moments) if self.moments and other.moments else self.moments or other.moments
        return Sketch(tuple(levels), error, moments, self.distinct.merge(other.distinct))

    def distribution(self) -> Distribution:
        whole = _joined([piece for level in self.levels for piece in level])
        return Outline(whole.values, whole.counts, whole.unit, self.error, self.moments) if self.error else whole


def distinct_counts(table: Table, names: Sequence[str]) -> dict[str, tuple[int, int]]:
    """How many different values each column has, and how many values. On parts, the first may be an estimate."""
    different = Distinct.of if is_streamed(table) else pl.Series.n_unique
    found = by_column(table, names, lambda part, name, _: (different(known := part[name].drop_nulls()), len(known)))
    return {name: (int(distinct), known) for name, (distinct, known) in zip(names, found, strict=True)}


def exact_near(table: Table, names: Sequence[str], read: Read, shares: Sequence[float]) -> list[list[Distribution]]:
    """For each column and share, a distribution that is exact around that quantile, and holds the right total.

    A pass narrows down where the quantile lies, and the next one counts all values beyond as if they were at the ends.
    """

    def summarise(
        bounds: dict[str, dict[float, tuple[float, float]]], part: Table, name: str, weights: Floats | None
    ) -> dict[tuple[float, float], Sketch]:
        values, own = read(part, name, weights)
        return {ends: Sketch.of(Distribution.of(np.clip(values, *ends), own)) for ends in set(bounds[name].values())}

    bounds = {name: dict.fromkeys(shares, (-math.inf, math.inf)) for name in names}
    found: dict[tuple[str, float], Distribution] = {}
    while bounds:
        sketches = by_column(table, list(bounds), partial(summarise, bounds))
        narrower: dict[str, dict[float, tuple[float, float]]] = {}
        for (name, own), by_ends in zip(bounds.items(), sketches, strict=True):
            for share, ends in own.items():
                found[name, share] = spread = by_ends[ends].distribution()
                if isinstance(spread, Outline):
                    reach = (spread.error + 3 * spread.unit) / spread.total
                    low, high = spread.quantiles(np.clip([share - reach, share + reach], 0, 1), "empirical").tolist()
                    narrower[name] = narrower.get(name, {}) | {share: (low, high)}
        bounds = narrower
    return [[found[name, share] for share in shares] for name in names]


def exact_at(table: Table, names: Sequence[str], read: Read, shares: Sequence[float]) -> list[Distribution]:
    """Each column's distribution. On parts, it is exact at these quantiles, their neighbouring values and its ends."""

    def of_part(part: Table, name: str, weights: Floats | None) -> Distribution:
        return Distribution.of(*read(part, name, weights))

    if not is_streamed(table):
        return list(by_column(table, names, of_part))
    sketches = by_column(table, names, lambda *column: Sketch.of(of_part(*column)))
    found = {name: sketch.distribution() for name, sketch in zip(names, sketches, strict=True)}
    rough = [name for name in names if isinstance(found[name], Outline)]
    marks = {
        name: np.unique([near.quantiles([share], "empirical") for near, share in zip(own, shares, strict=True)])
        for name, own in zip(rough, exact_near(table, rough, read, shares), strict=True)
    }
    pinned = by_column(table, rough, lambda *column: _Pinned.of(of_part(*column), marks[column[1]]))
    return list((found | {name: own.spread for name, own in zip(rough, pinned, strict=True)}).values())


@dataclass(frozen=True)
class _Pinned:
    """A distribution in which the values between two `marks` are reduced to the least and the greatest.

    The first `KEPT` values stay as they are, so that it does not pass for a column with only a few.
    """

    spread: Distribution
    marks: Floats

    @classmethod
    def of(cls, spread: Distribution, marks: Floats) -> _Pinned:
        runs = np.searchsorted(marks, spread.values) + np.searchsorted(marks, spread.values, side="right")
        runs += np.minimum(np.arange(len(runs)), KEPT)
        firsts = np.flatnonzero(np.diff(runs, prepend=-1))
        lasts = np.flatnonzero(np.diff(runs, append=-1))
        halves = np.add.reduceat(spread.counts, firsts) / 2
        ends = [Distribution(spread.values[places], halves, spread.unit) for places in (firsts, lasts)]
        return cls(_joined(ends), marks)

    def merge(self, other: _Pinned) -> _Pinned:
        return self.of(_joined([self.spread, other.spread]), self.marks)


def _joined(pieces: Sequence[Distribution]) -> Distribution:
    pieces = [piece for piece in pieces if len(piece)] or pieces[:1]
    counts = np.concatenate([piece.counts for piece in pieces])
    values, places = np.unique(np.concatenate([piece.values for piece in pieces]), return_inverse=True)
    summed = np.bincount(places, counts, len(values)).astype(counts.dtype)
    return Distribution(values, summed, min(piece.unit for piece in pieces))


def _thinned(spread: Distribution) -> tuple[Distribution, float]:
    """The ends as they are, and between them the middle value of each of `KEPT` equal shares; and the error."""
    if len(spread) <= KEPT:
        return spread, 0
    passed = np.cumsum(spread.counts[1:-1])
    edges = np.linspace(0, passed[-1], KEPT + 1).astype(passed.dtype)
    middles = 1 + np.minimum(np.searchsorted(passed, (edges[:-1] + edges[1:]) / 2), len(passed) - 1)
    sizes = np.diff(edges)
    values = spread.values[np.concatenate([[0], middles[sizes > 0], [-1]])]
    counts = np.concatenate([spread.counts[:1], sizes[sizes > 0], spread.counts[-1:]])
    return _joined([Distribution(values, counts, spread.unit)]), float(sizes.max()) / 2

"""Columns as small whole numbers, so that a split is found from a histogram and nothing is sorted twice."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kutna.core.arrays import Floats, Ints, Mask
from kutna.core.features import Feature, Features
from kutna.core.kernel import kernel
from kutna.core.memory import require_memory
from kutna.core.parallel import map_columns
from kutna.core.streaming.passes import by_column
from kutna.core.table import Table
from kutna.stats.weighted import Extremes

# Up to this many rows, every distinct value has a bin of its own, so thresholds are exact.
EXACT_ROWS = 5000
_BINS = 255
_FOREST_BINS = 127
_SAMPLE = 25_000
_MOST_LEVELS = 2**16 - 2
_GAP_BOUND = np.array([-np.inf])


@dataclass(frozen=True)
class Binned:
    """`codes` holds a row for each feature. Bin 0 is for missing values, and a nominal level's bin is its code + 1.

    `lows` and `highs` hold each bin's bounds, with the features end to end from `starts`.
    """

    codes: Ints
    nominal: Mask
    starts: Ints
    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, table: Table, features: Features, exact: bool, ends: Sequence[Extremes] = ()) -> Binned:
        """A forest averages its thresholds, so it needs no `exact` ones, and fewer bins serve it as well.

        If the table is a sample, `ends` are each feature's extremes in all the rows.
        """
        require_memory(2 * len(features.each) * len(table), "Binning the features")
        codes = np.empty((len(features.each), len(table)), np.uint16)
        bounds = map_columns(
            lambda i: _bin(features.each[i], table, codes[i], exact, ends[i] if ends else None),
            range(len(codes)),
            len(table),
        )
        return cls(
            codes,
            np.array([feature.type == "nominal" for feature in features.each]),
            np.cumsum([0, *(1 + len(lows) for lows, _ in bounds)]),
            np.concatenate([part for lows, _ in bounds for part in (_GAP_BOUND, lows)]),
            np.concatenate([part for _, highs in bounds for part in (_GAP_BOUND, highs)]),
        )

    @classmethod
    def of_parts(cls, table: Table, features: Features) -> Binned:
        """The bins that the rows of a streamed table would get in memory. It holds no codes."""
        ends = by_column(table, features.each, lambda part, feature, _: Extremes.of(feature.values(part)))
        sample = table.keep(features.sources).take(
            np.arange(len(table)) if len(table) <= _SAMPLE else _drawn(len(table))
        )
        return replace(cls.of(sample, features, exact=True, ends=ends), codes=np.zeros((0, 0), np.uint16))

    def coded(self, table: Table, features: Features) -> Ints:
        """The `codes` of other rows with the same values."""
        codes = np.empty((len(features.each), len(table)), np.uint16)
        for feature, highs, out in zip(features.each, np.split(self.highs, self.starts[1:-1]), codes, strict=True):
            _code(feature, _values(feature, table), highs[1:-1], out)
        return codes

    def column(self, feature: int, codes: Ints) -> Binned:
        """One feature alone, with rows in these bins."""
        own = slice(*self.starts[feature : feature + 2])
        starts = np.array([0, own.stop - own.start])
        return Binned(np.array([codes], np.uint16), self.nominal[[feature]], starts, self.lows[own], self.highs[own])

    def thresholds(self, features: Ints, left_bins: Ints, right_bins: Ints) -> Floats:
        """Midway between the values on either side of each cut."""
        below, above = self.highs[self.starts[features] + left_bins], self.lows[self.starts[features] + right_bins]
        middle = below / 2 + above / 2
        return np.asarray(np.where(middle < above, middle, below))


def _bin(feature: Feature, table: Table, out: Ints, exact: bool, ends: Extremes | None) -> tuple[Floats, Floats]:
    values = _values(feature, table)
    if feature.type == "nominal":
        levels = np.arange(min(len(feature.levels), _MOST_LEVELS), dtype=float)
        _code(feature, values, levels, out)
        return levels, levels
    if len(values) <= (EXACT_ROWS if exact else _FOREST_BINS):
        distinct = _rank(values, values.argsort(), out)
        return distinct, distinct
    edges = _edges(values, _BINS if exact else _FOREST_BINS, ends or Extremes.of(values))
    _code(feature, values, edges, out)
    return np.append(-np.inf, edges), np.append(edges, np.inf)


def _values(feature: Feature, table: Table) -> Floats:
    values = feature.values(table).view()
    values.flags.writeable = False  # The kernels then have one signature.
    return values


def _code(feature: Feature, values: Floats, edges: Floats, out: Ints) -> None:
    if feature.type == "nominal":
        out[:] = np.where(values < _MOST_LEVELS, values + 1, 0)
    elif len(edges) > _BINS:
        out[:] = np.where(np.isnan(values), 0, 1 + np.searchsorted(edges, values))
    else:
        _assign(values, np.append(edges, np.full(_BINS + 1 - len(edges), np.inf)), out)


def _drawn(rows: int) -> Ints:
    return np.random.default_rng(0).integers(rows, size=_SAMPLE)


def _edges(values: Floats, bins: int, ends: Extremes) -> Floats:
    """Bins of about equal counts, from a sample. A very common value takes one bin and leaves the rest to others."""
    sample = values if len(values) <= _SAMPLE else values[_drawn(len(values))]
    # The extremes join the sample, so that a rare flag is not missed.
    sample = np.append(sample, [ends.least, ends.most])
    distinct, counts = np.unique(sample[np.isfinite(sample)], return_counts=True)
    last = np.arange(len(distinct) - 1)
    if len(distinct) > bins:
        for _ in range(3):
            counts = np.minimum(counts, counts.sum() / bins)
        last = np.unique(np.searchsorted(np.cumsum(counts), np.arange(1, bins) * counts.sum() / bins))
        last = last[last < len(distinct) - 1]
    return np.asarray(distinct[last] / 2 + distinct[last + 1] / 2)


@kernel
def _rank(values: Floats, order: Ints, out: Ints) -> Floats:
    """Give each distinct value a bin, and return those values."""
    distinct, count = np.empty(len(values)), 0
    for row in order:
        if not np.isnan(values[row]) and (count == 0 or values[row] != distinct[count - 1]):
            distinct[count] = values[row]
            count += 1
        out[row] = 0 if np.isnan(values[row]) else count
    return distinct[:count]


@kernel
def _assign(values: Floats, edges: Floats, out: Ints) -> None:
    """A binary search of 256 edges with no branches, one step for a whole block at a time so that loads overlap."""
    for start in range(0, len(values), 512):
        block, bins = values[start : start + 512], out[start : start + 512]
        bins[:] = 0
        for step in (128, 64, 32, 16, 8, 4, 2, 1):
            probes = edges[step - 1 :]
            for row in range(len(block)):
                bins[row] += step * (probes[bins[row]] < block[row])
        for row in range(len(block)):
            bins[row] += block[row] == block[row]

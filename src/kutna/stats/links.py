"""How closely two columns of any type go together, on one scale from 0 to 1."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.features import Feature
from kutna.core.table import Table
from kutna.stats.independence import cross_counts
from kutna.stats.significance import two_sided_t

Shape = Literal["rising", "falling", "curved", "levels", "categories"]

_RANGES = 8
_MOST_CATEGORIES = 50
# A curve must beat the steady rise or fall by this much to be reported in its place.
_CURVED_LEAD = 0.15
# With more of the rows than this on one value, tests of ranks are too eager.
_LUMPY = 0.8
_SCREENED_DIRECTIONS = 3000


@dataclass(frozen=True, eq=False)
class Variable:
    """A column as `codes`: the place of each value among the distinct ones, or -1 for a gap.

    Categories are numbered from the commonest, and the rarest share the last code if there are too many to test.
    """

    feature: Feature
    values: Floats
    codes: Ints
    counts: Floats
    distinct: int
    is_number: bool

    @classmethod
    def of(cls, table: Table, name: str, weights: Floats) -> Variable:
        feature = Feature.of(table, name)
        values = feature.values(table)
        known, codes = ~np.isnan(values) & (weights > 0), np.full(len(values), -1, np.int32)
        distinct, places = np.unique(values[known], return_inverse=True)
        if not (is_number := feature.type != "nominal" and len(distinct) > 2):
            firsts = np.unique(places, return_index=True)[1]
            # A tie goes by the first row, so that a recoded copy pools the same rows.
            standing = np.argsort(np.lexsort((firsts, -np.bincount(places, weights[known]))))
            places = np.minimum(standing, np.clip(int(weights[known].sum() ** 0.5), 3, _MOST_CATEGORIES) - 1)[places]
        codes[known] = places
        return cls(feature, values, codes, np.bincount(places, weights[known]), len(distinct), is_number)

    @property
    def name(self) -> str:
        return self.feature.name

    @cached_property
    def groups(self) -> Ints:
        """Its categories, or ranges with about as many rows in each."""
        return self.ranges(_RANGES) if self.is_number else self.codes

    def ranges(self, most: int) -> Ints:
        return np.append(_mid_ranks(self.counts) * most, -1).astype(np.int32)[self.codes]

    @cached_property
    def is_lumpy(self) -> bool:
        return bool(self.is_number and self.counts.max() > _LUMPY * self.counts.sum())

    def directions(self, most: int) -> Floats:
        """Its ranks, or a 0/1 row for each of its commonest categories, with a length of 1 and gaps at 0."""
        known = self.codes >= 0
        if self.is_number:
            rows = _mid_ranks(self.counts)[self.codes][None]
        else:
            rows = (self.codes == np.arange(min(most, len(self.counts)))[:, None]).astype(np.float64)
        rows = (rows - rows[:, known].mean(axis=1, keepdims=True)) * known
        return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300))


class Link(NamedTuple):
    """Where the shape is `curved` or `levels`, the number `b` varies over the ranges or categories of `a`."""

    a: Variable
    b: Variable
    shape: Shape
    strength: float
    p: float
    n: float


def measure(a: Variable, b: Variable, weights: Floats, worth: float = 1.0) -> Link | None:
    """On the rows where both are known, each of which is `worth` so many independent rows. `None` if one is flat."""
    a, b = (b, a) if a.is_number and not b.is_number else (a, b)
    both = (a.codes >= 0) & (b.codes >= 0)
    rows = slice(None) if both.all() else np.flatnonzero(both)
    weights = weights[rows]
    n = float(weights.sum())
    if n < 3 or not np.ptp(a.codes[rows]) or not np.ptp(b.codes[rows]):
        return None
    if not b.is_number:
        return Link(a, b, "categories", *_crossed(a.groups[rows], b.groups[rows], weights, worth), n)
    b_ranks = _standard_ranks(b.codes[rows], weights)
    link = Link(a, b, "levels", *_between_groups(a.groups[rows], b_ranks, weights, worth), n)
    if a.is_number:
        a_ranks = _standard_ranks(a.codes[rows], weights)
        turned = Link(b, a, "curved", *_between_groups(b.groups[rows], a_ranks, weights, worth), n)
        curved = max(link._replace(shape="curved"), turned, key=lambda each: each.strength)
        rho, df = float(np.clip((weights * a_ranks * b_ranks).sum() / n, -1, 1)), max(n * worth - 2, 1e-3)
        p = float(two_sided_t(rho * math.sqrt(df / max(1 - rho**2, 1e-12)), df))
        steady = Link(a, b, "rising" if rho > 0 else "falling", abs(rho), p, n)
        link = curved if curved.strength > steady.strength + _CURVED_LEAD and curved.p < steady.p else steady
        link = link._replace(p=min(1.0, 3 * link.p))  # The best of three tests.
    if a.is_lumpy or b.is_lumpy:
        link = link._replace(p=max(link.p, _crossed(a.groups[rows], b.groups[rows], weights, worth)[1]))
    return link


def likeliest_pairs(variables: Sequence[Variable], most: int) -> Ints:
    """All pairs of places or, if there are more than `most`, those that one matrix product shows the closest."""
    pairs = np.column_stack(np.triu_indices(len(variables), 1))
    if len(pairs) <= most:
        return pairs
    each = [v.directions(max(1, _SCREENED_DIRECTIONS // len(variables))).astype(np.float32) for v in variables]
    starts, stacked = np.cumsum([0, *map(len, each[:-1])]), np.concatenate(each)
    closeness = np.maximum.reduceat(np.maximum.reduceat(np.abs(stacked @ stacked.T), starts, axis=0), starts, axis=1)
    return pairs[np.sort(np.argpartition(-closeness[pairs[:, 0], pairs[:, 1]].round(4), most)[:most])]


def worths(variables: Sequence[Variable], in_order: Ints) -> Floats:
    """For each pair, what a row is worth as evidence where neighbouring rows are alike (Bartlett's formula)."""
    size, likenesses = len(in_order), []
    for variable in variables:
        power = np.abs(np.fft.rfft(variable.directions(1)[0][in_order], 2 * size)) ** 2
        likenesses.append(np.fft.irfft(power)[1 : min(size // 2, 2000)])
    return np.asarray(1 / np.maximum(1 + 2 * np.inner(likenesses, likenesses), 1))


def _mid_ranks(counts: Floats) -> Floats:
    """Of each distinct value, between 0 and 1."""
    return np.asarray((np.cumsum(counts) - counts / 2) / counts.sum())


def _standard_ranks(codes: Ints, weights: Floats) -> Floats:
    counts = np.bincount(codes, weights)
    ranks = _mid_ranks(counts) - 0.5
    return np.asarray((ranks / np.sqrt((counts * ranks**2).sum() / counts.sum()))[codes])


def _between_groups(groups: Ints, ranks: Floats, weights: Floats, worth: float) -> tuple[float, float]:
    """The correlation ratio less what chance gives, and Kruskal and Wallis' p."""
    from scipy.special import chdtrc

    sizes, sums = np.bincount(groups, weights), np.bincount(groups, weights * ranks)
    n, df = sizes.sum(), np.count_nonzero(sizes) - 1
    if not 0 < df < n - 1:
        return 0.0, 1.0
    h = (n - 1) * (sums[sizes > 0] ** 2 / sizes[sizes > 0]).sum() / n
    return math.sqrt(np.clip((h - df) / (n - 1 - df), 0, 1)), float(chdtrc(df, h * worth))


def _crossed(first: Ints, second: Ints, weights: Floats, worth: float) -> tuple[float, float]:
    """Cramér's V with Bergsma's correction, and p.

    Pearson's chi-square is too eager where a cell is expected to be empty, and G² where many are thin, so the smaller
    counts.
    """
    from scipy.special import chdtrc, xlogy

    counts = cross_counts(first, second, (first.max() + 1, second.max() + 1), weights)
    counts = counts[np.ix_(counts.any(axis=1), counts.any(axis=0))]
    n, free = counts.sum(), np.array(counts.shape) - 1
    room = (free - free**2 / (n - 1)).min()
    if room <= 0:
        return 0.0, 1.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / n
    chi2, g2 = ((counts - expected) ** 2 / expected).sum(), 2 * xlogy(counts, counts / expected).sum()
    v = math.sqrt(np.clip((chi2 / n - free.prod() / (n - 1)) / room, 0, 1))
    return v, float(chdtrc(free.prod(), max(0.0, min(chi2, g2)) * worth))

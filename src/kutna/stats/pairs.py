"""Each method's coefficient for every pair of columns, over the rows where both are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from kutna.core.arrays import Floats, Ints, Mask
from kutna.core.features import Feature, as_numbers
from kutna.core.memory import require_memory
from kutna.core.parallel import blocks, map_columns, parallel_map, threads
from kutna.core.table import Table
from kutna.stats.distribution import absent
from kutna.stats.gram import Gram, gram, reader, row_blocks
from kutna.stats.independence import cross_counts, independence
from kutna.stats.selection import categories
from kutna.stats.significance import two_sided_t, two_sided_z

# A variance that is a smaller share of the sum it was taken from has lost too many digits.
_CANCELLED = 1e-4
# Squares below this may have underflowed.
_TINY = 1e-250
_CELLS_AWAITING_MERGE = 2**22
_SAMPLED_ROWS = 256
_MOST_EXACT_KENDALL_ROWS = 33
# With this many simulated tables as extreme as the real one, p is known to about a tenth of itself.
_ENOUGH_EXTREME_TABLES = 100


@dataclass(frozen=True)
class Pairs:
    """An entry for each pair, in the order of `np.triu_indices`. NaN stands for a figure that does not exist."""

    r: Floats
    p: Floats
    n: Floats


@dataclass(frozen=True)
class _Filled:
    """A column with a middling value of its own in each gap, and the size of its deviations from that."""

    values: Floats
    known: Mask
    centre: float
    scale: float

    @classmethod
    def of(cls, table: Table, feature: Feature) -> "_Filled":
        column = as_numbers(table[feature.name])
        gaps = absent(column)
        known = ~gaps.to_numpy()
        rows = np.arange(0, len(column), 1 + len(column) // _SAMPLED_ROWS)
        rows = rows[known[rows]] if known[rows].any() else np.flatnonzero(known)
        some = np.sort(column[rows].to_numpy()) if len(rows) else np.zeros(1)
        centre = float(some[len(some) // 2])
        scale = float(some[-1] - some[0]) or abs(centre) or 1.0
        return cls(column.set(gaps, centre).to_numpy(), known, centre, max(scale, _TINY))


def pearson(table: Table, features: Sequence[Feature]) -> Pairs:
    if not any(table[feature.name].has_nulls() for feature in features):
        whole = gram(reader(table, features), len(table), len(features), table.weights())
        faint = [f.name for f, squares in zip(features, whole.products.diagonal(), strict=True) if squares < _TINY]
        if np.isfinite(whole.products).all() and all(table[name].min() == table[name].max() for name in faint):
            return _from_gram(whole)
    return _with_t_test(*_pearson_with_gaps(table, features))


def spearman(table: Table, features: Sequence[Feature]) -> Pairs:
    codes = _all_rank_codes(table, features)
    if not (codes < 0).any():
        return spearman_without_gaps(codes, table.weights())
    from kutna.stats.rank_kernels import spearman_with_later

    weights = _weights_or_ones(table)
    rows = parallel_map(lambda first: spearman_with_later(codes, weights, first), range(len(codes) - 1))
    return _with_t_test(*np.concatenate(rows, axis=1))


def spearman_without_gaps(codes: Ints, weights: Floats | None) -> Pairs:
    """`codes` has a row of `rank_codes` for each column."""

    def mid_ranks(column: Ints) -> Floats:
        counts = np.bincount(column, weights)
        return np.asarray((np.cumsum(counts) - counts / 2)[column])

    width, length = codes.shape
    ranks = map_columns(mid_ranks, codes, length)
    return _from_gram(gram(lambda rows: np.stack([each[rows] for each in ranks]), length, width, weights))


def kendall(table: Table, features: Sequence[Feature]) -> Pairs:
    """Tau-b. As in SciPy, p is exact for a few rows with no ties."""
    from kutna.stats.rank_kernels import kendall_with_later

    codes, weights = _all_rank_codes(table, features), _weights_or_ones(table)
    rows = parallel_map(
        lambda first: kendall_with_later(codes, weights, first, np.argsort(codes[first])), range(len(codes) - 1)
    )
    tau, n, z, untied = np.concatenate(rows, axis=1)
    p = two_sided_z(z)
    exact = (untied == 1) & (n <= _MOST_EXACT_KENDALL_ROWS) & ~np.isnan(tau)
    for size in np.unique(n[exact]).astype(int).tolist():
        same = exact & (n == size)
        rarer = np.rint((1 - np.abs(tau[same])) * size * (size - 1) / 4).astype(np.intp)
        p[same] = np.minimum(1, 2 * np.cumsum(_inversion_chances(size))[rarer])
    return Pairs(tau, p, n)


def cramers_v(table: Table, names: Sequence[str], alpha: float, seed: int) -> Pairs:
    levels, codes = zip(*map_columns(lambda name: categories(table[name]), names, len(table)), strict=True)
    pairs, weights = list(combinations(range(len(names)), 2)), table.weights()
    # A simulated p must be able to fall below the level even after allowing for all the pairs.
    draws = max(2000, int(2 * len(pairs) / alpha))

    def measure(pair: tuple[int, int]) -> tuple[float, float, float]:
        a, b = pair
        counts = cross_counts(codes[a], codes[b], (len(levels[a]), len(levels[b])), weights)
        counts = counts[np.ix_(counts.any(axis=1), counts.any(axis=0))]
        if min(counts.shape) < 2:
            return np.nan, np.nan, counts.sum()
        outcome = independence(counts, draws, seed, _ENOUGH_EXTREME_TABLES)
        return outcome.cramers_v, outcome.p, counts.sum()

    return Pairs(*np.array(map_columns(measure, pairs, len(table))).T)


def _from_gram(whole: Gram) -> Pairs:
    a, b = np.triu_indices(len(whole.products), 1)
    varies = whole.products.diagonal() > 0
    return _with_t_test(
        np.where(varies[a] & varies[b], whole.correlation()[a, b], np.nan), np.full(len(a), whole.total)
    )


def _with_t_test(r: Floats, n: Floats) -> Pairs:
    r, df = np.clip(r, -1, 1), np.where(n > 2, n - 2, np.nan)
    with np.errstate(divide="ignore"):
        return Pairs(r, two_sided_t(r * np.sqrt(df / ((1 - r) * (1 + r))), df), n)


def _pearson_with_gaps(table: Table, features: Sequence[Feature]) -> tuple[Floats, Floats]:
    """Gaps become zeros, so that matrix products give each pair's sums over its own rows."""
    width, weights = len(features), table.weights()
    require_memory(9 * width * len(table), f"A copy of {width:,} columns")
    filled = map_columns(lambda feature: _Filled.of(table, feature), features, len(table))
    centres, scales = np.array([(column.centre, column.scale) for column in filled]).T[:, :, None]

    def summarise(rows: slice) -> Floats:
        known, values, _ = powers = np.empty((3, width, rows.stop - rows.start))
        np.stack([column.known[rows] for column in filled], out=known)
        np.stack([column.values[rows] for column in filled], out=values)
        with np.errstate(over="ignore", invalid="ignore"):
            values -= centres
            values *= 1 / scales
            np.square(values, out=powers[2])
            counted, weighted = (known, values) if weights is None else powers[:2] * weights[rows]
            sums = np.dot(powers.reshape(3 * width, -1), counted.T)
            return np.concatenate([sums, np.dot(weighted, values.T)]).reshape(4, width, width)

    totals, parts = np.zeros((4, width, width)), row_blocks(len(table), 4 * width)
    for wave in blocks(len(parts), max(threads(), _CELLS_AWAITING_MERGE // totals.size)):
        for part in parallel_map(summarise, parts[wave]):
            totals += part
    n, sums, squares, products = totals
    with np.errstate(all="ignore"):
        spreads = squares - sums * sums / n
        r = (products - sums * sums.T / n) / np.sqrt(spreads) / np.sqrt(spreads.T)
    # A pair's rows may lie far from their column's centre, or be constant. Such a pair is worked out by itself.
    doubtful = (spreads < _CANCELLED * squares) | ~np.isfinite(squares)
    for a, b in np.argwhere(np.triu(doubtful | doubtful.T, 1)).tolist():
        r[a, b] = _one_pair(np.stack([features[a].values(table), features[b].values(table)]), weights)
    upper = np.triu_indices(width, 1)
    return r[upper], n[upper]


def _one_pair(values: Floats, weights: Floats | None) -> float:
    both = ~np.isnan(values).any(axis=0) if weights is None else ~np.isnan(values).any(axis=0) & (weights > 0)
    values = values[:, both]
    if not (both.any() and (ranges := np.ptp(values, axis=1, keepdims=True)).all()):
        return np.nan
    pair = Gram.of_block((values - values[:, :1]) / ranges, None if weights is None else weights[both])
    return float(pair.correlation()[0, 1])


def rank_codes(values: Floats) -> Ints:
    """The place of each value among the distinct ones, or -1 for a gap."""
    codes, known = np.full(len(values), -1, np.int32), ~np.isnan(values)
    codes[known] = np.unique(values[known], return_inverse=True)[1]
    return codes


def _all_rank_codes(table: Table, features: Sequence[Feature]) -> Ints:
    require_memory(12 * len(features) * len(table), f"The ranks of {len(features):,} columns")
    return np.stack(map_columns(lambda feature: rank_codes(feature.values(table)), features, len(table)))


def _weights_or_ones(table: Table) -> Floats:
    weights = table.weights()
    return np.ones(len(table)) if weights is None else weights.copy()


def _inversion_chances(size: int) -> Floats:
    """The chance that a random order of `size` items has 0, 1, 2, ... pairs the wrong way round."""
    chances = np.ones(1)
    for items in range(2, size + 1):
        chances = np.convolve(chances, np.full(items, 1 / items))
    return chances

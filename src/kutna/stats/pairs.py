"""Each method's coefficient for every pair of columns, over the rows where both are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from kutna.core.arrays import Floats, Ints, Mask
from kutna.core.features import Feature, as_numbers
from kutna.core.memory import require_memory
from kutna.core.parallel import blocks, map_columns, parallel_map, threads
from kutna.core.streaming.passes import Passes, by_column, total_of
from kutna.core.table import Table
from kutna.stats.distribution import absent
from kutna.stats.gram import Gram, complete_gram, gram, row_blocks
from kutna.stats.independence import cross_counts, independence
from kutna.stats.selection import category_codes, category_levels
from kutna.stats.significance import two_sided_t, two_sided_z
from kutna.stats.weighted import Extremes

# A variance that is a smaller share of the sum it was taken from has lost too many digits.
_CANCELLED = 1e-4
# Squares below this may have underflowed.
_TINY = 1e-250
_CELLS_AWAITING_MERGE = 2**22
_PAIRS_A_BLOCK = 2**14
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
class _Middle:
    """A middling value of a column, and the size of its deviations from that. Any part with values can give them."""

    centre: float
    scale: float

    @classmethod
    def of(cls, part: Table, feature: Feature, _: Floats | None) -> "_Middle | None":
        values = feature.unchecked(part)
        some = values[:: 1 + len(values) // _SAMPLED_ROWS]
        some = np.sort(some[np.isfinite(some)] if np.isfinite(some).any() else values[np.isfinite(values)])
        if not len(some):
            return None
        centre = float(some[len(some) // 2])
        return cls(centre, max(float(some[-1]) - float(some[0]) or abs(centre) or 1.0, _TINY))

    def merge(self, later: "_Middle") -> "_Middle":
        return self


def pearson(table: Table, features: Sequence[Feature]) -> Pairs:
    if (whole := complete_gram(table, features)) is not None:
        faint = [f for f, squares in zip(features, whole.products.diagonal(), strict=True) if squares < _TINY]
        if not any(ends.range for ends in by_column(table, faint, lambda part, f, _: Extremes.of(f.values(part)))):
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
    levels, pairs = category_levels(table, names), list(combinations(range(len(names)), 2))
    # A simulated p must be able to fall below the level even after allowing for all the pairs.
    draws = max(2000, int(2 * len(pairs) / alpha))

    def coded(part: Table, _: int) -> tuple[list[Ints], Floats | None]:
        return map_columns(
            lambda i: category_codes(part[names[i]], levels[i]), range(len(names)), len(part)
        ), part.weights()

    def crossed(some: list[tuple[int, int]], part: tuple[list[Ints], Floats | None]) -> tuple[Floats, ...]:
        codes, weights = part

        def of_pair(pair: tuple[int, int]) -> Floats:
            return cross_counts(codes[pair[0]], codes[pair[1]], (len(levels[pair[0]]), len(levels[pair[1]])), weights)

        return tuple(map_columns(of_pair, some, len(codes[0])))

    def measure(counts: Floats) -> tuple[float, float, float]:
        counts = counts[np.ix_(counts.any(axis=1), counts.any(axis=0))]
        if min(counts.shape) < 2:
            return np.nan, np.nan, counts.sum()
        outcome = independence(counts, draws, seed, _ENOUGH_EXTREME_TABLES)
        return outcome.cramers_v, outcome.p, counts.sum()

    parts, found = Passes.of(table, coded, 8 + 4 * len(names)), []
    for wave in blocks(len(pairs), _CELLS_AWAITING_MERGE // max(1, *map(len, levels)) ** 2):
        found += map_columns(measure, parts.total(partial(crossed, pairs[wave])), len(table))
    return Pairs(*np.array(found).T)


def _from_gram(whole: Gram) -> Pairs:
    a, b = np.triu_indices(len(whole.products), 1)
    varies = whole.products.diagonal() > 0
    return _with_t_test(
        np.where(varies[a] & varies[b], whole.correlation()[a, b], np.nan), np.full(len(a), whole.total)
    )


def _with_t_test(r: Floats, n: Floats) -> Pairs:
    r, df = np.clip(r, -1, 1), np.where(n > 2, n - 2, np.nan)
    with np.errstate(divide="ignore"):
        t = r * np.sqrt(df / ((1 - r) * (1 + r)))
    p = parallel_map(lambda some: two_sided_t(t[some], df[some]), blocks(len(t), _PAIRS_A_BLOCK))
    return Pairs(r, np.concatenate([np.empty(0), *p]), n)


def _pearson_with_gaps(table: Table, features: Sequence[Feature]) -> tuple[Floats, Floats]:
    middles = [middle or _Middle(0.0, 1.0) for middle in by_column(table, features, _Middle.of)]
    n, sums, squares, products = total_of(table, partial(_pair_sums, features, middles))
    with np.errstate(all="ignore"):
        spreads = squares - sums * sums / n
        r = (products - sums * sums.T / n) / np.sqrt(spreads) / np.sqrt(spreads.T)
    # A pair's rows may lie far from their column's centre, or be constant. Such a pair is worked out by itself.
    doubtful = (spreads < _CANCELLED * squares) | ~np.isfinite(squares)
    places = np.argwhere(np.triu(doubtful | doubtful.T, 1))
    r[tuple(places.T)] = _pair_by_pair(table, [(features[a], features[b]) for a, b in places.tolist()])
    upper = np.triu_indices(len(features), 1)
    return r[upper], n[upper]


def _pair_sums(features: Sequence[Feature], middles: Sequence[_Middle], part: Table) -> Floats:
    """Gaps become zeros, so that matrix products give each pair's sums over its own rows."""
    width, weights = len(features), part.weights()
    require_memory(9 * width * len(part), f"A copy of {width:,} columns")

    def fill(index: int) -> tuple[Mask, Floats]:
        column = as_numbers(part[features[index].name])
        gaps = absent(column)
        return ~gaps.to_numpy(), column.set(gaps, middles[index].centre).to_numpy()

    filled = map_columns(fill, range(width), len(part))
    centres, scales = np.array([(middle.centre, middle.scale) for middle in middles]).T[:, :, None]

    def summarise(rows: slice) -> Floats:
        known, values, _ = powers = np.empty((3, width, rows.stop - rows.start))
        np.stack([own[rows] for own, _ in filled], out=known)
        np.stack([own[rows] for _, own in filled], out=values)
        with np.errstate(over="ignore", invalid="ignore"):
            values -= centres
            values *= 1 / scales
            np.square(values, out=powers[2])
            counted, weighted = (known, values) if weights is None else powers[:2] * weights[rows]
            sums = np.dot(powers.reshape(3 * width, -1), counted.T)
            return np.concatenate([sums, np.dot(weighted, values.T)]).reshape(4, width, width)

    totals, pieces = np.zeros((4, width, width)), row_blocks(len(part), 4 * width)
    for wave in blocks(len(pieces), max(threads(), _CELLS_AWAITING_MERGE // totals.size)):
        for piece in parallel_map(summarise, pieces[wave]):
            totals += piece
    return totals


def _pair_by_pair(table: Table, pairs: Sequence[tuple[Feature, Feature]]) -> list[float]:
    """Each r from the pair's own rows, in units of their ranges."""

    def shared(part: Table, pair: tuple[Feature, Feature], weights: Floats | None) -> tuple[Floats, Floats | None]:
        values = np.stack([feature.values(part) for feature in pair])
        both = ~np.isnan(values).any(axis=0) & (True if weights is None else weights > 0)
        return values[:, both], None if weights is None else weights[both]

    ends = by_column(table, pairs, lambda *own: tuple(map(Extremes.of, shared(*own)[0])))
    varying = [index for index, (a, b) in enumerate(ends) if a.range and b.range]

    def cross(part: Table, index: int, weights: Floats | None) -> Gram:
        values, own = shared(part, pairs[index], weights)
        least, ranges = np.array([(each.least, each.range) for each in ends[index]]).T[:, :, None]
        return Gram.of_block((values - least) / ranges, own)

    grams = dict(zip(varying, by_column(table, varying, cross), strict=True))
    return [float(grams[index].correlation()[0, 1]) if index in grams else np.nan for index in range(len(pairs))]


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

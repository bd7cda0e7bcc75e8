"""Rank correlations with gaps and weights, which no library has together.

`codes` has a row for each column: each value's place among the distinct values, or -1 for a gap. Each kernel pairs the
column `first` with every later one.
"""

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.kernel import inlined, kernel


@kernel
def spearman_with_later(codes: Ints, weights: Floats, first: int) -> Floats:
    """Rows of rho and n. Each pair is ranked afresh over its own rows."""
    a = codes[first]
    found = np.full((2, len(codes) - first - 1), np.nan)
    for pair in range(found.shape[1]):
        b = codes[first + 1 + pair]
        ranks_a, ranks_b, total = np.zeros(_size(a)), np.zeros(_size(b)), 0.0
        for row in range(len(a)):
            if a[row] >= 0 and b[row] >= 0:
                ranks_a[a[row]] += weights[row]
                ranks_b[b[row]] += weights[row]
                total += weights[row]
        squares_a, squares_b, product = _centre_ranks(ranks_a, total), _centre_ranks(ranks_b, total), 0.0
        for row in range(len(a)):
            if a[row] >= 0 and b[row] >= 0:
                product += weights[row] * ranks_a[a[row]] * ranks_b[b[row]]
        if squares_a > 0 and squares_b > 0:
            found[0, pair] = product / np.sqrt(squares_a * squares_b)
        found[1, pair] = total
    return found


@kernel
def kendall_with_later(codes: Ints, weights: Floats, first: int, order: Ints) -> Floats:
    """Rows of tau-b, n, the z score, and 1 where nothing is tied. `order` sorts the first column."""
    order = order[codes[first][order] >= 0]
    a, weights = codes[first][order], weights[order]
    found = np.full((4, len(codes) - first - 1), np.nan)
    for pair in range(found.shape[1]):
        b = codes[first + 1 + pair][order]
        counts_a, counts_b = np.zeros(_size(a)), np.zeros(_size(b))
        # A Fenwick tree of the weight at each code of b, among the rows whose a is lower than the present one.
        tree = np.zeros(len(counts_b) + 1)
        score, n, entered = 0.0, 0.0, 0
        for row in range(len(a)):
            if b[row] >= 0:
                below = _weight_below(tree, b[row])
                score += weights[row] * (below - (n - below - counts_b[b[row]]))
                counts_a[a[row]] += weights[row]
            if row + 1 == len(a) or a[row + 1] != a[row]:
                for tied in range(entered, row + 1):
                    if b[tied] >= 0:
                        _add_weight(tree, b[tied], weights[tied])
                        counts_b[b[tied]] += weights[tied]
                        n += weights[tied]
                entered = row + 1
        found[1, pair] = n
        if np.count_nonzero(counts_a) > 1 and np.count_nonzero(counts_b) > 1:
            (pairs_a, triples_a), (pairs_b, triples_b) = _ties(counts_a), _ties(counts_b)
            pairs, triples = n * (n - 1), n * (n - 1) * (n - 2)
            found[0, pair] = min(1.0, max(-1.0, 2 * score / np.sqrt((pairs - pairs_a) * (pairs - pairs_b))))
            if n > 2:
                variance = (pairs - pairs_a) * (pairs - pairs_b) / (2 * pairs)
                variance += (triples - triples_a) * (triples - triples_b) / (9 * triples)
                found[2, pair] = score / np.sqrt(variance)
            found[3, pair] = pairs_a == 0 and pairs_b == 0
    return found


@inlined
def _size(codes: Ints) -> int:
    highest = -1
    for code in codes:
        highest = max(highest, code)
    return highest + 1


@inlined
def _centre_ranks(counts: Floats, total: float) -> float:
    """Turns the counts into mid-ranks less their mean, and gives the sum of their squares: 0 for a lone value."""
    passed, squares, values = 0.0, 0.0, 0
    for code in range(len(counts)):
        count = counts[code]
        counts[code] = passed + (count - total) / 2
        squares += count * counts[code] ** 2
        passed += count
        values += count > 0
    return squares if values > 1 else 0.0


@inlined
def _ties(counts: Floats) -> tuple[float, float]:
    """How many ordered pairs, and triples, of rows share a value."""
    pairs, triples = 0.0, 0.0
    for count in counts:
        pairs += count * (count - 1)
        triples += count * (count - 1) * (count - 2)
    return pairs, triples


@inlined
def _weight_below(tree: Floats, code: int) -> float:
    weight, node = 0.0, code + 0
    while node > 0:
        weight += tree[node]
        node &= node - 1
    return weight


@inlined
def _add_weight(tree: Floats, code: int, weight: float) -> None:
    node = code + 1
    while node < len(tree):
        tree[node] += weight
        node += node & -node

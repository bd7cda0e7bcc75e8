"""Linkage by Lance and Williams' updates along a chain of nearest neighbours, without the matrix of distances.

Only a cluster that is on the chain or has been merged keeps its row of the matrix, and no column is ever written:
a row catches up with the merges that it missed when it is next read. The sums and the ties are those of SciPy.
"""

from typing import NamedTuple

import numpy as np

from kutna.cluster.hierarchy.merges import Joins
from kutna.cluster.hierarchy.steps import all_distances, place_of_least, pop_pair, stretches
from kutna.core.arrays import Floats, Ints
from kutna.core.kernel import inlined, kernel
from kutna.core.memory import budget
from kutna.stats.distance_kernels import SQUARED, distances_to
from kutna.stats.proximity import Targets
from kutna.stats.space import Metric

_RULES = {"single": 0, "complete": 1, "average": 2, "ward": 3}
_SINGLE, _COMPLETE, _AVERAGE, _WARD = _RULES.values()
# Leaves further down the chain give up their rows, which can be measured again.
_ROWS_ON_THE_CHAIN = 32
# From this many columns, measuring all pairs in one pass beats reading all the points for each row.
_WIDE = 32


class _Source(NamedTuple):
    """Where a leaf's distances come from: the `matrix`, or the points if that is empty."""

    matrix: Floats
    code: int
    points: Floats
    tiles: Floats
    rooted: bool


class _State(NamedTuple):
    rows: Floats
    # For each cluster: its place in `rows` or -1, and the number of merges that this row has taken in.
    places: Ints
    seen: Ints
    sizes: Floats
    is_merged: Ints
    # The first entry of these two stacks is their length.
    chain: Ints
    free: Ints
    # The sizes of the two clusters of each merge.
    merged_sizes: Floats


def bytes_needed(leaves: int, metric: Metric) -> int:
    """At most half of the rows are kept. Texts are measured by a library, which gives all pairs at once."""
    return (12 if metric == "levenshtein" else 4) * leaves**2


def chain_joins(points: Floats, weights: Floats, metric: Metric, linkage: str) -> Joins:
    leaves, targets = len(points), Targets(points, metric)
    wide = (points.shape[1] >= _WIDE or metric == "dtw") and 12 * leaves**2 <= budget()
    whole = targets.code is None or wide
    matrix = all_distances(points, metric) if whole else np.empty((0, 0))
    source = _Source(matrix, targets.code or SQUARED, targets.prepared, targets.tiles, metric == "euclidean")
    room = leaves // 2 + _ROWS_ON_THE_CHAIN + 2
    state = _State(
        rows=np.empty((room, leaves)),
        places=np.full(leaves, -1),
        seen=np.zeros(leaves, np.int64),
        sizes=weights.copy(),
        is_merged=np.zeros(leaves, bool),
        chain=np.zeros(2 * leaves, np.int64),
        free=np.append(room, np.arange(room)),
        merged_sizes=np.empty((leaves, 2)),
    )
    joins = Joins.blank(leaves - 1)
    for start, stop in stretches(leaves, points.shape[1]):
        _merge_along_chain(_RULES[linkage], source, state, joins, start, stop)
    if not whole and not source.rooted:
        targets.finish(joins.heights)
    return joins.rising()


@kernel
def _merge_along_chain(rule: int, source: _Source, state: _State, joins: Joins, start: int, stop: int) -> None:
    chain, sizes = state.chain, state.sizes
    for merge in range(start, stop):
        if not chain[0]:
            chain[0], chain[1] = 1, np.argmax(sizes > 0)
        while True:
            top, before = chain[chain[0]], chain[chain[0] - 1] if chain[0] > 1 else -1
            nearest = place_of_least(_row(rule, source, state, joins, top, merge), before)
            if nearest == before:
                break
            chain[0] += 1
            chain[chain[0]] = nearest
            if chain[0] > _ROWS_ON_THE_CHAIN:
                _release_leaf(state, chain[chain[0] - _ROWS_ON_THE_CHAIN])
        length = chain[0]
        pop_pair(chain)
        for cluster in chain[chain[0] + 1 : length - 1]:
            _release_leaf(state, cluster)

        gone, kept = min(top, before), max(top, before)
        old, row = _row(rule, source, state, joins, gone, merge), _row(rule, source, state, joins, kept, merge)
        height, first, second = row[gone], sizes[gone], sizes[kept]
        # A loop for each of the two common rules lets it vectorise.
        if rule == _AVERAGE:
            _update_row(_AVERAGE, old, row, height, first, second, sizes)
        elif rule == _COMPLETE:
            _update_row(_COMPLETE, old, row, height, first, second, sizes)
        else:
            _update_row(rule, old, row, height, first, second, sizes)
        row[gone] = row[kept] = np.inf
        joins.first[merge], joins.second[merge], joins.heights[merge] = gone, kept, height
        state.merged_sizes[merge, 0], state.merged_sizes[merge, 1] = first, second
        sizes[gone], sizes[kept], state.seen[kept], state.is_merged[kept] = 0, first + second, merge + 1, True
        _release(state, gone)


@inlined
def _update_row(rule: int, old: Floats, row: Floats, height: float, first: float, second: float, sizes: Floats) -> None:
    for other in range(len(row)):
        row[other] = _updated(rule, old[other], row[other], height, first, second, sizes[other])


@inlined
def _updated(rule: int, a: float, b: float, between: float, size_a: float, size_b: float, size: float) -> float:
    """How far a cluster of this `size` is from the union of two others, which were `a` and `b` away."""
    if rule == _AVERAGE:
        return (size_a * a + size_b * b) / (size_a + size_b)
    if rule == _WARD:
        part = 1.0 / (size_a + size_b + size)
        spread = (size + size_a) * part * a * a + (size + size_b) * part * b * b
        return float(np.sqrt(max(spread - size * part * between * between, 0.0)))
    return max(a, b) if rule == _COMPLETE else min(a, b)


@kernel
def _row(rule: int, source: _Source, state: _State, joins: Joins, cluster: int, merges: int) -> Floats:
    """A cluster's distances after this many merges, with infinity for itself and for clusters that are gone."""
    if state.places[cluster] < 0:
        state.places[cluster], state.seen[cluster] = state.free[state.free[0]], 0
        state.free[0] -= 1
        _measure(source, cluster, state.rows[state.places[cluster]])
    row: Floats = state.rows[state.places[cluster]]
    first, second, heights, sizes, size = (
        joins.first,
        joins.second,
        joins.heights,
        state.merged_sizes,
        state.sizes[cluster],
    )
    for missed in range(np.uint64(state.seen[cluster]), np.uint64(merges)):
        gone, kept = np.uint64(first[missed]), np.uint64(second[missed])
        row[kept] = _updated(rule, row[gone], row[kept], heights[missed], sizes[missed, 0], sizes[missed, 1], size)
        row[gone] = np.inf
    state.seen[cluster] = merges
    return row


@inlined
def _measure(source: _Source, leaf: int, row: Floats) -> None:
    if len(source.matrix):
        known = source.matrix[leaf]
        for other in range(len(row)):
            row[other] = known[other]
    else:
        width = source.tiles.shape[2]
        for tile in range(len(source.tiles)):
            part = row[tile * width : (tile + 1) * width]
            distances_to(source.code, source.points[leaf], source.tiles[tile], part)
            for other in range(len(part) * source.rooted):
                part[other] = np.sqrt(part[other])
    row[leaf] = np.inf


@inlined
def _release_leaf(state: _State, cluster: int) -> None:
    if not state.is_merged[cluster]:
        _release(state, cluster)


@inlined
def _release(state: _State, cluster: int) -> None:
    if state.places[cluster] >= 0:
        state.free[0] += 1
        state.free[state.free[0]], state.places[cluster] = state.places[cluster], -1

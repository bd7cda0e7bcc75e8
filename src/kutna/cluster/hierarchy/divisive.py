"""`divisive`: top-down splitting by DIANA (Kaufman and Rousseeuw, 1990)."""

from typing import Annotated

import numpy as np
from annotated_types import Ge

from kutna.cluster.clustering import Points
from kutna.cluster.hierarchy.leaves import Leaves
from kutna.cluster.hierarchy.merges import Joins, Merges
from kutna.cluster.hierarchy.model import Hierarchy, require_one_cut
from kutna.cluster.hierarchy.steps import all_distances, stretches
from kutna.core.arrays import Floats, Ints
from kutna.core.columns import Columns
from kutna.core.kernel import inlined, kernel
from kutna.core.operator import model_operator
from kutna.core.settings import Count, NonNegative, Seed
from kutna.core.table import Table
from kutna.stats.space import Metric

_MOST_EXACT_ROWS = 20_000
# Mean distances that differ by less than this share of the diameter are equal.
_ROUNDING = 1e-12


@model_operator
def divisive(
    table: Table,
    k: Count | None = None,
    *,
    metric: Metric = "euclidean",
    height: NonNegative | None = None,
    precluster: Annotated[int, Ge(0)] | None = None,
    columns: Columns | None = None,
    seed: Seed = 0,
) -> Hierarchy:
    """Split the rows from the top down into a tree of ever smaller clusters, and draw its dendrogram.

    In each cluster, the row that is farthest from the others on average starts a splinter group. Rows follow it one by
    one while they are nearer to that group than to the rest. The height of a split is the cluster's diameter. Nothing
    is random, and the earlier row wins a tie.

    The result is of the same kind as that of `hierarchical`, with the last split first. Columns are not rescaled.
    Nominal columns and missing values are treated as in `distances`. Weights count as repeats that move together.

    Args:
        table: The rows.
        k: The number of clusters to cut it into. With neither this nor `height`, it is cut at the widest gap between
            the first ten splits.
        metric: The distance between rows.
        height: The height to cut it at, in place of `k`.
        precluster: First gather the rows into this many clusters by k-means, and split those. 0 never does. By default,
            1,000 are used, and reported, past 20,000 rows or if all the distances would not fit in memory.
        columns: The columns to cluster by. By default, all features.
        seed: Fixes the preclusters.

    Examples:
        >>> kt.divisive(pl.DataFrame({"x": [0, 1, 5, 7]})).frame["height"].to_list()
        [1.0, 2.0, 7.0]
    """
    require_one_cut(k, height)
    rows = Points.of(table, metric, columns)
    leaves = Leaves.of(rows, precluster, 8, _MOST_EXACT_ROWS, seed)
    merges = Merges.of(_splits(all_distances(leaves.points, metric), leaves.weights), leaves.weights)
    return Hierarchy.uncut(rows, leaves, "divisive", merges).cut(k, height)


def _splits(distances: Floats, weights: Floats) -> Joins:
    """The splits as joins, the last one first."""
    leaves = len(weights)
    # A cluster is a span of `order`, and `ends` has its end at its start. Weights below 1 are shares, not repeats.
    order, ends, repeats = np.arange(leaves), np.full(leaves, leaves), weights / min(1.0, weights.min())
    joins, sums, farthest, start = Joins.blank(leaves - 1), np.zeros(leaves), np.full(leaves, -1), 0
    for first, stop in stretches(leaves, 0):
        start = _split(distances, repeats, order, ends, sums, farthest, joins, start, first, stop)
    return joins.take(np.arange(leaves - 1)[::-1]).rising()


@kernel
def _split(
    distances: Floats,
    weights: Floats,
    order: Ints,
    ends: Ints,
    sums: Floats,
    farthest: Ints,
    joins: Joins,
    start: int,
    first: int,
    stop: int,
) -> int:
    """Split the first cluster that has two rows, again and again.

    Each row has the sum of its distances within its cluster, and the farthest row there, or -1 if that has left.
    """
    leaving, to_splinter = np.zeros(len(order), np.bool_), np.zeros(len(order))
    for split in range(first, stop):
        while ends[start] == start + 1:
            start += 1
        rows, diameter = order[start : ends[start]], 0.0
        for row in rows:
            if farthest[row] < 0:
                sums[row], farthest[row] = _survey(distances[row], weights, rows)
            diameter = max(diameter, distances[row, farthest[row]])
            leaving[row], to_splinter[row] = False, 0.0
        size = _splinter(distances, weights, rows, sums, to_splinter, leaving, _ROUNDING * diameter)

        taken, staying, placed = rows.copy(), size, 0
        for row in taken:
            rows[placed if leaving[row] else staying] = row
            placed, staying = placed + leaving[row], staying + (not leaving[row])
            sums[row] = to_splinter[row] if leaving[row] else sums[row] - to_splinter[row]
            farthest[row] = farthest[row] if leaving[farthest[row]] == leaving[row] else -1
        ends[start + size], ends[start] = ends[start], start + size
        joins.first[split], joins.second[split], joins.heights[split] = rows[0], rows[size], diameter
    return start


@inlined
def _survey(distances: Floats, weights: Floats, rows: Ints) -> tuple[float, int]:
    """In a tie the last row is the farthest, as the first ones are the first to leave."""
    total, farthest, most = 0.0, -1, 0.0
    for row in rows:
        total += weights[row] * distances[row]
        if distances[row] >= most:
            farthest, most = row, distances[row]
    return total, farthest


@inlined
def _splinter(
    distances: Floats, weights: Floats, rows: Ints, sums: Floats, to_splinter: Floats, leaving: Floats, slack: float
) -> int:
    """Mark the rows that leave, and count them."""
    rest, splinter = 0.0, 0.0
    for row in rows:
        rest += weights[row]
    for size in range(len(rows) - 1):
        mover, keenest = (-1, 0.0) if size else (rows[0], -np.inf)
        for row in rows:
            pull = (sums[row] - to_splinter[row]) / (rest - 1) - (to_splinter[row] / splinter if size else 0.0)
            if pull > keenest + slack and not leaving[row]:
                mover, keenest = row, pull
        if mover < 0:
            return size
        leaving[mover], rest, splinter = True, rest - weights[mover], splinter + weights[mover]
        for row in rows:
            to_splinter[row] += weights[mover] * distances[mover, row]
    return len(rows) - 1

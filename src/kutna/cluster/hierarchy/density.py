"""Density linkage (Wong and Lane, 1983) and its two-stage form (Sarle, 1983).

It is single linkage on (1/f(x) + 1/f(y)) / 2 between adjacent points, where f is the density in a sphere around each.
"""

import math
from dataclasses import dataclass

import numpy as np

from kutna.cluster.hierarchy.merges import Joins, root
from kutna.cluster.hierarchy.prim import prim_joins
from kutna.core.arrays import Floats, Ints
from kutna.core.errors import KutnaError
from kutna.core.kernel import kernel
from kutna.core.words import number
from kutna.stats.proximity import Targets, map_distances, neighbours
from kutna.stats.space import Metric

# A point that lies on a sphere but for rounding is inside it.
_ON_THE_SPHERE = 1 + 1e-12
_LISTED_IN_A_RADIUS = 40
_LARGEST_LOGARITHM = 690


@dataclass(frozen=True)
class DensityJoins:
    """The joins in their order. `modes` is the number of clusters after the first of two stages."""

    joins: Joins
    modes: int | None
    notes: list[str]


def density_joins(
    points: Floats, weights: Floats, metric: Metric, k: int, radius: float | None, two_stage: bool
) -> DensityJoins:
    leaves, width = points.shape
    # More neighbours than the k-th are listed, as some may tie with it.
    listed, distances = neighbours(points, metric, _LISTED_IN_A_RADIUS if radius else k + min(k, 10))
    radii = np.full(leaves, radius) if radius else distances[:, min(k, leaves - 1) - 1]
    reaches = radii * _ON_THE_SPHERE
    inside = distances <= reaches[:, None]
    if not inside.any():
        raise KutnaError(
            f"No two rows are within the radius {radius:g}: the nearest pair is {number(distances.min())} apart, and "
            f"half of the rows have a neighbour within {number(np.median(distances[:, 0]))}. Raise it, or leave it out."
        )
    masses = weights + (weights[listed] * inside).sum(axis=1)
    crowded = np.flatnonzero(inside[:, -1] & (listed.shape[1] < leaves - 1))
    if len(crowded):
        sums = map_distances(
            lambda rows, found: (found <= reaches[crowded[rows], None]) @ weights, points[crowded], points, metric
        )
        masses[crowded] = np.concatenate(sums)
    with np.errstate(divide="ignore"):
        tolls = _log_unit_volume(metric, width) + width * np.log(radii) - np.log(2 * masses / weights.sum())

    if len(crowded):
        joins = prim_joins(Targets(points, metric), reaches**2 if metric == "euclidean" else reaches, tolls)
        joins = joins.take(np.flatnonzero(joins.heights < np.inf)).rising()
    else:
        first, second = np.nonzero(inside)[0], listed[inside]
        joins = Joins(first, second, np.logaddexp(tolls[first], tolls[second])).rising()

    modes = None
    if two_stage:
        waits, modes = _first_stage(joins.first, joins.second, leaves, k)
        joins = joins.take(np.argsort(waits, kind="stable"))
    if np.abs(joins.heights[np.isfinite(joins.heights)]).max(initial=0) < _LARGEST_LOGARITHM:
        return DensityJoins(joins._replace(heights=np.exp(joins.heights)), modes, [])
    note = f"Volumes in {width:,} dimensions are out of range, so each height is given as its root of that degree."
    return DensityJoins(joins._replace(heights=np.exp(joins.heights / width)), modes, [note])


def _log_unit_volume(metric: Metric, width: int) -> float:
    if metric == "euclidean":
        return width / 2 * math.log(math.pi) - math.lgamma(width / 2 + 1)
    return width * math.log(2) - (math.lgamma(width + 1) if metric == "manhattan" else 0)


@kernel
def _first_stage(first: Ints, second: Ints, leaves: int, k: int) -> tuple[Floats, int]:
    """Which joins must wait, being between two clusters of at least k leaves, and how many clusters that leaves."""
    parents, sizes, waits, clusters = (
        np.arange(leaves),
        np.ones(leaves, np.int64),
        np.zeros(len(first), np.bool_),
        leaves,
    )
    for join in range(len(first)):
        a, b = root(parents, first[join]), root(parents, second[join])
        waits[join] = min(sizes[a], sizes[b]) >= k
        if a != b and not waits[join]:
            parents[a], sizes[b], clusters = b, sizes[a] + sizes[b], clusters - 1
    return waits, clusters

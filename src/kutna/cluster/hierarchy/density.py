"""Density linkage (Wong and Lane, 1983) and its two-stage form (Sarle, 1983).

It is single linkage on (1/f(x) + 1/f(y)) / 2 between adjacent points, where f is the density in a sphere around each.
"""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.cluster.hierarchy.merges import Joins, root
from kutna.cluster.hierarchy.prim import prim_joins
from kutna.core.arrays import Floats, Ints
from kutna.core.errors import KutnaError
from kutna.core.kernel import kernel
from kutna.core.words import number
from kutna.stats.proximity import Targets, map_distances, nearest, neighbours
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
    # Copies of a point have one sphere, so the first stands for them all until the end.
    originals, original_of = _originals(points)
    copies = np.bincount(original_of)
    joins, tolls = _adjacent(points[originals], copies, np.bincount(original_of, weights), metric, k, radius)
    if not len(joins.heights) and len(originals) == leaves:
        gaps = neighbours(points, metric)[1]
        raise KutnaError(
            f"No two rows are within the radius {radius:g}: the nearest pair is {number(gaps.min())} apart, and "
            f"half of the rows have a neighbour within {number(np.median(gaps))}. Raise it, or leave it out."
        )
    joins = _with_copies(joins, tolls, originals, original_of).rising()

    modes = None
    if two_stage:
        waits, modes = _first_stage(joins.first, joins.second, leaves, k)
        joins = joins.take(np.argsort(waits, kind="stable"))
    if np.abs(joins.heights[np.isfinite(joins.heights)]).max(initial=0) < _LARGEST_LOGARITHM:
        return DensityJoins(joins._replace(heights=np.exp(joins.heights)), modes, [])
    note = f"Volumes in {width:,} dimensions are out of range, so each height is given as its root of that degree."
    return DensityJoins(joins._replace(heights=np.exp(joins.heights / width)), modes, [note])


def _originals(points: Floats) -> tuple[Ints, Ints]:
    """The places of the points that repeat no earlier one, and for each point which of those it equals."""
    frame = pl.DataFrame(points, orient="row")
    firsts = frame.with_row_index().select(pl.first("index").over(frame.columns)).to_series().to_numpy()
    return np.unique(firsts.astype(np.int64), return_inverse=True)


def _adjacent(
    points: Floats, copies: Ints, weights: Floats, metric: Metric, k: int, radius: float | None
) -> tuple[Joins, Floats]:
    """Joins between adjacent points, which are all different, and each point's toll: the logarithm of 1 / 2f."""
    size, width = points.shape
    # More neighbours than the k-th are listed, as some may tie with it. On a grid many do.
    for listing in [_LISTED_IN_A_RADIUS] if radius else [k + min(k, 10), 2 * k + 50]:
        listed, distances = nearest(points, points, metric, 1 + listing)
        kth = (copies[listed].cumsum(axis=1) > min(k, copies.sum() - 1)).argmax(axis=1)
        radii = np.full(size, radius) if radius else distances[np.arange(size), kth]
        reaches = radii * _ON_THE_SPHERE
        inside = distances <= reaches[:, None]
        crowded = np.flatnonzero(inside[:, -1] & (listed.shape[1] < size))
        if not len(crowded):
            break
    masses = (weights[listed] * inside).sum(axis=1)
    if len(crowded):
        sums = map_distances(
            lambda rows, found: (found <= reaches[crowded[rows], None]) @ weights, points[crowded], points, metric
        )
        masses[crowded] = np.concatenate(sums)
    with np.errstate(divide="ignore"):
        tolls = _log_unit_volume(metric, width) + width * np.log(radii) - np.log(2 * masses / weights.sum())

    if len(crowded):
        joins = prim_joins(Targets(points, metric), reaches**2 if metric == "euclidean" else reaches, tolls)
        return joins.take(np.flatnonzero(joins.heights < np.inf)), tolls
    inside &= listed != np.arange(size)[:, None]
    first, second = np.nonzero(inside)[0], listed[inside]
    return Joins(first, second, np.logaddexp(tolls[first], tolls[second])), tolls


def _with_copies(joins: Joins, tolls: Floats, originals: Ints, original_of: Ints) -> Joins:
    """The joins among all the leaves. A copy joins its original, or the densest point adjacent to that if denser."""
    if len(originals) == len(original_of):
        return joins
    own = np.arange(len(originals))
    ends, others = np.concatenate([own, joins.first, joins.second]), np.concatenate([own, joins.second, joins.first])
    order = np.lexsort((tolls[others], ends))
    densest = others[order[np.searchsorted(ends[order], own)]]
    copies = np.delete(np.arange(len(original_of)), originals)
    copied = original_of[copies]
    return Joins(
        np.append(originals[joins.first], originals[densest[copied]]),
        np.append(originals[joins.second], copies),
        np.append(joins.heights, np.logaddexp(tolls[copied], tolls[densest[copied]])),
    )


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

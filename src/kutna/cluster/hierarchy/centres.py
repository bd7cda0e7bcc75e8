"""Ward and centroid linkage from the clusters' centres, in memory that is linear in the rows."""

from typing import NamedTuple

import numpy as np

from kutna.cluster.hierarchy.merges import Joins
from kutna.cluster.hierarchy.steps import place_of_least, pop_pair, stretches
from kutna.core.arrays import Floats, Ints
from kutna.core.kernel import inlined, kernel
from kutna.stats.distance_kernels import SQUARED, distances_to
from kutna.stats.proximity import Targets

# Costs within this factor may be equal but for rounding.
_TIE = 1 + 1e-11


class _Clusters(NamedTuple):
    """The clusters that are left fill the first places. A cluster is known by one of its leaves."""

    tiles: Floats
    sizes: Floats
    # The cost of a merge is the squared distance over the sum of two of these: 1 / 2n for Ward, or else 1/2.
    lightness: Floats
    leaf_at: Ints
    place_of: Ints
    point: Floats
    scratch: Floats


def centre_joins(points: Floats, weights: Floats, ward: bool, stop_at_tie: bool) -> Joins | None:
    """The joins in their order. With `stop_at_tie`, `None` as soon as a choice between equal merges comes up."""
    leaves, width = points.shape
    # Far from the origin, a centre would lose digits.
    tiles = Targets(points - np.median(points[:: -(-leaves // 101)], axis=0), "euclidean").tiles
    lightness = 0.5 / weights if ward else np.full(leaves, 0.5)
    places = np.arange(leaves)
    clusters = _Clusters(tiles, weights.copy(), lightness, places, places.copy(), np.empty(width), tiles[0, 0].copy())
    joins, links, bounds = Joins.blank(leaves - 1), np.zeros(2 * leaves, np.int64), np.full(leaves, -1.0)
    for start, stop in stretches(leaves, width):
        if ward:
            finished = _ward(clusters, links, joins, start, stop, stop_at_tie)
        else:
            finished = _centroid(clusters, links, bounds, joins, start, stop, stop_at_tie)
        if not finished:
            return None
    np.sqrt(joins.heights, out=joins.heights)
    return joins.rising() if ward else joins


@kernel
def _ward(clusters: _Clusters, chain: Ints, joins: Joins, start: int, stop: int, stop_at_tie: bool) -> bool:
    """Follow nearest neighbours until two are each other's. The first entry of `chain` is its length."""
    for merge in range(start, stop):
        left = len(clusters.sizes) - merge
        if not chain[0]:
            chain[0], chain[1] = 1, clusters.leaf_at[0]
        while True:
            top, before = chain[chain[0]], chain[chain[0] - 1] if chain[0] > 1 else -1
            nearest, cost, tied = _nearest(clusters, left, top, before)
            if tied and stop_at_tie:
                return False
            if nearest == before:
                break
            chain[0] += 1
            chain[chain[0]] = nearest
        pop_pair(chain)
        joins.first[merge], joins.second[merge], joins.heights[merge] = top, before, cost
        _unite(clusters, left, top, before)
        clusters.lightness[clusters.place_of[before]] = 0.5 / clusters.sizes[clusters.place_of[before]]
    return True


@kernel
def _centroid(
    clusters: _Clusters, partners: Ints, bounds: Floats, joins: Joins, start: int, stop: int, stop_at_tie: bool
) -> bool:
    """Merge the nearest pair of all, each time.

    Each cluster has a lower bound on its distance from those that are older. The bound is exact while its partner, or
    -1, is unchanged. The least bound is the nearest pair once it is exact, as one of any two clusters is the older.
    """
    for merge in range(start, stop):
        left = len(clusters.sizes) - merge
        while True:
            first = place_of_least(bounds, -1)
            if bounds[first] >= 0 and partners[first] >= 0:
                break
            partners[first], bounds[first], tied = _nearest(clusters, left, first, -1)
            if tied and stop_at_tie:
                return False
        second, cost = partners[first], bounds[first]
        bounds[first], bounds[second] = np.inf, np.inf
        if stop_at_tie and 0 < bounds[place_of_least(bounds, -1)] <= cost * _TIE:
            return False
        joins.first[merge], joins.second[merge], joins.heights[merge] = first, second, cost
        _unite(clusters, left, first, second)
        bounds[second] = -1
        for other in range(len(bounds)):
            partners[other] = -1 if (partners[other] == first) | (partners[other] == second) else partners[other]
    return True


@kernel
def _nearest(clusters: _Clusters, left: int, cluster: int, favourite: int) -> tuple[int, float, bool]:
    """The cheapest partner, which in a tie is `favourite`; its cost; and whether another costs as little."""
    tiles, width, own = clusters.tiles, clusters.tiles.shape[2], clusters.place_of[cluster]
    for axis in range(len(clusters.point)):
        clusters.point[axis] = tiles[own // width, axis, own % width]
    lightness, preferred = clusters.lightness[own], clusters.place_of[favourite] if favourite >= 0 else -1
    nearest, least, runner_up = -1, np.inf, np.inf
    for tile in range(-(-left // width)):
        start = tile * width
        found, theirs = clusters.scratch[: min(width, left - start)], clusters.lightness[start : start + width]
        distances_to(SQUARED, clusters.point, tiles[tile], found)
        if start <= own < start + width:
            found[own - start] = np.inf
        # Division is slow, so it is done only in a tile that holds a candidate.
        limit, candidates = least * _TIE, 0
        for other in range(len(found)):
            candidates += found[other] <= limit * (lightness + theirs[other])
        for other in range(len(found) if candidates else 0):
            if found[other] <= least * _TIE * (lightness + theirs[other]):
                cost = found[other] / (lightness + theirs[other])
                runner_up = min(runner_up, max(least, cost))
                if cost < least or (cost == least and start + other == preferred):
                    nearest, least = start + other, cost
    return clusters.leaf_at[nearest], least, 0 < runner_up <= least * _TIE


@inlined
def _unite(clusters: _Clusters, left: int, gone: int, kept: int) -> None:
    """Merge one cluster into another, and move the last one into its place."""
    tiles, width, sizes = clusters.tiles, clusters.tiles.shape[2], clusters.sizes
    hole, place, last = clusters.place_of[gone], clusters.place_of[kept], left - 1
    sizes[place] += sizes[hole]
    share = sizes[hole] / sizes[place]
    for axis in range(tiles.shape[1]):
        step = tiles[hole // width, axis, hole % width] - tiles[place // width, axis, place % width]
        tiles[place // width, axis, place % width] += share * step
        tiles[hole // width, axis, hole % width] = tiles[last // width, axis, last % width]
    sizes[hole], clusters.lightness[hole] = sizes[last], clusters.lightness[last]
    clusters.leaf_at[hole] = clusters.leaf_at[last]
    clusters.place_of[clusters.leaf_at[hole]] = hole

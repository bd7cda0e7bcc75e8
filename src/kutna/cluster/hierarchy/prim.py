"""Prim's minimum spanning tree, which is single linkage. It measures each pair once and stores none."""

from typing import NamedTuple

import numpy as np

from kutna.cluster.hierarchy.merges import Joins
from kutna.cluster.hierarchy.steps import stretches
from kutna.core.arrays import Floats, Ints
from kutna.core.kernel import inlined, kernel
from kutna.stats.distance_kernels import distances_to
from kutna.stats.proximity import Targets


class _Outside(NamedTuple):
    """The points that are not yet in the tree fill the first places, each with its cheapest link into the tree."""

    tiles: Floats
    leaf_at: Ints
    links: Ints
    costs: Floats
    reaches: Floats
    tolls: Floats


def prim_joins(targets: Targets, reaches: Floats | None = None, tolls: Floats | None = None) -> Joins:
    """Heights are in the units of the distance kernels, as are `reaches`.

    With those, two points are linked only if one reaches the other, at the cost of their two tolls. Tolls and costs are
    then logarithms, and a cost is infinite where there is no link.
    """
    leaves, width = targets.prepared.shape
    spheres = (np.empty(0) if each is None else each.copy() for each in (reaches, tolls))
    outside = _Outside(
        targets.tiles.copy(), np.arange(leaves), np.zeros(leaves, np.int64), np.full(leaves, np.inf), *spheres
    )
    joins, newest = Joins.blank(leaves - 1), 0
    assert targets.code is not None
    for start, stop in stretches(leaves, width):
        newest = _grow(targets.code, targets.prepared, outside, joins, newest, start, stop)
    return joins


@kernel
def _grow(code: int, points: Floats, outside: _Outside, joins: Joins, newest: int, start: int, stop: int) -> int:
    """`newest` is the place of the point that is to enter the tree. The next such place is returned."""
    width, by_density = outside.tiles.shape[2], len(outside.reaches) > 0
    scratch = np.empty(width)
    for join in range(start, stop):
        leaf, left = outside.leaf_at[newest], len(points) - 1 - join
        reach, toll = (outside.reaches[newest], outside.tolls[newest]) if by_density else (0.0, 0.0)
        _move(outside, left, newest)
        newest, least = 0, np.inf
        for tile in range(-(-left // width)):
            first, end = tile * width, min(left, (tile + 1) * width)
            found, costs, links = scratch[: end - first], outside.costs[first:end], outside.links[first:end]
            distances_to(code, points[leaf], outside.tiles[tile], found)
            if by_density:
                _as_tolls(found, reach, toll, outside.reaches[first:end], outside.tolls[first:end], costs)
            notable = 0
            for other in range(len(found)):
                notable += (found[other] < costs[other]) | (costs[other] < least)
            for other in range(len(found) if notable else 0):
                if found[other] < costs[other]:
                    costs[other], links[other] = found[other], leaf
                if costs[other] < least:
                    newest, least = first + other, costs[other]
        joins.first[join], joins.second[join], joins.heights[join] = (
            outside.links[newest],
            outside.leaf_at[newest],
            least,
        )
    return newest


@inlined
def _as_tolls(found: Floats, reach: float, toll: float, reaches: Floats, tolls: Floats, costs: Floats) -> None:
    """Turn distances into costs, or into infinity where that could not lower `costs`."""
    for other in range(len(found)):
        if found[other] <= max(reach, reaches[other]) and max(toll, tolls[other]) < costs[other]:
            found[other] = np.logaddexp(toll, tolls[other])
        else:
            found[other] = np.inf


@inlined
def _move(outside: _Outside, source: int, place: int) -> None:
    tiles, width = outside.tiles, outside.tiles.shape[2]
    for axis in range(tiles.shape[1]):
        tiles[place // width, axis, place % width] = tiles[source // width, axis, source % width]
    outside.leaf_at[place], outside.links[place] = outside.leaf_at[source], outside.links[source]
    outside.costs[place] = outside.costs[source]
    if len(outside.reaches):
        outside.reaches[place], outside.tolls[place] = outside.reaches[source], outside.tolls[source]

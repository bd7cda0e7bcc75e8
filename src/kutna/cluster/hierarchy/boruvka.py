"""Borůvka's minimum spanning tree on a k-d tree: single linkage of many points with few columns.

In each round, every part of the spanning tree finds its shortest link to another part.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from kutna.cluster.hierarchy.merges import Joins, root
from kutna.core.arrays import Floats, Ints
from kutna.core.kernel import inlined, kernel
from kutna.core.parallel import blocks, parallel_map

_BUCKET = 16
_BLOCKS = 8


class _Tree(NamedTuple):
    """Node 1 is the root, and node n has the children 2n and 2n + 1. The points of a node lie together."""

    points: Floats
    spans: Ints
    axes: Ints
    lows: Floats
    highs: Floats


class _Parts(NamedTuple):
    of_point: Ints
    # -1 for a node whose points are in several parts.
    of_node: Ints
    # Each point's nearest in another part and its squared distance, or -1 and a lower bound on that.
    partners: Ints
    gaps: Floats


def boruvka_joins(points: Floats) -> Joins:
    """Heights are squared Euclidean distances."""
    leaves, width = points.shape
    nodes, order = 2 << max(0, (leaves - 1) // _BUCKET).bit_length(), np.arange(leaves)
    tree = _Tree(points.copy(), np.zeros((nodes, 2), np.int64), np.zeros(nodes, np.int64), *np.empty((2, nodes, width)))
    tree.spans[1] = 0, leaves
    _build(tree, order, 1, 1)
    parallel_map(lambda node: _build(tree, order, node, nodes), [2, 3] if nodes > 2 else [])

    parts = _Parts(np.arange(leaves), np.full(nodes, -1), np.full(leaves, -1), np.zeros(leaves))
    joins, shortest, made = Joins.blank(leaves - 1), np.full(leaves, np.inf), 0
    while made < leaves - 1:
        parallel_map(partial(_search_block, tree, parts, shortest), blocks(leaves, -(-leaves // _BLOCKS)))
        made = _join(parts, joins, made)
        shortest = _prepare_round(tree, parts, leaves - made)
    return Joins(order[joins.first], order[joins.second], joins.heights)


def _search_block(tree: _Tree, parts: _Parts, shortest: Floats, block: slice) -> None:
    # Each block has its own bounds, so that what it finds does not depend on the other threads.
    _search(tree, parts, shortest.copy(), block.start, block.stop)


@kernel
def _build(tree: _Tree, order: Ints, top: int, levels: int) -> None:
    """Find the boxes of `top` and the nodes under it, and halve each along its widest axis."""
    points, first, count = tree.points, top, 1
    while first < len(tree.spans) and count <= levels:
        for node in range(first, first + count):
            start, end, widest = tree.spans[node, 0], tree.spans[node, 1], 0
            for axis in range(points.shape[1]):
                low, high = np.inf, -np.inf
                for place in range(start, end):
                    low, high = min(low, points[place, axis]), max(high, points[place, axis])
                tree.lows[node, axis], tree.highs[node, axis] = low, high
                widest = axis if high - low > tree.highs[node, widest] - tree.lows[node, widest] else widest
            if 2 * node < len(tree.spans):
                middle, tree.axes[node] = (start + end) // 2, widest
                _select(points, order, widest, start, end - 1, middle)
                tree.spans[2 * node, 0], tree.spans[2 * node, 1] = start, middle
                tree.spans[2 * node + 1, 0], tree.spans[2 * node + 1, 1] = middle, end
        first, count = 2 * first, 2 * count


@inlined
def _select(points: Floats, order: Ints, axis: int, low: int, high: int, middle: int) -> None:
    """Hoare's selection: no point before `middle` ends up further along the axis than any after it."""
    while low < high:
        pivot, up, down = points[low + (low * 7919 + high * 104_729) % (high - low + 1), axis], low, high
        while up <= down:
            while points[up, axis] < pivot:
                up += 1
            while points[down, axis] > pivot:
                down -= 1
            if up <= down:
                for each in range(points.shape[1]):
                    points[up, each], points[down, each] = points[down, each], points[up, each]
                order[up], order[down] = order[down], order[up]
                up, down = up + 1, down - 1
        low, high = up if down < middle else low, down if middle < up else high


@kernel
def _search(tree: _Tree, parts: _Parts, shortest: Floats, start: int, stop: int) -> None:
    """Find partners for those points that could beat the `shortest` link known for their part."""
    points, spans, axes, lows, highs = tree
    of_point, of_node, partners, gaps = parts
    waiting, first_bucket, bucket = np.empty(128, np.int64), len(spans) // 2, len(spans) // 2
    here = np.empty(points.shape[1])
    for point in range(start, stop):
        part = of_point[point]
        if partners[point] >= 0 or gaps[point] >= shortest[part]:
            continue
        while spans[bucket, 1] <= point:
            bucket += 1
        for axis in range(len(here)):
            here[axis] = points[point, axis]
        # From the point's own bucket upwards, so that the nearest come first and rule out the rest.
        partner, least, above, depth = np.int64(-1), shortest[part], bucket, 1
        waiting[0] = bucket
        while depth or above > 1:
            if depth:
                depth -= 1
                node = waiting[depth]
            else:
                node, above = above ^ 1, above // 2
            if of_node[node] == part or _gap_to_box(here, lows, highs, node) >= least:
                continue
            if node < first_bucket:
                axis = axes[node]
                nearer = 2 * node + (here[axis] > highs[2 * node, axis])
                waiting[depth], waiting[depth + 1], depth = nearer ^ 1, nearer, depth + 2
                continue
            for other in range(np.uint64(spans[node, 0]), np.uint64(spans[node, 1])):
                gap = 0.0
                for axis in range(len(here)):
                    gap += (here[axis] - points[other, axis]) ** 2
                gap = np.inf if of_point[other] == part else gap
                partner, least = np.int64(other) if gap < least else partner, min(gap, least)
        partners[point], gaps[point], shortest[part] = partner, least, least


@inlined
def _gap_to_box(here: Floats, lows: Floats, highs: Floats, node: int) -> float:
    gap, box = 0.0, np.uint64(node)
    for axis in range(len(here)):
        gap += max(lows[box, axis] - here[axis], here[axis] - highs[box, axis], 0.0) ** 2
    return gap


@kernel
def _join(parts: _Parts, joins: Joins, made: int) -> int:
    """Make each part's shortest link, and number the new parts from 0."""
    of_point, _, partners, gaps = parts
    count = len(of_point) - made
    best, parents, numbers = np.full(count, -1), np.arange(count), np.empty(count, np.int64)
    for point in range(len(of_point)):
        if partners[point] >= 0 and (best[of_point[point]] < 0 or gaps[point] < gaps[best[of_point[point]]]):
            best[of_point[point]] = point
    for point in best:
        a, b = root(parents, of_point[point]), root(parents, of_point[partners[point]])
        if a != b:
            parents[max(a, b)] = min(a, b)
            joins.first[made], joins.second[made], joins.heights[made] = point, partners[point], gaps[point]
            made += 1
    fresh = 0
    for part in range(count):
        top = root(parents, part)
        numbers[part] = fresh if top == part else numbers[top]
        fresh += top == part
    for point in range(len(of_point)):
        of_point[point] = numbers[of_point[point]]
    return made


@kernel
def _prepare_round(tree: _Tree, parts: _Parts, count: int) -> Floats:
    """Mark the nodes that lie in one part, and give each part's shortest link among those still known."""
    of_point, of_node, partners, gaps = parts
    for node in range(len(of_node) - 1, 0, -1):
        if 2 * node < len(of_node):
            of_node[node] = of_node[2 * node] if of_node[2 * node] == of_node[2 * node + 1] else -1
        else:
            part = of_point[tree.spans[node, 0]]
            for point in range(tree.spans[node, 0], tree.spans[node, 1]):
                part = part if of_point[point] == part else -1
            of_node[node] = part
    shortest = np.full(count, np.inf)
    for point in range(len(of_point)):
        if partners[point] >= 0 and of_point[partners[point]] != of_point[point]:
            shortest[of_point[point]] = min(shortest[of_point[point]], gaps[point])
        else:
            partners[point] = -1
    return shortest

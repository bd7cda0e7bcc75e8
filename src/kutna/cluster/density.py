"""DBSCAN on arrays. No list of neighbours is ever held, so memory is linear whatever the radius."""

import numpy as np

from kutna.cluster.hierarchy.merges import root
from kutna.core.arrays import Floats, Ints, Mask
from kutna.core.kernel import inlined, kernel
from kutna.core.parallel import blocks, check_stop, parallel_map
from kutna.stats.distance_kernels import distances_to
from kutna.stats.proximity import Targets
from kutna.stats.space import Metric

_TILE = 64
_CELLS_A_BLOCK = 2**15


def core_distances(points: Floats, weights: Floats | None, min_points: int, metric: Metric) -> Floats:
    """The radius within which each point has `min_points` of weight, or infinity if there is not that much."""
    needed, enough = np.full(len(points), np.inf), min_points * (1 - 1e-12)
    if (len(points) if weights is None else weights.sum()) < enough:
        return needed
    targets = Targets(points, metric)

    def gather(rows: Ints, k: int) -> None:
        indices, found = np.zeros((len(rows), k), np.int64), np.full((len(rows), k), np.inf)
        targets.search(points[rows], indices, found)
        short = np.full(len(rows), k - 1) if weights is None else (weights[indices].cumsum(axis=1) < enough).sum(axis=1)
        needed[rows] = np.column_stack([found, needed[rows]])[np.arange(len(rows)), short]

    # Points near each other in the tree are searched together, which keeps it in the cache.
    waiting = np.arange(len(points)) if targets.tree is None else targets.tree.indices
    k = min_points if weights is None else int(np.ceil(min_points / weights.mean()))
    while len(waiting):
        k = min(k, len(points))
        parts = [(waiting[part], k) for part in blocks(len(waiting), max(1, _CELLS_A_BLOCK // max(k, 32)))]
        parallel_map(lambda part: gather(*part), parts)
        waiting, k = waiting[np.isinf(needed[waiting]) & (k < len(points))], 4 * k
    return needed


def dense_regions(points: Floats, radius: float, metric: Metric) -> Ints:
    """A number for each point, which it shares with those that it can reach by steps of at most `radius`."""
    parents, targets = np.arange(len(points)), Targets(points, metric)
    if not len(points):
        return parents
    if targets.code is None:
        for rows in targets.blocks(len(points)):
            near, others = np.nonzero(targets.measure(points[rows]) <= radius)
            _join_pairs(parents, near + rows.start, others.copy())
        return _roots(parents)

    # Where the distance is at least the difference on any one axis, tiles whose boxes lie far apart can be skipped.
    limit = {"euclidean": radius**2, "cosine": 2 * radius}.get(metric, radius)
    gap = {"euclidean": radius, "manhattan": radius, "chebyshev": radius, "cosine": limit**0.5}.get(metric, np.inf)
    order = parents.copy()
    if gap < np.inf:
        from scipy.spatial import KDTree

        order = KDTree(targets.prepared, leafsize=_TILE // 2, balanced_tree=False).indices
    ordered = targets.prepared[order]
    # The last tile is filled up with copies of the last point.
    tiles = np.pad(ordered, ((0, -len(points) % _TILE), (0, 0)), mode="edge").reshape(-1, _TILE, ordered.shape[1])
    tiles = np.ascontiguousarray(tiles.transpose(0, 2, 1))
    lows, highs, united = tiles.min(axis=2) - gap, tiles.max(axis=2), np.zeros(len(tiles), np.bool_)
    for part in blocks(len(tiles), 32):
        check_stop()
        _join_tiles(targets.code, ordered, tiles, lows, highs, limit, part.start, part.stop, united, parents)
    regions = np.empty_like(parents)
    regions[order] = _roots(parents)
    return regions


@kernel
def _join_tiles(
    code: int,
    points: Floats,
    tiles: Floats,
    lows: Floats,
    highs: Floats,
    limit: float,
    start: int,
    stop: int,
    united: Mask,
    parents: Ints,
) -> None:
    """Join the near points of each tile and those before it. A `united` tile has all its points in one region."""
    found = np.empty(_TILE)
    for tile in range(start, stop):
        first, end = tile * _TILE, min((tile + 1) * _TILE, len(points))
        for other in range(tile, -1, -1):
            if _apart(lows, highs, tile, other):
                continue
            offset = other * _TILE
            for row in range(first, end):
                if united[other] and root(parents, row) == root(parents, offset):
                    if united[tile]:
                        break
                    continue
                distances_to(code, points[row], tiles[other], found)
                for place in range(min(_TILE, row - offset)):
                    if found[place] <= limit:
                        _join(parents, row, offset + place)
            united[tile] = united[tile] or _is_one_region(parents, first, end)
            united[other] = united[other] or _is_one_region(parents, offset, min(offset + _TILE, len(points)))


@kernel
def _join_pairs(parents: Ints, first: Ints, second: Ints) -> None:
    for pair in range(len(first)):
        _join(parents, first[pair], second[pair])


@kernel
def _roots(parents: Ints) -> Ints:
    # A parent comes before its children, so its own root is already in place.
    for row in range(len(parents)):
        parents[row] = parents[parents[row]]
    return parents


@inlined
def _apart(lows: Floats, highs: Floats, tile: int, other: int) -> bool:
    for axis in range(lows.shape[1]):
        if lows[tile, axis] > highs[other, axis] or lows[other, axis] > highs[tile, axis]:
            return True
    return False


@inlined
def _is_one_region(parents: Ints, start: int, stop: int) -> bool:
    first = root(parents, start)
    while stop > start and root(parents, stop - 1) == first:
        stop -= 1
    return stop == start


@inlined
def _join(parents: Ints, row: int, other: int) -> None:
    first, second = root(parents, row), root(parents, other)
    parents[max(first, second)] = min(first, second)

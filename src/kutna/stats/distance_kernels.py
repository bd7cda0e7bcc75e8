"""The metrics themselves. Each measures one point against many, stored column by column so that loops vectorise."""

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.kernel import inlined, kernel

SQUARED, MANHATTAN, CHEBYSHEV, HAMMING, JACCARD, GOWER, DTW = range(7)


@kernel
def distances_to(code: int, point: Floats, columns: Floats, out: Floats) -> None:
    """Fill `out` with the distances from `point` to the first `len(out)` points in `columns` (dimensions by points)."""
    size = len(out)
    for other in range(size):
        out[other] = 0.0
    if code == SQUARED:
        _add_squares(point, columns, out)
    elif code == DTW:
        costs = np.empty(len(point) + 1)
        for other in range(size):
            out[other] = _warped(point, columns, other, costs)
    elif code in (JACCARD, GOWER):
        _shares(code, point, columns, out)
    else:
        for axis in range(len(point)):
            value, column = point[axis], columns[axis]
            if code == MANHATTAN:
                for other in range(size):
                    out[other] += abs(value - column[other])
            elif code == CHEBYSHEV:
                for other in range(size):
                    out[other] = max(out[other], abs(value - column[other]))
            else:
                for other in range(size):
                    out[other] += value != column[other]


@inlined
def _add_squares(point: Floats, columns: Floats, out: Floats) -> None:
    # Four axes at a time, since loading and storing `out` costs more than the arithmetic. They are added in
    # order, as SciPy adds them, so that distances which tie there tie here.
    whole = len(point) - len(point) % 4
    for axis in range(0, whole, 4):
        a, b, c, d = point[axis], point[axis + 1], point[axis + 2], point[axis + 3]
        first, second, third, fourth = columns[axis], columns[axis + 1], columns[axis + 2], columns[axis + 3]
        for other in range(len(out)):
            half = out[other] + (a - first[other]) ** 2 + (b - second[other]) ** 2
            out[other] = half + (c - third[other]) ** 2 + (d - fourth[other]) ** 2
    for axis in range(whole, len(point)):
        value, column = point[axis], columns[axis]
        for other in range(len(out)):
            out[other] += (value - column[other]) ** 2


@inlined
def _shares(code: int, point: Floats, columns: Floats, out: Floats) -> None:
    """The differences as a share of the items in either set (Jaccard), or of the values that both know (Gower)."""
    totals = np.zeros(len(out))
    for axis in range(len(point)):
        value, column = point[axis], columns[axis]
        if code == JACCARD:
            for other in range(len(out)):
                out[other] += abs(value - column[other])
                totals[other] += max(value, column[other])
        else:
            for other in range(len(out)):
                # Codes of different categories are at least 1 apart, so the cap serves them too.
                difference = abs(value - column[other])
                known = difference == difference
                out[other] += min(difference, 1.0) if known else 0.0
                totals[other] += known
    for other in range(len(out)):
        out[other] = out[other] / totals[other] if totals[other] else 1.0 * (code == GOWER)


@inlined
def _warped(point: Floats, columns: Floats, other: int, costs: Floats) -> float:
    """The least sum of absolute differences along any alignment of two series, skipping their gaps."""
    costs[0] = 0.0
    for step in range(1, len(costs)):
        costs[step] = np.inf
    for axis in range(len(point)):
        value = columns[axis, other]
        if value == value:
            diagonal, costs[0] = costs[0], np.inf
            for step in range(len(point)):
                above, cost = costs[step + 1], costs[step]
                if point[step] == point[step]:
                    cost = abs(value - point[step]) + min(diagonal, above, cost)
                diagonal, costs[step + 1] = above, cost
    return float(costs[len(point)])


@kernel
def fill_distances(code: int, queries: Floats, tiles: Floats, out: Floats) -> None:
    """`tiles` holds the points in groups that fit the cache, each stored column by column."""
    width = tiles.shape[2]
    for tile in range(len(tiles)):
        for query in range(len(queries)):
            distances_to(code, queries[query], tiles[tile], out[query][tile * width : (tile + 1) * width])


@kernel
def fill_nearest(code: int, queries: Floats, tiles: Floats, points: int, indices: Ints, distances: Floats) -> None:
    """Keep each query's nearest points in order, the earlier first in a tie. `distances` starts as infinity."""
    width, last = tiles.shape[2], indices.shape[1] - 1
    scratch = np.empty(width)
    for tile in range(len(tiles)):
        found = scratch[: min(width, points - tile * width)]
        for query in range(len(queries)):
            distances_to(code, queries[query], tiles[tile], found)
            worst, closer = distances[query, last], 0
            for other in range(len(found)):
                closer += found[other] < worst
            for other in range(len(found) if closer else 0):
                if found[other] < worst:
                    place = last
                    while place and distances[query, place - 1] > found[other]:
                        distances[query, place] = distances[query, place - 1]
                        indices[query, place] = indices[query, place - 1]
                        place -= 1
                    distances[query, place], indices[query, place] = found[other], tile * width + other
                    worst = distances[query, last]

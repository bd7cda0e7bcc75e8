"""One step of k-means on a part of the rows. Hamerly's bounds skip the rows that cannot have changed cluster."""

from typing import Any, NamedTuple

import numpy as np

from kutna.core.arrays import Array, Floats, Ints
from kutna.core.kernel import inlined, kernel, summing_kernel
from kutna.stats.distance_kernels import SQUARED, distances_to

_BATCH = 256
# Keeps the bounds on the safe side of rounding, so that a tie is always settled by measuring.
_MARGIN = 1 + 1e-9
_SINGLE_ROUNDING = 2.0**-24
# Single precision is trusted with squares between this and its inverse.
_LARGEST_SINGLE = 1e30


class Centres(NamedTuple):
    """The centres in the forms that a step needs."""

    code: int
    columns: Floats
    # For each centre: its last move, the largest move of any other, and half the distance to the nearest other.
    moved: Floats
    others_moved: Floats
    clearance: Floats
    # In the units of `roughen`: the centres times -2, and their squared lengths.
    scale: float
    factors: Array
    squares: Array


class Bounds(NamedTuple):
    """Each row's cluster (-1 at first), with bounds on its distance to that centre and to any other."""

    labels: Ints
    upper: Floats
    lower: Floats


@kernel
def prepared(code: int, rows: Floats, before: Floats, origin: Floats, scale: float) -> Centres:
    k, dimensions = rows.shape
    power = 0.5 if code == SQUARED else 1.0
    columns = np.empty((dimensions, k))
    moved, others_moved, clearance, apart = np.empty(k), np.zeros(k), np.empty(k), np.empty(k)
    for centre in range(k):
        moved[centre] = _distance(code, rows, centre, before, centre) ** power
        for axis in range(dimensions):
            columns[axis, centre] = rows[centre, axis]
    for centre in range(k):
        distances_to(code, rows[centre], columns, apart)
        least = np.inf
        for other in range(k):
            if other != centre:
                least, others_moved[centre] = min(least, apart[other]), max(others_moved[centre], moved[other])
        clearance[centre] = least**power / 2
    rough = np.empty((k, dimensions + 1), np.float32)
    roughen(rows, origin, scale, rough)
    factors, squares = np.empty((k, dimensions), np.float32), np.empty(k, np.float32)
    for centre in range(k):
        squares[centre] = rough[centre, dimensions]
        for axis in range(dimensions):
            factors[centre, axis] = -2 * rough[centre, axis]
    return Centres(code, columns, moved, others_moved, clearance, scale, factors, squares)


@summing_kernel
def roughen(points: Floats, origin: Floats, scale: float, rough: Array) -> None:
    """Fill `rough` with (points - origin) * scale in single precision, each row followed by its squared length."""
    for row in range(len(points)):
        total = 0.0
        for axis in range(len(origin)):
            value = (points[row, axis] - origin[axis]) * scale
            rough[row, axis] = value
            total += value * value
        rough[row, len(origin)] = total


@summing_kernel
def reassign(points: Floats, rough: Array, weights: Floats, bounds: Bounds, centres: Centres, changes: Floats) -> int:
    """Move each row to its nearest centre, and count those that moved.

    `changes` gets what each cluster gained: the weighted sum of the points, then their weight, then their number.
    """
    labels, upper, lower = bounds
    dimensions, moves = points.shape[1], 0
    doubtful = _doubtful(bounds, centres)
    batch = np.empty((_BATCH, dimensions), np.float32)
    found, exact = np.full(_BATCH, -1, np.int32), np.empty(len(changes))
    for start in range(0, len(doubtful), _BATCH):
        rows = doubtful[start : start + _BATCH]
        if centres.code == SQUARED:
            _rough_nearest(rough, rows, bounds, centres, batch[: len(rows)], found)
        for index in range(len(rows)):
            row, new = rows[index], np.int64(found[index])
            if new < 0:
                distances_to(centres.code, points[row], centres.columns, exact)
                new = exact.argmin()
                least, exact[new] = exact[new], np.inf
                power = 0.5 if centres.code == SQUARED else 1.0
                upper[row], lower[row] = least**power, exact.min() ** power
            old, weight = labels[row], weights[row]
            if new != old:
                labels[row] = new
                moves += 1
                _add(changes, new, points, row, weight, 1.0)
                if old >= 0:
                    _add(changes, old, points, row, -weight, -1.0)
    return moves


@summing_kernel
def _doubtful(bounds: Bounds, centres: Centres) -> Ints:
    """Loosen the bounds by the centres' moves, and give the rows that may now be nearer to another centre."""
    labels, upper, lower = bounds
    moved, others_moved, clearance = centres.moved, centres.others_moved, centres.clearance
    doubts, rows, size = np.empty(len(labels), np.uint8), np.empty(len(labels), np.uint32), np.uint64(0)
    # Two loops with no branch are several times faster than one that decides.
    for row in range(len(labels)):
        own = np.uint32(max(labels[row], 0))
        near, far = upper[row] + moved[own], lower[row] - others_moved[own]
        upper[row], lower[row] = near, far
        doubts[row] = (near * _MARGIN >= far) & (near * _MARGIN >= clearance[own])
    for row in range(len(labels)):
        rows[size] = row
        size += doubts[row]
    return rows[:size]


@summing_kernel
def _rough_nearest(rough: Array, rows: Ints, bounds: Bounds, centres: Centres, batch: Array, found: Ints) -> None:
    """Find the nearest centres by a single-precision product, or give -1 where its rounding could have decided."""
    size, dimensions = batch.shape
    unit, upper, lower = 1 / centres.scale, bounds.upper, bounds.lower
    squares = np.empty(size)
    for index in range(size):
        row = rows[index]
        for axis in range(dimensions):
            batch[index, axis] = rough[row, axis]
        squares[index] = rough[row, np.uint64(dimensions)]
    products = np.dot(centres.factors, batch.T)
    best, second = np.full(size, np.inf, np.float32), np.full(size, np.inf, np.float32)
    for centre in range(len(products)):
        square, number = centres.squares[centre], np.int32(centre)
        for index in range(size):
            score, least, runner_up = square + products[centre, index], best[index], second[index]
            worse = least if score < least else score
            found[index] = number if score < least else found[index]
            best[index] = score if score < least else least
            second[index] = worse if worse < runner_up else runner_up
    rounding, longest = (dimensions + 12) * _SINGLE_ROUNDING, np.float64(centres.squares.max())
    nears, fars = np.empty(size), np.empty(size)
    for index in range(size):
        square = squares[index]
        near, far = square + best[index], min(square + second[index], _LARGEST_SINGLE)
        # A centre's squared length is also at most twice the row's plus twice their squared distance.
        near += rounding * (square + min(longest, 2.1 * (square + abs(near)))) + 1 / _LARGEST_SINGLE
        far -= rounding * (square + min(longest, 2.1 * (square + abs(far)))) + 1 / _LARGEST_SINGLE
        nears[index], fars[index] = np.sqrt(near) * unit, np.sqrt(far) * unit
        found[index] = found[index] if (near < far) & (square < _LARGEST_SINGLE) else -1
    for index in range(size):
        upper[rows[index]], lower[rows[index]] = nears[index], fars[index]


@summing_kernel
def own_distances(code: int, points: Floats, labels: Ints, centres: Floats) -> Floats:
    """Each row's squared or Manhattan distance to its own centre."""
    found = np.empty(len(points))
    for row in range(len(points)):
        found[row] = _distance(code, points, row, centres, labels[row])
    return found


@kernel
def totals(points: Floats, weights: Floats, labels: Ints, clusters: int) -> Floats:
    """What the `changes` of `reassign` add up to, free of the rounding that they gather."""
    sums = np.zeros((clusters, points.shape[1] + 2))
    for row in range(len(points)):
        _add(sums, labels[row], points, row, weights[row], 1.0)
    return sums


@inlined
def _distance(code: int, points: Floats, row: int, centres: Floats, centre: Any) -> float:
    total = 0.0
    if code == SQUARED:
        for axis in range(points.shape[1]):
            total += (points[row, axis] - centres[centre, axis]) ** 2
    else:
        for axis in range(points.shape[1]):
            total += abs(points[row, axis] - centres[centre, axis])
    return total


@inlined
def _add(sums: Floats, cluster: Any, points: Floats, row: int, weight: float, number: float) -> None:
    dimensions = points.shape[1]
    for axis in range(dimensions):
        sums[cluster, axis] += weight * points[row, axis]
    sums[cluster, dimensions] += weight
    sums[cluster, dimensions + 1] += number

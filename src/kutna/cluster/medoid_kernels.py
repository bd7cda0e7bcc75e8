"""FasterPAM: one pass over the rows prices the swap of a candidate for every medoid at once."""

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.kernel import kernel


@kernel
def swap_medoids(distances: Floats, weights: Floats, medoids: Ints, max_passes: int) -> float:
    """Improve `medoids` in place until no single swap lowers the cost, and give that cost."""
    size, k = len(distances), len(medoids)
    owner, near, second = np.empty(size, np.int64), np.empty(size), np.empty(size)
    losses, changes = np.empty(k), np.empty(k)
    # With one medoid, a row's second choice is a stand-in that is no nearer than any row.
    farthest = distances.max() if k == 1 else np.inf
    cost, unchanged = _settle(distances, weights, medoids, farthest, owner, near, second, losses), 0
    for step in range(max_passes * size):
        candidate, gain = step % size, 0.0
        for medoid in range(k):
            changes[medoid] = losses[medoid]
        for row in range(size):
            distance = distances[candidate, row]
            if distance < near[row]:
                gain += weights[row] * (near[row] - distance)
                changes[owner[row]] += weights[row] * (near[row] - second[row])
            elif distance < second[row]:
                changes[owner[row]] += weights[row] * (distance - second[row])
        leaving = changes.argmin()
        unchanged += 1
        if gain - changes[leaving] > 1e-10 * (cost + losses[leaving]):
            medoids[leaving] = candidate
            cost, unchanged = _settle(distances, weights, medoids, farthest, owner, near, second, losses), 0
        if unchanged == size:
            break
    return cost


@kernel
def _settle(
    distances: Floats,
    weights: Floats,
    medoids: Ints,
    farthest: float,
    owner: Ints,
    near: Floats,
    second: Floats,
    losses: Floats,
) -> float:
    """Find each row's two nearest medoids, and what losing each medoid would add to the cost, which it gives."""
    for row in range(len(near)):
        owner[row], near[row], second[row] = 0, distances[medoids[0], row], farthest
    losses[0] = cost = 0.0
    for medoid in range(1, len(medoids)):
        losses[medoid], from_medoid = 0.0, distances[medoids[medoid]]
        for row in range(len(near)):
            distance = from_medoid[row]
            owner[row] = medoid if distance < near[row] else owner[row]
            second[row] = min(second[row], max(near[row], distance))
            near[row] = min(near[row], distance)
    for row in range(len(near)):
        losses[owner[row]] += weights[row] * (second[row] - near[row])
        cost += weights[row] * near[row]
    return cost

"""How far each cluster can be trusted: whether it comes back in reruns, and whether the rows thin out around it."""

import numpy as np

from kutna.cluster.clustering import recluster
from kutna.cluster.coordinates import scaled
from kutna.cluster.membership import Membership
from kutna.cluster.tendency import valleys
from kutna.core.arrays import Floats, Ints
from kutna.core.model import Model
from kutna.core.parallel import parallel_map
from kutna.core.sampling import sample
from kutna.stats.proximity import pairwise, unit_rows
from kutna.stats.space import VectorSpace

MOST_TESTED_ROWS = 1500
_SCALED_DIMENSIONS = 10


def coordinates(members: Membership, rows: Ints) -> Floats:
    """Points between which straight lines and means make sense."""
    points, space = members.points[rows], members.space
    if not isinstance(space, VectorSpace):
        return scaled(pairwise(points, points, space.metric), _SCALED_DIMENSIONS)
    return unit_rows(points) if space.metric == "cosine" else points


def dips(members: Membership, seed: int) -> Floats:
    """Each cluster's shallowest valley, or NaN if it is not in the sample or has no neighbour."""
    rows, found = _tested_rows(members, seed), np.full(members.clusters, np.nan)
    if len(present := np.unique(members.labels[rows])) > 1:
        found[present] = valleys(coordinates(members, rows), members.labels[rows], members.weights[rows])
    return found


def stabilities(model: Model, members: Membership, reruns: int, seed: int) -> Floats:
    """Each cluster's mean Jaccard overlap with the likest cluster of reruns on half of the rows (Hennig, 2007)."""
    rows = _tested_rows(members, seed)
    table, labels, weights = members.table.take(rows), members.labels[rows], members.weights[rows]
    sizes = np.bincount(labels, weights, members.clusters)[:, None]

    def overlaps(run: int) -> Floats:
        half = table.take(sample(len(table), max(members.clusters, len(table) // 2), seed + run))
        again = recluster(model, half, seed + run).labels(table)
        shared = np.zeros((members.clusters, max(again.max(), 0) + 2))
        np.add.at(shared, (labels, again), weights)
        shared = shared[:, :-1]  # The last column took the noise.
        return np.asarray((shared / np.maximum(sizes + shared.sum(axis=0) - shared, 1e-300)).max(axis=1))

    return np.where(sizes[:, 0] > 0, np.mean(parallel_map(overlaps, range(1, reruns + 1)), axis=0), np.nan)


def _tested_rows(members: Membership, seed: int) -> Ints:
    rows = np.flatnonzero((members.labels >= 0) & (members.weights > 0))
    return rows[sample(len(rows), MOST_TESTED_ROWS, seed)]

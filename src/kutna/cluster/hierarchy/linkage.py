"""The five classic linkages on arrays: which algorithm each one gets."""

import numpy as np

from kutna.cluster.hierarchy.boruvka import boruvka_joins
from kutna.cluster.hierarchy.centres import centre_joins
from kutna.cluster.hierarchy.chain import bytes_needed, chain_joins
from kutna.cluster.hierarchy.merges import Joins
from kutna.cluster.hierarchy.prim import prim_joins
from kutna.core.arrays import Floats
from kutna.core.memory import budget
from kutna.stats.proximity import Targets
from kutna.stats.space import Metric

# Where merges tie, the tree depends on the order and the rounding of the sums. Up to this many rows, Ward and centroid
# linkage then repeat SciPy's, at the price of memory that grows with the square of the rows.
MOST_ROWS_WITH_SCIPY_TIES = 10_000


def keeps_distances(linkage: str, metric: Metric) -> bool:
    return linkage in ("complete", "average") or metric == "levenshtein"


def suits_a_tree(leaves: int, width: int, metric: Metric) -> bool:
    """Whether there are enough points for their columns that a k-d tree beats measuring all pairs."""
    return metric in ("euclidean", "cosine") and leaves > 60 * 2 ** min(width, 40)


def classic_joins(points: Floats, weights: Floats, metric: Metric, linkage: str) -> Joins:
    """The joins in their order."""
    if keeps_distances(linkage, metric):
        return chain_joins(points, weights, metric, linkage)
    if linkage == "single":
        targets = Targets(points, metric)
        by_tree = suits_a_tree(len(points), points.shape[1], metric)
        joins = boruvka_joins(targets.prepared) if by_tree else prim_joins(targets)
        targets.finish(joins.heights)
        return joins.rising()
    small = len(points) <= MOST_ROWS_WITH_SCIPY_TIES and 2 * bytes_needed(len(points), metric) <= budget()
    found = centre_joins(points, weights, linkage == "ward", stop_at_tie=small and bool((weights == 1).all()))
    if found is not None:
        return found
    return chain_joins(points, weights, metric, linkage) if linkage == "ward" else _scipy_centroid(points)


def _scipy_centroid(points: Floats) -> Joins:
    from scipy.cluster.hierarchy import linkage

    matrix = linkage(points, "centroid")
    leaf_in = list(range(len(points)))
    for left in matrix[:, 0].astype(int).tolist():
        leaf_in.append(leaf_in[left])
    first, second = np.array(leaf_in)[matrix[:, :2].T.astype(int, order="C")]
    return Joins(first, second, matrix[:, 2].copy())

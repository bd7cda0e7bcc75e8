"""`hierarchical`: agglomerative clustering."""

import math
from typing import Annotated, Literal

from annotated_types import Ge

from kutna.cluster.clustering import Points
from kutna.cluster.hierarchy.chain import bytes_needed
from kutna.cluster.hierarchy.density import density_joins
from kutna.cluster.hierarchy.leaves import Leaves
from kutna.cluster.hierarchy.linkage import classic_joins, keeps_distances, suits_a_tree
from kutna.cluster.hierarchy.merges import Joins, Merges
from kutna.cluster.hierarchy.model import Hierarchy, require_one_cut
from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.operator import model_operator
from kutna.core.settings import Count, NonNegative, Positive, Seed
from kutna.core.streaming.passes import in_memory
from kutna.core.table import Table
from kutna.core.words import quoted
from kutna.stats.space import Metric

Linkage = Literal["ward", "single", "complete", "average", "centroid", "density", "two_stage"]

_BY_DENSITY = ("density", "two_stage")
_METRICS_ON_PARTS = ("euclidean", "cosine", "chebyshev")
_MOST_EXACT_ROWS = 200_000


@model_operator
def hierarchical(
    table: Table,
    k: Count | None = None,
    *,
    linkage: Linkage = "ward",
    metric: Metric = "euclidean",
    height: NonNegative | None = None,
    precluster: Annotated[int, Ge(0)] | None = None,
    neighbors: Count = 10,
    radius: Positive | None = None,
    columns: Columns | None = None,
    seed: Seed = 0,
) -> Hierarchy:
    """Merge the rows into a tree of ever larger clusters, and draw its dendrogram.

    The frame is SciPy's linkage matrix: a row for each merge, with `left`, `right`, `height` and `size`. The n leaves
    are numbered from 0, and merge i makes node n + i. The tree is cut once to describe its clusters, and `apply` gives
    a new row the cluster of its nearest leaf. `cut` cuts it elsewhere with no refitting.

    Columns are not rescaled. Nominal columns and missing values are treated as in `distances`, and a finding says how.
    Weights count as repeats of their rows, except that `neighbors` counts each row once.

    Args:
        table: The rows.
        k: The number of clusters to cut it into. With neither this nor `height`, it is cut at the widest gap between
            the last ten merges, or into its modal clusters or separate trees.
        linkage: How far apart two clusters are. `ward` merges those that add least to the sum of squares, and its
            height is the root of twice that rise. `single`, `complete` and `average` take the least, greatest and mean
            distance between their rows, and `centroid` that between their centres. `density` joins adjacent rows where
            they are densest first, and finds clusters of any shape; parts that are never adjacent stay separate trees,
            joined at a missing height. `two_stage` also keeps two clusters of `neighbors` rows or more apart until all
            smaller ones are absorbed, which leaves a cluster for each mode.
        metric: The distance between rows. `ward` and `centroid` need `euclidean`. The density linkages also take
            `manhattan` and `chebyshev`.
        height: The height to cut it at, in place of `k`.
        precluster: First gather the rows into this many clusters by k-means, and merge those by their sizes. 0 never
            does. By default, 1,000 are used, and reported, if the exact method would not fit in memory or would have to
            compare all pairs of more than 200,000 rows.
        neighbors: For the density linkages, each row's sphere reaches this many other rows. Two rows are adjacent if
            either sphere holds the other.
        radius: For the density linkages, one radius for all spheres.
        columns: The columns to cluster by. By default, all features.
        seed: Fixes the preclusters.

    Examples:
        >>> kt.hierarchical(pl.DataFrame({"x": [0, 1, 5, 7]}), linkage="complete").frame.rows()
        [(0, 1, 1.0, 2), (2, 3, 2.0, 2), (4, 5, 7.0, 4)]
    """
    require_one_cut(k, height)
    _require_fit(linkage, metric, radius)
    if metric not in _METRICS_ON_PARTS:
        table = in_memory(table, f"The metric {metric}", quoted(_METRICS_ON_PARTS, last="or"))
    rows = Points.of(table, metric, columns, on_parts=True)
    bytes_a_pair = bytes_needed(1, metric) if keeps_distances(linkage, metric) else 0
    by_tree = linkage == "single" and suits_a_tree(_MOST_EXACT_ROWS, rows.cloud.dimensions, metric)
    leaves = Leaves.of(rows, precluster, bytes_a_pair, math.inf if by_tree else _MOST_EXACT_ROWS, seed)

    modes, notes = None, []
    if len(leaves.points) == 1:
        joins = Joins.blank(0)
    elif linkage in _BY_DENSITY:
        found = density_joins(leaves.points, leaves.weights, metric, neighbors, radius, linkage == "two_stage")
        joins, modes, notes = found.joins, found.modes, found.notes
    else:
        joins = classic_joins(leaves.points, leaves.weights, metric, linkage)
    return Hierarchy.uncut(rows, leaves, linkage, Merges.of(joins, leaves.weights), modes, *notes).cut(k, height)


def _require_fit(linkage: Linkage, metric: Metric, radius: float | None) -> None:
    if radius is not None and linkage not in _BY_DENSITY:
        raise KutnaError(f"The {linkage} linkage has no radius. Leave it out, or use the linkage 'density'.")
    if linkage in ("ward", "centroid"):
        allowed, reason = ["euclidean"], "works on the clusters' centres"
    elif linkage in _BY_DENSITY:
        allowed, reason = ["euclidean", "manhattan", "chebyshev"], "measures the volume of spheres"
    else:
        return
    if metric not in allowed:
        raise KutnaError(
            f"The {linkage} linkage {reason}, so it needs the metric {quoted(allowed, last='or')}, not {metric!r}. "
            f"For {metric!r}, use the linkage 'average', 'complete' or 'single'."
        )

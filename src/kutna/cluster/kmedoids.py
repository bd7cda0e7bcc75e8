"""`kmedoids`: groups of rows around k of the rows themselves, by any metric."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.cluster.clustering import CentredClustering, Points, by_size, distinct_rows, fewer_clusters
from kutna.cluster.medoid_kernels import swap_medoids
from kutna.cluster.membership import CLUSTER, Membership
from kutna.cluster.seeding import spread_out
from kutna.core.arrays import Floats, Ints
from kutna.core.columns import Columns
from kutna.core.memory import budget
from kutna.core.operator import model_operator
from kutna.core.parallel import parallel_map
from kutna.core.result import Result
from kutna.core.sampling import sample
from kutna.core.settings import Count, Seed
from kutna.core.table import Table, free_name
from kutna.core.words import count, number
from kutna.stats.proximity import nearest, pairwise
from kutna.stats.space import Metric


@dataclass(frozen=True)
class Medoids(CentredClustering):
    """`rows` are the medoids as the table had them."""

    rows: pl.DataFrame
    cost: float
    notes: tuple[str, ...]

    def report(self, members: Membership | None) -> Result:
        numbers = pl.Series(free_name(CLUSTER, self.rows.columns), range(len(self.rows)))
        finding = (
            f"k-medoids found {count(len(self.rows), 'cluster')}, each around one of its rows. "
            f"The {self.space.metric} distances to those rows add up to {number(self.cost, 4)}."
        )
        frame = pl.DataFrame([numbers, *self.rows])
        return Result(frame, metrics={"cost": self.cost}, findings=[finding, *self.notes])


@model_operator
def kmedoids(
    table: Table,
    k: Count = 3,
    *,
    metric: Metric = "euclidean",
    restarts: Count = 5,
    max_iterations: Count = 100,
    sample_size: Count = 4000,
    columns: Columns | None = None,
    seed: Seed = 0,
) -> Medoids:
    """Group the rows around k of the rows themselves, the medoids.

    It takes any metric, and outliers sway it less than `kmeans`. Medoids are swapped for other rows until no swap
    lowers the `cost`, the sum of the distances to them (FasterPAM, by Schubert and Rousseeuw). The frame holds the
    medoids. Nominal columns and missing values are treated as in `distances`, and weights count as repeats of their
    rows. Clusters are numbered from the largest.

    Args:
        table: The rows.
        k: The number of clusters.
        metric: One of the metrics of `distances`. `gower` suits columns of mixed types and units.
        restarts: How many starts to try. The one that ends with the least cost is kept.
        max_iterations: The most passes over the rows from one start.
        sample_size: With more rows than this, each start searches a sample that holds the best medoids so far.
        columns: The columns to cluster by. By default, all features that the metric can use.
        seed: Fixes the starts and samples.

    Examples:
        >>> kt.kmedoids(pl.DataFrame({"x": [1, 2, 4, 20, 21, 30]}), k=2).frame["x"].to_list()
        [2, 21]
    """
    rows = Points.of(table, metric, columns)
    points, weights = rows.points, rows.repeats
    medoids, notes = distinct_rows(points, k + 1), []
    size = max(min(sample_size, int((budget() / 16) ** 0.5)), 2 * k)
    if len(medoids) > k and len(points) <= size:
        medoids = _best_medoids(points, weights, k, metric, max_iterations, [[seed, n] for n in range(restarts)])
    elif len(medoids) > k:
        medoids = _from_samples(rows, k, size, restarts, max_iterations, seed)
        notes = [f"The medoids were sought in {count(restarts, 'sample')} of {size:,} rows, and judged on all rows."]
    medoids = medoids[by_size(nearest(points, points[medoids], metric)[0][:, 0], weights)]
    labels, found = (side[:, 0] for side in nearest(points, points[medoids], metric))
    return Medoids(
        rows.space,
        np.bincount(labels, weights, len(medoids)),
        points[medoids],
        rows.table.keep(rows.space.columns).take(medoids).frame,
        float((weights * found).sum()),
        (*fewer_clusters(len(medoids), k, distinct=True), *notes),
    )


def _best_medoids(
    points: Floats, weights: Floats, k: int, metric: Metric, max_iterations: int, seeds: list[list[int]]
) -> Ints:
    distances = pairwise(points, points, metric)

    def run(seed: list[int]) -> tuple[float, Ints]:
        medoids = spread_out(points, weights, k, metric, np.random.default_rng(seed))
        return swap_medoids(distances, weights, medoids, max_iterations), medoids

    return min(parallel_map(run, seeds), key=lambda outcome: outcome[0])[1]


def _from_samples(rows: Points, k: int, size: int, restarts: int, max_iterations: int, seed: int) -> Ints:
    points, weights, metric = rows.points, rows.repeats, rows.space.metric
    # The first medoids are spread over all rows, so that a small group that lies apart is not missed.
    best, least = spread_out(points, weights, k, metric, np.random.default_rng(seed)), np.inf
    for restart in range(restarts):
        chosen = np.union1d(sample(len(points), size, seed + restart), best)
        labels = nearest(points, points[best], metric)[0][:, 0]
        # The sampled rows of each cluster stand for all of it.
        totals, sampled = (np.bincount(labels[part], weights[part], k) for part in (slice(None), chosen))
        stands_for = weights[chosen] * totals[labels[chosen]] / sampled[labels[chosen]]
        medoids = chosen[_best_medoids(points[chosen], stands_for, k, metric, max_iterations, [[seed, restart]])]
        cost = (weights * nearest(points, points[medoids], metric)[1][:, 0]).sum()
        if cost < least:
            best, least = medoids, cost
    return best

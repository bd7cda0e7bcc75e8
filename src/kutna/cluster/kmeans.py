"""`kmeans`: groups of rows around k centres."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from kutna.cluster.clustering import CentredClustering, Points, fewer_clusters
from kutna.cluster.lloyd import MeansMetric, Partition, k_means
from kutna.cluster.membership import Membership, whole
from kutna.cluster.seeding import Init
from kutna.cluster.sparse_lloyd import sparse_k_means
from kutna.core.arrays import Floats
from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.operator import model_operator
from kutna.core.result import Result
from kutna.core.settings import Count, NonNegative, Seed
from kutna.core.streaming.passes import in_memory, total_of
from kutna.core.table import Table, free_name
from kutna.core.vectors import vectors_in
from kutna.core.words import count, number, percent, quoted
from kutna.stats.proximity import nearest, pairwise
from kutna.stats.space import SparseSpace, VectorSpace
from kutna.stats.sparse_points import mean_point

Start = Init | list[list[float]] | list[float]

_DEFAULT_K = 3
_MOST_TRACED_ROWS = 200
_INERTIA = {"euclidean": "squared distances", "cosine": "cosine distances", "manhattan": "Manhattan distances"}


@dataclass(frozen=True)
class Means(CentredClustering):
    """`history` holds the first centres and those after each iteration, if they were traced."""

    inertia: float
    iterations: int
    converged: bool
    history: Floats
    notes: tuple[str, ...]

    @property
    def describes_each_row(self) -> bool:
        return len(self.history) > 0

    def report(self, members: Membership | None) -> Result:
        metrics = {"inertia": self.inertia, "iterations": self.iterations, "converged": self.converged}
        finding = (
            f"k-means found {count(len(self.centres), 'cluster')} in {count(self.iterations, 'iteration')}. "
            f"The inertia, the sum of {_INERTIA[self.space.metric]} to the centres, is {number(self.inertia, 4)}."
        )
        if members and self.space.metric == "euclidean" and len(self.centres) > 1:
            metrics["explained"] = 1 - self.inertia / (_variation(members) or 1)
            finding += f" The clusters account for {percent(max(metrics['explained'], 0))} of the variance."
        findings = [*self.notes, finding]
        if not self.converged:
            findings.append(
                "The centres were still moving at the last iteration. Raise max_iterations to let them settle."
            )
        tables = self._working(members) if members and len(self.history) else {}
        return Result(self.centre_frame(), metrics=metrics, findings=findings, tables=tables)

    def _working(self, members: Membership) -> dict[str, pl.DataFrame]:
        """The centres at the start and after each iteration, with the rows that are nearest to them."""
        shown = np.arange(min(len(members.points), _MOST_TRACED_ROWS))
        steps, assignments = [], {"row": members.names(shown)}
        for iteration, centres in enumerate(self.history):
            labels, found = (side[:, 0] for side in nearest(members.points, centres, self.space.metric))
            costs = members.weights * found ** (2 if self.space.metric == "euclidean" else 1)
            frame = self.centre_frame(centres)
            figures = {
                "rows": whole(np.bincount(labels, members.weights, len(centres))),
                "inertia": np.bincount(labels, costs, len(centres)),
            }
            frame = frame.hstack([pl.Series(free_name(name, frame.columns), v) for name, v in figures.items()])
            steps.append(frame.insert_column(0, pl.lit(iteration).alias(free_name("iteration", frame.columns))))
            assignments[f"after {iteration}" if iteration else "at the start"] = pl.Series(labels[shown])
        return {"Iterations": pl.concat(steps, how="vertical_relaxed"), "Nearest centres": pl.DataFrame(assignments)}


def _variation(members: Membership) -> float:
    """The sum of all the rows' squared distances from their mean."""

    def about(middle: Floats, points: Floats, weights: Floats | None) -> float:
        squares = pairwise(points, middle[None])[:, 0] ** 2
        return float(squares.sum() if weights is None else weights @ squares)

    space = members.space
    if members.true_sizes is None or members.source is None or not isinstance(space, VectorSpace):
        return about(mean_point(members.points, members.weights), members.points, members.weights)
    middle = space.design.means / space.units
    return total_of(members.source, lambda part: about(middle, space.points(part), part.weights()))


@model_operator
def kmeans(
    table: Table,
    k: Count | None = None,
    *,
    init: Start = "k-means++",
    metric: MeansMetric = "euclidean",
    restarts: Count = 10,
    max_iterations: Count = 300,
    tolerance: NonNegative = 1e-4,
    columns: Columns | None = None,
    seed: Seed = 0,
    trace: bool = False,
) -> Means:
    """Group the rows around k centres.

    The frame holds the centres in the units of the table it was given, and the findings describe each cluster in the
    original units. Columns are not rescaled. Each category counts as a 0/1 column, a missing or infinite value as the
    column's mean, and weights as repeats of their rows. Clusters are numbered from the largest, unless `init` gives
    the centres. With fewer than k distinct rows, each becomes a cluster.

    A vector column stays sparse, unless the metric is `manhattan`, or centres are given, or it is traced. The frame
    then shows each centre's ten heaviest terms, and the findings name the terms that set each cluster apart.

    Args:
        table: The rows.
        k: The number of clusters. By default 3, or as many as the centres in `init`.
        init: How to start. `k-means++` draws rows that lie far apart, and `random` any rows. Or give the centres, each
            as a list with a number for each column of the frame but `cluster`.
        metric: `euclidean` centres are means, `cosine` ones are mean directions, and `manhattan` ones are medians.
        restarts: How many starts to try. The one that ends with the least inertia is kept.
        max_iterations: The most iterations from one start.
        tolerance: Stop once the centres' squared moves add up to this share of a column's mean variance. At 0, it runs
            until no row changes cluster.
        columns: The columns to cluster by. By default, all features.
        seed: Fixes the starts.
        trace: Show each iteration's centres, and the nearest one for each of the first 200 rows.

    Examples:
        >>> kt.kmeans(pl.DataFrame({"x": [1, 2, 3, 10, 12]}), k=2).frame["x"].to_list()
        [2.0, 11.0]
    """
    if metric == "manhattan":
        table = in_memory(table, "The metric manhattan", "euclidean or cosine")
    if trace or vectors_in(table, table.pick(columns)):
        table = in_memory(table, "The setting trace" if trace else "A vector column")
    rows = Points.of(table, metric, columns, sparse=isinstance(init, str) and not trace, on_parts=True)
    start, k = start_and_k(init, k, rows)
    method: Callable[..., Partition] = (
        partial(sparse_k_means, rows.points, k, rows.weights)
        if isinstance(rows.space, SparseSpace)
        else partial(k_means, rows.cloud, k, trace=trace)
    )
    found = method(
        metric=metric, init=start, restarts=restarts, max_iterations=max_iterations, tolerance=tolerance, seed=seed
    )
    notes = fewer_clusters(len(found.centres), k, distinct=not found.iterations)
    return Means(
        rows.space,
        found.sizes,
        found.centres,
        found.inertia,
        found.iterations,
        found.converged,
        found.history,
        tuple(notes),
    )


def start_and_k(init: Start, k: int | None, rows: Points) -> tuple[Init | Floats, int]:
    if isinstance(init, str):
        return init, k or _DEFAULT_K
    k = k or len(init) or _DEFAULT_K
    return given_centres(init, k, rows, "k"), k


def given_centres(init: list[list[float]] | list[float], wanted: int, rows: Points, what: str) -> Floats:
    """The centres that a user gave, as points. `what` names the setting that says how many are `wanted`."""
    assert isinstance(rows.space, VectorSpace)
    names = rows.space.design.names
    centres = [np.atleast_1d(centre) for centre in init]
    if len(centres) != wanted:
        raise KutnaError(f"init holds {count(len(centres), 'centre')}, but {what} is {wanted}. Give one for each.")
    for place, centre in enumerate(centres, 1):
        if len(centre) != len(names):
            raise KutnaError(
                f"Centre {place} of init has {count(len(centre), 'number')}, but needs {len(names)}: "
                f"one for each of {quoted(names, limit=12)}."
            )
    return np.asarray(np.array(centres, np.float64) / rows.space.units)

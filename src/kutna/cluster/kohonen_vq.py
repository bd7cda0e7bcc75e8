"""`kohonen_vq`: centres that learn from one row at a time."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Gt, Le

from kutna.cluster.clustering import CentredClustering, Points, by_size, distinct_rows, fewer_clusters
from kutna.cluster.kmeans import Start, start_and_k
from kutna.cluster.kohonen import Grid, Schedule, train_online
from kutna.cluster.membership import Membership
from kutna.cluster.seeding import Seeder
from kutna.core.columns import Columns
from kutna.core.operator import model_operator
from kutna.core.result import Result
from kutna.core.settings import Count, Seed
from kutna.core.table import Table
from kutna.core.words import count, number
from kutna.stats.proximity import nearest

LearningRate = Annotated[float, Gt(0), Le(1)]


@dataclass(frozen=True)
class Codebook(CentredClustering):
    quantization_error: float
    inertia: float
    notes: tuple[str, ...]

    def report(self, members: Membership | None) -> Result:
        finding = (
            f"Vector quantisation placed {count(len(self.centres), 'centre')}. "
            f"A row is {number(self.quantization_error)} from its own on average."
        )
        metrics = {"quantization_error": self.quantization_error, "inertia": self.inertia}
        return Result(self.centre_frame(), metrics=metrics, findings=[*self.notes, finding])


@model_operator
def kohonen_vq(
    table: Table,
    k: Count | None = None,
    *,
    epochs: Count = 20,
    learning_rate: LearningRate = 0.1,
    init: Start = "k-means++",
    shuffle: bool = True,
    columns: Columns | None = None,
    seed: Seed = 0,
) -> Codebook:
    """Place k centres by Kohonen's vector quantisation.

    For each row x in turn, the nearest centre moves by L (x - centre). L falls in a straight line from `learning_rate`
    to zero over the training. The frame holds the centres, and one that ends with no rows is dropped. Each category
    counts as a 0/1 column, and a missing or infinite value as the column's mean. A row with twice the mean weight pulls
    as far as two rows would.

    Args:
        table: The rows.
        k: The number of centres. By default 3, or as many as `init` gives.
        epochs: How many times each row is shown.
        learning_rate: The first value of L.
        init: `k-means++`, `random`, or the first centres, as in `kmeans`.
        shuffle: Show the rows in a new random order in each epoch. Otherwise they come in the table's order.
        columns: The columns to cluster by. By default, all features.
        seed: Fixes the start and the orders.

    Examples:
        >>> rows = pl.DataFrame({"x": [2, 8]})
        >>> kt.kohonen_vq(rows, init=[0, 10], epochs=1, learning_rate=0.5, shuffle=False).frame["x"].to_list()
        [1.0, 9.5]
    """
    rows = Points.of(table, "euclidean", columns)
    points, weights = rows.points, rows.repeats
    start, k = start_and_k(init, k, rows)
    distinct = distinct_rows(points, k)
    if not isinstance(start, str):
        centres = start
    elif len(distinct) < k:
        centres = points[distinct]
    else:
        centres = Seeder(rows.cloud, rows.cloud.passes(len(points)), k, start, "euclidean", seed).draw([0])[0]
    random = np.random.default_rng(seed) if shuffle else None
    centres = train_online(
        points, rows.weights, centres, Grid(1, len(centres), False), Schedule(epochs, learning_rate), random
    )
    used = by_size(nearest(points, centres)[0][:, 0], weights)
    centres = centres[used if isinstance(start, str) else np.sort(used)]
    labels, found = (side[:, 0] for side in nearest(points, centres))
    return Codebook(
        rows.space,
        np.bincount(labels, weights, len(centres)),
        centres,
        float(np.average(found, weights=weights)),
        float((weights * found**2).sum()),
        tuple(fewer_clusters(len(centres), k, distinct=len(distinct) == len(centres))),
    )

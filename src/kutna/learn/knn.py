"""`knn`."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from kutna.core.arrays import Array, Floats
from kutna.core.operator import model_operator
from kutna.core.predictor import Labelled, Predictor
from kutna.core.result import Result
from kutna.core.settings import Count
from kutna.core.table import Table
from kutna.core.words import count
from kutna.stats.dominance import dominance
from kutna.stats.proximity import nearest
from kutna.stats.space import Metric, Space


@dataclass(frozen=True)
class NearestNeighbours(Predictor):
    """The training rows as points, with their labels and weights."""

    space: Space
    points: Floats
    y: Array
    weights: Floats
    k: int
    by_distance: bool

    def predict(self, table: Table) -> Floats:
        near, distances = nearest(self.space.points(table), self.points, self.space.metric, self.k)
        says = self.weights[near]
        if self.by_distance:
            # Relative to the nearest, so that rows at no distance take all the say and nothing overflows.
            with np.errstate(invalid="ignore"):
                says = says * np.nan_to_num(distances[:, :1] / distances, nan=1)
        says = says / says.sum(axis=1, keepdims=True)
        if not (classes := len(self.target.classes)):
            return np.asarray((says * self.y[near]).sum(axis=1))
        cells = np.arange(len(table))[:, None] * classes + self.y[near]
        return np.bincount(cells.ravel(), says.ravel(), len(table) * classes).astype(float).reshape(-1, classes)

    def summarise(self, training: Table | None) -> Result:
        k, rows, metric = min(self.k, len(self.y)), len(self.y), self.space.metric
        finding = f"It predicts from the {k} nearest of {count(rows, 'training row')}, by the {metric} distance."
        skewed = dominance(self.space, self.points, self.weights, "predictions")
        return Result(
            pl.DataFrame({"k": [k], "metric": [metric], "rows": [rows]}),
            metrics={"k": k},
            findings=[finding, *skewed, *self.target.notes, *self.space.notes],
        )


@model_operator
def knn(
    table: Table, k: Count = 5, *, metric: Metric = "euclidean", weighting: Literal["equal", "distance"] = "equal"
) -> NearestNeighbours:
    """Predict from the k most similar training rows: their commonest class, or their mean.

    It does not rescale columns, so `normalize` first unless they share a unit. Nominal columns and gaps are treated as
    in `distances`. A neighbour's vote is multiplied by its weight. The saved model holds the training rows.
    A vector column stays sparse with the `euclidean` and `cosine` metrics; `cosine` suits documents best.

    Args:
        table: The training rows.
        k: How many neighbours vote.
        metric: The distance, as in `distances`.
        weighting: `distance` gives nearer neighbours more say, in proportion to 1 / distance.

    Examples:
        >>> known = kt.read(pl.DataFrame({"level": ["lo", "hi"], "alarm": ["no", "yes"]}), label="alarm")
        >>> kt.apply(kt.knn(known, k=1), pl.DataFrame({"level": ["hi", "lo"]})).frame["prediction"].to_list()
        ['yes', 'no']
    """
    rows = Labelled.of(table)
    space = Space.of(rows.table, metric, sparse=True)
    points = space.points(rows.table)
    return NearestNeighbours(
        rows.target, tuple(space.columns), space, points, rows.y, rows.repeats, k, weighting == "distance"
    )

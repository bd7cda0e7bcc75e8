"""`naive_bayes`."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.columns import CATEGORICAL, TEMPORAL
from kutna.core.features import Feature, Features
from kutna.core.memory import require_memory
from kutna.core.operator import model_operator
from kutna.core.parallel import map_columns
from kutna.core.predictor import Labelled, Predictor, softmax
from kutna.core.result import Result
from kutna.core.settings import NonNegative
from kutna.core.state import Stored
from kutna.core.table import Table
from kutna.core.words import count, listed, percent
from kutna.learn.inputs import require_classes

# A class whose values are all equal would rule out every other value, so it gets this share of the column's variance.
_LEAST_VARIANCE = 1e-3
_LEAST_PROBABILITY = 1e-300


@dataclass(frozen=True)
class LevelChances(Stored):
    """Levels by classes: the probability of the level, given the class."""

    feature: Feature
    chances: Floats

    def log_likelihoods(self, values: Floats) -> Floats:
        by_level = np.vstack([np.log(np.maximum(self.chances, _LEAST_PROBABILITY)), np.zeros(self.chances.shape[1])])
        return np.asarray(by_level[np.nan_to_num(values, nan=-1).astype(np.intp)])

    def figures(self) -> tuple[list[str], Floats]:
        return [f"P({level})" for level in self.feature.levels], self.chances


@dataclass(frozen=True)
class NormalCurves(Stored):
    """A normal distribution for each class."""

    feature: Feature
    means: Floats
    deviations: Floats

    def log_likelihoods(self, values: Floats) -> Floats:
        distances = np.clip((values[:, None] - self.means) / self.deviations, -1e150, 1e150)
        return np.asarray(np.nan_to_num(-0.5 * distances**2 - np.log(self.deviations), copy=False))

    def figures(self) -> tuple[list[str], Floats]:
        unit = "" if self.feature.type not in TEMPORAL else " (hours)" if self.feature.type == "time" else " (days)"
        return [f"mean{unit}", f"std{unit}"], np.vstack([self.means, self.deviations])


@dataclass(frozen=True)
class NaiveBayes(Predictor):
    priors: Floats
    evidence: tuple[LevelChances | NormalCurves, ...]
    notes: tuple[str, ...]

    def predict(self, table: Table) -> Floats:
        scores = np.tile(np.log(self.priors), (len(table), 1))
        for column in self.evidence:
            scores += column.log_likelihoods(column.feature.values(table))
        return softmax(scores)

    def summarise(self, training: Table | None) -> Result:
        names = [f"given {level}" for level in self.target.classes]
        lines = [(self.target.name, "prior", *self.priors.tolist())]
        for column in self.evidence:
            titles, values = column.figures()
            lines += [(column.feature.name, title, *row) for title, row in zip(titles, values.tolist(), strict=True)]
        shares = listed(
            f"{level!r} {percent(prior)}" for level, prior in zip(self.target.classes, self.priors, strict=True)
        )
        findings = [
            f"It starts from the class shares ({shares}), and weighs {count(len(self.evidence), 'column')} as if each "
            "were separate evidence. Columns that say the same thing make it too confident."
        ]
        frame = pl.DataFrame(lines, ["column", "figure", *names], orient="row")
        return Result(frame, findings=[*findings, *self.target.notes, *self.notes])


@model_operator
def naive_bayes(table: Table, *, smoothing: NonNegative = 1.0) -> NaiveBayes:
    """Classify by Bayes' rule, taking the columns to be independent within each class.

    Numbers and dates get a normal curve for each class (with divisor n), and nominal and ordinal columns get a table of
    shares. A missing value or an unseen category gives no evidence. Weights count as repeats of their rows.

    Args:
        table: The training rows.
        smoothing: What is added to every count of a category in a class. 1 is Laplace's correction, and 0 is none.

    Examples:
        >>> kt.naive_bayes(kt.read("sample:golf"), smoothing=0).frame.row(3)
        ('outlook', 'P(sunny)', 0.6, 0.2222222222222222)
    """
    rows, features = Labelled.of(table), Features.of(table)
    classes, repeats = require_classes(rows, "linear_regression"), rows.repeats

    def learn(feature: Feature) -> LevelChances | NormalCurves | None:
        values, y, weights = feature.values(rows.table), rows.y, repeats
        if not (known := ~np.isnan(values)).all():
            values, y, weights = values[known], y[known], weights[known]
        if not len(values) or values.min() == values.max():
            return None
        if feature.type in CATEGORICAL:
            cells = len(feature.levels) * classes
            require_memory(8 * cells, f"The shares of {feature.name!r} in each class", "Leave that column out")
            counts = np.bincount(values.astype(np.intp) * classes + y, weights, cells).reshape(-1, classes) + smoothing
            counts[:, ~counts.any(axis=0)] = 1
            return LevelChances(feature, counts / counts.sum(axis=0))
        centre, totals = np.average(values, weights=weights), np.bincount(y, weights, classes)
        deviations, sizes = values - centre, np.where(totals > 0, totals, 1)
        overall, shifts = (
            np.average(deviations**2, weights=weights),
            np.bincount(y, weights * deviations, classes) / sizes,
        )
        variances = np.where(
            totals > 0, np.bincount(y, weights * (deviations - shifts[y]) ** 2, classes) / sizes, overall
        )
        return NormalCurves(feature, centre + shifts, np.sqrt(np.maximum(variances, _LEAST_VARIANCE * overall)))

    evidence = tuple(filter(None, map_columns(learn, features.each, len(rows.y))))
    priors = np.bincount(rows.y, repeats) / repeats.sum()
    return NaiveBayes(rows.target, tuple(features.names), priors, evidence, features.notes)

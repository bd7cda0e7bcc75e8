"""`naive_bayes`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.columns import CATEGORICAL, TEMPORAL
from kutna.core.errors import KutnaError
from kutna.core.features import WITH_VECTORS, Feature, Features
from kutna.core.memory import require_memory
from kutna.core.operator import model_operator
from kutna.core.parallel import map_columns
from kutna.core.predictor import Examples, Predictor, softmax
from kutna.core.result import Result
from kutna.core.settings import NonNegative
from kutna.core.state import Stored
from kutna.core.streaming.passes import total_of
from kutna.core.table import Table
from kutna.core.vectors import Vector
from kutna.core.words import count, listed, percent, quoted
from kutna.learn.inputs import require_classes
from kutna.learn.terms import class_totals
from kutna.stats.weighted import Extremes, Spread, mean

# A class whose values are all equal would rule out every other value, so it gets this share of the column's variance.
_LEAST_VARIANCE = 1e-3
_LEAST_PROBABILITY = 1e-300


@dataclass(frozen=True)
class LevelChances(Stored):
    """Levels by classes: the probability of the level, given the class."""

    feature: Feature
    chances: Floats

    def log_likelihoods(self, table: Table) -> Floats:
        values = self.feature.values(table)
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

    @classmethod
    def of(cls, feature: Feature, by_class: Spread) -> "NormalCurves":
        """A class with no values gets the curve of all the rows."""
        centre, seen = mean(by_class.centre, by_class.total), by_class.total > 0
        overall = mean(by_class.deviation**2 + (by_class.centre - centre) ** 2, by_class.total)
        variances = np.where(seen, np.maximum(by_class.deviation**2, _LEAST_VARIANCE * overall), overall)
        return cls(feature, np.where(seen, by_class.centre, centre), np.sqrt(variances))

    def log_likelihoods(self, table: Table) -> Floats:
        values = self.feature.values(table)
        distances = np.clip((values[:, None] - self.means) / self.deviations, -1e150, 1e150)
        return np.asarray(np.nan_to_num(-0.5 * distances**2 - np.log(self.deviations), copy=False))

    def figures(self) -> tuple[list[str], Floats]:
        unit = "" if self.feature.type not in TEMPORAL else " (hours)" if self.feature.type == "time" else " (days)"
        return [f"mean{unit}", f"std{unit}"], np.vstack([self.means, self.deviations])


@dataclass(frozen=True)
class TermChances(Stored):
    """Terms by classes: the probability that a word is this term, given the class (the multinomial model)."""

    feature: Vector
    chances: Floats

    @classmethod
    def of(cls, vector: Vector, counts: Floats) -> "TermChances":
        if counts.min() < 0:
            raise KutnaError(
                f"The vector {vector.name!r} has values below zero, which are no counts. Use another learner."
            )
        return cls(vector, _shares(counts))

    def log_likelihoods(self, table: Table) -> Floats:
        return np.asarray(self.feature.matrix(table) @ np.log(np.maximum(self.chances, _LEAST_PROBABILITY)))

    def figures(self) -> tuple[list[str], Floats]:
        return [f"P({term})" for term in self.feature.terms], self.chances

    def findings(self, classes: tuple[str, ...]) -> Iterator[str]:
        """The terms that give most evidence for each class, by both how often they occur and how much they say."""
        overall = np.maximum(self.chances.mean(axis=1), _LEAST_PROBABILITY)
        for level, own in zip(classes[:10], self.chances.T, strict=False):
            evidence = own * np.log(np.maximum(own, _LEAST_PROBABILITY) / overall)
            if leading := [self.feature.names[t] for t in np.argsort(-evidence, kind="stable")[:5] if evidence[t] > 0]:
                yield f"The class {level!r} is favoured most by {quoted(leading)}."


@dataclass(frozen=True)
class NaiveBayes(Predictor):
    priors: Floats
    evidence: tuple[LevelChances | NormalCurves | TermChances, ...]
    notes: tuple[str, ...]

    def predict(self, table: Table) -> Floats:
        scores = np.tile(np.log(self.priors), (len(table), 1))
        for column in self.evidence:
            scores += column.log_likelihoods(table)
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
        for column in self.evidence:
            findings += column.findings(self.target.classes) if isinstance(column, TermChances) else []
        frame = pl.DataFrame(lines, ["column", "figure", *names], orient="row")
        return Result(frame, findings=[*findings, *self.target.notes, *self.notes])


@model_operator
def naive_bayes(table: Table, *, smoothing: NonNegative = 1.0) -> NaiveBayes:
    """Classify by Bayes' rule, taking the columns to be independent within each class.

    Numbers and dates get a normal curve for each class (with divisor n), and nominal and ordinal columns get a table of
    shares. A missing value or an unseen category gives no evidence. Weights count as repeats of their rows.
    A vector column stays sparse, and its values count as the occurrences of its terms (the multinomial model).

    Args:
        table: The training rows.
        smoothing: What is added to every count of a category or term in a class. 1 is Laplace's correction.

    Examples:
        >>> kt.naive_bayes(kt.read("sample:golf"), smoothing=0).frame.row(3)
        ('outlook', 'P(sunny)', 0.6, 0.2222222222222222)
    """
    rows, features = Examples.of(table), Features.of(table, None, WITH_VECTORS)
    classes, labelled = require_classes(rows, "linear_regression"), rows.labelled
    for feature in features.each:
        cells = len(feature.levels) * classes
        require_memory(8 * cells, f"The shares of {feature.name!r} in each class", "Leave that column out")
    for vector in features.vectors:
        require_memory(32 * len(vector.terms) * classes, f"The terms of {vector.name!r} in each class")

    def summarise(part: Table) -> tuple[Floats, tuple[tuple[Extremes, Floats | Spread], ...], tuple[Floats, ...]]:
        own = labelled(part)
        repeats = own.repeats
        columns = map_columns(lambda f: _by_class(f, f.values(part), own.y, repeats, classes), features.each, len(part))
        terms = tuple(class_totals(vector.matrix(part), own) for vector in features.vectors)
        return np.bincount(own.y, repeats, classes), tuple(columns), terms

    sizes, columns, terms = total_of(rows.table, summarise)
    evidence: list[LevelChances | NormalCurves | TermChances] = [
        NormalCurves.of(feature, own) if isinstance(own, Spread) else LevelChances(feature, _shares(own + smoothing))
        for feature, (ends, own) in zip(features.each, columns, strict=True)
        if ends.range
    ]
    evidence += [TermChances.of(vector, own + smoothing) for vector, own in zip(features.vectors, terms, strict=True)]
    return NaiveBayes(rows.target, tuple(features.sources), sizes / sizes.sum(), tuple(evidence), features.notes)


def _by_class(
    feature: Feature, values: Floats, y: Ints, weights: Floats, classes: int
) -> tuple[Extremes, Floats | Spread]:
    """A feature's extremes, and in each class its counts by level, or its mean and deviation."""
    if not (known := ~np.isnan(values)).all():
        values, y, weights = values[known], y[known], weights[known]
    if feature.type in CATEGORICAL:
        counts = np.bincount(values.astype(np.intp) * classes + y, weights, len(feature.levels) * classes)
        return Extremes.of(values), counts.reshape(-1, classes)
    centre, totals = mean(values, weights) if len(values) else 0.0, np.bincount(y, weights, classes)
    deviations, sizes = values - centre, np.where(totals > 0, totals, 1)
    shifts = np.bincount(y, weights * deviations, classes) / sizes
    variances = np.bincount(y, weights * (deviations - shifts[y]) ** 2, classes) / sizes
    return Extremes.of(values), Spread(totals, centre + shifts, np.sqrt(variances))


def _shares(counts: Floats) -> Floats:
    """Each class's column of counts as shares. A class with none has equal ones."""
    counts[:, ~counts.any(axis=0)] = 1
    return np.asarray(counts / counts.sum(axis=0))

"""Predictions beside the truth, as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kutna.core.arrays import Array, Floats, Ints
from kutna.core.columns import NUMERIC, SINGLE_ROLES, levels_of, loose_match
from kutna.core.errors import KutnaError, unknown
from kutna.core.features import codes
from kutna.core.predictor import confidence_name
from kutna.core.settings import Value, as_level
from kutna.core.table import Table
from kutna.validate import metrics

STRETCHES = 10


@dataclass(frozen=True)
class Predictions:
    """`truth` and `predicted` are codes into `classes`, or numbers if there are none.

    Rows with the same number in `units` are not independent, which widens the intervals.
    """

    label: str
    classes: tuple[str, ...]
    truth: Array
    predicted: Array
    probabilities: Floats | None
    weights: Floats
    units: Ints | None = None

    @classmethod
    def of(cls, scored: Table, units: Ints | None = None, classes: tuple[str, ...] | None = None) -> Predictions:
        """From a table with a label and a prediction in every row. A part of one is given the whole's `classes`."""
        label, prediction = scored.label(), prediction_column(scored)
        weights = scored.weights()
        weights = np.ones(len(scored)) if weights is None else weights
        if not weights.any():
            raise KutnaError(f"No row has both a prediction and a value of {label!r}, so there is nothing to score.")
        if scored.columns[label].type in NUMERIC and scored.columns[prediction].type in NUMERIC:
            truth, predicted = (scored[name].cast(pl.Float64).to_numpy() for name in (label, prediction))
            if not np.isfinite(truth - predicted).all():
                raise KutnaError(f"{label!r} or its prediction is infinite in some rows. Filter those rows out.")
            return cls(label, (), truth, predicted, None, weights, units)
        classes = classes or classes_in(scored, [*levels_of(scored[label]), *levels_of(scored[prediction])])
        truth, predicted = (codes(scored[name], classes).cast(pl.Int64).to_numpy() for name in (label, prediction))
        names = [confidence_name(level) for level in classes]
        probabilities = None
        if any(name in scored.columns for name in names):
            absent = np.zeros(len(scored))
            columns = [
                scored[n].cast(pl.Float64).fill_null(0).to_numpy() if n in scored.columns else absent for n in names
            ]
            probabilities = np.column_stack(columns)
            if len(classes) == 2 and not all(name in scored.columns for name in names):
                probabilities[:, int(names[0] in scored.columns)] = 1 - probabilities.sum(axis=1)
        return cls(label, classes, truth, predicted, probabilities, weights, units)

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Array | slice) -> Predictions:
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return Predictions(
            self.label, self.classes, self.truth[rows], self.predicted[rows], probabilities, self.weights[rows]
        )

    def by_fold(self, fold_of_row: Ints) -> dict[int, Predictions]:
        """The predictions of each fold that scored any row. The rows come fold by fold."""
        folds = np.unique(fold_of_row[self.weights > 0]).tolist()
        return {n: self.take(slice(*np.searchsorted(fold_of_row, [n, n + 1]))) for n in folds}

    @property
    def idle(self) -> int | None:
        """How many rows have a weight of zero, or `None` if there are no weights."""
        return int((self.weights == 0).sum()) if (self.weights != 1).any() else None

    @property
    def class_totals(self) -> Floats:
        return np.bincount(self.truth, self.weights, len(self.classes))

    def chances_of(self, classes: Sequence[str]) -> Floats:
        """Rows by these classes. With no confidences, the predicted class has them all."""
        own = np.eye(len(self.classes))[self.predicted] if self.probabilities is None else self.probabilities
        return np.column_stack([own[:, self.classes.index(c)] if c in self.classes else 0 * own[:, 0] for c in classes])

    def positive(self, chosen: Value | None) -> int | None:
        return positive_class(self.label, self.classes, self.class_totals if self.classes else np.empty(0), chosen)

    def estimates(self, positive: int | None) -> dict[str, metrics.Estimate]:
        if not self.classes:
            return metrics.regression(self.truth, self.predicted, self.weights)
        return metrics.classification(
            self.truth, self.predicted, self.probabilities, self.weights, len(self.classes), positive
        )

    def guessed(self) -> Predictions:
        """The best constant answer for these rows: their commonest class, or their mean."""
        if not self.classes:
            return replace(self, predicted=np.full(len(self), np.average(self.truth, weights=self.weights)))
        shares = self.class_totals / self.weights.sum()
        return replace(
            self,
            predicted=np.full(len(self), shares.argmax()),
            probabilities=np.broadcast_to(shares, (len(self), len(shares))),
        )

    def confusion(self) -> Floats:
        """Predictions as rows, the truth as columns."""
        size = len(self.classes)
        return np.bincount(self.predicted * size + self.truth, self.weights, size * size).reshape(size, size)


def positive_class(label: str, classes: Sequence[str], totals: Floats, chosen: Value | None) -> int | None:
    """The code of the chosen class; or of the rarer of two classes, and in a tie the last."""
    if chosen is None:
        return int(totals[1] <= totals[0]) if len(classes) == 2 else None
    if not classes:
        raise KutnaError(f"The label {label!r} is a number, so it has no positive class. Remove positive.")
    found = loose_match(as_level(chosen), classes)
    if found is None:
        raise unknown("class", as_level(chosen), classes)
    return classes.index(found)


def group_numbers(rows: Table) -> Ints | None:
    """Each row's group, if there is such a column. Rows with no value are one group."""
    if (group := rows.with_role("group")) is None:
        return None
    return rows[group].rank("dense").fill_null(0).to_numpy().astype(np.int64)


def stretches_of_time(rows: Table, stretches: int = STRETCHES) -> Ints | None:
    """Errors that are close in time go together, so only long stretches of ordered rows count as independent."""
    if (order := rows.with_role("order")) is None:
        return None
    earlier = rows[order].rank("min").fill_null(1).cast(pl.Int64) - 1
    return (earlier * stretches // max(1, len(rows))).to_numpy()


def prediction_column(scored: Table) -> str:
    name = scored.with_role("prediction") or loose_match("prediction", scored.columns)
    if name is None:
        raise KutnaError("The table has no prediction. Give it one with apply, or with set_role.")
    return name


def scorable(scored: Table) -> Table:
    """The rows that have both a label and a prediction."""
    known = scored[scored.label()].is_not_null() & scored[prediction_column(scored)].is_not_null()
    return scored.where(known)


def for_scoring(scored: Table) -> Table:
    """Only the columns that a score is made from."""
    prediction = prediction_column(scored)
    return scored.keep(
        name
        for name, role in scored.roles.items()
        if role in SINGLE_ROLES or name == prediction or name.startswith("confidence(")
    )


def classes_in(scored: Table, occurring: Sequence[str]) -> tuple[str, ...]:
    """Every class that is `occurring` as a label or a prediction, or has a confidence."""
    confident = [n.removeprefix("confidence(")[:-1] for n in scored.columns if n.startswith("confidence(")]
    found: Sequence[str] = [
        *occurring,
        *(level for level in confident if scored.columns[confidence_name(level)].role != "meta"),
    ]
    order = scored.schema[scored.label()]
    ordered = isinstance(order, pl.Enum) and set(found) <= set(order.categories)
    return tuple(levels_of(pl.Series(found, dtype=order if ordered else pl.String)))

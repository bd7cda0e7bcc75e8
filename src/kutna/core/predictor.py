"""What every supervised learner shares: its label, its training rows and the columns it adds."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kutna.core.arrays import Array, Floats, Ints
from kutna.core.columns import CATEGORICAL, NUMERIC, levels_of
from kutna.core.errors import KutnaError
from kutna.core.features import codes
from kutna.core.state import State, Stored
from kutna.core.table import Table
from kutna.core.words import count

PREDICTION = "prediction"
# The ends of a prediction interval, for a model that gives one.
BOUNDS = ("prediction_low", "prediction_high")
# Past this, a label is an id or a number that was read as text, and every class would cost a column of output.
MOST_CLASSES = 1000


def confidence_name(level: str) -> str:
    return f"confidence({level})"


def making_room(table: Table, outputs: Iterable[str]) -> Table:
    """Rename the columns whose names a model's outputs are about to take."""
    taken = [name for name in outputs if name in table.columns]
    words = {name: "true" if table.columns[name].role == "label" else "earlier" for name in taken}
    return table.rename({name: table.free_name(f"{word} {name}") for name, word in words.items()}) if taken else table


def softmax(scores: Floats) -> Floats:
    """Rows by classes of scores, as probabilities."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Target(Stored):
    """The label: its classes, or none if it is a number. `order` holds all the levels of an ordinal label."""

    name: str
    classes: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    boolean: bool = False
    unlabelled: int = 0

    @property
    def notes(self) -> list[str]:
        verb = "was" if self.unlabelled == 1 else "were"
        return [f"{count(self.unlabelled, 'row')} with no label {verb} left out."] if self.unlabelled else []

    def values(self, table: Table) -> Array:
        """Class codes or numbers, for rows that all have a label."""
        column = table[self.name]
        return (codes(column, self.classes).cast(pl.Int32) if self.classes else column.cast(pl.Float64)).to_numpy()

    def with_classes_of(self, others: Iterable[Target]) -> Target:
        """The same label, with any further classes that the others met."""
        classes = pl.Series([level for target in (self, *others) for level in target.classes], dtype=self._storage)
        return replace(self, classes=tuple(levels_of(classes)))

    @property
    def _storage(self) -> pl.DataType:
        return pl.Enum(self.order) if self.order else pl.String()

    def labels(self, class_codes: Array) -> pl.Series:
        classes = pl.Series(self.classes, dtype=self._storage)
        return (classes == "true" if self.boolean else classes).gather(class_codes)


@dataclass(frozen=True)
class Labelled:
    """The rows that a learner trains on: those with a label, and with a weight above zero."""

    table: Table
    target: Target
    y: Array
    weights: Floats | None

    @classmethod
    def of(cls, table: Table) -> Labelled:
        name = table.find(table.label(), (*NUMERIC, *CATEGORICAL, "text"))
        # A fold or a resample may hold one class of several. Its model then predicts that class.
        in_fold = table.lineage is None or bool(table.lineage.parts)
        unlabelled = table[name].null_count()
        if unlabelled:
            table = table.where(table[name].is_not_null())
        if (weights := table.weights()) is not None and not weights.all():
            table, weights = table.where(pl.Series(weights > 0)), weights[weights > 0]
        values = table[name]
        if not len(values):
            raise KutnaError(f"No row has a value for the label {name!r}, so there is nothing to learn from.")
        if values.dtype.is_numeric():
            if len(infinite := values.is_infinite().arg_true()):
                raise KutnaError(f"The label {name!r} is infinite in row {infinite[0] + 1}. Filter such rows out.")
            target = Target(name, unlabelled=unlabelled)
        else:
            order = tuple(values.dtype.categories) if isinstance(values.dtype, pl.Enum) else ()
            classes = table.remembered(Target, lambda: _classes(values, in_fold))
            target = Target(name, classes, order, values.dtype == pl.Boolean, unlabelled)
        return cls(table, target, table.remembered(Labelled, lambda: target.values(table)), weights)

    @property
    def repeats(self) -> Floats:
        """Whole weights are repeats. Others are scaled to a mean of 1, so that they still count rows."""
        if self.weights is None:
            return np.ones(len(self.y))
        return self.weights / (self.weights.mean() if (self.weights % 1).any() else 1.0)

    def take(self, indices: Ints) -> Labelled:
        weights = None if self.weights is None else self.weights[indices]
        return Labelled(self.table.take(indices), self.target, self.y[indices], weights)


def _classes(values: pl.Series, in_fold: bool) -> tuple[str, ...]:
    name, classes = values.name, tuple(levels_of(values))
    if len(classes) > MOST_CLASSES:
        raise KutnaError(
            f"The label {name!r} has {len(classes):,} different values, and the limit is {MOST_CLASSES:,} classes. "
            "If it is a number, give it a numeric type; otherwise choose another label."
        )
    if len(classes) == 1 and not in_fold:
        raise KutnaError(
            f"The label {name!r} has only one class, {classes[0]!r}, so there is nothing to tell apart. "
            "Choose another label, or add rows of the other classes."
        )
    return classes


@dataclass(frozen=True)
class Predictor(State):
    """The state of a model that predicts the label from the columns in `inputs`."""

    target: Target
    inputs: tuple[str, ...]

    def predict(self, table: Table) -> Floats:
        """Rows by classes of probabilities, or one number a row."""
        raise NotImplementedError

    def decide(self, probabilities: Floats) -> Array:
        """The class code for each row."""
        return np.asarray(probabilities.argmax(axis=1))

    @property
    def undoes_label_change(self) -> bool:
        """Whether it prepares raw rows itself, and so already predicts in the label's own units."""
        return False

    def reads(self, training: Table) -> list[str]:
        return list(self.inputs)

    def transform(self, table: Table) -> Table:
        output, classes = self.predict(table), self.target.classes
        prediction = self.target.labels(self.decide(output)) if classes else pl.Series(output, dtype=pl.Float64)
        confidences = {confidence_name(level): pl.Series(output[:, code]) for code, level in enumerate(classes)}
        spared = making_room(table, {self.target.name} & {PREDICTION, *confidences})
        made = spared.with_columns({PREDICTION: prediction, **confidences}, role="confidence")
        return made.with_history([PREDICTION, *confidences], self.needs(table)).with_roles({PREDICTION: "prediction"})

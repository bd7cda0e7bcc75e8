"""What every supervised learner shares: its label, its training rows and the columns it adds."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from kutna.core.arrays import Array, Floats, Ints
from kutna.core.columns import CATEGORICAL, NUMERIC, levels_of
from kutna.core.errors import KutnaError
from kutna.core.features import Levels, codes
from kutna.core.state import State, Stored
from kutna.core.streaming.parts import change_parts
from kutna.core.streaming.passes import glimpse, in_memory
from kutna.core.table import Table
from kutna.core.words import count

PREDICTION = "prediction"
# The ends of a prediction interval, for a model that gives one.
BOUNDS = ("prediction_low", "prediction_high")
# Past this, a label is an id or a number that was read as text, and every class would cost a column of output.
MOST_CLASSES = 1000
# Past this, a sum of squared errors overflows.
_LARGEST_LABEL = 1e140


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
        return (classes == "true" if self.boolean else classes)[pl.Series(class_codes.astype(np.uint32))]


@dataclass(frozen=True)
class Labelled:
    """The rows that a learner trains on: those with a label, and with a weight above zero."""

    table: Table
    target: Target
    y: Array
    weights: Floats | None
    # In a part of a larger table, the weight that counts as one row there.
    unit: float | None = None

    @classmethod
    def of(cls, table: Table) -> Labelled:
        """For a learner that needs all the rows in memory."""
        examples = Examples.of(table, in_memory(table))
        return cls.of_part(examples.target, None, examples.table)

    @classmethod
    def of_part(cls, target: Target, unit: float | None, part: Table) -> Labelled:
        return cls(part, target, part.remembered(Labelled, lambda: target.values(part)), part.weights(), unit)

    @property
    def repeats(self) -> Floats:
        """Whole weights are repeats. Others are scaled to a mean of 1, so that they still count rows."""
        if self.weights is None:
            return np.ones(len(self.y))
        return self.weights / (self.unit or _unit(*_weight_sums(self.weights)))

    def take(self, indices: Ints) -> Labelled:
        weights = None if self.weights is None else self.weights[indices]
        return Labelled(self.table.take(indices), self.target, self.y[indices], weights)


@dataclass(frozen=True)
class Examples:
    """`Labelled` for a learner that works on parts. A weight of `unit` counts as one row."""

    table: Table
    target: Target
    unit: float

    @classmethod
    def of(cls, table: Table, rows: Table | None = None) -> Examples:
        """`rows` are those of the table, if they have been brought into memory."""
        name = table.find(table.label(), (*NUMERIC, *CATEGORICAL, "text"))
        # A fold or a resample may hold one class of several. Its model then predicts that class.
        in_fold = table.lineage is None or bool(table.lineage.parts)
        usable, (unlabelled, levels, sums) = change_parts(table if rows is None else rows, partial(_usable, name))
        if not len(usable):
            raise KutnaError(f"No row has a value for the label {name!r}, so there is nothing to learn from.")
        target, dtype = Target(name, unlabelled=unlabelled), glimpse(usable)[name].dtype
        if levels is not None:
            order = tuple(dtype.categories) if isinstance(dtype, pl.Enum) else ()
            target = Target(name, _checked(name, levels.ordered, in_fold), order, dtype == pl.Boolean, unlabelled)
        return cls(usable, target, _unit(*sums) if sums else 1.0)

    @property
    def labelled(self) -> Callable[[Table], Labelled]:
        """Reads a part of the `table`, and does not hold that."""
        return partial(Labelled.of_part, self.target, self.unit)


def _usable(label: str, part: Table) -> tuple[Table, tuple[int, Levels | None, tuple[int, float, int] | None]]:
    """The rows to train on; and how many have no label, the classes, and the sums of the weights."""
    rows = part.where(part[label].is_not_null()) if part[label].has_nulls() else part
    if (weights := rows.weights()) is not None and not weights.all():
        rows, weights = rows.where(pl.Series(weights > 0)), weights[weights > 0]
    if rows[label].dtype.is_float() and rows[label].is_infinite().any():
        row = part[label].is_infinite().arg_true()[0] + 1
        raise KutnaError(f"The label {label!r} is infinite in row {row}. Filter such rows out.")
    if rows[label].dtype.is_float() and len(huge := rows[label].filter(rows[label].abs() > _LARGEST_LABEL)):
        raise KutnaError(
            f"The label {label!r} holds {huge[0]:g}, which is too large to compute with. If it marks a missing value, "
            "use declare_missing; otherwise rescale the label."
        )
    levels = None if rows[label].dtype.is_numeric() else rows.remembered(Target, lambda: Levels.of(rows[label]))
    return rows, (part[label].null_count(), levels, None if weights is None else _weight_sums(weights))


def _weight_sums(weights: Floats) -> tuple[int, float, int]:
    return len(weights), float(weights.sum()), int(np.count_nonzero(weights % 1))


def _unit(rows: int, total: float, fractions: int) -> float:
    return total / rows if fractions else 1.0


def _checked(name: str, classes: tuple[str, ...], in_fold: bool) -> tuple[str, ...]:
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
        if probabilities.shape[1] == 2:  # NumPy's argmax has a cost for each row.
            return np.asarray(probabilities[:, 1] > probabilities[:, 0], np.intp)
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

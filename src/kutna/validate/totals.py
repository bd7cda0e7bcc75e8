"""Scoring more rows than are held in memory, from sums that add up over the parts.

The sums are kept apart for a few batches of rows, and leaving out each batch in turn gives the intervals. A group, or
a stretch of time, lies in one batch.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.columns import NUMERIC, levels_of
from kutna.core.errors import KutnaError
from kutna.core.features import as_floats
from kutna.core.streaming.parts import filter_parts
from kutna.core.streaming.passes import total_of
from kutna.core.streaming.streamed import Streamed
from kutna.core.table import Table
from kutna.validate import drawing, metrics
from kutna.validate.predictions import STRETCHES, Predictions, classes_in, prediction_column, scorable

_BATCHES = 32
# AUC takes confidences in one of this many bins for equal. Its interval makes do with fewer.
_FINE_BINS, _COARSE_BINS = 2**14, 2**8
# The log-odds of the smallest number above zero, on the scale of the bins.
_REACH = math.asinh(746)
_POINTS_SHOWN = 3000


@dataclass(frozen=True)
class Sums:
    """Some rows in brief. Each array's first axis is the batch, but for `fine`."""

    rows: int = 0
    # How many rows have a weight of zero, and how many one other than 1.
    idle: int = 0
    weighted: int = 0
    arrays: dict[str, Floats] = field(default_factory=dict)
    # Some true and predicted numbers, for the chart.
    shown: tuple[Floats, ...] = ()

    def merge(self, other: Sums) -> Sums:
        arrays = {name: values + other.arrays.get(name, 0) for name, values in self.arrays.items()} or other.arrays
        counts = (self.rows + other.rows, self.idle + other.idle, self.weighted + other.weighted)
        return Sums(*counts, arrays, self.shown + other.shown)


@dataclass(frozen=True)
class Summing:
    """How any part of the scored rows is summed up. Numbers are taken about a `centre`, which keeps their digits."""

    label: str
    classes: tuple[str, ...]
    centre: float
    batch: Callable[[Table], Ints]
    stride: int

    @classmethod
    def of(cls, rows: Streamed, classes: tuple[str, ...]) -> Summing:
        """`rows` have the label, and any group and order."""
        label, order = rows.label(), None if rows.with_role("group") else rows.with_role("order")
        stretch = order and drawing.stretches(rows, order, STRETCHES)
        known = np.zeros(0) if classes else as_floats(rows.head(100)[label])

        def batch(part: Table) -> Ints:
            return (stretch(part).fill_null(0).to_numpy() if stretch else drawing.scattered(part)) % _BATCHES

        centre = next(iter(known[np.isfinite(known)]), 0.0)
        return cls(label, classes, float(centre), batch, max(1, len(rows) // _POINTS_SHOWN))

    def sums(self, part: Table) -> Sums:
        """`part` has a label and a prediction in every row."""
        weights = part.weights()
        counts = (
            (len(part), 0, 0) if weights is None else (len(part), int((weights == 0).sum()), int((weights != 1).sum()))
        )
        if counts[0] == counts[1]:
            return Sums(*counts)
        own, batch = Predictions.of(part, classes=self.classes or None), self.batch(part).astype(np.int64)

        def total(values: Floats | float = 1.0, cell: Ints | int = 0, cells: int = 1) -> Floats:
            return np.bincount(batch * cells + cell, own.weights * values, _BATCHES * cells).reshape(_BATCHES, cells)

        if not self.classes:
            error, offset = own.truth - own.predicted, own.truth - self.centre
            each = {"weight": 1.0, "absolute": np.abs(error), "squared": error**2, "sum": offset, "squares": offset**2}
            shown = np.column_stack([own.truth, own.predicted])[part.numbers.to_numpy() % self.stride == 0]
            return Sums(*counts, {name: total(values) for name, values in each.items()}, (shown,))
        size = len(self.classes)
        arrays = {"weight": total(), "confusion": total(1.0, own.predicted * size + own.truth, size * size)}
        if own.probabilities is not None:
            arrays["surprise"] = total(metrics.surprise(own.truth, own.probabilities))
            bins = [_bins(own.probabilities[:, code]) + _FINE_BINS * (own.truth == code) for code in range(size)]
            arrays["fine"] = np.stack([np.bincount(each, own.weights, 2 * _FINE_BINS) for each in bins])
            coarse = [total(1.0, each // (_FINE_BINS // _COARSE_BINS), 2 * _COARSE_BINS) for each in bins]
            arrays["coarse"] = np.stack(coarse, axis=1)
        return Sums(*counts, arrays)

    def totals(self, sums: Sums, tables: Sequence[Streamed] = ()) -> Totals:
        """Given the `tables` that were summed, it also finds how far off guessing the mean would be."""
        if not sums.arrays:
            raise KutnaError(
                f"No row has both a prediction and a value of {self.label!r}, so there is nothing to score."
            )
        if self.classes:
            cells = _cells(sums.arrays["confusion"].sum(axis=0), len(self.classes))
            return Totals(self.label, self.classes, cells[0], cells[1], None, cells[2], None, sums)
        label, mean = self.label, self.centre + sums.arrays["sum"].sum() / sums.arrays["weight"].sum()

        def distance(part: Table) -> float:
            weights = part.weights()
            return float((np.abs(as_floats(part[label]) - mean) * (1 if weights is None else weights)).sum())

        truth, predicted = np.concatenate(sums.shown).T
        off = sum(total_of(table, distance) for table in tables)
        return Totals(label, (), truth, predicted, None, np.ones(len(truth)), None, sums, off)


@dataclass(frozen=True)
class Totals(Predictions):
    """Its arrays hold a weighted row for each cell of the confusion matrix, or for a number a few rows to draw."""

    sums: Sums = field(default_factory=Sums)
    off_the_mean: float = 0.0

    @classmethod
    def over(cls, scored: Streamed) -> tuple[Totals, Table]:
        """The totals of the rows that have a label and a prediction, and those rows."""
        label, prediction, classes = scored.label(), prediction_column(scored), tuple[str, ...]()
        rows = filter_parts(scored, scorable)
        assert isinstance(rows, Streamed)
        if not all(scored.columns[name].type in NUMERIC for name in (label, prediction)):
            found = total_of(rows, lambda part: dict.fromkeys([*levels_of(part[label]), *levels_of(part[prediction])]))
            classes = classes_in(scored, list(found))
        summing = Summing.of(scored, classes)
        return summing.totals(total_of(rows, summing.sums), [rows]), rows

    def __len__(self) -> int:
        return self.sums.rows

    @property
    def idle(self) -> int | None:
        return self.sums.idle if self.sums.weighted else None

    def estimates(self, positive: int | None) -> dict[str, metrics.Estimate]:
        arrays = self.sums.arrays
        whole = {name: values.sum(axis=0) for name, values in arrays.items() if name != "fine"}

        @cache
        def without_each_batch() -> list[dict[str, metrics.Estimate]]:
            rests = ({n: whole[n] - arrays[n][batch] for n in whole} for batch in np.flatnonzero(arrays["weight"]))
            return [self._figures(rest, rest.get("coarse"), positive) for rest in rests if rest["weight"].item() > 0]

        def influence(name: str) -> Floats:
            values = np.array([value for each in without_each_batch() if (value := each[name].value) is not None])
            if (size := len(values)) < 2:
                return np.zeros(1)
            return np.asarray((values - values.mean()) * math.sqrt((size - 1) / size) * metrics.widening(size))

        return {
            name: replace(estimate, influence=partial(influence, name), rows=len(self))
            for name, estimate in self._figures(whole, arrays.get("fine"), positive).items()
        }

    def guessed(self) -> Predictions:
        if self.classes:
            return Predictions(self.label, self.classes, self.truth, self.predicted, None, self.weights).guessed()
        whole = {name: values.sum(keepdims=True) for name, values in self.sums.arrays.items()}
        errors = {"absolute": np.array([[self.off_the_mean]]), "squared": np.array([[_spread(whole)]])}
        return replace(self, sums=replace(self.sums, arrays=whole | errors))

    def _figures(
        self, sums: dict[str, Floats], bins: Floats | None, positive: int | None
    ) -> dict[str, metrics.Estimate]:
        weight = sums["weight"].item()

        def bare(value: float | None, scale: metrics.Scale = "size") -> metrics.Estimate:
            return metrics.Estimate(value, lambda: np.zeros(1), scale)

        if not self.classes:
            squared, spread = sums["squared"].item(), _spread(sums)
            return {
                "rmse": bare(math.sqrt(max(squared, 0) / weight)),
                "mae": bare(sums["absolute"].item() / weight),
                "r2": bare(1 - squared / spread if spread > 0 else None, "skill"),
            }
        truth, predicted, weights = _cells(sums["confusion"], len(self.classes))
        figures = metrics.classification(truth, predicted, None, weights, len(self.classes), positive)
        if bins is not None:
            actual, score = np.divmod(np.arange(bins.shape[1]), bins.shape[1] // 2)
            judged = [positive] if positive is not None else np.union1d(truth, predicted).tolist()
            areas = [metrics.auc(actual == 1, score, np.maximum(bins[code], 0)).value for code in judged]
            known = [area for area in areas if area is not None]
            figures["auc"] = bare(sum(known) / len(known) if known else None, "share")
            figures["log_loss"] = bare(sums["surprise"].item() / weight)
        return figures


def _spread(sums: dict[str, Floats]) -> float:
    return max(0.0, float(sums["squares"].item() - sums["sum"].item() ** 2 / sums["weight"].item()))


def _cells(confusion: Floats, classes: int) -> tuple[Ints, Ints, Floats]:
    """The truth, the prediction and the weight of each cell that has any."""
    filled = np.flatnonzero(confusion > 0)
    return filled % classes, filled // classes, confusion[filled]


def _bins(confidences: Floats) -> Ints:
    """Bins that are narrow near one half and still tell 1e-20 from 1e-21."""
    chances = np.clip(confidences, 0, 1)
    with np.errstate(divide="ignore"):
        place = np.arcsinh(np.log(chances) - np.log1p(-chances)) / _REACH
    return np.asarray(np.clip((place + 1) * (_FINE_BINS / 2), 0, _FINE_BINS - 1), np.int64)

"""`baseline`: the model that knows nothing, which any other must beat."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.operator import model_operator
from kutna.core.predictor import Examples, Predictor
from kutna.core.result import Result
from kutna.core.streaming.passes import total_of
from kutna.core.table import Table
from kutna.core.words import number, percent


@dataclass(frozen=True)
class Constant(Predictor):
    """The class shares, or the mean alone."""

    answer: Floats

    def predict(self, table: Table) -> Floats:
        return np.tile(self.answer, (len(table), 1)) if self.target.classes else np.repeat(self.answer, len(table))

    def summarise(self, training: Table | None) -> Result:
        if classes := self.target.classes:
            best = int(self.answer.argmax())
            frame = pl.DataFrame({"class": classes, "share": self.answer})
            finding = f"Always predicts {classes[best]!r}, the commonest class ({percent(self.answer[best])} of rows)."
        else:
            frame = pl.DataFrame({"mean": self.answer})
            finding = f"Always predicts {number(self.answer[0], 4)}, the mean of {self.target.name!r}."
        return Result(frame, findings=[finding, *self.target.notes])


@model_operator
def baseline(table: Table) -> Constant:
    """Always predict the commonest class, or the mean.

    It reads no feature. Rows with no label are left out, and weights count as repeats of their rows.

    Args:
        table: The training rows.

    Examples:
        >>> kt.baseline(kt.read("sample:golf")).findings
        ["Always predicts 'yes', the commonest class (64% of rows)."]
    """
    examples = Examples.of(table)
    target, labelled = examples.target, examples.labelled

    def sums(part: Table) -> tuple[Floats, float]:
        rows = labelled(part)
        weights = np.ones(len(part)) if rows.weights is None else rows.weights
        totals = np.bincount(rows.y, weights, len(target.classes)) if target.classes else [(rows.y * weights).sum()]
        return np.asarray(totals), float(weights.sum())

    totals, weight = total_of(examples.table, sums)
    return Constant(target, (), totals / weight)

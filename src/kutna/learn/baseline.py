"""`baseline`: the model that knows nothing, which any other must beat."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.operator import model_operator
from kutna.core.predictor import Labelled, Predictor
from kutna.core.result import Result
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
    rows = Labelled.of(table)
    if rows.target.classes:
        totals = np.bincount(rows.y, rows.weights)
        return Constant(rows.target, (), totals / totals.sum())
    return Constant(rows.target, (), np.array([np.average(rows.y, weights=rows.weights)]))

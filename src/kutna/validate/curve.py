"""What happens at every cut-off on one class's confidence."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Mask
from kutna.core.errors import KutnaError
from kutna.core.settings import Value
from kutna.validate.predictions import Predictions


@dataclass(frozen=True)
class Curve:
    """The weight of `hits` and of `false_alarms` among the rows at or above each threshold.

    Thresholds fall from infinity, where nothing is flagged. Rows with equal scores enter together.
    """

    positive: str
    actual: Mask
    scores: Floats
    weights: Floats
    thresholds: Floats
    hits: Floats
    false_alarms: Floats

    @classmethod
    def of(cls, predictions: Predictions, positive: Value | None) -> Curve:
        """By default the positive class is the rarest."""
        if predictions.probabilities is None:
            raise KutnaError("This needs a class label and its confidence columns, such as a classifier's apply gives.")
        totals, code = predictions.class_totals, predictions.positive(positive)
        if code is None:
            code = len(totals) - 1 - int(np.argmin(np.where(totals > 0, totals, np.inf)[::-1]))
        name, counted = predictions.classes[code], predictions.weights > 0
        if not 0 < totals[code] < totals.sum():
            raise KutnaError(
                f"This needs rows of the class {name!r} and rows of other classes, and one kind is absent."
            )
        actual, weights = predictions.truth[counted] == code, predictions.weights[counted]
        scores = predictions.probabilities[counted, code]
        falling, rank = np.unique(-scores, return_inverse=True)
        hits, false_alarms = (np.append(0, np.bincount(rank, weights * side).cumsum()) for side in (actual, ~actual))
        return cls(name, actual, scores, weights, np.append(np.inf, -falling), hits, false_alarms)

    @property
    def recall(self) -> Floats:
        return np.asarray(self.hits / self.hits[-1])

    @property
    def false_alarm_rate(self) -> Floats:
        return np.asarray(self.false_alarms / self.false_alarms[-1])

    @property
    def flagged(self) -> Floats:
        """The share of all rows."""
        return np.asarray((self.hits + self.false_alarms) / (self.hits[-1] + self.false_alarms[-1]))

    @property
    def precision(self) -> Floats:
        """It is undefined where nothing is flagged."""
        return np.append(np.nan, self.hits[1:] / (self.hits + self.false_alarms)[1:])

    @property
    def f1(self) -> Floats:
        return np.asarray(2 * self.hits / (self.hits + self.false_alarms + self.hits[-1]))

    @property
    def base_rate(self) -> float:
        return float(self.precision[-1])

    def caught(self, shares: Floats) -> Floats:
        """The recall when these shares of all rows are flagged."""
        return np.asarray(np.interp(shares, self.flagged, self.recall))

    def calibration(self, bins: int) -> pl.DataFrame:
        """The mean confidence and the observed share in bins of about equal weight, by rising confidence."""
        share_above = self.flagged[np.searchsorted(-self.thresholds, -self.scores) - 1]
        places = np.unique(-(share_above * bins + 1e-9).astype(int), return_inverse=True)[1]
        rows, predicted, observed = (np.bincount(places, self.weights * v) for v in (1, self.scores, self.actual))
        return pl.DataFrame({"predicted": predicted / rows, "observed": observed / rows, "rows": rows})

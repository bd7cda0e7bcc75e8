"""`choose_threshold`: a cut-off that suits what mistakes cost."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from kutna.charts.lines import lines
from kutna.core.arrays import Array, Floats
from kutna.core.members import Repeated, predictor_of
from kutna.core.model import Model
from kutna.core.operator import model_operator
from kutna.core.result import Result
from kutna.core.settings import Positive, Seed, Share, Value
from kutna.core.table import Table
from kutna.core.words import number, percent
from kutna.validate.curve import Curve
from kutna.validate.folds import Folds
from kutna.validate.held_out import Contest

Goal = Literal["cost", "f1", "balanced"]
_SHOWN_CUT_OFFS = np.linspace(0, 1, 51)
_AIMS = {"cost": "costs least", "f1": "has the best F1", "balanced": "has the best mean of recall and specificity"}


@dataclass(frozen=True)
class Threshold(Repeated):
    """Its one state's confidences, with the class `positive` predicted wherever its own reaches `threshold`."""

    positive: str
    threshold: float
    finding: str
    outcomes: pl.DataFrame

    def predict(self, table: Table) -> Floats:
        return self.states[0].predict(table)

    def decide(self, probabilities: Floats) -> Array:
        if self.positive not in self.target.classes:
            return super().decide(probabilities)
        code, others = self.target.classes.index(self.positive), probabilities.copy()
        others[:, code] = -1
        return np.where(probabilities[:, code] >= self.threshold, code, others.argmax(axis=1))

    def summarise(self, training: Table | None) -> Result:
        x = self.outcomes["threshold"].to_numpy()
        rates = {name: (x, self.outcomes[name].to_numpy()) for name in ("recall", "precision")}
        mark = {"Chosen": (self.threshold, float(np.interp(self.threshold, x, self.outcomes["cost"])))}
        across = f"Cut-off on the confidence of {self.positive!r}"
        return Result(
            self.outcomes,
            metrics={"threshold": self.threshold, "positive": self.positive},
            findings=[self.finding],
            charts=lambda: [
                lines(
                    "What each cut-off costs", {"cost": (x, self.outcomes["cost"])}, across, "Cost a row", marks=mark
                ),
                lines("What each cut-off finds", rates, across, "Share", y_options={"tickformat": ".0%"}),
            ],
        )


@model_operator
def choose_threshold(
    model: Model,
    *,
    false_positive_cost: Positive = 1.0,
    false_negative_cost: Positive = 1.0,
    goal: Goal = "cost",
    threshold: Share | None = None,
    positive: Value | None = None,
    folds: Folds = 5,
    seed: Seed = 0,
) -> Threshold:
    """Give a classifier the cut-off that does best on its cross-validated predictions.

    The new model predicts the positive class wherever its confidence reaches the cut-off, and otherwise the likeliest
    other class. Confidences are unchanged. Rows with no label are left out, and weights scale each row's cost.

    Args:
        model: A classifier, with the steps that made it.
        false_positive_cost: The cost of flagging a row wrongly.
        false_negative_cost: The cost of missing a positive row.
        goal: `cost` takes the least total cost, `f1` the best F1, and `balanced` the best mean of recall and
            specificity.
        threshold: A cut-off to use instead of choosing one.
        positive: The class to flag. By default, the rarest.
        folds: How many folds give the held-out predictions.
        seed: Fixes the folds.

    Examples:
        >>> model = kt.logistic_regression(kt.select(kt.read("sample:customers"), columns="numeric"))
        >>> kt.choose_threshold(model, false_negative_cost=5).metrics["threshold"] < 0.3
        True
    """
    contest = Contest([model])
    curve = Curve.of(contest.run(contest.folds(folds, seed))[0].predictions, positive)
    hits, alarms = curve.hits, curve.false_alarms
    cost = (false_positive_cost * alarms + false_negative_cost * (hits[-1] - hits)) / (hits[-1] + alarms[-1])
    f1 = 2 * hits / (hits + alarms + hits[-1])
    aim = "as asked"
    if threshold is None:
        merits = {"cost": -cost, "f1": f1, "balanced": curve.recall - curve.false_alarm_rate}[goal]
        ties = np.flatnonzero(merits >= merits.max() - 1e-12)
        threshold, aim = _between(curve.thresholds, ties[len(ties) // 2]), f"which {_AIMS[goal]}"

    shown = np.unique([*_SHOWN_CUT_OFFS, threshold])
    places = np.searchsorted(-curve.thresholds, -shown, side="right") - 1
    columns = {"cost": cost, "recall": curve.recall, "precision": curve.precision, "f1": f1, "flagged": curve.flagged}
    outcomes = pl.DataFrame({"threshold": shown} | {name: values[places] for name, values in columns.items()})
    chosen = outcomes.filter(threshold=threshold).row(0, named=True)
    finding = (
        f"Predicts {curve.positive!r} at a confidence of {number(threshold, 2)} or more, {aim}. On held-out rows that "
        f"flags {percent(chosen['flagged'])} of all rows, and finds {percent(chosen['recall'])} of {curve.positive!r}."
    )
    state = predictor_of(model)
    return Threshold(state.target, state.inputs, (state,), curve.positive, threshold, finding, outcomes.fill_nan(None))


def _between(thresholds: Floats, last_flagged: int) -> float:
    """Midway to the next lower score, which leaves room for new rows on both sides."""
    if last_flagged == len(thresholds) - 1:
        return 0.0
    below = thresholds[last_flagged + 1]
    return float(max((min(1, thresholds[last_flagged]) + below) / 2, np.nextafter(below, 2)))

"""`choose_threshold` and `set_threshold`: a cut-off that suits what mistakes cost."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from kutna.charts.lines import lines
from kutna.core.arrays import Array, Floats
from kutna.core.columns import loose_match
from kutna.core.errors import KutnaError, unknown
from kutna.core.lineage import lineage_of
from kutna.core.members import Repeated, predictor_of
from kutna.core.model import Model
from kutna.core.operator import model_operator
from kutna.core.result import Result
from kutna.core.settings import Positive, Seed, Share, Value, as_level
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
        metrics = {"threshold": self.threshold, "positive": self.positive}
        if self.outcomes.is_empty():
            inner = self.states[0].summarise(None)
            findings = [self.finding, *inner.findings]
            return Result(inner.frame, metrics=metrics, findings=findings, charts=inner.chart_specs)
        x = self.outcomes["threshold"].to_numpy()
        rates = {name: (x, self.outcomes[name].to_numpy()) for name in ("recall", "precision")}
        mark = {"Chosen": (self.threshold, float(np.interp(self.threshold, x, self.outcomes["cost"])))}
        across = f"Cut-off on the confidence of {self.positive!r}"
        return Result(
            self.outcomes,
            metrics=metrics,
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
    min_recall: Share = 0.0,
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
        min_recall: Choose only among cut-offs that find at least this share of the positive class.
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
    aim = "as asked"
    if threshold is None:
        merits = {"cost": -cost, "f1": curve.f1, "balanced": curve.recall - curve.false_alarm_rate}[goal]
        threshold, aim = best_cut_off(curve, merits, min_recall), f"which {_AIMS[goal]}"

    shown = np.unique([*_SHOWN_CUT_OFFS, threshold])
    places = np.searchsorted(-curve.thresholds, -shown, side="right") - 1
    columns = {
        "cost": cost,
        "recall": curve.recall,
        "precision": curve.precision,
        "f1": curve.f1,
        "flagged": curve.flagged,
    }
    outcomes = pl.DataFrame({"threshold": shown} | {name: values[places] for name, values in columns.items()})
    chosen = outcomes.filter(threshold=threshold).row(0, named=True)
    finding = (
        f"Predicts {curve.positive!r} at a confidence of {number(threshold, 2)} or more, {aim}. On held-out rows that "
        f"flags {percent(chosen['flagged'])} of all rows, and finds {percent(chosen['recall'])} of {curve.positive!r}."
    )
    state = predictor_of(model)
    return Threshold(state.target, state.inputs, (state,), curve.positive, threshold, finding, outcomes.fill_nan(None))


@model_operator
def set_threshold(model: Model, threshold: Share, *, positive: Value) -> Threshold:
    """Give a classifier a cut-off of your own.

    The new model predicts the positive class wherever its confidence reaches the cut-off, and otherwise the likeliest
    other class. Confidences are unchanged, and nothing is refitted. Gaps and weights are treated as the model does.

    Args:
        model: A classifier, with the steps that made it.
        threshold: The least confidence at which the class is predicted.
        positive: The class to flag.

    Examples:
        >>> model = kt.set_threshold(kt.baseline(kt.read("sample:golf")), 0.3, positive="no")
        >>> kt.apply(model, kt.read("sample:golf")).frame["prediction"].unique().to_list()
        ['no']
    """
    state = predictor_of(model)
    if not state.target.classes:
        raise KutnaError(f"The label {state.target.name!r} is a number, so it has no class to flag. Remove this step.")
    name = loose_match(as_level(positive), state.target.classes)
    if name is None and not lineage_of(model).parts:  # A fold may lack a rare class.
        raise unknown("class", as_level(positive), state.target.classes)
    name = name or as_level(positive)
    finding = f"Predicts {name!r} at a confidence of {number(threshold, 2)} or more."
    return Threshold(state.target, state.inputs, (state,), name, threshold, finding, pl.DataFrame())


def best_cut_off(curve: Curve, merits: Floats, min_recall: float) -> float:
    """It lies midway to the next lower score, which leaves room for new rows on both sides."""
    merits, thresholds = np.where(curve.recall >= min_recall, merits, -np.inf), curve.thresholds
    ties = np.flatnonzero(merits >= merits.max() - 1e-12)
    last_flagged = ties[len(ties) // 2]
    if last_flagged == len(thresholds) - 1:
        return 0.0
    below = thresholds[last_flagged + 1]
    return float(max((min(1, thresholds[last_flagged]) + below) / 2, np.nextafter(below, 2)))

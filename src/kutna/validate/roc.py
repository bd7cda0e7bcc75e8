"""`roc`: the curves that judge a ranking."""

from typing import Any

import numpy as np
import polars as pl

from kutna.charts.lines import lines
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import Value
from kutna.core.table import Table
from kutna.core.words import number, percent
from kutna.validate.curve import Curve
from kutna.validate.performance import Score, predictions_in, scored_rows

_TOP_SHARES = (0.05, 0.1, 0.2)
_CALIBRATION_BINS = 10
_PERCENT = {"tickformat": ".0%", "hoverformat": ".1%", "range": [-0.02, 1.02]}


@result_operator
def roc(scored: Table | Score, *, positive: Value | None = None) -> Result:
    """Draw the ROC, error-rate, precision-recall, lift and calibration curves of one class.

    The frame has a row for each cut-off, and flags the rows whose confidence is at least that. Rows with equal
    confidence enter together, so their order never matters. `fpr` is the false acceptance rate, FP / (FP + TN), and
    `frr` the false rejection rate, FN / (FN + TP); `eer` is where they are equal. Rows with no label are left out, and
    weights scale each row's part.

    Args:
        scored: A table from `apply`, or the result of a validation.
        positive: The class to draw, against all the others. By default, the rarest.

    Examples:
        >>> score = kt.cross_validate(kt.logistic_regression(kt.read("sample:iris")))
        >>> kt.roc(score, positive="setosa").metrics["auc"]
        1.0
    """
    predictions, notes = predictions_in(scored_rows(scored))
    curve = Curve.of(predictions, positive)
    fpr, tpr, name = curve.false_alarm_rate, curve.recall, curve.positive
    frame = pl.DataFrame(
        {
            "threshold": np.append(np.nan, curve.thresholds[1:]),
            "fpr": fpr,
            "tpr": tpr,
            "frr": 1 - tpr,
            "precision": curve.precision,
            "flagged": curve.flagged,
            "lift": curve.precision / curve.base_rate,
        }
    ).fill_nan(None)
    crossing = fpr + tpr - 1
    metrics: dict[str, Any] = {
        "positive": name,
        "auc": float(np.trapezoid(tpr, fpr)),
        "eer": float(np.interp(0, crossing, fpr)),
        "eer_threshold": float(np.interp(0, crossing[1:], curve.thresholds[1:])),
        "average_precision": float((np.diff(tpr) * curve.precision[1:]).sum()),
        "brier": float(np.average((curve.scores - curve.actual) ** 2, weights=curve.weights)),
    }
    caught = curve.caught(np.array(_TOP_SHARES))
    top = pl.DataFrame({"top share": _TOP_SHARES, "caught": caught, "lift": caught / _TOP_SHARES})
    calibration = curve.calibration(_CALIBRATION_BINS)
    gap = np.average((calibration["predicted"] - calibration["observed"]).abs().to_numpy(), weights=calibration["rows"])
    findings = [
        f"AUC for {name!r} is {metrics['auc']:.3f}: the chance that such a row is ranked above one of another class.",
        f"False acceptance and false rejection are equal, at {percent(metrics['eer'], 1)}, with a cut-off near "
        f"{number(metrics['eer_threshold'], 2)}.",
        f"The top 10% of rows hold {percent(caught[1])} of all {name!r}, where chance would give 10%.",
        f"On average, the stated confidence is {number(round(100 * gap, 2), 2)} points from the observed share.",
    ]
    return Result(
        frame,
        metrics=metrics | {"calibration_error": gap},
        findings=[*findings, *notes],
        tables={
            "Acting on the top rows": top.with_columns(precision=pl.col("lift") * curve.base_rate),
            "Calibration": calibration,
        },
        charts=lambda: _charts(curve, calibration, (metrics["eer_threshold"], metrics["eer"])),
    )


def _charts(curve: Curve, calibration: pl.DataFrame, equal_error: tuple[float, float]) -> list[Chart]:
    name, fpr, tpr = repr(curve.positive), curve.false_alarm_rate, curve.recall
    shares: dict[str, Any] = {"x_options": _PERCENT, "y_options": _PERCENT}
    diagonal, cut_offs = ([0, 1], [0, 1]), curve.thresholds[1:]
    found = f"Share of {name} found"
    return [
        lines(
            f"ROC curve for {name}",
            {"The model": (fpr, tpr)},
            "False positive rate",
            "True positive rate",
            reference=("Chance", *diagonal),
            **shares,
        ),
        lines(
            "The two errors at each cut-off",
            {"False acceptance": (cut_offs, fpr[1:]), "False rejection": (cut_offs, 1 - tpr[1:])},
            f"Cut-off on the confidence of {name}",
            "Error rate",
            marks={"Equal error": equal_error},
            y_options=_PERCENT,
        ),
        lines(
            f"Precision against recall for {name}",
            {"The model": (tpr[1:], curve.precision[1:])},
            "Recall",
            "Precision",
            reference=("Chance", [0, 1], [curve.base_rate] * 2),
            **shares,
        ),
        lines(
            "Lift: what acting on the top rows catches",
            {"The model": (curve.flagged, tpr)},
            "Share of rows acted on, most confident first",
            found,
            reference=("Chance", *diagonal),
            **shares,
        ),
        lines(
            "Calibration: whether the confidences hold",
            {"The model": (calibration["predicted"].to_numpy(), calibration["observed"].to_numpy())},
            f"Stated confidence of {name}",
            "Observed share",
            reference=("Perfect", *diagonal),
            **shares,
        ),
    ]

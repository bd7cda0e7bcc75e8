"""Performance metrics on arrays, each with a 95% interval.

Every metric is a smooth function of sums over rows, so one method serves them all: each row's influence on the value,
summed within units of rows that are not independent, gives its standard error.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kutna.core.arrays import Array, Floats, Ints

Scale = Literal["share", "size", "skill"]

Z95 = 1.959963984540054
_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Estimate:
    """A value, or `None` where it is undefined. `scale` says where it can lie, which shapes its interval."""

    value: float | None
    influence: Callable[[], Floats]
    scale: Scale
    # For a share of exactly 0 or 1, which shows no spread: the number of rows that it is a share of.
    rows: float = 0

    def interval(self, units: Ints | None = None) -> tuple[float, float] | None:
        if self.value is None:
            return None
        error, value = standard_error(self.influence(), units), self.value
        if self.scale == "share":
            return _wilson(value, value * (1 - value) / error**2 if error > 1e-12 and 0 < value < 1 else self.rows)
        # A loss is positive and skewed, so its interval is taken on a log scale. A skill is 1 less a relative loss.
        loss = value if self.scale == "size" else 1 - value
        factor = math.exp(min(Z95 * error / loss, 10)) if loss > 0 else 1.0
        return (loss / factor, loss * factor) if self.scale == "size" else (1 - loss * factor, 1 - loss / factor)


def standard_error(influence: Floats, units: Ints | None) -> float:
    """Units only ever widen an interval. A few of them say little of their own spread, as Student's t allows for."""
    error = math.sqrt(np.square(influence).sum())
    if units is None or not 1 < (size := np.count_nonzero(np.bincount(units))) < len(units):
        return error
    pooled = math.sqrt(np.square(np.bincount(units, influence)).sum() * size / (size - 1))
    return max(error, pooled * widening(int(size)))


def widening(units: int) -> float:
    """How much wider Student's t makes an interval whose spread was seen in so few units."""
    from scipy.special import stdtrit

    return float(stdtrit(units - 1, 0.975)) / Z95


def classification(
    truth: Ints, predicted: Ints, probabilities: Floats | None, weights: Floats, classes: int, positive: int | None
) -> dict[str, Estimate]:
    """With no `positive` class, the figures for one class are plain means over the classes that occur."""
    wrong, everyone = truth != predicted, np.ones(len(truth))
    true_shares, predicted_shares = (
        np.bincount(codes, weights, classes) / weights.sum() for codes in (truth, predicted)
    )
    judged = [positive] if positive is not None else np.flatnonzero(true_shares + predicted_shares).tolist()
    by_class = [per_class(truth == code, predicted == code, weights) for code in judged]
    metrics = {"accuracy": ratio(~wrong, everyone, weights), "error": ratio(wrong, everyone, weights)}
    metrics |= {name: _mean([figures[name] for figures in by_class]) for name in by_class[0]}
    metrics["kappa"] = _skill(ratio(wrong, 1 - predicted_shares[truth], weights))
    if probabilities is not None:
        areas = [auc(truth == code, probabilities[:, code], weights) for code in judged]
        metrics["auc"] = _mean([area for area in areas if area.value is not None] or areas)
        metrics["log_loss"] = ratio(surprise(truth, probabilities), everyone, weights, "size")
    return metrics


def surprise(truth: Ints, probabilities: Floats) -> Floats:
    return np.asarray(-np.log(np.maximum(probabilities[np.arange(len(truth)), truth], _LEAST_PROBABILITY)))


def per_class(actual: Array, flagged: Array, weights: Floats) -> dict[str, Estimate]:
    hit = actual & flagged
    return {
        "precision": ratio(hit, flagged, weights),
        "recall": ratio(hit, actual, weights),
        "f1": ratio(2.0 * hit, actual.astype(float) + flagged, weights),
        "specificity": ratio(~(actual | flagged), ~actual, weights),
    }


def regression(truth: Floats, predicted: Floats, weights: Floats) -> dict[str, Estimate]:
    errors, everyone = truth - predicted, np.ones(len(truth))
    squared = ratio(errors**2, everyone, weights, "size")
    rmse = math.sqrt(squared.value or 0)
    spread = (truth - np.average(truth, weights=weights)) ** 2 * (truth.min() < truth.max())
    return {
        "rmse": Estimate(rmse, lambda: squared.influence() / (2 * rmse or 1), "size"),
        "mae": ratio(np.abs(errors), everyone, weights, "size"),
        "r2": _skill(ratio(errors**2, spread, weights)),
    }


def ratio(above: Array, below: Array, weights: Floats, scale: Literal["share", "size"] = "share") -> Estimate:
    total = float((below * weights).sum())
    if not total:
        return Estimate(None, lambda: np.zeros(len(weights)), scale)
    value = float((above * weights).sum()) / total
    return Estimate(
        value, lambda: weights * (above - value * below) / total, scale, int(np.count_nonzero(below * weights))
    )


def auc(actual: Array, scores: Floats, weights: Floats) -> Estimate:
    """The chance that a positive row outscores a negative one, with a tie as half. The interval is DeLong's."""
    rank = np.unique(scores, return_inverse=True)[1]
    positive, negative = (np.bincount(rank, weights * side) for side in (actual, ~actual))
    positives, negatives = positive.sum(), negative.sum()
    if not positives or not negatives:
        return Estimate(None, lambda: np.zeros(len(weights)), "share")
    beats = (np.cumsum(negative) - negative / 2) / negatives
    beaten_by = 1 - (np.cumsum(positive) - positive / 2) / positives
    value = min(1.0, float((beats * positive).sum() / positives))
    return Estimate(
        value,
        lambda: weights * np.where(actual, (beats[rank] - value) / positives, (beaten_by[rank] - value) / negatives),
        "share",
        int(min(np.count_nonzero(weights * side) for side in (actual, ~actual))),
    )


def _mean(estimates: Sequence[Estimate]) -> Estimate:
    """An undefined share, such as the precision of a class that is never predicted, counts as 0 among several."""
    if len(estimates) == 1:
        return estimates[0]
    if all(estimate.value is None for estimate in estimates):
        return estimates[0]
    return Estimate(
        sum(estimate.value or 0 for estimate in estimates) / len(estimates),
        lambda: np.asarray(sum(estimate.influence() for estimate in estimates)) / len(estimates),
        "share",
        min(len(estimates[0].influence()), sum(estimate.rows for estimate in estimates)),
    )


def _skill(loss: Estimate) -> Estimate:
    return Estimate(None if loss.value is None else 1 - loss.value, loss.influence, "skill")


def _wilson(share: float, rows: float) -> tuple[float, float]:
    pull = Z95**2 / max(rows, 1e-9)
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(max(0, pull * share * (1 - share)) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))

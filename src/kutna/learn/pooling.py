"""Weights for combining models, from their predictions for the same held-out rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kutna.core.arrays import Floats
from kutna.core.predictor import softmax
from kutna.validate.predictions import Predictions

# Added to each confidence, so that one model's zero cannot veto a class.
FLOOR = 1e-3
# The cost of a squared weight, in units of log likelihood.
_PENALTY = 4.0


def evidence(confidences: Floats) -> Floats:
    return np.log(confidences + FLOOR)


def least_squares_weights(outcomes: Sequence[Predictions]) -> tuple[Floats, float]:
    """The weights, and a constant to add."""
    from scipy.optimize import nnls

    first, classes = outcomes[0], outcomes[0].classes
    if classes:
        x = np.column_stack([each.chances_of(classes).ravel() for each in outcomes])
        y, row_weights = np.eye(len(classes))[first.truth].ravel(), first.weights.repeat(len(classes))
    else:
        x, y, row_weights = np.column_stack([each.predicted for each in outcomes]), first.truth, first.weights
    x_mean, y_mean = (np.average(v, axis=0, weights=row_weights) * (not classes) for v in (x, y))
    weights = nnls((x - x_mean) * np.sqrt(row_weights)[:, None], (y - y_mean) * np.sqrt(row_weights))[0]
    if not weights.any():
        weights[0] = np.finfo(float).tiny  # No model helps, which leaves the mean.
    if classes:
        return weights / weights.sum(), 0.0
    return weights, float(y_mean - x_mean @ weights)


def pooled_weights(outcomes: Sequence[Predictions]) -> Floats:
    """Powers for the confidences, or for a number, shares that add up to 1."""
    from scipy.optimize import minimize, nnls

    first, size, outputs = outcomes[0], len(outcomes), _outputs(outcomes)
    repeats = first.weights / first.weights.mean()
    if not first.classes:
        errors = (outputs - first.truth) * np.sqrt(repeats)
        noise = np.sqrt(2 * np.square(errors).mean(axis=1).min()) or 1.0
        # The loss is quadratic in the weights, so any positive solution of this rescales to the best shares.
        rows = np.vstack([errors.T / noise, np.sqrt(_PENALTY) * np.eye(size), np.ones(size)])
        shares = nnls(rows, np.append(np.zeros(len(rows) - 1), 1.0))[0]
        return np.asarray(shares / shares.sum())
    own = np.arange(len(first)), first.truth

    def loss(weights: Floats) -> tuple[float, Floats]:
        chances = softmax(np.tensordot(weights, outputs, 1))
        surprise = -repeats @ np.log(np.maximum(chances[own], 1e-300))
        chances[own] -= 1
        slopes = np.tensordot(outputs, chances * repeats[:, None], 2)
        return surprise + _PENALTY * weights @ weights, slopes + 2 * _PENALTY * weights

    weights = minimize(loss, np.full(size, 1 / size), jac=True, bounds=[(0, None)] * size).x
    return np.asarray(weights if weights.any() else np.full(size, np.finfo(float).tiny))


def pooled(outcomes: Sequence[Predictions], weights: Floats) -> Predictions:
    """What `vote` would predict for these rows with the method `product`."""
    first, total = outcomes[0], np.tensordot(weights, _outputs(outcomes), 1)
    if not first.classes:
        return replace(first, predicted=total / weights.sum())
    return replace(first, predicted=total.argmax(axis=1), probabilities=softmax(total))


def _outputs(outcomes: Sequence[Predictions]) -> Floats:
    classes = outcomes[0].classes
    return np.array([evidence(each.chances_of(classes)) if classes else each.predicted for each in outcomes])

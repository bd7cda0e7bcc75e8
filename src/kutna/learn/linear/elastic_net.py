"""`elastic_net`: a penalised linear model for any label."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.operator import model_operator
from kutna.core.predictor import Labelled, Predictor, softmax
from kutna.core.result import Result
from kutna.core.settings import Count, NonNegative, Share
from kutna.core.table import Table
from kutna.core.words import count, quoted
from kutna.learn.inputs import Inputs

# Ridge regression on up to this many terms is solved directly.
_MOST_SOLVED = 500


@dataclass(frozen=True)
class ElasticNet(Predictor):
    """`slopes` are on the standardised terms, with a row for each class, or one row for a number."""

    scaled: Inputs
    slopes: Floats
    intercepts: Floats
    converged: bool

    def predict(self, table: Table) -> Floats:
        scores = self.scaled.map_blocks(table, lambda x: x @ self.slopes.T + self.intercepts)
        return softmax(scores) if self.target.classes else scores[:, 0]

    def summarise(self, training: Table | None) -> Result:
        design, classes = self.scaled.design, self.target.classes
        own = self.slopes * self.scaled.scales
        rows = np.column_stack([self.intercepts - own @ design.means, own])
        named = (
            {"coefficient": rows[-1]}
            if len(classes) <= 2
            else dict(zip(map("for {}".format, classes), rows, strict=True))
        )
        sizes = np.abs(own).max(axis=0) * self.scaled.spreads
        leading = [design.names[term] for term in np.argsort(-sizes, kind="stable")[:3] if sizes[term]]
        used = int(np.count_nonzero(sizes))
        findings = [
            f"It uses {used:,} of {count(len(sizes), 'term')}" + (f", above all {quoted(leading)}." if used else ".")
        ]
        findings += [f"The coefficients raise the odds of {classes[1]!r}."] if len(classes) == 2 else []
        findings += [] if self.converged else ["The fit had not settled. Raise max_iterations or the penalty."]
        return Result(
            pl.DataFrame({"term": ["intercept", *design.names]} | named),
            metrics={"terms": used},
            findings=[*findings, *self.target.notes, *design.notes],
        )


@model_operator
def elastic_net(
    table: Table, penalty: NonNegative = 0.01, *, lasso_share: Share = 0.5, max_iterations: Count = 1000
) -> ElasticNet:
    """Fit a linear model whose penalty shrinks the coefficients, and sets the weak ones to zero.

    It is least squares for a number, and logistic regression for classes. The loss is a mean over the rows, so a
    penalty means the same at any size, as glmnet's lambda does. Numeric columns are standardised for the fit, and
    coefficients are given in their own units. A nominal column gets a 0/1 term for each category, and a missing value
    is filled with the column's mean. Weights count as repeats of their rows.

    Args:
        table: The training rows.
        penalty: The strength of the penalty.
        lasso_share: Its mix: 1 is the lasso, on the coefficients' sizes, and 0 is ridge, on half their squares.
        max_iterations: The most passes of the solver.

    Examples:
        >>> kt.elastic_net(kt.read("sample:golf"), penalty=10).metrics["terms"]
        0
    """
    rows = Labelled.of(table)
    scaled, x = Inputs.of(rows)
    weights = np.ones(len(x)) if rows.weights is None else rows.weights
    classes = len(rows.target.classes)
    targets = np.eye(classes)[rows.y] if classes else rows.y[:, None]
    shares = weights / weights.sum()
    if not classes and not lasso_share and x.shape[1] <= _MOST_SOLVED:
        found, converged = _ridge(x, targets, shares, penalty), True
    else:
        found, converged = _descend(x, targets, shares, classes, penalty, lasso_share, max_iterations)
    return ElasticNet(rows.target, tuple(scaled.design.sources), scaled, found[1:].T.copy(), found[0], converged)


def _ridge(x: Floats, targets: Floats, shares: Floats, penalty: float) -> Floats:
    """As `_descend`, in one step."""
    centre, mean = shares @ x, shares @ targets
    weighted = (x - centre).T * shares
    slopes = np.linalg.lstsq(weighted @ (x - centre) + penalty * np.eye(len(centre)), weighted @ (targets - mean))[0]
    return np.vstack([mean - centre @ slopes, slopes])


def _descend(
    x: Floats, targets: Floats, shares: Floats, classes: int, penalty: float, lasso_share: float, iterations: int
) -> tuple[Floats, bool]:
    """The intercepts over the slopes, with a column for each target.

    A slope is the difference of two parts that are never negative, which makes the lasso's penalty smooth.
    """
    from scipy.optimize import minimize

    # With two classes the first is the reference, and stays at zero.
    free = targets.shape[1] - (classes == 2)
    width, unit = x.shape[1], 1.0 if classes else float(np.abs(targets).max()) or 1.0
    targets, lasso, ridge = targets / unit, penalty * lasso_share / unit, penalty * (1 - lasso_share)

    def unpack(flat: Floats) -> Floats:
        parts = flat.reshape(-1, free)
        found = np.vstack([parts[:1], parts[1 : width + 1] - parts[width + 1 :]])
        return np.hstack([np.zeros((width + 1, targets.shape[1] - free)), found])

    def loss(flat: Floats) -> tuple[float, Floats]:
        found = unpack(flat)
        scores = x @ found[1:] + found[0]
        fitted = softmax(scores) if classes else scores
        each = -np.log((fitted * targets).sum(axis=1) + 1e-300) if classes else np.square(fitted - targets)[:, 0] / 2
        residuals = ((fitted - targets) * shares[:, None])[:, -free:]
        slope = x.T @ residuals + ridge * found[1:, -free:]
        total = shares @ each + ridge * np.square(found[1:]).sum() / 2 + lasso * flat[free:].sum()
        return total, np.vstack([residuals.sum(axis=0), lasso + slope, lasso - slope]).ravel()

    bounds = [(None, None)] * free + [(0, None)] * (2 * width * free)
    options = {"maxiter": iterations, "ftol": 1e-14, "gtol": 1e-8}
    outcome = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return unpack(outcome.x) * unit, outcome.status != 1

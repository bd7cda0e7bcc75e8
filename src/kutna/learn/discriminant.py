"""`discriminant`."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.memory import require_memory
from kutna.core.operator import model_operator
from kutna.core.predictor import Labelled, Predictor, softmax
from kutna.core.result import Result
from kutna.core.settings import Share
from kutna.core.table import Table
from kutna.core.words import quoted
from kutna.learn.inputs import Inputs, require_classes

# In standardised units. It keeps a direction in which a class does not vary from ruling everything else out.
_LEAST_VARIANCE = {"linear": 1e-6, "quadratic": 1e-3}


@dataclass(frozen=True)
class Discriminant(Predictor):
    """A normal cloud for each class. A `whitening` matrix makes a cloud round; the linear method shares one."""

    scaled: Inputs
    centres: Floats
    whitening: Floats
    levels: Floats

    def predict(self, table: Table) -> Floats:
        def scores(x: Floats) -> Floats:
            if len(self.whitening) == 1:
                centres = self.centres @ self.whitening[0]
                return np.asarray(x @ (self.whitening[0] @ centres.T) - np.square(centres).sum(axis=1) / 2)
            clouds = zip(self.centres, self.whitening, strict=True)
            return np.column_stack([-np.square((x - centre) @ matrix).sum(axis=1) / 2 for centre, matrix in clouds])

        return self.scaled.map_blocks(table, lambda x: softmax(scores(x) + self.levels))

    def summarise(self, training: Table | None) -> Result:
        design, scales = self.scaled.design, self.scaled.scales
        means = design.means + self.centres / np.where(scales > 0, scales, 1)
        frame = pl.DataFrame(
            {"term": pl.Series(design.names, dtype=pl.String)}
            | {f"mean for {level}": row for level, row in zip(self.target.classes, means, strict=True)}
        )
        apart = np.ptp(means, axis=0) / np.where(scales > 0, self.scaled.spreads, np.inf)
        leading = [design.names[term] for term in np.argsort(-apart, kind="stable")[:3] if apart[term] > 0]
        shape = "one shape, so their borders are straight" if len(self.whitening) == 1 else "their own shapes"
        findings = [f"The classes are taken as normal clouds with {shape}."]
        findings += [f"Their means differ most in {quoted(leading)}."] if leading else []
        return Result(frame, findings=[*findings, *self.target.notes, *design.notes])


@model_operator
def discriminant(
    table: Table, *, method: Literal["linear", "quadratic"] = "linear", shrinkage: Share = 0.0
) -> Discriminant:
    """Classify by the nearest normal cloud: linear or quadratic discriminant analysis.

    Covariances have divisor n. A nominal column gets a 0/1 term for each category but its first, and a missing value is
    filled with the column's mean. Dependent columns do no harm. Weights count as repeats of their rows.
    A vector column gives its 500 most informative terms.

    Args:
        table: The training rows.
        method: `linear` gives all classes one covariance, and `quadratic` gives each its own.
        shrinkage: How far to move each covariance towards a round one, which helps when rows are few.

    Examples:
        >>> iris = kt.read("sample:iris")
        >>> kt.performance(kt.apply(kt.discriminant(iris), iris)).metrics["accuracy"]
        0.98
    """
    rows = Labelled.of(table)
    classes, weights = require_classes(rows, "linear_regression"), rows.repeats
    scaled, x = Inputs.of(rows, reference=True)
    width, groups = x.shape[1], [np.flatnonzero(rows.y == code) for code in range(classes)]
    require_memory(24 * width**2 * (1 if method == "linear" else classes), f"The covariances of {width:,} terms")
    centres = np.array([weights[own] @ x[own] / weights[own].sum() for own in groups])
    x -= centres[rows.y]
    x *= np.sqrt(weights)[:, None]

    whitening, log_sizes = [], []
    for own in [slice(None)] if method == "linear" else groups:
        variances, axes = np.linalg.eigh(x[own].T @ x[own] / weights[own].sum())
        variances = (1 - shrinkage) * variances + shrinkage * variances.sum() / max(1, width)
        variances = np.maximum(variances, _LEAST_VARIANCE[method])
        whitening.append(axes / np.sqrt(variances))
        log_sizes.append(np.log(variances).sum() / 2)
    levels = np.log(np.bincount(rows.y, weights)) - log_sizes
    return Discriminant(rows.target, tuple(scaled.design.sources), scaled, centres, np.array(whitening), levels)

"""The linear learners on tables with a vector column. scikit-learn fits them on one sparse matrix."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kutna.charts.ranking import ranking
from kutna.core.arrays import Floats
from kutna.core.design import Design
from kutna.core.features import WITH_VECTORS, Features
from kutna.core.predictor import Labelled, Predictor, softmax
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.vectors import Vector, side_by_side
from kutna.core.words import quoted
from kutna.learn.inputs import Inputs, label_scale

_MOST_ITERATIONS = 2000


@dataclass(frozen=True)
class SparseLinear(Predictor):
    """Each class's score, or the number, is its `level` plus its column of `coefficients` times the terms.

    The terms are the design's less their means, and then the vectors'. `spreads` holds their standard deviations.
    """

    design: Design
    vectors: tuple[Vector, ...]
    coefficients: Floats
    levels: Floats
    spreads: Floats
    converged: bool
    notes: tuple[str, ...]

    def predict(self, table: Table) -> Floats:
        x = side_by_side(self.design.matrix(table) - self.design.means, self.vectors, table)
        scores = x @ self.coefficients + self.levels
        return softmax(scores) if self.target.classes else np.asarray(scores[:, 0])

    def summarise(self, training: Table | None) -> Result:
        classes, means = self.target.classes, self.design.means
        names = [*self.design.names, *(name for vector in self.vectors for name in vector.names)]
        intercepts, parts, findings = self.levels - means @ self.coefficients[: len(means)], [], []
        for code in range(len(classes) == 2, len(self.levels)):
            own = self.coefficients[:, code]
            terms = pl.DataFrame({"term": names, "coefficient": own, "standardised": own * self.spreads})
            terms = terms.sort(pl.col("standardised").abs(), descending=True, maintain_order=True)
            subject = f"The class {classes[code]!r} is favoured" if classes else f"{self.target.name!r} is raised"
            up, down = (terms.filter(pl.col("standardised") * sign > 1e-12)["term"][:5] for sign in (1, -1))
            against = f", and {'opposed' if classes else 'lowered'} most by {quoted(down)}" if len(down) else ""
            findings.append(f"{subject} most by {quoted(up) or 'no term'}{against if len(classes) <= 2 else ''}.")
            first = pl.DataFrame([("intercept", intercepts[code], None)], terms.schema, orient="row")
            part = pl.concat([first, terms])
            parts.append(part.insert_column(0, pl.lit(classes[code]).alias("class")) if classes else part)
        frame = pl.concat(parts)
        unsettled = [] if self.converged else ["The fit had not settled when it stopped. Penalise it more strongly."]
        return Result(
            frame,
            metrics={"terms": len(names), "converged": self.converged},
            findings=[*findings[:10], *unsettled, *self.notes, *self.target.notes, *self.design.notes],
            charts=lambda: [self._chart(frame)],
        )

    def _chart(self, frame: pl.DataFrame) -> dict[str, Any]:
        classes = self.target.classes
        strongest = frame.drop_nulls().sort(pl.col("standardised").abs(), descending=True, maintain_order=True)
        bars = strongest["term"] + " → " + strongest["class"] if len(classes) > 2 else strongest["term"]
        subject = "each class" if len(classes) > 2 else f"the class {classes[-1]}" if classes else self.target.name
        title = f"What {'favours and opposes' if classes else 'raises and lowers'} {subject}"
        return ranking(title, bars.to_list(), strongest["standardised"].to_list(), "Standardised coefficient", "Term")


def sparse_logistic(rows: Labelled, ridge: float, max_iterations: int) -> SparseLinear:
    from sklearn.linear_model import LogisticRegression

    # The solver's tolerance is on a mean gradient, which for a rare term is small from the start.
    strength = 1 / ridge if ridge else np.inf
    return _fit(rows, LogisticRegression(C=strength, solver="newton-cg", tol=1e-7, max_iter=max_iterations))


def sparse_ridge(rows: Labelled, ridge: float, intercept: bool) -> SparseLinear:
    from sklearn.linear_model import Ridge

    solver = Ridge(ridge, fit_intercept=intercept, solver="lsqr", tol=1e-10, max_iter=_MOST_ITERATIONS)
    return _fit(rows, solver, as_given=True)


def sparse_svm(rows: Labelled, cost: float, epsilon: float) -> SparseLinear:
    from sklearn.svm import LinearSVC, LinearSVR

    # The dual solvers draw from one random generator that all threads share, so their folds would not repeat.
    settings = {"C": cost, "dual": False, "max_iter": _MOST_ITERATIONS}
    note = "With a vector column it is LIBLINEAR's SVM, which squares the errors"
    if rows.target.classes:
        note += " and sets each class against the rest. Its confidences are not calibrated probabilities"
        solver = LinearSVC(**settings)
    else:
        solver = LinearSVR(epsilon=epsilon, loss="squared_epsilon_insensitive", **settings)
    return _fit(rows, solver, f"{note}.")


def _fit(rows: Labelled, solver: Any, *notes: str, as_given: bool = False) -> SparseLinear:
    """Unless they are wanted `as_given`, the numeric columns and a numeric label are standardised. Terms never are."""
    features, classes = Features.of(rows.table, None, WITH_VECTORS), len(rows.target.classes)
    scaled, dense = Inputs.of(rows, as_given and solver.fit_intercept, features)
    design, scales, (centre, spread) = scaled.design, scaled.scales, label_scale(rows)
    if as_given:
        dense, scales, centre, spread = design.matrix(rows.table), np.ones(len(scales)), 0.0, 1.0
    x, shares = side_by_side(dense, features.vectors, rows.table), rows.repeats / rows.repeats.sum()
    scales = np.append(scales, np.ones(x.shape[1] - len(scales)))
    spreads = np.sqrt(np.maximum(shares @ x.power(2) - (shares @ x) ** 2, 0))
    spreads[: dense.shape[1]] = scaled.spreads
    coefficients, levels, converged = np.zeros((x.shape[1], classes or 1)), np.zeros(classes or 1), True
    if classes != 1:
        with warnings.catch_warnings(action="ignore"):  # A finding says if it did not converge.
            solver.fit(x, rows.y if classes else (rows.y - centre) / spread, rows.weights)
        fitted, converged = slice(int(classes == 2), None), bool(np.max(solver.n_iter_) < solver.max_iter)
        coefficients[:, fitted] = np.atleast_2d(solver.coef_).T * scales[:, None] * spread
        levels[fitted] = solver.intercept_ * spread + centre
    if as_given:
        levels += design.means @ coefficients[: dense.shape[1]]
    sources = tuple(features.sources)
    return SparseLinear(rows.target, sources, design, features.vectors, coefficients, levels, spreads, converged, notes)

"""`logistic_regression`."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.charts.ranking import ranking
from kutna.core.arrays import Floats
from kutna.core.design import Design
from kutna.core.operator import model_operator
from kutna.core.predictor import Labelled, Predictor, softmax
from kutna.core.result import Result
from kutna.core.settings import Count, NonNegative
from kutna.core.table import Table
from kutna.core.vectors import vectors_in
from kutna.core.words import quoted
from kutna.learn.inputs import Inputs, require_classes
from kutna.learn.linear.likelihood import Likelihood
from kutna.learn.linear.sparse import SparseLinear, sparse_logistic


@dataclass(frozen=True)
class LogisticRegression(Predictor):
    """A class's score is its `level` plus its column of `coefficients` times the terms less their means.

    `spreads` holds each term's standard deviation, which makes the coefficients comparable.
    """

    design: Design
    coefficients: Floats
    levels: Floats
    spreads: Floats
    converged: bool

    def predict(self, table: Table) -> Floats:
        means = self.design.means
        return self.design.map_blocks(table, lambda x: softmax((x - means) @ self.coefficients + self.levels))

    def summarise(self, training: Table | None) -> Result:
        classes, names = self.target.classes, self.design.names
        values = np.vstack([self.levels - self.design.means @ self.coefficients, self.coefficients])
        effects = np.vstack([np.full(len(classes), np.nan), self.coefficients * self.spreads[:, None]])
        frame = pl.concat(
            pl.DataFrame({"class": classes[code], "term": ["intercept", *names], "coefficient": values[:, code]})
            .with_columns(odds_ratio=pl.col("coefficient").exp(), standardised=effects[:, code])
            .fill_nan(None)
            for code in range(len(classes) == 2, len(classes))
        )
        strongest = frame.drop_nulls().sort(pl.col("standardised").abs(), descending=True, maintain_order=True)
        title = f"What raises and lowers the odds of {classes[-1] if len(classes) == 2 else 'each class'}"
        bars = strongest["term"] if len(classes) == 2 else strongest["term"] + " → " + strongest["class"]
        return Result(
            frame,
            metrics={"converged": self.converged},
            findings=[*self._findings(strongest), *self.target.notes, *self.design.notes],
            charts=lambda: [
                ranking(title, bars.to_list(), strongest["standardised"].to_list(), "Standardised coefficient", "Term")
            ],
        )

    def _findings(self, strongest: pl.DataFrame) -> list[str]:
        findings = []
        for level in strongest["class"].unique(maintain_order=True)[:3]:
            for verb, sign in (("rise", 1), ("fall", -1)):
                terms = strongest.filter(pl.col("class") == level, pl.col("standardised") * sign > 1e-9)["term"]
                if len(terms):
                    findings.append(f"The odds of {level!r} {verb} most with {quoted(terms[:3])}.")
        if not self.converged:
            findings.append("The fit had not settled when it stopped. Raise ridge or max_iterations.")
        return findings or ["No column changes the odds."]


@model_operator
def logistic_regression(
    table: Table, *, ridge: NonNegative = 1.0, max_iterations: Count = 200
) -> LogisticRegression | SparseLinear:
    """Model the odds of each class as a weighted sum of the features.

    Numeric columns are standardised for the fit, and coefficients are given in the columns' own units. With two
    classes they are about the second; with more, the model is multinomial. A nominal column gets a 0/1 term for each
    category, or with no ridge for each but its first. A missing value is filled with the column's mean. Weights count
    as repeats of their rows. A vector column stays sparse, and its terms are not standardised.

    Args:
        table: The training rows.
        ridge: The L2 penalty on the standardised coefficients, which is scikit-learn's 1/C. 0 means none.
        max_iterations: The most steps of the solver.

    Examples:
        >>> kt.logistic_regression(kt.read("sample:golf")).frame["term"][0]
        'intercept'
    """
    rows = Labelled.of(table)
    classes = require_classes(rows, "linear_regression")
    if vectors_in(table):
        return sparse_logistic(rows, ridge, max_iterations)
    scaled, x = Inputs.of(rows, reference=not ridge)
    design, scales = scaled.design, scaled.scales
    coefficients, converged = np.zeros((len(scales), classes)), True
    levels = np.log(np.bincount(rows.y, rows.weights))
    if classes > 1 and scales.any():
        weights = np.ones(len(x)) if rows.weights is None else rows.weights
        found, converged = Likelihood(x, rows.y, weights, classes, ridge).fit(max_iterations)
        fitted, levels[:] = slice(int(classes == 2), None), 0
        coefficients[:, fitted], levels[fitted] = found[:-1] * scales[:, None], found[-1]
    return LogisticRegression(
        rows.target, tuple(design.sources), design, coefficients, levels, scaled.spreads, converged
    )

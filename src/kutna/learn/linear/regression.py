"""`linear_regression`."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Ge, Gt, Lt

from kutna.charts.fitted import fitted_line, fitted_plane
from kutna.charts.scores import residuals
from kutna.charts.theme import with_note
from kutna.core.arrays import Floats, Ints
from kutna.core.columns import NUMERIC
from kutna.core.design import Design
from kutna.core.errors import KutnaError
from kutna.core.operator import model_operator
from kutna.core.predictor import BOUNDS, PREDICTION, Examples, Labelled, Predictor
from kutna.core.result import Chart, Result
from kutna.core.sampling import rows_to_show
from kutna.core.settings import NonNegative
from kutna.core.table import Table
from kutna.core.vectors import vectors_in
from kutna.core.words import count, listed, number, percent, quoted
from kutna.learn.linear.least_squares import Factor
from kutna.learn.linear.selection import Selection, select_terms
from kutna.learn.linear.sparse import SparseLinear, sparse_ridge
from kutna.learn.terms import dense_features
from kutna.stats.gram import Reader

_MOST_WRITTEN_TERMS = 8


@dataclass(frozen=True)
class LinearRegression(Predictor):
    """The prediction is `level` plus `coefficients` times the design's `terms` less their `centres`.

    `inverse` times its transpose is the inverse of XᵀX. `noise` is the errors' standard deviation; it is `None` if
    ridge was used or no degree of freedom is left.
    """

    design: Design
    terms: Ints
    coefficients: Floats
    centres: Floats
    level: float
    intercept: bool
    inverse: Floats
    tolerance: Floats | None
    noise: float | None
    total: float
    freedom: float
    r2: float | None
    rmse: float
    interval: float | None
    notes: tuple[str, ...]

    def predict(self, table: Table) -> Floats:
        return self.design.map_blocks(
            table, lambda x: (x[:, self.terms] - self.centres) @ self.coefficients + self.level
        )

    def transform(self, table: Table) -> Table:
        made = super().transform(table)
        if self.interval is None or self.noise is None:
            return made
        from scipy.special import stdtrit

        leverage = self.design.map_blocks(
            table, lambda x: np.square((x[:, self.terms] - self.centres) @ self.inverse).sum(axis=1)
        )
        spread = self.noise * np.sqrt(1 + self.intercept / self.total + leverage)
        half = pl.Series(stdtrit(self.freedom, (1 + self.interval) / 2) * spread)
        bounds = dict(zip(BOUNDS, (made[PREDICTION] - half, made[PREDICTION] + half), strict=True))
        return made.with_columns(bounds, made_from=self.inputs, role="meta")

    def coefficient_table(self) -> pl.DataFrame:
        from scipy.special import stdtr

        names, first = self.design.names, int(not self.intercept)
        values = np.append(self.level - self.centres @ self.coefficients, self.coefficients)
        variances = np.square(np.vstack([self.centres @ self.inverse, self.inverse])).sum(axis=1)
        variances[0] += 1 / self.total
        errors = np.sqrt(variances) * (np.nan if self.noise is None else self.noise)
        t = np.divide(values, errors, out=np.full(len(values), np.nan), where=errors > 0)
        table = {
            "term": ["intercept", *(names[term] for term in self.terms)],
            "coefficient": values,
            "std_error": errors,
            "t": t,
            "p": 2 * stdtr(self.freedom, -np.abs(t)),
            "tolerance": np.append(
                np.nan, np.full(len(self.terms), np.nan) if self.tolerance is None else self.tolerance
            ),
        }
        return pl.DataFrame(table).fill_nan(None)[first:]

    def summarise(self, training: Table | None) -> Result:
        frame = self.coefficient_table()
        findings = [_equation(self.target.name, frame, self.intercept)]
        if self.r2 is not None:
            findings.append(
                f"It explains {percent(max(0, self.r2))} of the variation in its training rows, with a typical error "
                f"(RMSE) of {number(self.rmse)}."
            )
        adjusted = None
        if self.r2 is not None and self.noise is not None:
            adjusted = 1 - (1 - self.r2) * (self.total - self.intercept) / self.freedom
        return Result(
            frame,
            metrics={"r2": self.r2, "adjusted_r2": adjusted, "rmse": self.rmse, "residual_std": self.noise},
            findings=[*findings, *self.notes, *self.target.notes, *self.design.notes],
            charts=lambda: [] if training is None else self._charts(training),
        )

    def _charts(self, training: Table) -> list[Chart]:
        shown, note = rows_to_show(Examples.of(training).table)
        rows = Labelled.of(shown)
        predicted, label = self.predict(rows.table), self.target.name
        charts = [residuals(predicted, rows.y, label)]
        names = [self.design.names[term] for term in self.terms]
        if 1 <= len(names) <= 2 and set(names) <= set(rows.table.pick(None, NUMERIC)):
            columns = self.design.matrix(rows.table)[:, self.terms]
            constant = self.level - self.centres @ self.coefficients
            draw = fitted_line if len(names) == 1 else fitted_plane
            charts.insert(0, draw(columns, rows.y, names, label, constant, self.coefficients))
        return [with_note(chart, note) for chart in charts]


@model_operator
def linear_regression(
    table: Table,
    *,
    intercept: bool = True,
    ridge: NonNegative = 0.0,
    selection: Selection = "none",
    alpha: Annotated[float, Gt(0), Lt(1)] = 0.05,
    min_tolerance: Annotated[float, Ge(0), Lt(1)] = 0.0,
    interval: Annotated[float, Gt(0), Lt(1)] | None = None,
) -> LinearRegression | SparseLinear:
    """Fit a numeric label as a weighted sum of the features, by least squares.

    A nominal column gets a 0/1 term for each category but its first. A missing value is filled with the column's mean.
    A term that earlier terms explain is dropped by name. Whole weights count as repeats of their rows; with other
    weights, the degrees of freedom count rows. Nearly dependent columns, such as high powers, are solved by QR.
    With `ridge` a vector column stays sparse. Without it, or with `selection`, its 500 most informative terms are used.

    Args:
        table: The training rows.
        intercept: Include a constant term. Without one, R² is measured about zero.
        ridge: The penalty on the sum of squared coefficients, in the columns' own units. With it, no term is dropped
            for being dependent, and there are no standard errors.
        selection: Drop weak terms one at a time. `m5` drops the smallest standardised coefficient, and `greedy` the
            term that matters least, while Akaike's criterion improves. `t_test` drops terms until all are significant.
        alpha: The significance level of `t_test`.
        min_tolerance: Drop a term if earlier terms leave less than this share of its variance unexplained. By default
            only exactly dependent terms go.
        interval: A level such as 0.95. `apply` then adds `prediction_low` and `prediction_high`, between which a new
            row's label falls that often.

    Examples:
        >>> line = kt.read(pl.DataFrame({"x": [1, 2, 3], "y": [2.5, 4.5, 6.5]}), label="y")
        >>> kt.linear_regression(line).findings[0]
        'y = 0.5 + 2 × x'
    """
    rows = Examples.of(table)
    if rows.target.classes:
        raise KutnaError(
            f"The label {rows.target.name!r} is a class, and this needs a number. Use logistic_regression, or give "
            "the label the type real."
        )
    if ridge and selection == "none" and not interval and vectors_in(table):
        return sparse_ridge(Labelled.of(table), ridge, intercept)
    design = Design.of(rows.table, dense_features(table, rows), weighted=True, reference=intercept)
    names, labelled = design.names, rows.labelled

    def terms_and_label(part: Table) -> tuple[Reader, Floats | None]:
        own = labelled(part)
        return design.reader(part, also=own.y), None if own.weights is None else own.repeats

    factor = Factor.of(rows.table, terms_and_label, len(names) + 1, intercept)

    kept, dropped = (
        (list(range(len(names))), {}) if ridge and selection == "none" else factor.independent(min_tolerance)
    )
    notes = _dropped_notes(names, dropped)
    spare = factor.total - intercept - len(kept)
    if selection != "none":
        if spare <= 0:
            raise KutnaError(f"Selection needs more rows than the {count(len(kept) + intercept, 'term')}. Use ridge.")
        chosen = select_terms(factor, factor.solve(kept), selection, spare, alpha).terms
        left_out = [names[term] for term in kept if term not in chosen]
        notes.append(f"Selection left out {quoted(left_out) or 'no term'}. After selection, p-values are optimistic.")
        kept, spare = chosen, spare + len(left_out)
    # The penalty is set against the loss under the weights as given.
    solution = factor.solve(kept, ridge / rows.unit)
    if spare <= 0 and not ridge:
        notes.append("There are as many terms as rows, so the fit is exact and has no standard errors.")
    if interval and (ridge or spare <= 0):
        raise KutnaError(
            "A prediction interval needs least squares with more rows than terms. Remove ridge or interval."
        )
    spread = float(factor.lengths[-1] ** 2)
    return LinearRegression(
        rows.target,
        tuple(design.sources),
        design,
        terms=np.array(kept, np.int64),
        coefficients=solution.coefficients,
        centres=factor.centres[kept],
        level=float(factor.centres[-1]),
        intercept=intercept,
        inverse=solution.inverse,
        tolerance=None if ridge else 1 / (solution.variances * factor.lengths[kept] ** 2),
        noise=None if ridge or spare <= 0 else (solution.squares / spare) ** 0.5,
        total=factor.total,
        freedom=float(spare),
        r2=1 - solution.squares / spread if spread else None,
        rmse=(solution.squares / factor.total) ** 0.5,
        interval=interval,
        notes=tuple(notes),
    )


def _dropped_notes(names: list[str], dropped: dict[int, list[int]]) -> list[str]:
    constant = [names[term] for term, others in dropped.items() if not others]
    dependent = [
        f"{names[term]!r} (it depends on {quoted((names[other] for other in others), limit=3)})"
        for term, others in dropped.items()
        if others
    ]
    notes = [f"Dropped as constant: {quoted(constant)}."] if constant else []
    return notes + ([f"Dropped as collinear: {listed(dependent)}."] if dependent else [])


def _equation(label: str, frame: pl.DataFrame, intercept: bool) -> str:
    parts = []
    for index, (term, value) in enumerate(frame.select("term", "coefficient").head(_MOST_WRITTEN_TERMS).iter_rows()):
        name = "" if intercept and index == 0 else f" × [{term}]" if "=" in term else f" × {term}"
        parts.append(f"{'-' if value < 0 else '+'} {number(abs(value), 4)}{name}")
    more = f" + … ({frame.height - len(parts):,} more terms)" if frame.height > len(parts) else ""
    terms = " ".join(parts).removeprefix("+ ")
    return f"{label} = {'-' + terms[2:] if terms.startswith('- ') else terms or '0'}{more}"

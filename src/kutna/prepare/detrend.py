"""`detrend`: what is left of a series once its level or trend is taken away."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Ge, Le
from numpy.polynomial import legendre

from kutna.core.arrays import Floats
from kutna.core.columns import NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.features import Feature, as_floats
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.parallel import map_columns
from kutna.core.result import Result
from kutna.core.settings import ColumnName
from kutna.core.state import State
from kutna.core.table import Table
from kutna.core.words import count, number, percent, quoted
from kutna.prepare.fill_between import axis_of
from kutna.stats.gram import gram

_SHAPES = {0: "the mean", 1: "a linear trend", 2: "a quadratic trend", 3: "a cubic trend"}
_STEPS = {"date": "a day", "date_time": "a day", "time": "an hour"}


@dataclass(frozen=True)
class Trends(State):
    """Each column's trend is a Legendre series, in which the axis runs from -1 at `start` to 1 at `start + length`.

    `shares` say how much of each column's variance it held. `saved` names a column that holds the label's trend.
    """

    axis: Feature | None
    start: float
    length: float
    columns: tuple[str, ...]
    coefficients: Floats
    shares: Floats
    saved: dict[str, str]

    @property
    def degree(self) -> int:
        return int(self.coefficients.shape[1]) - 1

    def transform(self, table: Table) -> Table:
        if self.axis is None and self.degree:
            raise KutnaError(
                "The trend was fitted to the rows as they stood, so other rows have no place on it. "
                "Give a column the role order, or name one as along."
            )
        return self.transform_training(table)

    def transform_training(self, table: Table) -> Table:
        moments = 2 * (_moments(table, self.axis) - self.start) / self.length - 1

        def trend(name: str) -> Floats:
            return np.asarray(legendre.legval(moments, self.coefficients[self.columns.index(name)]))

        left = map_columns(lambda name: as_floats(table[name]) - trend(name), self.columns, len(table))
        guide = [self.axis.name] if self.axis else []
        saved = {own: pl.Series(trend(name), nan_to_null=True) for name, own in self.saved.items()}
        made = {name: pl.Series(values, nan_to_null=True) for name, values in zip(self.columns, left, strict=True)}
        table = table.with_columns(saved, made_from=guide, role="meta")
        return table.with_columns(made, made_from={name: [name, *guide] for name in made})

    def invert(self, column: str, values: Floats, rows: Table) -> Floats | None:
        if not self.degree:
            return np.asarray(values + self.coefficients[self.columns.index(column), 0])
        if column not in self.saved:
            return None
        if not len(values):
            return values
        if self.saved[column] not in rows.columns:
            raise KutnaError(f"Predictions need the column {self.saved[column]!r}, which a step dropped or renamed.")
        if (trend := rows[self.saved[column]]).has_nulls():
            assert self.axis is not None
            lacking = count(trend.null_count(), "row")
            raise KutnaError(f"The trend of {column!r} needs {self.axis.name!r}, which is missing in {lacking}.")
        return np.asarray(values + trend.to_numpy())

    def summarise(self, training: Table | None) -> Result:
        if not self.columns:
            return Result(findings=["There is no numeric column to detrend."])
        shape = _SHAPES.get(self.degree, f"a trend of degree {self.degree}")
        along = "" if not self.degree else f" along {self.axis.name!r}" if self.axis else " along the rows"
        findings = [f"Removed {shape}{along} from {quoted(self.columns)}."]
        listing = pl.DataFrame({"column": self.columns, "offset": self.coefficients[:, 0]})
        if self.degree:
            strongest = int(self.shares.argmax())
            held = f"The trend held {percent(self.shares[strongest])} of the variance of {self.columns[strongest]!r}"
            listing = listing.drop("offset").with_columns(share=self.shares)
            if self.degree == 1:
                slopes = 2 * self.coefficients[:, 1] / self.length
                listing = listing.with_columns(slope=slopes)
                step = _STEPS.get(self.axis.type, f"for each 1 of {self.axis.name!r}") if self.axis else "a row"
                slope = slopes[strongest]
                held += f", which {'falls' if slope < 0 else 'rises'} by {number(abs(slope))} {step}"
            findings.append(f"{held}.")
        if self.axis and training is not None and (gaps := training[self.axis.name].null_count()):
            findings.append(f"The values became missing in {count(gaps, 'row')} with no {self.axis.name!r}.")
        return Result(findings=findings, tables={"Trends": listing})


@table_operator(Kind.LEARNED)
def detrend(
    table: Table,
    columns: Columns | None = None,
    *,
    degree: Annotated[int, Ge(0), Le(10)] = 1,
    along: ColumnName | None = None,
) -> Trends:
    """Subtract an offset, or a linear or polynomial trend, fitted by least squares.

    A new row is measured against the training rows' trend, at its own place on the axis. With no axis, it has no such
    place, so `apply` and validation refuse. If the label is named, its trend is kept in a column `trend(label)` and
    added back to predictions, which lets a tree follow a rising series. All groups share one trend. Gaps stay gaps,
    nominal columns are left alone, and weights count as repeats of their rows.

    Args:
        table: The rows.
        columns: The columns to change. By default, all numeric features but the axis.
        degree: 0 removes the mean, 1 a line, 2 a parabola, and so on.
        along: The number or date that the trend runs along. By default, the `order` column, or else the rows as they
            stand.

    Examples:
        >>> kt.detrend(kt.read(pl.DataFrame({"x": [1.0, 5.0, 3.0]}))).frame["x"].round(9).to_list()
        [-1.0, 2.0, -1.0]
    """
    axis = axis_of(table, along) if degree or along else None
    names = [name for name in table.pick(columns, NUMERIC) if axis is None or name != axis.name]
    axis = axis if degree else None
    moments, weights = _moments(table, axis), table.weights()
    placed = moments[~np.isnan(moments)]
    if degree and (distinct := len(np.unique(placed))) <= degree:
        found = f"{axis.name!r} has {count(distinct, 'value')}" if axis else f"there are {distinct}"
        raise KutnaError(f"A trend of degree {degree} needs {degree + 1} moments, and {found}. Lower the degree.")
    start, length = (float(placed.min()), float(np.ptp(placed))) if degree else (0.0, 1.0)
    scaled = 2 * (moments - start) / length - 1
    fits = map_columns(lambda name: _fit(scaled, table[name], weights, degree), names, len(table))
    label = table.with_role("label")
    saved = {label: table.free_name(f"trend({label})")} if degree and label and label in names else {}
    coefficients = np.array([own for own, _ in fits]).reshape(len(names), degree + 1)
    return Trends(axis, start, length, tuple(names), coefficients, np.array([share for _, share in fits]), saved)


def _moments(table: Table, axis: Feature | None) -> Floats:
    return np.arange(len(table), dtype=np.float64) if axis is None else axis.values(table)


def _fit(moments: Floats, column: pl.Series, weights: Floats | None, degree: int) -> tuple[Floats, float]:
    """The coefficients of the trend, and the share of the variance that it holds."""
    values = as_floats(column)
    if not (known := np.isfinite(values + moments)).all():
        moments, values, weights = moments[known], values[known], None if weights is None else weights[known]

    def read(rows: slice) -> Floats:
        return np.vstack([legendre.legvander(moments[rows], degree).T[1:], values[rows]])

    whole = gram(read, len(values), degree + 1, weights)
    if not np.isfinite(whole.products).all():
        raise KutnaError(
            f"The values of {column.name!r} are too large to square. Rescale them, or declare them missing."
        )
    with_values, spread = whole.products[:-1, -1], whole.products[-1, -1]
    slopes = np.linalg.lstsq(whole.products[:-1, :-1], with_values)[0]
    share = float(np.clip(slopes @ with_values / spread, 0, 1).round(12)) if spread else 0.0
    return np.array([whole.means[-1] - slopes @ whole.means[:-1], *slopes]), share

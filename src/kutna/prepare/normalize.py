"""`normalize`: numeric columns on a common scale."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.columns import NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.features import as_floats
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.parallel import map_columns
from kutna.core.result import Result
from kutna.core.state import State
from kutna.core.table import Table, col
from kutna.core.words import count, quoted
from kutna.stats.weighted import centre_and_deviation, known_values, mean, quantile

Method = Literal["z_score", "min_max", "z_score_mad", "robust", "l2"]


@dataclass(frozen=True)
class Scaling(State):
    """Each value becomes (value - centre) / spread + offset. A spread of 0 marks a constant column."""

    columns: tuple[str, ...]
    centres: tuple[float, ...]
    spreads: tuple[float, ...]
    offset: float

    def transform(self, table: Table) -> Table:
        def scale(index: int) -> pl.Series:
            column = table[self.columns[index]]
            scaled = as_floats(column) - self.centres[index]
            scaled /= self.spreads[index] or 1.0
            if self.offset:
                scaled += self.offset
            return pl.Series(scaled, nan_to_null=column.has_nulls())

        scaled = map_columns(scale, range(len(self.columns)), len(table))
        return table.with_columns(dict(zip(self.columns, scaled, strict=True)))

    def invert(self, column: str, values: Floats, rows: Table) -> Floats:
        index = self.columns.index(column)
        return (values - self.offset) * (self.spreads[index] or 1.0) + self.centres[index]

    def summarise(self, training: Table | None) -> Result:
        findings = [f"Rescaled {count(len(self.columns), 'column')}."]
        flat = [name for name, spread in zip(self.columns, self.spreads, strict=True) if not spread]
        empty = [name for name in flat if training is not None and training[name].is_null().all()]
        if empty:
            findings.append(f"There are no values at all in {quoted(empty)}, so those gaps remain.")
        if constant := [name for name in flat if name not in empty]:
            findings.append(f"Nothing varies in {quoted(constant)}, so every value there became {self.offset:g}.")
        scales = pl.DataFrame({"column": self.columns, "centre": self.centres, "spread": self.spreads})
        return Result(findings=findings, tables={"Scales": scales})


@table_operator(lambda settings: Kind.MAP if settings.method == "l2" else Kind.LEARNED)
def normalize(
    table: Table,
    columns: Columns | None = None,
    *,
    method: Method = "z_score",
    low: float = 0.0,
    high: float = 1.0,
    divisor: Literal["n-1", "n"] = "n-1",
) -> Table | Scaling:
    """Put numeric columns on a common scale.

    Missing values stay missing, and nominal columns are left alone. Infinite values stay as they are and take no part
    in the centre or spread. Weights count as repeats of their rows.

    Args:
        table: The rows.
        columns: The columns to rescale. By default, all numeric features.
        method: `z_score` subtracts the mean and divides by the standard deviation. `min_max` maps the range onto `low`
            to `high`. `z_score_mad` divides by the mean absolute deviation about the mean. `robust` uses the median
            and the interquartile range. `l2` gives each row a length of 1.
        low: The smallest value after `min_max`.
        high: The largest value after `min_max`.
        divisor: What the variance of `z_score` is divided by.

    Examples:
        >>> numbers = kt.read(pl.DataFrame({"x": [-4, 8, 2]}))
        >>> kt.normalize(numbers, method="min_max", low=-1, high=1).frame["x"].to_list()
        [-1.0, 1.0, 0.0]
    """
    names = table.pick(columns, NUMERIC)
    if method != "min_max" and (low, high) != (0, 1):
        raise KutnaError(f"A range was given, which the method {method} does not use. Set method to min_max.")
    if method == "l2":
        return _unit_rows(table, names)
    if method == "min_max" and low >= high:
        raise KutnaError(f"low ({low:g}) must be below high ({high:g}).")
    weights = table.weights()

    def measure(name: str) -> tuple[float, float]:
        quick = None if weights is not None else _in_one_pass(table[name], method, divisor == "n-1")
        centre, spread = quick or _centre_and_spread(*known_values(table[name], weights), method, divisor == "n-1")
        return centre, spread / (high - low) if method == "min_max" else spread

    scales = map_columns(measure, names, len(table))
    return Scaling(
        columns=tuple(names),
        centres=tuple(centre for centre, _ in scales),
        spreads=tuple(spread for _, spread in scales),
        offset=low if method == "min_max" else 0.0,
    )


def _in_one_pass(column: pl.Series, method: Method, sample: bool) -> tuple[float, float] | None:
    """Polars' own figures, unless infinities, a constant or extreme sizes make them doubtful."""
    if method not in ("z_score", "min_max") or column.dtype == pl.Float32:
        return None
    figures = (column.mean(), column.std(ddof=int(sample))) if method == "z_score" else (column.min(), column.max())
    centre, other = np.array(figures, np.float64).tolist()
    spread = other if method == "z_score" else other - centre
    return (centre, spread) if max(1e-100, 1e-6 * abs(centre)) < spread < 1e100 else None


def _centre_and_spread(values: Floats, weights: Floats | None, method: Method, sample: bool) -> tuple[float, float]:
    if not len(values):
        return 0.0, 0.0
    least, most = float(values.min()), float(values.max())
    # Comparing the extremes is exact, where the computed deviation of 0.1, 0.1, 0.1 is not quite zero.
    if method == "min_max" or least == most:
        return least, most - least
    if method == "robust":
        first, median, third = quantile(values, [0.25, 0.5, 0.75], weights).tolist()
        return median, third - first or most - least
    centre, deviation = centre_and_deviation(values, weights, sample)
    return centre, mean(np.abs(values - centre), weights) if method == "z_score_mad" else deviation


def _unit_rows(table: Table, names: list[str]) -> Table:
    if not names:
        return table
    squares = pl.sum_horizontal(col(name).cast(pl.Float64) ** 2 for name in names)
    length = table.rows.select(squares.sqrt().replace(0.0, 1.0)).collect().to_series()
    return table.with_columns({name: (table[name] / length).fill_nan(None) for name in names}, made_from=names)

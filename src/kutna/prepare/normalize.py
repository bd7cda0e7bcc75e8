"""`normalize`: numeric columns on a common scale."""

from dataclasses import dataclass
from functools import partial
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
from kutna.core.streaming.parts import map_parts
from kutna.core.streaming.passes import by_column, gap_counts
from kutna.core.table import Table, col
from kutna.core.words import count, quoted
from kutna.stats.weighted import Extremes, Spread, column_quantiles, known_in, mean, spread_of, weight_of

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
        empty = (
            [] if training is None else [n for n, gaps in gap_counts(training, flat).items() if gaps == len(training)]
        )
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
        return map_parts(table, lambda part: _unit_rows(part, names))
    if method == "min_max" and low >= high:
        raise KutnaError(f"low ({low:g}) must be below high ({high:g}).")
    scales = _scales(table, names, method, divisor == "n-1")
    return Scaling(
        columns=tuple(names),
        centres=tuple(float(centre) for centre, _ in scales),
        spreads=tuple(float(spread / (high - low)) for _, spread in scales),
        offset=low if method == "min_max" else 0.0,
    )


def _scales(table: Table, names: list[str], method: Method, sample: bool) -> list[tuple[float, float]]:
    """Each column's centre and spread. Both are 0 if it has no values."""
    if method == "min_max":
        return [(ends.least if ends.least <= ends.most else 0, ends.range) for ends in by_column(table, names, _ends)]
    if method == "robust":
        quartiles = [own or [0, 0, 0] for own in column_quantiles(table, names, [0.25, 0.5, 0.75])]
        narrow = [name for name, (first, _, third) in zip(names, quartiles, strict=True) if first == third]
        ends = dict(zip(narrow, by_column(table, narrow, _ends), strict=True))
        return [(median, q3 - q1 or ends[name].range) for name, (q1, median, q3) in zip(names, quartiles, strict=True)]
    spreads = by_column(table, names, partial(_spread, sample))
    if method == "z_score":
        return [(spread.centre, spread.deviation) for spread in spreads]
    centres = {name: spread.centre for name, spread in zip(names, spreads, strict=True)}

    def distance(part: Table, name: str, weights: Floats | None) -> Spread:
        values, own = known_in(part, name, weights)
        return Spread(weight_of(values, own), mean(np.abs(values - centres[name]), own) if len(values) else 0.0)

    return [(centres[name], own.centre) for name, own in zip(names, by_column(table, names, distance), strict=True)]


def _spread(sample: bool, part: Table, name: str, weights: Floats | None) -> Spread:
    column = part[name]
    if weights is None and column.dtype != pl.Float32:
        centre, deviation = np.array([column.mean(), column.std(ddof=int(sample))], np.float64).tolist()
        if _is_ordinary(centre, deviation):
            return Spread(column.count(), centre, deviation, sample)
    return spread_of(*known_in(part, name, weights), sample)


def _ends(part: Table, name: str, weights: Floats | None) -> Extremes:
    if weights is None:
        least, most = np.array([part[name].min(), part[name].max()], np.float64).tolist()
        if _is_ordinary(least, most - least):
            return Extremes(least, most)
    return Extremes.of(known_in(part, name, weights)[0])


def _is_ordinary(centre: float, spread: float) -> bool:
    """Polars' own figures are quick, but infinities, a constant or extreme sizes make them doubtful."""
    return max(1e-100, 1e-6 * abs(centre)) < spread < 1e100


def _unit_rows(table: Table, names: list[str]) -> Table:
    if not names:
        return table
    squares = pl.sum_horizontal(col(name).cast(pl.Float64) ** 2 for name in names)
    length = table.rows.select(squares.sqrt().replace(0.0, 1.0)).collect().to_series()
    return table.with_columns({name: (table[name] / length).fill_nan(None) for name in names}, made_from=names)

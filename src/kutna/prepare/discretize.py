"""`discretize`: numbers as intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.core.columns import NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.features import as_floats
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.parallel import map_columns
from kutna.core.predictor import Labelled
from kutna.core.result import Result
from kutna.core.settings import ColumnName
from kutna.core.state import State
from kutna.core.table import Table
from kutna.core.words import quoted
from kutna.prepare.bins import entropy_cuts, frequency_cuts, width_cuts
from kutna.stats.distribution import Distribution
from kutna.stats.weighted import known_values

# Up to this many intervals, comparing with every cut is quicker than a binary search.
_MOST_COMPARISONS = 16


@dataclass(frozen=True)
class Intervals(State):
    """Each column's rising cuts, and the names of the intervals that they make."""

    cuts: dict[str, tuple[float, ...]]
    names: dict[str, tuple[str, ...]]

    @classmethod
    def of(cls, cuts: Mapping[str, Sequence[float]], names: Sequence[str] | None) -> "Intervals":
        if names is not None and len(set(names)) < len(names):
            raise KutnaError(f"The names {quoted(names)} are not all different. Give each interval its own.")
        for column, own in cuts.items():
            if names is not None and len(names) != len(own) + 1:
                raise KutnaError(
                    f"There are {len(names)} names, but {column!r} is cut into {len(own) + 1}: "
                    f"{quoted(_interval_names(own))}. Give one name for each interval."
                )
        return cls(
            {column: tuple(own) for column, own in cuts.items()},
            {column: tuple(names or _interval_names(own)) for column, own in cuts.items()},
        )

    def transform(self, table: Table) -> Table:
        def cut(name: str) -> pl.Series:
            values, levels = as_floats(table[name]), self.names[name]
            codes = np.isnan(values) * np.uint32(len(levels))
            if len(levels) > _MOST_COMPARISONS:
                codes = np.maximum(codes, np.searchsorted(self.cuts[name], values))
            else:
                for bound in self.cuts[name]:
                    codes += values > bound
            return pl.Series([*levels, None], dtype=pl.Enum(levels)).gather(codes)

        return table.with_columns(dict(zip(self.cuts, map_columns(cut, self.cuts, len(table)), strict=True)))

    def summarise(self, training: Table | None) -> Result:
        if not self.cuts:
            return Result(findings=["There is no numeric column to cut."])
        findings = []
        if cut := [name for name, own in self.cuts.items() if own]:
            findings.append(f"Cut {quoted(cut)} into intervals, each of which includes its upper end.")
        if whole := [name for name, own in self.cuts.items() if not own]:
            findings.append(f"No cut was worth making in {quoted(whole)}, so every value there is in one interval.")
        rows = [
            (column, name, *ends)
            for column, own in self.cuts.items()
            for name, ends in zip(self.names[column], pairwise([None, *own, None]), strict=True)
        ]
        schema = {"column": pl.String, "interval": pl.String, "over": pl.Float64, "up to": pl.Float64}
        listing = pl.DataFrame(rows, schema, orient="row")
        return Result(findings=findings, metrics={"cuts": self.cuts}, tables={"Intervals": listing})


@table_operator(lambda settings: Kind.MAP if settings.method == "bounds" else Kind.LEARNED)
def discretize(
    table: Table,
    columns: Columns | None = None,
    *,
    method: Literal["width", "frequency", "entropy", "bounds"] = "width",
    bins: Annotated[int, Ge(2), Le(1000)] = 4,
    bounds: list[float] | dict[ColumnName, list[float]] | None = None,
    names: list[str] | None = None,
) -> Table | Intervals:
    """Cut numbers into intervals, which become the levels of an ordinal column.

    They are named like `up to 30`, `30 to 45` and `over 45`. Each includes its upper end, and the outer two have no
    limit, so every new value has a place. Gaps stay gaps, nominal columns are left alone, and weights count as repeats
    of their rows.

    Args:
        table: The rows.
        columns: The columns to cut. By default, all numeric features.
        method: `width` makes intervals equally wide. `frequency` gives them equally many rows, as far as ties allow.
            `entropy` cuts where the label's classes separate, as often as that pays (Fayyad and Irani's rule).
            `bounds` cuts at given values.
        bins: How many intervals `width` and `frequency` make at most.
        bounds: Where `bounds` cuts: a list of numbers, or one for each column by name.
        names: A name for each interval, from the lowest up.

    Examples:
        >>> ages = kt.read(pl.DataFrame({"age": [18, 30, 31, 70]}))
        >>> kt.discretize(ages, method="bounds", bounds=[30, 45]).frame["age"].to_list()
        ['up to 30', 'up to 30', '30 to 45', 'over 45']
    """
    if method == "bounds":
        fixed = Intervals.of(_given_cuts(table, columns, bounds), names)
        return fixed.transform_training(table).described(fixed.summarise(table))
    if bounds is not None:
        raise KutnaError(f"Bounds were given, which the method {method} does not use. Set method to bounds.")
    chosen = table.pick(columns, NUMERIC)
    if method == "entropy":
        return Intervals.of(_cuts_by_class(table, chosen), names)
    weights, find = table.weights(), width_cuts if method == "width" else frequency_cuts
    cuts = map_columns(
        lambda name: find(Distribution.of(*known_values(table[name], weights)), bins), chosen, len(table)
    )
    return Intervals.of(dict(zip(chosen, cuts, strict=True)), names)


def _given_cuts(
    table: Table, columns: Columns | None, bounds: list[float] | dict[str, list[float]] | None
) -> dict[str, list[float]]:
    if not bounds:
        raise KutnaError("The method bounds needs the values to cut at. Give them as bounds, such as [30, 45].")
    if isinstance(bounds, list):
        return dict.fromkeys(table.pick(columns, NUMERIC), sorted(set(bounds)))
    if columns is not None:
        raise KutnaError("The bounds already name their columns. Leave out columns, or give one list for them all.")
    return {table.find(name, NUMERIC): sorted(set(own)) for name, own in bounds.items()}


def _cuts_by_class(table: Table, names: list[str]) -> dict[str, list[float]]:
    rows = Labelled.of(table)
    if not rows.target.classes:
        raise KutnaError(
            f"The method entropy separates classes, and the label {rows.target.name!r} is a number. "
            "Use frequency, or cut the label at bounds first."
        )

    def find(name: str) -> list[float]:
        values = as_floats(rows.table[name])
        known = np.isfinite(values)
        return entropy_cuts(values[known], rows.y[known], None if rows.weights is None else rows.weights[known])

    return dict(zip(names, map_columns(find, names, len(table)), strict=True))


def _interval_names(cuts: Sequence[float]) -> list[str]:
    if not cuts:
        return ["any"]
    ends = [repr(float(cut) + 0.0).removesuffix(".0") for cut in cuts]
    return [f"up to {ends[0]}", *(f"{low} to {high}" for low, high in pairwise(ends)), f"over {ends[-1]}"]

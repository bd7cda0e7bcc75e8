"""What the ways of filling gaps share, and the simplest of them: one value for each column."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.columns import NUMERIC, TEMPORAL
from kutna.core.features import Feature
from kutna.core.parallel import map_columns
from kutna.core.result import Result
from kutna.core.state import State
from kutna.core.table import Table
from kutna.core.words import cell, count, quoted
from kutna.stats.weighted import known_values, mean, quantile

# The types whose values can be averaged.
MEASURED = (*NUMERIC, *TEMPORAL)
# Polars fills a long column faster than NumPy does, but takes longer to get started.
_ROWS_WORTH_A_QUERY = 10_000


@dataclass(frozen=True)
class Fills(State):
    """The value that fills each column's gaps. It is `None` for a column that had no values to learn from."""

    values: dict[str, Any]
    only_fills_gaps: ClassVar[bool] = True

    @classmethod
    def of(cls, table: Table, names: Sequence[str], median: bool = False) -> "Fills":
        weights = table.weights()
        centres = map_columns(lambda name: _centre(table, name, weights, median), names, len(table))
        return cls(dict(zip(names, centres, strict=True)))

    def transform(self, table: Table) -> Table:
        return table.with_columns(self.filled(table))

    def filled(self, table: Table, estimate: Callable[[str], pl.Series] | None = None) -> dict[str, pl.Series]:
        """Each column without its gaps. `estimate(name)` may give better values, one for each gap or null."""

        def fill(name: str) -> pl.Series:
            column, value = table[name], self.values[name]
            if not column.has_nulls():
                return column
            if estimate is not None and table.columns[name].type != "text":
                estimates = estimate(name)
                column = column.cast(estimates.dtype).clone().scatter(column.is_null().arg_true(), estimates)
            if column.dtype == pl.Float64 and len(column) < _ROWS_WORTH_A_QUERY:
                numbers = column.to_numpy()
                return pl.Series(np.where(np.isnan(numbers), value, numbers))
            if column.dtype.is_integer() and float(value).is_integer():
                value = int(value)
            return column.fill_null(value if column.dtype.is_numeric() else pl.lit(value).cast(column.dtype))

        names = [name for name, value in self.values.items() if value is not None]
        return dict(zip(names, map_columns(fill, names, len(table)), strict=True))

    def summarise(self, training: Table | None) -> Result:
        assert training is not None
        return self.report(training)

    def report(self, table: Table, how: str = "", notes: Iterable[str] = ()) -> Result:
        """What was filled in `table`. `how` says where the values came from, if not from this state."""
        gaps = {name: n for name in self.values if (n := table[name].null_count())}
        filled = {name: n for name, n in gaps.items() if self.values[name] is not None}
        findings = (
            [f"Filled {count(sum(filled.values()), 'missing value')} in {quoted(filled)}{how}."] if filled else []
        )
        if empty := [name for name in gaps if name not in filled]:
            findings.append(f"There are no values at all in {quoted(empty)}, so those gaps remain.")
        listing = pl.DataFrame({"column": list(filled), "missing": list(filled.values())})
        if not how:
            shown = ["empty text" if self.values[name] == "" else cell(self.values[name]) for name in filled]
            listing = listing.with_columns(pl.Series("filled with", shown))
        return Result(
            findings=[*(findings or ["No values were missing."]), *notes],
            metrics={"filled": sum(filled.values())},
            tables={"Filled": listing} if filled else {},
        )


def measured(column: pl.Series) -> Floats:
    """Numbers, or dates and times in the units they are stored in, with NaN for a gap or an infinity."""
    values = column.to_physical().cast(pl.Float64).to_numpy()
    return np.where(np.isinf(values), np.nan, values)


def like(column: pl.Series, values: Floats) -> pl.Series:
    """The opposite of `measured`. Whole numbers become real, as an average need not be whole."""
    numbers = pl.Series(values, dtype=pl.Float64, nan_to_null=True)
    return numbers if column.dtype.is_numeric() else numbers.round().cast(pl.Int64).cast(column.dtype)


def _centre(table: Table, name: str, weights: Floats | None, median: bool) -> Any:
    column, type = table[name], table.columns[name].type
    if type == "text":
        return ""
    if type in NUMERIC and weights is None:
        exact = column.cast(pl.Float64) if column.dtype == pl.Float32 else column
        centre: Any = exact.mean()
        # A modest mean shows that there is no infinity to leave out.
        if centre is None or abs(centre) < 1e100:
            return exact.median() if median else centre
    feature = Feature.of(table, name)
    values, weights = known_values(
        column.to_physical() if type in MEASURED else pl.Series(feature.values(table)), weights
    )
    if not len(values):
        return None
    if type in MEASURED:
        centre = float(quantile(values, [0.5], weights)[0]) if median else mean(values, weights)
        return centre if type in NUMERIC else like(column, np.array([centre])).item()
    sizes = np.bincount(values.astype(np.intp), weights)
    middle = np.searchsorted(np.cumsum(sizes), sizes.sum() / 2)
    level = feature.levels[middle if median and type == "ordinal" else sizes.argmax()]
    return level == "true" if column.dtype == pl.Boolean else level

"""What the ways of filling gaps share, and the simplest of them: one value for each column."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.columns import NUMERIC, TEMPORAL
from kutna.core.features import Feature, Levels
from kutna.core.parallel import map_columns
from kutna.core.result import Result
from kutna.core.state import State
from kutna.core.streaming.parts import is_streamed, map_parts
from kutna.core.streaming.passes import by_column, glimpse
from kutna.core.table import Table
from kutna.core.words import cell, count, quoted
from kutna.stats.weighted import Spread, column_quantiles, known_values, mean, weight_of

# The types whose values can be averaged.
MEASURED = (*NUMERIC, *TEMPORAL)
# Polars fills a long column faster than NumPy does, but takes longer to get started.
_ROWS_WORTH_A_QUERY = 10_000


@dataclass(frozen=True)
class Fills(State):
    """The value that fills each column's gaps. It is `None` for a column that had no values to learn from."""

    values: dict[str, Any]
    # How many gaps each column has in the rows that it was made for.
    _gaps: dict[str, int] = field(default_factory=dict, compare=False)
    only_fills_gaps: ClassVar[bool] = True

    @classmethod
    def of(cls, table: Table, names: Sequence[str], median: bool = False) -> "Fills":
        found = dict(zip(names, by_column(table, names, partial(_summary, median)), strict=True))
        middling = [name for name in names if median and table.columns[name].type in MEASURED]
        for name, middle in zip(middling, _medians(table, middling), strict=True):
            found[name] = found[name][0], Spread(1, middle[0]) if middle else Spread(0, 0.0)
        centres = {name: _centre(glimpse(table), name, summary, median) for name, (_, summary) in found.items()}
        return cls(centres, {name: gaps for name, (gaps, _) in found.items()})

    def transform_training(self, table: Table) -> Table:
        """A column of whole numbers that gets a fraction becomes real in every part, even one with no gap."""
        gappy = [name for name, value in self.values.items() if value is not None and self._gaps.get(name)]
        real = {n: pl.Float64() for n in gappy if table.columns[n].type == "integer" and self.values[n] % 1}
        return map_parts(table, lambda part: self.transform(part.with_storage(real) if real else part))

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
        return self.report()

    def report(self, how: str = "", notes: Iterable[str] = ()) -> Result:
        """What was filled. `how` says where the values came from, if not from this state."""
        gaps = {name: n for name in self.values if (n := self._gaps.get(name))}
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


def _known(part: Table, name: str, weights: Floats | None) -> tuple[Floats, Floats | None]:
    return known_values(part[name].to_physical(), weights)


def _medians(table: Table, names: Sequence[str]) -> list[Any]:
    """As `column_quantiles` gives them. Polars' own are several times quicker, where every value counts alike."""
    if is_streamed(table) or table.with_role("weight") or not all(_is_plain(table[name]) for name in names):
        return column_quantiles(table, names, [0.5], _known)
    return map_columns(lambda name: [table[name].median()] if table[name].count() else None, names, len(table))


def _is_plain(column: pl.Series) -> bool:
    """Numbers whose modest mean shows that there is no infinity to leave out."""
    centre: Any = column.mean() if column.dtype.is_integer() or column.dtype == pl.Float64 else np.inf
    return bool(abs(centre or 0.0) < 1e100)


def _summary(median: bool, part: Table, name: str, weights: Floats | None) -> tuple[int, Spread | Levels | None]:
    """A column's gaps, and what its fill is found from. A median needs passes of its own."""
    column, type = part[name], part.columns[name].type
    gaps = column.null_count()
    if type == "text" or (median and type in MEASURED):
        return gaps, None
    if type not in MEASURED:
        feature = Feature.of(part, name)
        sizes = dict(zip(feature.levels, feature.sizes(part, weights).tolist(), strict=True))
        return gaps, Levels(name, column.dtype, sizes)
    if type in NUMERIC and weights is None:
        centre: Any = (column.cast(pl.Float64) if column.dtype == pl.Float32 else column).mean() or 0.0
        # A modest mean shows that there is no infinity to leave out.
        if abs(centre) < 1e100:
            return gaps, Spread(len(column) - gaps, centre)
    values, weights = _known(part, name, weights)
    return gaps, Spread(weight_of(values, weights), mean(values, weights) if len(values) else 0.0)


def _centre(table: Table, name: str, summary: Spread | Levels | None, median: bool) -> Any:
    column, type = table[name], table.columns[name].type
    if summary is None:
        return ""
    if isinstance(summary, Spread):
        if not summary.total:
            return None
        return float(summary.centre) if type in NUMERIC else like(column, np.array([summary.centre])).item()
    levels = summary.ordered
    sizes = np.array([summary.sizes[level] for level in levels])
    if not sizes.any():
        return None
    middle = np.searchsorted(np.cumsum(sizes), sizes.sum() / 2)
    level = levels[middle if median and type == "ordinal" else sizes.argmax()]
    return level == "true" if column.dtype == pl.Boolean else level

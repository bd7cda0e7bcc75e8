"""One number for each cell of a chart: a bar, a slice, a square or a point on a line."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from kutna.charts.look import Groups
from kutna.charts.theme import MISSING, OTHER
from kutna.core.arrays import Floats, Ints
from kutna.core.errors import KutnaError
from kutna.core.words import listed, number
from kutna.plots.rows import Rows, frame_of
from kutna.stats.weighted import quantile

Aggregate = Literal["mean", "sum", "median", "min", "max", "count"]
_WORDS = {"mean": "Mean", "sum": "Sum of", "median": "Median", "min": "Lowest", "max": "Highest", "count": "Count of"}


def aggregated(cells: Ints, size: int, values: Floats | None, weights: Floats | None, how: Aggregate) -> Floats:
    """With no `values`, the rows are counted. NaN takes no part, and marks a cell that has no value."""
    if values is not None and not (known := ~np.isnan(values)).all():
        cells, values, weights = cells[known], values[known], None if weights is None else weights[known]
    counts = np.bincount(cells, weights, size)
    if values is None or how == "count":
        return counts
    if how == "median":
        found = _medians(cells, size, values, weights)
    elif how in ("min", "max"):
        found = np.full(size, np.inf if how == "min" else -np.inf)
        (np.minimum if how == "min" else np.maximum).at(found, cells, values)
    else:
        found = np.bincount(cells, values if weights is None else values * weights, size)
        found = found / np.where(counts > 0, counts, 1) if how == "mean" else found
    return np.where(counts > 0, found, np.nan)


def members(cells: Ints, size: int) -> list[Ints]:
    """The rows of each cell."""
    order = np.argsort(cells.astype(np.min_scalar_type(size)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(cells, minlength=size))[:-1])


def _medians(cells: Ints, size: int, values: Floats, weights: Floats | None) -> Floats:
    medians = np.empty(size)
    plain = pl.DataFrame({"cell": cells, "value": values}).group_by("cell").median()
    medians[plain["cell"].to_numpy()] = plain["value"].to_numpy()
    if weights is not None:
        rows = members(cells, size)
        for cell in np.flatnonzero(np.bincount(cells) > 1):
            medians[cell] = quantile(values[rows[cell]], [0.5], weights[rows[cell]])[0]
    return medians


def measure_of(names: Sequence[str], how: Aggregate, as_they_are: bool) -> str:
    """An axis title, such as `Mean price`. `as_they_are` says that no cell has more than one row."""
    if not names:
        return "Rows"
    what = names[0] if len(names) == 1 else "value"
    return what if as_they_are and how != "count" else f"{_WORDS[how]} {what}"


def subject_of(measure: str, names: Sequence[str], *by: str | None) -> str:
    """A chart's title, such as `Mean price by region and year`."""
    what = measure.removesuffix("value") + listed(names, 3) if len(names) > 1 else measure
    return " by ".join(filter(None, [what, listed(dict.fromkeys(filter(None, by)))]))


def require_one_use_of_colour(names: Sequence[str], split: str | None) -> None:
    if split and len(names) > 1:
        raise KutnaError(
            f"Colour can show the {len(names)} columns or the groups of {split!r}, but not both. "
            "Name one column, or leave color out."
        )


def mass_of(rows: Rows, names: Sequence[str]) -> Floats | None:
    """How much each row adds to a chart of these columns, which decides the categories that are worth showing."""
    if not names:
        return None
    mass = np.nansum([np.abs(rows.numbers(name)) for name in names], axis=0)
    return np.asarray(mass if rows.weights is None else mass * rows.weights)


@dataclass(frozen=True)
class Cells:
    """A value for each series and category. `subject` says what they are, as in `Mean price by region`."""

    of: str
    names: list[str]
    legend: str
    series: dict[str, Floats]
    measure: str
    subject: str

    @classmethod
    def summarising(cls, rows: Rows, groups: Groups, values: Sequence[str], split: Groups, how: Aggregate) -> "Cells":
        """A series for each column in `values`, or for each group of `split`."""
        require_one_use_of_colour(values, split.title)
        if values:
            rows.note_gaps(values, "are left out")
        rows.note_weights()
        width, size = len(groups.names), len(groups.names) * len(split.names)
        cells = split.codes * width + groups.codes
        columns: list[Floats | None] = [rows.numbers(name) for name in values] or [None]
        found = np.concatenate([aggregated(cells, size, column, rows.weights, how) for column in columns])
        single = np.bincount(cells).max() == 1 and (rows.weights is None or how != "sum")
        measure = measure_of(values, how, single)
        series = dict(zip(values if len(values) > 1 else split.names, found.reshape(-1, width), strict=True))
        subject = subject_of(measure, values, groups.title, split.title)
        return cls(groups.title, list(groups.names), split.title, series, measure, subject)

    @property
    def matrix(self) -> Floats:
        """Series by categories."""
        return np.array(list(self.series.values()))

    @property
    def frame(self) -> pl.DataFrame:
        """A row for each cell."""
        several = bool(self.legend) or len(self.series) > 1
        return frame_of(
            (self.of, [name for name in self.names for _ in self.series]),
            (self.legend or "column", list(self.series) * len(self.names)) if several else None,
            ("value", self.matrix.T.ravel()),
        )

    def turned(self, of: str, names: list[str]) -> "Cells":
        """The categories as series, and the series as categories with these `names`."""
        series = dict(zip(self.names, self.matrix.T, strict=True))
        return replace(self, of=of, names=names, legend=self.of, series=series)

    def extremes(self, spell: Callable[[float], str] = lambda value: number(value, 4)) -> str:
        """A sentence that names the highest and the lowest cell, among the real categories if there are any."""
        leftover = np.isin(list(self.series), (OTHER, MISSING))[:, None] | np.isin(self.names, (OTHER, MISSING))
        values = np.where(leftover, np.nan, self.matrix)
        values = self.matrix if np.isnan(values).all() else values

        def told(cell: int) -> str:
            series, place = divmod(cell, len(self.names))
            second = f" and {list(self.series)[series]!r}" if len(self.series) > 1 else ""
            return f"{spell(float(values.flat[cell]))} for {self.names[place]!r}{second}"

        highest, lowest = int(np.nanargmax(values)), int(np.nanargmin(values))
        if highest == lowest:
            return f"{self.subject}: {spell(float(values.flat[highest]))} for every category."
        if np.count_nonzero(values == values.flat[lowest]) > 1:
            return f"{self.subject}: the highest is {told(highest)}."
        return f"{self.subject}: the highest is {told(highest)}, and the lowest is {told(lowest)}."

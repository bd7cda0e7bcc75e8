"""One column as a series at even steps, in the order of the `order` column."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.columns import CATEGORICAL, NUMERIC, TEMPORAL
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE, Feature
from kutna.core.table import Table
from kutna.core.words import count, number, quoted
from kutna.stats.selection import categories

_MICROSECONDS = {
    "week": 604_800 * 10**6,
    "day": 86_400 * 10**6,
    "hour": 3_600 * 10**6,
    "minute": 60 * 10**6,
    "second": 10**6,
}


@dataclass(frozen=True)
class Series:
    """`values` has NaN for a gap. One step is `size` of the `unit`, such as 15 minutes."""

    name: str
    values: Floats
    notes: tuple[str, ...]
    unit: str = "step"
    size: int = 1

    @classmethod
    def of(cls, table: Table, column: str | None, order: str | None) -> "Series":
        order = table.with_role("order") if order is None else table.find(order, (*USABLE, "text"))
        name = _only_column(table, order) if column is None else table.find(column, NUMERIC)
        values, notes = Feature.of(table, name).values(table), []
        unit, size = "row", 1
        if weight := table.with_role("weight"):
            notes.append(f"The weight {weight!r} was not used, as a series has one value at each step.")
        dated = [name for name, kind in table.types.items() if kind in TEMPORAL]
        if order is None and len(dated) == 1:
            if table[dated[0]].is_sorted() and table[dated[0]].drop_nulls().n_unique() == len(table):
                order = dated[0]
            else:
                notes.append(f"Rows were taken as they stand. To go by {dated[0]!r}, name it in order.")
        if order is not None:
            values, unit, size = _in_order(table, order, values, notes)
        known = np.flatnonzero(~np.isnan(values))
        if len(known) < 3 or values[known].min() == values[known].max():
            fault = "Nothing varies" if len(known) >= 3 else "There are fewer than three values"
            raise KutnaError(f"{fault} in {name!r}, so it has no pattern to find. Choose another column.")
        return cls(name, values, tuple(notes), unit, size)

    @property
    def gaps(self) -> int:
        return int(np.isnan(self.values).sum())

    @property
    def axis(self) -> str:
        """The unit of a number of steps."""
        return f"{self.unit}s" if self.size == 1 else f"steps of {count(self.size, self.unit)}"

    def span(self, steps: float) -> str:
        """As in `125 months`."""
        length = count(steps * self.size, self.unit)
        return length if self.size == 1 else f"{count(steps, 'step')} ({length})"


def is_evenly_spaced(times: pl.Series) -> bool:
    """Whether times with no gaps among them keep to even steps, of which some may be absent or repeated."""
    moments = np.unique(_clock(times)[0])
    return len(moments) < 3 or _grid(moments) is not None


def _only_column(table: Table, order: str | None) -> str:
    label = table.with_role("label")
    if label and table.columns[label].type in NUMERIC:
        return label
    names = [name for name in table.pick(None, NUMERIC) if name != order]
    if len(names) != 1:
        raise KutnaError(
            f"Name the series in column: {quoted(names, last='or')}." if names else "There is no numeric column."
        )
    return names[0]


def _in_order(table: Table, order: str, values: Floats, notes: list[str]) -> tuple[Floats, str, int]:
    """The mean value at each step, and the step's unit and size. Adds to `notes`."""
    times = table[order]
    if table.columns[order].type in (*CATEGORICAL, "text"):
        times = pl.Series(categories(times)[1]).replace(-1, None)
    timed = (times.is_finite() if times.dtype.is_float() else times.is_not_null()).fill_null(False)
    if untimed := len(times) - int(timed.sum()):
        notes.append(f"Left out for lack of {order!r}: {count(untimed, 'row')}.")
        times, values = times.filter(timed), values[timed.to_numpy()]
    clock, units = _clock(times)
    moments, places = np.unique(clock, return_inverse=True)
    if len(moments) < len(clock):
        notes.append(f"Rows with the same {order!r} were averaged: {number(len(clock))} into {number(len(moments))}.")
    unit, size = "step", 1
    if (grid := _grid(moments)) is not None:
        step, places = moments[1:] - moments[:-1], grid[places]
        whole = [(name, int(step.min()) // length) for name, length in units.items() if step.min() % length == 0]
        unit, size = whole[0] if whole else (unit, size)
    elif len(moments) > 2:
        notes.append(f"{order!r} is not evenly spaced, so each of its values was taken as one step.")
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.bincount(places, np.where(known, values, 0)) / np.bincount(places, known), unit, size


def _clock(times: pl.Series) -> tuple[Floats, dict[str, int]]:
    """The times as numbers, and the length of each named unit in those, longest first."""
    if not times.dtype.is_temporal():
        return times.to_numpy(), {}
    if times.dtype == pl.Time:
        return times.to_physical().to_numpy() // 1000, _MICROSECONDS
    days = times.dt.date()
    if days.n_unique() < times.n_unique():
        return times.dt.epoch("us").to_numpy(), _MICROSECONDS
    # Months differ in length, so they are counted as such.
    months = days.dt.year().cast(pl.Int64) * 12 + days.dt.month()
    if months.n_unique() == days.n_unique():
        return months.to_numpy(), {"year": 12, "month": 1}
    if days.dt.weekday().unique().sort().to_list() == [1, 2, 3, 4, 5] and days.n_unique() > 5:
        return np.busday_count("1970-01-01", days.to_numpy()), {"working day": 1}
    return days.dt.epoch("us").to_numpy(), _MICROSECONDS


def _grid(moments: Floats) -> Ints | None:
    """The step at which each moment lies, if they keep to even steps and at most half of those are absent."""
    if len(moments) < 2:
        return None
    intervals = np.diff(moments).astype(np.float64)
    steps = intervals / intervals.min()
    if steps.sum() > 2 * len(steps) or np.abs(steps - np.rint(steps)).max() > 1e-3:
        return None
    return np.append(0, np.cumsum(np.rint(steps))).astype(np.intp)

"""Numbers in ranges of a round width, and dates and times in calendar periods."""

from __future__ import annotations

import datetime as dt
import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from kutna.core.arrays import Array, Floats, Ints
from kutna.core.words import count, number
from kutna.stats.bins import bin_edges
from kutna.stats.distribution import Distribution

_DAY = 86_400
# A Polars duration, its name, its length in seconds and how to write its start.
_PERIODS = [
    *((f"{n}s", count(n, "second"), n, "%F %T") for n in (1, 5, 15)),
    *((f"{n}m", count(n, "minute"), 60 * n, "%F %R") for n in (1, 5, 15, 30)),
    *((f"{n}h", count(n, "hour"), 3600 * n, "%F %R") for n in (1, 3, 6)),
    ("1d", "1 day", _DAY, "%F"),
    ("1w", "1 week", 7 * _DAY, "%F"),
    ("1mo", "1 month", 30.4 * _DAY, "%b %Y"),
    ("1q", "1 quarter", 91.3 * _DAY, "%Y Q%q"),
    *((f"{n}y", count(n, "year"), 365.25 * n * _DAY, "%Y") for n in (1, 2, 5, 10, 25, 100, 1000)),
]


def spelled(value: float, digits: int) -> str:
    """Years read badly with a separator."""
    return f"{value:{',' if abs(value) >= 10_000 else ''}.{digits}g}"


def moments(values: pl.Series) -> pl.Series:
    """Dates and times as the clock showed them. A time of day is set on 1 January 1970."""
    if values.dtype == pl.Time:
        return (values.to_physical() // 1000).cast(pl.Datetime("us"))
    return (values.dt.replace_time_zone(None) if values.dtype == pl.Datetime else values).cast(pl.Datetime("us"))


@dataclass(frozen=True)
class Ranges:
    """A range of numbers includes its upper edge, and a period of time its start."""

    edges: Array
    names: list[str]
    description: str

    @classmethod
    def of(cls, values: pl.Series, most: int) -> Ranges:
        """At most `most` ranges, or two, that cover values with no gaps."""
        return cls._periods(values, most) if values.dtype.is_temporal() else cls._round(values, most)

    @classmethod
    def between(cls, edges: Floats) -> Ranges:
        names = [f"{spelled(low, 12)} to {spelled(high, 12)}" for low, high in pairwise(edges)]
        if len(set(names)) < len(names):
            names = [f"{low!r} to {high!r}" for low, high in pairwise(edges.tolist())]
        ranges = cls(edges, names, f"cut into {count(len(names), 'range')}")
        width = f" of width {number(edges[1] - edges[0], 4)}" if ranges.are_even else ""
        return replace(ranges, description=f"{ranges.description}{width}, closed on the right")

    @property
    def are_even(self) -> bool:
        return bool(np.allclose(np.diff(self.edges), self.edges[1] - self.edges[0], rtol=1e-3, atol=0))

    def places(self, values: pl.Series) -> Ints:
        if values.dtype.is_temporal():
            return np.searchsorted(self.edges[1:-1], moments(values).to_numpy(), side="right")
        return pl.Series(self.edges[1:-1]).search_sorted(values.cast(pl.Float64), "left").cast(pl.Int64).to_numpy()

    @classmethod
    def _round(cls, values: pl.Series, most: int) -> Ranges:
        spread = Distribution.of(values.cast(pl.Float64).to_numpy())
        narrowest = max(spread.most / most - spread.least / most, 1e-13 * abs(spread.most), values.dtype.is_integer())
        power = math.floor(math.log10(narrowest or 1))
        each = (bin_edges(spread, width=float(f"{factor}e{power}")) for factor in (1, 2, 5, 10, 20, 50, 100))
        return cls.between(next(edges for edges in each if len(edges) - 1 <= max(most, 2)))

    @classmethod
    def _periods(cls, values: pl.Series, most: int) -> Ranges:
        when = moments(values)
        ends = when.gather([when.arg_min() or 0, when.arg_max() or 0])
        span: dt.timedelta = ends[1] - ends[0]
        usable = [period for period in _PERIODS if values.dtype != pl.Date or period[2] >= _DAY]
        fitting = (period for period in usable if span.total_seconds() / period[2] <= max(most - 1, 1))
        every, name, _, spelling = next(fitting, usable[-1])
        starts = ends.dt.truncate(every)
        edges = pl.datetime_range(starts[0], starts.dt.offset_by(every)[1], every, eager=True)
        names = edges[:-1].dt.strftime(spelling.removeprefix("%F ") if values.dtype == pl.Time else spelling).to_list()
        return cls(edges.to_numpy(), names, f"cut into {count(len(names), 'period')} of {name}")

"""One column's distinct values with their counts, from which every figure about that column follows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from kutna.core.arrays import Array, Floats
from kutna.core.features import as_floats
from kutna.core.table import col

QuantileMethod = Literal["linear", "empirical"]
MomentMethod = Literal["sample", "population"]

# Sums of weights, and levels times a count, are equal if they differ by no more than rounding.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Moments:
    """The mean is `origin` plus `offset`. `scaled` holds the central moments of order 0 to 4, in units of `scale`."""

    total: float
    origin: float
    offset: float
    scale: float
    scaled: tuple[float, ...]

    def merge(self, other: Moments) -> Moments:
        total = self.total + other.total
        apart = (other.origin - self.origin) + (other.offset - self.offset)
        shift = apart * (other.total / total)
        scale = max(abs(apart), *(each.scale for each in (self, other) if each.scaled[2]), 0.0) or self.scale
        scaled = [0.0] * 5
        for each, away in ((self, -shift / scale), (other, (apart - shift) / scale)):
            ratio = each.scale / scale if each.scaled[2] else 0.0
            for order in range(5):
                terms = (
                    math.comb(order, j) * each.scaled[j] * ratio**j * away ** (order - j) for j in range(order + 1)
                )
                scaled[order] += each.total / total * sum(terms)
        return Moments(total, self.origin, self.offset + shift, scale, (1.0, 0.0, *scaled[2:]))


@dataclass(frozen=True)
class Distribution:
    """`values` rise, and `counts` holds the rows, or their weight, at each. `unit` is the weight of one observation."""

    values: Array
    counts: Array
    unit: float = 1.0

    @classmethod
    def of(cls, values: Array, weights: Floats | None = None) -> Distribution:
        """From finite values and positive weights."""
        if weights is None or not len(values):
            return cls(*np.unique(values, return_counts=True))
        distinct, places = np.unique(values, return_inverse=True)
        # Weights below 1 are shares, not repeats: the lightest row then counts once.
        return cls(distinct, np.bincount(places, weights), min(1.0, float(weights.min())))

    @classmethod
    def of_column(cls, column: pl.Series, weights: Floats | None = None) -> Distribution:
        """Leaves out missing and infinite values, and rows of weight zero."""
        if column.dtype in (pl.Int64, pl.UInt64):
            # Floats would merge long ids.
            values, known = column.fill_null(0).to_numpy(), column.is_not_null().to_numpy()
        else:
            values = as_floats(column)
            known = np.isfinite(values)
        if weights is not None:
            known = known & (weights > 0)
            return cls.of(values[known], weights[known])
        return cls.of(values if known.all() else values[known])

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def cumulative(self) -> Array:
        return np.cumsum(self.counts)

    @cached_property
    def total(self) -> float:
        return float(self.cumulative[-1]) if len(self) else 0.0

    @property
    def least(self) -> float:
        return float(self.values[0])

    @property
    def most(self) -> float:
        return float(self.values[-1])

    def up_to(self, bounds: Sequence[float] | Floats, inclusive: bool = True) -> Array:
        """The count of values that do not exceed each bound."""
        places = np.searchsorted(self._floats, bounds, side="right" if inclusive else "left")
        return np.where(places > 0, self.cumulative[places - 1], 0)

    def count_outside(self, low: float, high: float) -> float:
        return float(self.up_to([low], inclusive=False)[0] + (self.total - self.up_to([high])[0]))

    def binned(self, edges: Floats) -> Array:
        """Counts in bins that are closed on the right. The first also holds its left edge."""
        ends = self.up_to(edges)
        ends[0] = self.up_to(edges[:1], inclusive=False)[0]
        return np.diff(ends)

    def quantiles(self, levels: Sequence[float] | Floats, method: QuantileMethod = "linear") -> Floats:
        """`linear` interpolates between order statistics. `empirical` inverts the distribution function."""
        if method == "empirical":
            # Where the function is flat at the level, the two ends of that step are averaged.
            wanted = np.asarray(levels) * self.total
            return self._reaching(wanted * (1 - ROUNDING)) / 2 + self._reaching(wanted * (1 + ROUNDING)) / 2
        places = np.asarray(levels) * (self.total / self.unit - 1)
        slack = ROUNDING * self.total if self.counts.dtype.kind == "f" else 0
        below, above = (self._reaching(rank * self.unit + slack) for rank in (np.floor(places), np.ceil(places)))
        return np.asarray(below + (above - below) * (places % 1))

    @cached_property
    def mean(self) -> float:
        return self.moments.origin + self.moments.offset

    def mean_above(self, origin: float) -> float:
        """The mean less a nearby value, to more digits than the mean itself can hold."""
        return self.moments.origin - origin + self.moments.offset

    def raw_moment(self, order: int) -> float:
        """The mean of x to this power."""
        scale = _power_of_two_near(max(-self.least, self.most))
        return math.prod([scale] * order, start=self._average((self._floats / scale) ** order))

    def central_moment(self, order: int) -> float:
        """The mean of (x - mean) to this power."""
        return math.prod([self.moments.scale] * order, start=self._scaled_moment(order))

    def standardised_moment(self, order: int) -> float | None:
        variance = self.moments.scaled[2]
        return self._scaled_moment(order) / variance ** (order / 2) if variance else None

    def std(self, method: MomentMethod = "sample") -> float | None:
        n, spread = self.total, self.moments.scale * math.sqrt(self.moments.scaled[2])
        if method == "population":
            return spread
        return spread * math.sqrt(n / (n - 1)) if self._exceeds(1) else None

    def skewness(self, method: MomentMethod = "sample") -> float | None:
        n, skewness = self.total, self.standardised_moment(3)
        if skewness is None or method == "population":
            return skewness
        return skewness * math.sqrt(n * (n - 1)) / (n - 2) if self._exceeds(2) else None

    def kurtosis(self, method: MomentMethod = "sample") -> float | None:
        """The excess over a normal distribution's."""
        n, fourth = self.total, self.standardised_moment(4)
        if fourth is None:
            return None
        if method == "population":
            return fourth - 3
        return ((n + 1) * (fourth - 3) + 6) * (n - 1) / ((n - 2) * (n - 3)) if self._exceeds(3) else None

    def _exceeds(self, count: int) -> bool:
        return self.total > count * (1 + ROUNDING)

    def _reaching(self, counts: Floats) -> Floats:
        """The first value whose cumulative count is above each of `counts`."""
        if self.cumulative.dtype.kind != "f":
            counts = counts.astype(self.cumulative.dtype)  # Or NumPy would convert the long array instead.
        return self._floats[np.minimum(np.searchsorted(self.cumulative, counts, side="right"), len(self) - 1)]

    @cached_property
    def _floats(self) -> Floats:
        return self.values.astype(np.float64, copy=False)

    # Moments are taken about a middle value and in units of the range, so that neither a large offset nor a large
    # scale costs any digits.

    @cached_property
    def _origin(self) -> float:
        return float(self._reaching(np.array([self.total / 2]))[0])

    @cached_property
    def _offset(self) -> float:
        return self._average(self._floats - self._origin)

    @property
    def _scale(self) -> float:
        return _power_of_two_near(self.most / 2 - self.least / 2)

    def scaled_deviations(self) -> Floats:
        """Each value less the mean, on a scale of about 1."""
        deviations = self._floats - self._origin
        deviations -= self._offset
        deviations /= self._scale
        return deviations

    @cached_property
    def moments(self) -> Moments:
        deviations = self.scaled_deviations()
        power, moments = deviations * self.counts, [1.0, 0.0]
        for _ in range(3):
            power *= deviations
            moments.append(float(power.sum()) / self.total)
        return Moments(self.total, self._origin, self._offset, self._scale, tuple(moments))

    def _scaled_moment(self, order: int) -> float:
        return self.moments.scaled[order] if order <= 4 else self._average(self.scaled_deviations() ** order)

    def _average(self, terms: Floats) -> float:
        """Overwrites `terms`."""
        terms *= self.counts
        return float(terms.sum()) / self.total


def _power_of_two_near(size: float) -> float:
    """A scale that divides exactly."""
    return math.ldexp(0.5, math.frexp(size)[1])


def absent(values: pl.Series) -> pl.Series:
    """Which values are missing or infinite."""
    infinite = values.is_infinite() if values.dtype.is_float() else None
    return values.is_null() | infinite if infinite is not None and infinite.any() else values.is_null()


def tally(column: pl.Series, weights: Floats | None = None) -> pl.DataFrame:
    """The `value` and `count` of each distinct value of any type, in no order. Absent ones are left out."""
    if weights is None:
        return column.filter(~absent(column)).alias("value").value_counts()
    rows = pl.DataFrame({"value": column, "count": weights}).filter(~absent(column) & pl.Series(weights > 0))
    return rows.group_by("value").sum()


def in_natural_order(frame: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """Sorted by these columns, with missing values last. Text that spells numbers sorts as numbers: 2 before 10."""
    order = []
    for name in keys:
        order += (
            [col(name).cast(pl.Float64, strict=False), col(name)] if frame[name].dtype == pl.String else [col(name)]
        )
    return frame.sort(order, nulls_last=True)

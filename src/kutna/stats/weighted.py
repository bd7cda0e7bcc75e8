"""Centres and spreads of one array, where a weight counts as repeats of its value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.errors import KutnaError
from kutna.core.features import as_floats
from kutna.core.streaming.parts import is_streamed
from kutna.core.streaming.passes import by_column
from kutna.core.table import Table
from kutna.stats.distribution import Distribution
from kutna.stats.sketches import Read, exact_near

# Past this, a sum or a range overflows.
_LARGEST = 1e300


@dataclass(frozen=True)
class Spread:
    """The `total` weight of some values, their mean and their standard deviation. Each may be an array of such."""

    total: Any
    centre: Any
    deviation: Any = 0.0
    sample: bool = False

    def merge(self, other: Spread) -> Spread:
        total = self.total + other.total
        share = other.total / np.where(total > 0, total, 1)
        with np.errstate(over="ignore", invalid="ignore"):
            apart = np.where((self.total > 0) & (other.total > 0), other.centre - self.centre, 0)
            centre = np.where(self.total > 0, self.centre + apart * share, other.centre)
            # Lengths are added, since squares could overflow or vanish.
            length = np.hypot(np.hypot(self._length, other._length), apart * np.sqrt(self.total * share))
        return Spread(total, centre, length / np.sqrt(self._divisor(total)), self.sample)

    @property
    def _length(self) -> Any:
        return self.deviation * np.sqrt(self._divisor(self.total))

    def _divisor(self, total: Any) -> Any:
        return np.where(self.sample & (total > 1), total - 1, np.where(total > 0, total, 1))


@dataclass(frozen=True)
class Extremes:
    """The least and the greatest value. With no values, the first is above the second."""

    least: float = np.inf
    most: float = -np.inf

    @classmethod
    def of(cls, values: Floats) -> Extremes:
        """NaN is left out."""
        return cls(float(np.fmin.reduce(values, initial=np.inf)), float(np.fmax.reduce(values, initial=-np.inf)))

    def merge(self, other: Extremes) -> Extremes:
        return Extremes(min(self.least, other.least), max(self.most, other.most))

    @property
    def range(self) -> float:
        return max(self.most - self.least, 0.0)


def known_values(column: pl.Series, weights: Floats | None = None) -> tuple[Floats, Floats | None]:
    """The column's finite values and their weights, less those of weight zero."""
    values = as_floats(column)
    known = (values >= -_LARGEST) & (values <= _LARGEST)
    if not known.all() and len(huge := values[~known & np.isfinite(values)]):
        raise KutnaError(
            f"Column {column.name!r} holds {huge[0]:g}, which is too large to compute with. "
            "If it marks a missing value, use declare_missing; otherwise rescale the column."
        )
    if weights is not None:
        known &= weights > 0
    if known.all():
        return values, weights
    return values[known], None if weights is None else weights[known]


def known_in(part: Table, name: str, weights: Floats | None) -> tuple[Floats, Floats | None]:
    return known_values(part[name], weights)


def weight_of(values: Floats, weights: Floats | None) -> float:
    return len(values) if weights is None else float(weights.sum())


def spread_of(values: Floats, weights: Floats | None = None, sample: bool = True) -> Spread:
    figures = centre_and_deviation(values, weights, sample) if len(values) else (0.0, 0.0)
    return Spread(weight_of(values, weights), *figures, sample)


def column_quantiles(table: Table, names: Sequence[str], levels: Sequence[float], read: Read = known_in) -> list[Any]:
    """The exact quantiles of each column as a list, or `None` if it has no values."""
    if is_streamed(table):
        return [
            [float(near.quantiles([level])[0]) for near, level in zip(own, levels, strict=True)]
            if len(own[0])
            else None
            for own in exact_near(table, names, read, levels)
        ]

    def of_column(part: Table, name: str, weights: Floats | None) -> Any:
        values, own = read(part, name, weights)
        return quantile(values, levels, own).tolist() if len(values) else None

    return list(by_column(table, names, of_column))


def mean(values: Floats, weights: Floats | None = None) -> float:
    return float(values.mean() if weights is None else (values * weights).sum() / weights.sum())


def variance(values: Floats, weights: Floats | None = None, sample: bool = True) -> float:
    """Weights that sum to 1 or less cannot be repeats, and give the population variance."""
    total = weight_of(values, weights)
    deviations = values - mean(values, weights)
    spread = mean(np.square(deviations, out=deviations), weights)
    return spread * total / (total - 1) if sample and total > 1 else spread


def centre_and_deviation(values: Floats, weights: Floats | None = None, sample: bool = True) -> tuple[float, float]:
    """The mean and the standard deviation, which for a constant are exactly its value and zero."""
    least, most = float(values.min()), float(values.max())
    if least == most:
        return least, 0.0
    # In units of the range, squares neither overflow nor vanish.
    unit = most / 2 - least / 2
    scaled = (values - least) / unit
    return least + unit * mean(scaled, weights), unit * variance(scaled, weights, sample) ** 0.5


def quantile(values: Floats, levels: Sequence[float], weights: Floats | None = None) -> Floats:
    """Linear interpolation between the order statistics."""
    if weights is None:
        # NumPy sorts with vector instructions, in a third of the time that `np.quantile` takes to select.
        ordered, places = np.sort(values), np.asarray(levels) * (len(values) - 1)
        below, above = (ordered[rank.astype(np.intp)] for rank in (np.floor(places), np.ceil(places)))
        return np.asarray(below + (above - below) * (places % 1))
    return Distribution.of(values, weights).quantiles(levels)

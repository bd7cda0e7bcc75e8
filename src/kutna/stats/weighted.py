"""Centres and spreads of one array, where a weight counts as repeats of its value."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.errors import KutnaError
from kutna.core.features import as_floats
from kutna.stats.distribution import Distribution

# Past this, a sum or a range overflows.
_LARGEST = 1e300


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


def mean(values: Floats, weights: Floats | None = None) -> float:
    return float(values.mean() if weights is None else (values * weights).sum() / weights.sum())


def variance(values: Floats, weights: Floats | None = None, sample: bool = True) -> float:
    """Weights that sum to 1 or less cannot be repeats, and give the population variance."""
    total = len(values) if weights is None else float(weights.sum())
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
        return np.asarray(np.quantile(values, levels))
    return Distribution.of(values, weights).quantiles(levels)

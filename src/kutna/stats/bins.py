"""The edges of a histogram's bins.

They are worked out in decimal, so that a value typed as 0.3 lies exactly on the edge that is shown as 0.3.
"""

import math
from decimal import Decimal

import numpy as np

from kutna.core.arrays import Floats
from kutna.core.errors import KutnaError
from kutna.core.words import number
from kutna.stats.distribution import Distribution

MOST_BINS = 10_000
_MOST_AUTOMATIC_BINS = 50


def bin_edges(spread: Distribution, bins: int | list[float] | None = None, width: float | None = None) -> Floats:
    """The given edges, a number of equal bins over the range, or bins at multiples of a given or a round width."""
    if bins is not None and width is not None:
        raise KutnaError("Give either bins or width, not both.")
    if isinstance(bins, list):
        if len(bins) < 2 or (np.diff(bins) <= 0).any():
            raise KutnaError(f"The edges in bins must be two or more rising numbers, but they are {bins}.")
        return np.array(bins, float)
    least, most = Decimal(repr(spread.least)), Decimal(repr(spread.most))
    if bins is not None and least < most:
        start, span = least, most - least
    else:
        step = _round_width(spread) if width is None else Decimal(repr(width))
        # Where the values are spaced as widely as the bins, the first bin would otherwise hold two of them.
        lone = len(spread) == 1 or Decimal(repr(float(spread.values[1]))) - least >= step
        first = math.ceil(least / step) - 1 if lone else math.floor(least / step)
        bins = max(1, math.ceil(most / step) - first)
        start, span = first * step, bins * step
    if bins > MOST_BINS:
        raise KutnaError(f"That makes {number(bins)} bins, and the limit is {MOST_BINS:,}. Use fewer, wider bins.")
    # Values that differ only in their last digits leave no room for every edge.
    return np.unique([float(start + span * index / bins) for index in range(bins + 1)])


def _round_width(spread: Distribution) -> Decimal:
    """The narrower of Sturges' and of Freedman and Diaconis' widths, rounded to 1, 2 or 5 times a power of ten."""
    q1, q3 = spread.quantiles([0.25, 0.75]).tolist()
    span, rows = spread.most - spread.least or abs(spread.most) or 1.0, max(spread.total, len(spread))
    width = min(span / (math.log2(rows) + 1), 2 * (q3 - q1) / rows ** (1 / 3) or math.inf)
    finest = float(np.diff(spread.values[:1000]).min()) if len(spread) > 1 else 0.0
    width = max(width, span / _MOST_AUTOMATIC_BINS, finest, 1e-14 * abs(spread.most))
    power = math.floor(math.log10(width))
    factor = min((1, 2, 5, 10), key=lambda factor: abs(math.log10(width / factor) - power))
    return Decimal(factor).scaleb(power)

"""The shape of a distribution, which decides whether the mean, the median or the mode stands for it."""

import math
from typing import Literal

import numpy as np

from kutna.charts.boxes import Box
from kutna.core.arrays import Array, Ints
from kutna.core.words import cell, number
from kutna.stats.distribution import ROUNDING, Distribution

Shape = Literal["constant", "two values", "multimodal", "right-skewed", "left-skewed", "outliers", "symmetric"]

SHAPES: dict[Shape, str] = {
    "constant": "does not vary",
    "two values": "has only two values",
    "multimodal": "has more than one peak",
    "right-skewed": "has a long tail to the right",
    "left-skewed": "has a long tail to the left",
    "outliers": "has outliers",
    "symmetric": "is roughly symmetric",
}

MOST_DOTS = 100
_FEW_VALUES = 10
_PEAK_BINS = 16
# A dip between two peaks must be this many standard errors deep.
_CLEAR_DIP = 3.5


def commonest(counts: Array) -> Ints:
    """The places of the highest count. There are none if no value repeats."""
    highest = counts.max(initial=0)
    tied = counts >= highest * (1 - ROUNDING)
    return np.flatnonzero(tied[:0] if len(counts) > 1 and highest <= 1 and tied.all() else tied)


def fences(q1: float, q3: float) -> tuple[float, float]:
    """Outliers are the values beyond these, as a box plot draws them."""
    return q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1)


def box_of(name: str, spread: Distribution, tukey: bool = True) -> Box:
    """The summary that a box plot draws. Many outliers are thinned, keeping the farthest.

    Without `tukey`, the whiskers span the whole range.
    """
    q1, median, q3 = spread.quantiles([0.25, 0.5, 0.75]).tolist()
    low, high = fences(q1, q3) if tukey else (spread.least, spread.most)
    inside = (spread.values >= low) & (spread.values <= high)
    whiskers, beyond = spread.values[inside].astype(float), spread.values[~inside]
    dots = beyond[np.linspace(0, len(beyond) - 1, min(len(beyond), MOST_DOTS)).astype(int)]
    return Box(name, whiskers.min(initial=q1), q1, median, q3, whiskers.max(initial=q3), spread.mean, dots.tolist())


def spell(value: float, spread: Distribution) -> str:
    """A number with enough digits to place it among these values, as 1,000,000,000.25 needs."""
    std = spread.std("population")
    if not std or float(value).is_integer() or not math.isfinite(value):
        return cell(value)
    return number(value, min(15, max(3, int(math.log10(abs(value)) - math.log10(std)) + 3)))


def shape_of(spread: Distribution) -> tuple[Shape, list[float]]:
    """The shape and, if there is more than one, the places of the peaks."""
    if len(spread) <= 2:
        return "constant" if len(spread) == 1 else "two values", []
    lowest, low, q1, median, q3, high, highest = spread.quantiles([0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99]).tolist()
    if peaks := _tied_modes(spread) or _peaks(spread, lowest, highest):
        return "multimodal", peaks
    skewness, kurtosis = spread.skewness("population") or 0.0, spread.kurtosis("population") or 0.0
    # Few rows look lopsided or heavy-tailed by chance, so the bars rise with the standard errors.
    error = math.sqrt(6 / spread.total)
    skewed = abs(skewness) > min(1.0, max(0.5, 2 * error))
    bulk_leans = math.copysign(1, skewness) * (high + low - 2 * median) > 0.15 * (high - low)
    heavy = kurtosis > min(3.0, max(1.0, 6 * error))
    if heavy and not (skewed and bulk_leans) and spread.count_outside(*fences(q1, q3)):
        return "outliers", []
    if skewed:
        return "right-skewed" if skewness > 0 else "left-skewed", []
    return "symmetric", []


def _tied_modes(spread: Distribution) -> list[float]:
    """Among few values, two or three that are equally common and make up most of the rows."""
    if len(spread) > _FEW_VALUES:
        return []
    tied = commonest(spread.counts)
    stand_out = 2 <= len(tied) <= 3 and len(tied) < len(spread) and spread.counts[tied].sum() > spread.total / 2
    return [float(value) for value in spread.values[tied]] if stand_out else []


def _peaks(spread: Distribution, low: float, high: float) -> list[float]:
    """The peaks of a coarse histogram, if there are several with clear dips between them."""
    # Bins are a whole number of the data's own steps wide, or rounded values would make false dips.
    step = max(float(np.diff(spread.values[:: 1 + len(spread) // 10_000]).min()), (high - low) * 1e-6)
    if not 0 < high - low < 1e300:
        return []
    width = math.ceil((high - low) / _PEAK_BINS / step) * step
    start = spread.least + (round((low - spread.least) / step) - 0.5) * step
    ends = spread.up_to(start + width * np.arange(_PEAK_BINS + 2))
    bins = np.array(_peak_bins(np.diff(ends), spread.total))
    middles = (ends[bins] + ends[bins + 1]) / 2 / spread.total
    return spread.quantiles(middles, "empirical").tolist() if len(bins) > 1 else []


def _peak_bins(counts: Array, total: float) -> list[int]:
    """The fullest bin or, if there is a clear dip, the peaks on each side of it."""
    lower_peak = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    depth = (lower_peak - counts) / np.sqrt(lower_peak + counts + 1)
    # The smaller peak must also matter: it stands well above the dip, and its side holds a tenth of the rows.
    passed = np.cumsum(counts)
    depth[(counts > 0.6 * lower_peak) | (np.minimum(passed - counts, passed[-1] - passed) < 0.1 * total)] = 0
    dip = int(depth.argmax())
    if depth[dip] < _CLEAR_DIP:
        return [int(counts.argmax())]
    return _peak_bins(counts[:dip], total) + [dip + peak for peak in _peak_bins(counts[dip:], total)]

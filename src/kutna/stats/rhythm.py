"""Every period of a series, and whether it has a trend."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from kutna.core.arrays import Floats
from kutna.stats.period import autocorrelations, centred, first_period, without_trend

# Lengths that differ by less than this share are the same cycle.
NEAR = 0.04
_FEWEST_STEPS = 8
_FEWEST_REPEATS = 8
# A further cycle needs this correlation from one round to the next, and an expected one this share of the spread.
_LEAST_LIKENESS, _LEAST_SWING = 0.25, 0.1
_MOST_CYCLES = 3
_TREND_STRETCHES = 16
# A trend must move the series by this many standard deviations to be worth a mention.
_LEAST_RISE = 0.25


def periods(values: Floats, alpha: float, expected: Sequence[int] = ()) -> list[float]:
    """The lengths of its cycles in steps, shortest first. `expected` ones, such as a week, get a keener test."""
    deviations = _levelled(values)
    if deviations is None:
        return []
    alpha /= 1 + bool(expected)
    found = _searched(deviations, alpha)
    for period in expected:
        rest = deviations
        for shorter in (round(length) for length in found if length < period):
            rest = without_cycle(rest, shorter)
        is_new = all(abs(length / period - 1) > NEAR for length in found)
        if is_new and _chance_of_repeats(rest, period) < alpha / len(expected):
            found = sorted([*found, float(period)])
    # Two humps in a cycle, such as the morning and the evening rush, are one cycle.
    return [length for length in found if not any(abs(other / length - 2) < NEAR for other in found)]


def _searched(deviations: Floats, alpha: float) -> list[float]:
    """Each longer cycle is sought in the means over the one before."""
    found: list[float] = []
    while len(found) < _MOST_CYCLES:
        stride = round(found[-1]) if found else 1
        if (rest := _levelled(_stretch_means(deviations, stride)) if found else deviations) is None:
            break
        r = autocorrelations(rest)
        if (lag := first_period(rest, r, len(rest) // 2, alpha)) is None or (found and r[lag] < _LEAST_LIKENESS):
            break
        found.append(_refined(deviations, lag * stride, stride))
        if found[-1].is_integer():
            deviations = without_cycle(deviations, int(found[-1]))
    return found


def _chance_of_repeats(deviations: Floats, period: int) -> float:
    """Of the later cycles following the mean shape of the earlier ones so closely (a t-test over the later ones)."""
    from scipy.special import stdtr

    if len(deviations) < _FEWEST_REPEATS * period:
        return 1.0
    cycles = deviations[: len(deviations) // period * period].reshape(-1, period)
    # A drift would tilt every cycle the same way.
    levels = _known_means(cycles)
    known = np.flatnonzero(~np.isnan(levels))
    drift = np.interp(np.arange(cycles.size), (known + 0.5) * period - 0.5, levels[known]).reshape(cycles.shape)
    cycles = (cycles - drift)[known[1:-1]]
    cycles = np.nan_to_num(cycles - _known_means(cycles)[:, None])
    if len(cycles) < _FEWEST_REPEATS - 2:
        return 1.0
    shape, later = cycles[: len(cycles) // 2].mean(axis=0), cycles[len(cycles) // 2 :]
    if shape.std() < _LEAST_SWING * np.nanstd(deviations) + 1e-9:
        return 1.0
    agreements = later @ shape
    return float(stdtr(len(later) - 1, -agreements.mean() * math.sqrt(len(later)) / (agreements.std(ddof=1) + 1e-12)))


def without_cycle(values: Floats, period: int) -> Floats:
    """Less the mean of each place in the cycle."""
    folded = np.pad(values, (0, -len(values) % period), constant_values=np.nan).reshape(-1, period)
    return np.asarray(values - np.resize(_known_means(folded.T), len(values)))


def trend(values: Floats, cycles: Sequence[float], alpha: float) -> int:
    """1 for a rise, -1 for a fall or else 0, by Mann and Kendall's test on the means of a few stretches.

    Long stretches are nearly independent, even where neighbouring values are alike.
    """
    rest = values
    for period in cycles:
        rest = without_cycle(rest, round(period))
    means = _stretch_means(rest, max(1, len(rest) // _TREND_STRETCHES))
    means = means[~np.isnan(means)]
    if (n := len(means)) < _FEWEST_STEPS:
        return 0
    agreement = np.triu(np.sign(means - means[:, None])).sum()
    p = math.erfc(abs(agreement) / math.sqrt(n * (n - 1) * (2 * n + 5) / 9))
    first, last = (float(np.mean(end)) for end in (means[: n // 4], means[-(n // 4) :]))
    return int(np.sign(agreement)) * bool(p < alpha and abs(last - first) > _LEAST_RISE * np.nanstd(values))


def typical_range(values: Floats, period: float) -> tuple[float, float]:
    """The median over the cycles of their lowest value, and of their highest."""
    cycles = values[: len(values) // round(period) * round(period)].reshape(-1, round(period))
    low, high = (float(np.nanmedian(end.reduce(cycles, axis=1))) for end in (np.fmin, np.fmax))
    return low, high


def ends(values: Floats, cycles: Sequence[float]) -> Iterator[tuple[int, float]]:
    """The length and the mean of the first and of the last stretch, which hold whole cycles."""
    known = np.flatnonzero(~np.isnan(values))
    values, cycle = values[known[0] : known[-1] + 1], round(max(cycles, default=1))
    length = cycle * max(1, len(values) // 10 // cycle)
    return ((length, float(np.nanmean(end))) for end in (values[:length], values[-length:]))


def _levelled(values: Floats) -> Floats | None:
    """Deviations from the mean or from a strong trend. `None` if they are too few, or only rounding errors."""
    if np.count_nonzero(~np.isnan(values)) < _FEWEST_STEPS or np.nanmax(values) - np.nanmin(values) < 1e-9:
        return None
    deviations = centred(values)
    rest = without_trend(deviations)
    return deviations if rest is None else rest if np.nanmax(np.abs(rest)) > 1e-6 else None


def _stretch_means(values: Floats, length: int) -> Floats:
    return _known_means(values[: len(values) // length * length].reshape(-1, length))


def _known_means(rows: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(rows, axis=1) / np.count_nonzero(~np.isnan(rows), axis=1))


def _refined(deviations: Floats, lag: int, stride: int) -> float:
    """The length of the strongest wave near this lag, which a broad peak of the correlation only hints at."""
    size = 1 << (len(deviations) * (16 if len(deviations) < 2**14 else 1)).bit_length()
    power, reach = np.abs(np.fft.rfft(np.nan_to_num(deviations), size)), max(0.6 * stride, 0.12 * lag)
    low, high = int(size / (lag + reach)), math.ceil(size / (lag - reach))
    period = size / (low + int(power[low : high + 1].argmax()) or 1)
    # The series can tell two lengths apart only if they drift by a good part of a cycle over its span.
    blur = 0.25 * period**2 / len(deviations)
    return float(next((steps for steps in (lag, round(period)) if abs(steps - period) <= blur), period))

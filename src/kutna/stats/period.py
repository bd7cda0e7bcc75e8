"""The autocorrelation function, and the first of its peaks that chance cannot explain."""

import math
from collections.abc import Iterator

import numpy as np

from kutna.core.arrays import Floats

# A line that explains more of the variance than this can hide the peaks.
_STRONG_TREND = 0.1
# So many of the largest products are set aside, as any two outliers would make a peak at their distance.
_SET_ASIDE = 3
# With more cycles than this, the correlation shows a wave well enough.
_FEW_CYCLES = 50


def centred(values: Floats) -> Floats:
    """Deviations from the mean on a scale of about 1, with NaN kept."""
    shifted = values - values[~np.isnan(values)][0]
    shifted /= np.nanmax(np.abs(shifted)) or 1.0
    return np.asarray(shifted - np.nanmean(shifted))


def autocorrelations(deviations: Floats) -> Floats:
    """At every lag, with divisor n. A gap adds nothing to a sum."""
    from scipy.fft import irfft, next_fast_len, rfft

    size = next_fast_len(2 * len(deviations), real=True)
    spectrum = rfft(np.nan_to_num(deviations), size)
    sums = irfft(spectrum.real**2 + spectrum.imag**2, size)[: len(deviations)]
    return np.asarray(sums / (sums[0] or 1.0))


def without_trend(deviations: Floats) -> Floats | None:
    """What a straight line leaves, or `None` if the line explains little."""
    steps = centred(np.where(np.isnan(deviations), np.nan, np.arange(len(deviations))))
    rest = deviations - steps * (np.nansum(steps * deviations) / np.nansum(steps**2))
    return rest if np.nansum(rest**2) < (1 - _STRONG_TREND) * np.nansum(deviations**2) else None


def first_period(deviations: Floats, r: Floats, last: int, alpha: float) -> int | None:
    """The first peak up to the lag `last` that one of three tests bears out.

    The correlation itself may stand out. Under a drift, that of the changes from step to step may. In a series of few
    cycles, a wave of that length may.
    """
    changes = np.diff(deviations)
    changes -= np.nansum(changes) / max(1, np.count_nonzero(~np.isnan(changes)))
    r_of_changes = autocorrelations(changes)
    for lag in _peaks(r, last):
        # Most peaks are within the scatter of white noise, and need no closer look.
        height = r[lag] * len(r) / math.sqrt(len(r) - lag)
        if height < 2:
            continue
        # The level is shared among the tests and the lags, with more of it for the short ones.
        level, drifts = alpha / (3 * lag * (math.log(last) + 1)), r[1:lag].min() > 0
        if (
            _chance_of_rise(deviations, r, lag) < level
            or (drifts and _chance_of_rise(changes, r_of_changes, lag) < level)
            or (len(r) <= _FEW_CYCLES * lag and height > 3 and _chance_of_wave(deviations, lag) < level)
        ):
            return lag
    return None


def _peaks(r: Floats, last: int) -> Iterator[int]:
    """Lags at which r is positive and the highest from half that lag to a quarter beyond it."""
    lags = np.arange(2, min(last, len(r) - 2) + 1)
    rivals = np.maximum.reduce([r[lags - 1], r[lags + 1], r[(lags + 1) // 2], r[(3 * lags + 1) // 4]])
    hopeful = lags[(r[lags] > 0) & (r[lags] >= rivals)]
    while len(hopeful):
        lag = int(hopeful[0])
        best = (lag + 1) // 2 + int(r[(lag + 1) // 2 : lag + lag // 4 + 2].argmax())
        if best == lag:
            yield lag
        # Others that have `best` within their reach, and are lower, are out too.
        hopeful = hopeful[(hopeful > lag) & ((hopeful > 2 * best) | (r[hopeful] >= r[best]))]


def _chance_of_rise(series: Floats, r: Floats, lag: int) -> float:
    """Of a correlation at this lag so far above zero, and above the dip before it."""
    earlier, later = series[:-lag], series[lag:]
    products = earlier * later
    for _ in range(_SET_ASIDE):
        products[np.argmax(products == np.fmax.reduce(products))] = np.nan
    kept = ~np.isnan(products)
    lengths = math.sqrt(np.sum(earlier[kept] ** 2) * np.sum(later[kept] ** 2))
    peak, dip = products[kept].sum() / (lengths or 1.0), max(0.0, r[1:lag].min())
    # Neighbours that resemble each other count as fewer rows (Bartlett).
    reach = int(np.argmax(r <= 0))
    rows = kept.sum() / (1 + 2 * np.sum(r[1 : reach + 1] ** 2))
    peak, dip = np.arctanh(np.clip([peak, dip], 0, 1 - 1e-9))
    return math.erfc((peak - dip) * math.sqrt(max(0.0, rows - 3) / 2))


def _chance_of_wave(deviations: Floats, lag: int) -> float:
    """Of a wave of this length with so much more power than those of up to twice and half the length (an F test)."""
    from scipy.fft import rfft
    from scipy.special import fdtrc

    series, cycles = np.nan_to_num(deviations), len(deviations) / lag
    angles = 2 * np.pi * np.arange(len(series)) / lag
    waves = np.stack([np.cos(angles), np.sin(angles)])
    wave = np.linalg.lstsq(waves @ waves.T, waves @ series, rcond=1e-9)[0] @ waves
    others = np.abs(rfft(series - wave)[math.ceil(cycles / 2) : int(2 * cycles) + 1]) ** 2
    with np.errstate(divide="ignore", invalid="ignore"):
        df = 2 * (len(others) - 1)
        return float(fdtrc(2, df, np.sum(wave**2) / 2 / (2 * others.sum() / len(series) / df)))

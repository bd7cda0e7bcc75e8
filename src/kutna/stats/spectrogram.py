"""`spectrogram`: which frequencies a series holds, and when."""

import math
from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Ge, Lt

from kutna.charts.heatmap import heatmap
from kutna.core.arrays import Floats
from kutna.core.errors import KutnaError
from kutna.core.memory import require_memory
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import ColumnName, Positive
from kutna.core.table import Table
from kutna.core.words import count, number, percent
from kutna.stats.series import Series

_SHORTEST_WINDOW = 4
_MOST_DRAWN_TIMES, _MOST_DRAWN_FREQUENCIES = 300, 200
_DRAWN_DECIBELS = 40
# The chance allowed that noise has a frequency that stands out.
_ALPHA = 0.001


@result_operator
def spectrogram(
    table: Table,
    column: ColumnName | None = None,
    *,
    window: Annotated[int, Ge(_SHORTEST_WINDOW)] | None = None,
    overlap: Annotated[float, Ge(0), Lt(1)] = 0.5,
    rate: Positive | None = None,
    order: ColumnName | None = None,
) -> Result:
    """Show which frequencies a series holds in each stretch of time.

    Each stretch has its mean removed and is tapered by a Hann window. The frame has `time` (the middle of the stretch),
    `frequency` and `power` (the one-sided spectral density). The metrics `frequency` and `period` are those of the
    most power overall, or `None` if no frequency stands out.

    Rows are put in order as in `autocorrelation`. Gaps and infinite values are bridged by straight lines. Weights are
    not used, and a finding says so.

    Args:
        table: The rows.
        column: The numeric column. By default a numeric label, or the only numeric feature.
        window: The values in a stretch. A longer one tells frequencies apart better, and times worse. By default, a
            power of two near eight times the square root of the series' length, and at most a quarter of that length.
        overlap: The share of a stretch that the next one also covers.
        rate: The values in a second. With it, times are seconds and frequencies hertz. Without, both go by steps.
        order: The column that holds the times. By default the one with the role `order`, or else the only date
            or time column if it already rises.

    Examples:
        >>> tone = kt.read(pl.DataFrame({"x": np.sin(2 * np.pi * 50 * np.arange(2000) / 400)}))
        >>> kt.spectrogram(tone, rate=400).metrics["frequency"]
        50.0
    """
    series = Series.of(table, column, order)
    steps, known = np.arange(len(series.values)), ~np.isnan(series.values)
    window = window or max(_SHORTEST_WINDOW, 2 ** int(math.log2(min(8 * len(steps) ** 0.5, len(steps) / 4) + 1)))
    if window > len(steps):
        raise KutnaError(f"A window of {window:,} is longer than the series, which has {len(steps):,} values.")
    hop = window - int(overlap * window)
    starts = steps[: len(steps) - window + 1 : hop]
    require_memory(50 * len(starts) * window, f"{len(starts):,} stretches of {window:,} values", "Lower the overlap")
    values = np.interp(steps, steps[known], series.values[known] - series.values[known][0])
    if np.abs(values).max() > 1e140:
        raise KutnaError(f"The values of {series.name!r} are too large to square. Rescale them first.")
    power = _densities(np.lib.stride_tricks.sliding_window_view(values, window)[::hop]) / (rate or 1)
    times, frequencies = (starts + window / 2) / (rate or 1), np.arange(window // 2 + 1) * (rate or 1) / window

    strongest = _strongest(power, independent=max(1, len(steps) // window))
    frequency = None if strongest is None else float(frequencies[strongest])
    findings = [_finding(series, power, frequencies, strongest, window, rate)]
    if series.gaps:
        findings.append(f"Straight lines stand in for the gaps at {count(series.gaps, 'step')} of {len(steps):,}.")
    return Result(
        pl.DataFrame(
            {
                "time": np.repeat(times, len(frequencies)),
                "frequency": np.tile(frequencies, len(times)),
                "power": power.ravel(),
            }
        ),
        metrics={"frequency": frequency, "period": 1 / frequency if frequency else None, "window": window},
        findings=[*findings, *series.notes],
        charts=lambda: [_chart(series, times, frequencies, power, rate)],
    )


def _densities(stretches: Floats) -> Floats:
    """A row for each stretch, at a rate of one value a step."""
    window = stretches.shape[1]
    taper = np.hanning(window + 1)[:-1]
    spectra = np.fft.rfft((stretches - stretches.mean(axis=1, keepdims=True)) * taper)
    power = (spectra.real**2 + spectra.imag**2) / np.sum(taper**2)
    # Every frequency but zero and the highest also stands for its negative twin.
    power[:, 1 : (window + 1) // 2] *= 2
    return np.asarray(power)


def _strongest(power: Floats, independent: int) -> int | None:
    """The frequency above zero with the most power, unless white noise might give as much."""
    from scipy.special import gammainccinv

    overall = power[:, 1:].mean(axis=0)
    bar = np.median(overall) * gammainccinv(independent, _ALPHA / len(overall)) / gammainccinv(independent, 0.5)
    return 1 + int(overall.argmax()) if overall.max() > bar else None


def _finding(
    series: Series, power: Floats, frequencies: Floats, strongest: int | None, window: int, rate: float | None
) -> str:
    def cycle(index: int) -> str:
        return f"{number(frequencies[index])} Hz" if rate else f"a cycle of about {series.span(window / index)}"

    leaders = 1 + power[:, 1:].argmax(axis=1)
    # In noise, no frequency of a stretch is likely to have this many times the mean power.
    clear = power[:, 1:].max(axis=1) > power[:, 1:].mean(axis=1) * math.log(power.shape[1] / _ALPHA)
    if clear.sum() > max(3, len(clear) / 2):
        early, late = (int(np.median(part)) for part in np.array_split(leaders[clear], 4)[::3])
        if abs(late - early) > 2:
            return f"The strongest frequency of {series.name!r} moves from {cycle(early)} early on to {cycle(late)}."
    if strongest is None:
        return f"No frequency stands out in {series.name!r} as a whole."
    if strongest == 1:
        return f"{series.name!r} is ruled by slow changes, of {series.span(window)} or more. Try a longer window."
    share = power[:, strongest - 1 : strongest + 2].sum() / power.sum()
    return f"The strongest frequency of {series.name!r} is {cycle(strongest)}, with {percent(share)} of the power."


def _chart(series: Series, times: Floats, frequencies: Floats, power: Floats, rate: float | None) -> Chart:
    across = np.arange(0, len(times), -(-len(times) // _MOST_DRAWN_TIMES))
    up = np.arange(0, len(frequencies), -(-len(frequencies) // _MOST_DRAWN_FREQUENCIES))
    cells = np.maximum.reduceat(np.maximum.reduceat(power, across, axis=0), up, axis=1)
    decibels = 10 * np.log10(np.maximum(cells / (cells.max() or 1), 10 ** (-_DRAWN_DECIBELS / 10)))
    return heatmap(
        f"The frequencies of {series.name} over time",
        decibels.T.round(1),
        frequencies[up],
        times[across],
        "Frequency (Hz)" if rate else f"Cycles a {series.unit if series.size == 1 else 'step'}",
        f"Time from the start ({'seconds' if rate else series.axis})",
        "Decibels from the peak",
        limits=(-_DRAWN_DECIBELS, 0),
        note="Each cell shows the highest of several values." * (cells.size < power.size),
    )

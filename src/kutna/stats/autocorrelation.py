"""`autocorrelation`: how a series resembles itself some steps later, and whether it repeats."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from kutna.charts.lines import lines
from kutna.core.arrays import Floats
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import ColumnName, Count
from kutna.core.table import Table
from kutna.core.words import count, p_value
from kutna.stats.period import autocorrelations, centred, first_period, without_trend
from kutna.stats.series import Series
from kutna.stats.significance import Alpha

_FEWEST_LAGS = 40
_TESTED_LAGS = 10


@result_operator
def autocorrelation(
    table: Table,
    column: ColumnName | None = None,
    *,
    max_lag: Count | None = None,
    order: ColumnName | None = None,
    alpha: Alpha = 0.01,
) -> Result:
    """Correlate a series with itself some steps later, and find its period.

    The frame has `lag`, from 0, and `r`, with divisor n. The metric `period` is the lag of the first significant peak,
    or `None`. It allows for the number of lags and for the likeness of neighbouring values, and is sought with any
    strong straight-line trend removed. The metric `p` is from Ljung and Box's test of the first ten lags.

    Rows are taken in the order of the `order` column, or else as they stand. Rows with the same time are averaged.
    Where times keep to even steps, such as months or working days, an absent step is a gap. Gaps and infinite values
    keep their place and add nothing to any sum. Weights are not used, and a finding says so.

    Args:
        table: The rows.
        column: The numeric column. By default a numeric label, or the only numeric feature.
        max_lag: The last lag to give and to search. By default half the series is searched, and three periods are
            given, or 40 lags if that is more.
        order: The column that holds the times. By default the one with the role `order`, or else the only date
            or time column if it already rises.
        alpha: The chance allowed of finding a pattern in mere noise.

    Examples:
        >>> week = kt.read(pl.DataFrame({"sales": [3, 4, 4, 5, 8, 9, 1] * 10}))
        >>> kt.autocorrelation(week).metrics["period"]
        7
    """
    series = Series.of(table, column, order)
    deviations = centred(series.values)
    r, half = autocorrelations(deviations), len(deviations) // 2
    rest, last = without_trend(deviations), min(half, max_lag or half)
    if rest is None:
        period = first_period(deviations, r, last, alpha)
    else:
        # Rounding errors around a perfect line have patterns of their own.
        noise = 4 * np.finfo(float).eps * np.nanmax(np.abs(series.values)) / np.ptp(series.values[~np.isnan(rest)])
        straight = np.nanmax(np.abs(rest)) < max(noise, 1e-12)
        period = None if straight else first_period(rest, autocorrelations(rest), last, alpha)
    shown = r[: 1 + (max_lag or min(half, max(_FEWEST_LAGS, 3 * (period or 0))))]
    n = len(deviations) - series.gaps
    p = _ljung_box(r, n)
    return Result(
        pl.DataFrame({"lag": np.arange(len(shown)), "r": shown}),
        metrics={"period": period, "p": p, "n": n},
        findings=[*_findings(series, r, period, last, rest is not None, p, alpha), *series.notes],
        charts=lambda: [_chart(series, shown, period, n)],
    )


def _ljung_box(r: Floats, n: int) -> float:
    from scipy.special import chdtrc

    lags = np.arange(1, 1 + max(1, min(_TESTED_LAGS, n // 5)))
    return float(chdtrc(len(lags), n * (n + 2) * np.sum(r[lags] ** 2 / (n - lags))))


def _findings(
    series: Series, r: Floats, period: int | None, last: int, trend: bool, p: float, alpha: float
) -> Iterator[str]:
    if period is None:
        yield f"{series.name!r} has no clear period of up to {series.span(last)}."
    else:
        yield f"{series.name!r} repeats about every {series.span(period)}: r = {r[period]:z.2f} at that lag."
    proof = f"r = {r[1]:z.2f} at lag 1, and Ljung-Box {p_value(p)}"
    if p < alpha:
        yield f"A value depends on those just before it: {proof}."
    else:
        yield f"A value shows no clear link to those just before it: {proof}."
    if trend:
        yield "The series has a trend, which affects every r. The period was sought without it; detrend removes it."
    if series.gaps:
        yield f"No value is known at {count(series.gaps, 'step')} of {len(series.values):,}, which draws r towards 0."


def _chart(series: Series, r: Floats, period: int | None, n: int) -> Chart:
    last, band = len(r) - 1, 1.96 / np.sqrt(n)
    return lines(
        f"{series.name} " + (f"repeats about every {series.span(period)}" if period else "has no clear period"),
        {"Autocorrelation": (np.arange(len(r)), r)},
        f"Lag ({series.axis})",
        "Correlation",
        reference=("95% of noise", [0, last, np.nan, 0, last], [band, band, np.nan, -band, -band]),
        marks={f"Period {period:,}": (period, r[period])} if period else None,
        y_options={"zeroline": True, "zerolinecolor": "#CBD2D9"},
    )

import datetime as dt
from functools import partial

import numpy as np
import polars as pl
import pytest
from scipy import signal
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa.stattools import acf
from support import table

import kutna as kt

CONTRACT = {
    "autocorrelation": [
        partial(kt.autocorrelation, column="gappy"),
        partial(kt.autocorrelation, column="x", order="day"),
    ],
    "spectrogram": partial(kt.spectrogram, column="x"),
}


def wave(rows, period):
    return np.sin(2 * np.pi * np.arange(rows) / period)


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


def period_of(values):
    return kt.autocorrelation(table(x=values)).metrics["period"]


def test_sunspots(shared):
    result = kt.autocorrelation(kt.read(shared / "data" / "monthly-sunspots.csv"), column="Sunspots")
    assert (result.frame["lag"][1], round(result.frame["r"][1], 4), result.metrics["period"]) == (1, 0.9217, 125)


@pytest.mark.parametrize(("offset", "gaps"), [(0, []), (1e9, [0, 7, 50])])
def test_agrees_with_statsmodels(offset, gaps):
    values = offset + 1e-3 * noise(200).cumsum()
    values[gaps] = np.nan
    found = kt.autocorrelation(table(x=values), max_lag=150).frame["r"]
    np.testing.assert_allclose(found, acf(values - offset, nlags=150, missing="conservative"), rtol=1e-9)


def test_ljung_box_agrees_with_statsmodels():
    expected = acorr_ljungbox(noise(200), [10])["lb_pvalue"].item()
    assert kt.autocorrelation(table(x=noise(200))).metrics["p"] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    "shape",
    [
        lambda e: e,
        np.cumsum,
        np.diff,
        lambda e: np.exp(1.5 * e),
        lambda e: signal.lfilter([1], [1, -0.9], e),
        lambda e: e + np.arange(len(e)) / 20,
        lambda e: 1e9 + e[0] * np.arange(len(e)),
    ],
    ids=["white", "walk", "differenced", "heavy tails", "persistent", "trend", "line"],
)
def test_noise_has_no_period(shape):
    periods = [period_of(shape(noise(rows, seed))) for rows in (60, 2000) for seed in range(20)]
    assert periods.count(None) >= 39


@pytest.mark.parametrize(
    ("values", "period"),
    [
        (wave(36, 12), 12),
        (wave(48, 12) + 0.2 * noise(48), 12),
        (wave(144, 12) + np.arange(144) / 5 + 0.2 * noise(144), 12),
        (3 * wave(2000, 24) + 0.3 * noise(2000).cumsum(), 24),
        (5 * (np.arange(600) % 30 == 0) + noise(600), 30),
        (wave(2000, 7) + 2 * wave(2000, 365), 7),
    ],
    ids=["short", "few cycles", "trend", "drift", "spikes", "two periods"],
)
def test_finds_the_first_period(values, period):
    assert period_of(values) == period


@pytest.mark.parametrize(
    ("every", "span"), [("1mo", "12 months"), ("1d", "12 days"), ("15m", "12 steps (180 minutes)")]
)
def test_order_column_sorts_rows_and_shows_absent_steps(every, span):
    start, values = dt.datetime(2001, 1, 1), wave(120, 12) + 0.1 * noise(120)
    times = pl.Series([start] * 120).dt.offset_by(
        pl.Series([f"{n * int(every.rstrip('mod'))}{every.lstrip('15')}" for n in range(120)])
    )
    rows = np.random.default_rng(0).permutation(np.delete(np.arange(120), [5, 40, 41]))
    result = kt.autocorrelation(table(x=values[rows], when=times[rows], roles={"when": "order"}), max_lag=30)
    values[[5, 40, 41]] = np.nan
    np.testing.assert_allclose(result.frame["r"], acf(values, nlags=30, missing="conservative"), rtol=1e-9)
    assert f"every {span}" in result.findings[0]


def test_weekends_are_no_gaps_in_working_days():
    days = np.busday_offset("2024-01-01", np.arange(100))
    result = kt.autocorrelation(table(x=wave(100, 5), day=days))
    assert result.findings[0] == "'x' repeats about every 5 working days: r = 0.95 at that lag."


def test_repeated_and_uneven_times_are_reported():
    result = kt.autocorrelation(table(x=[1, 3, 5, 9, 4, 7], t=[0, 0, 0.1, 5, 7, None]), order="t", max_lag=3)
    np.testing.assert_allclose(result.frame["r"], acf([2, 5, 9, 4], nlags=3))
    assert all(words in " ".join(result.findings) for words in ("averaged", "not evenly spaced", "lack of 't'"))


@pytest.mark.parametrize("window", [64, 75])
def test_spectrogram_agrees_with_scipy(window):
    values = 1e9 + 1e-3 * (wave(1000, 8) + noise(1000))
    result = kt.spectrogram(table(x=values), window=window, overlap=0.25, rate=40)
    frequencies, times, power = signal.spectrogram(values - 1e9, 40, "hann", window, window // 4)
    expected = [*np.meshgrid(times, frequencies, indexing="ij"), power.T]
    np.testing.assert_allclose(result.frame.to_numpy().T, np.reshape(expected, (3, -1)), rtol=1e-9, atol=1e-22)
    assert result.metrics["frequency"] == pytest.approx(5, abs=40 / window / 2)


def test_spectrogram_tells_noise_from_a_sweep():
    assert kt.spectrogram(table(x=noise(4000))).metrics["frequency"] is None
    sweep = signal.chirp(np.arange(4000) / 400, 10, 10, 150)
    assert "moves from" in kt.spectrogram(table(x=sweep), rate=400).findings[0]
    with pytest.raises(kt.KutnaError, match="longer than the series"):
        kt.spectrogram(table(x=noise(10)), window=16)

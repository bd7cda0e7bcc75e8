import numpy as np
import pytest
from support import table

import kutna as kt

CONTRACT = {"cycles": [kt.cycles, lambda rows: kt.cycles(rows, order="day")]}
MONDAY = np.datetime64("2024-01-01", "us")
HOUR = np.timedelta64(1, "h")


def patterns(rows):
    return kt.cycles(rows, order="when" if "when" in rows.columns else None).frame


def test_a_day_a_week_and_a_trend_are_told_apart():
    hours = np.arange(24 * 7 * 20)
    load = 10 * np.cos((hours - 18) * 2 * np.pi / 24) - 6 * (hours // 24 % 7 == 6) + hours / 300
    found = patterns(table(when=MONDAY + hours * HOUR, load=load + np.random.default_rng(0).normal(size=len(hours))))
    assert found.select("pattern", "period").rows() == [("daily", 24), ("weekly", 168), ("rising", None)]
    assert "highest at 18:00" in found["finding"][0]
    assert "lowest on Sunday" in found["finding"][1]


@pytest.mark.parametrize("period", [5, 12, 17.3, 52.2])
def test_any_period_is_measured(period):
    wave = np.sin(np.arange(600) * 2 * np.pi / period) + np.random.default_rng(1).normal(0, 0.5, 600)
    assert patterns(table(x=wave))["period"].to_list() == [pytest.approx(period, rel=0.02)]


def test_three_seasons_of_months_and_their_growth():
    months = np.arange(48)
    sales = 100 + 2 * months + 40 * (months % 12 == 11) + 15 * np.cos(months * np.pi / 6)
    found = patterns(table(when=(np.datetime64("2020-01") + months).astype("datetime64[D]"), sales=sales))
    assert found["pattern"].to_list() == ["yearly", "rising"]
    assert "highest in December" in found["finding"][0]
    assert f"{sales[:12].mean():.0f} in the first 12 months, and {sales[-12:].mean():.0f} in" in found["finding"][1]


def test_a_date_and_a_time_of_day_are_joined_whatever_the_order_of_the_rows():
    hours = np.random.default_rng(0).permutation(24 * 30)
    times = table(at=MONDAY + hours * HOUR)["at"]
    rows = table(when=times.dt.date(), clock=times.dt.time(), x=np.sin(hours * np.pi / 12))
    assert patterns(rows)["pattern"].to_list() == ["daily"]


def test_events_at_uneven_times_are_counted():
    random = np.random.default_rng(0)
    seconds = random.integers(0, 86_400 * 60, 9000)
    seconds = seconds[(seconds // 3600 % 24 > 7) | (random.random(9000) < 0.3)]
    found = patterns(table(when=MONDAY + seconds * np.timedelta64(1, "s"), paid=random.normal(size=len(seconds))))
    assert found.select("column", "pattern").rows() == [("rows per hour", "daily")]


def test_noise_that_lingers_has_no_cycle():
    from scipy.signal import lfilter

    alarms = 0
    for seed in range(30):
        noise = np.random.default_rng(seed).normal(size=(3, 1000))
        columns = {
            f"x{memory}": lfilter([1], [1, -memory], own) for memory, own in zip((0, 0.7, 0.95), noise, strict=True)
        }
        alarms += len(patterns(table(when=MONDAY + np.arange(1000) * HOUR, **columns))) > 0
    assert alarms <= 2


def test_the_sunspots(shared):
    spots = kt.cycles(kt.read(shared / "data" / "monthly-sunspots.csv"), order="Month")
    assert spots.frame["pattern"].to_list() == ["every 11 years"]


def test_a_count_of_years_names_the_unit():
    years = table(Year=np.arange(1700, 1900), spots=np.sin(np.arange(200) * 2 * np.pi / 11))
    assert kt.cycles(years, order="Year").frame["pattern"].to_list() == ["every 11 years"]

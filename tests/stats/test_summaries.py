import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import stats
from support import mixed, mixed_frame, table

import kutna as kt

CONTRACT = {
    "fit_normal": [kt.fit_normal, lambda rows: kt.fit_normal(rows, "x", mean=0, std=1, low=1, at=[0], bins=3)],
    "histogram": [kt.histogram, lambda rows: kt.histogram(rows, "x", bins=[-1, 0, 5])],
}


@pytest.mark.parametrize("operator", [kt.quantiles, kt.moments, kt.histogram, kt.frequencies, kt.fit_normal])
def test_weights_act_as_repeats(operator):
    frame, weights = mixed_frame(), np.random.default_rng(1).integers(0, 4, 80)
    weighted = operator(kt.read(frame.with_columns(w=weights), roles={"w": "weight"}), ["gappy", "whole"])
    repeated = operator(frame[np.repeat(np.arange(80), weights)], ["gappy", "whole"])
    assert_frame_equal(weighted.frame, repeated.frame, rel_tol=1e-9)
    assert any("weight" in finding for finding in weighted.findings)


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=20), st.floats(0, 1))
def test_quantiles_agree_with_numpy(values, level):
    found = kt.quantiles(table(x=values), levels=[0, level, 1]).frame["value"].to_list()
    assert found == pytest.approx(np.quantile(values, [0, level, 1]), abs=1e-8)


def test_an_empirical_level_that_is_met_exactly_survives_rounding():
    # 0.07 * 100 is a little above 7.
    assert kt.quantiles(table(x=range(1, 101)), levels=0.07, method="empirical").frame["value"][0] == 7.5


def test_equal_fractional_weights_change_no_quantile():
    weighted = table(x=range(11), w=[0.1] * 11, roles={"w": "weight"})
    levels = np.linspace(0, 1, 21)
    assert kt.quantiles(weighted, levels=levels).frame["value"].to_list() == pytest.approx(10 * levels)


def test_moments_agree_with_scipy_near_a_billion():
    values = 1e9 + np.random.default_rng(0).gamma(2, 1e-3, 300)
    frame = kt.moments(table(x=values), max_order=6).frame
    assert frame["central"].to_list() == pytest.approx(stats.moment(values - 1e9, range(1, 7)), rel=1e-9, abs=0)
    assert frame["raw"].to_list() == pytest.approx([np.mean(values**order) for order in range(1, 7)], rel=1e-12)
    assert frame["standardised"][2] == pytest.approx(stats.skew(values - 1e9), rel=1e-9)


def test_left_out_columns_and_values_are_named():
    findings = " ".join(kt.quantiles(mixed()).findings)
    assert f"{mixed_frame()['gappy'].null_count()} in 'gappy'" in findings
    assert "'colour'" in findings
    with pytest.raises(kt.KutnaError, match="'colour' is nominal"):
        kt.moments(mixed(), "colour")


@pytest.mark.parametrize("settings", [{"bins": 10}, {"bins": [tenths / 10 for tenths in range(11)]}])
def test_a_typed_value_on_an_edge_falls_in_the_bin_below(settings):
    frame = kt.histogram(table(x=[tenths / 10 for tenths in range(11)]), **settings).frame
    assert frame["count"].to_list() == [2] + [1] * 9


def test_each_whole_number_gets_its_own_bin():
    assert kt.histogram(table(x=[1, 2, 2, 3] * 50)).frame.select("high", "count").rows() == [(1, 50), (2, 100), (3, 50)]


@given(st.lists(st.floats(-1e9, 1e9, allow_subnormal=False), min_size=1, max_size=40), st.sampled_from([None, 1, 7]))
def test_bins_hold_every_value_once(values, bins):
    rows = kt.histogram(table(x=values), bins=bins).frame.select("low", "high", "count").rows()
    assert sum(count for *_, count in rows) == len(values)
    assert all(count == sum(low < value <= high for value in values) for low, high, count in rows[1:])


def test_bins_that_cannot_be_made_or_miss_values():
    numbers = table(x=[0, 5, 1e9])
    assert "Outside the bins: 1 of 3" in kt.histogram(numbers, bins=[0, 10]).findings[0]
    for settings, message in [({"width": 1}, "limit"), ({"bins": [2, 1]}, "rising"), ({"bins": 2, "width": 1}, "both")]:
        with pytest.raises(kt.KutnaError, match=message):
            kt.histogram(numbers, **settings)


def test_frequencies():
    rows = table(code=["10", "2", "10", None, "10"], size=pl.Series(list("LSLSL"), dtype=pl.Enum(["S", "M", "L"])))
    assert kt.frequencies(rows).frame.rows() == [
        ("code", "2", 1, 0.25, 1, 0.25),
        ("code", "10", 3, 0.75, 4, 1.0),
        ("size", "S", 2, 0.4, 2, 0.4),
        ("size", "L", 3, 0.6, 5, 1.0),
    ]
    assert kt.frequencies(table(x=[1, 5, 5]), sort="count").frame["value"].to_list() == [5, 1]


def test_fit_normal_agrees_with_scipy():
    values = np.random.default_rng(0).normal(10, 2, 200)
    fit = kt.fit_normal(table(x=values), low=9, high=12, at=[8, 11], bins=[4, 10, 17])
    normal = stats.norm(values.mean(), values.std(ddof=1))
    assert fit.metrics["probability"] == pytest.approx(normal.cdf(12) - normal.cdf(9), rel=1e-9)
    assert [fit.metrics["statistic"], fit.metrics["p"]] == pytest.approx(list(stats.shapiro(values)), rel=1e-9)
    functions = fit.tables["Density and distribution function"].select("density", "cdf").to_numpy().T
    np.testing.assert_allclose(functions, [normal.pdf([8, 11]), normal.cdf([8, 11])], rtol=1e-9)
    np.testing.assert_allclose(fit.tables["Expected counts"]["expected"], 200 * np.diff(normal.cdf([4, 10, 17])))
    assert "is consistent with a normal distribution" in fit.findings[0]


def test_fit_normal_picks_its_test():
    values = np.random.default_rng(0).normal(size=6000)
    large = kt.fit_normal(table(x=values)).metrics
    assert (large["test"], large["p"]) == ("jarque_bera", pytest.approx(stats.jarque_bera(values).pvalue, rel=1e-9))
    given = kt.fit_normal(table(x=values[:50]), mean=1, std=1, low=11)
    assert given.metrics["p"] == pytest.approx(stats.kstest(values[:50], stats.norm(1).cdf).pvalue, rel=1e-9, abs=0)
    assert given.metrics["probability"] == pytest.approx(stats.norm.sf(10), rel=1e-9, abs=0)
    assert "does not follow" in given.findings[0]
    heavy = table(x=[-1, 1], w=[10**10] * 2, roles={"w": "weight"})
    assert kt.fit_normal(heavy, mean=0, std=1).metrics["p"] == 0
    with pytest.raises(kt.KutnaError, match="Nothing varies"):
        kt.fit_normal(table(x=[0.1, 0.1, 0.1]))


def test_frequencies_tell_close_values_apart():
    found = kt.frequencies(table(x=[1.00001, 1.00001, 1.00002]))
    assert "1.00001 (2, 67%) and 1.00002 (1, 33%)" in found.findings[0]

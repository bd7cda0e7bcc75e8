import datetime as dt
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import stats
from support import mixed, mixed_frame, table

import kutna as kt

CONTRACT = {"describe": [kt.describe, lambda rows: kt.describe(rows, by="colour", quantile_method="empirical")]}


def figures(values, **settings):
    return kt.describe(table(x=values), **settings).frame.row(0, named=True)


def rounded(row, *names):
    return [round(row[name], 4) for name in names]


def test_worked_moments():
    values = [1, 1, 1, 4, 1, 2, 5, 1, 1]
    sample, population = figures(values), figures(values, moments="population")
    assert (rounded(sample, "mean", "median"), sample["modes"]) == ([1.8889, 1], [1])
    assert rounded(sample, "variance", "skewness", "kurtosis") == [2.3611, 1.5641, 1.0642]
    assert rounded(population, "variance", "skewness", "kurtosis") == [2.0988, 1.2903, -0.0413]
    assert sample["centre"] == "median"


def test_worked_modes():
    row = figures([4, 5, 5, 2, 1, 5, 4, 4, 1])
    assert (rounded(row, "mean", "median"), row["modes"], row["centre"]) == ([3.4444, 4], [4, 5], "mode")


def test_worked_quartiles():
    values = [6, 1, 3, 5, 6, 2, 1, 2, 1, 5, 4]
    assert rounded(figures(values), "q1", "median", "q3") == [1.5, 3, 5]
    assert rounded(figures(values, quantile_method="empirical"), "q1", "median", "q3") == [1, 3, 5]
    assert figures([1, 2, 4, 9], quantile_method="empirical")["median"] == 3


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("moments", ["sample", "population"])
def test_agrees_with_scipy_with_gaps_and_a_large_offset(offset, moments):
    values = offset + np.random.default_rng(0).gamma(2, 1e-3, 500)
    # Taking the offset away again is exact, and spares SciPy the cancellation.
    small, bias = values - offset, moments == "population"
    row = figures([None, np.inf, *values], moments=moments)
    assert (row["count"], row["missing"]) == (500, 2)
    assert row["mean"] == pytest.approx(offset + small.mean(), rel=1e-15)
    expected = [small.var(ddof=int(not bias)), stats.skew(small, bias=bias), stats.kurtosis(small, bias=bias)]
    assert [row["variance"], row["skewness"], row["kurtosis"]] == pytest.approx(expected, rel=1e-9, abs=0)


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=30))
def test_quartiles_agree_with_numpy(values):
    for ours, theirs in {"linear": "linear", "empirical": "averaged_inverted_cdf"}.items():
        row = figures(values, quantile_method=ours)
        assert [row["q1"], row["median"], row["q3"]] == np.quantile(values, [0.25, 0.5, 0.75], method=theirs).tolist()


@pytest.mark.parametrize("method", ["linear", "empirical"])
def test_weights_act_as_repeats(method):
    frame, weights = mixed_frame(), np.random.default_rng(1).integers(0, 4, 80)
    weighted = kt.describe(kt.read(frame.with_columns(w=weights), roles={"w": "weight"}), quantile_method=method)
    repeated = kt.describe(frame[np.repeat(np.arange(80), weights)], quantile_method=method)
    assert_frame_equal(weighted.frame.head(-1), repeated.frame, rel_tol=1e-9)
    assert_frame_equal(*(result.tables["Dates, times and ordinals"] for result in (weighted, repeated)))


def test_extreme_scales_and_long_integers():
    assert figures([1e-200, 2e-200, 3e-200])["std"] == pytest.approx(1e-200, abs=0)
    assert figures([1e200, 2e200, 6e200])["skewness"] == pytest.approx(stats.skew([1, 2, 6], bias=False))
    assert figures([sys.float_info.max, 1.0, 2.0, 3.0, 4.0])["median"] == 3
    assert figures([0.1, 0.1, 0.1])["std"] == 0
    row = figures([9007199254740993, 9007199254740992, 9007199254740993])
    assert (row["distinct"], row["modes"]) == (2, [9007199254740993])


def test_modes_stay_short():
    assert figures(np.arange(5000.0))["modes"] == []
    result = kt.describe(table(x=np.arange(5000) // 2))
    assert result.frame["modes"][0].to_list() == list(range(20))
    assert "first 20 of the modes" in result.findings[-1]


@pytest.mark.parametrize("rows", [300, 20_000])
def test_centre_follows_the_shape(rows):
    random = np.random.default_rng(rows)
    normal = random.normal(size=rows)
    columns = {
        "normal": (normal, "symmetric", "mean"),
        "rounded": ((5 * normal).round(), "symmetric", "mean"),
        "flat": (random.integers(0, 23, rows), "symmetric", "mean"),
        "income": (np.exp(normal), "right-skewed", "median"),
        "debt": (-random.exponential(size=rows), "left-skewed", "median"),
        "typo": (np.append(normal[1:], 999), "outliers", "median"),
        "mixture": (normal + 7 * (random.random(rows) < 0.4), "multimodal", "mode"),
    }
    frame = kt.describe(table(**{name: values for name, (values, *_) in columns.items()})).frame
    assert frame.select("column", "shape", "centre").rows() == [(name, *rest) for name, (_, *rest) in columns.items()]


def test_each_peak_is_named():
    values = np.random.default_rng(0).normal(np.tile([10, 20, 30], 300)).round()
    assert figures(values)["typical"] == "10, 20 and 30"


def test_every_type_and_role():
    rows = table(
        day=[dt.date(2024, 1, 1), dt.date(2024, 1, 9), dt.date(2024, 1, 2)],
        hour=[dt.time(7, 30), dt.time(9), None],
        moment=[dt.datetime(2024, 1, 1, 12), dt.datetime(2024, 1, 1, 12), dt.datetime(2024, 1, 4)],
        size=pl.Series(["L", "S", "M"], dtype=pl.Enum(["S", "M", "L"])),
        flag=[True, True, False],
        note=["a b c", "a", None],
        tokens=[["a", "b"], [], ["a"]],
        types={"note": "text"},
        roles={"flag": "label", "day": "order"},
    )
    result = kt.describe(rows)
    assert result.frame.select("count", "distinct", "typical").rows() == [
        (3, 3, "2024-01-02"),
        (2, 2, "08:15:00"),
        (3, 2, "2024-01-01 12:00:00"),
        (3, 3, "M"),
        (3, 2, "true"),
        (2, 2, None),
        (3, 2, "a"),
    ]
    ordered = result.tables["Dates, times and ordinals"]
    assert ordered.select("min", "mean", "max").row(0) == ("2024-01-01", "2024-01-04", "2024-01-09")
    assert result.tables["Words in a text"].rows() == [("note", 1, 2, 2, 3), ("tokens", 0, 1, 1, 2)]


def test_a_vector_column_counts_its_terms():
    vectors = [{"index": [0, 2], "value": [1.0, 1.0]}, {"index": [1], "value": [2.0]}, None]
    result = kt.describe.__wrapped__(kt.Table(pl.DataFrame({"v": vectors})).with_terms("v", "abc"))
    assert result.frame.select("type", "count", "missing", "distinct").row(0) == ("vector", 2, 1, 3)
    assert result.tables["Words in a text"].rows() == [("v", 1, 1.5, 1.5, 2)]


def test_by_describes_each_group():
    frame = kt.describe(mixed(), "x", by="colour").frame
    expected = mixed_frame().group_by("colour").agg(mean=pl.col("x").mean(), std=pl.col("x").std())
    assert_frame_equal(frame.select(expected.columns), expected.sort("colour", nulls_last=True))
    assert kt.describe(table(count=["a", "b"], x=[1, 2]), by="count").frame["count_2"].to_list() == ["a", "b"]
    with pytest.raises(kt.KutnaError, match="2,000 groups"):
        kt.describe(table(g=range(2000), x=range(2000)), by="g")


def test_findings_stay_short_on_a_wide_table():
    findings = kt.describe(np.random.default_rng(0).normal(size=(40, 300))).findings
    assert len(" ".join(findings)) < 800


def test_loads_no_heavy_library():
    script = "import sys, kutna; kutna.describe('sample:golf'); print({'scipy', 'numba'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"

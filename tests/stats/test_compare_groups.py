from functools import partial

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import stats
from statsmodels.stats.oneway import anova_oneway
from support import mixed_frame, table

import kutna as kt

CONTRACT = {
    "compare_groups": [
        kt.compare_groups,
        partial(kt.compare_groups, columns="x", by="colour", method="pooled"),
        partial(kt.compare_groups, by="size", method="rank"),
    ]
}


def stacked(samples, **others):
    return table(
        x=np.concatenate(samples), g=np.repeat(list("abcd")[: len(samples)], list(map(len, samples))), **others
    )


def compare(samples, **settings):
    return kt.compare_groups(stacked(samples), by="g", **settings)


def samples_of(*sizes):
    random = np.random.default_rng(sum(sizes))
    return [random.normal(0.4 * index, 1 + index, size) for index, size in enumerate(sizes)]


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize(
    ("method", "sizes", "test", "reference"),
    [
        ("pooled", (30, 45), "t_test", stats.ttest_ind),
        ("welch", (30, 45), "welch_t_test", partial(stats.ttest_ind, equal_var=False)),
        ("rank", (30, 45), "mann_whitney", stats.mannwhitneyu),
        ("rank", (5, 7), "mann_whitney", stats.mannwhitneyu),
        ("pooled", (30, 45, 12), "anova", stats.f_oneway),
        ("welch", (30, 45, 12, 20), "welch_anova", lambda *samples: anova_oneway(samples)),
        ("rank", (30, 45, 12), "kruskal_wallis", stats.kruskal),
    ],
)
def test_agrees_with_scipy_and_statsmodels(method, sizes, test, reference, offset):
    samples = [offset + 1e-3 * sample for sample in samples_of(*sizes)]
    found = compare([np.append(sample, np.nan) for sample in samples], method=method).metrics
    expected = reference(*(sample - offset for sample in samples))
    assert found["test"] == test
    assert [found["statistic"], found["p"]] == pytest.approx([expected.statistic, expected.pvalue], rel=1e-9, abs=0)


@given(st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=9), min_size=2, max_size=4))
def test_rank_tests_with_ties(samples):
    reference = stats.mannwhitneyu if len(samples) == 2 else stats.kruskal
    expected = pytest.approx(reference(*samples).pvalue) if np.ptp(np.concatenate(samples)) else None
    assert compare(samples, method="rank").metrics["p"] == expected


def test_effect_sizes_and_the_interval():
    low, high = [1, 2, 3], [3, 5, 7]
    welch = compare([low, high], method="welch").metrics
    assert welch["effect_size"] == pytest.approx(-3 / 2.5**0.5)
    assert (welch["low"], welch["high"]) == pytest.approx(
        stats.ttest_ind(low, high, equal_var=False).confidence_interval()
    )
    assert compare([low, high], method="rank").metrics["effect_size"] == pytest.approx(-8 / 9)
    assert compare([low, low, high], method="pooled").metrics["effect_size"] == pytest.approx(18 / 30)


@pytest.mark.parametrize("method", ["auto", "pooled", "rank"])
@pytest.mark.parametrize("by", ["outcome", "colour"])
def test_weights_act_as_repeats(method, by):
    frame, weights = mixed_frame(), np.random.default_rng(1).integers(0, 4, 80)
    weighted = kt.compare_groups(kt.read(frame.with_columns(w=weights), roles={"w": "weight"}), by=by, method=method)
    repeated = kt.compare_groups(frame[np.repeat(np.arange(80), weights)], by=by, method=method)
    assert_frame_equal(weighted.frame, repeated.frame, rel_tol=1e-9)


def test_picks_the_valid_test():
    a, b = samples_of(60, 60)
    assert compare([a, b]).metrics["test"] == "welch_t_test"
    wild = compare([a, np.append(b, 500)])
    assert wild.metrics["test"] == "mann_whitney"
    assert "outliers or skew" in wild.findings[-1]
    assert compare([a, b, [1.0, 1.0]]).metrics["test"] == "kruskal_wallis"
    assert kt.compare_groups(mixed_frame(), "size", by="flag").metrics["test"] == "mann_whitney"


def test_names_the_groups_that_differ():
    noise = np.random.default_rng(0).normal(size=(3, 50))
    result = compare([noise[0], noise[1], noise[2] + 3])
    assert "highest for 'c'" in result.findings[0]
    assert result.tables["Pairs"].filter(pl.col("p_adjusted") < 0.05).select("a", "b").rows() == [
        ("a", "c"),
        ("b", "c"),
    ]


def test_many_columns_of_noise_give_no_finding():
    noise = pl.from_numpy(np.random.default_rng(0).normal(size=(60, 100))).with_columns(g=pl.row_index() % 2)
    result = kt.compare_groups(noise, by="g")
    assert result.frame["p"].min() < 0.05
    assert result.findings[0].startswith("None of the 100 columns")


@pytest.mark.parametrize(("method", "reference"), [("auto", stats.ttest_rel), ("rank", stats.wilcoxon)])
def test_paired_rows_are_matched_by_subject(method, reference):
    before, after = samples_of(25, 25)
    rows = stacked([[*before, 9.0], after[::-1]], who=[*range(26), *range(24, -1, -1)])
    result = kt.compare_groups(rows, by="g", paired_by="who", method=method)
    assert [result.metrics["statistic"], result.metrics["p"]] == pytest.approx(list(reference(before, after)), rel=1e-9)
    assert "partner: 1 row" in result.findings[-1]


def test_groupings_that_cannot_be_tested():
    with pytest.raises(kt.KutnaError, match="no groups"):
        kt.compare_groups(mixed_frame(), by="x")
    with pytest.raises(kt.KutnaError, match="1 value"):
        compare([[1, 2]])
    with pytest.raises(kt.KutnaError, match="more than one row"):
        kt.compare_groups(mixed_frame(), by="flag", paired_by="whole")

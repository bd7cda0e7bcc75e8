import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from support import table

import kutna as kt

METHODS = ["iqr", "z_score", "distance", "lof", "isolation_forest", "tails"]
CONTRACT = {
    "detect_outliers": [lambda t, m=method: kt.detect_outliers(t, method=m) for method in METHODS],
    "remove_outliers": [kt.remove_outliers, lambda t: kt.remove_outliers(kt.detect_outliers(t, share=0.1))],
}
VALUES = np.random.default_rng(0).standard_t(4, size=(300, 3))


def scores(values, **settings):
    return kt.detect_outliers(kt.read(values), **settings).frame["outlier_score"].to_numpy()


def test_iqr_and_z_score_follow_the_textbook():
    low, high = np.quantile(VALUES, [0.25, 0.75], axis=0)
    outside = (low - 1.5 * (high - low) > VALUES) | (high + 1.5 * (high - low) < VALUES)
    np.testing.assert_array_equal(kt.detect_outliers(kt.read(VALUES)).frame["outlier"], outside.any(axis=1))
    np.testing.assert_allclose(scores(VALUES, method="z_score"), np.abs(stats.zscore(VALUES, ddof=1)).max(axis=1))


def test_a_value_on_the_fence_is_inside():
    assert kt.detect_outliers(table(x=[0.1, 0.1, 0.2, 0.3, 0.6])).metrics["outliers"] == 0


def test_distance_equals_brute_force():
    scaled = VALUES / (stats.iqr(VALUES, axis=0) / 1.349)
    expected = np.sort(cdist(scaled, scaled), axis=1)[:, 1:6].mean(axis=1)
    np.testing.assert_allclose(scores(VALUES, method="distance", neighbors=5), expected)


def test_lof_equals_scikit_learn_on_training_and_new_rows():
    reference = LocalOutlierFactor(novelty=True).fit(VALUES[:250])
    step = kt.detect_outliers(kt.read(VALUES[:250]), method="lof", scale=False)
    np.testing.assert_allclose(step.frame["outlier_score"], -reference.negative_outlier_factor_)
    new = step.lineage.stages[-1].state.transform(kt.read(VALUES[250:]))
    np.testing.assert_allclose(new["outlier_score"], -reference.score_samples(VALUES[250:]))


def test_lof_is_not_thrown_by_many_equal_rows():
    assert scores(np.vstack([VALUES, np.zeros((30, 3))]), method="lof").max() < 10


def test_isolation_forest_is_as_close_to_scikit_learn_as_two_forests_are():
    expected = -IsolationForest(random_state=0).fit(VALUES).score_samples(VALUES)
    found = scores(VALUES, method="isolation_forest")
    assert np.abs(found - expected).mean() < 0.015
    assert np.corrcoef(found, expected)[0, 1] > 0.97


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("value", [-40.0, -np.inf])
def test_names_the_odd_value_whatever_the_units_and_gaps(method, value):
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    a[7], b[[3, 7]] = value, np.nan
    found = kt.detect_outliers(table(b=1e6 * b, a=a), method=method)
    assert found.tables["Oddest rows"].drop("score").row(0)[0] == 8
    assert found.frame["outlier_reason"][7].startswith(f"a = {value:g} is low")
    assert found.pick() == ["b", "a"]
    assert found.roles["outlier"] == "outlier"
    assert found.metrics["outliers"] < 20


def test_neighbours_find_an_odd_combination_of_usual_values():
    x = np.linspace(0, 1, 100)
    rows = table(x=np.append(x, 0.1), y=np.append(x, 0.9))
    assert kt.detect_outliers(rows).metrics["outliers"] == 0
    for method in ("distance", "lof"):
        assert kt.detect_outliers(rows, method=method).frame["outlier"].arg_true().to_list() == [100]


def test_rare_answers_and_mostly_equal_values_are_not_all_outliers():
    rows = table(flag=[1] + [0] * 19, fee=[0] * 16 + [1, 2, 3, 500])
    assert kt.detect_outliers(rows).frame["outlier"].arg_true().to_list() == [19]


@pytest.mark.parametrize("method", METHODS)
def test_a_share_of_the_rows(method):
    assert len(kt.remove_outliers(kt.read(VALUES), method=method, share=0.05)) == 285


def test_weights_count_as_repeats():
    repeats = np.random.default_rng(0).integers(1, 4, 300)
    weighted = kt.detect_outliers(kt.read(pl.from_numpy(VALUES).with_columns(w=repeats), roles={"w": "weight"}))
    np.testing.assert_allclose(
        np.repeat(weighted.frame["outlier_score"], repeats), scores(np.repeat(VALUES, repeats, 0))
    )


def test_removal_follows_earlier_marks_and_spares_held_out_rows():
    rows = kt.read(VALUES, label="column_3")
    marked = kt.detect_outliers(rows, method="z_score")
    cleaned = kt.remove_outliers(marked)
    assert len(cleaned) == 300 - marked.metrics["outliers"] < 300
    assert kt.cross_validate(kt.baseline(cleaned), folds=3).metrics["rows"] == 300
    assert len(kt.apply(kt.baseline(cleaned), rows)) == 300


def test_bad_input():
    with pytest.raises(kt.KutnaError, match="only one of them"):
        kt.detect_outliers(kt.read(VALUES), threshold=2, share=0.1)
    with pytest.raises(kt.KutnaError, match="no numeric column"):
        kt.detect_outliers(table(x=list("abc")))
    with pytest.raises(kt.KutnaError, match="must hold true or false"):
        kt.remove_outliers(table(x=["maybe"], roles={"x": "outlier"}))


def test_a_number_of_rows_can_be_marked():
    marked = kt.detect_outliers(kt.read("sample:wine"), method="distance", rows=7).frame
    assert marked.sort("outlier_score", descending=True)["outlier"].to_list() == [True] * 7 + [False] * 171


def test_tails_score_as_the_normal_distribution_behind_a_skewed_one():
    z = np.random.default_rng(0).normal(size=200_000)
    scores = kt.detect_outliers(table(x=np.exp(z)), method="tails")["outlier_score"].to_numpy()
    assert scores[z > 2] == pytest.approx(z[z > 2], abs=0.1)


def test_tails_name_a_wild_value_and_one_that_does_not_fit_its_row():
    random = np.random.default_rng(1)
    height = random.normal(170, 10, 500).round()
    weight, income = (height - 100 + random.normal(0, 2, 500)).round(), random.lognormal(10, 1, 500)
    height[:3], weight[:3] = [1700, 190, np.nan], [70, 50, 95]
    marked = kt.detect_outliers(table(height=height, weight=weight, income=income), method="tails")
    wild, unfit = marked.frame.filter("outlier")["outlier_reason"]
    low, high = np.nanquantile(height, [0.05, 0.95])
    assert wild == f"height = 1700 is high (most are {low:.4g} to {high:.4g})"
    assert "for such a row (its other values suggest about" in unfit
    assert marked["outlier"].arg_true().to_list() == [0, 1]

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from support import mixed, table

import kutna as kt

CONTRACT = {
    "bootstrap_validate": lambda t: kt.bootstrap_validate(kt.baseline(t), rounds=4),
    "leave_one_out": lambda t: kt.leave_one_out(kt.baseline(kt.filter(t, where="whole < 4"))),
}


def noise(seed, rows=100, columns=2000):
    random = np.random.default_rng(seed)
    frame = pl.DataFrame(random.normal(size=(rows, columns))).with_columns(y=random.permutation(rows) % 2)
    return kt.read(frame, label="y")


def test_choosing_among_2000_noise_columns_scores_at_chance_unless_frozen():
    chosen = [kt.select_features(noise(seed), k=20) for seed in range(2)]
    honest = [kt.cross_validate(kt.logistic_regression(rows), folds=5).metrics["accuracy"] for rows in chosen]
    assert np.mean(honest) == pytest.approx(0.5, abs=0.1)
    leaky = kt.cross_validate(kt.logistic_regression(chosen[0].frozen()), folds=5)
    assert leaky.metrics["accuracy"] > 0.65
    assert "'select_features' is frozen" in leaky.findings[-1]


def test_a_class_with_one_row_is_named_and_every_row_is_scored_once():
    rows = table(n=range(13), y=list("AAAAAABBBBBBC"), label="y")
    score = kt.cross_validate(kt.decision_tree(rows), folds=3)
    assert sorted(score.predictions["n"]) == list(range(13))
    assert any("'C'" in finding for finding in score.findings)
    assert score.predictions.frame.select(pl.sum_horizontal("^confidence.*$")).to_series().to_list() == pytest.approx(
        [1] * 13
    )


def test_a_missing_label_is_left_out_and_reported():
    tree = kt.decision_tree(table(x=range(5), y=[None, "yes", "no", "yes", "no"], label="y"))
    assert tree.frame["rows"][0] == 4
    assert "1 row with no label was left out." in tree.findings
    assert kt.cross_validate(tree, folds=2).metrics["rows"] == 4


@given(st.lists(st.sampled_from("abc"), min_size=12, max_size=60).filter(lambda y: len(set(y)) > 1), st.integers(2, 6))
def test_stratified_folds_differ_by_at_most_one_row_of_any_class(y, folds):
    held_out = kt.cross_validate(kt.baseline(table(x=range(len(y)), y=y, label="y")), folds=folds).predictions.frame
    assert sorted(held_out["x"]) == list(range(len(y)))
    for rows in (held_out, *held_out.partition_by("y")):
        assert np.ptp(np.bincount(rows["fold"] - 1, minlength=folds)) <= 1


def test_groups_stay_whole_and_widen_the_interval():
    random = np.random.default_rng(0)
    person = np.arange(40).repeat(10)
    columns = {"x": random.normal(size=40)[person], "y": random.integers(0, 2, 40)[person], "person": person}
    mixed_up = kt.cross_validate(kt.decision_tree(table(**columns, label="y", roles={"person": "meta"})))
    grouped = kt.cross_validate(kt.decision_tree(table(**columns, label="y", roles={"person": "group"})))
    assert grouped.predictions.frame.group_by("person").agg(pl.col("fold").n_unique())["fold"].max() == 1
    assert mixed_up.metrics["accuracy"] > 0.95
    assert grouped.metrics["accuracy"] < 0.7
    assert grouped.metrics["accuracy_high"] - grouped.metrics["accuracy_low"] > 0.25


def test_ordered_folds_train_only_on_the_past():
    day = np.random.default_rng(0).permutation(120) // 2
    rows = table(day=day, y=day.astype(float), x=np.zeros(120), label="y", roles={"day": "order"})
    held_out = kt.cross_validate(kt.baseline(rows), folds=5).predictions.frame
    for (fold,), tested in held_out.group_by("fold"):
        assert sorted(set(tested["day"])) == list(range(10 * fold, 10 * fold + 10))
        assert tested["prediction"][0] == pytest.approx(day[day < 10 * fold].mean())
    for operator in (kt.leave_one_out, kt.bootstrap_validate):
        with pytest.raises(kt.KutnaError, match="would train on the future"):
            operator(kt.baseline(rows))


def test_leave_one_out_equals_scikit_learn():
    x, y = np.random.default_rng(0).normal(size=(25, 3)), np.random.default_rng(1).normal(size=25)
    score = kt.leave_one_out(kt.linear_regression(kt.read(pl.DataFrame(x).with_columns(y=y), label="y")))
    np.testing.assert_allclose(
        score.predictions["prediction"], cross_val_predict(LinearRegression(), x, y, cv=LeaveOneOut())
    )


def test_the_bootstrap_draws_63_percent_and_tests_on_the_rest():
    memoriser = kt.decision_tree(noise(0, rows=400, columns=3), prune=False, min_leaf=1)
    found = kt.bootstrap_validate(memoriser, rounds=20).metrics
    assert found["drawn_share"] == pytest.approx(0.632, abs=0.01)
    assert found["accuracy"] == pytest.approx(0.5, abs=0.06)
    assert found["accuracy_632"] == pytest.approx(0.632 * found["accuracy"] + 0.368)


def test_holdout_equals_a_split_with_the_same_seed():
    prepared = kt.normalize(kt.replace_missing(mixed(200)))
    train, test = kt.split(prepared, seed=3)
    by_hand = kt.performance(kt.apply(kt.logistic_regression(train), test))
    assert_frame_equal(kt.holdout(kt.logistic_regression(prepared), seed=3).frame, by_hand.frame)


def test_a_rescaled_label_is_scored_in_its_own_units():
    rows = mixed(label="amount")
    plain = kt.cross_validate(kt.linear_regression(rows))
    rescaled = kt.cross_validate(kt.linear_regression(kt.normalize(rows, columns="amount")))
    assert rescaled.metrics["rmse"] == pytest.approx(plain.metrics["rmse"])


def test_an_imputed_label_is_never_scored():
    rows = kt.replace_missing(mixed(label="gappy"), columns="gappy")
    assert kt.cross_validate(kt.baseline(rows)).metrics["rows"] == mixed()["gappy"].count()


def test_too_many_folds_are_refused():
    with pytest.raises(kt.KutnaError, match="20 folds need at least 20 labelled rows, and there are 14"):
        kt.cross_validate(kt.baseline(kt.read("sample:golf")), folds=20)

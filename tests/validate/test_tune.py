from collections import Counter

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import assert_same, mixed, table

import kutna as kt


def tuned_on_validation(t):
    parts = kt.split(kt.normalize(t), [0.5, 0.25, 0.25])
    grid = {"normalize.method": ["min_max", "robust"], "max_depth": [1, 2]}
    return kt.tune(kt.decision_tree(parts.train), parts.validation, grid=grid)


CONTRACT = {
    "tune": [
        lambda t: kt.tune(kt.decision_tree(kt.select_features(t, k=1)), grid={"select_features.k": [2, 3]}, folds=2),
        tuned_on_validation,
    ],
    "search_features": lambda t: kt.search_features(kt.decision_tree(kt.select(t, ["x", "colour"])), folds=2),
}


@pytest.fixture
def fits(monkeypatch):
    """How many times each operator's function has been called."""
    calls, call = Counter(), type(kt.tune.operator).call

    def counted(operator, inputs, settings):
        calls[operator.name] += 1
        return call(operator, inputs, settings)

    monkeypatch.setattr(type(kt.tune.operator), "call", counted)
    monkeypatch.setattr("kutna.core.parallel._cores", lambda: 1)
    return calls


def test_each_trial_equals_cross_validating_those_settings_and_the_best_is_refitted():
    rows = mixed(150)

    def model(k, depth):
        return kt.decision_tree(kt.select_features(rows, k=k), max_depth=depth)

    tuned = kt.tune(model(1, 1), grid={"select_features.k": [1, 3, 8], "max_depth": [1, 4]})
    for k, depth, accuracy, _ in tuned.frame.iter_rows():
        assert accuracy == kt.cross_validate(model(k, depth), folds=5).metrics["accuracy"]
    best = model(*tuned.frame.sort("accuracy", descending=True, maintain_order=True).row(0)[:2])
    assert_frame_equal(kt.apply(tuned, mixed(seed=1)).frame, kt.apply(best, mixed(seed=1)).frame)


def test_a_map_step_and_a_step_above_a_side_input_can_be_tuned():
    rows = mixed(150, label="amount")
    by_columns = kt.tune(kt.linear_regression(kt.select(rows, "whole")), grid={"select.columns": ["whole", "x"]})
    assert by_columns.metrics["best"] == {"select.columns": "x"}
    with pytest.raises(kt.KutnaError, match="needs the column 'x'"):
        kt.apply(by_columns, rows.frame.drop("x"))
    helper = kt.decision_tree(rows, max_depth=0).named("helper")
    stacked = kt.select(kt.set_role(kt.apply(helper, rows), {"prediction": "regular"}), "prediction")
    assert kt.tune(kt.linear_regression(stacked), grid={"helper.max_depth": [0, 3]}).frame["chosen"].to_list() == [
        False,
        True,
    ]


def test_nested_validation_of_a_search_on_noise_scores_at_chance():
    random = np.random.default_rng(0)
    rows = kt.read(pl.DataFrame(random.normal(size=(60, 40))).with_columns(y=np.arange(60) % 2), label="y")
    tuned = kt.tune(kt.decision_tree(kt.select(rows, "column_0")), grid={"select.columns": rows.pick()}, folds=3)
    assert tuned.metrics["accuracy"] > 0.6
    assert kt.cross_validate(tuned, folds=4).metrics["accuracy"] < tuned.metrics["accuracy"] - 0.05


def test_shared_steps_are_fitted_once_a_fold_and_a_replayed_model_never(fits):
    tuned = kt.tune(kt.decision_tree(kt.normalize(mixed())), grid={"max_depth": [1, 2, 3]}, folds=4)
    fits.clear()
    kt.cross_validate(tuned, folds=2)
    assert fits["decision_tree"] == 2 * (4 * 3 + 1)
    assert fits["normalize"] <= 2 * (4 + 2)


def test_a_validation_table_scores_the_trials_and_counts_as_seen():
    parts = kt.split(kt.normalize(mixed(200)), [0.5, 0.25, 0.25])
    tuned = kt.tune(kt.decision_tree(parts.train), parts.validation, grid={"max_depth": [0, 2]})
    by_hand = [kt.performance(kt.apply(kt.decision_tree(parts.train, max_depth=d), parts.validation)) for d in (0, 2)]
    assert tuned.frame["accuracy"].to_list() == [score.metrics["accuracy"] for score in by_hand]
    assert "optimistic" in kt.performance(kt.apply(tuned, parts.validation)).findings[-1]
    assert "optimistic" not in kt.performance(kt.apply(tuned, parts.test)).findings[-1]


def test_addresses_follow_their_steps_into_a_larger_process():
    rows = mixed()
    other = kt.decision_tree(kt.select_features(rows, k=1))
    twice = kt.select_features(kt.select_features(rows, k=5), k=4)
    tuned = kt.tune(kt.decision_tree(twice), grid={"select_features_2.k": [1, 2]}, folds=2)
    both = kt.compare(other, tuned, folds=2)
    assert list(both.process.steps["tune"].settings["grid"]) == ["select_features_3.k"]
    assert_same(kt.run(both.process)["compare"], both)


def test_random_search_draws_distinct_combinations():
    tuned = kt.tune(
        kt.decision_tree(mixed()), grid={"max_depth": range(1, 50), "min_leaf": range(1, 200)}, trials=4, folds=2
    )
    assert tuned.frame.select("max_depth", "min_leaf").n_unique() == 4


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"max_dept": [1]}, "Did you mean 'max_depth'"),
        ({"tree.max_depth": [1]}, "There is no step 'tree'"),
        ({"min_leaf": [0]}, "The value 0 for min_leaf"),
        ({"read.label": ["colour"]}, "cannot be tuned"),
        ({"max_depth": range(100), "min_leaf": range(1, 100)}, "the limit is 5,000"),
    ],
)
def test_a_bad_grid_is_named(grid, message):
    with pytest.raises(kt.KutnaError, match=message):
        kt.tune(kt.decision_tree(mixed()), grid=grid)


@pytest.mark.parametrize("method", ["forward", "backward"])
def test_feature_search_finds_the_two_real_columns(method):
    a, b, c, d, error = np.random.default_rng(0).normal(size=(5, 200))
    rows = table(a=a, b=b, c=c, d=d, y=b - 2 * d + error / 5, label="y")
    found = kt.search_features(kt.linear_regression(kt.normalize(rows, ["y", "numeric"])), method=method, min_gain=0.01)
    assert found.metrics["columns"] == ["b", "d"]
    expected = kt.apply(kt.linear_regression(kt.select(rows, ["b", "d"])), rows)["prediction"]
    np.testing.assert_allclose(kt.apply(found, rows.frame["b", "d"])["prediction"], expected)


def test_an_empty_grid_is_refused_in_plain_words():
    with pytest.raises(kt.KutnaError, match=r"it should have at least 1 item\.$"):
        kt.tune(kt.knn(kt.read("sample:iris")), grid={})

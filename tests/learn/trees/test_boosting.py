import lightgbm
import numpy as np
import polars as pl
import pytest

import kutna as kt

CONTRACT = {"gradient_boosting": lambda t: kt.gradient_boosting(t, rounds=5)}


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_converted_trees_predict_what_lightgbm_does(classes):
    random = np.random.default_rng(classes)
    x = np.column_stack([random.normal(size=(2000, 2)), random.integers(0, 40, 2000)])
    signal = x[:, 0] * x[:, 1] + np.sin(x[:, 2]) + random.normal(size=2000) / 3
    y = np.digitize(signal, [-0.4, 0.4][: classes - 1]) if classes else signal - signal.mean()
    x[random.random(2000) < 0.2, 1] = x[random.random(2000) < 0.1, 2] = np.nan
    frame = (
        pl.DataFrame(x, ["a", "b", "shop"]).fill_nan(None).with_columns(y=y, shop=pl.col("shop").cast(int).cast(str))
    )
    found = kt.apply(kt.gradient_boosting(kt.read(frame, label="y"), rounds=15), frame).frame

    objective = {0: {}, 2: {"objective": "binary"}, 3: {"objective": "multiclass", "num_class": 3}}[classes]
    peer = lightgbm.train(objective | {"verbose": -1}, lightgbm.Dataset(x, y, categorical_feature=[2]), 15)
    ours = {0: found["prediction"], 2: found[:, -1], 3: found[:, -3:]}[classes]
    np.testing.assert_allclose(ours, peer.predict(x), atol=1e-6)


def test_trees_of_one_leaf_are_converted_among_others():
    frame = pl.DataFrame({"x": np.arange(60.0), "y": ["a"] * 30 + ["b"] * 29 + ["c"]})
    model = kt.gradient_boosting(kt.read(frame, label="y"), 300, learning_rate=1, leaves=2, min_leaf=10)
    assert (model.state.trees.feature[model.state.trees.roots] < 0).any()
    settings = {"learning_rate": 1, "num_leaves": 2, "min_data_in_leaf": 10, "num_class": 3, "verbose": -1}
    data = lightgbm.Dataset(frame["x"].to_numpy()[:, None], [0] * 30 + [1] * 29 + [2])
    peer = lightgbm.train(settings | {"objective": "multiclass"}, data, 300)
    np.testing.assert_allclose(kt.apply(model, frame).frame[:, -3:], peer.predict(frame[["x"]].to_numpy()), atol=1e-6)


def test_patience_stops_early_on_noise_and_late_on_a_signal():
    x, noise = np.random.default_rng(0).normal(size=(2, 500))

    def rounds(y):
        rows = kt.read(pl.DataFrame({"x": x, "y": y}), label="y")
        return kt.gradient_boosting(rows, 300, patience=10).metrics["rounds"]

    assert rounds(noise) < 8 < 20 < rounds(np.sin(3 * x) + noise / 20) < 300


def test_patience_does_not_reward_remembering_a_group():
    random, person = np.random.default_rng(0), np.arange(60).repeat(20)
    frame = pl.DataFrame({"x": random.normal(size=60)[person], "y": random.normal(size=60)[person], "person": person})
    mixed, apart = (kt.read(frame, label="y", roles={"person": role}) for role in ("meta", "group"))
    assert kt.gradient_boosting(apart, patience=10).metrics["rounds"] < 10
    assert kt.gradient_boosting(mixed, patience=10).metrics["rounds"] > 30


def test_terms_that_no_tree_asks_about_leave_the_mean():
    rows = kt.read(pl.DataFrame({"note": ["same words"] * 4, "y": [1.5, 2.5, 3.5, 4.5]}), "y", types={"note": "text"})
    model = kt.gradient_boosting(kt.vectorize(rows))
    assert kt.apply(model, rows)["prediction"].to_list() == pytest.approx([3.0] * 4)


def test_patience_passes_over_a_fold_too_small_to_sample():
    rows = pl.DataFrame({"x": [1.0, 2, 3, 4], "at": range(4), "y": [1.5, 2.5, 3.5, 4.5]})
    model = kt.gradient_boosting(kt.read(rows, "y", roles={"at": "order"}), 5, row_share=0.8, patience=2)
    assert kt.apply(model, rows)["prediction"].is_between(1.5, 4.5).all()

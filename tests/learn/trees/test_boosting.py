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

import numpy as np
import pytest
from support import mixed, table

import kutna as kt

_ = None


def test_lag_agrees_with_pandas_in_groups_and_out_of_order():
    rows = kt.set_role(mixed(), roles={"x": "order", "size": "group"})
    lagged = kt.lag(kt.lag(rows, "gappy", steps=[1, 3, -1]), "gappy", window=3)
    series = rows.frame.to_pandas().sort_values("x").groupby("size", observed=True)["gappy"]
    expected = {
        "gappy_lag_1": series.shift(1),
        "gappy_lag_3": series.shift(3),
        "gappy_lead_1": series.shift(-1),
        "gappy_lag_1_mean_3": series.transform(lambda each: each.shift(1).rolling(3, min_periods=1).mean()),
    }
    assert lagged.frame.columns == [*rows.columns, *expected]
    for name, values in expected.items():
        np.testing.assert_allclose(lagged[name].to_numpy(), values.sort_index())


def walk():
    return table(label="y", y=np.random.default_rng(0).normal(size=200).cumsum())


def test_the_labels_past_is_a_feature_and_validation_runs_forward():
    score = kt.cross_validate(kt.linear_regression(kt.lag(walk())), folds=3)
    assert score.metrics["r2"] > 0.8
    assert score.predictions["position"].to_list() == list(range(51, 201))


@pytest.mark.parametrize("settings", [{"steps": -1}, {"steps": 0, "window": 2}])
def test_the_labels_present_or_future_is_not_a_feature(settings):
    with pytest.raises(kt.KutnaError, match="Step 'lag' makes the feature"):
        kt.cross_validate(kt.baseline(kt.lag(walk(), **settings)))


def test_ties_and_gaps_in_time_are_named():
    assert "Some rows share a value of 't'" in kt.lag(table(t=[1, 1], v=[1, 2]), order="t").findings[1]
    with pytest.raises(kt.KutnaError, match="'t' is missing in 1 row"):
        kt.lag(table(t=[1, _], v=[1, 2]), order="t")

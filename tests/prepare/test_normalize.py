import numpy as np
import pytest
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from support import table

import kutna as kt

CONTRACT = {
    "normalize": [lambda t, m=method: kt.normalize(t, method=m) for method in ("z_score", "min_max", "robust", "l2")]
}


def scaled(values, **settings):
    return kt.normalize(table(x=values), **settings).frame["x"].to_list()


def test_worked_examples():
    assert scaled([-4, 8, 2, -1, 5], method="min_max", low=-1, high=1) == [-1, 1, 0, -0.5, 0.5]
    row = kt.normalize(table(a=[1], b=[4], c=[-5]), method="l2").frame.row(0)
    assert row == pytest.approx([0.154, 0.617, -0.772], abs=5e-4)
    assert scaled([1, 2, 6], method="z_score_mad") == [-1, -0.5, 1.5]


def test_constant_and_tiny_columns():
    assert scaled([0.1, 0.1, 0.1]) == [0, 0, 0]
    assert scaled([8, 8, 8]) == [0, 0, 0]
    assert scaled([1e-20, 2e-20, 3e-20]) == pytest.approx([-1, 0, 1])


@pytest.mark.parametrize(
    ("settings", "scaler"),
    [({"divisor": "n"}, StandardScaler), ({"method": "min_max"}, MinMaxScaler), ({"method": "robust"}, RobustScaler)],
)
def test_equals_scikit_learn_with_gaps(settings, scaler):
    values = np.random.default_rng(0).lognormal(size=(200, 3))
    values[::7, 1] = np.nan
    found = kt.normalize(kt.read(values), **settings).frame.to_numpy()
    np.testing.assert_allclose(found, scaler().fit_transform(values), atol=1e-12)


@pytest.mark.parametrize("method", ["z_score", "min_max", "z_score_mad", "robust"])
def test_weights_count_as_repeats(method):
    values, repeats = [1.0, 4.0, 9.0, 20.0, 99.0], [2, 1, 3, 1, 0]
    weighted = kt.normalize(table(x=values, w=repeats, roles={"w": "weight"}), method=method)
    expected = scaled(np.repeat(values, repeats), method=method)
    assert np.repeat(weighted.frame["x"], repeats) == pytest.approx(expected)


def test_a_small_spread_near_a_billion_and_extreme_sizes():
    for values in (1e9 + np.array([-0.25, 0, 0.25]), [1e-200, 2e-200, 3e-200], [1e200, 2e200, 3e200]):
        assert scaled(values) == pytest.approx([-1, 0, 1], abs=1e-12)
    assert scaled([1.0, 2.0, 3.0, np.inf]) == [-1, 0, 1, np.inf]


@pytest.mark.parametrize("step", [kt.normalize, kt.replace_missing, kt.detect_outliers, kt.discretize])
def test_the_largest_number_is_named_as_a_likely_marker_of_gaps(step):
    with pytest.raises(kt.KutnaError, match=r"'x' holds -1.7e\+308.*declare_missing"):
        step(table(x=[1.0, -1.7e308, None, 3.0]))


def test_a_rescaled_label_is_predicted_in_its_own_units():
    rows = table(y=[10.0, 20.0, 60.0], label="y")
    assert kt.apply(kt.baseline(kt.normalize(rows, "y")), rows).frame["prediction"][0] == pytest.approx(30)


def test_a_range_is_not_ignored_by_another_method():
    with pytest.raises(kt.KutnaError, match="Set method to min_max"):
        kt.normalize(table(x=[-4, 8, 2]), low=-1, high=1)


def test_an_empty_column_is_not_said_to_become_zeros():
    rows = kt.declare_missing(table(x=[1, 2], y=[0, 0]), "y", values=0)
    assert kt.normalize(rows).findings[1:] == ["There are no values at all in 'y', so those gaps remain."]

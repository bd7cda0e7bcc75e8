import numpy as np
import pytest
from scipy import signal
from support import table

import kutna as kt

CONTRACT = {"detrend": [lambda t: kt.detrend(t, along="day", degree=2), lambda t: kt.detrend(t, degree=0)]}
random = np.random.default_rng(0)


@pytest.mark.parametrize(("degree", "type"), [(0, "constant"), (1, "linear")])
def test_equals_scipy(degree, type):
    x = random.normal(size=50).cumsum()
    np.testing.assert_allclose(kt.detrend(table(x=x), degree=degree).frame["x"], signal.detrend(x, type=type))


def test_polynomial_with_gaps_and_weights_at_uneven_moments_near_a_billion():
    time, x, repeats = random.integers(0, 500, 60), random.normal(size=60), random.integers(0, 4, 60)
    x[:5] = np.nan
    rows = table(t=time + 10**9, x=x, w=repeats, roles={"t": "order", "w": "weight"})
    trend = np.polyval(np.polyfit(time[5:], x[5:], 3, w=np.sqrt(repeats[5:])), time)
    np.testing.assert_allclose(kt.detrend(rows, degree=3).frame["x"], x - trend, atol=1e-9)


def test_says_how_fast_a_series_moves():
    rows = table(day=np.datetime64("2024-01-01") + np.array([0, 1, 5]), x=[10, 8, 0])
    assert kt.detrend(rows, along="day").findings == [
        "Removed a linear trend along 'day' from 'x'.",
        "The trend held 100% of the variance of 'x', which falls by 2 a day.",
    ]


def rising():
    time, x = np.arange(120), random.normal(size=120)
    return table(t=time, x=x, y=3 * time + 100.0, label="y", roles={"t": "order"})


def test_a_detrended_label_is_predicted_and_scored_in_its_own_units():
    model = kt.baseline(kt.detrend(rising(), "y"))
    assert kt.cross_validate(model, folds=3).metrics["rmse"] == pytest.approx(0, abs=1e-9)
    kt.write(model, "model.kutna")
    assert kt.apply(kt.read_model("model.kutna"), table(t=[200])).frame["prediction"].item() == pytest.approx(700)
    with pytest.raises(kt.KutnaError, match="needs 't'"):
        kt.apply(model, table(x=[1.0]))


def test_the_trend_is_added_back_even_if_the_axis_is_rescaled_later():
    rows = kt.set_role(rising(), roles={"t": "regular"})
    model = kt.baseline(kt.normalize(kt.detrend(rows, "y", along="t"), ["t", "y"]))
    assert kt.apply(model, table(t=[200])).frame["prediction"].item() == pytest.approx(700)


def test_without_an_axis_validation_refuses():
    rows = kt.set_role(rising(), roles={"t": "meta"})
    with pytest.raises(kt.KutnaError, match=r"detrend.*role order"):
        kt.cross_validate(kt.linear_regression(kt.detrend(rows)))


def test_too_few_moments():
    with pytest.raises(kt.KutnaError, match="needs 3 moments, and 't' has 2 values"):
        kt.detrend(table(t=[1, 1, 2], x=[1, 2, 3]), along="t", degree=2)

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.linear_model import Ridge
from statsmodels.stats.outliers_influence import variance_inflation_factor
from support import mixed, table

import kutna as kt


def on_amount(t, **settings):
    return kt.linear_regression(kt.set_role(t, {"amount": "label"}), **settings)


CONTRACT = {
    "linear_regression": [
        on_amount,
        lambda t: on_amount(t, selection="t_test", intercept=False),
        lambda t: on_amount(kt.select(t, ["x", "whole", "amount"]), ridge=1),
    ]
}


def fit(x, y, **settings):
    rows = kt.read(pl.DataFrame(x).with_columns(y=np.asarray(y, float)), label="y")
    return kt.linear_regression(rows, **settings)


def noisy(rows=120, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 5)) @ random.normal(size=(5, 5)) + 3
    return x, 1 + 2 * x[:, 0] - x[:, 3] + random.normal(size=rows)


def assert_equals_statsmodels(model, peer):
    for ours, theirs in {
        "coefficient": peer.params,
        "std_error": peer.bse,
        "t": peer.tvalues,
        "p": peer.pvalues,
    }.items():
        np.testing.assert_allclose(model.frame[ours], theirs, rtol=1e-8)
    assert model.metrics["r2"] == pytest.approx(peer.rsquared, rel=1e-10)
    assert model.metrics["adjusted_r2"] == pytest.approx(peer.rsquared_adj, rel=1e-10)


def test_worked_example_with_no_degree_of_freedom_left():
    x = np.array([[1, 0.3, -1.2], [0.2, -5.1, 0.2], [-2.3, 1.4, 2.2], [1.1, 0, -0.8]])
    frame = fit(x, [5, 2, -3, 3]).frame
    assert frame["coefficient"].to_list() == pytest.approx([1.9719, -2.4157, -0.2809, -4.6067], abs=1e-4)
    assert frame["std_error"].null_count() == 4


def test_a_dependent_column_is_dropped_by_name():
    x1 = np.arange(1.0, 6)
    model = fit({"x1": x1, "x2": x1 + 0.1, "same": [0.1] * 5}, [1, 3, 2, 5, 4])
    assert "Dropped as collinear: 'x2' (it depends on 'x1')." in model.findings
    assert "Dropped as constant: 'same'." in model.findings
    fitted = kt.apply(model, model.training_rows()).frame["prediction"]
    assert fitted.to_list() == pytest.approx([1.4, 2.2, 3.0, 3.8, 4.6])


def test_equals_statsmodels_with_and_without_an_intercept():
    x, y = noisy()
    assert_equals_statsmodels(fit(x, y), sm.OLS(y, sm.add_constant(x)).fit())
    assert_equals_statsmodels(fit(x, y, intercept=False), sm.OLS(y, x).fit())
    inflation = [variance_inflation_factor(sm.add_constant(x), term) for term in range(1, 6)]
    np.testing.assert_allclose(fit(x, y).frame["tolerance"][1:], 1 / np.array(inflation))


def test_equals_statsmodels_with_weights():
    (x, y), random = noisy(), np.random.default_rng(1)

    def weighted(weights):
        rows = kt.read(pl.DataFrame(x).with_columns(y=y, w=weights), label="y", roles={"w": "weight"})
        return kt.linear_regression(rows)

    shares, repeats = random.uniform(0.1, 3, 120), random.integers(0, 4, 120)
    assert_equals_statsmodels(weighted(shares), sm.WLS(y, sm.add_constant(x), shares).fit())
    assert_equals_statsmodels(weighted(repeats), sm.OLS(y.repeat(repeats), sm.add_constant(x.repeat(repeats, 0))).fit())


def test_codes_nominal_columns_as_statsmodels_does():
    frame = mixed().frame.drop_nulls().select("colour", "x", "amount")
    model = kt.linear_regression(kt.read(frame, label="amount"))
    assert model.frame["term"].to_list() == ["intercept", "colour=green", "colour=red", "x"]
    assert_equals_statsmodels(model, smf.ols("amount ~ colour + x", frame.to_pandas()).fit())


def test_ridge_equals_scikit_learn_with_more_columns_than_rows():
    x, y = np.random.default_rng(0).normal(size=(20, 50)), np.random.default_rng(1).normal(size=20)
    peer = Ridge(2.5).fit(x, y)
    np.testing.assert_allclose(fit(x, y, ridge=2.5).frame["coefficient"], [peer.intercept_, *peer.coef_], atol=1e-10)


def test_a_degree_8_polynomial_is_recovered_as_well_as_by_qr():
    powers, truth = np.vander(np.linspace(0, 20, 200), 9, increasing=True), np.array([1, -2, 3, -1, 2, 1, -3, 2, 1.0])
    q, r = np.linalg.qr(powers)
    by_qr = np.abs(np.linalg.solve(r, q.T @ (powers @ truth)) - truth).max()
    assert np.abs(fit(powers[:, 1:], powers @ truth).frame["coefficient"].to_numpy() - truth).max() < 10 * by_qr


def test_a_small_spread_near_a_billion_keeps_its_digits():
    x, y = noisy()
    x = np.round(x * 1024) / 1024
    np.testing.assert_allclose(fit(x + 1e9, y).frame["coefficient"][1:], fit(x, y).frame["coefficient"][1:], rtol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_t_test_selection_equals_backward_elimination_by_statsmodels(seed):
    (x, y), kept = noisy(seed=seed), list(range(5))
    while (p := sm.OLS(y, sm.add_constant(x[:, kept])).fit().pvalues[1:]).max() > 0.05:
        del kept[p.argmax()]
    model = fit(x, y, selection="t_test")
    assert model.frame["term"].to_list()[1:] == [f"column_{term}" for term in kept]
    assert any("optimistic" in finding for finding in model.findings)


@pytest.mark.parametrize("selection", ["m5", "greedy"])
def test_akaike_selection_keeps_the_real_terms_and_drops_most_others(selection):
    x = np.random.default_rng(0).normal(size=(300, 13))
    terms = fit(x[:, 1:], x[:, 1] - x[:, 2] + x[:, 0], selection=selection).frame["term"].to_list()
    assert terms[1:3] == ["column_0", "column_1"]
    assert len(terms) <= 6


def test_a_class_label_is_refused_with_the_remedy():
    with pytest.raises(kt.KutnaError, match="Use logistic_regression"):
        kt.linear_regression(table(x=[1, 2, 3], y=list("aba"), label="y"))


def test_prediction_intervals_equal_statsmodels_also_for_a_rescaled_label():
    (x, y), new = noisy(), noisy(seed=1)[0]
    rows = kt.normalize(kt.read(pl.DataFrame(x).with_columns(y=y), label="y"), ["y", "numeric"])
    found = kt.apply(kt.linear_regression(rows, interval=0.9), pl.DataFrame(new)).frame
    expected = sm.OLS(y, sm.add_constant(x)).fit().get_prediction(sm.add_constant(new)).conf_int(obs=True, alpha=0.1)
    np.testing.assert_allclose(found["prediction_low", "prediction_high"], expected)

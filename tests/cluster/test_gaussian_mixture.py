import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture
from support import table

import kutna as kt

CONTRACT = {
    "gaussian_mixture": [kt.gaussian_mixture, lambda t: kt.gaussian_mixture(t, covariance="diagonal", restarts=1)]
}


@pytest.mark.parametrize(("ours", "theirs"), [("full",) * 2, ("tied",) * 2, ("diagonal", "diag"), ("spherical",) * 2])
def test_it_equals_scikit_learn(ours, theirs):
    points = make_blobs([300, 200, 100], 3, cluster_std=[1, 2, 3], random_state=2)[0]
    model = kt.gaussian_mixture(points, covariance=ours, tolerance=1e-10, restarts=1)
    expected = GaussianMixture(3, covariance_type=theirs, tol=1e-10, max_iter=500, random_state=0).fit(points)
    order = np.argsort(-expected.weights_)
    assert model.metrics["bic"] == pytest.approx(expected.bic(points), rel=1e-7)
    assert model.metrics["aic"] == pytest.approx(expected.aic(points), rel=1e-7)
    confidences = kt.apply(model, points).frame.select(r"^confidence\(.*$").to_numpy()
    assert confidences == pytest.approx(expected.predict_proba(points)[:, order], abs=1e-3)


def test_weights_count_as_repeats_and_a_large_offset_changes_nothing():
    random = np.random.default_rng(0)
    values, repeats = np.append(random.normal(0, 1, 60), random.normal(5, 1, 30)), random.integers(1, 4, 90)
    weighted = kt.gaussian_mixture(table(roles={"w": "weight"}, x=values + 1e9, w=repeats), 2, tolerance=1e-9)
    repeated = kt.gaussian_mixture(table(x=values.repeat(repeats)), 2, tolerance=1e-9)
    assert weighted.metrics["bic"] == pytest.approx(repeated.metrics["bic"])
    assert weighted.frame["x"].to_numpy() - 1e9 == pytest.approx(repeated.frame["x"].to_numpy(), abs=1e-3)


def test_a_row_far_from_everything_still_gets_probabilities():
    model = kt.gaussian_mixture(table(x=[0, 0, 5, 5]), 3)
    assert model.frame["x"].to_list() == [0, 5]
    assert kt.apply(model, table(x=[1e9])).frame.row(0)[1:] == pytest.approx((1, 0, 1))

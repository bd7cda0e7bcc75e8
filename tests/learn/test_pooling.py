import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from support import mixed, mixed_frame

import kutna as kt
from kutna.learn.pooling import pooled, pooled_weights
from kutna.validate.predictions import Predictions


def test_a_product_multiplies_the_confidences_to_the_power_of_the_weights():
    models, new = [kt.logistic_regression(mixed()), kt.naive_bayes(mixed())], mixed_frame(seed=1)
    first, second = (kt.apply(model, new).frame[:, -2:].to_numpy() + 1e-3 for model in models)
    product = first**0.9 * second**0.4
    found = kt.apply(kt.vote(*models, weights=[0.9, 0.4], method="product"), new).frame[:, -2:]
    np.testing.assert_allclose(found, product / product.sum(axis=1, keepdims=True))


def test_the_weights_for_two_classes_are_those_of_a_logistic_regression_on_the_log_odds():
    random = np.random.default_rng(0)
    odds = random.normal(size=(2, 800))
    truth = (random.logistic(size=800) < [1.5, 0.5] @ odds).astype(int)
    chances = [np.column_stack([1 - p, p]) for p in 1 / (1 + np.exp(-odds))]
    outcomes = [Predictions("y", ("a", "b"), truth, p.argmax(axis=1), p, np.ones(800)) for p in chances]
    peer = LogisticRegression(C=1 / 8, fit_intercept=False).fit(odds.T, truth)
    np.testing.assert_allclose(weights := pooled_weights(outcomes), peer.coef_[0], atol=0.02)
    np.testing.assert_allclose(pooled(outcomes, weights).probabilities, peer.predict_proba(odds.T), atol=0.01)


def test_the_shares_for_a_number_solve_the_constrained_problem():
    random = np.random.default_rng(0)
    truth = random.normal(size=300)
    errors = random.normal(size=(3, 300)) * [[1], [2], [1]]
    errors[2] += 3 * errors[0]
    outcomes = [Predictions("y", (), truth, truth + error, None, np.ones(300)) for error in errors]
    best = minimize(
        lambda w: np.square(w @ errors).sum() / (2 * np.square(errors[0]).mean()) + 4 * w @ w,
        np.ones(3) / 3,
        bounds=[(0, 1)] * 3,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
    )
    assert pooled_weights(outcomes) == pytest.approx(best.x, abs=1e-3)
    assert pooled_weights(outcomes)[2] == 0


def test_a_pooled_stack_calibrates_a_timid_model():
    wine = kt.read("sample:wine")
    timid = kt.logistic_regression(wine, ridge=300)
    before, after = (kt.cross_validate(m, 3).metrics["log_loss"] for m in (timid, kt.stack(timid, method="pooled")))
    assert after < 0.7 * before

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from support import mixed, table

import kutna as kt

CONTRACT = {
    "roc": lambda t: kt.roc(kt.cross_validate(kt.decision_tree(t), folds=2)),
    "choose_threshold": lambda t: kt.choose_threshold(kt.decision_tree(t), false_negative_cost=3, folds=2),
    "set_threshold": lambda t: kt.set_threshold(kt.decision_tree(t), 0.2, positive="yes"),
}


def scored(truth, scores, weights=None):
    columns = {"y": truth, "prediction": np.round(scores).astype(int), "confidence(1)": scores}
    if weights is None:
        return table(**columns, label="y")
    return table(**columns, w=weights, label="y", roles={"w": "weight"})


@given(st.permutations([1, 0, 1, 0]))
def test_equal_scores_give_the_diagonal_in_any_order(truth):
    curve = kt.roc(scored(truth, [0.5] * 4))
    assert curve.frame["fpr", "tpr"].rows() == [(0, 0), (1, 1)]
    assert (curve.metrics["auc"], curve.metrics["eer"]) == (0.5, 0.5)


@given(st.integers(0, 1000))
def test_curves_equal_scikit_learn_with_ties_and_weights(seed):
    random = np.random.default_rng(seed)
    truth, weights = np.arange(60) % 3 // 2, random.uniform(0.2, 2, 60)
    scores = (random.integers(0, 8, 60) + 2 * truth) / 10
    found = kt.roc(scored(truth, scores, weights), positive=1)
    fpr, tpr, _ = metrics.roc_curve(truth, scores, sample_weight=weights, drop_intermediate=False)
    np.testing.assert_allclose(found.frame["fpr", "tpr"], np.column_stack([fpr, tpr]))
    assert found.metrics["auc"] == pytest.approx(metrics.roc_auc_score(truth, scores, sample_weight=weights))
    assert found.metrics["brier"] == pytest.approx(metrics.brier_score_loss(truth, scores, sample_weight=weights))
    expected = metrics.average_precision_score(truth, scores, sample_weight=weights)
    assert found.metrics["average_precision"] == pytest.approx(expected)


def test_the_error_rates_have_their_textbook_denominators():
    curve = kt.roc(scored([1, 1, 1, 0, 0, 0, 0, 0], [0.9, 0.8, 0.2, 0.7, 0.3, 0.1, 0.1, 0.1]))
    assert curve.frame.filter(threshold=0.7)["fpr", "frr"].row(0) == pytest.approx((1 / 5, 1 / 3))
    assert curve.metrics["eer"] == pytest.approx(1 / 3)


def test_calibration_tells_honest_confidences_from_inflated_ones():
    random = np.random.default_rng(0)
    chances = random.random(5000)
    truth = (random.random(5000) < chances).astype(int)
    assert kt.roc(scored(truth, chances), positive=1).metrics["calibration_error"] < 0.03
    assert kt.roc(scored(truth, chances**0.4), positive=1).metrics["calibration_error"] > 0.15


def test_the_chosen_cut_off_costs_least_by_brute_force_and_changes_only_the_prediction():
    model = kt.logistic_regression(kt.select(mixed(300), "x"))
    chosen = kt.choose_threshold(model, false_negative_cost=4, positive="yes")
    held_out = kt.cross_validate(model, folds=5).predictions
    actual, scores = (held_out["outcome"] == "yes").to_numpy(), held_out["confidence(yes)"].to_numpy()

    def cost(cut_off):
        return ((scores >= cut_off) & ~actual).sum() + 4 * ((scores < cut_off) & actual).sum()

    assert cost(chosen.metrics["threshold"]) == min(map(cost, scores))
    new = kt.apply(chosen, mixed(seed=1))
    assert new["confidence(yes)"].equals(kt.apply(model, mixed(seed=1))["confidence(yes)"])
    assert list(new["prediction"] == "yes") == list(new["confidence(yes)"] >= chosen.metrics["threshold"])
    assert (
        kt.cross_validate(chosen, 3, positive="yes").metrics["recall"]
        > kt.cross_validate(model, 3, positive="yes").metrics["recall"]
    )


def test_a_cut_off_can_be_given_or_held_to_a_least_recall():
    model = kt.logistic_regression(mixed())
    new = kt.apply(kt.set_threshold(model, 0.2, positive="YES"), mixed(seed=1)).frame
    assert list(new["prediction"] == "yes") == list(new["confidence(yes)"] >= 0.2)
    chosen = kt.choose_threshold(model, min_recall=0.98, positive="yes")
    assert chosen.frame.filter(threshold=chosen.metrics["threshold"])["recall"][0] >= 0.98
    assert chosen.metrics["threshold"] < kt.choose_threshold(model, positive="yes").metrics["threshold"]
    with pytest.raises(kt.KutnaError, match="no class 'maybe'"):
        kt.set_threshold(model, 0.2, positive="maybe")

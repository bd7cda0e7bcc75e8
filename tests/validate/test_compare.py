import numpy as np
import pytest
from scipy import stats
from support import mixed

import kutna as kt

CONTRACT = {
    "compare": lambda t: kt.compare(kt.baseline(t), kt.decision_tree(kt.normalize(t)), folds=3),
    "best_of": lambda t: kt.best_of(kt.baseline(t), kt.decision_tree(kt.normalize(t)), folds=3),
}


def test_scores_equal_cross_validation_and_p_is_the_corrected_paired_t_test():
    rows = mixed(200, label="amount")
    models = [kt.decision_tree(kt.select(rows, "x")), kt.linear_regression(kt.normalize(rows))]
    alone = [kt.cross_validate(model) for model in models]
    found = kt.compare(*models).frame
    assert found["model"].to_list() == ["linear_regression", "decision_tree"]
    assert found["rmse"].to_list() == pytest.approx([score.metrics["rmse"] for score in reversed(alone)])
    plain_t = stats.ttest_rel(*(score.tables["Folds"]["rmse"] for score in alone)).statistic
    assert found["p"][1] == pytest.approx(2 * stats.t.sf(abs(plain_t) / np.sqrt(1 + 10 / 9), 9))


def test_equal_models_tie():
    rows = mixed()
    assert kt.compare(kt.decision_tree(rows).named("a"), kt.decision_tree(rows).named("b")).metrics["tied"] == ["b"]


def test_only_rows_that_every_model_scores_are_compared():
    rows = mixed(200)
    found = kt.compare(kt.baseline(rows), kt.baseline(kt.filter(rows, where="x > 0")))
    assert f"{(rows['x'] > 0).sum()} held-out" in found.findings[0]


def test_best_of_predicts_as_its_winner():
    rows = mixed(200)
    winner = kt.logistic_regression(kt.normalize(rows))
    best = kt.best_of(kt.baseline(kt.replace_missing(rows)), winner)
    assert kt.apply(best, mixed(seed=1)).frame.equals(kt.apply(winner, mixed(seed=1)).frame)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda rows: mixed(seed=1), "different tables"),
        (lambda rows: kt.split(rows).train, "different parts"),
        (lambda rows: kt.set_role(rows, {"colour": "label"}), "label 'outcome' in one form"),
    ],
)
def test_unlike_models_are_refused(other, message):
    rows = mixed()
    with pytest.raises(kt.KutnaError, match=message):
        kt.compare(kt.baseline(rows), kt.baseline(other(rows)))

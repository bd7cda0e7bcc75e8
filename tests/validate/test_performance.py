import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint
from support import mixed, table

import kutna as kt

CONTRACT = {"performance": lambda t: kt.performance(kt.apply(kt.baseline(t), t))}


def scored(truth, scores, **columns):
    confidences = {"confidence(1)": scores, "confidence(0)": [1 - score for score in scores]}
    predicted = [str(int(score > 0.5)) for score in scores]
    return table(y=truth, prediction=predicted, label="y", **confidences, **columns)


def test_auc_of_a_perfect_and_of_a_tied_ranking():
    assert kt.performance(scored([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4])).metrics["auc"] == 1
    for truth in ([1, 0, 1, 0], [0, 0, 1, 1], [1, 1, 0, 0]):
        assert kt.performance(scored(truth, [0.5] * 4)).metrics["auc"] == 0.5


@pytest.mark.parametrize("classes", [2, 4])
def test_class_metrics_equal_scikit_learn_with_weights(classes):
    random = np.random.default_rng(classes)
    truth = random.integers(0, classes, 300)
    odds = random.integers(1, 6, (300, classes)) + 2 * np.eye(classes)[truth]
    chances, weights = odds / odds.sum(axis=1, keepdims=True), random.uniform(0.1, 3, 300)
    predicted = chances.argmax(axis=1)
    confidences = {f"confidence({code})": chances[:, code] for code in range(classes)}
    rows = table(y=truth, prediction=predicted, w=weights, label="y", roles={"w": "weight"}, **confidences)
    found = kt.performance(rows, positive=1 if classes == 2 else None).metrics
    common, average = {"sample_weight": weights}, "binary" if classes == 2 else "macro"
    expected = {
        "accuracy": metrics.accuracy_score(truth, predicted, **common),
        "precision": metrics.precision_score(truth, predicted, average=average, **common),
        "recall": metrics.recall_score(truth, predicted, average=average, **common),
        "f1": metrics.f1_score(truth, predicted, average=average, **common),
        "kappa": metrics.cohen_kappa_score(truth, predicted, **common),
        "log_loss": metrics.log_loss(truth, chances, **common),
        "auc": metrics.roc_auc_score(truth, chances[:, 1] if classes == 2 else chances, multi_class="ovr", **common),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-12)


def test_number_metrics_equal_scikit_learn():
    truth, noise = np.random.default_rng(0).normal(size=(2, 100))
    found = kt.performance(table(y=truth, prediction=truth + noise / 2, label="y")).metrics
    assert found["rmse"] == pytest.approx(metrics.root_mean_squared_error(truth, truth + noise / 2))
    assert found["mae"] == pytest.approx(metrics.mean_absolute_error(truth, truth + noise / 2))
    assert found["r2"] == pytest.approx(metrics.r2_score(truth, truth + noise / 2))
    assert found["baseline_rmse"] == pytest.approx(truth.std())


@pytest.mark.parametrize("right", [30, 40])
def test_the_interval_of_accuracy_is_wilsons(right):
    rows = table(y=["a", "b"] * 20, prediction=(["a", "b"] * 20)[:right] + (["b", "a"] * 20)[right:], label="y")
    found = kt.performance(rows).metrics
    assert (found["accuracy_low"], found["accuracy_high"]) == pytest.approx(
        proportion_confint(right, 40, method="wilson")
    )


def test_the_confusion_matrix_has_predictions_as_rows_and_the_rarer_class_is_positive():
    score = kt.performance(table(y=list("aaab"), prediction=list("abbb"), label="y"))
    assert score.tables["Confusion matrix"].to_dicts() == [
        {"predicted": "a", "true a": 1, "true b": 0},
        {"predicted": "b", "true a": 2, "true b": 1},
    ]
    assert score.metrics["positive"] == "b"
    assert kt.performance(table(y=list("ab"), prediction=list("ab"), label="y")).metrics["positive"] == "b"


def test_a_score_on_training_rows_says_that_it_is_optimistic_even_after_saving():
    def is_optimistic(model, rows):
        return any("optimistic" in finding for finding in kt.performance(kt.apply(model, rows)).findings)

    train, test = kt.split(mixed())
    kt.write(kt.baseline(train), "model.kutna")
    for model in (kt.baseline(train), kt.read_model("model.kutna")):
        assert is_optimistic(model, train)
        assert is_optimistic(model, mixed())
        assert not is_optimistic(model, test)
        assert not is_optimistic(model, mixed(seed=1))


def test_a_few_groups_never_narrow_an_interval():
    random = np.random.default_rng(0)
    columns = {"y": random.normal(size=60), "prediction": random.normal(size=60), "label": "y"}
    alone = kt.performance(table(**columns)).metrics
    for groups in (1, 2, 3):
        grouped = kt.performance(table(**columns, g=np.arange(60) % groups, roles={"g": "group"})).metrics
        assert grouped["mae_low"] <= alone["mae_low"] < alone["mae_high"] <= grouped["mae_high"]


def test_rows_of_no_weight_add_no_certainty_and_are_counted():
    columns = {"y": ["a", "b"] * 10, "prediction": ["a", "b"] * 10, "w": [1] * 4 + [0] * 16}
    score = kt.performance(table(**columns, label="y", roles={"w": "weight"}))
    assert score.metrics["accuracy_low"] == pytest.approx(proportion_confint(4, 4, method="wilson")[0])
    assert "Each row counts by its weight, which is zero for 16 of them." in score.findings


def test_one_error_is_given_no_interval():
    assert "likely" not in kt.performance(table(y=[1.5], prediction=[2.0], label="y")).findings[0]


def test_errors_that_linger_in_time_widen_the_interval_enough():
    def holds(seed, role):
        errors = lfilter([0.6], [1, -0.8], np.random.default_rng(seed).normal(size=500))[100:]
        frame = pl.DataFrame({"y": errors, "prediction": 0.0, "day": range(400)})
        metrics = kt.performance(kt.read(frame, label="y", roles={"day": role})).metrics
        return metrics["rmse_low"] < 1 < metrics["rmse_high"]

    ordered, careless = (np.mean([holds(seed, role) for seed in range(80)]) for role in ("order", "meta"))
    assert careless < 0.8 < 0.87 < ordered

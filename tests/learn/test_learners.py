import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from support import mixed, table

import kutna as kt


def on_amount(rows):
    return kt.set_role(rows, {"amount": "label"})


CONTRACT = {
    "knn": [kt.knn, lambda t: kt.knn(on_amount(t), metric="gower", weighting="distance")],
    "svm": [kt.svm, lambda t: kt.svm(on_amount(t), kernel="linear")],
    "neural_net": [lambda t: kt.neural_net(t, [4], epochs=5), lambda t: kt.neural_net(on_amount(t), [4], epochs=5)],
    "discriminant": [kt.discriminant, lambda t: kt.discriminant(t, method="quadratic")],
}
LEARNERS = [
    kt.decision_tree,
    kt.random_forest,
    kt.gradient_boosting,
    kt.logistic_regression,
    kt.naive_bayes,
    kt.knn,
    kt.svm,
    kt.neural_net,
    kt.discriminant,
]


def task(classes):
    """Training rows, their labels, and new rows, with columns of very different scales."""
    if classes:
        x, y = make_classification(300, 5, n_informative=4, n_redundant=0, n_classes=classes, random_state=classes)
    else:
        x, y = make_friedman1(300, 5, noise=0.5, random_state=0)
    x = x * [1, 10, 0.1, 5, 1] + 3
    return x[:200], y[:200], x[200:]


def output(learner, x, y, new, weights=None, **settings):
    frame = pl.DataFrame(x).with_columns(y=y)
    rows = (
        kt.read(frame, label="y")
        if weights is None
        else kt.read(frame.with_columns(w=weights), "y", roles={"w": "weight"})
    )
    scored = kt.apply(learner(rows, **settings), pl.DataFrame(new)).frame
    return scored["prediction"].to_numpy() if y.dtype.kind == "f" else scored[:, new.shape[1] + 1 :].to_numpy()


@pytest.mark.parametrize("classes", [2, 3])
def test_naive_bayes_equals_scikit_learn_with_weights(classes):
    (x, y, new), weights = task(classes), np.random.default_rng(0).integers(1, 4, 200)
    expected = GaussianNB(var_smoothing=0).fit(x, y, weights).predict_proba(new)
    np.testing.assert_allclose(output(kt.naive_bayes, x, y, new, weights), expected, atol=1e-10)
    codes, new_codes = np.abs(x).astype(int) % 3, np.abs(new).astype(int) % 3
    codes[:3], new_codes[:, 2] = np.arange(3)[:, None], 0
    expected = CategoricalNB(alpha=0.5).fit(codes, y, weights).predict_proba(new_codes)
    found = output(kt.naive_bayes, codes.astype(str), y, new_codes.astype(str), weights, smoothing=0.5)
    np.testing.assert_allclose(found, expected, atol=1e-10)


def test_naive_bayes_takes_no_evidence_from_a_gap():
    golf = kt.read("sample:golf")
    blank = kt.apply(kt.naive_bayes(golf), golf.frame.clear(1))
    assert blank["confidence(yes)"][0] == pytest.approx(9 / 14)


@pytest.mark.parametrize(("ours", "theirs"), [("equal", "uniform"), ("distance", "distance")])
def test_knn_equals_scikit_learn(ours, theirs):
    x, y, new = task(3)
    new[0] = x[0]
    expected = KNeighborsClassifier(7, weights=theirs, metric="manhattan").fit(x, y).predict_proba(new)
    np.testing.assert_allclose(output(kt.knn, x, y, new, k=7, weighting=ours, metric="manhattan"), expected, atol=1e-12)
    x, y, new = task(0)
    expected = KNeighborsRegressor(weights=theirs).fit(x, y).predict(new)
    np.testing.assert_allclose(output(kt.knn, x, y, new, weighting=ours), expected)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "polynomial", "sigmoid"])
@pytest.mark.parametrize("classes", [0, 2, 4])
def test_svm_equals_scikit_learn_on_standardised_columns(kernel, classes):
    x, y, new = task(classes)
    scaler, found = StandardScaler().fit(x), output(kt.svm, x, y, new, kernel=kernel)
    settings = {"kernel": kernel[:4] if kernel == "polynomial" else kernel, "coef0": int(kernel == "polynomial")}
    if classes:
        peer = SVC(break_ties=True, **settings).fit(scaler.transform(x), y)
        assert found.argmax(axis=1).tolist() == peer.predict(scaler.transform(new)).tolist()
    else:
        peer = SVR(**settings).fit(scaler.transform(x), (y - y.mean()) / y.std())
        np.testing.assert_allclose(found, peer.predict(scaler.transform(new)) * y.std() + y.mean(), atol=0.03)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("classes", "activation"), [(0, "tanh"), (2, "logistic"), (3, "relu")])
def test_neural_net_equals_scikit_learn_on_standardised_columns(classes, activation):
    x, y, new = task(classes)
    scaler, settings = StandardScaler().fit(x), {"activation": activation, "max_iter": 30, "random_state": 0}
    found = output(kt.neural_net, x, y, new, hidden=[6, 3], activation=activation, epochs=30)
    if classes:
        peer = MLPClassifier(hidden_layer_sizes=(6, 3), **settings).fit(scaler.transform(x), y)
        expected = peer.predict_proba(scaler.transform(new))
    else:
        peer = MLPRegressor(hidden_layer_sizes=(6, 3), **settings).fit(scaler.transform(x), (y - y.mean()) / y.std())
        expected = peer.predict(scaler.transform(new)) * y.std() + y.mean()
    np.testing.assert_allclose(found, expected, atol=1e-8)


def test_a_neural_net_that_settles_stops_early():
    assert kt.neural_net(kt.read("sample:iris"), learning_rate=0.05, epochs=2000).metrics["epochs"] < 2000


def test_discriminant_equals_scikit_learn_and_ignores_a_copied_column():
    x, y, new = task(3)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(x, y).predict_proba(new)
    np.testing.assert_allclose(output(kt.discriminant, x, y, new), expected, atol=1e-9)
    np.testing.assert_allclose(
        output(kt.discriminant, x[:, [*range(5), 0]], y, new[:, [*range(5), 0]]), expected, atol=1e-6
    )
    expected = QuadraticDiscriminantAnalysis().fit(x, y).predict_proba(new)
    np.testing.assert_allclose(output(kt.discriminant, x, y, new, method="quadratic"), expected, atol=0.02)


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_takes_mixed_columns_with_gaps_and_heeds_weights(learner):
    frame = mixed(200).frame.with_columns(pl.col("gappy", "whole") / 20)
    scored = kt.apply(
        learner(kt.read(frame, label="outcome")), mixed(200, seed=1).frame.with_columns(pl.col("gappy", "whole") / 20)
    )
    assert kt.performance(scored).metrics["auc"] > 0.7

    x = np.random.default_rng(0).normal(size=300).round(1)
    tilted = table(x=x, y=["a", "b"] * 150, w=[1, 12] * 150, label="y", roles={"w": "weight"})
    assert (kt.apply(learner(tilted), table(x=x[:100] / 2 + 0.001))["prediction"] == "b").mean() > 0.8


def test_knn_says_when_one_column_decides_the_distances():
    wine = kt.read("sample:wine")
    assert "'proline' dominates" in kt.knn(wine).findings[1]
    assert "dominates" not in " ".join(kt.knn(kt.normalize(wine)).findings)

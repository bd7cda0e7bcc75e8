import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor, BaggingClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support import mixed, table

import kutna as kt


def stump(rows, depth=1):
    return kt.decision_tree(rows, criterion="gini", max_depth=depth, prune=False, min_leaf=1)


def on_amount(rows):
    return kt.normalize(kt.set_role(rows, {"amount": "label"}), "amount")


CONTRACT = {
    "bagging": [lambda t: kt.bagging(stump(t), rounds=3), lambda t: kt.bagging(kt.adaboost(stump(t), 2), rounds=2)],
    "adaboost": [lambda t: kt.adaboost(stump(t), rounds=3), lambda t: kt.adaboost(stump(on_amount(t)), rounds=3)],
    "vote": lambda t: kt.vote(stump(kt.select(t, "x")), stump(kt.normalize(t)), method="majority"),
    "stack": lambda t: kt.stack(stump(on_amount(t)), kt.baseline(kt.set_role(t, {"amount": "label"})), folds=2),
}


def labelled(x, y):
    return kt.read(pl.DataFrame(x).with_columns(y=y), label="y")


@pytest.mark.parametrize("classes", [2, 3])
def test_adaboost_equals_scikit_learn_round_by_round(classes):
    x, y = make_classification(300, 6, n_informative=4, n_classes=classes, random_state=0)
    ours = kt.adaboost(stump(labelled(x, y)), rounds=12, learning_rate=0.8)
    peer = AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=12, learning_rate=0.8).fit(x, y)
    np.testing.assert_allclose(ours.frame["error"], peer.estimator_errors_)
    np.testing.assert_allclose(ours.frame["weight"], peer.estimator_weights_)
    assert kt.apply(ours, labelled(x, y))["prediction"].cast(int).to_list() == peer.predict(x).tolist()


def test_adaboost_of_numbers_and_bagging_are_as_good_as_scikit_learn():
    x, y = make_friedman1(1200, 6, noise=1, random_state=0)
    boosted = kt.adaboost(stump(labelled(x[:600], y[:600]), depth=3), rounds=30)
    peer = AdaBoostRegressor(DecisionTreeRegressor(max_depth=3), n_estimators=30, random_state=0).fit(x[:600], y[:600])
    assert (
        kt.performance(kt.apply(boosted, labelled(x[600:], y[600:]))).metrics["r2"]
        > peer.score(x[600:], y[600:]) - 0.04
    )

    y = y > np.median(y)
    bagged = kt.bagging(stump(labelled(x[:600], y[:600]), depth=None), rounds=25)
    peer = BaggingClassifier(n_estimators=25, random_state=0).fit(x[:600], y[:600])
    accuracy = kt.performance(kt.apply(bagged, labelled(x[600:], y[600:]))).metrics["accuracy"]
    assert accuracy == pytest.approx(peer.score(x[600:], y[600:]), abs=0.025)


def test_adaboost_multiplies_the_weight_role():
    frame = mixed().frame.select("x", "whole", "outcome", w=np.random.default_rng(0).integers(1, 4, 80))
    weighted = kt.adaboost(stump(kt.read(frame, label="outcome", roles={"w": "weight"})), rounds=5)
    repeated = kt.adaboost(
        stump(kt.read(frame[np.repeat(np.arange(80), frame["w"])].drop("w"), label="outcome")), rounds=5
    )
    np.testing.assert_allclose(weighted.frame["error"], repeated.frame["error"])


def test_adaboost_stops_at_a_perfect_fit():
    boosted = kt.adaboost(stump(table(x=range(6), y=list("aaabbb"), label="y")))
    assert boosted.metrics["rounds"] == 1
    assert "made no error" in boosted.findings[1]


def test_a_vote_is_the_weighted_mean_of_members_with_their_own_steps_and_label_scales():
    rows, new = mixed(label="amount"), mixed(seed=1).frame.drop("amount")
    members = [
        kt.linear_regression(kt.normalize(kt.select(rows, "x"), "amount")),
        kt.decision_tree(kt.encode(rows)),
    ]
    alone = [kt.apply(member, new)["prediction"].to_numpy() for member in members]
    for order, weights in (([0, 1], [1, 3]), ([1, 0], [3, 1])):
        combined = kt.vote(*(members[index] for index in order), weights=weights)
        np.testing.assert_allclose(kt.apply(combined, new)["prediction"], 0.25 * alone[0] + 0.75 * alone[1])
        with pytest.raises(kt.KutnaError, match="needs the column 'whole'"):
            kt.apply(combined, new.drop("whole"))


def test_a_majority_counts_classes_not_confidences():
    rows = mixed()
    members = [stump(kt.select(rows, name)) for name in ("x", "whole", "gappy")]
    yes = sum((kt.apply(member, rows)["prediction"] == "yes").cast(int) for member in members)
    assert kt.apply(kt.vote(*members, method="majority"), rows)["confidence(yes)"].to_list() == pytest.approx(
        list(yes / 3)
    )


def test_stacking_adds_up_partial_models_and_ignores_one_that_memorises():
    a, b, junk, error = np.random.default_rng(0).normal(size=(4, 300))
    rows = table(a=a, b=b, junk=junk, y=5 + a + b + error / 10, label="y")
    parts = [kt.linear_regression(kt.select(rows, name)) for name in "ab"]
    stacked = kt.stack(*parts, stump(kt.select(rows, "junk"), depth=None))
    assert stacked.metrics["weights"] == pytest.approx([1, 1, 0], abs=0.12)
    assert kt.cross_validate(stacked, folds=3).metrics["r2"] > 0.97


def test_every_member_is_refitted_in_validation():
    random = np.random.default_rng(0)
    rows = labelled(random.normal(size=(120, 300)), np.arange(120) % 2)
    members = [kt.baseline(rows), kt.logistic_regression(kt.select_features(rows, k=20)), stump(rows, depth=None)]
    for model in (kt.vote(*members), kt.bagging(members[1], rounds=3), kt.best_of(*members, folds=2)):
        assert kt.cross_validate(model, folds=4).metrics["accuracy"] < 0.63


def test_ensembles_nest():
    rows = kt.normalize(mixed(150))
    tuned = kt.tune(stump(rows), grid={"max_depth": [1, 2]}, folds=2)
    nested = kt.bagging(kt.vote(tuned, kt.logistic_regression(rows)), rounds=3)
    assert len({state.members[1].state.levels[1] for state in nested.state.states}) == 3
    assert kt.cross_validate(nested, folds=2).metrics["auc"] > 0.8


def test_members_with_their_own_steps_are_repeated_on_the_same_draws():
    rows, new = kt.select(mixed(label="amount"), drop="outcome"), mixed(seed=1, label="amount")

    def members(rows):
        return kt.knn(kt.normalize(rows)), kt.linear_regression(kt.select_features(rows, k=2))

    def predicted(model):
        return kt.apply(model, new)["prediction"].to_numpy()

    each = [predicted(kt.bagging(member, 3)) for member in members(rows)]
    bagged = kt.bagging(kt.vote(*members(rows)), 3)
    kt.write(bagged, "bagged.kutna")
    np.testing.assert_allclose(predicted(kt.read_model("bagged.kutna")), np.mean(each, axis=0))
    assert kt.cross_validate(kt.bagging(kt.stack(*members(rows), folds=2), 2), folds=2).metrics["r2"] > 0.5

    # Rescaling leaves a regression as it is, so only lost round weights could tell these apart.
    line, scaled = kt.linear_regression(rows), kt.linear_regression(kt.normalize(rows))
    np.testing.assert_allclose(predicted(kt.adaboost(kt.vote(line, scaled), 3)), predicted(kt.adaboost(line, 3)))
    with pytest.raises(kt.KutnaError, match="on the same real rows"):
        kt.bagging(kt.vote(line, kt.linear_regression(kt.remove_outliers(rows))))

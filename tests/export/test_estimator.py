"""`to_sklearn`, held to scikit-learn's own checks and to its counterparts there."""

import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.datasets import load_diabetes, load_wine
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator
from support import mixed, mixed_frame, table

import kutna as kt

BOOTSTRAP = {
    "check_sample_weight_equivalence_on_dense_data": "Weighted rows and repeated rows give other random draws.",
}


def line(**settings):
    return kt.linear_regression(kt.normalize(table(label="y", x=[1, 2, 4], y=[1.5, 2, 3]), divisor="n"), **settings)


def parts(label="outcome", rows=80, seed=0):
    frame = mixed_frame(rows, seed)
    return frame.drop(label), frame[label]


@pytest.mark.parametrize(
    ("make", "exempt"),
    [
        pytest.param(lambda: kt.naive_bayes(kt.replace_missing(mixed())), {}, id="naive_bayes"),
        pytest.param(lambda: kt.decision_tree(mixed()), {}, id="decision_tree"),
        pytest.param(line, {}, id="linear_regression"),
        pytest.param(lambda: kt.random_forest(mixed(label="amount"), 10), BOOTSTRAP, id="random_forest"),
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_own_checks(make, exempt):
    estimator = kt.to_sklearn(make())
    results = check_estimator(estimator, expected_failed_checks=exempt)
    assert len(results) > 40
    assert {result["check_name"] for result in results if result["status"] == "xfail"} == set(exempt)
    check_dataframe_column_names_consistency("Kutna", estimator)


@pytest.mark.parametrize("form", [lambda x: x, pl.DataFrame.to_pandas, lambda x: x.rows(), lambda x: x[:, ::-1]])
@pytest.mark.parametrize("label", ["outcome", "amount", "flag", "size"])
def test_it_predicts_at_once_as_apply_does(label, form):
    model = kt.random_forest(kt.normalize(mixed(label=label)), 5)
    estimator, (new, _) = kt.to_sklearn(model), parts(label, seed=1)
    scored = kt.apply(model, new)
    assert is_regressor(estimator) if label == "amount" else is_classifier(estimator)
    assert estimator.predict(form(new)).tolist() == scored["prediction"].to_list()
    if label != "amount":
        names = [f"confidence({level})" for level in estimator.classes_]
        assert (estimator.predict_proba(form(new)) == np.column_stack([scored[name] for name in names])).all()


@pytest.mark.parametrize("form", [lambda x: x, lambda x: x.to_pandas().set_axis(list(map(str, range(80)))), np.array])
def test_fit_gives_what_the_steps_give_on_those_rows(form):
    def steps(frame):
        rows = kt.read(frame, roles={"gappy": "meta"}, types={"whole": "nominal"})
        rows = kt.select(kt.set_role(rows, {"outcome": "label"}), drop=["amount", "day"])
        return kt.logistic_regression(kt.normalize(kt.derive(kt.replace_missing(rows), {"square": "x * x"})))

    (x, y), (new, _) = parts(seed=1), parts(seed=2)
    fitted = kt.to_sklearn(steps(mixed_frame())).fit(form(x), y)
    expected = kt.apply(steps(mixed_frame(seed=1)), new)["confidence(yes)"]
    np.testing.assert_allclose(fitted.predict_proba(form(new))[:, 1], expected)


def test_a_search_equals_scikit_learns_own():
    x, y = load_diabetes(return_X_y=True)
    values = np.array([0.1, 30, 1000])
    ours = GridSearchCV(kt.to_sklearn(line()), {"linear_regression__ridge": values}, cv=3).fit(x, y)
    theirs = GridSearchCV(make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": values}, cv=3).fit(x, y)
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    np.testing.assert_allclose(ours.predict(x), theirs.predict(x))


def test_in_a_pipeline_with_weights():
    x, y = load_diabetes(return_X_y=True)
    weights = np.random.default_rng(0).random(len(y))
    ours = make_pipeline(PCA(4), kt.to_sklearn(line())).fit(x, y, kutnaregressor__sample_weight=weights)
    theirs = make_pipeline(PCA(4), LinearRegression()).fit(x, y, linearregression__sample_weight=weights)
    np.testing.assert_allclose(ours.predict(x), theirs.predict(x))


def test_sample_weights_multiply_a_weight_column():
    frame = pl.DataFrame({"x": [1.0, 2, 3, 4], "w": [1, 2, 1, 3], "y": [1.5, 4, 2, 8]})
    estimator = kt.to_sklearn(kt.linear_regression(kt.set_role(kt.read(frame, "y"), {"w": "weight"})))
    theirs = LinearRegression().fit(frame[["x"]], frame["y"], [5, 2, 2, 3])
    estimator.fit(frame.drop("y"), frame["y"], [5, 1, 2, 1])
    np.testing.assert_allclose(estimator.predict(frame.drop("y")), theirs.predict(frame[["x"]]))


def test_weights_are_never_lost_in_silence():
    model = kt.naive_bayes(kt.set_role(kt.derive(mixed(), {"w": "whole + 1"}), {"w": "weight"}))
    with pytest.raises(kt.KutnaError, match="sample_weight would be lost"):
        kt.to_sklearn(model).fit(*parts(), sample_weight=np.ones(80))


@pytest.mark.parametrize(
    "classes",
    [np.array([10, 2, -1], np.int16), np.array([3.0, 1.0, 20.0]), np.array(["Yes", "yes ", "?"]), np.arange(3) > 0],
)
def test_classes_keep_their_own_type(classes):
    x, codes = load_wine(return_X_y=True)
    estimator = kt.to_sklearn(kt.naive_bayes(mixed())).fit(x, classes[codes])
    predicted = estimator.predict(x)
    assert predicted.dtype == estimator.classes_.dtype == classes.dtype
    assert np.mean(predicted == classes[codes]) > 0.95
    assert (estimator.classes_[estimator.predict_proba(x).argmax(axis=1)] == predicted).all()


def test_parameters_are_the_settings_of_each_step():
    estimator = kt.to_sklearn(kt.decision_tree(kt.normalize(mixed()).named("scale"), max_depth=3))
    changed = clone(estimator).set_params(decision_tree__max_depth=1, scale__method="robust")
    assert [own.get_params()["decision_tree__max_depth"] for own in (estimator, clone(changed))] == [3, 1]
    assert estimator.get_params()["scale__method"] == "z_score"
    with pytest.raises(NotFittedError):
        changed.predict(parts()[0])
    assert changed.fit(*parts()).model_.process.steps["scale"].settings == {"method": "robust"}
    with pytest.raises(ValueError, match="Did you mean 'decision_tree__max_depth'"):
        changed.set_params(decision_tree__maxdepth=1)
    with pytest.raises(kt.KutnaError, match="max_depth cannot be -1"):
        changed.set_params(decision_tree__max_depth=-1).fit(*parts())


def test_nothing_is_learned_from_test_rows():
    random = np.random.default_rng(0)
    x, y = pl.DataFrame(random.normal(size=(60, 400))), np.arange(60) % 2
    model = kt.naive_bayes(kt.select_features(kt.read(x.with_columns(y=y), "y"), k=15).frozen())
    assert kt.to_sklearn(model).score(x, y.astype(str)) > 0.75
    # The label among the columns is no feature either.
    assert cross_val_score(kt.to_sklearn(model), x.with_columns(y=y), y, cv=3).mean() < 0.65


def test_a_feature_may_be_named_like_the_label():
    frame = pl.DataFrame({"Y": [1.0, 2, 3, 4], "y": [2.5, 4.5, 6.5, 8.5]})
    estimator = kt.to_sklearn(kt.linear_regression(kt.read(frame, "y"))).fit(frame[["Y"]], frame["y"])
    np.testing.assert_allclose(estimator.predict(frame[["Y"]]), frame["y"])


def test_a_label_that_a_step_declares_a_class():
    x, y = load_wine(return_X_y=True)
    rows = kt.set_type(kt.read(pl.DataFrame(x).with_columns(y=y), "y", types={"y": "integer"}), {"y": "nominal"})
    assert kt.to_sklearn(kt.naive_bayes(rows)).fit(x[::2], y[::2]).score(x[1::2], y[1::2]) > 0.9


def test_text():
    x, y = pl.DataFrame({"note": ["a fine day", "a poor meal", "fine wine", "poor service"]}), [1, 0, 1, 0]
    model = kt.naive_bayes(kt.vectorize(kt.tokenize(kt.read(x.with_columns(y=pl.Series(y)), "y"), "note")))
    assert kt.to_sklearn(model).fit(x, y).predict(pl.DataFrame({"note": ["so poor", "so fine"]})).tolist() == [0, 1]


def test_a_split_is_passed_over_and_a_reshape_is_the_start():
    rows = kt.append(mixed(label="amount"), mixed(seed=3, label="amount"))
    estimator = kt.to_sklearn(kt.linear_regression(kt.split(kt.normalize(rows)).train))
    expected = kt.apply(kt.linear_regression(mixed(seed=1, label="amount")), mixed(label="amount"))["prediction"]
    assert {name.partition("__")[0] for name in estimator.get_params()} == {"recipe", "normalize", "linear_regression"}
    np.testing.assert_allclose(estimator.fit(*parts("amount", seed=1)).predict(parts("amount")[0]), expected)


def test_models_made_of_models():
    rows = kt.normalize(mixed())
    tuned = kt.tune(kt.decision_tree(kt.apply(kt.pca(rows), rows)), grid={"max_depth": [1, 2]}, folds=2)
    estimator = kt.to_sklearn(kt.vote(tuned, kt.naive_bayes(rows)))
    x, y = parts(rows=120, seed=1)
    assert np.mean(cross_val_predict(estimator, x, y, cv=KFold(2)) == y.to_numpy()) > 0.7


def test_a_pickle_holds_the_fit_and_the_steps_but_no_rows():
    estimator, (x, y) = kt.to_sklearn(kt.naive_bayes(kt.normalize(mixed(20_000)))), parts(seed=1)
    content = pickle.dumps(estimator)
    assert len(content) < 20_000
    assert (pickle.loads(content).predict_proba(x) == estimator.predict_proba(x)).all()
    assert (pickle.loads(content).fit(x, y).predict_proba(x) == estimator.fit(x, y).predict_proba(x)).all()


def from_a_file():
    kt.write(kt.naive_bayes(mixed()), "model.kutna")
    return kt.read_model("model.kutna")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (from_a_file, "read from a file"),
        (lambda: kt.naive_bayes(kt.map_values(mixed(), "outcome", mapping={"no": "nay"})), "'map_values' makes the"),
        (lambda: kt.naive_bayes(kt.apply(kt.pca(mixed()), mixed())), "by another way"),
    ],
)
def test_steps_that_cannot_run_again_still_predict(make, message):
    model, (x, y) = make(), parts()
    assert kt.to_sklearn(model).predict(x).tolist() == kt.apply(model, x)["prediction"].to_list()
    with pytest.raises(kt.KutnaError, match=message):
        kt.to_sklearn(model).fit(x, y)


def test_only_a_predictor_converts():
    with pytest.raises(kt.KutnaError, match="does not predict a label"):
        kt.to_sklearn(kt.kmeans(mixed()))
    with pytest.raises(kt.KutnaError, match="needs a model, not a Table"):
        kt.to_sklearn(mixed())

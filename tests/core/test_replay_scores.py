"""Scores that replay must give: chance on random labels, and scikit-learn's on the same folds."""

import numpy as np
import polars as pl
import pytest

import kutna as kt


def noise(rows, columns, share=0.5):
    """Random labels, numbers, and a category of about two rows each."""
    random = np.random.default_rng(0)
    frame = pl.from_numpy(random.normal(size=(rows, columns))).with_columns(
        town=pl.Series(random.integers(rows // 2, size=rows)).cast(pl.String) + "t",
        y=pl.Series(np.where(random.permutation(rows) < share * rows, "yes", "no")),
    )
    return kt.read(frame, label="y")


def selected():
    return kt.select_features(kt.select(noise(100, 2000), drop="town"), k=20, method="correlation")


def oversampled():
    return kt.balance(kt.select(noise(300, 8, 0.2), drop="town"))


def smoted():
    return kt.balance(kt.select(noise(300, 8, 0.2), drop="town"), method="smote")


def target_encoded():
    return kt.encode(noise(300, 1), method="target", smoothing=0)


def mean_derived():
    return kt.select(kt.derive(noise(300, 1), formulas={"mean": "avg(y = 'yes') OVER (PARTITION BY town)"}), "mean")


def mean_joined_back():
    means = kt.aggregate(noise(300, 1), by="town", values={"mean": "avg(y = 'yes')"})
    return kt.select(kt.join(noise(300, 1), means, on="town"), "mean")


@pytest.mark.parametrize("prepare", [selected, oversampled, smoted, target_encoded, mean_derived, mean_joined_back])
def test_random_labels_score_at_chance(prepare):
    def auc(rows):
        model = kt.logistic_regression(rows) if prepare is selected else kt.random_forest(rows, trees=20)
        return kt.cross_validate(model, folds=5).metrics["auc"]

    prepared = prepare()
    assert auc(prepared) == pytest.approx(0.5, abs=0.13)
    # The same table with its history forgotten is what other tools validate. Target encoding is cross-fitted.
    if prepare is not target_encoded:
        assert auc(kt.read(prepared.frame, label="y")) > 0.8


def test_a_chain_equals_the_same_pipeline_in_scikit_learn():
    from sklearn import decomposition, feature_selection, impute, linear_model, model_selection, pipeline, preprocessing

    random = np.random.default_rng(1)
    x = random.normal(size=(120, 12)) * random.uniform(1, 50, 12)
    y = (x / x.std(axis=0))[:, :8].sum(axis=1) + random.normal(size=120)
    x[random.random(x.shape) < 0.1] = np.nan
    rows = kt.add_id(kt.read(pl.from_numpy(x).with_columns(y=y), label="y"))

    best = kt.select_features(kt.normalize(kt.replace_missing(rows), method="min_max"), k=6, method="correlation")
    scores = kt.apply(kt.pca(best, components=3, matrix="covariance"), best)
    ours = kt.cross_validate(kt.linear_regression(scores), folds=5).predictions.frame.sort("id")

    theirs = pipeline.make_pipeline(
        impute.SimpleImputer(),
        preprocessing.MinMaxScaler(),
        feature_selection.SelectKBest(feature_selection.f_regression, k=6),
        decomposition.PCA(3),
        linear_model.LinearRegression(),
    )
    expected = model_selection.cross_val_predict(theirs, x, y, cv=model_selection.PredefinedSplit(ours["fold"]))
    np.testing.assert_allclose(ours["prediction"], expected, atol=1e-9)

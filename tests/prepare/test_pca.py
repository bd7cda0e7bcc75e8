import numpy as np
import polars as pl
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import mixed, table

import kutna as kt

CONTRACT = {"pca": [kt.pca, lambda t: kt.pca(kt.encode(t), components=0.8, matrix="covariance")]}


def correlated(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, columns)) @ random.normal(size=(columns, columns)) + 5


def scores(rows, **settings):
    return kt.apply(kt.pca(rows, **settings), rows).frame.select("^pc_.*$").to_numpy()


def test_wine():
    model = kt.pca(kt.read("sample:wine"))
    assert model.frame["variance"][:3].to_list() == pytest.approx([4.7059, 2.4970, 1.4461], abs=5e-5)
    assert model.frame["cumulative"][-1] == pytest.approx(1)
    assert model.findings[0] == "The first 10 components hold 96% of the variance of 13 columns. All 13 were kept."
    assert len(model.charts) == 2


def test_points_on_a_line():
    model = kt.pca(table(a=[1, 2, 6], b=[2, 4, 12]), matrix="covariance")
    assert model.tables["Loadings"]["pc_1"].to_list() == pytest.approx([0.447, 0.894], abs=5e-4)
    assert model.frame["share"].to_list() == pytest.approx([1])


@pytest.mark.parametrize("rows", [table(a=[4] * 3, b=[7] * 3), table(a=[0.1] * 2, b=[0.7] * 2, c=[0.3] * 2)])
def test_nothing_varies(rows):
    with pytest.raises(kt.KutnaError, match="Nothing varies"):
        kt.pca(rows)


@pytest.mark.parametrize("shape", [(200, 6), (8, 30)])
@pytest.mark.parametrize("matrix", ["correlation", "covariance"])
def test_equals_scikit_learn(shape, matrix):
    values = correlated(*shape)
    given = values / values.std(axis=0, ddof=1) if matrix == "correlation" else values
    reference = PCA(4, svd_solver="full").fit(given)
    model = kt.pca(kt.read(values), components=4, matrix=matrix)
    np.testing.assert_allclose(model.frame["variance"], reference.explained_variance_)
    np.testing.assert_allclose(model.frame["share"], reference.explained_variance_ratio_)
    np.testing.assert_allclose(
        scores(kt.read(values), components=4, matrix=matrix), reference.transform(given), atol=1e-9
    )


def test_a_small_spread_near_a_billion():
    large = 1e9 + correlated(100, 3) / 100
    np.testing.assert_allclose(*(kt.pca(kt.read(v)).frame["variance"] for v in (large, large - 1e9)), rtol=1e-11)


def test_a_share_of_the_variance_and_a_count():
    wine = kt.read("sample:wine")
    assert [kt.pca(wine, components=wanted).metrics["components"] for wanted in (0.5, 1, 1.0)] == [2, 1, 13]
    with pytest.raises(kt.KutnaError, match="13 columns cannot give 14 components"):
        kt.pca(wine, components=14)
    with pytest.raises(kt.KutnaError, match=r"no numeric column.*encode"):
        kt.pca(table(a=["x", "y"]))


@pytest.mark.parametrize("shape", [(50, 3), (5, 40)])
def test_weights_count_as_repeats_and_gaps_as_means(shape):
    values, repeats = correlated(*shape), np.random.default_rng(1).integers(1, 4, shape[0])
    values[0, 1] = np.nan
    weighted = kt.read(pl.from_numpy(values).with_columns(w=repeats), roles={"w": "weight"})
    repeated = kt.replace_missing(kt.read(np.repeat(values, repeats, axis=0)))
    np.testing.assert_allclose(np.repeat(scores(weighted), repeats, axis=0), scores(repeated), atol=1e-9)


def test_scores_replace_only_the_numeric_features():
    rows = mixed()
    assert kt.apply(kt.pca(rows, components=2), rows).frame.columns == [
        *("colour", "size", "flag", "day", "outcome"),
        *("pc_1", "pc_2"),
    ]


def test_validation_refits_it_in_each_fold_as_a_scikit_learn_pipeline_does():
    values = correlated(90, 7)
    x, y = values[:, :-1], values[:, -1]
    rows = kt.read(values, label="column_7")
    model = kt.linear_regression(kt.apply(kt.pca(rows, components=3), rows))
    pipeline = make_pipeline(StandardScaler(), PCA(3), LinearRegression())
    errors = [
        pipeline.fit(np.delete(x, test, axis=0), np.delete(y, test)).predict(x[test]) - y[test]
        for test in np.split(np.arange(90), 3)
    ]
    found = kt.cross_validate(model, folds=3, sampling="linear").metrics["rmse"]
    assert found == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    kt.write(model, "model.kutna")
    predicted = kt.apply(kt.read_model("model.kutna"), kt.read(x[:5])).frame["prediction"]
    np.testing.assert_allclose(predicted, pipeline.fit(x, y).predict(x[:5]))


def test_components_of_earlier_scores_take_their_names():
    iris = kt.read("sample:iris")
    scores = kt.apply(kt.pca(iris, components=3), iris)
    model = kt.pca(scores, components=2, matrix="covariance")
    again = kt.apply(model, iris)
    assert again.frame.columns == ["species", "pc_1", "pc_2"]
    np.testing.assert_allclose(again["pc_2"], scores["pc_2"], atol=1e-9)
    assert kt.apply(model, scores).frame.equals(again.frame)

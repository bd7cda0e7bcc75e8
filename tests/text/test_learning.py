"""Vector columns in the learners and clusterings, on the screen and in files."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.svm import LinearSVC
from text_support import THEMES, dense, documents, themed, themed_frame

import kutna as kt
from kutna.core.vectors import Vector
from kutna.learn import terms
from kutna.learn.trees import boosting
from kutna.stats import space

CLASSIFIERS = {
    "logistic": kt.logistic_regression,
    "bayes": kt.naive_bayes,
    "linear svm": lambda table: kt.svm(table, kernel="linear"),
    "rbf svm": kt.svm,
    "knn": lambda table: kt.knn(table, metric="cosine"),
    "manhattan knn": lambda table: kt.knn(table, metric="manhattan"),
    "boosting": lambda table: kt.gradient_boosting(table, 40, leaves=6),
    "tree": kt.decision_tree,
    "forest": lambda table: kt.random_forest(table, 20),
    "discriminant": kt.discriminant,
    "net": kt.neural_net,
}


def confidences(model, table):
    return kt.apply(model, table).frame.select(r"^confidence.*$").to_numpy()


def spread(vectors):
    """The same table with an ordinary column for each term."""
    columns = pl.DataFrame(dense(vectors), list(vectors.columns["note"].terms))
    return kt.read(vectors.frame.drop("note").hstack(columns), label=vectors.label())


@pytest.mark.parametrize("beside", [(), ("x",)])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_every_classifier_learns_from_the_terms_and_is_saved(name, beside):
    model = CLASSIFIERS[name](kt.vectorize(kt.normalize(themed(*beside, rows=180), method="min_max")))
    assert repr(model)
    model.chart_specs()
    kt.write(model, "model.kutna")
    loaded, new = kt.read_model("model.kutna"), themed_frame(30, seed=1)
    found = kt.apply(loaded, new).frame
    assert_frame_equal(found, kt.apply(model, new).frame)
    assert (found["prediction"] == new["theme"]).mean() > 0.8
    odd = kt.apply(loaded, documents(None, "", "unseen", x=[5.0] * 3)).frame
    assert odd["prediction"].n_unique() == 1
    assert len(kt.apply(loaded, new.clear())) == 0


@pytest.mark.parametrize("themes", [2, 3])
def test_linear_classifiers_equal_scikit_learn_beside_a_number(themes):
    table = kt.vectorize(themed("x", themes=themes))
    number, y = table["x"].to_numpy(), table["theme"]
    x = np.column_stack([(number - number.mean()) / number.std(), dense(table)])
    model, peer = kt.logistic_regression(table, ridge=0.5), LogisticRegression(C=2, tol=1e-9).fit(x, y)
    np.testing.assert_allclose(confidences(model, table), peer.predict_proba(x), atol=1e-4)
    assert any(f"'note[{word}]'" in model.findings[0] for word in THEMES["sky" if themes == 2 else "food"])

    found = kt.svm(table, kernel="linear").frame.filter(term="note[rain]")["coefficient"]
    place = 1 + table.columns["note"].terms.index("rain")
    np.testing.assert_allclose(found, LinearSVC(tol=1e-9).fit(x, y).coef_[:, place], atol=1e-3)


def test_naive_bayes_adds_multinomial_evidence_to_the_rest():
    table = kt.vectorize(themed("x"), weighting="count")
    number, y = table["x"].to_numpy()[:, None], table["theme"]
    joint = MultinomialNB(alpha=9).fit(dense(table), y).predict_proba(dense(table))
    joint *= GaussianNB().fit(number, y).predict_proba(number)
    found = confidences(kt.naive_bayes(table, smoothing=9), table)
    np.testing.assert_allclose(found, joint / joint.sum(axis=1, keepdims=True), rtol=1e-6)


@pytest.mark.parametrize("intercept", [True, False])
def test_ridge_equals_scikit_learn(intercept):
    table = kt.vectorize(themed("x", label="price"), weighting="count")
    x, model = np.column_stack([table["x"], dense(table)]), kt.linear_regression(table, ridge=2, intercept=intercept)
    peer = Ridge(2, fit_intercept=intercept).fit(x, table["price"])
    np.testing.assert_allclose(kt.apply(model, table)["prediction"], peer.predict(x), rtol=1e-6)
    assert model.frame["coefficient"][0] == pytest.approx(peer.intercept_, abs=1e-6)
    assert "note[cheese]" in model.frame["term"][:3]


@pytest.mark.parametrize("learner", [kt.linear_regression, kt.gradient_boosting, lambda t: kt.svm(t, kernel="linear")])
def test_numbers_are_predicted_from_terms(learner):
    model = learner(kt.vectorize(themed("x", label="price", rows=300), weighting="count"))
    assert kt.performance(kt.apply(model, themed("x", label="price", seed=1))).metrics["r2"] > 0.85


def test_boosting_predicts_the_same_in_blocks(monkeypatch):
    monkeypatch.setattr(boosting, "MOST_TERMS", 24)
    table = kt.vectorize(themed("x", rows=600))
    model = kt.gradient_boosting(table, 5)
    assert "it uses the 24 that say most" in model.findings[-1]
    whole = confidences(model, table)
    monkeypatch.setattr(boosting, "_CELLS_A_BLOCK", 1)
    np.testing.assert_array_equal(confidences(model, table), whole)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_knn_equals_brute_force(metric):
    table = kt.vectorize(themed("x", label="price"))
    x = np.column_stack([table["x"], dense(table)])
    expected = table["price"].to_numpy()[np.argsort(cdist(x, x, metric))[:, :4]].mean(axis=1)
    np.testing.assert_allclose(kt.apply(kt.knn(table, 4, metric=metric), table)["prediction"], expected)


def test_dense_learners_take_the_most_informative_terms_and_say_so(monkeypatch):
    monkeypatch.setattr(terms, "MOST_TERMS", 24)
    model = kt.random_forest(kt.vectorize(themed(rows=300)), 5)
    assert set(model.frame["column"]) == {word for words in THEMES.values() for word in words}
    assert "it uses the 24 that say most" in model.findings[-1]
    monkeypatch.setattr(terms, "MOST_TERMS", 1)
    assert kt.linear_regression(kt.vectorize(themed(label="price"))).frame["term"][1] == "cheese"


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sparse_kmeans_equals_dense_kmeans_and_names_the_terms(metric):
    table = kt.vectorize(themed(), weighting="count")
    model, peer = kt.kmeans(table, 3, metric=metric), kt.kmeans(spread(table), 3, metric=metric)
    assert model.metrics == pytest.approx(peer.metrics | {"iterations": model.metrics["iterations"]})
    assert_frame_equal(model.frame, peer.frame.select(model.frame.columns))
    leading = model.tables["Leading terms"].group_by("cluster").agg(pl.col("term").head(8))["term"]
    assert set(map(frozenset, leading)) == set(map(frozenset, THEMES.values()))
    assert "set apart from the rest by the terms" in model.findings[1]
    assert model.charts
    assert kt.cluster_quality(model).metrics == pytest.approx(kt.cluster_quality(peer).metrics)
    kt.write(model, "model.kutna")
    assert kt.apply(kt.read_model("model.kutna"), themed())["cluster"].equals(kt.apply(peer, spread(table))["cluster"])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_kmeans_takes_copies_and_empty_documents(metric):
    table = documents("a b", "a b", "", None, "c")
    clusters = kt.apply(kt.kmeans(kt.vectorize(table), 4, metric=metric), table)["cluster"].to_list()
    assert clusters[0] == clusters[1] != clusters[4]


def test_other_clusterings_take_a_small_vocabulary_and_refuse_a_large_one(monkeypatch):
    table = kt.vectorize(themed())
    assert kt.choose_k(table, max_k=4).metrics["k"] == 3
    assert kt.cluster_quality(kt.hierarchical(table, k=3)).metrics["adjusted_rand"] > 0.9
    monkeypatch.setattr(space, "MOST_DENSE_TERMS", 10)
    with pytest.raises(kt.KutnaError, match="Set max_terms"):
        kt.hierarchical(table, k=3)
    assert kt.cluster_quality(kt.apply(kt.kmeans(table), table)).metrics["adjusted_rand"] == 1


def test_text_that_is_not_vectorised_gets_the_remedy():
    with pytest.raises(kt.KutnaError, match="vectorize it first"):
        kt.naive_bayes(themed())


def test_the_matrix_shares_the_columns_memory():
    table = kt.vectorize(themed())
    first, second = (Vector.of(table, "note").matrix(table) for _ in range(2))
    assert np.shares_memory(first.data, second.data)
    assert np.shares_memory(first.indices, second.indices)


def test_vectors_and_tokens_survive_display_describe_and_parquet():
    tokens = kt.tokenize(documents("b a b", None, "", "ž"))
    vectors = kt.vectorize(tokens, weighting="count")
    assert "b 2, a 1" in repr(vectors)
    for table in (tokens, vectors):
        assert kt.describe(table).frame["distinct"][0] == 3
        kt.write(table, "table.parquet")
        for back in (kt.read("table.parquet"), kt.read(table)):
            assert_frame_equal(back.frame, table.frame)
            assert (back.types, back.columns["note"].terms) == (table.types, table.columns["note"].terms)


@pytest.mark.parametrize("name", ["bayes", "forest"])
def test_vectors_with_other_terms_are_matched_by_name(name):
    model = CLASSIFIERS[name](kt.read(kt.vectorize(themed()), label="theme"))
    new = kt.read(kt.vectorize(documents("aaa rain fog snow wind", "zzz soup salt oven bread")))
    assert kt.apply(model, new)["prediction"].to_list() == ["sky", "food"]


def test_product_reviews_cross_validate_to_80_percent(shared):
    reviews = kt.read(shared / "data" / "amazon_cells_labelled.txt", label="column_2")
    for learner in (kt.logistic_regression, kt.naive_bayes):
        assert kt.cross_validate(learner(kt.vectorize(kt.tokenize(reviews)))).metrics["accuracy"] >= 0.8

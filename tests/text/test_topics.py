import numpy as np
import pytest
from scipy.optimize import nnls
from sklearn.decomposition import LatentDirichletAllocation
from text_support import THEMES, dense, documents, themed

import kutna as kt

CONTRACT = {
    "topics": [lambda table: kt.topics(table, 2), lambda table: kt.topics(table, 2, method="lda", max_iterations=2)]
}


def shares(model, table):
    return kt.apply(model, table).frame.select("^topic_.*$").to_numpy()


@pytest.mark.parametrize("method", ["nmf", "lda"])
def test_finds_planted_themes(method):
    model = kt.topics(themed(), 3, method=method)
    leading = {frozenset(terms.split(", ")[:8]) for terms in model.frame["terms"]}
    assert leading == set(map(frozenset, THEMES.values()))
    new = kt.apply(model, documents("unseen", None, "rain and fog")).frame
    assert new["leading_topic"].is_null().to_list() == [True, True, False]
    assert new.select("^topic_.*$").sum_horizontal().to_list() == pytest.approx([0, 0, 1])


def test_nmf_shares_are_non_negative_least_squares():
    vectors = kt.vectorize(themed())
    model = kt.topics(vectors, 4)
    topics = model.state.weights / model.state.weights.sum(axis=1, keepdims=True)
    amounts = np.array([nnls(topics.T, row)[0] for row in dense(vectors)])
    np.testing.assert_allclose(shares(model, vectors), amounts / amounts.sum(axis=1, keepdims=True), atol=1e-6)


def test_lda_shares_equal_scikit_learns_less_the_prior():
    vectors = kt.vectorize(themed(), weighting="count")
    peer = LatentDirichletAllocation(3, max_iter=20, random_state=0).fit(dense(vectors))
    amounts = peer.transform(dense(vectors), normalize=False) - 1 / 3
    expected = np.sort(amounts / amounts.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(np.sort(shares(kt.topics(vectors, 3, method="lda"), vectors)), expected, atol=0.01)


def test_topics_are_features_that_are_refitted_in_each_fold():
    table = themed()
    model = kt.logistic_regression(kt.apply(kt.topics(table, 3), table))
    assert kt.cross_validate(model, folds=3).metrics["accuracy"] == 1


def test_too_few_documents_give_fewer_topics():
    model = kt.topics(documents("cats purr", "rain falls"))
    assert model.metrics["k"] == 2
    assert "too few" in model.findings[-1]

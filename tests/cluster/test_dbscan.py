import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score
from support import table

import kutna as kt

CONTRACT = {
    "dbscan": [kt.dbscan, lambda t: kt.dbscan(t, 0.2, metric="gower", min_points=3), lambda t: kt.dbscan(t, 1e-9)]
}


def clusters(model, rows):
    return kt.apply(model, rows).frame["cluster"].to_numpy()


def assert_as_scikit_learn(model, rows, theirs):
    ours, cores = clusters(model, rows), theirs.core_sample_indices_
    assert model.metrics["cores"] == len(cores)
    assert adjusted_rand_score(ours[cores], theirs.labels_[cores]) == 1
    assert np.array_equal(ours == -1, theirs.labels_ == -1)


@pytest.mark.parametrize(
    ("shape", "radius", "metric"),
    [
        ((4000, 2), 0.07, "euclidean"),
        ((4000, 2), 3, "euclidean"),
        ((700, 5), 1.6, "manhattan"),
        ((700, 1), 0.01, "chebyshev"),
        ((700, 3), 0.006, "cosine"),
    ],
)
def test_cores_and_noise_equal_scikit_learn(shape, radius, metric):
    points = np.random.default_rng(0).normal(size=shape)
    model = kt.dbscan(points, radius, metric=metric)
    assert_as_scikit_learn(model, points, DBSCAN(radius, metric=metric).fit(points))
    assert np.array_equal(np.bincount(clusters(model, points) + 1)[1:], model.state.sizes)


@pytest.mark.parametrize("seed", range(3))
def test_weights_and_ties_on_a_lattice_equal_scikit_learn(seed):
    random = np.random.default_rng(seed)
    points, weights = random.integers(0, 25, (300, 2)), random.choice([0.25, 1, 3], 300)
    rows = table(roles={"w": "weight"}, a=points[:, 0], b=points[:, 1], w=weights)
    assert_as_scikit_learn(kt.dbscan(rows, 1), rows, DBSCAN(1).fit(points, sample_weight=weights))


def test_a_border_row_joins_the_nearest_core_in_any_order():
    values = [0, 0.1, 0.2, 1, 1.9, 2.7, 3.5, 3.6, 3.7]
    for order in (values, values[::-1]):
        found = dict(zip(order, clusters(kt.dbscan(table(x=order), 1, min_points=4), table(x=order)), strict=True))
        assert found[1.9] == found[2.7] != found[1]


def test_the_chosen_radius_separates_two_moons():
    points, truth = make_moons(1000, noise=0.06, random_state=0)
    assert adjusted_rand_score(clusters(kt.dbscan(points), points), truth) > 0.9


def test_a_radius_that_connects_nothing_says_what_to_try():
    model = kt.dbscan(table(x=range(20)), 0.5)
    assert (model.metrics["k"], model.metrics["noise"]) == (0, 20)
    assert model.findings[1] == "This radius connects nothing. Try 2.5, or leave it unset."
    assert clusters(model, table(x=[3])).tolist() == [-1]


def test_texts_cluster_by_edit_distance():
    words = table(word=["cat", "cot", "cut", "house", "mouse", "louse", "zebra"])
    assert clusters(kt.dbscan(words, 1, min_points=3, metric="levenshtein"), words).tolist() == [0, 0, 0, 1, 1, 1, -1]


def test_copies_of_a_row_are_held_once():
    model = kt.dbscan(np.random.default_rng(0).integers(0, 3, (30_000, 2)), 0.5)
    assert (len(model.state.cores), model.metrics["cores"], model.metrics["k"]) == (9, 30_000, 9)

import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from support import table

import kutna as kt

CONTRACT = {"kmedoids": [kt.kmedoids, lambda t: kt.kmedoids(t, metric="gower", sample_size=30, restarts=2)]}


@pytest.mark.parametrize("k", [1, 2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_best_medoids_of_a_small_table(k, seed):
    points = np.random.default_rng(seed).normal(size=(14, 2))
    distances = cdist(points, points, "cityblock")
    least = min(distances[list(rows)].min(axis=0).sum() for rows in itertools.combinations(range(14), k))
    assert kt.kmedoids(points, k, metric="manhattan", restarts=10).metrics["cost"] == pytest.approx(least)


def test_no_single_swap_lowers_the_cost():
    points = np.random.default_rng(0).normal(size=(120, 3))
    model = kt.kmedoids(points, 6, restarts=1)
    distances, to_medoids = cdist(points, points), cdist(model.state.centres, points)
    for leaving in range(6):
        others = np.delete(to_medoids, leaving, axis=0).min(axis=0)
        assert np.minimum(distances, others).sum(axis=1).min() >= model.metrics["cost"] - 1e-9


def test_weights_count_as_repeats():
    assert kt.kmedoids(table(roles={"w": "weight"}, x=[0, 1, 9], w=[1, 1, 3]), 1).frame["x"].to_list() == [9]


def test_words_cluster_by_edit_distance():
    words = table(word=["kitten", "mitten", "mittens", "dog", "dig", "dogs"])
    model = kt.kmedoids(words, 2, metric="levenshtein")
    assert model.frame["word"].to_list() == ["mitten", "dog"]
    assert kt.apply(model, table(word=["smitten kitten", "do"])).frame["cluster"].to_list() == [0, 1]


def test_samples_come_close_to_the_whole_and_keep_a_tiny_far_group():
    points = make_blobs(1500, 3, centers=4, random_state=0)[0]
    points[-2:] += 1000
    whole, sampled = kt.kmedoids(points, 5), kt.kmedoids(points, 5, sample_size=200)
    assert sampled.metrics["cost"] < 1.05 * whole.metrics["cost"]
    assert "5 samples of 200 rows" in sampled.findings[1]


def test_more_clusters_than_distinct_rows():
    model = kt.kmedoids(table(x=[0, 0, 5, 5]), 3)
    assert model.frame["x"].to_list() == [0, 5]
    assert "only 2 distinct rows" in model.findings[1]

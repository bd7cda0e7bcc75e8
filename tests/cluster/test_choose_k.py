import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score
from support import mixed, table

import kutna as kt

CONTRACT = {
    "choose_k": [
        lambda t: kt.choose_k(t, max_k=3),
        lambda t: kt.choose_k(kt.kmedoids(t, metric="gower", restarts=1), max_k=2),
    ]
}
CLOUDS = {
    "uniform": lambda random, shape: random.random(shape),
    "round": lambda random, shape: random.normal(size=shape),
    "stretched": lambda random, shape: random.normal(size=shape) @ (np.eye(shape[1]) + 5),
    "skewed": lambda random, shape: random.lognormal(size=shape),
}


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize("shape", [(300, 2), (100, 8)])
def test_one_cloud_has_no_clear_groups(cloud, shape):
    result = kt.choose_k(CLOUDS[cloud](np.random.default_rng(0), shape), max_k=5)
    assert (result.metrics["k"], result.metrics["clear"]) == (1, False)
    assert result.findings[0].startswith("There are no clear groups.")


@pytest.mark.parametrize(
    ("centres", "sizes"),
    [
        ([[0], [6]], [150, 150]),
        ([[0, 0], [15, 0]], [380, 20]),
        ([[0, 0], [9, 0], [4, 8]], [10, 10, 10]),
        ([[0, 0], [8, 0], [30, 0], [30, 8]], [80] * 4),
        (8 * np.eye(5), [50] * 5),
    ],
)
def test_it_counts_separate_groups(centres, sizes):
    assert kt.choose_k(make_blobs(sizes, centers=centres, random_state=0)[0], max_k=6).metrics["k"] == len(sizes)


def test_the_frame_scores_each_k():
    points = make_blobs(200, centers=[[0, 0], [9, 0], [4, 8]], random_state=0)[0]
    result, model = kt.choose_k(points, max_k=5), kt.kmeans(points, 3)
    assert result.frame["k"].to_list() == [1, 2, 3, 4, 5]
    assert result.frame["inertia"][[0, 2]].to_list() == pytest.approx([200 * points.var(0).sum(), model.state.inertia])
    labels = kt.apply(model, points).frame["cluster"]
    assert result.metrics["silhouette"] == pytest.approx(silhouette_score(points, labels))
    assert (result.metrics["elbow"], result.metrics["stability"]) == (3, 1)


def test_a_clustering_is_rerun_with_its_own_metric():
    random = np.random.default_rng(0)
    directions = np.eye(3).repeat(40, axis=0) + random.normal(0, 0.05, (120, 3))
    model = kt.kmeans(directions * random.lognormal(0, 2, (120, 1)), metric="cosine", restarts=2)
    assert kt.choose_k(model, max_k=5).metrics["k"] == 3


def test_short_and_constant_tables():
    assert kt.choose_k(table(x=[1, 2, 3, 51, 52, 53])).metrics["k"] == 2
    assert "too few distinct rows" in kt.choose_k(table(x=[4, 4, 4])).findings[0]


def test_a_clustering_with_no_k_is_refused():
    with pytest.raises(kt.KutnaError, match="has no k that can be varied"):
        kt.choose_k(kt.dbscan(mixed()))


@pytest.mark.parametrize("seed", range(4))
def test_independent_categories_are_no_groups(seed):
    random = np.random.default_rng(seed)
    columns = {f"c{n}": random.choice(list("abc")[: 2 + n % 2], 300) for n in range(2 + seed)}
    found = kt.choose_k(pl.DataFrame(columns).with_columns(stars=random.integers(1, 4, 300)), max_k=5, reruns=0)
    assert found.metrics["k"] == 1
    assert found.frame["stability"].null_count() == len(found.frame)

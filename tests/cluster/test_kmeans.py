import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from support import mixed_frame, table

import kutna as kt
from kutna.core import parallel

CONTRACT = {
    "kmeans": [
        kt.kmeans,
        lambda t: kt.kmeans(t, metric="cosine", init="random", restarts=2, trace=True),
        lambda t: kt.kmeans(t, metric="manhattan", restarts=2),
    ]
}


def clusters(model, rows):
    return kt.apply(model, rows).frame["cluster"].to_numpy()


def centres(model):
    return model.frame.drop("cluster").to_numpy()


@pytest.mark.parametrize(("rows", "columns", "k"), [(50, 1, 3), (3000, 5, 12), (9000, 70, 20)])
@pytest.mark.parametrize("iterations", [1, 7, 300])
def test_from_the_same_centres_it_equals_scikit_learn(rows, columns, k, iterations):
    points = make_blobs(rows, columns, centers=5, cluster_std=3, random_state=0)[0]
    theirs = KMeans(k, init=points[:k], n_init=1, max_iter=iterations, tol=0).fit(points)
    ours = kt.kmeans(points, init=points[:k], max_iterations=iterations, tolerance=0)
    assert ours.state.inertia == pytest.approx(theirs.inertia_, rel=1e-9)
    assert ours.state.centres == pytest.approx(theirs.cluster_centers_, abs=1e-9)
    assert np.array_equal(clusters(ours, points), theirs.labels_)


def test_a_centre_with_no_rows_moves_to_the_farthest_row():
    points = np.random.default_rng(0).normal(size=(200, 2))
    start = np.array([[0, 0], [1, 1], [90, 90.0]])
    theirs = KMeans(3, init=start, n_init=1, tol=0).fit(points)
    assert kt.kmeans(points, init=start, tolerance=0).metrics["inertia"] == pytest.approx(theirs.inertia_)


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e-30), (0, 1e100)])
def test_the_clusters_do_not_depend_on_the_offset_or_unit(offset, scale):
    points = np.random.default_rng(0).normal(size=(500, 3)).round(2)
    moved = points * scale + offset
    expected = clusters(kt.kmeans(points, init=points[:6], tolerance=0), points)
    assert np.array_equal(clusters(kt.kmeans(moved, init=moved[:6], tolerance=0), moved), expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("seed", range(4))
def test_with_many_ties_each_row_is_at_its_nearest_centre_and_apply_agrees(metric, seed):
    points = np.random.default_rng(seed).integers(0, 4, (300, 3)).astype(float)
    model = kt.kmeans(points, 7, metric=metric, seed=seed, restarts=2, tolerance=0)
    labels = clusters(model, points)
    assert np.array_equal(np.bincount(labels), model.state.sizes)
    found = cdist(points, centres(model), {"euclidean": "sqeuclidean", "manhattan": "cityblock"}.get(metric, metric))
    found = np.nan_to_num(found, nan=1)
    assert found[np.arange(300), labels] == pytest.approx(found.min(axis=1), abs=1e-12)
    assert model.metrics["inertia"] == pytest.approx(found.min(axis=1).sum())


def test_manhattan_centres_are_medians_and_cosine_ones_are_directions():
    assert centres(kt.kmeans(table(x=[1, 2, 9, 100, 101, 130]), 2, metric="manhattan")).tolist() == [[2], [101]]
    rows = table(a=[1, 50, 9, 0, 0], b=[0, 0, 0, 2, 70])
    assert centres(kt.kmeans(rows, 2, metric="cosine")).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_weights_count_as_repeats(metric):
    random = np.random.default_rng(0)
    points, repeats = random.normal(size=(60, 2)), random.integers(0, 4, 60)
    weighted = table(roles={"w": "weight"}, a=points[:, 0], b=points[:, 1], w=repeats)
    first, second = (
        kt.kmeans(rows, init=points[:3], metric=metric, tolerance=0) for rows in (weighted, points.repeat(repeats, 0))
    )
    assert centres(first) == pytest.approx(centres(second))
    assert first.tables["Clusters"]["rows"].to_list() == second.tables["Clusters"]["rows"].to_list()


def test_the_thread_count_changes_nothing(monkeypatch):
    points = np.random.default_rng(0).normal(size=(21_000, 40))
    shared = kt.kmeans(points, 30, restarts=1, max_iterations=8).state
    monkeypatch.setattr(parallel, "threads", lambda: 1)
    assert np.array_equal(kt.kmeans(points, 30, restarts=1, max_iterations=8).state.centres, shared.centres)


def test_a_tiny_far_group_is_found_in_a_large_table():
    points = np.random.default_rng(0).normal(size=(100_000, 2))
    points[-2:] += 2000
    assert kt.kmeans(points, 3, restarts=1).state.sizes[-1] == 2


@pytest.mark.parametrize("init", ["k-means++", "random", [1, 2, 3]])
def test_more_clusters_than_distinct_rows_ends_at_once_and_says_why(init):
    model = kt.kmeans(table(x=[0, 0, 5, 5]), k=3, init=init)
    assert model.frame.rows() == [(0, 0), (1, 5)]
    assert (model.metrics["inertia"], model.metrics["iterations"]) == (0, 0)
    assert model.findings[0] == "There are 2 clusters, not 3, because the table has only 2 distinct rows."


def test_trace_shows_each_iteration():
    model = kt.kmeans(table(x=[1, 2, 3, 10, 12]), init=[1, 2], trace=True)
    steps = model.tables["Iterations"]
    assert steps.select("iteration", "x", "rows").rows() == [
        *[(0, 1, 1), (0, 2, 4)],
        *[(1, 1, 3), (1, 6.75, 2)],
        *[(2, 2, 3), (2, 11, 2)],
    ]
    assert model.tables["Nearest centres"]["at the start"].to_list() == [0, 1, 1, 1, 1]


def test_given_centres_must_fit():
    with pytest.raises(kt.KutnaError, match="Centre 2 of init has 1 number, but needs 2: one for each of 'a' and 'b'"):
        kt.kmeans(table(a=[1, 2], b=[3, 4]), init=[[1, 2], [3]])
    with pytest.raises(kt.KutnaError, match="init holds 2 centres, but k is 3"):
        kt.kmeans(table(a=[1, 2]), 3, init=[1, 2])


def test_infinite_values_are_treated_as_gaps():
    model = kt.kmeans(table(x=[0, 0, float("inf"), 9, 9]), 3)
    assert sorted(model.frame["x"]) == [0, 4.5, 9]
    assert "Infinite values in 'x' were treated as missing." in model.findings


def test_a_column_named_cluster_is_kept():
    rows = mixed_frame().rename({"x": "cluster"})
    model = kt.kmeans(rows)
    assert model.frame.columns[:2] == ["cluster", "cluster_2"]
    applied = kt.apply(model, rows)
    assert applied.roles["cluster"] == "cluster"
    assert applied.frame["earlier cluster"].equals(rows["cluster"])
    assert applied.frame["cluster"].dtype == pl.Int64


@pytest.mark.parametrize("wild", [1e6, 1e60])
def test_one_wild_value_neither_ends_the_iterations_nor_blurs_the_rest(wild):
    points = np.random.default_rng(0).normal(size=(600, 3))
    expected = kt.kmeans(points, init=points[:5]).state.inertia
    points = np.vstack([[wild, 0, 0], points])
    assert kt.kmeans(points, init=points[:6]).state.inertia == pytest.approx(expected, rel=1e-3)

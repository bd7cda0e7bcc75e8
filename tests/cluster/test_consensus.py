import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from support import mixed, table

import kutna as kt

CONTRACT = {
    "consensus": [
        lambda t: kt.consensus(kt.kmeans(t, restarts=1), runs=3),
        lambda t: kt.consensus(kt.dbscan(t, 0.2, metric="gower"), runs=3),
    ]
}
CORNERS = [[0, 0], [12, 0], [0, 12], [12, 12]]


def clusters(model, rows):
    return kt.apply(model, rows).frame["cluster"].to_numpy()


@pytest.mark.parametrize(("k", "columns"), [(2, 2), (4, 2), (3, 6)])
def test_stability_is_high_for_separate_groups_and_clearly_lower_for_noise(k, columns):
    points, truth = make_blobs(300, centers=np.tile(CORNERS[:k], columns // 2), random_state=0)
    groups = kt.consensus(kt.kmeans(points, k, restarts=2), runs=12)
    noise = kt.consensus(kt.kmeans(np.random.default_rng(0).random((300, columns)), k, restarts=2), runs=12)
    assert adjusted_rand_score(clusters(groups, points), truth) == 1
    assert groups.metrics["stability"] > 0.98
    assert noise.metrics["stability"] < 0.85


def test_a_group_that_is_cut_in_two_is_the_unstable_one():
    points = make_blobs([300, 80], centers=CORNERS[:2], cluster_std=[1.5, 0.3], shuffle=False, random_state=0)[0]
    model = kt.consensus(kt.kmeans(points, 3, restarts=1), runs=15)
    tight = clusters(model, points)[-1]
    stabilities = model.frame["stability"].to_numpy()
    assert stabilities[tight] > 0.98
    assert np.delete(stabilities, tight).max() < 0.7
    rows = model.tables["Rows, least stable first"]
    assert rows["stability"].mean() == pytest.approx(model.metrics["stability"])
    assert np.array_equal(rows.sort("row")["cluster"], clusters(model, points))


def test_with_no_noise_the_matrix_is_the_share_of_runs_that_agree():
    points = np.random.default_rng(0).normal(size=(25, 2))
    model, rows = kt.consensus(kt.kmeans(points, 3, restarts=1), runs=8, noise=0), kt.read(points)
    runs = np.array([run.clustering.labels(rows) for run in model.state.runs])
    a, b, found = model.tables["Consensus matrix"].get_columns()
    assert len(found) == 300
    assert found.to_numpy() == pytest.approx((runs[:, a - 1] == runs[:, b - 1]).mean(axis=0))


def test_many_small_clusters_add_up_to_curved_groups():
    points, truth = make_moons(400, noise=0.04, random_state=0)
    model = kt.consensus(kt.kmeans(points, 12, restarts=1), k=2, noise=0, runs=15, share=0.3)
    assert adjusted_rand_score(clusters(model, points), truth) > 0.95


def test_noise_rows_stay_noise():
    points = np.vstack([make_blobs(100, centers=CORNERS[:2], cluster_std=0.3, random_state=0)[0], [[6, 40]]])
    model = kt.consensus(kt.dbscan(points, 2), runs=5)
    assert np.bincount(clusters(model, points) + 1).tolist() == [1, 50, 50]


def test_a_long_table_needs_no_matrix_of_all_rows_and_keeps_a_tiny_group():
    points = make_blobs([40_000, 20_000, 12], centers=[[0, 0], [30, 0], [900, 900]], random_state=0)[0]
    with kt.use_memory("40MB"):
        model = kt.consensus(kt.kmeans(points, 3, restarts=1), runs=3)
    assert model.frame["rows"].to_list() == [40_000, 20_000, 12]


def test_what_cannot_be_rerun_is_refused():
    with pytest.raises(kt.KutnaError, match="comes from baseline, but this needs a clustering"):
        kt.consensus(kt.baseline(mixed()))
    with pytest.raises(kt.KutnaError, match="at least 3 rows"):
        kt.consensus(kt.kmeans(table(x=[1, 2])))
    kt.write(kt.kmeans(mixed()), "saved.kutna")
    with pytest.raises(kt.KutnaError, match="no training rows"):
        kt.consensus(kt.read_model("saved.kutna"))

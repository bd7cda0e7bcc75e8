import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from support import assert_same, mixed, table

import kutna as kt

CONTRACT = {
    "cluster_quality": [
        lambda t: kt.cluster_quality(kt.kmeans(t, restarts=1)),
        lambda t: kt.cluster_quality(kt.kmeans(t, restarts=1), reruns=2),
        lambda t: kt.cluster_quality(kt.apply(kt.dbscan(t, 0.2, metric="gower"), t)),
        lambda t: kt.cluster_quality(t, cluster="colour", metric="manhattan"),
    ]
}


@pytest.mark.parametrize("seed", range(4))
def test_scores_equal_scikit_learn_with_weights_as_repeats(seed):
    random = np.random.default_rng(seed)
    points, repeats = random.normal(size=(70, 2)), random.integers(0, 4, 70) if seed else np.ones(70, int)
    groups = np.append(np.digitize(points[:-1, 0], [-0.5, 0.5]), 7)
    truth = np.where(points.sum(axis=1) > 0, "up", "down")
    rows = table("truth", {"w": "weight"}, a=points[:, 0], b=points[:, 1], group=groups, truth=truth, w=repeats)
    found = kt.cluster_quality(rows, cluster="group").metrics
    points, groups, truth = (values.repeat(repeats, axis=0) for values in (points, groups, truth))
    assert found["silhouette"] == pytest.approx(metrics.silhouette_score(points, groups))
    assert found["davies_bouldin"] == pytest.approx(metrics.davies_bouldin_score(points, groups))
    assert found["calinski_harabasz"] == pytest.approx(metrics.calinski_harabasz_score(points, groups))
    assert found["adjusted_rand"] == pytest.approx(metrics.adjusted_rand_score(truth, groups))
    assert found["mutual_information"] == pytest.approx(metrics.normalized_mutual_info_score(truth, groups))


def test_applied_rows_are_measured_as_the_model_prepared_them():
    wine = kt.read("sample:wine")
    clean = kt.normalize(wine)
    model = kt.kmeans(clean, 3)
    result = kt.cluster_quality(model)
    labels = kt.apply(model, wine).frame["cluster"]
    assert result.metrics["silhouette"] == pytest.approx(metrics.silhouette_score(clean.frame.drop("cultivar"), labels))
    for rows in (wine, clean, kt.read(wine.frame, label="cultivar")):
        assert_same(kt.cluster_quality(kt.apply(model, rows)), result)
    as_given = kt.cluster_quality(kt.apply(model, wine), metric="euclidean").metrics["silhouette"]
    assert as_given == pytest.approx(metrics.silhouette_score(wine.frame.drop("cultivar"), labels))


def test_noise_is_left_out_of_the_separation_but_not_of_the_contingency():
    rows = table("kind", x=[0, 1, 2, 10, 11, 12, 50], kind=list("aabbbba"))
    result = kt.cluster_quality(kt.dbscan(rows, 1, min_points=2))
    expected = metrics.silhouette_score(rows.frame.select(pl.col("x").head(6)), [0, 0, 0, 1, 1, 1])
    assert result.metrics["silhouette"] == pytest.approx(expected)
    assert result.tables["Contingency"].rows() == [("0", 2, 1), ("1", 0, 3), ("noise", 1, 0)]
    assert result.metrics["purity"] == pytest.approx(6 / 7)


def test_one_cluster_has_no_silhouette_and_no_clusters_is_an_error():
    assert kt.cluster_quality(kt.kmeans(mixed(), 1)).metrics["silhouette"] is None
    with pytest.raises(kt.KutnaError, match="The table has no cluster column"):
        kt.cluster_quality(mixed())


def test_reruns_tell_a_real_group_from_a_cut_through_a_cloud():
    points = np.random.default_rng(0).normal(size=(900, 3))
    points[:150] += 12
    frame = kt.cluster_quality(kt.kmeans(points, 3), reruns=8).frame
    cuts, group = frame[:2], frame.row(2, named=True)
    assert (group["rows"], group["stability"]) == (150, 1)
    assert group["dip"] > 3
    assert cuts["stability"].max() < 0.9
    assert cuts["dip"].max() < 1
    with pytest.raises(kt.KutnaError, match="need the clustering itself"):
        kt.cluster_quality(kt.apply(kt.kmeans(points, 3), points), reruns=2)

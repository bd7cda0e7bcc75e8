import numpy as np
import polars as pl
import pytest
from scipy.cluster.hierarchy import cophenet, fcluster, is_valid_linkage, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score
from support import mixed, table

import kutna as kt
from kutna.cluster.hierarchy import linkage as dispatch
from kutna.cluster.hierarchy import steps

CLASSIC = ["ward", "single", "complete", "average", "centroid"]
CONTRACT = {
    "hierarchical": [
        kt.hierarchical,
        lambda t: kt.hierarchical(t, 3, linkage="average", metric="gower"),
        lambda t: kt.hierarchical(t, linkage="two_stage", neighbors=4),
        lambda t: kt.hierarchical(t, height=30, linkage="centroid", precluster=10),
    ]
}
SHAPES = {
    "normal": lambda random, rows: random.normal(size=(rows, 5)),
    "grid": lambda random, rows: random.integers(0, 5, (rows, 3)).astype(float),
    "decimals": lambda random, rows: random.normal(size=(rows, 9)).round(1),
    "copies": lambda random, rows: random.normal(size=(rows // 2 + 1, 2))[random.integers(0, rows // 2 + 1, rows)],
    "bits": lambda random, rows: random.integers(0, 2, (rows, 60)).astype(float),
    "long chain": lambda random, rows: 0.97 ** np.arange(rows)[:, None],
}


def matrix(points, **settings):
    return kt.hierarchical(points, **settings).frame.to_numpy()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("method", CLASSIC)
def test_merges_equal_scipys_with_ties_and_duplicates_too(method, shape):
    for rows in (2, 3, 7, 20, 61, 270):
        points = SHAPES[shape](np.random.default_rng(rows), rows)
        ours, theirs = matrix(points, linkage=method), linkage(points, method)
        assert is_valid_linkage(ours)
        np.testing.assert_allclose(ours[:, 2], theirs[:, 2], rtol=1e-9, atol=1e-12)
        np.testing.assert_allclose(cophenet(ours), cophenet(theirs), rtol=1e-9, atol=1e-12)
        if shape == "normal":
            np.testing.assert_array_equal(ours[:, [0, 1, 3]], theirs[:, [0, 1, 3]])


@pytest.mark.parametrize("width", [1, 2, 4])
def test_single_linkage_on_a_tree_equals_scipys(width):
    random = np.random.default_rng(width)
    points = random.normal(size=(2000, width)) + 30 * random.integers(0, 3, (2000, 1))
    assert dispatch.suits_a_tree(*points.shape, "euclidean")
    for each in (points, points.round(1), np.zeros_like(points)):
        np.testing.assert_allclose(cophenet(matrix(each, linkage="single")), cophenet(linkage(each, "single")))


@pytest.mark.parametrize("method", ["ward", "centroid"])
def test_large_tables_break_ties_their_own_way_and_still_merge_the_nearest(method, monkeypatch):
    monkeypatch.setattr(dispatch, "MOST_ROWS_WITH_SCIPY_TIES", 0)
    points = SHAPES["grid"](np.random.default_rng(0), 60)
    members = {leaf: [leaf] for leaf in range(60)}
    for node, (left, right, height, _) in enumerate(matrix(points, linkage=method), 60):
        sizes = np.array([len(rows) for rows in members.values()])
        costs = squareform(pdist([points[rows].mean(axis=0) for rows in members.values()]))
        costs *= np.sqrt(2 / (1 / sizes + 1 / sizes[:, None])) if method == "ward" else 1
        assert height == pytest.approx(costs[list(members).index(left), list(members).index(right)])
        assert height == pytest.approx(squareform(costs, checks=False).min())
        members[node] = members.pop(left) + members.pop(right)


@pytest.mark.parametrize("method", [*CLASSIC, "density"])
def test_working_in_stretches_changes_nothing(method, monkeypatch):
    points = SHAPES["normal"](np.random.default_rng(0), 300)
    points[:30] = points[0] if method == "density" else points[:30]
    whole = matrix(points, linkage=method)
    monkeypatch.setattr(steps, "_WORK_A_STRETCH", 20_000)
    np.testing.assert_array_equal(matrix(points, linkage=method), whole)


@pytest.mark.parametrize(
    "metric", ["manhattan", "chebyshev", "cosine", "hamming", "gower", "jaccard", "dtw", "levenshtein"]
)
@pytest.mark.parametrize("method", ["single", "complete", "average"])
def test_any_metric_merges_by_the_distances_of_that_metric(method, metric):
    rows = mixed(30)
    if metric == "levenshtein":
        rows = table(word=["ahoj", "aoj", "ahooj", "kitten", "sitting", "mitten", "", "ahoj"])
    pairs = kt.distances(rows, metric=metric).frame.filter(pl.col("a") < pl.col("b")).sort("a", "b")
    expected = linkage(pairs["distance"].cast(pl.Float64).to_numpy(), method)
    np.testing.assert_allclose(matrix(rows, linkage=method, metric=metric)[:, 2], expected[:, 2], atol=1e-12)


@pytest.mark.parametrize("method", CLASSIC)
def test_weights_count_as_repeats(method):
    random = np.random.default_rng(3)
    points, repeats = random.normal(size=(40, 2)), random.integers(0, 4, 40)
    found = matrix(table(x=points[:, 0], y=points[:, 1], w=repeats, roles={"w": "weight"}), linkage=method)
    expected = linkage(points.repeat(repeats, axis=0), method)[-len(found) :]
    np.testing.assert_allclose(found[:, 2:], expected[:, 2:])


@pytest.mark.parametrize("method", CLASSIC)
def test_a_large_offset_costs_no_digits(method):
    points = 1e9 + np.random.default_rng(0).normal(size=(100, 2))
    np.testing.assert_allclose(matrix(points, linkage=method)[:, 2], linkage(points, method)[:, 2], rtol=1e-9)


@pytest.mark.parametrize("method", CLASSIC)
def test_a_cut_at_a_height_equals_scipys(method):
    points = np.random.default_rng(5).normal(size=(150, 3))
    tree, theirs = kt.hierarchical(points, linkage=method), linkage(points, method)
    for height in np.quantile(theirs[:, 2], [0.7, 0.9, 0.97]):
        assert adjusted_rand_score(kt.cut(tree, height=height)["cluster"], fcluster(theirs, height, "distance")) == 1


def test_centroid_heights_may_fall_and_the_cut_follows_the_order():
    tree = kt.hierarchical(table(x=[0, 10, 5], y=[0, 0, 9]), linkage="centroid")
    assert tree.frame["height"].to_list() == [10, 9]
    assert kt.cut(tree, k=2)["cluster"].to_list() == [0, 0, 1]


@pytest.mark.parametrize("method", ["ward", "centroid", "density", "two_stage"])
def test_a_linkage_refuses_a_metric_that_it_cannot_use(method):
    with pytest.raises(kt.KutnaError, match=f"The {method} linkage .* needs the metric 'euclidean'.*not 'cosine'"):
        kt.hierarchical(mixed(), linkage=method, metric="cosine")


def blobs(rows):
    random = np.random.default_rng(0)
    groups = random.choice(3, rows, p=[0.6, 0.3, 0.1])
    return random.normal(size=(rows, 2)) + np.array([[0, 0], [20, 0], [10, 18]])[groups], groups


def test_average_linkage_of_150000_rows_in_8_gb_is_preclustered():
    points, groups = blobs(150_000)
    with kt.use_memory("8GB"):
        tree = kt.hierarchical(points, linkage="average")
    assert (tree.metrics["leaves"], tree.metrics["k"], tree.frame["size"][-1]) == (1000, 3, 150_000)
    assert "1,000 preclusters by k-means" in tree.findings[1]
    assert "would take 84 GB, and the memory budget is 8 GB" in tree.findings[2]
    assert tree.tables["Clusters"]["rows"].to_list() == np.bincount(groups).tolist()


def test_the_exact_method_is_refused_where_it_would_not_fit():
    with kt.use_memory("1MB"), pytest.raises(kt.KutnaError, match=r"3,000 leaves would take .* precluster"):
        kt.hierarchical(blobs(3000)[0], linkage="complete", precluster=0)


def test_preclusters_are_merged_by_their_sizes():
    points = blobs(2000)[0]
    assert matrix(points, precluster=50)[-2:, 2:] == pytest.approx(linkage(points, "ward")[-2:, 2:], rel=1e-3)


@pytest.mark.parametrize("metric", ["chebyshev", "gower", "manhattan"])
def test_preclusters_work_with_other_metrics(metric):
    points, groups = blobs(1000)
    tree = kt.hierarchical(points, 3, linkage="average", metric=metric, precluster=40)
    assert kt.cut(tree)["cluster"].to_list() == groups.tolist()

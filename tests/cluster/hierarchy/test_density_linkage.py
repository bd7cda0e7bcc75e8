import math

import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics import adjusted_rand_score
from support import table

import kutna as kt

NEVER = 1e300


def dissimilarities(points, neighbors=10, radius=None, metric="euclidean"):
    """d* as it is defined, with `NEVER` between rows that are not adjacent."""
    rows, width = points.shape
    apart = cdist(points, points, {"manhattan": "cityblock"}.get(metric, metric))
    radii = np.full(rows, radius) if radius else np.sort(apart, axis=1)[:, min(neighbors, rows - 1)]
    holds = apart <= radii[:, None]
    unit = {
        "euclidean": math.pi ** (width / 2) / math.gamma(width / 2 + 1),
        "manhattan": 2**width / math.factorial(width),
        "chebyshev": 2**width,
    }[metric]
    inverse = unit * radii**width / holds.mean(axis=1)
    return np.where(holds | holds.T, (inverse + inverse[:, None]) / 2, NEVER)


def two_stages(costs, least):
    """The heights of the merges, by trying every pair each time, and the clusters after the first stage."""
    labels, heights, modal = np.arange(len(costs)), [], None
    while len(heights) < len(costs) - 1:
        small = np.bincount(labels)[labels] < least
        allowed = (labels != labels[:, None]) & (modal is not None or small | small[:, None])
        open_costs = np.where(allowed, costs, np.inf)
        if modal is None and open_costs.min() >= NEVER:
            modal = labels.copy()
            continue
        a, b = np.unravel_index(open_costs.argmin(), costs.shape)
        heights.append(costs[a, b])
        labels[labels == labels[a]] = labels[b]
    return heights, labels if modal is None else modal


def matrix(tree):
    return tree.frame.fill_null(NEVER).to_numpy()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"neighbors": 2},
        {"neighbors": 500},
        {"radius": 1.0},
        {"radius": 4.0},
        {"metric": "manhattan"},
        {"metric": "chebyshev", "neighbors": 3},
    ],
    ids=str,
)
@pytest.mark.parametrize("tied", [False, True])
def test_density_linkage_is_single_linkage_on_the_densities(settings, tied):
    random = np.random.default_rng(1)
    points = random.normal(size=(300, 3)) + 9 * random.integers(0, 2, (300, 1))
    points = points.round() if tied else points
    expected = linkage(squareform(dissimilarities(points, **settings), checks=False), "single")
    found = matrix(kt.hierarchical(points, linkage="density", **settings))
    np.testing.assert_allclose(cophenet(found), cophenet(expected), rtol=1e-9)


@pytest.mark.parametrize(
    "settings", [{"neighbors": 4}, {"neighbors": 8}, {"neighbors": 5, "metric": "manhattan"}], ids=str
)
def test_two_stage_equals_a_plain_version(settings):
    random = np.random.default_rng(2)
    points = random.normal(size=(120, 2)) + 4 * random.integers(0, 2, (120, 2))
    heights, modal = two_stages(dissimilarities(points, **settings), settings["neighbors"])
    tree = kt.hierarchical(points, linkage="two_stage", **settings)
    np.testing.assert_allclose(matrix(tree)[:, 2], heights, rtol=1e-9)
    assert tree.metrics["modes"] == len(set(modal)) > 1
    assert adjusted_rand_score(kt.cut(tree)["cluster"], modal) == 1


@pytest.mark.parametrize("name", ["chainlink", "atom"])
def test_density_linkage_finds_interlocked_and_nested_classes(shared, name):
    rows = kt.read(shared / "data" / f"{name}.arff", label="class")
    found = kt.cut(kt.hierarchical(rows, linkage="density", neighbors=10), k=2)
    assert adjusted_rand_score(found["cluster"], found["class"]) == 1


def test_two_stage_finds_groups_across_a_bridge_where_single_linkage_cuts_off_an_outlier():
    random = np.random.default_rng(0)
    groups = np.repeat([0, 1], 200)
    bridge = np.column_stack([np.arange(2, 8.1, 0.4), np.zeros(16)])
    points = np.vstack([random.normal(size=(400, 2)) + np.outer(groups, [10, 0]), bridge])
    assert kt.cut(kt.hierarchical(points, linkage="single"), k=2)["cluster"].sum() < 5
    assert adjusted_rand_score(kt.cut(kt.hierarchical(points, linkage="two_stage"), k=2)["cluster"][:400], groups) == 1


def test_parts_that_are_never_adjacent_stay_separate_trees():
    tree = kt.hierarchical(table(x=[0, 1, 2, 10, 11, 30]), 2, linkage="density", radius=1.5)
    assert tree.frame["height"].to_list()[-3:] == [pytest.approx(9), None, None]
    assert kt.cut(tree)["cluster"].to_list() == [0, 0, 0, 1, 1, 2]
    assert "It is cut into 3 clusters, not 2, because separate trees stay apart." in tree.findings


def test_a_radius_that_connects_nothing_says_what_would():
    with pytest.raises(kt.KutnaError, match=r"No two rows are within the radius 0\.5: the nearest pair is 2 apart"):
        kt.hierarchical(table(x=[0, 2, 9]), linkage="density", radius=0.5)


def test_weights_add_to_the_density():
    weighted = kt.hierarchical(table(x=[0, 1, 2], w=[2, 1, 1], roles={"w": "weight"}), linkage="density", radius=1)
    # The spheres have length 2, and hold 3/4, all and 1/2 of the weight.
    assert weighted.frame["height"].to_list() == pytest.approx([(8 / 3 + 2) / 2, (2 + 4) / 2])


def test_volumes_of_many_dimensions_do_not_overflow():
    random = np.random.default_rng(0)
    groups = np.repeat([0, 1], 30)
    tree = kt.hierarchical(100 * (random.normal(size=(60, 500)) + 3 * groups[:, None]), linkage="density")
    assert tree.frame["height"].null_count() == 1
    assert 0 < tree.frame["height"].min() <= tree.frame["height"].max() < np.inf
    assert any("root" in finding for finding in tree.findings)
    assert kt.cut(tree)["cluster"].to_list() == groups.tolist()


@pytest.mark.parametrize("settings", [{"neighbors": 3}, {"neighbors": 25}, {"radius": 1.0}], ids=str)
def test_copies_of_a_row_are_measured_once(settings, monkeypatch):
    monkeypatch.delattr("kutna.cluster.hierarchy.density.prim_joins")
    points = np.random.default_rng(3).geometric(0.5, (400, 2)).astype(float)
    expected = linkage(squareform(dissimilarities(points, **settings), checks=False), "single")
    found = matrix(kt.hierarchical(points, linkage="density", **settings))
    np.testing.assert_allclose(cophenet(found), cophenet(expected), rtol=1e-9)

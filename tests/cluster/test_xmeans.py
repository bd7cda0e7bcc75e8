import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import kutna as kt


@pytest.mark.parametrize("groups", [2, 5, 9])
def test_finds_the_planted_groups(groups):
    points, truth = make_blobs(400, 3, centers=groups, center_box=(-40, 40), random_state=groups)
    assert adjusted_rand_score(truth, kt.apply(kt.xmeans(points), points)["cluster"]) == 1


def test_keeps_within_its_bounds():
    points, _ = make_blobs(200, centers=6, center_box=(-40, 40), random_state=0)
    assert [len(kt.xmeans(points, low, high).frame) for low, high in ((2, 3), (8, 8))] == [3, 8]

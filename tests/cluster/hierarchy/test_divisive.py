import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, is_valid_linkage
from scipy.spatial.distance import cdist, squareform
from support import table

import kutna as kt


def plain_diana(apart):
    """For each pair of rows, the diameter of the last cluster that held both."""
    parted, waiting = np.zeros_like(apart), [list(range(len(apart)))]
    while waiting:
        rest, splinter = waiting.pop(), []
        diameter = apart[np.ix_(rest, rest)].max()
        while len(rest) > 1:
            pulls = apart[np.ix_(rest, rest)].sum(axis=1) / (len(rest) - 1)
            pulls = (pulls - apart[np.ix_(rest, splinter)].mean(axis=1) if splinter else pulls).round(10)
            if splinter and pulls.max() <= 0:
                break
            splinter.append(rest.pop(pulls.argmax()))
        parted[np.ix_(rest, splinter)] = parted[np.ix_(splinter, rest)] = diameter
        waiting += [sorted(part) for part in (rest, splinter) if len(part) > 1]
    return squareform(parted)


@pytest.mark.parametrize("seed", range(6))
def test_splits_equal_a_plain_version(seed):
    points = np.random.default_rng(seed).standard_t(3, (90, 1 + seed))
    points = points.round() if seed % 2 else points
    points[7] *= 1e17 if seed == 4 else 1
    found = kt.divisive(points).frame.to_numpy()
    assert is_valid_linkage(found)
    np.testing.assert_allclose(cophenet(found), plain_diana(cdist(points, points)))


def test_weights_pull_rows_as_repeats_would():
    x, repeats = np.array([0, 4, 5, 7.5, 11]), np.array([1, 6, 1, 1, 1])
    weighted = kt.divisive(table(x=x, w=repeats, roles={"w": "weight"})).frame["height"].to_list()
    assert weighted == kt.divisive(table(x=x.repeat(repeats))).frame["height"].to_list()[-4:]
    assert weighted != kt.divisive(table(x=x)).frame["height"].to_list()


def test_rows_that_would_not_fit_are_preclustered():
    with kt.use_memory("100KB"):
        tree = kt.divisive(table(x=np.arange(600.0) + 5000 * (np.arange(600) >= 400)))
    assert tree.metrics["leaves"] < 600
    assert tree.tables["Clusters"]["rows"].to_list() == [400, 200]

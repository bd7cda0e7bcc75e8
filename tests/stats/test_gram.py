import numpy as np
import polars as pl
import pytest
from support import table

import kutna as kt
from kutna.core.features import Features
from kutna.stats import gram as module
from kutna.stats.gram import gram, table_gram


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(module, "_CELLS_A_BLOCK", 1)
    monkeypatch.setattr(module, "_FEWEST_ROWS_A_BLOCK", 64)


def of_array(values, weights=None):
    return gram(lambda rows: values[rows].T.copy(), *values.shape, weights)


def of_table(rows):
    return table_gram(rows, Features.of(rows).each)


@pytest.mark.parametrize("weighted", [False, True])
def test_equals_numpy(weighted):
    random = np.random.default_rng(0)
    values = random.normal(size=(1000, 4)) @ random.normal(size=(4, 4)) + np.arange(1000)[:, None] / 100
    weights = random.integers(0, 4, 1000) * (np.arange(1000) > 150) if weighted else None
    found = of_array(values, weights)
    np.testing.assert_allclose(found.means, np.average(values, axis=0, weights=weights), rtol=1e-12)
    np.testing.assert_allclose(found.covariance(), np.cov(values.T, fweights=weights), rtol=1e-11)


def test_a_small_spread_near_a_billion_keeps_its_digits():
    large = 1e9 + np.random.default_rng(0).normal(scale=1e-3, size=(1000, 3))
    np.testing.assert_allclose(of_array(large).correlation(), np.corrcoef((large - 1e9).T), atol=1e-13)


def test_the_mean_stands_in_for_gaps_and_a_constant_stays_constant():
    rows = table(a=[1, None, 3, 8], b=[0.1, 0.1, None, 0.1], c=[2.0, np.inf, 1.0, 6.0], d=[1, 2, 3, 4])
    found, gappy = of_table(rows)
    assert gappy == ["a", "b", "c"]
    assert not found.products[1].any()
    np.testing.assert_allclose(found.covariance()[0], np.cov([[1, 4, 3, 8], [0] * 4, [2, 3, 1, 6], [1, 2, 3, 4]])[0])


def test_the_table_is_left_unchanged():
    rows = table(x=[1.0, 2.0, 6.0])
    assert of_table(rows)[0].covariance().item() == pytest.approx(7)
    assert rows.frame["x"].to_list() == [1, 2, 6]


def test_refusals():
    with pytest.raises(kt.KutnaError, match="'x' are too large"):
        of_table(table(x=[1e300, -1e300], y=[1, 2]))
    with kt.use_memory("1MB"), pytest.raises(kt.KutnaError, match="every pair of 500 columns"):
        of_table(kt.read(pl.from_numpy(np.ones((2, 500)))))

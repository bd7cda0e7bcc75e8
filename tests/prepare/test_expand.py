import numpy as np
import polars as pl
import pytest
from sklearn.preprocessing import PolynomialFeatures
from support import table

import kutna as kt

CONTRACT = {"pool_blocks": [lambda t, m=method: kt.pool_blocks(t, size=2, method=m) for method in ("sum", "max")]}


@pytest.mark.parametrize("powers", [True, False])
def test_equals_scikit_learn(powers):
    values = np.random.default_rng(0).normal(size=(10, 4))
    expected = PolynomialFeatures(3, interaction_only=not powers, include_bias=False).fit_transform(values)
    np.testing.assert_allclose(kt.expand(kt.read(values), degree=3, powers=powers).frame.to_numpy(), expected)


def test_names_sources_gaps_and_large_whole_numbers():
    expanded = kt.expand(
        table(**{"x": [10**10, None], "y": [2, 3], "x^2": ["taken"] * 2}), degree=3, interactions=False
    )
    assert expanded.frame.columns[3:] == ["x^2_2", "y^2", "x^3", "y^3"]
    assert expanded.frame["x^3"].to_list() == [1e30, None]
    assert expanded.columns["y^3"].made_from == {"y"}


def test_too_many_terms_are_refused_at_once():
    with pytest.raises(kt.KutnaError, match="limit is 20,000"):
        kt.expand(kt.read(np.ones((2, 500))), degree=10)
    with kt.use_memory("1MB"), pytest.raises(kt.KutnaError, match="lower the degree"):
        kt.expand(kt.read(np.ones((1000, 30))))


@pytest.mark.parametrize("method", ["sum", "mean", "max"])
def test_digits_of_32_by_32_become_8_by_8(method):
    bitmaps = np.random.default_rng(0).integers(0, 256, (5, 1024), np.uint8)
    expected = getattr(bitmaps.reshape(5, 8, 4, 8, 4), method)(axis=(2, 4)).reshape(5, 64)
    np.testing.assert_allclose(kt.pool_blocks(kt.read(bitmaps), method=method).frame.to_numpy(), expected)


def test_a_picture_that_is_not_square_and_has_a_gap():
    pixels = pl.DataFrame([[1, 2, 3, 4, 5, 6, 7, 8], [None, 2, 3, 4, 5, 6, 7, 8]], orient="row")
    pooled = kt.pool_blocks(kt.read(pixels), size=2, width=4)
    assert pooled.frame.to_dict(as_series=False) == {"block_1_1": [14, None], "block_1_2": [22, 22]}
    assert pooled.columns["block_1_2"].made_from == {"column_2", "column_3", "column_6", "column_7"}


def test_shapes_that_do_not_fit():
    with pytest.raises(kt.KutnaError, match="20 numeric columns cannot be a square picture"):
        kt.pool_blocks(kt.read(np.ones((1, 20))))
    with pytest.raises(kt.KutnaError, match="Use a size of 2, 3 or 6"):
        kt.pool_blocks(kt.read(np.ones((1, 36))))

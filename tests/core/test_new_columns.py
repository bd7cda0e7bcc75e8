import numpy as np
import polars as pl
import pytest
from support import table

from kutna.core.features import as_floats


def test_each_new_column_can_have_its_own_sources():
    rows = table(a=[1], b=[2], c=[3])
    made = rows.with_columns({"x": pl.Series([0]), "y": pl.Series([0])}, made_from={"x": ["a"], "y": ["b", "c"]})
    assert (made.columns["x"].made_from, made.columns["y"].made_from) == ({"a"}, {"b", "c"})


@pytest.mark.parametrize("dtype", [pl.Int8, pl.UInt64, pl.Float32, pl.Float64, pl.Date])
def test_floats_have_nan_for_a_gap(dtype):
    values = as_floats(pl.Series([1, None, 3]).cast(dtype))
    assert values.dtype == np.float64
    np.testing.assert_array_equal(values, [1, np.nan, 3])

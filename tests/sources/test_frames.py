import datetime as dt
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from reading import columns

import kutna as kt
from kutna.sources.frames import from_frame


def test_storage_is_normalised():
    frame = pl.DataFrame(
        {
            "small": pl.Series([1], dtype=pl.UInt8),
            "nan": pl.Series([float("nan")], dtype=pl.Float32),
            "money": [Decimal("0.10")],
            "long": pl.Series([2**64 - 1], dtype=pl.UInt64),
            "kind": pl.Series(["a"], dtype=pl.Categorical),
            "bytes": ["ž".encode()],
            "blob": [b"\xff"],
            "nothing": [None],
            "took": [dt.timedelta(seconds=1.5)],
            "home": [{"city": "Brno"}],
            "ids": [[1, 2]],
            "deep": [[{"a": 1}]],
        }
    )
    table = from_frame(frame)
    assert table.frame.row(0) == (
        1,
        None,
        0.1,
        str(2**64 - 1),
        "a",
        "ž",
        "ff",
        None,
        1.5,
        "Brno",
        ["1", "2"],
        '[{"a": 1}]',
    )
    assert set(table.frame.dtypes) == {pl.Int64(), pl.Float64(), pl.String(), pl.List(pl.String)}


@pytest.mark.parametrize("order", "CF")
def test_an_array_is_copied(order):
    array = np.array([[1.0, np.nan], [3.0, 4.0]], order=order)
    table = kt.read(array)
    array[:] = 0
    assert columns(table) == {"column_1": [1.0, 3.0], "column_2": [None, 4.0]}


def test_other_things_in_memory():
    expected = {"a": [1, 2], "b": ["x", None]}
    for source in (expected, [{"a": 1, "b": "x"}, {"a": 2}], pl.LazyFrame(expected), pl.DataFrame(expected).to_arrow()):
        assert columns(kt.read(source)) == expected
    assert kt.read([[1, "x"], [2.5, 3]]).frame.rows() == [(1.0, "x"), (2.5, "3")]
    assert kt.read(np.ma.masked_equal([[1, 2], [3, 2]], 3)).frame.rows() == [(1, 2), (None, 2)]
    for wrong, message in ((np.zeros((2, 2, 2)), "3 dimensions"), (7, "Cannot read"), ([[1], [1, 2]], "length")):
        with pytest.raises(kt.KutnaError, match=message):
            kt.read(wrong)


def test_pandas_needs_no_pyarrow(monkeypatch):
    frame = pd.DataFrame(
        {
            "n": pd.array([2**60 + 1, None], dtype="Int64"),
            "x": [1.5, np.nan],
            "word": pd.array(["a", None], dtype="string[python]"),
            "size": pd.Categorical(["L", None], ["S", "L"], ordered=True),
            "when": pd.to_datetime(["2021-04-25 12:00", None]).tz_localize("Europe/Prague"),
            "mixed": [1, "b"],
        }
    )
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    table = kt.read(frame)
    frame.loc[0, "x"] = 0
    noon = dt.datetime(2021, 4, 25, 10, tzinfo=dt.UTC)
    assert table.frame.rows() == [(2**60 + 1, 1.5, "a", "L", noon, "1"), (None, None, None, None, None, "b")]
    assert table["size"].dtype == pl.Enum(["S", "L"])


def test_a_pandas_index_is_kept_if_it_means_something():
    frame = pd.DataFrame({"land": ["CZ", "DE"], "n": [1, 2]})
    assert kt.read(frame[frame.n > 1]).frame.columns == ["land", "n"]
    assert columns(kt.read(frame.set_index("land"))) == columns(kt.read(frame.set_index("land", drop=False)))
    assert kt.read(frame.set_index("land")).frame.columns == ["land", "n"]
    assert kt.read(frame.set_axis(["p", "q"]))["index"].to_list() == ["p", "q"]
    assert kt.read(pd.DataFrame([[1, 2]])).frame.columns == ["column_1", "column_2"]

import polars as pl
import pytest
from support import mixed, table

import kutna as kt

CONTRACT = {"sort": lambda rows: kt.sort(rows, by=["colour", "x"], descending=[True, False])}


def test_sort_agrees_with_pandas():
    expected = mixed().frame.to_pandas().sort_values(["size", "gappy"], ascending=[False, True], kind="stable")
    found = kt.sort(mixed(), by=["size", "gappy"], descending=[True, False])
    assert found["x"].to_list() == expected["x"].to_list()


def test_sort_puts_a_label_of_numbers_in_numeric_order_and_gaps_last():
    rows = table(label="y", y=[10, None, 2, 1])
    assert kt.sort(rows, by="y")["y"].to_list() == ["1", "2", "10", None]
    assert kt.sort(rows, by="y", descending=True)["y"].to_list() == ["10", "2", "1", None]


def test_sort_needs_one_direction_for_each_column():
    with pytest.raises(kt.KutnaError, match="descending has 1 value, but by selects 'x' and 'whole'"):
        kt.sort(mixed(), by=["x", "whole"], descending=[True])


def test_shuffle_keeps_rows_whole():
    shuffled = kt.shuffle(mixed(), seed=3).frame
    assert not shuffled.equals(mixed().frame)
    assert not shuffled.equals(kt.shuffle(mixed(), seed=4).frame)
    assert shuffled.sort("x").equals(mixed().frame.sort("x"))


@pytest.mark.parametrize("keep", ["first", "last"])
def test_drop_duplicates_agrees_with_pandas(keep):
    expected = mixed().frame.to_pandas().drop_duplicates(["colour", "size"], keep=keep)
    assert kt.drop_duplicates(mixed(), ["colour", "size"], keep=keep)["x"].to_list() == expected["x"].to_list()


def test_rows_that_differ_only_in_their_label_are_not_duplicates():
    kept = kt.drop_duplicates(table(label="y", x=pl.Series([1, 1, 1, None, None]), y=["a", "b", "a", "a", "a"]))
    assert kept.frame.rows() == [(1, "a"), (1, "b"), (None, "a")]
    assert kept.findings == ["Dropped 2 rows equal to another."]

import pytest
from support import table

import kutna as kt

CONTRACT = {
    "take_rows": lambda t: kt.take_rows(t, 5, 60),
    "sample_classes": lambda t: kt.sample_classes(t, shares={"yes": 0.5}),
}


def test_rows_go_by_their_place_after_sorting():
    rows = kt.sort(table(x=[3, 1, 4, 2]), by="x")
    assert kt.take_rows(rows, 2, 3)["x"].to_list() == [2, 3]
    assert kt.take_rows(rows, 2, 3, invert=True)["x"].to_list() == [1, 4]
    assert kt.take_rows(rows, 3, 99)["x"].to_list() == [3, 4]


def test_each_class_gets_its_size_and_test_rows_are_all_scored():
    drawn = kt.sample_classes(kt.read("sample:iris"), rows={"setosa": 7}, shares={"virginica": 0.5})
    assert drawn["species"].unique_counts().to_list() == [7, 50, 25]
    assert kt.cross_validate(kt.baseline(drawn), folds=3).metrics["rows"] == 150


def test_a_misspelt_class_is_named():
    with pytest.raises(kt.KutnaError, match="Did you mean 'setosa'"):
        kt.sample_classes(kt.read("sample:iris"), rows={"setoza": 7})

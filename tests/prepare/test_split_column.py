import pytest
from support import table

import kutna as kt

CONTRACT = {
    "split_column": [
        lambda rows: kt.split_column(rows, "colour", by="e"),
        lambda rows: kt.split_column(rows, "colour", by="[eu]", regex=True, method="items"),
    ]
}

_ = None


def tags():
    return table(label="y", tags=["a, b", "b,,c", _], y=["p", "q", "p"])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"tags_1": ["a", "b", _], "tags_2": ["b", _, _], "tags_3": [_, "c", _]}),
        ({"into": ["tags", "rest"]}, {"tags": ["a", "b", _], "rest": ["b", ",c", _]}),
        ({"by": "[, ]+", "regex": True, "into": 2}, {"tags_1": ["a", "b", _], "tags_2": ["b", "c", _]}),
        ({"method": "items"}, {"tags=a": [True, False, _], "tags=b": [True, True, _], "tags=c": [False, True, _]}),
    ],
)
def test_split_column(settings, expected):
    assert kt.split_column(tags(), "tags", **settings).frame.drop("y").to_dict(as_series=False) == expected


def test_new_rows_get_the_columns_of_training():
    prepared = kt.baseline(kt.split_column(tags(), "tags")).pipeline.prepare(table(tags=["v,w,x,z"]))
    assert prepared.frame.rows() == [("v", "w", "x,z")]


def test_too_many_parts_are_refused():
    with pytest.raises(kt.KutnaError, match="2,001 columns, and the limit is 1,000"):
        kt.split_column(table(v=["x," * 2000]), "v")

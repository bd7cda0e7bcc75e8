import pytest
from support import table

import kutna as kt

ROWS = {"a1": [1], "a2": [2.5], "b": ["x"], "not:b": [0], "key": [7], "y": [1.5]}


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ("not:a1", ["a2", "b", "not:b"]),
        (["numeric", "not:regex:a.", "not:absent"], ["not:b"]),
        ("not:b", ["not:b"]),
        ("any:real", ["a2", "y"]),
        (["any:*", "not:any:numeric"], ["b"]),
        (["feature:A1", "feature:y", "feature:absent", "feature:numeric"], ["a1"]),
        ("regex:a|y|a2", ["a2"]),
        ("any:regex:a|y", ["y"]),
        (["role:id", "role:weight"], ["key"]),
    ],
)
def test_prefixes(wanted, expected):
    assert table(label="y", roles={"key": "id"}, **ROWS).pick(wanted) == expected


def test_a_prefixed_name_of_another_type_is_passed_over():
    assert table(**ROWS).pick(["feature:b", "any:b", "feature:a2"], ("real",)) == ["a2"]


@pytest.mark.parametrize(("wanted", "message"), [("regex:(", "not a regular expression"), ("role:lable", "'label'")])
def test_faults(wanted, message):
    with pytest.raises(kt.KutnaError, match=message):
        kt.select(table(**ROWS), wanted)


def test_set_type_changes_only_the_given_columns():
    types = kt.set_type(table(**ROWS), types={"numeric": "nominal"}, columns="not:a2").types
    assert (types["a1"], types["a2"]) == ("nominal", "real")

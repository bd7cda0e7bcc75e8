import pytest
from support import mixed

import kutna as kt

CONTRACT = {
    "set_role": lambda table: kt.set_role(table, roles={"whole": "meta"}),
    "select": lambda table: kt.select(table, columns=["x", "nominal"]),
}


def test_a_displaced_label_does_not_become_a_feature():
    roles = kt.set_role(mixed(), roles={"amount": "label"}).roles
    assert (roles["amount"], roles["outcome"]) == ("label", "meta")


def test_two_labels_are_refused():
    with pytest.raises(kt.KutnaError, match="Only one column can be the label"):
        kt.set_role(mixed(), roles={"amount": "label", "x": "label"})


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"columns": ["size", "x"]}, ["size", "x", "outcome"]),
        ({"columns": "real"}, ["x", "gappy", "amount", "outcome"]),
        ({"columns": "G*"}, ["gappy", "outcome"]),
        ({"columns": "numeric", "drop": ["outcome", "X "]}, ["gappy", "whole", "amount"]),
    ],
)
def test_select_takes_names_types_and_patterns(settings, expected):
    assert kt.select(mixed(), **settings).frame.columns == expected


def test_an_unknown_column_suggests_the_nearest():
    with pytest.raises(kt.KutnaError, match=r"Step 'select': There is no column 'color'. Did you mean 'colour'\?"):
        kt.select(mixed(), columns="color")

import pytest
from support import mixed, mixed_frame, table

import kutna as kt

CONTRACT = {
    "set_role": lambda table: kt.set_role(table, roles={"whole": "meta"}),
    "select": lambda table: kt.select(table, columns=["x", "nominal"]),
    "rename": lambda table: kt.rename(table, names={"x": "whole", "whole": "x", "outcome": "result"}),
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


def test_rename_keeps_roles_and_refuses_a_clash():
    renamed = kt.rename(mixed(), names={"Outcome": "x", "x": "first"})
    assert (renamed.label(), renamed["first"].to_list()) == ("x", mixed()["x"].to_list())
    with pytest.raises(kt.KutnaError, match="two columns one name"):
        kt.rename(mixed(), names={"x": "size"})


def test_reorder_moves_columns_to_either_end():
    assert kt.reorder(mixed(), ["size", "x"], position="last").frame.columns[-3:] == ["outcome", "size", "x"]
    assert kt.reorder(mixed()).frame.columns == sorted(mixed().columns)


def test_an_id_stays_with_its_row_unless_renumbered():
    first = kt.sort(kt.add_id(mixed()), by="x")
    assert kt.add_id(kt.sort(mixed(), by="x")).frame.equals(first.frame)
    assert first.roles["id"] == "id"
    assert kt.add_id(kt.sort(mixed(), by="x"), start=0, renumber=True)["id"].to_list() == list(range(80))
    train, test = kt.split(kt.add_id(kt.normalize(mixed())))
    assert sorted([*train["id"], *test["id"]]) == list(range(1, 81))


def test_a_prediction_does_not_depend_on_a_new_rows_place_even_if_the_id_is_a_feature():
    numbered = kt.add_id(kt.read(mixed_frame().sort("amount")["flag", "amount"], label="amount"))
    model = kt.linear_regression(kt.derive(numbered, formulas={"place": "id"}))
    new = kt.apply(model, table(flag=[True] * 5))
    assert new["prediction"].n_unique() == 1

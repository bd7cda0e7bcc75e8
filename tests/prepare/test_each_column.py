import numpy as np
import pytest
from support import table

import kutna as kt

CONTRACT = {
    "derive_each": [
        lambda t: kt.derive_each(t, "abs({column})", "numeric"),
        lambda t: kt.derive_each(t, "{column} - min({column})", types=["real"], name="{column}_above"),
    ],
    "aggregate_across": lambda t: kt.aggregate_across(t, "mean"),
    "rename_matching": lambda t: kt.rename_matching(t, "^(.)", "the ${1}"),
}


def test_odd_names_and_text_stay_as_they_are():
    rows = table(**{'a"b': ["x"], "n": [1]})
    made = kt.derive_each(rows, "{column} || '{column}'", types=["nominal"], name="{column}!")
    assert made.frame.row(0, named=True) == {'a"b': "x", "n": 1, 'a"b!': "x{column}"}


def test_an_aggregate_is_learned_from_the_training_rows():
    train, test = kt.split(
        kt.derive_each(table(x=[1, 2, 3, 40]), "{column} - max({column})"), [0.75, 0.25], sampling="linear"
    )
    assert (train["x"].to_list(), test["x"].to_list()) == ([-2, -1, 0], [37])


def test_no_column_is_no_change():
    assert kt.derive_each(table(x=["a"]), "sum({column})", "numeric").frame.rows() == [("a",)]


def test_renaming_by_groups_leaves_the_label_and_backslashes():
    rows = table(label="sum(y)", **{"sum(x)": [1], "sum(y)": [2.5]})
    assert kt.rename_matching(rows, r"sum\((.)\)", r"\1${1}").frame.columns == [r"\1x", "sum(y)"]


@pytest.mark.parametrize(
    ("find", "replace", "message"), [(".", "", "Nothing would"), ("a", "${1}", "group"), (".", "c", "one name")]
)
def test_renaming_faults(find, replace, message):
    with pytest.raises(kt.KutnaError, match=message):
        kt.rename_matching(table(a=[1], b=[2]), find, replace)


@pytest.mark.parametrize("function", ["sum", "mean", "median", "min", "max", "std", "var"])
@pytest.mark.parametrize("skip", [True, False])
def test_across_equals_numpy(function, skip):
    columns = {"a": [1, 5, 2], "^b$": [0.5, None, 7.0], "c": [4, 3, 2]}
    made = kt.aggregate_across(table(**columns, d=list("xyz"), y=[9, 9, 8], label="y"), function, skip_missing=skip)
    peer, options = getattr(np, "nan" * skip + function), {"ddof": 1} if function in ("std", "var") else {}
    np.testing.assert_allclose(made[function], peer(np.array(list(columns.values()), float), axis=0, **options))

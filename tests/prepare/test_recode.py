import datetime as dt

import polars as pl
import pytest
from support import table

import kutna as kt

CONTRACT = {
    "map_values": [
        lambda rows: kt.map_values(rows, ["colour", "size"], mapping={"red": "warm", "S": "M"}),
        lambda rows: kt.map_values(rows, "colour", mapping={"red": 1, "green": None}, other=0),
    ],
    "replace_text": lambda rows: kt.replace_text(rows, find="e+", replace="_", regex=True),
    "declare_missing": lambda rows: kt.declare_missing(rows, values=[0, "red"], above=60),
}

_ = None
SIZES = pl.Series(["L", "S", "M", _], dtype=pl.Enum(["S", "M", "L"]))


@pytest.mark.parametrize(
    ("values", "settings", "expected", "kind"),
    [
        (["a", "b", _], {"mapping": {"a": "b", "b": "a"}}, ["b", "a", _], "nominal"),
        (["a", "b", "c", _], {"mapping": {"a": _, "b": "b"}, "other": "rest"}, [_, "b", "rest", _], "nominal"),
        (["yes", "no", _], {"mapping": {"yes": 1, "no": 0}}, [1, 0, _], "integer"),
        (["none", "2.5", "x"], {"mapping": {"none": 0, "x": _}}, [0, 2.5, _], "real"),
        ([1, 2, 3], {"mapping": {1: "one", "2": "two"}}, ["one", "two", "3"], "nominal"),
        ([1.0, 2.5], {"mapping": {1: 9}}, [9, 2.5], "real"),
        ([1, 2**53 + 1], {"mapping": {1: _}}, [_, 2**53 + 1], "integer"),
        ([True, False], {"mapping": {True: "on"}}, ["on", "false"], "nominal"),
        (SIZES, {"mapping": {"S": "small", "M": "small"}}, ["L", "small", "small", _], "ordinal"),
    ],
)
def test_map_values(values, settings, expected, kind):
    made = kt.map_values(table(v=values, n=range(len(values))), "v", **settings)
    assert (made["v"].to_list(), made.types["v"]) == (expected, kind)


def test_mapping_to_numbers_loses_no_category_but_takes_a_new_one_as_missing():
    rows = table(label="y", v=["lo", "hi", "mid"], y=["a", "b", "a"])
    with pytest.raises(kt.KutnaError, match="also holds 'mid'"):
        kt.map_values(rows, "v", mapping={"lo": 0, "hi": 2})
    made = kt.map_values(rows, "v", mapping={"lo": 0, "mid": 1, "hi": 2, "top": 3})
    assert made.findings == ["No row holds 'top'."]
    assert kt.baseline(made).pipeline.prepare(table(v=["hi", "new"]))["v"].to_list() == [2, _]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"find": ".", "replace": "$1"}, ["a$1b", "Ab", "a", _]),
        ({"find": "A", "replace": "$", "ignore_case": True}, ["$.b", "$b", "$", _]),
        ({"find": r"(\w)\.(\w)", "replace": "${2}${1}", "regex": True}, ["ba", "Ab", "a", _]),
        ({"find": "a"}, [".b", "Ab", _, _]),
    ],
)
def test_replace_text(settings, expected):
    assert kt.replace_text(table(v=["a.b", "Ab", "a", _], n=range(4)), **settings)["v"].to_list() == expected


def test_replace_text_keeps_an_ordinals_order():
    made = kt.replace_text(table(v=SIZES, n=range(4)), find="S", replace="tiny")
    assert made["v"].dtype.categories.to_list() == ["tiny", "M", "L"]


def test_a_broken_pattern_is_explained():
    with pytest.raises(kt.KutnaError, match=r"'\(' is not a regular expression that can be used: unclosed group"):
        kt.replace_text(table(v=["a"]), find="(", regex=True)


def test_declare_missing_matches_each_type_and_spares_the_label():
    days = [dt.date(1900, 1, 1), dt.date(2024, 1, 1)]
    rows = table(label="y", n=[-9, 1], r=[-9.0, 500.0], s=["zzz", "ok"], o=SIZES[:2], d=days, y=[-9.0, 2.0])
    made = kt.declare_missing(rows, values=[-9, "zzz", "L", "1900-01-01"], above=100)
    assert made.frame.rows() == [(_, _, _, _, _, -9), (1, _, "ok", "S", days[1], 2)]
    assert (made.types, made.metrics) == (rows.types, {"declared": 6})

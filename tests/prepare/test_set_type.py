import datetime as dt

import pytest
from support import table

import kutna as kt

CONTRACT = {
    "set_type": [
        lambda rows: kt.set_type(rows, types={"whole": "nominal", "flag": "integer", "day": "date_time"}),
        lambda rows: kt.set_type(rows, types={"whole": "ordinal", "colour": ["red", "green", "blue"]}),
    ]
}

_ = None


def text(*values):
    return table(label="y", v=values, y=["a", "b", "a"][: len(values)], types={"v": "nominal"})


def test_a_category_becomes_the_number_on_its_label():
    assert kt.set_type(text("2", "1", "2"), types={"v": "integer"})["v"].to_list() == [2, 1, 2]
    ordinal = kt.set_type(text("2", "1", "2"), types={"v": [2, 1]})
    assert (ordinal.types["v"], ordinal["v"].min()) == ("ordinal", "2")
    assert kt.set_type(ordinal, types={"v": "real"})["v"].to_list() == [2, 1, 2]


def test_a_value_that_does_not_fit_is_refused_or_counted():
    with pytest.raises(kt.KutnaError, match="Step 'set_type': Column 'v' holds 'lots' in row 2"):
        kt.set_type(text("1,5", "lots"), types={"v": "real"})
    made = kt.set_type(text("1,5", "lots"), types={"v": "real"}, on_misfit="missing")
    assert made["v"].to_list() == [1.5, _]
    assert made.findings == ["Made 1 value of 'v' missing, such as 'lots' in row 2."]


@pytest.mark.parametrize(
    ("first", "to", "alone", "expected"),
    [
        (("4/25/2021", "3/4/2021"), "date", "3/4/2021", dt.date(2021, 3, 4)),
        (("1,5", "1,234"), "real", "1,234", 1.234),
        (("lo", "hi"), "ordinal", "mid", _),
    ],
)
def test_a_new_row_alone_is_read_like_the_training_rows(first, to, alone, expected):
    model = kt.baseline(kt.set_type(text(*first), types={"v": to}))
    assert model.pipeline.prepare(text(alone))["v"].to_list() == [expected]


def test_an_ambiguous_column_is_named():
    assert "could be read two ways" in kt.set_type(text("3/4/2021"), types={"v": "date"}).findings[0]
    settled = kt.set_type(text("3/4/2021"), types={"v": "date"}, day_first=False)
    assert (settled["v"][0], settled.findings) == (dt.date(2021, 3, 4), [])


def test_numeric_stands_for_either_number_type():
    rows = kt.set_type(table(code=["2", "1", "2"], whole=[1, 2, 3]), types={"code": "numeric", "whole": "numeric"})
    assert rows["code"].to_list() == [2, 1, 2]
    assert rows.types == {"code": "real", "whole": "integer"}

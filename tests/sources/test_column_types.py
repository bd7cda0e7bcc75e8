import datetime as dt

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import column, columns, read, said

import kutna as kt
from kutna.sources.convert import convert

DAY = dt.date(2021, 4, 25)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " +2 ", "-3"], [1, 2, -3]),
        (["1e3", ".5", "5.", "inf", "NaN"], [1000.0, 0.5, 5.0, float("inf"), None]),
        (["1,234.5", "12", "1,000"], [1234.5, 12.0, 1000.0]),
        (["1.234,5", "1.000"], [1234.5, 1000.0]),
        (["1\xa0234,5", "1 000 000"], [1234.5, 1e6]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567.0]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["(1.5)", "2.5-", "−3", "１２"], [-1.5, -2.5, -3.0, 12.0]),
        (["$1,200.50", "-$3", "$-4"], [1200.5, -3.0, -4.0]),
        (["1 200,- Kč", "35,50 Kč"], [1200.0, 35.5]),
        (["12.3%", "100 %"], [0.123, 1.0]),
        (["5 kg", "7.5kg"], [5.0, 7.5]),
        (["3 m²", "4 m²"], [3, 4]),
        (["1", "NA", "-", ".", "n/a", "#N/A", "None", "2"], [1, None, None, None, None, None, None, 2]),
        (["007", "NA", "12"], ["007", None, "12"]),
        (["25.4.2021", "25/04/21", "25. 4. 2021", "2021/4/25", "2021-04-25"], [DAY] * 5),
        (["25 Apr 2021", "25-APR-21", "Sun, April 25th, 2021", "25. dubna 2021", "25. April 2021"], [DAY] * 5),
        (["4/25/2021", "4/3/2021"], [DAY, dt.date(2021, 4, 3)]),
        (["2021-04", "2021-05"], [dt.date(2021, 4, 1), dt.date(2021, 5, 1)]),
        (["1/1/2020", "2/1/2020", "1/1/2021"], [dt.date(2020, 1, 1), dt.date(2020, 2, 1), dt.date(2021, 1, 1)]),
        (
            ["2021-04-25T13:05:00.25", "2021-04-25"],
            [dt.datetime(2021, 4, 25, 13, 5, 0, 250_000), dt.datetime(2021, 4, 25)],
        ),
        (
            ["4/25/2021 12:05 AM", "4/25/2021 1:05 pm"],
            [dt.datetime(2021, 4, 25, 0, 5), dt.datetime(2021, 4, 25, 13, 5)],
        ),
        (
            ["2021-04-25T12:00Z", "2021-04-25 17:30:00+05:30", "2021-04-25T07:00-0500"],
            [dt.datetime(2021, 4, 25, 12, tzinfo=dt.UTC)] * 3,
        ),
        (["7:30", "18.00.00", "11:15:02 PM"], [dt.time(7, 30), dt.time(18), dt.time(23, 15, 2)]),
        (["9.00.00", "10.00.00"], [dt.time(9), dt.time(10)]),
    ],
)
def test_values_as_people_write_them(cells, expected):
    found = column(*cells)["x"].to_list()
    assert found == expected
    assert list(map(type, found)) == list(map(type, expected))


@pytest.mark.parametrize(
    "cells",
    [
        ["0100", "300"],
        ["12345678901234567890123", "12345678901234567890124"],
        ["9223372036854775808", "1"],
        ["+420 123 456 789", "+420 987 654 321"],
        ["+420123456789", "+420987654321"],
        ["2010-11", "2011-12"],
        ["1.2.10", "1.2.3", "2.0.11"],
        ["yes", "no", "true"],
        ["+", "-", "+"],
        ["None", "Brick", "unknown"],
        ["$5", "€6"],
        ["0", "1", "2", "3+"] * 9,
        [*map(str, range(500, 600)), "C536", "C537"],
        ["a", "A", "b", "B"],
        ["mW", "MW"],
        ["AA", "Aa", "aa"],
        ["aB3x", "Ab3X"],
    ],
)
def test_codes_and_categories_stay_as_written(cells):
    assert column(*cells)["x"].to_list() == cells


def test_spellings_of_one_category_are_merged_and_reported():
    table = column("Yes", "yes ", "YES", "Yes", "no", "No", "no", label="x")
    assert table["x"].to_list() == ["Yes"] * 4 + ["no"] * 3
    assert said(table, "'x'", "'YES'", "as 'Yes'")
    assert column("BRNO", "Brno", "Brno.")["x"].to_list() == ["Brno"] * 3
    assert column("Y", "y", "N", "Y")["x"].n_unique() == 2
    assert column("Plzeň", "Plzen\u030c", "New  York", "new york")["x"].n_unique() == 2
    assert column("Yes", "yes", merge_spellings=False)["x"].n_unique() == 2
    assert said(column("mW", "MW"), "kept apart")
    assert kt.read(pl.DataFrame({"x": ["Yes", "yes ", "Yes"]}))["x"].to_list() == ["Yes"] * 3


def test_sentences_are_text():
    assert column("It works well for me.", "Never buy this phone", "Fine, but a bit slow").types["x"] == "text"
    assert column(*["Bank transfer by standing order", "Card"] * 9).types["x"] == "nominal"


def test_the_rest_of_the_file_settles_an_ambiguous_column():
    assert columns(read("a\tb\n1,234\t2,5")) == {"a": [1.234], "b": [2.5]}
    assert columns(read("a\tb\n1,234\t2.5")) == {"a": [1234], "b": [2.5]}
    assert columns(read("a;b\n1.234;2,5")) == {"a": [1234], "b": [2.5]}
    table = read("a,b\n3/4/2021,4/25/2021")
    assert (table["a"][0], said(table, "Nothing")) == (dt.date(2021, 3, 4), False)


def test_what_nothing_settles_is_named_with_its_setting():
    assert said(column("1,234", "5,678"), "'x'", "'1,234'", "1234", "decimal=','")
    assert column("1,234", decimal=",")["x"][0] == 1.234
    assert column("3/4/2021", day_first=False)["x"][0] == dt.date(2021, 3, 4)
    assert read("a,b\n1.234,x").findings == [
        "Read 1 row and 2 columns, with commas between cells and line 1 ('a, b') as the header."
    ]


def test_a_date_in_the_other_order_or_on_no_day_is_reported():
    table = column("25/4/2021", "26/4/2021", "27/4/2021", "4/28/2021")
    assert said(table, "'4/28/2021'", "row 4")
    assert said(column("2021-02-01", "2021-02-02", "2021-02-03", "2021-02-30"), "'2021-02-30'", "row 4")


def test_a_remark_among_measurements_is_missing_now_and_next_month():
    table = column(*range(20), *["refused"] * 8)
    assert (table["x"].null_count(), table.step.settings["missing"]) == (8, {"x": ["refused"]})


def test_na_among_categories_follows_the_numbers():
    assert columns(read("sex,x\nmale,1\nNA,NA\nfemale,2"))["sex"] == ["male", None, "female"]
    assert said(read("sex,x\nmale,1\nNA,2"), "'NA' is kept", "'sex'")


def test_declared_missing_values():
    text = "a;b;c\n-200,0;x;?\n1,5;none;y\n-200;-200;z"
    assert said(read(text), "-200", "missing=-200")
    assert columns(read(text, missing=-200)) == {
        "a": [None, 1.5, None],
        "b": ["x", "none", None],
        "c": [None, "y", "z"],
    }
    assert read(text, missing={"B": "none"})["b"].to_list() == ["x", None, "-200"]
    assert read(text, missing=[])["c"].to_list() == ["?", "y", "z"]
    assert kt.read(pl.DataFrame({"a": [-1, 2]}), missing=[-1])["a"].to_list() == [None, 2]


def test_dates_written_as_numbers():
    assert column("20210425", name="order_date")["order_date"][0] == DAY
    assert column("20210425").types["x"] == "integer"
    assert column("44311", "20210425", "1619308800", types={"x": "date"})["x"].to_list() == [DAY] * 3
    assert said(column("44311", name="date"), "may count days")


def test_a_cell_that_does_not_fit_a_given_type_is_an_error():
    with pytest.raises(kt.KutnaError, match=r"'x' holds 'abc' in row 2 \(line 3\), which is not a number"):
        column("1", "abc", types={"x": "real"})
    with pytest.raises(kt.KutnaError, match=r"'2.5' in row 1 .* not a whole number"):
        column("2.5", types={"x": "integer"})
    with pytest.raises(kt.KutnaError, match=r"'XL' in row 1 .* not one of 'S' or 'M'"):
        column("XL", types={"x": ["S", "M"]})


@pytest.mark.parametrize(
    ("values", "to", "expected"),
    [
        (pl.Series(["2", "1", "2"], dtype=pl.Enum(["2", "1"])), "integer", [2, 1, 2]),
        (pl.Series(["1,5", " NA"]), "real", [1.5, None]),
        (pl.Series([True, False]), "integer", [1, 0]),
        (pl.Series([2.0, 2.5]), "nominal", ["2", "2.5"]),
        (pl.Series([dt.datetime(2021, 4, 25, 7)]), "date", [DAY]),
        (pl.Series(["2021-04-25 07:00"]), "time", [dt.time(7)]),
        (pl.Series([DAY]), "date_time", [dt.datetime(2021, 4, 25)]),
        (pl.Series(["a b"]), "tokens", [["a", "b"]]),
        (pl.Series([None], dtype=pl.String), "date", [None]),
    ],
)
def test_convert(values, to, expected):
    assert convert(values, to).to_list() == expected


def test_convert_orders_levels_and_can_be_lenient():
    assert convert(pl.Series([10, 2]), "ordinal").dtype == pl.Enum(["2", "10"])
    assert convert(pl.Series([1, 3]), [3, 2, 1]).to_physical().to_list() == [2, 0]
    assert convert(pl.Series(["1", "x"]), "integer", strict=False).to_list() == [1, None]
    with pytest.raises(kt.KutnaError, match="not a time"):
        convert(pl.Series([DAY]), "time")


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1), st.sampled_from([",.", ".,", " ,", "'.", "\xa0,"]))
def test_amounts_read_back_in_any_style(cents, marks):
    cells = [f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    assert column(*cells)["x"].to_list() == [cent / 100 for cent in cents]


@given(
    st.lists(st.dates(dt.date(1970, 1, 1), dt.date(2060, 1, 1))),
    st.sampled_from(["%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%Y-%m-%d", "%d %b %Y", "%B %d, %Y"]),
)
def test_dates_read_back_in_any_style(days, form):
    assert column(*(day.strftime(form) for day in [*days, DAY]))["x"].to_list() == [*days, DAY]

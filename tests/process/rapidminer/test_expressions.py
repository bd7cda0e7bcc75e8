import datetime as dt
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidminer_xml import Op, after, piped, remarks, stored, write

ROWS = {"x": [4.0, -2.5, None], "a b": [1, 2, 3], "s": ["Ab,c", "it's", None], "d": [dt.datetime(2020, 3, 4, 12)] * 3}


def generated(expression, **options):
    return after(stored(**ROWS), Op("generate_attributes", function_descriptions=[("y", expression)]), **options)["y"]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-2^2 + 2^3^2 - 7 % 4 * [a b]", [513, 510, 507]),
        ("10 - 3 - [a b] - (1 - 2)", [7, 6, 5]),
        ('if(x > 0, "up", if(missing(x), "none", "down"))', ["up", "down", "none"]),
        ("x > 0", [True, False, False]),
        ("!(x > 0) && x != 4", [False, True, True]),
        ("round(x) + log(100) + ld(8) + ln(e)", [10, 4, None]),
        ("max(x, [a b]) + avg(1, 2)", [5.5, 3.5, None]),
        ('s + "-" + [a b]', ["Ab,c-1", "it's-2", "-3"]),
        ('cut(upper(s), 1, 2) + index(s, ",")', ["B,2", "T'-1", ""]),
        (r'replaceAll(s, "(\\w),", "$1$1")', ["Abbc", "it's", None]),
        ('matches(s, "A.") || finds(s, "\'")', [False, True, False]),
        ("date_diff(d, date_add(d, [a b], DATE_UNIT_HOUR))", [3_600_000, 7_200_000, 10_800_000]),
        ('date_str_custom(date_parse_custom("4.3.21", "d.M.yy"), "yyyy-MM-dd")', ["2021-03-04"] * 3),
        ("date_get(d, DATE_UNIT_MONTH)", [2] * 3),
        ("row_number()", [1, 2, 3]),
    ],
)
def test_worked_examples(expression, expected):
    assert generated(expression).to_list() == expected


def _combined(parts):
    return st.tuples(parts, st.sampled_from("+-*"), parts, st.booleans()).map(
        lambda each: ("({} {} {})" if each[3] else "{} {} {}").format(*each[:3])
    )


@given(st.recursive(st.sampled_from(["x", "2", "-3", "0.5", "abs(x - 9)"]), _combined, max_leaves=8))
def test_arithmetic_agrees_with_python(expression):
    assert math.isclose(generated(expression)[0], eval(expression, {"x": 4.0}), abs_tol=1e-9)


def test_macros_are_pasted_in_old_files_and_values_in_new_ones():
    context = "<macros><macro><key>m</key><value>x</value></macro><macro><key>n</key><value>2</value></macro></macros>"
    assert generated("%{m} * %{n}", context=context, version="5.3")[0] == 8
    assert generated('%{m} + "%{n}"', context=context)[0] == "x2"
    assert generated("#{m} * eval(%{n}) + eval(%{m}) * %{n}", context=context)[0] == 16


def test_a_long_chain_of_choices_is_no_deep_nesting():
    expression = "".join(f"if([a b] == {n}, {n * n}, " for n in range(60)) + "0" + ")" * 60
    assert generated(expression).to_list() == [1, 4, 9]


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("rand()", r"function rand()"),
        ("x +", "fault at its end"),
        ("x; DROP", "fault at ';'"),
        ("(" * 500 + "x" + ")" * 500, "nested more than"),
        ("eval(%{loop})", "nested more than"),
        ("tanh(" * 3 + "rint(" * 30 + "x" + ")" * 33, "characters"),
        ("%{absent}", "'absent', which has no value"),
    ],
)
def test_what_cannot_be_translated_is_named(expression, reason):
    context = "<macros><macro><key>loop</key><value>eval(%{loop})</value></macro></macros>"
    path = write(
        *piped(stored(**ROWS), Op("generate_attributes", function_descriptions=[("y", expression)])), context=context
    )
    assert reason in remarks(path, "unsupported")

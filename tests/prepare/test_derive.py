import datetime as dt
import math
import sqlite3

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import mixed, table

import kutna as kt

CONTRACT = {
    "derive": [
        lambda rows: kt.derive(rows, formulas={"ratio": "x / whole", "big": "ratio > 0 AND size >= 'M'"}),
        lambda rows: kt.derive(
            rows,
            formulas={
                "centred": "gappy - avg(gappy) OVER (PARTITION BY colour)",
                "place": "percent_rank() OVER (PARTITION BY flag ORDER BY centred DESC)",
            },
        ),
    ],
    "filter": [lambda rows: kt.filter(rows, where="x > -1"), lambda rows: kt.filter(rows, where="x < 2 * stddev(x)")],
}

_ = None
JANUARY = [dt.date(2024, 1, day) for day in (1, 2, 31)]


def rows():
    columns = {
        "a": [7, -7, 0, _],
        "b": [2, 2, 0, 1],
        "x": [2.5, 0.0, -1.0, _],
        "code": ["1", "10", "2", _],
        "word": ["1", "it's", "Bob", _],
        "size": pl.Series(["S", "M", "L", _], dtype=pl.Enum(["S", "M", "L"])),
        "day": [*JANUARY, _],
        "at": [dt.datetime(2024, 1, 1, 12)] * 4,
        "clock": [dt.time(7, 30), dt.time(9), dt.time(18), _],
        "flag": [True, False, True, _],
        "long": ["9007199254740993", "9007199254740992", "1", _],
        "unit price": [1, 2, 3, 4],
        "město": [1, 2, 3, 4],
        "order": [1, 2, 3, 4],
        "^a$": [5, 6, 7, 8],
    }
    return table(types=dict.fromkeys(("code", "word", "long"), "nominal"), **columns)


def value(formula, source=None):
    return kt.derive(rows() if source is None else source, formulas={"out": formula})["out"].to_list()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("a / b", [3.5, -3.5, _, _]),
        ("a // b", [3, -3, _, _]),
        ("a % b", [1, -1, _, _]),
        ("1 / x", [0.4, _, -1, _]),
        ("ln(x) > 0", [True, _, _, _]),
        ("sqrt(x) >= 0", [True, True, _, _]),
        ("(b + 1) / 10 = 0.3", [True, True, False, False]),
        ("-b ^ 2 + power(b, -1)", [-3.5, -3.5, _, 0]),
        ("1 + 2 * 3 - 4", [3] * 4),
        ("round(x)", [3, 0, -1, _]),
        ("round(a * 25, -1)", [180, -180, 0, _]),
        ('"unit price" + MĚSTO + `order` + order', [4, 8, 12, 16]),
        ('"^a$_"', [5, 6, 7, 8]),
        ("code > 1", [False, True, True, _]),
        ("code + 1", [2, 11, 3, _]),
        ("word <> 1", [False, True, True, _]),
        ("code IN (1, 2)", [True, False, True, _]),
        ("b = '2'", [True, True, False, False]),
        ("long = 9007199254740993", [True, False, False, _]),
        ("size > 'S'", [False, True, True, _]),
        ("size NOT BETWEEN 'M' AND 'L'", [True, False, False, _]),
        ("lower(size) || b", ["s2", "m2", "l0", _]),
        ("coalesce(size, 'none')", ["S", "M", "L", "none"]),
        ("word NOT IN ('it''s', 'x')", [True, False, True, _]),
        ("word ILIKE 'b%'", [False, False, True, _]),
        ("substring(word FROM 2 FOR 1)", ["", "t", "o", _]),
        ("day >= '2024-01-02'", [False, True, True, _]),
        ("day = '2024-01-02'", [False, True, False, _]),
        ("day - DATE '2024-01-01'", [0, 1, 30, _]),
        ("day - at", [-0.5, 0.5, 29.5, _]),
        ("day + 1", [JANUARY[1], dt.date(2024, 1, 3), dt.date(2024, 2, 1), _]),
        ("day + INTERVAL '1 month'", [dt.date(2024, 2, 1), dt.date(2024, 2, 2), dt.date(2024, 2, 29), _]),
        ("coalesce(day, '2024-01-31')", [*JANUARY, JANUARY[2]]),
        ("extract(day FROM day) + year(day)", [2025, 2026, 2055, _]),
        ("clock < '09:00'", [True, False, False, _]),
        ("clock - TIME '07:00'", [0.5, 2, 11, _]),
        ("flag + 1", [2, 1, 2, _]),
        ("flag = 'true'", [True, False, True, _]),
        ("NOT flag OR a IS NULL", [False, True, False, True]),
        ("flag IS NOT TRUE", [False, True, False, True]),
        ("a IS DISTINCT FROM 7", [False, True, True, True]),
        ("CASE WHEN a > 0 THEN 'up' WHEN a < 0 THEN 'down' END", ["up", "down", _, _]),
        ("CASE b WHEN 2 THEN 1 ELSE 0.5 END", [1, 1, 0.5, 0.5]),
        ("if(a > 0, 1, 0) + greatest(b, 1)", [3, 2, 1, 1]),
        ("TRY_CAST(word AS INT)", [1, _, _, _]),
        ("long::integer", [9007199254740993, 9007199254740992, 1, _]),
        ("a - avg(a)", [7, -7, 0, _]),
        ("count(*) OVER (PARTITION BY flag)", [2, 1, 2, 1]),
        ("avg(abs(a - avg(a) OVER (PARTITION BY b)))", [14 / 3] * 4),
        ("sum(a) FILTER (WHERE a > 0) + count(DISTINCT b) + mode(b)", [12] * 4),
        ("rank() OVER (ORDER BY a DESC)", [1, 3, 2, _]),
    ],
)
def test_formulas_do_what_an_analyst_expects(formula, expected):
    assert value(formula) == expected


@pytest.mark.parametrize(
    ("formula", "place", "words"),
    [
        ("a + * 3", "*", "Did not expect"),
        ("a + (b", "", "ends too soon"),
        ("unit price > 1", "price", "double quotes"),
        ("a > 0 && b > 0", "&", "AND, OR"),
        ("word = 'Bob", "'", "never closed"),
        ("a + sise", "sise", "Did you mean 'size'"),
        ('word = "Bob"', '"Bob"', "single quotes"),
        ("1 + sqr(a)", "sqr(a)", "Did you mean 'sqrt'"),
        ("a > 0 AND word > 1", "word > 1", '"it\'s" in row 2 is not a number'),
        ("a > 0 AND b", "b", "not true or false"),
        ("flag OR size < 'XL'", "size < 'XL'", "no level 'XL'"),
        ("day > '3.4.2021'", "day > '3.4.2021'", "Write it like '2024-12-31'"),
        ("day > 2024", "day > 2024", "Cannot compare date with integer"),
        ("a = NULL", "a = NULL", "IS NULL"),
        ("1 + length(day)", "length(day)", "cannot be worked out"),
        ("1 + a * 9223372036854775807", "a * 9223372036854775807", "too large"),
        ("a IN (SELECT a FROM read_csv('other.csv'))", "a", "cannot hold a query"),
        ("read_csv('other.csv')", "read_csv('other.csv')", "no function"),
        ("1 + row_number() OVER ()", "row_number() OVER ()", "add_id"),
        ("lag(a) OVER (ORDER BY b)", "lag(a) OVER (ORDER BY b)", "lag step"),
        ("sum(a) OVER (ORDER BY b)", "sum(a) OVER (ORDER BY b)", "running sum"),
        ("1 + sum(*)", "sum(*)", "Say what to sum up"),
        ("max(a, b)", "max(a, b)", "greatest"),
        ("a * random()", "random()", "another answer each time"),
        ("current_date - day", "current_date", "same answer tomorrow"),
    ],
)
def test_an_error_points_at_the_place(formula, place, words):
    with pytest.raises(kt.KutnaError, match="Step 'derive'") as caught:
        value(formula)
    *_, shown, marks = str(caught.value).split("\n")
    assert words in str(caught.value)
    assert shown[marks.index("^") : len(marks)] == place


def test_long_formulas_work_and_deep_ones_are_refused():
    assert value(" + ".join(["b"] * 1000)) == [2000, 2000, 0, 1000]
    assert value("abs(" * 45 + "a" + ")" * 45) == [7, 7, 0, _]
    with pytest.raises(kt.KutnaError, match="nested more than 100 deep"):
        value("abs(" * 500 + "a" + ")" * 500)


NUMBERS = st.recursive(
    st.sampled_from(["a", "b", "x", "2", "0.5"]),
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, st.sampled_from("+-*"), inner),
        st.builds("({}) / (1.0 * ({}))".format, inner, inner),
        st.builds("abs(- {})".format, inner),
        st.builds("coalesce({}, {})".format, inner, inner),
        st.builds("CASE WHEN NOT {0} < {1} OR b = 2 AND x IS NULL THEN {1} ELSE {0} END".format, inner, inner),
    ),
    max_leaves=6,
)


def in_sqlite(formula, frame):
    with sqlite3.connect(":memory:") as database:
        database.execute(f"CREATE TABLE t ({', '.join(frame.columns)})")
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * frame.width)})", frame.rows())
        found = [row[0] for row in database.execute(f"SELECT {formula} FROM t ORDER BY rowid")]
    database.close()
    return found


@given(NUMBERS)
def test_arithmetic_and_logic_agree_with_sqlite(formula):
    source = table(a=[7, -7, 0, _], b=[2, 2, 0, 1], x=[2.5, _, -1.0, _])
    assert value(formula, source) == pytest.approx(in_sqlite(formula, source.frame))


@pytest.mark.parametrize("function", ["rank", "dense_rank", "percent_rank", "cume_dist"])
@pytest.mark.parametrize("window", ["ORDER BY whole", "PARTITION BY colour, flag ORDER BY whole DESC"])
def test_ranks_agree_with_sqlite(function, window):
    formula = f"{function}() OVER ({window})"
    assert value(formula, mixed()) == pytest.approx(in_sqlite(formula, mixed().frame["whole", "colour", "flag"]))


def test_new_rows_are_measured_against_the_training_rows():
    training = table(label="y", x=[10, 20, 20, 40], g=["p", "p", "q", "q"], y=["n", "y", "n", "y"])
    formulas = {"mean": "avg(x) OVER (PARTITION BY g)", "rank": "rank() OVER (ORDER BY x)", "less": "x - min(x)"}
    model = kt.baseline(kt.derive(training, formulas=formulas))
    prepared = model.pipeline.prepare(table(x=[5, 20, 30, 99], g=["q", "p", "new", "q"]))
    assert prepared.frame[list(formulas)].rows() == [(30, 1, -5), (15, 2, 10), (_, 4, 20), (30, 5, 89)]


def test_formulas_see_earlier_ones_and_an_overwritten_column_keeps_its_role():
    made = kt.derive(table(label="y", y=[1.0, math.e]), formulas={"y": "ln(y)", "twice": "2 * y"})
    assert (made.frame.rows(), made.roles) == ([(0, 0), (1, 2)], {"y": "label", "twice": "regular"})


def test_a_division_by_zero_is_counted():
    assert "'out' is missing in 1 row whose" in kt.derive(rows(), formulas={"out": "a / b"}).findings[0]


def test_a_filter_counts_rows_that_it_could_not_decide():
    kept = kt.filter(rows(), where="a >= 0")
    assert kept["a"].to_list() == [7, 0]
    assert kept.findings[0] == "Kept 2 of 4 rows."
    assert "missing in 1 row" in kept.findings[1]


def test_an_integer_label_is_filtered_as_a_number():
    quality = table(label="y", y=[1, 2, 10, 2])
    assert kt.filter(quality, where="y > 1")["y"].to_list() == ["2", "10", "2"]


@pytest.mark.parametrize(
    ("label", "where", "scores_all"),
    [
        ("amount", "x > 0", False),
        ("amount", "x > 0 AND amount IS NOT NULL", False),
        ("amount", "amount < 11", True),
        ("amount", "x < avg(x)", True),
        ("size", "size <> 'L' AND x > 0", False),
        ("size", "size <> 'L' OR x > 0", True),
    ],
)
def test_a_filter_never_removes_test_rows_by_their_label_or_their_company(label, where, scores_all):
    source = mixed(label=label)
    kept = kt.filter(source, where=where)
    assert len(kept) < len(source)
    assert kt.cross_validate(kt.baseline(kept), folds=2).metrics["rows"] == len(source if scores_all else kept)


@pytest.mark.parametrize(
    "formula", ["amount * 2", "avg(x) OVER (PARTITION BY amount)", "rank() OVER (ORDER BY amount)"]
)
def test_a_feature_from_the_rows_own_label_is_refused(formula):
    model = kt.baseline(kt.derive(mixed(label="amount"), formulas={"leak": formula}))
    with pytest.raises(kt.KutnaError, match="Step 'derive' makes the feature 'leak' from the label"):
        kt.cross_validate(model)


def test_an_aggregate_of_the_label_is_learned_from_the_training_part():
    train, test = kt.split(kt.derive(mixed(label="amount"), formulas={"mean": "avg(amount)"}))
    assert np.allclose(test["mean"], train["amount"].mean())

import datetime as dt

import numpy as np
import polars as pl
import pytest
from sklearn.impute import KNNImputer, SimpleImputer
from support import mixed, mixed_frame, table

import kutna as kt

LEARNED = ["average", "median", "nearest", "interpolate"]
CONTRACT = {
    "replace_missing": [
        *(lambda t, m=method: kt.replace_missing(t, method=m) for method in (*LEARNED, "drop_rows")),
        lambda t: kt.replace_missing(t, method="interpolate", along="day"),
        lambda t: kt.replace_missing(t, method="constant", value={"gappy": 0, "day": dt.date(2024, 1, 1)}),
    ]
}
SIZES = pl.Enum(["S", "M", "L"])


def filled(values, **settings):
    return kt.replace_missing(table(x=values), **settings).frame["x"].to_list()


def on_new_rows(step, **columns):
    return step.lineage.stages[-1].state.transform(table(**columns)).frame


def gappy_numbers():
    random = np.random.default_rng(0)
    values = random.lognormal(size=(120, 4))
    return np.where(random.random(values.shape) < 0.1, np.nan, values)


@pytest.mark.parametrize(("method", "strategy"), [("average", "mean"), ("median", "median")])
def test_equals_scikit_learn(method, strategy):
    found = kt.replace_missing(kt.read(gappy_numbers()), method=method).frame.to_numpy()
    np.testing.assert_allclose(found, SimpleImputer(strategy=strategy).fit_transform(gappy_numbers()))


def test_each_type_gets_its_own_kind_of_average():
    assert filled([1, None, 2]) == [1, 1.5, 2]
    assert filled([1.0, np.inf, 3.0, None])[3] == 2
    assert filled(["b", "a", "b", None])[3] == "b"
    assert filled([True, False, False, None])[3] is False
    sizes = pl.Series(["S", "S", "S", "M", "M", "L", "L", None], dtype=SIZES)
    assert (filled(sizes)[-1], filled(sizes, method="median")[-1]) == ("S", "M")
    assert filled([dt.date(2024, 1, 1), None, dt.date(2024, 1, 5)])[1] == dt.date(2024, 1, 3)
    assert filled([dt.time(8), None, dt.time(9)])[1] == dt.time(8, 30)
    assert filled([dt.datetime(2024, 1, 1), None, dt.datetime(2024, 1, 2)])[1] == dt.datetime(2024, 1, 1, 12)


@pytest.mark.parametrize("method", LEARNED)
def test_no_gap_is_left_in_any_type_and_known_values_stay(method):
    frame = mixed_frame().drop("outcome").with_columns(note=pl.lit("some words"))
    frame = frame.with_columns(at=pl.col("day").cast(pl.Datetime("us", "Europe/Prague")), hour=pl.time("whole"))
    gappy = pl.DataFrame([values.clone().scatter([n, n + 20], None) for n, values in enumerate(frame)])
    rows = kt.read(gappy, types={"note": "text"})
    result = kt.replace_missing(rows, method=method)
    assert not any(result.frame.null_count().row(0))
    assert result.types | {"whole": "integer"} == rows.types
    assert all((result.frame[values.name] == values).all() for values in rows.frame)
    assert set(result.frame["note"]) == {"some words", ""}
    assert rows.frame.equals(kt.read(gappy).frame)
    assert rows.frame["x"].null_count() == 2


@pytest.mark.parametrize("method", ["average", "median"])
def test_weights_count_as_repeats(method):
    frame, repeats = mixed_frame(), np.random.default_rng(0).integers(1, 9, 80)
    weighted = kt.read(frame.with_columns(w=repeats), roles={"w": "weight"})
    repeated = kt.read(frame[np.repeat(np.arange(80), repeats)])
    found, expected = (
        kt.replace_missing(t, method=method).lineage.stages[-1].state.values for t in (weighted, repeated)
    )
    assert found == pytest.approx(expected)


def test_an_empty_column_keeps_its_gaps_and_says_so():
    result = kt.replace_missing(table(x=pl.Series([None, None], dtype=pl.Float64), y=[1, None]))
    assert result.findings == [
        "Filled 1 missing value in 'y'.",
        "There are no values at all in 'x', so those gaps remain.",
    ]


def test_a_constant_fills_the_columns_that_it_is_meant_for():
    rows = table(n=[1, None], word=["a", None], flag=[True, None], day=[dt.date(2024, 1, 1), None])

    def last(**settings):
        return kt.replace_missing(rows, method="constant", **settings).frame.row(1)

    assert last(value=0) == (0, None, None, None)
    assert last(value="unknown") == (None, "unknown", "unknown", None)
    assert last(value=False) == (None, None, False, None)
    assert last(value=0, columns=["n", "word"]) == (0, "0", None, None)
    assert last(value={"N": "2.5", "day": "2020-02-02"}) == (2.5, None, None, dt.date(2020, 2, 2))
    assert "'word', 'flag' and 'day' remain" in kt.replace_missing(rows, method="constant", value=0).findings[1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"columns": "gappy", "value": "none"}, "'gappy' is real, so it cannot be filled with 'none'. Give a number"),
        ({"columns": "gappy", "value": True}, "Give a number"),
        ({"value": {"size": "XL"}}, "one of its levels: 'S', 'M' or 'L'"),
        ({"value": {"day": 0}}, "a date such as"),
        ({"value": {"gapy": 0}}, "Did you mean 'gappy'"),
        ({}, "needs a value"),
        ({"method": "average", "value": 0}, "Set method to constant"),
        ({"method": "interpolate", "along": "colour"}, "'colour' is nominal"),
    ],
)
def test_bad_input(settings, message):
    with pytest.raises(kt.KutnaError, match=message):
        kt.replace_missing(mixed(), **{"method": "constant"} | settings)


def test_nearest_equals_scikit_learn_with_gowers_distance():
    values = gappy_numbers()
    ranges = np.nanmax(values, axis=0) - np.nanmin(values, axis=0)

    def gower(a, b, missing_values):
        differences = np.abs(a - b) / ranges
        return np.nan if np.isnan(differences).all() else np.nanmean(differences)

    found = kt.replace_missing(kt.read(values), method="nearest", neighbors=3).frame.to_numpy()
    np.testing.assert_allclose(found, KNNImputer(n_neighbors=3, metric=gower).fit_transform(values))


def test_nearest_votes_on_a_category_and_ignores_the_label():
    rows = table(x=[1.0, 2, 3, 10, 11, 9], kind=["a", "a", "a", "b", "b", None], y=list("pppqqp"), label="y")
    result = kt.replace_missing(rows, method="nearest", neighbors=3)
    assert result.frame["kind"][5] == "b"
    assert result.columns["kind"].made_from == {"x", "kind"}
    blank = {"x": pl.Series([None], dtype=pl.Float64), "kind": pl.Series([None], dtype=pl.String)}
    assert on_new_rows(result, **blank).row(0) == (6, "a")


def test_interpolate_in_row_order():
    assert filled([None, 1.0, None, None, 7.0, None], method="interpolate") == [1, 1, 3, 5, 7, 7]
    assert filled([None, "a", None, "b", None], method="interpolate") == list("aaabb")


def test_interpolate_equals_numpy_along_a_shuffled_order_column_within_groups():
    random = np.random.default_rng(0)
    time, shop, x = random.random(200), random.choice(list("abc"), 200), random.normal(size=200)
    gaps = random.random(200) < 0.3
    rows = table(t=time, shop=shop, x=np.where(gaps, np.nan, x), roles={"t": "order", "shop": "group"})
    found = kt.replace_missing(rows, method="interpolate").frame["x"].to_numpy()
    for own in (shop == name for name in "abc"):
        known = np.flatnonzero(own & ~gaps)[np.argsort(time[own & ~gaps])]
        np.testing.assert_allclose(found[own], np.interp(time[own], time[known], x[known]))


def test_a_new_row_is_interpolated_from_the_training_rows_alone():
    step = kt.replace_missing(table(t=[0, 0, 10], x=[0.0, 2.0, 31.0], roles={"t": "order"}), method="interpolate")
    assert on_new_rows(step, t=[5, 20, 21, None], x=[None, None, 99.0, None])["x"].to_list() == [16, 31, 99, 11]


@pytest.mark.parametrize("method", LEARNED)
def test_a_filled_label_is_never_scored(method):
    step = kt.replace_missing(mixed(label="gappy"), "gappy", method=method)
    assert kt.cross_validate(kt.baseline(step), folds=3).metrics["rows"] == mixed_frame()["gappy"].count()


def test_drop_rows():
    assert filled([1, None, 3], method="drop_rows") == [1, 3]

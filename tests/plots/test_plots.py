import datetime as dt
import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from support import mixed, mixed_frame, table

import kutna as kt
from kutna.plots.ranges import Ranges

CONTRACT = {
    "plot_scatter": [
        kt.plot_scatter,
        lambda t: kt.plot_scatter(t, "day", "colour", color="gappy", size="whole", shape="size"),
    ],
    "plot_line": [kt.plot_line, lambda t: kt.plot_line(t, "size", ["x", "gappy"], aggregate="median")],
    "plot_bar": [kt.plot_bar, lambda t: kt.plot_bar(t, "day", "x", color="gappy", mode="3d")],
    "plot_polar": [kt.plot_polar, lambda t: kt.plot_polar(t, "whole", "x"), lambda t: kt.plot_polar(t, "day", "x")],
    "plot_heatmap": [lambda t: kt.plot_heatmap(t, standardize=True), lambda t: kt.plot_heatmap(t, "x", "day", "gappy")],
    "plot_histogram": [kt.plot_histogram, lambda t: kt.plot_histogram(t, "day", color="colour")],
}


def traces(result):
    return result.chart_specs()[0]["data"]


def says(result, words):
    return any(words in finding for finding in result.findings)


@pytest.mark.parametrize("how", ["mean", "sum", "median", "min", "max", "count"])
def test_bars_equal_a_group_by(how):
    frame = mixed_frame(300).drop_nulls("colour")
    expected = frame.group_by("colour", "size").agg(value=getattr(pl.col("gappy"), how)())
    found = kt.plot_bar(frame, "colour", "gappy", color="size", aggregate=how)
    assert_frame_equal(found.frame, expected.cast({"size": pl.String}), check_row_order=False, check_dtypes=False)
    drawn = {(x, bars["name"]): y for bars in traces(found) for x, y in zip(bars["x"], bars["y"], strict=True)}
    assert drawn == pytest.approx({(x, size): value for x, size, value in expected.rows()})


SUMMARIES = [
    lambda t: kt.plot_bar(t, "colour", color="size", mode="percent"),
    lambda t: kt.plot_bar(t, "size", "gappy", aggregate="median"),
    lambda t: kt.plot_pie(t, "colour", "whole"),
    lambda t: kt.plot_line(t, "whole", "x", color="flag"),
    lambda t: kt.plot_histogram(t, "gappy", color="size"),
    lambda t: kt.plot_heatmap(t, "size", "colour", "x", standardize=True),
    lambda t: kt.plot_polar(t, "day", "x"),
    lambda t: kt.plot_polar(t, radius=["x", "gappy", "whole"], color="size"),
    lambda t: kt.plot_network(t, "colour", "size", "x"),
    lambda t: kt.plot_box(t, "gappy", by="size"),
]


@pytest.mark.parametrize("plot", SUMMARIES)
def test_weights_count_as_repeats(plot):
    frame, repeats = mixed_frame(), np.random.default_rng(1).integers(0, 4, 80)
    weighted = plot(kt.read(frame.with_columns(w=repeats), roles={"w": "weight"}))
    repeated = plot(kt.read(frame[np.repeat(np.arange(80), repeats)]))
    ours, theirs = (result.frame.drop("rows", "outliers", strict=False) for result in (weighted, repeated))
    assert_frame_equal(ours, theirs, check_dtypes=False)
    assert says(weighted, "as many times as its weight")


def test_points_show_their_weights_or_say_that_they_do_not():
    rows = table(x=[1, 2, 3], y=[4, 5, 6], w=[2.0, 0.0, 8.0], roles={"w": "weight"})
    assert traces(kt.plot_scatter(rows))[0]["marker"]["size"] == [2, 8]
    assert says(kt.plot_scatter(rows), "1 row with a weight of zero")
    assert says(kt.plot_scatter(rows, size="y"), "whatever its weight")
    assert says(kt.plot_parallel(rows), "whatever its weight")


def test_scatter_counts_gaps_and_keeps_a_missing_colour():
    rows = table(x=[1.0, None, 3.0, np.inf, 5.0, -1.0], y=[1, 2, 3, 4, 5, 6], kind=["a", "a", None, "b", "b", "b"])
    found = kt.plot_scatter(rows, "x", "y", color="kind", log_x=True)
    assert {trace["name"]: trace["y"] for trace in traces(found)} == {"a": [1], "b": [5], "(missing)": [3]}
    assert says(found, "2 rows with a missing or infinite value in 'x'")
    assert says(found, "1 row with 'x' at or below zero")


def test_the_label_colours_points_unless_told_otherwise():
    assert {trace["name"] for trace in traces(kt.plot_scatter(mixed()))} == {"yes", "no"}
    assert len(traces(kt.plot_scatter(mixed(), color=""))) == 1


@pytest.fixture(scope="module")
def large():
    random = np.random.default_rng(0)
    a, b, c = random.normal(size=(3, 60_000))
    b[12_345], kind = 99, np.where(np.arange(60_000) == 777, "rare", "usual")
    return table(a=a, b=b, c=c, kind=kind, label="kind")


@pytest.mark.parametrize("name", ["plot_scatter", "plot_scatter_3d", "plot_scatter_matrix", "plot_parallel"])
def test_sampling_hides_neither_a_rare_class_nor_an_outlier(large, name):
    found = getattr(kt, name)(large)
    assert len(found.frame) <= 5000
    assert (found.frame["b"].max(), set(found.frame["kind"])) == (99, {"rare", "usual"})
    assert says(found, "of 60,000 rows")
    assert "of 60,000 rows" in found.chart_specs()[0]["layout"]["title"]["subtitle"]["text"]


def test_a_long_line_keeps_its_peak(large):
    found = kt.plot_line(large, y="b")
    assert len(found.frame) <= 4000
    assert (12_346, 99) in found.frame.rows()
    assert traces(found)[0]["y"] == found.frame["value"].to_list()


def test_a_line_runs_in_the_order_of_time_and_breaks_at_a_gap():
    days = [dt.date(2024, 1, day) for day in (3, 1, 2)]
    line = traces(kt.plot_line(table(day=days, sold=[7, 5, None])))[0]
    assert ([x[:10] for x in line["x"]], line["y"]) == (["2024-01-01", "2024-01-02", "2024-01-03"], [5, None, 7])


def test_a_line_along_names_keeps_their_order_in_the_table():
    assert traces(kt.plot_line(table(month=["Jan", "Feb", "Mar"], n=[1, 2, 3]), "month"))[0]["x"] == [
        "Jan",
        "Feb",
        "Mar",
    ]


def test_small_categories_are_merged_and_nothing_is_lost():
    found = kt.plot_pie(table(name=[*"abcde", None], people=[1, 50, 2, 30, 3, 14]), "name", "people", max_slices=3)
    assert found.frame.rows() == [("b", 50, 0.5), ("d", 30, 0.3), ("(missing)", 14, 0.14), ("(other)", 6, 0.06)]
    assert says(found, "The 3 smallest of the 5 categories")


def test_a_real_category_called_other_stays_apart():
    found = kt.plot_bar(table(name=["(other)"] * 3 + ["a", "b"]), max_bars=2)
    assert sorted(found.frame["value"]) == [2, 3]


def test_ordinal_bars_keep_their_order_and_nominal_ones_fall():
    assert kt.plot_bar(mixed(), "size").frame["size"].to_list() == ["S", "M", "L"]
    assert kt.plot_bar(table(name=list("abbccc"))).frame["name"].to_list() == ["c", "b", "a"]


def test_years_are_written_with_no_separator():
    assert kt.plot_bar(table(year=[2019.0, 2020.0])).frame["year"].to_list() == ["2019", "2020"]
    assert kt.plot_bar(table(year=range(1950, 2020))).frame["year"][1] == "1955 to 1960"


def test_blocks_are_as_tall_as_the_values():
    mesh = traces(kt.plot_bar(table(name=["a", "b"], y=[3, -2]), "name", "y", mode="3d"))[0]
    assert (set(mesh["z"]), len(mesh["i"])) == ({0, 3, -2}, 24)


def test_bins_are_closed_on_the_right():
    found = kt.plot_histogram(table(x=[0.1, 0.2, 0.3, 0.3, 0.31, 9.0]), bins=[0.1, 0.3, 0.7])
    assert found.frame["count"].to_list() == [4, 1]
    assert says(found, "1 row with 'x' outside")
    assert traces(found)[0]["y"] == pytest.approx([4 / 0.2, 1 / 0.4])


@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=30), st.integers(2, 30))
def test_ranges_hold_their_values(values, most):
    ranges = Ranges.of(pl.Series(values), most)
    places = ranges.places(pl.Series(values))
    assert len(set(ranges.names)) == len(ranges.names) <= most
    assert ((ranges.edges[places] <= values) & (values <= ranges.edges[places + 1])).all()


@given(st.lists(st.datetimes(dt.datetime(1700, 1, 1), dt.datetime(2300, 1, 1)), min_size=1), st.integers(2, 60))
def test_periods_hold_their_moments(moments, most):
    ranges = Ranges.of(pl.Series(moments), most)
    places, values = ranges.places(pl.Series(moments)), np.array(moments, "datetime64[us]")
    assert len(set(ranges.names)) == len(ranges.names) <= most + 1
    assert ((ranges.edges[places] <= values) & (values < ranges.edges[places + 1])).all()


def test_times_and_zoned_moments_are_drawn_as_the_clock_showed_them():
    moments = pl.Series([dt.datetime(2024, 6, 1, hour) for hour in (7, 7, 23)]).dt.replace_time_zone("Asia/Tokyo")
    rows = table(when=moments, clock=moments.dt.time(), y=[1, 2, 3])
    assert traces(kt.plot_scatter(rows, "when", "y"))[0]["x"][0] == "2024-06-01T07:00:00"
    assert dict(kt.plot_polar(rows, "when").frame.rows())["7:00"] == 2
    assert kt.plot_histogram(rows, "clock").frame.row(0)[:3] == (dt.time(7), dt.time(7, 30), 2)


def test_a_box_follows_tukey():
    found = kt.plot_box(table(x=[1, 2, 3, 4, 5, 6, 7, 8, 100, None]))
    assert found.frame.row(0) == ("x", 9, 1, 3, 5, 7, 8, pytest.approx(136 / 9), 1)
    assert traces(found)[1]["x"] == [100]
    assert says(found, "1 in 'x'")
    assert kt.plot_box(table(x=[1, 2, 3, 4, 100]), whiskers="range").frame["high"].item() == 100


def test_a_heatmap_of_two_numbers_equals_a_2d_histogram(large):
    cells = traces(kt.plot_heatmap(large, "a", "c"))[0]
    expected = np.histogram2d(large["c"], large["a"], [cells["y"], cells["x"]])[0]
    assert np.array_equal(np.nan_to_num(np.array(cells["z"], float)), expected)


def test_a_heatmap_of_the_table_shows_its_own_numbers():
    cells = traces(kt.plot_heatmap(table(name=["q", "p"], a=[1, 2], b=[3, None], roles={"name": "id"})))[0]
    assert (cells["y"], cells["x"], cells["z"]) == (["q", "p"], ["a", "b"], [[1, 3], [2, None]])


def test_a_radar_scales_each_spoke_to_its_column():
    rows = table(a=[0, 10, 10], b=[5, 5, 7], c=[-1, 0, 3], kind=["p", "p", "q"], label="kind")
    assert [trace["r"] for trace in traces(kt.plot_polar(rows))] == [[0.5, 0, 0.125, 0.5], [1, 1, 1, 1]]


def test_a_network_adds_up_links_and_draws_strong_ones_wider():
    rows = table(start=list("abac"), end=list("bacd"), flow=[2, 3, 1, 0.5])
    assert kt.plot_network(rows, strength="flow").frame.rows() == [("a", "b", 5), ("a", "c", 1), ("c", "d", 0.5)]
    found = kt.plot_network(rows, strength="flow", directed=True, max_links=3)
    assert found.frame.rows() == [("b", "a", 3), ("a", "b", 2), ("a", "c", 1)]
    assert [trace["line"]["width"] for trace in traces(found) if "line" in trace] == [2, 4, 6]
    assert says(found, "3 strongest of 4")


def test_any_result_can_be_drawn_and_stays_in_the_process():
    found = kt.plot_bar(kt.describe(mixed()), "column", "missing")
    assert dict(found.frame.rows())["gappy"] == mixed()["gappy"].null_count()
    assert found.step.inputs[0].step.operator.name == "describe"


def test_a_column_may_have_the_name_of_a_result_column():
    assert kt.plot_pie(table(value=["a", "a", "b"])).frame.rows() == [("a", 2, 2 / 3), ("b", 1, 1 / 3)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: kt.plot_scatter(t, "amout"), "'plot_scatter'.*no column 'amout'. Did you mean 'amount'"),
        (lambda t: kt.plot_histogram(t, "colour"), "'colour' is nominal, but this needs a column that is integer"),
        (lambda t: kt.plot_pie(t, "colour", "x"), "'x' goes down to .* cannot be negative"),
        (lambda t: kt.plot_scatter(t, size="x"), "a size cannot be negative"),
        (lambda t: kt.plot_line(t, y=["x", "gappy"], color="size"), "2 columns or the groups of 'size'"),
        (lambda t: kt.plot_scatter_matrix(t, "x"), "two columns or more"),
    ],
)
def test_bad_input_names_the_column_and_the_remedy(call, message):
    with pytest.raises(kt.KutnaError, match=message):
        call(mixed())


def test_the_size_of_a_chart_does_not_grow_with_the_rows(large):
    for name in (name for name in kt.__all__ if name.startswith("plot_")):
        assert len(json.dumps(getattr(kt, name)(large).chart_specs())) < 600_000, name


def test_a_network_of_equal_links_names_no_strongest():
    assert says(kt.plot_network(table(start=list("ab"), end=list("bc"))), "All are equally strong")

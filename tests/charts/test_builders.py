import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plotly.graph_objects import Figure

from kutna.charts.bars import bars, histogram
from kutna.charts.heatmap import heatmap
from kutna.charts.lines import lines, peaks
from kutna.charts.network import layout
from kutna.charts.points import Groups, scatter
from kutna.charts.theme import labels
from kutna.core.sampling import sample_rows


@given(st.integers(0, 10**6), st.integers(101, 3000))
def test_thinning_keeps_the_ends_and_the_extremes(seed, length):
    random = np.random.default_rng(seed)
    y = np.where(random.random(length) < 0.2, np.nan, random.standard_cauchy(length))
    kept = peaks(y, 100)
    assert len(kept) <= 100
    assert (np.diff(kept) > 0).all()
    assert {0, length - 1, np.nanargmin(y), np.nanargmax(y)} <= set(kept)


@given(st.integers(0, 10**6))
def test_a_sample_keeps_every_group_and_the_extremes(seed):
    random = np.random.default_rng(seed)
    groups, x = np.minimum(random.geometric(0.6, 20_000) - 1, 12), random.normal(size=20_000)
    kept = sample_rows(len(x), 400, groups, [x], seed)
    assert len(set(kept)) == 400
    assert set(groups[kept]) == set(groups)
    assert {x.argmin(), x.argmax()} <= set(kept)


def test_a_sample_does_not_follow_data_that_came_from_the_same_seed():
    x = np.random.default_rng(0).random(50_000)
    assert x[sample_rows(len(x), seed=0)].mean() == pytest.approx(0.5, abs=0.02)


def test_a_sample_leaves_large_groups_in_proportion():
    groups = np.arange(100_000) % 10 < 3
    assert groups[sample_rows(len(groups), 5000, groups.astype(int))].mean() == pytest.approx(0.3, abs=0.02)


def test_a_sampled_scatter_says_so_and_keeps_colours_with_their_rows():
    x = np.arange(20_000.0)
    chart = scatter("", x, -x, "x", "y", colour=Groups("side", ["low", "high"], (x >= 19_997).astype(int)))
    assert "5,000 of 20,000" in chart["layout"]["title"]["subtitle"]["text"]
    assert {trace["name"]: trace["x"] for trace in chart["data"]}["high"] == [19_997, 19_998, 19_999]


def test_names_that_are_cut_short_stay_distinct():
    assert len(set(labels([f"{'a' * 40}{middle}{'z' * 40}" for middle in "123"]))) == 3


def test_long_names_turn_bars_on_their_side():
    assert bars("", ["a", "b"], [1, 2], "", "")["data"][0]["orientation"] == "v"
    assert bars("", [f"a long name {n}" for n in range(9)], range(9), "", "")["data"][0]["orientation"] == "h"


def test_bins_have_their_own_widths():
    observed, curve = Figure(histogram("", [0, 1, 4], [5, 6], "x", curve=("Normal", [0, 4], [1, 2]))).data
    assert (observed.x, observed.width, curve.name) == ((0.5, 2.5), (1, 3), "Normal")


def test_a_value_between_two_gaps_gets_a_dot():
    trace = lines("", {"a": (range(5), [1, np.nan, 2, np.nan, np.nan])}, "", "", markers=False)["data"][0]
    assert [size > 0 for size in trace["marker"]["size"]] == [True, False, True, False, False]


def test_a_diverging_scale_is_centred_on_zero():
    cells = heatmap("", [[-1, 4], [np.nan, 0]], ["a", "b"], ["c", "d"], "", "", "", diverging=True)["data"][0]
    assert (cells["zmin"], cells["zmax"], cells["text"]) == (-4, 4, [["-1", "4"], ["", "0"]])


def test_a_chain_is_laid_out_straight_and_other_parts_stay_clear_of_it():
    places = layout(7, np.array([0, 1, 2, 3, 5]), np.array([1, 2, 3, 4, 6]))
    apart = np.linalg.norm(places[:, None] - places, axis=2)
    assert apart[0, :5] == pytest.approx(range(5), abs=0.05)
    assert apart[:5, 5:].min() > 0.99

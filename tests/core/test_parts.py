import operator

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from streaming import BUDGET, both_ways, saved
from support import assert_same, mixed_frame

import kutna as kt
from kutna.core.streaming.parts import change_parts, each_part, filter_parts, map_parts, summarise_parts


@pytest.fixture
def path():
    return saved(mixed_frame(3000))


def test_summaries_merge_in_order(path):
    whole, streamed = both_ways(path, lambda t: summarise_parts(t, lambda part: part["whole"].to_list(), operator.add))
    assert whole == streamed


def test_rows_have_the_ids_that_they_have_in_memory(path):
    def ids(table):
        kept = filter_parts(table, lambda part: part.where(part["flag"]))
        return np.concatenate(list(each_part(kept, lambda part: part.raw.ids_at(part.positions.to_numpy()))))

    assert np.array_equal(*both_ways(path, ids))


def test_steps_on_columns_read_nothing(path, monkeypatch):
    whole, streamed = both_ways(path, label="outcome")

    def steps(table):
        return kt.date_parts(kt.rename(kt.select(table, drop="size"), names={"x": "y"}))

    with monkeypatch.context() as patch:
        patch.setattr("kutna.core.streaming.recipes.Recipe.load", None)
        made = steps(streamed)
    assert_same(steps(whole), made)
    assert made.roles == steps(whole).roles


def test_an_operator_that_needs_the_rows_says_so(path):
    table = both_ways(path)[1]
    with kt.use_memory(BUDGET):
        with pytest.raises(kt.KutnaError, match=r"Step 'sort': This needs all 3,000 rows in memory.* sample"):
            kt.sort(table, by="x")
        with pytest.raises(kt.KutnaError, match="memory budget is 64 KB"):
            _ = table.frame


def test_rows_that_grow_longer_are_not_fetched_past_the_budget():
    text = [*"a" * 100, *(f"{n}" * 50 for n in range(1000, 2000))]
    table = both_ways(saved(pl.DataFrame({"n": range(1100), "x": 1.5, "y": 2.5, "text": text})))[1]
    with kt.use_memory(BUDGET), pytest.raises(kt.KutnaError, match="needs all the rows in memory"):
        kt.sort(table, by="n")


def test_lazy_always_works(path):
    def query(table):
        return table.lazy.filter(pl.col("flag")).select("x", "colour").head(900).collect()

    assert_frame_equal(*both_ways(path, query))
    assert_frame_equal(*both_ways(path, lambda table: table.lazy.head(700).filter(pl.col("flag")).collect()))


def test_rows_are_taken_from_any_part_in_any_order(path):
    indices = np.array([2999, 0, 1500, 1500, 7])
    assert_same(*both_ways(path, lambda table: table.take(indices)))
    assert_same(*both_ways(path, lambda table: table.keep(["x"]).take(indices).raw_rows()))


def test_parts_agree_on_their_storage():
    path = saved(pl.DataFrame({"n": [*["1"] * 5000, "1.5"]}))

    def numbers(part):
        reals = part["n"].cast(pl.Float64)
        return part.with_columns({"n": reals if (reals % 1 > 0).any() else reals.cast(pl.Int64)})

    whole, streamed = both_ways(path, lambda table: change_parts(table, lambda part: (numbers(part), 0))[0])
    assert_same(whole, streamed)
    assert streamed.types == {"n": "real"}
    with pytest.raises(kt.KutnaError, match="'n' is integer in the first rows and real in later ones"):
        _ = map_parts(both_ways(path)[1], numbers).frame


def test_a_fault_names_its_row_in_the_source():
    table = both_ways(saved(pl.DataFrame({"w": [*[1.0] * 9000, -1.0]})), roles={"w": "weight"})[1]
    with pytest.raises(kt.KutnaError, match="in row 9001"):
        list(each_part(table, lambda part: part.weights()))

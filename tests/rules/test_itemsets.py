import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from rule_support import basket_table, brute_itemsets, counts_of, some_baskets

import kutna as kt
from kutna.core import parallel

KINDS = ["all", "closed", "maximal"]
CONTRACT = {
    "frequent_itemsets": [
        lambda table: kt.frequent_itemsets(table),
        lambda table: kt.frequent_itemsets(table, 0.2, kind="closed", trace=True),
    ]
}


def random_baskets(rows, chances, seed=0):
    held = np.random.default_rng(seed).random((rows, len(chances))) < chances
    return [[f"i{item}" for item in np.flatnonzero(row)] for row in held]


@pytest.mark.parametrize("kind", KINDS)
@given(some_baskets, st.integers(1, 6), st.none() | st.integers(1, 4), st.data())
def test_both_algorithms_equal_brute_force(kind, baskets, least, longest, data):
    weights = data.draw(st.none() | st.lists(st.integers(1, 4), min_size=len(baskets), max_size=len(baskets)))
    expected = {s: n for s, n in brute_itemsets(baskets, least, kind, weights).items() if len(s) <= (longest or 99)}
    fast, by_levels = (
        kt.frequent_itemsets(
            basket_table(baskets, weights), min_count=least, kind=kind, max_length=longest, algorithm=a
        )
        for a in ("eclat", "apriori")
    )
    assert counts_of(fast) == expected
    assert_frame_equal(fast.frame, by_levels.frame)
    assert fast.frame.equals(fast.frame.sort("length", -pl.col("count"), maintain_order=True))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("rows", "chances", "least", "weighted"),
    [
        pytest.param(17_000, [0.4] * 7 + [0.99], 3, False, id="lists, then bits"),
        pytest.param(17_000, [0.4] * 7 + [1], 5, True, id="weighted"),
        pytest.param(500, [0.6] * 8 + [1], 5, True, id="dense"),
        pytest.param(500, [0.2] * 14, 2, True, id="bits below the top"),
        pytest.param(4000, [0.5, 0.5] + [0.004] * 400, 2, False, id="sparse"),
    ],
)
def test_equals_brute_force_on_many_baskets(kind, rows, chances, least, weighted):
    baskets = random_baskets(rows, chances)
    weights = np.random.default_rng(1).integers(0, 4, rows).tolist() if weighted else None
    found = kt.frequent_itemsets(basket_table(baskets, weights), min_count=least, kind=kind)
    assert counts_of(found) == brute_itemsets(baskets, least, kind, weights)


def test_long_bits_and_several_blocks_of_baskets():
    held = np.random.default_rng(0).random((700_000, 14)) < 0.9
    table = kt.read(held)
    fast, by_levels = (kt.frequent_itemsets(table, 0.7, algorithm=a).frame for a in ("eclat", "apriori"))
    assert_frame_equal(fast, by_levels)
    assert len(fast) == 14 + 91 + 364
    items, count = fast.select("items", "count").row(-1)
    assert count == held[:, [int(name.removeprefix("column_")) - 1 for name in items]].all(axis=1).sum()


def test_closed_sets_are_found_without_listing_all():
    baskets = [[f"i{item}" for item in range(length)] for length in range(1, 151)]
    found = kt.frequent_itemsets(basket_table(baskets), min_count=1, kind="closed")
    assert counts_of(found) == {frozenset(basket): 151 - len(basket) for basket in baskets}


def test_closed_sets_of_a_wide_table_are_the_intersections_of_its_rows():
    baskets, expected = list(map(frozenset, random_baskets(10, [0.85] * 900))), set()
    for basket in baskets:
        expected |= {basket, *(basket & earlier for earlier in expected)}
    found = kt.frequent_itemsets(basket_table(baskets), min_count=1, kind="closed")
    assert counts_of(found) == {items: sum(items <= basket for basket in baskets) for items in expected}


def test_order_does_not_depend_on_the_thread_count(monkeypatch):
    table, frames = basket_table(random_baskets(4000, [0.5] * 16)), []
    for cores in (1, 2):
        monkeypatch.setattr(parallel, "_cores", lambda cores=cores: cores)
        itemsets = kt.frequent_itemsets(table, 0.005)
        frames.append((itemsets.frame, kt.association_rules(itemsets, 0.7, max_consequent=2).frame))
    assert len(frames[0][0]) > 25_000
    for one, other in zip(*frames, strict=True):
        assert_frame_equal(one, other, check_exact=True)


def test_an_itemset_exactly_at_the_threshold_is_kept():
    table = basket_table([["tea", "jam"]] * 7 + [["rum"]] * 93)
    assert counts_of(kt.frequent_itemsets(table, 0.07))[frozenset(["tea", "jam"])] == 7
    assert len(kt.frequent_itemsets(table, 0.0701).frame) == 1


def test_fractional_weights_add_up_exactly():
    table = basket_table(["ab", "ab", "a", "c"], [0.1, 0.7, 0.1, 0.1])
    assert counts_of(kt.frequent_itemsets(table, 0.8)) == {
        frozenset("a"): 0.9,
        frozenset("b"): 0.8,
        frozenset("ab"): 0.8,
    }
    thirds = kt.frequent_itemsets(basket_table(["a", "a", "b"], [1 / 3] * 3), 2 / 3).frame
    assert thirds.select("items", "support").rows() == [(["a"], 2 / 3)]


def test_maximal_sets_of_the_worked_example():
    found = kt.frequent_itemsets(basket_table(["xy", "xy", "xz", "z", "z"]), 0.2, kind="maximal")
    assert found.frame.select("items", "support").rows() == [(["x", "y"], 0.4), (["x", "z"], 0.2)]


def test_min_length():
    table = basket_table(["abc", "ab"])
    assert set(counts_of(kt.frequent_itemsets(table, min_length=3))) == {frozenset("abc")}
    with pytest.raises(kt.KutnaError, match="more than max_length"):
        kt.frequent_itemsets(table, min_length=3, max_length=2)


def test_trace_shows_candidates_and_pruning():
    # The example in Han and Kamber's textbook.
    baskets = ["125", "24", "23", "124", "13", "23", "13", "1235", "123"]
    tables = kt.frequent_itemsets(basket_table(baskets), min_count=2, trace=True).tables
    assert tables["Levels"].rows() == [(1, 5, 0, 5, 5), (2, 10, 0, 10, 6), (3, 6, 4, 2, 2), (4, 1, 1, 0, 0)]
    assert tables["Level 2"].row(2) == (["1", "4"], 1, 1 / 9, "too rare")
    assert tables["Level 3"].row(0) == (["1", "2", "3"], 2, 2 / 9, "frequent")
    assert tables["Level 3"].row(2) == (["1", "3", "5"], None, None, "pruned, as {3, 5} is not frequent")


@pytest.mark.parametrize("settings", [{}, {"kind": "closed"}, {"kind": "maximal"}, {"algorithm": "apriori"}])
def test_too_many_itemsets_are_refused_with_a_support_that_works(settings):
    table = basket_table(random_baskets(200, [0.8] * 60))
    with pytest.raises(kt.KutnaError, match="more than 2,000") as refusal:
        kt.frequent_itemsets(table, 0.01, max_itemsets=2000, **settings)
    support = float(re.search(r"min_support=([\d.]+),", str(refusal.value))[1])
    assert len(kt.frequent_itemsets(table, support, max_itemsets=2000, **settings).frame)
    with pytest.raises(kt.KutnaError, match="more than 2,000"):
        kt.frequent_itemsets(table, support - 0.01, max_itemsets=2000, **settings)


def test_the_limit_is_exact():
    table = basket_table(["abcd"])
    assert len(kt.frequent_itemsets(table, max_itemsets=15).frame) == 15
    with pytest.raises(kt.KutnaError, match="No support is high enough"):
        kt.frequent_itemsets(table, max_itemsets=14)


@pytest.mark.parametrize(
    ("name", "support", "itemsets"),
    [
        ("groceries.csv", 0.01, 333),
        ("groceries.csv", 0.001, 13_492),
        ("fimi-chess.dat", 0.6, 254_944),
        ("fimi-retail.dat", 0.001, 7589),
    ],
)
def test_public_baskets(shared, name, support, itemsets):
    assert len(kt.frequent_itemsets(kt.read_baskets(shared / "data" / name), support).frame) == itemsets


def test_support_is_lowered_by_tenths_until_there_are_enough():
    golf = kt.read("sample:golf")
    found = (kt.frequent_itemsets(golf, 0.95 * 0.9**step).frame for step in range(16))
    expected = next(frame for frame in found if len(frame) >= 20)
    assert kt.frequent_itemsets(golf, 0.95, min_itemsets=20).frame.equals(expected)

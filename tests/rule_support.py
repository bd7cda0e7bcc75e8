"""Baskets for tests, and their itemsets and rules by brute force."""

import itertools
from collections import Counter
from fractions import Fraction

import polars as pl
from hypothesis import strategies as st

import kutna as kt

some_baskets = st.lists(st.lists(st.sampled_from("abcdefg"), max_size=8), min_size=1, max_size=25).filter(any)


def basket_table(baskets, weights=None):
    frame = pl.DataFrame({"items": [list(basket) for basket in baskets]}, {"items": pl.List(pl.String)})
    if weights is None:
        return kt.read(frame)
    return kt.read(frame.with_columns(weight=pl.Series(weights)), roles={"weight": "weight"})


def subsets(items):
    return (frozenset(s) for size in range(1, len(items) + 1) for s in itertools.combinations(sorted(items), size))


def all_counts(baskets, weights=None):
    counts = Counter()
    for basket, weight in zip(baskets, weights or [1] * len(baskets), strict=True):
        counts.update(dict.fromkeys(subsets(set(basket)), weight))
    return counts


def brute_itemsets(baskets, least, kind="all", weights=None):
    frequent = {items: count for items, count in all_counts(baskets, weights).items() if count >= least}
    covered = {
        items - {item}
        for items, count in frequent.items()
        for item in items
        if kind == "maximal" or (kind == "closed" and frequent.get(items - {item}) == count)
    }
    return {items: count for items, count in frequent.items() if items not in covered}


def brute_rules(baskets, least, confidence, kind="all", longest=None, weights=None):
    """The four-fold counts of each rule."""
    counts, total = all_counts(baskets, weights), sum(weights) if weights else len(baskets)
    return {
        (items - then, then): (
            a,
            counts[items - then] - a,
            counts[then] - a,
            total - counts[items - then] - counts[then] + a,
        )
        for items, a in brute_itemsets(baskets, least, kind, weights).items()
        for then in subsets(items)
        if then != items
        and len(then) <= (longest or 99)
        and Fraction(a, counts[items - then]) >= Fraction(str(confidence))
    }


def counts_of(itemsets):
    found = {frozenset(items): count for items, count in itemsets.frame.select("items", "count").rows()}
    assert len(found) == len(itemsets.frame)
    return found


def four_folds(rules):
    rows = rules.frame.select("antecedent", "consequent", *"abcd").rows()
    found = {(frozenset(ifs), frozenset(thens)): tuple(counts) for ifs, thens, *counts in rows}
    assert len(found) == len(rows)
    return found

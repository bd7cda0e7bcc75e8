import math
import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rule_support import basket_table, brute_rules, four_folds, some_baskets
from scipy.stats import hypergeom
from statsmodels.stats.multitest import multipletests
from support import table

import kutna as kt
from kutna.rules.measures import fisher_p

CONTRACT = {
    "association_rules": [
        lambda rows: kt.association_rules(kt.frequent_itemsets(rows)),
        lambda rows: kt.association_rules(kt.frequent_itemsets(rows, kind="closed"), 0.5, max_consequent=None),
    ],
    "check_rules": lambda rows: kt.check_rules(kt.association_rules(kt.frequent_itemsets(rows)), rows),
}
confidences = st.sampled_from([0, 0.3, 0.5, 0.6, 0.75, 1])


def rules_of(rows, min_count=1, **settings):
    return kt.association_rules(kt.frequent_itemsets(rows, min_count=min_count), **settings)


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@given(some_baskets, st.integers(1, 4), confidences, st.sampled_from([1, 2, None]), st.data())
def test_rules_equal_brute_force(kind, baskets, least, confidence, longest, data):
    weights = data.draw(st.none() | st.lists(st.integers(1, 4), min_size=len(baskets), max_size=len(baskets)))
    itemsets = kt.frequent_itemsets(basket_table(baskets, weights), min_count=least, kind=kind)
    rules = kt.association_rules(itemsets, confidence, max_consequent=longest)
    assert four_folds(rules) == brute_rules(baskets, least, confidence, kind, longest, weights)
    assert rules.frame["confidence"].is_sorted(descending=True)


@pytest.mark.parametrize("kind", ["all", "closed"])
@given(some_baskets, confidences)
def test_redundant_rules_are_those_that_a_more_general_one_matches(kind, baskets, confidence):
    every = brute_rules(baskets, 1, confidence, kind, longest=2)
    sure = {rule: a / (a + b) for rule, (a, b, _, _) in every.items()}
    expected = {
        (ifs, thens)
        for (ifs, thens), own in sure.items()
        if not any(thens == same and fewer < ifs and other >= own for (fewer, same), other in sure.items())
    }
    itemsets = kt.frequent_itemsets(basket_table(baskets), min_count=1, kind=kind)
    assert (
        set(four_folds(kt.association_rules(itemsets, confidence, max_consequent=2, drop_redundant=True))) == expected
    )


def test_the_worked_example():
    rows = table(X1=list("ANNANNN"), X2=[1, 2, 3, 2, 4, 2, 3], X3=list("SSMSLLL"))
    frame = rules_of(rows, min_confidence=0, in_words=True).frame
    rule = {row["rule"]: row for row in frame.iter_rows(named=True)}
    assert (rule["IF X1 = A THEN X3 = S"]["support"], rule["IF X1 = A THEN X3 = S"]["confidence"]) == (2 / 7, 1)
    assert rule["IF X1 = A THEN X3 = S"]["conviction"] == math.inf
    assert rule["IF X1 = N THEN X3 = S"]["confidence"] == 1 / 5
    row = rule["IF X2 = 2 THEN X3 = S"]
    assert (row["antecedent"], row["consequent"], [row[cell] for cell in "abcd"]) == (["X2=2"], ["X3=S"], [2, 1, 1, 3])
    measures = [row[name] for name in ("confidence", "lift", "leverage", "conviction", "p", "base_rate")]
    assert measures == pytest.approx([2 / 3, 14 / 9, 5 / 49, 12 / 7, 13 / 35, 3 / 7])


def test_a_rule_exactly_at_a_threshold_is_kept():
    rows = basket_table(["pq"] * 3 + ["p"] + ["r"] * 6)
    assert (frozenset("p"), frozenset("q")) in four_folds(rules_of(rows, min_confidence=0.75, min_lift=2.5))
    assert len(rules_of(rows, min_confidence=0.751).frame) == 1
    assert len(rules_of(rows, min_confidence=0, min_lift=2.51).frame) == 0


@pytest.mark.parametrize("most", [3, 40, 1000, 100_000])
def test_p_equals_the_hypergeometric_tail(most):
    random = np.random.default_rng(most)
    a, b, c, d = random.poisson(most, (4, 300)) + random.integers(0, 1 + 4 * math.isqrt(most), (4, 300))
    expected = hypergeom.sf(a - 1, a + b + c + d, a + b, a + c)
    np.testing.assert_allclose(fisher_p(*(cell.astype(float) for cell in (a, b, c, d))), expected, rtol=1e-7)


def test_groceries(shared):
    rules = kt.association_rules(kt.frequent_itemsets(kt.read_baskets(shared / "data/groceries.csv"), 0.01), 0.5)
    assert len(rules.frame) == 15


def test_rules_read_in_the_datas_own_words():
    weather = table(outlook=list("sssroo"), humidity=list("hhnhhn"), play=list("nnyyyy"), label="play")
    assert rules_of(weather, 2, consequent="play=n").findings[1] == (
        "IF outlook = s AND humidity = h THEN play = n: true in 2 of 2 cases (100%), against 33% of all baskets "
        "(lift 3, p = 0.067)."
    )
    cut = rules_of(table(x=range(12), y=list("aaaabbbbcccc")), consequent="Y = B", in_words=True)
    assert cut.frame["rule"].to_list() == ["IF 3 < x ≤ 7 THEN y = b"]


def test_each_side_can_be_limited_to_some_items():
    baskets = ["abcd", "abc", "bcd", "ad"]
    rules = rules_of(
        basket_table(baskets), min_confidence=0, max_consequent=2, antecedent=["a", "b"], consequent=["c", "d"]
    )
    every = brute_rules(baskets, 1, 0)
    assert four_folds(rules) == {r: n for r, n in every.items() if r[0] <= set("ab") and r[1] <= set("cd")}
    with pytest.raises(kt.KutnaError, match="no frequent item 'z'"):
        rules_of(basket_table(baskets), consequent="z")


def test_too_many_rules_are_refused_with_a_confidence_that_works():
    itemsets = kt.frequent_itemsets(np.random.default_rng(0).random((200, 10)) < 0.7, 0.05)
    with pytest.raises(kt.KutnaError, match="more than 500 rules") as refusal:
        kt.association_rules(itemsets, 0.1, max_rules=500)
    confidence, rules = re.search(r"min_confidence=([\d.]+), which gives (\d+)", str(refusal.value)).groups()
    assert len(kt.association_rules(itemsets, float(confidence), max_rules=500).frame) == int(rules)

    long = kt.frequent_itemsets(basket_table([[f"i{item}" for item in range(80)]]), kind="closed")
    with pytest.raises(kt.KutnaError, match="No confidence is high enough"):
        kt.association_rules(long, max_consequent=None, max_rules=5000)


def test_another_model_is_refused():
    golf = kt.read("sample:golf")
    with pytest.raises(kt.KutnaError, match="result of frequent_itemsets, but was given that of baseline"):
        kt.association_rules(kt.baseline(golf))
    with pytest.raises(kt.KutnaError, match="result of association_rules"):
        kt.check_rules(kt.frequent_itemsets(golf), golf)


@given(some_baskets, some_baskets, st.integers(1, 4))
def test_recommendations_follow_the_rules_in_order(training, new, most):
    rules = rules_of(basket_table(training), min_confidence=0.5, max_consequent=2, recommendations=most, in_words=True)
    listed = rules.frame.select("antecedent", "consequent", "rule", "confidence").rows()
    expected = []
    for basket in map(set, new):
        offers = [
            (item, *why) for ifs, thens, *why in listed if set(ifs) <= basket for item in thens if item not in basket
        ]
        reason = offers[0][1:] if offers else (None, None)
        expected.append((list(dict.fromkeys(item for item, *_ in offers))[:most], *reason))
    assert kt.apply(rules, basket_table(new)).frame.drop("items").rows() == expected


def test_a_saved_model_recommends_for_each_transaction():
    kt.write(rules_of(table(order=[1, 1, 2, 2, 3], item=list("ababc"))), "rules.kutna")
    new = table(order=[70, 80, 70, None, 80], item=["a", "a", "new", "a", "b"])
    applied = kt.apply(kt.read_model("rules.kutna"), new)
    assert applied["recommendations"].to_list() == [["b"], [], ["b"], [], []]
    assert applied.findings == ["Column 'item' has 1 value not seen in training: 'new' (1 row)."]


def test_a_column_called_rule_is_kept():
    rows = table(rule=list("ppqq"), b=list("uuvv"))
    assert kt.apply(rules_of(rows), rows)["earlier rule"].to_list() == list("ppqq")


def test_only_the_label_and_gaps_of_an_ordinary_row_are_filled_in():
    rules = rules_of(table(a=list("ppqq"), b=list("uuvv"), y=list("yynn"), label="y"))
    new = table(a=["p", "p", "p", None], b=[None, "v", "new", None], y=["n", "n", "n", "n"])
    found = kt.apply(rules, new)["recommendations"].to_list()
    assert [sorted(items) for items in found[::2]] == [["b=u", "y=y"], ["y=y"]]
    assert len(found[1]) == 1
    assert found[3] == []
    assert kt.apply(rules, new.frame.drop("y"))["recommendations"].to_list() == found


@given(some_baskets, some_baskets)
def test_checking_counts_the_same_rules_on_other_rows(training, other):
    rules, weights = rules_of(basket_table(training), max_consequent=2), list(range(1, len(other) + 1))
    checked = kt.check_rules(rules, basket_table(other, weights))
    assert checked.frame["training_confidence"].equals(rules.frame["confidence"])
    assert list(four_folds(checked)) == list(four_folds(rules))
    for (ifs, thens), counts in four_folds(checked).items():
        cells = [2 * (not ifs <= set(basket)) + (not thens <= set(basket)) for basket in other]
        assert list(counts) == np.bincount(cells, weights, 4).tolist()


def test_a_planted_rule_holds_on_held_out_rows_and_lucky_ones_do_not():
    random = np.random.default_rng(0)
    x = random.normal(size=(1200, 12))
    rows = kt.read(pl.from_numpy(x).with_columns(y=pl.Series(np.where(x[:, 0] > 0.5, "yes", "no"))), label="y")
    train, test = kt.split(kt.normalize(rows), [0.5, 0.5])
    rules = kt.association_rules(kt.frequent_itemsets(train, 0.02, max_length=3), 0.55, min_lift=1.2)
    checked = kt.check_rules(rules, test)
    frame = checked.frame
    planted = frame["rule"].str.contains(r"column_0 .*THEN y =|y = .*THEN.* column_0 ")
    assert (~planted & (rules.frame["p"] < 0.05)).sum() >= 5
    assert 0 < frame["holds"].sum() == (frame["holds"] & planted).sum() == checked.metrics["holding"]
    np.testing.assert_allclose(frame["p_adjusted"], multipletests(frame["p"], method="holm")[1])
    assert frame.equals(kt.check_rules(rules, test.raw_rows().frame).frame)
    assert "optimistic" not in checked.findings[0]
    assert "600 rows of this table, so this check is optimistic" in kt.check_rules(rules, rows).findings[0]
    with pytest.raises(kt.KutnaError, match="use the label 'y'"):
        kt.check_rules(rules, rows.frame.drop("y"))


def test_each_condition_must_earn_its_place_and_a_converse_is_not_distinct():
    from scipy.stats import fisher_exact

    random = np.random.default_rng(0)
    tea, jam, rum, ice = random.random((4, 4000)) < 0.4
    milk, mint = random.random(4000) < 0.1 + 0.7 * tea, random.random(4000) < 0.05 + 0.8 * (rum & ice)
    train, test = kt.split(pl.DataFrame({"tea": tea, "jam": jam, "rum": rum, "ice": ice, "milk": milk, "mint": mint}))
    rules = kt.association_rules(kt.frequent_itemsets(train, 0.03, max_length=3), 0.6)
    checked = kt.check_rules(rules, test, each_condition=True)
    with_tea = test.frame.filter("tea")
    counts = [[((with_tea["jam"] == j) & (with_tea["milk"] == m)).sum() for m in (True, False)] for j in (True, False)]
    needless = checked.frame.filter(rule="IF tea AND jam THEN milk").row(0, named=True)
    assert needless["p"] == pytest.approx(fisher_exact(counts, alternative="greater").pvalue)
    assert not needless["holds"]
    distinct = [sorted(a + b) for a, b in checked.tables["Distinct rules"].select("antecedent", "consequent").rows()]
    assert sorted(distinct) == [["ice", "mint"], ["ice", "mint", "rum"], ["milk", "tea"], ["mint", "rum"]]


def test_a_rule_can_be_held_against_baskets_of_the_same_size():
    from scipy.stats import binom

    baskets = [["a", "b", "c"]] * 20 + [["a", "c", "d"]] * 10 + [["b", "c", "d"]] * 10 + [["c", "d"]] * 60
    rows = kt.read(pl.DataFrame({"items": baskets}))
    rules = kt.association_rules(kt.frequent_itemsets(rows), 0.5, antecedent="a", consequent="b")
    assert kt.check_rules(rules, rows).frame["holds"].to_list() == [True]
    # Three in four baskets of three items hold b.
    found = kt.check_rules(rules, rows, by_size=True).frame.select("base_rate_by_size", "p_by_size")
    assert found.rows() == [pytest.approx((0.75, binom.sf(19, 30, 0.75)))]

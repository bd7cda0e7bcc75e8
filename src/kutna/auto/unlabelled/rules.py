"""Association rules that hold on rows which did not suggest them."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

import kutna as kt
from kutna.auto.unlabelled.baskets import Baskets, baskets_of
from kutna.auto.unlabelled.survey import Part, Survey
from kutna.charts.bars import bars
from kutna.charts.theme import labels
from kutna.core.result import Chart, Result
from kutna.core.words import count, listed, number, percent
from kutna.report.sections import Section

_ALPHA, _ALPHA_BY_SIZE = 0.001, 0.05
_LEAST_LIFT = 1.2
_FEWEST_BASKETS, _LEAST_COUNT = 40, 4
# The support is set so that there cannot be more itemsets than this.
_MOST_ITEMSETS, _MOST_TRIPLES_A_BASKET = 300_000, 5000
_MOST_LISTED, _MOST_DRAWN, _MOST_WITH_AN_ITEM = 15, 8, 3
# A rule is worth this much less for each condition.
_A_CONDITION = 0.75


def find(survey: Survey) -> list[Part]:
    baskets = baskets_of(survey)
    if baskets is None or len(baskets.sizes) < 2 or not baskets.sizes.sum():
        return []
    parts = [_items(baskets)] if baskets.are_real else []
    if len(baskets.sizes) >= _FEWEST_BASKETS:
        parts.append(_rules(baskets, _checked(baskets, survey)))
    return parts


def _items(baskets: Baskets) -> Part:
    items = kt.frequent_itemsets(baskets.rows, min_count=1, max_length=1, **baskets.settings).named("items")
    shares = [f"{names[0]!r} ({percent(share)})" for names, share in items.frame["items", "support"][:3].rows()]
    size, held = number(float(baskets.sizes.to_numpy().mean()), 2), count(len(baskets.sizes), "basket")
    sentences = [
        *[f"The rows make {held}."] * ("transaction" in baskets.settings),
        f"On average a basket holds {size} of {count(len(items.frame), 'different item')}.",
        f"The commonest {'are' if len(shares) > 1 else 'is'} {listed(shares)}.",
        *[f"{held} are too few to check any rule on."] * (len(baskets.sizes) < _FEWEST_BASKETS),
    ]
    headline = " ".join(sentences)
    content = Result(findings=[headline, *baskets.notes], charts=items.chart_specs)
    section = Section("What the baskets hold", content, brief=baskets.notes)
    return Part([headline], section=section, ends=[items], leads=True)


def _rules(baskets: Baskets, checked: Result) -> Part:
    noun, holding = baskets.noun, _telling(checked, baskets.are_real)
    suggested = f"Half of the {noun}s suggested {count(checked.metrics['rules'], 'rule')}."
    if not len(holding):
        why = " On the other half, none did better than chance or a simpler explanation." * bool(len(checked.frame))
        return Part(nothing=f"rules that hold on {noun}s kept aside", why=suggested + why, ends=[checked])

    shown, held = _varied(holding, baskets.are_real), count(len(holding), "rule holds", "rules hold")
    records = " Likewise, ".join(_record(rule, baskets) for rule in shown[: 1 + baskets.are_real])
    by_size = ", or that only says that large baskets hold more" * baskets.are_real
    method = (
        f"{suggested} On the other half, {held} beyond chance, allowing for their number. That leaves out any that "
        f"repeats another or has a needless condition{by_size}. The figures below are from that second half."
    )
    listing = _listing(shown, noun)
    content = Result(
        findings=[method, *([] if baskets.are_real else baskets.notes)],
        tables={"The clearest rules": listing},
        charts=lambda: [_chart(shown[:_MOST_DRAWN], noun)],
    )
    return Part(
        [f"{held} on {count(checked.metrics['baskets'], noun)} that were kept aside. There, {records}"],
        section=Section("Rules", content, brief=[_record(rule, baskets) for rule in shown]),
        ends=[checked],
        metrics={"rules": len(holding)},
        figures={"rules that hold" if len(holding) > 1 else "rule that holds": f"{len(holding):,}"},
        frame=listing,
        leads=baskets.are_real,
    )


def _checked(baskets: Baskets, survey: Survey) -> Result:
    are_baskets, sizes = baskets.are_real, baskets.sizes.to_numpy().astype(np.float64)
    pairs, triples = (sizes * (sizes - 1) / 2).mean(), (sizes * (sizes - 1) * (sizes - 2) / 6).mean()
    length, combinations = (3, pairs + triples) if triples <= _MOST_TRIPLES_A_BASKET else (2, pairs)
    floor = max(0.002 if are_baskets else 0.01, 2 * _LEAST_COUNT / len(sizes))
    support = min(0.9, float(f"{max(floor, combinations / (_MOST_ITEMSETS * min(survey.effort, 3))):.2g}"))
    train, test = kt.split(baskets.rows, (0.5, 0.5), sampling="shuffled", seed=survey.seed).named("halves")
    itemsets = kt.frequent_itemsets(train, support, max_length=length, **baskets.settings).named("itemsets")
    rules = kt.association_rules(itemsets, 0.25 if are_baskets else 0.5, min_lift=_LEAST_LIFT, drop_redundant=True)
    checked = kt.check_rules(rules.named("rules"), test, alpha=_ALPHA, each_condition=True, by_size=are_baskets)
    return checked.named("checked_rules")


def _telling(checked: Result, are_baskets: bool) -> pl.DataFrame:
    """The distinct rules that hold, less those that are trivial."""
    holding = checked.tables.get("Distinct rules", checked.frame.clear())
    if not are_baskets:
        # Two categories that always come together are one fact written twice.
        return holding.filter(pl.col("b") + pl.col("c") > 0)
    # Baskets that differ only in size make rules too. One clear exception shows that there is more to these.
    chance = pl.col("p_by_size")
    return holding.filter(chance <= _ALPHA_BY_SIZE, (chance * pl.len() <= _ALPHA_BY_SIZE / 5).any())


def _varied(holding: pl.DataFrame, are_baskets: bool) -> list[dict[str, Any]]:
    """The clearest rules, short ones and in a table common ones first, and only a few about any item or column."""
    if not len(holding):
        return []
    a, b, c, d = (pl.col(name).cast(pl.Float64) for name in "abcd")
    phi = (a * d - b * c) / ((a + b) * (c + d) * (a + c) * (b + d)).sqrt()
    worth = _A_CONDITION ** pl.col("antecedent").list.len() * (1 if are_baskets else pl.col("support") ** 0.125)
    shown, uses = dict[frozenset[str], dict[str, Any]](), Counter[str]()
    for rule in holding.sort((phi * worth).round(9), descending=True, maintain_order=True).iter_rows(named=True):
        items = [*rule["antecedent"], *rule["consequent"]]
        about = frozenset(items if are_baskets else (item.partition("=")[0] for item in items))
        if len(holding) <= _MOST_LISTED:
            shown[frozenset(items)] = rule
        elif about not in shown and all(uses[each] < _MOST_WITH_AN_ITEM for each in about):
            shown[about] = rule
            uses.update(about)
        if len(shown) == _MOST_LISTED:
            break
    return list(shown.values())


def _record(rule: dict[str, Any], baskets: Baskets) -> str:
    items = [*rule["antecedent"], *rule["consequent"]]
    *conditions, outcome = (repr(item) if baskets.are_real else item.replace("=", " = ", 1) for item in items)
    return (
        f"{percent(rule['confidence'])} of the {count(rule['a'] + rule['b'], baskets.noun)} with {listed(conditions)} "
        f"also have {outcome}, against {percent(rule['base_rate'])} of all."
    )


def _listing(rules: list[dict[str, Any]], noun: str) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "rule": rule["rule"],
            "true in": f"{number(rule['a'])} of {number(rule['a'] + rule['b'])}",
            "share": percent(rule["confidence"]),
            f"in all {noun}s": percent(rule["base_rate"]),
            "lift": round(rule["lift"], 1),
        }
        for rule in rules
    )


def _chart(rules: list[dict[str, Any]], noun: str) -> Chart:
    names = [f"{' + '.join(rule['antecedent'])} → {rule['consequent'][0]}" for rule in rules]
    shares = {
        "Where the rule applies": [rule["confidence"] for rule in rules],
        f"In all {noun}s": [rule["base_rate"] for rule in rules],
    }
    title = "How much likelier each rule makes its outcome"
    chart = bars(title, names, shares, "Rule", f"Share of {noun}s with the outcome", horizontal=True, shares=True)
    for trace in chart["data"]:  # A rule needs more room than a category's name gets.
        trace["y"] = labels(names, 60)
    return chart

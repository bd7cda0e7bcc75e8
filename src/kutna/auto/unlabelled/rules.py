"""Association rules that hold on rows which did not suggest them."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

import kutna as kt
from kutna.auto.repairs import flag
from kutna.auto.unlabelled.survey import Part, Survey, narrowed
from kutna.charts.bars import bars
from kutna.charts.theme import labels
from kutna.core.result import Chart, Result
from kutna.core.table import Table
from kutna.core.words import count, listed, number, percent
from kutna.report.sections import Section

_ALPHA = 0.001
_BY_SIZE = 0.05
_LEAST_LIFT = 1.2
_FEWEST_BASKETS, _MOST_BASKETS = 40, 200_000
_LEAST_COUNT = 4
_MOST_COLUMNS = 40
# The support is set so that there cannot be more itemsets than this.
_MOST_ITEMSETS, _MOST_TRIPLES_A_BASKET = 300_000, 5000
_MOST_LISTED, _MOST_DRAWN, _MOST_WITH_AN_ITEM = 15, 8, 3
_A_FURTHER_CONDITION = 0.75
# 0/1 columns with fewer ones than this are items in baskets.
_SPARSE = 0.35


@dataclass(frozen=True)
class _Baskets:
    """`settings` tell `frequent_itemsets` how to read the `rows`, and `sizes` holds the number of items in each."""

    rows: Table
    settings: dict[str, Any]
    sizes: pl.Series
    noun: str = "basket"
    notes: list[str] = field(default_factory=list)


def find(survey: Survey) -> list[Part]:
    baskets = _baskets(survey) or _rows_as_baskets(survey)
    if baskets is None or len(baskets.sizes) < 2 or not baskets.sizes.sum():
        return []
    are_baskets, ends, headlines = baskets.noun == "basket", list[Result](), list[str]()
    if are_baskets:
        items = kt.frequent_itemsets(baskets.rows, min_count=1, max_length=1, **baskets.settings).named("items")
        ends, headlines = [items], [_commonest(items, baskets)]
    if len(baskets.sizes) < _FEWEST_BASKETS:
        headlines += [f"{count(len(baskets.sizes), 'basket')} are too few to check any rule on."] * are_baskets
        return [Part(headlines, ends=ends, leads=are_baskets)]

    checked = _checked(baskets, survey)
    holding = _telling(checked, are_baskets)
    findings, tables, shown = [*baskets.notes], {}, _varied(holding, are_baskets)
    if len(holding):
        held = count(len(holding), "rule holds", "rules hold")
        records = [_record(rule, baskets.noun) for rule in shown[: 1 + are_baskets]]
        aside = count(checked.metrics["baskets"], baskets.noun)
        headlines.append(f"{held} on {aside} that were kept aside. There, {' Likewise, '.join(records)}")
        findings = [_method(held, checked, baskets.noun), *findings]
        tables = {"The clearest rules": _listing(shown, baskets.noun)}

    def charts() -> list[Chart]:
        return [
            *([_chart(shown[:_MOST_DRAWN], baskets.noun)] if shown else []),
            *(c for e in ends for c in e.chart_specs()),
        ]

    title = "What goes together in a basket" if are_baskets else "Rules"
    return [
        Part(
            headlines,
            nothing=None if shown else f"rules that hold on {baskets.noun}s kept aside",
            why=f"Half of the {baskets.noun}s suggested {count(checked.metrics['rules'], 'rule')}, and in the other "
            "half none did better than chance, or than a simpler explanation.",
            section=Section(title, Result(findings=findings, tables=tables, charts=charts)) if shown or ends else None,
            ends=[*ends, checked],
            metrics={"rules": len(holding)},
            figures={"rules that hold" if len(holding) > 1 else "rule that holds": f"{len(holding):,}"}
            if shown
            else {},
            frame=tables.get("The clearest rules"),
            leads=are_baskets,
        )
    ]


def _baskets(survey: Survey) -> _Baskets | None:
    """From lists of items, from a row for each item of an order, or from a 0/1 column for each item."""
    table = survey.table
    if survey.pair:
        order, item = survey.pair
        pairs = kt.select(table, drop=[name for name in table.columns if name not in survey.pair]).named("pairs")
        rows = kt.set_role(pairs, {order: "group", item: "regular"}).named("orders")
        sizes = (
            pl.DataFrame({"order": rows[order], "item": rows[item]}).drop_nulls().group_by("order").n_unique()["item"]
        )
        undo = f"To undo that, give {flag('role', f'{order}=meta')}."
        note = f"The rows with the same {order!r} were taken as one basket of {item!r}. {undo}"
        return _Baskets(rows, {"transaction": order, "item": item}, sizes, notes=[note])
    if lists := table.pick(None, ["tokens"]):
        rows = survey.sampled(table, _MOST_BASKETS, "sampled_baskets")
        sizes = rows[lists[0]].list.unique().list.len().fill_null(0)
        return _Baskets(rows, {"columns": lists[:1]}, sizes, notes=survey.sample_note(rows, "baskets"))
    rows, names = survey.sample, survey.categories
    flags = [rows[name] for name in names if not rows[name].dtype.is_temporal() and _is_flag(rows[name])]
    if len(flags) < max(3, len(names) + len(survey.measurements)):
        return None
    sizes = pl.DataFrame(flags).cast(pl.Int32).sum_horizontal()
    if sizes.sum() > _SPARSE * len(flags) * len(rows):
        return None
    note = "Each column was taken as an item, which the rows with a 1 hold. Rules about absent items were not sought."
    return _Baskets(rows, {"columns": names}, sizes, notes=[note, *survey.sample_note(rows)])


def _is_flag(values: pl.Series) -> bool:
    return values.dtype == pl.Boolean or (values.dtype.is_numeric() and set(values.drop_nulls().unique()) == {0, 1})


def _rows_as_baskets(survey: Survey) -> _Baskets | None:
    """Only categories give items. Rules about ranges of numbers would repeat the links between them."""
    rows, names = survey.sample, survey.in_order(survey.distinct(survey.categories)[:_MOST_COLUMNS])
    if len(names) < 2:
        return None
    sizes = pl.repeat(len(names), len(rows), eager=True)
    return _Baskets(
        narrowed(rows, names, "categories"), {"columns": names, "zeros": True}, sizes, "row", survey.sample_note(rows)
    )


def _checked(baskets: _Baskets, survey: Survey) -> Result:
    are_baskets, sizes = baskets.noun == "basket", baskets.sizes.to_numpy().astype(np.float64)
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
    return holding.filter(chance <= _BY_SIZE, (chance * pl.len() <= _BY_SIZE / 5).any())


def _commonest(items: Result, baskets: _Baskets) -> str:
    shares = [
        f"{names[0]!r} ({percent(support)})" for names, support in items.frame.select("items", "support")[:3].rows()
    ]
    size = number(float(baskets.sizes.to_numpy().mean()), 2)
    made = f"The rows make {count(len(baskets.sizes), 'basket')}. " * ("transaction" in baskets.settings)
    return (
        f"{made}On average a basket holds {size} of {count(len(items.frame), 'different item')}. "
        f"The commonest {'are' if len(shares) > 1 else 'is'} {listed(shares)}."
    )


def _varied(holding: pl.DataFrame, are_baskets: bool) -> list[dict[str, Any]]:
    """The clearest rules, short ones and in a table common ones first, and only a few about any item or column."""
    if not len(holding):
        return []
    a, b, c, d = (pl.col(name).cast(pl.Float64) for name in "abcd")
    phi = (a * d - b * c) / ((a + b) * (c + d) * (a + c) * (b + d)).sqrt()
    interest = (
        phi
        * pl.col("support") ** (0 if are_baskets else 0.125)
        * _A_FURTHER_CONDITION ** pl.col("antecedent").list.len()
    )
    shown, uses = dict[frozenset[str], dict[str, Any]](), Counter[str]()
    for rule in holding.sort(interest.round(9), descending=True, maintain_order=True).iter_rows(named=True):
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


def _record(rule: dict[str, Any], noun: str) -> str:
    conditions, outcome = rule["rule"].removeprefix("IF ").split(" THEN ", 1)
    name = repr if noun == "basket" else str
    return (
        f"{percent(rule['confidence'])} of the {count(rule['a'] + rule['b'], noun)} with "
        f"{listed(map(name, conditions.split(' AND ')))} also have {name(outcome)}, against "
        f"{percent(rule['base_rate'])} of all."
    )


def _method(held: str, checked: Result, noun: str) -> str:
    by_size = ", or that only says that large baskets hold more" * (noun == "basket")
    return (
        f"Half of the {noun}s suggested {count(checked.metrics['rules'], 'rule')}. On the other half, {held} beyond "
        f"chance, allowing for their number. That leaves out any that repeats another or has a needless condition"
        f"{by_size}. The rules' figures are from that second half."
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

"""`association_rules`: IF these items THEN those, from frequent itemsets."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Mask
from kutna.core.columns import loose_match
from kutna.core.errors import KutnaError, unknown
from kutna.core.model import Model
from kutna.core.operator import model_operator
from kutna.core.result import Result
from kutna.core.settings import Count, NonNegative, Share
from kutna.core.state import State
from kutna.core.table import Table
from kutna.core.words import count, number
from kutna.rules.bits import count_sets
from kutna.rules.generation import Counter, Generator, Splits, redundant
from kutna.rules.items import Items
from kutna.rules.itemsets import FrequentItemsets
from kutna.rules.limits import DEFAULT_LIMIT, TooMany, lowest_that_works, require_room
from kutna.rules.measures import RuleCounts
from kutna.rules.order import stable_order
from kutna.rules.recommending import recommend
from kutna.rules.rule_list import RuleList
from kutna.rules.sets import ItemSets, concatenated

MOST_IN_FINDINGS = 5
_CONFIDENCES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 1.0)


@dataclass(frozen=True)
class AssociationRules(State):
    """The `rules`, from the most confident."""

    rules: RuleList
    recommendations: int
    in_words: bool
    notes: tuple[str, ...]

    def reads(self, training: Table) -> list[str]:
        return self.rules.items.features(training)

    def identifiers(self) -> list[str]:
        return self.rules.items.identifiers()

    def transform(self, table: Table) -> Table:
        rules = self.rules.trimmed()
        items = rules.items
        advice = recommend(items, rules.antecedents, rules.consequents, table, self.recommendations)
        basket_of_row = items.basket_of_row(table)
        used, places = np.unique(np.append(advice.rules, -1)[basket_of_row], return_inverse=True)
        reasons = rules.take(used[used >= 0])
        reason = pl.Series(places - np.count_nonzero(used < 0)).replace(-1, None)
        added = {
            "recommendations": advice.items.lists_at(basket_of_row, items.names),
            "rule": reasons.sentences().gather(reason),
            "rule_confidence": pl.Series(reasons.counts.confidence).gather(reason),
        }
        return table.with_columns(added, made_from=items.features(table), role="meta")

    def summarise(self, training: Table | None) -> Result:
        frame = self.rules.frame(self.in_words)
        records = self.rules.records(self.rules.clearest(MOST_IN_FINDINGS), frame)
        if records:
            records.append("These figures come from the rows that suggested the rules. Test them with check_rules.")
        elif len(frame):
            records = ["No rule has a lift above 1, so none says more than how common its consequent is."]
        findings = [self.notes[0], *records, *self.notes[1:]]
        return Result(frame, metrics={"rules": len(frame)}, findings=findings, charts=self.rules.charts)


@model_operator
def association_rules(
    itemsets: Model,
    min_confidence: Share = 0.8,
    *,
    min_lift: NonNegative = 0,
    max_consequent: Count | None = 1,
    consequent: str | list[str] | None = None,
    antecedent: str | list[str] | None = None,
    drop_redundant: bool = False,
    in_words: bool = False,
    recommendations: Count = 5,
    max_rules: Count = DEFAULT_LIMIT,
) -> AssociationRules:
    """Make rules of the form "IF these items THEN those" from frequent itemsets.

    The frame lists them from the most confident. `a` counts the baskets with both sides, `b` those with the antecedent
    alone, `c` those with the consequent alone and `d` the rest. `p` is Fisher's exact test, one-sided, on counts
    rounded to whole numbers. It does not allow for the search: `check_rules` does. A rule at a threshold is kept.
    Missing values and weights count as they did for the itemsets. Closed or maximal itemsets give only the rules
    whose two sides make up one of them.

    `apply` adds `recommendations`: the consequents of the rules that a row fits, from the most confident, less what it
    already has. `rule` and `rule_confidence` give the reason for the first. The label is taken as unknown.

    Args:
        itemsets: The result of `frequent_itemsets`.
        min_confidence: The least share of the baskets with the antecedent that must hold the consequent too.
        min_lift: The least ratio of the confidence to the consequent's share of all baskets, its `base_rate`.
        max_consequent: The most items in a consequent. `None` allows any number.
        consequent: The only items that a consequent may hold. A column's name stands for all its items.
        antecedent: The only items that an antecedent may hold, given in the same way.
        drop_redundant: Drop a rule if one with the same consequent and fewer of its conditions is as confident.
        in_words: Add the column `rule`, with each rule as a sentence.
        recommendations: The most items that `apply` recommends for a row.
        max_rules: Refuse if more rules than this reach `min_confidence`, and suggest a confidence that works.

    Examples:
        >>> itemsets = kt.frequent_itemsets(kt.read("sample:golf"), min_support=0.25)
        >>> kt.association_rules(itemsets, consequent="play", in_words=True).frame.select("rule", "a", "b").row(0)
        ('IF outlook = overcast THEN play = yes', 4, 0)
    """
    found = itemsets.state
    if not isinstance(found, FrequentItemsets):
        raise KutnaError(
            f"It needs the result of frequent_itemsets, but was given that of {itemsets.pipeline.final.op}."
        )
    items, counter = found.items, _counter(found, itemsets)
    conditions = _chosen(items, antecedent)
    generator = Generator(found.sets, found.counts, counter, _chosen(items, consequent), max_consequent)
    try:
        splits = generator.run(min_confidence, max_rules)
    except TooMany:
        raise _refusal(generator, min_confidence, max_rules) from None
    rules, notes = _in_order(found, splits, counter), []
    if antecedent is not None:
        rules = rules.take(np.flatnonzero(rules.antecedents.hold_only(conditions)))
    if min_lift:
        rules = rules.take(np.flatnonzero(rules.counts.lift >= min_lift))
    if drop_redundant and (dropped := redundant(rules.antecedents, rules.consequents, len(items))).any():
        rules = rules.take(np.flatnonzero(~dropped))
        notes.append(f"Dropped {count(int(dropped.sum()), 'rule')} that did no better than a more general one.")
    headline = _headline(found, len(rules), min_confidence, min_lift)
    return AssociationRules(rules, recommendations, in_words, (headline, *notes, *found.notes))


def _counter(found: FrequentItemsets, itemsets: Model) -> Counter:
    """Counts for the parts of the itemsets: looked up if they are all there, or else taken from the baskets."""
    if found.complete:
        index = found.sets.index()
        counts = found.counts[index.firsts]
        return lambda sets, without=None: counts[index.find(sets.keys(without))]
    baskets = found.items.baskets(itemsets.training_rows())
    return lambda sets, without=None: count_sets(
        baskets, sets if without is None else sets.take(sets.owners[without], without)
    )


def _chosen(items: Items, wanted: str | list[str] | None) -> Mask:
    """The items that a setting names: by their name, as a sentence has them, or by their column."""
    chosen = np.full(len(items), wanted is None)
    if wanted is None or not len(items):
        return chosen
    places: dict[str, int | slice] = {s.column: span for s, span in zip(items.sources, items.spans, strict=True)}
    for spellings in (items.phrases, items.names):
        places |= {spelling: place for place, spelling in enumerate(spellings)}
    for name in [wanted] if isinstance(wanted, str) else wanted:
        if (match := loose_match(name, places)) is None:
            raise unknown("frequent item", name, items.names)
        chosen[places[match]] = True
    return chosen


def _in_order(found: FrequentItemsets, splits: list[Splits], counter: Counter) -> RuleList:
    """The rules from the most confident. A tie goes by their itemsets, which puts a general rule before its cases."""
    origins = concatenated([part.origins for part in splits])
    require_room(int(found.sets.lengths[origins].sum()), 20 * len(origins), count(len(origins), "rule"))
    antecedent_counts = concatenated([part.antecedent_counts for part in splits])
    by_origin = stable_order(origins)
    confidences = (found.counts[origins] / antecedent_counts)[by_origin]
    order = by_origin[pl.Series(-confidences).arg_sort().to_numpy()]
    antecedents = ItemSets.joined([part.antecedents for part in splits], order)
    consequents = ItemSets.joined([ItemSets.of_rows(part.consequents) for part in splits], order)
    counts = RuleCounts(found.counts[origins[order]], antecedent_counts[order], counter(consequents), found.tally)
    return RuleList(found.items, antecedents, consequents, counts)


def _headline(found: FrequentItemsets, rules: int, min_confidence: float, min_lift: float) -> str:
    wanted = f"a confidence of at least {number(100 * min_confidence)}%"
    wanted += f" and a lift of at least {number(min_lift)}" if min_lift else ""
    if rules:
        return (
            f"Found {count(rules, 'rule')} with {wanted}, in {count(found.tally.total / found.tally.scale, 'basket')}."
        )
    if found.sets.lengths.max(initial=0) < 2:
        return "There is no rule, as no frequent itemset has two items. Lower min_support."
    return f"There is no rule with {wanted}. Lower min_confidence, or the itemsets' min_support."


def _refusal(generator: Generator, min_confidence: float, limit: int) -> KutnaError:
    found = lowest_that_works(
        [confidence for confidence in _CONFIDENCES if confidence > min_confidence],
        lambda confidence: sum(len(part.origins) for part in generator.run(confidence, limit)),
    )
    advice = f"Try min_confidence={found[0]:g}, which gives {found[1]:,}" if found else "No confidence is high enough"
    return KutnaError(
        f"At this confidence there are more than {limit:,} rules, which is the limit. {advice}. You can also name a "
        "consequent, start from fewer itemsets (a higher min_support or a lower max_length) or raise max_rules."
    )

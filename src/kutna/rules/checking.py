"""`check_rules`: how association rules do on other rows."""

from dataclasses import replace

import numpy as np
import polars as pl

from kutna.core.applying import plan
from kutna.core.arrays import Ints
from kutna.core.errors import KutnaError
from kutna.core.model import Model
from kutna.core.operator import result_operator
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import count, number, percent
from kutna.rules.association import MOST_IN_FINDINGS, AssociationRules
from kutna.rules.baskets import Baskets
from kutna.rules.bits import count_sets
from kutna.rules.items import Items
from kutna.rules.measures import RuleCounts
from kutna.rules.rivals import chances_by_size, united, weakest_conditions
from kutna.rules.rule_list import RuleList
from kutna.stats.significance import Alpha, holm


@result_operator
def check_rules(
    rules: Model, table: Table, *, alpha: Alpha = 0.05, each_condition: bool = False, by_size: bool = False
) -> Result:
    """Count association rules on other rows, to see which of them hold there.

    Some rules in any large search are luck, and only rows that the search has not seen can tell which. The frame has
    the rules in order, with their counts and measures on `table`, beside `training_confidence` and `training_lift`.
    `p_adjusted` allows for the number of rules by Holm's method. A rule `holds` if that is at most `alpha`: its
    antecedent does make its consequent more likely. The rows are prepared as the training rows were. A missing value
    gives no item, and weights count as repeats of their baskets.

    "Distinct rules" lists those that hold, from the clearest. It has one rule for each set of items, and one for rules
    that name the same baskets by other items.

    Args:
        rules: The result of `association_rules`.
        table: Raw rows, best those that `split` held out.
        alpha: The chance that is allowed of even one rule holding by luck.
        each_condition: A rule with several conditions holds only if each of them makes the consequent more likely
            than the others do without it. Its `p` is then the largest of those tests.
        by_size: A large basket is likelier to hold anything. This adds `base_rate_by_size`, the consequent's share of
            baskets as large as the rule's own, and `p_by_size`, a binomial test against that.

    Examples:
        >>> train, test = kt.split(kt.generate_data("baskets"))
        >>> rules = kt.association_rules(kt.frequent_itemsets(train, min_support=0.08))
        >>> kt.check_rules(rules, test).frame["holds"].all()
        True
    """
    if not isinstance(rules.state, AssociationRules):
        raise KutnaError(f"It needs the result of association_rules, but was given that of {rules.pipeline.final.op}.")
    trained = rules.state.rules
    baskets = _baskets(rules, trained.items, table)
    sides = trained.antecedents, trained.consequents
    both, antecedent, consequent = (count_sets(baskets, sets) for sets in (united(*sides), *sides))
    checked = replace(trained, counts=RuleCounts(both, antecedent, consequent, baskets.tally))

    frame = checked.frame(in_words=True)
    if each_condition:
        frame = frame.with_columns(p=np.maximum(frame["p"].to_numpy(), weakest_conditions(checked, baskets)))
    if by_size:
        base_rates, chances = chances_by_size(checked, baskets)
        frame = frame.with_columns(base_rate_by_size=base_rates, p_by_size=chances)
    adjusted = holm(frame["p"].to_numpy())
    frame = frame.with_columns(
        p_adjusted=adjusted,
        holds=adjusted <= alpha,
        training_confidence=trained.counts.confidence,
        training_lift=trained.counts.lift,
    )
    holding, size = np.flatnonzero(adjusted <= alpha), baskets.tally.total / baskets.tally.scale
    findings = [
        f"{len(holding):,} of {count(len(frame), 'rule')} held on {count(size, 'basket')}, at the "
        f"{number(100 * alpha)}% level and allowing for their number.",
        *_shrinkage(frame),
        *checked.records(checked.clearest(MOST_IN_FINDINGS, holding), frame),
    ]
    if seen := rules.fit.count_seen(table):
        findings.insert(0, f"The rules were found on {count(seen, 'row')} of this table, so this check is optimistic.")
    distinct = _distinct(checked, trained.counts, holding)
    metrics = {
        "rules": len(frame),
        "holding": len(holding),
        "distinct": len(distinct),
        "baskets": baskets.tally.shown(np.array(baskets.tally.total)),
    }
    return Result(
        frame,
        metrics=metrics,
        findings=findings,
        tables={"Distinct rules": frame[distinct]} if len(distinct) else {},
        charts=lambda: checked.take(holding).charts(),
    )


def _distinct(rules: RuleList, trained: RuleCounts, holding: Ints) -> Ints:
    """Equal counts on both tables show rules about the same baskets. Of a rule and its converse, the surer stays."""
    counts = rules.counts.take(holding)
    order = holding[np.lexsort((-counts.confidence.round(12), -counts.correlation.round(12)))]
    items = united(rules.antecedents.take(order), rules.consequents.take(order))
    records = [getattr(each, side)[order] for each in (rules.counts, trained) for side in ("both", "antecedent")]
    keys = {
        "place": order,
        "items": items.as_lists(rules.items.names).list.sort(),
        "record": np.column_stack([*records, rules.counts.consequent[order]]),
    }
    firsts = pl.DataFrame(keys).filter(pl.col("items").is_first_distinct() & pl.col("record").is_first_distinct())
    return firsts["place"].to_numpy()


def _baskets(rules: Model, items: Items, table: Table) -> Baskets:
    prepared = plan(rules, table).prepare(table)
    label = prepared.with_role("label")
    if label in items.columns() and len(table) and not prepared[label].count():
        raise KutnaError(
            f"The rules use the label {label!r}, which has no values in this table. Give rows that have it."
        )
    # The model's weight column is blank if these rows lack it. They may also have one that the training rows did not.
    if (weight := prepared.with_role("weight")) and not prepared[weight].count():
        prepared = prepared.with_roles({weight: "meta"})
    if not prepared.with_role("weight") and (weight := table.with_role("weight")):
        prepared = prepared.beside(table, [weight])
    baskets = items.baskets(prepared)
    if not baskets.tally.total:
        raise KutnaError("There is no basket to check the rules on. Give rows whose weight, if any, is above zero.")
    return baskets


def _shrinkage(frame: pl.DataFrame) -> list[str]:
    met = frame.select("confidence", "training_confidence").drop_nulls()
    findings = []
    if len(met):
        here, there = met.mean().row(0)
        findings.append(f"The rules' mean confidence is {percent(here)} here, and was {percent(there)} in training.")
    if unmet := len(frame) - len(met):
        findings.append(f"No basket here has the antecedent of {count(unmet, 'rule')}.")
    return findings

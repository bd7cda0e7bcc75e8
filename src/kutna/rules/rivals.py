"""Testing rules against simpler explanations: fewer conditions, or the mere size of a basket."""

from dataclasses import replace

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.rules.baskets import Baskets
from kutna.rules.bits import count_sets
from kutna.rules.measures import fisher_p
from kutna.rules.rule_list import RuleList
from kutna.rules.sets import ItemSets

# Baskets whose sizes differ by less than this factor count as equally large.
_SAME_SIZE = 1.2


def united(antecedents: ItemSets, consequents: ItemSets) -> ItemSets:
    """Each rule's items. Counting does not need them in order."""
    size = len(antecedents)
    in_turn = ItemSets.joined([antecedents, consequents]).take(np.arange(2 * size).reshape(2, size).T.ravel())
    return ItemSets(in_turn.starts[::2].copy(), in_turn.items)


def weakest_conditions(rules: RuleList, baskets: Baskets) -> Floats:
    """For each rule, the largest p of a condition among the baskets that meet the others, or 0 if it has one."""
    owners = rules.antecedents.owners
    cells = np.flatnonzero(rules.antecedents.lengths[owners] > 1)
    owners, weakest = owners[cells], np.zeros(len(rules))
    if len(cells):
        others, own = rules.antecedents.take(owners, without=cells), rules.counts.take(owners)
        met, right = (count_sets(baskets, sets) for sets in (others, united(others, rules.consequents.take(owners))))
        four = own.both, own.antecedent - own.both, right - own.both, met - own.antecedent - right + own.both
        np.maximum.at(weakest, owners, fisher_p(*(np.rint(baskets.tally.shown(part) * 1.0) for part in four)))
    return weakest


def chances_by_size(rules: RuleList, baskets: Baskets) -> tuple[Floats, Floats]:
    """For each rule, how often it would be right in any baskets of the same sizes, and the chance of its own record."""
    from scipy.special import betainc

    sizes = np.bincount(baskets.holders, minlength=baskets.size)
    bands, expected = np.floor(np.log(sizes + 1) / np.log(_SAME_SIZE)), np.zeros(len(rules))
    for band in np.unique(bands[sizes > 0]) if len(rules) else ():
        alike = _only(baskets, np.flatnonzero(bands == band))
        share = count_sets(alike, rules.consequents) / max(alike.tally.total, 1)
        expected += count_sets(alike, rules.antecedents) * share
    right, cases = (baskets.tally.shown(each) for each in (rules.counts.both, rules.counts.antecedent))
    share = np.clip(expected / np.maximum(rules.counts.antecedent, 1), 0, 1)
    return share, np.where(right > 0, betainc(np.maximum(right, 1e-9), cases - right + 1, share), 1.0)


def _only(baskets: Baskets, kept: Ints) -> Baskets:
    places = np.full(baskets.size, -1, np.int32)
    places[kept] = np.arange(len(kept))
    holders = places[baskets.holders]
    weights = baskets.weights[kept] if len(baskets.weights) else baskets.weights
    tally = replace(baskets.tally, total=int(weights.sum()) if len(weights) else len(kept))
    cells = holders >= 0
    return Baskets(len(kept), baskets.distinct_items, holders[cells], baskets.items[cells], weights, tally)

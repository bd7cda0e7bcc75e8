"""`rule_induction`: an ordered list of rules."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints, Mask
from kutna.core.features import Feature
from kutna.core.operator import model_operator
from kutna.core.predictor import Labelled, Predictor
from kutna.core.result import Result
from kutna.core.settings import Count, Fraction, Seed
from kutna.core.state import Stored
from kutna.core.table import Table
from kutna.core.words import count, percent
from kutna.learn.inputs import require_classes
from kutna.learn.terms import dense_features
from kutna.learn.trees.conditions import Condition

_MOST_THRESHOLDS = 255
# A class is given up after this many rules in a row that fail on the rows held back.
_MOST_FAILURES = 3


@dataclass(frozen=True)
class RuleTerm(Stored):
    """`low < value <= high` for one feature. A category is the range that holds its code alone."""

    feature: int
    low: float | None
    high: float | None

    @property
    def bounds(self) -> tuple[float, float]:
        return -math.inf if self.low is None else self.low, math.inf if self.high is None else self.high

    def holds(self, values: Floats) -> Mask:
        own, (low, high) = values[self.feature], self.bounds
        return np.asarray((own > low) & (own <= high))

    def spell(self, features: tuple[Feature, ...]) -> str:
        feature = features[self.feature]
        if feature.type == "nominal":
            return f"{feature.name} = {feature.spell(self.bounds[1])}"
        return str(Condition(feature, False, *self.bounds))


Rule = tuple[RuleTerm, ...]


@dataclass(frozen=True)
class DecisionList(Predictor):
    """A row takes the first rule that it fits, and the last has no terms. `counts` is rules by classes."""

    features: tuple[Feature, ...]
    rules: tuple[Rule, ...]
    counts: Floats
    notes: tuple[str, ...]

    def predict(self, table: Table) -> Floats:
        smoothed = self.counts + 1 / self.counts.shape[1]
        values = np.array([feature.values(table) for feature in self.features])
        return np.asarray((smoothed / smoothed.sum(axis=1, keepdims=True))[_first_fitting(self.rules, values)])

    def summarise(self, training: Table | None) -> Result:
        rows, right = self.counts.sum(axis=1), self.counts.max(axis=1)
        lines = [
            ("IF " + " AND ".join(term.spell(self.features) for term in rule) + " THEN" if rule else "OTHERWISE")
            + f" {self.target.name} = {self.target.classes[code]}"
            for rule, code in zip(self.rules, self.counts.argmax(axis=1), strict=True)
        ]
        rules, fit = len(lines) - 1, percent(right.sum() / rows.sum())
        return Result(
            pl.DataFrame({"rule": lines, "rows": rows, "right": right}),
            metrics={"rules": rules},
            findings=[
                f"A list of {count(rules, 'rule')} and a default, tried in order, fits {fit} of the training rows.",
                f"It starts: {lines[0]}.",
                *self.target.notes,
                *self.notes,
            ],
        )


@model_operator
def rule_induction(
    table: Table, *, purity: Fraction = 1.0, grow_share: Fraction = 0.67, max_rules: Count = 100, seed: Seed = 0
) -> DecisionList:
    """Learn an ordered list of IF-THEN rules, one rule at a time (Fürnkranz and Widmer's IREP, as in RIPPER).

    Classes are taken from the rarest, and the commonest is the default. Each rule is grown by FOIL's information gain,
    and cut back to what holds on rows that were held back. The rows that it covers are then set aside. Nominal columns
    need no encoding, and a gap fits no condition. Weights count as repeats of their rows.

    Args:
        table: The training rows.
        purity: A rule stops growing once this share of its rows are of its class.
        grow_share: The share of the rows that each rule is grown on. The rest prune it, so 1 means no pruning.
        max_rules: The most rules.
        seed: Fixes the rows that are held back.

    Examples:
        >>> kt.rule_induction(kt.read("sample:iris")).frame["rule"][0]
        'IF petal_length ≤ 2.45 THEN species = setosa'
    """
    rows = Labelled.of(table)
    classes, weights = require_classes(rows, "decision_tree"), rows.repeats
    features = dense_features(rows.table, rows)
    values = np.array([feature.values(rows.table) for feature in features.each])
    search = _Search(features.each, values, weights, purity)
    rules: list[Rule] = []
    left, random = np.ones(len(weights), bool), np.random.default_rng(seed)
    for code in np.argsort(np.bincount(rows.y, weights, classes), kind="stable")[:-1]:
        wanted, failures = rows.y == code, 0
        while (wanted & left).any() and failures < _MOST_FAILURES and len(rules) < max_rules:
            growing = left & (random.random(len(left)) < grow_share)
            rule = search.pruned(search.grown(growing, wanted), left & ~growing, wanted)
            covered = left & _fits(rule, values)
            if rule and weights[covered & wanted].sum() > max(1, weights[covered & ~wanted].sum()):
                rules.append(rule)
                left, failures = left & ~covered, 0
            else:
                failures += 1
    rules.append(())
    counts = np.zeros((len(rules), classes))
    np.add.at(counts, (_first_fitting(tuple(rules), values), rows.y), weights)
    inputs = tuple(dict.fromkeys(feature.source for feature in features.each))
    return DecisionList(rows.target, inputs, features.each, tuple(rules), counts, features.notes)


def _fits(rule: Rule, values: Floats) -> Mask:
    fits = np.ones(values.shape[1], bool)
    for term in rule:
        fits &= term.holds(values)
    return fits


def _first_fitting(rules: tuple[Rule, ...], values: Floats) -> Ints:
    first = np.zeros(values.shape[1], np.intp)
    for index in reversed(range(len(rules))):
        first[_fits(rules[index], values)] = index
    return first


class _Search:
    """Each feature's values as bins, with one more bin for the gaps."""

    def __init__(self, features: tuple[Feature, ...], values: Floats, weights: Floats, purity: float) -> None:
        self.values, self.weights, self.purity = values, weights, purity
        self.nominal = [feature.type == "nominal" for feature in features]
        self.edges = [_edges(own, nominal) for own, nominal in zip(values, self.nominal, strict=True)]
        self.bins = [np.searchsorted(edges, own) for edges, own in zip(self.edges, values, strict=True)]

    def grown(self, rows: Mask, wanted: Mask) -> Rule:
        rule: Rule = ()
        while (right := self.weights[rows & wanted].sum()) and right < self.weights[rows].sum():
            precision = right / self.weights[rows].sum()
            if rule and precision >= self.purity:
                break
            gain, term = max(self._candidates(rows, wanted, precision), key=lambda each: each[0], default=(0, None))
            if term is None or gain < 1e-9:
                break
            rule, rows = (*rule, term), rows & term.holds(self.values)
        return rule

    def pruned(self, rule: Rule, rows: Mask, wanted: Mask) -> Rule:
        """The start of the rule that is right most often on these rows, or nothing if it is mostly wrong."""
        if not rule or not (rows & wanted).any():
            return rule
        merits = []
        for term in rule:
            rows = rows & term.holds(self.values)
            merits.append((self.weights[rows & wanted].sum() + 1) / (self.weights[rows].sum() + 2))
        return rule[: int(np.argmax(merits)) + 1] if max(merits) > 0.5 else ()

    def _candidates(self, rows: Mask, wanted: Mask, precision: float) -> Iterator[tuple[float, RuleTerm]]:
        """Each feature's best term of each form, with its gain."""
        indices = np.flatnonzero(rows)
        weights = self.weights[indices]
        own_weights = weights * wanted[indices]
        for feature, edges in enumerate(self.edges):
            bins = self.bins[feature][indices]
            counts = np.array([np.bincount(bins, each, len(edges) + 1)[:-1] for each in (own_weights, weights)])
            below = counts.cumsum(axis=1)[:, :-1]
            forms = {"=": counts} if self.nominal[feature] else {"≤": below, ">": counts.sum(axis=1)[:, None] - below}
            for form, (right, total) in forms.items():
                if right.any():
                    gains = right * np.log2(np.maximum(right, 1e-300) / np.maximum(total, 1e-300) / precision)
                    edge = float(edges[gains.argmax()])
                    bounds = {"=": (edge - 1, edge), "≤": (None, edge), ">": (edge, None)}
                    yield float(gains.max()), RuleTerm(feature, *bounds[form])


def _edges(values: Floats, nominal: bool) -> Floats:
    """The upper end of each bin: a category's code, or a point midway between two numbers."""
    distinct = np.unique(values[~np.isnan(values)])
    if nominal:
        return distinct
    middles = distinct[:-1] / 2 + distinct[1:] / 2
    return np.append(middles[:: len(middles) // _MOST_THRESHOLDS + 1], np.inf)

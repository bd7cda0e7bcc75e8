"""`decision_tree`."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from annotated_types import Ge, Gt, Lt

from kutna.core.arrays import Floats
from kutna.core.features import Features
from kutna.core.operator import model_operator
from kutna.core.predictor import Examples, Labelled, Predictor
from kutna.core.result import Result
from kutna.core.settings import Count, NonNegative
from kutna.core.streaming.parts import is_streamed
from kutna.core.streaming.passes import gap_counts, in_memory
from kutna.core.table import Table
from kutna.core.words import count, listed
from kutna.learn.terms import dense_features
from kutna.learn.trees import pruning
from kutna.learn.trees.growing import Criterion, Grower
from kutna.learn.trees.levels import grow_on_parts
from kutna.learn.trees.measures import entropy, split_measures
from kutna.learn.trees.nodes import Trees
from kutna.learn.trees.reading import Reading

_MOST_TRACED_NODES = 50


@dataclass(frozen=True)
class DecisionTree(Predictor):
    """`sums` holds each node's class weights, or its weight, mean and squared deviations."""

    features: Features
    tree: Trees
    sums: Floats
    gappy: tuple[str, ...]
    pruned: int
    candidates: pl.DataFrame | None = None

    def predict(self, table: Table) -> Floats:
        output = self.tree.outputs(self.features, table, len(self.target.classes) or 1)[0]
        return output if self.target.classes else output[:, 0]

    def reading(self) -> Reading:
        return Reading(self.tree, self.sums, self.features, self.gappy, self.target)

    def summarise(self, training: Table | None) -> Result:
        reading = self.reading()
        nodes, rules = reading.nodes(), reading.rules()
        depth = max(visit.depth for visit in reading.visits)
        if depth:
            first = [str(visit.condition) for visit in reading.visits if visit.depth == 1]
            findings = [
                f"The tree has {count(rules.height, 'leaf', 'leaves')}, and asks at most {count(depth, 'question')}.",
                f"It first asks whether {first[0] if len(first) == 2 else listed(first, last='or')}.",
                f"Its largest rule: {rules['rule'][0]} ({count(rules['rows'][0], 'row')}).",
            ]
        else:
            findings = [f"No split was worth making, so the tree always predicts {reading.answer(0)}."]
        if self.pruned:
            findings.append(f"Pruning removed {count(self.pruned, 'node')} that chance could explain.")
        metrics: dict[str, Any] = {"nodes": nodes.height, "leaves": rules.height, "depth": depth}
        if self.target.classes:
            metrics["entropy"] = entropy(self.sums[0])
        return Result(
            nodes,
            metrics=metrics,
            findings=[*findings, *self.target.notes, *self.features.notes],
            tables={"Rules": rules} | ({} if self.candidates is None else {"Candidates": self.candidates}),
            charts=lambda: [reading.drawing()],
        )


@model_operator
def decision_tree(
    table: Table,
    *,
    criterion: Criterion = "gain_ratio",
    max_depth: Annotated[int, Ge(0)] | None = None,
    min_leaf: Count = 2,
    min_split: Count = 2,
    min_gain: NonNegative = 0.0,
    prune: bool = True,
    confidence: Annotated[float, Gt(0), Lt(1)] = 0.25,
    nominal_split: Literal["multiway", "binary"] = "multiway",
    trace: bool = False,
) -> DecisionTree:
    """Learn a tree of questions that can be read as rules.

    Nominal columns need no encoding. Missing values go down the branch that suits them best, or get one of their own;
    where training had none, they and unseen categories take the largest branch. Whole weights count as repeats of
    their rows, and other weights are scaled to a mean of 1. Thresholds are exact up to 5,000 rows, and beyond that are
    chosen among 255 bins of each column.
    A vector column gives its 500 most informative terms.

    Args:
        table: The training rows.
        criterion: How splits are judged. `gain_ratio` is gain over split information, among the columns of at least
            average gain, as in C4.5. `information_gain` and `entropy` are two names for one choice. `gini` is as in
            CART. `chi_square` takes the smallest p-value. A numeric label always uses variance.
        max_depth: The most splits on a path. By default there is no limit.
        min_leaf: The fewest rows in a leaf. Categories with fewer share a branch.
        min_split: The fewest rows in a node that is split.
        min_gain: The least share of a node's impurity that its split must remove: of its Gini impurity with `gini`,
            of its variance for a number, and otherwise of its entropy.
        prune: Cut back splits that chance could explain: by C4.5's pessimistic error for classes, and for a number
            by an F-test that allows for the number of splits tried.
        confidence: The confidence level of pruning. A smaller value prunes more.
        nominal_split: `multiway` gives each category a branch, and `binary` splits them into two sets. A binary
            split of more than 10 categories is charged for the gain that chance alone would give it.
        trace: Add the table `Candidates`: each column's best split at each of the first 50 nodes, with its measures.

    Examples:
        >>> kt.decision_tree(kt.read("sample:golf")).tables["Rules"]["rule"][0]
        'IF outlook = overcast THEN play = yes'
    """
    rows = Examples.of(table, in_memory(table, "The setting trace") if trace else None)
    features = table.remembered(Features, lambda: dense_features(table, rows))
    rules = {"criterion": criterion, "min_leaf": min_leaf, "multiway": nominal_split == "multiway"}
    if is_streamed(rows.table):
        tree, sums = grow_on_parts(rows, features, max_depth=max_depth, **rules)
    else:
        tree, sums = _grow(rows.labelled(rows.table), features, max_depth=max_depth, **rules)
    classes = bool(rows.target.classes)
    savings = np.ones(len(sums))
    if prune:
        savings = (
            pruning.savings_in_errors(tree, sums, confidence)
            if classes
            else pruning.savings_in_squares(tree, sums, len(features.each), confidence)
        )
    if min_split > 2 * min_leaf:
        savings[(sums.sum(axis=1) if classes else sums[:, 0]) < min_split] = -np.inf
    if min_gain:
        measure = "variance" if not classes else "gini" if criterion == "gini" else "entropy"
        savings[pruning.shares_gained(tree, sums, measure) < min_gain] = -np.inf
    splits = pruning.splits_to_keep(tree, savings, classes)
    tree, kept = pruning.cut_back(tree, splits, sums / sums.sum(axis=1, keepdims=True) if classes else sums[:, 1:2])
    gappy = tuple(name for name, gaps in gap_counts(rows.table, features.sources).items() if gaps)
    state = DecisionTree(rows.target, tuple(features.sources), features, tree, sums[kept], gappy, int((~kept).sum()))
    return replace(state, candidates=_candidates(state, Labelled.of(table), rules)) if trace else state


def _grow(rows: Labelled, features: Features, **rules: Any) -> tuple[Trees, Floats]:
    grower = Grower.of(rows, features, **rules)
    growth = grower.grow()
    return growth.tree, grower.sums(growth)


def _candidates(state: DecisionTree, rows: Labelled, rules: dict[str, Any]) -> pl.DataFrame:
    """The working at each split: a one-split tree on each column alone, from the rows that reach the node."""
    reading = state.reading()
    place_of = np.argsort([visit.node for visit in reading.visits])
    leaf_places = place_of[state.tree.outputs(state.features, rows.table, len(state.sums[0]))[1]]
    depths = np.array([*(visit.depth for visit in reading.visits), 0])
    lines = []
    for visit in [visit for visit in reading.visits if reading.children(visit.node)][:_MOST_TRACED_NODES]:
        place = int(place_of[visit.node])
        end = place + 1 + np.argmax(depths[place + 1 :] <= visit.depth)
        own = rows.take(np.flatnonzero((place <= leaf_places) & (leaf_places < end)))
        for index, feature in enumerate(state.features.each):
            alone = Features((feature,))
            stump, sums = _grow(own, alone, max_depth=1, **rules)
            if len(sums) > 1:
                branches = Reading(stump, sums, alone, state.gappy, state.target).visits[1:]
                fall = float(sums[0, 2] - sums[1:, 2].sum()) / sums[0, 0] if not state.target.classes else None
                lines.append(
                    {"node": place, "column": feature.name, "split": "; ".join(str(b.condition) for b in branches)}
                    | (split_measures(sums[1:]) if fall is None else {"gain": fall})
                    | {"chosen": bool(state.tree.feature[visit.node] == index)}
                )
    return pl.DataFrame(lines)

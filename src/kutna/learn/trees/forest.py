"""`random_forest` and `extra_trees`."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kutna.core import progress
from kutna.core.arrays import Floats, Ints
from kutna.core.features import Features
from kutna.core.memory import require_memory
from kutna.core.operator import model_operator
from kutna.core.parallel import spread
from kutna.core.predictor import Labelled, Predictor
from kutna.core.result import Result
from kutna.core.settings import Count, Seed
from kutna.core.table import Table
from kutna.core.words import count, number, percent
from kutna.learn.importance import by_importance
from kutna.learn.terms import dense_features
from kutna.learn.trees.growing import Criterion, Grower, Growth
from kutna.learn.trees.nodes import Trees

_BYTES_A_NODE = 2 * 34  # Joining the trees copies them.


@dataclass(frozen=True)
class Forest(Predictor):
    features: Features
    trees: Trees
    importance: Floats
    seed: int
    bootstrapped: bool = True

    def predict(self, table: Table) -> Floats:
        classes = len(self.target.classes)
        mean = self.trees.outputs(self.features, table, classes or 1)[0] / len(self.trees.roots)
        return mean if classes else mean[:, 0]

    def summarise(self, training: Table | None) -> Result:
        findings = [f"A forest of {count(len(self.trees.roots), 'tree')} predicts {self.target.name!r}."]
        metrics: dict[str, float] = {"trees": len(self.trees.roots)}
        if (
            self.bootstrapped
            and training is not None
            and (score := self._out_of_bag(Labelled.of(training))) is not None
        ):
            metrics["oob_accuracy" if self.target.classes else "oob_rmse"] = score
            figure = f"it is right for {percent(score, 1)}" if self.target.classes else f"its RMSE is {number(score)}"
            findings.append(f"Judging each row by the trees that did not draw it, {figure} (out of bag).")
            if training.lineage and training.lineage.settled < len(training.lineage.stages):
                findings.append("The steps above the forest have seen those rows, so trust cross_validate instead.")
        notes = [*self.target.notes, *self.features.notes]
        return by_importance(self.features.names, self.importance, findings, notes, metrics)

    def _out_of_bag(self, rows: Labelled) -> float | None:
        totals, votes = np.zeros((len(rows.y), len(self.target.classes) or 1)), np.zeros(len(rows.y))
        walk = self.trees.walker(self.features, rows.table, totals.shape[1])
        for index in range(len(self.trees.roots)):
            left_out = _bootstrap(rows, self.seed, index)[0] == 0
            totals += walk(self.trees.roots[index : index + 1])[0] * left_out[:, None]
            votes += left_out
        judged = votes > 0
        if not judged.any():
            return None
        weights = None if rows.weights is None else rows.weights[judged]
        if self.target.classes:
            return float(np.average(totals[judged].argmax(axis=1) == rows.y[judged], weights=weights))
        return math.sqrt(np.average((totals[judged, 0] / votes[judged] - rows.y[judged]) ** 2, weights=weights))


@model_operator
def random_forest(
    table: Table,
    trees: Count = 100,
    *,
    criterion: Criterion = "gini",
    max_depth: Count | None = None,
    min_leaf: Count = 1,
    columns_per_split: Count | None = None,
    seed: Seed = 0,
) -> Forest:
    """Average many unpruned trees, each grown on a bootstrap sample with a random few columns at each split.

    It is accurate with no tuning, but cannot be read as one tree can. Nominal columns split into two sets of
    categories, with no encoding. Missing values go down the branch that suits them best. Rows are drawn in proportion
    to their weights. Thresholds are chosen among 127 bins of each column.
    The result ranks the columns by their total gain, and gives the out-of-bag score.
    A vector column gives its 500 most informative terms.

    Args:
        table: The training rows.
        trees: How many trees to grow.
        criterion: How splits are judged, as in `decision_tree`. A numeric label always uses variance.
        max_depth: The most splits on a path. By default there is no limit.
        min_leaf: The fewest rows in a leaf.
        columns_per_split: How many columns each split chooses from. By default, the square root of their number; for
            a numeric label, a third of them if that is more.
        seed: Fixes the random draws.

    Examples:
        >>> kt.random_forest(kt.read("sample:iris")).metrics["oob_accuracy"] > 0.9
        True
    """
    rows = Labelled.of(table)
    features = dense_features(table, rows)
    width = len(features.each)
    tries = columns_per_split or max(math.isqrt(width), 0 if rows.target.classes else width // 3)
    grower = Grower.of(rows, features, criterion, max_depth, min_leaf, multiway=False, tries=tries)
    grown, importance = _grow_all(trees, lambda index: grower.grow(*_bootstrap(rows, seed, index)))
    return Forest(rows.target, tuple(features.sources), features, grown, importance, seed)


@model_operator
def extra_trees(
    table: Table,
    trees: Count = 100,
    *,
    max_depth: Count | None = None,
    min_leaf: Count = 1,
    columns_per_split: Count | None = None,
    seed: Seed = 0,
) -> Forest:
    """Average many trees whose thresholds are drawn at random (extremely randomised trees).

    Every tree sees all the rows. At each split, a few columns each offer one random cut, and the best of those is
    taken. Its predictions are smoother than a random forest's, which often suits measurements. Nominal columns, gaps
    and vectors are treated as in `random_forest`. Weights count as repeats of their rows.

    Args:
        table: The training rows.
        trees: How many trees to grow.
        max_depth: The most splits on a path. By default there is no limit.
        min_leaf: The fewest rows in a leaf.
        columns_per_split: How many columns each split chooses from. By default, half of them, or with over 36 columns
            three times the square root of their number.
        seed: Fixes the random draws.

    Examples:
        >>> kt.cross_validate(kt.extra_trees(kt.read("sample:wine"), 30), 5).metrics["accuracy"] > 0.95
        True
    """
    rows = Labelled.of(table)
    features = dense_features(table, rows)
    width = len(features.each)
    tries = columns_per_split or min((width + 1) // 2, math.isqrt(9 * width))
    grower = Grower.of(rows, features, "gini", max_depth, min_leaf, multiway=False, tries=tries, random_cuts=True)
    seeds = np.random.default_rng(seed).integers(2**62, size=trees).tolist()
    grown, importance = _grow_all(trees, lambda index: grower.grow(seed=seeds[index]))
    return Forest(rows.target, tuple(features.sources), features, grown, importance, seed, bootstrapped=False)


def _grow_all(trees: int, grow_one: Callable[[int], Growth]) -> tuple[Trees, Floats]:
    """The trees, and each column's total gain."""

    def grow(index: int) -> tuple[Trees, Floats]:
        growth = grow_one(index)
        size = _BYTES_A_NODE * len(growth.tree.feature) * trees
        require_memory(size, f"A forest of {trees:,} such trees", "Use fewer trees or a larger min_leaf")
        return growth.tree, growth.importance

    with progress.task("Growing trees", trees) as advance:
        grown, importances = zip(*spread(grow, range(trees), advance), strict=True)
    return Trees.joined(grown), np.sum(importances, axis=0)


def _bootstrap(rows: Labelled, seed: int, tree: int) -> tuple[Ints, int]:
    """How many times the tree draws each row, and the seed for its choice of columns."""
    random, size = np.random.default_rng((seed, tree)), len(rows.y)
    if rows.weights is None:
        return np.bincount(random.integers(size, size=size), minlength=size), int(random.integers(2**62))
    draws = round(min(rows.repeats.sum(), 2.0**53))
    return random.multinomial(draws, rows.weights / rows.weights.sum()), int(random.integers(2**62))

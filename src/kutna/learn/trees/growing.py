"""Growing trees from labelled rows: the arrays that the grower's kernels need, and what they give back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kutna.core.arrays import Array, Floats, Ints
from kutna.core.features import Features
from kutna.core.predictor import Labelled
from kutna.learn.trees import grower, pruning
from kutna.learn.trees.binning import Binned
from kutna.learn.trees.nodes import Trees

Criterion = Literal["gain_ratio", "information_gain", "entropy", "gini", "chi_square"]
_CRITERIA = {
    "gain_ratio": grower.GAIN_RATIO,
    "information_gain": grower.ENTROPY,
    "entropy": grower.ENTROPY,
    "gini": grower.GINI,
    "chi_square": grower.CHI_SQUARE,
}
_LONGEST_LOG_TABLE = 4_000_000


@dataclass(frozen=True)
class Growth:
    """A tree, with each column's total gain, and the leaf of each row that was used."""

    tree: Trees
    importance: Floats
    leaf_of_row: Ints
    # The first column's entry in `Scratch.found`. Of a stump on one column, it describes that split.
    last_tried: Floats


def rules_for(
    classes: int,
    rows: int,
    tries: int,
    lightest_row: float,
    criterion: Criterion,
    max_depth: int | None,
    min_leaf: int,
    multiway: bool,
    random_cuts: bool = False,
) -> grower.Rules:
    code = _CRITERIA[criterion] if classes else grower.VARIANCE
    # A row that weighs less than 1 may still be a leaf of its own.
    lightest_leaf = (min_leaf if min_leaf > 1 else min(1.0, lightest_row)) * (1 - 1e-9)
    return grower.Rules(
        code, rows if max_depth is None else max_depth, float(lightest_leaf), tries, multiway, random_cuts
    )


class Grower:
    """Binned rows and the rules for splitting them, from which any number of trees can be grown."""

    def __init__(
        self, binned: Binned, y: Array, weights: Floats, classes: int, rules: grower.Rules, real_rows: int = 0
    ) -> None:
        """`real_rows` is given if these stand for others."""
        self.binned, self.weights, self.rules, self._are_real = binned, weights, rules, not real_rows
        class_codes, numbers = np.array(y if classes else [], np.uint16), np.array([] if classes else y, float)
        bins, stands_for = np.diff(binned.starts), real_rows / len(y) or 1.0
        self._data = grower.Training(
            binned.codes, binned.nominal, bins, class_codes, numbers, classes, np.zeros(0), stands_for
        )

    @classmethod
    def of(
        cls,
        rows: Labelled,
        features: Features,
        criterion: Criterion,
        max_depth: int | None,
        min_leaf: int,
        multiway: bool,
        tries: int | None = None,
        random_cuts: bool = False,
    ) -> Grower:
        binned = rows.table.remembered((features, tries), lambda: Binned.of(rows.table, features, tries is None))
        weights, classes, tries = rows.repeats, len(rows.target.classes), tries or len(features.each)
        rules = rules_for(
            classes, len(weights), tries, weights.min(), criterion, max_depth, min_leaf, multiway, random_cuts
        )
        return cls(binned, rows.y, weights, classes, rules)

    def sums(self, growth: Growth) -> Floats:
        """Each node's class weights, or its weight, mean and squared deviations."""
        data = self._data
        if data.classes:
            return pruning.class_weights(growth.tree, growth.leaf_of_row, data.class_codes, self.weights, data.classes)
        return pruning.moments(growth.tree, growth.leaf_of_row, data.y, self.weights)

    def grow(self, drawn: Ints | None = None, seed: int = 0) -> Growth:
        """`drawn` says how many times each row was drawn, and takes the place of its weight."""
        weights = self.weights if drawn is None else drawn.astype(float)
        data, used = self._data, np.flatnonzero(weights > 0)
        takes_logs = self.rules.criterion <= grower.ENTROPY and self._are_real
        if takes_logs and weights.sum() < _LONGEST_LOG_TABLE and not (weights % 1).any():
            whole = np.arange(weights.sum() + 1)
            data = data._replace(n_log_n=whole * np.log(np.maximum(whole, 1)))
        nodes, room = -1, 2 * len(used)
        while nodes < 0:
            grown, room = self._blank_tree(len(used), 2 * room), 4 * room
            scratch = self._scratch(len(used))
            nodes, entries = grower.grow(data, weights, used.astype(np.uint32), self.rules, seed, grown, scratch)

        feature = grown.feature[:nodes]
        cuts = np.flatnonzero((feature >= 0) & ~self.binned.nominal[feature])
        threshold = np.zeros(nodes)
        threshold[cuts] = self.binned.thresholds(feature[cuts], grown.left_bin[cuts], grown.right_bin[cuts])
        tree = Trees(
            feature,
            threshold,
            first_child=grown.first_child[:nodes],
            fallback=grown.fallback[:nodes],
            first_entry=grown.first_entry[:nodes],
            entries=grown.entries[:nodes],
            entry_key=grown.entry_key[:entries],
            entry_value=grown.entry_value[:entries],
        )
        return Growth(tree, grown.importance, grown.leaf_of_row, scratch.found[0].copy())

    def _blank_tree(self, rows: int, entries: int) -> grower.Grown:
        by_node = ("feature", "left_bin", "right_bin", "first_child", "fallback", "first_entry", "entries")
        return grower.Grown(
            **{name: np.empty(2 * rows, np.int32) for name in by_node},
            entry_key=np.empty(entries, np.int32),
            entry_value=np.empty(entries),
            importance=np.zeros(len(self._data.bins)),
            leaf_of_row=np.empty(len(self.weights), np.int32),
        )

    def _scratch(self, rows: int) -> grower.Scratch:
        bins, width, columns = self._data.bins.max() + 1, max(2, self._data.classes) + 1, len(self._data.bins)
        return grower.Scratch(
            stack=np.empty((rows + 1, 4), np.int64),
            spare_rows=np.empty(rows, np.uint32),
            slot=np.empty(rows, np.uint32),
            mass=np.empty(rows),
            deviation=np.empty(rows),
            histogram=np.zeros(bins * width + 4),
            marks=np.zeros(bins // 64 + 1, np.uint64),
            order=np.empty(bins, np.uint32),
            branch_of_bin=np.empty(bins, np.uint32),
            keys=np.empty(bins),
            class_weight=np.empty(width),
            slot_of_class=np.empty(width, np.uint32),
            totals=np.empty(width),
            scale=np.empty(width),
            running=np.empty(width),
            features=np.arange(columns),
            found=np.zeros((columns, 6)),
            chances=np.empty(columns),
        )

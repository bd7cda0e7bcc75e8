"""Making rules from itemsets, and finding those that a more general rule makes redundant."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from kutna.core.arrays import Ints, Mask
from kutna.core.kernel import lean_kernel
from kutna.core.parallel import blocks, check_stop, parallel_map
from kutna.rules.limits import Allowance
from kutna.rules.sets import ItemSets

# The candidates that are made at once hold about this many items.
_ITEMS_A_BATCH = 2**20


@dataclass(frozen=True)
class Splits:
    """Rules whose consequents are of one length, a row each. `origins` says which itemset each rule divides."""

    origins: Ints
    antecedents: ItemSets
    consequents: Ints
    antecedent_counts: Ints

    def batches(self) -> Iterator["Splits"]:
        longest = int(self.antecedents.lengths.max(initial=1))
        for block in blocks(len(self.origins), max(1, _ITEMS_A_BATCH // longest**2)):
            part = self.antecedents.part(block)
            yield Splits(self.origins[block], part, self.consequents[block], self.antecedent_counts[block])


class Counter(Protocol):
    def __call__(self, sets: ItemSets, without: Ints | None = None) -> Ints:
        """The count of each set, or of the set of each cell in `without`, less that cell."""


@dataclass(frozen=True)
class Generator:
    """Rules from `sets`, whose consequents are at most `longest` of the `allowed` items."""

    sets: ItemSets
    counts: Ints
    count: Counter
    allowed: Mask
    longest: int | None

    def run(self, min_confidence: float, limit: int) -> list[Splits]:
        """The rules that reach `min_confidence`. Raises `TooMany` if there are more than `limit`."""
        allowance = Allowance(limit)

        def grow(start: Splits) -> list[Splits]:
            found, waiting = [], [start]
            while waiting:
                check_stop()
                found.append(rules := self._move_one_item(waiting.pop(), min_confidence))
                allowance.use(len(rules.origins))
                # Moving an item to the consequent never raises the confidence, so only these rules can lead to more.
                if rules.consequents.shape[1] != self.longest:
                    waiting += rules.batches()
            return found

        size = len(self.sets)
        whole = Splits(np.arange(size), self.sets, np.empty((size, 0), np.int32), self.counts)
        return [rules for found in parallel_map(grow, whole.batches()) for rules in found]

    def _move_one_item(self, rules: Splits, min_confidence: float) -> Splits:
        sets, owners = rules.antecedents, rules.antecedents.owners
        movable = self.allowed.take(sets.items) & (sets.lengths > 1)[owners]
        if rules.consequents.shape[1]:
            # Items move from the highest down, so that each consequent is made once.
            movable &= sets.items < rules.consequents[:, 0][owners]
        cells = np.flatnonzero(movable)
        counts = self.count(sets, without=cells)
        # A quotient of whole numbers that equals the threshold is the same float.
        kept = np.flatnonzero(self.counts[rules.origins][owners[cells]] / counts >= min_confidence)
        cells = cells[kept]
        owners = owners[cells]
        consequents = np.column_stack([sets.items[cells], rules.consequents[owners]])
        return Splits(rules.origins[owners], sets.take(owners, without=cells), consequents, counts[kept])


def redundant(antecedents: ItemSets, consequents: ItemSets, distinct_items: int) -> Mask:
    """Whether an earlier rule has the same consequent and a part of the antecedent."""
    size = len(antecedents)
    # The first nodes of the tree are roots, one for each consequent.
    tree = np.zeros((size + len(antecedents.items), 3), np.int32)
    marks, stack = np.full(distinct_items, -1), np.empty(len(tree), np.int32)
    found = np.zeros(size, np.bool_)
    _find_redundant(antecedents.starts, antecedents.items, consequents.index().codes, tree, marks, stack, found)
    return found


_ITEM, _CHILD, _SIBLING = range(3)
_RULE_ENDS = -1


@lean_kernel
def _find_redundant(starts: Ints, items: Ints, roots: Ints, tree: Ints, marks: Ints, stack: Ints, found: Mask) -> None:
    """Keep the antecedents in a prefix tree, and follow each new one along the branches that it holds."""
    nodes = len(found)
    for rule in range(len(found)):
        own = items[starts[rule] : starts[rule + 1]]
        for item in own:
            marks[item] = rule
        stack[0], waiting = roots[rule], 1
        while waiting and not found[rule]:
            waiting -= 1
            child = tree[stack[waiting], _CHILD]
            found[rule] = child == _RULE_ENDS
            while child > 0:
                if marks[tree[child, _ITEM]] == rule:
                    stack[waiting], waiting = child, waiting + 1
                child = tree[child, _SIBLING]
        if found[rule]:
            continue
        node = roots[rule]
        for item in own:
            child = tree[node, _CHILD]
            while child and tree[child, _ITEM] != item:
                child = tree[child, _SIBLING]
            if not child:
                child, nodes = nodes, nodes + 1
                tree[child, _ITEM], tree[child, _SIBLING], tree[node, _CHILD] = item, tree[node, _CHILD], child
            node = child
        # Whatever holds a longer antecedent below this node holds this one too, so those can go.
        tree[node, _CHILD] = _RULE_ENDS

"""Trees as flat arrays, and sending rows down them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from kutna.core.arrays import Array, Floats, Ints
from kutna.core.features import Features
from kutna.core.kernel import kernel
from kutna.core.parallel import blocks, parallel_map
from kutna.core.state import Stored
from kutna.core.table import Table

_BLOCK = 32_768


@dataclass(frozen=True)
class Tree(Stored):
    """One value a node, with the root first. A node's children lie side by side from `first_child`.

    A leaf has feature -1, and its entries give a value for some outputs: a share of each class, or the mean.
    A nominal split's entries give the branch for each level code, in rising order. A numeric split has none, and sends
    values up to its threshold to branch 0. Gaps and unlisted levels take the branch `fallback`.
    """

    feature: Ints
    threshold: Floats
    first_child: Ints
    fallback: Ints
    first_entry: Ints
    entries: Ints
    entry_key: Ints
    entry_value: Floats

    def __post_init__(self) -> None:
        for field in fields(self):
            dtype = np.float64 if field.name in ("threshold", "entry_value") else np.int32
            object.__setattr__(self, field.name, np.require(getattr(self, field.name), dtype, ["C", "W", "O"]))

    @property
    def parents(self) -> Ints:
        """Each node's parent, which comes before it. The root's is -1."""
        splits = np.flatnonzero(self.feature >= 0)
        splits = splits[np.argsort(self.first_child[splits])]
        return np.append(-1, np.repeat(splits, np.diff(self.first_child[splits], append=len(self.feature))))

    def leaves_of(self, rows: Floats) -> Ints:
        """The leaf that each row of a C-ordered matrix ends in."""
        leaves = np.empty(len(rows), np.uint32)
        _descend(rows, self._arrays, leaves)
        return leaves

    def add_outputs(self, rows: Floats, outputs: Floats) -> None:
        _add_leaves(self.leaves_of(rows), self._arrays, outputs)

    @property
    def _arrays(self) -> _Arrays:
        return _Arrays(*(getattr(self, name) for name in _Arrays._fields))


def total_output(trees: Sequence[Tree], features: Features, table: Table, width: int) -> Floats:
    """The sum of the trees' outputs for each row."""
    columns, outputs = features.matrix(table), np.zeros((len(table), width))

    def add(block: slice) -> None:
        rows = np.array(columns[block], order="C")
        for tree in trees:
            tree.add_outputs(rows, outputs[block])

    parallel_map(add, blocks(len(table), _BLOCK if len(table) > 4 * _BLOCK else _BLOCK // 8))
    return outputs


class _Arrays(NamedTuple):
    feature: Array
    threshold: Array
    first_child: Array
    fallback: Array
    first_entry: Array
    entries: Array
    entry_key: Array
    entry_value: Array


@kernel
def _descend(rows: Floats, tree: _Arrays, nodes: Ints) -> None:
    """Move a batch of rows down one level at a time. Their steps are independent, so the processor overlaps them."""
    moving = np.empty(256, np.uint32)
    for start in range(0, len(rows), len(moving)):
        count = min(len(moving), len(rows) - start)
        for place in range(count):
            moving[place], nodes[start + place] = start + place, 0
        while count and tree.feature[0] >= 0:
            still = np.uint64(0)
            for place in range(count):
                row = moving[place]
                node = nodes[row]
                value = rows[row, np.uint32(tree.feature[node])]
                branch = np.int32(value > tree.threshold[node])
                if value != value:
                    branch = tree.fallback[node]
                elif tree.entries[node]:
                    entry, span = np.uint64(tree.first_entry[node]), tree.entries[node]
                    while span > 1:
                        entry += np.uint64((span // 2) * (tree.entry_key[entry + np.uint64(span // 2)] <= value))
                        span -= span // 2
                    branch = (
                        np.int32(tree.entry_value[entry]) if tree.entry_key[entry] == value else tree.fallback[node]
                    )
                nodes[row] = tree.first_child[node] + branch
                moving[still] = row
                still += np.uint64(tree.feature[nodes[row]] >= 0)
            count = int(still)


@kernel
def _add_leaves(leaves: Ints, tree: _Arrays, outputs: Floats) -> None:
    for row in range(len(leaves)):
        first = tree.first_entry[leaves[row]]
        for entry in range(first, first + tree.entries[leaves[row]]):
            outputs[row, np.uint32(tree.entry_key[np.uint32(entry)])] += tree.entry_value[np.uint32(entry)]

"""Trees as flat arrays, and sending rows down them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import numpy as np

from kutna.core.arrays import Array, Floats, Ints
from kutna.core.errors import KutnaError
from kutna.core.features import Features
from kutna.core.kernel import inlined, kernel
from kutna.core.parallel import blocks, map_columns, parallel_map
from kutna.core.state import Stored
from kutna.core.table import Table

_CELLS_A_BLOCK = 2**18
_BATCH = 512
_STEPS_BETWEEN_CHECKS = 3


@dataclass(frozen=True)
class Trees(Stored):
    """One or more trees, with one value a node. A node's children lie side by side from `first_child`.

    A numeric split sends values up to its threshold to branch 0. A nominal split has a threshold of NaN, and its
    entries give the branch for each level code, in rising order. Gaps and unlisted levels take the branch `fallback`.
    A leaf has feature -1, and its entries give a value for some outputs: a share of each class, or the mean. It is its
    own first child, with an infinite threshold, so that a row which has arrived stays there.
    """

    feature: Ints
    threshold: Floats
    first_child: Ints
    fallback: Ints
    first_entry: Ints
    entries: Ints
    entry_key: Ints
    entry_value: Floats
    roots: Ints = field(default_factory=lambda: np.zeros(1))

    def __post_init__(self) -> None:
        for own in fields(self):
            dtype = np.float64 if own.name in ("threshold", "entry_value") else np.int32
            object.__setattr__(self, own.name, np.require(getattr(self, own.name), dtype, ["C", "W", "O"]))
        # The kernels check no bounds, and these arrays may come from a file.
        by_node = (self.threshold, self.first_child, self.fallback, self.first_entry, self.entries)
        if (
            any(values.shape != self.feature.shape for values in by_node)
            or self.entry_key.shape != self.entry_value.shape
            or not all(0 <= root < len(self.feature) for root in self.roots.tolist())
            or not _mark(self._arrays)
        ):
            raise ValueError("The arrays do not form trees")

    @classmethod
    def joined(cls, trees: Sequence[Trees]) -> Trees:
        nodes, entries = (np.cumsum([0, *(len(getattr(t, name)) for t in trees)]) for name in ("feature", "entry_key"))
        starts = {name: entries if name.startswith("entry_") else nodes for name in _Arrays._fields}
        arrays = {name: np.empty(starts[name][-1], getattr(trees[0], name).dtype) for name in starts}

        def copy_in(index: int) -> None:
            shifts = {"first_child": int(nodes[index]), "first_entry": int(entries[index])}
            for name, joint in arrays.items():
                place = joint[starts[name][index] : starts[name][index + 1]]
                np.add(getattr(trees[index], name), shifts.get(name, 0), out=place)

        map_columns(copy_in, range(len(trees)), len(trees[0].feature))
        return cls(**arrays, roots=nodes[:-1])

    @property
    def parents(self) -> Ints:
        """Of one tree: each node's parent, which comes before it. The root's is -1."""
        splits = np.flatnonzero(self.feature >= 0)
        splits = splits[np.argsort(self.first_child[splits])]
        return np.append(-1, np.repeat(splits, np.diff(self.first_child[splits], append=len(self.feature))))

    def outputs(self, features: Features, table: Table, width: int) -> tuple[Floats, Ints]:
        """For each row, the sum of the trees' outputs, and its leaf in the last tree."""
        return self.walker(features, table, width)(self.roots)

    def walker(self, features: Features, table: Table, width: int) -> Callable[[Ints], tuple[Floats, Ints]]:
        """`outputs` as a function of the roots of some of the trees."""
        everything = range(len(features.each))
        if self.feature.max() not in range(-1, len(everything)):
            raise KutnaError("The model's file is damaged: its trees ask for a column that it does not name.")
        used = np.flatnonzero(np.bincount(self.feature + 1)[1:]).tolist() if len(self.roots) == 1 else everything
        columns, arrays = {index: features.each[index].unchecked(table) for index in used}, self._arrays

        def walk(roots: Ints) -> tuple[Floats, Ints]:
            totals, leaves = np.zeros((len(table), width)), np.empty(len(table), np.uint32)

            def descend(rows: slice) -> None:
                # Row 0 is what leaves read. An odd length keeps the columns off each other's cache lines.
                block = np.empty((1 + len(everything), (rows.stop - rows.start + 8) | 1))
                block[0] = 0
                for index, values in columns.items():
                    block[1 + index, : rows.stop - rows.start] = values[rows]
                _descend(block, arrays, roots, totals[rows], leaves[rows])

            parallel_map(
                descend, blocks(len(table), max(_BATCH, _CELLS_A_BLOCK // (len(everything) or 1) // min(4, len(roots))))
            )
            return totals, leaves

        return walk

    @property
    def _arrays(self) -> _Arrays:
        return _Arrays(*(getattr(self, name) for name in _Arrays._fields))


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
def _mark(trees: _Arrays) -> bool:
    """Give leaves and nominal splits their special values. False if any node leads backwards or out of the arrays."""
    for node in range(len(trees.feature)):
        first, end = trees.first_entry[node], trees.first_entry[node] + trees.entries[node]
        if not 0 <= first <= end <= len(trees.entry_key):
            return False
        if trees.feature[node] < 0:
            trees.threshold[node], trees.first_child[node], trees.fallback[node] = np.inf, node, 0
            trees.feature[node] = -1
            continue
        spare = len(trees.feature) - trees.first_child[node]
        if trees.first_child[node] <= node or spare < 2 or not 0 <= trees.fallback[node] < spare:
            return False
        for entry in range(first, end):
            trees.threshold[node] = np.nan
            if not 0 <= trees.entry_value[entry] < spare:
                return False
    return True


@kernel
def _descend(block: Floats, trees: _Arrays, roots: Ints, totals: Floats, leaves: Ints) -> None:
    """Move a batch of rows down one level at a time. Their steps are independent, so the processor overlaps them."""
    last_output, opening = np.uint32(totals.shape[1] - 1), 8
    rows, nodes = np.empty(_BATCH, np.uint32), np.empty(_BATCH, np.uint32)
    for start in range(0, len(leaves), _BATCH):
        end = min(start + _BATCH, len(leaves))
        for root in roots:
            moving, steps = end - start, opening
            for place in range(moving):
                rows[place], nodes[place] = start + place, root
            while moving:
                for _ in range(steps):
                    for place in range(moving):
                        node = nodes[place]
                        value, threshold = block[np.uint32(trees.feature[node] + 1), rows[place]], trees.threshold[node]
                        branch = np.int32(value > threshold)
                        # Infinity less itself is NaN, so an infinite value counts as a gap, as in training.
                        if np.isnan(value - value + threshold):
                            branch = _unordered_branch(trees, node, value)
                        nodes[place] = trees.first_child[node] + branch
                still = np.uint64(0)
                for place in range(moving):
                    row, node = rows[place], nodes[place]
                    leaves[row], rows[still], nodes[still] = node, row, node
                    still += np.uint64(trees.feature[node] >= 0)
                if moving == end - start:  # Learn how deep the rows go, so as to check them first when many are done.
                    opening = max(1, opening + (1 if 2 * still > moving else -1))
                moving, steps = int(still), _STEPS_BETWEEN_CHECKS
            for row in range(np.uint64(start), np.uint64(end)):
                entry = np.uint32(trees.first_entry[leaves[row]])
                for _ in range(trees.entries[leaves[row]]):
                    totals[row, min(np.uint32(trees.entry_key[entry]), last_output)] += trees.entry_value[entry]
                    entry += np.uint32(1)


@inlined
def _unordered_branch(trees: _Arrays, node: int, value: float) -> np.int32:
    """The branch for a gap, or for a level, which is found by a binary search with no jumps."""
    entry, span = np.uint64(trees.first_entry[node]), trees.entries[node]
    if not span:
        return np.int32(trees.fallback[node])
    while span > 1:
        entry += np.uint64((span // 2) * (trees.entry_key[entry + np.uint64(span // 2)] <= value))
        span -= span // 2
    return np.int32(trees.entry_value[entry] if trees.entry_key[entry] == value else trees.fallback[node])

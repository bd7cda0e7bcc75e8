"""The isolation forest (Liu, Ting and Zhou, 2008): an odd row is cut off from the others by few random splits."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.kernel import kernel
from kutna.core.parallel import blocks, parallel_map
from kutna.prepare.oddness import Oddness

_TREES = 100
_ROWS_A_TREE = 256
_ROWS_A_BLOCK = 1024


@dataclass(frozen=True)
class IsolationTrees(Oddness):
    """A row of each array for each tree, which is complete: node n, from 1, has the children 2n and 2n + 1.

    A node that does not split has an infinite cut, so sends every row left. `lengths` has each leaf's path length, as
    a share of the usual one.
    """

    columns: Ints
    cuts: Floats
    lengths: Floats

    @classmethod
    def of(cls, points: Floats, seed: int) -> IsolationTrees:
        random, size = np.random.default_rng(seed), min(len(points), _ROWS_A_TREE)
        depth = int(np.ceil(np.log2(size)))
        columns, cuts = np.zeros((_TREES, 2**depth), np.int64), np.full((_TREES, 2**depth), np.inf)
        lengths = np.zeros((_TREES, 2**depth))
        for tree in range(_TREES):
            sample = np.ascontiguousarray(points[random.choice(len(points), size, replace=False)])
            sizes, splits = _grow(sample, random.random((2**depth, 2)), columns[tree], cuts[tree])
            lengths[tree] = splits + _usual_length(sizes)
        return cls(columns, cuts, lengths / _usual_length(np.array(size)))

    def scores(self, points: Floats, training: bool) -> Floats:
        totals = np.zeros(len(points))

        def walk(rows: slice) -> None:
            _add_lengths(np.array(points[rows], order="C"), self.columns, self.cuts, self.lengths, totals[rows])

        parallel_map(walk, blocks(len(points), _ROWS_A_BLOCK))
        return np.asarray(2 ** -(totals / len(self.cuts)))


def _usual_length(rows: Ints) -> Floats:
    """How many more splits it takes on average to set one of this many rows apart."""
    many = np.maximum(rows, 3)
    length = 2 * (np.log(many - 1) + np.euler_gamma) - 2 * (many - 1) / many
    return np.asarray(np.where(rows > 2, length, rows == 2))


@kernel
def _grow(sample: Floats, draws: Floats, columns: Ints, cuts: Floats) -> tuple[Ints, Ints]:
    """Fill in one tree. Gives the number of rows in each leaf, and of splits above it."""
    leaves = len(cuts)
    node_of, splits = np.ones(len(sample), np.int64), np.zeros(2 * leaves, np.int64)
    varying = np.empty(sample.shape[1], np.int64)
    for node in range(1, leaves):
        members, found = np.flatnonzero(node_of == node), 0
        for column in range(sample.shape[1]):
            for row in members:
                if sample[row, column] != sample[members[0], column]:
                    varying[found] = column
                    found += 1
                    break
        if found:
            columns[node] = varying[int(draws[node, 0] * found)]
            low, high = np.inf, -np.inf
            for row in members:
                low, high = min(low, sample[row, columns[node]]), max(high, sample[row, columns[node]])
            cuts[node] = low + (high - low) * draws[node, 1]
        splits[2 * node] = splits[2 * node + 1] = splits[node] + (found > 0)
        for row in members:
            node_of[row] = 2 * node + (sample[row, columns[node]] > cuts[node])
    sizes = np.zeros(leaves, np.int64)
    for leaf in node_of:
        sizes[leaf - leaves] += 1
    return sizes, splits[leaves:]


@kernel
def _add_lengths(points: Floats, columns: Ints, cuts: Floats, lengths: Floats, totals: Floats) -> None:
    leaves = cuts.shape[1]
    node_of = np.empty(len(points), np.int64)
    for tree in range(len(cuts)):
        node_of[:] = 1
        # All rows take one step together, so that no step waits for the one before.
        while node_of[0] < leaves:
            for row in range(len(points)):
                node = node_of[row]
                node_of[row] = 2 * node + (points[row, columns[tree, node]] > cuts[tree, node])
        for row in range(len(points)):
            totals[row] += lengths[tree, node_of[row] - leaves]

"""A tree of merges, numbered as in SciPy's linkage matrix: the leaves come first, then a node for each merge."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.kernel import inlined, kernel
from kutna.core.state import Stored

_MOST_AUTOMATIC_CLUSTERS = 10


class Joins(NamedTuple):
    """Pairs of leaves, each of which stands for the cluster that it is in by then."""

    first: Ints
    second: Ints
    heights: Floats

    @classmethod
    def blank(cls, size: int) -> Joins:
        return cls(np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size))

    def take(self, places: Ints) -> Joins:
        return Joins(self.first[places], self.second[places], self.heights[places])

    def rising(self) -> Joins:
        return self.take(np.argsort(self.heights, kind="stable"))


@dataclass(frozen=True)
class Merges(Stored):
    """`sizes` has an entry for each node, leaves included. An infinite height joins trees that never meet."""

    left: Ints
    right: Ints
    heights: Floats
    sizes: Floats

    @classmethod
    def of(cls, joins: Joins, weights: Floats) -> Merges:
        """Make the joins in their order, skipping any within one cluster. Separate trees come last, smallest first."""
        leaves = len(weights)
        children, sizes = np.zeros((2, leaves - 1), np.int64), np.append(weights, np.zeros(leaves - 1))
        made = _link(joins.first, joins.second, children, sizes)
        return cls(children[0], children[1], np.append(joins.heights[made], [np.inf] * (leaves - 1 - len(made))), sizes)

    @property
    def leaves(self) -> int:
        return len(self.heights) + 1

    @property
    def trees(self) -> int:
        return 1 + int(np.isinf(self.heights).sum())

    def peaks(self) -> Floats:
        """The greatest height at or under each merge. Centroid and two-stage heights can fall."""
        return _peaks(self.left, self.right, self.heights)

    def made_for(self, k: int) -> Floats:
        """Which merges leave k clusters: all but the last, whatever their heights."""
        return np.arange(self.leaves - 1) < self.leaves - max(k, self.trees)

    def labels(self, made: Floats) -> Ints:
        """For each node, the highest one that the merges in `made` put it under."""
        return _tops(self.left, self.right, made)

    def clearest_k(self) -> int:
        """The number of clusters, up to ten, that lasts over the widest span of heights."""
        top = np.maximum.accumulate(self.heights)[::-1][:_MOST_AUTOMATIC_CLUSTERS]
        if self.trees > 1 or not top.any():
            return self.trees
        return 2 + int(np.argmax(top[:-1] - top[1:])) if len(top) > 1 else 2


@inlined
def root(parents: Ints, member: int) -> int:
    """The one member that stands for a set, in a forest of disjoint sets."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@kernel
def _link(first: Ints, second: Ints, children: Ints, sizes: Floats) -> Ints:
    """Fill in the tree, and give the places of the joins that were made."""
    leaves = children.shape[1] + 1
    parents, made, node = np.arange(len(sizes)), np.empty(leaves, np.int64), leaves
    for join in range(len(first)):
        a, b = root(parents, first[join]), root(parents, second[join])
        if a != b:
            made[node - leaves] = join
            node = _merge(a, b, node, parents, children, sizes)
    joined = node - leaves
    tops = np.flatnonzero(parents[:node] == np.arange(node))
    tops = tops[np.argsort(sizes[tops], kind="mergesort")]
    for place in range(1, len(tops)):
        node = _merge(root(parents, tops[0]), tops[place], node, parents, children, sizes)
    return made[:joined]


@inlined
def _merge(a: int, b: int, node: int, parents: Ints, children: Ints, sizes: Floats) -> int:
    merge = node - children.shape[1] - 1
    children[0, merge], children[1, merge] = min(a, b), max(a, b)
    parents[a], parents[b], sizes[node] = node, node, sizes[a] + sizes[b]
    return node + 1


@kernel
def _peaks(left: Ints, right: Ints, heights: Floats) -> Floats:
    leaves = len(heights) + 1
    peaks = np.zeros(leaves + len(heights))
    for merge in range(len(heights)):
        peaks[leaves + merge] = max(heights[merge], peaks[left[merge]], peaks[right[merge]])
    return peaks[leaves:]


@kernel
def _tops(left: Ints, right: Ints, made: Floats) -> Ints:
    leaves = len(made) + 1
    tops = np.arange(leaves + len(made))
    for merge in range(len(made) - 1, -1, -1):
        if made[merge]:
            tops[left[merge]] = tops[right[merge]] = tops[leaves + merge]
    return tops

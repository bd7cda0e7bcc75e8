"""Growing one tree on a streamed table, a level at a time.

A pass adds up a histogram for each open node. Each of its cells then stands for its rows before the usual grower, so
the splits are those that the rows in memory would give. A node whose rows are smaller than its histograms from all the
parts is fetched instead, and grown to the end.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kutna.core import progress
from kutna.core.arrays import Array, Floats, Ints
from kutna.core.features import Features
from kutna.core.kernel import kernel
from kutna.core.memory import budget, require_memory
from kutna.core.parallel import parallel_map
from kutna.core.predictor import Examples
from kutna.core.streaming.passes import Passes, part_count
from kutna.core.table import Table
from kutna.learn.trees import grower
from kutna.learn.trees.binning import Binned
from kutna.learn.trees.growing import Grower, Growth, rules_for
from kutna.learn.trees.nodes import Trees

# The share of the budget that one part's answer in a pass, or all the fetched rows, may take.
_SHARE_A_PASS = 1 / 16
_BYTES_A_NODE = 100


class _Part(NamedTuple):
    codes: Ints
    y: Floats
    weights: Floats


class _Routes(NamedTuple):
    """The splits so far. A row at a split goes to the node `targets[offset + its bin]`. An open node has feature -1."""

    feature: Ints
    offset: Ints
    targets: Ints


@dataclass(frozen=True)
class _Open:
    """A node that may be split: its numbers in the routes and in the tree, its rows, and a value near their labels."""

    route: int
    node: int
    depth: int
    rows: int
    centre: float


def grow_on_parts(examples: Examples, features: Features, **settings: Any) -> tuple[Trees, Floats]:
    """The tree, and each node's class weights, or its weight, mean and squared deviations."""
    table, labelled, classes = examples.table, examples.labelled, len(examples.target.classes)
    bins = Binned.of_parts(table, features)

    def prepare(part: Table, _: int) -> _Part:
        own = labelled(part)
        return _Part(bins.coded(part, features), np.array(own.y, np.float64), own.repeats)

    passes = Passes.of(table, prepare, 2 * len(features.each) + 16)
    lightest = min(passes.total(lambda part: [part.weights.min(initial=1)])) if table.with_role("weight") else 1
    rules = rules_for(classes, len(table), len(features.each), lightest, **settings)
    builder = _Builder(bins, classes, rules, part_count(table))
    waiting = [_Open(0, 0, 0, len(table), float(labelled(table.head(1)).y[0]))]
    with progress.task("Growing the tree") as advance:
        while waiting:
            waiting = builder.advance(passes, waiting)
            advance()
    return builder.tree()


class _Builder:
    """Small trees, each of which takes the place of one node."""

    def __init__(self, bins: Binned, classes: int, rules: grower.Rules, parts: int) -> None:
        self._bins, self._classes, self._rules, self._parts = bins, classes, rules, parts
        self._width = 1 + (classes or 3)
        self._pieces: list[tuple[int, int, Trees, Floats]] = []
        self._nodes, self._route_features, self._route_offsets = 1, [-1], [0]
        self._targets = np.zeros(0, np.int64)

    def advance(self, passes: Passes[_Part], waiting: list[_Open]) -> list[_Open]:
        """Serve as many nodes as one pass has room for, and give those that then wait."""
        room, histogram = _SHARE_A_PASS * budget(), 8 * self._width * int(self._bins.starts[-1])
        require_memory(4 * histogram, "The histograms of one node", "Leave out columns with many categories")
        counted: list[_Open] = []
        fetched: list[_Open] = []
        used = 0
        for node in waiting:
            size = node.rows * (2 * len(self._bins.nominal) + 24)
            fetch = size <= min(self._parts * histogram, room)
            used += size if fetch else histogram
            if used > room and (counted or fetched):
                break
            (fetched if fetch else counted).append(node)
        served = [*counted, *fetched]
        slots = np.full(len(self._route_features), -1)
        slots[[node.route for node in served]] = np.arange(len(served))
        routes = _Routes(np.array(self._route_features), np.array(self._route_offsets), self._targets)
        centres = np.array([node.centre for node in counted], np.float64)
        histograms, rows = passes.total(partial(_summarise, routes, slots, self._bins.starts, centres, self._classes))

        for node, piece in zip(fetched, self._finished(fetched, rows), strict=True):
            self._graft(node, *piece)
        opened = [child for node, own in zip(counted, histograms, strict=True) for child in self._split(node, own)]
        return waiting[len(served) :] + opened

    def _finished(self, nodes: list[_Open], rows: list[tuple[Ints, _Part]]) -> list[tuple[Trees, Floats]]:
        slots = np.concatenate([own for own, _ in rows])
        codes, y, weights = (np.concatenate(own, axis=-1) for own in zip(*(part for _, part in rows), strict=True))
        members = np.split(np.argsort(slots, kind="stable"), np.cumsum([node.rows for node in nodes])[:-1])

        def grow(index: int) -> tuple[Trees, Floats]:
            own, depth = members[index], self._rules.max_depth - nodes[index].depth
            binned = replace(self._bins, codes=np.ascontiguousarray(codes[:, own]))
            finisher = Grower(binned, y[own], weights[own], self._classes, self._rules._replace(max_depth=depth))
            growth = finisher.grow()
            return growth.tree, finisher.sums(growth)

        return parallel_map(grow, range(len(nodes)))

    def _split(self, node: _Open, histogram: Floats) -> list[_Open]:
        """Make the node's best split, and give those of its children that may be split in turn."""
        columns = np.split(histogram, self._bins.starts[1:-1])
        tried = [self._stump(node, feature, cells) for feature, cells in enumerate(columns)]
        found = np.array([growth.last_tried for _, growth, _ in tried])
        feature = max(0, grower.choose(found, len(found), self._rules.criterion, node.rows))
        stump, growth, bins = tried[feature]
        tree, sums = growth.tree, stump.sums(growth)
        first = self._graft(node, replace(tree, feature=np.where(tree.feature < 0, -1, feature)), sums)
        if len(sums) == 1:
            return []

        branch_of_bin = np.zeros(len(columns[feature]), np.int64)
        branch_of_bin[bins] = growth.leaf_of_row - 1
        rows, route = np.bincount(branch_of_bin, columns[feature][:, -1]), len(self._route_features)
        self._route_features[node.route], self._route_offsets[node.route] = feature, len(self._targets)
        self._targets = np.append(self._targets, route + branch_of_bin)
        self._route_features += [-1] * len(rows)
        self._route_offsets += [0] * len(rows)
        return [
            _Open(route + branch, first + branch, node.depth + 1, int(rows[branch]), own[1])
            for branch, own in enumerate(sums[1:])
            if node.depth + 1 < self._rules.max_depth and (np.count_nonzero(own) > 1 if self._classes else own[2] > 0)
        ]

    def _stump(self, node: _Open, feature: int, cells: Floats) -> tuple[Grower, Growth, Ints]:
        """The best split on one column, grown on rows that have the sums of its cells; and the bin of each such row."""
        if self._classes:
            bins, y = np.nonzero(cells[:, :-1])
            weights = cells[bins, y]
        else:
            # Two rows, one deviation below a bin's mean and one above, have its mean and its squares.
            filled = np.flatnonzero(cells[:, 0])
            weight = cells[filled, 0]
            mean, square = cells[filled, 1:3].T / weight
            deviation = np.sqrt(np.maximum(square - mean**2, 0))
            y = node.centre + np.concatenate([mean - deviation, mean + deviation])
            bins, weights = np.tile(filled, 2), np.tile(weight / 2, 2)
        rules = self._rules._replace(max_depth=min(1, self._rules.max_depth), tries=1)
        stump = Grower(self._bins.column(feature, bins), y, weights, self._classes, rules, node.rows)
        return stump, stump.grow(), bins

    def _graft(self, node: _Open, tree: Trees, sums: Floats) -> int:
        """Gives the number of the piece's second node. Its first is `node` itself."""
        first, self._nodes = self._nodes, self._nodes + len(sums) - 1
        size = self._nodes * (_BYTES_A_NODE + 16 * self._width)
        require_memory(size, f"A tree of {self._nodes:,} nodes or more", "Set max_depth or a larger min_leaf")
        self._pieces.append((node.node, first, tree, sums))
        return first

    def tree(self) -> tuple[Trees, Floats]:
        by_entry = ("entry_key", "entry_value")
        arrays: dict[str, Array] = {own.name: np.zeros(self._nodes) for own in fields(Trees) if own.name != "roots"}
        arrays |= {name: np.concatenate([getattr(tree, name) for _, _, tree, _ in self._pieces]) for name in by_entry}
        sums, entries = np.zeros((self._nodes, self._width - 1)), 0
        for node, first, tree, own in self._pieces:
            places, shifts = np.append(node, first + np.arange(len(own) - 1)), {"first_child": first - 1}
            for name in arrays.keys() - by_entry:
                arrays[name][places] = getattr(tree, name) + (shifts | {"first_entry": entries}).get(name, 0)
            sums[places], entries = own, entries + len(tree.entry_key)
        return Trees(**arrays), sums


def _summarise(
    routes: _Routes, slots: Ints, starts: Ints, centres: Floats, classes: int, part: _Part
) -> tuple[Floats, list[tuple[Ints, _Part]]]:
    """The histograms of the first slots, one for each of the `centres`, and the rows of the other slots.

    A bin holds the weight of each class, or the weighted powers 0 to 2 of the label less the centre; and then its rows.
    """
    own = slots[_route(part.codes, routes)]
    histograms = np.zeros((len(centres), starts[-1], 1 + (classes or 3)))
    _add_up(part, own, starts, centres, classes, histograms)
    rows = np.flatnonzero(own >= len(centres))
    return histograms, [(own[rows], _Part(part.codes[:, rows], part.y[rows], part.weights[rows]))]


@kernel
def _route(codes: Ints, routes: _Routes) -> Ints:
    nodes = np.empty(codes.shape[1], np.int64)
    for row in range(len(nodes)):
        node = 0
        while routes.feature[node] >= 0:
            node = routes.targets[routes.offset[node] + codes[routes.feature[node], row]]
        nodes[row] = node
    return nodes


@kernel
def _add_up(part: _Part, slots: Ints, starts: Ints, centres: Floats, classes: int, histograms: Floats) -> None:
    last = histograms.shape[2] - 1
    for feature in range(len(part.codes)):
        for row in range(len(slots)):
            slot, cell, weight = slots[row], starts[feature] + part.codes[feature, row], part.weights[row]
            if not 0 <= slot < len(centres):
                continue
            histograms[slot, cell, last] += 1
            if classes:
                histograms[slot, cell, int(part.y[row])] += weight
            else:
                deviation = part.y[row] - centres[slot]
                histograms[slot, cell, 0] += weight
                histograms[slot, cell, 1] += weight * deviation
                histograms[slot, cell, 2] += weight * deviation**2

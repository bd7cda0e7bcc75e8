"""One tree as people read it: its nodes in order, its rules and its drawing."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kutna.charts.tree import Line, outline
from kutna.core.arrays import Floats
from kutna.core.features import Features
from kutna.core.predictor import Target
from kutna.core.result import Chart
from kutna.core.words import count, number, percent
from kutna.learn.trees.conditions import Condition
from kutna.learn.trees.measures import split_measures
from kutna.learn.trees.nodes import Trees

_MOST_DRAWN_NODES = 31
_DEEPEST_DRAWN = 7


@dataclass(frozen=True)
class Visit:
    node: int
    depth: int
    condition: Condition | None
    # Everything asked on the way here, with one condition for each column.
    path: dict[str, Condition]


class Reading:
    """`sums` holds each node's class weights, or its weight, mean and squared deviations."""

    def __init__(self, tree: Trees, sums: Floats, features: Features, gappy: Collection[str], target: Target) -> None:
        self.tree, self.sums, self.features, self.target, self._gappy = tree, sums, features, target, gappy
        self.weight = sums.sum(axis=1) if target.classes else sums[:, 0]
        self._branches = np.bincount(tree.parents[1:], minlength=len(sums))
        self.visits = list(self._walk())

    def children(self, node: int) -> range:
        return range(self.tree.first_child[node], self.tree.first_child[node] + self._branches[node])

    def nodes(self) -> pl.DataFrame:
        """A row for each node in pre-order. `column`, `threshold` and `gain` describe the split that it makes."""
        rows = []
        for place, visit in enumerate(self.visits):
            feature = self.features.each[self.tree.feature[visit.node]] if self.children(visit.node) else None
            threshold = float(self.tree.threshold[visit.node])
            rows.append(
                {
                    "node": place,
                    "depth": visit.depth,
                    "condition": None if visit.condition is None else str(visit.condition),
                    "column": feature and feature.name,
                    "threshold": threshold if feature and feature.type != "nominal" and threshold > -np.inf else None,
                    "gain": self._gain(visit.node) if feature else None,
                    **self._outcome(visit.node),
                }
            )
        types = {"condition": pl.String, "column": pl.String, "threshold": pl.Float64, "gain": pl.Float64}
        return pl.DataFrame(rows, schema_overrides=types)

    def rules(self) -> pl.DataFrame:
        """A rule for each leaf, largest first."""
        rows = []
        for visit in self.visits:
            if not self.children(visit.node):
                parts = [str(condition) for condition in visit.path.values()]
                asked = " AND ".join(f"({part})" if " or " in part and len(parts) > 1 else part for part in parts)
                rule = f"IF {asked or 'anything'} THEN {self.target.name} = {self.answer(visit.node)}"
                rows.append({"rule": rule, **self._outcome(visit.node)})
        return pl.DataFrame(rows).drop("prediction").sort("rows", descending=True, maintain_order=True)

    def answer(self, node: int) -> str:
        classes = self.target.classes
        return classes[self.sums[node].argmax()] if classes else number(self.sums[node, 1], 4)

    def drawing(self) -> Chart:
        """The heaviest branches, as many as stay legible."""
        depth = {visit.node: visit.depth for visit in self.visits}
        shown, closed = {0}, [(0.0, 0)]
        while closed:
            node = heapq.heappop(closed)[1]
            room = _MOST_DRAWN_NODES - len(shown)
            if depth[node] < _DEEPEST_DRAWN and (len(self.children(node)) <= room or node == 0):
                for child in heapq.nlargest(room, self.children(node), key=lambda child: self.weight[child]):
                    shown.add(child)
                    heapq.heappush(closed, (-self.weight[child], child))
        lines = [self._line(visit, shown) for visit in self.visits if visit.node in shown]
        title = f"The tree for {self.target.name}"
        if len(shown) < len(self.visits):
            title += f" (the largest {len(shown)} of {len(self.visits):,} nodes)"
        return outline(title, lines, self.target.classes, self.target.name)

    def _line(self, visit: Visit, shown: Collection[int]) -> Line:
        node, children = visit.node, self.children(visit.node)
        values = self.sums[node] / self.weight[node] if self.target.classes else self.sums[node, 1:2]
        sureness = f" ({percent(values.max())})" if self.target.classes else ""
        return Line(
            depth=visit.depth,
            condition=str(visit.condition or "All rows"),
            answer=self.answer(node) + sureness,
            rows=count(float(self.weight[node]), "row"),
            values=values.tolist(),
            is_leaf=not children,
            is_cut=any(child not in shown for child in children),
        )

    def _walk(self) -> Iterator[Visit]:
        waiting = [Visit(0, 0, None, {})]
        while waiting:
            yield (visit := waiting.pop())
            if not (children := self.children(visit.node)):
                continue
            feature = self.features.each[self.tree.feature[visit.node]]
            conditions = Condition.of_split(self.tree, visit.node, len(children), feature, feature.name in self._gappy)
            for child, asked in zip(reversed(children), reversed(conditions), strict=False):
                merged = visit.path[feature.name].narrowed(asked) if feature.name in visit.path else asked
                waiting.append(Visit(child, visit.depth + 1, asked, visit.path | {feature.name: merged}))

    def _outcome(self, node: int) -> dict[str, Any]:
        sums, weight = self.sums[node], float(self.weight[node])
        if self.target.classes:
            return {"rows": weight, "prediction": self.answer(node), "confidence": float(sums.max()) / weight}
        return {"rows": weight, "prediction": float(sums[1]), "std": float(sums[2] / weight) ** 0.5}

    def _gain(self, node: int) -> float:
        """Information in bits, or the fall in variance."""
        below = self.sums[self.children(node)]
        if self.target.classes:
            return split_measures(below)["gain"]
        return float((self.sums[node, 2] - below[:, 2].sum()) / self.weight[node])

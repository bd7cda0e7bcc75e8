"""Trees as PMML nodes.

A row takes the first child whose test it passes, and a gap passes none. So the branch for gaps and unseen categories
comes last, with a test that is always true.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from kutna.core.features import Features
from kutna.core.memory import require_memory
from kutna.core.parallel import check_stop
from kutna.export.pmml.fields import Sheet
from kutna.export.pmml.markup import LARGEST, Element, Field, element, schema
from kutna.learn.trees.nodes import Trees

_BYTES_A_NODE, _BYTES_AN_ENTRY = 2000, 1000


class TreeWriter:
    """Writes any of the trees. Their leaves hold shares of the `classes`, or with none, a number."""

    def __init__(self, sheet: Sheet, features: Features, trees: Trees, classes: Sequence[str] = ()) -> None:
        size = len(trees.feature) * (_BYTES_A_NODE + _BYTES_AN_ENTRY * len(classes) // 2)
        size += len(trees.entry_key) * _BYTES_AN_ENTRY
        require_memory(size, f"PMML for {len(trees.feature):,} nodes", "Use fewer trees or a larger min_leaf")
        self._features, self._trees, self._classes = features.each, trees, classes
        used = {index: features.each[index] for index in np.unique(trees.feature).tolist() if index >= 0}
        self._fields = {index: sheet[f.name] if f.type == "nominal" else sheet.number(f) for index, f in used.items()}

    @property
    def inputs(self) -> list[Field]:
        return list(self._fields.values())

    def output_of(self, root: int) -> int:
        """Which of a booster's scores a tree adds to."""
        while self._trees.feature[root] >= 0:
            root = self._trees.first_child[root]
        return int(self._trees.entry_key[self._trees.first_entry[root]])

    def model(self, root: int, target: Field | None = None) -> Element:
        check_stop()
        top = element("Node", element("True"))
        waiting, read = [(root, top)], set()
        while waiting:
            node, made = waiting.pop()
            if (feature := int(self._trees.feature[node])) < 0:
                self._answer(node, made)
                continue
            read.add(feature)
            for branch, test in self._tests(node, feature):
                made.append(child := element("Node", test))
                waiting.append((self._trees.first_child[node] + branch, child))
        return element(
            "TreeModel",
            schema((self._fields[feature] for feature in sorted(read)), target),
            top,
            functionName="classification" if self._classes else "regression",
            missingValueStrategy="none",
        )

    def _entries(self, node: int) -> dict[int, float]:
        trees = self._trees
        own = slice(trees.first_entry[node], trees.first_entry[node] + trees.entries[node])
        return dict(zip(trees.entry_key[own].tolist(), trees.entry_value[own].tolist(), strict=True))

    def _answer(self, leaf: int, made: Element) -> None:
        values = self._entries(leaf)
        if not self._classes:
            made.set("score", repr(sum(values.values(), 0.0)))
            return
        shares = [values.get(code, 0.0) for code in range(len(self._classes))]
        for level, share in zip(self._classes, shares, strict=True):
            made.append(element("ScoreDistribution", value=level, recordCount=share, probability=share))
        made.set("score", self._classes[shares.index(max(shares))])

    def _tests(self, node: int, feature: int) -> Iterator[tuple[int, Element]]:
        field, fallback = self._fields[feature], int(self._trees.fallback[node])
        tests: dict[int, list[tuple[str, str | float]]] = {}
        for code, way in self._entries(node).items():
            value = self._features[feature].levels[code] if self._features[feature].type == "nominal" else code
            tests.setdefault(int(way), []).append(("equal", value))
        if not tests:
            # An infinite threshold parts gaps from all the rest.
            threshold = max(-LARGEST, min(float(self._trees.threshold[node]), LARGEST))
            tests = {0: [("lessOrEqual", threshold)], 1: [("greaterThan", threshold)]}
        for branch in sorted(tests.keys() - {fallback}):
            # Not a set: the quoting of PMML's arrays cannot hold every text.
            each = [element("SimplePredicate", field=field, operator=sign, value=v) for sign, v in tests[branch]]
            yield branch, each[0] if len(each) == 1 else element("CompoundPredicate", *each, booleanOperator="or")
        yield fallback, element("True")

"""A tree's branches in the data's own words."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from kutna.core.features import Feature
from kutna.core.words import listed
from kutna.learn.trees.nodes import Trees


@dataclass(frozen=True)
class Condition:
    """What a branch asks of one column: a range above `low` and up to `high`, or one of some `levels`.

    `gaps` says whether rows that lack the value come this way too.
    """

    feature: Feature
    gaps: bool
    low: float = -math.inf
    high: float = math.inf
    levels: frozenset[int] | None = None

    @classmethod
    def of_split(cls, tree: Trees, node: int, branches: int, feature: Feature, has_gaps: bool) -> list[Condition]:
        """The condition of each of the node's branches."""
        with_gaps = int(tree.fallback[node]) if has_gaps else None
        if feature.type != "nominal":
            threshold = float(tree.threshold[node])
            return [cls(feature, with_gaps == 0, high=threshold), cls(feature, with_gaps == 1, low=threshold)]
        own = slice(tree.first_entry[node], tree.first_entry[node] + tree.entries[node])
        levels = defaultdict(list)
        for level, branch in zip(tree.entry_key[own].tolist(), tree.entry_value[own].tolist(), strict=True):
            levels[int(branch)].append(level)
        return [cls(feature, with_gaps == branch, levels=frozenset(levels[branch])) for branch in range(branches)]

    def narrowed(self, later: Condition) -> Condition:
        """Both conditions on the same column as one."""
        low, high = max(self.low, later.low), min(self.high, later.high)
        return replace(later, gaps=self.gaps and later.gaps, low=low, high=high)

    def __str__(self) -> str:
        return self._words

    @cached_property
    def _words(self) -> str:
        """Kept, since the rule of every leaf below repeats it."""
        name, values = self.feature.name, self._values()
        if values is None:
            return f"{name} is missing"
        return values + (" or missing" if self.gaps else "")

    def _values(self) -> str | None:
        name, levels = self.feature.name, self.levels
        if self.feature.type == "ordinal":
            levels = frozenset(code for code in range(len(self.feature.levels)) if self.low < code <= self.high)
        if levels is not None:
            names = listed((self.feature.levels[code] for code in sorted(levels)), limit=8, last="or")
            return f"{name} = {names}" if levels else None
        if self.high == -math.inf:
            return None
        if self.high == math.inf:
            return f"{name} is known" if self.low == -math.inf else f"{name} > {self._bound(self.low)}"
        upper = f"{name} ≤ {self._bound(self.high)}"
        return upper if self.low == -math.inf else f"{self._bound(self.low)} < {upper}"

    def _bound(self, threshold: float) -> str:
        # "calls ≤ 3" says the same as "calls ≤ 3.5", in values that occur.
        whole = self.feature.type in ("integer", "date")
        return self.feature.spell(float(math.floor(threshold)) if whole else threshold, digits=6)

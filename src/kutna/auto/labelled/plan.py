"""How much work the search may do. It follows from the table's size and never the clock, so a run repeats exactly."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from kutna.core.predictor import Labelled

_USUAL_TEST_SHARE = 0.25
# More test rows than these, with this many of the rarest class, would hardly narrow the range.
_ENOUGH_TEST_ROWS, _ENOUGH_RARE_TEST_ROWS = 50_000, 500
_EXPLORED_CELLS = 400_000
_FEWEST_EXPLORED_ROWS, _WANTED_RARE_ROWS = 1500, 200
# A column of words costs the trees about as much as this many others.
_WIDTH_OF_WORDS = 100
# Past this many columns, the trees get only the most informative.
MOST_TREE_COLUMNS = 150


@dataclass(frozen=True)
class Plan:
    """`rows` counts the labelled rows, and `classes` is 0 for a number. `effort` multiplies the default time."""

    rows: int
    columns: int
    texts: int
    classes: int
    rarest_share: float
    effort: float

    @classmethod
    def of(cls, rows: Labelled, effort: float) -> Plan:
        texts, classes = len(rows.table.pick(None, ("text", "tokens", "vector"))), len(rows.target.classes)
        rarest = float(np.bincount(rows.y).min() / len(rows.y)) if classes else 1.0
        return cls(len(rows.y), len(rows.table.pick()) - texts, texts, classes, rarest, effort)

    @property
    def is_wide(self) -> bool:
        return self.columns > MOST_TREE_COLUMNS

    @property
    def tree_width(self) -> int:
        return min(self.columns, MOST_TREE_COLUMNS) + _WIDTH_OF_WORDS * self.texts

    @property
    def trees_a_round(self) -> int:
        return self.classes if self.classes > 2 else 1

    @property
    def test_share(self) -> float:
        wanted = max(_ENOUGH_TEST_ROWS, _ENOUGH_RARE_TEST_ROWS / self.rarest_share)
        return min(_USUAL_TEST_SHARE, max(0.01, round(wanted / self.rows, 2)))

    @property
    def explored(self) -> int:
        """How many training rows the candidates are compared on."""
        cost = max(15, self.tree_width) * math.sqrt(self.trees_a_round)
        usual = max(_FEWEST_EXPLORED_ROWS, _EXPLORED_CELLS * self.effort / cost)
        widened = min(4 * usual, _WANTED_RARE_ROWS / self.rarest_share) if self.classes == 2 else 0
        return int(min(max(usual, widened), math.ceil(self.rows * (1 - self.test_share))))

    def round_cost(self, rows: int, leaves: int, column_share: float) -> float:
        """About how many seconds of one core a round of boosting takes."""
        used = self.tree_width * column_share
        by_leaf, by_row = 8e-6 * leaves * max(1, used / 6), 4e-8 + 3e-9 * used * math.log2(leaves)
        return self.trees_a_round * (min(1, rows / 1000) * by_leaf + rows * by_row)

    @property
    def trial_fit_seconds(self) -> float:
        """What one fit of a candidate may cost. The search makes some dozens of them."""
        return 0.16 * self.effort * math.pow(max(1, self.explored / 3000), 0.7)

    @property
    def final_fit_seconds(self) -> float:
        """What boosting may cost on all the rows: at least as much as 120 rounds of LightGBM's usual trees."""
        usual = 120 * self.round_cost(self.rows, 31, 1) / math.sqrt(self.trees_a_round)
        return self.effort * max(usual, 8 * min(1, self.rows / 20_000), 1.5)

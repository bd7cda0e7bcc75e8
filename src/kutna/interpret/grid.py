"""The binned columns of a table, on which every condition is counted at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kutna.core.arrays import Floats, Ints, Mask
from kutna.core.columns import Columns
from kutna.core.features import USABLE
from kutna.core.parallel import map_columns
from kutna.core.sampling import generator, sample
from kutna.core.table import Table
from kutna.interpret.cuts import Condition, Cut, cut_column
from kutna.interpret.outcome import Outcome
from kutna.interpret.words import WORDED, telling_words

_MOST_ROWS, _FEWEST_ROWS = 75_000, 2_000
_MOST_CELLS = 1_500_000
# Cutting a text into words costs as much as binning this many columns.
_COLUMNS_A_TEXT = 100
# A range with two ends is harder to say and to act on, so it must be clearly better.
_TWO_ENDS = 0.8


def usable_columns(table: Table, wanted: Columns | None, in_time: bool = False) -> list[str]:
    """By default the features, and `in_time` also the column that orders the rows."""
    names, order = table.pick(wanted, (*USABLE, *WORDED)), table.with_role("order")
    if in_time and wanted is None and order and table.columns[order].type in USABLE:
        names.append(order)
    return [name for name in names if table.columns[name].role != "label"]


def bounded(table: Table, names: Sequence[str], seed: int, noun: str = "rows") -> tuple[Table, list[str]]:
    """The table, or a sample of a large one with a sentence that says so."""
    width = sum(_COLUMNS_A_TEXT if table.columns[name].type in WORDED else 1 for name in names)
    most = min(_MOST_ROWS, max(_FEWEST_ROWS, _MOST_CELLS // max(1, width)))
    if len(table) <= most:
        return table, []
    note = f"These figures come from a sample of {most:,} of the {len(table):,} {noun}."
    return table.take(sample(len(table), most, generator(seed))), [note]


@dataclass(frozen=True)
class Grid:
    """`codes` has a line of bin numbers for each cut. `unlisted` counts the conditions that were tried and left out."""

    cuts: list[Cut]
    codes: Ints
    unlisted: int = 0

    @classmethod
    def of(cls, table: Table, names: Sequence[str], outcomes: Sequence[Outcome]) -> Grid:
        plain = [name for name in names if table.columns[name].type not in WORDED]
        cuts, unlisted = map_columns(lambda name: cut_column(table, name), plain, len(table)), 0
        for name in names:
            if table.columns[name].type in WORDED:
                words, others = telling_words(table, name, outcomes)
                cuts, unlisted = [*cuts, *words], unlisted + others
        codes = map_columns(lambda cut: cut.codes(table), cuts, len(table))
        return cls(cuts, np.array(codes, np.uint8).reshape(len(cuts), len(table)), unlisted)

    def only(self, places: Ints) -> Grid:
        """With these cuts alone."""
        tried = self.tried - int(np.isin(self.owners, places).sum())
        return Grid([self.cuts[place] for place in places], self.codes[places], tried)

    @cached_property
    def _conditions(self) -> Ints:
        """For each condition: its cut's place, and its span."""
        spans = [
            (place, *span)
            for place, cut in enumerate(self.cuts)
            for span in (*cut.spans(), (cut.bins, cut.bins + 1, False))
        ]
        return np.array(spans, np.int64).reshape(-1, 4).T

    @property
    def owners(self) -> Ints:
        """Each condition's cut."""
        return np.asarray(self._conditions[0])

    @property
    def tried(self) -> int:
        """How many conditions a search looks at."""
        return len(self.owners) + self.unlisted

    @cached_property
    def plainness(self) -> Floats:
        """A factor on each condition's merit, which favours those that are simple to say."""
        _, start, stop, negated = self._conditions
        inner = (start > 0) & (stop < np.diff(self._firsts)[self.owners] - 1) & (stop - start > 1)
        return np.where(inner | (negated > 0), _TWO_ENDS, 1.0)

    @cached_property
    def _firsts(self) -> Ints:
        """Where each cut's bins begin, when those of all cuts are laid end to end."""
        return np.cumsum([0, *(cut.bins + 1 for cut in self.cuts)])

    def condition(self, index: int) -> Condition:
        place, start, stop, negated = self._conditions[:, index].tolist()
        return Condition(self.cuts[place], (start, stop, bool(negated)))

    def rows(self, index: int, among: Ints | slice = slice(None)) -> Mask:
        """Which rows meet a condition."""
        return np.asarray(self.condition(index).members.take(self.codes[self.owners[index]][among]))

    def totals(self, *values: Floats | None, rows: Ints | None = None) -> list[Floats]:
        """For each array of `values`: its sum over the rows that meet each condition, among all rows or these.

        `None` counts the rows.
        """
        place, start, stop, negated = self._conditions
        first, gap = self._firsts[place], self._firsts[place + 1] - 1
        chosen = [each if rows is None or each is None else each[rows] for each in values]
        sums = np.zeros((len(values), self._firsts[-1] + 1))
        for cut, codes, at in zip(self.cuts, self.codes, self._firsts + 1, strict=False):
            own = (codes if rows is None else codes[rows]).astype(np.intp)
            for line, each in zip(sums, chosen, strict=True):
                line[at : at + cut.bins + 1] = np.bincount(own, each, cut.bins + 1)
        sums = sums.cumsum(axis=1)
        within = sums[:, first + stop] - sums[:, first + start]
        return list(np.where(negated, sums[:, gap] - sums[:, first] - within, within))

    def best_of_each(self, merits: Floats) -> Ints:
        """For each cut, its condition of highest merit. Rounding keeps the last bits of a sum from settling a tie."""
        order = np.lexsort((-merits.astype(np.float32), self.owners))
        return np.asarray(order[np.searchsorted(self.owners, np.arange(len(self.cuts)))])

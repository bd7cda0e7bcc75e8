"""Drawing folds and splits: groups and copies stay together, classes are spread evenly, and time runs forward."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Ge

from kutna.core.arrays import Array, Ints
from kutna.core.columns import NUMERIC
from kutna.core.errors import KutnaError
from kutna.core.table import Table
from kutna.core.words import count

Sampling = Literal["stratified", "shuffled", "linear"]
Folds = Annotated[int, Ge(2)]
# Where groups run side by side, a fold tests one of this many sets of them.
_SIDES = 3
_FEWEST_EARLIER = 0.4


@dataclass(frozen=True)
class Fold:
    """Indices of rows. With no `train`, all the rows outside `test` train."""

    train: Ints | None
    test: Ints

    def training(self, rows: int) -> Ints:
        return np.delete(np.arange(rows), self.test) if self.train is None else self.train


class Units:
    """The sets of rows that must not be parted: a group, or else a row with its copies."""

    def __init__(self, rows: Table, ids: Ints, repeats: Ints | None = None) -> None:
        """Rows with the same id are copies. With `repeats`, each stands for so many rows."""
        self._repeats = repeats
        self.group, self.order, label = (rows.with_role(role) for role in ("group", "order", "label"))
        self.of_row = _ranks(pl.Series(ids))
        if self.group:
            groups = _ranks(rows[self.group])
            self.of_row = _ranks(pl.Series(np.where(groups < 0, -1 - self.of_row, groups)))
        self.sizes = np.bincount(self.of_row, repeats).astype(np.int64)
        self._first_row = np.unique(self.of_row, return_index=True)[1]
        self._strata: Ints = np.zeros(len(self.sizes), np.int64)
        if label:
            numeric = rows.columns[label].type in NUMERIC
            by_row = -rows[label].is_null().to_numpy().astype(np.int64) if numeric else _ranks(rows[label])
            self._strata = by_row[self._first_row]
        self._alphabetical = False
        if self.order:
            self._alphabetical = rows[self.order].dtype == pl.String
            if rows[self.order].has_nulls():
                gaps = count(rows[self.order].null_count(), "row")
                raise KutnaError(f"The order column {self.order!r} is missing in {gaps}. Fill or filter them first.")
            self._times = _ranks(rows[self.order])
        self._side_by_side = bool(self.group and self.order) and self._groups_overlap()

    @property
    def notes(self) -> list[str]:
        notes = [f"Rows with the same {self.group!r} were kept together."] if self.group else []
        if self.order:
            notes.append(f"Test rows come later in {self.order!r} than their training rows.")
        if self._side_by_side:
            notes.append("Earlier rows of the tested groups, and later rows of the others, were left out.")
        if self._alphabetical:
            notes.append(
                "Its values are text, so later means later in the alphabet. Make it ordinal for another order."
            )
        return notes

    def require_no_order(self, method: str) -> None:
        if self.order:
            raise KutnaError(
                f"The rows are ordered by {self.order!r}, and {method} would train on the future. "
                "Use cross_validate, whose folds run forward in time."
            )

    def folds(self, k: int, sampling: Sampling, seed: int | Sequence[int]) -> list[Fold]:
        if self._side_by_side:
            block, side = self._crossed([1 / (k + 1)] * (k + 1), [1 / _SIDES] * _SIDES, seed)
            turns = [(number, side == number % _SIDES) for number in np.unique(block)[1:]]
            folds = [Fold(np.flatnonzero((block < n) & ~own), np.flatnonzero((block == n) & own)) for n, own in turns]
            return [fold for fold in folds if len(fold.test) and len(fold.training(len(block)))]
        if self.order:
            block = self._blocks_in_time([1 / (k + 1)] * (k + 1))
            return [
                Fold(self._before(block, number), np.flatnonzero(block == number)) for number in np.unique(block)[1:]
            ]
        labelled = np.count_nonzero(self._strata >= 0)
        if labelled < k:
            noun = "group" if self.group else "labelled row"
            raise KutnaError(f"{k} folds need at least {k} {noun}s, and there are {labelled}. Use fewer folds.")
        dealt = np.empty(len(self.sizes), np.int64)
        if sampling == "linear":
            dealt[np.argsort(self._first_row)] = np.arange(len(dealt)) * k // len(dealt)
        else:
            strata = self._strata if sampling == "stratified" else np.minimum(self._strata, 0)
            shuffled = np.random.default_rng(seed).permutation(len(dealt))
            dealt[shuffled[np.lexsort((-self.sizes[shuffled], strata[shuffled]))]] = np.arange(len(dealt)) % k
        fold = dealt[self.of_row]
        return [Fold(None, np.flatnonzero(fold == number)) for number in range(k)]

    def repeated_folds(self, k: int, sampling: Sampling, seed: int, repeats: int) -> list[Fold]:
        return [fold for repeat in range(repeats) for fold in self.folds(k, sampling, (seed, repeat))]

    def parts(self, shares: Sequence[float], sampling: Sampling, seed: int) -> list[Ints]:
        """The rows of each part. In time, the parts follow one another in the order of `shares`."""
        if self._side_by_side:
            # A part is so much of the time and so much of the groups, so the roots keep the parts in proportion.
            roots = (np.sqrt(shares) / np.sqrt(shares).sum()).tolist()
            block, side = self._crossed(roots, roots, seed)
            return [np.flatnonzero((block == number) & (side == number)) for number in range(len(shares))]
        if self.order:
            block = self._blocks_in_time(shares)
            last = len(shares) - 1
            parts = [np.intersect1d(self._before(block, n + 1), np.flatnonzero(block == n)) for n in range(last)]
            return [*parts, np.flatnonzero(block == last)]
        if sampling == "linear":
            queue = np.argsort(self._first_row)
        else:
            queue = np.random.default_rng(seed).permutation(len(self.sizes))
            if sampling == "stratified":
                # Spread each class evenly along the queue, so that any stretch of it has the same class shares.
                place = (pl.int_range(pl.len()) + 0.5) / pl.len()
                places = pl.DataFrame({"class": self._strata[queue]}).select(place.over("class")).to_series()
                queue = queue[np.argsort(places.to_numpy(), kind="stable")]
        part = np.empty(len(queue), np.int64)
        part[queue] = _cut(self.sizes[queue], shares)
        return [np.flatnonzero(part[self.of_row] == number) for number in range(len(shares))]

    def _groups_overlap(self) -> bool:
        """Whether the groups run side by side, as in a panel, so that few rows precede the groups that start late."""
        starts = self._starts()
        if not (self._times.any() and len(self.sizes) > 1):
            return False
        late = np.quantile(starts, 0.75, method="higher")
        return bool(np.average(self._times < late, weights=self._repeats) < _FEWEST_EARLIER)

    def _crossed(self, times: Sequence[float], groups: Sequence[float], seed: int | Sequence[int]) -> tuple[Ints, Ints]:
        """Each row's block in time, and its group's side in a random deal, with these shares of the rows."""
        queue = np.random.default_rng(seed).permutation(len(self.sizes))
        side = np.empty(len(queue), np.int64)
        side[queue] = _cut(self.sizes[queue], groups)
        return _cut(np.bincount(self._times, self._repeats), times)[self._times], side[self.of_row]

    def _starts(self) -> Ints:
        """For each row, the time of its unit's earliest row."""
        start = np.full(len(self.sizes), len(self._times))
        np.minimum.at(start, self.of_row, self._times)
        return start[self.of_row]

    def _blocks_in_time(self, shares: Sequence[float]) -> Ints:
        """Each row's block. A unit goes by its earliest row, and units that start together share a block."""
        moment = _ranks(pl.Series(self._starts()))
        if not moment.any():
            subject = f"Every {self.group!r} starts" if self.group else "Every row is"
            raise KutnaError(f"{subject} at the same {self.order!r}, so no rows come later. Remove the order role.")
        return _cut(np.bincount(moment, self._repeats), shares)[moment]

    def _before(self, block: Ints, number: int) -> Ints:
        """The rows of earlier blocks that also precede all later blocks in time."""
        return np.flatnonzero((block < number) & (self._times < self._times[block >= number].min(initial=len(block))))


def _ranks(values: pl.Series) -> Ints:
    """0 for the smallest value, 1 for the next, and so on; -1 for missing."""
    return (values.rank("dense").cast(pl.Int64) - 1).fill_null(-1).to_numpy()


def _cut(sizes: Array, shares: Sequence[float]) -> Ints:
    """Cut a queue into stretches with these shares of its total size, each of at least one member if it can."""
    middles = np.cumsum(sizes) - sizes / 2
    ends = np.searchsorted(middles, np.cumsum(shares)[:-1] * sizes.sum(), side="right")
    least = np.arange(1, len(shares))
    ends = np.maximum.accumulate(np.maximum(np.minimum(ends - least, len(sizes) - len(shares)), 0)) + least
    return np.searchsorted(ends, np.arange(len(sizes)), side="right")

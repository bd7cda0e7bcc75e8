"""Many sets of items in two arrays, so that no set costs a Python object."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Ints, Mask
from kutna.core.kernel import inlined, lean_kernel
from kutna.core.parallel import blocks, parallel_map
from kutna.core.state import Stored

_SETS_A_TASK = 25_000
_NO_CELLS = np.empty(0, np.int64)


@dataclass(frozen=True)
class ItemSets(Stored):
    """Set `i` is `items[starts[i] : starts[i + 1]]`. Its items are 32-bit codes, in rising order."""

    starts: Ints
    items: Ints

    @classmethod
    def of(cls, lengths: Ints, items: Ints) -> ItemSets:
        return cls(starts_of(lengths), items)

    @classmethod
    def of_rows(cls, matrix: Ints) -> ItemSets:
        return cls(np.arange(len(matrix) + 1) * matrix.shape[1], np.ascontiguousarray(matrix, np.int32).ravel())

    @classmethod
    def joined(cls, parts: Sequence[ItemSets]) -> ItemSets:
        lengths = np.concatenate([_NO_CELLS, *(part.lengths for part in parts)])
        return cls.of(lengths, np.concatenate([np.empty(0, np.int32), *(part.items for part in parts)]))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> list[int]:
        return list(self.items[self.starts[index] : self.starts[index + 1]].tolist())

    @property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> Ints:
        """The set that each cell of `items` belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def part(self, block: slice) -> ItemSets:
        starts = self.starts[block.start : block.stop + 1]
        return ItemSets(starts - starts[0], self.items[starts[0] : starts[-1]])

    def take(self, which: Ints, without: Ints = _NO_CELLS) -> ItemSets:
        """These sets. `without` names one cell of `items` to leave out of each."""
        starts = starts_of(self.lengths[which] - bool(len(without)))
        items = np.empty(starts[-1], np.int32)
        parallel_map(
            lambda block: _copy(self.starts, self.items, which[block], without[block], starts[block], items),
            blocks(len(which), _SETS_A_TASK),
        )
        return ItemSets(starts, items)

    def renumbered(self, kept: Mask) -> ItemSets:
        """The same sets, once only the `kept` items have codes."""
        return ItemSets(self.starts, new_codes(kept)[self.items])

    def hold_only(self, allowed: Mask) -> Mask:
        """Whether each set has no items but these."""
        return ~np.bincount(self.owners[~allowed[self.items]], minlength=len(self)).astype(np.bool_)

    def lists_at(self, which: Ints, names: pl.Series) -> pl.Series:
        """`as_lists` of these sets, which may be empty. So is the set at -1."""
        filled = self.lengths > 0
        lists = ItemSets.of(self.lengths[filled], self.items).as_lists(names)
        return lists.append(pl.Series([[]], dtype=lists.dtype)).gather(np.append(new_codes(filled), -1)[which])

    def as_lists(self, names: pl.Series) -> pl.Series:
        """A list of names for each set. None may be empty."""

        def convert(block: slice) -> pl.Series:
            part = self.part(block)
            # Grouping by a sorted key only marks where each list ends.
            owners = pl.Series(np.repeat(np.arange(len(part), dtype=np.uint32), part.lengths)).set_sorted()
            cells = pl.DataFrame({"set": owners, "name": names.gather(pl.Series(part.items.view(np.uint32)))})
            return cells.group_by("set", maintain_order=True).agg("name")["name"]

        parts = parallel_map(convert, blocks(len(self), _SETS_A_TASK))
        return pl.concat(parts) if parts else pl.Series(dtype=pl.List(pl.String))


class Index:
    """A hash table that finds sets among the `known` ones."""

    def __init__(self, known: ItemSets) -> None:
        self._known = known
        self._slots = np.full(2 << len(known).bit_length(), -1, np.int32)
        # For each known set, the first one that equals it.
        self.firsts = self._look_up(known, adding=True)

    def find(self, sets: ItemSets) -> Ints:
        """Each set's place, or -1."""
        return self._look_up(sets, adding=False)

    def _look_up(self, sets: ItemSets, adding: bool) -> Ints:
        places = np.empty(len(sets), np.int64)
        _probe(self._slots, self._known.starts, self._known.items, sets.starts, sets.items, adding, places)
        return places


def starts_of(lengths: Ints) -> Ints:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def new_codes(kept: Mask) -> Ints:
    """Each item's place among the `kept` ones, or -1."""
    return np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)


@lean_kernel
def _copy(starts: Ints, items: Ints, which: Ints, without: Ints, new_starts: Ints, new_items: Ints) -> None:
    for index in range(len(which)):
        skipped, end = without[index] if len(without) else -1, np.uint64(new_starts[index])
        for cell in range(starts[which[index]], starts[which[index] + 1]):
            if cell != skipped:
                new_items[end] = items[np.uint64(cell)]
                end += np.uint64(1)


@lean_kernel
def _probe(
    slots: Ints, known_starts: Ints, known_items: Ints, starts: Ints, items: Ints, adding: bool, places: Ints
) -> None:
    for index in range(len(places)):
        own, mixed = items[starts[index] : starts[index + 1]], np.uint64(1)
        for item in own:
            mixed = (mixed + np.uint64(item)) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(32)
        slot = np.int64(mixed) & (len(slots) - 1)
        while slots[slot] >= 0:
            if _same(own, known_items[known_starts[slots[slot]] : known_starts[slots[slot] + 1]]):
                break
            slot = (slot + 1) & (len(slots) - 1)
        if adding and slots[slot] < 0:
            slots[slot] = index
        places[index] = slots[slot]


@inlined
def _same(one: Ints, other: Ints) -> bool:
    if len(one) != len(other):
        return False
    differences = 0
    for place in range(len(one)):
        differences |= one[place] ^ other[place]
    return differences == 0

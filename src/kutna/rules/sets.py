"""Many sets of items in two arrays, so that no set costs a Python object."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Ints, Mask
from kutna.core.kernel import inlined, lean_kernel
from kutna.core.parallel import blocks, parallel_map
from kutna.core.state import Stored
from kutna.rules.index import Index

_SETS_A_TASK = 30_000
_MOST_RUNS = 16
_LISTS = pl.List(pl.String)
_NOTHING = np.empty(0, np.int64)


@dataclass(frozen=True)
class ItemSets(Stored):
    """Set `i` is `items[starts[i] : starts[i + 1]]`. Its items are 32-bit codes, in rising order.

    Where a method takes `without`, that names one cell of `items` to leave out of each set.
    """

    starts: Ints
    items: Ints

    @classmethod
    def of(cls, lengths: Ints, items: Ints) -> ItemSets:
        return cls(starts_of(lengths), items)

    @classmethod
    def of_rows(cls, matrix: Ints) -> ItemSets:
        return cls(np.arange(len(matrix) + 1) * matrix.shape[1], np.ascontiguousarray(matrix, np.int32).ravel())

    @classmethod
    def joined(cls, parts: Sequence[ItemSets], order: Ints | None = None, lengths: Ints | None = None) -> ItemSets:
        """The sets of all the parts, one after another or in this order, which holds each of them once.

        Give their `lengths`, part after part, if those are at hand.
        """
        lengths = concatenated([part.lengths for part in parts]) if lengths is None else lengths
        order = np.arange(len(lengths)) if order is None else order
        starts, targets = np.empty(len(order) + 1, np.int64), np.empty_like(lengths)
        _lay_out(lengths, order, starts, targets)
        items, firsts = np.empty(starts[-1], np.int32), [0, *itertools.accumulate(map(len, parts))]

        def place(index: int) -> None:
            part = parts[index]
            _copy(part.starts, part.items, np.arange(len(part)), _NOTHING, targets[firsts[index] :], items)

        parallel_map(place, range(len(parts)), at_once=1 + len(order) // _SETS_A_TASK)
        return cls(starts, items)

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
        return ItemSets(starts - starts[0] if block.start else starts, self.items[starts[0] : starts[-1]])

    def take(self, which: Ints, without: Ints = _NOTHING) -> ItemSets:
        starts = starts_of(self.lengths[which] - bool(len(without)))
        items = np.empty(starts[-1], np.int32)
        parallel_map(
            lambda block: _copy(self.starts, self.items, which[block], without[block], starts[block], items),
            blocks(len(which), _SETS_A_TASK),
        )
        return ItemSets(starts, items)

    def keys(self, without: Ints | None = None) -> Ints:
        """A key for each set, or for the set of each cell in `without`."""
        keys, by_cell = np.empty(len(self), np.int64), np.empty(0 if without is None else len(self.items), np.int64)
        _keys(self.starts, self.items, keys, by_cell)
        return keys if without is None else by_cell[without]

    def index(self) -> Index:
        return Index(self.keys(), len(self))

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
        return lists.append(pl.Series([[]], dtype=_LISTS)).gather(np.append(new_codes(filled), -1)[which])

    def as_lists(self, names: pl.Series) -> pl.Series:
        """A list of names for each set. None may be empty."""
        parts = parallel_map(lambda block: self.part(block)._lists(names), blocks(len(self), _SETS_A_TASK))
        lists, *others = [piece for part in parts for piece in part] or [pl.Series(dtype=_LISTS)]
        for piece in others:
            lists.append(piece)
        return lists

    def _lists(self, names: pl.Series) -> list[pl.Series]:
        """Polars cannot be given the lists' ends, but a run of sets of one length only needs another shape."""
        cells, lengths = names[pl.Series(self.items.view(np.uint32))], self.lengths
        changes = np.flatnonzero(lengths[1:] != lengths[:-1]) + 1
        if len(changes) < _MOST_RUNS:
            ends = itertools.pairwise([0, *changes.tolist(), len(self)])
            runs = ((cells[int(self.starts[first]) : int(self.starts[end])], end - first) for first, end in ends)
            return [run.reshape((sets, -1)).cast(_LISTS) for run, sets in runs]
        owners = pl.Series(np.repeat(np.arange(len(self), dtype=np.uint32), lengths)).set_sorted()
        return [pl.DataFrame({"set": owners, "item": cells}).group_by("set", maintain_order=True).agg("item")["item"]]


def concatenated(arrays: Sequence[Ints]) -> Ints:
    return np.concatenate([_NOTHING, *arrays])


def starts_of(lengths: Ints) -> Ints:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def new_codes(kept: Mask) -> Ints:
    """Each item's place among the `kept` ones, or -1."""
    return np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)


@lean_kernel
def _lay_out(lengths: Ints, order: Ints, starts: Ints, targets: Ints) -> None:
    """Where the sets start, both in their new order and in their old one."""
    end = 0
    for place in range(len(order)):
        starts[place] = targets[order[place]] = end
        end += lengths[order[place]]
    starts[len(order)] = end


@lean_kernel
def _copy(starts: Ints, items: Ints, which: Ints, without: Ints, new_starts: Ints, new_items: Ints) -> None:
    for index in range(len(which)):
        skipped, end = without[index] if len(without) else -1, np.uint64(new_starts[index])
        for cell in range(starts[which[index]], starts[which[index] + 1]):
            if cell != skipped:
                new_items[end] = items[np.uint64(cell)]
                end += np.uint64(1)


@lean_kernel
def _keys(starts: Ints, items: Ints, keys: Ints, by_cell: Ints) -> None:
    """A key is the sum of its items' scrambled codes, so leaving an item out is one subtraction."""
    for index in range(len(keys)):
        key, first, end = 0, np.uint64(starts[index]), np.uint64(starts[index + 1])
        for cell in range(first, end):
            key += _scrambled(items[cell])
        keys[index] = key
        if len(by_cell):
            for cell in range(first, end):
                by_cell[cell] = key - _scrambled(items[cell])


@inlined
def _scrambled(item: int) -> int:
    """SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = np.uint64(item + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits ^ (bits >> np.uint64(31))))

"""Counting item sets, with a bit for each basket that holds an item."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from kutna.core.arrays import Ints
from kutna.core.kernel import inlined, lean_kernel
from kutna.core.parallel import blocks, parallel_map
from kutna.rules.baskets import Baskets
from kutna.rules.sets import ItemSets

_BASKETS_A_BLOCK = 2**16
_SETS_A_TASK = 4096


def bit_blocks(baskets: Baskets) -> Iterator[tuple[slice, Ints]]:
    """Blocks of baskets, each with a row of 64-bit words for every item."""
    for block in blocks(baskets.size, _BASKETS_A_BLOCK):
        bits = np.zeros((baskets.distinct_items, (block.stop - block.start + 63) // 64), np.int64)
        set_bits(baskets.holders, baskets.items, block.start, bits)
        yield block, bits


def count_sets(baskets: Baskets, sets: ItemSets) -> Ints:
    """The weight of the baskets that hold each set."""
    index, used = sets.index(), np.bincount(sets.items, minlength=baskets.distinct_items) > 0
    distinct, counts = sets.take(index.firsts).renumbered(used), np.zeros(len(index.firsts), np.int64)
    for block, bits in bit_blocks(baskets.only(used)):
        _add_counts(bits, baskets.weights[block], distinct, counts)
    return counts[index.codes]


def _add_counts(bits: Ints, weights: Ints, sets: ItemSets, counts: Ints) -> None:
    def count(block: slice) -> None:
        _count(
            bits, weights, sets.starts[block.start :], sets.items, np.empty((2, bits.shape[1]), np.int64), counts[block]
        )

    parallel_map(count, blocks(len(sets), _SETS_A_TASK))


@intrinsic  # type: ignore[untyped-decorator]
def _ones(_: Any, word: Any) -> Any:
    """The processor's count of the bits that are set, which Numba has no name for."""
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@inlined
def intersect(one: Ints, other: Ints, both: Ints, weights: Ints) -> int:
    """Set the bits of the baskets that are in both, and give their weight."""
    total = 0
    for place in range(len(both)):
        word = one[place] & other[place]
        both[place] = word
        total += _ones(word)
    if len(weights):
        total = 0
        for place in range(len(both)):
            word = both[place]
            while word:
                total += weights[64 * place + trailing_zeros(word)]
                word &= word - 1
    return total


@inlined
def holders_of(items: Ints, bits: Ints, words: Ints) -> None:
    """Set the bits of the baskets that hold all these items."""
    for place in range(len(words)):
        words[place] = -1
    for item in items:
        own = bits[item]
        for place in range(len(words)):
            words[place] &= own[place]


@lean_kernel
def set_bits(holders: Ints, items: Ints, first: int, bits: Ints) -> None:
    for cell in range(len(items)):
        basket = holders[cell] - first
        if 0 <= basket < 64 * bits.shape[1]:
            bits[items[cell], basket >> 6] |= 1 << (basket & 63)


@lean_kernel
def _count(bits: Ints, weights: Ints, starts: Ints, items: Ints, words: Ints, counts: Ints) -> None:
    for index in range(len(counts)):
        last = starts[index + 1] - 1
        holders_of(items[starts[index] : last], bits, words[0])
        counts[index] += intersect(words[0], bits[items[last]], words[1], weights)

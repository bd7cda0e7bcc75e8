"""What the rules that fit a basket suggest adding to it."""

from dataclasses import dataclass, replace

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from kutna.core.arrays import Ints
from kutna.core.kernel import lean_kernel
from kutna.core.memory import require_memory
from kutna.core.table import Table
from kutna.rules.bits import bit_blocks, holders_of
from kutna.rules.items import Items
from kutna.rules.sets import ItemSets


@dataclass(frozen=True)
class Advice:
    """For each basket, the items to add from the best down, and the rule behind the first, or -1."""

    items: ItemSets
    rules: Ints


def recommend(items: Items, antecedents: ItemSets, consequents: ItemSets, table: Table, most: int) -> Advice:
    """Go through the rules in order. No item is offered twice, nor a value for a column that has one.

    The label is what is to be found out, so it is taken as unknown.
    """
    baskets, label = items.baskets(table, weighted=False), table.with_role("label")
    # Items that rule each other out share a slot, and a basket's slot is filled once.
    slots, known = np.arange(len(items)), np.ones(len(items), np.bool_)
    filled = {}
    for source, span in zip(items.sources, items.spans, strict=True):
        known[span] = source.column != label
        if source.exclusive:
            slots[span] = span.start
            filled[span.start] = table[source.column].is_not_null().to_numpy() & (source.column != label)
    cells = known[baskets.items]
    baskets = replace(baskets, holders=baskets.holders[cells], items=baskets.items[cells])

    most = max(1, min(most, len(items)))
    require_memory(24 * baskets.size * most, "The recommendations", "Ask for fewer")
    chosen, rules = np.full((baskets.size, most), -1, np.int32), np.full(baskets.size, -1)
    for block, bits in bit_blocks(baskets):
        taken = bits.copy()
        for slot, rows in filled.items():
            packed = np.packbits(rows[block], bitorder="little")
            taken[slot].view(np.uint8)[: len(packed)] = packed
        sides = antecedents.starts, antecedents.items, consequents.starts, consequents.items
        _recommend(*sides, slots, bits, taken, np.zeros((2, bits.shape[1]), np.int64), chosen[block], rules[block])
    return Advice(ItemSets.of((chosen >= 0).sum(axis=1), chosen[chosen >= 0]), rules)


@lean_kernel
def _recommend(
    if_starts: Ints,
    if_items: Ints,
    then_starts: Ints,
    then_items: Ints,
    slots: Ints,
    bits: Ints,
    taken: Ints,
    scratch: Ints,
    chosen: Ints,
    rules: Ints,
) -> None:
    fitting, full = scratch[0], scratch[1]
    for rule in range(len(if_starts) - 1):
        holders_of(if_items[if_starts[rule] : if_starts[rule + 1]], bits, fitting)
        for item in then_items[then_starts[rule] : then_starts[rule + 1]]:
            own = taken[slots[item]]
            for place in range(len(fitting)):
                word = fitting[place] & ~own[place] & ~full[place]
                own[place] |= word
                while word:
                    bit, turn = trailing_zeros(word), 0
                    basket = 64 * place + bit
                    while chosen[basket, turn] >= 0:
                        turn += 1
                    chosen[basket, turn] = item
                    if turn == 0:
                        rules[basket] = rule
                    if turn + 1 == chosen.shape[1]:
                        full[place] |= 1 << bit
                    word &= word - 1

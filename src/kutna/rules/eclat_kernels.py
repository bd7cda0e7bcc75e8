"""The depth-first search for frequent itemsets.

Items are ranked from the commonest, and a set grows only by items of a lower rank than its last. A node knows its
baskets in one of two ways. While they are many and share little, it has a list of them, and one pass over those counts
all its extensions. Once that would cost more, each extension gets a bit for each of the node's baskets, and everything
below is counted by intersecting bits.

For closed sets the search is LCM's (Uno, Kiyomi and Arimura, 2004). A node takes in every lower item that all its
baskets hold. It watches the higher items too: if all its baskets hold one, its sets are found under that item.
"""

from typing import NamedTuple

import numpy as np

from kutna.core.arrays import Ints
from kutna.core.kernel import inlined, lean_kernel
from kutna.rules.bits import intersect

ALL, CLOSED, MAXIMAL = range(3)
# Why the search returned. After any but the first, it goes on where it stopped when it is called again.
DONE, PAUSED, NEEDS_NODES, NEEDS_BITS = range(4)
# A level holds the children of one node: those from FIRST to END, of which NEXT up to STOP are still to be visited.
# WORDS is the length of their bits, or 0 if they have lists. COUNT and LENGTH are the parent's.
FIRST, NEXT, STOP, END, WORDS, BITS_END, COUNT, LENGTH = range(8)
# What a node has: its last item, its count, and where its bits start.
ITEM, WEIGHT, PLACE = range(3)
# Where the search stands: its level, the items in the current set, and the sets visited and written since the call.
DEPTH, HELD, VISITED, WRITTEN = range(4)


class Layout(NamedTuple):
    # The baskets' ranks in rising order, with -1 before and after each basket.
    cells: Ints
    # The weight of each cell's basket, or nothing.
    weights: Ints
    # The cells that hold each rank, which start at `starts[rank]`.
    lists: Ints
    starts: Ints
    counts: Ints
    item_of_rank: Ints


class Goal(NamedTuple):
    least: int
    longest: int
    kind: int


class Work(NamedTuple):
    state: Ints
    levels: Ints
    nodes: Ints
    bits: Ints
    # The weight of the basket that each bit stands for, or nothing.
    bit_weights: Ints
    # Lists of baskets below the top. A node reuses the space of the lower items, whose turn is over.
    lists: Ints
    list_ends: Ints
    # For each rank: a count, and which child it is, from 1.
    counts: Ints
    child: Ints
    # The current set, as its items were added and in rising order.
    path: Ints
    ordered: Ints


class Found(NamedTuple):
    items: Ints
    starts: Ints
    counts: Ints


@lean_kernel
def list_baskets(holders: Ints, items: Ints, rank_of: Ints, starts: Ints, lists: Ints, ends: Ints, sizes: Ints) -> None:
    """Each rank's baskets, once each, and how many items each basket has. An item of rank -1 is left out."""
    for cell in range(len(items)):
        rank, holder = rank_of[np.uint32(items[cell])], holders[cell]
        if rank >= 0 and (ends[rank] == starts[rank] or lists[ends[rank] - 1] != holder):
            lists[ends[rank]] = holder
            ends[rank] += 1
            sizes[holder] += 1


@lean_kernel
def fill_cells(cells: Ints, lists: Ints, starts: Ints, next_cell: Ints) -> None:
    """Write the baskets out, and make the lists point to their cells."""
    for rank in range(len(starts) - 1):
        own = lists[starts[rank] : starts[rank + 1]]
        for place in range(len(own)):
            holder = np.uint32(own[place])
            cells[np.uint32(next_cell[holder])], own[place] = rank, next_cell[holder]
            next_cell[holder] += 1


@lean_kernel
def search(data: Layout, goal: Goal, work: Work, found: Found) -> int:
    state, levels, nodes = work.state, work.levels, work.nodes
    while True:
        level = levels[state[DEPTH]]
        if level[NEXT] == level[STOP]:
            if state[DEPTH] == 0:
                return DONE
            state[DEPTH] -= 1
            continue
        if state[VISITED] == len(found.counts) or found.starts[state[WRITTEN]] + len(work.path) > len(found.items):
            return PAUSED
        node, below = level[NEXT], levels[state[DEPTH] + 1]
        # The siblings that may extend the node, or show that it is not closed.
        last = level[END] if goal.kind != ALL else node if level[LENGTH] + 1 < goal.longest else level[FIRST]
        if level[END] + last - level[FIRST] > len(nodes):
            return NEEDS_NODES
        while state[HELD] > level[LENGTH]:
            _drop_last(work)
        _add(data.item_of_rank[nodes[node, ITEM]], work)

        below[FIRST] = below[NEXT] = below[STOP] = below[END] = level[END]
        below[WORDS], below[BITS_END], below[COUNT] = level[WORDS], level[BITS_END], nodes[node, WEIGHT]
        if level[WORDS] and level[BITS_END] + (last - level[FIRST]) * level[WORDS] > len(work.bits):
            return NEEDS_BITS
        rank = nodes[node, ITEM]
        cells = data.lists[data.starts[rank] : data.starts[rank + 1]]
        if state[DEPTH]:
            cells = work.lists[data.starts[rank] : work.list_ends[rank]]
        scanned = 0
        if not level[WORDS] and last > level[FIRST]:
            scanned = _count_in_lists(data, goal, cells, nodes[level[FIRST] : last], work)
        if _find_children(data, goal, level, last, below, work) and state[HELD] <= goal.longest:
            below[LENGTH] = state[HELD]
            if (
                not level[WORDS]
                and below[STOP] > below[FIRST]
                and not _hand_down(data, goal, cells, scanned, below, work)
            ):
                return NEEDS_BITS
            state[VISITED] += 1
            if goal.kind != MAXIMAL or below[END] == below[FIRST]:
                _write(below[COUNT], work, found)
            state[DEPTH] += 1
        level[NEXT] += 1


@inlined
def _find_children(data: Layout, goal: Goal, level: Ints, last: int, below: Ints, work: Work) -> bool:
    """Put the frequent extensions of the level's next node in the level below. False if the node is to be skipped."""
    nodes, node, words = work.nodes, level[NEXT], level[WORDS]
    own_count, own_place = nodes[node, WEIGHT], nodes[node, PLACE]
    for sibling in range(level[FIRST], last):
        if sibling == node:
            continue
        rank, count, place = nodes[sibling, ITEM], nodes[sibling, WEIGHT], nodes[sibling, PLACE]
        if not words:
            count = work.counts[rank]
        elif count == level[COUNT]:  # An item in all the parent's baskets changes nothing.
            count, place = own_count, own_place
        elif own_count != level[COUNT]:
            ours, theirs = work.bits[own_place : own_place + words], work.bits[place : place + words]
            place = below[BITS_END]
            count = intersect(ours, theirs, work.bits[place : place + words], work.bit_weights)
            below[BITS_END] += words * (count >= goal.least)
        if goal.kind != ALL and count == own_count:
            if sibling > node:
                return False
            _add(data.item_of_rank[rank], work)
        elif count >= goal.least:
            nodes[below[END], ITEM], nodes[below[END], WEIGHT], nodes[below[END], PLACE] = rank, count, place
            below[END] += 1
            below[STOP] += sibling < node
    return True


@inlined
def _count_in_lists(data: Layout, goal: Goal, cells: Ints, siblings: Ints, work: Work) -> int:
    """Count the items in these baskets, and give how many cells that took. Only the siblings' counts mean anything."""
    for sibling in range(len(siblings)):
        work.counts[siblings[sibling, ITEM]] = 0
    scanned = 0
    for own in cells:
        weight = data.weights[own] if len(data.weights) else 1
        cell = _scan_from(data, goal, own)
        while data.cells[np.uint64(cell)] >= 0:
            rank = data.cells[np.uint64(cell)]
            work.counts[np.uint64(rank)] += weight
            cell, scanned = cell - 1, scanned + 1
    return scanned


@inlined
def _scan_from(data: Layout, goal: Goal, cell: int) -> int:
    """Where a backward pass over a basket starts: below the node's item, or for closed sets at the basket's end."""
    while goal.kind != ALL and data.cells[cell] >= 0:
        cell += 1
    return cell - 1


@inlined
def _hand_down(data: Layout, goal: Goal, cells: Ints, scanned: int, below: Ints, work: Work) -> bool:
    """Give a node's children their baskets, as lists or as bits. False if there is no room for the bits."""
    children, words = work.nodes[below[FIRST] : below[END]], (len(cells) + 63) // 64
    if goal.kind == ALL and (len(children) == 1 or below[LENGTH] + 1 >= goal.longest):
        return True
    as_bits = _bits_pay(children, below[COUNT], goal.least, len(cells), scanned)
    if as_bits:
        # Place 0 takes the bits of all other items, which saves a branch.
        below[WORDS], below[BITS_END] = words, (len(children) + 1) * words
        if below[BITS_END] > len(work.bits):
            return False
        for word in range(below[BITS_END]):
            work.bits[word] = 0
    for child in range(len(children) if as_bits else below[STOP] - below[FIRST]):
        rank = children[child, ITEM]
        work.child[rank], children[child, PLACE] = child + 1, (child + 1) * words
        if not as_bits:
            work.list_ends[rank] = data.starts[rank]
    for basket in range(len(cells)):
        cell = _scan_from(data, goal, cells[basket])
        if as_bits and len(data.weights):
            work.bit_weights[basket] = data.weights[cells[basket]]
        while data.cells[np.uint64(cell)] >= 0:
            rank = data.cells[np.uint64(cell)]
            child = work.child[np.uint64(rank)]
            if as_bits:
                work.bits[np.uint64(child * words + (basket >> 6))] |= 1 << (basket & 63)
            elif child:
                work.lists[work.list_ends[rank]] = cell
                work.list_ends[rank] += 1
            cell -= 1
    for child in range(len(children)):
        work.child[children[child, ITEM]] = 0
    return True


@inlined
def _bits_pay(children: Ints, count: int, least: int, baskets: int, scanned: int) -> bool:
    share = 0.0
    for child in range(len(children)):
        share += children[child, WEIGHT] / count / len(children)
    # Far above the threshold the search will go deep, and another round of lists makes all its bits much shorter.
    if baskets > 2048 and share < 0.5 and share * count > 32 * least:
        return False
    # What a child costs either way, in the time of one word's intersection.
    return len(children) * (baskets / 64 + 16) < share * (50 * baskets + 4 * scanned)


@inlined
def _add(item: int, work: Work) -> None:
    held, ordered = work.state[HELD], work.ordered
    work.path[held], work.state[HELD] = item, held + 1
    for place in range(held):
        ordered[place], item = min(ordered[place], item), max(ordered[place], item)
    ordered[held] = item


@inlined
def _drop_last(work: Work) -> None:
    held, ordered = work.state[HELD] - 1, work.ordered
    item, work.state[HELD] = work.path[held], held
    for place in range(held):
        ordered[place] = ordered[place + 1] if ordered[place] >= item else ordered[place]


@inlined
def _write(count: int, work: Work, found: Found) -> None:
    index, held = work.state[WRITTEN], work.state[HELD]
    items = found.items[found.starts[index] :]
    for place in range(held):
        items[place] = work.ordered[place]
    found.starts[index + 1], found.counts[index] = found.starts[index] + held, count
    work.state[WRITTEN] += 1

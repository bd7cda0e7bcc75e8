"""The fast method for frequent itemsets: laying the baskets out, sharing the search among threads, and its limit."""

import numpy as np

from kutna.core.arrays import Ints, Mask
from kutna.core.errors import KutnaError
from kutna.core.parallel import blocks, check_stop, parallel_map, threads
from kutna.rules import eclat_kernels as kernels
from kutna.rules.baskets import Baskets
from kutna.rules.bits import set_bits
from kutna.rules.eclat_kernels import Found, Goal, Layout, Work
from kutna.rules.limits import Allowance
from kutna.rules.sets import ItemSets, starts_of

_KINDS = {"all": kernels.ALL, "closed": kernels.CLOSED, "maximal": kernels.MAXIMAL}
# The search returns this often, to check its limit and to notice Ctrl-C.
_SETS_A_ROUND = 2**14
_TASKS_A_THREAD = 4
# A few dense baskets get bits from the start, as lists of them would hardly be shorter.
_DENSE, _MOST_DENSE_BASKETS = 1 / 3, 2**14
_MOST_CELLS = 2**31 - 1


def ranked(counts: Ints) -> Ints:
    """The items from the commonest."""
    return np.argsort(-counts, kind="stable").astype(np.int32)


class Eclat:
    """A search of some baskets for sets of their `frequent` items, which it numbers anew."""

    def __init__(self, baskets: Baskets, frequent: Mask, kind: str, longest: int | None) -> None:
        holders, counts = (each[frequent] for each in baskets.item_counts)
        item_of_rank, rank_of = ranked(counts), np.full(len(frequent), -1, np.int32)
        rank_of[np.flatnonzero(frequent)[item_of_rank]] = np.arange(len(counts))
        starts = starts_of(holders[item_of_rank])
        if starts[-1] + baskets.size >= _MOST_CELLS:
            raise KutnaError(f"The baskets hold more than {_MOST_CELLS:,} frequent items in all. Use a sample of them.")
        lists, sizes = np.empty(starts[-1], np.int32), np.zeros(baskets.size, np.int32)
        kernels.list_baskets(baskets.holders, baskets.items, rank_of, starts, lists, starts.copy(), sizes)

        self._total, self._bits = baskets.tally.total, np.empty((len(counts), 0), np.int64)
        cells, weights = lists[:0], baskets.weights
        if baskets.size <= _MOST_DENSE_BASKETS and starts[-1] > _DENSE * len(counts) * baskets.size:
            self._bits = np.zeros((len(counts), (baskets.size + 63) // 64), np.int64)
            set_bits(lists, np.repeat(np.arange(len(counts), dtype=np.int32), np.diff(starts)), 0, self._bits)
        else:
            borders = starts_of(sizes + 1).astype(np.int32)
            cells = np.full(borders[-1] + 1, -1, np.int32)
            kernels.fill_cells(cells, lists, starts, borders + 1)
            weights = np.repeat(weights, sizes + 1) if len(weights) else weights

        self._data = Layout(cells, weights, lists, starts, counts[item_of_rank], item_of_rank)
        self._kind, self._widest = _KINDS[kind], int(sizes.max(initial=0))
        self._longest = min(longest or self._widest, self._widest)

    def run(self, least: int, limit: int) -> list[tuple[ItemSets, Ints]]:
        """The sets that reach `least` and their counts, in parts. They are in the order of their ranks, highest first.

        Raises `TooMany` on visiting more than `limit` sets.
        """
        frequent = int(np.count_nonzero(self._data.counts >= least))
        goal, allowance = Goal(least, self._longest, self._kind), Allowance(limit)
        tasks = blocks(frequent, max(1, frequent // (_TASKS_A_THREAD * threads())))
        found = parallel_map(lambda roots: self._search(roots, frequent, goal, allowance), tasks)
        return [part for parts in found for part in parts]

    def _search(self, roots: slice, frequent: int, goal: Goal, allowance: Allowance) -> list[tuple[ItemSets, Ints]]:
        work, rounds, status = self._start(roots, frequent), [], kernels.PAUSED
        items = np.empty(8 * _SETS_A_ROUND + self._widest, np.int32)
        found = Found(items, np.zeros(_SETS_A_ROUND + 1, np.int64), np.empty(_SETS_A_ROUND, np.int64))
        while status != kernels.DONE:
            check_stop()
            work.state[kernels.VISITED] = work.state[kernels.WRITTEN] = 0
            status = kernels.search(self._data, goal, work, found)
            allowance.use(int(work.state[kernels.VISITED]))
            written = work.state[kernels.WRITTEN]
            sets = ItemSets(found.starts[: written + 1].copy(), items[: found.starts[written]].copy())
            rounds.append((sets, found.counts[:written].copy()))
            if status == kernels.NEEDS_NODES:
                work = work._replace(nodes=_doubled(work.nodes))
            elif status == kernels.NEEDS_BITS:
                work = work._replace(bits=_doubled(work.bits))
        return rounds

    def _start(self, roots: slice, frequent: int) -> Work:
        """Room for one task, whose top level has a node for each frequent item and visits the `roots`."""
        data, ranks = self._data, len(self._data.counts)
        levels, nodes = np.zeros((self._widest + 2, 8), np.int64), np.empty((4 * frequent + 1024, 3), np.int64)
        levels[0, [kernels.NEXT, kernels.STOP, kernels.END]] = roots.start, roots.stop, frequent
        nodes[:frequent, kernels.ITEM], nodes[:frequent, kernels.WEIGHT] = np.arange(frequent), data.counts[:frequent]
        words, bits = self._bits.shape[1], np.empty(2**17 + self._bits.size, np.int64)
        bits[: self._bits.size], nodes[:frequent, kernels.PLACE] = self._bits.ravel(), words * np.arange(frequent)
        levels[0, [kernels.WORDS, kernels.BITS_END, kernels.COUNT]] = words, self._bits.size, self._total
        return Work(
            state=np.zeros(4, np.int64),
            levels=levels,
            nodes=nodes,
            bits=bits,
            bit_weights=data.weights if words else np.empty_like(data.weights[: np.diff(data.starts).max()]),
            lists=np.empty(data.starts[roots.stop], np.int32),
            list_ends=np.zeros(ranks, np.int64),
            counts=np.zeros(ranks, np.int64),
            child=np.zeros(ranks, np.int32),
            path=np.empty(self._widest, np.int32),
            ordered=np.empty(self._widest, np.int32),
        )


def _doubled(array: Ints) -> Ints:
    return np.concatenate([array, np.empty_like(array)])

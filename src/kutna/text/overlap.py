"""All pairs of sets whose Jaccard similarity reaches a threshold, exactly, without comparing every pair."""

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.errors import KutnaError
from kutna.core.kernel import kernel
from kutna.core.parallel import blocks, parallel_map
from kutna.core.vectors import Sparse, sparse_matrix

MOST_PAIRS = 5_000_000
_ROWS_A_BLOCK = 4096
# Keeps a pair that is exactly at the threshold.
_SLACK = 1 - 1e-12


def similar_pairs(sets: Sparse, threshold: float) -> tuple[Ints, Ints, Floats]:
    """The earlier row, the later row and the similarity of each pair. A row's set is the columns where it has a value.

    With the rarest items first, two sets that are similar enough must share one of their first few (prefix filtering).
    """
    threshold *= _SLACK
    rarity = np.argsort(np.argsort(np.bincount(sets.indices, minlength=sets.shape[1]), kind="stable"))
    sets = sparse_matrix(np.ones(sets.nnz, np.int8), rarity[sets.indices], sets.indptr, sets.shape[1]).sorted_indices()
    sizes = np.diff(sets.indptr)
    leads = np.minimum(sizes, sizes - np.ceil(threshold * sizes).astype(np.int64) + 1)
    is_lead = np.arange(sets.nnz) < np.repeat(sets.indptr[:-1] + leads, sizes)
    holders = sparse_matrix(
        sets.data[is_lead], sets.indices[is_lead], np.append(0, leads.cumsum()), sets.shape[1]
    ).tocsc()
    arrays = [array.astype(np.int64) for array in (sets.indptr, sets.indices, leads, holders.indptr, holders.indices)]
    counted: list[int] = []

    def search(rows: slice) -> Floats:
        found = np.empty((MOST_PAIRS + 1, 3))
        size = _search(rows.start, rows.stop, arrays[0], arrays[1], arrays[2], arrays[3], arrays[4], threshold, found)
        counted.append(size)
        if sum(counted) > MOST_PAIRS:
            raise KutnaError(
                f"More than {MOST_PAIRS:,} pairs are that similar. Raise threshold or n, or use fewer rows."
            )
        return found[:size].copy()

    pairs = np.concatenate([np.empty((0, 3)), *parallel_map(search, blocks(len(sizes), _ROWS_A_BLOCK))])
    return pairs[:, 0].astype(np.int64), pairs[:, 1].astype(np.int64), pairs[:, 2]


@kernel
def _search(
    start: int,
    stop: int,
    starts: Ints,
    items: Ints,
    leads: Ints,
    heads: Ints,
    holders: Ints,
    least: float,
    found: Floats,
) -> int:
    """Fill `found` with the pairs of these rows and earlier ones, until it is full. Gives their number."""
    met, size = np.full(stop, -1), 0
    for row in range(start, stop):
        own = items[starts[row] : starts[row + 1]]
        for place in range(leads[row]):
            for other in holders[heads[own[place]] : heads[own[place] + 1]]:
                if other >= row:
                    break
                if met[other] == row:
                    continue
                met[other] = row
                theirs = items[starts[other] : starts[other + 1]]
                needed = least * (len(own) + len(theirs)) / (1 + least)
                # This is the first item that the two share, so what comes before it is no help.
                mine, their, shared = place, 0, 0
                while mine < len(own) and their < len(theirs):
                    if shared + min(len(own) - mine, len(theirs) - their) < needed:
                        break
                    a, b = own[mine], theirs[their]
                    mine, their, shared = mine + (a <= b), their + (b <= a), shared + (a == b)
                if shared >= needed:
                    found[size, 0], found[size, 1] = other, row
                    found[size, 2] = shared / (len(own) + len(theirs) - shared)
                    size += 1
                    if size == len(found):
                        return size
    return size

"""What the merging algorithms share."""

from collections.abc import Iterator

import numpy as np

from kutna.core import progress
from kutna.core.arrays import Floats, Ints
from kutna.core.kernel import inlined
from kutna.core.parallel import blocks, check_stop, parallel_map
from kutna.stats.proximity import Targets
from kutna.stats.space import Metric

_WORK_A_STRETCH = 2**28
_BLOCK = 256


def stretches(leaves: int, width: int) -> Iterator[tuple[int, int]]:
    """The first and the end of each stretch of merges. Between stretches, progress shows and Ctrl-C works."""
    parts = blocks(leaves - 1, max(1, _WORK_A_STRETCH // (leaves * (width + 4))))
    if len(parts) == 1:
        yield 0, leaves - 1
        return
    with progress.task("Merging", len(parts)) as advance:
        for part in parts:
            check_stop()
            yield part.start, part.stop
            advance()


def all_distances(points: Floats, metric: Metric) -> Floats:
    """The whole matrix, of which only one triangle is measured."""
    matrix = np.empty((len(points), len(points)))

    def fill(band: slice) -> None:
        found = Targets(points[band], metric).measure(points[band.start :])
        matrix[band.start :, band], matrix[band, band.start :] = found, found.T

    parallel_map(fill, blocks(len(points), _BLOCK))
    return matrix


@inlined
def place_of_least(values: Floats, favourite: int) -> int:
    """In a tie it is `favourite`, unless that is -1, or else the first."""
    place, least = favourite, values[favourite] if favourite >= 0 else np.inf
    for start in range(0, len(values), _BLOCK):
        # Counting vectorises, and searching does not.
        block, lower = values[start : start + _BLOCK], 0
        for other in range(len(block)):
            lower += block[other] < least
        for other in range(len(block) if lower else 0):
            if block[other] < least:
                place, least = start + other, block[other]
    return place


@inlined
def pop_pair(chain: Ints) -> None:
    """Take a merged pair off a chain of nearest neighbours, whose first entry is its length.

    Where costs tie, rounding can put a cluster on the chain twice. The chain is then cut where it first came.
    """
    top, before, length = chain[chain[0]], chain[chain[0] - 1], 0
    while chain[length + 1] != top and chain[length + 1] != before:
        length += 1
    chain[0] = length

"""Sorting by small whole numbers, in linear time."""

import numpy as np

from kutna.core.arrays import Ints
from kutna.core.kernel import lean_kernel


def stable_order(*keys: Ints) -> Ints:
    """The order that sorts by the first of some 64-bit keys, then by the next. None is negative."""
    order = np.arange(len(keys[0]))
    for key in reversed(keys):
        if key.max(initial=0) > 4 * len(key):
            order = order[np.argsort(key[order], kind="stable")]
        else:
            earlier, order, sizes = order, np.empty_like(order), np.bincount(key)
            _distribute(key, earlier, np.cumsum(sizes) - sizes, order)
    return order


@lean_kernel
def _distribute(key: Ints, earlier: Ints, next_place: Ints, order: Ints) -> None:
    for index in earlier:
        value = np.uint64(key[np.uint64(index)])
        order[np.uint64(next_place[value])] = index
        next_place[value] += 1

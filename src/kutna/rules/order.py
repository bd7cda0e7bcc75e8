"""Sorting by small whole numbers, in linear time."""

import numpy as np

from kutna.core.arrays import Ints
from kutna.core.kernel import lean_kernel


def stable_order(keys: Ints) -> Ints:
    """The order that sorts some 64-bit keys, of which none is negative."""
    if keys.max(initial=0) > 4 * len(keys):
        return np.argsort(keys, kind="stable")
    order, sizes = np.empty_like(keys), np.bincount(keys)
    _distribute(keys, np.cumsum(sizes) - sizes, order)
    return order


@lean_kernel
def _distribute(keys: Ints, next_place: Ints, order: Ints) -> None:
    for index in range(len(keys)):
        key = np.uint64(keys[index])
        order[np.uint64(next_place[key])] = index
        next_place[key] += 1

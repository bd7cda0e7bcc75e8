"""Baskets as arrays, with their weights as whole numbers."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kutna.core.arrays import Array, Floats, Ints, Mask
from kutna.core.errors import KutnaError
from kutna.core.kernel import lean_kernel
from kutna.core.state import Stored
from kutna.core.words import number
from kutna.rules.sets import new_codes

# Sums below 10 to this power are exact as floats too.
_EXACT_DIGITS = 15


@dataclass(frozen=True)
class Tally(Stored):
    """The weight of all baskets. Every count is whole, so sums are exact: a weight of 1 counts as `scale`."""

    total: int
    scale: float = 1

    def shown(self, counts: Array) -> Array:
        """Counts in the user's units."""
        return counts if self.scale == 1 else counts / self.scale

    def spell(self, count: float) -> str:
        return number(count / self.scale, 4)


class ItemCounts(NamedTuple):
    """How many baskets hold each item, and their weight."""

    baskets: Ints
    weights: Ints


@dataclass(frozen=True)
class Baskets:
    """Basket `holders[i]` holds item `items[i]`. Each item's baskets come in rising order, and may repeat.

    `weights` is empty if each basket counts once.
    """

    size: int
    distinct_items: int
    holders: Ints
    items: Ints
    weights: Ints
    tally: Tally

    @classmethod
    def of(cls, size: int, distinct_items: int, holders: Ints, items: Ints, weights: Floats | None = None) -> Baskets:
        whole, scale = (np.empty(0, np.int64), 1.0) if weights is None else as_whole(weights, float(weights.sum()))
        tally = Tally(size if weights is None else int(whole.sum()), scale)
        return cls(size, distinct_items, holders, items, whole, tally)

    @cached_property
    def item_counts(self) -> ItemCounts:
        counts = ItemCounts(*np.zeros((2, self.distinct_items), np.int64))
        _count_items(self.holders, self.items, self.weights, np.full(self.distinct_items, -1, np.int32), *counts)
        return counts

    def only(self, kept: Mask) -> Baskets:
        """The same baskets with these items alone, numbered anew."""
        if kept.all():
            return self
        items = new_codes(kept).take(self.items)
        cells = items >= 0
        return replace(self, distinct_items=int(kept.sum()), holders=self.holders[cells], items=items[cells])


def least_count(threshold: float, divisor: float) -> int:
    """The smallest count, of one or more, whose quotient reaches the threshold.

    7 / 100 is the same float as 0.07, whereas 0.07 * 100 is above 7.
    """
    near = math.floor(min(threshold * divisor, 10.0**_EXACT_DIGITS))
    return max(1, next((count for count in (near - 1, near) if count / divisor >= threshold), near + 1))


def as_whole(weights: Floats, total: float) -> tuple[Ints, float]:
    """The weights times the lowest power of ten that makes them whole, as far as their `total` stays exact."""
    if total and not 1e-200 < total < 1e200:
        raise KutnaError(f"The weights add up to {total:g}, which is too far from 1 to count with. Rescale them.")
    most = _EXACT_DIGITS - math.ceil(math.log10(total or 1))
    for digits in range(min(0, most), most + 1):
        scale = 10.0**digits
        whole = np.rint(weights * scale)
        if np.array_equal(whole / scale, weights):
            break
    return whole.astype(np.int64), scale


@lean_kernel
def _count_items(holders: Ints, items: Ints, weights: Ints, last_holder: Ints, baskets: Ints, totals: Ints) -> None:
    for cell in range(len(items)):
        item, holder = np.uint32(items[cell]), holders[cell]
        if last_holder[item] != holder:
            last_holder[item] = holder
            baskets[item] += 1
            totals[item] += weights[holder] if len(weights) else 1

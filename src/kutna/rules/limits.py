"""Stopping a search that passes its limit, and finding a threshold at which it would not."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache

from kutna.core.memory import require_memory

DEFAULT_LIMIT = 5_000_000
# An item in a result's frame is a 16-byte view of its name, beside a few copies of its code.
_BYTES_AN_ITEM = 28


class TooMany(Exception):
    """The search found more than it was allowed."""


class Allowance:
    """How many results all threads together may find."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._used: list[int] = []

    def use(self, amount: int) -> None:
        self._used.append(amount)
        if sum(self._used) > self._limit:
            raise TooMany


def lowest_that_works(thresholds: Sequence[float], size: Callable[[float], int]) -> tuple[float, int] | None:
    """The first of some rising thresholds at which `size` does not raise `TooMany`, and the size there."""

    @cache
    def attempt(threshold: float) -> int | None:
        try:
            return size(threshold)
        except TooMany:
            return None

    place = bisect_left(thresholds, True, key=lambda threshold: attempt(threshold) is not None)
    return (thresholds[place], attempt(thresholds[place]) or 0) if place < len(thresholds) else None


def require_room(items: int, numbers: int, what: str) -> None:
    """Refuse a result with this many items and other numbers in all, if its frame would pass the memory budget."""
    require_memory(_BYTES_AN_ITEM * items + 8 * numbers, what, "Raise min_support")

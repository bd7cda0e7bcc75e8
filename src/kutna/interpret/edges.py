"""Where to cut numbers, dates or times, so that ranges hold about equally many rows and begin at round values."""

import math
from collections.abc import Callable

import numpy as np

from kutna.core.arrays import Floats

Rounder = Callable[[float, float], float]


def round_edges(ordered: Floats, ranges: int, fewest: int, rounder: Rounder) -> Floats:
    """The values at which a new range begins. A value that fills a range alone, such as 0 in amounts paid, gets one."""
    edges, start = [], 0
    for left in range(ranges, 1, -1):
        size = max(fewest, (len(ordered) - start) / left)
        other = int(ordered.searchsorted(ordered[start], "right"))
        low = max(other, start + max(fewest, int(0.65 * size)))
        if len(ordered) - low < fewest:
            break
        high = low if low == other else min(len(ordered) - fewest, max(low, start + int(1.35 * size)))
        above = math.nextafter(ordered[low - 1], math.inf)
        edge = rounder(above, ordered[high]) if above <= ordered[high] else ordered[high]
        start = int(ordered.searchsorted(edge))
        if len(ordered) - start < fewest:
            break
        edges.append(edge)
    return np.array(edges, float)


def round_number(low: float, high: float) -> float:
    """The number from `low` to `high` with the fewest digits."""
    if low <= 0 <= high:
        return 0.0
    largest = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(largest, max(largest - 15, -300), -1):
        for step in (5 * 10.0**power, 10.0**power):
            middle = round((low / 2 + high / 2) / step)
            # `low` may lie a hair above a round number, and the next one up is then the answer.
            for value in (round(middle * step, -power), round((middle + 1) * step, -power)):
                if low <= value <= high:
                    return value
    return high


def round_day(low: float, high: float) -> float:
    """The start of a year, a month or a day, in days since 1970, or else of an hour, a minute or a second."""
    for unit in "YMDhms":
        moment = np.datetime64(math.floor(high * 86_400), "s").astype(f"datetime64[{unit}]")
        if (day := int(moment.astype("datetime64[s]").astype(np.int64)) / 86_400) >= low:
            return day
    return high


def round_hour(low: float, high: float) -> float:
    """A multiple of three hours, or a whole hour, a quarter or a minute."""
    starts = (math.floor(high * parts) / parts for parts in (1 / 3, 1, 4, 60))
    return next((start for start in starts if start >= low), high)

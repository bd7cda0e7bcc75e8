"""Cutting arrays of numbers into intervals."""

import math

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.prepare.relevance import Counts, scaled_entropy
from kutna.stats.distribution import Distribution


def equal_shares(columns: Floats, weights: Floats | None, bins: int) -> Ints:
    """Each value's interval, where each row of `columns` is cut into `bins` parts of about equal weight.

    Equal values stay together, so an interval may be empty. With at most `bins` distinct values, each has its own.
    NaN gets the code `bins`.
    """
    order = np.argsort(columns, axis=1)
    ranked = np.take_along_axis(columns, order, axis=1)
    known = ~np.isnan(ranked)
    mass = known.astype(np.float64) if weights is None else weights[order] * known
    after = np.cumsum(mass, axis=1)
    starts = np.ones_like(known)
    starts[:, 1:] = ranked[:, 1:] != ranked[:, :-1]
    below = np.maximum.accumulate(np.where(starts, after - mass, 0), axis=1)
    through = np.minimum.accumulate(np.where(np.roll(starts, -1, axis=1), after, np.inf)[:, ::-1], axis=1)[:, ::-1]
    codes = _by_middle(below, through, bins)
    few = np.count_nonzero(starts & known, axis=1) <= bins
    codes[few] = np.cumsum(starts[few], axis=1) - 1
    codes[~known] = bins
    np.put_along_axis(codes, order, codes.copy(), axis=1)
    return codes


def _by_middle(below: Floats, through: Floats, bins: int) -> Ints:
    """A run of equal values goes where its middle lies, given the weight below it and up to its end."""
    total = np.maximum(through[..., -1:], 1e-300)
    return np.asarray(np.minimum((below + through) * bins / (2 * total), bins - 1), np.intp)


def width_cuts(spread: Distribution, bins: int) -> list[float]:
    """The cuts between intervals of equal width."""
    if len(spread) < 2:
        return []
    step = spread.most / bins - spread.least / bins
    # Rounding must not move a value that lies on a cut: 3 * 0.1 is more than 0.3, and 3 * 0.3 less than 0.9.
    exact = {round(spread.least + step * number, 12 - _magnitude(step)) for number in range(1, bins)}
    return _shortened(spread, sorted(cut for cut in exact if cut < spread.most))


def frequency_cuts(spread: Distribution, bins: int) -> list[float]:
    """The cuts between intervals with about equally many rows."""
    if len(spread) <= bins:
        return _midway(spread, np.arange(1, len(spread)))
    codes = _by_middle(spread.cumulative - spread.counts, spread.cumulative, bins)
    return _midway(spread, np.flatnonzero(np.diff(codes)) + 1)


def entropy_cuts(values: Floats, classes: Ints, weights: Floats | None) -> list[float]:
    """Cut where the classes separate best, for as long as a cut pays for its description (Fayyad and Irani, 1993)."""
    distinct, places = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return []
    counts = Counts.of(places[None], classes, weights).cells
    # The best cut never lies between two values that hold one and the same class.
    only_class = np.where(np.count_nonzero(counts, axis=1) == 1, counts.argmax(axis=1), np.nan)
    starts = np.flatnonzero(np.diff(only_class, prepend=np.nan) != 0)
    runs = np.add.reduceat(counts, starts)
    found, waiting = [], [(0, len(runs))]
    while waiting:
        low, high = waiting.pop()
        if size := _best_cut(runs[low:high]):
            found.append(low + size)
            waiting += [(low, low + size), (low + size, high)]
    return _midway(Distribution(distinct, counts.sum(axis=1)), starts[sorted(found)])


def _best_cut(counts: Floats) -> int:
    """How many of these lines of class counts lie below the best cut, or 0 if none is worth making."""
    running = np.cumsum(counts, axis=0)
    whole, rows = running[-1], running[-1].sum()
    if len(counts) < 2 or rows <= 1:
        return 0
    remaining = scaled_entropy(running[:-1]) + scaled_entropy(whole - running[:-1])
    best = int(remaining.round(9).argmin())
    parts = np.array([whole, running[best], whole - running[best]])
    classes = np.count_nonzero(parts, axis=1)
    before, below, above = classes * scaled_entropy(parts) / parts.sum(axis=1)
    cost = math.log2(rows - 1) + math.log2(3 ** int(classes[0]) - 2) - (before - below - above)
    return best + 1 if scaled_entropy(whole) - remaining[best] > cost else 0


def _midway(spread: Distribution, firsts: Ints) -> list[float]:
    """A cut just before each of these places among the distinct values."""
    below, above = spread.values[firsts - 1], spread.values[firsts]
    middles = below / 2 + above / 2
    return _shortened(spread, np.where(middles < above, middles, below).tolist())


def _shortened(spread: Distribution, cuts: list[float]) -> list[float]:
    """Each cut with as few digits as leave it near its place, and every value on its side."""
    if not cuts:
        return []
    edges = np.array([spread.least, *cuts, spread.most])
    room = np.diff(edges)
    shortened = []
    for cut, before, after in zip(cuts, room[:-1], room[1:], strict=True):
        side = np.searchsorted(spread.values, cut, side="right")
        coarsest = max(0, 2 - _magnitude(min(before, after) or after))
        options = (round(cut, digits) for digits in range(coarsest, coarsest + 17))
        shortened.append(next((own for own in options if np.searchsorted(spread.values, own, "right") == side), cut))
    return shortened


def _magnitude(value: float) -> int:
    return math.floor(math.log10(min(max(value, 1e-300), 1e300)))

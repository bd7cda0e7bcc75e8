"""Ways in which one column can restate another. Each takes arrays with no gaps."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kutna.core.arrays import Floats, Ints, Mask
from kutna.validate.traps.evidence import correlation, differs_between, ranks

# A column with more values than the label must be all but exact: a mushroom's odour leaves 3% of a guess's errors.
_EXACT = 0.005
_LEAST_AGREEMENT = 0.93
_LEAST_KAPPA = 0.7
# A few percent of slips in the common class weigh heavily on a rare one.
_LEAST_RARE_KAPPA = 0.5
_LEAST_CORRELATION = 0.997
_SPOILED_ROWS = 0.06
# Slips lie halfway into a stretch on average.
_LEAST_DEPTH = 0.33
_SLICES = (0.1, 0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class Match:
    """How a column restates the label.

    `closeness` runs from 0 for no relation to 1. `share` is the part of the rows that fit. `surprise` is minus the
    log of the chance of such a fit. One that is `doubtful` is no copy if other columns reach the closeness `of_peers`.
    """

    how: str
    closeness: float
    holds: bool = False
    share: float = 1.0
    surprise: float = math.inf
    doubtful: bool = False
    of_peers: float = 0.6


def cross_counts(one: Ints, other: Ints) -> Ints:
    width = other.max() + 1
    counts = np.bincount(one * width + other, minlength=(one.max() + 1) * width).reshape(-1, width)
    return counts[counts.any(axis=1)][:, counts.any(axis=0)]


def renamed(counts: Ints) -> Match:
    """Each class, a column of `counts`, has a value of its own."""
    own = counts.argmax(axis=0)
    if len(set(own)) < len(own):
        return Match("renamed", 0)
    share, kappa = _agreement(counts[own], counts.sum(axis=0))
    holds = share >= _LEAST_AGREEMENT and kappa >= _LEAST_RARE_KAPPA
    right = counts.max(axis=0).sum() / counts.sum()
    return Match("renamed", kappa, holds, right, _surprise(counts, kappa), doubtful=len(own) == 2 and share < 0.99)


def finer(counts: Ints) -> Match:
    """Each value, a row of `counts`, belongs to one class."""
    left = _errors_left(counts)
    return Match(
        "finer", 1 - left, left <= _EXACT, counts.max(axis=1).sum() / counts.sum(), _surprise(counts, 1 - left)
    )


def coarser(counts: Ints, ordered: bool) -> Match:
    """Each class has one value. Slips are allowed for if the values are bands of `ordered` classes."""
    match, usual = finer(counts.T), counts.argmax(axis=0)
    banded = ordered and np.count_nonzero(np.diff(usual)) == len(set(usual)) - 1
    holds = match.holds or (banded and match.share >= 0.95 and match.closeness >= _LEAST_KAPPA)
    return Match("coarser", match.closeness, holds, match.share, match.surprise, doubtful=True)


def filled_for_one(filled: Mask, classes: Ints) -> Match:
    """The column has values for one class only, though perhaps not for all its rows."""
    sizes = np.bincount(classes)
    counts = np.bincount(classes[filled], minlength=len(sizes))
    own = counts.argmax()
    purity, base = counts[own] / counts.sum(), sizes[own] / len(classes)
    closeness = (purity - base) / (1 - base) if counts[own] >= sizes[own] / 10 else 0.0
    return Match("filled", closeness, closeness >= 0.95, purity, -counts[own] * math.log(base) * closeness)


def cut(numbers: Floats, classes: Ints, through_the_thick: bool = False) -> Match:
    """The classes are stretches of the number.

    An honest predictor errs near its cuts. A number that was cut into classes is as right there as anywhere. With
    `through_the_thick`, stretches that lie apart do not count: those are the effect of a category.
    """
    order = np.argsort(numbers)
    numbers, classes = numbers[order], classes[order]
    sizes = np.bincount(classes)
    present = np.flatnonzero(sizes)
    places = [np.flatnonzero(classes == each) for each in present]
    turn = np.argsort([each[len(each) // 2] for each in places])
    present, sizes = present[turn], sizes[present[turn]]
    ends = np.append(np.flatnonzero(np.diff(numbers)), len(numbers) - 1)
    leads = (np.cumsum((classes == a).astype(np.int32) - (classes == b)) for a, b in pairwise(present))
    cuts = np.maximum.accumulate([ends[lead[ends].argmax()] + 1 for lead in leads])
    guessed = np.repeat(present, np.diff([0, *cuts, len(numbers)]))
    width = classes.max() + 1
    counts = np.bincount(guessed * width + classes, minlength=width**2).reshape(width, width)[present][:, present]
    _, kappa = _agreement(counts, sizes)
    wrong = guessed != classes
    holds = wrong.sum() <= _EXACT * (len(classes) - sizes.max())
    if not holds and wrong.mean() <= _SPOILED_ROWS and kappa >= _LEAST_KAPPA:
        holds = _are_scattered(numbers, wrong, cuts)
    if holds and through_the_thick:
        holds = not all(_lies_in_a_valley(numbers, cuts, index) for index in range(len(cuts)))
    return Match("cut", kappa, holds, 1 - wrong.mean(), _surprise(counts, kappa), doubtful=len(numbers) < 200)


def rescaled(numbers: Floats, label: Floats) -> Match:
    """The numbers rise or fall with the label, but for a few spoiled rows."""
    mine, theirs = ranks(numbers), ranks(label)
    rough = correlation(mine, theirs)
    if abs(rough) < 0.7:
        return Match("rescaled", abs(rough))
    misses = np.abs((mine if rough > 0 else 1 - mine) - theirs)
    fitting = misses <= np.quantile(misses, 1 - _SPOILED_ROWS)
    # Ranks exaggerate noise where values crowd, so the values are tried too, without extremes that would dominate.
    inner = fitting & (np.abs(theirs - 0.5) < 0.49)
    by_rank, by_value = correlation(mine[fitting], theirs[fitting]), correlation(numbers[inner], label[inner])
    closeness = max(abs(by_rank), abs(by_value) if abs(rough) > 0.9 else 0)
    # Rare large values may be all that varies, and must not be trimmed away as spoiled.
    holds = closeness >= _LEAST_CORRELATION and abs(rough) > 0.85
    how = "rises" if rough > 0 else "falls"
    return Match(how, closeness, holds, abs(rough), 0.75 * len(label), doubtful=closeness < 0.9999, of_peers=0.99)


def _agreement(counts: Ints, sizes: Ints) -> tuple[float, float]:
    """The share on the diagonal, which two classes must both reach, and Cohen's kappa."""
    total, right = sizes.sum(), np.diag(counts)
    chance = counts.sum(axis=1) @ (sizes / total) / total
    share = right.sum() / total
    return min(share, (right / sizes).mean()) if len(sizes) == 2 else share, (share - chance) / (1 - chance)


def _errors_left(counts: Ints) -> float:
    """The errors of guessing each row's commonest column, as a share of those of guessing the commonest of all."""
    total = counts.sum()
    return float((total - counts.max(axis=1).sum()) / (total - counts.sum(axis=0).max()))


def _surprise(counts: Ints, closeness: float) -> float:
    """The information in the columns' totals, less what it takes to give each row its column."""
    sizes = counts.sum(axis=0)
    return float(-closeness * sizes @ np.log(sizes / sizes.sum()) - len(counts) * math.log(len(sizes)))


def _are_scattered(numbers: Floats, wrong: Mask, cuts: Ints) -> bool:
    """Whether the errors fall all over each stretch, as slips do, rather than near its cuts or on a few values."""
    depth = np.zeros(len(numbers))  # From 0 at a cut to 1 as far from any as its stretch allows.
    for start, end in pairwise([0, *cuts, len(numbers)]):
        if start == end:
            continue
        places, errors = ranks(numbers[start:end]), wrong[start:end]
        if differs_between(np.digitize(places, _SLICES), errors[:, None].astype(np.float64))[0] > 3.5:
            return False
        is_first, is_last = start == 0, end == len(numbers)
        depth[start:end] = 1 - places if is_first else places if is_last else 1 - np.abs(2 * places - 1)
    return bool(depth[wrong].sum() >= max(1.5, _LEAST_DEPTH * wrong.sum()))


def _lies_in_a_valley(numbers: Floats, cuts: Ints, index: int) -> bool:
    bounds = [0, *cuts, len(numbers)]
    below, above = (np.unique(numbers[bounds[index + side] : bounds[index + side + 1]]) for side in (0, 1))
    reach = min(len(below), len(above)) // 8
    if not reach:
        return False
    beside = max(below[-reach] - below[-3 * reach], above[3 * reach - 1] - above[reach - 1])
    return bool(above[reach - 1] - below[-reach] > 2.5 * beside)

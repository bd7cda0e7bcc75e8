"""Choosing the rows that a clustering starts from."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.parallel import check_stop
from kutna.stats.proximity import pairwise, targets_for
from kutna.stats.space import Metric

Init = Literal["k-means++", "random"]
_MOST_CANDIDATES = 20_000


def seeder(points: Floats, weights: Floats, k: int, init: Init, metric: Metric, seed: int) -> Callable[[int], Floats]:
    """A function from the number of a restart to its `k` first centres."""
    most = max(_MOST_CANDIDATES, 20 * k)
    chances = weights / weights.sum()
    if init == "k-means++" and len(points) > most:
        # A sample stands for the rows. It favours far ones, so that it holds even a small group that lies apart.
        far = weights * pairwise(points, points[:most].mean(axis=0)[None], metric)[:, 0] ** 2
        chances = (chances + far / far.sum()) / 2 if far.any() else chances

    def draw(restart: int) -> Floats:
        random = np.random.default_rng([seed, restart])
        if init == "random":
            return np.asarray(points[random.choice(len(points), k, replace=False, p=chances)])
        if len(points) <= most:
            return np.asarray(points[spread_out(points, weights, k, metric, random)])
        rows = _drawn(chances, most, random)
        return np.asarray(points[rows[spread_out(points[rows], weights[rows] / chances[rows], k, metric, random)]])

    return draw


def spread_out(points: Floats, weights: Floats, k: int, metric: Metric, random: np.random.Generator) -> Ints:
    """Greedy k-means++: each further row is the best of a few, drawn by their squared distance from those chosen."""
    targets, power = targets_for(points, points, metric), 2 if metric == "euclidean" else 1
    costs, chosen = np.full(len(points), np.inf), np.empty(k, np.int64)
    for index in range(k):
        check_stop()
        candidates = _drawn(weights * costs, 2 + int(np.log(k)), random) if index else _drawn(weights, 1, random)
        outcomes = np.minimum(targets.measure(points[candidates]) ** power, costs)
        best = np.einsum("ij,j->i", outcomes, weights).argmin()
        chosen[index], costs = candidates[best], outcomes[best]
    return chosen


def _drawn(chances: Floats, size: int, random: np.random.Generator) -> Ints:
    ends = np.cumsum(chances)
    return np.asarray(np.searchsorted(ends[:-1], np.sort(random.random(size)) * ends[-1], side="right"))

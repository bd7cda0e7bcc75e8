"""Choosing the rows that a clustering starts from."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from kutna.cluster.cloud import Block, Cloud
from kutna.core.arrays import Floats, Ints
from kutna.core.memory import budget
from kutna.core.parallel import blocks, check_stop
from kutna.core.streaming.passes import Passes, Plan
from kutna.stats.proximity import pairwise, targets_for
from kutna.stats.space import Metric

Init = Literal["k-means++", "random"]
_MOST_CANDIDATES = 20_000


class Seeder:
    """Draws the `k` first centres of each restart. The draws do not depend on how the points are cut into blocks."""

    def __init__(self, cloud: Cloud, passes: Passes[Block], k: int, init: Init, metric: Metric, seed: int) -> None:
        self._passes, self._k, self._init, self._metric, self._seed = passes, k, init, metric, seed
        self._most = max(_MOST_CANDIDATES, 20 * k)
        self._head = cloud.head(self._most)
        self._lottery = None
        if cloud.size > self._most:
            # A sample stands for the rows. It favours far ones, so that it holds even a small group that lies apart.
            self._lottery = _Lottery.of(passes, self._head.points.mean(axis=0) if init == "k-means++" else None, metric)

    def draw(self, restarts: Sequence[int]) -> list[Floats]:
        """As many restarts share a pass as there is room for."""
        waves = blocks(len(restarts), max(1, budget() // (8 * self._head.points.nbytes)))
        return [first for wave in waves for first in self._passes.follow(list(map(self._plan, restarts[wave])))]

    def _plan(self, restart: int) -> Plan[Block, Floats]:
        random, points, weights = np.random.default_rng([self._seed, restart]), self._head.points, self._head.weights
        if self._lottery is not None:
            tickets = random.random(self._k if self._init == "random" else self._most)
            points, weights = map(np.concatenate, (yield partial(self._lottery.winners, np.sort(tickets))))
            if self._init == "random":
                return np.asarray(points[np.argsort(np.argsort(tickets))])
        if self._init == "random":
            return np.asarray(points[random.choice(len(points), self._k, replace=False, p=weights / weights.sum())])
        return np.asarray(points[spread_out(points, weights, self._k, self._metric, random)])


@dataclass(frozen=True)
class _Lottery:
    """A point's chance is `factors` times its weight, and that weight times its squared distance from the `middle`.

    The chances add up to 1. `spans` gives each block's stretch of them, by its start.
    """

    middle: Floats | None
    metric: Metric
    factors: Floats
    spans: dict[int, tuple[float, float]]

    @classmethod
    def of(cls, passes: Passes[Block], middle: Floats | None, metric: Metric) -> "_Lottery":
        blank = cls(middle, metric, np.zeros(2), {})
        sums = passes.total(lambda block: {block.start: np.array([block.weights.sum(), blank._far(block).sum()])})
        weight, far = np.sum(list(sums.values()), axis=0)
        factors = np.array([0.5 / weight, 0.5 / far] if far else [1 / weight, 0.0])
        ends = [0.0, *np.cumsum(np.array(list(sums.values())) @ factors)[:-1], np.inf]
        return cls(middle, metric, factors, dict(zip(sums, itertools.pairwise(ends), strict=True)))

    def winners(self, tickets: Floats, block: Block) -> tuple[list[Floats], list[Floats]]:
        """The block's points that these rising numbers from 0 to 1 draw, and the weight that each then stands for."""
        low, high = self.spans[block.start]
        own = tickets[slice(*np.searchsorted(tickets, [low, high]))] if len(block.points) else tickets[:0]
        chances = self.factors[0] * block.weights + self.factors[1] * self._far(block)
        rows = np.searchsorted(np.cumsum(chances)[:-1], own - low, side="right")
        return [block.points[rows]], [block.weights[rows] / chances[rows]]

    def _far(self, block: Block) -> Floats:
        if (middle := self.middle) is None:
            return np.zeros(len(block.points))
        squares = block.noted("far", lambda: pairwise(block.points, middle[None], self.metric)[:, 0] ** 2)
        return np.asarray(block.weights * squares)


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

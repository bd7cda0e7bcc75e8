"""k-means: Lloyd's iterations, where each block of the points is summarised and the summaries are merged."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from kutna.cluster.cloud import Block, Cloud
from kutna.cluster.clustering import distinct_rows, renumbered
from kutna.cluster.lloyd_step import Scale, Step, Tally
from kutna.cluster.seeding import Init, Seeder
from kutna.core.arrays import Floats, Ints
from kutna.core.parallel import parallel_map
from kutna.core.streaming.passes import Passes, Plan
from kutna.stats.distance_kernels import MANHATTAN, SQUARED
from kutna.stats.proximity import nearest, unit_rows
from kutna.stats.space import Metric
from kutna.stats.weighted import quantile

MeansMetric = Literal["euclidean", "cosine", "manhattan"]

_WORK_A_BLOCK = 2**25
_WORK_WORTH_A_THREAD = 200_000


@dataclass(frozen=True)
class Partition:
    """Centres, none of them without rows, the weight of each one's rows and, unless they are streamed, their `labels`.

    `history` has the centres that each iteration had.
    """

    centres: Floats
    sizes: Floats
    labels: Ints
    inertia: float
    iterations: int
    converged: bool
    history: Floats


def k_means(
    points: Floats | Cloud,
    k: int,
    weights: Floats | None = None,
    *,
    metric: MeansMetric = "euclidean",
    init: Init | Floats = "k-means++",
    restarts: int = 1,
    max_iterations: int = 300,
    tolerance: float = 1e-4,
    seed: int = 0,
    trace: bool = False,
) -> Partition:
    """The best of `restarts` runs. Given centres keep their order; other clusters are numbered from the largest.

    With fewer than `k` distinct points, each is a cluster, and no iteration is run. Weights must be above zero. A cloud
    has its own, and one that is streamed has no medians for `manhattan`.
    """
    everyone = points if isinstance(points, Cloud) else Cloud(points, weights)
    cloud = everyone.directions() if metric == "cosine" else everyone
    rows = _rows_a_block(cloud, k)
    passes = cloud.passes(rows, 4 * cloud.dimensions + 20 * (1 + (restarts if isinstance(init, str) else 1)))
    some = cloud.at(np.arange(0, cloud.size, -(-cloud.size // 1000)), passes)
    lloyd = _Lloyd(cloud, passes.kept, metric, Scale.of(some), max_iterations, tolerance, trace)

    if (few := _all_distinct(passes, some, k)) is not None:
        best = passes.follow([replace(lloyd, max_iterations=0).run(few)])[0]
    elif not isinstance(init, str):
        best = passes.follow([lloyd.run(lloyd.constrained(np.array(init, np.float64, order="C")))])[0]
    else:
        seeder = Seeder(cloud, passes, k, init, "manhattan" if metric == "manhattan" else "euclidean", seed)
        if cloud.streamed:
            runs = passes.follow([lloyd.run(first, n) for n, first in enumerate(seeder.draw(range(restarts)))])
        else:
            # Many blocks keep the threads busy by themselves, and a tiny table does not repay any.
            at_once = None if cloud.size <= 7 * rows and cloud.size * cloud.dimensions * k > _WORK_WORTH_A_THREAD else 1
            runs = parallel_map(
                lambda n: passes.follow([lloyd.run(seeder.draw([n])[0], n)])[0], range(restarts), at_once
            )
        least = min(run.tally.inertia for run in runs)
        best = next(run for run in runs if run.tally.inertia <= least * (1 + 1e-12))
        best = best.only(best.tally.by_size())
    if isinstance(init, str) or metric == "cosine":
        # A tie goes to the lower number, and a row with no direction has taken no part so far.
        passes = passes if cloud is everyone else everyone.passes(rows, math.inf)
        best = replace(best, tally=passes.total(partial(to_nearest, best.centres, metric, not cloud.streamed)))
    return best.partition()


def to_nearest(centres: Floats, metric: Metric, labelled: bool, block: Block) -> Tally:
    labels, found = (side[:, 0] for side in nearest(block.points, centres, metric))
    return Tally.of(block, labels, found ** (1 + (metric == "euclidean")), labelled)


def _rows_a_block(cloud: Cloud, k: int) -> int:
    """A block holds about the same work at any shape, and there is an even number for threads to share."""
    rows = max(_WORK_A_BLOCK // ((cloud.dimensions + 8) * (k + 16)), 1024, 4 * k)
    return cloud.size if cloud.size <= rows else -(-cloud.size // (2 * -(-cloud.size // (2 * rows))))


@dataclass(frozen=True)
class _Distinct:
    """The distinct points as they first come, until there are `enough`."""

    points: Floats
    enough: int

    @classmethod
    def of(cls, points: Floats, enough: int) -> _Distinct:
        return cls(points[distinct_rows(points, enough)[:enough]], enough)

    def merge(self, other: _Distinct) -> _Distinct:
        return self.of(np.concatenate([self.points, other.points]), self.enough)


def _all_distinct(passes: Passes[Block], some: Floats, k: int) -> Floats | None:
    """The distinct points, if there are fewer than k."""
    if len(distinct_rows(some, k)) >= k:
        return None
    found = passes.total(lambda block: _Distinct.of(block.points, k)).points
    return found if len(found) < k else None


@dataclass(frozen=True)
class _Run:
    centres: Floats
    tally: Tally
    iterations: int
    converged: bool
    history: Floats

    def only(self, order: Ints) -> _Run:
        """With these centres, in this order. The tally still has the old numbers."""
        return replace(self, centres=self.centres[order], history=self.history[:, order])

    def partition(self) -> Partition:
        tally, filled = self.tally, np.array(sorted(self.tally.sizes))
        labels = np.concatenate(tally.labels or [np.zeros(0, np.int32)])
        labels = labels if len(filled) == len(self.centres) else renumbered(labels, filled)
        run, sizes = self.only(filled), np.array([tally.sizes[cluster] for cluster in filled])
        return Partition(run.centres, sizes, labels, tally.inertia, run.iterations, run.converged, run.history)


@dataclass(frozen=True)
class _Lloyd:
    cloud: Cloud
    kept: bool
    metric: MeansMetric
    scale: Scale
    max_iterations: int
    tolerance: float
    trace: bool

    def constrained(self, centres: Floats) -> Floats:
        return unit_rows(centres) if self.metric == "cosine" else centres

    def run(self, centres: Floats, number: int = 0) -> Plan[Block, _Run]:
        step = Step.first(number, MANHATTAN if self.metric == "manhattan" else SQUARED, centres, self.scale, self.kept)
        sums, _ = yield step.running_sums
        history, iteration, converged = [centres], 0, not self.max_iterations
        while iteration < self.max_iterations and not converged:
            iteration += 1
            # Each empty cluster gets one of the rows that are farthest from their centres.
            if len(empty := np.flatnonzero(sums[:, -1] == 0)):
                farthest = yield partial(step.farthest, len(empty))
                step = step.forcing(farthest.places, empty)
                sums, _ = yield step.running_sums
            new = yield from self._centres(step, sums)
            converged = not len(empty) and ((new - step.centres) ** 2).sum() <= self.tolerance * self.scale.variance
            if self.kept and (converged or iteration == self.max_iterations):
                new = yield from self._centres(step, (yield step.exact_sums))
            step, before = step.next(new), sums
            sums, moves = yield step.running_sums
            history += [new] * self.trace
            if not moves and np.array_equal(sums, before) and sums[:, -1].all():
                converged = True
                if self.kept:
                    step = step.next((yield from self._centres(step, (yield step.exact_sums))))
        tally = yield partial(step.finish, not self.cloud.streamed)
        return _Run(step.centres, tally, iteration, converged, np.array(history)[: len(history) * self.trace])

    def _centres(self, step: Step, sums: Floats) -> Plan[Block, Floats]:
        """Each cluster's mean or median. An empty one stays where it was."""
        centres, filled = step.centres.copy(), sums[:, -1] > 0
        if self.metric != "manhattan":
            np.divide(sums[:, :-2], sums[:, -2:-1], out=centres, where=(filled & (sums[:, -2] > 0))[:, None])
            return self.constrained(centres)
        labels, whole = np.concatenate((yield step.labels)), self.cloud.head(self.cloud.size)
        members = np.split(np.argsort(labels, kind="stable"), np.cumsum(sums[:-1, -1]).astype(int))
        centres[filled] = parallel_map(partial(_median, whole), [rows for rows in members if len(rows)])
        return centres


def _median(block: Block, rows: Ints) -> Floats:
    columns, weights = np.ascontiguousarray(block.points[rows].T), block.weights[rows]
    if weights.min() == weights.max():
        return np.asarray(np.median(columns, axis=1, overwrite_input=True))
    return np.concatenate([quantile(values, [0.5], weights) for values in columns])

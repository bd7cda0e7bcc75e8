"""k-means on arrays: Lloyd's iterations, where each part of the rows is summarised and the summaries are merged."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import numpy as np

from kutna.cluster import lloyd_kernels as kernels
from kutna.cluster.clustering import by_size, distinct_rows, renumbered
from kutna.cluster.seeding import Init, seeder
from kutna.core.arrays import Array, Floats, Ints
from kutna.core.parallel import blocks, check_stop, parallel_map
from kutna.stats.distance_kernels import MANHATTAN, SQUARED
from kutna.stats.proximity import nearest, unit_rows
from kutna.stats.weighted import quantile

R = TypeVar("R")
MeansMetric = Literal["euclidean", "cosine", "manhattan"]

_WORK_A_PART = 2**25
_WORK_WORTH_A_THREAD = 200_000


@dataclass(frozen=True)
class Partition:
    """Centres, none of them without rows, and each row's nearest. `history` has the centres that each iteration had."""

    centres: Floats
    labels: Ints
    inertia: float
    iterations: int
    converged: bool
    history: Floats


def k_means(
    points: Floats,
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

    With fewer than `k` distinct points, each is a cluster, and no iteration is run. Weights must be above zero.
    """
    weights = np.ones(len(points)) if weights is None else np.array(weights, np.float64)
    rows = _Rows.of(points, weights, metric, k)
    distinct = distinct_rows(rows.points, k)
    if len(distinct) < k:
        best = rows.run(rows.points[distinct], 0, 0, trace)
    elif not isinstance(init, str):
        best = rows.run(rows.constrained(np.array(init, np.float64, order="C")), max_iterations, tolerance, trace)
    else:
        draw = seeder(rows.points, rows.weights, k, init, "manhattan" if metric == "manhattan" else "euclidean", seed)
        # Many parts keep the threads busy by themselves, and a tiny table does not repay any.
        at_once = None if len(rows.parts) < 8 and rows.points.size * k > _WORK_WORTH_A_THREAD else 1
        runs = parallel_map(lambda n: rows.run(draw(n), max_iterations, tolerance, trace), range(restarts), at_once)
        least = min(run.inertia for run in runs)
        best = next(run for run in runs if run.inertia <= least * (1 + 1e-12))
        best = _in_order(best, by_size(best.labels, rows.weights))
    if isinstance(init, str) or metric == "cosine":
        # A tie goes to the lower number, and a row with no direction has taken no part so far.
        labels, found = (side[:, 0] for side in nearest(points, best.centres, metric))
        best = replace(best, labels=labels, inertia=float((weights * found ** (1 + (metric == "euclidean"))).sum()))
    return _in_order(best, np.flatnonzero(np.bincount(best.labels)))


def _in_order(partition: Partition, order: Ints) -> Partition:
    if np.array_equal(order, np.arange(len(partition.centres))):
        return partition
    labels = renumbered(partition.labels, order)
    return replace(partition, centres=partition.centres[order], labels=labels, history=partition.history[:, order])


@dataclass(frozen=True)
class _Rows:
    points: Floats
    weights: Floats
    metric: MeansMetric
    parts: list[slice]
    # A single-precision copy of (points - origin) * scale, which halves the memory that a step has to read.
    rough: Array
    origin: Floats
    scale: float
    # The mean variance of a column, which the tolerance is a share of.
    variance: float

    @classmethod
    def of(cls, points: Floats, weights: Floats, metric: MeansMetric, k: int) -> "_Rows":
        import scipy.linalg  # noqa: F401  The kernels' BLAS must be loaded before its threads can be limited.

        if metric == "cosine" and (directed := points.any(axis=1)).any():
            # Rounding makes the multiples of one row equal.
            points, weights = unit_rows(points[directed]).round(14), weights[directed]
        points, (size, dimensions) = np.require(points, np.float64, ["C", "W"]), points.shape
        # A part holds about the same work at any shape, and there is an even number for threads to share.
        part = max(_WORK_A_PART // ((dimensions + 8) * (k + 16)), 1024, 4 * k)
        parts = blocks(size, size if size <= part else -(-size // (2 * -(-size // (2 * part)))))
        some = points[:: -(-size // 1000)]
        low, origin, high = np.sort(some, axis=0)[[len(some) // 100, len(some) // 2, -1 - len(some) // 100]]
        scale, rough = 1 / (np.abs(some - origin).max() or 1.0), np.empty((size, dimensions + 1), np.float32)
        parallel_map(lambda rows: kernels.roughen(points[rows], origin, scale, rough[rows]), parts)
        # One wild value would make any move look small, and so end the iterations at once.
        variance = np.clip(some, low, high).var(axis=0).mean()
        return cls(points, weights, metric, parts, rough, origin, float(scale), float(variance))

    @property
    def code(self) -> int:
        return MANHATTAN if self.metric == "manhattan" else SQUARED

    def each_part(self, function: Callable[[slice], R]) -> list[R]:
        return parallel_map(function, self.parts)

    def constrained(self, centres: Floats) -> Floats:
        return unit_rows(centres) if self.metric == "cosine" else centres

    def run(self, centres: Floats, max_iterations: int, tolerance: float, trace: bool) -> Partition:
        size = len(self.points)
        bounds = kernels.Bounds(np.full(size, -1, np.int32), np.full(size, np.inf), np.zeros(size))
        sums, _ = self.reassign(bounds, centres, centres)
        history, iteration, converged = [centres], 0, not max_iterations
        while iteration < max_iterations and not converged:
            check_stop()
            iteration += 1
            refilled = self.refill(bounds, centres, sums)
            new = self.centres_of(sums, bounds.labels, centres)
            converged = not refilled and ((new - centres) ** 2).sum() <= tolerance * self.variance
            if converged or iteration == max_iterations:
                new = self.centres_of(self.totals(bounds.labels, len(new)), bounds.labels, centres)
            changes, moves = self.reassign(bounds, new, centres)
            sums, centres = sums + changes, new
            history += [centres] * trace
            if not moves and sums[:, -1].all():
                centres, converged = self.centres_of(self.totals(bounds.labels, len(new)), bounds.labels, new), True
                self.reassign(bounds, centres, new)
        inertia = float((self.weights * self.own_distances(bounds.labels, centres)).sum())
        return Partition(
            centres, bounds.labels, inertia, iteration, converged, np.array(history)[: len(history) * trace]
        )

    def reassign(self, bounds: kernels.Bounds, centres: Floats, before: Floats) -> tuple[Floats, int]:
        """What each cluster gained, and how many rows moved."""
        prepared = kernels.prepared(self.code, centres, before, self.origin, self.scale)

        def summarise(part: slice) -> tuple[Floats, int]:
            changes = np.zeros((len(centres), centres.shape[1] + 2))
            own = kernels.Bounds(*(each[part] for each in bounds))
            return changes, kernels.reassign(
                self.points[part], self.rough[part], self.weights[part], own, prepared, changes
            )

        changes, moves = zip(*self.each_part(summarise), strict=True)
        return sum(changes[1:], changes[0]), sum(moves)

    def centres_of(self, sums: Floats, labels: Ints, before: Floats) -> Floats:
        """Each cluster's mean or median. An empty one stays where it was."""
        centres, filled = before.copy(), sums[:, -1] > 0
        if self.metric != "manhattan":
            np.divide(sums[:, :-2], sums[:, -2:-1], out=centres, where=(filled & (sums[:, -2] > 0))[:, None])
            return self.constrained(centres)
        members = np.split(np.argsort(labels, kind="stable"), np.cumsum(sums[:-1, -1]).astype(int))
        centres[filled] = parallel_map(self.median, [rows for rows in members if len(rows)])
        return centres

    def median(self, rows: Ints) -> Floats:
        columns, weights = np.ascontiguousarray(self.points[rows].T), self.weights[rows]
        if weights.min() == weights.max():
            return np.asarray(np.median(columns, axis=1, overwrite_input=True))
        return np.concatenate([quantile(values, [0.5], weights) for values in columns])

    def refill(self, bounds: kernels.Bounds, centres: Floats, sums: Floats) -> bool:
        """Give each empty cluster one of the rows that are farthest from their centres."""
        empty = np.flatnonzero(sums[:, -1] == 0)
        if len(empty):
            farthest = np.argsort(-self.own_distances(bounds.labels, centres), kind="stable")[: len(empty)]
            bounds.labels[farthest], bounds.upper[farthest], bounds.lower[farthest] = empty, np.inf, 0
            sums[:] = self.totals(bounds.labels, len(centres))
        return bool(len(empty))

    def totals(self, labels: Ints, k: int) -> Floats:
        parts = self.each_part(lambda part: kernels.totals(self.points[part], self.weights[part], labels[part], k))
        return sum(parts[1:], parts[0])

    def own_distances(self, labels: Ints, centres: Floats) -> Floats:
        return np.concatenate(
            self.each_part(lambda part: kernels.own_distances(self.code, self.points[part], labels[part], centres))
        )

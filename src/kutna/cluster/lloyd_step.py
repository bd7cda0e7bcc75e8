"""One assignment of the points to centres, and what k-means asks of each block about it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kutna.cluster import lloyd_kernels as kernels
from kutna.cluster.cloud import Block
from kutna.core.arrays import Array, Floats, Ints
from kutna.core.streaming.parts import added


@dataclass(frozen=True)
class Scale:
    """A step reads a single-precision copy of (points - origin) * factor, which halves the memory that it touches."""

    origin: Floats
    factor: float
    # The mean variance of a column, which the tolerance is a share of.
    variance: float

    @classmethod
    def of(cls, some: Floats) -> Scale:
        import scipy.linalg  # noqa: F401  The kernels' BLAS must be loaded before its threads can be limited.

        low, origin, high = np.sort(some, axis=0)[[len(some) // 100, len(some) // 2, -1 - len(some) // 100]]
        # One wild value would make any move look small, and so end the iterations at once.
        variance = np.clip(some, low, high).var(axis=0).mean()
        return cls(origin, float(1 / (np.abs(some - origin).max() or 1.0)), float(variance))

    def rough(self, points: Floats) -> Array:
        rough = np.empty((len(points), points.shape[1] + 1), np.float32)
        kernels.roughen(points, self.origin, self.factor, rough)
        return rough


@dataclass(frozen=True)
class Tally:
    """The inertia, the weight of each cluster that has rows, as they first occur, and each block's labels if wanted."""

    inertia: float
    sizes: dict[int, float]
    labels: list[Ints]

    @classmethod
    def of(cls, block: Block, labels: Ints, costs: Floats, labelled: bool) -> Tally:
        sizes, met = np.bincount(labels, block.weights), pl.Series(labels).unique(maintain_order=True).to_list()
        inertia = float((block.weights * costs).sum())
        return cls(inertia, dict(zip(met, sizes[met].tolist(), strict=True)), [labels] * labelled)

    def merge(self, other: Tally) -> Tally:
        return Tally(self.inertia + other.inertia, added(self.sizes, other.sizes), self.labels + other.labels)

    def by_size(self) -> Ints:
        return np.array(sorted(self.sizes, key=lambda cluster: -self.sizes[cluster]))


@dataclass(frozen=True)
class Farthest:
    """The `places` of the `wanted` points that are farthest from their centres."""

    places: Ints
    distances: Floats
    wanted: int

    @classmethod
    def of(cls, places: Ints, distances: Floats, wanted: int) -> Farthest:
        order = np.argsort(-distances, kind="stable")[:wanted]
        return cls(places[order], distances[order], wanted)

    def merge(self, other: Farthest) -> Farthest:
        return self.of(np.append(self.places, other.places), np.append(self.distances, other.distances), self.wanted)


@dataclass
class _Assigned:
    """A block after a run's step of this `number`: its bounds, each cluster's sums, and how many rows moved."""

    number: int
    bounds: kernels.Bounds
    sums: Floats
    moves: int = 0


@dataclass(frozen=True)
class Step:
    """Each point goes to the nearest of the `centres`, but for those `forced` into others: their places and clusters.

    A block that is `kept` notes its bounds, and so skips most points in the next step. Any other starts afresh.
    """

    run: int
    number: int
    centres: Floats
    prepared: kernels.Centres
    scale: Scale
    kept: bool
    forced: tuple[Ints, Ints] | None = None

    @classmethod
    def first(cls, run: int, code: int, centres: Floats, scale: Scale, kept: bool) -> Step:
        return cls(run, 0, centres, kernels.prepared(code, centres, centres, scale.origin, scale.factor), scale, kept)

    def next(self, centres: Floats) -> Step:
        prepared = kernels.prepared(self.prepared.code, centres, self.centres, self.scale.origin, self.scale.factor)
        return Step(self.run, self.number + 1, centres, prepared, self.scale, self.kept)

    def forcing(self, places: Ints, clusters: Ints) -> Step:
        return replace(self.next(self.centres), forced=(places, clusters))

    def running_sums(self, block: Block) -> tuple[Floats, int]:
        """As `kernels.totals`, and how many rows are known to have moved."""
        own = self._assigned(block)
        return own.sums.copy(), own.moves

    def exact_sums(self, block: Block) -> Floats:
        return kernels.totals(block.points, block.weights, self._assigned(block).bounds.labels, len(self.centres))

    def labels(self, block: Block) -> list[Ints]:
        return [self._assigned(block).bounds.labels]

    def farthest(self, wanted: int, block: Block) -> Farthest:
        distances = self._costs(block, self._assigned(block).bounds.labels)
        return Farthest.of(block.start + np.arange(len(distances)), distances, wanted)

    def finish(self, labelled: bool, block: Block) -> Tally:
        labels = self._assigned(block).bounds.labels
        block.notes.pop(self.run, None)
        return Tally.of(block, labels, self._costs(block, labels), labelled)

    def _costs(self, block: Block, labels: Ints) -> Floats:
        return kernels.own_distances(self.prepared.code, block.points, labels, self.centres)

    def _assigned(self, block: Block) -> _Assigned:
        own: _Assigned | None = block.notes.get(self.run)
        if own is not None and own.number == self.number:
            return own
        if fresh := own is None or own.number != self.number - 1:
            size, (k, dimensions) = len(block.points), self.centres.shape
            bounds = kernels.Bounds(np.full(size, -1, np.int32), np.full(size, np.inf), np.zeros(size))
            own = _Assigned(self.number, bounds, np.zeros((k, dimensions + 2)))
        assert own is not None
        rough = block.noted("rough", lambda: self.scale.rough(block.points))
        moves = kernels.reassign(block.points, rough, block.weights, own.bounds, self.prepared, own.sums)
        own.number, own.moves = self.number, 0 if fresh else moves
        if self.forced is not None:
            (places, clusters), (labels, upper, lower) = self.forced, own.bounds
            here = block.holds(places)
            rows = places[here] - block.start
            labels[rows], upper[rows], lower[rows] = clusters[here], np.inf, 0
            own.sums = kernels.totals(block.points, block.weights, labels, len(self.centres))
        if self.kept:
            block.notes[self.run] = own
        return own

"""Ways to say how odd a row is. Each works on points whose columns are centred and scaled, with gaps at 0."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kutna.charts.sampling import sample_rows
from kutna.core.arrays import Floats, Ints
from kutna.core.state import Stored
from kutna.stats.proximity import nearest, neighbours

# The search for neighbours then takes time in proportion to the number of rows.
MOST_COMPARED = 20_000


@dataclass(frozen=True)
class Oddness(Stored):
    def scores(self, points: Floats, training: bool) -> Floats:
        """Larger is odder. A `training` row is not compared with itself."""
        raise NotImplementedError

    def deviations(self, points: Floats, training: bool) -> Floats:
        """How far each value lies from what would be usual for its row."""
        return points


@dataclass(frozen=True)
class BeyondLimits(Oddness):
    """How far the oddest value lies outside its column's `low` to `high`."""

    low: Floats
    high: Floats

    def scores(self, points: Floats, training: bool) -> Floats:
        farthest = np.zeros(len(points))
        for values, low, high in zip(points.T, self.low, self.high, strict=True):
            np.maximum(farthest, np.maximum(values - high, low - values), out=farthest)
        return farthest

    def deviations(self, points: Floats, training: bool) -> Floats:
        return np.asarray(points - np.clip(points, self.low, self.high))


@dataclass(frozen=True)
class Remoteness(Oddness):
    """The mean distance to the `k` nearest of the training `points`."""

    points: Floats
    k: int

    @classmethod
    def of(cls, points: Floats, k: int, seed: int) -> Remoteness:
        compared = np.ascontiguousarray(points[sample_rows(len(points), MOST_COMPARED, seed=seed)])
        return Remoteness(compared, min(k, len(compared) - 1))

    def scores(self, points: Floats, training: bool) -> Floats:
        return np.asarray(self._nearest(points, training)[1].mean(axis=1))

    def deviations(self, points: Floats, training: bool) -> Floats:
        found = self._nearest(points, training)[0]
        return np.asarray(points - sum(self.points[own] for own in found.T) / self.k)

    def _nearest(self, points: Floats, training: bool) -> tuple[Ints, Floats]:
        found, distances = nearest(points, self.points, k=self.k + training)
        wanted = np.arange(self.k) + (training & (distances[:, :1] == 0))
        return np.take_along_axis(found, wanted, axis=1), np.take_along_axis(distances, wanted, axis=1)


@dataclass(frozen=True)
class LocalFactor(Remoteness):
    """The local outlier factor (Breunig and others, 2000), from each training point's radius and density."""

    radii: Floats
    densities: Floats

    @classmethod
    def of(cls, points: Floats, k: int, seed: int) -> LocalFactor:
        base = Remoteness.of(points, k, seed)
        found, distances = neighbours(base.points, k=base.k)
        # More than k equal rows would be infinitely dense, and make an outlier of everything near them.
        radii = distances[:, -1]
        radii = np.maximum(radii, radii[radii > 0].min() if radii.any() else 1)
        return cls(base.points, base.k, radii, 1 / np.maximum(distances, radii[found]).mean(axis=1))

    def scores(self, points: Floats, training: bool) -> Floats:
        found, distances = self._nearest(points, training)
        return np.asarray(self.densities[found].mean(axis=1) * np.maximum(distances, self.radii[found]).mean(axis=1))

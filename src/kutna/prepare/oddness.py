"""Ways to say how odd a row is. Each works on points whose columns are centred and scaled, with gaps at 0."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.sampling import sample_rows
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
    """The mean distance to the `k` nearest of the training `points`, which have their `own_scores`."""

    points: Floats
    k: int
    own_scores: Floats

    @classmethod
    def of(cls, points: Floats, k: int, seed: int) -> Remoteness:
        compared = np.ascontiguousarray(points[sample_rows(len(points), MOST_COMPARED, seed=seed)])
        return cls._from_neighbours(compared, *neighbours(compared, k=k))

    @classmethod
    def _from_neighbours(cls, points: Floats, found: Ints, distances: Floats) -> Remoteness:
        return cls(points, found.shape[1], distances.mean(axis=1))

    def scores(self, points: Floats, training: bool) -> Floats:
        if training and np.array_equal(points, self.points):
            return self.own_scores
        return self._score(*self._nearest(points, training))

    def deviations(self, points: Floats, training: bool) -> Floats:
        found = self._nearest(points, training)[0]
        return np.asarray(points - sum(self.points[own] for own in found.T) / self.k)

    def _score(self, found: Ints, distances: Floats) -> Floats:
        return np.asarray(distances.mean(axis=1))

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
    def _from_neighbours(cls, points: Floats, found: Ints, distances: Floats) -> LocalFactor:
        # More than k equal rows would be infinitely dense, and make an outlier of everything near them.
        radii = distances[:, -1]
        radii = np.maximum(radii, radii[radii > 0].min() if radii.any() else 1)
        densities = 1 / np.maximum(distances, radii[found]).mean(axis=1)
        unscored = cls(points, found.shape[1], np.zeros(0), radii, densities)
        return replace(unscored, own_scores=unscored._score(found, distances))

    def _score(self, found: Ints, distances: Floats) -> Floats:
        return np.asarray(self.densities[found].mean(axis=1) * np.maximum(distances, self.radii[found]).mean(axis=1))

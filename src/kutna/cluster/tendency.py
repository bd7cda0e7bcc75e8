"""Whether clusters are groups that the rows really form, or only cuts through one cloud."""

from collections.abc import Sequence

import numpy as np

from kutna.cluster.coordinates import principal_axes
from kutna.cluster.lloyd import k_means
from kutna.cluster.scores import silhouettes
from kutna.core.arrays import Floats, Ints
from kutna.core.parallel import parallel_map
from kutna.stats.proximity import neighbours

# A valley this many standard errors deep is worth testing further.
DEEP = 2.0
_NEIGHBOURS = 8
_CLOUDS_OF_A_SHAPE = 8


def valleys(points: Floats, labels: Ints, weights: Floats) -> Floats:
    """For each cluster, the shallowest dip in density between it and its neighbours, in standard errors.

    On the line between two centres, the rows near the emptiest place are counted against those near the sparser
    centre. One cloud has no such dip, however skewed it is.
    """
    members = [np.flatnonzero(labels == cluster) for cluster in np.unique(labels)]
    centres = np.array([np.average(points[rows], 0, weights[rows]) for rows in members])
    depths, weights = np.full(len(members), np.inf), weights / weights.mean()
    for first, others in enumerate(neighbours(centres, k=_NEIGHBOURS)[0]):
        for second in others:
            rows, line = np.append(members[first], members[second]), centres[second] - centres[first]
            along = (points[rows] - centres[first]) @ line / (line @ line or 1)
            counts = (np.abs(along - np.array([0, 1, 0.35, 0.5, 0.65])[:, None]) < 0.2) @ weights[rows]
            peak, dip = counts[:2].min(), counts[2:].min()
            depth = (peak - dip) / np.sqrt(peak + dip or 1)
            # A short table cannot give large counts, so an empty stretch has to do.
            is_gap = not dip and peak >= max(2, 0.1 * len(points))
            depths[first] = min(depths[first], max(depth, DEEP) if is_gap else depth)
    return depths


def shapeless_silhouettes(points: Floats, k: int, seed: int, stepped: Sequence[Ints] = ()) -> Floats:
    """The silhouettes that k-means reaches in clouds with no groups, which have as many points and the same spread.

    The first row is for normal clouds, and the second for uniform ones. Categories and short scales leave gaps that
    are no sign of groups. If `stepped` holds the coordinates of such columns, a third row is for normal clouds beside
    those columns, each shuffled by itself.
    """
    smooth = np.delete(points, np.concatenate([np.zeros(0, np.intp), *stepped]), axis=1)
    spreads, smooth_spreads = _spreads(points), _spreads(smooth)

    def score(cloud: int) -> float:
        random, kind = np.random.default_rng([seed, cloud]), cloud // _CLOUDS_OF_A_SHAPE
        wanted = smooth_spreads if kind == 2 else spreads
        drawn = (random.uniform if kind == 1 else random.normal)(size=(len(points), len(wanted)))
        drawn *= wanted / drawn.std(axis=0)
        if kind == 2:
            drawn = np.ascontiguousarray(np.hstack([drawn, *(random.permutation(points[:, own]) for own in stepped)]))
        return float(silhouettes(drawn, k_means(drawn, k, restarts=2, seed=seed).labels, np.ones(len(drawn))).mean())

    kinds = 3 if stepped else 2
    return np.reshape(parallel_map(score, range(kinds * _CLOUDS_OF_A_SHAPE)), (kinds, -1))


def _spreads(points: Floats) -> Floats:
    if not points.size:
        return np.zeros(0)
    return np.asarray(((points - points.mean(axis=0)) @ principal_axes(points, min(points.shape))).std(axis=0))


def beats_chance(silhouette: float, shapeless: Floats) -> bool:
    """Whether it lies above every kind of cloud, by more than they vary, or else by a third of the way to 1."""
    means = shapeless.mean(axis=1)
    margins = np.minimum(3 * shapeless.std(axis=1, ddof=1) + 0.01, (1 - means) / 3)
    return bool((silhouette > means + margins).all())

"""How well clusters are separated, and how well two groupings of the same rows agree."""

from dataclasses import dataclass

import numpy as np

from kutna.cluster.membership import Membership
from kutna.core.arrays import Floats, Ints
from kutna.core.sampling import sample
from kutna.stats.proximity import map_distances, pairwise
from kutna.stats.space import Metric


def silhouettes(points: Floats, labels: Ints, weights: Floats, metric: Metric = "euclidean") -> Floats:
    """Rousseeuw's silhouette of each point. It is 0 for a point alone in its cluster, or if there is one cluster."""
    order = np.argsort(labels, kind="stable")
    clusters, starts = np.unique(labels[order], return_index=True)
    if len(clusters) < 2:
        return np.zeros(len(points))
    # Weights below 1 are shares, not repeats: scale them so that the lightest row counts once.
    repeats = weights[order] / min(1.0, weights.min())
    own, sizes = np.searchsorted(clusters, labels), np.add.reduceat(repeats, starts)

    def of_rows(rows: slice, distances: Floats) -> Floats:
        sums = np.add.reduceat(np.multiply(distances, repeats, out=distances), starts, axis=1)
        mine, company = (np.arange(len(sums)), own[rows]), sizes[own[rows]] - 1
        inside = sums[mine] / np.maximum(company, 1e-9)
        sums[mine] = np.inf
        outside = (sums / sizes).min(axis=1)
        return np.where(company > 1e-9, (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-300), 0)

    return np.concatenate(map_distances(of_rows, points, points[order], metric))


@dataclass(frozen=True)
class Separation:
    """`values` are the silhouettes of `rows`, which are all the clustered rows or a sample of them."""

    rows: Ints
    values: Floats
    silhouette: float | None
    davies_bouldin: float | None
    calinski_harabasz: float | None
    inertia: float


def separation(members: Membership, sample_size: int, seed: int = 0) -> Separation:
    """Noise takes no part. With one cluster there is nothing to be separated from, and only an inertia."""
    filled = [cluster for cluster, rows in enumerate(members.rows) if len(rows)]
    k, sizes, metric = len(filled), members.sizes[filled], members.space.metric
    centres, spreads, inertia = np.empty((k, members.points.shape[1])), np.empty(k), 0.0
    for place, cluster in enumerate(filled):
        centres[place] = members.centre(cluster)
        found, weights = members.distances(cluster, centres[place]), members.weights[members.rows[cluster]]
        spreads[place], inertia = np.average(found, weights=weights), inertia + float((weights * found**2).sum())
    rows = np.flatnonzero((members.labels >= 0) & (members.weights > 0))
    rows = rows[sample(len(rows), sample_size, seed)]
    if k < 2:
        return Separation(rows[:0], np.zeros(0), None, None, None, inertia)

    def worst_overlaps(part: slice, apart: Floats) -> Floats:
        overlaps = np.divide(spreads[part, None] + spreads, apart, out=np.zeros_like(apart), where=apart > 0)
        return np.asarray(overlaps.max(axis=1))

    values = silhouettes(members.points[rows], members.labels[rows], members.weights[rows], metric)
    ratio = None
    if metric == "euclidean" and inertia and sizes.sum() > k:
        between = sizes @ pairwise(centres, np.average(centres, 0, sizes)[None])[:, 0] ** 2
        ratio = float(between / (k - 1) / (inertia / (sizes.sum() - k)))
    overlap = float(np.concatenate(map_distances(worst_overlaps, centres, centres, metric)).mean())
    return Separation(rows, values, float(np.average(values, weights=members.weights[rows])), overlap, ratio, inertia)


@dataclass(frozen=True)
class Agreement:
    """The cells of the contingency table of two groupings that are not empty: both codes, from 0, and the rows."""

    first: Ints
    second: Ints
    counts: Floats

    @classmethod
    def of(cls, first: Ints, second: Ints, weights: Floats) -> "Agreement":
        width = int(second.max()) + 1
        cells, places = np.unique(first.astype(np.int64) * width + second, return_inverse=True)
        counts = np.bincount(places, weights)
        return cls(*np.divmod(cells[counts > 0], width), counts[counts > 0])

    @property
    def adjusted_rand(self) -> float:
        """The share of pairs that the groupings treat alike, scaled so that chance gives 0 and equal groupings 1."""
        counts = self.counts / min(1.0, self.counts.min())
        both, first, second, total = (
            float((sizes * (sizes - 1)).sum())
            for sizes in (counts, np.bincount(self.first, counts), np.bincount(self.second, counts), counts.sum())
        )
        chance = first * second / (total or 1)
        room = (first + second) / 2 - chance
        return (both - chance) / room if room > 1e-12 * total else 1.0

    @property
    def mutual_information(self) -> float:
        """As a share of the mean of the two entropies."""
        shares = self.counts / self.counts.sum()
        both, first, second = (
            float(-(parts[parts > 0] * np.log(parts[parts > 0])).sum())
            for parts in (shares, np.bincount(self.first, shares), np.bincount(self.second, shares))
        )
        return max(0.0, 2 - 2 * both / (first + second)) if first + second > 1e-12 else 1.0

    @property
    def purity(self) -> float:
        """The share of rows that are in the commonest second group of their first."""
        most = np.zeros(self.first.max() + 1)
        np.maximum.at(most, self.first, self.counts)
        return float(most.sum() / self.counts.sum())


def in_words(silhouette: float) -> str:
    """Kaufman and Rousseeuw's bands for a mean silhouette."""
    bands = ((0.7, "are well separated"), (0.5, "are fairly well separated"), (0.25, "are weakly separated"))
    return next((words for least, words in bands if silhouette > least), "overlap a good deal")

"""Rows beside the clusters they are in: what descriptions, scores and charts of a clustering are made from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.sampling import sample
from kutna.core.table import Table
from kutna.stats.proximity import pairwise
from kutna.stats.space import Space, SparseSpace, VectorSpace
from kutna.stats.sparse_points import mean_point

CLUSTER = "cluster"
# The cluster of a row that is in none.
NOISE = -1
_MOST_MEDOID_CANDIDATES = 500


@dataclass(frozen=True)
class Membership:
    """`table`'s rows as `points`, with `labels` from 0 up to `clusters`, or `NOISE`. A cluster may be empty.

    If `table` was taken from a streamed one, that is the `source`. A sample is weighted up to the `true_sizes`.
    """

    table: Table
    space: Space
    points: Floats
    labels: Ints
    clusters: int
    source: Table | None = None
    true_sizes: Floats | None = None

    @cached_property
    def weights(self) -> Floats:
        weights = self.table.weights()
        weights = np.ones(len(self.table)) if weights is None else weights
        if self.true_sizes is None:
            return weights
        return np.asarray(weights * (self.true_sizes / np.maximum(self.totals(weights), 1e-300))[self.labels])

    @cached_property
    def sizes(self) -> Floats:
        return self.totals(self.weights) if self.true_sizes is None else self.true_sizes

    @cached_property
    def rows(self) -> list[Ints]:
        """Each cluster's rows, less those of weight zero."""
        labels = np.where(self.weights > 0, self.labels, NOISE)
        order = pl.Series(labels).to_frame("label").select(pl.arg_sort_by("label", maintain_order=True))
        ends = np.cumsum(np.bincount(labels + 1, minlength=self.clusters + 1))
        return np.split(order.to_series().to_numpy(), ends[:-1])[1:]

    def totals(self, values: Floats) -> Floats:
        """The sum of each cluster's values."""
        return np.bincount(self.labels + 1, values, self.clusters + 1)[1:]

    def centre(self, cluster: int) -> Floats:
        """The mean point or, where points cannot be averaged, the one nearest to the rest, judged on a sample."""
        rows = self.rows[cluster]
        if isinstance(self.space, VectorSpace | SparseSpace):
            return mean_point(self.points[rows], self.weights[rows])
        rows = rows[sample(len(rows), _MOST_MEDOID_CANDIDATES)]
        costs = pairwise(self.points[rows], self.points[rows], self.space.metric) @ self.weights[rows]
        return np.asarray(self.points[rows[costs.argmin()]])

    def distances(self, cluster: int, centre: Floats) -> Floats:
        """How far each of a cluster's rows is from a point."""
        return np.asarray(pairwise(centre[None], self.points[self.rows[cluster]], self.space.metric)[0])

    def names(self, rows: Ints | pl.Series) -> pl.Series:
        """What people call these rows: their `id`, or their number in the source, from 1."""
        name = self.table.with_role("id")
        return (self.table.numbers + 1 if name is None else self.table[name]).gather(rows)


def whole(sizes: Floats) -> Floats:
    """Sums of weights, as integers if they all are."""
    return sizes.astype(np.int64) if not (sizes % 1).any() else sizes

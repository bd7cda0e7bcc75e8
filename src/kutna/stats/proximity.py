"""Distances between the points that a `Space` makes: all pairs, block by block, or the nearest ones."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.memory import require_memory
from kutna.core.parallel import blocks, parallel_map
from kutna.core.sampling import sample
from kutna.stats import distance_kernels as kernels
from kutna.stats.space import Metric
from kutna.stats.sparse_points import SparsePoints, SparseTargets

R = TypeVar("R")

_CODES: dict[Metric, int] = {
    "euclidean": kernels.SQUARED,
    "cosine": kernels.SQUARED,
    "manhattan": kernels.MANHATTAN,
    "chebyshev": kernels.CHEBYSHEV,
    "hamming": kernels.HAMMING,
    "jaccard": kernels.JACCARD,
    "gower": kernels.GOWER,
    "dtw": kernels.DTW,
}
_MINKOWSKI: dict[Metric, float] = {"euclidean": 2, "cosine": 2, "manhattan": 1, "chebyshev": np.inf}
_TILE = 256
_ROWS_TO_SPOT_COPIES = 2000
_CELLS_A_BLOCK = 2**20


def pairwise(a: Floats, b: Floats, metric: Metric = "euclidean") -> Floats:
    """The matrix of distances from each of `a` to each of `b`. One that would not fit is refused."""
    require_memory(8 * len(a) * len(b), f"The distances between {len(a):,} and {len(b):,} rows", "Use fewer rows")
    targets, out = targets_for(a, b, metric), np.empty((len(a), len(b)))
    parallel_map(lambda rows: targets.measure(a[rows], out[rows]), targets.blocks(len(a)))
    return out


def map_distances(function: Callable[[slice, Floats], R], a: Floats, b: Floats, metric: Metric) -> list[R]:
    """`function(rows, distances)` for each block of rows of that matrix, in order, without ever holding all of it."""
    targets = targets_for(a, b, metric)
    return parallel_map(lambda rows: function(rows, targets.measure(a[rows])), targets.blocks(len(a)))


def nearest(queries: Floats, points: Floats, metric: Metric = "euclidean", k: int = 1) -> tuple[Ints, Floats]:
    """The indices and distances of each query's `k` nearest points, nearest first. `k` is at most all of them."""
    k = min(k, len(points))
    require_memory(16 * len(queries) * k, f"The {k:,} nearest neighbours of {len(queries):,} rows", "Ask for fewer")
    indices, distances = np.zeros((len(queries), k), np.int64), np.full((len(queries), k), np.inf)
    if k:
        kept = (
            _first_copies(points, k) if len(queries) > _ROWS_TO_SPOT_COPIES and isinstance(points, np.ndarray) else None
        )
        points = points if kept is None else points[kept]
        targets = targets_for(queries, points, metric)
        size = 4096 if isinstance(targets, Targets) and targets.tree else max(256, _CELLS_A_BLOCK // len(points) // 8)
        parallel_map(
            lambda rows: targets.search(queries[rows], indices[rows], distances[rows]), blocks(len(queries), size)
        )
        indices = indices if kept is None else kept[indices]
    return indices, distances


def _first_copies(points: Floats, k: int) -> Ints | None:
    """If a sample shows repeated points, the places of the first `k` copies of each, as no query needs more.

    A search tree cannot split copies, and would compare a query with every one.
    """
    if len(points) <= _ROWS_TO_SPOT_COPIES or not points.shape[1]:
        return None
    some = pl.DataFrame(points[sample(len(points), _ROWS_TO_SPOT_COPIES)], orient="row")
    if some.n_unique() > 0.99 * len(some):
        return None
    frame = pl.DataFrame(points, orient="row")
    return np.flatnonzero(frame.select(pl.int_range(pl.len()).over(frame.columns) < k).to_series().to_numpy())


def neighbours(points: Floats, metric: Metric = "euclidean", k: int = 1) -> tuple[Ints, Floats]:
    """`nearest` among the other points: a point is not its own neighbour, though a copy of it is."""
    indices, distances = nearest(points, points, metric, k + 1)
    own = indices == np.arange(len(points))[:, None]
    own[:, -1:] |= ~own.any(axis=1, keepdims=True)
    shape = len(points), max(indices.shape[1] - 1, 0)
    return indices[~own].reshape(shape), distances[~own].reshape(shape)


def targets_for(queries: Floats, points: Floats, metric: Metric) -> "Targets | SparseTargets":
    """The points laid out for such queries. Either may be `SparsePoints`, where the metric allows."""
    sparse = isinstance(queries, SparsePoints) or isinstance(points, SparsePoints)
    return SparseTargets(points, metric) if sparse else Targets(points, metric)


def unit_rows(points: Floats) -> Floats:
    """Each row at length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
    return np.asarray(points / np.where(lengths > 0, lengths, 1)[:, None])


class Targets:
    """Points laid out to be measured against many times.

    A kernel of another module can call `distances_to` with `code` and rows of `prepared`, and `finish` what it gives.
    """

    def __init__(self, points: Floats, metric: Metric) -> None:
        self.metric, self.code = metric, _CODES.get(metric)
        self.prepared = self.prepare(points)

    def prepare(self, points: Floats) -> Floats:
        """The points as the kernels take them."""
        if self.metric == "cosine":
            # Between unit vectors it is half the squared distance. Zero rows get an axis of their own, so are 1 away.
            return np.column_stack([unit_rows(np.ascontiguousarray(points)), ~points.any(axis=1)])
        if self.metric == "dtw" and (empty := np.isnan(points).all(axis=1, keepdims=True)).any():
            # A series with no values counts as a single zero.
            points = np.where(empty & (np.arange(points.shape[1]) == 0), 0, points)
        return np.require(points, np.float64, ["C", "W"])

    def finish(self, raw: Floats) -> Floats:
        """Turn the kernels' values into distances, in place. Their order stays the same."""
        if self.metric == "euclidean":
            np.sqrt(raw, out=raw)
        elif self.metric == "cosine":
            raw /= 2
        return raw

    def blocks(self, queries: int) -> list[slice]:
        return blocks(queries, max(8, _CELLS_A_BLOCK // max(len(self.prepared), 64)))

    def measure(self, queries: Floats, out: Floats | None = None) -> Floats:
        """Queries by points."""
        out = np.empty((len(queries), len(self.prepared))) if out is None else out
        if self.code is None:
            from rapidfuzz.distance import Levenshtein
            from rapidfuzz.process import cdist

            out[:] = cdist(_texts(queries), self._texts, scorer=Levenshtein.distance)
            return out
        queries, tiles = self._aligned(queries)
        kernels.fill_distances(self.code, queries, tiles, out)
        return self.finish(out)

    def search(self, queries: Floats, indices: Ints, distances: Floats) -> None:
        """Fill in the nearest points, as many as the two arrays have columns."""
        k = indices.shape[1]
        if self.code is None:
            for rows in self.blocks(len(queries)):
                found = self.measure(queries[rows])
                indices[rows] = np.argsort(found, axis=1, kind="stable")[:, :k]
                distances[rows] = np.take_along_axis(found, indices[rows], axis=1)
        elif self.tree:
            found, indices[:] = self.tree.query(self.prepare(queries), range(1, k + 1), p=_MINKOWSKI[self.metric])
            distances[:] = found**2 / 2 if self.metric == "cosine" else found
        else:
            queries, tiles = self._aligned(queries)
            kernels.fill_nearest(self.code, queries, tiles, len(self.prepared), indices, distances)
            self.finish(distances)

    @cached_property
    def tree(self) -> Any:
        """A k-d tree, if there are enough points for their dimensions that it beats measuring them all."""
        size, dimensions = self.prepared.shape
        if self.metric not in _MINKOWSKI or not dimensions or size < 500 * 2 ** min(dimensions, 40):
            return None
        from scipy.spatial import KDTree

        return KDTree(self.prepared, leafsize=24, balanced_tree=False)

    def _aligned(self, queries: Floats) -> tuple[Floats, Floats]:
        """The queries and the tiles. Where they spell texts of different lengths, the shorter are padded."""
        queries, tiles = self.prepare(queries), self.tiles
        extra = queries.shape[1] - tiles.shape[1]
        if extra > 0:
            return queries, np.pad(tiles, ((0, 0), (0, extra), (0, 0)))
        return np.pad(queries, ((0, 0), (0, -extra))) if extra else queries, tiles

    @cached_property
    def tiles(self) -> Floats:
        """The points in groups that fit the cache, each stored column by column."""
        size, dimensions = self.prepared.shape
        tiles = np.zeros((-(-size // _TILE), dimensions, min(size, _TILE)))
        for tile, rows in zip(tiles, blocks(size, _TILE), strict=True):
            tile[:, : rows.stop - rows.start] = self.prepared[rows].T
        return tiles

    @cached_property
    def _texts(self) -> list[str]:
        return _texts(self.prepared)


def _texts(points: Floats) -> list[str]:
    return list(points.astype(np.uint32, order="C").view(f"U{points.shape[1]}").ravel().tolist())

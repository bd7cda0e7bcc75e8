"""Points that are mostly zeros, such as documents, and the Euclidean and cosine distances between them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.parallel import blocks
from kutna.core.state import Stored
from kutna.core.vectors import Sparse, sparse_matrix

SPARSE_METRICS = ("euclidean", "cosine")
_CELLS_A_BLOCK = 2**21


@dataclass(frozen=True)
class SparsePoints(Stored):
    """A CSR matrix that can be counted, indexed by rows and saved as an array of points can."""

    values: Floats
    indices: Ints
    starts: Ints
    width: int

    @classmethod
    def of(cls, matrix: Sparse) -> SparsePoints:
        return cls(matrix.data, matrix.indices, matrix.indptr, int(matrix.shape[1]))

    @cached_property
    def matrix(self) -> Sparse:
        matrix = sparse_matrix(self.values, self.indices, self.starts, self.width)
        matrix.check_format()  # The arrays may come from a file.
        return matrix

    @cached_property
    def squares(self) -> Floats:
        """Each point's squared length."""
        return np.asarray(sparse_matrix(self.values**2, self.indices, self.starts, self.width) @ np.ones(self.width))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rows: slice | Ints) -> SparsePoints:
        return SparsePoints.of(self.matrix[rows])

    def fingerprints(self) -> Floats:
        """A number for each point, which only equal points share."""
        return np.asarray(self.matrix @ np.random.default_rng(0).random(self.width))


class SparseTargets:
    """What `Targets` is to arrays, for when the points or the queries are sparse. The other may be an array."""

    def __init__(self, points: Any, metric: str) -> None:
        self.metric, self.squares = metric, _squares(points)
        self.columns = points.matrix.T.tocsr() if isinstance(points, SparsePoints) else np.ascontiguousarray(points.T)

    def blocks(self, queries: int) -> list[slice]:
        return blocks(queries, max(8, _CELLS_A_BLOCK // max(len(self.squares), 256)))

    def measure(self, queries: Any, out: Floats | None = None) -> Floats:
        """Queries by points."""
        products = (queries.matrix if isinstance(queries, SparsePoints) else queries) @ self.columns
        products, own = products if isinstance(products, np.ndarray) else products.toarray(), _squares(queries)[:, None]
        if self.metric == "cosine":
            # As between arrays, a point of zeros is 1 away from any but its like.
            found = 1 - products / np.sqrt(np.where(own > 0, own, 1)) / np.sqrt(
                np.where(self.squares > 0, self.squares, 1)
            )
            found[np.ix_(own[:, 0] == 0, self.squares == 0)] = 0
        else:
            found = own + self.squares - 2 * products
        # Rounding leaves equal points a hair apart.
        found[found < 1e-14 * (1 if self.metric == "cosine" else own)] = 0
        return np.asarray((np.sqrt if self.metric == "euclidean" else np.positive)(found, out=out))

    def search(self, queries: Any, indices: Ints, distances: Floats) -> None:
        """Fill in the nearest points, as many as the two arrays have columns. In a tie the earlier comes first."""
        k = indices.shape[1]
        for part in self.blocks(len(queries)):
            found = self.measure(queries[part])
            rows, near = np.nonzero(found <= np.partition(found, k - 1)[:, k - 1 : k])
            firsts = np.searchsorted(rows, np.arange(len(found)))
            indices[part] = near[np.lexsort((found[rows, near], rows))[firsts[:, None] + np.arange(k)]]
            distances[part] = np.take_along_axis(found, indices[part], axis=1)


def mean_point(points: Any, weights: Floats) -> Floats:
    """The weighted mean of sparse points or of an array's rows."""
    if isinstance(points, SparsePoints):
        return np.asarray(weights @ points.matrix / weights.sum())
    return np.asarray(np.average(points, axis=0, weights=weights))


def _squares(points: Any) -> Floats:
    return points.squares if isinstance(points, SparsePoints) else np.asarray(np.einsum("ij,ij->i", points, points))

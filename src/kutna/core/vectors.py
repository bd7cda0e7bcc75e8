"""The `vector` type: a column of index and value lists, and its way to and from a SciPy sparse matrix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from kutna.core.arrays import Ints
from kutna.core.state import Stored
from kutna.core.table import Table

# A `scipy.sparse` array, which has no type stubs. Unless said otherwise it is CSR, with each row's indices in order.
Sparse = Any


def flatten(lists: pl.Series) -> tuple[pl.Series, Ints]:
    """All the lists' items end to end, and where each list starts and the last one ends. A missing list is empty."""
    starts = np.zeros(len(lists) + 1, np.int64)
    np.cumsum(lists.list.len().fill_null(0).to_numpy(), out=starts[1:])
    return lists.explode(empty_as_null=False, keep_nulls=False), starts


def as_lists(items: pl.Series, starts: Ints) -> pl.Series:
    """The reverse of `flatten`."""
    if len(starts) == 1:
        return items.implode().clear()
    offsets, lengths = pl.lit(pl.Series(starts[:-1])), pl.lit(pl.Series(np.diff(starts)))
    return pl.select(pl.lit(items.implode()).list.slice(offsets, lengths)).to_series()


def sparse_matrix(values: Any, indices: Ints, starts: Ints, width: int) -> Sparse:
    """A matrix on these arrays. Indices are 32 bits wide where they can be, as the solvers ask."""
    from scipy.sparse import csr_array

    starts = starts.astype(np.int32 if starts[-1] < 2**31 else np.int64, copy=False)
    return csr_array((values, indices.astype(starts.dtype, copy=False), starts), shape=(len(starts) - 1, width))


def as_column(matrix: Sparse) -> pl.Series:
    """The rows of a matrix, stored as a vector column is."""
    indices, values = pl.Series(matrix.indices, dtype=pl.Int32), pl.Series(matrix.data, dtype=pl.Float64)
    return pl.DataFrame(
        {"index": as_lists(indices, matrix.indptr), "value": as_lists(values, matrix.indptr)}
    ).to_struct()


@dataclass(frozen=True)
class Vector(Stored):
    """A vector column, with the terms that it had in training."""

    name: str
    terms: tuple[str, ...]

    @classmethod
    def of(cls, table: Table, name: str) -> Vector:
        return cls(name, table.columns[name].terms)

    @cached_property
    def places(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self.terms)}

    def matrix(self, table: Table) -> Sparse:
        """Rows by terms. It shares the column's memory, and so is read-only. A missing vector is all zeros."""
        indices, values = table[table.find(self.name, ["vector"])].struct.unnest()
        indices, starts = flatten(indices)
        given = table.columns[self.name].terms
        matrix = sparse_matrix(flatten(values)[0].to_numpy(), indices.to_numpy(), starts, len(given))
        if given == self.terms:
            return matrix
        # Rows that were vectorised apart from the training rows have other terms.
        places = np.array([self.places.get(term, -1) for term in given], np.int64)
        known = places >= 0
        moves = sparse_matrix(np.ones(known.sum()), places[known], np.append(0, known.cumsum()), len(self.terms))
        return (matrix @ moves).sorted_indices()


def vectors_in(table: Table, names: Sequence[str] | None = None) -> tuple[Vector, ...]:
    """The vector columns among these, or among the features."""
    names = table.pick() if names is None else names
    return tuple(Vector.of(table, name) for name in names if table.columns[name].type == "vector")


def with_vector(table: Table, name: str, matrix: Sparse, terms: Sequence[str]) -> Table:
    """Put the rows of a matrix in the place of a column."""
    return table.with_columns({name: as_column(matrix)}).with_terms(name, terms)

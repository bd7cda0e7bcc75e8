"""The `vector` type: a column of index and value lists, and its way to and from a SciPy sparse matrix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.errors import KutnaError
from kutna.core.state import Stored
from kutna.core.table import Table

# A `scipy.sparse` array, which has no type stubs. Unless said otherwise it is CSR, with each row's indices in order.
Sparse = Any
_TURNED: WeakKeyDictionary[Table, dict[str, tuple[dict[str, int], Sparse]]] = WeakKeyDictionary()


def flatten(lists: pl.Series) -> tuple[pl.Series, Ints]:
    """All the lists' items end to end, and where each list starts and the last one ends. A missing list is empty."""
    lengths, starts = lists.list.len(), np.zeros(len(lists) + 1, np.int64)
    np.cumsum((lengths.fill_null(0) if lengths.has_nulls() else lengths).to_numpy(), out=starts[1:])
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
    """A vector column, with the terms that it had in training. It is `alone` if the table has no other feature."""

    name: str
    terms: tuple[str, ...]
    alone: bool = True

    @classmethod
    def of(cls, table: Table, name: str) -> Vector:
        return cls(name, table.columns[name].terms, table.pick() == [name])

    @cached_property
    def names(self) -> list[str]:
        """What results call each term: `great`, or `review[great]` where it could be taken for another feature."""
        return list(self.terms) if self.alone else [f"{self.name}[{term}]" for term in self.terms]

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


def side_by_side(dense: Floats, vectors: Sequence[Vector], table: Table) -> Sparse:
    """One matrix of an array's columns and then the vectors' terms. A lone vector is not copied."""
    from scipy.sparse import csr_array, hstack

    parts = [csr_array(dense)] * bool(dense.shape[1]) + [vector.matrix(table) for vector in vectors]
    return hstack(parts, format="csr") if len(parts) > 1 else parts[0]


def term_values(table: Table, name: str, term: str) -> Floats:
    """One term's value in each row. The column is turned over once, for all the terms that will be asked for."""
    turned = _TURNED.setdefault(table, {})
    if name not in turned:
        vector = Vector.of(table, table.find(name, ["vector"]))
        turned[name] = vector.places, vector.matrix(table).tocsc()
    (places, matrix), values = turned[name], np.zeros(len(table))
    if (place := places.get(term)) is not None:
        own = slice(matrix.indptr[place], matrix.indptr[place + 1])
        values[matrix.indices[own]] = matrix.data[own]
    return values


def with_vector(table: Table, name: str, matrix: Sparse, terms: Sequence[str]) -> Table:
    """Put the rows of a matrix in the place of a column."""
    return table.with_columns({name: as_column(matrix)}).with_terms(name, terms)


def self_contained(table: Table) -> pl.DataFrame:
    """The frame with each vector's indices turned into its terms, so that a file can hold it."""
    frame = table.frame
    for vector in vectors_in(table, list(table.columns)):
        indices, values = table[vector.name].struct.unnest()
        flat, starts = flatten(indices)
        terms = as_lists(pl.Series(vector.terms, dtype=pl.String).gather(flat), starts)
        terms = terms.cast(pl.List(pl.Enum(vector.terms)))
        frame = frame.with_columns(pl.DataFrame({"term": terms, "value": values}).to_struct(vector.name))
    return frame


def terms_inside(dtype: pl.DataType) -> list[str] | None:
    """The terms of a column that `self_contained` gave. `None` for any other column."""
    match dtype.to_schema() if isinstance(dtype, pl.Struct) else None:
        case {"term": pl.List(inner=pl.Enum() as terms), **others} if others == {"value": pl.List(pl.Float64)}:
            return terms.categories.to_list()
    return None


def with_indices(table: Table) -> Table:
    """The reverse of `self_contained`."""
    for name, column in table.columns.items():
        if column.type == "vector" and (terms := terms_inside(table[name].dtype)) is not None:
            (flat, starts), (values, ends) = (flatten(table[name].struct.field(part)) for part in ("term", "value"))
            if flat.has_nulls() or values.has_nulls() or not values.is_finite().all() or (starts != ends).any():
                raise KutnaError(f"The vectors of {name!r} are damaged: each term needs one number. Write them again.")
            matrix = sparse_matrix(values.to_numpy(), flat.to_physical().to_numpy(), starts, len(terms)).copy()
            matrix.sum_duplicates()
            table = with_vector(table, name, matrix, terms)
    return table

"""The rows at a source or a reshape, and the ids that they give every row below."""

from __future__ import annotations

import copy
import hashlib
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from kutna.core.arrays import Ints
from kutna.core.table import ROW, Table

if TYPE_CHECKING:
    from kutna.core.lineage import Lineage

_FINGERPRINT_ROWS = 200


class Raw:
    """The rows at a source or a reshape. A row's id is its source's fingerprint plus its number there.

    `copies` is given when a reshape's rows are copies of its inputs' rows, as in `append`: it holds each row's
    position among the inputs' raw rows, laid end to end.
    """

    # For only some rows of a streamed source: the number that each has there.
    _numbers: Ints | range | None = None

    def __init__(self, table: Table, inputs: tuple[Lineage, ...] = (), copies: pl.Series | None = None) -> None:
        self.inputs, self._copies = inputs, copies
        self.origins = frozenset(column.origin for column in table.columns.values())
        self._rows = self._numbered(table)

    @classmethod
    def within(cls, source: int, table: Table, numbers: Ints | range, inputs: tuple[Lineage, ...] = ()) -> Raw:
        """Some rows of the streamed source that has this fingerprint, which keep their ids."""
        raw = cls(table, inputs)
        raw._numbers, raw.fingerprint = numbers, source
        return raw

    @property
    def table(self) -> Table:
        # Made on demand: holding it would be a cycle, which keeps the rows in memory until Python's collector runs.
        table = copy.copy(self._rows)
        table.raw = self
        return table

    @property
    def is_excerpt(self) -> bool:
        return self._numbers is not None

    def rows_at(self, positions: pl.Series) -> Table:
        whole = self.table
        return whole if positions.equals(whole.positions) else whole.take(positions)

    def numbers_at(self, positions: pl.Series) -> pl.Series:
        """Each row's place in its source, counted from 0."""
        if isinstance(self._numbers, np.ndarray):
            return pl.Series(self._numbers).gather(positions)
        return positions.cast(pl.Int64) + (self._numbers.start if self._numbers else 0)

    def ids_at(self, positions: Ints) -> Ints:
        if self._copies is not None or "ids" in vars(self):
            return self.ids.take(positions)
        return (self.numbers_at(pl.Series(positions)) + self.fingerprint).to_numpy()

    @cached_property
    def ids(self) -> Ints:
        """Each row's id: its source and its position there."""
        own = (self.numbers_at(pl.int_range(len(self._rows), eager=True)) + self.fingerprint).to_numpy()
        if self._copies is None:
            return own
        inherited = pl.Series(np.concatenate([lineage.raw.ids for lineage in self.inputs])).gather(self._copies)
        return inherited.fill_null(pl.Series(own)).to_numpy()

    @cached_property
    def sources(self) -> frozenset[int]:
        """The sources that the ids come from."""
        if self._copies is None:
            return frozenset([self.fingerprint])
        return frozenset().union(*(lineage.raw.sources for lineage in self.inputs))

    @cached_property
    def ancestry(self) -> frozenset[int]:
        """Every source that went into these rows."""
        return self.sources.union(*(lineage.ancestry for lineage in self.inputs))

    def comes_from(self, other: Raw) -> bool:
        return self is other or any(lineage.raw.comes_from(other) for lineage in self.inputs)

    @cached_property
    def fingerprint(self) -> int:
        frame = self._rows.frame
        return fingerprint_of(frame.gather_every(fingerprint_stride(frame.height)), frame.height)

    def _numbered(self, table: Table) -> Table:
        numbers = pl.int_range(len(table), dtype=pl.UInt32, eager=True).alias(ROW)
        return Table(table.frame.hstack([numbers]), known=table.columns)


def ids_of(table: Table) -> Ints:
    """The ids of all but the synthetic rows."""
    assert table.raw is not None
    return table.raw.ids_at(table.positions.drop_nulls().to_numpy())


def fingerprint_stride(rows: int) -> int:
    return max(1, rows // _FINGERPRINT_ROWS)


def fingerprint_of(sample: pl.DataFrame, rows: int) -> int:
    """A source's content as one number. `sample` holds the first of its rows, and one at each stride from there."""
    # Values are compared as text, so a file read twice with other types or roles is still one source. Taking
    # near-copies for one source errs on the safe side, which lets a sample of the rows stand for all.
    digest = hashlib.blake2b(repr((rows, _spelled(sample))).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 2


def _spelled(frame: pl.DataFrame) -> list[object]:
    """All the values, with one spelling for 2, 2.0 and "2"."""
    plain = [values.cast(pl.String) for values in frame if not values.dtype.is_nested()]
    text = pl.concat([pl.Series(dtype=pl.String), *plain], rechunk=True)
    numbers = text.cast(pl.Float64, strict=False)
    nested = [values.to_list() for values in frame if values.dtype.is_nested()]
    return [numbers.cast(pl.String).fill_null(text).to_list(), nested]

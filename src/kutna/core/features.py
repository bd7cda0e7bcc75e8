"""Features as numbers: the one conversion from a table to the arrays that algorithms work on."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.columns import CATEGORICAL, NUMERIC, TEMPORAL, ColumnType, levels_of
from kutna.core.errors import KutnaError
from kutna.core.parallel import map_columns
from kutna.core.state import Stored
from kutna.core.streaming.parts import added
from kutna.core.streaming.passes import glimpse, total_of
from kutna.core.table import Table
from kutna.core.vectors import Vector, term_values, vectors_in
from kutna.core.words import cell, number, quoted

USABLE: tuple[ColumnType, ...] = (*NUMERIC, *CATEGORICAL, *TEMPORAL)
WITH_VECTORS: tuple[ColumnType, ...] = (*USABLE, "vector")
MOST_LEVELS_ON_PARTS = 1_000_000
_REMEDIES = {
    "text": "To use text, vectorize it first.",
    "tokens": "To use text, vectorize it first.",
    "vector": "To use a vector, turn it into a few columns with topics.",
}
_MICROSECONDS_A_DAY = 86_400e6
_NANOSECONDS_AN_HOUR = 3_600e9


def codes(values: pl.Series, levels: Sequence[str]) -> pl.Series:
    """Each value's place in `levels`, or null if it is missing or not there."""
    return values.cast(pl.String).cast(pl.Enum(levels), strict=False).to_physical()


def as_numbers(values: pl.Series) -> pl.Series:
    """Numbers as they are, dates as days since 1970, times as hours."""
    if values.dtype == pl.Datetime:
        return values.dt.epoch("us") / _MICROSECONDS_A_DAY
    if values.dtype == pl.Time:
        return values.to_physical() / _NANOSECONDS_AN_HOUR
    return values.to_physical().cast(pl.Float64)


def as_floats(values: pl.Series) -> Floats:
    """`as_numbers` as an array with NaN for a gap. On wide tables this is far quicker than a query for each column."""
    return (values if values.dtype.is_numeric() else as_numbers(values)).to_numpy().astype(np.float64, copy=False)


@dataclass
class Levels:
    """A column's categories, each with the weight of its rows if those were counted."""

    name: str
    storage: pl.DataType
    sizes: dict[str, float]
    merged: bool = False

    @classmethod
    def of(cls, values: pl.Series) -> Levels:
        return cls(values.name, values.dtype, dict.fromkeys(levels_of(values), 0.0))

    def merge(self, other: Levels) -> Levels:
        self.merged, self.sizes = True, added(self.sizes, other.sizes)
        if len(self.sizes) > MOST_LEVELS_ON_PARTS:
            raise KutnaError(
                f"Column {self.name!r} has more than {MOST_LEVELS_ON_PARTS:,} different values, which is the limit in "
                "a table larger than memory. If it is an id, give it that role; otherwise leave it out."
            )
        return self

    @property
    def ordered(self) -> tuple[str, ...]:
        storage = self.storage if self.storage == pl.Enum else pl.String
        return tuple(levels_of(pl.Series(list(self.sizes), dtype=storage)) if self.merged else self.sizes)


@dataclass(frozen=True)
class Feature(Stored):
    """One column as a number: its value, or the code of its category among `levels`."""

    name: str
    type: ColumnType
    levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, table: Table, name: str) -> Feature:
        dtype, type = glimpse(table)[name].dtype, table.columns[name].type
        if isinstance(dtype, pl.Enum):
            return cls(name, type, tuple(dtype.categories))
        return cls(name, type, total_of(table, lambda part: Levels.of(part[name])).ordered if type == "nominal" else ())

    @property
    def source(self) -> str:
        """The table's column that it is read from."""
        return self.name

    def values(self, table: Table) -> Floats:
        """Read-only. NaN stands for a missing or infinite value, and for a category that training did not see."""
        values = self.unchecked(table)
        if self.type == "real" and (infinite := np.isinf(values)).any():
            return np.where(infinite, np.nan, values)
        return values

    def unchecked(self, table: Table) -> Floats:
        """`values` with any infinities left in, which saves a pass for a caller that looks for gaps anyway."""
        column = table[self.name]
        return (
            codes(column, self.levels).to_numpy().astype(np.float64) if self.type in CATEGORICAL else as_floats(column)
        )

    def sizes(self, table: Table, weights: Floats | None) -> Floats:
        """The weight of the rows at each level."""
        places = np.nan_to_num(self.values(table), nan=len(self.levels)).astype(np.intp)
        return np.bincount(places, weights, len(self.levels))[: len(self.levels)]

    def spell(self, value: float, digits: int = 4) -> str:
        """A number from `values` in the column's own terms."""
        if self.type in CATEGORICAL:
            return self.levels[int(value)]
        if self.type == "time":
            return cell(pl.Series([round(value * 3600) * 10**9]).cast(pl.Time)[0])
        if self.type in TEMPORAL:
            moment = pl.Series([round(value * _MICROSECONDS_A_DAY)]).cast(pl.Datetime("us"))
            return cell((moment.dt.date() if self.type == "date" else moment)[0])
        return cell(value) if value.is_integer() else number(value, digits)


@dataclass(frozen=True, kw_only=True)
class VectorTerm(Feature):
    """One term of a vector column, as a column of its own."""

    column: str
    term: str

    @property
    def source(self) -> str:
        return self.column

    def unchecked(self, table: Table) -> Floats:
        return term_values(table, self.column, self.term)


@dataclass(frozen=True)
class Features(Stored):
    """The columns that a method uses, and sentences about what it could not use.

    A method that asks for the type `vector` finds those columns in `vectors`, and not in `each`.
    """

    each: tuple[Feature, ...]
    notes: tuple[str, ...] = ()
    vectors: tuple[Vector, ...] = ()

    @classmethod
    def of(cls, table: Table, names: Sequence[str] | None = None, types: Collection[ColumnType] = USABLE) -> Features:
        """The given columns, or all regular ones that have one of `types`."""
        notes = []
        if names is None:
            names = table.pick(None, types)
            if unused := sorted(set(table.pick()) - set(names), key=list(table.columns).index):
                kinds = " or ".join(dict.fromkeys(table.columns[name].type for name in unused))
                remedies = dict.fromkeys(
                    _REMEDIES[kind] for name in unused if (kind := table.columns[name].type) in _REMEDIES
                )
                notes.append(
                    " ".join([f"Not used, as this method takes no {kinds} columns: {quoted(unused)}.", *remedies])
                )
        if not names:
            raise KutnaError(f"There is no regular column to learn from. {' '.join(notes)}".strip())
        reals = [name for name in names if table.columns[name].type == "real"]
        nominal = [n for n in names if table.columns[n].type == "nominal" and glimpse(table)[n].dtype != pl.Enum]

        def look(part: Table) -> tuple[Floats, dict[str, Levels]]:
            found = map_columns(lambda name: np.isinf(part[name].to_numpy()).any(), reals, len(part))
            levels = map_columns(lambda name: Levels.of(part[name]), nominal, len(part))
            return np.array(found), dict(zip(nominal, levels, strict=True))

        found, levels = total_of(table if reals or nominal else glimpse(table), look)
        if infinite := list(compress(reals, found)):
            notes.append(f"Infinite values in {quoted(infinite)} were treated as missing.")
        each = tuple(
            Feature(name, "nominal", levels[name].ordered) if name in levels else Feature.of(table, name)
            for name in names
            if table.columns[name].type != "vector"
        )
        return cls(each, tuple(notes), vectors_in(table, names))

    def with_terms(self, chosen: Sequence[Ints], notes: Sequence[str] = ()) -> Features:
        """With some terms of each vector, given by their places, as features in its stead."""
        terms = [
            VectorTerm(vector.names[place], "vector", column=vector.name, term=vector.terms[place])
            for vector, places in zip(self.vectors, chosen, strict=True)
            for place in places
        ]
        return Features((*self.each, *terms), (*self.notes, *notes))

    @property
    def sources(self) -> list[str]:
        """The table's columns that the features are read from."""
        return [*dict.fromkeys(feature.source for feature in self.each), *(vector.name for vector in self.vectors)]

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.each]

    def matrix(self, table: Table) -> Floats:
        """Rows by features, stored column by column; `.T` is a contiguous array of columns."""
        columns = np.empty((len(self.each), len(table)))
        map_columns(lambda i: np.copyto(columns[i], self.each[i].values(table)), range(len(columns)), len(table))
        return columns.T

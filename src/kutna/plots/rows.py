"""The rows and columns that a chart draws, with sentences about those that it leaves out."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Literal

import numpy as np
import polars as pl

from kutna.charts.look import Groups
from kutna.charts.theme import COLOURS
from kutna.core.arrays import Floats, Ints
from kutna.core.columns import CATEGORICAL, NUMERIC, Columns, ColumnType
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE
from kutna.core.result import Chart, Result
from kutna.core.table import Table, free_name
from kutna.core.words import count, listed, quoted
from kutna.plots.groups import grouped
from kutna.stats.distribution import absent

NAMES: tuple[ColumnType, ...] = (*CATEGORICAL, "text")
DRAWABLE: tuple[ColumnType, ...] = (*USABLE, "text")


class Rows:
    """A table, or another result's frame, narrowed step by step to what can be drawn."""

    def __init__(self, source: Table | Result) -> None:
        self.table = source if isinstance(source, Table) else Table(source.frame)
        self.weight = self.table.with_role("weight")
        self.weights = self.table.weights()
        self.notes: list[str] = []
        self._places: Ints | None = None
        if not len(self.table):
            raise KutnaError("The table has no rows, so there is nothing to draw.")
        if self.weights is not None:
            self.keep(self.weights > 0, "a weight of zero")

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, name: str) -> pl.Series:
        return self.table[name]

    def numbers(self, name: str) -> Floats:
        """A numeric column, with NaN for a missing or infinite value."""
        values = self[name].cast(pl.Float64).to_numpy()
        return np.where(infinite, np.nan, values) if (infinite := np.isinf(values)).any() else values

    def is_numeric(self, name: str) -> bool:
        return self.table.columns[name].type in NUMERIC

    def has_names(self, name: str) -> bool:
        return self.table.columns[name].type in NAMES

    # Choosing columns

    def column(
        self,
        setting: str,
        name: str | None,
        allowed: Collection[ColumnType],
        usual: Collection[ColumnType] = (),
        besides: Collection[str | None] = (),
    ) -> str:
        """The named column. By default, the first that is not in `besides`, preferring the `usual` types."""
        if name is not None:
            return self.table.find(name, allowed)
        for types in (usual, allowed):
            label = [own for own, c in self.table.columns.items() if c.role == "label" and c.type in types]
            for found in (*self.table.pick(None, types), *label):
                if found not in besides and self[found].null_count() < len(self):
                    return found
        raise KutnaError(f"There is no column to use as {setting}. It needs one that is {listed(allowed, 10, 'or')}.")

    def columns(
        self, wanted: Columns | None, most: int, types: Collection[ColumnType], besides: Collection[str | None] = ()
    ) -> list[str]:
        """What a `columns` setting selects. By default, the first `most` numeric features that hold any value."""
        if wanted is None:
            usable = (name for name in self.table.pick(None, NUMERIC) if self[name].null_count() < len(self))
            names = [name for name in usable if name not in besides]
        else:
            names = self.table.pick(wanted, types)
        if not names:
            raise KutnaError(f"No column is selected. Name one or more that are {listed(types, 10, 'or')}.")
        if len(names) > most:
            self.notes.append(
                f"There is room for {most} of {len(names):,} columns. Not drawn: {quoted(names[most:], 3)}."
            )
        return names[:most]

    def optional(self, name: str | None, types: Collection[ColumnType] = DRAWABLE) -> str | None:
        return self.table.find(name, types) if name else None

    def colour_or_label(self, name: str | None, besides: Collection[str | None] = ()) -> str | None:
        """The named column or, by default, the cluster or the label. An empty name means none."""
        if name is not None:
            return self.optional(name)
        found = self.table.with_role("cluster") or self.table.with_role("label")
        return found if found and found not in besides and self.table.columns[found].type in USABLE else None

    # Leaving rows out

    def narrow(self, *names: str | None) -> None:
        """Let go of the other columns, which makes leaving rows out cheap."""
        self.table = self.table.keep(dict.fromkeys(name for name in (*names, self.weight) if name is not None))

    def keep(self, kept: Floats, reason: str) -> None:
        """`reason` says what the other rows have."""
        left_out = len(self) - int(np.count_nonzero(kept))
        if left_out == len(self):
            raise KutnaError(f"There is nothing to draw, as every row has {reason}.")
        if left_out:
            self.notes.append(f"Left out: {count(left_out, 'row')} with {reason}.")
            self._places = self.places(np.flatnonzero(kept))
            self.table = self.table.where(pl.Series(kept))
            self.weights = None if self.weights is None else self.weights[kept]

    def places(self, rows: Ints) -> Ints:
        """Where some of the rows that are left were in the table that was given."""
        return rows if self._places is None else self._places[rows]

    def require(self, *names: str | None) -> None:
        """Leave out the rows in which any of these columns is missing or infinite."""
        known = {name: self._known(name) for name in names if name is not None}
        if gappy := [name for name, own in known.items() if not own.all()]:
            gap = "missing or infinite" if any(map(self._has_infinity, gappy)) else "missing"
            self.keep(np.logical_and.reduce([known[n] for n in gappy]), f"a {gap} value in {quoted(gappy, last='or')}")

    def note_gaps(self, names: Iterable[str], outcome: str) -> None:
        """For columns that are drawn each by itself, so that a gap in one does not cost the row."""
        gaps = {name: len(self) - int(self._known(name).sum()) for name in names}
        if all(own == len(self) for own in gaps.values()):
            raise KutnaError(f"There is nothing to draw, as every value of {quoted(gaps)} is missing or infinite.")
        if gappy := [name for name, own in gaps.items() if own]:
            gap = "Missing or infinite" if any(map(self._has_infinity, gappy)) else "Missing"
            self.notes.append(f"{gap} values {outcome}: {listed(f'{gaps[name]:,} in {name!r}' for name in gappy)}.")

    def require_positive(self, name: str) -> None:
        """For a logarithmic axis."""
        self.table.find(name, NUMERIC)
        self.keep(~(self.numbers(name) <= 0), f"{name!r} at or below zero, which a logarithmic axis cannot show")

    def require_no_negative(self, name: str, what: str) -> None:
        if (lowest := float(np.nanmin(self.numbers(name), initial=0))) < 0:
            raise KutnaError(f"Column {name!r} goes down to {lowest:g}, and {what} cannot be negative. Use another.")

    def _known(self, name: str) -> Floats:
        return (~absent(self[name])).to_numpy()

    def _has_infinity(self, name: str) -> bool:
        return self[name].dtype.is_float() and bool(self[name].is_infinite().any())

    # Grouping and concluding

    def groups(
        self, name: str, most: int = len(COLOURS), mass: Floats | None = None, order: Literal["name", "table"] = "name"
    ) -> Groups:
        """A column as categories. If there are too many, those with the most `mass`, or rows, stay."""
        groups, notes = grouped(self[name], most, self.weights if mass is None else mass, order)
        self.notes += [note for note in notes if note not in self.notes]
        return groups

    def series(self, name: str | None, most: int = len(COLOURS)) -> Groups:
        """The groups of a column that may not be given: then all rows are one group."""
        return Groups("", [""], np.zeros(len(self), np.intp)) if name is None else self.groups(name, most)

    def note_weights(self) -> None:
        if self.weight is not None:
            self.notes.append(f"Each row counts as many times as its weight, {self.weight!r}.")

    def result(self, frame: pl.DataFrame, finding: str, draw: Callable[[], Sequence[Chart]]) -> Result:
        return Result(frame, metrics={"rows": len(self)}, findings=[finding, *self.notes], charts=draw)


def frame_of(*columns: tuple[str, object] | None) -> pl.DataFrame:
    """A frame from names and values. A name that is taken gets a number, and NaN becomes missing."""
    named: dict[str, pl.Series] = {}
    for name, values in filter(None, columns):
        named[free_name(name, named)] = pl.Series(values=values, nan_to_null=True)  # type: ignore[arg-type]
    return pl.DataFrame(named)

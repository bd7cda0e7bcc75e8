"""Filling a gap from the values before and after it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from kutna.core.arrays import Array
from kutna.core.features import Feature
from kutna.core.result import Result
from kutna.core.state import State
from kutna.core.table import Table, col
from kutna.prepare.fills import MEASURED, Fills, like, measured


@dataclass(frozen=True)
class Interpolation(State):
    """The training rows' `values` at each of their `places`, in order. Where a row has no place, `averages` fill.

    A place is a complex number, which sorts by its real part and then its imaginary one: the group and the moment.
    Without an `axis`, only the training rows have places, so none are stored.
    """

    axis: Feature | None
    group: Feature | None
    places: Array
    values: pl.DataFrame
    averages: Fills
    only_fills_gaps: ClassVar[bool] = True

    def transform(self, table: Table) -> Table:
        if self.axis is None:
            return self.averages.transform(table)
        return self._fill(table, self.places, self.values)

    def transform_training(self, table: Table) -> Table:
        if self.axis is None:
            return self._fill(table, *_series(table, list(self.averages.values), _places(table, None, self.group)))
        return self.transform(table)

    def summarise(self, training: Table | None) -> Result:
        assert training is not None
        how = f" from the rows before and after{f' in {self.axis.name!r}' if self.axis else ''}"
        how += f", within each {self.group.name!r}" if self.group else ""
        unplaced = "With no order column, held-out and new rows have no neighbours, and will get the average."
        return self.averages.report(how, [] if self.axis else [unplaced])

    def _fill(self, table: Table, places: Array, values: pl.DataFrame) -> Table:
        wanted = _places(table, self.axis, self.group)

        def estimate(name: str) -> pl.Series:
            return _between(places, values[name], wanted[table[name].is_null().to_numpy()], table[name])

        filled = self.averages.filled(table, estimate)
        guides = [feature.name for feature in (self.axis, self.group) if feature]
        return table.with_columns(filled, made_from={name: [name, *guides] for name in filled})


def learn_series(table: Table, names: Sequence[str], along: str | None) -> Interpolation:
    group_name = table.with_role("group")
    axis, group = axis_of(table, along), Feature.of(table, group_name) if group_name else None
    if group and group.type == "text":
        group = Feature(group.name, "nominal", tuple(table[group.name].drop_nulls().unique().sort()))
    rows = table if axis else table.take(np.zeros(0, np.intp))
    return Interpolation(axis, group, *_series(rows, names, _places(rows, axis, group)), Fills.of(table, names))


def axis_of(table: Table, along: str | None) -> Feature | None:
    """The column that says when or where each row lies: the given one, or else the `order` column."""
    name = along or table.with_role("order")
    return None if name is None else Feature.of(table, table.find(name, (*MEASURED, "ordinal")))


def _places(table: Table, axis: Feature | None, group: Feature | None) -> Array:
    moments = np.arange(len(table)) if axis is None else axis.values(table)
    return np.asarray((group.values(table) if group else 0) + 1j * moments)


def _series(table: Table, names: Sequence[str], places: Array) -> tuple[Array, pl.DataFrame]:
    """The distinct places in order, and a row of values at each. Rows that share a place are averaged."""
    placed = ~np.isnan(places)
    distinct, slots = np.unique(places[placed], return_inverse=True)
    names = [name for name in names if table.columns[name].type != "text"]
    if not names:
        return distinct, pl.DataFrame()
    frame = pl.DataFrame(
        [
            pl.Series(n, measured(table[n]), nan_to_null=True) if table.columns[n].type in MEASURED else table[n]
            for n in names
        ]
    ).filter(placed)
    if len(distinct) == len(slots):
        return distinct, frame[np.argsort(slots)]
    slot = table.free_name("slot")
    merged = (col(n).mean() if table.columns[n].type in MEASURED else col(n).drop_nulls().last() for n in names)
    return distinct, frame.group_by(pl.Series(slot, slots)).agg(merged).sort(slot).drop(slot)


def _between(places: Array, values: pl.Series, wanted: Array, column: pl.Series) -> pl.Series:
    """The values at the `wanted` places. Past either end of a group's known values, the nearest one holds."""
    places, values = places[values.is_not_null().to_numpy()], values.drop_nulls()
    if not len(places):
        return column.clear(len(wanted))
    following = np.searchsorted(places, wanted, side="right")
    before, after = np.maximum(following - 1, 0), np.minimum(following, len(places) - 1)
    before = np.where(places[before].real == wanted.real, before, after)
    after = np.where(places[after].real == wanted.real, after, before)
    found = (places[before].real == wanted.real) & ~np.isnan(wanted)
    if not values.dtype.is_float():
        return values.gather(pl.Series(np.where(found, before, np.nan), nan_to_null=True).cast(pl.UInt32))
    start, span = places[before].imag, (places[after] - places[before]).imag
    share = (wanted.imag - start) / np.where(span > 0, span, np.inf)
    low, high = values.to_numpy()[before], values.to_numpy()[after]
    return like(column, np.where(found, low + (high - low) * share, np.nan))

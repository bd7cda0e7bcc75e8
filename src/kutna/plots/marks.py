"""Charts with a mark for each row: which rows to draw, and where and how each one is drawn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.charts.look import SYMBOLS, Groups, Look, Values
from kutna.charts.theme import COLOURS, labels
from kutna.core.arrays import Ints
from kutna.core.columns import NUMERIC
from kutna.core.features import Feature, as_numbers
from kutna.core.sampling import generator, sample_note, sample_rows
from kutna.core.words import cell, count
from kutna.plots.ranges import moments
from kutna.plots.rows import Rows

MaxRows = Annotated[int, Ge(100), Le(100_000)]
_MOST_AXIS_CATEGORIES = 25
_JITTER = 0.3


def continuous(values: pl.Series, log: bool = False) -> Values:
    """Numbers, dates or times, with the axis that suits them."""
    if values.dtype.is_temporal():
        clock = {"tickformat": "%H:%M", "hoverformat": "%H:%M:%S"} if values.dtype == pl.Time else {}
        return Values(values.name, moments(values).to_numpy(), {"type": "date"} | clock)
    return Values(values.name, values.cast(pl.Float64).to_numpy(), number_axis(values.cast(pl.Float64).to_numpy(), log))


def number_axis(values: Any, log: bool = False) -> dict[str, Any]:
    """Very large and very small numbers get an exponent, where others are written out."""
    largest = float(np.abs(values[np.isfinite(values)]).max(initial=0))
    options = {} if largest == 0 or 1e-5 < largest < 1e13 else {"exponentformat": "power"}
    return options | ({"type": "log", "minorloglabels": "complete"} if log else {})


class Marks:
    """The complete rows, or a sample of them that keeps the extremes of each axis and some rows of each group."""

    def __init__(
        self,
        rows: Rows,
        axes: Sequence[str],
        most: int,
        seed: int,
        *,
        colour: str | None = None,
        size: str | None = None,
        shape: str | None = None,
        logarithmic: Sequence[str] = (),
        weigh_by_size: bool = True,
        colour_groups: bool = False,
    ) -> None:
        self._rows, self._seed, self._logarithmic = rows, seed, logarithmic
        self._colour, self._shape, self._id = colour, rows.optional(shape), rows.table.with_role("id")
        self._size = rows.optional(size, NUMERIC) or (rows.weight if weigh_by_size else None)
        rows.narrow(self._id, *axes, colour, self._size, self._shape)
        rows.require(*axes, self._size)
        for name in logarithmic:
            rows.require_positive(name)
        if self._size is not None:
            rows.require_no_negative(self._size, "a size")

        self._groups = {name: rows.groups(name, _MOST_AXIS_CATEGORIES) for name in axes if rows.has_names(name)}
        self._shapes = None if self._shape is None else rows.groups(self._shape, len(SYMBOLS) - 1)
        self._colours = self._shapes if colour == self._shape else None
        if colour and not self._colours and (colour_groups or rows.has_names(colour) or self._is_code(colour)):
            self._colours = rows.groups(colour, len(COLOURS))
        measured = [
            as_numbers(rows[name]).to_numpy() for name in (*axes, self._size) if name and name not in self._groups
        ]
        self.kept = sample_rows(len(rows), most, self._strata(), measured, seed)
        self.table = rows.table.take(self.kept)

        sampled = sample_note(len(self.kept), len(rows))
        rows.notes += [sampled] if sampled else []
        if rows.weight is not None and rows.weight != self._size:
            rows.notes.append(f"Each row is drawn once, whatever its weight in {rows.weight!r}.")
        elif rows.weight is not None:
            rows.notes.append(f"The area of each point shows its weight, {rows.weight!r}.")
        self.note = " ".join(filter(None, [self._size and f"Area shows {self._size}.", sampled]))

    @property
    def frame(self) -> pl.DataFrame:
        return self.table.frame

    def finding(self, subject: str) -> str:
        return f"{subject}, for {count(len(self._rows), 'row')}."

    def axis(self, name: str, jitter: float = _JITTER) -> Values:
        """A column's places along an axis. The rows of a category are spread a little, so that all can be seen."""
        if name not in self._groups:
            return continuous(self.table[name], name in self._logarithmic)
        groups = self._groups[name]
        spread = generator(self._seed, 1 + list(self._groups).index(name)).uniform(-1, 1, len(self.kept))
        ticks = {"tickvals": np.arange(len(groups.names)), "ticktext": labels(groups.names, 20), "showgrid": False}
        return Values(name, (groups.codes[self.kept] + jitter * spread).round(3), ticks)

    def categories(self, name: str) -> Sequence[str]:
        return self._groups[name].names if name in self._groups else ()

    def look(self) -> Look:
        return Look(
            self._drawn(self._colours) or self._graded(),
            None if self._size is None else Values(self._size, self._rows.numbers(self._size)[self.kept]),
            self._drawn(self._shapes),
            None if self._id is None else [cell(value) for value in self.table[self._id]],
            self._rows.places(self.kept),
        )

    def _drawn(self, groups: Groups | None) -> Groups | None:
        return groups and replace(groups, codes=groups.codes[self.kept])

    def _graded(self) -> Values | None:
        if self._colour is None:
            return None
        feature = Feature.of(self.table, self._colour)
        values = feature.values(self.table)
        if feature.type in NUMERIC or np.isnan(values).all():
            return Values(self._colour, values)
        ticks = np.linspace(np.nanmin(values), np.nanmax(values), 4).tolist()
        return Values(self._colour, values, {"tickvals": ticks, "ticktext": list(map(feature.spell, ticks))})

    def _is_code(self, name: str) -> bool:
        """Clusters, and whole numbers with few values, read better as categories than on a scale."""
        column = self._rows.table.columns[name]
        return column.role == "cluster" or (column.type == "integer" and self._rows[name].n_unique() <= 6)

    def _strata(self) -> Ints | None:
        """A code for each combination of the categories that the chart shows."""
        strata = None
        for groups in filter(None, [self._colours, self._shapes, *list(self._groups.values())[:2]]):
            strata = groups.codes if strata is None else strata * len(groups.names) + groups.codes
        return strata

"""What became of a column's cells, in a form that adds up over the chunks of a file."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import polars as pl

from kutna.core.columns import NUMERIC, TEMPORAL
from kutna.sources.convert import misfits
from kutna.sources.spellings import SPREADSHEET_ERRORS
from kutna.sources.typed_columns import Typed

MOST_LISTED_CELLS = 10_000


@dataclass(frozen=True)
class Cases:
    """How many cells of some kind a column has, and the rows and the text of the first ones."""

    total: int = 0
    rows: tuple[int, ...] = ()
    cells: tuple[str, ...] = ()

    @classmethod
    def at(cls, rows: pl.Series, written: pl.Series, start: int, most: int) -> Cases:
        if rows.is_empty():
            return cls()
        return cls(len(rows), tuple(rows.head(most).cast(pl.Int64) + start), tuple(written.gather(rows.head(most))))

    def __add__(self, later: Cases) -> Cases:
        most = MOST_LISTED_CELLS
        return Cases(self.total + later.total, (self.rows + later.rows)[:most], (self.cells + later.cells)[:most])


@dataclass(frozen=True)
class Lost:
    # Cells that became missing though they say something: stray text and spreadsheet errors.
    unfit: Cases
    # Each spelling that meant missing, in the order that they came in.
    gaps: Counter[str]
    # For a column that stays as written: the cells that are no numbers or dates, and how many are.
    strays: Cases
    fitting: int

    @classmethod
    def of(cls, column: Typed, start: int = 0) -> Lost:
        """`start` is the index of its first row in the source."""
        written, is_parsed = column.written, column.type in (*NUMERIC, *TEMPORAL)
        strays = Cases() if is_parsed else Cases.at(column.strays, written, start, 1)
        fitting = column.parsed.values.count() if column.parsed and not is_parsed else 0
        if column.values.null_count() == written.null_count():
            return cls(Cases(), Counter(), strays, fitting)
        unfit, told = Cases(), set(SPREADSHEET_ERRORS)
        if written.dtype == pl.String:
            rows = misfits(written, column.values)
            rows = rows.filter(written.gather(rows).str.strip_chars().is_in(list(SPREADSHEET_ERRORS)))
            if is_parsed:
                rows = pl.concat([rows, column.strays]).sort()
                told |= set(written.gather(column.strays).str.strip_chars().unique())
            unfit = Cases.at(rows, written, start, MOST_LISTED_CELLS)
        gaps = column.gaps()
        gaps = gaps.filter(~gaps.is_in(list(told)))
        spellings = dict(zip(gaps.unique(maintain_order=True), gaps.unique_counts(), strict=True))
        return cls(unfit, Counter(spellings), strays, fitting)

    def __add__(self, later: Lost) -> Lost:
        return Lost(
            self.unfit + later.unfit, self.gaps + later.gaps, self.strays + later.strays, self.fitting + later.fitting
        )

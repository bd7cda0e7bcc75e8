"""`plot_heatmap`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.charts.heatmap import heatmap
from kutna.charts.look import Groups
from kutna.core.arrays import Array
from kutna.core.columns import CATEGORICAL, NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import ColumnName
from kutna.core.table import Table
from kutna.plots.cells import Aggregate, Cells, mass_of
from kutna.plots.rows import DRAWABLE, Rows
from kutna.stats.weighted import known_values, mean, variance

_MOST_COLUMNS = 200


@result_operator
def plot_heatmap(
    table: Table | Result,
    x: ColumnName | None = None,
    y: ColumnName | None = None,
    values: Columns | None = None,
    *,
    aggregate: Aggregate = "mean",
    standardize: bool = False,
    scale: Literal["auto", "sequential", "diverging"] = "auto",
    max_cells: Annotated[int, Ge(2), Le(300)] = 50,
    title: str | None = None,
) -> Result:
    """Draw a grid of coloured cells: two columns against each other, or the table's own numbers.

    With `x` and `y`, each cell counts its rows or summarises a numeric column. For two numeric columns, that shows
    where a million points are dense. With no `x`, the grid has a column for each of `values`, and a row for each group
    of `y` or each row of the table.

    Numbers and dates with many values are cut into ranges. Rows with no category get cells of their own, and missing
    numbers are left out and counted. Weights count as repeats of their rows. The frame has a row for each cell.

    Args:
        table: The rows, or any result, whose frame is then drawn.
        x: The column across.
        y: The column down the side. With no `x` it is by default the `id` column, or else the row number.
        values: With `x`, one numeric column to summarise; by default the rows are counted. With no `x`, the numeric
            columns to show; by default all numeric features.
        aggregate: How to summarise the rows of a cell.
        standardize: Whether to turn `values` into z-scores first, so that columns in different units compare.
        scale: `sequential` runs from pale to dark, and `diverging` has a colour on each side of zero. `auto` diverges
            if there are both signs.
        max_cells: The most categories or ranges along each side.
        title: The heading, in place of one made from the column names.

    Examples:
        >>> kt.plot_heatmap(kt.read("sample:golf"), "outlook", "play").frame.head(2).rows()
        [('overcast', 'no', 0), ('overcast', 'yes', 4)]
    """
    rows = Rows(table)
    if x is None:
        names = rows.columns(values, _MOST_COLUMNS, NUMERIC, [rows.optional(y)])
        side = rows.groups(rows.table.find(y, DRAWABLE), max_cells) if y else _each_row(rows, max_cells)
        _standardise(rows, names if standardize else [])
        cells = Cells.summarising(rows, side, names, rows.series(None), aggregate).turned("column", names)
        down: Sequence[str] | Array = side.names
        along: Sequence[str] | Array = names
    else:
        x = rows.table.find(x, DRAWABLE)
        names = [] if values is None else rows.columns(values, _MOST_COLUMNS, NUMERIC)
        if len(names) > 1:
            raise KutnaError("A cell of x by y can show only one column. Name one in values, or leave x out.")
        y = rows.column("y", y, DRAWABLE, CATEGORICAL if rows.has_names(x) else NUMERIC, [x, *names])
        rows.narrow(x, y, *names)
        rows.require(*(name for name in (x, y) if not rows.has_names(name)))
        across, side = (rows.groups(name, max_cells, mass_of(rows, names)) for name in (x, y))
        _standardise(rows, names if standardize else [])
        cells = Cells.summarising(rows, across, names, side, aggregate)
        down, along = _places(side, rows), _places(across, rows)
    if standardize and names:
        cells = replace(cells, measure="z-score", subject=f"{cells.subject}, as z-scores")

    def draw() -> list[Chart]:
        z = cells.matrix
        diverging = scale == "diverging" or (scale == "auto" and bool(np.nanmin(z) < 0 < np.nanmax(z)))
        if not names and z.size > 100:
            # An empty cell stays white, so that a lone row can be told from none.
            z = np.where(z > 0, z, np.nan)
        sides = (down, along, cells.legend, cells.of)
        return [heatmap(title or cells.subject, z, *sides, cells.measure, diverging=diverging)]

    return rows.result(cells.frame, cells.extremes(), draw)


def _places(groups: Groups, rows: Rows) -> Sequence[str] | Array:
    """Ranges of numbers and dates go on an ordinary axis."""
    return groups.names if groups.edges is None or rows[groups.title].dtype == pl.Time else groups.edges


def _standardise(rows: Rows, names: list[str]) -> None:
    scores = {}
    for name in names:
        values, weights = known_values(rows[name], rows.weights)
        if len(values):
            spread = variance(values, weights) ** 0.5 if np.ptp(values) else np.inf
            scores[name] = pl.Series((rows.numbers(name) - mean(values, weights)) / spread, nan_to_null=True)
    rows.table = rows.table.with_columns(scores)


def _each_row(rows: Rows, most: int) -> Groups:
    """The rows by their ids or numbers, or in runs if there are too many."""
    name = rows.table.with_role("id")
    if name is not None and len(rows) <= most:
        return rows.groups(name, most, order="table")
    length = -(-len(rows) // most)
    starts = range(1, len(rows) + 1, length)
    if length == 1:
        return Groups("row", [str(start) for start in starts], np.arange(len(rows)))
    rows.notes.append(f"Each row of the grid stands for a run of {length:,} rows of the table.")
    names = [f"{start:,} to {min(start + length - 1, len(rows)):,}" for start in starts]
    return Groups("row", names, np.arange(len(rows)) // length)

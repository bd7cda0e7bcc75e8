"""`plot_bar` and `plot_pie`."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le

from kutna.charts.bars import bars
from kutna.charts.blocks import bars_3d
from kutna.charts.circular import pie
from kutna.charts.theme import COLOURS, MISSING, OTHER
from kutna.core.columns import CATEGORICAL, NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import ColumnName
from kutna.core.table import Table
from kutna.core.words import percent
from kutna.plots.cells import Aggregate, Cells, mass_of
from kutna.plots.rows import DRAWABLE, Rows, frame_of

Order = Literal["auto", "value", "name", "table"]


@result_operator
def plot_bar(
    table: Table | Result,
    x: ColumnName | None = None,
    y: Columns | None = None,
    *,
    color: ColumnName | None = None,
    mode: Literal["grouped", "stacked", "percent", "3d"] = "grouped",
    aggregate: Aggregate | None = None,
    order: Order = "auto",
    horizontal: bool | None = None,
    max_bars: Annotated[int, Ge(2), Le(200)] = 25,
    title: str | None = None,
) -> Result:
    """Draw a bar for each category, as tall as its number of rows or a summary of a numeric column.

    Rows with no category get a bar of their own, and missing values of `y` are left out and counted. Weights count as
    repeats of their rows. The frame holds the height of each bar.

    Args:
        table: The rows, or any result, whose frame is then drawn.
        x: The categories. Numbers and dates with many values are cut into ranges. By default, the first nominal column.
        y: One or more numeric columns to summarise. By default, the rows are counted.
        color: A column whose groups each get a bar of their own.
        mode: Bars stand side by side (`grouped`), on top of each other (`stacked`), on top of each other as shares of
            their total (`percent`), or in rows (`3d`, which needs WebGL).
        aggregate: How to summarise `y`. By default the mean, or the sum for bars that are stacked.
        order: By `value`, by `name`, or as they first come in the `table`. `auto` orders a nominal column by value,
            and others by their own order.
        horizontal: Whether the bars lie on their side. By default they do if the names are long.
        max_bars: The most categories to show. The smallest of the rest are merged into one.
        title: The heading, in place of one made from the column names.

    Examples:
        >>> kt.plot_bar(kt.read("sample:golf"), "outlook", "humidity").frame.rows()
        [('sunny', 82.0), ('rain', 81.2), ('overcast', 77.0)]
    """
    rows = Rows(table)
    values = [] if y is None else rows.columns(y, len(COLOURS), NUMERIC)
    split = rows.optional(color)
    x = rows.column("x", x, DRAWABLE, CATEGORICAL, [*values, split])
    groups = rows.groups(x, max_bars, mass_of(rows, values), "table" if order == "table" else "name")
    stacked = mode in ("stacked", "percent")
    cells = Cells.summarising(rows, groups, values, rows.series(split), aggregate or ("sum" if stacked else "mean"))
    cells = _ordered(cells, rows, order)
    if mode == "percent":
        for name in values:
            rows.require_no_negative(name, "a share")
        cells = _as_shares(cells)

    def draw() -> list[Chart]:
        drawn = (title or cells.subject, cells.names, cells.series, x, cells.measure)
        if mode == "3d":
            return [bars_3d(*drawn, legend_title=cells.legend)]
        shares = mode == "percent"
        return [
            bars(*drawn, stacked=stacked or split == x, horizontal=horizontal, shares=shares, legend_title=cells.legend)
        ]

    return rows.result(cells.frame, cells.extremes(percent) if mode == "percent" else cells.extremes(), draw)


@result_operator
def plot_pie(
    table: Table | Result,
    column: ColumnName | None = None,
    value: ColumnName | None = None,
    *,
    order: Order = "auto",
    hole: Annotated[float, Ge(0), Le(0.8)] = 0.0,
    max_slices: Annotated[int, Ge(2), Le(12)] = 8,
    title: str | None = None,
) -> Result:
    """Draw each category's share of the rows, or of a numeric column's total.

    Rows with no category get a slice of their own, and missing values of `value` are left out and counted. Weights
    count as repeats of their rows. The frame holds the `value` and `share` of each slice.

    Args:
        table: The rows, or any result, whose frame is then drawn.
        column: The categories. Numbers and dates with many values are cut into ranges. By default, the first nominal
            column.
        value: A numeric column to add up, which must not be negative. By default, the rows are counted.
        order: By `value`, by `name`, or as they first come in the `table`. `auto` orders a nominal column by value,
            and others by their own order.
        hole: The share of the radius to leave empty, which makes a ring.
        max_slices: The most categories to show. The smallest of the rest are merged into one.
        title: The heading, in place of one made from the column names.

    Examples:
        >>> kt.plot_pie(kt.read("sample:golf"), "play").findings
        ["Rows by play: 'yes' has the largest share, 64%."]
    """
    rows = Rows(table)
    values = [] if value is None else [rows.table.find(value, NUMERIC)]
    column = rows.column("column", column, DRAWABLE, CATEGORICAL, values)
    for name in values:
        rows.require_no_negative(name, "a slice")
    groups = rows.groups(column, max_slices, mass_of(rows, values), "table" if order == "table" else "name")
    cells = _ordered(Cells.summarising(rows, groups, values, rows.series(None), "sum"), rows, order)
    sizes = np.nan_to_num(cells.matrix[0])
    if not sizes.any():
        raise KutnaError(f"There is nothing to share out, as {value!r} is zero in every row.")
    shares = sizes / sizes.sum()
    return rows.result(
        frame_of((column, cells.names), ("value", sizes), ("share", shares)),
        f"{cells.subject}: {cells.names[shares.argmax()]!r} has the largest share, {percent(shares.max())}.",
        lambda: [pie(title or cells.subject, cells.names, sizes, column, hole)],
    )


def _ordered(cells: Cells, rows: Rows, order: Order) -> Cells:
    """Largest first, where that is wanted, with what is left over at the end."""
    if order == "auto":
        # Codes and years that are stored as names still have an order of their own.
        numbered = all(name.isdigit() or name in (OTHER, MISSING) for name in cells.names)
        order = "value" if rows.table.columns[cells.of].type in ("nominal", "text") and not numbered else "name"
    if order != "value":
        return cells
    places = np.lexsort((-np.nansum(cells.matrix, axis=0), [name in (OTHER, MISSING) for name in cells.names]))
    series = {name: values[places] for name, values in cells.series.items()}
    return replace(cells, names=[cells.names[place] for place in places], series=series)


def _as_shares(cells: Cells) -> Cells:
    totals = np.nansum(cells.matrix, axis=0)
    series = {name: values / np.where(totals > 0, totals, 1) for name, values in cells.series.items()}
    measure = "Share of rows" if cells.measure == "Rows" else f"Share of {cells.measure.removeprefix('Sum of ')}"
    return replace(cells, series=series, measure=measure, subject=f"{cells.subject}, as shares")

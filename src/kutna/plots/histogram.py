"""`plot_histogram`."""

from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.charts.bars import histogram
from kutna.core.columns import NUMERIC, TEMPORAL
from kutna.core.errors import KutnaError
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import ColumnName, Positive
from kutna.core.table import Table
from kutna.core.words import count, percent
from kutna.plots.cells import aggregated
from kutna.plots.marks import continuous
from kutna.plots.ranges import Ranges
from kutna.plots.rows import Rows, frame_of
from kutna.stats.bins import bin_edges
from kutna.stats.distribution import Distribution

_USUAL_PERIODS = 60


@result_operator
def plot_histogram(
    table: Table | Result,
    column: ColumnName | None = None,
    *,
    color: ColumnName | None = None,
    bins: Annotated[int, Ge(1), Le(1000)] | list[float] | None = None,
    width: Positive | None = None,
    relative: bool = False,
    title: str | None = None,
) -> Result:
    """Draw how the values of a numeric, date or time column are spread.

    Numbers fall into the same bins as in `histogram`, closed on the right. Dates and times fall into calendar periods.
    Missing values are left out and counted, and weights count as repeats of their rows. For a nominal column, use
    `plot_bar`. The frame has a row for each bin and group: `low`, `high`, `count` and `share`.

    Args:
        table: The rows, or any result, whose frame is then drawn.
        column: The column. By default, the first numeric one.
        color: A column whose groups are stacked in each bin.
        bins: The number of equal bins, or a list of their edges. For dates and times, the most periods. By default,
            the bins have a round width that suits the data.
        width: The width of the bins, in place of `bins`.
        relative: Whether heights are shares of all rows, rather than counts.
        title: The heading, in place of one made from the column names.

    Examples:
        >>> kt.plot_histogram(kt.read("sample:golf"), "humidity", bins=[60, 80, 100]).frame["count"].to_list()
        [9, 5]
    """
    rows = Rows(table)
    split = rows.optional(color)
    column = rows.column("column", column, (*NUMERIC, *TEMPORAL), NUMERIC, [split])
    rows.narrow(column, split)
    rows.require(column)
    ranges = _ranges(rows, column, bins, width)
    groups, size = rows.series(split), len(ranges.names)
    rows.note_weights()
    cells = groups.codes * size + ranges.places(rows[column])
    counts = aggregated(cells, size * len(groups.names), None, rows.weights, "count").reshape(-1, size)
    shares = counts / counts.sum()

    edges = pl.Series(ranges.edges)
    if rows[column].dtype in (pl.Date, pl.Time):
        edges = edges.cast(rows[column].dtype)
    each_bin = np.arange(size).repeat(len(groups.names))
    frame = frame_of(
        ("low", edges[each_bin]),
        ("high", edges[each_bin + 1]),
        ("count", counts.T.ravel()),
        ("share", shares.T.ravel()),
        (split, list(groups.names) * size) if split else None,
    )

    def draw() -> list[Chart]:
        heights, measure = (shares, "Share of rows") if relative else (counts, "Rows")
        if not rows[column].dtype.is_temporal() and not ranges.are_even:
            # A wide bin would otherwise look fuller than it is.
            heights, measure = heights / np.diff(ranges.edges), f"{measure} per unit"
        heading = title or f"The spread of {column}" + (f" by {split}" if split else "")
        drawn = (heading, ranges.edges, dict(zip(groups.names, heights, strict=True)), column, measure)
        across = continuous(rows[column]).options
        return [histogram(*drawn, legend_title=split or "", shares=relative, x_options=across)]

    fullest = int(counts.sum(axis=0).argmax())
    finding = (
        f"{column!r} is {ranges.description}. The fullest is {ranges.names[fullest]}, with "
        f"{percent(shares[:, fullest].sum())} of {count(len(rows), 'row')}."
    )
    return rows.result(frame, finding, draw)


def _ranges(rows: Rows, column: str, bins: int | list[float] | None, width: float | None) -> Ranges:
    if rows[column].dtype.is_temporal():
        if isinstance(bins, list) or width is not None:
            raise KutnaError(
                f"Column {column!r} is cut into calendar periods. Give the most periods as a number in bins."
            )
        return Ranges.of(rows[column], bins or _USUAL_PERIODS)
    values = rows.numbers(column)
    edges = bin_edges(Distribution.of(values, rows.weights), bins, width)
    if isinstance(bins, list):
        rows.keep((values >= edges[0]) & (values <= edges[-1]), f"{column!r} outside the given bins")
    return Ranges.between(edges)

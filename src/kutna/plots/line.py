"""`plot_line`."""

from typing import Any

import numpy as np
import polars as pl

from kutna.charts.lines import MOST_LINE_POINTS, lines, peaks
from kutna.charts.theme import COLOURS, labels
from kutna.core.arrays import Floats
from kutna.core.columns import NUMERIC, TEMPORAL, Columns
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import ColumnName
from kutna.core.table import Table
from kutna.core.words import cell, count, number
from kutna.plots.cells import Aggregate, aggregated, measure_of, members, require_one_use_of_colour, subject_of
from kutna.plots.marks import MaxRows, continuous, number_axis
from kutna.plots.rows import DRAWABLE, Rows, frame_of

_MOST_CATEGORIES = 200
# A line's places along the x axis, in order, and its height at each.
Line = tuple[pl.Series, Floats]


@result_operator
def plot_line(
    table: Table | Result,
    x: ColumnName | None = None,
    y: Columns | None = None,
    *,
    color: ColumnName | None = None,
    aggregate: Aggregate = "mean",
    log_y: bool = False,
    steps: bool = False,
    max_points: MaxRows = MOST_LINE_POINTS,
    title: str | None = None,
) -> Result:
    """Draw numeric columns as lines, along time or another column.

    Rows are put in the order of `x`, and those that share a value of it are summarised, with weights as repeats. A
    missing value breaks the line, and rows with no `x` are left out; both are counted. The frame holds the points that
    are drawn.

    Args:
        table: The rows, or any result, whose frame is then drawn.
        x: The column across. By default, the `order` column, or the first date or time, or else the row number. A
            nominal column runs in the order in which its categories first come.
        y: One or more numeric columns. By default, the first.
        color: A column whose groups each get a line.
        aggregate: How to summarise rows that share a value of `x`.
        log_y: Whether heights are on a logarithmic scale. Rows at or below zero are then left out and counted.
        steps: Whether a line stays level until its next point.
        max_points: The most points on a line. A longer one keeps the lowest and highest point of each stretch, so no
            peak is lost.
        title: The heading, in place of one made from the column names.

    Examples:
        >>> sales = kt.read(pl.DataFrame({"week": [2, 1, 2], "sold": [4, 3, 8]}))
        >>> kt.plot_line(sales, "week", "sold", aggregate="sum").frame.rows()
        [(1, 3.0), (2, 12.0)]
    """
    rows = Rows(table)
    x, split = _across(rows, x), rows.optional(color)
    names = rows.columns(y, len(COLOURS), NUMERIC) if y else [rows.column("y", None, NUMERIC, besides=[x, split])]
    require_one_use_of_colour(names, split)
    rows.narrow(x, *names, split)
    rows.require(x)
    for name in names if log_y else ():
        rows.require_positive(name)
    rows.note_gaps(names, "leave gaps in the line")

    places, categories = rows[x], None
    if rows.has_names(x):
        along = rows.groups(x, _MOST_CATEGORIES, order="name" if places.dtype == pl.Enum else "table")
        places, categories = pl.Series(x, along.codes), pl.Series(x, along.names)
    whole, shared = _lines(rows, places, names, split, aggregate)
    drawn = {name: (at[kept], y[kept]) for name, (at, y) in whole.items() for kept in [peaks(y, max_points)]}
    before, after = (sum(len(y) for _, y in each.values()) for each in (whole, drawn))
    note = f"Thinned to {after:,} of {before:,} points: the lowest and highest of each stretch." * (after < before)
    rows.notes += [note] if note else []
    if shared:
        rows.notes.append(f"Rows that share a value of {x!r} are drawn as their {aggregate}.")
    rows.note_weights()

    measure = measure_of(names, aggregate, not shared and (rows.weights is None or aggregate != "sum"))
    subject = subject_of(measure, names, x, split)
    at, heights = pl.concat(at for at, _ in drawn.values()), np.concatenate([y for _, y in drawn.values()])
    at = at if categories is None else categories.gather(at)
    owners = [name for name, (_, y) in drawn.items() for _ in y]
    frame = frame_of((x, at), (split or "column", owners) if split or len(names) > 1 else None, ("value", heights))

    def draw() -> list[Chart]:
        if categories is None:
            series, across = (
                {name: (continuous(at).values, y) for name, (at, y) in drawn.items()},
                continuous(at).options,
            )
        else:
            ticks = np.array(labels(categories), object)
            series = {name: (ticks[at.to_numpy()], y) for name, (at, y) in drawn.items()}
            across = {"type": "category", "categoryarray": ticks, "showgrid": False}
        axes: dict[str, Any] = {"x_options": across, "y_options": number_axis(heights, log_y)}
        return [lines(title or subject, series, x, measure, steps=steps, legend_title=split or "", note=note, **axes)]

    return rows.result(frame, f"{subject}, for {count(len(rows), 'row')}: {_extremes(at, heights)}.", draw)


def _across(rows: Rows, x: str | None) -> str:
    x = x or rows.table.with_role("order") or next(iter(rows.table.pick(None, TEMPORAL)), None)
    if x is None:
        x = rows.table.free_name("row")
        rows.table = rows.table.with_columns({x: pl.int_range(1, len(rows) + 1, eager=True)}, role="meta")
    return rows.table.find(x, DRAWABLE)


def _lines(
    rows: Rows, places: pl.Series, names: list[str], split: str | None, how: Aggregate
) -> tuple[dict[str, Line], bool]:
    """Each whole line by its name, and whether any point stands for several rows."""
    groups, found, shared = rows.series(split), {}, False
    columns = {name: rows.numbers(name) for name in names}
    for group, own in zip(groups.names, members(groups.codes, len(groups.names)), strict=True):
        if not len(own):
            continue
        own = own[places.gather(own).arg_sort().to_numpy()]
        at = places.gather(own)
        first = at.ne_missing(at.shift())
        cells, points = np.cumsum(first.to_numpy()) - 1, at.filter(first)
        shared |= len(points) < len(own)
        weights = None if rows.weights is None else rows.weights[own]
        for name, values in columns.items():
            found[group if split else name] = points, aggregated(cells, len(points), values[own], weights, how)
    return found, shared


def _extremes(at: pl.Series, heights: Floats) -> str:
    highest, lowest = int(np.nanargmax(heights)), int(np.nanargmin(heights))
    if highest == lowest:
        return f"{number(float(heights[highest]), 4)} throughout"
    top, bottom = (f"{number(float(heights[place]), 4)} at {cell(at[place])}" for place in (highest, lowest))
    return f"the highest is {top}, and the lowest is {bottom}"

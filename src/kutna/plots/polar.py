"""`plot_polar`: points by angle, wind roses and radar charts."""

from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.charts.circular import polar_points, spokes
from kutna.charts.look import Groups
from kutna.charts.theme import COLOURS
from kutna.core.columns import NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.operator import result_operator
from kutna.core.result import Result
from kutna.core.sampling import MOST_POINTS
from kutna.core.settings import ColumnName, Positive, Seed
from kutna.core.table import Table
from kutna.core.words import number
from kutna.plots.cells import Aggregate, Cells, aggregated
from kutna.plots.marks import Marks, MaxRows
from kutna.plots.rows import DRAWABLE, Rows

_MOST_SPOKES = 36
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@result_operator
def plot_polar(
    table: Table | Result,
    angle: ColumnName | None = None,
    radius: Columns | None = None,
    *,
    color: ColumnName | None = None,
    style: Literal["auto", "points", "line", "bars"] = "auto",
    period: Positive = 360.0,
    sectors: Annotated[int, Ge(3), Le(72)] = 12,
    aggregate: Aggregate | None = None,
    max_points: MaxRows = MOST_POINTS,
    seed: Seed = 0,
    title: str | None = None,
) -> Result:
    """Draw values around a circle, clockwise from the top: directions, hours, months or a profile of columns.

    With no `angle` it is a radar chart: a spoke for each numeric column, running from its lowest value to its highest,
    and an outline of each group's means. Missing values are left out and counted. Weights count as repeats of their
    rows, or set the area of points. The frame holds what is drawn.

    Args:
        table: The rows, or any result, whose frame is then drawn.
        angle: A numeric column is an angle, a date gives its month, a time its hour, and a nominal column has a spoke
            for each category.
        radius: The numeric columns to show as distance from the centre. By default the rows are counted or, in a
            radar chart, all numeric features are shown.
        color: A column whose groups each get a colour. For points and a radar chart it is by default the cluster or
            the label; `""` means none.
        style: `points` draws each row, `line` a closed outline and `bars` stacked wedges. `auto` draws points for a
            numeric angle with one radius, bars for counts, and otherwise a line.
        period: The value of a numeric angle that makes a full turn, such as 360 or 24.
        sectors: The number of wedges that a numeric angle is cut into, for a line or bars.
        aggregate: How to summarise `radius`. By default the mean, or the sum for bars that are stacked.
        max_points: The most points to draw. Beyond it, a sample keeps the extremes and some rows of every category.
        seed: Fixes the sample.
        title: The heading, in place of one made from the column names.

    Examples:
        >>> wind = kt.read(pl.DataFrame({"direction": [350, 10, 95, 185]}))
        >>> kt.plot_polar(wind, "direction", sectors=4).frame.rows()
        [('0°', 2), ('90°', 1), ('180°', 1), ('270°', 0)]
    """
    rows = Rows(table)
    if angle is None:
        if style in ("points", "bars"):
            raise KutnaError(f"The style {style!r} needs an angle. Name a column for it, or leave the style out.")
        return _radar(rows, radius, rows.colour_or_label(color), aggregate or "mean", title)
    angle = rows.table.find(angle, DRAWABLE)
    names = [] if radius is None else rows.columns(radius, len(COLOURS), NUMERIC)
    plottable = rows.is_numeric(angle) and len(names) == 1
    if style == "points" and not plottable:
        raise KutnaError("Points need a numeric angle and one radius. Name those, or use the style 'line' or 'bars'.")
    if style == "points" or (style == "auto" and plottable):
        marks = Marks(rows, [angle, *names], max_points, seed, colour=rows.colour_or_label(color, [angle, *names]))
        subject = f"{names[0]} by {angle}"
        axes = marks.axis(angle), marks.axis(names[0])
        return rows.result(
            marks.frame,
            marks.finding(subject),
            lambda: [polar_points(title or subject, *axes, marks.look(), period, marks.note)],
        )

    split, filled = rows.optional(color), style == "bars" or (style == "auto" and not names)
    rows.narrow(angle, *names, split)
    rows.require(angle)
    for name in names if filled else ():
        rows.require_no_negative(name, "a wedge")
    how = aggregate or ("sum" if filled and (split or len(names) > 1) else "mean")
    cells = Cells.summarising(rows, _sectors(rows, angle, period, sectors), names, rows.series(split), how)
    drawn = (title or cells.subject, cells.names, cells.series, cells.measure)
    return rows.result(
        cells.frame, cells.extremes(), lambda: [spokes(*drawn, filled=filled, legend_title=cells.legend)]
    )


def _sectors(rows: Rows, angle: str, period: float, sectors: int) -> Groups:
    values = rows[angle]
    if rows.has_names(angle):
        return rows.groups(angle, _MOST_SPOKES)
    if values.dtype == pl.Date:
        return Groups(angle, _MONTHS, values.dt.month().cast(pl.Int64).to_numpy() - 1)
    if values.dtype.is_temporal():
        return Groups(angle, [f"{hour}:00" for hour in range(24)], values.dt.hour().cast(pl.Int64).to_numpy())
    rows.notes.append(f"{angle!r} is cut into {sectors} sectors, each named by its middle.")
    names = [number(period * sector / sectors, 4) + "°" * (period == 360) for sector in range(sectors)]
    return Groups(angle, names, np.floor(rows.numbers(angle) % period * sectors / period + 0.5).astype(int) % sectors)


def _radar(rows: Rows, columns: Columns | None, split: str | None, how: Aggregate, title: str | None) -> Result:
    names = rows.columns(columns, _MOST_SPOKES, NUMERIC, [split])
    if len(names) < 3:
        raise KutnaError("A radar chart needs three numeric columns or more. Name them in radius, or name an angle.")
    if how in ("sum", "count"):
        raise KutnaError(f"A {how} does not lie between a column's lowest and highest value. Use mean or median.")
    cells = Cells.summarising(rows, rows.series(split), names, rows.series(None), how).turned("column", names)
    everyone = np.zeros(len(rows), np.intp)
    low, high = (
        np.concatenate([aggregated(everyone, 1, rows.numbers(name), None, end) for name in names])
        for end in ("min", "max")
    )
    scaled = {name: (own - low) / np.where(high > low, high - low, 1) for name, own in cells.series.items()}
    drawn = (title or cells.subject, names, scaled, "from a column's lowest value (0%) to its highest (100%)")
    finding = f"{cells.subject}, each on a spoke that runs from the column's lowest value to its highest."
    return rows.result(cells.frame, finding, lambda: [spokes(*drawn, shares=True, legend_title=cells.legend)])

"""`plot_box`."""

from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le

from kutna.charts.boxes import Box, boxes
from kutna.core.arrays import Floats
from kutna.core.columns import NUMERIC, Columns
from kutna.core.operator import result_operator
from kutna.core.parallel import map_columns
from kutna.core.result import Chart, Result
from kutna.core.settings import ColumnName
from kutna.core.table import Table
from kutna.core.words import count, listed, number
from kutna.plots.cells import members
from kutna.plots.rows import Rows, frame_of
from kutna.stats.distribution import Distribution
from kutna.stats.shape import MOST_DOTS, box_of

_MOST_COLUMNS = 20
_STATISTICS = ("low", "q1", "median", "q3", "high", "mean")
# A box with its numbers of rows and of outliers.
Summary = tuple[Box, int, int]


@result_operator
def plot_box(
    table: Table | Result,
    columns: Columns | None = None,
    *,
    by: ColumnName | None = None,
    whiskers: Literal["tukey", "range"] = "tukey",
    max_boxes: Annotated[int, Ge(2), Le(100)] = 20,
    title: str | None = None,
) -> Result:
    """Draw the median, quartiles, mean and outliers of numeric columns.

    Every row goes into the summaries, whose quartiles are interpolated linearly. Missing values are left out and
    counted, and weights count as repeats of their rows. The frame has a row for each box: `column`, the group, `rows`,
    `low`, `q1`, `median`, `q3`, `high`, `mean` and `outliers`, where `low` and `high` are the ends of the whiskers.

    Args:
        table: The rows, or any result, whose frame is then drawn.
        columns: The numeric columns. By default, the first 20 numeric features. They share one chart, unless there is
            a `by`.
        by: A column whose groups each get a box. There is then a chart for each of `columns`.
        whiskers: `tukey` ends them at the last values within 1.5 interquartile ranges of the box, and draws the rest
            as outliers. `range` ends them at the lowest and highest value.
        max_boxes: The most groups to show. The smallest of the rest are merged into one.
        title: The heading, in place of one made from the column names.

    Examples:
        >>> kt.plot_box(kt.read("sample:iris"), "petal_length", by="species").frame["median"].to_list()
        [1.5, 4.35, 5.55]
    """
    rows = Rows(table)
    by = rows.optional(by)
    names = rows.columns(columns, _MOST_COLUMNS, NUMERIC, [by])
    rows.note_gaps(names, "are left out")
    rows.note_weights()
    groups = rows.series(by, max_boxes)
    parts = members(groups.codes, len(groups.names))

    def summarise(name: str) -> list[Summary]:
        values = rows.numbers(name)
        known = (part[~np.isnan(values[part])] for part in parts)
        return [
            _summary(group if by else name, values[own], None if rows.weights is None else rows.weights[own], whiskers)
            for group, own in zip(groups.names, known, strict=True)
            if len(own)
        ]

    by_column = {name: own for name, own in zip(names, map_columns(summarise, names, len(rows)), strict=True) if own}
    each = [summary for own in by_column.values() for summary in own]
    frame = frame_of(
        ("column", [name for name, own in by_column.items() for _ in own]),
        (by, [box.name for box, _, _ in each]) if by else None,
        ("rows", [size for _, size, _ in each]),
        *((part, [getattr(box, part) for box, _, _ in each]) for part in _STATISTICS),
        ("outliers", [outliers for _, _, outliers in each]),
    )
    thinned = any(outliers > MOST_DOTS for _, _, outliers in each)
    note = f"A box shows up to {MOST_DOTS} of its outliers, among them the farthest." if thinned else ""
    rows.notes += [note] if note else []

    def draw() -> list[Chart]:
        aside = f"The solid line is the median, and the dashed one the mean. {note}".strip()
        if not by:
            heading, measure = (
                title or f"The spread of {listed(by_column, 3)}",
                names[0] if len(names) == 1 else "Value",
            )
            return [boxes(heading, [box for box, _, _ in each], "Column", measure, note=aside)]
        return [
            boxes(title or f"{name} by {by}", [box for box, _, _ in own], by, name, note=aside)
            for name, own in by_column.items()
        ]

    return rows.result(frame, _finding(by_column), draw)


def _summary(name: str, values: Floats, weights: Floats | None, whiskers: str) -> Summary:
    box = box_of(name, Distribution.of(values, weights), tukey=whiskers == "tukey")
    return box, len(values), int(np.count_nonzero((values < box.low) | (values > box.high)))


def _finding(by_column: dict[str, list[Summary]]) -> str:
    name, own = next(iter(by_column.items()))
    lowest, highest = (pick((box for box, _, _ in own), key=lambda box: box.median) for pick in (min, max))
    low, high = (f"{number(box.median, 4)} for {box.name!r}" for box in (lowest, highest))
    spread = f"is {number(lowest.median, 4)}" if lowest is highest else f"runs from {low} to {high}"
    outliers = sum(outliers for own in by_column.values() for _, _, outliers in own)
    return (
        f"The median of {name!r} {spread}. The boxes have {count(outliers, 'outlier') if outliers else 'no outliers'}."
    )

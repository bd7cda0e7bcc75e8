"""A matrix as coloured cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kutna.charts.bars import lie_down
from kutna.charts.theme import DIGITS, DIVERGING, SEQUENTIAL, axis, category_axis, chart, colour_bar, labels, text
from kutna.core.arrays import Array
from kutna.core.result import Chart
from kutna.core.words import number

_MOST_WRITTEN_ROWS, _MOST_WRITTEN_COLUMNS = 25, 14


def heatmap(
    title: str,
    cells: ArrayLike,
    rows: Sequence[str] | Array,
    columns: Sequence[str] | Array,
    row_title: str,
    column_title: str,
    measure: str,
    *,
    diverging: bool = False,
    limits: tuple[float, float] | None = None,
    written: Sequence[Sequence[str]] | None = None,
    note: str = "",
) -> Chart:
    """`rows` and `columns` are names, which run from the top left, or arrays of centres or edges on ordinary axes.

    NaN leaves a cell blank. A diverging scale is centred on zero. A small matrix of named cells shows its values, or
    the text in `written`.
    """
    z = np.asarray(cells, float)
    if diverging and limits is None:
        reach = float(np.abs(z[np.isfinite(z)]).max(initial=0)) or 1.0
        limits = (-reach, reach)
    named = not isinstance(rows, np.ndarray) and not isinstance(columns, np.ndarray)
    gap = 2 if named and max(z.shape) <= 40 else 0
    (y, y_axis), (x, x_axis) = _side(rows, row_title, autorange="reversed"), _side(columns, column_title)
    place = f"{text(row_title or 'Row')}: %{{y}}<br>{text(column_title or 'Column')}: %{{x}}"
    trace = {
        "type": "heatmap",
        "z": z,
        "x": x,
        "y": y,
        "colorscale": DIVERGING if diverging else SEQUENTIAL,
        "colorbar": colour_bar(measure),
        "xgap": gap,
        "ygap": gap,
        "hoverongaps": False,
        "hovertemplate": f"{place}<br>{text(measure)}: %{{z:{DIGITS}}}<extra></extra>",
    }
    if limits is not None:
        trace |= {"zmin": limits[0], "zmax": limits[1]}
    if named and len(rows) <= _MOST_WRITTEN_ROWS and len(columns) <= _MOST_WRITTEN_COLUMNS:
        written = _spelled(z) if written is None else written
        trace |= {"text": [[text(cell) for cell in row] for row in written], "texttemplate": "%{text}"}
    slanted = 0 if isinstance(x, np.ndarray) or not lie_down(x) else 3 * min(28, max(map(len, x)))
    height = slanted + (440 if isinstance(rows, np.ndarray) else min(820, 220 + 32 * len(rows)))
    return chart(title, [trace], height, note, xaxis=x_axis, yaxis=y_axis)


def _side(places: Sequence[str] | Array, title: str, **if_named: Any) -> tuple[Any, dict[str, Any]]:
    if isinstance(places, np.ndarray):
        return places, axis(title, showgrid=False, ticks="outside", tickcolor="#CBD2D9")
    return labels(places), category_axis(title, showline=False, **if_named)


def _spelled(z: Array) -> list[list[str]]:
    """Values rounded to a hundredth of the largest, so that one near zero is not the longest."""
    largest = np.abs(z[np.isfinite(z)]).max(initial=0) or 1.0
    rounded = z.round(max(0, 2 - int(np.floor(np.log10(largest)))))
    return [[number(value) if np.isfinite(value) else "" for value in row] for row in rounded.tolist()]

"""Scatter plots: flat, in three dimensions, and of every pair of columns."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kutna.charts.look import Groups as Groups
from kutna.charts.look import Look
from kutna.charts.look import Values as Values
from kutna.charts.theme import DIGITS, axis, chart, scene, text
from kutna.core.arrays import Ints
from kutna.core.result import Chart
from kutna.core.sampling import MOST_POINTS, sample_note, sample_rows

_PANEL_GAP = 0.025


def scatter(
    title: str,
    x: ArrayLike,
    y: ArrayLike,
    x_title: str,
    y_title: str,
    *,
    colour: Groups | Values | None = None,
    hover: Sequence[str] | None = None,
    rows: Ints | None = None,
    over: Sequence[dict[str, Any]] = (),
    most: int = MOST_POINTS,
    note: str = "",
    x_options: Mapping[str, Any] | None = None,
    y_options: Mapping[str, Any] | None = None,
) -> Chart:
    """A point for each row, or a sample with a note. `hover` names the rows. `over` holds traces to draw on top.

    Given the places of the `rows` that the points stand for, they can be selected.
    """
    across, up = np.asarray(x), np.asarray(y)
    kept = sample_rows(len(up), most, colour.codes if isinstance(colour, Groups) else None, [across, up])
    if isinstance(colour, Groups):
        colour = Groups(colour.title, colour.names, np.asarray(colour.codes)[kept], colour.muted)
    elif colour is not None:
        colour = Values(colour.title, np.asarray(colour.values)[kept], colour.options)
    names = None if hover is None else [hover[row] for row in kept.tolist()]
    return points(
        title,
        Values(x_title, across[kept], dict(x_options or {})),
        Values(y_title, up[kept], dict(y_options or {})),
        Look(colour, hover=names, rows=None if rows is None else rows[kept]),
        " ".join(filter(None, [note, sample_note(len(kept), len(up))])),
        over,
    )


def points(title: str, x: Values, y: Values, look: Look, note: str = "", over: Sequence[dict[str, Any]] = ()) -> Chart:
    """Every row that it is given."""
    traces = [
        {"type": "scatter", "x": x.values[rows], "y": y.values[rows]} | style
        for rows, style in look.traces(np.arange(len(x.values)), _where(x=x, y=y))
    ]
    key = look.shape_key(type="scatter", x=[None], y=[None])
    legend = look.legend | ({"showlegend": True} if any(t.get("showlegend", "name" in t) for t in over) else {})
    return look.declared(chart(title, [*traces, *key, *over], 440, note, xaxis=_axis(x), yaxis=_axis(y), **legend))


def points_3d(title: str, x: Values, y: Values, z: Values, look: Look, note: str = "") -> Chart:
    traces = [
        {"type": "scatter3d", "x": x.values[rows], "y": y.values[rows], "z": z.values[rows]} | style
        for rows, style in look.traces(np.arange(len(x.values)), _where(x=x, y=y, z=z), 0.9 if look.size else 0.5)
    ]
    key = look.shape_key(type="scatter3d", x=[None], y=[None], z=[None])
    space = scene(_axis(x), _axis(y), _axis(z), aspectmode="cube")
    return look.declared(chart(title, [*traces, *key], 540, note, scene=space, **look.legend))


def point_matrix(title: str, columns: Sequence[Values], look: Look, note: str = "") -> Chart:
    """A panel for each pair of columns, in a lower triangle whose panels share their axes. It needs no WebGL."""
    sides = len(columns) - 1
    traces: list[dict[str, Any]] = []
    for across, up in combinations(range(len(columns)), 2):
        x, y = columns[across], columns[up]
        for rows, style in look.traces(np.arange(len(x.values)), _where(x=x, y=y), 0.65):
            trace: dict[str, Any] = style | {"type": "scatter", "x": x.values[rows], "y": y.values[rows]}
            trace |= {"xaxis": f"x{across + 1}", "yaxis": f"y{up}", "legendgroup": style.get("name", "")}
            if up > 1:
                trace |= {"showlegend": False, "marker": trace["marker"] | {"showscale": False}}
            traces.append({key: value for key, value in trace.items() if key != "legendgrouptitle"})
    layout = look.legend
    layout["legend"] |= {
        "groupclick": "togglegroup",
        "tracegroupgap": 0,
        "x": 1,
        "xanchor": "right" if sides > 1 else "left",
    }
    if isinstance(look.colour, Groups):
        layout["legend"]["title"]["text"] = text(look.colour.title, 24)
    for place in range(sides):
        start, end = place / sides, (place + 1) / sides - _PANEL_GAP
        layout[f"xaxis{place + 1}"] = _panel_axis(columns[place], sides, domain=[start, end], anchor=f"y{sides}")
        layout[f"yaxis{sides - place}"] = _panel_axis(columns[sides - place], sides, domain=[start, end], anchor="x")
    return look.declared(chart(title, traces, max(420, 180 + 115 * sides), note, **layout))


def _axis(column: Values) -> dict[str, Any]:
    digits = {} if column.values.dtype.kind == "M" else {"hoverformat": DIGITS}
    return axis(column.title, **digits | (column.options or {}))


def _panel_axis(column: Values, panels: int, **place: Any) -> dict[str, Any]:
    title = {"text": text(column.title, max(12, 70 // panels)), "standoff": 6, "font": {"size": 12}}
    return _axis(column) | {"title": title, "nticks": 5, "tickfont": {"size": 11}} | place


def _where(**columns: Values) -> str:
    """The lines of a hover label that give a point's place. A category's place means nothing, so it is left out."""
    shown = {key: column for key, column in columns.items() if "ticktext" not in (column.options or {})}
    return "<br>".join(f"{text(column.title)}: %{{{key}}}" for key, column in shown.items())

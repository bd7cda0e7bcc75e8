"""Pies and polar charts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kutna.charts.bars import Series, named_series
from kutna.charts.look import Look, Values
from kutna.charts.theme import DIGITS, HALO, chart, colour_of, faded, labels, legend, text
from kutna.core.arrays import Floats
from kutna.core.result import Chart
from kutna.core.words import number, percent

_SMALLEST_LABELLED_SLICE = 0.035
_MOST_FILLED_OUTLINES = 4


def pie(title: str, names: Sequence[str], values: Floats, of: str, hole: float = 0.0, note: str = "") -> Chart:
    """Slices run clockwise from the top, in the order given."""
    slices = {
        "type": "pie",
        "labels": labels(names),
        "values": values,
        "text": [percent(share) if share >= _SMALLEST_LABELLED_SLICE else "" for share in values / values.sum()],
        "textinfo": "text",
        "textposition": "inside",
        "insidetextorientation": "horizontal",
        "hole": hole,
        "domain": {"y": [0.04, 1]},
        "sort": False,
        "direction": "clockwise",
        "marker": {"colors": list(map(colour_of, range(len(names)), names)), "line": {"color": "white", "width": 2}},
        "hovertemplate": f"%{{label}}: %{{value:{DIGITS}}} (%{{percent}})<extra></extra>",
    }
    return chart(title, [slices], 400, note, showlegend=True, legend=legend(of, y=0.5))


def spokes(
    title: str,
    names: Sequence[str],
    values: Series,
    measure: str,
    *,
    filled: bool = False,
    shares: bool = False,
    legend_title: str = "",
    note: str = "",
) -> Chart:
    """A spoke for each name. Each series is a closed outline or, if `filled`, stacked wedges."""
    ticks, series = labels(names, 20), named_series(values)
    traces: list[dict[str, Any]] = []
    for name, colour, radii in series:
        trace = {"name": name, "hovertemplate": f"%{{theta}}: %{{r}}<extra>{name}</extra>"}
        if filled:
            marker = {"color": colour, "opacity": 0.9, "line": {"color": "white", "width": 1}}
            traces.append(trace | {"type": "barpolar", "theta": ticks, "r": radii, "marker": marker})
            continue
        shaded = len(series) <= _MOST_FILLED_OUTLINES and not np.isnan(radii).any()
        fill = {"fill": "toself", "fillcolor": faded(colour, 0.12), "hoveron": "points"} if shaded else {}
        outline = {"theta": [*ticks, ticks[0]], "r": [*radii, radii[0]], "line": {"color": colour}}
        traces.append(trace | {"type": "scatterpolar", "mode": "lines+markers"} | outline | fill)
    around = {"type": "category", "categoryarray": ticks}
    outward = {"tickformat": ".0%", "hoverformat": ".0%", "range": [0, 1.08]} if shares else {}
    return _polar(title, traces, measure, around, outward, note, legend=legend(legend_title, itemsizing="trace"))


def polar_points(title: str, turns: Values, radius: Values, look: Look, period: float, note: str = "") -> Chart:
    """A point for each row. An angle of `period` is one full turn."""
    where = f"{text(turns.title)}: %{{customdata:{DIGITS}}}<br>{text(radius.title)}: %{{r}}"
    degrees = turns.values % period * (360 / period)
    traces = [
        style
        | {"type": "scatterpolar", "theta": degrees[rows], "r": radius.values[rows], "customdata": turns.values[rows]}
        for rows, style in look.traces(np.arange(len(degrees)), where)
    ]
    marks = np.arange(12 if period % 3 == 0 else 10 if period % 5 == 0 else 8)
    ticks = {"tickvals": marks * 360 / len(marks), "ticktext": [number(period * m / len(marks)) for m in marks]}
    return _polar(title, traces, radius.title, {} if period == 360 else ticks, {}, note, **look.legend)


def _polar(
    title: str,
    traces: list[dict[str, Any]],
    measure: str,
    around: dict[str, Any],
    outward: dict[str, Any],
    note: str,
    **layout: Any,
) -> Chart:
    grid = {"gridcolor": "#E1E6EB", "linecolor": "#CBD2D9", "ticks": ""}
    scale = {"angle": 90, "tickangle": 90, "nticks": 6, "showline": False, "tickfont": {"size": 11, "shadow": HALO}}
    polar = {
        "bgcolor": "white",
        "domain": {"x": [0.2, 0.8], "y": [0.05, 0.94]},
        "angularaxis": grid | {"direction": "clockwise", "rotation": 90, "tickfont": {"size": 12}} | around,
        "radialaxis": grid | scale | {"hoverformat": DIGITS, "exponentformat": "none"} | outward,
    }
    # A title on the radial axis would lie across the data.
    return chart(title, traces, 480, f"Distance from the centre: {measure}. {note}".strip(), polar=polar, **layout)

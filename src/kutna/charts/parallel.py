"""Parallel coordinates, drawn as plain lines so that they need no WebGL and have a legend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kutna.charts.look import Groups
from kutna.charts.theme import COLOURS, HALO, INK, MUTED, axis, chart, faded, labels, legend, text
from kutna.core.arrays import Floats
from kutna.core.result import Chart

# The lines of one trace do not darken where they overlap, so a group is cut into several.
_TRACES = 80
_BEYOND_THE_ENDS = {0.0: "bottom center", 1.0: "top center"}
_DECORATION = {"showlegend": False, "hoverinfo": "skip"}


@dataclass(frozen=True)
class Rail:
    """One upright axis: each row's height on it from 0 to 1, and the names of some heights."""

    title: str
    heights: Floats
    ticks: dict[float, str]


def parallel(title: str, rails: Sequence[Rail], groups: Groups | None, note: str = "") -> Chart:
    heights = np.column_stack([rail.heights for rail in rails]).round(4)
    rows, places = len(heights), np.arange(len(rails))
    opacity = round(float(np.clip(6 / rows**0.5, 0.15, 0.8)), 2)
    shown = groups or Groups("", [""], np.zeros(rows, int))
    bundles, key = [], []
    for code, name in enumerate(labels(shown.names)):
        own = heights[shown.codes == code]
        colour = shown.colour(code) if groups else COLOURS[0]
        style = {"type": "scatter", "mode": "lines", "legendgroup": str(code), "hoverinfo": "skip"}
        key += [style | {"x": [None], "y": [None], "name": name, "line": {"color": colour}}] if len(own) else []
        pieces = -(-len(own) * _TRACES // rows)
        for number, piece in enumerate(np.array_split(own, min(pieces, len(own))) if pieces else []):
            y = np.column_stack([piece, np.full(len(piece), np.nan)]).ravel()
            line = {"color": faded(colour, opacity), "width": 1.2}
            x = [*places.tolist(), None] * len(piece)
            bundles.append((number / pieces, style | {"x": x, "y": y, "line": line, "showlegend": False}))
    # Groups take turns, so that none lies wholly under another.
    traces = [trace for _, trace in sorted(bundles, key=lambda bundle: -bundle[0])]
    names = (
        [text(rail.title, 80 // len(rails)) for rail in rails]
        if len(rails) <= 6
        else labels((rail.title for rail in rails), 20)
    )
    return chart(
        title,
        [*traces, *key, _rail_lines(len(rails)), _rail_ticks(rails)],
        460,
        note,
        showlegend=groups is not None,
        legend=legend(shown.title),
        xaxis=axis(
            "Column",
            tickvals=places,
            ticktext=names,
            ticklabeloverflow="allow",
            showgrid=False,
            showline=False,
            range=[-0.4, len(rails) - 0.4],
        ),
        yaxis=axis("From lowest to highest", showticklabels=False, showgrid=False, showline=False, range=[-0.08, 1.08]),
    )


def _rail_lines(count: int) -> dict[str, Any]:
    x, y = [place for rail in range(count) for place in (rail, rail, None)], [0, 1, None] * count
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": {"color": MUTED, "width": 1}} | _DECORATION


def _rail_ticks(rails: Sequence[Rail]) -> dict[str, Any]:
    ticks = [(place, height, name) for place, rail in enumerate(rails) for height, name in rail.ticks.items()]
    return _DECORATION | {
        "type": "scatter",
        "mode": "markers+text",
        "x": [place for place, _, _ in ticks],
        "y": [height for _, height, _ in ticks],
        "text": [labels([name], 18)[0] for _, _, name in ticks],
        "textposition": [_BEYOND_THE_ENDS.get(height, "middle right") for _, height, _ in ticks],
        "textfont": {"size": 11, "color": INK, "shadow": HALO},
        "marker": {"color": INK, "size": 4},
        "cliponaxis": False,
    }

"""A decision tree as an outline, a line for each node, which stays legible however wide the tree is."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kutna.charts.theme import GREY, INK, axis, chart, colour, text
from kutna.core.result import Chart

_INDENT = 0.045
_LINE_HEIGHT = 26
_WIDEST_LINE = 64


@dataclass(frozen=True)
class Line:
    """One node, in pre-order. `values` holds its class shares, or its mean alone."""

    depth: int
    condition: str
    answer: str
    rows: str
    values: list[float]
    is_leaf: bool
    # Whether some of its branches are not drawn.
    is_cut: bool


def outline(title: str, lines: Sequence[Line], classes: Sequence[str], label: str) -> Chart:
    places = list(range(len(lines)))
    hover = [f"{text(line.condition, 60)}<br>{text(line.answer)}, {line.rows}" for line in lines]
    nodes = {
        "type": "scatter",
        "mode": "markers+text",
        "x": [line.depth * _INDENT for line in lines],
        "y": places,
        "text": [_caption(line) for line in lines],
        "textposition": "middle right",
        "marker": {"size": 8, "color": [INK if line.is_leaf else "white" for line in lines], "line": _pen(INK)},
        "hovertext": hover,
        "hoverinfo": "text",
        "showlegend": False,
    }
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "xaxis": "x2",
            "name": text(name),
            "x": [line.values[code] for line in lines],
            "y": places,
            "marker": {"color": colour(code)},
            "hovertemplate": "%{x:.0%}" if classes else "%{x:,.4~r}",
        }
        for code, name in enumerate(classes or [label])
    ]
    shares = {"tickformat": ".0%", "range": [0, 1], "dtick": 0.5} if classes else {}
    rows = {"tickvals": places, "ticktext": [line.rows for line in lines], "side": "right", "anchor": "x2"}
    return chart(
        title,
        [_connectors(lines), nodes, *bars],
        height=170 + _LINE_HEIGHT * len(lines),
        xaxis={"domain": [0, 0.72], "range": [-0.02, 1], "visible": False, "fixedrange": True},
        xaxis2=axis("Share of rows" if classes else f"Mean {label}", domain=[0.74, 1], **shares),
        yaxis=axis(
            "",
            range=[len(lines) - 0.4, -0.6],
            showgrid=False,
            showline=False,
            fixedrange=True,
            ticklabelstandoff=8,
            **rows,
        ),
        barmode="stack",
        bargap=0.35,
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom", "traceorder": "normal"},
    )


def _caption(line: Line) -> str:
    ending = f" → {line.answer}" if line.is_leaf else " …" * line.is_cut
    room = max(20, _WIDEST_LINE - 3 * line.depth - len(ending))
    condition = line.condition if len(line.condition) <= room else textwrap.wrap(line.condition, room - 1)[0] + "…"
    return f" {text(condition)}<b>{text(ending)}</b>"


def _connectors(lines: Sequence[Line]) -> dict[str, Any]:
    x: list[float | None] = []
    y: list[float | None] = []
    latest_at_depth: dict[int, int] = {}
    for place, line in enumerate(lines):
        latest_at_depth[line.depth] = place
        if line.depth:
            x += [(line.depth - 1) * _INDENT, (line.depth - 1) * _INDENT, line.depth * _INDENT, None]
            y += [latest_at_depth[line.depth - 1], place, place, None]
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "line": _pen(GREY),
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _pen(ink: str) -> dict[str, Any]:
    return {"color": ink, "width": 1.2}

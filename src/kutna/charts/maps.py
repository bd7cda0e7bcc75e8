"""Charts of a self-organising map. Each takes a value for each unit, as rows by columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kutna.charts.theme import DIGITS, GRADED, INK, SEQUENTIAL, axis, chart, colour_bar, labels, text
from kutna.core.arrays import Floats
from kutna.core.result import Chart
from kutna.core.words import number

_MOST_WRITTEN_SIDE = 16
_MOST_PLANES, _PLANES_ACROSS = 16, 4


def u_matrix(distances: Floats, hexagonal: bool) -> Chart:
    cells = _cells(distances, hexagonal, "Distance") | {"colorscale": [[0, "#F6F7F9"], [1, INK]]}
    title, note = "U-matrix: dark ridges divide the groups", "How far each unit's centre is from its neighbours'."
    return _map(title, [cells | {"colorbar": colour_bar("Distance")}], distances, hexagonal, note)


def hit_map(hits: Floats, hexagonal: bool) -> Chart:
    traces = [_cells(hits, hexagonal, "Rows") | {"colorscale": SEQUENTIAL, "zmin": 0, "colorbar": colour_bar("Rows")}]
    if max(hits.shape) <= _MOST_WRITTEN_SIDE:
        row, col = np.nonzero(hits)
        counts = {
            "x": col + row % 2 * 0.5 * hexagonal,
            "y": row,
            "text": [number(value) for value in hits[row, col].tolist()],
            "textfont": {"size": 11, "color": np.where(hits[row, col] > 0.6 * hits.max(), "white", INK)},
        }
        traces.append({"type": "scatter", "mode": "text", "hoverinfo": "skip"} | counts)
    return _map("Hit map: how many rows land on each unit", traces, hits, hexagonal)


def component_planes(planes: Mapping[str, Floats], hexagonal: bool) -> Chart:
    """A small map for each column, or for those that vary most."""
    names = list(planes)
    note = "Each runs from its lowest value (dark) to its highest (yellow). Like patterns mean related columns."
    if len(names) > _MOST_PLANES:
        varied = set(sorted(names, key=lambda name: -planes[name].std())[:_MOST_PLANES])
        names, note = [name for name in names if name in varied], f"{note} The {_MOST_PLANES} that vary most are shown."
    across = min(len(names), _PLANES_ACROSS)
    down = -(-len(names) // across)
    traces, titles, axes = [], [], {}
    for index, (name, label) in enumerate(zip(names, labels(names, 24), strict=True)):
        key, (line, place) = str(index + 1) if index else "", divmod(index, across)
        look = {"colorscale": GRADED, "showscale": False, "xaxis": f"x{key}", "yaxis": f"y{key}"}
        traces.append(_cells(planes[name], hexagonal, name) | look)
        x, y = _axes(planes[name], hexagonal, key)
        axes[f"xaxis{key}"] = x | {"visible": False, "domain": [(place + 0.04) / across, (place + 0.96) / across]}
        axes[f"yaxis{key}"] = y | {"visible": False, "domain": [1 - (line + 0.98) / down, 1 - (line + 0.16) / down]}
        above = {"xref": f"x{key} domain", "yref": f"y{key} domain", "x": 0.5, "y": 1, "yanchor": "bottom"}
        titles.append({"text": label, "showarrow": False} | above)
    return chart(
        "Component planes: each column across the map", traces, 110 + 200 * down, note, annotations=titles, **axes
    )


def _map(title: str, traces: list[dict[str, Any]], values: Floats, hexagonal: bool, note: str = "") -> Chart:
    x, y = _axes(values, hexagonal, "")
    return chart(title, traces, 480, note, xaxis=axis("Map column") | x, yaxis=axis("Map row") | y)


def _axes(values: Floats, hexagonal: bool, key: str) -> tuple[dict[str, Any], dict[str, Any]]:
    (rows, cols), bare = values.shape, {"showgrid": False, "showline": False, "constrain": "domain"}
    x = {"range": [-0.5, cols - 0.5 + 0.5 * hexagonal], "dtick": -(-cols // 12), "anchor": f"y{key}"}
    y = {"range": [rows - 0.5, -0.5], "dtick": -(-rows // 12), "anchor": f"x{key}", "ticklabelstandoff": 4}
    return x | bare, y | bare | {"scaleanchor": f"x{key}", "scaleratio": 3**0.5 / 2 if hexagonal else 1}


def _cells(values: Floats, hexagonal: bool, measure: str) -> dict[str, Any]:
    """A hexagonal map is laid like bricks, of two cells each, so that every unit touches its six neighbours."""
    units = np.arange(values.size).reshape(values.shape)
    x = np.arange(values.shape[1], dtype=float)
    if hexagonal:
        units = np.pad(units.repeat(2, axis=1), ((0, 0), (0, 1)), constant_values=-1)
        units[1::2] = np.roll(units[1::2], 1, axis=1)
        x = np.arange(2 * len(x) + 1) / 2 - 0.25
    return {
        "type": "heatmap",
        "x": x,
        "z": np.append(values, np.nan)[units],
        "customdata": units,
        "hoverongaps": False,
        "hovertemplate": f"Cluster %{{customdata}}<br>{text(measure)}: %{{z:{DIGITS}}}<extra></extra>",
    }

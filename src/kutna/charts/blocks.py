"""Bars in three dimensions. Plotly has none, so each series is a mesh of boxes."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from kutna.charts.bars import Series, named_series
from kutna.charts.theme import axis, chart, labels, legend, scene
from kutna.core.result import Chart
from kutna.core.words import number

_CORNERS = np.array(list(product((-0.32, 0.32), (-0.32, 0.32), (0, 1))))
_FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
_TRIANGLES = np.array([triangle for a, b, c, d in _FACES for triangle in ((a, b, c), (a, c, d))])


def bars_3d(
    title: str, names: Sequence[str], values: Series, of: str, measure: str, legend_title: str = "", note: str = ""
) -> Chart:
    """A row of bars for each series, with the tallest series at the back."""
    ticks, series = labels(names, 18), named_series(values)
    depths = np.argsort(np.argsort([np.nansum(heights) for _, _, heights in series], kind="stable"))
    traces = []
    for depth, (name, colour, heights) in zip(depths, series, strict=True):
        places = np.flatnonzero(np.isfinite(heights))
        i, j, k = (_TRIANGLES + len(_CORNERS) * np.arange(len(places))[:, None, None]).reshape(-1, 3).T
        traces.append(
            {
                "type": "mesh3d",
                "x": (places[:, None] + _CORNERS[:, 0]).ravel(),
                "y": np.tile(depth + _CORNERS[:, 1], len(places)),
                "z": (heights[places, None] * _CORNERS[:, 2]).ravel(),
                "i": i,
                "j": j,
                "k": k,
                "text": [f"{ticks[place]}: {number(heights[place], 6)}" for place in places for _ in _CORNERS],
                "hovertemplate": f"%{{text}}<extra>{name}</extra>",
                "name": name,
                "showlegend": True,
                "color": colour,
                "flatshading": True,
                "lighting": {"ambient": 0.7, "diffuse": 0.55, "specular": 0, "fresnel": 0, "facenormalsepsilon": 0},
                "lightposition": {"x": 30_000, "y": 100_000, "z": 60_000},
            }
        )
    unit = 1.5 / np.hypot(len(ticks), len(series))
    space = scene(
        axis(of, tickvals=np.arange(len(ticks)), ticktext=ticks),
        axis(legend_title, tickvals=depths, ticktext=[name for name, _, _ in series]),
        axis(measure),
        aspectratio={"x": max(0.3, unit * len(ticks)), "y": max(0.3, unit * len(series)), "z": 0.8},
    )
    return chart(title, traces, 520, note, scene=space, legend=legend(legend_title))

"""A fitted line or plane among the rows it was fitted to."""

from collections.abc import Sequence

import numpy as np

from kutna.charts.points import scatter
from kutna.charts.theme import COLOURS, axis, chart, scene
from kutna.core.arrays import Floats
from kutna.core.result import Chart
from kutna.core.sampling import MOST_POINTS, sample_note, sample_rows


def fitted_line(x: Floats, y: Floats, names: Sequence[str], label: str, constant: float, slopes: Floats) -> Chart:
    ends = np.array([x.min(), x.max()])
    line = {
        "type": "scatter",
        "mode": "lines",
        "x": ends,
        "y": constant + slopes[0] * ends,
        "line": {"color": COLOURS[3]},
    }
    return scatter(f"The fitted line for {label}", x[:, 0], y, names[0], label, over=[line])


def fitted_plane(x: Floats, y: Floats, names: Sequence[str], label: str, constant: float, slopes: Floats) -> Chart:
    kept = sample_rows(len(y), MOST_POINTS, None, [x[:, 0], x[:, 1], y])
    across, along = np.array([x.min(axis=0), x.max(axis=0)]).T
    marker = {"size": 3, "color": COLOURS[0]}
    points = {"type": "scatter3d", "mode": "markers", "x": x[kept, 0], "y": x[kept, 1], "z": y[kept], "marker": marker}
    plane = {
        "type": "surface",
        "x": across,
        "y": along,
        "z": constant + slopes[0] * across + slopes[1] * along[:, None],
        "colorscale": [[0, COLOURS[1]], [1, COLOURS[1]]],
        "showscale": False,
        "opacity": 0.55,
    }
    space = scene(axis(names[0]), axis(names[1]), axis(label), aspectmode="cube")
    note = sample_note(len(kept), len(y))
    return chart(f"The fitted plane for {label}", [points, plane], height=540, note=note, scene=space)

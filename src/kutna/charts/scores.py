"""Charts of how predictions compare with the truth."""

from collections.abc import Sequence

import numpy as np

from kutna.charts.points import scatter
from kutna.charts.theme import COLOURS, GREY, SEQUENTIAL, axis, chart, text
from kutna.core.arrays import Floats
from kutna.core.result import Chart
from kutna.core.sampling import generator, sample
from kutna.core.words import number

_MOST_POINTS = 3000
_MOST_WRITTEN_CLASSES = 15


def confusion(
    counts: Floats, classes: Sequence[str], label: str, title: str = "Right answers lie on the diagonal"
) -> Chart:
    """`counts` has predictions as rows and the truth as columns. Shading is the share of each true class."""
    names = [text(name, 20) for name in classes]
    cells = {
        "type": "heatmap",
        "z": counts / np.maximum(counts.sum(axis=0), 1e-300),
        "x": names,
        "y": names,
        "text": [[number(value) for value in row] for row in counts.tolist()],
        "texttemplate": "%{text}" if len(classes) <= _MOST_WRITTEN_CLASSES else "",
        "textfont": {"size": 15},
        "hovertemplate": "Truly %{x}, predicted %{y}: %{text} (%{z:.0%} of that class)<extra></extra>",
        "colorscale": SEQUENTIAL,
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    plain_axis = {"type": "category", "showgrid": False, "showline": False, "constrain": "domain"}
    return chart(
        title,
        [cells],
        height=min(700, 256 + 45 * len(classes)),
        note="A cell is shaded by its share of the true class.",
        xaxis=axis(f"True {label}", **plain_axis),
        yaxis=axis(f"Predicted {label}", autorange="reversed", ticklabelstandoff=6, **plain_axis),
    )


def residuals(predicted: Floats, actual: Floats, label: str, rows: int = 0) -> Chart:
    """`rows` is given where the values are already a sample of so many."""
    title = "Errors, which should scatter evenly around zero"
    if (rows := rows or len(actual)) > (drawn := min(len(actual), _MOST_POINTS)):
        title += f" (a sample of {drawn:,} of {rows:,} rows)"
    if len(actual) > _MOST_POINTS:
        shown = sample(len(actual), _MOST_POINTS, generator(0))
        predicted, actual = predicted[shown], actual[shown]
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": predicted,
        "y": actual - predicted,
        "marker": {"color": COLOURS[0], "opacity": 0.45, "size": 6},
        "hovertemplate": "Predicted %{x:,.4~r}, off by %{y:,.3~r}<extra></extra>",
    }
    return chart(
        title,
        [points],
        xaxis=axis(f"Predicted {label}"),
        yaxis=axis("Actual minus predicted", zeroline=True, zerolinecolor=GREY),
    )


def predicted_against_true(title: str, predicted: Floats, actual: Floats, label: str) -> Chart:
    ends = [min(predicted.min(), actual.min()), max(predicted.max(), actual.max())]
    line = {"color": GREY, "width": 1.5, "dash": "dash"}
    perfect = {"type": "scatter", "mode": "lines", "x": ends, "y": ends, "line": line, "hoverinfo": "skip"}
    names, note = (f"Predicted {label}", f"True {label}"), "A point on the dashed line is predicted exactly."
    return scatter(title, predicted, actual, *names, over=[perfect], most=_MOST_POINTS, note=note)

"""Lines, thinned where they are long so that every peak stays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kutna.charts.theme import COLOURS, DIGITS, GREY, MUTED, axis, chart, colour_of, labels, legend, text
from kutna.core.arrays import Floats, Ints
from kutna.core.result import Chart

MOST_LINE_POINTS = 4000
_MOST_MARKERS = 40
_DASHES = ("solid", "dash", "dot", "dashdot")


def peaks(y: Floats, most: int = MOST_LINE_POINTS) -> Ints:
    """The places of at most `most` values: both ends, and the lowest and highest of each stretch between."""
    if len(y) <= most:
        return np.arange(len(y))
    length = -(-len(y) // (most // 2 - 1))
    stretches = np.pad(y.astype(float), (0, -len(y) % length), mode="edge").reshape(-1, length)
    gaps = np.isnan(stretches)
    lowest, highest = np.where(gaps, np.inf, stretches).argmin(1), np.where(gaps, -np.inf, stretches).argmax(1)
    starts = np.arange(len(stretches)) * length
    return np.unique(np.concatenate([[0, len(y) - 1], starts + lowest, starts + highest]))


def lines(
    title: str,
    series: Mapping[str, tuple[ArrayLike, ArrayLike]],
    x_title: str,
    y_title: str,
    *,
    reference: tuple[str, ArrayLike, ArrayLike] | None = None,
    marks: Mapping[str, tuple[Any, float]] | None = None,
    markers: bool | None = None,
    steps: bool = False,
    legend_title: str = "",
    note: str = "",
    x_options: Mapping[str, Any] | None = None,
    y_options: Mapping[str, Any] | None = None,
) -> Chart:
    """`series` maps names to x and y values in drawing order. NaN breaks a line.

    `reference` is a named, dashed line, such as what chance would give. `marks` are labelled points. The options are
    Plotly's for an axis, such as `{"tickformat": ".0%"}`.
    """
    traces: list[dict[str, Any]] = []
    for index, (name, (key, (x, y))) in enumerate(zip(labels(series, 40), series.items(), strict=True)):
        heights = np.asarray(y, float)
        kept = peaks(heights)
        if len(kept) < len(heights):
            note = note or "Long lines are thinned to the lowest and highest point of each stretch."
        dotted = len(kept) <= _MOST_MARKERS if markers is None else markers
        line = {
            "color": colour_of(index, key),
            "width": 2 if len(kept) < 500 else 1.2,
            "shape": "hv" if steps else "linear",
        }
        dots = {"mode": "lines+markers"} if dotted else _lone_dots(heights[kept])
        traces.append(
            {
                "type": "scatter",
                "x": np.asarray(x)[kept],
                "y": heights[kept],
                "name": name,
                "line": line | {"dash": _DASHES[index // len(COLOURS) % len(_DASHES)]},
                "hovertemplate": f"%{{x}}: %{{y:{DIGITS}}}<extra>{name if len(series) > 1 else ''}</extra>",
            }
            | dots
        )
    if reference is not None:
        name, x, y = reference
        dashed = {"line": {"color": GREY, "width": 1.5, "dash": "dash"}, "hoverinfo": "skip"}
        traces.append({"type": "scatter", "mode": "lines", "x": x, "y": y, "name": text(name)} | dashed)
    arrow = {"arrowhead": 0, "arrowwidth": 1, "arrowcolor": MUTED, "ax": 30, "ay": -28, "bgcolor": "#FFFFFFCC"}
    return chart(
        title,
        traces,
        note=note,
        legend=legend(legend_title, itemsizing="trace"),
        annotations=[{"x": x, "y": y, "text": text(name)} | arrow for name, (x, y) in (marks or {}).items()],
        xaxis=axis(x_title, **(x_options or {})),
        yaxis=axis(y_title, **(y_options or {})),
    )


def _lone_dots(y: Floats) -> dict[str, Any]:
    """A value between two gaps has no line, so it gets a dot."""
    gaps = np.pad(np.isnan(y), 1, constant_values=True)
    lone = gaps[:-2] & gaps[2:] & ~gaps[1:-1]
    if not lone.any():
        return {"mode": "lines"}
    return {"mode": "lines+markers", "marker": {"size": 4 * lone, "opacity": 1, "line": {"width": 0}}}

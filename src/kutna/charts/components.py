"""Charts of principal components."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kutna.charts.look import Groups, Values
from kutna.charts.points import scatter
from kutna.charts.theme import COLOURS, INK, axis, chart, labels, legend
from kutna.core.arrays import Floats
from kutna.core.result import Chart
from kutna.core.words import percent

_MOST_BARS = 40
_MOST_ARROWS = 10
_SHORTEST_ARROW = 0.15
# The height of a name, as a share of the chart's.
_LINE_HEIGHT = 0.06


def scree(shares: Floats, kept: int) -> Chart:
    """Each component's share of the variance, with the running total."""
    shown = min(len(shares), _MOST_BARS)
    numbers = np.arange(1, shown + 1)
    traces = [
        {"type": "bar", "name": name, "x": numbers[part], "y": shares[:shown][part], "marker": {"color": colour}}
        for name, part, colour in (("Kept", slice(kept), COLOURS[0]), ("Left out", slice(kept, None), "#CBD2D9"))
        if len(numbers[part])
    ]
    total = {"type": "scatter", "name": "Running total", "x": numbers, "y": np.cumsum(shares[:shown])}
    traces.append(total | {"mode": "lines+markers", "line": {"color": COLOURS[1], "width": 2}})
    return chart(
        "How much of the variance each component holds",
        [trace | {"hovertemplate": "pc_%{x}: %{y:.1%}<extra></extra>"} for trace in traces],
        note=f"The first {shown} of {len(shares):,} components." if shown < len(shares) else "",
        barmode="overlay",
        legend=legend(),
        xaxis=axis("Component", tick0=0, dtick=1 if shown <= 20 else 5, showgrid=False, range=[0.4, shown + 0.6]),
        yaxis=axis("Share of variance", tickformat=".0%", range=[0, 1.04]),
    )


def biplot(
    scores: Floats, loadings: Floats, names: Sequence[str], shares: Floats, colour: Groups | Values | None
) -> Chart:
    """Rows by their first two `scores`, and an arrow for each of the columns that weigh most in those components."""
    lengths = np.hypot(*loadings[:2])
    longest = np.argsort(-lengths, kind="stable")[:_MOST_ARROWS]
    longest = longest[lengths[longest] > _SHORTEST_ARROW * lengths.max()]
    reach = np.quantile(np.hypot(*scores[:2]), 0.98)
    tips = loadings[:2, longest] * reach / lengths.max()
    heights = _spread_out(tips, _LINE_HEIGHT * max(np.ptp(scores[1]), np.ptp(tips[1])), reach)
    line = {"color": INK, "width": 1.2}
    head = {
        "symbol": "arrow",
        "size": [0, 11],
        "angleref": "previous",
        "color": INK,
        "opacity": 1,
        "line": {"width": 0},
    }
    arrows: list[dict[str, Any]] = [
        {
            "type": "scatter",
            "x": [0, x],
            "y": [0, y],
            "line": line,
            "marker": head,
            "hoverinfo": "skip",
            "showlegend": False,
        }
        for x, y in tips.T.tolist()
    ]
    note = "An arrow points where its column rises."
    figure = scatter(
        "The rows and columns on the first two components",
        scores[0],
        scores[1],
        f"pc_1 ({percent(shares[0])} of the variance)",
        f"pc_2 ({percent(shares[1])} of the variance)",
        colour=colour,
        rows=np.arange(len(scores[0])),
        over=arrows,
        note=note + f" The longest {len(longest)} of {len(names):,} are drawn." * (len(names) > len(longest)),
    )
    style = {"showarrow": False, "font": {"size": 12}, "bgcolor": "#FFFFFFCC", "borderpad": 1}
    figure["layout"]["annotations"] = [
        {"x": x, "y": y, "text": name, "xanchor": "left" if x >= 0 else "right", "xshift": 4 if x >= 0 else -4} | style
        for name, x, y in zip(
            labels(names[index] for index in longest), tips[0].tolist(), heights.tolist(), strict=True
        )
    ]
    return figure


def _spread_out(tips: Floats, gap: float, reach: float) -> Floats:
    """Heights for the arrows' names, lifted where one would cover another."""
    heights: Floats = tips[1].copy()
    order = np.argsort(heights)
    for place, arrow in enumerate(order):
        for lower in order[:place]:
            if (tips[0, arrow] >= 0) == (tips[0, lower] >= 0) and abs(tips[0, arrow] - tips[0, lower]) < 0.7 * reach:
                heights[arrow] = max(heights[arrow], heights[lower] + gap)
    return heights

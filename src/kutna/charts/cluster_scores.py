"""Charts that judge a clustering."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kutna.charts.lines import lines
from kutna.charts.theme import GREY, SEQUENTIAL, axis, chart, colour, colour_bar, labels
from kutna.core.arrays import Floats, Ints
from kutna.core.result import Chart

_POINTS_A_SILHOUETTE = 100
_MOST_SILHOUETTES = 20


def silhouette(values: Floats, clusters: Ints, names: Sequence[str], mean: float) -> Chart:
    """A blade for each of the largest clusters: its rows' silhouettes, from the highest down."""
    sizes = np.bincount(clusters, minlength=len(names))
    shown = np.sort(np.argsort(-sizes, kind="stable")[: min(_MOST_SILHOUETTES, np.count_nonzero(sizes))])
    traces: list[dict[str, Any]] = []
    top, gap, middles, ticks = 0.0, 0.02 * sizes[shown].sum(), [], labels(names[cluster] for cluster in shown)
    for cluster, name in zip(shown, ticks, strict=True):
        own = np.sort(values[clusters == cluster])[::-1]
        kept = np.linspace(0, len(own) - 1, min(len(own), _POINTS_A_SILHOUETTE)).round().astype(int)
        edges = top + np.linspace(0, len(own), len(kept) + 1)
        blade = {
            "x": [0, *own[kept].repeat(2), 0],
            "y": edges.repeat(2),
            "fill": "toself",
            "fillcolor": colour(cluster),
        }
        tip = {"hoveron": "fills", "hoverinfo": "text", "text": f"Cluster {name}: {own.mean():.2f} on average"}
        traces.append({"type": "scatter", "mode": "lines", "line": {"width": 0}} | blade | tip)
        middles.append(top + len(own) / 2)
        top += len(own) + gap
    note = "Near 1, a row sits well inside its cluster; below 0, it is nearer to another."
    if len(shown) < np.count_nonzero(sizes):
        note += f" The {len(shown)} largest clusters are shown."
    average = {"x0": mean, "x1": mean, "y0": 0, "y1": 1, "yref": "paper", "line": {"color": GREY, "dash": "dash"}}
    written = {"x": mean, "y": 0, "yref": "paper", "xanchor": "left", "yanchor": "bottom", "showarrow": False}
    return chart(
        "The silhouette of each row",
        traces,
        height=440,
        note=note,
        shapes=[{"type": "line"} | average],
        annotations=[{"text": f"mean {mean:.2f}"} | written],
        xaxis=axis("Silhouette", range=[min(-0.1, values.min() - 0.05), 1], zeroline=True, zerolinecolor=GREY),
        yaxis=axis("Cluster", tickvals=middles, ticktext=ticks, autorange="reversed", showgrid=False),
    )


def by_k(title: str, measure: str, ks: Ints, series: dict[str, Floats], chosen: int, note: str = "") -> Chart:
    """Scores for each number of clusters, with the chosen one marked on the first."""
    first = next(iter(series.values()))
    marks = {f"k = {chosen}": (chosen, value) for value in first[(ks == chosen) & np.isfinite(first)].tolist()}
    return lines(
        title,
        {name: (ks, values) for name, values in series.items()},
        "Number of clusters, k",
        measure,
        marks=marks,
        note=note,
        x_options={"dtick": -(-len(ks) // 15)},
        y_options={"rangemode": "tozero"},
    )


def consensus_matrix(matrix: Floats, clusters: Ints, rows: int) -> Chart:
    """How often two rows shared a cluster. The rows come sorted by their `clusters`."""
    numbers, starts, sizes = np.unique(clusters, return_index=True, return_counts=True)
    ticks = {"tickvals": starts + (sizes - 1) / 2, "ticktext": ["noise" if n < 0 else str(n) for n in numbers.tolist()]}
    side = axis("Rows, by consensus cluster", showgrid=False, showline=False, constrain="domain", **ticks)
    cells = {
        "type": "heatmap",
        "z": matrix.round(2),
        "zmin": 0,
        "zmax": 1,
        "colorscale": SEQUENTIAL,
        "colorbar": colour_bar("Runs together", tickformat=".0%"),
        "hovertemplate": "Together in %{z:.0%} of runs<extra></extra>",
    }
    note = "Solid blocks with white between them are stable clusters."
    note += f" A sample of {len(matrix):,} of {rows:,} rows." if len(matrix) < rows else ""
    y_side = side | {"autorange": "reversed", "scaleanchor": "x", "ticklabelstandoff": 4}
    return chart("How often two rows end up together", [cells], 520, note, xaxis=side, yaxis=y_side)


def reaches(quantiles: Floats, radius: float, min_points: int) -> Chart:
    """The sorted distances that rows need to gather `min_points`, from which DBSCAN's radius is read."""
    return lines(
        f"The radius that each row needs to gather {min_points:,}",
        {"Radius needed": (np.linspace(0, 1, len(quantiles)), quantiles)},
        "Share of rows",
        "Radius",
        reference=("Radius used", [0, 1], [radius, radius]),
        markers=False,
        note="Rows below the dashed line are cores. A good radius lies where the curve turns upwards.",
        x_options={"tickformat": ".0%"},
        y_options={"rangemode": "tozero"},
    )

"""Charts of words."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kutna.charts.theme import COLOURS, DIGITS, axis, chart, colour, labels, text
from kutna.core.arrays import Floats
from kutna.core.result import Chart

_MOST_RANKS = 300
_MOST_PANELS = 12
_PANELS_A_ROW = 3


def rank_and_count(terms: pl.Series, counts: pl.Series) -> Chart:
    """Zipf's plot of terms that are in order of their counts."""
    ranks = np.unique(np.geomspace(1, len(terms), _MOST_RANKS).round().astype(int))
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": ranks,
        "y": counts.gather(ranks - 1).to_list(),
        "text": [text(term, 40) for term in terms.gather(ranks - 1)],
        "marker": {"color": COLOURS[0], "size": 6},
        "hovertemplate": f"%{{text}}: rank %{{x:,}}, count %{{y:{DIGITS}}}<extra></extra>",
    }
    return chart(
        "How counts fall with rank",
        [points],
        note="In natural language the points lie near a straight line (Zipf's law).",
        xaxis=axis("Rank of the term", type="log", dtick=1),
        yaxis=axis("Count", type="log", dtick=1),
    )


def term_panels(title: str, names: Sequence[str], terms: Sequence[Sequence[str]], weights: Sequence[Floats]) -> Chart:
    """A small bar chart of leading terms for each of the first few topics or clusters."""
    shown = min(len(names), _MOST_PANELS)
    across = min(shown, _PANELS_A_ROW)
    down = -(-shown // across)
    panel_height = 45 + 19 * max(map(len, terms[:shown]))
    traces, axes, headings = [], {}, []
    for index in range(shown):
        key, (row, place) = str(index + 1) if index else "", divmod(index, across)
        left, top = place / across, 1 - (row + 30 / panel_height) / down
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "x": weights[index],
                "y": labels(terms[index], 16),
                "xaxis": f"x{key}",
                "yaxis": f"y{key}",
                "marker": {"color": colour(index)},
                "hovertemplate": "%{y}: %{x:.3~g}<extra></extra>",
            }
        )
        axes[f"xaxis{key}"] = {
            "domain": [left + 0.42 / across, left + 0.96 / across],
            "anchor": f"y{key}",
            "visible": False,
        }
        axes[f"yaxis{key}"] = {
            "domain": [1 - (row + 0.96) / down, top],
            "anchor": f"x{key}",
            "type": "category",
            "range": [max(map(len, terms[:shown])) - 0.5, -0.5],
            "ticklabelstandoff": 4,
            "tickfont": {"size": 12},
            "dtick": 1,
        }
        place_of_heading = {"x": left + 0.42 / across, "y": top, "xref": "paper", "yref": "paper"}
        headings.append(
            {"text": text(names[index]), "xanchor": "left", "yanchor": "bottom", "showarrow": False} | place_of_heading
        )
    note = f"The first {shown} of {len(names):,}." if shown < len(names) else ""
    return chart(title, traces, 80 + down * panel_height, note, annotations=headings, **axes)

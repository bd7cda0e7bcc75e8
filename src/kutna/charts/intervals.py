"""Named estimates, each a point with its interval."""

from collections.abc import Sequence

from kutna.charts.theme import COLOURS, axis, category_axis, chart, labels
from kutna.core.arrays import Floats
from kutna.core.result import Chart


def intervals(title: str, names: Sequence[str], values: Floats, measure: str, of: str = "Model") -> Chart:
    """`values` has a row for each name: the estimate, and the two ends of its 95% interval."""
    middle, low, high = values.T
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": middle,
        "y": labels(names, 36),
        "marker": {"size": 10, "color": COLOURS[0]},
        "error_x": {
            "array": high - middle,
            "arrayminus": middle - low,
            "symmetric": False,
            "color": COLOURS[0],
            "width": 0,
        },
        "hovertemplate": "%{y}: %{x:,.4~r}<extra></extra>",
    }
    return chart(
        title,
        [points],
        height=160 + 32 * len(names),
        note="Lines show 95% intervals.",
        xaxis=axis(measure),
        yaxis=category_axis(of, autorange="reversed"),
    )

"""Named values as horizontal bars, such as importances and scores."""

from collections.abc import Sequence

from kutna.charts.theme import COLOURS, axis, chart, text
from kutna.core.result import Chart

MOST_BARS = 20


def ranking(title: str, names: Sequence[str], values: Sequence[float], measure: str, of: str = "Column") -> Chart:
    """The first `MOST_BARS` values, from the top down in the order given."""
    if len(names) > MOST_BARS:
        title, names, values = f"{title} (first {MOST_BARS} of {len(names):,})", names[:MOST_BARS], values[:MOST_BARS]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": [text(name, 36) for name in names],
        "marker": {"color": [COLOURS[0] if value >= 0 else COLOURS[1] for value in values]},
        "hovertemplate": "%{y}: %{x:,.4~r}<extra></extra>",
    }
    return chart(
        title,
        [bars],
        height=130 + 26 * len(names),
        xaxis=axis(measure),
        yaxis=axis(of, type="category", autorange="reversed", showgrid=False, ticklabelstandoff=6),
    )

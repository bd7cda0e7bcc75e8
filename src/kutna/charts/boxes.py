"""Box plots from summaries, so that their size does not depend on the number of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kutna.charts.bars import lie_down
from kutna.charts.theme import COLOURS, DIGITS, axis, category_axis, chart, labels
from kutna.core.result import Chart


@dataclass(frozen=True)
class Box:
    """`low` and `high` are the ends of the whiskers, and `outliers` the values to draw beyond them."""

    name: str
    low: float
    q1: float
    median: float
    q3: float
    high: float
    mean: float | None = None
    outliers: Sequence[float] = ()


def boxes(title: str, each: Sequence[Box], of: str, measure: str, *, note: str = "") -> Chart:
    """A box for each summary, in the order given. A mean is drawn as a dashed line."""
    ticks = labels(box.name for box in each)
    sideways = len(each) == 1 or lie_down(ticks)
    along, up = "yx" if sideways else "xy"
    parts = {"lowerfence": "low", "q1": "q1", "median": "median", "q3": "q3", "upperfence": "high"}
    if all(box.mean is not None for box in each):
        parts["mean"] = "mean"
    summaries = {
        "type": "box",
        "orientation": "h" if sideways else "v",
        along: ticks,
        "line": {"color": COLOURS[0], "width": 1.5},
        "fillcolor": "#CFE4F2",
        "whiskerwidth": 0.4,
        "hoverinfo": up,
    } | {key: [getattr(box, part) for box in each] for key, part in parts.items()}
    outliers = {
        "type": "scatter",
        "mode": "markers",
        along: [tick for tick, box in zip(ticks, each, strict=True) for _ in box.outliers],
        up: [value for box in each for value in box.outliers],
        "marker": {"color": COLOURS[0], "opacity": 0.5, "size": 5},
        "hovertemplate": f"%{{{along}}}: %{{{up}}}<extra></extra>",
    }
    axes: dict[str, Any] = {
        f"{along}axis": category_axis(of, autorange="reversed" if sideways else True),
        f"{up}axis": axis(measure, hoverformat=DIGITS),
    }
    height = min(1400, 190 + 34 * len(each)) if sideways else 400
    return chart(title, [summaries, outliers], height, note, boxgap=0.45, **axes)

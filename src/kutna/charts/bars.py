"""Bars: of named values, and of counts in bins."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kutna.charts.theme import COLOURS, DIGITS, INK, axis, category_axis, chart, colour_of, labels, legend, text
from kutna.core.result import Chart

# One set of values, or several by name.
Series = ArrayLike | Mapping[str, ArrayLike]
_CHARACTERS_ACROSS = 70


def named_series(values: Series) -> list[tuple[str, str, Any]]:
    """Each series after its escaped name, which is empty for a lone one, and its colour."""
    named = values if isinstance(values, Mapping) else {"": values}
    each = zip(labels(named), named.items(), strict=True)
    return [(tag.strip(), colour_of(index, name), np.asarray(one)) for index, (tag, (name, one)) in enumerate(each)]


def lie_down(ticks: Sequence[str]) -> bool:
    """Whether the names are too long to stand side by side under a chart."""
    longest = max(map(len, ticks), default=0)
    return longest > 4 and len(ticks) * longest > _CHARACTERS_ACROSS


def bars(
    title: str,
    names: Sequence[object],
    values: Series,
    of: str,
    measure: str,
    *,
    stacked: bool = False,
    horizontal: bool | None = None,
    legend_title: str = "",
    shares: bool = False,
    note: str = "",
) -> Chart:
    """A bar for each name, in the order given. Several series are grouped or stacked. Long names turn it sideways.

    `shares` shows the values as percentages.
    """
    ticks, series = labels(names), named_series(values)
    sideways = lie_down(ticks) if horizontal is None else horizontal
    along, up = "yx" if sideways else "xy"
    traces = [
        {
            "type": "bar",
            "orientation": "h" if sideways else "v",
            along: ticks,
            up: heights,
            "name": name,
            "marker": {"color": colour, "line": {"color": "white", "width": 0.5}},
            "hovertemplate": f"%{{{along}}}: %{{{up}}}<extra>{name}</extra>",
        }
        for name, colour, heights in series
    ]
    thickness = 26 if stacked else max(26, 12 * len(series))
    axes: dict[str, Any] = {
        f"{along}axis": category_axis(of, autorange="reversed" if sideways else True),
        f"{up}axis": _measure_axis(measure, shares),
    }
    return chart(
        title,
        traces,
        height=min(1400, max(260, 140 + thickness * len(ticks))) if sideways else 380,
        note=note,
        barmode="relative" if stacked else "group",
        bargap=0.25,
        legend=legend(legend_title, traceorder="reversed" if stacked and not sideways else "normal"),
        **axes,
    )


def histogram(
    title: str,
    edges: ArrayLike,
    counts: Series,
    of: str,
    measure: str = "Rows",
    *,
    curve: tuple[str, ArrayLike, ArrayLike] | None = None,
    legend_title: str = "",
    shares: bool = False,
    note: str = "",
    x_options: Mapping[str, Any] | None = None,
) -> Chart:
    """Bins between `edges`, which may be numbers or `datetime64`. Several series are stacked.

    `curve` is a name with x and y values, on the scale of the counts.
    """
    bounds = np.asarray(edges)
    dated = bounds.dtype.kind == "M"
    bounds = bounds.astype("datetime64[ms]" if dated else float)
    widths = np.diff(bounds)
    ends = (
        [str(edge).removeprefix("1970-01-01T") for edge in np.datetime_as_string(bounds, "auto")]
        if dated
        else [f"{edge:.12g}" for edge in bounds]
    )
    traces: list[dict[str, Any]] = [
        {
            "type": "bar",
            "x": bounds[:-1] + widths / 2,
            "y": heights,
            "width": widths.astype(float),
            "customdata": [f"{low} to {high}" for low, high in itertools.pairwise(ends)],
            "name": name or "Observed",
            "marker": {"color": colour, "line": {"color": "white", "width": 1 if len(widths) <= 60 else 0}},
            "hovertemplate": f"%{{customdata}}: %{{y}}<extra>{name}</extra>",
        }
        for name, colour, heights in named_series(counts)
    ]
    if curve is not None:
        name, x, y = curve
        line = {"color": COLOURS[1] if len(traces) == 1 else INK, "width": 2.5}
        traces.append(
            {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": text(name), "line": line, "hoverinfo": "skip"}
        )
    return chart(
        title,
        traces,
        note=note,
        barmode="stack",
        legend=legend(legend_title),
        xaxis=axis(of, **(x_options or {})),
        yaxis=_measure_axis(measure, shares),
    )


def _measure_axis(title: str, shares: bool) -> dict[str, Any]:
    return axis(title, tickformat=".1~%", hoverformat=".1%") if shares else axis(title, hoverformat=DIGITS)

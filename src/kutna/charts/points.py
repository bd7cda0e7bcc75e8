"""Scatter plots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kutna.charts import theme
from kutna.charts.sampling import MOST_POINTS, sample_note, sample_rows
from kutna.charts.theme import COLOURS, DIGITS, GRADED, GREY, axis, chart, colour_bar, labels, legend, text
from kutna.core.arrays import Floats, Ints
from kutna.core.result import Chart

SYMBOLS = ("circle", "diamond", "square", "x", "cross", "circle-open", "diamond-open", "square-open")


@dataclass(frozen=True)
class Groups:
    """A category for each row, as a place in `names`. Those in `muted`, such as noise, are drawn grey."""

    title: str
    names: Sequence[str]
    codes: Ints
    muted: Sequence[str] = ()

    def colour(self, code: int) -> str:
        return GREY if self.names[code] in self.muted else theme.colour(code)


@dataclass(frozen=True)
class Values:
    """A number for each row."""

    title: str
    values: Floats


def scatter(
    title: str,
    x: ArrayLike,
    y: ArrayLike,
    x_title: str,
    y_title: str,
    *,
    colour: Groups | Values | None = None,
    hover: Sequence[str] | None = None,
    over: Sequence[dict[str, Any]] = (),
    most: int = MOST_POINTS,
    note: str = "",
    x_options: Mapping[str, Any] | None = None,
    y_options: Mapping[str, Any] | None = None,
) -> Chart:
    """A point for each row, or a sample with a note. `hover` names the rows. `over` holds traces to draw on top."""
    across, up = np.asarray(x), np.asarray(y)
    kept = sample_rows(len(up), most, colour.codes if isinstance(colour, Groups) else None, [across, up])
    traces: list[dict[str, Any]] = []
    for rows, style in _styles(kept, colour):
        name = "%{text}<br>" if hover is not None else ""
        tip = f"{name}{text(x_title)}: %{{x}}<br>{text(y_title)}: %{{y}}<extra>{style.get('name', '')}</extra>"
        trace = {"type": "scatter", "mode": "markers", "x": across[rows], "y": up[rows], "hovertemplate": tip}
        traces.append(trace | style | ({} if hover is None else {"text": [text(hover[row]) for row in rows.tolist()]}))
    return chart(
        title,
        [*traces, *over],
        height=440,
        note=" ".join(filter(None, [note, sample_note(len(kept), len(up))])),
        legend=legend(colour.title if isinstance(colour, Groups) else ""),
        xaxis=axis(x_title, hoverformat=DIGITS, **(x_options or {})),
        yaxis=axis(y_title, hoverformat=DIGITS, **(y_options or {})),
    )


def _styles(kept: Ints, colour: Groups | Values | None) -> list[tuple[Ints, dict[str, Any]]]:
    """The rows and look of each trace. Small groups come last, so that large ones do not cover them."""
    marker = {"size": 8, "opacity": 0.8} if len(kept) <= 500 else {"size": 5, "opacity": 0.6}
    if colour is None:
        return [(kept, {"marker": marker | {"color": COLOURS[0]}})]
    if isinstance(colour, Values):
        graded = {"color": colour.values[kept], "colorscale": GRADED, "colorbar": colour_bar(colour.title)}
        return [(kept, {"marker": marker | graded})]
    styles = []
    for code, name in enumerate(labels(colour.names)):
        look = {"color": colour.colour(code), "symbol": SYMBOLS[code // len(COLOURS) % len(SYMBOLS)]}
        styles.append((kept[colour.codes[kept] == code], {"name": name, "legendrank": code, "marker": marker | look}))
    return sorted((style for style in styles if len(style[0])), key=lambda style: -len(style[0]))

"""How columns set the colour, size and shape of points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kutna.charts.theme import (
    COLOURS,
    DIGITS,
    GRADED,
    GREY,
    MUTED,
    colour_bar,
    colour_of,
    labels,
    legend,
    standing_for_rows,
    text,
)
from kutna.core.arrays import Array, Floats, Ints
from kutna.core.result import Chart

# The shapes that both flat and 3-D charts have.
SYMBOLS = ("circle", "diamond", "square", "x", "cross", "circle-open", "diamond-open", "square-open")
# More colours than this are hard to tell apart, so the later ones also change shape.
_COLOURS_A_SHAPE = 6


@dataclass(frozen=True)
class Groups:
    """A category for each row, as a place in `names`. Those in `muted`, such as noise, are drawn grey.

    Categories that are ranges of a column have their `edges`.
    """

    title: str
    names: Sequence[str]
    codes: Ints
    muted: Sequence[str] = ()
    edges: Array | None = None

    def colour(self, code: int) -> str:
        return GREY if self.names[code] in self.muted else colour_of(code, self.names[code])


@dataclass(frozen=True)
class Values:
    """A number for each row. `options` are Plotly's for the axis or colour bar that shows them."""

    title: str
    values: Floats
    options: dict[str, Any] | None = None


@dataclass(frozen=True)
class Look:
    """`size` sets each point's area, and `hover` names the rows. `rows` are the places of those that they stand for."""

    colour: Groups | Values | None = None
    size: Values | None = None
    shape: Groups | None = None
    hover: Sequence[str] | None = None
    rows: Ints | None = None

    def traces(self, kept: Ints, where: str = "", scale: float = 1.0) -> list[tuple[Ints, dict[str, Any]]]:
        """The rows and style of each trace. `where` is the part of the hover label that gives a point's place."""
        return [(rows, self._styled(rows, kept, where, scale, style)) for rows, style in self._by_colour(kept)]

    def declared(self, figure: Chart) -> Chart:
        return figure if self.rows is None else standing_for_rows(figure)

    def shape_key(self, **nowhere: Any) -> list[dict[str, Any]]:
        """Traces with no points, which explain shapes and colours apart where one trace has several shapes."""
        if self.shape is None or self._shape_follows_colour:
            return []
        keys = [(self.shape, "shape", [{"symbol": symbol, "color": MUTED} for symbol in SYMBOLS])]
        if isinstance(colour := self.colour, Groups):
            keys.insert(0, (colour, "colour", [{"color": colour.colour(code)} for code in range(len(colour.names))]))
        return [
            nowhere | _legend_group(kind, groups.title) | {"mode": "markers", "name": name, "marker": marker}
            for groups, kind, markers in keys
            for name, marker in zip(labels(groups.names), markers, strict=False)
        ]

    @property
    def legend(self) -> dict[str, Any]:
        """The layout of the legend, which makes way for a colour bar."""
        beside_bar: dict[str, Any] = {"x": 1.2} if isinstance(self.colour, Values) else {}
        shown = isinstance(self.colour, Groups) or self.shape is not None
        return {"showlegend": shown, "legend": legend(groupclick="toggleitem", tracegroupgap=12, **beside_bar)}

    @property
    def _shape_follows_colour(self) -> bool:
        return isinstance(self.colour, Groups) and self.shape is not None and self.shape.title == self.colour.title

    def _by_colour(self, kept: Ints) -> list[tuple[Ints, dict[str, Any]]]:
        """Small groups come last, so that large ones do not cover them."""
        colour = self.colour
        if colour is None:
            return [(kept, {"showlegend": False, "marker": {"color": COLOURS[0]}})]
        if isinstance(colour, Values):
            known = np.isfinite(colour.values[kept])
            bar = colour_bar(colour.title, **(colour.options or {}))
            graded = {"color": colour.values[kept[known]], "colorscale": GRADED, "colorbar": bar}
            parts = [(kept[~known], {"color": GREY}), (kept[known], graded)]
            return [(rows, {"showlegend": False, "marker": marker}) for rows, marker in parts if len(rows)]
        styles = []
        for code, name in enumerate(labels(colour.names)):
            symbol = code if self._shape_follows_colour else 0 if self.shape else code // _COLOURS_A_SHAPE
            marker = {"color": colour.colour(code), "symbol": SYMBOLS[symbol % len(SYMBOLS)]}
            style = {"name": name, "legendrank": code, "marker": marker} | _legend_group("colour", colour.title)
            styles.append((kept[colour.codes[kept] == code], style))
        return sorted((style for style in styles if len(style[0])), key=lambda style: -len(style[0]))

    def _styled(self, rows: Ints, kept: Ints, where: str, scale: float, style: dict[str, Any]) -> dict[str, Any]:
        few = len(kept) <= 500
        marker = {"size": scale * (8 if few else 5), "opacity": 0.8 if few else 0.6} | style["marker"]
        tips = [where]
        if "colorscale" in marker and isinstance(self.colour, Values) and not self.colour.options:
            tips.append(f"{text(self.colour.title)}: %{{marker.color:{DIGITS}}}")
        if self.size is not None:
            widest = scale * (38 if few else 18)
            unit = (float(self.size.values[kept].max()) or 1.0) * 2 / widest**2
            marker |= {"size": self.size.values[rows], "sizemode": "area", "sizeref": unit, "sizemin": 1.5}
            marker |= {"opacity": 0.6, "line": {"color": "white", "width": 0.5}}
            tips.append(f"{text(self.size.title)}: %{{marker.size:{DIGITS}}}")
        if self.shape is not None and not self._shape_follows_colour:
            marker["symbol"] = np.array(SYMBOLS)[self.shape.codes[rows]]
            style = style | {"showlegend": False}
        if self.hover is not None:
            style = style | {"text": [text(self.hover[row]) for row in rows.tolist()]}
            tips.insert(0, "<b>%{text}</b>")
        if self.rows is not None:
            style = style | {"customdata": self.rows[rows]}
        tip = f"{'<br>'.join(filter(None, tips))}<extra>{style.get('name', '')}</extra>"
        return style | {"mode": "markers", "marker": marker, "hovertemplate": tip}


def _legend_group(name: str, title: str) -> dict[str, Any]:
    return {"legendgroup": name, "legendgrouptitle": {"text": text(title, 24), "font": {"size": 13}}}

"""The look that all charts share, and the escaping that keeps users' text from being read as markup."""

import html
import textwrap
from collections import Counter
from collections.abc import Iterable
from typing import Any

from kutna.core.plain import plain
from kutna.core.result import Chart

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442", "#444444")
GREY = "#9AA3AD"
INK = "#1F2933"
MUTED = "#616E7C"
SEQUENTIAL = [[0, "#F3F8FC"], [1, COLOURS[0]]]
DIVERGING = [[0, COLOURS[3]], [0.5, "#F8F8F6"], [1, COLOURS[0]]]
# For points and lines, which would vanish in the pale end of `SEQUENTIAL`.
GRADED = "Viridis"
FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, sans-serif"
# A number in a hover label. Unlike `r`, `g` keeps a number near 1e9 or 1e-20 short.
DIGITS = ",.6~g"


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def text(value: object, width: int | None = None) -> str:
    """Any user's text, safe from Plotly's HTML, `%{...}` templates and `$...$` formulas. `width` wraps it."""
    lines = textwrap.wrap(str(value), width) if width else [str(value)]
    return "<br>".join(html.escape(line, quote=False).replace("$", "&#36;").replace("%", "&#37;") for line in lines)


def labels(names: Iterable[object], longest: int = 28) -> list[str]:
    """Names for a category axis or a legend: escaped, cut short, and still distinct, as Plotly merges equal ones."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in map(str, names):
        short = name if len(name) <= longest else f"{name[: longest - 9]}…{name[-8:]}"
        distinct.append(text(short or " ") + "\N{ZERO WIDTH SPACE}" * seen[short])
        seen[short] += 1
    return distinct


def legend(title: str = "", **options: Any) -> dict[str, Any]:
    return {
        "title": {"text": text(title, 24), "font": {"size": 13}},
        "itemsizing": "constant",
        "tracegroupgap": 0,
    } | options


def colour_bar(title: str, **options: Any) -> dict[str, Any]:
    style = {"thickness": 12, "outlinewidth": 0, "exponentformat": "none"}
    return style | {"title": {"text": text(title, 16), "font": {"size": 13}}} | options


def category_axis(title: str, **options: Any) -> dict[str, Any]:
    return axis(title, type="category", showgrid=False, ticks="", ticklabelstandoff=4) | options


def axis(title: str, **options: Any) -> dict[str, Any]:
    style = {"gridcolor": "#E8ECF0", "linecolor": "#CBD2D9", "zeroline": False, "automargin": True}
    return (
        style
        | {"title": {"text": text(title, 70), "standoff": 10, "font": {"size": 13}}, "exponentformat": "none"}
        | options
    )


def chart(title: str, traces: list[dict[str, Any]], height: int = 380, note: str = "", **layout: Any) -> Chart:
    """A figure in the shared theme. The title and the `note` under it are escaped here; other text needs `text`."""
    heading, aside = text(title, 80), text(note, 100)
    top = 56 + 20 * heading.count("<br>") + (16 + 16 * aside.count("<br>") if note else 0)
    subtitle = {"subtitle": {"text": aside, "font": {"size": 12, "color": MUTED}}} if note else {}
    place = {"x": 0, "xanchor": "left", "y": 1 - 28 / height, "yanchor": "bottom", "pad": {"l": 8}}
    theme = {
        "template": {},
        "title": {"text": heading, "font": {"size": 15}} | place | subtitle,
        "font": {"family": FONT, "size": 13, "color": INK},
        "colorway": COLOURS,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 16, "r": 16, "t": top, "b": 16},
        "hoverlabel": {"font": {"family": FONT}, "namelength": -1},
        "height": height,
        "showlegend": sum(trace.get("showlegend", "name" in trace) for trace in traces) > 1,
    }
    return dict(plain({"data": traces, "layout": theme | layout}, strict=True))

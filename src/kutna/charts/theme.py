"""The look that all charts share, and the escaping that keeps users' text from being read as markup."""

import html
import textwrap
from typing import Any

from kutna.core.plain import plain
from kutna.core.result import Chart

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442", "#444444")
GREY = "#9AA3AD"
INK = "#1F2933"
SEQUENTIAL = [[0, "#F3F8FC"], [1, COLOURS[0]]]
FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, sans-serif"


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def text(value: object, width: int | None = None) -> str:
    """Any user's text, safe from Plotly's HTML, `%{...}` templates and `$...$` formulas. `width` wraps it."""
    lines = textwrap.wrap(str(value), width) if width else [str(value)]
    return "<br>".join(html.escape(line, quote=False).replace("$", "&#36;").replace("%", "&#37;") for line in lines)


def axis(title: str, **options: Any) -> dict[str, Any]:
    style = {"gridcolor": "#E8ECF0", "linecolor": "#CBD2D9", "zeroline": False, "automargin": True}
    return style | {"title": {"text": text(title), "standoff": 10}, "exponentformat": "none"} | options


def chart(title: str, traces: list[dict[str, Any]], height: int = 380, **layout: Any) -> Chart:
    """A figure in the shared theme. The title is escaped here; text in `traces` must come through `text`."""
    heading = text(title, 80)
    theme = {
        "template": {},
        "title": {"text": heading, "x": 0, "xanchor": "left", "pad": {"l": 8}, "font": {"size": 15}},
        "font": {"family": FONT, "size": 13, "color": INK},
        "colorway": COLOURS,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 16, "r": 16, "t": 56 + 20 * heading.count("<br>"), "b": 16},
        "height": height,
        "showlegend": sum(trace.get("showlegend", "name" in trace) for trace in traces) > 1,
    }
    return dict(plain({"data": traces, "layout": theme | layout}, strict=True))

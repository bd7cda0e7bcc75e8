"""The look that all charts share, and the escaping that keeps users' text from being read as markup."""

import html
import textwrap
from collections import Counter
from collections.abc import Iterable
from typing import Any

from kutna.core.plain import plain
from kutna.core.result import Chart

# From the palettes of Okabe and Ito and of Paul Tol, which are made for people with any common colour blindness.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"),
    *("#332288", "#999933", "#882255", "#444444", "#F0E442", "#44AA99"),
)
GREY = "#9AA3AD"
INK = "#1F2933"
MUTED = "#616E7C"
SEQUENTIAL = [[0, "#F3F8FC"], [1, COLOURS[0]]]
DIVERGING = [[0, COLOURS[3]], [0.5, "#F8F8F6"], [1, COLOURS[0]]]
# For points and lines, which would vanish in the pale end of `SEQUENTIAL`.
GRADED = "Viridis"
# Keeps a label legible on top of lines.
HALO = "1px 1px 1px white, -1px -1px 1px white, 1px -1px 1px white, -1px 1px 1px white"
FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, sans-serif"
# A number in a hover label. Unlike `r`, `g` keeps a number such as 1e-20 short.
DIGITS = ",.7~g"
OTHER, MISSING = "(other)", "(missing)"


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def colour_of(index: int, name: object) -> str:
    """The colour of a category: grey for what is left over."""
    return GREY if name in (OTHER, MISSING) else colour(index)


def faded(shade: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(shade[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def text(value: object, width: int | None = None) -> str:
    """Any user's text, safe from Plotly's HTML, `%{...}` templates and `$...$` formulas. `width` wraps it."""
    lines = textwrap.wrap(str(value), width, break_on_hyphens=False) if width else [str(value)]
    return "<br>".join(html.escape(line, quote=False).replace("$", "&#36;").replace("%", "&#37;") for line in lines)


def labels(names: Iterable[object], longest: int = 28) -> list[str]:
    """Names for a category axis or a legend: escaped, cut short, and still distinct, as Plotly merges equal ones."""
    seen: Counter[str] = Counter()
    distinct, tail = [], longest // 4
    for name in map(str, names):
        short = name if len(name) <= longest else f"{name[: longest - tail - 1]}…{name[-tail:]}"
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


def scene(x: dict[str, Any], y: dict[str, Any], z: dict[str, Any], **options: Any) -> dict[str, Any]:
    """A 3-D scene from three ordinary axes."""

    def upright(flat: dict[str, Any]) -> dict[str, Any]:
        kept = {key: value for key, value in flat.items() if key not in ("automargin", "ticklabelstandoff")}
        wall = {"showgrid": True, "gridcolor": "#D5DBE1", "showbackground": True, "backgroundcolor": "#F7F9FB"}
        ticks = {"ticktext": list(map(_for_webgl, flat["ticktext"]))} if "ticktext" in flat else {}
        title = {"text": _for_webgl(flat["title"]["text"]), "font": {"size": 13}}
        return kept | wall | ticks | {"title": title, "tickfont": {"size": 11}}

    camera = {"eye": {"x": 1.25, "y": -1.55, "z": 0.75}, "center": {"x": 0, "y": 0, "z": -0.18}}
    return {"xaxis": upright(x), "yaxis": upright(y), "zaxis": upright(z), "camera": camera} | options


def _for_webgl(escaped: str) -> str:
    """Text in a scene knows tags but no entities, so there a tag is broken by an invisible character."""
    return "<br>".join(html.unescape(line).replace("<", "<\N{ZERO WIDTH SPACE}") for line in escaped.split("<br>"))


def axis(title: str, **options: Any) -> dict[str, Any]:
    style = {"gridcolor": "#E8ECF0", "linecolor": "#CBD2D9", "zeroline": False, "automargin": True}
    return (
        style
        | {"title": {"text": text(title, 70), "standoff": 10, "font": {"size": 13}}, "exponentformat": "none"}
        | options
    )


def standing_for_rows(figure: Chart, **where: Any) -> Chart:
    """Declare that a chart's marks stand for rows, so that the studio can show those of a selection.

    A point's `customdata` is its row's place in the step's first input, or in a model's training rows. For other
    rows, name the result's `output`. In a heatmap, `cells` gives the `column` and its `values` along x, then along y.
    """
    return figure | {"layout": figure["layout"] | {"meta": {"rows": plain(where)}}}


def with_note(figure: Chart, note: str) -> Chart:
    """A figure of a sample, with a line under its title that says so. Its marks stand for no places among the rows."""
    if not note:
        return figure
    layout = {name: value for name, value in figure["layout"].items() if name != "meta"}
    lines = [layout["title"].get("subtitle", {}).get("text"), text(note, 100)]
    subtitle = {"text": "<br>".join(filter(None, lines)), "font": {"size": 12, "color": MUTED}}
    margin = layout["margin"] | {"t": layout["margin"]["t"] + 16}
    return figure | {"layout": layout | {"title": layout["title"] | {"subtitle": subtitle}, "margin": margin}}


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


def captions(figure: Chart) -> tuple[str, str]:
    """A chart's title and note, as the plain text that they were made from."""
    title = figure["layout"]["title"]
    heading, note = (each.get("text", "").replace("<br>", " ") for each in (title, title.get("subtitle", {})))
    return html.unescape(heading), html.unescape(note)

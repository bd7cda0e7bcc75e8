"""An outcome in each of some groups of rows, with the groups' sizes beside their names."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kutna.charts.theme import COLOURS, GREY, INK, MUTED, axis, category_axis, chart, labels, legend, text
from kutna.core.arrays import Floats, Mask
from kutna.core.result import Chart
from kutna.core.words import count, percent

_PALE = "#BFD0DE"
_LONGEST_LINE = 44
_SMALLEST_WRITTEN = 0.1


def outcome_bars(
    title: str,
    names: Sequence[str],
    means: Floats,
    written: Sequence[str],
    sizes: Floats,
    marked: Mask,
    of: str,
    measure: str,
    *,
    shares: bool,
    sideways: bool,
    overall: tuple[str, float] | None = None,
    note: str = "",
) -> Chart:
    """The `marked` bars are those that the title speaks of. `overall` is a named level to compare them with."""
    along, up = "yx" if sideways else "xy"
    bars = _bars(means, sizes, sideways) | {
        "text": list(map(text, written)),
        "textposition": "outside",
        "textfont": {"size": 12, "color": INK, "shadow": "0 0 3px white, 0 0 3px white, 0 0 3px white"},
        "cliponaxis": False,
        "constraintext": "none",
        "marker": {"color": [COLOURS[0] if one else _PALE for one in marked]},
        "hovertemplate": "%{text} in %{customdata}<extra></extra>",
    }
    low, high = min(0, means.min()), max(0, means.max(), overall[1] if overall else 0)
    room = 0.14 * (high - low) or 1
    layout = _layout(names, sizes, of, sideways)
    layout[f"{up}axis"] = _measure(measure, shares, range=[low - room * (low < 0), high + room * (high > 0 or not low)])
    if overall:
        level = {f"{up}0": overall[1], f"{up}1": overall[1], f"{along}0": 0, f"{along}1": 1, f"{along}ref": "paper"}
        line = {"color": GREY, "width": 1, "dash": "dot"}
        layout["shapes"] = [{"type": "line", "line": line, "layer": "below"} | level]
        note = f"{note} The dotted line marks {overall[0]}.".strip()
    return chart(title, [bars], note=note, **layout)


def class_bars(
    title: str,
    names: Sequence[str],
    shares: Mapping[str, Floats],
    sizes: Floats,
    of: str,
    label: str,
    sideways: bool,
    note: str = "",
) -> Chart:
    """Each group's bar is divided among the classes."""
    up, graded = "x" if sideways else "y", all(name.isdigit() for name in shares)
    shades = _grades(len(shares)) if graded else COLOURS
    traces = [
        _bars(values, sizes, sideways)
        | {
            "name": name,
            "marker": {"color": shade, "line": {"color": "white", "width": 1}},
            "text": [percent(share) if share >= _SMALLEST_WRITTEN else "" for share in values.tolist()],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "textfont": {"size": 11},
            "hovertemplate": f"%{{{up}:.0%}} of %{{customdata}}<extra>{name}</extra>",
        }
        for name, values, shade in zip(labels(shares), shares.values(), shades, strict=False)
    ]
    layout = _layout(names, sizes, of, sideways)
    layout[f"{up}axis"] = _measure("Share of rows", True, range=[0, 1])
    layout["height"] = max(layout["height"], 210 + 24 * len(shares))
    order = "normal" if sideways else "reversed"
    return chart(title, traces, note=note, barmode="stack", legend=legend(label, traceorder=order), **layout)


def _grades(steps: int) -> list[str]:
    """From pale to dark, for classes that are numbers, such as marks."""
    return [
        "#{:02X}{:02X}{:02X}".format(*shade) for shade in np.linspace((222, 235, 245), (0, 62, 107), steps, dtype=int)
    ]


def _bars(values: Floats, sizes: Floats, sideways: bool) -> dict[str, Any]:
    along, up = "yx" if sideways else "xy"
    return {
        "type": "bar",
        "orientation": "h" if sideways else "v",
        along: list(map(str, range(len(values)))),
        up: values,
        "customdata": [count(size, "row") for size in sizes.tolist()],
    }


def _layout(names: Sequence[str], sizes: Floats, of: str, sideways: bool) -> dict[str, Any]:
    wrapped = [text(name[:160], _LONGEST_LINE) for name in names] if sideways else labels(names, 24)
    ticks = [
        f'{name}{"  " if sideways else "<br>"}<span style="font-size:11px;color:{MUTED}">{count(size, "row")}</span>'
        for name, size in zip(wrapped, sizes.tolist(), strict=True)
    ]
    places = {"tickvals": list(map(str, range(len(names)))), "ticktext": ticks, "tickfont": {"size": 12}}
    if not sideways:
        return {"xaxis": category_axis(of, **places), "height": 330, "bargap": 0.3 if len(names) > 3 else 0.6}
    thickness = 14 + 14 * (1 + int(np.max([tick.count("<br>") for tick in ticks])))
    height = 140 + thickness * max(3, len(names))
    return {"yaxis": category_axis(of, autorange="reversed", **places), "height": height, "bargap": 0.3}


def _measure(title: str, shares: bool, **options: Any) -> dict[str, Any]:
    digits = {"tickformat": ".3~%"} if shares else {"separatethousands": True}
    return axis(title, nticks=6, tickfont={"size": 12, "color": MUTED}, **digits, **options)

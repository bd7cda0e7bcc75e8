"""A graph of nodes and links, laid out so that distances on the page follow distances along the links."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kutna.charts.theme import COLOURS, DIGITS, HALO, chart, labels
from kutna.core.arrays import Floats, Ints
from kutna.core.result import Chart

_ROUNDS = 150
_MOST_LABELS = 40
_POSITIVE, _NEGATIVE = "#7B8794", COLOURS[3]


def layout(nodes: int, sources: Ints, targets: Ints) -> Floats:
    """A place for each node. Each connected part is laid out by itself, and the parts are set in rows."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(sources)), (sources, targets)), (nodes, nodes)).tocsr()
    hops = csgraph.shortest_path(links, directed=False, unweighted=True)
    part_of = csgraph.connected_components(links, directed=False)[1]
    parts = sorted((np.flatnonzero(part_of == part) for part in np.unique(part_of)), key=len, reverse=True)
    drawn = [_least_stress(hops[np.ix_(part, part)]) for part in parts]
    boxes = [np.ptp(own, axis=0) + 1 for own in drawn]
    width = max(boxes[0][0], 1.3 * sum(box.prod() for box in boxes) ** 0.5)
    places, left, top, bottom = np.empty((nodes, 2)), 0.0, 0.0, 0.0
    for part, own, box in zip(parts, drawn, boxes, strict=True):
        if left and left + box[0] > width:
            left, top = 0.0, bottom
        places[part] = (own - own.min(axis=0) + (left, top)) * (1, -1)
        left, bottom = left + box[0], max(bottom, top + box[1])
    return places


def _least_stress(hops: Floats) -> Floats:
    """Classical scaling, refined by stress majorisation (Gansner, Koren and North, 2004)."""
    if len(hops) == 1:
        return np.zeros((1, 2))
    squares = hops**2
    spreads, axes = np.linalg.eigh((squares.mean(0) + squares.mean(1)[:, None] - squares - squares.mean()) / 2)
    # Nodes with the same neighbours would start at one place, and stay there.
    places = axes[:, :-3:-1] * np.abs(spreads[:-3:-1]) ** 0.5 + np.random.default_rng(0).normal(0, 0.05, (len(hops), 2))
    pull = np.divide(1, squares, out=np.zeros_like(hops), where=hops > 0)
    solver = np.linalg.inv(np.diag(pull.sum(1)) - pull + 1 / len(hops))
    for _ in range(_ROUNDS):
        x, y = places.T
        push = pull * hops / np.maximum(np.sqrt((x - x[:, None]) ** 2 + (y - y[:, None]) ** 2), 1e-9)
        places = solver @ (push.sum(1)[:, None] * places - push @ places)
    return np.asarray(places)


def network(
    title: str,
    names: Sequence[str],
    sources: Ints,
    targets: Ints,
    strengths: Floats,
    measure: str,
    *,
    directed: bool = False,
    note: str = "",
) -> Chart:
    """Line width shows a link's strength, and a negative one is orange. A node's area shows the total of its links."""
    places, tags = layout(len(names), sources, targets), labels(names, 24)
    totals = np.bincount(np.append(sources, targets), np.tile(np.abs(strengths), 2), len(names))
    widest = 26 if len(names) <= _MOST_LABELS else 18
    sizes = np.maximum(7, widest * np.sqrt(totals / (totals.max() or 1)))
    shares = np.abs(strengths) / (np.abs(strengths).max() or 1)
    widths = np.maximum(0.75, np.round(4 * shares * (6 if np.ptp(shares) else 1.5)) / 4)
    paths = _paths(places, sources, targets, directed)

    traces = []
    for width, negative in sorted(set(zip(widths.tolist(), (strengths < 0).tolist(), strict=True))):
        own = (widths == width) & ((strengths < 0) == negative)
        traces.append(_links(paths[own], width, _NEGATIVE if negative else _POSITIVE, directed))
    joint = " → " if directed else " – "
    middles = {
        "type": "scatter",
        "mode": "markers",
        "x": paths[:, 2, 0],
        "y": paths[:, 2, 1],
        "text": [tags[source] + joint + tags[target] for source, target in zip(sources, targets, strict=True)],
        "customdata": strengths,
        "marker": {"opacity": 0, "color": _POSITIVE},
        "hovertemplate": f"%{{text}}: %{{customdata:{DIGITS}}}<extra></extra>",
    }
    named = set(np.argsort(-totals, kind="stable")[:_MOST_LABELS].tolist())
    nodes = {
        "type": "scatter",
        "mode": "markers+text",
        "x": places[:, 0],
        "y": places[:, 1],
        "text": [tag if node in named else "" for node, tag in enumerate(tags)],
        "textposition": np.where(places[:, 1] >= np.median(places[:, 1]), "top center", "bottom center"),
        "textfont": {"size": 12, "shadow": HALO},
        "hovertext": labels(names, 200),
        "hoverinfo": "text",
        "marker": {"size": sizes, "color": COLOURS[0], "opacity": 1, "line": {"color": "white", "width": 1.5}},
        "cliponaxis": False,
    }
    ends = np.array([np.minimum(paths.min((0, 1)), places.min(0)), np.maximum(paths.max((0, 1)), places.max(0))])
    x, y = (ends + np.outer([-1, 1], np.maximum(np.ptp(ends, axis=0), 1) * (0.12, 0.08))).T
    notes = f"Line width shows {measure}." + " Orange lines are negative." * bool((strengths < 0).any())
    axes = {"xaxis": {"visible": False, "range": x}, "yaxis": {"visible": False, "range": y}}
    return chart(title, [*traces, middles, nodes], 540, f"{notes} {note}".strip(), showlegend=False, **axes)


def _paths(places: Floats, sources: Ints, targets: Ints, bent: bool) -> Floats:
    """Five points along each link. Directed links bend, so that the two ways between two nodes lie apart."""
    start, way = places[sources, None], (places[targets] - places[sources])[:, None]
    along = np.array([0, 0.3, 0.55, 0.8, 1])[:, None]
    paths = start + along * way + bent * 0.35 * along * (1 - along) * way[..., ::-1] * (1, -1)
    loop = np.array([(0, 0), (0.7, 0.6), (1.3, 0), (0.7, -0.6), (0, 0)]) * 0.04 * max(np.ptp(places), 1)
    return np.asarray(paths + (sources == targets)[:, None, None] * loop).round(4)


def _links(paths: Floats, width: float, colour: str, arrows: bool) -> dict[str, Any]:
    x, y = np.pad(paths, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 2).T
    line = {"color": colour, "width": width, "shape": "spline"}
    trace = {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "opacity": 0.7, "hoverinfo": "skip"}
    if not arrows:
        return trace
    sizes = [0, 0, 0, 9 + 1.6 * width, 0, 0] * len(paths)
    heads = {"symbol": "triangle-up", "angleref": "previous", "size": sizes, "color": colour, "opacity": 1}
    return trace | {"mode": "lines+markers", "marker": heads | {"line": {"width": 0}}}

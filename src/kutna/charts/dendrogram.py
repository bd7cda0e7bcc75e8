"""A hierarchy as a dendrogram. Of a large one, only the branches that matter are drawn."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kutna.charts.theme import COLOURS, GREY, MUTED, axis, chart, colour, labels, legend
from kutna.core.arrays import Floats, Ints
from kutna.core.result import Chart
from kutna.core.words import count, number

_MOST_WHOLE_LEAVES = 200
_MOST_BRANCHES = 40
_MOST_LABELS = 50
# A side branch with less than this share of the rows would only hide the shape of the tree.
_TWIG = 1 / 200


@dataclass(frozen=True)
class Tree:
    """Nodes are numbered as in SciPy. `sizes` and `clusters` have an entry for each, with -1 above the cut."""

    left: Ints
    right: Ints
    heights: Floats
    sizes: Floats
    clusters: Ints

    @property
    def leaves(self) -> int:
        return len(self.heights) + 1

    def children(self, node: int) -> tuple[int, int]:
        """The larger first."""
        a, b = int(self.left[node - self.leaves]), int(self.right[node - self.leaves])
        return (a, b) if self.sizes[a] >= self.sizes[b] else (b, a)

    def next_fork(self, node: int, twig: float) -> int:
        """The first node at or under this one that is above the cut or parts into two real branches, or a leaf."""
        while node >= self.leaves and self.clusters[node] >= 0 and self.sizes[self.children(node)[1]] < twig:
            node = self.children(node)[0]
        return node


def dendrogram(
    title: str,
    tree: Tree,
    measure: str,
    names: Callable[[Ints], Sequence[str]] | None = None,
    logarithmic: bool = False,
) -> Chart:
    """An infinite height is not drawn, which leaves separate trees.

    `names` names leaves that are rows. `logarithmic` allows such a scale, if the heights differ enough.
    """
    whole = tree.leaves <= _MOST_WHOLE_LEAVES
    forks = _forks(tree, tree.leaves if whole else _MOST_BRANCHES, 0 if whole else _TWIG * tree.sizes[-1])
    tips, places = _places(tree, forks)
    heights = {node: float(tree.heights[fork - tree.leaves]) for node, fork in forks.items()}
    drawn = {node: height for node, height in heights.items() if height < np.inf}
    lowest = min((height for height in drawn.values() if height > 0), default=0)
    logarithmic = logarithmic and max(drawn.values(), default=0) > 30 * lowest > 0
    floor = lowest / 2 if logarithmic else 0

    links: dict[int, list[tuple[float | None, float | None]]] = {}
    for node, height in drawn.items():
        for child in tree.children(forks[node]):
            foot, top = max(floor, drawn.get(child, floor)), max(floor, height)
            path = [(places[child], foot), (places[child], top), (places[node], top), (None, None)]
            links.setdefault(_shade(tree, child), []).extend(path)
    traces = [_line(cluster, path) for cluster, path in sorted(links.items(), key=lambda link: link[0])]
    traces.append(_dots([places[n] for n in drawn], list(drawn.values()), [count(tree.sizes[n], "row") for n in drawn]))

    by_name = whole and names is not None
    ticks = labels(names(np.array(tips)), 20) if whole and names else [number(tree.sizes[tip]) for tip in tips]
    feet = _dots(range(len(tips)), [floor] * len(tips), ticks if by_name else [f"{tick} rows" for tick in ticks])
    feet["marker"] = {"size": 5 if len(tips) <= _MOST_LABELS else 3, "color": [_colour(_shade(tree, t)) for t in tips]}
    feet["hovertemplate"] = "%{text}<extra></extra>"
    written = {"tickvals": np.arange(len(tips)), "ticktext": ticks, "showticklabels": len(tips) <= _MOST_LABELS}
    style = {"showgrid": False, "showline": False, "tickfont": {"size": 11}, "ticklabeloverflow": "allow"}
    turned = {"tickangle": 0 if len(tips) * max(map(len, ticks)) <= 60 else -90}
    note = "" if whole else f"The {len(tips)} main branches of {count(tree.sizes[-1], 'row')}."
    if not whole and (skipped := sum(tree.sizes[node] - tree.sizes[fork] for node, fork in forks.items())):
        note += f" Not drawn: tiny side branches with {count(skipped, 'row')} in all."
    return chart(
        title,
        [*traces, feet],
        440,
        note,
        legend=legend("Cluster", itemsizing="trace"),
        shapes=_cut_line(tree, drawn),
        xaxis=axis("Row" if by_name else "Rows in the branch", range=[-1, len(tips)], **written, **style, **turned),
        yaxis=axis(measure, **({"type": "log", "exponentformat": "power", "dtick": 1} if logarithmic else {})),
    )


def _forks(tree: Tree, most_tips: int, twig: float) -> dict[int, int]:
    """The nodes to open, the latest merges first, each with the fork that is drawn for it."""
    forks: dict[int, int] = {}
    top = len(tree.sizes) - 1
    waiting = [(-tree.next_fork(top, twig), top)]
    while len(forks) < most_tips - 1 and -waiting[0][0] >= tree.leaves:
        fork, node = heapq.heappop(waiting)
        forks[node] = -fork
        for child in tree.children(-fork):
            heapq.heappush(waiting, (-tree.next_fork(child, twig), child))
    return forks


def _places(tree: Tree, forks: dict[int, int]) -> tuple[list[int], dict[int, float]]:
    """The tips from left to right, and where each node lies across."""
    tips, waiting = [], [len(tree.sizes) - 1]
    while waiting:
        node = waiting.pop()
        if node in forks:
            waiting += reversed(tree.children(forks[node]))
        else:
            tips.append(node)
    places = {tip: float(place) for place, tip in enumerate(tips)}
    for node in sorted(forks):
        places[node] = sum(places[child] for child in tree.children(forks[node])) / 2
    return tips, places


def _shade(tree: Tree, node: int) -> int:
    """The node's cluster, or -1 if that has no colour of its own."""
    return int(tree.clusters[node]) if tree.clusters[node] < len(COLOURS) else -1


def _colour(shade: int) -> str:
    return colour(shade) if shade >= 0 else GREY


def _line(shade: int, path: list[tuple[float | None, float | None]]) -> dict[str, Any]:
    x, y = zip(*path, strict=True)
    line = {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": {"color": _colour(shade), "width": 1.5}}
    return line | {"hoverinfo": "skip"} | ({"name": str(shade)} if shade >= 0 else {"showlegend": False})


def _dots(x: Sequence[float], y: Sequence[float], texts: Sequence[str]) -> dict[str, Any]:
    """Points that are there to be hovered over."""
    hidden = {"marker": {"opacity": 0, "color": MUTED}, "hovertemplate": "%{text}, at %{y:,.4~g}<extra></extra>"}
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "text": texts, "showlegend": False} | hidden


def _cut_line(tree: Tree, drawn: dict[int, float]) -> list[dict[str, Any]]:
    """A dashed line across the tree, if one height parts the merges that were made from the rest."""
    made = tree.clusters[tree.leaves :] >= 0
    below, above = tree.heights[made].max(initial=0), tree.heights[~made].min(initial=np.inf)
    if not below < above <= max(drawn.values(), default=0):
        return []
    across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "line": {"color": MUTED, "width": 1, "dash": "dash"}}
    return [across | dict.fromkeys(("y0", "y1"), (below + above) / 2)]

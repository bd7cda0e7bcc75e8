"""`Hierarchy`: a tree of merges with one cut through it, which makes it a clustering."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kutna.charts.dendrogram import Tree, dendrogram
from kutna.cluster.clustering import Clustering, Points, by_size, renumbered
from kutna.cluster.hierarchy.leaves import Leaves
from kutna.cluster.hierarchy.merges import Merges
from kutna.cluster.membership import Membership, whole
from kutna.core.arrays import Floats, Ints
from kutna.core.errors import KutnaError
from kutna.core.result import Chart, Result
from kutna.core.words import cell, count, number
from kutna.stats.proximity import nearest

# What each method is called, and what its heights are.
_METHODS = {
    "ward": ("Ward linkage", "√(2 × rise in the sum of squares)"),
    "single": ("Single linkage", "Distance between the nearest rows"),
    "complete": ("Complete linkage", "Distance between the farthest rows"),
    "average": ("Average linkage", "Mean distance between the rows"),
    "centroid": ("Centroid linkage", "Distance between the centres"),
    "density": ("Density linkage", "1 / density"),
    "two_stage": ("Two-stage density linkage", "1 / density"),
    "divisive": ("Divisive clustering", "Diameter of the cluster"),
}


@dataclass(frozen=True)
class Hierarchy(Clustering):
    """`leaves` are points: the training rows, or preclusters. `clusters` has an entry for each node of the tree.

    `modes` is the number of clusters after the first stage of two-stage linkage. `cut_notes` say where the tree is cut.
    """

    method: str
    leaves: Floats
    leaves_are_rows: bool
    merges: Merges
    modes: int | None
    notes: tuple[str, ...]
    clusters: Ints
    cut_notes: tuple[str, ...]

    @classmethod
    def uncut(
        cls, rows: Points, leaves: Leaves, method: str, merges: Merges, modes: int | None = None, *notes: str
    ) -> Hierarchy:
        every, nothing = (*leaves.notes, *notes), np.empty(0)
        return cls(rows.space, nothing, method, leaves.points, leaves.are_rows, merges, modes, every, nothing, ())

    def cut(self, k: int | None, height: float | None) -> Hierarchy:
        """The same tree, cut into k clusters, at a height, or where it parts most clearly."""
        require_one_cut(k, height)
        merges = self.merges
        made = merges.made_for(k or self.modes or merges.clearest_k()) if height is None else merges.peaks() <= height
        tops, weights = merges.labels(made), merges.sizes[: merges.leaves]
        clusters = renumbered(tops, by_size(tops[: merges.leaves], weights))
        sizes = np.bincount(clusters[: merges.leaves], weights)
        return replace(self, sizes=sizes, clusters=clusters, cut_notes=tuple(self._cut_notes(len(sizes), k, height)))

    @property
    def describes_each_row(self) -> bool:
        return self.leaves_are_rows

    def assign(self, points: Floats) -> Ints:
        """The cluster of the nearest leaf. The training rows keep their own, as a cut can part equal rows."""
        if self.leaves_are_rows and np.array_equal(points, self.leaves, equal_nan=True):
            return self.clusters[: len(points)]
        return self.clusters[nearest(points, self.leaves, self.space.metric)[0][:, 0]]

    def report(self, members: Membership | None) -> Result:
        merges, name = self.merges, _METHODS[self.method][0]
        frame = pl.DataFrame(
            {
                "left": merges.left,
                "right": merges.right,
                "height": pl.Series(np.where(np.isinf(merges.heights), np.nan, merges.heights), nan_to_null=True),
                "size": whole(merges.sizes[merges.leaves :]),
            }
        )
        findings = [f"{name} built a hierarchy of {self._leaf_count}, by {self.space.metric} distance.", *self.notes]
        if merges.trees > 1:
            findings.append(
                f"It has {merges.trees:,} separate trees, as no row of one is adjacent to a row of another."
            )
        metrics = {"leaves": merges.leaves, "trees": merges.trees} | ({"modes": self.modes} if self.modes else {})
        return Result(
            frame, metrics=metrics, findings=[*findings, *self.cut_notes], charts=lambda: self._drawn(members)
        )

    @property
    def _leaf_count(self) -> str:
        return count(self.merges.leaves, "row" if self.leaves_are_rows else "precluster")

    def _cut_notes(self, found: int, k: int | None, height: float | None) -> list[str]:
        clusters = count(found, "cluster")
        if height is not None:
            return [f"Cut at a height of {height:g}, it has {clusters}."]
        if k is not None and k != found:
            reason = f"it has only {self._leaf_count}" if found < k else "separate trees stay apart"
            return [f"It is cut into {clusters}, not {k:,}, because {reason}."]
        if k is not None:
            return [f"It is cut into {clusters}{self._span(found)}."]
        if self.modes:
            where = f"into {count(found, 'modal cluster')}"
        elif self.merges.trees > 1:
            where = "into those trees"
        else:
            where = f"into {clusters}{self._span(found)}" + ", the widest gap near the top" * (found > 1)
        return [f"It is cut {where}. To cut elsewhere, give k or height."]

    def _span(self, k: int) -> str:
        """The heights at which the cut into k clusters lies, if any height gives it."""
        heights = np.append(0, self.merges.heights)
        below, above = heights[: len(heights) - k + 1].max(), heights[len(heights) - k + 1 :].min(initial=np.inf)
        return f", between the heights {number(below, 4)} and {number(above, 4)}" if below < above < np.inf else ""

    def _drawn(self, members: Membership | None) -> list[Chart]:
        merges, (name, measure) = self.merges, _METHODS[self.method]
        if merges.leaves < 2:
            return []

        def names(leaves: Ints) -> list[str]:
            if members is None or not self.leaves_are_rows:
                return [f"leaf {leaf}" for leaf in leaves]
            return [cell(name) for name in members.names(np.flatnonzero(members.weights)[leaves])]

        tree = Tree(merges.left, merges.right, merges.heights, merges.sizes, self.clusters)
        by_density = self.method in ("density", "two_stage")
        return [dendrogram(name, tree, measure, names if self.leaves_are_rows else None, logarithmic=by_density)]


def require_one_cut(k: int | None, height: float | None) -> None:
    if k is not None and height is not None:
        raise KutnaError(f"A tree is cut either into k clusters or at a height, but k is {k} and height is {height:g}.")

"""`dbscan`: dense regions of any shape, and the noise between them."""

from dataclasses import dataclass

import numpy as np

from kutna.charts import cluster_scores
from kutna.cluster.clustering import Clustering, Points, by_size, renumbered, without_copies
from kutna.cluster.density import core_distances, dense_regions
from kutna.cluster.membership import NOISE, Membership, whole
from kutna.core.arrays import Floats, Ints
from kutna.core.columns import Columns
from kutna.core.operator import model_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import Count, Positive
from kutna.core.table import Table
from kutna.core.words import count, number, percent
from kutna.stats.proximity import nearest
from kutna.stats.space import Metric

# A distance that equals the radius but for rounding is within it.
_SLACK = 1 + 1e-12
_CURVE_POINTS = 500


@dataclass(frozen=True)
class DenseRegions(Clustering):
    """A row belongs to the cluster of the nearest of the `cores` within the radius.

    `reaches` are evenly spaced quantiles of the radius that each training row would need to be a core.
    """

    cores: Floats
    core_labels: Ints
    radius: float
    is_radius_chosen: bool
    min_points: int
    core_rows: int
    noise: float
    reaches: Floats

    def assign(self, points: Floats) -> Ints:
        return _by_nearest_core(points, self.cores, self.core_labels, self.radius, self.space.metric)

    def report(self, members: Membership | None) -> Result:
        share, radius = self.noise / (self.noise + self.sizes.sum()), number(self.radius, 4)
        findings = [
            f"DBSCAN found {count(len(self.sizes), 'cluster')} around rows that have {self.min_points:,} or more "
            f"within a radius of {radius}. Left as noise, with cluster {NOISE}: {count(self.noise, 'row')} "
            f"({percent(share)})."
        ]
        fitting = _fitting_radius(self.reaches)
        if not len(self.reaches):
            findings.append(f"The table has fewer rows than min_points ({self.min_points:,}). Lower it.")
        elif self.is_radius_chosen:
            findings.append(
                "The radius was chosen just past where the rows' distances to their neighbours begin to climb."
            )
        elif share > 0.5 and fitting > self.radius:
            connects = "few rows" if len(self.sizes) else "nothing"
            findings.append(f"This radius connects {connects}. Try {number(fitting)}, or leave it unset.")
        elif len(self.sizes) == 1 and self.radius > fitting > 0 and not self.noise:
            findings.append(f"This radius connects everything. Try {number(fitting)}, or leave it unset.")
        metrics = {
            "radius": self.radius,
            "noise": whole(np.array(self.noise)),
            "noise_share": share,
            "cores": self.core_rows,
        }
        return Result(metrics=metrics, findings=findings, charts=self._charts)

    def _charts(self) -> list[Chart]:
        return [cluster_scores.reaches(self.reaches, self.radius, self.min_points)] if len(self.reaches) else []


@model_operator
def dbscan(
    table: Table,
    radius: Positive | None = None,
    *,
    min_points: Count = 5,
    metric: Metric = "euclidean",
    columns: Columns | None = None,
) -> DenseRegions:
    """Find dense regions of any shape, and leave the other rows as noise.

    A core row has `min_points` rows within the radius, itself included. Core rows within the radius of each other
    share a cluster. Any other row joins the nearest core row within the radius, or else is noise, with cluster -1. So
    the order of the rows does not matter. The model holds the core rows, and memory stays linear at any radius.
    Nominal columns and missing values are treated as in `distances`, and weights count as repeats of their rows.

    Args:
        table: The rows.
        radius: How far a row's neighbourhood reaches, also called epsilon. By default it is 1.25 times the knee of
            the sorted distances that rows need to gather `min_points`.
        min_points: How many rows make a neighbourhood dense.
        metric: One of the metrics of `distances`.
        columns: The columns to cluster by. By default, all features that the metric can use.

    Examples:
        >>> rows = pl.DataFrame({"x": [1, 2, 3, 10, 11, 12, 30]})
        >>> kt.apply(kt.dbscan(rows, radius=1, min_points=3), rows).frame["cluster"].to_list()
        [0, 0, 0, 1, 1, 1, -1]
    """
    rows = Points.of(table, metric, columns)
    # A search tree cannot split copies, and would compare each with all the others.
    points, weights, places = without_copies(rows.points, rows.weights)
    needed = core_distances(points, weights, min_points, metric)
    reaches = np.sort(needed[places][np.isfinite(needed[places])])
    reaches = reaches[np.linspace(0, len(reaches) - 1, min(len(reaches), _CURVE_POINTS)).astype(int)]
    reach = _fitting_radius(reaches) if radius is None else radius
    is_core = needed <= reach * _SLACK
    cores, labels = points[is_core], np.empty(len(needed), np.int64)
    labels[is_core] = dense_regions(cores, reach * _SLACK, metric)
    labels[~is_core] = _by_nearest_core(points[~is_core], cores, labels[is_core], reach, metric)
    labels = renumbered(labels, by_size(labels[places], rows.weights))
    noise, *sizes = np.bincount(labels[places] + 1, rows.repeats)
    return DenseRegions(
        rows.space,
        np.array(sizes),
        cores,
        labels[is_core],
        reach,
        radius is None,
        min_points,
        int(is_core[places].sum()),
        float(noise),
        reaches,
    )


def _by_nearest_core(points: Floats, cores: Floats, labels: Ints, radius: float, metric: Metric) -> Ints:
    if not len(cores):
        return np.full(len(points), NOISE)
    core, distance = (side[:, 0] for side in nearest(points, cores, metric))
    return np.where(distance <= radius * _SLACK, labels[core], NOISE)


def _fitting_radius(reaches: Floats) -> float:
    """A little past the knee of the sorted values, which lies farthest below the line between their ends.

    At the knee itself, a long thin cluster still breaks wherever its rows happen to be sparse.
    """
    if not len(reaches):
        return 0.0
    below = np.linspace(reaches[0], reaches[-1], len(reaches)) - reaches
    half = len(reaches) // 2
    return 1.25 * float(reaches[half + below[half:].argmax()])

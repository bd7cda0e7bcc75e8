"""`gaussian_mixture`: overlapping elliptical groups, with each row's probability of being in each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kutna.cluster.clustering import CentredClustering, Points, by_size, fewer_clusters, with_clusters
from kutna.cluster.gaussians import Covariance, Gaussians, fit_gaussians
from kutna.cluster.lloyd import k_means
from kutna.cluster.membership import Membership
from kutna.core.arrays import Floats, Ints
from kutna.core.columns import CATEGORICAL, Columns
from kutna.core.memory import require_memory
from kutna.core.operator import model_operator
from kutna.core.parallel import parallel_map
from kutna.core.predictor import confidence_name
from kutna.core.result import Result
from kutna.core.settings import Count, NonNegative, Seed
from kutna.core.table import Table, free_name
from kutna.core.words import count, number, percent
from kutna.stats.space import VectorSpace

_SURE = 0.8


@dataclass(frozen=True)
class Mixture(CentredClustering):
    """The `centres` are the means of normal distributions, and a row belongs to the likeliest."""

    shares: Floats
    covariances: Floats
    figures: dict[str, Any]
    notes: tuple[str, ...]

    def probabilities(self, points: Floats) -> Floats:
        return Gaussians(self.shares, self.centres, self.covariances).probabilities(points)

    def assign(self, points: Floats) -> Ints:
        return np.asarray(self.probabilities(points).argmax(axis=1))

    def transform(self, table: Table) -> Table:
        probabilities = self.probabilities(self.space.points(table))
        confidences = {confidence_name(str(n)): pl.Series(values) for n, values in enumerate(probabilities.T)}
        made = with_clusters(table, probabilities.argmax(axis=1), self.space)
        return made.with_columns(confidences, made_from=self.space.columns, role="confidence")

    def report(self, members: Membership | None) -> Result:
        assert isinstance(self.space, VectorSpace)
        figures = self.figures
        findings = [
            *self.notes,
            f"Fitted {count(len(self.shares), 'normal distribution')} in {count(figures['iterations'], 'iteration')}. "
            f"BIC is {number(figures['bic'], 4)}; of several mixtures for these rows, the one with the lowest is best.",
        ]
        if not figures["converged"]:
            findings.append("The fit was still improving at the last iteration. Raise max_iterations to let it settle.")
        if members and len(self.shares) > 1:
            unsure = np.average(self.probabilities(members.points).max(axis=1) < _SURE, weights=members.weights)
            findings.append(f"{percent(unsure)} of rows lie between clusters, with none {percent(_SURE)} likely.")
        variances = self.covariances if self.covariances.ndim == 2 else self.covariances.diagonal(axis1=1, axis2=2)
        frame = self.centre_frame()
        frame = frame.insert_column(1, pl.Series(free_name("share", frame.columns), self.shares))
        tables = {"Standard deviations": self.centre_frame(np.sqrt(variances))}
        return Result(frame, metrics=figures, findings=findings, tables=tables)


@model_operator
def gaussian_mixture(
    table: Table,
    k: Count = 3,
    *,
    covariance: Covariance = "full",
    restarts: Count = 3,
    max_iterations: Count = 200,
    tolerance: NonNegative = 1e-4,
    columns: Columns | None = None,
    seed: Seed = 0,
) -> Mixture:
    """Fit k normal distributions, so that groups may overlap and be stretched.

    It runs expectation-maximisation from k-means clusters. The frame holds each distribution's share and means, and
    `apply` adds a `confidence(<cluster>)` for each. Each category counts as a 0/1 column, with a least variance of 1/12
    so that no distribution collapses on it. A missing or infinite value counts as the column's mean, and weights as
    repeats of their rows. Clusters are numbered from the largest.

    Args:
        table: The rows.
        k: The number of distributions.
        covariance: Their shapes. `full` lets each be any ellipse, `tied` gives all the same one, `diagonal` keeps
            them along the columns, and `spherical` keeps them round.
        restarts: How many starts to try. The one that ends with the highest likelihood is kept.
        max_iterations: The most iterations from one start.
        tolerance: Stop once an iteration adds less than this to the mean log-likelihood of a row.
        columns: The columns to cluster by. By default, all features.
        seed: Fixes the starts.

    Examples:
        >>> iris = kt.read("sample:iris")
        >>> kt.gaussian_mixture(iris, k=3).tables["Clusters"]["rows"].to_list()
        [55, 50, 45]
    """
    rows = Points.of(table, "euclidean", columns)
    points, weights, width = rows.points, rows.repeats, rows.points.shape[1]
    cells = width * width if covariance in ("full", "tied") else width
    require_memory(64 * cells * min(k, len(points)), "The covariances", "Use covariance=diagonal or fewer columns")
    variances = np.average((points - np.average(points, 0, weights)) ** 2, 0, weights) * (np.ptp(points, axis=0) > 0)
    floors = np.where(_is_categorical(rows), 1 / 12, np.where(variances > 0, 1e-6 * variances, 1e-6))
    # Every other start ignores the columns' units, as the likelihood does.
    scales = (1, np.sqrt(variances + floors))

    def run(restart: int) -> tuple[Gaussians, dict[str, Any]]:
        start = k_means(points / scales[restart % 2], k, weights, seed=seed + restart, restarts=2)
        return fit_gaussians(points, weights, start.labels, covariance, floors, max_iterations, tolerance)

    # Large tables keep the threads busy within a start.
    runs = parallel_map(run, range(restarts), None if 10_000 < points.size < 200_000 else 1)
    best, figures = max(runs, key=lambda run: run[1]["log_likelihood"])
    found = len(best.shares)
    largest = by_size(best.probabilities(points).argmax(axis=1), weights)
    best = best.reordered(np.append(largest, np.setdiff1d(np.arange(found), largest)))
    shapes = {"full": found * width * (width + 1) / 2, "tied": width * (width + 1) / 2, "diagonal": found * width}
    free, misfit = found * (width + 1) - 1 + shapes.get(covariance, found), -2 * figures["log_likelihood"]
    figures |= {"bic": misfit + free * float(np.log(weights.sum())), "aic": misfit + 2 * free}
    sizes = np.bincount(best.probabilities(points).argmax(axis=1), weights, found)
    notes = tuple(fewer_clusters(found, k, distinct=True))
    return Mixture(rows.space, sizes, best.means, best.shares, best.covariances, figures, notes)


def _is_categorical(rows: Points) -> list[bool]:
    assert isinstance(rows.space, VectorSpace)
    return [terms.feature.type in CATEGORICAL for terms in rows.space.design.terms for _ in terms.fill]

"""What every clustering shares: its training points, and the state that adds the `cluster` column."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from kutna.cluster.cloud import Cloud, StreamedCloud
from kutna.cluster.description import describe_clusters
from kutna.cluster.membership import CLUSTER, Membership, whole
from kutna.core.arrays import Array, Floats, Ints
from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.model import Model
from kutna.core.result import Result
from kutna.core.sampling import rows_to_show, sample
from kutna.core.state import State
from kutna.core.streaming.parts import filter_parts, is_streamed
from kutna.core.streaming.passes import gap_counts, glimpse, in_memory
from kutna.core.table import Table, free_name
from kutna.core.words import count
from kutna.stats.proximity import nearest
from kutna.stats.space import Metric, Space, SparseSpace, VectorSpace
from kutna.stats.sparse_points import SparsePoints

_TERMS_A_CENTRE = 10
_DESCRIBED_ROWS = 50_000


@dataclass(frozen=True)
class Points:
    """The rows that a clustering is fitted on, which are those with a weight above zero, as points of a space."""

    table: Table
    space: Space

    @classmethod
    def of(
        cls,
        table: Table,
        metric: Metric = "euclidean",
        columns: Columns | None = None,
        sparse: bool = False,
        on_parts: bool = False,
    ) -> Points:
        """A method that reaches the points only through `cloud` can work `on_parts`."""
        table = counted_rows(table if on_parts else in_memory(table))
        if not len(table):
            raise KutnaError("There is no row to cluster. Give a table with rows whose weight, if any, is above zero.")
        space = Space.of(table, metric, columns, sparse)
        if all(set(gap_counts(rows, space.columns).values()) <= {len(rows)} for rows in (glimpse(table), table)):
            raise KutnaError("Every value is missing, so there is nothing to cluster by. Choose other columns.")
        return cls(table, space)

    @cached_property
    def points(self) -> Floats:
        return self.space.points(self.table)

    @cached_property
    def weights(self) -> Floats | None:
        return self.table.weights()

    @cached_property
    def cloud(self) -> Cloud:
        return (
            StreamedCloud(self.table, self.space.points)
            if is_streamed(self.table)
            else Cloud(self.points, self.weights)
        )

    @cached_property
    def repeats(self) -> Floats:
        """The weights as a new array, or ones."""
        return np.ones(len(self.points)) if self.weights is None else self.weights.copy()


@dataclass(frozen=True)
class Clustering(State):
    """The state of a clustering. `sizes` holds the training rows in each cluster, as the sum of their weights.

    A method gives `assign`, and `report` for what it has to say besides the description that all clusterings get.
    """

    space: Space
    sizes: Floats

    def assign(self, points: Floats) -> Ints:
        """Each point's cluster, or `NOISE`. A training point gets the cluster that the fit gave it."""
        raise NotImplementedError

    def report(self, members: Membership | None) -> Result:
        """The method's own findings and tables, which come first, and charts. With no frame, the clusters' is used."""
        return Result()

    def centre_points(self) -> Floats | None:
        """Each cluster's centre as a point, if the method has its own."""
        return None

    @property
    def describes_each_row(self) -> bool:
        """Whether its report needs all the training rows. Otherwise, those of a stream are described from a sample."""
        return True

    def labels(self, table: Table) -> Ints:
        return self.assign(self.space.points(table))

    def reads(self, training: Table) -> list[str]:
        return self.space.columns

    def transform(self, table: Table) -> Table:
        return with_clusters(table, self.labels(table), self.space)

    def summarise(self, training: Table | None) -> Result:
        if training is None:
            sizes = pl.DataFrame({CLUSTER: range(len(self.sizes)), "rows": whole(self.sizes)})
            return combined(self.report(None), Result(sizes, findings=self.space.notes, metrics={"k": len(sizes)}))
        rows, note = (in_memory(training), "") if self.describes_each_row else rows_to_show(training, _DESCRIBED_ROWS)
        members = Membership(rows, self.space, self.space.points(rows), self.labels(rows), len(self.sizes), training)
        if note:
            members = replace(members, true_sizes=self.sizes)
        return combined(self.report(members), describe_clusters(members, self.centre_points(), note))


@dataclass(frozen=True)
class CentredClustering(Clustering):
    """A row belongs to the nearest of the `centres`."""

    centres: Floats

    def assign(self, points: Floats) -> Ints:
        return nearest(points, self.centres, self.space.metric)[0][:, 0]

    def centre_points(self) -> Floats:
        return self.centres

    def centre_frame(self, centres: Floats | None = None) -> pl.DataFrame:
        """The centres, or those given, with a column for each coordinate. Of sparse terms, only the heaviest."""
        space, centres = self.space, self.centres if centres is None else centres
        ordinary = space.ordinary if isinstance(space, SparseSpace) else space
        assert isinstance(ordinary, VectorSpace)
        centres, weights = np.split(centres, [len(ordinary.units)], axis=1)
        columns: dict[str, object] = {CLUSTER: range(len(centres))}
        for name, values in zip(ordinary.design.names, (centres * ordinary.units).T, strict=True):
            columns[free_name(name, columns)] = values
        if isinstance(space, SparseSpace):
            names = [name for vector in space.vectors for name in vector.names]
            for term in dict.fromkeys(np.argsort(-weights, kind="stable")[:, :_TERMS_A_CENTRE].T.flat):
                columns[free_name(names[term], columns)] = weights[:, term]
        return pl.DataFrame(columns)


def counted_rows(table: Table) -> Table:
    """The rows whose weight is above zero."""

    def counted(part: Table) -> Table:
        weights = part.weights()
        return part if weights is None or weights.all() else part.where(pl.Series(weights > 0))

    return filter_parts(table, counted) if table.with_role("weight") else table


def clustering_of(model: Model) -> Clustering:
    if not isinstance(model.state, Clustering):
        raise KutnaError(
            f"The model comes from {model.pipeline.final.op}, but this needs a clustering, such as kmeans."
        )
    return model.state


def recluster(model: Model, table: Table, seed: int, **changes: Any) -> Clustering:
    """Fit a model's method to other prepared rows, with this seed if it takes one."""
    if "seed" in model.step.operator.settings:
        changes["seed"] = seed
    state = model.relearn(table, **changes)
    assert isinstance(state, Clustering)
    return state


def with_clusters(table: Table, labels: Ints, space: Space) -> Table:
    return table.with_columns({CLUSTER: pl.Series(labels, dtype=pl.Int64)}, made_from=space.columns, role="cluster")


def combined(own: Result, description: Result) -> Result:
    """A method's own report, followed by the description of its clusters."""
    has_frame = bool(own.frame.width)
    return Result(
        own.frame if has_frame else description.frame,
        metrics=description.metrics | own.metrics,
        findings=[*own.findings, *description.findings],
        tables=({"Clusters": description.frame} if has_frame and description.frame.width else {})
        | description.tables
        | own.tables,
        charts=lambda: [*own.chart_specs(), *description.chart_specs()],
    )


def by_size(labels: Ints, weights: Floats | None = None) -> Ints:
    """The clusters that have rows, from the largest down, and in a tie as they first occur. Noise is left out."""
    clustered = labels >= 0
    sizes = np.bincount(labels[clustered], None if weights is None else weights[clustered])
    in_order = pl.Series(labels[clustered]).unique(maintain_order=True).to_numpy()
    return in_order[np.argsort(-sizes[in_order], kind="stable")]


def renumbered(labels: Ints, order: Ints) -> Ints:
    """The labels once the clusters in `order` are numbered from 0. Any other becomes noise."""
    numbers = np.full(max(labels.max(initial=0), order.max(initial=0)) + 2, -1)
    numbers[order] = np.arange(len(order))
    return numbers[labels]


def distinct_rows(points: Floats, enough: int) -> Ints:
    """The first place of each distinct point. The search may stop once it has found `enough`."""
    size = 2 * enough
    while True:
        places = np.unique(_as_keys(points[:size]), return_index=True)[1]
        if len(places) >= enough or size >= len(points):
            return np.sort(places)
        size *= 8


def without_copies(points: Floats, weights: Floats | None) -> tuple[Floats, Floats | None, Ints]:
    """If many points are copies: the distinct ones, their total weights, and each point's place among them."""
    some = _as_keys(points[sample(len(points), 2000)])
    if len(np.unique(some)) > 0.9 * len(some):
        return points, weights, np.arange(len(points))
    _, firsts, places = np.unique(_as_keys(points), return_index=True, return_inverse=True)
    return points[firsts], np.bincount(places, weights).astype(float), places


def _as_keys(points: Floats) -> Array:
    if isinstance(points, SparsePoints):
        return points.fingerprints()
    # Adding zero turns -0.0 into 0.0, so that equal points have equal bytes.
    return np.ascontiguousarray(points + 0.0).view(f"V{8 * points.shape[1]}").ravel()


def fewer_clusters(found: int, asked: int, distinct: bool) -> list[str]:
    """Why a method gives fewer clusters than it was asked for, if it does. `distinct` says that the rows ran out."""
    if found >= asked:
        return []
    reason = f"the table has only {count(found, 'distinct row')}" if distinct else "the rest were left with no rows"
    return [f"There {'is' if found == 1 else 'are'} {count(found, 'cluster')}, not {asked:,}, because {reason}."]

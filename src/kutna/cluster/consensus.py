"""`consensus`: which clusters survive when the rows are resampled and shaken."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Ge, Gt, Le

from kutna.charts import cluster_scores
from kutna.cluster.clustering import Clustering, by_size, clustering_of, recluster, renumbered
from kutna.cluster.membership import CLUSTER, NOISE, Membership, whole
from kutna.core import progress
from kutna.core.arrays import Floats, Ints
from kutna.core.columns import NUMERIC
from kutna.core.errors import KutnaError
from kutna.core.memory import require_memory
from kutna.core.model import Model
from kutna.core.operator import model_operator
from kutna.core.parallel import blocks, parallel_map, spread
from kutna.core.result import Result
from kutna.core.sampling import sample, sample_rows
from kutna.core.settings import Count, NonNegative, Seed
from kutna.core.state import Stored
from kutna.core.table import Table
from kutna.core.words import count, listed, number, percent
from kutna.stats.proximity import pairwise
from kutna.stats.space import Space
from kutna.stats.weighted import known_values, variance

_MOST_MATRIX_ROWS = 1500
_MOST_SHOWN_ROWS = 150
_CELLS_A_BLOCK = 2**21
_STABLE, _UNSTABLE = 0.9, 0.6


@dataclass(frozen=True)
class Run(Stored):
    """One rerun. `shares` says how much of each consensus cluster (a column) fell in each of its own (a row)."""

    clustering: Clustering
    shares: Floats


@dataclass(frozen=True)
class Consensus(Clustering):
    """A row joins the cluster whose rows it is most often put with. `matrix` is among the training rows in `shown`."""

    runs: tuple[Run, ...]
    stabilities: Floats
    row_stabilities: Floats
    matrix: Floats
    shown: Ints
    shown_labels: Ints
    notes: tuple[str, ...]

    def labels(self, table: Table) -> Ints:
        return _votes(self.runs, table.keep(self.space.columns))

    def report(self, members: Membership | None) -> Result:
        stability = float(np.average(self.stabilities, weights=self.sizes)) if len(self.sizes) else 0.0
        verdict = "stable" if stability >= _STABLE else "partly stable" if stability >= _UNSTABLE else "unstable"
        findings = [
            f"Over {count(len(self.runs), 'run')} the clusters are {verdict}: their stability is {stability:.2f}, "
            "where 1 means that rows always stay with their own cluster and never join another.",
            *self.notes,
        ]
        if shaky := [f"{n} ({value:.2f})" for n, value in enumerate(self.stabilities) if value < _UNSTABLE]:
            findings.append(f"Do not rely on {'cluster' if len(shaky) == 1 else 'clusters'} {listed(shaky)}.")
        if len(self.sizes) < 2:
            findings.append("With fewer than two clusters, stability says little.")
        frame = pl.DataFrame(
            {CLUSTER: range(len(self.sizes)), "rows": whole(self.sizes), "stability": self.stabilities}
        )
        tables = {}
        if members:
            names = members.names(np.arange(len(members.labels)))
            rows = pl.DataFrame({"row": names, CLUSTER: members.labels, "stability": self.row_stabilities})
            tables["Rows, least stable first"] = rows.sort("stability", maintain_order=True)
            a, b = np.triu_indices(len(self.shown), 1)
            pairs = {"a": names.gather(self.shown[a]), "b": names.gather(self.shown[b]), "consensus": self.matrix[a, b]}
            tables["Consensus matrix"] = pl.DataFrame(pairs)
        return Result(
            frame,
            metrics={"stability": stability, "runs": len(self.runs)},
            findings=findings,
            tables=tables,
            charts=lambda: [cluster_scores.consensus_matrix(self.matrix, self.shown_labels, len(self.row_stabilities))],
        )


@model_operator
def consensus(
    model: Model,
    *,
    runs: Annotated[int, Ge(2), Le(1000)] = 30,
    noise: NonNegative = 0.1,
    share: Annotated[float, Gt(0), Le(1)] = 0.8,
    k: Count | None = None,
    seed: Seed = 0,
) -> Consensus:
    """Rerun a clustering on resampled rows with noise added, and keep what the runs agree on.

    The consensus of two rows is the share of runs that put them together. Average linkage on that, for up to 1,500
    rows, gives the consensus clusters, and every row joins the one that it has the highest mean consensus with. A
    row's stability is that mean less its highest with another cluster, and `stability` is the mean over the rows. A
    stable split may still cut through one cloud; `choose_k` tests for that. The model holds all the runs. Nominal
    columns, missing values and weights are treated as by the clustering, and only numbers get noise.

    Args:
        model: Any clustering. The steps above it are not refitted.
        runs: How many times to rerun it.
        noise: The standard deviation of the normal noise, as a share of each column's own.
        share: The share of the rows that each run is fitted on, drawn without replacement.
        k: The number of consensus clusters. By default, as many as the model has.
        seed: Fixes the samples, the noise and the runs' own seeds.

    Examples:
        >>> iris = kt.read("sample:iris")
        >>> kt.consensus(kt.kmeans(iris, k=2)).metrics["stability"] > 0.9
        True
    """
    original, table = clustering_of(model), model.training_rows()
    weights = np.ones(len(table)) if (given := table.weights()) is None else given
    counted = np.flatnonzero(weights)
    if len(counted) < 3:
        raise KutnaError(f"Resampling needs at least 3 rows, and the table has {len(counted)}.")
    require_memory(runs * _bytes(original), f"Keeping {runs:,} runs of this clustering", "Use fewer runs or rows")
    shaker, first = _Shaker.of(table, original.space, noise, seed), original.labels(table)
    features, size = table.keep(original.space.columns), max(2, round(share * len(counted)))
    k = k or int(np.count_nonzero(original.sizes))
    # Every cluster of the model is among the rows of the matrix, however small it is.
    probes = counted[sample_rows(len(counted), max(_MOST_MATRIX_ROWS, k), first[counted] + 1, seed=seed)]

    def rerun(run: int) -> tuple[Clustering, Ints]:
        rows = counted[sample(len(counted), size, seed * runs + run)]
        clustering = recluster(model, shaker.shaken(table.take(rows), run), seed + run)
        return clustering, clustering.labels(shaker.shaken(features.take(probes), run, 1))

    with progress.task("Runs", runs) as advance:
        # A long table keeps the threads busy within a run, and several at once would multiply its memory.
        fitted, groupings = zip(*spread(rerun, range(runs), advance, 1 if size > 20_000 else None), strict=True)

    matrix, groups = _agreed_groups(np.column_stack(groupings), k)
    voters = [Run(c, _shares(c, own, groups, weights[probes])) for c, own in zip(fitted, groupings, strict=True)]
    order = by_size(labels := _votes(voters, features), weights)
    voters, labels = [Run(run.clustering, run.shares[:, order]) for run in voters], renumbered(labels, order)
    stabilities = _stabilities(voters, features, labels, shaker)
    sizes, summed = (np.bincount(labels + 1, each, len(order) + 1)[1:] for each in (weights, weights * stabilities))
    shown = sample_rows(len(probes), _MOST_SHOWN_ROWS, labels[probes] + 1)
    shown = shown[np.lexsort((-stabilities[probes[shown]], labels[probes[shown]]))]
    shaking = f", with noise of {number(noise)} standard deviations" if shaker.deviations else ", with no noise"
    return Consensus(
        original.space,
        sizes,
        tuple(voters),
        summed / np.maximum(sizes, 1e-300),
        stabilities,
        matrix[np.ix_(shown, shown)],
        probes[shown],
        labels[probes[shown]],
        (f"Each run clustered {percent(size / len(counted))} of the rows{shaking}.",),
    )


@dataclass(frozen=True)
class _Shaker:
    """Adds normal noise with these standard deviations to the columns that they name."""

    deviations: dict[str, float]
    seed: int

    @classmethod
    def of(cls, table: Table, space: Space, noise: float, seed: int) -> _Shaker:
        # These metrics ask whether values are equal, which any noise would end.
        compares = space.metric in ("hamming", "jaccard", "levenshtein")
        deviations = {}
        for name in space.columns if noise and not compares else ():
            if table.types[name] in NUMERIC:
                values, weights = known_values(table[name], table.weights())
                if len(values) and np.ptp(values):
                    deviations[name] = noise * variance(values, weights) ** 0.5
        return cls(deviations, seed)

    def shaken(self, table: Table, *draw: int) -> Table:
        """`draw` tells this noise from that of other calls."""
        random = np.random.default_rng([self.seed, *draw])
        noises = {name: pl.Series(random.normal(0, each, len(table))) for name, each in self.deviations.items()}
        return table.with_columns({name: table[name].cast(pl.Float64) + noise for name, noise in noises.items()})


def _agreed_groups(groupings: Ints, k: int) -> tuple[Floats, Ints]:
    """The consensus matrix of rows by runs of labels, and its `k` groups. A row that is mostly noise is in none."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    # Rows that are both noise are not together.
    distinct = np.where(groupings == NOISE, -1.0 - np.arange(len(groupings))[:, None], groupings)
    apart = pairwise(distinct, distinct, "hamming") / groupings.shape[1]
    clustered, groups = np.flatnonzero((groupings == NOISE).mean(axis=1) <= 0.5), np.full(len(groupings), NOISE)
    groups[clustered] = 0
    if len(clustered) > 1:
        merges = linkage(squareform(apart[np.ix_(clustered, clustered)], checks=False), "average")
        # Groups that never meet tie at a height of 1, and stay apart even if that leaves more than k.
        height = min(merges[-k, 2] if 0 < k <= len(merges) else 0, 1 - 1e-9)
        groups[clustered] = fcluster(merges, height, "distance") - 1
    return 1 - apart, groups


def _shares(clustering: Clustering, own: Ints, groups: Ints, weights: Floats) -> Floats:
    """The last row, which a label of `NOISE` picks, is zero."""
    shares = np.zeros((len(clustering.sizes) + 1, groups.max() + 2))
    np.add.at(shares, (own, groups), weights)
    shares = shares[:, :-1] / shares[:, :-1].sum(axis=0)
    shares[-1] = 0
    return np.asarray(shares)


def _mean_consensus(runs: Sequence[Run], table: Table, shaker: _Shaker | None = None) -> tuple[Floats, Floats]:
    """Each row's mean consensus with the rows of each cluster, and the share of runs in which it is noise."""
    total, noise = np.zeros((len(table), runs[0].shares.shape[1])), np.zeros(len(table))
    for index, run in enumerate(runs):
        labels = run.clustering.labels(shaker.shaken(table, index, 2) if shaker else table)
        total += run.shares[labels]
        noise += labels == NOISE
    return total / len(runs), noise / len(runs)


def _votes(runs: Sequence[Run], table: Table) -> Ints:
    def vote(rows: slice) -> Ints:
        means, noise = _mean_consensus(runs, table.take(np.arange(rows.start, rows.stop)))
        best = np.column_stack([np.zeros(len(means)), means]).argmax(axis=1) - 1
        return np.where(noise > 0.5, NOISE, best)

    return np.concatenate([np.zeros(0, np.int64), *parallel_map(vote, _blocks(runs, table))])


def _stabilities(runs: Sequence[Run], table: Table, labels: Ints, shaker: _Shaker) -> Floats:
    """A noise row's stability is how often it stays noise."""

    def of_rows(rows: slice) -> Floats:
        own_noise = dataclasses.replace(shaker, seed=shaker.seed + rows.start)
        means, noise = _mean_consensus(runs, table.take(np.arange(rows.start, rows.stop)), own_noise)
        is_own = labels[rows, None] == np.arange(means.shape[1])
        margins = means.sum(axis=1, where=is_own) - means.max(axis=1, where=~is_own, initial=0)
        return np.where(labels[rows] == NOISE, noise, np.clip(margins, 0, 1))

    return np.concatenate(parallel_map(of_rows, _blocks(runs, table)))


def _blocks(runs: Sequence[Run], table: Table) -> list[slice]:
    return blocks(len(table), _CELLS_A_BLOCK // max(32, runs[0].shares.shape[1]))


def _bytes(value: object) -> int:
    """The size of the arrays in a state."""
    if dataclasses.is_dataclass(value):
        value = tuple(getattr(value, field.name) for field in dataclasses.fields(value))
    return sum(map(_bytes, value)) if isinstance(value, tuple) else getattr(value, "nbytes", 0)

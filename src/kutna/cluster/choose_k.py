"""`choose_k`: how many clusters the rows form, if they form any."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.charts import cluster_scores
from kutna.cluster.clustering import Clustering, clustering_of, counted_rows, distinct_rows, recluster
from kutna.cluster.membership import Membership
from kutna.cluster.reliability import MOST_TESTED_ROWS, coordinates
from kutna.cluster.scores import Agreement, Separation, in_words, separation, silhouettes
from kutna.cluster.tendency import DEEP, beats_chance, shapeless_silhouettes, valleys
from kutna.core import progress
from kutna.core.arrays import Floats, Ints
from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.model import Model
from kutna.core.operator import find_operator, result_operator
from kutna.core.parallel import parallel_map
from kutna.core.result import Chart, Result
from kutna.core.sampling import sample
from kutna.core.settings import Seed
from kutna.core.table import Table
from kutna.core.words import count
from kutna.stats.dominance import dominance
from kutna.stats.space import Space, VectorSpace

K = Annotated[int, Ge(2), Le(200)]
# Fits the clustering to some rows, with a k and a seed.
Learner = Callable[[Table, int, int], Clustering]

# A column with no more values than this has gaps between them that are no sign of groups.
_MOST_STEPS = 25
# More clusters are preferred to the best silhouette if all lie clearly apart, and they keep this share of it.
_CLEARLY_APART, _LEAST_SHARE_OF_BEST = 3.0, 0.7


@dataclass(frozen=True, eq=False)
class _Trial:
    k: int
    labels: Ints
    scores: Separation
    stability: float | None

    @property
    def silhouette(self) -> float:
        return self.scores.silhouette or 0.0


@result_operator
def choose_k(
    source: Table | Model,
    *,
    min_k: K = 2,
    max_k: K = 10,
    columns: Columns | None = None,
    sample_size: Annotated[int, Ge(100)] = 3000,
    reruns: Annotated[int, Ge(0), Le(100)] = 4,
    seed: Seed = 0,
) -> Result:
    """Find how many clusters the rows form, or that they form no clear groups.

    The frame scores each k by `inertia`, `silhouette`, `davies_bouldin`, `calinski_harabasz` and `stability` (the mean
    adjusted Rand index with reruns on half of the rows). Groups are clear if the density dips between them, and their
    silhouette is higher than k-means reaches in normal and uniform clouds of the same size and spread. Columns of
    categories or of a few numbers must also do better than when each is shuffled. `k` is the clear one with the best
    silhouette, or a larger one whose clusters all lie apart. With no clear groups, `clear` is false and `k` is 1. It
    looks for compact groups; `dbscan` finds other shapes. Nominal columns, missing values and weights are treated as
    by the clustering.

    Args:
        source: The rows, which k-means is tried on, or a clustering with a setting `k`, which is rerun with each.
        min_k: The fewest clusters to try.
        max_k: The most clusters to try.
        columns: The columns to cluster by. By default all features, or those of the clustering.
        sample_size: With more rows than this, a sample is used.
        reruns: How many reruns measure each k's stability. With 0 it is not measured, which is far quicker.
        seed: Fixes the samples and the starts.

    Examples:
        >>> kt.choose_k(kt.normalize(kt.read("sample:wine"))).metrics["k"]
        3
    """
    if min_k > max_k:
        raise KutnaError(f"min_k ({min_k}) must not be above max_k ({max_k}).")
    table, learn = _learner(source, columns)
    whole_size = len(table)
    table = counted_rows(table)
    table = table.take(sample(len(table), sample_size, seed))
    space = learn(table, 1, seed).space
    points = space.points(table)
    everyone = Membership(table, space, points, np.zeros(len(table), np.int64), 1)
    ks = range(min_k, min(max_k, len(distinct_rows(points, max_k)), len(table) - 1) + 1)

    with progress.task("Numbers of clusters", len(ks)) as advance:

        def attempt(k: int) -> _Trial:
            labels, agreements = learn(table, k, seed).labels(table), []
            for run in range(seed + 1, seed + 1 + reruns):
                half = table.take(sample(len(table), max(k, len(table) // 2), run))
                again = learn(half, k, run).labels(table)
                agreements.append(Agreement.of(labels + 1, again + 1, everyone.weights).adjusted_rand)
            scores = separation(Membership(table, space, points, labels, int(labels.max()) + 1), sample_size)
            advance()
            return _Trial(k, labels, scores, float(np.mean(agreements)) if reruns else None)

        trials = parallel_map(attempt, ks)

    chosen, findings = _verdict(everyone, trials, seed)
    if chosen and chosen.k == max_k > min_k:
        findings.append("That is the most that were tried. Raise max_k to see whether there are more.")
    if whole_size > sample_size == len(table):
        findings.append(f"The scores come from a sample of {len(table):,} of the {whole_size:,} rows.")
    notes = [*dominance(space, everyone.points, everyone.weights, "clusters"), *space.notes]
    return _report(trials, chosen, separation(everyone, sample_size), [*findings, *notes])


def _learner(source: Table | Model, columns: Columns | None) -> tuple[Table, Learner]:
    chosen = {} if columns is None else {"columns": columns}
    if isinstance(source, Table):
        fit = find_operator("kmeans").function
        return source, lambda table, k, seed: fit(table, k, restarts=5, seed=seed, **chosen)
    clustering_of(source)
    table, step = source.training_rows(), source.step
    if "k" not in step.operator.settings or not isinstance(step.settings.get("init", ""), str):
        raise KutnaError(
            f"{step.title} has no k that can be varied. Give the table, or a clustering such as kmeans or kmedoids "
            "with no fixed centres."
        )
    if columns is not None:
        raise KutnaError("A clustering has its own columns. Set columns there, or give the table in its place.")
    return table, lambda rows, k, seed: recluster(source, rows, seed, k=k)


def _verdict(everyone: Membership, trials: list[_Trial], seed: int) -> tuple[_Trial | None, list[str]]:
    """The trial whose groups are clear, if there is one, and the reasons."""
    trials = sorted((trial for trial in trials if trial.scores.silhouette is not None), key=lambda t: -t.silhouette)
    if not trials:
        return None, ["There are no clear groups: the table has too few distinct rows to split."]
    rows = sample(len(everyone.points), MOST_TESTED_ROWS, seed)
    places, weights, best = coordinates(everyone, rows), everyone.weights[rows], trials[0]
    depths = {t.k: valleys(places, t.labels[rows], weights) for t in trials if np.ptp(t.labels[rows])}
    hopeful = [trial for trial in trials if trial.k in depths and depths[trial.k].max() >= DEEP]
    # A cut through the thick of a cloud is a last resort, and then the fewer of them the better.
    hopeful.sort(key=lambda trial: trial.k if depths[trial.k].min() < -DEEP / 2 else 0)
    # Any two categories lie apart, so among those it is no reason for more clusters.
    stepped = _stepped(everyone.space, places)
    apart = [t for t in hopeful if not stepped and t.k > hopeful[0].k and depths[t.k].min() >= _CLEARLY_APART]
    apart = [trial for trial in apart if trial.silhouette >= _LEAST_SHARE_OF_BEST * best.silhouette]
    for trial in [*sorted(apart, key=lambda trial: -trial.k), *hopeful]:
        shapeless = shapeless_silhouettes(places, trial.k, seed, stepped)
        if beats_chance(np.average(silhouettes(places, trial.labels[rows], weights), weights=weights), shapeless):
            findings = [
                f"The rows form {trial.k} groups, which {in_words(trial.silhouette)}: their silhouette is "
                f"{trial.silhouette:.2f}, where rows with no groups reach about {shapeless.mean(axis=1).max():.2f}."
            ]
            if trial is not best:
                why = f"all {trial.k} lie clearly apart" if trial in apart else "a cut through one cloud does as well"
                findings.append(f"The silhouette is highest at k = {best.k} ({best.silhouette:.2f}), but {why}.")
            return trial, findings
    why = "one cloud with the same spread does as well" if best in hopeful else "the rows do not thin out between them"
    return None, [
        f"There are no clear groups. The best split, into {count(best.k, 'cluster')}, has a silhouette of "
        f"{best.silhouette:.2f}, but {why}. Clusters would only cut one cloud into pieces."
    ]


def _stepped(space: Space, places: Floats) -> list[Ints]:
    """The coordinates of each column that has categories, or numbers that many rows share."""
    if not isinstance(space, VectorSpace) or space.metric == "cosine":
        return []
    ends = np.cumsum([len(terms.fill) for terms in space.design.terms])
    owns = zip(space.design.terms, np.split(np.arange(ends[-1]), ends[:-1]), strict=True)

    def has_steps(own: Ints) -> bool:
        counts = np.unique(places[:, own], return_counts=True)[1]
        return len(counts) <= min(_MOST_STEPS, len(places) // 10) or counts.max() > max(10, len(places) / 3)

    return [own for terms, own in owns if terms.levels is not None or has_steps(own)]


def _report(trials: list[_Trial], chosen: _Trial | None, unsplit: Separation, findings: list[str]) -> Result:
    names = ("inertia", "silhouette", "davies_bouldin", "calinski_harabasz")
    lines = [(trial.k, *(getattr(trial.scores, name) for name in names), trial.stability) for trial in trials]
    schema = {"k": pl.Int64} | dict.fromkeys([*names, "stability"], pl.Float64)
    frame = pl.DataFrame([(1, unsplit.inertia, None, None, None, None), *lines], schema, orient="row")
    ks, inertias = frame["k"].to_numpy(), frame["inertia"].to_numpy()
    # The elbow lies farthest below the straight line between the two ends.
    elbow = int(ks[(np.interp(ks, ks[[0, -1]], inertias[[0, -1]]) - inertias).argmax()])
    k = chosen.k if chosen else 1

    def charts() -> list[Chart]:
        measured = [name for name in ("silhouette", "stability") if frame[name].count()]
        scores = {name.capitalize(): frame[name].to_numpy()[1:] for name in measured}
        note = "Look for an elbow, after which further clusters gain little."
        return [
            cluster_scores.by_k("How well each number of clusters fits", "Score (1 is best)", ks[1:], scores, k),
            cluster_scores.by_k("The spread left within the clusters", "Inertia", ks, {"Inertia": inertias}, k, note),
        ]

    metrics = {"k": k, "clear": chosen is not None, "elbow": elbow}
    metrics_of_k = {name: frame[name].filter(ks == k)[0] for name in ("silhouette", "stability")}
    return Result(frame, metrics=metrics | metrics_of_k, findings=findings, charts=charts if trials else tuple)

"""`cluster_quality`: how well clusters are separated, and how well they agree with a label."""

from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.charts import cluster_scores
from kutna.charts.heatmap import heatmap
from kutna.cluster.clustering import Clustering, clustering_of, combined
from kutna.cluster.membership import CLUSTER, NOISE, Membership, whole
from kutna.cluster.reliability import dips, stabilities
from kutna.cluster.scores import Agreement, Separation, in_words, separation
from kutna.core.applying import Applied
from kutna.core.arrays import Ints
from kutna.core.columns import CATEGORICAL, Columns, levels_of
from kutna.core.errors import KutnaError
from kutna.core.features import codes
from kutna.core.lineage import lineage_of
from kutna.core.model import Model
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import ColumnName, Count, Seed
from kutna.core.table import Table, free_name
from kutna.core.words import count, percent
from kutna.stats.space import Metric, Space

_MOST_TABULATED = 200


@result_operator
def cluster_quality(
    clustered: Table | Model,
    *,
    cluster: ColumnName | None = None,
    label: ColumnName | None = None,
    metric: Metric | None = None,
    columns: Columns | None = None,
    sample_size: Count = 10_000,
    reruns: Annotated[int, Ge(0), Le(1000)] = 0,
    seed: Seed = 0,
) -> Result:
    """Score clusters: how well they are separated, and how well they agree with a label.

    The metrics are `silhouette` (from -1 to 1, higher is better), `davies_bouldin` (lower is better),
    `calinski_harabasz` and `inertia`. With a label they also hold `adjusted_rand`, `mutual_information` (normalised)
    and `purity`, beside the contingency table. Distances are those that the clustering itself used, after its own
    preparation. Noise is left out of the separation, and is one more group in the agreement. Nominal columns and
    missing values are treated as in `distances`, and weights count as repeats of their rows.

    Args:
        clustered: A clustering, which is scored on its training rows, or a table with clusters, as from `apply`.
        cluster: The column that holds the groups. By default, the one with the role `cluster`.
        label: The known classes to compare with. By default the label, unless it is a number.
        metric: Measure the table's columns as they are by this metric of `distances`, in place of the clustering's own.
        columns: Measure these columns as they are, in place of the clustering's own.
        sample_size: With more rows than this, silhouettes are worked out on a sample.
        reruns: Refit a clustering this often on half of up to 1,500 rows, and add two columns to the frame. `stability`
            is a cluster's mean overlap (Jaccard's) with its likest in a rerun. `dip` says in standard errors how far
            the rows thin out between it and its neighbours: from about 1.5, it lies apart.
        seed: Fixes the samples.

    Examples:
        >>> scores = kt.cluster_quality(kt.kmeans(kt.read("sample:iris"), k=3)).metrics
        >>> round(scores["silhouette"], 2), round(scores["adjusted_rand"], 2)
        (0.55, 0.73)
    """
    if isinstance(clustered, Model):
        state, prepared = clustering_of(clustered), clustered.training_rows()
        name = prepared.free_name(CLUSTER)
        table = prepared.with_columns({name: pl.Series(state.labels(prepared))}, made_from=(), role="cluster")
        name, space = (name, state.space) if cluster is None else (table.find(cluster), None)
    else:
        table, name = clustered, _cluster_column(clustered, cluster)
        prepared, space = _as_clustered(table, name)
    label = _label_column(table, label, name)
    if space is None or metric or columns:
        prepared = table.with_roles(dict.fromkeys(filter(None, [name, label]), "meta"))
        space = Space.of(prepared, metric or (space.metric if space else "euclidean"), columns)
    names, labels = _groups(table[name])
    members = Membership(prepared, space, space.points(prepared), labels, len(names))
    if not members.weights.any():
        raise KutnaError("There is no row to score. Give a table with rows whose weight, if any, is above zero.")
    scores = _separation_report(members, names, separation(members, sample_size, seed))
    if reruns:
        if not isinstance(clustered, Model) or cluster is not None:
            raise KutnaError("Reruns need the clustering itself. Give it in place of its table, and name no cluster.")
        scores = combined(_reliability_report(clustered, members, scores.frame, reruns, seed), scores)
    return scores if label is None else combined(scores, _agreement_report(members, names, table[label]))


def _cluster_column(table: Table, wanted: str | None) -> str:
    name = table.with_role("cluster") if wanted is None else table.find(wanted, ("integer", *CATEGORICAL))
    if name is None:
        raise KutnaError(
            "The table has no cluster column. Give a clustering, or apply one first, or name the column in cluster."
        )
    return name


def _label_column(table: Table, wanted: str | None, cluster: str) -> str | None:
    if wanted is not None:
        return table.find(wanted, ("integer", "text", *CATEGORICAL))
    name = table.with_role("label")
    return name if name and name != cluster and table.types[name] in CATEGORICAL else None


def _as_clustered(table: Table, name: str) -> tuple[Table, Space | None]:
    """The rows as the clustering that wrote this column saw them, and its space, if a clustering did."""
    origin = table.columns[name].origin
    for stage in reversed(lineage_of(table).stages):
        models = [side for side in stage.sides if isinstance(side, Model)]
        wrote = any(column.origin == origin for column in stage.written.values())
        if wrote and models and isinstance(state := models[0].state, Clustering):
            if table.positions.has_nulls():
                return table, None
            if isinstance(stage.state, Applied) and stage.state.from_raw:
                prepared = stage.state.pipeline.prepare(table.raw_rows())
            else:
                prepared = models[0].pipeline.prepare(models[0].fit.intake.transform(table.raw_rows()))
            # The weights are this table's, whatever the training rows had.
            weight, old = table.with_role("weight"), prepared.with_role("weight")
            prepared = prepared.drop([old] if old else [])
            if weight:
                prepared = prepared.with_columns({prepared.free_name(weight): table[weight]}, role="weight")
            return prepared, state.space
    return table, None


def _groups(values: pl.Series) -> tuple[pl.Series, Ints]:
    """The clusters' names, and each row's place among them. A missing cluster is noise too."""
    if values.dtype.is_signed_integer():
        values = values.replace(NOISE, None)
    levels = levels_of(values)
    names = pl.Series(CLUSTER, levels, pl.String)
    places = codes(values, levels).cast(pl.Int64).fill_null(NOISE).to_numpy()
    return names.cast(pl.Int64) if values.dtype.is_integer() else names, places


def _separation_report(members: Membership, names: pl.Series, scores: Separation) -> Result:
    labels, weights = members.labels[scores.rows], members.weights[scores.rows]
    scored, summed = (np.bincount(labels, values, len(names)) for values in (weights, weights * scores.values))
    means = pl.Series(summed / np.where(scored > 0, scored, np.nan)).fill_nan(None)
    frame = pl.DataFrame({CLUSTER: names, "rows": whole(members.sizes), "silhouette": means})
    if scores.silhouette is None:
        findings = [
            f"There {'is one cluster' if members.sizes.any() else 'are no clusters'}, so no separation to score."
        ]
    else:
        weakest = means.arg_min() or 0
        findings = [
            f"The {len(names):,} clusters {in_words(scores.silhouette)}: the mean silhouette is "
            f"{scores.silhouette:.2f}, where 1 is perfect and 0 is no separation.",
            f"Cluster {names[weakest]!r} is the least distinct, with {means[weakest]:.2f}. "
            f"{percent(np.average(scores.values < 0, weights=weights))} of rows are nearer to another cluster than to "
            "their own.",
        ]
        if len(scores.rows) < sum(map(len, members.rows)):
            findings.append(f"Silhouettes come from a sample of {len(scores.rows):,} rows.")
    if noise := members.weights[members.labels == NOISE].sum():
        findings.append(f"Left out of the separation as noise: {count(noise, 'row')}.")

    def charts() -> list[Chart]:
        if scores.silhouette is None:
            return []
        return [cluster_scores.silhouette(scores.values, labels, names.cast(pl.String).to_list(), scores.silhouette)]

    figures = ("silhouette", "davies_bouldin", "calinski_harabasz", "inertia")
    metrics = {"k": len(names)} | {name: getattr(scores, name) for name in figures}
    return Result(frame, metrics=metrics, findings=[*findings, *members.space.notes], charts=charts)


def _reliability_report(model: Model, members: Membership, frame: pl.DataFrame, reruns: int, seed: int) -> Result:
    found = {"stability": stabilities(model, members, reruns, seed), "dip": dips(members, seed)}
    frame = frame.hstack([pl.Series(name, values, nan_to_null=True) for name, values in found.items()])
    known = ~np.isnan(found["stability"])
    stability = float(np.average(found["stability"][known], weights=members.sizes[known])) if known.any() else 0.0
    finding = (
        f"Over {count(reruns, 'rerun')} on half of the rows, the stability is {stability:.2f}, where 1 means that "
        "every cluster comes back with the same rows."
    )
    return Result(frame, metrics={"stability": stability}, findings=[finding])


def _agreement_report(members: Membership, names: pl.Series, truth: pl.Series) -> Result:
    classes, known = levels_of(truth), truth.is_not_null().to_numpy() & (members.weights > 0)
    if not known.any():
        return Result(findings=[f"No row has a value for {truth.name!r} to compare the clusters with."])
    labels = np.where(members.labels == NOISE, len(names), members.labels)[known]
    groups = [*map(str, names), *["noise"] * bool((labels == len(names)).any())]
    agreement = Agreement.of(labels, codes(truth.filter(known), classes).to_numpy(), members.weights[known])
    metrics = {name: getattr(agreement, name) for name in ("adjusted_rand", "mutual_information", "purity")}
    bands = ((0.999, "match"), (0.8, "closely follow"), (0.5, "largely follow"), (0.1, "partly follow"))
    verb = next((words for least, words in bands if metrics["adjusted_rand"] > least), "have little to do with")
    findings = [
        f"The clusters {verb} {truth.name!r}: the adjusted Rand index is {metrics['adjusted_rand']:.2f}, where 1 is "
        f"the same grouping and 0 is chance. {percent(metrics['purity'])} of rows have their cluster's commonest class."
    ]
    if truth.has_nulls():
        findings.append(f"Not compared for lack of a label: {count(truth.null_count(), 'row')}.")
    if max(len(groups), len(classes)) > _MOST_TABULATED:
        findings.append(f"There is no contingency table for more than {_MOST_TABULATED} clusters or classes.")
        return Result(metrics=metrics, findings=findings)
    counts = np.zeros((len(groups), len(classes)))
    counts[agreement.first, agreement.second] = agreement.counts
    grid = pl.DataFrame({free_name(CLUSTER, classes): groups, **dict(zip(classes, whole(counts).T, strict=True))})
    return Result(
        metrics=metrics,
        findings=findings,
        tables={"Contingency": grid},
        charts=lambda: [heatmap("Clusters against classes", counts, groups, classes, "Cluster", truth.name, "Rows")],
    )

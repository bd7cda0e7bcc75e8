"""Groups of rows, if there are clear ones."""

from typing import Any

import polars as pl

import kutna as kt
from kutna.auto.unlabelled.survey import Part, Survey, narrowed
from kutna.core.columns import NUMERIC
from kutna.core.model import Model
from kutna.core.result import Result
from kutna.core.words import count, percent, quoted
from kutna.report.sections import Section

_FEWEST_ROWS = 20
_MOST_COLUMNS = 100
_MOST_CLUSTERS = 8
_TRIED_ROWS, _CLUSTERED_CELLS = 800, 1_000_000
# Fewer linked categories than this only ever give their own combinations as groups. A number counts as two.
_FEWEST_CATEGORIES = 5
_RERUNS, _LEAST_STABILITY, _APART = 6, 0.6, 1.5
_LUMPY = 0.8
_MOST_HEADLINED = 4


def find(survey: Survey) -> list[Part]:
    choices = _column_choices(survey)
    # The highs and lows of a wave or a trend would pass for groups.
    if not choices or len(survey.table) < _FEWEST_ROWS or survey.follows_time:
        return []
    table, seed = survey.table if survey.marked is None else survey.marked, survey.seed
    width = max(sum(1 if name in survey.measurements else survey.values[name] for name in own) for own in choices)
    drawn = survey.sampled(table, min(len(survey.sample), _CLUSTERED_CELLS // width), "clustered_rows")
    rows = drawn if survey.marked is None else kt.remove_outliers(drawn).named("usual_rows")
    for names in choices:
        numbers = [name for name in names if rows.columns[name].type in NUMERIC]
        scaled = narrowed(rows, names, "clustered_columns")
        scaled = kt.normalize(scaled, numbers).named("scaled") if numbers else scaled
        size = max(100, int(_TRIED_ROWS * survey.effort))
        tried = kt.choose_k(scaled, columns=names, max_k=_MOST_CLUSTERS, sample_size=size, reruns=0, seed=seed)
        why = tried.findings[0].removeprefix("There are no clear groups. ")
        if not tried.metrics["clear"]:
            continue
        model = kt.kmeans(scaled, tried.metrics["k"], columns=names, restarts=4, seed=seed).named("clusters")
        quality = kt.cluster_quality(model, sample_size=size, reruns=_RERUNS, seed=seed).named("cluster_quality")
        are_apart = 3 * (quality.frame["dip"] >= _APART).sum() >= len(quality.frame)
        if are_apart and quality.metrics["stability"] >= _LEAST_STABILITY:
            notes = [f"The clusters come from k-means on {quoted(names, 8)}{', on a common scale' * bool(numbers)}."]
            notes += [f"No more than {_MOST_CLUSTERS} were tried."] * (tried.metrics["k"] == _MOST_CLUSTERS)
            notes += [f"They leave out {count(len(drawn) - len(rows), 'outlier')}."] * (len(rows) < len(drawn))
            return [_described(model, quality, tried.findings[0], " ".join([*notes, *survey.sample_note(drawn)]))]
        fault = "they change from one resampling to the next" if are_apart else "most of them shade into each other"
        why = f"The best split is into {tried.metrics['k']} clusters, but {fault}."
    return [Part(nothing="clear groups of rows", why=why, ends=[tried.named("no_clusters")])]


def _column_choices(survey: Survey) -> list[list[str]]:
    """Groups link the columns that they differ in, so the linked ones go first. A lone column can hold groups too."""
    known = survey.distinct([name for name in (*survey.measurements, *survey.categories) if survey.has_few_gaps(name)])
    # On a common scale, the few other values of a column that is nearly all zeros would outweigh everything.
    known = [name for name in known if name not in survey.measurements or not _is_lumpy(survey.sample[name])]
    linked = [name for name in known if name in survey.linked][:_MOST_COLUMNS]
    numbers = [name for name in known if name in survey.measurements][:_MOST_COLUMNS]
    linked_numbers = [name for name in linked if name in numbers]
    mixed = linked if len(linked) + len(linked_numbers) >= _FEWEST_CATEGORIES else []
    first = [linked_numbers, mixed] if 2 * len(linked_numbers) >= len(linked) else [mixed, linked_numbers]
    choices: list[list[str]] = []
    for names in (*first, numbers):
        # A few more columns than a choice that failed would only fail again.
        if names and not any(set(old) <= set(names) and len(old) >= 0.8 * len(names) for old in choices):
            choices.append(survey.in_order(names))
    return choices


def _is_lumpy(values: pl.Series) -> bool:
    return bool((values == values.median()).sum() > _LUMPY * values.count())


def _described(model: Model, quality: Result, evidence: str, method: str) -> Part:
    scores = quality.frame.select("stability", apart=pl.col("dip").fill_null(0) >= _APART)
    clusters = model.tables["Clusters"].hstack(scores).to_dicts()
    k, apart = len(clusters), [cluster for cluster in clusters if cluster["apart"]]
    brief = [f"{percent(cluster['share'])} with {cluster['name']}" for cluster in clusters[:_MOST_HEADLINED]]
    brief += [count(k - len(brief), "smaller one")] * (k > len(brief))
    headline = f"The rows fall into {k} groups: {'; '.join(brief[:-1])}; and {brief[-1]}."
    if len(apart) == 1:
        headline += f" Only the group with {apart[0]['name']} stands apart; the others shade into each other."
    elif len(apart) < k:
        headline += f" Only {len(apart)} of them stand apart; the others shade into each other."
    findings = [
        evidence,
        *map(_sentence, clusters),
        "Figures in brackets compare a cluster's mean or share with that of all other rows. Stability is 1 if a "
        f"cluster comes back with the same rows in {_RERUNS} reruns on half of the data.",
        method,
    ]
    return Part(
        [headline],
        section=Section("Groups of rows", Result(findings=findings, charts=model.chart_specs)),
        ends=[model, quality],
        metrics={"clusters": k, "stability": quality.metrics["stability"]},
        frame=pl.DataFrame(clusters).select("cluster", "rows", "share", "name", "stability"),
        clustering=model,
        figures={"groups of rows": str(k)},
    )


def _sentence(cluster: dict[str, Any]) -> str:
    traits = f"with {cluster['set_apart_by']}" if cluster["set_apart_by"] else "and no single column sets it apart"
    trust = "It is too small to test."
    if (stability := cluster["stability"]) is not None:
        place = "The rows thin out around it" if cluster["apart"] else "It shades into a neighbour"
        warning = ", so do not rely on it" * (stability < _LEAST_STABILITY)
        trust = f"{place}, and its stability is {stability:.2f}{warning}."
    size = f"{count(cluster['rows'], 'row')} ({percent(cluster['share'])})"
    return f"Cluster {cluster['cluster']} has {size}, {traits}. {trust}"

"""The report's account of a tested model: what goes with the outcome, groups, how good it is, and where it fails."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import polars as pl

import kutna as kt
from kutna.charts.theme import captions
from kutna.core.columns import NUMERIC
from kutna.core.features import as_floats
from kutna.core.model import Model
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import count, number, percent
from kutna.interpret.outcome import spell_share, speller
from kutna.report.sections import Section
from kutna.validate.performance import UNSCORED, Score

_MOST_SEARCHED_COLUMNS = 40
_METRICS: dict[str, tuple[str, Callable[[float], str]]] = {
    "rows": ("rows", number),
    "auc": ("AUC", "{:.3f}".format),
    "accuracy": ("right overall", partial(percent, decimals=1)),
    "recall": ("cases found", percent),
    "precision": ("flags that are right", percent),
    "mae": ("average error", number),
    "rmse": ("root mean square error", number),
    "r2": ("variation explained", lambda share: percent(max(0, round(share, 6)))),
}


@dataclass(frozen=True)
class Evidence:
    """`rows` are the cleaned rows in their own units, and `train` and `test` their two parts.

    `scored` is the output on `test` of the model fitted on `train`, and `score` is `performance` of that. `simple` is
    a readable tree fitted on `train`, and `simple_score` its score on `test`. `positive` is the class of interest.
    """

    rows: Table
    train: Table
    test: Table
    scored: Table
    score: Result
    simple: Model | None
    simple_score: Result | None
    positive: str | None
    beats_guessing: bool
    seed: int


def insight_sections(evidence: Evidence) -> list[Section]:
    """Where no model beats guessing, there are no groups or failures to tell of, and a column needs stronger proof."""
    rows, positive, seed = evidence.rows, evidence.positive, evidence.seed
    if not rows.pick():
        return []
    links = kt.breakdown(rows, positive=positive, alpha=0.05 if evidence.beats_guessing else 0.01, seed=seed)
    if not evidence.beats_guessing:
        return [_what_goes_with_it(evidence, links)]
    return [
        _what_goes_with_it(evidence, links),
        _groups(evidence),
        *_how_good(evidence),
        *_where_it_fails(evidence, links),
    ]


def _what_goes_with_it(evidence: Evidence, links: Result) -> Section:
    """A finding that titles a chart, or stands under that title, is not said twice."""
    charts = links.chart_specs()
    brief = [links.findings[0], *(f"{captions(chart)[0]}." for chart in charts)]
    drawn = " ".join(caption for chart in charts for caption in captions(chart))
    overview, *others = [finding for finding in links.findings if finding.removesuffix(".") not in drawn]
    if (order := evidence.rows.with_role("order")) and order in links.frame["column"]:
        overview += f" Besides the columns used to predict, this counts the time, {order!r}."
    if charts:
        overview += " Going together is not proof of cause: changing one need not change the other."
        if not evidence.beats_guessing:
            others.append("Even so, the model did not beat guessing on the rows kept aside.")
    elif evidence.beats_guessing:
        overview += " The model may draw on several weak columns together."
    content = Result(findings=[overview, *others], charts=lambda: charts)
    return Section(f"What goes with {evidence.rows.label()}", content, brief=brief + others * bool(charts))


def _groups(evidence: Evidence) -> Section:
    train, label = evidence.train, evidence.rows.label()
    numeric = train.types[label] in NUMERIC
    many = not numeric and evidence.positive is None
    found = kt.subgroups(
        train, evidence.test, positive=evidence.positive, direction="both", top=1 if many else 3, seed=evidence.seed
    )
    held = found.frame.filter("holds")
    if held.is_empty():
        return Section("Groups to act on", Result(findings=found.findings))
    outcome = held["outcome"][0]
    spell = speller(as_floats(evidence.test[label].drop_nulls())) if numeric else spell_share
    measure = "share in that class" if many else f"average {outcome}" if numeric else "share that have it"
    records = pl.DataFrame(
        {"rows where": group["group"]}
        | ({"class": group["outcome"].removeprefix(f"{label} = ")} if many else {})
        | {
            "rows kept aside": f"{group['rows']:,}",
            measure: spell(group["held_out"]),
            "likely range": f"{spell(group['low'])} to {spell(group['high'])}",
            "in training": spell(group["training"]),
        }
        for group in held.iter_rows(named=True)
    )
    sides = {"high": "high", "low": "low"} if numeric else {"high": "more common", "low": "less common"}
    titles = {side: f"Groups where {outcome} is {word}" for side, word in sides.items()}
    if many:
        titles["high"] = "A rule for each class that has a clear one"
    tables = {title: records.filter(held["direction"] == side) for side, title in titles.items()}
    # A finding names a group, and the rest say how the groups were checked.
    findings = [each for each in found.findings if any(group in each for group in held["group"])]
    method = [each for each in found.findings if each not in findings]
    return Section(
        "Groups to act on",
        Result(findings=findings, tables={title: table for title, table in tables.items() if len(table)}),
        notes=[*method, "Groups may overlap."],
    )


def _how_good(evidence: Evidence) -> list[Section]:
    simple = evidence.simple_score
    if not isinstance(simple, Score) or simple.metrics == evidence.score.metrics:
        simple = None
    card = kt.scorecard(evidence.scored, simple, positive=evidence.positive)
    table = evidence.score.tables.get("Classes", card.frame)
    notes = [f"All of this is measured on the {count(evidence.score.metrics['rows'], 'row')} kept aside."]
    notes += ["The simple model is a small decision tree."] * (simple is not None)
    lead, findings = 1 + (simple is not None), _without_unscored(card.findings)
    sections = [
        Section("How good it is", Result(_spelled(table), findings=findings[:lead])),
        Section("", Result(findings=findings[lead:], charts=card.chart_specs), notes=notes),
    ]
    if evidence.simple is not None and not card.metrics.get("beats_simple"):
        standing = (
            "predicts just as the model does"
            if simple is None
            else "is not clearly worse than the model, and can be read"
        )
        finding = f"This tree {standing}. Its figures are those of its training rows."
        tree = Result(findings=[finding], charts=evidence.simple.chart_specs)
        sections.append(Section("The simple model", tree, is_minor=True, brief=[]))
    return sections


def _spelled(metrics: pl.DataFrame) -> pl.DataFrame:
    """Its first column, and its metrics in plain words."""
    columns = {
        title: ["" if value is None else spell(value) for value in metrics[name]]
        for name, (title, spell) in _METRICS.items()
        if name in metrics.columns
    }
    return metrics[:, :1].hstack(pl.DataFrame(columns))


def _where_it_fails(evidence: Evidence, links: Result) -> list[Section]:
    """The columns that go most with the label come first, and twins are left out."""
    ranked = links.frame.filter(pl.col("twin_of").is_null())["column"].unique(maintain_order=True)
    if len(ranked) > _MOST_SEARCHED_COLUMNS:
        # A column that luck ranked high would owe some of that luck to the very rows that are searched here.
        ranked = ranked.filter(ranked.is_in(links.metrics["columns"])).head(_MOST_SEARCHED_COLUMNS)
    columns = ranked.to_list() or None
    spots = kt.weak_spots(
        evidence.scored, evidence.train, columns=columns, positive=evidence.positive, top=2, seed=evidence.seed
    )
    findings = _without_unscored(spots.findings)
    content = Result(findings=findings, charts=spots.chart_specs)
    sections = [Section("Where it fails", content, is_list=True, brief=findings[:2])]
    if (misses := spots.tables.get("Worst misses")) is not None:
        classes = evidence.rows.types[evidence.rows.label()] not in NUMERIC
        title = "The mistakes that it was surest of" if classes else "Its largest misses"
        note = "Such rows are worth checking, as the record may be wrong."
        note += " They are numbered from the first row of data." * (misses.columns[0] == "row")
        sections.append(Section("", Result(tables={title: _rounded(misses)}), notes=[note]))
    return sections


def _rounded(misses: pl.DataFrame) -> pl.DataFrame:
    if "confidence" not in misses.columns or not misses["confidence"].dtype.is_float():
        return misses
    return misses.with_columns(confidence=pl.Series([percent(min(share, 0.999)) for share in misses["confidence"]]))


def _without_unscored(findings: list[str]) -> list[str]:
    """Rows with no label are told of once, among the changes."""
    return [finding for finding in findings if not finding.startswith(UNSCORED)]

"""The few directions that hold most of the variation, where numbers are linked."""

import kutna as kt
from kutna.auto.unlabelled.survey import Part, Survey
from kutna.core.columns import NUMERIC
from kutna.core.result import Result
from kutna.core.words import count, percent
from kutna.report.sections import Section

_FEWEST_COLUMNS, _MOST_COLUMNS = 4, 200


def find(survey: Survey) -> list[Part]:
    rows = survey.sample
    numbers = [name for name in survey.linked if rows.columns[name].type in NUMERIC and survey.has_few_gaps(name)]
    names = survey.in_order([name for name in numbers if rows[name].drop_nulls().n_unique() > 2][:_MOST_COLUMNS])
    if len(names) < _FEWEST_COLUMNS:
        return []
    # Independent columns give variances up to this (Marchenko and Pastur).
    by_chance = (1 + (len(names) / len(rows)) ** 0.5) ** 2
    kept = int((kt.pca(rows, names).frame["variance"] > by_chance).sum())
    if not kept:
        return []
    found = kt.pca(rows, names, components=max(2, kept)).named("components")
    share = percent(round(found.frame["cumulative"][kept - 1], 9))
    verb = "holds" if kept == 1 else "hold"
    findings = [
        f"{count(kept, 'principal component')} {verb} {share} of the variation in {len(names):,} linked columns. "
        "Further ones hold no more than unrelated columns would.",
        *[finding for finding in found.findings if finding.startswith("pc_")][:kept],
        *survey.sample_note(rows),
    ]
    section = Section("The main directions of variation", Result(findings=findings, charts=found.chart_specs))
    return [Part(section=section, ends=[found], metrics={"components": kept})]

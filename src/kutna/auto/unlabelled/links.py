"""Which columns go together."""

import polars as pl

import kutna as kt
from kutna.auto.unlabelled.survey import Part, Survey
from kutna.core.features import USABLE
from kutna.core.result import Result
from kutna.report.sections import Section

_ALPHA = 0.005
# A link this strong makes a column worth using for groups and components.
_MATTERS = 0.2
_MEASURED_CELLS, _FEWEST_PAIRS, _MOST_PAIRS = 10_000_000, 200, 1000
_FEWEST_ROWS = 8


def find(survey: Survey) -> list[Part]:
    rows = survey.sample
    usable = rows.pick(None, USABLE)
    # In a series, the time of day belongs to the cycles.
    passed_over = [*(survey.pair or ())[:1], *(rows.pick(None, ["time"]) if rows.with_role("order") else ())]
    names = [name for name in usable if name not in passed_over and rows[name].min() != rows[name].max()]
    if len(names) < 2 or len(rows) < _FEWEST_ROWS:
        return []
    most = int(max(_FEWEST_PAIRS, survey.effort * min(_MOST_PAIRS, _MEASURED_CELLS / len(rows))))
    found = kt.dependences(rows, None if names == usable else names, alpha=_ALPHA, max_pairs=most).named("dependences")
    tables = found.tables
    strong = found.frame.filter(pl.col("p_adjusted") <= _ALPHA, pl.col("strength") >= _MATTERS)
    survey.linked = list(dict.fromkeys(name for pair in strong.select("a", "b").rows() for name in pair))
    survey.twins = tables["Twins"]["column"].to_list() if "Twins" in tables else []

    metrics = {"links": found.metrics["significant"]}
    if "Clearest links" not in tables and not survey.twins:
        nothing = "links that matter between the columns" if metrics["links"] else "links between the columns"
        return [Part(nothing=nothing, why=found.findings[0], ends=[found], metrics=metrics)]
    headlines = tables["Clearest links"]["finding"].to_list()[:2] if "Clearest links" in tables else found.findings[1:2]
    findings = [*found.findings, "A link need not be a cause.", *survey.sample_note(rows)]
    section = Section("What goes together", Result(findings=findings, charts=found.chart_specs))
    return [Part(headlines, section=section, ends=[found], metrics=metrics)]

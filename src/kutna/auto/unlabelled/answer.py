"""The first screen with no label: what is in the data, and what is not."""

from collections.abc import Mapping, Sequence

import polars as pl

import kutna as kt
from kutna.auto.outcome import Outcome
from kutna.auto.unlabelled.survey import Part, Survey
from kutna.core.columns import CATEGORICAL, NUMERIC, TEMPORAL
from kutna.core.errors import KutnaError
from kutna.core.result import Result
from kutna.core.words import cell, count, listed, quoted
from kutna.report.sections import Section

_KINDS = {"numbers": NUMERIC, "categories": CATEGORICAL, "dates or times": TEMPORAL, "text": ("text",)}
_KINDS |= {"lists": ("tokens",), "vectors": ("vector",)}
_ROW_NOUNS = {"tokens": "basket", "text": "text"}
_FEW_ROWS = 50
_MOST_CHARTED_COLUMNS = 12


def outcome(survey: Survey, parts: Sequence[Part], failures: Mapping[str, Exception]) -> Outcome:
    table, size = survey.table, len(survey.table)
    headlines = [headline for part in parts for headline in part.headlines]
    findings = [_overview(survey), *headlines]
    if absent := list(dict.fromkeys(part.nothing for part in parts if part.nothing)):
        findings.append(f"There are {listed(f'no {each}' for each in absent)}.")
    if size < _FEW_ROWS and not headlines:
        findings.append(f"With {count(size, 'row')}, only a very strong pattern could be told from chance.")
    if survey.used_sample:
        findings.append("Some of this rests on a random sample, whose size each section gives. --time enlarges it.")
    if len(table.pick()) > 1 and not any(part.leads for part in parts):
        findings.append("To predict a column, name it with --label.")

    noun = _ROW_NOUNS.get(" ".join(table.columns[name].type for name in table.pick()), "row")
    held = size if noun == "row" else table[table.pick()[0]].count()
    figures = {noun + "s" * (held != 1): f"{held:,}"} | {key: value for p in parts for key, value in p.figures.items()}
    sections = [part.section for part in parts if part.section]
    ends = [end for part in parts for end in part.ends]
    if not sections:
        # With no pattern to show, each column by itself is all there is to see.
        profile = kt.describe(table, list(table.columns)[:_MOST_CHARTED_COLUMNS]).named("profile")
        sections = [Section("Each column by itself", Result(findings=profile.findings, charts=profile.chart_specs))]
        ends.append(profile)
    if reasons := [f"No {part.nothing}. {part.why}" for part in parts if part.nothing]:
        sections.append(Section("Looked for, and not found", Result(findings=reasons)))
    columns = pl.DataFrame({"column": list(table.types), "type": list(table.types.values())})
    frame = next((part.frame for part in parts if part.frame is not None), columns)
    metrics = {"task": "description", "clusters": 0, "rules": 0}
    metrics |= {name: value for part in parts for name, value in part.metrics.items()} | {"failed": list(failures)}
    return Outcome(
        "What is in the data",
        [Section("The answer", Result(findings=findings), figures), *sections],
        frame,
        metrics,
        ends,
        clustering=next((part.clustering for part in parts if part.clustering is not None), None),
        warnings=[_failure(name, error) for name, error in failures.items()],
    )


def _overview(survey: Survey) -> str:
    table = survey.table
    order = table.with_role("order")
    # In a series, the time of day is a part of the span.
    types = [kind for name in table.pick() if (kind := table.columns[name].type) != "time" or not order]
    if len(types) == 1 and types[0] in _ROW_NOUNS and not order:
        return f"The data holds {count(table[table.pick()[0]].count(), _ROW_NOUNS[types[0]])}."
    sizes = {kind: size for kind, own in _KINDS.items() if (size := sum(each in own for each in types))}
    kinds = [f"{count(size, 'column') if not at else size} of {kind}" for at, (kind, size) in enumerate(sizes.items())]
    held = f" of {quoted(table.pick())}" if len(table.pick()) == 1 else f", with {listed(kinds)}" * bool(kinds)
    span = ""
    if order and table.columns[order].type in (*TEMPORAL, *NUMERIC) and table[order].count():
        lead = "" if table.columns[order].type in TEMPORAL else f"{order} "
        span = f", from {lead}{cell(table[order].min())} to {cell(table[order].max())}"
    return f"The data has {count(len(table), 'row')}{held}{span}."


def _failure(name: str, error: Exception) -> str:
    reason = str(error) if isinstance(error, KutnaError) else f"{type(error).__name__}: {error}"
    return f"The search for {name} failed, and the rest went on without it. {reason}"

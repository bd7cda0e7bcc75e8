"""Cycles and trends, where the rows run in time."""

import polars as pl

import kutna as kt
from kutna.auto.unlabelled.survey import Part, Survey
from kutna.core.columns import NUMERIC
from kutna.core.result import Result
from kutna.report.sections import Section

_CELLS, _MOST_COLUMNS = 2_000_000, 50
_FEWEST_ROWS = 12


def find(survey: Survey) -> list[Part]:
    table, order = survey.table, survey.table.with_role("order")
    numbers = [name for name in table.pick(None, NUMERIC) if name not in (survey.pair or ())]
    numbers = survey.measurements or [name for name in numbers if name in survey.categories]
    # A lone column of numbers runs in the order of its rows, unless someone sorted it.
    is_series = order is not None or (len(table.columns) == 1 and not _is_sorted(table.frame.to_series()))
    if not numbers or not is_series or len(table) < _FEWEST_ROWS or (order and table[order].n_unique() < 3):
        return []
    names = numbers[: max(1, int(survey.effort * min(_MOST_COLUMNS, _CELLS / len(table))))]
    found = kt.cycles(table, names, order=order).named("cycles")
    patterns = found.frame
    metrics = {name: found.metrics[name] for name in ("cycles", "trends")}
    if not len(patterns):
        return [Part(nothing="cycles or trends", why=found.findings[0], ends=[found], metrics=metrics)]
    survey.follows_time = 2 * patterns["column"].n_unique() >= len(names)

    findings = found.findings
    if order is None:
        findings.append("There is no column of times, so the rows were taken in the order of the file.")
    if len(names) < len(numbers):
        findings.append(f"Only the first {len(names):,} of {len(numbers):,} columns were looked at. Raise --time.")
    listing = {"Every cycle and trend": patterns.select("finding")} if found.metrics["series"] > 1 else {}
    section = Section("Over time", Result(findings=findings, tables=listing, charts=found.chart_specs))
    headlines = [finding for finding in found.findings if finding.startswith(tuple(patterns["finding"]))]
    kinds = patterns.drop_nulls("period")["pattern"].str.strip_prefix("every ").unique(maintain_order=True)
    figures = {"cycles" if len(kinds) > 1 else "cycle": ", ".join(kinds[:2])} if len(kinds) else {}
    return [Part(headlines[:2], section=section, ends=[found], metrics=metrics, figures=figures)]


def _is_sorted(values: pl.Series) -> bool:
    return values.is_sorted() or values.is_sorted(descending=True)

"""Mining with no label."""

import kutna as kt
from kutna.auto.outcome import Outcome
from kutna.core.columns import NUMERIC
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.report.sections import Section

_MOST_CORRELATED_COLUMNS = 100


def explore(table: Table, seconds: float, seed: int) -> Outcome:
    profile = kt.describe(table).named("profile")
    numbers = table.pick(None, NUMERIC)[:_MOST_CORRELATED_COLUMNS]
    dependences = [kt.correlation(table, numbers).named("dependences")] if len(numbers) > 1 and len(table) > 2 else []
    hint = "To predict a column, name it with --label."
    findings = [*profile.findings, *(each.findings[0] for each in dependences), hint]
    opening = Section("The answer", Result(findings=findings, charts=profile.chart_specs))
    sections = [opening, *(Section("What goes together", each) for each in dependences)]
    return Outcome("What the table holds", sections, profile.frame, {"task": "description"}, [profile, *dependences])

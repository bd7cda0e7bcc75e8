"""The report's account of a tested model: what goes with the outcome, groups, how good it is, and where it fails."""

from dataclasses import dataclass

from kutna.core.model import Model
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.report.sections import Section


@dataclass(frozen=True)
class Evidence:
    """`rows` are the cleaned rows in their own units, and `train` and `test` their two parts.

    `tested` was fitted on `train`, and may be a blend, or have a cut-off and steps of its own, such as one that
    turns free text into words. `scored` is its output on `test`, and `score` is `performance` of that. `simple` is a
    readable tree fitted on `train`, and `simple_score` its score on `test`. `positive` is the rarer of two classes.
    """

    rows: Table
    train: Table
    test: Table
    tested: Model
    scored: Table
    score: Result
    simple: Model | None
    simple_score: Result | None
    positive: str | None
    beats_guessing: bool
    seed: int


def insight_sections(evidence: Evidence) -> list[Section]:
    score = evidence.score
    return [Section("How good it is", Result(score.frame, findings=score.findings, charts=score.chart_specs))]

"""`mine`: the analyst's whole job, unaided."""

from collections.abc import Sequence
from typing import Any

import kutna as kt
from kutna.auto.cleaning import clean
from kutna.auto.search import BASELINE, TREE, search
from kutna.core.columns import Role
from kutna.core.model import Model
from kutna.core.process import Process
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import count
from kutna.report.sections import Report, Section
from kutna.sources.any_source import read_any


class Mined(Report):
    """What `mine` found. `model` is `None` if there was no label."""

    model: Model | None = None
    ends: Sequence[Result] = ()

    @property
    def process(self) -> Process:
        return Process.ending_in(end.step for end in self.ends)


def mine(
    source: Any,
    label: str | None = None,
    *,
    time: float | None = None,
    group: str | None = None,
    order: str | None = None,
    keep: Sequence[str] | None = None,
    drop: Sequence[str] | None = None,
    seed: int = 0,
) -> Mined:
    """Clean a table, compare learners, and score the winner on rows that played no part in choosing it."""
    table = source if isinstance(source, Table) else read_any(source, label=label)
    wanted: dict[Role, str | None] = {"label": label, "group": group, "order": order}
    roles = {name: role for role, name in wanted.items() if name and table.roles[table.find(name)] != role}
    cleaning = clean(table, roles, keep or (), drop or ())
    cleaned = Section("What was read and changed", Result(findings=[*table.findings, *cleaning.findings]))
    kt.baseline(cleaning.table)
    train, test = kt.split(cleaning.table, seed=seed)
    found = search(train, 3 if time is not None and time < 5 else 5, seed)
    winner = found.winner
    score = kt.performance(kt.apply(winner.model.named("tested"), test).named("scored")).named("score")
    mined = Mined(found.leaderboard(), metrics=score.metrics, findings=score.findings)
    mined.model = winner.learn(cleaning.table).named("model")
    mined.ends, mined.title, mined.subtitle = (
        [score, mined.model],
        f"Predicting {train.label()}",
        count(len(table), "row"),
    )
    trees = [Section("A tree", entry.model) for entry in found.entries if entry.name == TREE]
    compared = Result(found.leaderboard(), findings=[f"Compared with the {BASELINE}.", *found.failures])
    mined.sections = [Section("The answer", score), cleaned, Section("The models compared", compared), *trees]
    return mined

"""The state of a model that was chosen among several: by `tune`, `best_of` or `search_features`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kutna.charts.ranking import ranking
from kutna.core.arrays import Array, Floats
from kutna.core.members import Committee, Member
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import number
from kutna.validate.held_out import LOSSES, spoken


@dataclass(frozen=True)
class Choice(Committee):
    """Its one member is the winner. `trials` has a row for each candidate, and `names` describes each in words."""

    trials: pl.DataFrame
    names: tuple[str, ...]
    metric: str
    best: int
    facts: dict[str, Any]
    finding: str

    @classmethod
    def of(
        cls,
        member: Member,
        trials: pl.DataFrame,
        names: Sequence[str],
        metric: str,
        best: int,
        finding: str,
        /,
        **facts: Any,
    ) -> "Choice":
        trials = trials.with_columns(chosen=pl.int_range(pl.len()) == best)
        return cls(member.state.target, (), (member,), trials, tuple(names), metric, best, facts, finding)

    def predict(self, table: Table) -> Floats:
        return self.members[0].predict(table, self.target)

    def decide(self, probabilities: Floats) -> Array:
        return self.members[0].state.decide(probabilities)

    def summarise(self, training: Table | None) -> Result:
        score, winner = self.trials[self.metric][self.best], self.members[0].state.summarise(None)
        ranked = pl.DataFrame({"name": self.names, "score": self.trials[self.metric]}).drop_nulls()
        ranked = ranked.sort("score", descending=self.metric not in LOSSES, maintain_order=True)
        caution = (
            f"Its {spoken(self.metric)} of {'none' if score is None else number(score)} made it the winner, so "
            "that figure is optimistic. Validate this model for an honest one."
        )
        return Result(
            self.trials,
            metrics={self.metric: score, "trials": self.trials.height, **self.facts},
            findings=[self.finding, caution, *winner.findings],
            tables={"The chosen model": winner.frame},
            charts=lambda: [
                ranking(
                    "The candidates, best first", list(ranked["name"]), list(ranked["score"]), self.metric, "Candidate"
                ),
                *winner.chart_specs(),
            ],
        )

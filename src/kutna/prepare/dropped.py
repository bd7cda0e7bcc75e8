"""The state of every step that learns which columns to leave out."""

from dataclasses import dataclass

import polars as pl

from kutna.core.result import Result
from kutna.core.state import State
from kutna.core.table import Table


@dataclass(frozen=True)
class Dropped(State):
    """The reason for leaving out each column, and sentences that sum them up."""

    reasons: dict[str, str]
    notes: tuple[str, ...]

    def transform(self, table: Table) -> Table:
        return table.drop(self.reasons)

    def summarise(self, training: Table | None) -> Result:
        listing = pl.DataFrame({"column": list(self.reasons), "reason": list(self.reasons.values())})
        return Result(
            findings=self.notes,
            metrics={"dropped": list(self.reasons)},
            tables={"Dropped": listing} if self.reasons else {},
        )

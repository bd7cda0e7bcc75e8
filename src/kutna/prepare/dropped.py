"""The state of every step that learns which columns to leave out."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from kutna.core.result import Result
from kutna.core.state import State
from kutna.core.table import Table
from kutna.core.words import count, quoted

_MOST_SENTENCES = 10


@dataclass(frozen=True)
class Dropped(State):
    """The reason for leaving out each column, and sentences that sum them up."""

    reasons: dict[str, str]
    notes: tuple[str, ...]

    @classmethod
    def because(cls, reasons: dict[str, str], otherwise: str, notes: Iterable[str] = ()) -> "Dropped":
        """With a sentence for each reason, or `otherwise` if there is none."""
        by_reason: dict[str, list[str]] = {}
        for name, reason in reasons.items():
            by_reason.setdefault(reason, []).append(name)
        sentences = [f"Dropped {quoted(names)}: {reason}." for reason, names in by_reason.items()]
        if len(sentences) > _MOST_SENTENCES:
            sentences = [f"Dropped {count(len(reasons), 'column')}: {quoted(reasons)}."]
        return cls(reasons, (*(sentences or [otherwise]), *notes))

    def transform(self, table: Table) -> Table:
        return table.drop(self.reasons)

    def summarise(self, training: Table | None) -> Result:
        listing = pl.DataFrame({"column": list(self.reasons), "reason": list(self.reasons.values())})
        return Result(
            findings=self.notes,
            metrics={"dropped": list(self.reasons)},
            tables={"Dropped": listing} if self.reasons else {},
        )

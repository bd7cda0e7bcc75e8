"""What a learned operator returns: its fitted state."""

from __future__ import annotations

from typing import ClassVar

from kutna.core.arrays import Floats
from kutna.core.columns import roots_of
from kutna.core.result import Result
from kutna.core.streaming.parts import change_parts, map_parts
from kutna.core.table import Table


class Stored:
    """A frozen dataclass that a model file can hold.

    Its fields are JSON values, dates, tuples, arrays, frames or other `Stored` objects. The class and field names
    are part of the file format, so a released one changes only with a migration. A field whose name starts with an
    underscore is for training only: it is not saved, and needs a default.
    """

    by_name: ClassVar[dict[str, type[Stored]]] = {}

    def __init_subclass__(cls) -> None:
        known = Stored.by_name.setdefault(cls.__name__, cls)
        assert known.__module__ == cls.__module__, f"Two stored classes are named {cls.__name__}"


class State(Stored):
    """What a step learned from its training rows."""

    # True for imputation: it leaves known values alone, so a prediction needs no inverting.
    only_fills_gaps: ClassVar[bool] = False

    def transform(self, table: Table) -> Table:
        """Apply it to any rows: one row out for each row in, and each as if it came alone."""
        raise NotImplementedError

    def transform_training(self, table: Table) -> Table:
        """Apply it to the rows it was learned from, for a step that treats those differently or notes what it did.

        These may be streamed, where `transform` is only ever given rows in memory.
        """
        if self.storage_follows_values:
            return change_parts(table, lambda part: (self.transform(part), 0))[0]
        return map_parts(table, self.transform)

    @property
    def storage_follows_values(self) -> bool:
        """Whether `transform` gives some rows whole numbers and others reals, so that parts must be made to agree."""
        return False

    def invert(self, column: str, values: Floats, rows: Table) -> Floats | None:
        """Undo the change to a numeric label, so that predictions are in its own units. `None` if there is no way.

        `values` are the predictions for the prepared `rows`.
        """
        return None

    def reads(self, training: Table) -> list[str]:
        """The columns that a model needs in new rows."""
        return training.pick()

    def needs(self, training: Table) -> frozenset[str]:
        """The origins of all that those columns are made from."""
        return roots_of(training.columns[name] for name in self.reads(training))

    def identifiers(self) -> list[str]:
        """Those of the columns that only tell rows apart. New values are expected there, and none is stored."""
        return []

    def shared_keys(self) -> frozenset[str]:
        """For a lookup in a summary of the same source, where several rows get one entry: its keys' origins."""
        return frozenset()

    def summarise(self, training: Table | None) -> Result:
        """What the user sees. A model read from a file has no `training` rows, and shows what it can."""
        return Result()

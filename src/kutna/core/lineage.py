"""What a table remembers, so that its steps can run again on other rows.

A lineage is a chain: the raw rows, then a stage for each step since. A step's other inputs hang off its stage.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kutna.core.arrays import Array, Ints, Mask
from kutna.core.columns import NUMERIC, Column
from kutna.core.kinds import Kind
from kutna.core.raw import Raw
from kutna.core.streaming.parts import each_part
from kutna.core.streaming.streamed import Streamed, StreamedRaw
from kutna.core.table import Table

if TYPE_CHECKING:
    from kutna.core.model import Model
    from kutna.core.process import Step
    from kutna.core.state import State

# No source has so many rows, so an id this close above a fingerprint is that source's.
_MOST_ROWS = 2**40


@dataclass(frozen=True, eq=False)
class Part:
    """The rows that a split or a fold allows: how many times each raw row takes part, where 0 is out of reach.

    The parts of one split share a `draw`. It was made `among` some of the raw rows, and `after` holds the identities of
    the steps above that table.
    """

    raw: Raw
    counts: Array
    among: Mask
    after: tuple[int, ...]
    draw: object = field(default_factory=object)
    synthetic: bool = True

    def narrow(self, table: Table) -> Table:
        assert table.raw is not None
        if table.raw is not self.raw and not self.raw.sources & table.raw.sources:
            return table
        raw = table.raw
        # A part drawn on a stream keeps it one. Any other uses the rows if they are in memory, or may repeat them.
        if isinstance(table, Streamed) and (
            self.counts.dtype == bool or not (table.is_collected or self.counts.max() > 1)
        ):
            return table.only(
                lambda numbers: self._look_up(self.counts, raw, np.arange(numbers.start, numbers.stop), 1) > 0
            )
        real = table.positions.is_not_null().to_numpy() if table.positions.has_nulls() else slice(None)
        by_row = np.full(len(table), int(self.synthetic))
        by_row[real] = self._look_up(self.counts, raw, table.positions.drop_nulls().to_numpy(), 1)
        return table.take(np.repeat(np.arange(len(table)), by_row))

    def spares(self, table: Table) -> bool:
        """Whether the table holds only other rows of the same source, such as last year's, and so no held-out one."""
        assert table.raw is not None
        raw = table.raw
        if raw is not self.raw and not self.raw.sources & raw.sources:
            return False
        # A streamed table's first rows mostly settle it, and otherwise its parts give up their numbers.
        streamed = isinstance(table, Streamed)
        if isinstance(table, Streamed) and self._look_up(self.among, raw, table.template.numbers.to_numpy(), 0).any():
            return False
        found = each_part(table, lambda part: (part.numbers if streamed else part.positions).drop_nulls().to_numpy())
        return not any(self._look_up(self.among, raw, positions, 0).any() for positions in found)

    def _look_up(self, values: Array, raw: Raw, positions: Ints, otherwise: int) -> Array:
        """The values of this part's own raw rows for some of `raw`'s. Rows of another `raw` get only 0 or 1, by id."""
        if raw is self.raw:
            return values[positions]
        ids = raw.ids_at(positions)
        if not (self.raw.is_excerpt or isinstance(self.raw, StreamedRaw)):
            return np.isin(ids, self.raw.ids[(values > 0) != otherwise], invert=bool(otherwise))
        # The source's rows that a sample left behind take no part, as in memory.
        numbers = ids - self.raw.fingerprint
        if isinstance(self.raw, StreamedRaw):
            found = values.take(numbers, mode="clip") > 0
        else:
            found = np.isin(ids, self.raw.ids[values > 0])
        return np.where((numbers >= 0) & (numbers < _MOST_ROWS), found, otherwise)

    def place_in(self, lineage: Lineage) -> int:
        """How many of a lineage's stages lie above this part's draw."""
        shared = 0
        for identity, stage in zip(self.after, lineage.stages, strict=False):
            if identity != stage.step.identity:
                break
            shared += 1
        return shared


@dataclass(frozen=True, eq=False)
class Stage:
    """A step on the way from the raw rows to a table, with what it did there."""

    step: Step
    kind: Kind
    state: State | None
    # The step's inputs in order, with None for the table that this lineage follows.
    inputs: tuple[Table | Model | None, ...]
    # Whether an input besides that table descends from the same rows.
    has_kin: bool
    written: dict[str, Column]
    # False for a step that only picks or orders rows.
    changes_columns: bool
    # For a filter, the origins of the columns that each of its conditions reads.
    conditions: tuple[frozenset[str], ...] = ()
    # Tells apart the trials of `tune` that differ only above the step's other inputs.
    variant: str = ""

    @property
    def sides(self) -> list[Table | Model]:
        return [value for value in self.inputs if value is not None]

    @property
    def learns(self) -> bool:
        """Whether the outcome depends on which other rows are there. A lookup in another source does not."""
        return self.kind in (Kind.LEARNED, Kind.MODEL) and (self.has_kin or not self.sides)

    def is_training_only(self, label: Column | None) -> bool:
        """A filter that reads the label would remove the hard test rows, unless it drops whole classes."""
        if self.kind is not Kind.FILTER or label is None:
            return self.kind is Kind.TRAINING_ONLY
        for read in self.conditions:
            reads_label = label.origin in read or (label.made_from and label.made_from <= read)
            whole_classes = label.type not in NUMERIC and read == label.roots
            if reads_label and not whole_classes:
                return True
        return False

    def must_rerun(self, label: Column | None) -> bool:
        """Whether validation has to repeat this step on each set of training rows."""
        return not self.step.freeze and (self.learns or self.is_training_only(label))

    def inputs_with(self, table: Table) -> list[Table | Model]:
        return [table if value is None else value for value in self.inputs]

    @property
    def repeat(self) -> Callable[[Table], Table]:
        """Runs the step on other training rows, with no refitting."""
        if self.state is not None:
            return self.state.transform_training
        operator, inputs, settings = self.step.operator, self.inputs, self.step.settings
        return lambda table: operator.call([table if value is None else value for value in inputs], settings)


@dataclass(frozen=True)
class Drawn:
    """The `step` that brought some rows of a streamed table into memory, below the first `stages`."""

    step: Step
    stages: int
    left_out: int


@dataclass(frozen=True, eq=False)
class Lineage:
    """The `first` step and the raw rows that it made, the stages since, and the parts that limit the rows.

    `anchor` is the table after the first `settled` stages, none of which validation has to repeat. It is the only
    intermediate table that is kept.
    """

    first: Step
    raw: Raw
    anchor: Table
    stages: tuple[Stage, ...] = ()
    settled: int = 0
    parts: tuple[Part, ...] = ()
    drawn: Drawn | None = None

    @cached_property
    def ancestry(self) -> frozenset[int]:
        sides = (side.lineage for stage in self.stages for side in stage.sides)
        return self.raw.ancestry.union(*(lineage.ancestry for lineage in sides if lineage))

    def and_above(self) -> Iterator[Lineage]:
        """This lineage and those that its reshape took in, as far as a frozen one."""
        yield self
        for above in () if self.first.freeze else self.raw.inputs:
            yield from above.and_above()

    def then(self, stage: Stage, table: Table) -> Lineage:
        """The lineage of `table`, which `stage` made."""
        stages = (*self.stages, stage)
        if self.settled == len(self.stages) and stage.kind is not Kind.MODEL and not stage.must_rerun(label_of(table)):
            return replace(self, stages=stages, settled=len(stages), anchor=table.keep(table.columns))
        return replace(self, stages=stages)

    def with_step(self, step: Step, table: Table | None = None) -> Lineage:
        """The same lineage, once its last step, which made `table` or a model, has been named or frozen."""
        if not self.stages or self.stages[-1].step.identity != step.identity:
            return replace(self, first=step) if self.first.identity == step.identity else self
        last = replace(self.stages[-1], step=step)
        if table is None or self.settled == len(self.stages):
            return replace(self, stages=(*self.stages[:-1], last))
        return replace(self, stages=self.stages[:-1]).then(last, table)


def label_of(table: Table) -> Column | None:
    name = table.with_role("label")
    return None if name is None else table.columns[name]


def lineage_of(value: Table | Model) -> Lineage:
    assert value.lineage is not None, "Only a value that an operator returned has a lineage"
    return value.lineage

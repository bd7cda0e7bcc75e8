"""The fitted steps that take raw rows to a model's output."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kutna.core.columns import Column
from kutna.core.errors import located
from kutna.core.kinds import Kind
from kutna.core.lineage import Stage, lineage_of
from kutna.core.plain import plain
from kutna.core.predictor import BOUNDS, PREDICTION, Predictor
from kutna.core.state import State, Stored
from kutna.core.streaming.parts import map_parts
from kutna.core.table import Table


@dataclass(frozen=True)
class Transform(Stored):
    """One step as it acts on new rows: a fitted state, or a map operator and its settings.

    `spares` names the label where a learned step rescaled or imputed it. New rows keep their true label, and
    predictions are taken back to its units.
    """

    op: str
    settings: dict[str, Any]
    state: State | None = None
    spares: str | None = None

    @classmethod
    def of(cls, stage: Stage, spares: str | None = None) -> Transform:
        return cls(stage.step.operator.name, plain(stage.step.settings), stage.state, spares)

    def is_same_step(self, other: Transform) -> bool:
        return (self.op, self.settings) == (other.op, other.settings)

    def run(self, table: Table) -> Table:
        from kutna.core.operator import find_operator

        # Rows that do not fit the model's intake are the fault of whatever applies it, which names itself.
        with nullcontext() if self.op == "read" else located(f"Step {self.op!r}"):
            made: Table = (
                self.state.transform(table) if self.state else find_operator(self.op).call([table], self.settings)
            )
        return made if self.spares is None else made.beside(table, [self.spares])


@dataclass(frozen=True)
class Pipeline(Stored):
    """Preparation, then the model's own state."""

    steps: tuple[Transform, ...]
    final: Transform

    @property
    def state(self) -> State:
        assert self.final.state is not None
        return self.final.state

    def prepare(self, rows: Table) -> Table:
        return run_all(self.steps, rows)

    def finish(self, prepared: Table) -> Table:
        """The model's output for prepared rows, with a numeric prediction in the label's own units."""
        made = self.final.run(prepared)
        if not isinstance(self.state, Predictor) or self.state.undoes_label_change:
            return made
        outputs = [name for name in (PREDICTION, *BOUNDS) if made.columns.get(name) != prepared.columns.get(name)]
        for step in reversed(self.steps):
            if step.spares is not None and step.state is not None and not step.state.only_fills_gaps:
                restored = {name: step.state.invert(step.spares, made[name].to_numpy(), prepared) for name in outputs}
                made = made.with_columns({name: pl.Series(values) for name, values in restored.items()})
        return made


def run_all(steps: Iterable[Transform], rows: Table) -> Table:
    for step in steps:
        rows = map_parts(rows, step.run)
    return rows


def transforms_of(stages: Sequence[Stage], label: Column | None = None) -> tuple[Transform, ...]:
    """What these stages do to new rows, of which none is ever dropped."""
    spared, _ = label_changes(stages, label)
    return tuple(Transform.of(stage, spared.get(stage)) for stage in stages if acts_on_new_rows(stage))


def acts_on_new_rows(stage: Stage) -> bool:
    return stage.changes_columns and stage.kind not in (Kind.FILTER, Kind.TRAINING_ONLY)


def label_changes(stages: Sequence[Stage], label: Column | None) -> tuple[dict[Stage, str], list[Stage]]:
    """The learned stages that changed the label: those that can be undone, with its name there, and the rest."""
    spared: dict[Stage, str] = {}
    lasting: list[Stage] = []
    if label is None:
        return spared, lasting
    # Walk upwards. `sources` holds what the label has been computed from so far.
    sources, undoable = {label.origin}, True
    for stage in filter(acts_on_new_rows, reversed(stages)):
        for name, column in stage.written.items():
            if column.origin not in sources:
                continue
            state = stage.state if stage.learns and not _passes_on(stage, column) else None
            in_place = state is not None and column.origin == label.origin and label.origin in column.made_from
            if state and in_place and (state.only_fills_gaps or (undoable and _inverts(state, name))):
                spared[stage] = name
                continue
            if state:
                lasting.append(stage)
            sources, undoable = sources | column.made_from, False
    return spared, lasting


def _passes_on(stage: Stage, column: Column) -> bool:
    """Whether the column comes from a branch of the same rows, where no learned step changed it."""
    return any(
        theirs.roots == column.roots and not any(label_changes(lineage_of(side).stages, theirs))
        for side in stage.sides
        if isinstance(side, Table)
        for theirs in side.columns.values()
    )


def _inverts(state: State, name: str) -> bool:
    return state.invert(name, np.zeros(0), Table(pl.DataFrame())) is not None

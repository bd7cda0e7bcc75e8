"""Running one step, and recording in the outcome's lineage what it did."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from kutna.core import replay
from kutna.core.columns import roots_of
from kutna.core.kinds import Kind
from kutna.core.lineage import Lineage, Part, Stage, lineage_of
from kutna.core.model import Model
from kutna.core.process import Link, Step
from kutna.core.raw import Raw
from kutna.core.result import Result
from kutna.core.state import State
from kutna.core.streaming.drawn import brought_in
from kutna.core.streaming.streamed import Streamed, StreamedRaw
from kutna.core.table import ROW, Table


def execute(step: Step, inputs: Sequence[Any]) -> Result:
    kind = step.operator.kind(step.settings)
    if kind is Kind.SOURCE:
        table: Table = step.operator.call(inputs, step.settings)
        return begin(replace(step, settings=step.operator.validate({**step.settings, **table.guesses})), table)
    if kind is Kind.RESHAPE:
        return reshape(step, inputs)
    if kind is Kind.RESULT:
        return _conclude(step, inputs)
    made = advance(step, inputs, {}, describe=True)
    if kind is Kind.FILTER and isinstance(inputs[0], Streamed) and type(made) is Table:
        return brought_in(made, inputs[0])
    return made


def begin(step: Step, table: Table, inputs: tuple[Lineage, ...] = (), copies: pl.Series | None = None) -> Table:
    """Start a lineage: the rows of `table` are raw rows."""
    raw = StreamedRaw(table, inputs) if isinstance(table, Streamed) else Raw(table, inputs, copies)
    started = raw.table.described(table).linked(Link(step))
    started.lineage = Lineage(step, raw, raw.table, parts=_shared_parts(inputs))
    return started


def reshape(step: Step, inputs: Sequence[Table]) -> Table:
    """Run a reshape. If its outcome keeps the `ROW` column, its rows keep the ids of those they came from."""
    lineages = tuple(map(lineage_of, inputs))
    numbered, offset = [], 0
    for table, lineage in zip(inputs, lineages, strict=True):
        numbered.append(table.with_rows(table.rows.with_columns(pl.col(ROW) + offset)) if offset else table)
        offset += len(lineage.raw.table)
    outcome: Table = step.operator.call(numbered, step.settings)
    return begin(step, outcome, lineages, outcome.positions if ROW in outcome.rows.collect_schema() else None)


def advance(
    step: Step, inputs: Sequence[Any], cache: replay.Cache, describe: bool = False, frozen: State | None = None
) -> Table | Model:
    """Run a step that continues a lineage: that of its first table, or else of its first model's training rows."""
    kind = step.operator.kind(step.settings)
    tables = [index for index, value in enumerate(inputs) if isinstance(value, Table)]
    # A model made from a model follows that one, even if a table is given too.
    main = tables[0] if tables and (tables[0] == 0 or kind is not Kind.MODEL) else None
    table: Table = inputs[0].training_rows() if main is None else inputs[main]
    lineage = lineage_of(table)
    sides = [None if index == main else replay.confine(side, lineage.parts, cache) for index, side in enumerate(inputs)]
    outcome = frozen or step.operator.call([table if side is None else side for side in sides], step.settings)

    state = outcome if isinstance(outcome, State) else None
    kin = any(side.lineage.ancestry & lineage.raw.sources for side in sides if side is not None and side.lineage)
    stage = Stage(step, kind, state, tuple(sides), kin, written={}, changes_columns=state is not None)
    if kind is Kind.MODEL:
        return Model.trained(table, stage).linked(Link(step))

    made = outcome.transform_training(table) if isinstance(outcome, State) else outcome
    if state is not None and describe:
        made = made.described(_both(state.summarise(table), Result() if made is table else made))
    revisions = {column.revision for column in table.columns.values()}
    conditions = step.operator.conditions(table, step.settings)
    stage = replace(
        stage,
        written={name: column for name, column in made.columns.items() if column.revision not in revisions},
        changes_columns=stage.changes_columns or list(made.columns.items()) != list(table.columns.items()),
        conditions=tuple(roots_of(table.columns[name] for name in read) for read in conditions),
    )
    # An operator with nothing to do may hand back its input, whose findings are not this step's.
    result: Table = (made.keep(made.columns) if made is table else made).linked(Link(step))
    result.lineage = lineage.then(stage, result)
    return result


def _both(first: Result, second: Result) -> Result:
    return Result(
        findings=[*first.findings, *second.findings],
        metrics=first.metrics | second.metrics,
        tables=first.tables | second.tables,
        charts=lambda: [*first.chart_specs(), *second.chart_specs()],
    )


def _conclude(step: Step, inputs: Sequence[Any]) -> Result:
    result: Result = step.operator.call(inputs, step.settings)
    result = result.linked(Link(step))
    # A new table among the outputs, such as held-out predictions, was made with everything above this step.
    above = tuple(value.lineage for value in inputs if getattr(value, "lineage", None))
    result._outputs = {
        name: begin(step, value, above) if isinstance(value, Table) and value.lineage is None else value
        for name, value in result._outputs.items()
    }
    return result


def _shared_parts(lineages: tuple[Lineage, ...]) -> tuple[Part, ...]:
    first, *others = [lineage.parts for lineage in lineages] or [()]
    return tuple(part for part in first if all(part in parts for parts in others))

"""A model's steps with other settings, or its learner on other rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kutna.core import execute, replay
from kutna.core.errors import KutnaError, located
from kutna.core.lineage import Lineage, Stage, label_of, lineage_of
from kutna.core.model import Model
from kutna.core.pipeline import label_changes
from kutna.core.process import Link, Step, addressed, steps_above
from kutna.core.table import Table


def variant(model: Model, settings: Mapping[str, Any]) -> Model:
    """The model with some settings changed, each addressed as `STEP.SETTING`. Nothing is fitted until it is used."""
    changed: dict[int, Step] = {}
    for address, value in settings.items():
        step, name = addressed(address, model.step)
        step = changed.get(step.identity, step)
        with located(f"The value {value!r} for {address}"):
            changed[step.identity] = replace(step, settings=step.operator.validate({**step.settings, name: value}))
    reached: set[int] = set()
    lineage = _changed(lineage_of(model), changed, reached)
    for step in changed.values():
        if step.freeze or step.identity not in reached:
            raise KutnaError(f"{step.title} runs only once, before the folds are drawn, so it cannot be tuned.")
    return replay.deferred(lineage, {})


def _changed(lineage: Lineage, changed: Mapping[int, Step], reached: set[int]) -> Lineage:
    stages, first = [], len(lineage.stages)
    for index, stage in enumerate(lineage.stages):
        inputs = tuple(None if side is None else _changed_side(side, changed, reached) for side in stage.inputs)
        step = changed.get(stage.step.identity, stage.step)
        if step is not stage.step or any(new is not old for new, old in zip(inputs, stage.inputs, strict=True)):
            mark = repr([other.settings for other in changed.values()]) if stage.sides else ""
            stage, first = replace(stage, step=step, inputs=inputs, variant=mark), min(first, index)
            reached.add(step.identity)
        stages.append(stage)
    return replace(replay.anchored(lineage, first), stages=tuple(stages))


def _changed_side(side: Table | Model, changed: Mapping[int, Step], reached: set[int]) -> Table | Model:
    if side.lineage is None or not any(step.identity in changed for step in steps_above([side.step])):
        return side
    lineage = _changed(side.lineage, changed, reached)
    return replay.deferred(lineage, {}) if isinstance(side, Model) else replay.refit(lineage, {})


def on_rows(stage: Stage, training: Table) -> list[Table | Model]:
    """The inputs of a step that takes models, as if they had all been given these prepared rows as their source."""
    first = stage.sides[0]
    assert isinstance(first, Model)
    prepared, above = first.training_rows(), lineage_of(first)
    shared = prepared.step
    if not all(_stands_on(side, shared) for side in stage.sides):
        return [_relearned(side, stage, prepared, training) for side in stage.sides]
    # The rows keep their ids, so copies still stay together in any folds that the step draws.
    source = execute.begin(shared, training, (Lineage(shared, above.raw, above.raw.table),), training.positions)

    def moved(value: Table | Model) -> Model:
        last = lineage_of(value).stages[-1]
        inputs = tuple(None if side is None else moved(side) for side in last.inputs)
        lineage = replace(lineage_of(source), stages=(replace(last, inputs=inputs),))
        return replay.deferred(lineage, {})

    return [moved(side) for side in stage.sides]


def _stands_on(value: Table | Model, shared: Step) -> bool:
    """Whether it is a model, and it and all its members were given the table of that step."""
    if not isinstance(value, Model) or value.training_rows().step.identity != shared.identity:
        return False
    return all(_stands_on(side, shared) for side in lineage_of(value).stages[-1].sides)


def _relearned(value: Table | Model, stage: Stage, prepared: Table, drawn: Table) -> Model:
    """A member fitted to its own form of the rows and weights that were `drawn` from the first member's table."""
    own = value.training_rows() if isinstance(value, Model) else value
    lineage, positions = lineage_of(own), own.positions
    same_rows = positions.equals(prepared.positions) and not positions.has_nulls()
    if not isinstance(value, Model) or not same_rows or any(label_changes(lineage.stages, label_of(own))):
        raise KutnaError(
            f"{stage.step.title} can be repeated only if all its inputs are learners on one table, or on the same real "
            "rows with the label unchanged. Repeat each learner first, and combine the results."
        )
    order = positions.arg_sort()
    rows = own.take(order.gather(positions.gather(order).search_sorted(drawn.positions, "left")))
    if weight := drawn.with_role("weight"):
        rows = rows.with_columns({own.with_role("weight") or own.free_name("weight"): drawn[weight]}, role="weight")
    last = replace(lineage_of(value).stages[-1], state=value.relearn(rows))
    return Model.trained(own, last).linked(Link(last.step))

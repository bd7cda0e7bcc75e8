"""A model's steps with other settings, or its learner on other rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kutna.core import execute, replay
from kutna.core.errors import KutnaError, located
from kutna.core.lineage import Lineage, Stage, lineage_of
from kutna.core.model import Model
from kutna.core.process import Step, addressed, steps_above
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
    shared, above = first.training_rows().step, lineage_of(first)
    # The rows keep their ids, so copies still stay together in any folds that the step draws.
    source = execute.begin(shared, training, (Lineage(shared, above.raw, above.raw.table),), training.positions)

    def moved(value: Table | Model) -> Model:
        if not isinstance(value, Model) or value.training_rows().step.identity != shared.identity:
            raise KutnaError(f"{stage.step.title} can be repeated only if all its inputs are learners on one table.")
        last = lineage_of(value).stages[-1]
        inputs = tuple(None if side is None else moved(side) for side in last.inputs)
        lineage = replace(lineage_of(source), stages=(replace(last, inputs=inputs),))
        return replay.deferred(lineage, {})

    return [moved(side) for side in stage.sides]

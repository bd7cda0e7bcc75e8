"""Running a value's steps again on some of its rows."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace

from kutna.core import execute
from kutna.core.errors import located
from kutna.core.lineage import Lineage, Part, Stage, lineage_of
from kutna.core.model import Model
from kutna.core.process import Link
from kutna.core.table import Table

# Replayed values by their steps, settings and rows. Share one among models that are tried on the same fold.
Cache = dict[Hashable, Table | Model]


def confine(value: Table | Model, parts: Sequence[Part], cache: Cache) -> Table | Model:
    """`value` as it would be if the rows outside `parts` did not exist. A model is fitted only when it is used.

    A value that came through another part of the same split keeps its own rows.
    """
    if value.lineage is None or value.step.freeze:
        return value
    lineage = value.lineage
    for part in parts:
        if part.raw.sources & lineage.ancestry and all(part.draw is not own.draw for own in lineage.parts):
            lineage = within(lineage, part, cache)
    if lineage is value.lineage:
        return value
    if isinstance(value, Table):
        return refit(lineage, cache)
    return deferred(lineage, cache)


def deferred(lineage: Lineage, cache: Cache) -> Model:
    """The model that a lineage ends in. Its preparation and its learner each run only if something needs them."""
    above = replace(lineage, stages=lineage.stages[:-1])
    model = Model.deferred(lineage, lambda: _model(refit(lineage, cache)), lambda: _table(refit(above, cache)))
    return model.linked(Link(lineage.stages[-1].step))


def within(lineage: Lineage, part: Part, cache: Cache) -> Lineage:
    """The lineage with its anchor limited to `part`, ready for `refit`."""
    # A reshape mixes rows, so it is run again on the allowed ones, unless the part was drawn below it.
    mixes = any(part.raw.sources & above.ancestry for above in lineage.raw.inputs)
    if mixes and not lineage.first.freeze and not part.raw.comes_from(lineage.raw):
        inputs = [_table(refit(within(above, part, cache), cache)) for above in lineage.raw.inputs]
        raw = lineage_of(execute.reshape(lineage.first, inputs)).raw
        return replace(lineage, raw=raw, anchor=raw.table, settled=0, parts=(*lineage.parts, part))
    if not part.spares(lineage.anchor):
        lineage = anchored(lineage, part.place_in(lineage))
        lineage = replace(lineage, anchor=part.narrow(lineage.anchor))
    return replace(lineage, parts=(*lineage.parts, part))


def anchored(lineage: Lineage, at: int) -> Lineage:
    """The lineage with its anchor no lower than the table after `at` stages."""
    if at >= lineage.settled:
        return lineage
    table = lineage.raw.table
    for index in range(at + 1):
        for part in lineage.parts:
            if min(part.place_in(lineage), at) == index:
                table = part.narrow(table)
        if index < at:
            table = lineage.stages[index].repeat(table)
    return replace(lineage, anchor=table, settled=at)


def refit(lineage: Lineage, cache: Cache) -> Table | Model:
    """Run the stages below the anchor, fitting each learned one afresh unless it is frozen."""
    done = lineage.stages[: lineage.settled]
    table = lineage.anchor.linked(Link(done[-1].step if done else lineage.first))
    table.lineage = replace(lineage, stages=done)
    value: Table | Model = table
    key: Hashable = (lineage.raw, lineage.parts)
    for index, stage in enumerate(lineage.stages):
        step = stage.step
        key = (key, step.identity, step.freeze, repr(step.settings), stage.variant)
        if index < lineage.settled:
            continue
        if key not in cache:
            with located(step.title):
                frozen = stage.state if step.freeze else None
                cache[key] = execute.advance(step, _inputs(stage, _table(value), cache), cache, frozen=frozen)
        value = cache[key]
    return value


def _inputs(stage: Stage, table: Table, cache: Cache) -> list[Table | Model]:
    first, *others = stage.inputs_with(table)
    if len(stage.sides) == len(stage.inputs):  # It follows its first model's training rows.
        first = confine(first, lineage_of(table).parts, cache)
    return [first, *others]


def _table(value: Table | Model) -> Table:
    assert isinstance(value, Table)
    return value


def _model(value: Table | Model) -> Model:
    assert isinstance(value, Model)
    return value

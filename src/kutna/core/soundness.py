"""When replay would have no sound meaning, validation refuses and names the step."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from kutna.core.arrays import Ints
from kutna.core.columns import Column, roots_of
from kutna.core.errors import KutnaError
from kutna.core.lineage import Lineage, label_of, lineage_of
from kutna.core.model import Model
from kutna.core.pipeline import label_changes
from kutna.core.process import Step, steps_above
from kutna.core.raw import ids_of
from kutna.core.result import Result
from kutna.core.streaming.parts import each_part
from kutna.core.table import Table
from kutna.core.words import quoted

_WAY_OUT = "or freeze it (`freeze: true`, or `.frozen()` in Python) to accept a score that may be too good."


def require_sound(table: Table) -> None:
    """Refuse unless the steps above `table` can be refitted without sight of the held-out rows."""
    lineage, label = lineage_of(table), label_of(table)
    group = None if table.with_role("order") else table.with_role("group")
    problems = [
        _above_samples(lineage, label),
        _above_reshapes(lineage, label),
        _beside_reshapes(lineage, label, group and table.columns[group].origin),
    ]
    for step, problem in chain(*problems, _label_problems(table, lineage, label) if label else ()):
        if not step.freeze:
            raise KutnaError(f"{step.title} {problem}, {_WAY_OUT}")


def require_sound_members(model: Model) -> None:
    """An ensemble's members may each have steps of their own."""
    for member in lineage_of(model).stages[-1].sides:
        if isinstance(member, Model):
            require_sound(member.training_rows())
            require_sound_members(member)


def frozen_note(value: Result) -> list[str]:
    """The sentence that every score below a frozen step carries."""
    frozen = [step.name or step.operator.name for step in steps_above([value.step]) if step.freeze]
    if not frozen:
        return []
    subject = f"The step {quoted(frozen)} is" if len(frozen) == 1 else f"The steps {quoted(frozen)} are"
    return [f"{subject} frozen and may have seen the test rows, so this score may be too good."]


def _above_samples(lineage: Lineage, label: Column | None) -> Iterator[tuple[Step, str]]:
    """A sample of a streamed table has lost the rows that a step for training only left out, and they need testing."""
    for stage in lineage.stages[: lineage.drawn.stages] if lineage.drawn else ():
        if lineage.drawn and stage.is_training_only(label):
            below = lineage.drawn.step.name or lineage.drawn.step.operator.name
            yield (
                stage.step,
                f"may drop only training rows, and lies above {below!r}, which brought just the others into memory. "
                f"Move it below {below!r}",
            )


def _above_reshapes(lineage: Lineage, label: Column | None) -> Iterator[tuple[Step, str]]:
    for below in lineage.and_above():
        reshape = below.first.name or below.first.operator.name
        for above in () if below.first.freeze else below.raw.inputs:
            for stage in above.stages:
                if stage.must_rerun(label):
                    yield (
                        stage.step,
                        f"depends on all the rows, and lies above {reshape!r}, which makes other rows of them. It "
                        f"cannot be repeated without the test rows. Move it below {reshape!r}",
                    )
            if below.raw.sources & (above.raw.ancestry - above.raw.sources) and not above.first.freeze:
                yield (
                    above.first,
                    f"sums up all the rows, and {reshape!r} mixes that in with them as it makes other rows. Bring it "
                    "in with a left or inner join, without many",
                )


def _beside_reshapes(lineage: Lineage, label: Column | None, group: str | None) -> Iterator[tuple[Step, str]]:
    """A side input that is not rebuilt in each fold may still hold the test rows, or their labels, in another form.

    `group` is the origin of a column whose rows are all on one side of any fold.
    """
    lookups = [
        (stage, side)
        for each in lineage.and_above()
        for stage in each.stages
        for side in stage.sides
        if not (stage.has_kin or stage.step.freeze or side.lineage is None or side.step.freeze)
    ]
    with_label = [
        side for stage, side in lookups if label and label.origin in {c.origin for c in stage.written.values()}
    ]
    family = [lineage, *map(lineage_of, with_label)]
    for stage, side in lookups:
        if not any(_share_rows(lineage_of(side), own) for own in family):
            continue
        for each in lineage_of(side).and_above():
            for above in (above for above in each.stages if above.must_rerun(label)):
                below = stage.step.name or stage.step.operator.name
                yield (
                    above.step,
                    f"depends on all the rows of a table that {below!r} looks the test rows up in, and cannot be "
                    f"repeated without them. Move it below {below!r}",
                )
        read = roots_of((side if isinstance(side, Table) else side.training_rows()).columns.values())
        if label and not any(side is other for other in with_label) and _holds_label(read, label, bool(with_label)):
            yield (
                stage.step,
                "looks up values made from the label in a table that cannot be rebuilt without the test rows. Build "
                "that table from the rows that the model is given",
            )
        keys = stage.state.shared_keys() if stage.state else frozenset()
        if keys and group not in keys and not any(side is other for other in with_label):
            yield (
                stage.step,
                "looks up summaries that training and test rows would share, in a table that cannot be rebuilt "
                "without the test rows. Build that table from the rows that the model is given",
            )


def _holds_label(read: frozenset[str], label: Column, looked_up: bool) -> bool:
    # A label that was looked up counts as made from its keys, which say nothing of its values.
    return label.origin in read or (not looked_up and bool(label.made_from) and label.made_from <= read)


def _share_rows(one: Lineage, other: Lineage) -> bool:
    """Whether any row of a source went into both. Last year's rows and this year's are as good as two sources."""

    def ids(lineage: Lineage) -> Ints:
        tops = [each for each in lineage.and_above() if each.first.freeze or not each.raw.inputs]
        return np.concatenate([ids for top in tops for ids in each_part(top.anchor, ids_of)])

    return one is other or (bool(one.raw.ancestry & other.raw.ancestry) and bool(np.isin(ids(one), ids(other)).any()))


def _label_problems(table: Table, lineage: Lineage, label: Column) -> Iterator[tuple[Step, str]]:
    for stage in label_changes(lineage.stages, label)[1]:
        yield (
            stage.step,
            "learns the label itself from the rows, so each fold would be scored against another label. "
            "Make the label with fixed values above that step",
        )
    for name in table.pick():
        feature = table.columns[name]
        if label.origin in feature.roots:
            yield (
                _maker(lineage, feature, label) or lineage.first,
                f"makes the feature {name!r} from the label, which new rows will not have. Drop that column",
            )


def _maker(lineage: Lineage, feature: Column, label: Column) -> Step | None:
    """The first step that put the label into a column that the feature comes from."""
    for above in lineage.raw.inputs:
        if step := _maker(above, feature, label):
            return step
    for stage in lineage.stages:
        for column in stage.written.values():
            if column.origin != label.origin and column.origin in feature.roots and label.origin in column.made_from:
                return stage.step
    return None

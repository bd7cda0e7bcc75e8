"""When replay would have no sound meaning, validation refuses and names the step."""

from collections.abc import Iterator

from kutna.core.columns import Column, roots_of
from kutna.core.errors import KutnaError
from kutna.core.lineage import Lineage, Stage, label_of, lineage_of
from kutna.core.model import Model
from kutna.core.pipeline import label_changes
from kutna.core.process import Step, steps_above
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import quoted

_WAY_OUT = "or freeze it (`freeze: true`, or `.frozen()` in Python) to accept a score that may be too good."


def require_sound(table: Table) -> None:
    """Refuse unless the steps above `table` can be refitted without sight of the held-out rows."""
    lineage, label = lineage_of(table), label_of(table)
    for step, problem in _above_reshapes(lineage, label):
        raise KutnaError(f"{step.title} {problem}, {_WAY_OUT}")
    if label is not None:
        for step, problem in _label_problems(table, lineage, label):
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


def _above_reshapes(lineage: Lineage, label: Column | None) -> Iterator[tuple[Step, str]]:
    if lineage.first.freeze:
        return
    reshape = lineage.first.name or lineage.first.operator.name
    for above in lineage.raw.inputs:
        yield from _above_reshapes(above, label)
        for stage in above.stages:
            if stage.must_rerun(label):
                yield (
                    stage.step,
                    f"depends on all the rows, and lies above {reshape!r}, which makes other rows of them. It cannot "
                    f"be repeated without the test rows. Move it below {reshape!r}",
                )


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
    for stage in lineage.stages:
        if not stage.has_kin and _looks_up_own_label(stage, lineage, label):
            yield (
                stage.step,
                "looks up values made from the label in a table that comes from the same source, above a reshape. "
                "Build that table from the reshaped rows",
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


def _looks_up_own_label(stage: Stage, lineage: Lineage, label: Column) -> bool:
    if any(column.origin == label.origin for column in stage.written.values()):
        return False  # The label itself arrives here, as when outcomes are joined to features.
    for side in stage.sides:
        if side.lineage is not None and not side.step.freeze and side.lineage.ancestry & lineage.raw.ancestry:
            rows = side if isinstance(side, Table) else side.training_rows()
            if (label.made_from or label.roots) <= roots_of(rows.columns.values()):
                return True
    return False

"""Applying a model to a table, so that no row is transformed twice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from kutna.core.columns import roots_of
from kutna.core.errors import KutnaError
from kutna.core.intake import Intake
from kutna.core.lineage import Stage, lineage_of
from kutna.core.model import Model
from kutna.core.pipeline import Pipeline, Transform, acts_on_new_rows, run_all
from kutna.core.predictor import Predictor, making_room
from kutna.core.result import Result
from kutna.core.state import State
from kutna.core.streaming.parts import is_streamed
from kutna.core.table import Table
from kutna.core.words import quoted


@dataclass(frozen=True)
class Applied(State):
    """A model used as a step. It starts from the rows' raw form, or from the table as it is."""

    pipeline: Pipeline
    from_raw: bool
    intake: Intake

    def prepare(self, table: Table) -> Table:
        """The rows as the model's last step takes them."""
        return self.pipeline.prepare(table.raw_rows() if self.from_raw else table)

    def transform(self, table: Table) -> Table:
        prepared = self.prepare(table)
        made = self.pipeline.finish(prepared)
        added = [name for name, c in made.columns.items() if c != prepared.columns.get(name) and c.role != "label"]
        remaining = {column.origin for column in made.columns.values()}
        used_up = roots_of(column for column in prepared.columns.values() if column.origin not in remaining)
        kept = table.drop(name for name in table.pick() if table.columns[name].origin in used_up)
        if isinstance(self.pipeline.state, Predictor):
            kept = _with_truth(kept, prepared, self.pipeline.state.target.name)
        return _make_room(kept, added, made).beside(made, added)

    def summarise(self, training: Table | None) -> Result:
        assert training is not None
        return Result(findings=self.intake.surprises(training, self.as_given))

    def as_given(self, table: Table) -> Table:
        """The table's rows, less synthetic ones, as they are where the model's own steps begin."""
        rows = table.real_raw_rows()
        own = takewhile(lambda step: step.state is not self.intake, self.pipeline.steps if self.from_raw else ())
        return run_all(own, rows)


def plan(model: Model, table: Table) -> Applied:
    """How to get the model's output for this table, and for any later rows that are prepared as it was."""
    lineage = lineage_of(table)
    stages = [stage for stage in lineage.stages if acts_on_new_rows(stage)]
    # Some steps treat their training rows differently, as target encoding does, but a row has only one prediction.
    special = any(s.state and type(s.state).transform_training is not State.transform_training for s in stages)
    must_redo = (
        special and isinstance(model.state, Predictor) and (is_streamed(table) or not table.positions.has_nulls())
    )
    if model.lineage is not None and model.lineage.raw is lineage.raw and not must_redo:
        rest = without_first(model.pipeline, [Transform.of(stage) for stage in stages])
        if rest is not None:
            return Applied(rest, False, model.fit.intake)
    return Applied(replace(model.pipeline, steps=_merged(model, stages)), True, model.fit.intake)


def _merged(model: Model, stages: list[Stage]) -> tuple[Transform, ...]:
    """The table's own steps in their order, with the model's fitted ones in place of those that it shares."""
    own = [Transform("read", {}, model.fit.intake), *model.pipeline.steps]
    needed = {column.name for column in model.fit.intake.columns if column.needed} | set(model.fit.features)
    steps: list[Transform] = []
    done, unmatched = 0, list(range(len(own)))
    for stage in stages:
        theirs = Transform.of(stage)
        match = next((index for index in unmatched if own[index].is_same_step(theirs)), None)
        if match is not None:
            unmatched.remove(match)
            # A state that was not learned, such as a lookup in another source, is data: new rows may bring their own.
            is_own = stage.state is not None and not stage.learns
            if match >= done:  # Otherwise it came in another order, and has already run.
                steps += [*own[done:match], theirs if is_own else own[match]]
                done = match + 1
        elif stage.learns and (changed := [name for name in stage.written if name in needed]):
            raise KutnaError(
                f"{stage.step.title} changed {quoted(changed)} in this table, and the model was not trained "
                "with that step. Apply the model to the rows above it: a model prepares raw rows itself."
            )
        else:
            steps.append(theirs)
    return (*steps, *own[done:])


def _with_truth(table: Table, prepared: Table, label: str) -> Table:
    """Give the table the label as the model knows it, so that the two can be compared."""
    if prepared[label].null_count() == len(prepared) and label not in table.columns:
        return table
    origin = prepared.columns[label].origin
    given = next((name for name, column in table.columns.items() if column.origin == origin), label)
    if given not in table.columns or not table[given].equals(prepared[label], check_dtypes=True):
        table = table.beside(prepared.keep([label]).rename({label: given}), [given])
    return table.with_roles({given: "label"})


def _make_room(table: Table, added: list[str], made: Table) -> Table:
    """Keep an earlier model's output, and any column whose name is taken, as `meta` columns."""
    roles = {made.columns[name].role for name in added} - {"regular"}
    earlier = [name for name, column in table.columns.items() if column.role in roles or name in added]
    if demoted := [name for name in earlier if table.columns[name].role != "label"]:
        table = table.with_roles(dict.fromkeys(demoted, "meta"))
    return making_room(table, added)


def without_first(pipeline: Pipeline, done: Sequence[Transform]) -> Pipeline | None:
    """What is left to run after `done`, if those are the pipeline's own first steps, fitted on the same rows."""
    own = pipeline.steps[: len(done)]
    if len(own) == len(done) and all(
        mine.is_same_step(theirs) and mine.state is theirs.state and mine.spares is None
        for mine, theirs in zip(own, done, strict=True)
    ):
        return replace(pipeline, steps=pipeline.steps[len(done) :])
    return None

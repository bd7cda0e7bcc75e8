"""Models inside a model. Each keeps its own preparation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kutna.core.applying import without_first
from kutna.core.arrays import Floats
from kutna.core.errors import KutnaError
from kutna.core.lineage import label_of, lineage_of
from kutna.core.model import Model
from kutna.core.pipeline import Pipeline, transforms_of
from kutna.core.predictor import PREDICTION, Predictor, Target
from kutna.core.state import Stored
from kutna.core.table import Table


@dataclass(frozen=True)
class Member(Stored):
    """A model that predicts from the table of the model around it, or from that table's raw rows."""

    pipeline: Pipeline
    from_raw: bool
    origins: tuple[str, ...]

    @classmethod
    def of(cls, model: Model, training: Table) -> Member:
        """`training` is the prepared table of the model around it."""
        origins = tuple(sorted(predictor_of(model).needs(model.training_rows())))
        rest = without_first(model.pipeline, transforms_of(lineage_of(training).stages))
        return cls(rest or model.pipeline, rest is None, origins)

    @property
    def state(self) -> Predictor:
        assert isinstance(self.pipeline.state, Predictor)
        return self.pipeline.state

    def predict(self, table: Table, target: Target) -> Floats:
        prepared = self.pipeline.prepare(table.raw_rows() if self.from_raw else table)
        if not target.classes:
            return self.pipeline.finish(prepared)[PREDICTION].to_numpy()
        return predict_classes(self.state, prepared, target.classes)


@dataclass(frozen=True)
class Committee(Predictor):
    """A predictor made of members."""

    members: tuple[Member, ...]

    @property
    def undoes_label_change(self) -> bool:
        return any(member.from_raw or member.state.undoes_label_change for member in self.members)

    def needs(self, training: Table) -> frozenset[str]:
        return frozenset(origin for member in self.members for origin in member.origins)


@dataclass(frozen=True)
class Repeated(Predictor):
    """A predictor made of states that one learner fitted to the same prepared columns."""

    states: tuple[Predictor, ...]

    @property
    def undoes_label_change(self) -> bool:
        return self.states[0].undoes_label_change

    def needs(self, training: Table) -> frozenset[str]:
        return frozenset().union(*(state.needs(training) for state in self.states))


def predict_classes(state: Predictor, table: Table, classes: Sequence[str]) -> Floats:
    """Probabilities in the order of `classes`. One that the state never met gets none."""
    own = state.predict(table)
    if state.target.classes == tuple(classes):
        return own
    aligned = np.zeros((len(table), len(classes)))
    for code, level in enumerate(state.target.classes):
        if level in classes:
            aligned[:, classes.index(level)] = own[:, code]
    return aligned


def predictor_of(model: Model) -> Predictor:
    return as_predictor(model.state)


def as_predictor(state: object) -> Predictor:
    if not isinstance(state, Predictor):
        raise KutnaError("This model does not predict a label. Give the result of a learner, such as decision_tree.")
    return state


def require_alike(models: Sequence[Model]) -> None:
    """Models can be combined or compared only if they learned the same label from the same rows."""
    first, *others = [model.training_rows() for model in models]
    name = first.label()
    for training in others:
        mine, theirs = lineage_of(first), lineage_of(training)
        if mine.raw is not theirs.raw and not (
            np.array_equal(mine.raw.ids, theirs.raw.ids) and mine.raw.table.types == theirs.raw.table.types
        ):
            raise KutnaError("The models come from different tables. Make them all from one table.")
        if [part.counts.tobytes() for part in mine.parts] != [part.counts.tobytes() for part in theirs.parts]:
            raise KutnaError("The models were trained on different parts of a split. Train them all on one part.")
        label = label_of(training)
        if label is None or _definition(first, name) != _definition(training, training.label()):
            raise KutnaError(f"The models do not all predict the label {name!r} in one form. Give them the same label.")


def _definition(training: Table, name: str) -> tuple[object, ...]:
    """The label's origin, and the steps that changed it for good."""
    label, stages = training.columns[name], lineage_of(training).stages
    writers = [stage for stage in stages if any(c.origin == label.origin for c in stage.written.values())]
    fixed = [(stage.step.operator.name, stage.step.settings) for stage in writers if not stage.learns]
    return label.origin, training[name].dtype.is_numeric(), fixed

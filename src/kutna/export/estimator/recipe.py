"""A model's steps without its rows, so that they can be copied, pickled, changed and run on other rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from kutna.core.arrays import Floats
from kutna.core.columns import Role, loose_match
from kutna.core.errors import KutnaError, unknown
from kutna.core.intake import Expected
from kutna.core.lineage import Lineage, lineage_of
from kutna.core.members import predictor_of
from kutna.core.model import Model
from kutna.core.operator import find_operator
from kutna.core.pipeline import label_changes
from kutna.core.process import NamedStep, Process, names_of
from kutna.core.table import free_name
from kutna.process.runner import run


@dataclass(frozen=True, eq=False)
class Instruction:
    """A `NamedStep` that names its operator, which a pickle cannot hold."""

    op: str
    settings: Mapping[str, Any]
    inputs: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Recipe:
    """The `steps` run in order, from the rows that are given the name `source`, and the last gives the model.

    `columns` are the raw ones that the model was trained from, among which `label` and `weight` are named. `obstacle`
    says why the steps cannot be run again, if they cannot.
    """

    columns: tuple[Expected, ...]
    label: str
    weight: str | None = None
    source: str = ""
    steps: Mapping[str, Instruction] = field(default_factory=dict)
    obstacle: str | None = None

    @classmethod
    def of(cls, model: Model) -> Recipe:
        columns = model.fit.intake.columns
        label = next((own.name for own in columns if own.role == "label"), predictor_of(model).target.name)
        try:
            training = model.training_rows()
        except KutnaError as error:
            return cls(columns, label, obstacle=str(error))
        lineage = lineage_of(model)
        raw = {column.origin: name for name, column in lineage.raw.table.columns.items()}
        given = {column.role: raw.get(column.origin) for column in training.columns.values()}
        end, source = names_of([model.step, lineage.first])
        steps = _between(model.process, source, end)
        return cls(columns, given["label"] or label, given.get("weight"), source, steps, next(_obstacles(model), None))

    def __repr__(self) -> str:
        return f"Recipe({' → '.join(self.steps)})"

    @property
    def parameters(self) -> dict[str, Any]:
        """Every setting's value, by `step__setting`."""
        return {
            f"{name}__{key}": step.settings.get(key, setting.default)
            for name, step in self.steps.items()
            for key, setting in find_operator(step.op).settings.items()
        }

    def with_parameter(self, address: str, value: Any) -> Recipe:
        """The value is checked only when the steps run, as scikit-learn expects."""
        if address not in self.parameters:
            raise unknown("parameter", address, self.parameters)
        name, _, key = address.rpartition("__")
        step = replace(self.steps[name], settings={**self.steps[name].settings, key: value})
        return replace(self, steps={**self.steps, name: step})

    def named(self, frame: pl.DataFrame) -> pl.DataFrame:
        """An array's columns with the model's names, if it has one for each column or for each regular one."""
        others = [column for column in self.columns if column.name != self.label]
        for columns in (others, [column for column in others if column.role == "regular"]):
            if len(columns) == frame.width:
                return pl.DataFrame([values.alias(own.name) for values, own in zip(frame, columns, strict=True)])
        return frame.rename({self.label: free_name(self.label, frame.columns)}, strict=False)

    def train(self, features: pl.DataFrame, label: pl.Series, weights: Floats | None) -> Model:
        if self.obstacle:
            raise KutnaError(self.obstacle)
        steps = {self.source: Instruction("read", self._reading(features, label, weights), ()), **self.steps}
        named = {name: NamedStep(find_operator(own.op), own.settings, own.inputs) for name, own in steps.items()}
        *_, model = run(Process(named)).values()
        assert isinstance(model, Model)
        if weights is not None and not self._uses_weights(model):
            raise KutnaError("A step drops the weights or sets its own, so sample_weight would be lost. Leave it out.")
        return model

    def _reading(self, features: pl.DataFrame, label: pl.Series, weights: Floats | None) -> dict[str, Any]:
        """The settings of `read` that give these rows the types and roles that the model's own had."""
        # A column that holds the label is no feature, in whatever letter case.
        others = {column.name for column in self.columns if column.name != self.label}
        frame = pl.DataFrame([own for own in features if own.name in others or not loose_match(self.label, [own.name])])
        types: dict[str, Any] = {}
        roles: dict[str, Role] = {}
        for column in self.columns:
            if column.name == self.label:
                # The classes keep an ordinal label's order, unless they are others.
                order = column.levels if column.type == "ordinal" and label.dtype == pl.String else None
                label = label.cast(pl.Enum(order)) if order and label.is_in(order).all() else label
            elif name := loose_match(column.name, set(frame.columns) - (others - {column.name})):
                frame = frame.with_columns(_conformed(frame[name], column).alias(name)).rename({name: column.name})
                roles[column.name] = column.role
                if frame[column.name].dtype == pl.String:
                    types[column.name] = "text" if column.type == "text" else "nominal"
        frame = frame.with_columns(label.alias(self.label))
        if label.dtype in (pl.String, pl.Float64):
            types[self.label] = "nominal" if label.dtype == pl.String else "real"
        if weights is not None:
            name, given = self._weight_name, pl.Series(weights)
            frame = frame.with_columns((frame[name] * given if name in roles else given).alias(name))
            roles[name] = "weight"
        return {"source": frame, "label": self.label, "types": types, "roles": roles, "merge_spellings": False}

    @property
    def _weight_name(self) -> str:
        return self.weight or free_name("sample_weight", [column.name for column in self.columns])

    def _uses_weights(self, model: Model) -> bool:
        columns = model.training_rows().columns.values()
        return any(column.role == "weight" and self._weight_name in column.roots for column in columns)


def _conformed(values: pl.Series, column: Expected) -> pl.Series:
    """In the column's type, unless no value fits that: an earlier transformer may have made numbers of it."""
    column = replace(column, levels=column.levels if column.type == "ordinal" else None)
    fitting = replace(column, needed=False).conform(values)
    return replace(column, needed=True).conform(values) if fitting.count() or not values.count() else values


def _between(process: Process, source: str, end: str) -> dict[str, Instruction]:
    """The steps that `end` needs once `source` is given, in order."""
    references = {reference for step in process.steps.values() for reference in step.inputs}

    def origin(reference: str) -> str:
        # The caller draws its own test rows, so a split is passed over unless a step reads its other parts.
        name = reference.partition(".")[0]
        step, read = process.steps[name], {other for other in references if other.partition(".")[0] == name}
        return origin(step.inputs[0]) if step.operator.name == "split" and read == {f"{name}.train"} else reference

    needed, steps = {end}, {}
    for name, step in reversed(list(process.steps.items())):
        if name in needed and name != source:
            steps[name] = Instruction(step.operator.name, step.settings, tuple(map(origin, step.inputs)))
            needed |= {reference.partition(".")[0] for reference in steps[name].inputs}
    return dict(reversed(steps.items()))


def _obstacles(model: Model) -> Iterator[str]:
    lineage, training = lineage_of(model), model.training_rows()
    label = training.columns[training.label()]
    undone = label_changes(lineage.stages, label)[0]
    for stage in lineage.stages:
        writes = any(column.origin == label.origin for column in stage.written.values())
        if writes and stage not in undone and stage.step.operator.name != "set_type":
            yield (
                f"{stage.step.title} makes the label, so the model would not predict the y that it is given. "
                "Make the label first, and read the table with it."
            )
    for other in _other_readings(lineage, lineage):
        yield (
            f"{other.first.title} brings in the training rows by another way, which would show each fold its test "
            f"rows. Make all the steps from {lineage.first.name or lineage.first.operator.name!r}."
        )


def _other_readings(lineage: Lineage, main: Lineage) -> Iterator[Lineage]:
    """The sources that hold the main rows too, and that giving other rows would not replace."""
    above = [side.lineage for stage in lineage.stages for side in stage.sides if side.lineage]
    if lineage.first.identity != main.first.identity:
        above += lineage.raw.inputs
        if not lineage.raw.inputs and lineage.raw.sources & main.raw.ancestry:
            yield lineage
    for each in above:
        yield from _other_readings(each, main)

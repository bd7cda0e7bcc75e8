"""`Model`: a fitted state with the fitted steps above it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from kutna.core.arrays import Ints
from kutna.core.errors import KutnaError
from kutna.core.intake import Intake
from kutna.core.lineage import Lineage, Stage, label_of, lineage_of
from kutna.core.pipeline import Pipeline, Transform, transforms_of
from kutna.core.process import Step
from kutna.core.raw import ids_of
from kutna.core.result import Result
from kutna.core.state import State, Stored
from kutna.core.streaming.parts import each_part
from kutna.core.streaming.streamed import Streamed
from kutna.core.table import Table

# The settings of `read` that say what values mean, and so hold for new files too.
_LASTING_READ_SETTINGS = ("missing", "day_first", "decimal", "merge_spellings")


@dataclass(frozen=True)
class Fit(Stored):
    """Everything that `apply` needs, which is also what a model file holds.

    `seen` lists the ids of the rows that any step learned from, as runs: each row of it is a first and a last id.
    """

    pipeline: Pipeline
    intake: Intake
    features: tuple[str, ...]
    seen: Ints
    reading: dict[str, Any]

    def count_seen(self, table: Table) -> int:
        seen = self.seen

        def count(part: Table) -> int:
            ids = ids_of(part)
            run = np.searchsorted(seen[:, 0], ids, side="right") - 1
            return int(np.count_nonzero(ids[run >= 0] <= seen[run[run >= 0], 1]))

        return sum(each_part(table, count))


@dataclass(frozen=True, eq=False)
class _Trained:
    """A state beside its training rows. What only `apply` needs is worked out on first use, never in a fold."""

    training: Table
    stage: Stage

    @cached_property
    def pipeline(self) -> Pipeline:
        steps = transforms_of(lineage_of(self.training).stages, label_of(self.training))
        return Pipeline(steps, Transform.of(self.stage))

    @cached_property
    def fit(self) -> Fit:
        lineage, label = lineage_of(self.training), label_of(self.training)
        rows = lineage.anchor.real_raw_rows()
        state = self.pipeline.state
        # A table that guided the fit, such as tune's validation rows, has been seen too.
        guides = [side for side in self.stage.sides if isinstance(side, Table)]
        seen = np.concatenate([runs for table in (lineage.anchor, *guides) for runs in _runs_in(table)])
        identifiers = [self.training.columns[name].origin for name in state.identifiers()]
        return Fit(
            self.pipeline,
            Intake.of(rows, state.needs(self.training), label.roots if label else (), identifiers),
            tuple(state.reads(self.training)),
            _joined(seen),
            {name: value for name, value in lineage.first.settings.items() if name in _LASTING_READ_SETTINGS},
        )


def _runs_in(table: Table) -> Iterable[Ints]:
    def runs(part: Table) -> Ints:
        ids = np.sort(ids_of(part))
        return np.column_stack([ids[np.diff(ids, prepend=-2) > 1], ids[np.diff(ids, append=2**63 - 1) > 1]])

    if isinstance(table, Streamed) and table.raw is not None and len(table) == len(table.raw.table):
        return [table.raw.ids_at(np.array([0, len(table) - 1]))[np.newaxis]]
    return each_part(table, runs)


def _joined(runs: Ints) -> Ints:
    """Runs in order, with those that touch as one."""
    runs = runs[np.argsort(runs[:, 0], kind="stable")]
    reach = np.maximum.accumulate(runs[:, 1])
    apart = runs[1:, 0] > reach[:-1] + 1
    return np.column_stack([runs[np.append(True, apart), 0], reach[np.append(apart, True)]]) if len(runs) else runs


class Model(Result):
    """A result that `apply` can use. It carries the fitted steps above it, so it takes raw rows."""

    def __init__(
        self, lineage: Lineage | None, source: Callable[[], _Trained | Fit], training: Callable[[], Table] | None = None
    ) -> None:
        super().__init__()
        self.lineage = lineage
        self._source = cache(source)
        self._training = training and cache(training)

    @classmethod
    def trained(cls, training: Table, stage: Stage) -> Model:
        trained = _Trained(training, stage)
        return cls(lineage_of(training).then(stage, training), lambda: trained, lambda: training)

    @classmethod
    def loaded(cls, fit: Fit) -> Model:
        return cls(None, lambda: fit)

    @classmethod
    def deferred(cls, lineage: Lineage, train: Callable[[], Model], prepare: Callable[[], Table]) -> Model:
        """A model that is fitted only if something uses its state: `tune` and `cross_validate` only replay it."""
        return cls(lineage, lambda: train()._source(), prepare)

    @property
    def pipeline(self) -> Pipeline:
        return self._source().pipeline

    @property
    def state(self) -> State:
        """What the learner itself fitted."""
        return self.pipeline.state

    @property
    def fit(self) -> Fit:
        source = self._source()
        return source if isinstance(source, Fit) else source.fit

    def training_rows(self) -> Table:
        """The prepared table that the learner was given."""
        if self._training is None:
            raise KutnaError(
                "A model read from a file has no training rows, so it cannot be trained again. "
                "Use the process that made it, or score it on new rows with apply and performance."
            )
        return self._training()

    def relearn(self, training: Table, **changes: Any) -> State:
        """Fit the learner alone on other prepared rows, with some settings changed."""
        from kutna.core.variants import on_rows

        stage = lineage_of(self).stages[-1]
        inputs = stage.inputs_with(training) if stage.inputs[0] is None else on_rows(stage, training)
        state: State = stage.step.operator.call(inputs, {**stage.step.settings, **changes})
        return state

    @cached_property
    def _content(self) -> Result:
        return self.state.summarise(None if self.lineage is None else self.training_rows())

    def _with_step(self, step: Step) -> Self:
        model = super()._with_step(step)
        model.lineage = self.lineage and self.lineage.with_step(step)
        return model

"""`Trial`: the one way that validation trains on some rows and tests on others."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, reduce
from typing import Generic, TypeVar, cast

import numpy as np
import polars as pl

from kutna.core import replay
from kutna.core.arrays import Array, Ints, Mask
from kutna.core.columns import SINGLE_ROLES, Column
from kutna.core.kinds import Kind
from kutna.core.lineage import Part, Stage, label_of, lineage_of
from kutna.core.model import Model
from kutna.core.pipeline import run_all, transforms_of
from kutna.core.raw import ids_of
from kutna.core.soundness import require_sound, require_sound_members
from kutna.core.streaming.parts import change_parts, is_streamed, map_parts
from kutna.core.table import Table

V = TypeVar("V", Table, Model)


class Trial(Generic[V]):
    """A table's or a model's steps, ready to be refitted on any part of the anchor's rows.

    Folds are drawn on `rows`: each row of the anchor once, with its true label, group, order and weight. The methods
    take indices into it.
    """

    def __init__(self, value: V, at: int | None = None) -> None:
        """`at` puts the anchor no lower than the table after that many stages."""
        prepared = value.training_rows() if isinstance(value, Model) else value
        require_sound(prepared)
        if isinstance(value, Model):
            require_sound_members(value)
        self.value: V = value
        self._label: Column | None = label_of(prepared)
        lineage = lineage_of(value)
        reruns: list[int] = [index for index, stage in enumerate(lineage.stages) if stage.must_rerun(self._label)]
        self._lineage = replay.anchored(lineage, min([*reruns, lineage.settled if at is None else at]))
        anchor = self._lineage.anchor
        resampled = any(stage.kind is Kind.TRAINING_ONLY for stage in lineage.stages[: lineage.settled])
        if (resampled or lineage.parts) and not is_streamed(anchor):  # No step that streams makes copies.
            anchor = anchor.where(anchor.positions.is_first_distinct() & anchor.positions.is_not_null())
        self.anchor = anchor
        self.with_roles = self._roles_of(prepared)
        self.rows = anchor if self.with_roles is _unchanged else map_parts(anchor, self.with_roles)

    def of(self, variant: V) -> Trial[V]:
        """The same rows, for a value whose steps differ only in settings below the anchor."""
        trial = copy.copy(self)
        trial.value, trial._lineage = variant, replace(self._lineage, stages=lineage_of(variant).stages)
        return trial

    def unfitted(self: Trial[Model]) -> Trial[Model]:
        """Without the fitted learner, which no refit reads, and which can be far larger than its rows."""
        *above, last = self._lineage.stages
        if last.step.freeze:
            return self
        return self.of(replay.deferred(replace(self._lineage, stages=(*above, replace(last, state=None))), {}))

    @property
    def settled(self) -> int:
        """How many stages lie above the anchor."""
        return self._lineage.settled

    @property
    def ids(self) -> Ints:
        """Each row's id. Rows that share one are copies, or duplicates that a later step drops, and share a fold."""
        ids = ids_of(self.anchor)
        below = self._lineage.stages[self.settled :]
        for index, stage in enumerate(below):
            if stage.step.operator.twins is not None:
                rows = run_all(transforms_of(below[:index]), self.anchor)
                ids = _united(ids, rows.frame[stage.step.operator.twins(rows, stage.step.settings)])
        return ids

    @property
    def filtered_above(self) -> int:
        """How many rows the filters above the anchor left out."""
        not_drawn = self._lineage.drawn.left_out if self._lineage.drawn else 0
        if not any(stage.kind is Kind.FILTER for stage in self._lineage.stages[: self._lineage.settled]):
            return not_drawn
        unfiltered = replay.anchored(self._lineage, 0).anchor
        rows = len(unfiltered) if is_streamed(unfiltered) else unfiltered.positions.drop_nulls().n_unique()
        return rows - len(self.anchor) + not_drawn

    def part(self, indices: Ints, like: Part | None = None) -> Part:
        """These rows and no others; an index may repeat. A part `like` another is a held-out part of the same split."""
        counts = np.bincount(self.anchor.positions.to_numpy()[indices], minlength=len(self._lineage.raw.table))
        return self.part_of(counts, self._among, like)

    def part_of(self, counts: Array, among: Mask, like: Part | None = None) -> Part:
        """`part`, given how often each raw row takes part, and which of them the anchor has."""
        after = tuple(stage.step.identity for stage in self._lineage.stages[: self._lineage.settled])
        part = Part(self._lineage.raw, counts, among, after)
        return part if like is None else replace(part, draw=like.draw, synthetic=False)

    def refit(self, part: Part, cache: replay.Cache | None = None) -> V:
        """The value as its steps make it from the rows of `part` alone."""
        cache = {} if cache is None else cache
        value = replay.refit(replay.within(self._lineage, part, cache), cache)
        return cast(V, value)

    def hold_out(self, part: Part, fitted: Table) -> Table:
        """The rows of `part`, prepared by the steps that were fitted for the table `fitted`."""
        lineage = replay.within(self._lineage, part, {})
        stages = lineage_of(fitted).stages
        follow = self._follower(stages[lineage.settled :])
        table = change_parts(lineage.anchor, lambda rows: (follow(rows), 0))[0]
        table = table.keep(table.columns)
        table.lineage = replace(lineage, stages=stages)
        return table

    def score(self, model: Model, indices: Ints) -> tuple[Ints, Table]:
        """Of these held-out rows, the ones that the filters keep, and the refitted model's output for them."""
        kept, output = self.scorer(model)(self.anchor.take(indices))
        return indices if kept is None else indices[kept.to_numpy()], output

    def scorer(self, model: Model) -> Callable[[Table], tuple[pl.Series | None, Table]]:
        """`score` for any rows of the anchor. It says which ones it keeps, or `None` if there is no filter."""
        below = lineage_of(model).stages[self._lineage.settled : -1]
        filters = [index for index, stage in enumerate(below) if self._limits_population(stage)]
        follow = self._follower(below[: filters[-1] + 1]) if filters else None
        done, pipeline = len(transforms_of(self._lineage.stages[: self._lineage.settled])), model.pipeline

        def score(rows: Table) -> tuple[pl.Series | None, Table]:
            kept = None if follow is None else rows.positions.is_in(follow(rows).positions.implode())
            rows = rows if kept is None else rows.where(kept)
            if any(step.spares for step in pipeline.steps[:done]):
                return kept, pipeline.finish(pipeline.prepare(rows.raw_rows()))
            return kept, pipeline.finish(run_all(pipeline.steps[done:], rows))

        return score

    @cached_property
    def _among(self) -> Mask:
        return np.bincount(self.anchor.positions.to_numpy(), minlength=len(self._lineage.raw.table)) > 0

    def _follower(self, stages: tuple[Stage, ...]) -> Callable[[Table], Table]:
        """What these stages do to held-out rows. It holds no table, so it can be sent wherever the rows are."""
        steps: list[Callable[[Table], Table]] = []
        for stage in stages:
            if self._limits_population(stage) or stage.kind is Kind.MAP:
                steps.append(stage.repeat)
            elif stage.state is not None:
                steps.append(stage.state.transform)
        return lambda rows: reduce(lambda table, step: step(table), steps, rows)

    def _limits_population(self, stage: Stage) -> bool:
        if stage.kind is Kind.FILTER:
            return stage.step.freeze or not stage.is_training_only(self._label)
        return stage.kind is Kind.LEARNED and not stage.learns  # An inner join to another source.

    def _roles_of(self, prepared: Table) -> Callable[[Table], Table]:
        """Gives rows of the anchor the roles, and the true label, that they have by the end of the steps."""
        special = [name for name, column in prepared.columns.items() if column.role in SINGLE_ROLES]
        steps = transforms_of(lineage_of(prepared).stages, self._label)
        unchanged = all(prepared.columns[name] == self.anchor.columns.get(name) for name in special)
        if unchanged and not any(step.spares for step in steps):
            return _unchanged
        roles = {name: prepared.columns[name].role for name in special}
        return lambda rows: rows.beside(run_all(steps, rows.raw_rows()), special).with_roles(roles)


def _unchanged(rows: Table) -> Table:
    return rows


def _united(ids: Ints, keys: pl.DataFrame) -> Ints:
    """One id for all rows that are linked by equal ids or equal keys."""
    rows = pl.DataFrame({"id": ids, "key": keys.hash_rows(), "least": ids})
    while not (
        merged := rows.with_columns(pl.min("least").over("key")).with_columns(pl.min("least").over("id"))
    ).equals(rows):
        rows = merged
    return rows["least"].to_numpy()

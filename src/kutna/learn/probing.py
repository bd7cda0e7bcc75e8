"""Asking a model what it would predict if some raw values were other than they are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.columns import CATEGORICAL
from kutna.core.members import predictor_of
from kutna.core.model import Model
from kutna.core.predictor import PREDICTION, confidence_name
from kutna.core.raw import Raw
from kutna.core.table import Table
from kutna.validate.predictions import Predictions

_CURVE_POINTS = 20
_CURVE_LEVELS = 12


@dataclass(frozen=True)
class Probe:
    """A fitted model, and raw rows that it takes as they are."""

    model: Model
    rows: Table
    # The rows so many times over, which every column's shuffle starts from.
    _repeated: dict[int, Table] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        """The raw columns that the model reads."""
        return [column.name for column in self.model.fit.intake.columns if column.needed]

    def scored(self, rows: Ints, swaps: Mapping[str, Ints]) -> Table:
        """The model's output for these rows, where each column in `swaps` takes its values from other rows."""
        return self._scored(self.rows.take(rows), swaps)

    def _scored(self, rows: Table, swaps: Mapping[str, Ints]) -> Table:
        changed = rows.with_columns({name: self.rows[name].gather(own) for name, own in swaps.items()})
        return self.model.pipeline.finish(self.model.pipeline.prepare(Raw(changed).table))

    def shuffled(self, name: str | None, repeats: int, seed: int) -> Predictions:
        """Predictions with one column's values dealt out at random, `repeats` times over."""
        random, size = np.random.default_rng(seed), len(self.rows)
        swaps = {name: np.concatenate([random.permutation(size) for _ in range(repeats)])} if name else {}
        if repeats not in self._repeated:
            self._repeated[repeats] = self.rows.take(np.tile(np.arange(size), repeats))
        scored = self._scored(self._repeated[repeats], swaps)
        label = scored[scored.label()]
        return Predictions.of(scored.where(label.is_not_null()) if label.has_nulls() else scored)

    def effect(self, name: str, classes: Sequence[str]) -> tuple[pl.Series, Floats]:
        """Typical values of a column, and the mean output if every row had each: values by classes."""
        known = self.rows[name].alias("value").to_frame().with_row_index().drop_nulls()
        if self.rows.columns[name].type in CATEGORICAL:
            tally = known.group_by("value").agg(pl.col("index").first(), pl.len()).sort("len", "index")
            points = tally.tail(_CURVE_LEVELS).sort("value")
        else:
            places = np.linspace(0.02, 0.98, _CURVE_POINTS) * (len(known) - 1)
            points = known.sort("value")[places.round().astype(int)].unique("value", maintain_order=True)
        donors, size = points["index"].to_numpy(), len(self.rows)
        scored = self.scored(np.tile(np.arange(size), len(donors)), {name: donors.repeat(size)})
        outputs = _outputs(scored, classes).reshape(len(donors), size, -1)
        return points["value"], np.average(outputs, axis=1, weights=self.rows.weights())

    def reasons(self, row: int, others: Ints, seed: int) -> tuple[str | None, float, Floats]:
        """The predicted class, the mean output for `others`, and each column's part in the row's distance from that.

        The parts are Shapley values, estimated by turning each other row into this one, a column at a time.
        """
        names, random = self.columns, np.random.default_rng(seed)
        own = self.scored(np.array([row]), {})
        picked = str(own[PREDICTION].cast(pl.String)[0]) if predictor_of(self.model).target.classes else None
        turns = np.array([random.permutation(len(names)) for _ in others])
        steps = np.arange(len(names) + 1)
        swaps = {n: np.where(turns[:, [i]] < steps, row, others[:, None]).ravel() for i, n in enumerate(names)}
        outputs = _outputs(self.scored(others.repeat(len(steps)), swaps), [] if picked is None else [picked])
        paths = outputs.reshape(len(others), len(steps))
        return picked, float(paths[:, 0].mean()), np.take_along_axis(np.diff(paths), turns, axis=1).mean(axis=0)


def _outputs(scored: Table, classes: Sequence[str]) -> Floats:
    names = [confidence_name(level) for level in classes] or [PREDICTION]
    return np.column_stack([scored[name].to_numpy() for name in names])

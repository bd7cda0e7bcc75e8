"""Refitting models on folds, and gathering their predictions for the held-out rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np
import polars as pl

from kutna.core import progress
from kutna.core.arrays import Ints, Mask
from kutna.core.errors import KutnaError
from kutna.core.lineage import lineage_of
from kutna.core.members import predictor_of
from kutna.core.memory import budget
from kutna.core.model import Model
from kutna.core.parallel import blocks, parallel_map, spread, workers
from kutna.core.predictor import PREDICTION, making_room
from kutna.core.replay import Cache
from kutna.core.table import Table
from kutna.core.trial import Trial
from kutna.validate.folds import Fold, Sampling, Units
from kutna.validate.predictions import Predictions, stretches_of_time

Metric = Literal["accuracy", "auc", "f1", "kappa", "log_loss", "precision", "recall", "rmse", "mae", "r2"]
LOSSES = ("log_loss", "rmse", "mae")
# A fold holds about this many copies of the table at once: its rows, their prepared form and the learner's arrays.
_COPIES_A_FOLD = 4
_OUTPUT_ROLES = ("prediction", "confidence")


@dataclass(frozen=True)
class HeldOut:
    """One model's output on each fold's test rows. `indices` says which of the trial's rows those are."""

    trial: Trial[Model]
    units: Units
    indices: Sequence[Ints]
    outputs: Sequence[pl.DataFrame]

    @cached_property
    def tested(self) -> Ints:
        return np.concatenate(self.indices)

    @cached_property
    def fold_of_row(self) -> Ints:
        return np.repeat(np.arange(len(self.indices)), [len(kept) for kept in self.indices])

    @cached_property
    def predictions(self) -> Predictions:
        rows = self.trial.rows
        essential = [name for name, role in rows.roles.items() if role in ("label", "weight")]
        stretches = None if self.units.group else stretches_of_time(rows)
        units = self.units.of_row if stretches is None else stretches
        return Predictions.of(self.beside(rows.keep(essential)), units[self.tested])

    def beside(self, rows: Table) -> Table:
        """The tested rows with their folds and predictions."""
        return with_output(rows.take(self.tested), self.fold_of_row, self.outputs)

    def by_fold(self) -> dict[int, Predictions]:
        return self.predictions.by_fold(self.fold_of_row)

    def outcome(self, folds: Sequence[Fold]) -> Tested:
        rows = self.trial.rows
        label = rows[rows.label()]
        due, scored = np.zeros((2, len(rows)), bool)
        due[np.concatenate([fold.test for fold in folds])] = scored[self.tested] = True
        dropped = int((due & label.is_not_null().to_numpy() & ~scored).sum())
        table, tally = self.beside(rows), label.to_frame("class").with_columns(count=1)
        return Tested(
            self.trial, self.units, self.predictions, self.by_fold(), table, int(scored.sum()), dropped, tally
        )


@dataclass(frozen=True)
class Tested:
    """What a validation found, in memory or on a stream."""

    trial: Trial[Model]
    units: Units
    predictions: Predictions
    by_fold: dict[int, Predictions]
    table: Table
    # How many different rows were scored, and how many the filters below the anchor dropped.
    scored: int
    dropped: int
    # The trial's rows by label, as `class` and `count`. A class may be listed more than once.
    tally: pl.DataFrame


def output_of(made: Table) -> pl.DataFrame:
    return pl.DataFrame([made[name] for name, role in made.roles.items() if role in _OUTPUT_ROLES])


def with_output(rows: Table, fold_of_row: Ints, outputs: Sequence[pl.DataFrame]) -> Table:
    # A fold that never met a class gives it no confidence.
    output = pl.concat(outputs, how="diagonal_relaxed").with_columns(pl.exclude(PREDICTION).fill_null(0.0))
    rows = making_room(rows.drop(name for name, role in rows.roles.items() if role in _OUTPUT_ROLES), output.columns)
    rows = rows.with_columns({rows.free_name("fold"): pl.Series(fold_of_row + 1)}, role="meta")
    return rows.with_columns(output.to_dict(), role="confidence").with_roles({PREDICTION: "prediction"})


class Contest:
    """Models that are tried on the same folds. In each fold, the steps that they share are fitted once.

    `like` stands in for them all in the checks, when they are its variants and have not been fitted.
    """

    def __init__(self, models: Sequence[Model], like: Model | None = None) -> None:
        trials = [Trial(model) for model in ([like] if like else models)]
        shared = min(_shared_stages(models), *(trial.settled for trial in trials))
        trials = [trial if trial.settled == shared else Trial(trial.value, shared) for trial in trials]
        self.trials = [trials[0].of(model) for model in models] if like else trials
        self.rows = trials[0].rows
        self.labelled = self.rows[self.rows.label()].is_not_null().to_numpy()
        self.units = Units(self.rows, trials[0].ids)

    def folds(self, folds: int, seed: int, sampling: Sampling = "stratified", repeats: int = 1) -> list[Fold]:
        return self.units.repeated_folds(folds, sampling, seed, repeats)

    def run(self, folds: Sequence[Fold], title: str = "Validating") -> list[HeldOut]:
        size = max(1, _COPIES_A_FOLD * int(self.trials[0].anchor.frame.estimated_size()))
        at_once, cluster = max(1, budget() // size), workers()
        # A cluster may have more threads than there are folds, and then shares out the models of each.
        shares = -(-2 * cluster.threads // len(folds)) if cluster else 1
        tasks = list(product(folds, blocks(len(self.trials), -(-len(self.trials) // shares))))
        trials, labelled = [trial.unfitted() if cluster else trial for trial in self.trials], self.labelled
        with progress.task(title, len(tasks)) as advance:
            tried = spread(lambda task: _try_fold(trials[task[1]], task[0], labelled, at_once), tasks, advance, at_once)
        outcomes = [outcome for share in tried for outcome in share]
        return [
            HeldOut(trial, self.units, *zip(*outcomes[index :: len(self.trials)], strict=True))
            for index, trial in enumerate(self.trials)
        ]


def _try_fold(
    trials: Sequence[Trial[Model]], fold: Fold, labelled: Mask, at_once: int
) -> list[tuple[Ints, pl.DataFrame]]:
    """For each model: the test rows that it scored, and its output for them."""
    part, test = trials[0].part(fold.training(len(labelled))), fold.test[labelled[fold.test]]
    cache: Cache = {}

    def try_model(trial: Trial[Model]) -> tuple[Ints, pl.DataFrame]:
        fitted = trial.refit(part, cache)
        predictor_of(fitted)
        kept, output = trial.score(fitted, test)
        # Prepared tables may serve the next model; fitted learners would only fill the memory.
        for key in [key for key, value in list(cache.items()) if value is fitted]:
            del cache[key]
        return kept, output_of(output)

    return parallel_map(try_model, trials, at_once)


def _shared_stages(models: Sequence[Model]) -> int:
    """How many stages above their anchors all the models have in common."""
    lineages = [lineage_of(model) for model in models]
    shared = 0
    for stages in zip(*(lineage.stages[: lineage.settled] for lineage in lineages), strict=False):
        if len({stage.step.identity for stage in stages}) > 1:
            break
        shared += 1
    return shared


def choose_metric(metric: Metric | None, predictions: Predictions) -> str:
    """The metric itself, or by default accuracy for classes and RMSE for a number."""
    if metric is not None and bool(predictions.classes) == (metric in ("rmse", "mae", "r2")):
        fits = "accuracy, auc, f1 or log_loss" if predictions.classes else "rmse, mae or r2"
        raise KutnaError(f"The metric {metric} does not suit the label {predictions.label!r}. Use {fits}.")
    return metric or ("accuracy" if predictions.classes else "rmse")


def merit(metric: str, value: float | None) -> float:
    """A score on a scale where more is better, and undefined is worst."""
    return -np.inf if value is None else -value if metric in LOSSES else value


def spoken(metric: str) -> str:
    """A metric's name in a sentence."""
    return {"auc": "AUC", "f1": "F1", "log_loss": "log loss", "rmse": "RMSE", "mae": "MAE", "r2": "R²"}.get(
        metric, metric
    )

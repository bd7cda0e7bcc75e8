"""Validating a model of a streamed table: one fold after another, each in a few passes over the parts."""

from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np
import polars as pl

from kutna.core import progress
from kutna.core.columns import NUMERIC, levels_of
from kutna.core.members import predictor_of
from kutna.core.model import Model
from kutna.core.streaming.parts import added, change_parts
from kutna.core.streaming.passes import glimpse
from kutna.core.streaming.streamed import Streamed
from kutna.core.table import Table
from kutna.core.trial import Trial
from kutna.validate import drawing
from kutna.validate.drawing import Drawing
from kutna.validate.folds import Fold, Sampling, Units
from kutna.validate.held_out import Tested, output_of, with_output
from kutna.validate.predictions import Predictions, classes_in, for_scoring, stretches_of_time
from kutna.validate.totals import Summing, Sums

# Gives those of some held-out rows that the filters keep, with their roles, and the model's output for them.
Scorer = Callable[[Table], tuple[Table, pl.DataFrame]]


def try_streamed(model: Model, sampling: Sampling, draw: Callable[[Units], list[Fold]], repeats: int = 1) -> Tested:
    trial = Trial(model)
    label, drawn = trial.rows.label(), Drawing(trial, sampling)
    labelled, folds = drawn.rows[label].is_not_null().to_numpy(), draw(drawn.units)
    tests = [fold.test[labelled[fold.test]] for fold in folds]
    fitted = []
    with progress.task("Validating", len(folds)) as advance:
        for fold, test in zip(folds, tests, strict=True):
            train, held_out = drawn.parts(fold.training(len(labelled)), test)
            fitted.append((held_out.narrow(trial.anchor), _scorer(trial, trial.refit(train))))
            advance()

    blank = pl.concat([score(glimpse(trial.anchor))[1].clear() for _, score in fitted], how="diagonal_relaxed")
    steps = [partial(_scored, score, blank, number) for number, (_, score) in enumerate(fitted)]
    summing = None
    if not drawn.is_exact or repeats * len(labelled) > drawing.EXACT_ROWS:
        assert isinstance(trial.rows, Streamed)
        is_number = trial.rows.columns[label].type in NUMERIC
        classes = () if is_number else classes_in(steps[0](glimpse(trial.anchor)), levels_of(drawn.rows[label]))
        summing = Summing.of(trial.rows, classes)
    outcomes = [
        change_parts(rows, partial(_summed, step, summing)) for (rows, _), step in zip(fitted, steps, strict=True)
    ]
    tables = [table for table, _ in outcomes if isinstance(table, Streamed)]
    table = Streamed.end_to_end(tables)
    if summing is None:
        predictions, by_fold = _exactly(table, tables, drawn)
    else:
        predictions = summing.totals(reduce(added, (sums for _, sums in outcomes)), tables)
        by_fold = {number: summing.totals(sums) for number, (_, sums) in enumerate(outcomes) if sums.arrays}

    once = len(folds) // repeats
    due, scored = sum(int(drawn.sizes[test].sum()) for test in tests[:once]), sum(map(len, tables[:once]))
    tally = pl.DataFrame({"class": drawn.rows[label], "count": drawn.sizes})
    return Tested(trial, drawn.units, predictions, by_fold, table, scored, due - scored, tally)


def _scorer(trial: Trial[Model], fitted: Model) -> Scorer:
    predictor_of(fitted)
    score, with_roles = trial.scorer(fitted), trial.with_roles

    def scorer(rows: Table) -> tuple[Table, pl.DataFrame]:
        kept, output = score(rows)
        return with_roles(rows if kept is None else rows.where(kept)), output_of(output)

    return scorer


def _scored(score: Scorer, blank: pl.DataFrame, fold: int, part: Table) -> Table:
    rows, output = score(part)
    return with_output(rows, np.full(len(rows), fold), [blank, output])


def _summed(step: Callable[[Table], Table], summing: Summing | None, part: Table) -> tuple[Table, Sums]:
    scored = step(part)
    return scored, summing.sums(scored) if summing else Sums()


def _exactly(table: Streamed, folds: Sequence[Table], drawn: Drawing) -> tuple[Predictions, dict[int, Predictions]]:
    scored = table.map(for_scoring).collected()
    stretches = None if drawn.units.group else stretches_of_time(drawn.rows)
    tested = np.searchsorted(drawn.rows.positions.to_numpy(), scored.positions.to_numpy())
    predictions = Predictions.of(scored, (drawn.units.of_row if stretches is None else stretches)[tested])
    return predictions, predictions.by_fold(np.repeat(np.arange(len(folds)), list(map(len, folds))))

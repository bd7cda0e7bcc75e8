"""`cross_validate`: a model's score on rows that none of its steps has seen."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import polars as pl
from annotated_types import Ge

from kutna.core import progress
from kutna.core.arrays import Ints
from kutna.core.columns import NUMERIC
from kutna.core.errors import KutnaError
from kutna.core.memory import budget
from kutna.core.model import Model
from kutna.core.operator import result_operator
from kutna.core.parallel import parallel_map
from kutna.core.predictor import PREDICTION, Predictor
from kutna.core.settings import Count, Seed, Value
from kutna.core.soundness import frozen_note
from kutna.core.table import Table
from kutna.core.trial import Trial
from kutna.core.words import count, number, quoted
from kutna.validate.folds import Fold, Sampling, Units
from kutna.validate.performance import Score, summarise
from kutna.validate.predictions import Predictions

# A fold holds about this many copies of the table at once: its rows, their prepared form and the learner's arrays.
_COPIES_A_FOLD = 4
_OUTPUT_ROLES = ("prediction", "confidence")


@result_operator
def cross_validate(
    model: Model,
    folds: Annotated[int, Ge(2)] = 10,
    *,
    repeats: Count = 1,
    sampling: Sampling = "stratified",
    positive: Value | None = None,
    seed: Seed = 0,
) -> Score:
    """Score a model on rows that it has not seen, refitting every learned step above it inside each fold.

    Metrics are taken over all the held-out predictions together, and each fold's own are listed too. A `group` column
    keeps each group in one fold, and an `order` column makes the folds run forward in time. Rows with no label are not
    scored. Weights scale each row's part in the metrics.

    Args:
        model: A model, with the steps that made it.
        folds: How many parts the rows are cut into. Each is held out once.
        repeats: How many times to draw the folds afresh.
        sampling: `stratified` gives each fold the same class shares, `shuffled` draws at random, and `linear` cuts the
            rows as they stand.
        positive: The class that precision, recall and AUC are about. By default, the rarer of two.
        seed: Fixes the random draw.

    Examples:
        >>> score = kt.cross_validate(kt.baseline(kt.read("sample:iris")), folds=5)
        >>> round(score.metrics["accuracy"], 3), score.metrics["rows"]
        (0.333, 150)
    """
    trial = Trial(model)
    units = Units(trial)
    drawn = [fold for repeat in range(repeats) for fold in units.folds(folds, sampling, (seed, repeat))]
    notes = [*units.notes, *_rare_classes(trial.rows, folds)]
    return score_folds(trial, units, drawn, positive, notes)


def score_folds(
    trial: Trial[Model], units: Units, folds: Sequence[Fold], positive: Value | None, notes: Sequence[str]
) -> Score:
    """Refit on each fold's training rows, predict its test rows, and score all the predictions."""
    rows, label = trial.rows, trial.rows.label()
    labelled = rows[label].is_not_null().to_numpy()
    with progress.task("Validating", len(folds)) as advance:

        def run(fold: Fold) -> tuple[Ints, pl.DataFrame]:
            fitted = trial.refit(trial.part(fold.train))
            if not isinstance(fitted.state, Predictor):
                raise KutnaError("This model does not predict a label, so it cannot be scored against one.")
            kept, output = trial.score(fitted, fold.test[labelled[fold.test]])
            advance()
            return kept, output.frame[[name for name, role in output.roles.items() if role in _OUTPUT_ROLES]]

        at_once = max(1, budget() // max(1, _COPIES_A_FOLD * int(trial.anchor.frame.estimated_size())))
        indices, outputs = zip(*parallel_map(run, folds, at_once), strict=True)

    tested = np.concatenate(indices)
    fold_of_row = np.repeat(np.arange(len(folds)), [len(kept) for kept in indices])
    scored = _scored_table(rows.take(tested), outputs, fold_of_row)
    predictions = Predictions.of(scored, units.of_row[tested])
    by_fold = _fold_scores(predictions, fold_of_row, predictions.positive(positive))
    spread = _spread(by_fold)
    headline, name = ("accuracy", "accuracy") if predictions.classes else ("rmse", "RMSE")
    if by_fold.height > 1:
        mean, deviation = number(spread[f"{headline}_mean"]), number(spread[f"{headline}_std"], 2)
        notes = [f"Over {by_fold.height} folds, {name} is {mean} with a standard deviation of {deviation}.", *notes]

    distinct = len(np.unique(tested))
    filtered = len(np.unique(np.concatenate([fold.test[labelled[fold.test]] for fold in folds]))) - distinct
    if left_out := trial.filtered_above + filtered:
        notes = [*notes, f"Filters left out {count(left_out, 'row')}, which this score does not cover."]
    if unlabelled := len(rows) - int(labelled.sum()):
        notes = [*notes, f"Left out for lack of a label: {count(unlabelled, 'row')}."]
    noun = "held-out row" if distinct == len(tested) else "held-out prediction"
    further = spread | {"rows": distinct, "folds": by_fold.height, "left_out": left_out}
    return summarise(
        predictions, positive, noun, scored, [*notes, *frozen_note(trial.value)], further, {"Folds": by_fold}
    )


def _scored_table(rows: Table, outputs: Sequence[pl.DataFrame], fold_of_row: Ints) -> Table:
    # A fold that never met a class gives it no confidence.
    output = pl.concat(outputs, how="diagonal_relaxed").with_columns(pl.exclude(PREDICTION).fill_null(0.0))
    rows = rows.drop(name for name, role in rows.roles.items() if role in _OUTPUT_ROLES)
    rows = rows.rename({name: rows.free_name(f"earlier {name}") for name in output.columns if name in rows.columns})
    rows = rows.with_columns({rows.free_name("fold"): pl.Series(fold_of_row + 1)}, role="meta")
    return rows.with_columns(output.to_dict(), role="confidence").with_roles({PREDICTION: "prediction"})


def _fold_scores(predictions: Predictions, fold_of_row: Ints, positive: int | None) -> pl.DataFrame:
    lines = []
    for fold in np.unique(fold_of_row[predictions.weights > 0]).tolist():
        part = predictions.take(slice(*np.searchsorted(fold_of_row, [fold, fold + 1])))
        values = {name: estimate.value for name, estimate in part.estimates(positive).items()}
        lines.append({"fold": fold + 1, "rows": len(part)} | values)
    return pl.DataFrame(lines, schema_overrides=dict.fromkeys(values, pl.Float64))


def _spread(by_fold: pl.DataFrame) -> dict[str, Any]:
    spread: dict[str, Any] = {}
    for scores in by_fold.drop("fold", "rows"):
        spread |= {f"{scores.name}_mean": scores.mean(), f"{scores.name}_std": scores.std()}
    return spread


def _rare_classes(rows: Table, folds: int) -> list[str]:
    label = rows.label()
    if rows.columns[label].type in NUMERIC:
        return []
    tally = rows[label].drop_nulls().cast(pl.String).alias("class").value_counts()
    rare = tally.filter(pl.col("count") < folds)["class"].sort().to_list()
    return [f"There are fewer rows of {quoted(rare)} than folds, so some folds test none."] if rare else []

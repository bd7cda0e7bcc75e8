"""`tune`: the best settings for any of a model's steps."""

import math
import random
from typing import Annotated, Any

import numpy as np
import polars as pl
from annotated_types import MinLen

from kutna.core import progress
from kutna.core.applying import plan
from kutna.core.errors import KutnaError
from kutna.core.members import Member, predictor_of
from kutna.core.model import Model
from kutna.core.operator import model_operator
from kutna.core.parallel import spread
from kutna.core.settings import ADDRESSES, Count, Seed, Value
from kutna.core.table import Table
from kutna.core.variants import variant
from kutna.core.words import cell, count, listed
from kutna.validate.choice import Choice
from kutna.validate.folds import Folds
from kutna.validate.held_out import Contest, Metric, choose_metric, merit
from kutna.validate.predictions import Predictions

MOST_TRIALS = 5000
Option = Value | list[Value] | dict[str, Value] | None
Grid = Annotated[dict[str, Annotated[list[Option], MinLen(1)]], MinLen(1), ADDRESSES]


@model_operator
def tune(
    model: Model,
    validation: Table | None = None,
    *,
    grid: Grid,
    trials: Count | None = None,
    metric: Metric | None = None,
    positive: Value | None = None,
    folds: Folds = 5,
    seed: Seed = 0,
) -> Choice:
    """Try combinations of settings, and refit the model with the best.

    Any step above the model can be tuned, back to the source or the last reshape. All combinations are scored on the
    same folds, and the first wins a tie. `cross_validate(tune(model))` is nested validation, and gives an honest score
    for the whole search. Gaps and weights are treated as the model and `cross_validate` treat them.

    Args:
        model: A model, with the steps that made it.
        validation: Rows to score on instead of cross-validating, such as a split's `validation` part.
        grid: The values to try, by `STEP.SETTING`. A bare setting is one of the model's own.
        trials: Try only this many combinations, drawn at random. By default all are tried, up to 5,000.
        metric: What to judge by. By default, accuracy for classes and RMSE for a number.
        positive: The class that the metric is about. By default, the rarer of two.
        folds: How many folds each combination is scored on.
        seed: Fixes the folds and the random combinations.

    Examples:
        >>> tree = kt.decision_tree(kt.select_features(kt.read("sample:iris"), k=2))
        >>> kt.tune(tree, grid={"select_features.k": [1, 4], "max_depth": [1, 3]}).metrics["best"]["max_depth"]
        3
    """
    combinations = _combinations(grid, trials, seed)
    variants = [variant(model, settings) for settings in combinations]
    if validation is None:
        contest = Contest(variants, like=model)
        outcomes = [held_out.predictions for held_out in contest.run(contest.folds(folds, seed), "Tuning")]
    else:
        rows = model.fit.intake.transform(plan(model, validation).as_given(validation))
        with progress.task("Tuning", len(combinations)) as advance:
            outcomes = spread(lambda settings: _predict(variant(model, settings), rows), combinations, advance)
    name = choose_metric(metric, outcomes[0])
    scores = [each.estimates(each.positive(positive))[name].value for each in outcomes]
    best = int(np.argmax([merit(name, score) for score in scores]))

    words = [listed(f"{key.rpartition('.')[2]} = {_spell(v)}" for key, v in each.items()) for each in combinations]
    frame = pl.DataFrame([_column(key, [each[key] for each in combinations]) for key in grid])
    return Choice.of(
        Member.of(variants[best], model.training_rows()),
        frame.with_columns(pl.Series(name, scores, pl.Float64)),
        words,
        name,
        best,
        f"The best of {count(len(combinations), 'combination')} is {words[best]}.",
        best=combinations[best],
    )


def _combinations(grid: Grid, trials: int | None, seed: int) -> list[dict[str, Any]]:
    total = math.prod(map(len, grid.values()))
    wanted = min(total, trials or total)
    if wanted > MOST_TRIALS:
        raise KutnaError(f"That is {wanted:,} combinations, and the limit is {MOST_TRIALS:,}. Set trials to try some.")
    numbers, draw = set(range(total) if wanted == total else ()), random.Random(seed)
    while len(numbers) < wanted:
        numbers.add(draw.randrange(total))
    combinations = []
    for number in sorted(numbers):
        place, settings = total, {}
        for key, values in grid.items():
            place //= len(values)
            settings[key] = values[number // place % len(values)]
        combinations.append(settings)
    return combinations


def _predict(model: Model, rows: Table) -> Predictions:
    scored = model.pipeline.finish(model.pipeline.prepare(rows))
    return Predictions.of(scored.where(scored[predictor_of(model).target.name].is_not_null()))


def _spell(value: Any) -> str:
    return "none" if value is None else cell(value)


def _column(name: str, values: list[Any]) -> pl.Series:
    plain = all(value is None or type(value) in (int, float) for value in values)
    return pl.Series(name, values if plain else [_spell(value) for value in values], strict=False)

"""`search_features`: the columns that a learner does best with."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import polars as pl

from kutna.core import progress
from kutna.core.errors import KutnaError
from kutna.core.members import Member, as_predictor
from kutna.core.model import Model
from kutna.core.operator import model_operator
from kutna.core.parallel import parallel_map
from kutna.core.pipeline import Pipeline, Transform
from kutna.core.settings import Count, NonNegative, Seed, Value
from kutna.core.table import Table
from kutna.core.trial import Trial
from kutna.core.words import count, listed, quoted
from kutna.validate.choice import Choice
from kutna.validate.folds import Fold, Folds, Units
from kutna.validate.held_out import Metric, choose_metric, merit
from kutna.validate.predictions import Predictions


@model_operator
def search_features(
    model: Model,
    *,
    method: Literal["forward", "backward"] = "forward",
    k: Count | None = None,
    min_gain: NonNegative = 0.0,
    metric: Metric | None = None,
    positive: Value | None = None,
    folds: Folds = 5,
    seed: Seed = 0,
) -> Choice:
    """Add or remove one feature at a time while the cross-validated score improves, and refit the learner on the rest.

    The steps above the learner are fitted once in each fold, and the search is over the columns that they give.
    `cross_validate(search_features(model))` repeats the whole search in each fold, and so gives an honest score. Gaps
    and weights are treated as the model and `cross_validate` treat them.

    Args:
        model: A learner's model, with the steps that made it.
        method: `forward` starts with no feature and adds the best. `backward` starts with all, and removes the one
            that is missed least.
        k: End with at most this many features.
        min_gain: A feature must improve the score by more than this to be worth having.
        metric: What to judge by. By default, accuracy for classes and RMSE for a number.
        positive: The class that the metric is about. By default, the rarer of two.
        folds: How many folds each set of features is scored on.
        seed: Fixes the folds.

    Examples:
        >>> kt.search_features(kt.decision_tree(kt.read("sample:iris")), k=1).metrics["columns"]
        ['petal_width']
    """
    training = model.training_rows()
    if not (features := training.pick()):
        raise KutnaError("The model has no features to search among.")
    predict = _predictor(model, folds, seed)
    first = predict(features[:1] if method == "forward" else features)
    name, code = choose_metric(metric, first), first.positive(positive)

    def score(columns: list[str]) -> float | None:
        return predict(columns).estimates(code)[name].value

    forward, most = method == "forward", k or len(features)
    chosen = [] if forward else features
    trials = [] if forward else [(0, "all", chosen, first.estimates(code)[name].value)]
    best = len(trials) - 1
    with progress.task("Searching features") as advance:
        while len(chosen) < min(most, len(features)) if forward else len(chosen) > 1:
            moves = [feature for feature in features if (feature in chosen) != forward]
            sets = [[feature for feature in features if (feature in chosen) != (feature == move)] for move in moves]
            scores, start = parallel_map(score, sets), len(trials)
            turn = abs(len(sets[0]) - (0 if forward else len(features)))
            trials += [
                (turn, f"{'add' if forward else 'remove'} {m}", c, s)
                for m, c, s in zip(moves, sets, scores, strict=True)
            ]
            leader = start + int(np.argmax([merit(name, value) for value in scores]))
            gain = np.inf if best < 0 else merit(name, trials[leader][3]) - merit(name, trials[best][3])
            if not (gain > min_gain if forward else gain >= -min_gain or len(chosen) > most):
                break
            best, chosen = leader, trials[leader][2]
            advance()

    state = as_predictor(model.relearn(_only(training, chosen)))
    pipeline = Pipeline((), Transform(model.step.operator.name, {}, state))
    schema = {"round": pl.Int64(), "change": pl.String(), "columns": pl.List(pl.String), name: pl.Float64()}
    return Choice.of(
        Member(pipeline, False, tuple(sorted(state.needs(training)))),
        pl.DataFrame(trials, schema, orient="row"),
        [listed(columns, limit=3) for _, _, columns, _ in trials],
        name,
        best,
        f"The search kept {len(chosen):,} of {count(len(features), 'feature')}: {quoted(chosen, limit=10)}.",
        columns=chosen,
    )


def _predictor(model: Model, folds: int, seed: int) -> Callable[[list[str]], Predictions]:
    """A function from features to the held-out predictions of the learner on those alone."""
    trial = Trial(model.training_rows())
    labelled = trial.rows[trial.rows.label()].is_not_null().to_numpy()

    def prepare(fold: Fold) -> tuple[Table, Table]:
        part = trial.part(fold.training(len(labelled)))
        train = trial.refit(part)
        return train, trial.hold_out(trial.part(fold.test[labelled[fold.test]], part), train)

    prepared = parallel_map(prepare, Units(trial.rows, trial.ids).folds(folds, "stratified", (seed, 0)))

    def predict(columns: list[str]) -> Predictions:
        outputs = []
        for train, test in prepared:
            # A fold's own preparation may not have made every column.
            own = [name for name in columns if name in train.columns] or train.pick()[:1]
            scored = model.relearn(_only(train, own)).transform(test)
            outputs.append(scored.drop(scored.pick()).frame)
        joined = Table(pl.concat(outputs, how="diagonal_relaxed"))
        return Predictions.of(joined.with_roles({n: r for n, r in scored.roles.items() if r != "regular"}))

    return predict


def _only(table: Table, features: list[str]) -> Table:
    return table.drop(set(table.pick()) - set(features))

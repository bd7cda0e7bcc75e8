"""Validation operators: a model's score on rows that none of its steps has seen."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np
import polars as pl
from annotated_types import Gt, Lt

from kutna.core.errors import KutnaError
from kutna.core.model import Model
from kutna.core.operator import result_operator
from kutna.core.settings import Count, Seed, Value
from kutna.core.soundness import frozen_note
from kutna.core.streaming.parts import is_streamed
from kutna.core.words import count, number, quoted
from kutna.validate.folds import Fold, Folds, Sampling, Units
from kutna.validate.held_out import Contest, Tested, spoken
from kutna.validate.performance import Score, summarise
from kutna.validate.streamed_folds import try_streamed

_MOST_LEFT_OUT_IN_TURN = 10_000
# A bootstrap sample holds about this share of the distinct rows.
_DRAWN = 0.632


@result_operator
def cross_validate(
    model: Model,
    folds: Folds = 10,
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
    tested = _tried(model, sampling, lambda units: units.repeated_folds(folds, sampling, seed, repeats), repeats)
    return _score(tested, positive, _rare_classes(tested, folds))


@result_operator
def holdout(
    model: Model,
    test_share: Annotated[float, Gt(0), Lt(1)] = 0.25,
    *,
    sampling: Sampling = "stratified",
    positive: Value | None = None,
    seed: Seed = 0,
) -> Score:
    """Refit a model and its steps on part of the rows, and score it on the rest.

    It is quicker than `cross_validate` and less precise, and treats groups, order, gaps and weights in the same way.

    Args:
        model: A model, with the steps that made it.
        test_share: The share of the rows to hold out.
        sampling: `stratified` gives both parts the same class shares, `shuffled` draws at random, and `linear` holds
            out the last rows.
        positive: The class that precision, recall and AUC are about. By default, the rarer of two.
        seed: Fixes the random draw.

    Examples:
        >>> kt.holdout(kt.decision_tree(kt.read("sample:iris")), test_share=0.2).metrics["rows"]
        30
    """
    shares = [1 - test_share, test_share]
    return _score(_tried(model, sampling, lambda units: [Fold(*units.parts(shares, sampling, seed))]), positive)


@result_operator
def leave_one_out(model: Model, *, positive: Value | None = None) -> Score:
    """Hold out each row in turn, refitting the model and its steps on all the others.

    With a `group` column each group is held out in turn. There may be at most 10,000 turns. Rows with no label are not
    scored, and weights scale each row's part in the metrics.

    Args:
        model: A model, with the steps that made it.
        positive: The class that precision, recall and AUC are about. By default, the rarer of two.

    Examples:
        >>> kt.leave_one_out(kt.decision_tree(kt.read("sample:golf"))).metrics["folds"]
        14
    """
    contest = Contest([model])
    contest.units.require_no_order("leaving out one row at a time")
    unit = contest.units.of_row
    turns = np.unique(unit[contest.labelled])
    if not 2 <= len(turns) <= _MOST_LEFT_OUT_IN_TURN:
        raise KutnaError(
            f"This would take {count(len(turns), 'turn')}, and it needs 2 to {_MOST_LEFT_OUT_IN_TURN:,}. "
            "Use cross_validate on a large table."
        )
    drawn = [Fold(None, np.flatnonzero(unit == turn)) for turn in turns]
    return _score(contest.run(drawn)[0].outcome(drawn), positive)


@result_operator
def bootstrap_validate(model: Model, rounds: Count = 50, *, positive: Value | None = None, seed: Seed = 0) -> Score:
    """Refit a model and its steps on rows drawn with replacement, and score it on the rows that were not drawn.

    The metrics are those out-of-bag scores, which are a little pessimistic. `accuracy_632` or `rmse_632` mixes in the
    score on the training rows, as Efron proposed; that flatters a model which memorises. A `group` column makes it draw
    whole groups. Rows with no label are not scored, and weights scale each row's part in the metrics.

    Args:
        model: A model, with the steps that made it.
        rounds: How many samples to draw.
        positive: The class that precision, recall and AUC are about. By default, the rarer of two.
        seed: Fixes the random draws.

    Examples:
        >>> score = kt.bootstrap_validate(kt.baseline(kt.read("sample:iris")))
        >>> 0.62 < score.metrics["drawn_share"] < 0.65
        True
    """
    contest = Contest([model])
    contest.units.require_no_order("the bootstrap")
    unit, size, random = contest.units.of_row, len(contest.units.sizes), np.random.default_rng(seed)
    everyone = np.arange(len(unit))
    draws = (np.bincount(random.integers(size, size=size), minlength=size)[unit] for _ in range(rounds))
    drawn = [Fold(np.repeat(everyone, times), np.flatnonzero(times == 0)) for times in draws]
    held_out, on_training = contest.run(drawn)[0], contest.run([Fold(everyone, everyone)])[0]
    outside, inside = (each.predictions.estimates(None) for each in (held_out, on_training))
    name, power = ("accuracy", 1) if held_out.predictions.classes else ("rmse", 2)
    mixed = (_DRAWN * (outside[name].value or 0) ** power + (1 - _DRAWN) * (inside[name].value or 0) ** power) ** (
        1 / power
    )
    share = 1 - float(np.mean([len(fold.test) for fold in drawn])) / len(unit)
    note = f"Each sample drew about {share:.1%} of the rows. The .632 estimate of {spoken(name)} is {number(mixed)}."
    return _score(held_out.outcome(drawn), positive, [note], {f"{name}_632": mixed, "drawn_share": share}, "samples")


def _tried(model: Model, sampling: Sampling, draw: Callable[[Units], list[Fold]], repeats: int = 1) -> Tested:
    if is_streamed(model.training_rows()):
        return try_streamed(model, sampling, draw, repeats)
    contest = Contest([model])
    drawn = draw(contest.units)
    return contest.run(drawn)[0].outcome(drawn)


def _score(
    tested: Tested,
    positive: Value | None,
    notes: Sequence[str] = (),
    metrics: dict[str, float] | None = None,
    turns: str = "folds",
) -> Score:
    trial, predictions = tested.trial, tested.predictions
    by_fold = _fold_scores(tested, predictions.positive(positive))
    spread = _spread(by_fold)
    notes = [*tested.units.notes, *notes]
    if 1 < by_fold.height < len(predictions):
        name = "accuracy" if predictions.classes else "rmse"
        mean, deviation = number(spread[f"{name}_mean"]), spread[f"{name}_std"]
        deviation = number(deviation if deviation > 1e-12 * spread[f"{name}_mean"] else 0, 2)
        notes.insert(
            0, f"Over {by_fold.height} {turns}, {spoken(name)} is {mean} with a standard deviation of {deviation}."
        )

    if left_out := trial.filtered_above + tested.dropped:
        notes.append(f"Filters left out {count(left_out, 'row')}, which this score does not cover.")
    if unlabelled := int(tested.tally.filter(pl.col("class").is_null())["count"].sum()):
        notes.append(f"Left out for lack of a label: {count(unlabelled, 'row')}.")
    return summarise(
        predictions,
        positive,
        "held-out row" if tested.scored == len(predictions) else "held-out prediction",
        tested.table,
        [*notes, *frozen_note(trial.value)],
        spread | {"rows": tested.scored, "folds": by_fold.height, "left_out": left_out} | (metrics or {}),
        {"Folds": by_fold} if by_fold.height > 1 else {},
    )


def _fold_scores(tested: Tested, positive: int | None) -> pl.DataFrame:
    lines = []
    for fold, part in tested.by_fold.items():
        values = {name: estimate.value for name, estimate in part.estimates(positive).items()}
        lines.append({"fold": fold + 1, "rows": len(part)} | values)
    return pl.DataFrame(lines, schema_overrides=dict.fromkeys(values, pl.Float64))


def _spread(by_fold: pl.DataFrame) -> dict[str, Any]:
    spread: dict[str, Any] = {}
    for scores in by_fold.drop("fold", "rows"):
        spread |= {f"{scores.name}_mean": scores.mean(), f"{scores.name}_std": scores.std()}
    return spread


def _rare_classes(tested: Tested, folds: int) -> list[str]:
    if not tested.predictions.classes:
        return []
    tally = tested.tally.drop_nulls().group_by("class").sum().cast({"class": pl.String})
    rare = tally.filter(pl.col("count") < folds)["class"].sort().to_list()
    return [f"There are fewer rows of {quoted(rare)} than folds, so some folds test none."] if rare else []

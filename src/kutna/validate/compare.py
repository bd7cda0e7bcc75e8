"""`compare` and `best_of`: several models on the same folds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from kutna.charts.intervals import intervals
from kutna.core.members import Member, require_alike
from kutna.core.model import Model
from kutna.core.operator import model_operator, result_operator
from kutna.core.process import names_of
from kutna.core.result import Result
from kutna.core.settings import Count, Seed, Value
from kutna.core.soundness import frozen_note
from kutna.core.words import count, number, p_value, quoted
from kutna.stats.significance import holm, two_sided_t
from kutna.validate.choice import Choice
from kutna.validate.folds import Folds
from kutna.validate.held_out import Contest, HeldOut, Metric, choose_metric, merit, spoken

_ALPHA = 0.05


@result_operator
def compare(
    *models: Model,
    metric: Metric | None = None,
    positive: Value | None = None,
    folds: Folds = 10,
    repeats: Count = 1,
    seed: Seed = 0,
) -> Result:
    """Cross-validate models on the same folds, and test whether each is really worse than the best.

    The test is the paired t-test over folds, with Nadeau and Bengio's correction for their shared training rows. `p`
    is adjusted by Holm's method for the number of models. Only rows that every model scores are compared. Gaps and
    weights are treated as in `cross_validate`.

    Args:
        models: Models of one label from one table, each with its own steps.
        metric: What to judge by. By default, accuracy for classes and RMSE for a number.
        positive: The class that the metric is about. By default, the rarer of two.
        folds: How many parts the rows are cut into.
        repeats: How many times to draw the folds afresh.
        seed: Fixes the random draw.

    Examples:
        >>> iris = kt.read("sample:iris")
        >>> kt.compare(kt.baseline(iris), kt.decision_tree(iris)).metrics["best"]
        'decision_tree'
    """
    frame, name, outcomes = _contest(models, metric, positive, folds, repeats, seed)
    order = np.argsort([-merit(name, score) for score in frame[name]], kind="stable")
    code = outcomes[0].predictions.positive(positive)
    by_fold = np.array([[p.estimates(code)[name].value for p in each.by_fold().values()] for each in outcomes], float)
    p = holm(np.array([_paired_p(by_fold[index] - by_fold[order[0]], folds) for index in order[1:]]))
    frame = frame[order].with_columns(
        difference=pl.col(name) - pl.col(name).first(), p=pl.Series([None, *p], dtype=pl.Float64)
    )

    best, others = frame.row(0, named=True), frame[1:]
    score = "undefined" if best[name] is None else number(best[name])
    scored = count(len(outcomes[0].tested), "held-out prediction")
    findings = [f"{best['model']!r} has the best {spoken(name)}, {score}, over {scored}."]
    for row in others.filter(pl.col("p") <= _ALPHA).head(5).iter_rows(named=True):
        findings.append(f"It beats {row['model']!r} by {number(abs(row['difference'] or 0))} ({p_value(row['p'])}).")
    if tied := others.filter(pl.col("p") > _ALPHA)["model"].to_list():
        findings.append(f"Its lead over {quoted(tied)} could be chance.")
    notes = dict.fromkeys([*outcomes[0].units.notes, *(note for model in models for note in frozen_note(model))])
    drawn = frame.drop_nulls(name)
    return Result(
        frame,
        metrics={"best": best["model"], "metric": name, name: best[name], "tied": tied},
        findings=[*findings, *notes],
        charts=lambda: [
            intervals(
                "The models on the same folds",
                list(drawn["model"]),
                drawn[name, "low", "high"].to_numpy(),
                spoken(name),
            )
        ],
    )


@model_operator
def best_of(
    *models: Model, metric: Metric | None = None, positive: Value | None = None, folds: Folds = 5, seed: Seed = 0
) -> Choice:
    """Pick the model with the best cross-validated score.

    The first wins a tie, so list simpler models first. `cross_validate(best_of(...))` repeats the choice in each fold,
    and so gives an honest score. Gaps and weights are treated as the models and `cross_validate` treat them.

    Args:
        models: Models of one label from one table, each with its own steps.
        metric: What to judge by. By default, accuracy for classes and RMSE for a number.
        positive: The class that the metric is about. By default, the rarer of two.
        folds: How many folds each model is scored on.
        seed: Fixes the folds.

    Examples:
        >>> iris = kt.read("sample:iris")
        >>> kt.best_of(kt.baseline(iris), kt.decision_tree(iris)).metrics["best"]
        'decision_tree'
    """
    frame, name, _ = _contest(models, metric, positive, folds, 1, seed)
    best = int(np.argmax([merit(name, score) for score in frame[name]]))
    names = frame["model"].to_list()
    finding = f"The best of {count(len(models), 'model')} is {names[best]!r}."
    return Choice.of(
        Member.of(models[best], models[0].training_rows()), frame, names, name, best, finding, best=names[best]
    )


def _contest(
    models: Sequence[Model], metric: Metric | None, positive: Value | None, folds: int, repeats: int, seed: int
) -> tuple[pl.DataFrame, str, list[HeldOut]]:
    outcomes = on_same_rows(models, folds, seed, repeats)
    name, lines = choose_metric(metric, outcomes[0].predictions), []
    for title, outcome in zip(names_of([model.step for model in models]), outcomes, strict=True):
        estimates = outcome.predictions.estimates(outcome.predictions.positive(positive))
        low, high = estimates[name].interval(outcome.predictions.units) or (None, None)
        others = {
            key: estimates[key].value
            for key in ("accuracy", "auc", "log_loss", "rmse", "mae", "r2")
            if key in estimates
        }
        lines.append({"model": title, name: estimates[name].value, "low": low, "high": high} | others)
    return pl.DataFrame(lines, schema_overrides=dict.fromkeys(list(lines[0])[1:], pl.Float64)), name, outcomes


def on_same_rows(models: Sequence[Model], folds: int, seed: int, repeats: int = 1) -> list[HeldOut]:
    """Each model's held-out predictions, for the rows that all their filters keep."""
    require_alike(models)
    contest = Contest(models)
    outcomes = contest.run(contest.folds(folds, seed, repeats=repeats), "Comparing")
    common = list(outcomes[0].indices)
    for outcome in outcomes[1:]:
        common = [mine[np.isin(mine, theirs)] for mine, theirs in zip(common, outcome.indices, strict=True)]

    def cut(outcome: HeldOut) -> HeldOut:
        kept = (np.isin(own, rows) for own, rows in zip(outcome.indices, common, strict=True))
        return replace(
            outcome, indices=common, outputs=[o.filter(k) for o, k in zip(outcome.outputs, kept, strict=True)]
        )

    return [cut(outcome) for outcome in outcomes]


def _paired_p(differences: np.ndarray, folds: int) -> float:
    differences = differences[~np.isnan(differences)]
    if len(differences) < 2 or not differences.any():
        return 1.0
    error = np.sqrt((1 / len(differences) + 1 / (folds - 1)) * differences.var(ddof=1))
    return float(two_sided_t(differences.mean() / error, len(differences) - 1)) if error else 0.0

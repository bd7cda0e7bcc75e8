"""Mining with a label: choose a learner on the training rows, score it on the rest, and refit it on all."""

from dataclasses import replace

import numpy as np
import polars as pl

import kutna as kt
from kutna.auto.answer import answer, beats_guessing
from kutna.auto.cleaning import Cleaning, with_words
from kutna.auto.insights import Evidence, insight_sections
from kutna.auto.outcome import Outcome
from kutna.auto.search import BASELINE, TREE, Search, search
from kutna.core import progress
from kutna.core.errors import KutnaError
from kutna.core.predictor import Labelled
from kutna.core.result import Result
from kutna.core.words import cell, count
from kutna.report.sections import Section


def predict_label(cleaning: Cleaning, seconds: float, seed: int) -> Outcome:
    table = cleaning.table
    rows = Labelled.of(table)  # A label that cannot be learned is named before anything is split.
    if not rows.target.classes and np.ptp(rows.y) == 0:
        raise KutnaError(
            f"The label {rows.target.name!r} is always {cell(float(rows.y[0]))}, so there is nothing to predict. "
            "Choose another label."
        )
    parts = kt.split(table, seed=seed).named("parts")
    worded = with_words(replace(cleaning, table=parts.train))
    found = search(worded, seconds, seed)
    learn = found.learners[found.winner]
    with progress.task(f"Testing the {found.winner}"):
        tested, positive = learn(worded).named("tested"), _rarer_of_two(rows)
        scored = kt.apply(tested, parts.test).named("scored")
        score = kt.performance(scored, positive=positive).named("score")
        simple = found.learners[TREE](worded) if TREE in found.comparison.frame["model"] else None
        simple_score = None if simple is None else kt.performance(kt.apply(simple, parts.test), positive=positive)
    with progress.task("Refitting on all rows"):
        model = learn(with_words(Cleaning(table))).named("model")

    useful = found.winner != BASELINE and beats_guessing(score.metrics)
    evidence = Evidence(
        table, parts.train, parts.test, tested, scored, score, simple, simple_score, positive, useful, seed
    )
    with progress.task("Explaining"):
        insights = insight_sections(evidence)
    leaderboard = _leaderboard(found)
    return Outcome(
        f"Predicting {table.label()}",
        [answer(table, score, found.winner if useful else None, []), *insights],
        leaderboard,
        {"task": "regression" if "rmse" in score.metrics else "classification", "model": found.winner}
        | score.metrics
        | {"beats_baseline": useful},
        [score, model],
        model,
        appendix=[Section("The models compared", _comparison(found, leaderboard, len(parts.train), len(parts.test)))],
    )


def _rarer_of_two(rows: Labelled) -> str | None:
    """Judged on all the rows, since a small or late test part may hold the classes in other shares."""
    if len(rows.target.classes) != 2:
        return None
    first, second = np.bincount(rows.y, rows.weights)
    return rows.target.classes[int(second <= first)]


def _leaderboard(found: Search) -> pl.DataFrame:
    frame = found.comparison.frame.drop("low", "high", "difference", "p")
    return frame.with_columns(chosen=pl.when(model=found.winner).then(pl.lit("yes")).otherwise(pl.lit("")))


def _comparison(found: Search, leaderboard: pl.DataFrame, train: int, test: int) -> Result:
    findings = [
        f"Learners were compared by cross-validation within {count(train, 'training row')}, and the simpler one wins "
        f"a tie. The other {count(test, 'row')} played no part in the choice, and gave the score above. The saved "
        "model was then refitted on all the rows.",
        *found.notes,
    ]
    return Result(leaderboard, findings=findings, charts=found.comparison.chart_specs)

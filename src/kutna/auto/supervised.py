"""Mining with a label: choose a learner on the training rows, score it on the rest, and refit it on all."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

import kutna as kt
from kutna.auto.answer import answer, beats_guessing
from kutna.auto.search import BASELINE, TREE, Search, search
from kutna.core import progress
from kutna.core.errors import KutnaError
from kutna.core.model import Model
from kutna.core.predictor import Labelled
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import cell, count, quoted
from kutna.report.sections import Section

# Explaining shuffles each column in turn.
_MOST_EXPLAINED_COLUMNS = 200
_SHOWN_RULES = 8


@dataclass(frozen=True)
class Prediction:
    """`sections` starts with the answer."""

    model: Model
    score: Result
    leaderboard: pl.DataFrame
    metrics: dict[str, Any]
    sections: list[Section]


def predict_label(table: Table, seconds: float, seed: int) -> Prediction:
    rows = Labelled.of(table)  # A label that cannot be learned is named before anything is split.
    if not rows.target.classes and np.ptp(rows.y) == 0:
        raise KutnaError(
            f"The label {rows.target.name!r} is always {cell(float(rows.y[0]))}, so there is nothing to predict. "
            "Choose another label."
        )
    parts = kt.split(table, seed=seed).named("parts")
    found = search(parts.train, seconds, seed)
    learn = found.learners[found.winner]
    with progress.task(f"Testing the {found.winner}"):
        tested = learn(parts.train).named("tested")
        score = kt.performance(kt.apply(tested, parts.test).named("scored"), positive=_rarer_of_two(rows)).named(
            "score"
        )
    with progress.task("Refitting on all rows"):
        model = learn(table).named("model")

    useful = found.winner != BASELINE and beats_guessing(score.metrics)
    leading, explanations = [], []
    if useful and len(table.pick()) <= _MOST_EXPLAINED_COLUMNS:
        with progress.task("Explaining"):
            reliance = kt.explain(tested, parts.test, curves=2, repeats=1, seed=seed)
        if names := reliance.frame.filter(pl.col("importance") > 0)["column"].head(3).to_list():
            leading = [f"It relies most on {quoted(names)}."]
        caution = (
            "Each column was shuffled in the test rows to see how much the model suffers. That is not proof of cause."
        )
        explanations.append(
            Section("What the model relies on", Result(findings=[caution], charts=reliance.chart_specs))
        )
    if useful and TREE in found.comparison.frame["model"]:
        explanations.append(_tree_section(found.learners[TREE](parts.train), found.winner == TREE))

    leaderboard = _leaderboard(found)
    quality = Result(score.frame, findings=[*score.findings, *parts.findings[1:]], charts=score.chart_specs)
    return Prediction(
        model,
        score,
        leaderboard,
        {"task": "regression" if "rmse" in score.metrics else "classification", "model": found.winner}
        | score.metrics
        | {"beats_baseline": useful},
        [
            answer(table, score, found.winner if useful else None, leading),
            *explanations,
            Section("How good it is", quality),
            Section("The models compared", _comparison(found, leaderboard, len(parts.train), len(parts.test))),
        ],
    )


def _rarer_of_two(rows: Labelled) -> str | None:
    """Judged on all the rows, since a small or late test part may hold the classes in other shares."""
    if len(rows.target.classes) != 2:
        return None
    first, second = np.bincount(rows.y, rows.weights)
    return rows.target.classes[int(second <= first)]


def _tree_section(tree: Model, is_winner: bool) -> Section:
    standing = "This tree is the chosen model." if is_winner else "This tree is simpler than the chosen model."
    findings = [f"{standing} {tree.findings[0]} Its figures are those of its training rows."]
    content = Result(
        findings=findings,
        tables={"Its largest rules": tree.tables["Rules"].head(_SHOWN_RULES)},
        charts=tree.chart_specs,
    )
    return Section("A tree that can be read", content)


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

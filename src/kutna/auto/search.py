"""Choosing a learner by cross-validation on the training rows."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

import kutna as kt
from kutna.core import progress
from kutna.core.columns import NUMERIC
from kutna.core.errors import KutnaError
from kutna.core.model import Model
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import count
from kutna.validate.held_out import Metric

Learner = Callable[[Table], Model]
BASELINE, TREE = "baseline", "decision tree"
DEFAULT_SECONDS = 10.0
# The work is planned from the table's size, never from the clock, so that a run repeats exactly.
_CELLS_A_SECOND = 50_000
_FEWEST_EXPLORED_ROWS = 1000
_FOLDS = 5
# Scores closer than this share of the best one's 95% interval are a tie.
_TIE = 0.1


@dataclass(frozen=True)
class Search:
    """`learners` run from the simplest to the most complex. `comparison` has a row for each that could be fitted."""

    learners: dict[str, Learner]
    comparison: Result
    notes: list[str]

    @property
    def winner(self) -> str:
        """The simplest of those that tie with the best."""
        frame = self.comparison.frame
        margin = _TIE * ((frame["high"][0] or 0) - (frame["low"][0] or 0))
        tied = set(frame.filter(pl.col("difference").abs() <= margin)["model"]) or {frame["model"][0]}
        return next(name for name in self.learners if name in tied)


def search(train: Table, seconds: float, seed: int) -> Search:
    label, notes = train.label(), []
    classes = 0 if train.types[label] in NUMERIC else train[label].drop_nulls().n_unique()
    # Boosting grows a tree for each class, so many classes cost as many columns do.
    width = max(10, len(train.pick())) * (max(1, classes // 3))
    most = max(_FEWEST_EXPLORED_ROWS, int(seconds * _CELLS_A_SECOND / width))
    explored = train
    if len(train) > most:
        explored = kt.sample(train, most, seed=seed)
        notes.append(
            f"They were compared on a sample of {most:,} of the {len(train):,} training rows; --time widens it."
        )

    learners, models = _candidates(len(explored), classes, seed), []
    with progress.task("Fitting the candidates", len(learners)) as advance:
        for name, learn in learners.items():
            try:
                models.append(learn(explored).named(name))
            except KutnaError as error:
                if name == BASELINE:
                    raise
                notes.append(f"The {name} could not be tried. {error}")
            advance()
    group = explored.with_role("group")
    folds = min(_FOLDS, explored[group].n_unique() if group else explored[label].count())
    if folds < 2:
        raise KutnaError(f"With {count(len(train), 'training row')}, no learner can be validated. Use more rows.")
    metric: Metric = "auc" if classes == 2 else "accuracy" if classes else "rmse"
    return Search(learners, kt.compare(*models, metric=metric, folds=folds, seed=seed), notes)


def _candidates(rows: int, classes: int, seed: int) -> dict[str, Learner]:
    def readable_tree(table: Table) -> Model:
        min_leaf = max(2, rows // 100)
        return kt.decision_tree(table, criterion="gini", max_depth=4, min_leaf=min_leaf, nominal_split="binary")

    linear: dict[str, Learner] = {"logistic regression": kt.logistic_regression}
    if not classes:
        linear = {"linear regression": lambda table: kt.linear_regression(kt.normalize(table), ridge=1)}
    return {
        BASELINE: kt.baseline,
        TREE: readable_tree,
        **linear,
        "random forest": lambda table: kt.random_forest(table, seed=seed),
        "gradient boosting": lambda table: kt.gradient_boosting(table, seed=seed),
    }

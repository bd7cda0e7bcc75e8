"""Choosing a learner by cross-validation on the training rows."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

import kutna as kt
from kutna.core import progress
from kutna.core.columns import NUMERIC
from kutna.core.errors import KutnaError
from kutna.core.model import Model
from kutna.core.table import Table

Learner = Callable[[Table], Model]
BASELINE, TREE = "baseline", "decision tree"
# Scores closer than this share of the best one's 95% interval are a tie.
_TIE = 0.1


@dataclass(frozen=True)
class Entry:
    """A candidate, fitted on the training rows, with its cross-validated metrics."""

    name: str
    learn: Learner
    model: Model
    metrics: dict[str, float]


@dataclass(frozen=True)
class Search:
    """`entries` run from the simplest learner to the most complex."""

    entries: list[Entry]
    metric: str
    folds: int
    failures: list[str]

    @property
    def winner(self) -> Entry:
        """The simplest of those that tie with the best."""
        best = min(self.entries, key=self._loss)
        margin = _TIE * (best.metrics[f"{self.metric}_high"] - best.metrics[f"{self.metric}_low"])
        return next(entry for entry in self.entries if self._loss(entry) <= self._loss(best) + margin)

    def leaderboard(self) -> pl.DataFrame:
        shown = ("rmse", "mae", "r2") if self.metric == "rmse" else ("auc", "accuracy", "log_loss")
        winner = self.winner
        return pl.DataFrame(
            {"model": entry.name + " (chosen)" * (entry is winner)} | {name: entry.metrics[name] for name in shown}
            for entry in sorted(self.entries, key=self._loss)
        )

    def _loss(self, entry: Entry) -> float:
        return entry.metrics[self.metric] * (1 if self.metric == "rmse" else -1)


def search(train: Table, folds: int, seed: int) -> Search:
    entries, failures = [], []
    learners = _candidates(train, seed)
    with progress.task("Comparing learners", len(learners)) as advance:
        for name, learn in learners.items():
            try:
                with progress.task(f"Trying {name}"):
                    model = learn(train)
                    entries.append(Entry(name, learn, model, kt.cross_validate(model, folds, seed=seed).metrics))
            except KutnaError as error:
                if name == BASELINE:
                    raise
                failures.append(f"The {name} could not be tried. {error}")
            advance()
    figures = entries[0].metrics
    metric = (
        "rmse" if "rmse" in figures else "auc" if "positive" in figures and figures["auc"] is not None else "accuracy"
    )
    return Search(entries, metric, folds, failures)


def _candidates(train: Table, seed: int) -> dict[str, Learner]:
    min_leaf = max(2, len(train) // 100)
    linear: dict[str, Learner] = {"logistic regression": kt.logistic_regression}
    if train.types[train.label()] in NUMERIC:
        linear = {"linear regression": lambda rows: kt.linear_regression(kt.normalize(rows), ridge=1)}
    return {
        BASELINE: kt.baseline,
        TREE: lambda rows: kt.decision_tree(
            rows, criterion="gini", max_depth=4, min_leaf=min_leaf, nominal_split="binary"
        ),
        **linear,
        "random forest": lambda rows: kt.random_forest(rows, seed=seed),
        "gradient boosting": lambda rows: kt.gradient_boosting(rows, seed=seed),
    }

"""`bagging` and `adaboost`: one learner, fitted many times to other samples or weights."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kutna.charts.lines import lines
from kutna.core import progress
from kutna.core.arrays import Array, Floats
from kutna.core.members import Repeated, as_predictor, predict_classes
from kutna.core.model import Model
from kutna.core.operator import model_operator
from kutna.core.parallel import check_stop, spread
from kutna.core.predictor import Labelled, Predictor
from kutna.core.result import Result
from kutna.core.settings import Count, Fraction, Positive, Seed
from kutna.core.table import Table
from kutna.core.words import count

# Stands in for an error of zero, whose model would have an infinite say.
_LEAST_ERROR = 1e-10


@dataclass(frozen=True)
class Bagging(Repeated):
    learner: str

    def predict(self, table: Table) -> Floats:
        classes, total = self.target.classes, np.zeros(())
        for state in self.states:
            total = total + (predict_classes(state, table, classes) if classes else state.predict(table))
        return total / len(self.states)

    def summarise(self, training: Table | None) -> Result:
        finding = f"Averages {count(len(self.states), 'fit')} of {self.learner}, each to its own bootstrap sample."
        frame = pl.DataFrame({"learner": [self.learner], "rounds": [len(self.states)]})
        return Result(frame, metrics={"rounds": len(self.states)}, findings=[finding, *self.target.notes])


@dataclass(frozen=True)
class AdaBoost(Repeated):
    """Each state has its weighted error in training, and its say in the outcome. `ending` says why it stopped early."""

    learner: str
    errors: Floats
    says: Floats
    ending: str

    def predict(self, table: Table) -> Floats:
        answers = [_answer(state, table, self.target.classes) for state in self.states]
        rows = np.arange(len(table))
        if self.target.classes:
            votes = np.zeros((len(table), len(self.target.classes)))
            for answer, say in zip(answers, self.says, strict=True):
                votes[rows, answer] += say
            return np.asarray(votes / self.says.sum())
        values = np.column_stack(answers)
        order = values.argsort(axis=1)
        middle = (self.says[order].cumsum(axis=1) >= self.says.sum() / 2).argmax(axis=1)
        return np.asarray(values[rows, order[rows, middle]])

    def summarise(self, training: Table | None) -> Result:
        rounds = np.arange(1, len(self.states) + 1)
        finding = (
            f"Combines {count(len(rounds), 'fit')} of {self.learner}. The lower a fit's error, the more say it has."
        )
        return Result(
            pl.DataFrame({"round": rounds, "error": self.errors, "weight": self.says}),
            metrics={"rounds": len(rounds)},
            findings=[finding, *filter(None, [self.ending]), *self.target.notes],
            charts=lambda: [
                lines("Later rounds face harder rows", {"error": (rounds, self.errors)}, "Round", "Weighted error")
            ],
        )


@model_operator
def bagging(model: Model, rounds: Count = 10, *, row_share: Fraction = 1.0, seed: Seed = 0) -> Bagging:
    """Average one learner's fits to bootstrap samples, which steadies an unstable learner such as a tree.

    The steps above the learner are fitted once, and only the learner is repeated. It treats gaps and nominal columns
    in its own way, and weights travel with their rows.

    Args:
        model: Any learner's model.
        rounds: How many samples to draw.
        row_share: The size of each sample, as a share of the rows.
        seed: Fixes the random draws.

    Examples:
        >>> kt.bagging(kt.decision_tree(kt.read("sample:iris")), rounds=5).metrics["rounds"]
        5
    """
    rows = Labelled.of(model.training_rows())
    size = len(rows.y)

    def fit(round: int) -> Predictor:
        drawn = np.random.default_rng((seed, round)).integers(size, size=max(1, int(row_share * size)))
        return as_predictor(model.relearn(rows.table.take(np.sort(drawn))))

    with progress.task("Bagging", rounds) as advance:
        states = tuple(spread(fit, range(rounds), advance))
    return Bagging(rows.target, states[0].inputs, states, model.step.operator.name)


@model_operator
def adaboost(model: Model, rounds: Count = 50, *, learning_rate: Positive = 1.0) -> AdaBoost:
    """Fit one learner again and again, each time weighting more the rows that it got wrong.

    Classes use SAMME, and the confidences are shares of the weighted vote. A number uses AdaBoost.R2 with linear loss,
    and the weighted median. It suits a weak learner, such as a tree of depth 1 to 3, and stops early if a fit is
    perfect or no better than guessing. The steps above the learner are fitted once. The rounds' weights multiply the
    `weight` role.

    Args:
        model: Any learner's model.
        rounds: The most fits.
        learning_rate: Scales each fit's say. A smaller rate needs more rounds.

    Examples:
        >>> stump = kt.decision_tree(kt.read("sample:iris"), max_depth=1)
        >>> round(kt.adaboost(stump, rounds=3).frame["error"][0], 3)
        0.333
    """
    rows = Labelled.of(model.training_rows())
    classes, weights = rows.target.classes, rows.repeats
    column = rows.table.with_role("weight") or rows.table.free_name("weight")
    states: list[Predictor] = []
    memo: dict[Hashable, Any] = {}
    errors, says, ending = [], [], ""
    with progress.task("Boosting", rounds) as advance:
        while len(states) < rounds and not ending:
            check_stop()
            weighted = rows.table.with_columns({column: pl.Series(weights)}, role="weight")
            weighted.memo = memo
            state = as_predictor(model.relearn(weighted))
            answer = _answer(state, rows.table, classes)
            loss = (answer != rows.y).astype(float) if classes else np.abs(answer - rows.y)
            loss /= loss.max() or 1
            error = float(np.average(loss, weights=weights))
            odds = (1 - error) / max(error, _LEAST_ERROR) * max(1, len(classes) - 1)
            if odds <= 1 + 1e-12:
                ending = f"It stopped at round {len(states) + 1}, whose fit was no better than guessing."
                if states:
                    break
            elif not error:
                ending = f"It stopped at round {len(states) + 1}, whose fit made no error. Try a weaker learner."
            states.append(state)
            errors.append(error)
            says.append(learning_rate * np.log(odds) if odds > 1 + 1e-12 else 1.0)
            # No weight may reach zero, or its row would be lost to all later rounds.
            weights = np.maximum(weights * np.exp(says[-1] * (loss - 1)), weights.max() * 1e-100)
            weights *= len(weights) / weights.sum()
            advance()
    name = model.step.operator.name
    return AdaBoost(rows.target, states[0].inputs, tuple(states), name, np.array(errors), np.array(says), ending)


def _answer(state: Predictor, table: Table, classes: tuple[str, ...]) -> Array:
    """Codes into `classes`, or numbers."""
    output = state.predict(table)
    if not classes:
        return output
    return np.array([classes.index(level) for level in state.target.classes]).take(state.decide(output))

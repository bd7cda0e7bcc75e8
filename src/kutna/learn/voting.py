"""`vote` and `stack`: several models, each with its own steps, as one."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from kutna.charts.ranking import ranking
from kutna.core.arrays import Floats
from kutna.core.errors import KutnaError
from kutna.core.members import Committee, Member, predictor_of, require_alike
from kutna.core.model import Model
from kutna.core.operator import model_operator
from kutna.core.predictor import Labelled, softmax
from kutna.core.process import names_of
from kutna.core.result import Result
from kutna.core.settings import NonNegative, Seed
from kutna.core.table import Table
from kutna.core.words import count, listed, percent
from kutna.learn.pooling import evidence, least_squares_weights, pooled_weights
from kutna.validate.compare import on_same_rows
from kutna.validate.folds import Folds


@dataclass(frozen=True)
class Vote(Committee):
    """`offset` plus the weighted sum of the members' outputs. With `majority`, each gives all to the class it picks.

    With `product`, the outputs are the logarithms of the confidences.
    """

    names: tuple[str, ...]
    weights: Floats
    offset: float
    majority: bool
    product: bool = False

    def predict(self, table: Table) -> Floats:
        total = np.array(self.offset)
        for member, weight in zip(self.members, self.weights[self.weights > 0], strict=True):
            output = member.predict(table, self.target)
            if self.majority and self.target.classes:
                same_classes = member.state.target.classes == self.target.classes
                picks = member.state.decide(output) if same_classes else output.argmax(axis=1)
                output = np.eye(len(self.target.classes))[picks]
            total = total + weight * (evidence(output) if self.product else output)
        return softmax(total) if self.product else total

    def summarise(self, training: Table | None) -> Result:
        frame = pl.DataFrame({"model": self.names, "weight": self.weights})
        ranked = frame.sort("weight", descending=True, maintain_order=True)
        shares = listed(f"{name!r} ({percent(weight / self.weights.sum())})" for name, weight in ranked.iter_rows())
        return Result(
            frame,
            metrics={"models": len(self.names), "weights": self.weights, "offset": self.offset},
            findings=[f"Combines {count(len(self.names), 'model')}: {shares}.", *self.target.notes],
            charts=lambda: [
                ranking("Each model's say", list(ranked["model"]), list(ranked["weight"]), "Weight", "Model")
            ],
        )


@model_operator
def vote(
    *models: Model,
    weights: list[NonNegative] | None = None,
    method: Literal["average", "majority", "product"] = "average",
) -> Vote:
    """Combine models by averaging or by majority.

    Each model keeps its own preparation, and treats gaps, nominal columns and row weights in its own way.

    Args:
        models: Models of one label from one table, each with its own steps.
        weights: Each model's say, in the same order. By default they are equal.
        method: `average` takes the mean of the confidences. `majority` counts the predicted classes. `product`
            multiplies the confidences, each to the power of its weight, so weights that add up to more than 1 make
            the result surer. Numbers are always averaged.

    Examples:
        >>> iris = kt.read("sample:iris")
        >>> kt.vote(kt.decision_tree(iris), kt.logistic_regression(iris), weights=[1, 3]).frame["weight"].to_list()
        [0.25, 0.75]
    """
    require_alike(models)
    shares = np.ones(len(models)) if weights is None else np.array(weights, float)
    if len(shares) != len(models) or not shares.any():
        raise KutnaError(f"There are {count(len(models), 'model')}, so weights needs as many numbers, not all zero.")
    if method == "product" and weights is not None and predictor_of(models[0]).target.classes:
        return _combine(models, shares, method)
    return _combine(models, shares / shares.sum(), method)


@model_operator
def stack(
    *models: Model, method: Literal["least_squares", "pooled"] = "least_squares", folds: Folds = 5, seed: Seed = 0
) -> Vote:
    """Combine models with weights that are learned from their held-out predictions.

    A model that adds nothing gets no weight. Each model keeps its own preparation. Row weights scale each row's part
    in the second level.

    Args:
        models: Models of one label from one table, each with its own steps.
        method: `least_squares` is Breiman's stacked regressions: non-negative least squares on the confidences, or
            with an intercept on a number. `pooled` finds the weights of `vote` with the method `product` that have
            the least log loss or squared error, with a small penalty that evens them out on few rows. That also
            calibrates the confidences.
        folds: How many folds give the held-out predictions.
        seed: Fixes the folds.

    Examples:
        >>> iris = kt.read("sample:iris")
        >>> kt.stack(kt.baseline(iris), kt.decision_tree(iris)).frame["weight"][1] > 0.9
        True
    """
    outcomes = [held_out.predictions for held_out in on_same_rows(models, folds, seed)]
    if method == "pooled":
        return _combine(models, pooled_weights(outcomes), "product")
    weights, offset = least_squares_weights(outcomes)
    return _combine(models, weights, "average", offset)


def _combine(models: tuple[Model, ...], weights: Floats, method: str, offset: float = 0.0) -> Vote:
    training = models[0].training_rows()
    members = tuple(Member.of(model, training) for model, weight in zip(models, weights, strict=True) if weight > 0)
    target = Labelled.of(training).target
    names = tuple(names_of([model.step for model in models]))
    target = target.with_classes_of(member.state.target for member in members)
    product = method == "product" and bool(target.classes)
    return Vote(target, (), members, names, weights, offset, method == "majority", product)

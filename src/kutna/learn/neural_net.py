"""`neural_net`. scikit-learn fits it, and hands over the weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Len

from kutna.charts.lines import lines
from kutna.core.arrays import Floats
from kutna.core.memory import require_memory
from kutna.core.operator import model_operator
from kutna.core.parallel import no_warnings
from kutna.core.predictor import Labelled, Predictor, softmax
from kutna.core.result import Result
from kutna.core.settings import Count, NonNegative, Positive, Seed
from kutna.core.table import Table
from kutna.core.words import count, listed
from kutna.learn.inputs import Inputs, label_scale

Activation = Literal["relu", "tanh", "logistic"]
_ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "logistic": lambda x: (1 + np.tanh(x / 2)) / 2,
}


@dataclass(frozen=True)
class NeuralNet(Predictor):
    """A matrix of `weights` and a row of `biases` for each layer. Of two classes, only the second has an output."""

    scaled: Inputs
    activation: Activation
    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]
    label_scale: tuple[float, float]
    losses: Floats
    settled: bool

    def predict(self, table: Table) -> Floats:
        return self.scaled.map_blocks(table, self._forward)

    def _forward(self, x: Floats) -> Floats:
        for weights, biases in zip(self.weights[:-1], self.biases, strict=False):
            x = _ACTIVATIONS[self.activation](x @ weights + biases)
        output, classes = x @ self.weights[-1] + self.biases[-1], len(self.target.classes)
        if not classes:
            return np.asarray(output[:, 0] * self.label_scale[1] + self.label_scale[0])
        return softmax(np.column_stack([np.zeros(len(x)), output]) if classes == 2 else output)

    def summarise(self, training: Table | None) -> Result:
        units, epochs = [len(biases) for biases in self.biases], np.arange(1, len(self.losses) + 1)
        parameters = [weights.size + len(biases) for weights, biases in zip(self.weights, self.biases, strict=True)]
        findings = [
            f"A network with {listed(map(str, units[:-1]))} hidden units and {count(sum(parameters), 'weight')}, "
            f"trained for {count(len(epochs), 'epoch')}."
        ]
        if not self.settled:
            findings.append("Its loss was still falling when it stopped, so more epochs may help.")
        return Result(
            pl.DataFrame({"layer": range(1, len(units) + 1), "units": units, "weights": parameters}),
            metrics={"epochs": len(epochs), "loss": float(self.losses[-1])},
            findings=[*findings, *self.target.notes, *self.scaled.design.notes],
            charts=lambda: [lines("The loss during training", {"loss": (epochs, self.losses)}, "Epoch", "Loss")],
        )


@model_operator
def neural_net(
    table: Table,
    hidden: Annotated[tuple[Count, ...], Len(1, 10)] = (100,),
    *,
    activation: Activation = "relu",
    epochs: Count = 200,
    learning_rate: Positive | None = None,
    ridge: NonNegative = 1e-4,
    seed: Seed = 0,
) -> NeuralNet:
    """Train a multilayer perceptron with the Adam optimiser.

    Numeric columns and a numeric label are standardised for the fit. A nominal column gets a 0/1 term for each
    category, and a missing value is filled with the column's mean. Weights scale each row's part in the loss.
    A vector column gives its 500 most informative terms.

    Args:
        table: The training rows.
        hidden: The number of units in each hidden layer.
        activation: What a hidden unit does with its sum.
        epochs: The most passes over the rows. It stops earlier once the loss stops falling.
        learning_rate: The size of each step. By default 0.001, and more for under 200 rows, which give few steps.
        ridge: The L2 penalty on the weights.
        seed: Fixes the first weights and the order of the rows.

    Examples:
        >>> kt.neural_net(kt.read("sample:iris"), hidden=[8, 4]).frame["units"].to_list()
        [8, 4, 3]
    """
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    rows = Labelled.of(table)
    scaled, x = Inputs.of(rows)
    classes, (centre, spread), width = len(rows.target.classes), label_scale(rows), x.shape[1]
    sizes = np.array([width, *hidden, classes or 1], float)
    require_memory(8 * 5 * sizes[:-1] @ sizes[1:], "This network", "Use fewer hidden units")
    solver = (MLPClassifier if classes else MLPRegressor)(
        hidden_layer_sizes=hidden,
        activation=activation,
        alpha=ridge,
        learning_rate_init=learning_rate or 0.001 * min(10, max(1, 200 / len(x))),
        max_iter=epochs,
        random_state=seed,
    )
    with no_warnings:  # A finding says if it did not settle.
        solver.fit(
            x if width else np.zeros((len(x), 1)), rows.y if classes else (rows.y - centre) / spread, rows.weights
        )
    if solver.n_iter_ < epochs and not _has_settled(solver.loss_curve_, solver.n_iter_no_change, solver.tol):
        raise KeyboardInterrupt  # scikit-learn swallows Ctrl-C, and would hand back a half-trained network.
    weights = (solver.coefs_[0][:width], *solver.coefs_[1:])
    return NeuralNet(
        rows.target,
        tuple(scaled.design.sources),
        scaled,
        activation,
        weights,
        tuple(solver.intercepts_),
        (centre, spread),
        np.array(solver.loss_curve_),
        settled=solver.n_iter_ < epochs,
    )


def _has_settled(losses: list[float], patience: int, tolerance: float) -> bool:
    """Whether none of the last epochs beat the best loss before it."""
    best_before = np.minimum.accumulate([np.inf, *losses[:-1]])
    return len(losses) > patience and not (np.array(losses) <= best_before - tolerance)[-patience:].any()

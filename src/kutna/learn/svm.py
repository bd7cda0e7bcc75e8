"""`svm`. scikit-learn fits it, and hands over the support vectors and their coefficients."""

import itertools
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.errors import KutnaError
from kutna.core.operator import model_operator
from kutna.core.parallel import blocks
from kutna.core.predictor import Labelled, Predictor, softmax
from kutna.core.result import Result
from kutna.core.settings import Count, NonNegative, Positive
from kutna.core.table import Table
from kutna.core.vectors import vectors_in
from kutna.core.words import count
from kutna.learn.inputs import Inputs, label_scale
from kutna.learn.linear.sparse import SparseLinear, sparse_svm

Kernel = Literal["rbf", "linear", "polynomial", "sigmoid"]
# The fit takes time with about the square of the rows, and cannot be interrupted.
MOST_ROWS = 50_000
_CELLS_A_BLOCK = 2**20


@dataclass(frozen=True)
class SupportVectors(Predictor):
    """The vectors lie in class order, `sizes` of each. `dual` and `offsets` are laid out as LIBSVM's are.

    Each pair of classes has one margin, which is positive for the first of the two. A number has one in all.
    """

    scaled: Inputs
    kernel: Kernel
    gamma: float
    degree: int
    vectors: Floats
    sizes: Ints
    dual: Floats
    offsets: Floats
    label_scale: tuple[float, float]

    def predict(self, table: Table) -> Floats:
        def outputs(x: Floats) -> Floats:
            parts = blocks(len(x), max(16, _CELLS_A_BLOCK // max(1, len(self.vectors)))) or [slice(0, 0)]
            return np.concatenate([self._outputs(self._similarities(x[part])) for part in parts])

        return self.scaled.map_blocks(table, outputs)

    def _similarities(self, x: Floats) -> Floats:
        products = x @ self.vectors.T
        if self.kernel == "rbf":
            squares = np.square(x).sum(axis=1)[:, None] + np.square(self.vectors).sum(axis=1) - 2 * products
            return np.asarray(np.exp(-self.gamma * squares))
        if self.kernel == "polynomial":
            return np.asarray((self.gamma * products + 1) ** self.degree)
        return np.asarray(np.tanh(self.gamma * products) if self.kernel == "sigmoid" else products)

    def _outputs(self, similarities: Floats) -> Floats:
        if not (classes := len(self.target.classes)):
            return np.asarray(
                (similarities @ self.dual[0] + self.offsets[0]) * self.label_scale[1] + self.label_scale[0]
            )
        own = [slice(end - size, end) for size, end in zip(self.sizes, self.sizes.cumsum(), strict=True)]
        pulls = [similarities[:, rows] @ self.dual[:, rows].T for rows in own]
        votes, margins = np.zeros((2, len(similarities), classes))
        for pair, (first, second) in enumerate(itertools.combinations(range(classes), 2)):
            margin = pulls[first][:, second - 1] + pulls[second][:, first] + self.offsets[pair]
            votes[:, first], votes[:, second] = votes[:, first] + (margin > 0), votes[:, second] + (margin <= 0)
            margins[:, first], margins[:, second] = margins[:, first] + margin, margins[:, second] - margin
        # Votes decide among more than two classes, and margins only break their ties.
        return softmax(margins if classes <= 2 else 2 * votes + margins / (1 + np.abs(margins)))

    def summarise(self, training: Table | None) -> Result:
        findings = [f"It rests on {count(len(self.vectors), 'support vector')}, with the {self.kernel} kernel."]
        frame = pl.DataFrame({"class": self.target.classes or [None], "support_vectors": self.sizes})
        if self.target.classes:
            findings.append("Its confidences rank the rows, but are not calibrated probabilities.")
        notes = [*self.target.notes, *self.scaled.design.notes]
        return Result(
            frame, metrics={"support_vectors": len(self.vectors), "gamma": self.gamma}, findings=findings + notes
        )


@model_operator
def svm(
    table: Table,
    *,
    kernel: Kernel = "rbf",
    cost: Positive = 1.0,
    gamma: Positive | None = None,
    degree: Count = 3,
    epsilon: NonNegative = 0.1,
) -> SupportVectors | SparseLinear:
    """Separate the classes by the widest margin, or fit a number within a tube (LIBSVM).

    Numeric columns and a numeric label are standardised for the fit. A nominal column gets a 0/1 term for each
    category, and a missing value is filled with the column's mean. Weights scale each row's cost. It takes at most
    50,000 rows. The saved model holds the support vectors, which are training rows.

    With the linear kernel a vector column stays sparse, and there is no limit on the rows (LIBLINEAR, with squared
    errors). The other kernels use its 500 most informative terms.

    Args:
        table: The training rows.
        kernel: The measure of similarity. `polynomial` is (gamma · x·y + 1) to the power `degree`.
        cost: The price of a row on the wrong side, often called C. A higher one follows the training rows more closely.
        gamma: How quickly similarity falls with distance. By default, 1 over the terms' total variance.
        degree: The power of the polynomial kernel.
        epsilon: For a numeric label, the error that costs nothing, in standard deviations.

    Examples:
        >>> kt.cross_validate(kt.svm(kt.read("sample:wine"))).metrics["accuracy"] > 0.95
        True
    """
    from sklearn.svm import SVC, SVR

    rows = Labelled.of(table)
    if kernel == "linear" and vectors_in(table):
        return sparse_svm(rows, cost, epsilon)
    if len(rows.y) > MOST_ROWS:
        raise KutnaError(
            f"There are {len(rows.y):,} rows, and an SVM takes at most {MOST_ROWS:,}, as its time grows with their "
            "square. Use sample first, or gradient_boosting or logistic_regression."
        )
    scaled, x = Inputs.of(rows)
    classes, (centre, spread) = len(rows.target.classes), label_scale(rows)
    gamma = gamma or 1 / (float(np.square(scaled.spreads * scaled.scales).sum()) or 1)
    vectors, sizes, dual, offsets = (
        x[:0],
        np.zeros(classes or 1, int),
        np.zeros((max(1, classes - 1), 0)),
        np.zeros(classes**2 or 1),
    )
    if classes != 1:
        settings: dict[str, Any] = {
            "kernel": kernel.removesuffix("nomial"),
            "C": cost,
            "gamma": gamma,
            "degree": degree,
            "coef0": float(kernel == "polynomial"),
        }
        solver = SVC(**settings) if classes else SVR(epsilon=epsilon, **settings)
        solver.fit(
            x if x.shape[1] else np.zeros((len(x), 1)), rows.y if classes else (rows.y - centre) / spread, rows.weights
        )
        # For two classes, scikit-learn turns LIBSVM's signs around.
        sign = -1 if classes == 2 else 1
        vectors, sizes = x[solver.support_], solver.n_support_
        dual, offsets = sign * solver.dual_coef_, sign * solver.intercept_
    inputs = tuple(scaled.design.sources)
    return SupportVectors(
        rows.target, inputs, scaled, kernel, gamma, degree, vectors, sizes, dual, offsets, (centre, spread)
    )

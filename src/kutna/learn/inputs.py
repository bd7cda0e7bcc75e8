"""Standardised inputs, for learners whose fit depends on the columns' scales."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kutna.core.arrays import Floats
from kutna.core.design import Design
from kutna.core.errors import KutnaError
from kutna.core.features import Features
from kutna.core.predictor import Examples, Labelled
from kutna.core.state import Stored
from kutna.core.table import Table
from kutna.learn.terms import dense_features


@dataclass(frozen=True)
class Inputs(Stored):
    """The design's terms less their means, times `scales`: numbers get a deviation of 1, and 0/1 terms keep theirs.

    So do a vector's terms. `spreads` holds each term's standard deviation. A constant term has a scale of 0.
    """

    design: Design
    scales: Floats
    spreads: Floats

    @classmethod
    def of(cls, rows: Labelled, reference: bool = False, features: Features | None = None) -> tuple[Inputs, Floats]:
        """The inputs, and their matrix for the training rows."""
        features = features or dense_features(rows.table, rows)
        design = Design.of(rows.table, features, weighted=True, reference=reference)
        x = design.matrix(rows.table)
        varies = np.ptp(x, axis=0) > 1e-14 * np.abs(design.means)
        x -= design.means
        weights = np.ones(len(x)) if rows.weights is None else rows.weights
        spreads = np.sqrt(np.einsum("ij,ij,i->j", x, x, weights) / weights.sum()) * varies
        if not np.isfinite(spreads).all():
            name = design.names[int(np.argmin(np.isfinite(spreads)))]
            raise KutnaError(f"The values of {name!r} are too large to square. Rescale them, or declare them missing.")
        is_number = np.array([t.feature.type not in ("nominal", "vector") for t in design.terms for _ in t.fill], bool)
        scales = np.divide(1, np.where(is_number, spreads, 1), out=np.zeros(len(varies)), where=spreads > 0)
        x *= scales
        return cls(design, scales, spreads), x

    def map_blocks(self, table: Table, function: Callable[[Floats], Floats]) -> Floats:
        means = self.design.means
        return self.design.map_blocks(table, lambda x: function((x - means) * self.scales))


def require_classes(rows: Labelled | Examples, instead: str) -> int:
    """The number of classes."""
    if not rows.target.classes:
        raise KutnaError(
            f"The label {rows.target.name!r} is a number, and this needs classes. Use {instead}, or give the label "
            "the type nominal."
        )
    return len(rows.target.classes)


def label_scale(rows: Labelled) -> tuple[float, float]:
    """A numeric label's mean and deviation, or 0 and 1 for classes."""
    if rows.target.classes:
        return 0.0, 1.0
    mean = float(np.average(rows.y, weights=rows.weights))
    return mean, float(np.average((rows.y - mean) ** 2, weights=rows.weights)) ** 0.5 or 1.0

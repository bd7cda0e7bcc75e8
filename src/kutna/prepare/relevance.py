"""How much each column says about a label, measured for many columns at once.

Arrays hold one column of the table in each row.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.memory import require_memory


@dataclass(frozen=True)
class Counts:
    """The columns' tables of values by classes, one below another. `starts` holds the first line of each."""

    cells: Floats
    starts: Ints

    @classmethod
    def of(cls, codes: Ints, classes: Ints, weights: Floats | None) -> "Counts":
        lines, starts, height = _stacked(codes)
        width = int(classes.max()) + 1
        require_memory(32 * height * width, f"Counting {height:,} values by {width:,} classes", "Drop id-like columns")
        repeated = None if weights is None else np.tile(weights, len(codes))
        cells = np.bincount((lines * width + classes).ravel(), repeated, height * width)
        return cls(cells.reshape(height, width).astype(np.float64), starts)

    @property
    def by_value(self) -> Floats:
        return np.asarray(self.cells.sum(axis=1))

    @property
    def by_class(self) -> Floats:
        """A gap counts as a value, so every column has these totals."""
        return np.asarray(np.add.reduceat(self.cells, self.starts)[0])

    def per_column(self, by_line: Floats) -> Floats:
        return np.add.reduceat(by_line, self.starts)


def scaled_entropy(counts: Floats) -> Floats:
    """The entropy in bits of the counts along the last axis, times their total."""
    return np.asarray(_x_log_x(counts.sum(axis=-1)) - _x_log_x(counts).sum(axis=-1))


def information_gain(counts: Counts) -> Floats:
    classes = counts.by_class
    return np.asarray((scaled_entropy(classes) - counts.per_column(scaled_entropy(counts.cells))) / classes.sum())


def gain_ratio(counts: Counts) -> Floats:
    shares = counts.by_value / counts.by_class.sum()
    split_information = -counts.per_column(_x_log_x(shares))
    return _ratio(information_gain(counts), np.where(split_information > 1e-12, split_information, 0))


def gini(counts: Counts) -> Floats:
    classes = counts.by_class
    purity = counts.per_column(_ratio(np.square(counts.cells).sum(axis=1), counts.by_value)) / classes.sum()
    return np.asarray(purity - np.square(classes / classes.sum()).sum())


def chi_square(counts: Counts) -> Floats:
    expected = np.outer(counts.by_value, counts.by_class / counts.by_class.sum())
    return counts.per_column(_ratio(np.square(counts.cells - expected), expected).sum(axis=1))


def cramers_v(counts: Counts) -> Floats:
    freedom = (
        np.minimum(counts.per_column((counts.by_value > 0).astype(np.intp)), np.count_nonzero(counts.by_class)) - 1
    )
    return np.sqrt(_ratio(chi_square(counts), counts.by_class.sum() * freedom))


FROM_COUNTS: dict[str, Callable[[Counts], Floats]] = {
    measure.__name__: measure for measure in (information_gain, gain_ratio, gini, chi_square)
}


def pearson(columns: Floats, label: Floats, weights: Floats) -> Floats:
    """The size of the correlation of numbers with a number."""
    return np.asarray(np.abs(_standardised(columns, weights) @ (_standardised(label[None], weights)[0] * weights)))


def spread_between_classes(columns: Floats, classes: Ints, weights: Floats) -> Floats:
    """The correlation ratio of numbers with a class, which for two classes is the size of their correlation."""
    scores = _standardised(columns, weights)
    return _correlation_ratio(np.broadcast_to(classes, scores.shape), scores, weights)


def spread_between_values(codes: Ints, label: Floats, weights: Floats) -> Floats:
    """The correlation ratio of categories with a number."""
    return _correlation_ratio(codes, _standardised(label[None], weights), weights)


def _correlation_ratio(groups: Ints, scores: Floats, weights: Floats) -> Floats:
    lines, starts, height = _stacked(groups)
    sums, sizes = (
        np.bincount(lines.ravel(), np.broadcast_to(amounts, lines.shape).ravel(), height)
        for amounts in (scores * weights, weights)
    )
    return np.sqrt(np.add.reduceat(_ratio(np.square(sums), sizes), starts))


def _standardised(columns: Floats, weights: Floats) -> Floats:
    """Centred, with a weighted sum of squares of 1. Gaps and constant columns become 0."""
    known = ~np.isnan(columns)
    # Measuring from a value of the column keeps a constant exactly constant.
    shifted = np.where(known, columns / 2 - np.fmax.reduce(columns, axis=1, keepdims=True) / 2, 0)
    # In units of the range, squares neither overflow nor vanish.
    shifted = _ratio(shifted, -shifted.min(axis=1, keepdims=True))
    centred = (shifted - _ratio(shifted @ weights, known @ weights)[:, None]) * known
    return _ratio(centred, np.sqrt(np.square(centred) @ weights)[:, None])


def _stacked(codes: Ints) -> tuple[Ints, Ints, int]:
    """Codes that differ from column to column, each column's first, and how many there are."""
    sizes = codes.max(axis=1) + 1
    starts = np.cumsum(sizes) - sizes
    return codes + starts[:, None], starts, int(sizes.sum())


def _x_log_x(values: Floats) -> Floats:
    return np.asarray(values * np.log2(np.where(values > 0, values, 1)))


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(above / np.where(below > 0, below, np.inf))

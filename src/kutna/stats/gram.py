"""Means and centred cross-products of columns, from which covariances and correlations follow.

Blocks of a fixed size are summarised and merged in order, so the whole matrix is never held.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.columns import NUMERIC
from kutna.core.errors import KutnaError
from kutna.core.features import Feature
from kutna.core.memory import require_memory
from kutna.core.parallel import blocks, parallel_map, threads
from kutna.core.streaming.passes import by_column, glimpse, total_of
from kutna.core.table import Table
from kutna.core.words import quoted
from kutna.stats.weighted import Spread, mean, weight_of

# Gives some rows as a new float64 array, with one row of it for each column.
Reader = Callable[[slice], Floats]

_CELLS_A_BLOCK = 2**19
_FEWEST_ROWS_A_BLOCK = 1024
_CELLS_AWAITING_MERGE = 2**22


@dataclass(frozen=True)
class Gram:
    """The `total` weight of some rows, their means, and the sums of `products` of deviations from those.

    The means are held as `offsets` from one of the rows, the `origin`. That keeps every digit of a small spread among
    large values, and leaves a constant column with products of exactly zero.
    """

    total: float
    origin: Floats
    offsets: Floats
    products: Floats

    @classmethod
    def of_block(cls, columns: Floats, weights: Floats | None = None) -> Gram:
        """This overwrites `columns`. A NaN spoils only its own column's entries."""
        width, rows = columns.shape
        total = float(rows if weights is None else weights.sum())
        if not total:
            return cls(0.0, np.zeros(width), np.zeros(width), np.zeros((width, width)))
        origin = columns[:, 0 if weights is None else weights.argmax()].copy()
        columns -= origin[:, None]
        scale = np.ones(rows) if weights is None else np.sqrt(weights)
        if weights is not None:
            columns *= scale
        offsets = np.dot(columns, scale) / total
        return cls(total, origin, offsets, np.dot(columns, columns.T) - total * np.outer(offsets, offsets))

    @np.errstate(invalid="ignore", over="ignore")
    def merge(self, other: Gram) -> Gram:
        if not (self.total and other.total):
            return self if self.total else other
        total = self.total + other.total
        apart = (other.origin - self.origin) + (other.offsets - self.offsets)
        products = self.products + other.products + np.outer(apart, apart) * (self.total * other.total / total)
        return Gram(total, self.origin, self.offsets + apart * (other.total / total), products)

    @property
    def means(self) -> Floats:
        return np.asarray(self.origin + self.offsets)

    def covariance(self) -> Floats:
        """With divisor n-1. Weights that sum to 1 or less cannot be repeats, and give divisor n."""
        return self.products / (self.total - 1 if self.total > 1 else self.total or 1)

    def correlation(self) -> Floats:
        """A constant column has zeros, on the diagonal too."""
        lengths = np.sqrt(np.maximum(self.products.diagonal(), 0))
        lengths[lengths == 0] = np.inf
        return np.asarray(np.clip(self.products / lengths / lengths[:, None], -1, 1))


def gram(read: Reader, rows: int, width: int, weights: Floats | None = None) -> Gram:
    """The summary of `rows` rows of `width` columns, where a weight counts as repeats of its row."""
    require_memory(8 * width**2 * (threads() + 4), f"Comparing every pair of {width:,} columns", "Use fewer columns")

    def summarise(block: slice) -> Gram:
        with np.errstate(invalid="ignore", over="ignore"):
            return Gram.of_block(read(block), None if weights is None else weights[block])

    whole, parts = Gram.of_block(np.empty((width, 0))), row_blocks(rows, width)
    for wave in blocks(len(parts), max(threads(), _CELLS_AWAITING_MERGE // max(1, width**2))):
        for part in parallel_map(summarise, parts[wave]):
            whole = whole.merge(part)
    return whole


def row_blocks(rows: int, width: int) -> list[slice]:
    """Blocks that stay in the processor's cache."""
    return blocks(rows, max(_FEWEST_ROWS_A_BLOCK, _CELLS_A_BLOCK // max(1, width)))


def reader(table: Table, features: Sequence[Feature], fills: Floats | None = None) -> Reader:
    """Reads numbers, dates and ordinal ranks. With `fills`, those stand in for gaps and infinities."""
    frame = pl.DataFrame([table[f.name] if f.type in NUMERIC else pl.Series(f.name, f.values(table)) for f in features])
    mixed = set(frame.dtypes) != {pl.Float64()}

    def read(rows: slice) -> Floats:
        part = frame.slice(rows.start, rows.stop - rows.start)
        block = (part.cast(pl.Float64) if mixed else part).to_numpy(order="fortran", writable=True).T
        if fills is not None and not (finite := np.isfinite(block)).all():
            np.copyto(block, fills[:, None], where=~finite)
        return block

    return read


def table_gram(table: Table, features: Sequence[Feature]) -> tuple[Gram, list[str]]:
    """The weighted summary of these columns, and the names of those in which the mean stood in for a gap."""
    if (whole := complete_gram(table, features)) is not None:
        return whole, []
    means, gappy = column_means(table, features)
    whole = total_of(table, lambda part: _gram_of(part, features, means))
    if huge := [
        f.name for f, square in zip(features, whole.products.diagonal(), strict=True) if not np.isfinite(square)
    ]:
        raise KutnaError(
            f"The values of {quoted(huge)} are too large to square. Rescale them, or declare them missing."
        )
    return whole, gappy


def complete_gram(table: Table, features: Sequence[Feature]) -> Gram | None:
    """The weighted summary of these columns, unless they have a gap, an infinity or a value too large to square."""

    def has_gaps(part: Table) -> bool:
        return any(part[feature.name].has_nulls() for feature in features)

    if has_gaps(glimpse(table)):
        return None
    gappy, whole = total_of(table, lambda part: (1, None) if has_gaps(part) else (0, _gram_of(part, features)))
    return whole if whole is not None and not gappy and np.isfinite(whole.products).all() else None


def column_means(table: Table, features: Sequence[Feature]) -> tuple[Floats, list[str]]:
    """The weighted mean of each column's known values, and the names of the columns that have gaps."""
    found = by_column(table, features, lambda part, feature, weights: _fill(feature.values(part), weights))
    gappy = [feature.name for feature, (_, gaps) in zip(features, found, strict=True) if gaps]
    return np.array([own.centre for own, _ in found]), gappy


def _gram_of(part: Table, features: Sequence[Feature], fills: Floats | None = None) -> Gram:
    return gram(reader(part, features, fills), len(part), len(features), part.weights())


def _fill(values: Floats, weights: Floats | None) -> tuple[Spread, bool]:
    """The mean, which for a constant is exactly that value, and whether there are gaps."""
    gaps = np.isnan(values)
    counted = ~gaps if weights is None else ~gaps & (weights > 0)
    known, own = values[counted], None if weights is None else weights[counted]
    with np.errstate(over="ignore", invalid="ignore"):
        centre = known[0] + mean(known - known[0], own) if len(known) else 0.0
    return Spread(weight_of(known, own), centre), bool(gaps.any())

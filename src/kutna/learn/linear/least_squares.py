"""Least squares from a small triangular factor, which stands in for all the rows.

If R is the factor of the centred matrix [X y], then regressing any of its columns on others gives the same
coefficients and residual sum of squares as doing so on the data.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from kutna.core.arrays import Floats
from kutna.core.errors import KutnaError
from kutna.core.parallel import parallel_map
from kutna.core.streaming.parts import summarise_parts
from kutna.core.streaming.passes import total_of
from kutna.core.table import Table
from kutna.stats.gram import Gram, Reader, gram, row_blocks

# Cross-products square the condition number. Below this share of unexplained variance they lose digits that matter.
_SAFE_TOLERANCE = 1e-5
# A column is exactly dependent if all that is left of it is rounding error, relative to its spread or its size.
_ROUNDING_OF_SPREAD, _ROUNDING_OF_SIZE = 1e-10, 1e-14


@dataclass(frozen=True)
class Factor:
    """`matrix` has a column for each term, then one for the label. `centres` is all zero if there is no intercept."""

    matrix: Floats
    centres: Floats
    total: float

    @classmethod
    def of(
        cls, table: Table, rows_of: Callable[[Table], tuple[Reader, Floats | None]], width: int, intercept: bool
    ) -> Factor:
        """`rows_of` gives a part's reader and weights."""

        def cross(part: Table) -> Gram:
            read, weights = rows_of(part)
            return gram(read, len(part), width, weights)

        summary = total_of(table, cross)
        centres = summary.means if intercept else np.zeros(width)
        products = summary.products + summary.total * np.outer(summary.means - centres, summary.means - centres)
        if not np.isfinite(products).all():
            raise KutnaError("Some values are too large to square. Rescale them, or declare them missing.")
        try:
            matrix = np.linalg.cholesky(products, upper=True)
            if (matrix.diagonal() ** 2 > _SAFE_TOLERANCE * products.diagonal()).all():
                return cls(matrix, centres, summary.total)
        except np.linalg.LinAlgError:
            pass

        def factor(part: Table) -> Floats:
            read, weights = rows_of(part)

            def of_block(block: slice) -> Floats:
                columns = read(block)
                if intercept:
                    columns = columns - summary.origin[:, None] - summary.offsets[:, None]
                return _triangle((columns if weights is None else columns * np.sqrt(weights[block])).T)

            return reduce(_stacked, parallel_map(of_block, row_blocks(len(part), width)) or [np.zeros((0, width))])

        return cls(summarise_parts(table, factor, _stacked), centres, summary.total)

    @property
    def lengths(self) -> Floats:
        return np.asarray(np.linalg.norm(self.matrix, axis=0))

    def independent(self, min_tolerance: float) -> tuple[list[int], dict[int, list[int]]]:
        """From left to right, the terms that earlier ones do not explain; and what each of the others depends on."""
        from scipy.linalg import solve_triangular

        lengths, sizes = self.lengths, np.abs(self.centres) * self.total**0.5
        least = np.maximum(lengths * max(min_tolerance**0.5, _ROUNDING_OF_SPREAD), sizes * _ROUNDING_OF_SIZE)
        basis, triangle = np.zeros((len(self.matrix),) * 2), np.zeros((len(self.matrix),) * 2)
        kept: list[int] = []
        dropped: dict[int, list[int]] = {}
        for term in range(self.matrix.shape[1] - 1):
            left, shares, size = self.matrix[:, term], np.zeros(len(kept)), len(kept)
            for _ in range(2):  # Gram-Schmidt is accurate when done twice.
                step = basis[:size] @ left
                left, shares = left - step @ basis[:size], shares + step
            if (length := np.linalg.norm(left)) > least[term] and size < len(basis):
                basis[size], triangle[:size, size], triangle[size, size] = left / length, shares, length
                kept.append(term)
            else:
                effects = np.abs(solve_triangular(triangle[:size, :size], shares)) * lengths[kept] if size else shares
                matter = effects > max(1e-6, min_tolerance**0.5) * lengths[term] + least[term]
                dropped[term] = [kept[index] for index in np.argsort(-effects) if matter[index]]
        return kept, dropped

    def solve(self, terms: Sequence[int], ridge: float = 0.0) -> Solution:
        from scipy.linalg import solve_triangular

        size = len(terms)
        chosen = self.matrix[:, [*terms, -1]]
        triangle = _triangle(np.vstack([chosen, ridge**0.5 * np.eye(size, size + 1)]) if ridge else chosen)
        top = triangle[:size, :size]
        coefficients = solve_triangular(top, triangle[:size, size]) if size else np.zeros(0)
        inverse = solve_triangular(top, np.eye(size)) if size else top
        penalised = float(np.square(triangle[size:, size]).sum())
        squares = float(np.square(chosen[:, -1] - chosen[:, :-1] @ coefficients).sum()) if ridge else penalised
        return Solution(list(terms), coefficients, inverse, squares)


@dataclass(frozen=True)
class Solution:
    """`inverse` times its transpose is the inverse of XᵀX."""

    terms: list[int]
    coefficients: Floats
    inverse: Floats
    squares: float

    @property
    def variances(self) -> Floats:
        """Each coefficient's variance for errors of variance 1."""
        return np.asarray(np.square(self.inverse).sum(axis=1))

    @property
    def losses(self) -> Floats:
        """How much the sum of squares would rise without each term."""
        return np.asarray(self.coefficients**2 / self.variances)


def _stacked(first: Floats, second: Floats) -> Floats:
    return _triangle(np.vstack([first, second]))


def _triangle(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))

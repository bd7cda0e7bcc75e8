"""The test of independence for a table of counts: chi-square where it is valid, and otherwise Fisher's."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.parallel import check_stop

LEAST_EXPECTED = 5
# Drawing tables takes time by their cells, and memory by their total.
_MOST_DRAWN_CELLS = 50_000_000
_MOST_DRAWN_TOTAL = 10_000_000
_DRAWS_AT_ONCE = 500
_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Independence:
    """`draws` is the number of simulated tables behind `p`, if any."""

    test: Literal["chi_square", "fisher"]
    expected: Floats
    chi2: float
    df: int
    p: float
    draws: int = 0

    @property
    def cramers_v(self) -> float:
        return min(1.0, math.sqrt(self.chi2 / self.expected.sum() / (min(self.expected.shape) - 1)))


def cross_counts(rows: Ints, columns: Ints, shape: tuple[int, int], weights: Floats | None) -> Floats:
    """How often each pair of codes occurs. The code -1 stands for a missing value."""
    height, width = shape[0] + 1, shape[1] + 1
    cells = np.multiply(rows, width, dtype=np.intp)
    cells += columns
    cells += width + 1
    return np.bincount(cells, weights, height * width).reshape(height, width)[1:, 1:].astype(np.float64)


def independence(observed: Floats, draws: int, seed: int, enough: float = math.inf) -> Independence:
    """Every row and column must hold something. A simulation ends early once `enough` tables are as extreme."""
    from scipy.special import chdtrc

    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    chi2, df = float(((observed - expected) ** 2 / expected).sum()), (len(observed) - 1) * (observed.shape[1] - 1)
    if expected.min() < LEAST_EXPECTED and not (observed % 1).any():
        counts = observed.astype(np.int64)
        if df == 1:
            return Independence("fisher", expected, chi2, df, _fisher_two_by_two(counts))
        if observed.sum() <= _MOST_DRAWN_TOTAL:
            return Independence("fisher", expected, chi2, df, *_fisher_simulated(counts, draws, seed, enough))
    return Independence("chi_square", expected, chi2, df, float(chdtrc(df, chi2)))


def _fisher_two_by_two(counts: Ints) -> float:
    from scipy.stats import fisher_exact

    return float(fisher_exact(counts).pvalue)


def _fisher_simulated(counts: Ints, draws: int, seed: int, enough: float) -> tuple[float, int]:
    """The share of random tables with these margins that are no more likely than this one, and how many were drawn."""
    from scipy.special import gammaln

    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    log_factorial = gammaln(np.arange(1, counts.sum() + counts.size + 2))
    rarity = log_factorial[counts].sum()
    draws = min(draws, max(1000, _MOST_DRAWN_CELLS // counts.size))

    def log_tables(margin: Ints, cells: int) -> float:
        """At most this many tables exist: each line but the fullest is split freely, and that one takes the rest."""
        ways = log_factorial[margin + cells - 1] - log_factorial[margin] - log_factorial[cells - 1]
        return float(ways.sum() - ways.max())

    # If p would be tiny even were every table as likely as this one, that bound says more than draws could.
    log_chance = log_factorial[rows].sum() + log_factorial[columns].sum() - log_factorial[counts.sum()] - rarity
    log_bound = log_chance + min(log_tables(rows, len(columns)), log_tables(columns, len(rows)))
    if log_bound < -math.log(max(draws, 10_000)):
        return math.exp(log_bound), 0

    from scipy.stats import random_table

    tables, drawn, extreme = random_table(rows, columns, seed=np.random.default_rng(seed)), 0, 0
    while drawn < draws and extreme < enough:
        check_stop()
        size = min(draws - drawn, _DRAWS_AT_ONCE, 1 + _CELLS_AT_ONCE // counts.size)
        extreme += int((log_factorial[tables.rvs(size)].sum(axis=(1, 2)) >= rarity - 1e-7).sum())
        drawn += size
    return (extreme + 1) / (drawn + 1), drawn

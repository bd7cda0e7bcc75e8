"""A rule's four-fold counts, and the measures that follow from them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.kernel import inlined, lean_kernel
from kutna.core.parallel import blocks, parallel_map
from kutna.core.state import Stored
from kutna.rules.baskets import Tally

_RULES_A_TASK = 20_000


@dataclass(frozen=True)
class RuleCounts(Stored):
    """For each rule, the baskets that hold both its sides, its antecedent and its consequent."""

    both: Ints
    antecedent: Ints
    consequent: Ints
    tally: Tally

    def take(self, which: Ints) -> RuleCounts:
        return RuleCounts(self.both[which], self.antecedent[which], self.consequent[which], self.tally)

    @property
    def confidence(self) -> Floats:
        return np.asarray(self.both / self.antecedent)

    @property
    def lift(self) -> Floats:
        """One division, so that a lift exactly at a threshold compares as equal."""
        return np.asarray(self.both * float(self.tally.total) / (self.antecedent * self.consequent.astype(np.float64)))

    @property
    def correlation(self) -> Floats:
        """The phi coefficient of the two sides. It orders rules as a chi-square test would."""
        if_share, then_share = self.antecedent / self.tally.total, self.consequent / self.tally.total
        spread = np.sqrt(if_share * (1 - if_share) * then_share * (1 - then_share))
        return (self.both / self.tally.total - if_share * then_share) / np.maximum(spread, 1e-300)

    def columns(self) -> dict[str, pl.Series]:
        """The counts and the measures. One with nothing to divide by is missing."""
        total, shown = self.tally.total, self.tally.shown
        a, b, c = self.both, self.antecedent - self.both, self.consequent - self.both
        four = {"a": shown(a), "b": shown(b), "c": shown(c), "d": shown(total - self.antecedent - c)}
        support, coverage, base_rate = a / total, self.antecedent / total, self.consequent / total
        with np.errstate(divide="ignore", invalid="ignore"):
            measures = {
                "support": support,
                "confidence": self.confidence,
                "lift": self.lift,
                "leverage": support - coverage * base_rate,
                "conviction": np.where((b == 0) & (a > 0), np.inf, (1 - base_rate) * self.antecedent / b),
                "p": fisher_p(*(np.rint(counts).astype(np.float64, copy=False) for counts in four.values())),
                "base_rate": base_rate,
            }
        undefined = not (self.antecedent.all() and self.consequent.all())
        return {name: pl.Series(values, nan_to_null=undefined) for name, values in (four | measures).items()}


def fisher_p(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """Fisher's exact test, one-sided: the chance of an `a` this large if the two sides were independent."""
    p = np.empty(len(a))
    parallel_map(lambda at: _fisher(a[at], b[at], c[at], d[at], p[at]), blocks(len(a), _RULES_A_TASK))
    return p


@lean_kernel
def _fisher(a_counts: Floats, b_counts: Floats, c_counts: Floats, d_counts: Floats, p: Floats) -> None:
    for rule in range(len(p)):
        a, b, c, d = a_counts[rule], b_counts[rule], c_counts[rule], d_counts[rule]
        if a == 0 or d == 0:
            p[rule] = 1
            continue
        # Sum the shorter tail, whose terms fall from the first. The lower one is the upper tail of `b`.
        upper = a * d > b * c
        if not upper:
            a, b, c, d = b + 1, a - 1, d - 1, c + 1
        logarithm = -_log_factorial(a + b + c + d)
        for cell, margin in ((a, a + b), (b, b + d), (c, a + c), (d, c + d)):
            logarithm += _log_factorial(margin) - _log_factorial(cell)
        tail = term = math.exp(logarithm)
        while term > 1e-13 * tail:
            term *= b * c / ((a + 1) * (d + 1))
            tail += term
            a, b, c, d = a + 1, b - 1, c - 1, d + 1
        p[rule] = min(1.0, tail) if upper else max(0.0, 1 - tail)


@inlined
def _log_factorial(n: float) -> float:
    """Stirling's series is as exact as `lgamma` from 30 on, and quicker."""
    if n < 30:
        return math.lgamma(n + 1)
    r = 1 / n
    return (n + 0.5) * math.log(n) - n + math.log(2 * math.pi) / 2 + r * (1 / 12 - r * r * (1 / 360 - r * r / 1260))

"""Oddness that allows for skew: how far a value lies beyond what its column's tail, and its row, lead one to expect."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.parallel import blocks, parallel_map
from kutna.core.sampling import sample
from kutna.core.state import Stored
from kutna.core.table import Table
from kutna.core.words import cell, number
from kutna.prepare.oddness import Oddness

# In a normal distribution, these shares of one side lie within one and two `_STEP`s of the median.
_STEP, _SHARES = 0.8224, (0.5892, 0.9)
_MOST_FITTED_CELLS = 2_000_000
_CELLS_A_BLOCK = 2**17
_FEWEST_ON_A_SIDE = 10
# A column is checked against the others if they explain this share of its variance.
_PREDICTABLE = 0.5
_MOST_PREDICTORS = 200
_MOST_GAPS = 0.2
# A miss is measured in units of at least this much of the column's spread, so that rounding is never odd.
_LEAST_MISS = 0.02
_WILD = 5.0
_DOUBT = 2.0
_MOST_REASONS = 3


@dataclass(frozen=True)
class Tails(Stored):
    """For the low and the high side of each column, Tukey's g-distribution: `spread * expm1(bend * z) / bend`.

    That is a normal distribution at a bend of 0, and a log-normal one above it.
    """

    spreads: Floats
    bends: Floats

    @classmethod
    def of(cls, points: Floats, least: float = 1e-9) -> Tails:
        spreads, bends = np.ones((2, points.shape[1])), np.full((2, points.shape[1]), 1e-6)
        for index, values in enumerate(points.T):
            for side, own in enumerate([-values[values < 0], values[values > 0]]):
                if len(own) >= _FEWEST_ON_A_SIDE:
                    near, far = np.quantile(own, _SHARES)
                    bend = bends[side, index] = max(1e-6, np.log(max(far / near - 1, 1)) / _STEP)
                    # Few values give a rough estimate, so they get the benefit of the doubt.
                    far *= 1 + _DOUBT / len(own) ** 0.5
                    spreads[side, index] = max(least, far * bend / np.expm1(2 * _STEP * bend))
        return cls(spreads, bends)

    def z(self, points: Floats) -> Floats:
        """How far out each value is, in standard deviations of a normal distribution. A gap gives 0."""
        high = points > 0
        bends, spreads = (np.where(high, each[1], each[0]) for each in (self.bends, self.spreads))
        return np.asarray(np.fmax(np.log1p(bends * np.abs(points) / spreads) / bends, 0))


@dataclass(frozen=True)
class Surprise(Oddness):
    """Works on points with NaN for a gap. `points[:, used] @ slopes - offsets` are the misses of the `predicted`.

    `usual` holds the low and the high end of the middle nine tenths of each column.
    """

    values: Tails
    usual: Floats
    used: Ints
    predicted: Ints
    slopes: Floats
    offsets: Floats
    misses: Tails

    @classmethod
    def of(cls, points: Floats, seed: int) -> Surprise:
        points = points[sample(len(points), max(1000, _MOST_FITTED_CELLS // points.shape[1]), seed)]
        values = Tails.of(points)
        used = np.flatnonzero(np.isnan(points).mean(axis=0) <= _MOST_GAPS)[:_MOST_PREDICTORS]
        tame = points[:, used][(values.z(points)[:, used] < _WILD).all(axis=1)]
        tame = tame[~np.isnan(tame).any(axis=1)]
        predictable, slopes = np.zeros(len(used), bool), np.zeros((len(used), len(used)))
        if len(used) > 1 and len(tame) >= max(5 * len(used), 4 * _FEWEST_ON_A_SIDE):
            covariance = np.cov(tame.T)
            precision = np.linalg.inv(covariance + np.diag(1e-6 * (covariance.diagonal() + 1)))
            predictable = covariance.diagonal() * precision.diagonal() >= 1 / (1 - _PREDICTABLE)
            slopes = precision / precision.diagonal()
        slopes = np.ascontiguousarray(slopes[:, predictable])
        offsets = np.median(tame @ slopes, axis=0) if predictable.any() else np.zeros(0)
        misses = Tails.of(tame @ slopes - offsets, _LEAST_MISS)
        return cls(values, np.array(list(map(_middle, points.T))).T, used, used[predictable], slopes, offsets, misses)

    def scores(self, points: Floats, training: bool) -> Floats:
        def of_rows(rows: slice) -> Floats:
            alone, in_company = self.values.z(points[rows]), self.misses.z(self._misses(points[rows]))
            return np.asarray(np.maximum(alone.max(axis=1), in_company.max(axis=1, initial=0)))

        parts = blocks(len(points), max(1, _CELLS_A_BLOCK // points.shape[1]))
        return np.concatenate([np.zeros(0), *parallel_map(of_rows, parts)])

    def reasons(self, rows: Table, points: Floats, centres: Floats, scales: Floats, threshold: float) -> pl.Series:
        """For each odd row, the values that are odd by themselves, or else the one that fits the others worst."""
        names, alone, misses = list(rows.columns), self.values.z(points), self._misses(points)
        in_company, (lows, highs) = self.misses.z(misses), self.usual * scales + centres
        values = [rows[name].to_list() for name in names]

        def reason(row: int) -> str:
            oddest = np.argsort(-alone[row], kind="stable")[:_MOST_REASONS]
            if far := [at for at in oddest.tolist() if alone[row, at] > threshold]:
                return "; ".join(
                    f"{names[at]} = {cell(values[at][row])} is {'high' if points[row, at] > 0 else 'low'} "
                    f"(most are {_rounded(lows[at], scales[at])} to {_rounded(highs[at], scales[at])})"
                    for at in far
                )
            worst = int(in_company[row].argmax())
            at, miss = self.predicted[worst], misses[row, worst]
            expected = _rounded(values[at][row] - miss * scales[at], scales[at])
            return (
                f"{names[at]} = {cell(values[at][row])} is {'high' if miss > 0 else 'low'} for such a row "
                f"(its other values suggest about {expected})"
            )

        return pl.Series([reason(row) for row in range(len(rows))], dtype=pl.String)

    def _misses(self, points: Floats) -> Floats:
        """They are NaN in a row with a gap."""
        return np.asarray(points[:, self.used] @ self.slopes - self.offsets)


def _middle(values: Floats) -> Floats:
    known = values[~np.isnan(values)]
    return np.quantile(known, [0.05, 0.95]) if len(known) else np.zeros(2)


def _rounded(value: float, scale: float) -> str:
    """To about a hundredth of the column's spread."""
    value = round(float(value), 1 - int(np.floor(np.log10(scale / 3))))
    return cell(value) if value.is_integer() else number(value, 9)

"""One number for each row, such as whether it is of a class, and how it differs between some rows and the rest."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints, Mask
from kutna.core.errors import KutnaError
from kutna.core.predictor import Labelled
from kutna.core.settings import Value
from kutna.core.table import Table
from kutna.core.words import count, number, percent
from kutna.stats.significance import two_sided_t
from kutna.validate.metrics import Z95, ratio, standard_error
from kutna.validate.performance import predictions_in
from kutna.validate.predictions import Predictions, group_numbers, positive_class, scorable, stretches_of_time

MOST_CLASSES = 20
_MOST_STRETCHES = 50
_SMALL_SHARE = 0.025


@dataclass(frozen=True)
class Outcome:
    """`values` are 1 and 0 if it `is_share`. Each array in `units` numbers sets of rows that are not independent."""

    label: str
    level: str | None
    values: Floats
    weights: Floats
    units: tuple[Ints, ...] = ()
    is_share: bool = False

    @property
    def name(self) -> str:
        return self.label if self.level is None else f"{self.label} = {self.level}"

    @property
    def measure(self) -> str:
        """The title of an axis."""
        return f"Share with {self.name}" if self.is_share else f"Average {self.name}"

    @cached_property
    def scores(self) -> Floats:
        """What is searched and tested, from 0 to 1. A number counts by its rank, so that huge ones cannot rule."""
        if self.is_share:
            return self.values
        _, places, sizes = np.unique(self.values, return_inverse=True, return_counts=True)
        ranks = sizes.cumsum() - sizes / 2
        return np.asarray((ranks - ranks[0]) / (np.ptp(ranks) or 1))[places]

    @cached_property
    def mean_score(self) -> float:
        return float(self.weighted.sum()) / self._weight

    @cached_property
    def weighted(self) -> Floats:
        """Each row's score times its weight."""
        return self.weights * self.scores

    @cached_property
    def variation(self) -> float:
        """The scores' sum of squares about their mean."""
        return float((self.weights * (self.scores - self.mean_score) ** 2).sum())

    @cached_property
    def _dispersion(self) -> float:
        """The scores' variance, as a share of that of 0s and 1s with the same mean."""
        return self.variation / (self._weight * self.mean_score * (1 - self.mean_score)) if self.variation else 1.0

    @property
    def overall(self) -> tuple[str, float]:
        """The mean, after what a chart calls it."""
        return f"all rows together: {self.spell(self.mean())}", self.mean()

    def on(self, table: Table) -> Outcome:
        """The same outcome in other rows, which all have a label."""
        rows, column = Labelled.of(table), table[self.label]
        values = rows.y if self.level is None else (column.cast(pl.String) == self.level).to_numpy().astype(float)
        return replace(self, values=values, weights=rows.repeats, units=units_of(table))

    def take(self, rows: Mask) -> Outcome:
        units = tuple(unit[rows] for unit in self.units)
        return replace(self, values=self.values[rows], weights=self.weights[rows], units=units)

    def mean(self, rows: Mask | bool = True) -> float:
        weights = self.weights * rows
        return float((weights * self.values).sum() / weights.sum())

    def share(self, rows: Mask) -> float:
        """What part of all the rows these are."""
        return float(self.weights[rows].sum() / self.weights.sum())

    def interval(self, rows: Mask) -> tuple[float, float]:
        """The 95% interval of the mean of these rows."""
        estimate, units = ratio(self.values * rows, rows, self.weights), next(iter(self.units), None)
        if self.is_share:
            return estimate.interval(units) or (0, 1)
        margin = Z95 * standard_error(estimate.influence(), units)
        return self.mean(rows) - margin, self.mean(rows) + margin

    @cached_property
    def spell(self) -> Callable[[float], str]:
        return spell_share if self.is_share else speller(self.values)

    def spell_apart(self, first: float, second: float) -> tuple[str, str]:
        """Two means, with a decimal more if they would look alike."""
        if self.is_share and round(100 * first) == round(100 * second):
            return percent(first, 1), percent(second, 1)
        return self.spell(first), self.spell(second)

    def surprise(
        self, sizes: Floats | float, totals: Floats | float, whole: tuple[float, float] | None = None
    ) -> Floats:
        """For sets of rows with these weights and sums of scores: a chi-square for each against the rest.

        The rest is that of all the rows, or of a `whole` with this weight and sum.
        """
        size, total = whole or (self._weight, self._weight * self.mean_score)
        return np.asarray(_deviance(sizes, totals, size - sizes, total - totals) * self._scale)

    @cached_property
    def _weight(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def _scale(self) -> float:
        return _worth(self.weights) / self._weight / self._dispersion

    def chance(self, rows: Mask) -> float:
        """The two-sided p value for a difference between these rows and the rest, by the likelihood ratio."""
        if rows.all() or not rows.any():
            return 1.0
        sides = self.weights * rows, self.weights * ~rows
        inside, outside = (float((weights * self.scores).sum() / weights.sum()) for weights in sides)
        if (inside - outside) * (self.mean(rows) - self.mean(~rows)) <= 0:
            return 1.0
        some, rest = map(_worth, sides)
        # Yates' correction, without which four rows of four would pass for proof.
        step = math.copysign(min(self._dispersion / 2, abs(inside - outside) / (1 / some + 1 / rest)), inside - outside)
        deviance = _deviance(some, some * inside - step, rest, rest * outside + step)
        chances = [math.erfc(math.sqrt(deviance / self._dispersion / 2))]
        for units in self.units:
            influence = (
                sides[0] * (self.scores - inside) / sides[0].sum() - sides[1] * (self.scores - outside) / sides[1].sum()
            )
            # Only whole units vary freely, and the side that has fewer of them limits what can be known.
            free = min(np.count_nonzero(np.bincount(units[side])) for side in (rows, ~rows)) - 1
            error = math.sqrt(np.square(np.bincount(units, influence)).sum() * (free + 1) / max(1, free))
            chances.append(float(two_sided_t((inside - outside) / max(error, 1e-12), free)) if free else 1.0)
        return max(chances)

    def against_rest(self, rows: Mask, clause: str) -> str:
        """As in `43% of rows where contract is monthly have churn = yes, against 7% of the rest`."""
        inside, outside = self.spell_apart(self.mean(rows), self.mean(~rows))
        if self.is_share:
            return f"{inside} of rows where {clause} have {self.name}, against {outside} of the rest"
        return f"{self.name} averages {inside} where {clause}, against {outside} in the other rows"


def spell_share(share: float) -> str:
    """A small share gets a decimal, as 0.6% and 1.4% are far apart."""
    return percent(share, int(share < _SMALL_SHARE))


def speller(values: Floats) -> Callable[[float], str]:
    """Writes a mean with enough digits for values that vary little beside their size, such as densities."""
    spread, size = float(values.std()), abs(float(values.mean()))
    return partial(number, digits=int(np.clip(math.log10(size / spread) + 2, 3, 12)) if 0 < spread < size else 3)


def outcomes_of(table: Table, positive: Value | None) -> list[Outcome]:
    """For rows that all have a label: the number, the class of interest, or else each of the commonest classes."""
    rows = Labelled.of(table)
    label, classes, weights = rows.target.name, rows.target.classes, rows.repeats
    totals = np.bincount(rows.y, weights) if classes else np.empty(0)
    chosen, units = positive_class(label, classes, totals, positive), units_of(table)
    if not classes:
        return [Outcome(label, None, rows.y, weights, units)]
    codes = np.sort(np.argsort(-totals, kind="stable")[:MOST_CLASSES]).tolist() if chosen is None else [chosen]
    return [Outcome(label, classes[code], (rows.y == code).astype(float), weights, units, True) for code in codes]


def labelled(table: Table) -> Table:
    """The rows that have a label, and a weight above zero."""
    rows = Labelled.of(table).table
    if len(rows) < 2:
        raise KutnaError(f"With {count(len(rows), 'labelled row')}, there is nothing to compare. Use more rows.")
    return rows


def judged(scored: Table) -> tuple[Table, Predictions, list[str]]:
    """The rows that count in a score, their predictions, and what a reader of any score on them must know."""
    predictions, notes = predictions_in(scored)
    rows = scorable(scored)
    if not (counted := predictions.weights > 0).all():
        rows, predictions = rows.where(pl.Series(counted)), predictions.take(counted)
    return rows, replace(predictions, units=next(iter(units_of(rows)), None)), notes


def units_of(table: Table) -> tuple[Ints, ...]:
    """The groups, and stretches of time, since neighbours in time resemble each other."""
    stretches = stretches_of_time(table, min(_MOST_STRETCHES, int(2 * len(table) ** 0.5)))
    return tuple(units for units in (group_numbers(table), stretches) if units is not None)


def _worth(weights: Floats) -> float:
    """How many rows of equal weight would tell as much (Kish's effective size)."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _deviance(size: Any, total: Any, other_size: Any, other_total: Any) -> Any:
    """Twice the log-likelihood that two shares gain over one. Unlike Pearson's statistic, it suits rare classes."""

    def fit(rows: Any, hits: Any) -> Any:
        return sum(part * np.log(np.maximum(part, 1e-300) / np.maximum(rows, 1e-100)) for part in _parts(rows, hits))

    gain = fit(size, total) + fit(other_size, other_total) - fit(size + other_size, total + other_total)
    return np.maximum(0, 2 * gain)


def _parts(rows: Any, hits: Any) -> tuple[Any, Any]:
    return np.maximum(hits, 0), np.maximum(rows - hits, 0)

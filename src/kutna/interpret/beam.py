"""The search for rules: a beam of conditions, narrowed one at a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kutna.core.arrays import Ints, Mask
from kutna.core.table import Table
from kutna.core.words import listed
from kutna.interpret.cuts import Condition
from kutna.interpret.grid import Grid
from kutna.interpret.outcome import Outcome

_WIDTH = 6
_MOST_CUTS = 30
# A group's merit is its size to this power, times its distance from the mean. Under 0.5 favours sharp groups.
_SIZE_POWER = 0.4
# A later group must be at least this share as far from the mean as the first.
_WEAKEST = 0.3
# With a smaller share of new rows than this, a group only repeats earlier ones.
_NEW = 0.3


@dataclass(frozen=True)
class Rule:
    """`sign` says on which side of the overall mean its `mean` lies."""

    conditions: tuple[Condition, ...]
    sign: int
    mean: float

    def holds(self, table: Table) -> Mask:
        return np.asarray(np.all([condition.holds(table) for condition in self.conditions], axis=0))

    @property
    def formula(self) -> str | None:
        parts = [formula for condition in self.conditions if (formula := condition.formula)]
        return " AND ".join(parts) if len(parts) == len(self.conditions) else None

    def __str__(self) -> str:
        return listed(map(str, self.conditions), limit=len(self.conditions))


@dataclass(frozen=True)
class _Candidate:
    conditions: tuple[int, ...]
    merit: float


def promising(grid: Grid, outcomes: Sequence[Outcome]) -> Grid:
    """Of many cuts, those whose best condition says most on its own."""
    most = _MOST_CUTS + len(outcomes) - 1
    if len(grid.cuts) <= most:
        return grid
    sizes, *totals = grid.totals(outcomes[0].weights, *(each.weighted for each in outcomes))
    merits = np.max([each.surprise(sizes, total) for each, total in zip(outcomes, totals, strict=True)], axis=0)
    return grid.only(np.sort(np.argsort(-merits[grid.best_of_each(merits)], kind="stable")[:most]))


def find_rules(grid: Grid, outcome: Outcome, sign: int, most: int, depth: int, fewest: float) -> list[Rule]:
    """Each is the best among the rows that no earlier one covers."""
    search = _Search(grid, outcome, sign, fewest)
    rules: list[Rule] = []
    left, floor = np.ones(len(outcome.values), bool), 0.0
    while grid.cuts and len(rules) < most and (conditions := search.best(np.flatnonzero(left), depth)):
        rows = search.rows(conditions)
        size, total = search.sums(rows & left)
        distance = sign * (total / size - outcome.mean_score)
        if distance <= floor or outcome.surprise(size, total) < search.bar * len(conditions):
            break
        if (rows & left).sum() >= _NEW * rows.sum():
            rules.append(Rule(tuple(map(grid.condition, conditions)), sign, outcome.mean(rows)))
        left, floor = left & ~rows, floor or _WEAKEST * distance
    return rules


@dataclass(frozen=True)
class _Search:
    grid: Grid
    outcome: Outcome
    sign: int
    fewest: float

    @property
    def bar(self) -> float:
        """About the largest chi-square that chance gives among all the conditions."""
        return 2 * math.log(max(10, self.grid.tried))

    def rows(self, conditions: Sequence[int]) -> Mask:
        return np.asarray(np.all([self.grid.rows(index) for index in conditions], axis=0))

    def sums(self, rows: Mask | Ints) -> tuple[float, float]:
        return float(self.outcome.weights[rows].sum()), float(self.outcome.weighted[rows].sum())

    def best(self, among: Ints, depth: int) -> tuple[int, ...]:
        beam, best = [_Candidate((), -math.inf)], _Candidate((), 0)
        for _ in range(depth):
            found = {frozenset(each.conditions): each for parent in beam for each in self._narrowed(parent, among)}
            beam = sorted(found.values(), key=lambda each: -np.float32(each.merit))[:_WIDTH]
            best = max([best, *beam], key=lambda each: np.float32(each.merit))
        return self._pruned(best.conditions, among)

    def _narrowed(self, parent: _Candidate, among: Ints) -> Iterator[_Candidate]:
        """With one more condition: the best on each column, where it clearly helps."""
        grid, outcome, rows = self.grid, self.outcome, among
        for index in parent.conditions:
            rows = rows[grid.rows(index, rows)]
        counts, sizes, totals = grid.totals(None, outcome.weights, outcome.weighted, rows=rows)
        distances = self.sign * (totals / np.maximum(sizes, 1e-100) - outcome.mean_score)
        merits = np.abs(sizes) ** _SIZE_POWER * distances * np.sqrt(grid.plainness)
        allowed = (counts >= self.fewest) & (counts < len(outcome.values)) & (merits > parent.merit)
        if parent.conditions:
            allowed &= outcome.surprise(sizes, totals, self.sums(rows)) >= self.bar
            allowed &= ~np.isin(grid.owners, grid.owners[list(parent.conditions)])
            merits *= np.sqrt(grid.plainness[list(parent.conditions)]).prod()
        for index in grid.best_of_each(np.where(allowed, merits, -np.inf)).tolist():
            if allowed[index]:
                yield _Candidate((*parent.conditions, index), merits[index])

    def _pruned(self, conditions: tuple[int, ...], among: Ints) -> tuple[int, ...]:
        """Less an early condition that the later ones have made idle."""
        for index in conditions[:-1]:
            others = tuple(other for other in conditions if other != index)
            wider, narrower = (self.sums(among[self.rows(each)[among]]) for each in (others, conditions))
            if self.outcome.surprise(*narrower, wider) < self.bar / 2:
                conditions = others
        return conditions

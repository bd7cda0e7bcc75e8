"""Filling a gap from the most similar rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.features import USABLE, as_floats
from kutna.core.result import Result
from kutna.core.sampling import sample_rows
from kutna.core.state import State
from kutna.core.table import Table
from kutna.core.words import count
from kutna.prepare.fills import MEASURED, Fills, like, measured
from kutna.prepare.useless import id_reason, without_copies
from kutna.stats.proximity import nearest
from kutna.stats.space import Space

# The search then takes time in proportion to the number of gaps.
MOST_DONORS = 10_000


@dataclass(frozen=True)
class Donors(State):
    """Training rows that lend their `values`, with their `points` in `space`. Where none is alike, `averages` fill."""

    space: Space
    points: Floats
    values: pl.DataFrame
    weights: Floats
    neighbors: int
    averages: Fills
    only_fills_gaps: ClassVar[bool] = True

    def transform(self, table: Table) -> Table:
        points = self.space.points(table)

        def estimate(name: str) -> pl.Series:
            return self._borrow(name, table.columns[name].type in MEASURED, points[table[name].is_null().to_numpy()])

        filled = self.averages.filled(table, estimate)
        return table.with_columns(filled, made_from={name: [name, *self.space.columns] for name in filled})

    def summarise(self, training: Table | None) -> Result:
        assert training is not None
        sampled = [f"They were sought in a sample of {MOST_DONORS:,} rows."] * (len(training) > MOST_DONORS)
        how = f" from the {count(self.neighbors, 'most similar row')}"
        return self.averages.report(how, sampled)

    def _borrow(self, name: str, average: bool, queries: Floats) -> pl.Series:
        column = self.values[name]
        numbers = measured(column) if average else as_floats(column.rank("dense"))
        known = np.flatnonzero(~np.isnan(numbers))
        if not len(known):
            return column.clear(len(queries))
        found, distances = nearest(queries, self.points[known], "gower", self.neighbors)
        # Gower's distance is 1 between rows that have nothing in common.
        lenders, votes = known[found], self.weights[known[found]] * (distances < 1)
        totals = np.where(votes.any(axis=1), votes.sum(axis=1), np.nan)
        offered = numbers[lenders]
        if average:
            return like(column, (offered * votes).sum(axis=1) / totals)
        support = np.array([((offered == own[:, None]) * votes).sum(axis=1) for own in offered.T])
        winners = np.where(np.isnan(totals), np.nan, lenders[np.arange(len(lenders)), support.argmax(axis=0)])
        return column.gather(pl.Series(winners, nan_to_null=True).cast(pl.UInt32))


def learn_donors(table: Table, names: Sequence[str], neighbors: int, seed: int) -> Donors | Fills:
    averages, rows = Fills.of(table, names), without_copies(table)
    compared = [name for name in table.pick(None, USABLE) if not id_reason(rows, name)]
    if not compared:
        return averages
    weights = table.weights()
    weights = np.ones(len(table)) if weights is None else weights
    lending = np.flatnonzero(weights)
    lending = lending[sample_rows(len(lending), MOST_DONORS, seed=seed)]
    space, donors = Space.of(table, "gower", compared), table.take(lending)
    values = pl.DataFrame([donors[name] for name in names if table.columns[name].type != "text"])
    return Donors(space, space.points(donors), values, weights[lending], neighbors, averages)

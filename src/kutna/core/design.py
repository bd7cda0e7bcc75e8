"""The design matrix, for methods that need complete numeric rows: linear models, distances, networks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kutna.core.arrays import Floats
from kutna.core.features import Feature, Features
from kutna.core.memory import require_memory
from kutna.core.state import Stored
from kutna.core.table import Table
from kutna.core.words import quoted

# Rarer categories of a column share the reference level, so an id-like column cannot fill the memory.
MOST_LEVELS = 200


@dataclass(frozen=True)
class Terms(Stored):
    """One feature's columns in the design: its value, or a 0/1 column for each of the category codes in `levels`.

    `fill` stands in for a missing or unseen value: the training mean of each of those columns.
    """

    feature: Feature
    levels: tuple[int, ...] | None
    fill: tuple[float, ...]

    @property
    def names(self) -> list[str]:
        name = self.feature.name
        return [name] if self.levels is None else [f"{name}={self.feature.levels[code]}" for code in self.levels]

    def write(self, table: Table, out: Floats) -> None:
        """Fill `out`, which has a row for each term."""
        values = self.feature.values(table)
        out[:] = values if self.levels is None else values == np.array(self.levels)[:, None]
        if (gaps := np.isnan(values)).any():
            out[:, gaps] = np.array(self.fill)[:, None]


@dataclass(frozen=True)
class Design(Stored):
    """Numbers, dates and ordinal ranks as they are, nominal columns as 0/1 columns, gaps filled with means."""

    terms: tuple[Terms, ...]
    notes: tuple[str, ...]

    @classmethod
    def of(cls, table: Table, features: Features, weights: Floats | None = None, reference: bool = False) -> Design:
        """With `reference`, each nominal column's first category has no column of its own."""
        terms, gappy, crowded = [], [], []
        for feature in features.each:
            values = feature.values(table)
            known = ~np.isnan(values)
            own = weights
            if not known.all():
                gappy.append(feature.name)
                values, own = values[known], None if weights is None else weights[known]
            total = len(values) if own is None else own.sum()
            if feature.type != "nominal":
                mean = (values.sum() if own is None else values @ own) / total if total else 0.0
                terms.append(Terms(feature, None, (float(mean),)))
                continue
            shares = np.bincount(values.astype(np.intp), own, len(feature.levels)) / (total or 1)
            levels = np.sort(np.argsort(-shares, kind="stable")[:MOST_LEVELS])
            if len(levels) < len(shares):
                crowded.append(feature.name)
            elif reference:
                levels = levels[1:]
            terms.append(Terms(feature, tuple(levels.tolist()), tuple(shares[levels].tolist())))
        notes = list(features.notes)
        if gappy:
            notes.append(f"Missing values in {quoted(gappy)} were filled with the column's mean or category shares.")
        if crowded:
            notes.append(f"Only the {MOST_LEVELS} commonest categories of {quoted(crowded)} are told apart.")
        return cls(tuple(terms), tuple(notes))

    @property
    def names(self) -> list[str]:
        """The name of each column of the matrix."""
        return [name for terms in self.terms for name in terms.names]

    @property
    def sources(self) -> list[str]:
        """The table's columns that the matrix is made from."""
        return [terms.feature.name for terms in self.terms]

    @property
    def means(self) -> Floats:
        """The training mean of each column of the matrix."""
        return np.array([mean for terms in self.terms for mean in terms.fill])

    def matrix(self, table: Table) -> Floats:
        """Rows by terms, stored column by column; `.T` is a contiguous array of columns."""
        width = sum(len(terms.fill) for terms in self.terms)
        require_memory(8 * width * len(table), f"A matrix of {len(table):,} rows by {width:,} terms")
        columns = np.empty((width, len(table)))
        start = 0
        for terms in self.terms:
            terms.write(table, columns[start : start + len(terms.fill)])
            start += len(terms.fill)
        return columns.T

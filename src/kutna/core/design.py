"""The design matrix, for methods that need complete numeric rows: linear models, distances, networks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kutna.core.arrays import Floats
from kutna.core.features import Feature, Features
from kutna.core.memory import require_memory
from kutna.core.parallel import blocks, map_columns, parallel_map
from kutna.core.state import Stored
from kutna.core.streaming.passes import total_of
from kutna.core.table import Table
from kutna.core.words import quoted

# Rarer categories of a column share the reference level, so an id-like column cannot fill the memory.
MOST_LEVELS = 200
_CELLS_A_BLOCK = 2**19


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

    def write(self, values: Floats, out: Floats) -> None:
        """Fill `out`, which has a row for each term, from the feature's unchecked values."""
        out[:] = values if self.levels is None else values == np.array(self.levels)[:, None]
        if not (known := np.isfinite(values)).all():
            out[:, ~known] = np.array(self.fill)[:, None]


@dataclass(frozen=True)
class Design(Stored):
    """Numbers, dates and ordinal ranks as they are, nominal columns as 0/1 columns, gaps filled with means."""

    terms: tuple[Terms, ...]
    notes: tuple[str, ...]

    @classmethod
    def of(cls, table: Table, features: Features, weighted: bool = False, reference: bool = False) -> Design:
        """With `reference`, each nominal column's first category has no column of its own."""

        def summarise(part: Table) -> tuple[tuple[Floats, float, int], ...]:
            weights = part.weights() if weighted else None
            return tuple(map_columns(lambda feature: _sums(feature, part, weights), features.each, len(part)))

        found = list(zip(features.each, total_of(table, summarise), strict=True))
        terms = [_terms(feature, sums / (total or 1), reference) for feature, (sums, total, _) in found]
        gappy = [feature.name for feature, (_, _, gaps) in found if gaps]
        crowded = [f.name for f in features.each if f.type == "nominal" and len(f.levels) > MOST_LEVELS]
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
        return list(dict.fromkeys(terms.feature.source for terms in self.terms))

    @property
    def means(self) -> Floats:
        """The training mean of each column of the matrix."""
        return np.array([mean for terms in self.terms for mean in terms.fill])

    def reader(self, table: Table, also: Floats | None = None) -> Callable[[slice], Floats]:
        """Gives any block of rows as a new array with a row for each term, and then one for `also`."""
        values = [terms.feature.unchecked(table) for terms in self.terms]
        ends = np.cumsum([len(terms.fill) for terms in self.terms]).tolist()

        def read(rows: slice) -> Floats:
            columns = np.empty((sum(ends[-1:]) + (also is not None), rows.stop - rows.start))
            for terms, own, end in zip(self.terms, values, ends, strict=True):
                terms.write(own[rows], columns[end - len(terms.fill) : end])
            if also is not None:
                columns[-1] = also[rows]
            return columns

        return read

    def matrix(self, table: Table) -> Floats:
        """Rows by terms, stored column by column; `.T` is a contiguous array of columns."""
        width = len(self.means)
        require_memory(8 * width * len(table), f"A matrix of {len(table):,} rows by {width:,} terms")
        return self.reader(table)(slice(0, len(table))).T

    def map_blocks(self, table: Table, function: Callable[[Floats], Floats]) -> Floats:
        """`function` of the matrix, worked out for a block of rows at a time."""
        read, size = self.reader(table), max(1024, _CELLS_A_BLOCK // max(1, len(self.means)))
        return np.concatenate(
            parallel_map(lambda rows: function(read(rows).T), blocks(len(table), size) or [slice(0, 0)])
        )


def _sums(feature: Feature, table: Table, weights: Floats | None) -> tuple[Floats, float, int]:
    """The sum of a feature's known values, or of the weights at each level; their whole weight; and the gaps."""
    values = feature.unchecked(table)
    with np.errstate(invalid="ignore", over="ignore"):
        # A finite sum shows that there is no gap, which saves a pass over most columns.
        if not np.isfinite(sums := values.sum()):
            known = np.isfinite(values)
            values, weights = values[known], None if weights is None else weights[known]
            sums = values.sum()
        if feature.type == "nominal":
            sums = np.bincount(values.astype(np.intp), weights, len(feature.levels))
        elif weights is not None:
            sums = (values * weights).sum()
    return sums, len(values) if weights is None else weights.sum(), len(table) - len(values)


def _terms(feature: Feature, means: Floats, reference: bool) -> Terms:
    if feature.type != "nominal":
        return Terms(feature, None, (float(means),))
    levels = np.sort(np.argsort(-means, kind="stable")[:MOST_LEVELS])
    if reference and len(levels) == len(means):
        levels = levels[1:]
    return Terms(feature, tuple(levels.tolist()), tuple(means[levels].tolist()))

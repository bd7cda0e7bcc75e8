"""Items: what a table's cells stand for. This is fitted once, so new rows get the same items."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints, Mask
from kutna.core.errors import KutnaError
from kutna.core.features import Feature
from kutna.core.parallel import map_columns
from kutna.core.state import Stored
from kutna.core.table import Table
from kutna.core.words import cell
from kutna.learn.trees.conditions import Condition
from kutna.rules.baskets import Baskets
from kutna.rules.index import Index
from kutna.rules.order import stable_order
from kutna.rules.sets import starts_of

# The rows that hold an item, in order, and that item's place among those of its column.
Cells = tuple[Ints, Ints]


class ItemSource(Stored):
    """The items that one column gives."""

    column: str

    def cells(self, table: Table) -> Cells:
        raise NotImplementedError

    def names(self) -> Sequence[str]:
        raise NotImplementedError

    def phrases(self) -> Sequence[str]:
        """The items as a sentence has them."""
        return self.names()

    def only(self, kept: Mask) -> ItemSource:
        """The same with these items alone, of which there is at least one."""
        return self

    @property
    def exclusive(self) -> bool:
        """Whether a row's one value rules out all the other items."""
        return False


@dataclass(frozen=True)
class FlagItem(ItemSource):
    """A 0/1 column, which is one item."""

    column: str

    def cells(self, table: Table) -> Cells:
        values = table[self.column]
        if not values.dtype.is_numeric() and values.dtype != pl.Boolean:
            values = values.cast(pl.String).str.to_lowercase().is_in(["1", "true"])
        rows = values.cast(pl.Boolean).arg_true().to_numpy()
        return rows, np.zeros(len(rows), np.int32)

    def names(self) -> Sequence[str]:
        return [self.column]


@dataclass(frozen=True)
class WordItems(ItemSource):
    """An item for each category or token. A `bare` one is not named after its column."""

    column: str
    words: tuple[str, ...]
    bare: bool
    one_a_row: bool

    def cells(self, table: Table) -> Cells:
        return WordCells.of(table[self.column]).among(self.words)

    def names(self) -> Sequence[str]:
        return self.words if self.bare else [f"{self.column}={word}" for word in self.words]

    def phrases(self) -> Sequence[str]:
        verb = "=" if self.one_a_row else "has"
        return self.words if self.bare else [f"{self.column} {verb} {word}" for word in self.words]

    def only(self, kept: Mask) -> ItemSource:
        return replace(self, words=tuple(itertools.compress(self.words, kept.tolist())))

    @property
    def exclusive(self) -> bool:
        return self.one_a_row


@dataclass(frozen=True)
class RangeItems(ItemSource):
    """An item for each range of numbers or dates: above its low and up to its high, or one value if they are equal."""

    column: str
    feature: Feature
    lows: Floats
    highs: Floats

    def cells(self, table: Table) -> Cells:
        values = self.feature.values(table)
        # NaN, which equals nothing, stands for the range above the last.
        lows, highs = np.append(self.lows, np.nan), np.append(self.highs, np.nan)
        places = np.searchsorted(self.highs, values)
        inside = (values > lows[places]) | (values == highs[places])
        return np.flatnonzero(inside), places[inside]

    def names(self) -> Sequence[str]:
        return [f"{self.column}={self._spell(low, high)}" for low, high in self._ranges()]

    def phrases(self) -> Sequence[str]:
        return [
            f"{self.column} = {self._spell(low, high)}"
            if low == high
            else str(Condition(self.feature, False, low, high))
            for low, high in self._ranges()
        ]

    def only(self, kept: Mask) -> ItemSource:
        return replace(self, lows=self.lows[kept], highs=self.highs[kept])

    @property
    def exclusive(self) -> bool:
        return True

    def _ranges(self) -> list[tuple[float, float]]:
        return list(zip(self.lows.tolist(), self.highs.tolist(), strict=True))

    def _spell(self, low: float, high: float) -> str:
        """As `discretize` names its intervals."""
        start, end = (self.feature.spell(bound, digits=12) if math.isfinite(bound) else "" for bound in (low, high))
        if low == high:
            return end
        return f"{start} to {end}" if start and end else f"over {start}" if start else f"up to {end}"


@dataclass(frozen=True)
class Items(Stored):
    """All items, coded column by column. With a `transaction` column, the rows that share its value are one basket."""

    sources: tuple[ItemSource, ...]
    transaction: str | None

    @cached_property
    def names(self) -> pl.Series:
        return pl.Series([name for source in self.sources for name in source.names()], dtype=pl.String)

    @cached_property
    def phrases(self) -> pl.Series:
        return pl.Series([phrase for source in self.sources for phrase in source.phrases()], dtype=pl.String)

    @cached_property
    def spans(self) -> list[slice]:
        """The codes of each source's items."""
        starts = starts_of(np.array([len(source.names()) for source in self.sources], np.int64))
        return [slice(start, stop) for start, stop in itertools.pairwise(starts.tolist())]

    def __len__(self) -> int:
        return self.spans[-1].stop if self.spans else 0

    def columns(self) -> list[str]:
        return [source.column for source in self.sources] + self.identifiers()

    def identifiers(self) -> list[str]:
        return [self.transaction] if self.transaction else []

    def features(self, table: Table) -> list[str]:
        """The columns that new rows must have, which the label is not among."""
        return [name for name in self.columns() if table.columns[name].role != "label"]

    def only(self, kept: Mask) -> Items:
        pairs = zip(self.sources, self.spans, strict=True)
        return replace(self, sources=tuple(source.only(kept[span]) for source, span in pairs if kept[span].any()))

    def baskets(self, table: Table, weighted: bool = True, cells: Sequence[Cells] | None = None) -> Baskets:
        """The table's baskets. `cells` holds those of each source, if they are at hand."""
        cells = cells or map_columns(lambda source: source.cells(table), self.sources, len(table))
        none = np.empty(0, np.int32)
        holders = np.concatenate([none, *(rows for rows, _ in cells)], dtype=np.int32)
        coded = (own + span.start if span.start else own for (_, own), span in zip(cells, self.spans, strict=True))
        items = np.concatenate([none, *coded], dtype=np.int32)
        size, weights = len(table), table.weights() if weighted else None
        if self.transaction:
            basket_of_row = self.basket_of_row(table)
            size, holders = int(basket_of_row.max(initial=-1)) + 1, basket_of_row[holders]
            order = stable_order(holders.astype(np.int64) + 1)[np.count_nonzero(holders < 0) :]
            holders, items = holders[order], items[order]
            weights = None if weights is None else _basket_weights(table[self.transaction], basket_of_row, weights)
        return Baskets.of(size, len(self), holders, items, weights)

    def basket_of_row(self, table: Table) -> Ints:
        """Each row's basket, or -1 if it has no transaction."""
        if self.transaction is None:
            return np.arange(len(table), dtype=np.int32)
        return (table[self.transaction].rank("dense").cast(pl.Int32) - 1).fill_null(-1).to_numpy()


@dataclass(frozen=True)
class WordCells:
    """A column's categories or tokens: the row of each, and its place among the `distinct` ones."""

    rows: Ints
    codes: Ints
    distinct: pl.Series

    @classmethod
    def of(cls, values: pl.Series) -> WordCells:
        rows = np.arange(len(values), dtype=np.int32)
        if values.dtype == pl.List:
            sizes = values.list.len()
            rows = np.repeat(rows, (sizes.fill_null(0) if sizes.has_nulls() else sizes).to_numpy())
            values = values.explode(empty_as_null=False, keep_nulls=False)
        index = Index(values.cast(pl.String).hash().to_numpy())
        text = values[index.firsts].cast(pl.String)
        return cls(rows, index.codes, text.str.strip_suffix(".0") if values.dtype.is_float() else text)

    def among(self, words: Sequence[str]) -> Cells:
        """The cells that hold one of these words."""
        place_of = {word: place for place, word in enumerate(words)}
        known = np.array([place_of.get(word, -1) for word in self.distinct.to_list()], np.int32)
        places = known[self.codes]
        return (self.rows, places) if known.min(initial=0) >= 0 else (self.rows[places >= 0], places[places >= 0])


def _basket_weights(transactions: pl.Series, basket_of_row: Ints, weights: Floats) -> Floats:
    # The spare last place takes the rows with no transaction.
    own = np.zeros(basket_of_row.max(initial=-1) + 2)
    own[basket_of_row] = weights
    if len(clashes := np.flatnonzero((own[basket_of_row] != weights) & (basket_of_row >= 0))):
        raise KutnaError(
            f"The rows of transaction {cell(transactions[int(clashes[0])])!r} have different weights. A weight says "
            "how often the whole transaction counts, so give all its rows the same one, or take the weight role away."
        )
    return own[:-1]

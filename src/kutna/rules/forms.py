"""Telling which form a table has (baskets, pairs, 0/1 columns or an ordinary table), and finding its items."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.columns import CATEGORICAL, Columns, ColumnType
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE, Feature, Levels
from kutna.core.parallel import map_columns
from kutna.core.streaming.parts import is_streamed, summarise_parts
from kutna.core.streaming.passes import by_column, in_memory
from kutna.core.streaming.streamed import detached
from kutna.core.table import Table
from kutna.core.words import count, quoted
from kutna.prepare.bins import frequency_cuts
from kutna.rules.baskets import Baskets
from kutna.rules.items import Cells, FlagItem, Items, ItemSource, RangeItems, WordCells, WordItems
from kutna.rules.on_parts import StreamedBaskets
from kutna.stats.distribution import Distribution
from kutna.stats.sketches import DISTINCT_ERROR, distinct_counts, exact_at
from kutna.stats.weighted import known_in

_ITEM_TYPES: tuple[ColumnType, ...] = (*USABLE, "tokens")
_NAMING_TYPES: tuple[ColumnType, ...] = (*CATEGORICAL, "text", "integer")
_WORDED_TYPES: tuple[ColumnType, ...] = (*CATEGORICAL, "text", "tokens")
_MOST_UNCUT_VALUES = 10
_ROWS_TO_GUESS_FROM = 10_000
_NUMBER = r"[\W_]*(id|no|nr|num|number|code|key)?"
_TRANSACTION = re.compile(rf"(t|trans|transaction|basket|cart|order|invoice|receipt|bill|session|visit){_NUMBER}")
_BUYER = re.compile(rf"(customer|member|user){_NUMBER}|id")
_ITEM = re.compile(rf"(item|product|article|sku|stock)s?({_NUMBER}|[\W_]*(name|description))")


@dataclass(frozen=True)
class Reading:
    """A table as baskets, with sentences that say how it was read."""

    items: Items
    baskets: Baskets | StreamedBaskets
    notes: list[str]


def read_rows(table: Table, columns: Columns | None, bins: int, zeros: bool) -> Reading:
    """Each row as a basket."""
    label, features = table.with_role("label"), table.pick(columns, (*_ITEM_TYPES, "text") if columns else _ITEM_TYPES)
    tokens = [name for name in features if table.columns[name].type == "tokens"]
    flags = set() if zeros else _flags(table, [name for name in features if name not in (label, *tokens)])
    others = [name for name in features if name not in flags and name != label]
    if columns is None and tokens:
        features, flags = tokens, set()
    elif columns is None and len(flags) > 1 and _all_name_rows(table, others):
        features = [name for name in features if name in flags]
    elif others:
        flags = set()
    if columns is None and label and table.columns[label].type in USABLE:
        features = [*features, label]
    if not features:
        raise KutnaError(
            "There is no column to take items from. Read a file of baskets with read_baskets, and turn text into "
            "items with tokenize."
        )

    used = set(features)
    names = [name for name in table.columns if name in used]
    worded = [name for name in names if name not in flags and table.columns[name].type in _WORDED_TYPES]
    measured = [name for name in names if name not in flags and table.columns[name].type not in _WORDED_TYPES]
    sources: dict[str, ItemSource] = {name: FlagItem(name) for name in flags}
    for name, spread in zip(
        measured, exact_at(table, measured, known_in, [n / bins for n in range(1, bins)]), strict=True
    ):
        sources[name] = _ranges(Feature.of(table, name), spread, bins)
    words, cells = _words(table, worded)
    sources |= {n: WordItems(n, words[n], tokens == [n], table.columns[n].type != "tokens") for n in worded}
    items = Items(tuple(sources[name] for name in names), None)
    notes = ["Each 0/1 column is an item, which the rows with a 1 hold."] if flags else []
    if cut := [s.column for s in items.sources if isinstance(s, RangeItems) and np.isinf(s.highs).any()]:
        notes.append(f"Cut into at most {bins} ranges with about as many rows in each: {quoted(cut)}.")
    notes += _unused(table, used) if columns is None else []
    if is_streamed(table):
        return Reading(items, StreamedBaskets(table, items), notes)
    every = map_columns(lambda name: cells.get(name) or sources[name].cells(table), names, len(table))
    return Reading(items, items.baskets(table, cells=every), notes)


def read_pairs(table: Table, transaction: str, item: str) -> Reading:
    """Each row as one item of a transaction."""
    table = in_memory(table, "A list of pairs of a transaction and an item", "a row for each basket")
    words, cells = _words(table, [item])
    items = Items((WordItems(item, words[item], bare=True, one_a_row=False),), transaction)
    notes = [f"The rows with the same {transaction!r} are one basket, and {item!r} names its items."]
    if lost := table[transaction].null_count():
        notes.append(f"Left out {count(lost, 'row')} with no {transaction!r}.")
    return Reading(items, items.baskets(table, cells=[cells[item]]), notes + _unused(table, {transaction, item}))


def named_pair(table: Table, transaction: str | None, item: str | None) -> tuple[str, str]:
    """The transaction and item columns, of which the user named at least one."""
    transaction = transaction and table.find(transaction, (*USABLE, "text"))
    item = item and table.find(item, (*_ITEM_TYPES, "text"))
    transaction = transaction or next(iter(_transactions(table, item)), None)
    item = item or _item_column(table, transaction)
    if not transaction or not item or transaction == item:
        raise KutnaError(f"Pairs need two columns. Set transaction and item to two of {quoted(table.columns, 10)}.")
    return transaction, item


def guessed_pair(table: Table) -> tuple[str, str] | None:
    """The transaction and item columns, if roles, names or the shape of the table show it to be a list of pairs."""
    if table.with_role("label") or table.pick(None, ["tokens"]):
        return None
    table = table.head(_ROWS_TO_GUESS_FROM) if is_streamed(table) else table
    features = table.pick()
    for transaction in _transactions(table, None):
        item = _item_column(table, transaction)
        plain = item and (_is_called(item, _ITEM) or set(features) <= {transaction, item})
        if item and plain and table[transaction].n_unique() < len(table) <= 2 * _distinct(table, transaction, item):
            return transaction, item
    if len(features) == 2 and features == table.pick(None, _NAMING_TYPES):
        # Transactions come in runs and seldom repeat an item, which is rare for two ordinary columns.
        first, second = features
        in_runs = 2 < table[first].n_unique() == len(table[first].rle()) <= 0.8 * len(table)
        if in_runs and not _is_flag(table[second]) and _distinct(table, first, second) >= 0.9 * len(table):
            return first, second
    return None


def _distinct(table: Table, *names: str) -> int:
    return pl.DataFrame([table[name] for name in names]).n_unique()


def _is_called(name: str, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.fullmatch(name.strip().lower()))


def _transactions(table: Table, item: str | None) -> list[str]:
    """The columns that may name a transaction, the likeliest first."""
    names = [name for name, column in table.columns.items() if name != item and column.type in _NAMING_TYPES]
    return [
        *(name for name in names if _is_called(name, _TRANSACTION)),
        *(name for name in names if table.columns[name].role in ("id", "group")),
        *(name for name in names if _is_called(name, _BUYER)),
        *(names if item and len(names) == 1 else ()),
    ]


def _item_column(table: Table, transaction: str | None) -> str | None:
    """The only other column, or else the one that is called an item. Names are preferred to codes."""
    others = [name for name in table.pick(None, _NAMING_TYPES) if name != transaction]
    if len(others) > 1:
        others = [name for name in others if _is_called(name, _ITEM)]
    return min(others, key=lambda name: table.columns[name].type == "integer", default=None)


def _flags(table: Table, names: list[str]) -> set[str]:
    """The 0/1 columns. Of a stream, a few different values of each are enough to tell."""

    def few(values: pl.Series) -> pl.Series:
        return detached(values.unique().head(_MOST_UNCUT_VALUES).to_frame()).to_series()

    columns = summarise_parts(
        table,
        (lambda part: [few(part[name]) for name in names]) if is_streamed(table) else lambda t: [t[n] for n in names],
        lambda first, second: [few(pl.concat(pair)) for pair in zip(first, second, strict=True)],
    )
    return {values.name for values in columns if _is_flag(values)}


def _is_flag(values: pl.Series) -> bool:
    if values.dtype == pl.Boolean:
        return True
    if values.dtype.is_numeric():
        return (
            values.min() in (0, 1)
            and values.max() in (0, 1)
            and (values.dtype.is_integer() or values.n_unique() <= 2 + values.has_nulls())
        )
    if values.dtype not in (pl.String, pl.Enum) or values.head(100).n_unique() > 3:
        return False
    spellings = set(values.unique().drop_nulls().cast(pl.String).str.to_lowercase())
    return spellings <= {"0", "1"} or spellings <= {"true", "false"}


def _all_name_rows(table: Table, names: list[str]) -> bool:
    if any(table.columns[name].type not in _NAMING_TYPES for name in names):
        return False
    least = len(table) * (1 - DISTINCT_ERROR * is_streamed(table))
    return all(distinct + (known < len(table)) >= least for distinct, known in distinct_counts(table, names).values())


def _unused(table: Table, used: set[str]) -> list[str]:
    unused = [name for name in table.pick() if name not in used]
    return [f"Not used for items: {quoted(unused)}."] if unused else []


def _words(table: Table, names: list[str]) -> tuple[dict[str, tuple[str, ...]], dict[str, Cells]]:
    """The columns' words and, for rows in memory, their cells, from one pass over the text."""
    streamed = is_streamed(table)

    def look(part: Table, name: str, _: object) -> tuple[Levels, WordCells | None]:
        found = WordCells.of(part[name])
        return Levels.of(
            part[name] if part.columns[name].type == "ordinal" else found.distinct.alias(name)
        ), None if streamed else found

    found = dict(zip(names, by_column(table, names, look), strict=True))
    words = {name: tuple(filter(None, levels.ordered)) for name, (levels, _) in found.items()}
    at_hand = {name: own for name, (_, own) in found.items() if own is not None}
    return words, dict(
        zip(at_hand, map_columns(lambda n: at_hand[n].among(words[n]), at_hand, len(table)), strict=True)
    )


def _ranges(feature: Feature, spread: Distribution, bins: int) -> RangeItems:
    name = feature.name
    if len(spread) <= _MOST_UNCUT_VALUES:
        return RangeItems(name, feature, spread.values, spread.values)
    cuts = np.array(frequency_cuts(spread, bins))
    cuts = np.floor(cuts) if feature.type in ("integer", "date") else cuts
    return RangeItems(name, feature, np.append(-np.inf, cuts), np.append(cuts, np.inf))

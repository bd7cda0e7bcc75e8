"""Telling which form a table has (baskets, pairs, 0/1 columns or an ordinary table), and finding its items."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.columns import CATEGORICAL, Columns, ColumnType, levels_of
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE, Feature
from kutna.core.parallel import map_columns
from kutna.core.table import Table
from kutna.core.words import count, quoted
from kutna.prepare.bins import frequency_cuts
from kutna.rules.baskets import Baskets
from kutna.rules.items import Cells, FlagItem, Items, ItemSource, RangeItems, WordCells, WordItems
from kutna.stats.distribution import Distribution
from kutna.stats.weighted import known_values

_ITEM_TYPES: tuple[ColumnType, ...] = (*USABLE, "tokens")
_NAMING_TYPES: tuple[ColumnType, ...] = (*CATEGORICAL, "text", "integer")
_MOST_UNCUT_VALUES = 10
_NUMBER = r"[\W_]*(id|no|nr|num|number|code|key)?"
_TRANSACTION = re.compile(rf"(t|trans|transaction|basket|cart|order|invoice|receipt|bill|session|visit){_NUMBER}")
_BUYER = re.compile(rf"(customer|member|user){_NUMBER}|id")
_ITEM = re.compile(rf"(item|product|article|sku|stock)s?({_NUMBER}|[\W_]*(name|description))")


@dataclass(frozen=True)
class Reading:
    """A table as baskets, with sentences that say how it was read."""

    items: Items
    baskets: Baskets
    notes: list[str]


def read_rows(table: Table, columns: Columns | None, bins: int, zeros: bool) -> Reading:
    """Each row as a basket."""
    label, features = table.with_role("label"), table.pick(columns, (*_ITEM_TYPES, "text") if columns else _ITEM_TYPES)
    tokens = [name for name in features if table.columns[name].type == "tokens"]
    flags = set() if zeros else {name for name in features if name != label and _is_flag(table[name])}
    others = [name for name in features if name not in flags and name != label]
    if columns is None and tokens:
        features, flags = tokens, set()
    elif columns is None and len(flags) > 1 and all(_names_rows(table, name) for name in others):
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

    def fit(name: str) -> tuple[ItemSource, Cells]:
        kind = table.columns[name].type
        if name in flags:
            return FlagItem(name), FlagItem(name).cells(table)
        if kind in (*CATEGORICAL, "text", "tokens"):
            return _words(table, name, bare=tokens == [name], one_a_row=kind != "tokens")
        ranges = _ranges(table, name, bins)
        return ranges, ranges.cells(table)

    used = set(features)
    sources, cells = zip(*map_columns(fit, [name for name in table.columns if name in used], len(table)), strict=True)
    items = Items(sources, None)
    notes = ["Each 0/1 column is an item, which the rows with a 1 hold."] if flags else []
    if cut := [s.column for s in sources if isinstance(s, RangeItems) and np.isinf(s.highs).any()]:
        notes.append(f"Cut into at most {bins} ranges with about as many rows in each: {quoted(cut)}.")
    notes += _unused(table, used) if columns is None else []
    return Reading(items, items.baskets(table, cells=cells), notes)


def read_pairs(table: Table, transaction: str, item: str) -> Reading:
    """Each row as one item of a transaction."""
    source, cells = _words(table, item, bare=True, one_a_row=False)
    items = Items((source,), transaction)
    notes = [f"The rows with the same {transaction!r} are one basket, and {item!r} names its items."]
    if lost := table[transaction].null_count():
        notes.append(f"Left out {count(lost, 'row')} with no {transaction!r}.")
    return Reading(items, items.baskets(table, cells=[cells]), notes + _unused(table, {transaction, item}))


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


def _names_rows(table: Table, name: str) -> bool:
    return table.columns[name].type in _NAMING_TYPES and table[name].n_unique() == len(table)


def _unused(table: Table, used: set[str]) -> list[str]:
    unused = [name for name in table.pick() if name not in used]
    return [f"Not used for items: {quoted(unused)}."] if unused else []


def _words(table: Table, name: str, bare: bool, one_a_row: bool) -> tuple[WordItems, Cells]:
    """A column's words and its cells, from one pass over the text."""
    found = WordCells.of(table[name])
    words = tuple(filter(None, levels_of(table[name] if table.columns[name].type == "ordinal" else found.distinct)))
    return WordItems(name, words, bare, one_a_row), found.among(words)


def _ranges(table: Table, name: str, bins: int) -> RangeItems:
    feature, spread = Feature.of(table, name), Distribution.of(*known_values(table[name], table.weights()))
    if len(spread) <= _MOST_UNCUT_VALUES:
        return RangeItems(name, feature, spread.values, spread.values)
    cuts = np.array(frequency_cuts(spread, bins))
    cuts = np.floor(cuts) if feature.type in ("integer", "date") else cuts
    return RangeItems(name, feature, np.append(-np.inf, cuts), np.append(cuts, np.inf))

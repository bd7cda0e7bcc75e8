"""`frequent_itemsets`: the sets of items that many baskets hold."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.charts.bars import bars
from kutna.charts.theme import labels
from kutna.core.arrays import Ints
from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.operator import model_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import ColumnName, Count, Positive, Share
from kutna.core.state import State
from kutna.core.streaming.passes import in_memory
from kutna.core.table import Table
from kutna.core.words import count, listed, number, percent
from kutna.rules import apriori
from kutna.rules.baskets import Baskets, Tally, least_count
from kutna.rules.bits import count_sets
from kutna.rules.eclat import Eclat
from kutna.rules.forms import Reading, guessed_pair, named_pair, read_pairs, read_rows
from kutna.rules.items import Items
from kutna.rules.limits import DEFAULT_LIMIT, TooMany, lowest_that_works, require_room
from kutna.rules.on_parts import StreamedBaskets
from kutna.rules.order import stable_order
from kutna.rules.sets import ItemSets, concatenated

_MOST_BARS = 15
# A refusal suggests a support that gives no more itemsets than this, which is quick to find and to work with.
_MOST_SUGGESTED = 100_000
_MOST_LOWERINGS = 15
# Round supports, from 0.00000001 up to 1.
_SUPPORTS = [float(f"{digits}e-{power}") for power in range(9, 1, -1) for digits in range(10, 100)] + [1.0]


@dataclass(frozen=True)
class FrequentItemsets(State):
    """The `sets`, by length and then from the commonest. If `complete`, all their subsets are among them."""

    items: Items
    sets: ItemSets
    counts: Ints
    tally: Tally
    least: int
    kind: str
    complete: bool
    notes: tuple[str, ...]
    working: dict[str, pl.DataFrame]

    def reads(self, training: Table) -> list[str]:
        return self.items.features(training)

    def identifiers(self) -> list[str]:
        return self.items.identifiers()

    def transform(self, table: Table) -> Table:
        baskets = self.items.baskets(table, weighted=False)
        cells = np.unique(baskets.holders.astype(np.int64) << 32 | baskets.items)
        held = ItemSets.of(np.bincount(cells >> 32, minlength=baskets.size), cells.astype(np.int32))
        lists = held.lists_at(self.items.basket_of_row(table), self.items.names)
        return table.with_columns({"frequent_items": lists}, made_from=self.items.columns(), role="meta")

    def summarise(self, training: Table | None) -> Result:
        tally, lengths = self.tally, self.sets.lengths
        frame = pl.DataFrame(
            {
                "items": self.sets.as_lists(self.items.names),
                "count": tally.shown(self.counts),
                "support": self.counts / tally.total,
                "length": lengths,
            }
        )
        metrics = {
            "itemsets": len(frame),
            "baskets": tally.shown(np.array(tally.total)),
            "min_count": tally.shown(np.array(self.least)),
            "longest": lengths.max(initial=0),
        }
        findings = [*self._findings(lengths), *self.notes]
        return Result(frame, metrics=metrics, findings=findings, tables=self.working, charts=self._charts)

    def _findings(self, lengths: Ints) -> list[str]:
        tally, noun = self.tally, "frequent itemset" if self.kind == "all" else f"{self.kind} frequent itemset"
        reach = f"in at least {tally.spell(self.least)} of {count(tally.total / tally.scale, 'basket')}"
        if not len(lengths):
            what = "none that is long enough" if len(self.items) else "no item"
            return [f"There is no {noun}: {what} is {reach}. Lower min_support."]
        findings = [f"Found {count(len(lengths), noun)}, each {reach} ({percent(self.least / tally.total, 1)})."]
        if lengths.max() == 1:
            return [*findings, "All are single items. Rules need larger sets, so try a lower min_support."]
        commonest = int(np.where(lengths > 1, self.counts, 0).argmax())
        for what, index in {"commonest combination": commonest, "longest": int(lengths.argmax())}.items():
            if what != "longest" or lengths[index] > lengths[commonest]:
                words = listed(self.items.phrases[item] for item in self.sets[index])
                share = percent(self.counts[index] / tally.total, 1)
                findings.append(f"The {what} is {words}, in {tally.spell(self.counts[index])} ({share}).")
        return findings

    def _charts(self) -> list[Chart]:
        charts = []
        for title, own in {"items": self.sets.lengths == 1, "combinations": self.sets.lengths > 1}.items():
            if len(shown := np.flatnonzero(own)[np.argsort(-self.counts[own], kind="stable")[:_MOST_BARS]]):
                names = self.sets.take(shown).as_lists(self.items.phrases).list.join(", ").to_list()
                shares = 100 * self.counts[shown] / self.tally.total
                chart = bars(f"The commonest {title}", names, shares, "", "Support (% of baskets)", horizontal=True)
                # Several items need more room than one category's name gets.
                chart["data"][0]["y"] = labels(names, 60)
                charts.append(chart)
        return charts


@model_operator
def frequent_itemsets(
    table: Table,
    min_support: Share = 0.1,
    *,
    min_count: Positive | None = None,
    min_itemsets: Count | None = None,
    min_length: Count = 1,
    max_length: Count | None = None,
    kind: Literal["all", "closed", "maximal"] = "all",
    algorithm: Literal["eclat", "apriori"] = "eclat",
    columns: Columns | None = None,
    transaction: ColumnName | None = None,
    item: ColumnName | None = None,
    bins: Annotated[int, Ge(2), Le(100)] = 3,
    zeros: bool = False,
    max_itemsets: Count = DEFAULT_LIMIT,
    trace: bool = False,
) -> FrequentItemsets:
    """Find the sets of items that many baskets hold.

    It takes baskets (a `tokens` column), pairs of a transaction and an item, 0/1 columns, or an ordinary table, whose
    items are `column=value`. The label gives items too. Numbers and dates with more than 10 values are cut into
    ranges. A missing value gives no item, an empty basket still counts, and a repeated item counts once. Weights count
    as repeats of their baskets. An itemset exactly at the threshold is kept. The frame lists them by length, and then
    from the commonest. `apply` lists each row's frequent items. A table larger than memory is always searched by
    `apriori`, with a pass for each length.

    Args:
        table: The baskets.
        min_support: The least share of the baskets that must hold an itemset.
        min_count: The least number of baskets that must hold it, in place of `min_support`.
        min_itemsets: Lower the threshold by a tenth, up to 15 times, until there are this many itemsets.
        min_length: The fewest items in an itemset.
        max_length: The most items in an itemset. It does not change which sets are closed or maximal.
        kind: `all` frequent itemsets; the `closed` ones, to which no item can be added without losing a basket; or the
            `maximal` ones, to which no item can be added at all.
        algorithm: `eclat` searches depth first, and is the faster by far. `apriori` goes level by level. Both give the
            same result.
        columns: The columns whose values are items, with each row as a basket. By default the `tokens` columns, or if
            there is none all features, and the label.
        transaction: For pairs, the column that says which basket a row belongs to. Roles and usual names are
            recognised without it.
        item: For pairs, the column that names the item.
        bins: How many ranges to cut numbers and dates into.
        zeros: Read 0/1 columns as an ordinary table, so that `milk=0` is an item too.
        max_itemsets: Refuse a search that meets more itemsets than this, and suggest a support that works. For
            `maximal`, the closed ones count, and for `apriori` all do.
        trace: Use Apriori, and show its candidates and their pruning level by level, up to 1,000 for each.

    Examples:
        >>> baskets = pl.DataFrame({"items": [["jam", "tea"], ["jam", "tea"], ["tea"], ["rum"]]})
        >>> kt.frequent_itemsets(baskets, min_support=0.5).frame.select("items", "count").rows()
        [(['tea'], 3), (['jam'], 2), (['jam', 'tea'], 2)]
    """
    if max_length and min_length > max_length:
        raise KutnaError(f"min_length is {min_length}, which is more than max_length, {max_length}.")
    table = in_memory(table, "The setting min_itemsets") if min_itemsets else table
    reading = _read(table, columns, transaction, item, bins, zeros)
    baskets, tally = reading.baskets, reading.baskets.tally
    item_counts = baskets.item_counts.weights
    if not item_counts.any():
        raise KutnaError(
            "There is no basket with an item in it. Give rows with values, and weights, if any, above zero."
        )
    least = least_count(min_count, tally.scale) if min_count else least_count(min_support, tally.total)
    if min_itemsets and isinstance(baskets, Baskets):
        wanted = min_count * tally.scale if min_count else min_support * tally.total
        least, lowered = _lowered(baskets, wanted, min_itemsets, max_length), least
        if least < lowered:
            note = f"The support was lowered to {percent(least / tally.total)}, to look for {min_itemsets:,} itemsets."
            reading.notes.append(note)
    frequent = item_counts >= least

    by_levels = trace or algorithm == "apriori" or isinstance(baskets, StreamedBaskets)
    # Apriori goes one level further to see which sets are closed, and is only started on a search that fits.
    depth = max_length and max_length + (by_levels and kind != "all")
    search = Eclat(baskets, frequent, "all" if by_levels else kind, depth) if isinstance(baskets, Baskets) else None
    counter = partial(count_sets, baskets) if isinstance(baskets, Baskets) else baskets.count
    try:
        parts = search.run(least, max_itemsets) if search else []
        levels = list(apriori.levels(item_counts, counter, least, depth, max_itemsets)) if by_levels else []
    except TooMany:
        raise _refusal(search, least, tally, max_itemsets, "all" if by_levels else kind) from None
    working = {}
    if by_levels:
        parts = apriori.collect(levels, kind, max_length)
        working = apriori.working(levels, reading.items.names, tally) if trace else {}

    sets, counts = _in_order(parts, min_length)
    complete = kind == "all" and min_length == 1
    items, notes = reading.items.only(frequent), tuple(reading.notes)
    if len(everywhere := np.flatnonzero(item_counts[frequent] == tally.total)) and baskets.size > 1:
        notes += (f"Every basket has {listed(items.phrases[everywhere])}, which adds itemsets but tells nothing.",)
    return FrequentItemsets(items, sets, counts, tally, least, kind, complete, notes, working)


def _lowered(baskets: Baskets, threshold: float, itemsets: int, max_length: int | None) -> int:
    """The first count, in steps down from the threshold, that enough itemsets reach."""
    total = baskets.tally.total
    for step in range(_MOST_LOWERINGS + 1):
        least = least_count(threshold / total * 0.9**step, total)
        try:
            parts = Eclat(baskets, baskets.item_counts.weights >= least, "all", max_length).run(least, itemsets)
        except TooMany:
            break
        if sum(len(sets) for sets, _ in parts) >= itemsets:
            break
    return least


def _read(
    table: Table, columns: Columns | None, transaction: str | None, item: str | None, bins: int, zeros: bool
) -> Reading:
    if transaction or item:
        if columns is not None:
            raise KutnaError("With columns each row is a basket, and with transaction and item it is not. Give one.")
        return read_pairs(table, *named_pair(table, transaction, item))
    pair = guessed_pair(table) if columns is None else None
    return read_pairs(table, *pair) if pair else read_rows(table, columns, bins, zeros)


def _in_order(parts: list[tuple[ItemSets, Ints]], min_length: int) -> tuple[ItemSets, Ints]:
    """The sets that are long enough: the shortest first, and among those the commonest."""
    lengths, counts = concatenated([sets.lengths for sets, _ in parts]), concatenated([counts for _, counts in parts])
    require_room(int(lengths.sum()), 4 * len(counts), count(len(counts), "itemset"))
    most = int(counts.max(initial=0))
    span = most + 1 - int(counts.min(initial=most))
    if span < 2**32:
        keys = lengths * span
        keys -= counts
        order = stable_order(np.add(keys, most, out=keys))
    else:  # Fractional weights make counts too long to share a key.
        order = np.lexsort([-counts, lengths])
    wanted = slice(np.count_nonzero(lengths < min_length), len(order))
    return ItemSets.joined([sets for sets, _ in parts], order, lengths).part(wanted), counts[order[wanted]]


def _refusal(search: Eclat | None, least: int, tally: Tally, limit: int, kind: str) -> KutnaError:
    """With a `search` of rows in memory, it finds a support that works."""
    problem = f"At this support there are more than {limit:,} {'frequent' if kind == 'all' else 'closed'} itemsets"
    if search is None:
        return KutnaError(f"{problem}, which is the limit. Raise min_support or max_itemsets, or lower max_length.")
    supports = [support for support in _SUPPORTS if least_count(support, tally.total) > least]

    def lowest(most: int) -> tuple[float, int] | None:
        return lowest_that_works(
            supports, lambda support: sum(len(sets) for sets, _ in search.run(least_count(support, tally.total), most))
        )

    found = lowest(min(limit, _MOST_SUGGESTED)) or lowest(limit)
    advice = "No support is high enough, as many items are in every basket"
    if found:
        advice = f"Try min_support={found[0]:.9f}".rstrip("0").rstrip(".") + f", which gives {number(found[1])}"
    fewer = "lower max_length" + (", ask the default algorithm for closed itemsets" if kind == "all" else "")
    return KutnaError(f"{problem}, which is the limit. {advice}. You can also {fewer} or raise max_itemsets.")

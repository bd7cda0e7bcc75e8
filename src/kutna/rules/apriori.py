"""Apriori (Agrawal and Srikant, 1994): frequent itemsets level by level, as courses teach it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Ints, Mask
from kutna.core.errors import KutnaError
from kutna.core.memory import require_memory
from kutna.rules.baskets import Tally
from kutna.rules.eclat import ranked
from kutna.rules.limits import Allowance
from kutna.rules.sets import ItemSets, starts_of

_MOST_CANDIDATES = 20_000_000
_MOST_TRACED = 1000


@dataclass(frozen=True)
class Level:
    """The candidates of one length, a row each.

    A pruned one has a count of 0, and `culprits` says which of its items to leave out for an infrequent subset.
    """

    candidates: Ints
    culprits: Ints
    counts: Ints
    frequent: Mask


def levels(
    counts: Ints, count: Callable[[ItemSets], Ints], least: int, longest: int | None, limit: int
) -> Iterator[Level]:
    """`counts` are those of the items, and `count` gives those of larger sets. Raises `TooMany` past the `limit`."""
    candidates, allowance = np.arange(len(counts), dtype=np.int32)[:, None], Allowance(limit)
    culprits = np.full(len(candidates), -1)
    while len(candidates):
        allowance.use(int(np.count_nonzero(counts >= least)))
        yield Level(candidates, culprits, counts, counts >= least)
        if candidates.shape[1] == longest:
            return
        frequent = candidates[counts >= least]
        candidates = _join(frequent)
        culprits, counts = _prune(candidates, frequent), np.zeros(len(candidates), np.int64)
        counts[culprits < 0] = count(ItemSets.of_rows(candidates[culprits < 0]))


def collect(found: list[Level], kind: str, longest: int | None) -> list[tuple[ItemSets, Ints]]:
    """The sets of one kind and their counts, coded and ordered as the fast method gives them.

    To tell which are closed or maximal, `found` goes one level past the `longest`.
    """
    sets = ItemSets.joined([ItemSets.of_rows(level.candidates[level.frequent]) for level in found])
    counts = np.concatenate([level.counts[level.frequent] for level in found])
    wanted = sets.lengths <= (longest or len(found))
    if kind != "all":
        owners = sets.owners
        subsets = sets.index().find(sets.keys(without=np.arange(len(owners))))
        wanted[subsets[(subsets >= 0) & ((kind == "maximal") | (counts[subsets] == counts[owners]))]] = False
    sets, counts = sets.take(np.flatnonzero(wanted)), counts[wanted]
    ranks = np.full((len(sets), len(found)), -1, np.int32)
    ranks[np.arange(len(found)) < sets.lengths[:, None]] = np.argsort(ranked(found[0].counts))[sets.items]
    order = np.lexsort(np.sort(ranks, axis=1).T)
    return [(sets.take(order).renumbered(found[0].frequent), counts[order])]


def working(found: list[Level], names: pl.Series, tally: Tally) -> dict[str, pl.DataFrame]:
    """A summary of the levels, and each one's candidates with what became of them."""
    sizes = [(len(level.counts), int((level.culprits >= 0).sum()), int(level.frequent.sum())) for level in found]
    rows = [(length, made, pruned, made - pruned, kept) for length, (made, pruned, kept) in enumerate(sizes, 1)]
    tables = {"Levels": pl.DataFrame(rows, ["level", "candidates", "pruned", "counted", "frequent"], orient="row")}
    for length, level in enumerate(found, 1):
        sets, counts = ItemSets.of_rows(level.candidates[:_MOST_TRACED]), level.counts[:_MOST_TRACED]
        culprits = level.culprits[:_MOST_TRACED]
        pruned = np.flatnonzero(culprits >= 0)
        subsets = sets.take(pruned, without=sets.starts[pruned] + culprits[pruned]).as_lists(names).list.join(", ")
        outcomes = pl.Series(np.where(level.frequent[:_MOST_TRACED], "frequent", "too rare"))
        part = f" (the first {_MOST_TRACED:,})" if len(level.counts) > _MOST_TRACED else ""
        tables[f"Level {length}{part}"] = pl.DataFrame(
            {
                "items": sets.as_lists(names),
                "count": pl.Series(tally.shown(counts)).scatter(pruned, None),
                "support": pl.Series(counts / tally.total).scatter(pruned, None),
                "outcome": outcomes.scatter(pruned, "pruned, as {" + subsets + "} is not frequent"),
            }
        )
    return tables


def _join(frequent: Ints) -> Ints:
    """The union of every two sets that differ only in their last items. The sets are in dictionary order."""
    length = frequent.shape[1] + 1
    group_ends = np.append(np.flatnonzero((frequent[1:, :-1] != frequent[:-1, :-1]).any(axis=1)) + 1, len(frequent))
    rows = np.arange(len(frequent))
    partners = group_ends[np.searchsorted(group_ends, rows, side="right")] - rows - 1
    if (total := int(partners.sum())) > _MOST_CANDIDATES:
        raise KutnaError(
            f"Apriori would try {total:,} candidates of {length} items, and its limit is {_MOST_CANDIDATES:,}. "
            "Raise min_support or, on rows in memory, use the default algorithm with no trace: it finds the same sets."
        )
    require_memory(total * (80 + 16 * length), f"Apriori's candidates of {length} items", "Raise min_support")
    first = np.repeat(rows, partners)
    second = first + 1 + np.arange(total) - starts_of(partners)[first]
    return np.column_stack([frequent[first], frequent[second, -1]])


def _prune(candidates: Ints, frequent: Ints) -> Ints:
    sets, known = ItemSets.of_rows(candidates), ItemSets.of_rows(frequent).index()
    culprits = np.full(len(candidates), -1)
    # Leaving out either of the last two items gives a set that was joined.
    for place in range(candidates.shape[1] - 2):
        culprits[known.find(sets.keys(without=sets.starts[:-1] + place)) < 0] = place
    return culprits

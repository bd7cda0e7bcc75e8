"""Choosing the rows to draw, or to compute with, when there are too many."""

from collections.abc import Sequence

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.memory import budget
from kutna.core.streaming.parts import is_streamed
from kutna.core.table import Table

MOST_POINTS = 5000
_EXTREMES = 10
_FEWEST_OF_A_GROUP = 50


def generator(seed: int, use: int = 0) -> np.random.Generator:
    """A stream of its own. That of `seed` alone may have made the data, and a sample would then follow the values."""
    return np.random.default_rng([seed, use, *b"chart"])


def sample(rows: int, most: int, seed: int | np.random.Generator = 0) -> Ints:
    """All of `rows` places, or `most` of them at random, in order."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def sample_rows(
    rows: int, most: int = MOST_POINTS, groups: Ints | None = None, axes: Sequence[Floats] = (), seed: int = 0
) -> Ints:
    """At most `most` rows, in order: a random sample that holds some of every group and the extremes of each axis.

    `groups` are codes from 0.
    """
    if rows <= most:
        return np.arange(rows)
    # The rows with the lowest draws are kept, so a row is favoured by lowering its draw.
    draws = generator(seed).random(rows)
    if groups is not None:
        sizes = np.bincount(groups)
        quota = max(1, min(_FEWEST_OF_A_GROUP, most // (2 * int(np.count_nonzero(sizes)))))
        # Only rows that have a fair chance of being among the first of their group need sorting.
        hopeful = np.flatnonzero(draws * sizes[groups] < 4 * quota + 20)
        hopeful = hopeful[np.lexsort((draws[hopeful], groups[hopeful]))]
        rank = np.arange(len(hopeful)) - np.searchsorted(groups[hopeful], groups[hopeful])
        draws[hopeful[rank < quota]] -= 2
    if ends := min(_EXTREMES, most // (8 * len(axes))) if axes else 0:
        for values in axes:
            draws[np.argpartition(values, ends)[:ends]] = -0.5
            draws[np.argpartition(values, -ends)[-ends:]] = -0.5
    return np.sort(np.argpartition(draws, most)[:most])


def rows_to_show(table: Table, most: int = MOST_POINTS) -> tuple[Table, str]:
    """The table itself or, if it is streamed, a sample that fits in memory, with a note that says so."""
    if not is_streamed(table):
        return table, ""
    most = min(most, max(1, int(budget() / 4 / max(table.row_size, 1))))
    rows = table.take(sample(len(table), most, generator(0)))
    return rows, f"A random sample of {len(rows):,} of {len(table):,} rows." * (len(rows) < len(table))


def sample_note(shown: int, rows: int) -> str:
    return f"A sample of {shown:,} of {rows:,} rows, which keeps extremes and rare groups." if shown < rows else ""

"""Working on a table a part at a time, so that the same code serves memory, a stream and a cluster.

A table too large for memory is `Streamed`: a list of small recipes (`recipes.py`), each of which any process can
load as an ordinary `Table`. A table in memory is one part. An operator streams if it reaches its rows only through
the functions here, whose work all goes through `recipes.in_order`.

- To learn or describe, write a summary of one part and a way to merge two: `summarise_parts`.
- To change each row by itself, use `map_parts`, which reads nothing. Declare a whole operator that does so with
  `rowwise=True`. A learned step needs neither: the core appends its state's `transform` in this way.
- To change or drop rows and also count what happened, use `change_parts`.

Anything else that touches the rows (`table[name]`, `.frame`, `.where`, `.weights()`) brings them all into memory if
they fit in the budget, and otherwise refuses and suggests `sample`. `len`, `.columns`, `.schema`, `.size`, `pick`,
`find`, `keep`, `drop`, `rename`, `with_roles`, `raw_rows`, `noting`, `described`, `head` and `take` always work.

The functions may be sent to another process, so they should hold settings and states, never the table itself. A part
may have no rows. Its `positions` count from its own start; `part.raw.ids_at` and `numbers_at` place it in the source.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, TypeVar

import numpy as np
import polars as pl

from kutna.core.memory import require_memory
from kutna.core.streaming.streamed import Streamed, detached
from kutna.core.table import Table

S = TypeVar("S")


def is_streamed(table: Table) -> bool:
    return isinstance(table, Streamed)


def each_part(table: Table, function: Callable[[Table], S]) -> Iterator[S]:
    """`function` of each part, in order. There is at least one. It reads all the rows once."""
    return table.each(function) if isinstance(table, Streamed) else iter([function(table)])


def summarise_parts(table: Table, summarise: Callable[[Table], S], merge: Callable[[S, S], S]) -> S:
    """The parts' summaries, merged in order as they arrive."""
    return reduce(merge, each_part(table, summarise))


def map_parts(table: Table, change: Callable[[Table], Table]) -> Table:
    """The table after a change that treats each row by itself, and keeps them all. It runs anew in each later pass."""
    return table.map(change) if isinstance(table, Streamed) else change(table)


def filter_parts(table: Table, change: Callable[[Table], Table]) -> Table:
    """`map_parts` for a change that may drop rows."""
    return table.then(change, None) if isinstance(table, Streamed) else change(table)


def added(first: Any, second: Any) -> Any:
    """Two summaries as one. It may change the first.

    Numbers, arrays and counters add up, lists are joined, tuples and dicts are merged entry by entry, and `None` is
    nothing. Anything else has a `merge` method.
    """
    if first is None or second is None:
        return second if first is None else first
    if hasattr(first, "merge"):
        return first.merge(second)
    if isinstance(first, tuple):
        return tuple(map(added, first, second))
    if type(first) is dict:
        first.update({key: added(first.get(key), value) for key, value in second.items()})
        return first
    with np.errstate(over="ignore", invalid="ignore"):
        return first + second


def change_parts(
    table: Table, change: Callable[[Table], tuple[Table, S]], merge: Callable[[S, S], S] = added
) -> tuple[Table, S]:
    """`filter_parts` for a change that also gives a summary of what it did.

    It reads all the rows once, so it finds any fault now, and the storage that suits every part's values.
    """
    if not isinstance(table, Streamed):
        return change(table)

    def tried(part: Table) -> tuple[int, pl.DataFrame, S]:
        made, summary = change(part)
        return len(made), pl.DataFrame(schema=made.schema), summary

    parts = table.each(tried)
    length, blank, summary = next(parts)
    lengths = [length]
    for length, other, later in parts:
        lengths.append(length)
        blank, summary = pl.concat([blank, other], how="vertical_relaxed"), merge(summary, later)
    return table.then(lambda part: change(part)[0], lengths, blank.schema), summary


def distinct_values(table: Table, name: str) -> pl.Series:
    """A column's values, each once, in the order that they first come in."""

    def merge(first: pl.Series, second: pl.Series) -> pl.Series:
        both = pl.concat([first, second]).unique(maintain_order=True)
        require_memory(4 * both.estimated_size(), f"The different values of {name!r}", "Draw some rows with sample")
        return both

    copied = detached if is_streamed(table) else pl.DataFrame
    return summarise_parts(
        table, lambda part: copied(part[name].unique(maintain_order=True).to_frame()).to_series(), merge
    )

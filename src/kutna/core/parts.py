"""Working on a table a part at a time, so that the same code serves memory, a stream and a cluster.

A table too large for memory is `Streamed`: a list of small recipes (`core/recipes.py`), each of which any process can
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
from functools import partial, reduce
from typing import TypeVar

import polars as pl

from kutna.core.streamed import Streamed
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


def change_parts(
    table: Table, change: Callable[[Table], Table], summarise: Callable[[Table, Table], S], merge: Callable[[S, S], S]
) -> tuple[Table, S]:
    """`filter_parts`, and a summary of what each part was and became.

    It reads all the rows once, so it finds any fault now, and the storage that suits every part's values.
    """
    if not isinstance(table, Streamed):
        return (made := change(table)), summarise(table, made)
    parts = table.each(partial(_tried, change, summarise))
    length, blank, summary = next(parts)
    lengths = [length]
    for length, other, later in parts:
        lengths.append(length)
        blank, summary = pl.concat([blank, other], how="vertical_relaxed"), merge(summary, later)
    return table.then(change, lengths, blank.schema), summary


def _tried(
    change: Callable[[Table], Table], summarise: Callable[[Table, Table], S], part: Table
) -> tuple[int, pl.DataFrame, S]:
    made = change(part)
    return len(made), pl.DataFrame(schema=made.schema), summarise(part, made)

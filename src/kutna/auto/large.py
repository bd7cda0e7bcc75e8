"""A table too large to mine in memory gives way to some of its rows."""

import polars as pl

import kutna as kt
from kutna.core import progress
from kutna.core.memory import budget
from kutna.core.sampling import generator, sample
from kutna.core.table import Table
from kutna.core.words import count
from kutna.prepare.formula.syntax import quoted_name, quoted_text
from kutna.rules.forms import guessed_pair

# At its peak, mining holds about this many copies of the table.
_COPIES = 8
_FEWEST_ROWS = 1000


def within_memory(table: Table, has_label: bool, seed: int) -> tuple[Table, list[str]]:
    """The table, or as many of its rows as can be mined within the memory budget, with a warning that says so."""
    rows = max(_FEWEST_ROWS, int(len(table) * budget() / (_COPIES * max(1, table.size))))
    if rows >= len(table):
        return table, []
    with progress.task("Drawing a sample"):
        pair = None if has_label else guessed_pair(table)
        if pair and table.roles[pair[0]] != "meta":
            drawn = _whole_baskets(table, pair[0], rows, seed)
            which = f"those with the lowest values of {pair[0]!r}, so that each basket stays whole"
        else:
            drawn, which = kt.sample(table, int(float(f"{rows:.2g}")), seed=seed).named("drawn"), "drawn at random"
    return drawn, [
        f"The table has {count(len(table), 'row')}, too many to mine in memory, so this report and any model rest on "
        f"{len(drawn):,} of them, {which}. A larger --memory allows more."
    ]


def _whole_baskets(table: Table, order: str, rows: int, seed: int) -> Table:
    """About so many rows of a list of orders and their items. Random rows would leave an item or two of each order."""
    seen = table.keep([order]).take(sample(len(table), rows, generator(seed)))[order].drop_nulls()
    is_number = seen.dtype.is_numeric()
    last = (seen if is_number else seen.cast(pl.String)).sort()[len(seen) * rows // len(table)]
    name = quoted_name(order)
    where = f"{name} <= {last}" if is_number else f"CAST({name} AS TEXT) <= {quoted_text(last)}"
    # A sample of them all brings them into memory, so that no later step reads the files again.
    return kt.sample(kt.filter(table, where=where).named("some_baskets"), share=1).named("drawn")

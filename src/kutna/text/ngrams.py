"""`ngrams`: runs of neighbouring words or characters."""

from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.core.arrays import Ints
from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.memory import require_memory
from kutna.core.operator import table_operator
from kutna.core.streaming.parts import change_parts
from kutna.core.table import Table
from kutna.core.vectors import as_lists, flatten
from kutna.core.words import count
from kutna.text.words import by_blocks, text_columns, tokens_of

Unit = Literal["word", "character"]
Length = Annotated[int, Ge(1), Le(50)]


@table_operator(Kind.MAP)
def ngrams(
    table: Table,
    n: Length = 2,
    *,
    column: Columns | None = None,
    shortest: Length | None = None,
    unit: Unit = "word",
) -> Table:
    """Replace tokens with their runs of n words or characters.

    Text is first cut as `tokenize` cuts it by default. Runs reach across punctuation and dropped words, but never from
    one document into the next. A missing text stays missing, and one that is too short gives an empty list. Weights
    play no part.

    Args:
        table: The rows.
        n: The length of a run: 2 for bigrams, 3 for trigrams.
        column: The column, or several. By default, all text and token features.
        shortest: Also give the shorter runs, down to this length. With 1, the single words stay.
        unit: `word` joins tokens with a space. `character` takes runs from the tokens with a space between each two.

    Examples:
        >>> kt.ngrams(pl.DataFrame({"note": ["Not very good"]}), shortest=1).frame["note"].to_list()
        [['not', 'very', 'good', 'not very', 'very good']]
    """
    if shortest and shortest > n:
        raise KutnaError(f"shortest ({shortest}) must not be above n ({n}).")
    names = text_columns(table, column)

    def step(part: Table) -> tuple[Table, dict[str, int]]:
        made = {name: runs(tokens_of(part[name]), shortest or n, n, unit) for name in names}
        return part.with_columns(made), {name: len(flatten(lists)[0]) for name, lists in made.items()}

    made, sizes = change_parts(table, step)
    return made.noting(*(f"{name!r} now holds {count(size, f'{unit} n-gram')}." for name, size in sizes.items()))


def runs(tokens: pl.Series, shortest: int, longest: int, unit: Unit) -> pl.Series:
    """Each document's n-grams, the shorter ones first."""
    words, lengths = flatten(tokens)[0], range(shortest, longest + 1)
    letters = int(words.str.len_bytes().cast(pl.Int64).sum()) + len(words)
    size = sum(16 * (len(words) if unit == "word" else letters) + n * letters for n in lengths)
    require_memory(size, f"The n-grams of {count(len(words), 'token')}", "Use fewer rows or lengths")

    def of_block(block: pl.Series) -> pl.Series:
        units, starts = flatten(block if unit == "word" else block.list.join(" ").str.split(""))
        each = [_runs_of(units, starts, n, " " if unit == "word" else "") for n in lengths]
        return pl.select(pl.when(block.is_not_null()).then(pl.concat_list(each))).to_series()

    return by_blocks(of_block, tokens)


def _runs_of(units: pl.Series, starts: Ints, n: int, separator: str) -> pl.Series:
    sizes = np.maximum(np.diff(starts) - n + 1, 0)
    new_starts = np.append(0, sizes.cumsum())
    firsts = np.arange(new_starts[-1]) + np.repeat(starts[:-1] - new_starts[:-1], sizes)
    joined = pl.select(pl.concat_str([units.gather(firsts + step) for step in range(n)], separator=separator))
    return as_lists(joined.to_series(), new_starts)

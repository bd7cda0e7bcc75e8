"""Finding a table's text, and cutting it into words. Every text operator starts here."""

from collections.abc import Callable

import polars as pl

from kutna.core.columns import Columns, ColumnType
from kutna.core.errors import KutnaError
from kutna.core.parallel import blocks, parallel_map
from kutna.core.streaming.parts import each_part
from kutna.core.table import Table
from kutna.core.words import quoted

# Letters, digits and accents, with apostrophes inside.
WORD = r"\w+(?:'\w+)*"
WRITTEN: tuple[ColumnType, ...] = ("text", "tokens")

_ROWS_A_BLOCK, _FEWEST_ROWS = 2048, 64
_BYTES_A_BLOCK = 2**19
# Composing is slow, and changes neither Latin letters that are already composed nor common punctuation.
_MAY_COMPOSE = r"[^\x00-\u02ff\u2010-\u2122]"
# What typesetting does to words: curly apostrophes, soft hyphens and ligatures.
_TYPESET = {"’": "'", "\N{SOFT HYPHEN}": "", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}


def text_columns(table: Table, wanted: Columns | None, types: tuple[ColumnType, ...] = WRITTEN) -> list[str]:
    """The columns named, or else the features of these types. Short or repeated texts are read as nominal."""
    if names := table.pick(wanted, types if wanted is None else (*types, "nominal", "ordinal")):
        return names
    worded = [name for name in table.pick(None, ["nominal"]) if table.schema[name] == pl.String]
    spaces = each_part(table, lambda part: {n for n in worded if part[n].str.contains(" ", literal=True).any()})
    spaced = list(set().union(*spaces))
    if wanted is None and len(spaced or worded) == 1:
        return spaced or worded
    advice = f"Name one in column, such as {quoted(worded, last='or')}." if worded else "Give a table that has one."
    raise KutnaError(f"There is no feature of the type text or tokens. {advice}")


def text_column(table: Table, wanted: str | None, types: tuple[ColumnType, ...] = WRITTEN) -> str:
    names = text_columns(table, wanted, types)
    if len(names) > 1:
        raise KutnaError(f"It works on one column, and there are {len(names)}: {quoted(names)}. Name one in column.")
    return names[0]


def plain_spelling(texts: pl.Series, lowercase: bool = True) -> pl.Series:
    """The texts with one spelling for what looks the same, such as a composed and a decomposed accent."""
    texts = texts.cast(pl.String)
    if texts.str.contains(f"{_MAY_COMPOSE}|[{''.join(_TYPESET)}]").any():
        texts = texts.str.replace_many(_TYPESET)
        if texts.str.contains(_MAY_COMPOSE).any():
            texts = texts.str.normalize("NFC")
    return texts.str.to_lowercase() if lowercase else texts


def by_blocks(function: Callable[[pl.Series], pl.Series], values: pl.Series) -> pl.Series:
    """A function of each row, worked out on several threads."""
    # A few long documents are worth sharing out too. The cut does not change the outcome.
    size = min(_ROWS_A_BLOCK, max(_FEWEST_ROWS, len(values) * _BYTES_A_BLOCK // max(1, int(values.estimated_size()))))
    parts = blocks(len(values), size) or [slice(0, 0)]
    return pl.concat(parallel_map(lambda rows: function(values[rows]), parts))


def tokens_of(values: pl.Series) -> pl.Series:
    """Tokens as they are, less any missing ones, and text as `tokenize` cuts it by default."""
    if values.dtype == pl.List:
        return values.list.drop_nulls() if values.explode(empty_as_null=False, keep_nulls=False).has_nulls() else values
    return by_blocks(lambda texts: plain_spelling(texts).str.extract_all(WORD), values)

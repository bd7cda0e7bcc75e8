"""`tokenize`: text as lists of words."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.settings import Count
from kutna.core.streaming.parts import change_parts
from kutna.core.table import Table
from kutna.core.words import count, quoted
from kutna.text.counts import Coded
from kutna.text.languages import language_code, lemmas, stems, stop_list
from kutna.text.words import WORD, by_blocks, plain_spelling, text_columns, tokens_of

Reduce = Literal["none", "stem", "lemma"]
StopWords = bool | str | list[str]
# A column's tokens, its documents with none, and the tokens that were dropped.
_Tally = tuple[int, int, Counter[str | None]]
_MOST_TALLIED = 200


@dataclass(frozen=True)
class _Rules:
    """What becomes of each distinct word."""

    language: str
    stop_words: list[str]
    reduce: Reduce
    dictionary: dict[str, str | None]
    keep_only: list[str] | None
    min_length: int
    numbers: bool
    accents: bool
    lowercase: bool
    max_length: int | None = None

    @property
    def change_nothing(self) -> bool:
        drops = self.stop_words or self.keep_only is not None or self.min_length > 1 or not self.numbers
        return not (drops or self.max_length or self.dictionary or self.reduce != "none" or not self.accents)

    def spellings(self, words: pl.Series) -> pl.Series:
        """Each word's token, or null if it is dropped."""
        tokens = self._reduced(words)
        dropped = self._is_among(words, self.stop_words) | (words.str.len_chars() < self.min_length)
        if self.max_length:
            dropped |= words.str.len_chars() > self.max_length
        if self.reduce == "lemma":
            dropped |= self._is_among(tokens, self.stop_words)
        if not self.numbers:
            dropped |= ~words.str.contains(r"\p{L}") & words.str.contains(r"\d")
        if self.keep_only is not None:
            wanted = self._reduced(pl.Series(self.keep_only, dtype=pl.String))
            dropped |= ~self._is_among(tokens, wanted)
        tokens = self._folded(tokens).set(dropped, None)
        if self.dictionary:
            entries = dict(zip(self._folded(pl.Series(self.dictionary.keys())), self.dictionary.values(), strict=True))
            as_written = self._folded(words).replace_strict(entries, default=None, return_dtype=pl.String)
            tokens = as_written.zip_with(self._folded(words).is_in(list(entries)), tokens.replace(entries))
        return tokens.replace("", None)

    def _reduced(self, words: pl.Series) -> pl.Series:
        if self.reduce == "none":
            return words
        reduced = (stems if self.reduce == "stem" else lemmas)(words.to_list(), self.language)
        return plain_spelling(pl.Series(reduced, dtype=pl.String), self.lowercase)

    def _folded(self, words: pl.Series) -> pl.Series:
        return (
            words
            if self.accents
            else words.str.normalize("NFD").str.replace_all(r"[\u0300-\u036f]", "").str.normalize()
        )

    def _is_among(self, words: pl.Series, listed: Iterable[str]) -> pl.Series:
        known = self._folded(plain_spelling(pl.Series(list(listed), dtype=pl.String)))
        return self._folded(words).str.to_lowercase().is_in(known.implode())


@table_operator(Kind.MAP)
def tokenize(
    table: Table,
    column: Columns | None = None,
    *,
    language: str = "english",
    stop_words: StopWords = False,
    reduce: Reduce = "none",
    dictionary: dict[str, str | None] | None = None,
    keep_only: list[str] | None = None,
    min_length: Count = 1,
    max_length: Count | None = None,
    numbers: bool = True,
    accents: bool = True,
    lowercase: bool = True,
    pattern: str | None = None,
    into: str | None = None,
) -> Table:
    """Replace text with the list of its words.

    A word is a run of letters and digits, with any apostrophes inside it. Composed and decomposed accents give the same
    word. A missing text stays missing, and an empty one gives an empty list. A column of tokens is not cut again, but
    the other settings act on it. Weights play no part.

    Args:
        table: The rows.
        column: The column, or several. By default, all text features, or else the one nominal feature that has words.
        language: The language of the stop words, stems and lemmas, as an English name or a code such as `cs`.
        stop_words: Words to drop: `true` for the language's own list, the name of another language, or your own list.
        reduce: `stem` cuts endings off by Snowball's rules. `lemma` looks each word up by itself, without its context.
        dictionary: Your own words and phrases, each with its token. Map one to nothing to drop it, or to itself to keep
            it as it is. An entry overrules every other setting, and also applies to a stem or lemma that equals it.
        keep_only: Drop every word but these, their other forms if `reduce` is set, and those of `dictionary`.
        min_length: Drop words with fewer characters.
        max_length: Drop words with more characters.
        numbers: Keep tokens that have digits and no letter.
        accents: Keep accents. Without them, `žena` and `zena` are one word.
        lowercase: Put the text in lower case first.
        pattern: A regular expression for one token, in place of the usual word. It sees the text in lower case.
        into: The name of one column that takes the place of them all, with their tokens in a row.

    Examples:
        >>> notes = pl.DataFrame({"note": ["Mluvil se ženami."]})
        >>> kt.tokenize(notes, language="czech", stop_words=True, reduce="lemma").frame["note"].to_list()
        [['mluvit', 'žena']]
    """

    def spelled(words: Iterable[str | None]) -> list[str]:
        return plain_spelling(pl.Series(list(words), dtype=pl.String), lowercase).str.strip_chars().to_list()

    code, given = language_code(language), dictionary or {}
    entries = dict(zip(spelled(given), spelled(given.values()), strict=True))
    only = None if keep_only is None else spelled(keep_only)
    rules = _Rules(
        code,
        _stop_words(stop_words, code),
        reduce,
        {**entries},
        only,
        min_length,
        numbers,
        accents,
        lowercase,
        max_length,
    )
    token = _with_phrases(pattern or WORD, [*entries, *(only or ())])

    def cut(texts: pl.Series) -> pl.Series:
        texts = plain_spelling(texts, lowercase)
        return (texts.str.replace_all(r"\s+", " ") if token != (pattern or WORD) else texts).str.extract_all(token)

    names = text_columns(table, column)
    if into in table.columns and into not in names:
        raise KutnaError(f"There is already a column {into!r}. Choose another name for into.")

    def step(part: Table) -> tuple[Table, dict[str, _Tally]]:
        made, tallies = {}, {}
        for name in names:
            values = part[name]
            tokens = tokens_of(values) if values.dtype == pl.List else by_blocks(cut, values)
            # A user's pattern may match nothing at all, and the rules drop such empty tokens.
            made[name], dropped = (tokens, Counter()) if rules.change_nothing and not pattern else _apply(rules, tokens)
            lengths = made[name].list.len().fill_null(0).cast(pl.Int64)
            tallies[name] = int(lengths.sum()), int((lengths == 0).sum()), dropped
        if into is None:
            return part.with_columns(made), tallies
        joined = pl.select(pl.concat_list(pl.lit(tokens).fill_null([]) for tokens in made.values())).to_series()
        return part.with_columns({into: joined}, made_from=names).drop(set(names) - {into}), tallies

    made, tallies = change_parts(table, step)
    return made.noting(*(finding for name in names for finding in _findings(name, len(table), *tallies[name])))


def _stop_words(wanted: StopWords, code: str) -> list[str]:
    if isinstance(wanted, list):
        return wanted
    return list(stop_list(code if wanted is True else language_code(wanted))) if wanted else []


def _with_phrases(pattern: str, listed: list[str]) -> str:
    """The pattern for a token, led by those listed words that it would cut apart, such as `new york` and `c++`."""
    words = pl.Series(listed, dtype=pl.String)
    try:
        pl.Series([""]).str.contains(pattern)
        phrases = words.filter(~words.str.contains(f"^(?:{pattern})?$"))
    except pl.exceptions.ComputeError as error:
        reason = str(error).rpartition("error: ")[2].splitlines()[0]
        raise KutnaError(f"The pattern {pattern!r} is not a regular expression that can be used: {reason}.") from None
    longest_first = "|".join(map(pl.escape_regex, sorted(phrases, key=len, reverse=True)))
    return rf"\b{{start-half}}(?:{longest_first})\b{{end-half}}|(?:{pattern})" if longest_first else pattern


def _apply(rules: _Rules, tokens: pl.Series) -> tuple[pl.Series, Counter[str | None]]:
    """The tokens after the rules, and the commonest of those that were dropped. `None` counts the others."""
    coded = Coded.of(tokens)
    spellings = rules.spellings(coded.terms)
    kept = pl.select(pl.when(tokens.is_not_null()).then(coded.respelled(spellings))).to_series()
    lost = np.bincount(coded.codes, minlength=len(spellings)) * spellings.is_null().to_numpy()
    commonest = np.argsort(-lost, kind="stable")[: min(_MOST_TALLIED, np.count_nonzero(lost))]
    dropped = Counter(dict(zip(coded.terms.gather(commonest), lost[commonest].tolist(), strict=True)))
    dropped[None] = int(lost.sum()) - dropped.total()
    return kept, dropped


def _findings(name: str, documents: int, tokens: int, empty: int, dropped: Counter[str | None]) -> Iterator[str]:
    sentence = f"{name!r} now holds {count(tokens, 'token')} in {count(documents, 'document')}."
    yield sentence + (f" {count(empty, 'document has', 'documents have')} none." if empty else "")
    if dropped.total():
        commonest = sorted((-times, token) for token, times in dropped.items() if token is not None)[:8]
        yield f"Dropped {count(dropped.total(), 'token')}, most often {quoted((token for _, token in commonest), 8)}."

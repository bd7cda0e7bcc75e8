"""Free text as conditions: whether a row's text holds a word."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from kutna.core.arrays import Ints
from kutna.core.columns import ColumnType
from kutna.core.table import Table
from kutna.core.vectors import Sparse, Vector
from kutna.interpret.cuts import Cut, Span
from kutna.interpret.outcome import Outcome
from kutna.text.counts import Coded
from kutna.text.words import tokens_of

WORDED: tuple[ColumnType, ...] = ("text", "tokens", "vector")
_MOST_WORDS = 40
_FEWEST_DOCUMENTS = 5
_COUNTED: WeakKeyDictionary[Table, dict[str, tuple[dict[str, int], Sparse]]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Word(Cut):
    """A missing text holds no word."""

    word: str

    @property
    def bins(self) -> int:
        return 2

    def codes(self, table: Table) -> Ints:
        (places, present), found = _presence(table, self.column), np.zeros(len(table), np.uint8)
        if (place := places.get(self.word)) is not None:
            found[present.indices[present.indptr[place] : present.indptr[place + 1]]] = 1
        return found

    def spans(self) -> Iterator[Span]:
        yield 1, 2, False

    def name(self, code: int) -> str:
        return self.word if code else f"no {self.word}"

    def clause(self, span: Span) -> str:
        return f"{self.column} contains “{self.word}”"


def telling_words(table: Table, name: str, outcomes: Sequence[Outcome]) -> tuple[list[Word], int]:
    """The words that go most with any of the outcomes, and how many others were looked at."""
    places, present = _presence(table, name)
    common = np.flatnonzero(np.diff(present.indptr) >= _FEWEST_DOCUMENTS)
    present, weights = present[:, common], outcomes[0].weights
    sizes = weights @ present
    surprises = np.max([each.surprise(sizes, each.weighted @ present) for each in outcomes], axis=0)
    best, terms = common[np.argsort(-surprises, kind="stable")[:_MOST_WORDS]], list(places)
    return [Word(name, terms[place]) for place in best], len(common) - len(best)


def _presence(table: Table, name: str) -> tuple[dict[str, int], Sparse]:
    """Each word's place, and a matrix of rows by words that is stored word by word. It is made once for a table."""
    counted = _COUNTED.setdefault(table, {})
    if name not in counted:
        if table.columns[name].type == "vector":
            terms, counts = list(table.columns[name].terms), Vector.of(table, name).matrix(table)
        else:
            coded = Coded.of(tokens_of(table[name]))
            terms, counts = coded.terms.to_list(), coded.counts()
        counted[name] = {term: place for place, term in enumerate(terms)}, (counts != 0).tocsc()
    return counted[name]

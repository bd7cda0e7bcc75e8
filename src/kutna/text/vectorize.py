"""`vectorize`: documents as sparse vectors of term weights."""

import weakref
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.result import Result
from kutna.core.settings import Count, Fraction, Share
from kutna.core.state import State, Stored
from kutna.core.table import Table
from kutna.core.vectors import Sparse, sparse_matrix, with_vector
from kutna.core.words import count, number, percent
from kutna.text.counts import Coded, term_totals
from kutna.text.words import text_columns, tokens_of

Weighting = Literal["tf_idf", "count", "binary"]
Idf = Literal["smooth", "ln", "log2", "log10"]

_LOGARITHMS = {"ln": np.log, "log2": np.log2, "log10": np.log10}
_NAMES = {"tf_idf": "TF-IDF weights", "count": "counts", "binary": "0/1 marks"}


@dataclass(frozen=True)
class TermWeights(Stored):
    """One column's vocabulary, with how many training `documents` hold each term, and the factor of its count."""

    column: str
    terms: tuple[str, ...]
    documents: Floats
    factors: Floats
    weighting: Weighting
    log_counts: bool
    unit_length: bool
    left_out: int

    def matrix(self, tokens: pl.Series) -> Sparse:
        return self.weigh(Coded.among(tokens, pl.Series(self.terms, dtype=pl.String)).counts())

    def weigh(self, counts: Sparse) -> Sparse:
        values = self.factors[counts.indices]
        if self.weighting != "binary":
            values *= 1 + np.log(counts.data) if self.log_counts else counts.data
        matrix = sparse_matrix(values, counts.indices, counts.indptr, len(self.terms))
        if not self.factors.all():
            matrix.eliminate_zeros()
        if self.unit_length and matrix.nnz:
            sizes = np.diff(matrix.indptr)
            lengths = np.sqrt(np.add.reduceat(np.square(matrix.data), matrix.indptr[:-1][sizes > 0]))
            matrix.data /= np.repeat(lengths, sizes[sizes > 0])
        return matrix


@dataclass(frozen=True)
class TermCounts:
    """One column's documents by terms, with each term's `totals` and `documents`, and the `size` of all documents."""

    column: str
    terms: pl.Series
    counts: Sparse
    totals: Floats
    documents: Floats
    size: float

    @classmethod
    def of(cls, column: str, tokens: pl.Series, weights: Floats | None) -> Self:
        coded = Coded.of(tokens)
        counts, size = coded.counts(), len(tokens) if weights is None else weights.sum()
        return cls(column, coded.terms, counts, *term_totals(counts, weights), size)

    def within(self, fewest: float = 0, most: float = np.inf, commonest: int | None = None) -> Ints:
        """The places of the terms that occur in so many documents."""
        kept = np.flatnonzero((self.documents > 0) & (self.documents >= fewest) & (self.documents <= most))
        kept = np.sort(kept[np.argsort(-self.totals[kept], kind="stable")[:commonest]]) if commonest else kept
        if len(kept):
            return kept
        if not self.documents.any():
            raise KutnaError(f"No document in {self.column!r} has a word. Choose another column, or drop fewer words.")
        terms = count(len(self.terms), "term")
        raise KutnaError(f"None of the {terms} of {self.column!r} is left. Lower min_documents or raise max_share.")

    def weighed(
        self, kept: Ints, weighting: Weighting, idf: Idf = "smooth", log_counts: bool = False, unit: bool | None = None
    ) -> tuple[TermWeights, Sparse]:
        """The vocabulary of the `kept` terms, and the documents' matrix."""
        size, documents, factors = self.size, self.documents[kept], np.ones(len(kept))
        if weighting == "tf_idf" and idf == "smooth":
            factors = 1 + np.log((1 + size) / (1 + documents))
        elif weighting == "tf_idf":
            factors = _LOGARITHMS[idf](size / documents)
        unit = weighting == "tf_idf" if unit is None else unit
        terms, left_out = tuple(self.terms.gather(kept).to_list()), len(self.terms) - len(kept)
        learned = TermWeights(self.column, terms, documents, factors, weighting, log_counts, unit, left_out)
        return learned, learned.weigh(self.counts[:, kept] if left_out else self.counts)


@dataclass(frozen=True)
class Vectorizing(State):
    """`_made` holds the outcome for the training rows, so that they are not cut and counted twice."""

    each: tuple[TermWeights, ...]
    _made: weakref.WeakKeyDictionary[Table, Table] = field(default_factory=weakref.WeakKeyDictionary)

    def transform(self, table: Table) -> Table:
        for own in self.each:
            table = with_vector(table, own.column, own.matrix(tokens_of(table[own.column])), own.terms)
        return table

    def transform_training(self, table: Table) -> Table:
        made = self._made.pop(table) if table in self._made else self.transform(table)
        return made.noting(*(_sparseness(made, own) for own in self.each))

    def summarise(self, training: Table | None) -> Result:
        findings, tables = [], {}
        for own in self.each:
            dropped = f" It leaves out {count(own.left_out, 'term')} as too rare or too common." * bool(own.left_out)
            content = f"{_NAMES[own.weighting]} for {count(len(own.terms), 'term')}"
            findings.append(f"{own.column!r} is now a vector of {content}.{dropped}")
            figures = {"documents": own.documents} | ({"idf": own.factors} if own.weighting == "tf_idf" else {})
            frame = pl.DataFrame({"term": own.terms, **figures})
            tables[f"Terms of {own.column}"] = frame.sort("documents", descending=True, maintain_order=True)
        return Result(findings=findings, metrics={"terms": sum(len(own.terms) for own in self.each)}, tables=tables)


@table_operator(Kind.LEARNED)
def vectorize(
    table: Table,
    column: Columns | None = None,
    *,
    weighting: Weighting = "tf_idf",
    min_documents: Count = 1,
    max_documents: Count | None = None,
    min_share: Share = 0.0,
    max_share: Fraction = 1.0,
    max_terms: Count | None = None,
    idf: Idf = "smooth",
    log_counts: bool = False,
    unit_length: bool | None = None,
) -> Vectorizing:
    """Replace text or tokens with a sparse vector that has a weight for each term.

    Text is first cut as `tokenize` cuts it by default. The vocabulary is learned from the training rows, so a word that
    only new rows have is ignored. A missing or empty document is all zeros. Weights count as repeats of their rows.
    The default values equal those of scikit-learn's `TfidfVectorizer` on the same tokens.

    Args:
        table: The rows.
        column: The column, or several, which each get their own vocabulary. By default, all text and token features.
        weighting: `tf_idf` is a term's count times its `idf`. `count` is the count, and `binary` is 1 if it occurs.
        min_documents: Leave out terms that occur in fewer documents.
        max_documents: Leave out terms that occur in more documents.
        min_share: Leave out terms that occur in a smaller share of the documents.
        max_share: Leave out terms that occur in a larger share of the documents: a stop list drawn from the data.
        max_terms: Keep only this many terms, the most frequent ones.
        idf: For a term in d of N documents, `smooth` is 1 + ln((1 + N) / (1 + d)). The others are that logarithm of
            N / d, as in textbooks.
        log_counts: Use 1 + ln(count) for the count, so that repeats of a word add less and less.
        unit_length: Scale each vector to a length of 1. By default only `tf_idf` does.

    Examples:
        >>> counted = kt.vectorize(pl.DataFrame({"note": ["To be or not to be"]}), weighting="count")
        >>> counted.columns["note"].terms, counted.frame["note"][0]["value"]
        (('be', 'not', 'or', 'to'), [2.0, 1.0, 1.0, 2.0])
    """
    each, made = [], table
    for name in text_columns(table, column):
        found = TermCounts.of(name, tokens_of(table[name]), table.weights())
        # A document may weigh less than 1, so a least of 1 means any.
        fewest = max(min_documents * (min_documents > 1), min_share * found.size * (1 - 1e-12))
        most = min(max_documents or np.inf, max_share * found.size * (1 + 1e-12))
        learned, matrix = found.weighed(found.within(fewest, most, max_terms), weighting, idf, log_counts, unit_length)
        each.append(learned)
        made = with_vector(made, name, matrix, learned.terms)
    return Vectorizing(tuple(each), weakref.WeakKeyDictionary({table: made}))


def _sparseness(made: Table, own: TermWeights) -> str:
    sizes = made[own.column].struct[0].list.len().to_numpy()
    mean, empty = sizes.sum() / max(1, len(sizes)), int(np.count_nonzero(sizes == 0))
    sentence = (
        f"A document of {own.column!r} holds {number(mean)} of them on average ({percent(mean / len(own.terms))})."
    )
    return sentence + f" {count(empty, 'document holds', 'documents hold')} none." * bool(empty)

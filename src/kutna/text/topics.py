"""`topics`. scikit-learn finds them, and hands over each topic's weights of the terms."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.charts.terms import term_panels
from kutna.core.arrays import Floats
from kutna.core.errors import KutnaError
from kutna.core.memory import require_memory
from kutna.core.operator import model_operator
from kutna.core.parallel import blocks, no_warnings, parallel_map
from kutna.core.result import Result
from kutna.core.settings import ColumnName, Count, Seed
from kutna.core.state import State
from kutna.core.table import Table
from kutna.core.vectors import Sparse, Vector, sparse_matrix
from kutna.core.words import count, percent, quoted
from kutna.text.counts import Coded
from kutna.text.languages import language_code, stop_list
from kutna.text.vectorize import TermCounts, TermWeights
from kutna.text.words import WRITTEN, text_column, tokens_of

Method = Literal["nmf", "lda"]

_LEADING_TERMS = 10
_MOST_SENTENCES = 12
_ROWS_A_BLOCK = 512
# Every document takes the same number of steps, so that its shares do not depend on the others.
_STEPS = 50


@dataclass(frozen=True)
class Topics(State):
    """`weights` holds a row for each topic and a column for each term. `sizes` are the topics' training shares."""

    column: str
    source: Vector | TermWeights
    method: Method
    weights: Floats
    sizes: Floats
    notes: tuple[str, ...]

    def shares(self, table: Table) -> Floats:
        source = self.source
        matrix = source.matrix(table) if isinstance(source, Vector) else source.matrix(tokens_of(table[self.column]))
        return _shares(matrix, self.weights, self.method)

    def reads(self, training: Table) -> list[str]:
        return [self.column]

    def transform(self, table: Table) -> Table:
        shares = self.shares(table)
        made = {f"topic_{place}": pl.Series(values) for place, values in enumerate(shares.T, 1)}
        leading = pl.Series(np.where(shares.any(axis=1), shares.argmax(axis=1) + 1, 0)).replace(0, None)
        table = table.with_columns(made, made_from=[self.column])
        table = table.with_columns({"leading_topic": leading}, made_from=[self.column], role="meta")
        return table if self.column in ("leading_topic", *made) else table.drop([self.column])

    def leading(self, most: int) -> list[tuple[list[str], Floats]]:
        """Each topic's heaviest terms, with their shares of its weight."""
        chances = self.weights / self.weights.sum(axis=1, keepdims=True)
        orders = (np.argsort(-row, kind="stable")[: min(most, np.count_nonzero(row))] for row in chances)
        return [([self.source.terms[at] for at in own], row[own]) for row, own in zip(chances, orders, strict=True)]

    def summarise(self, training: Table | None) -> Result:
        numbers, leading = range(1, len(self.weights) + 1), self.leading(_LEADING_TERMS)
        terms, values = [own for own, _ in leading], [shares for _, shares in leading]
        frame = pl.DataFrame({"topic": numbers, "share": self.sizes, "terms": [", ".join(own) for own in terms]})
        findings = [
            f"Topic {topic} takes {percent(size)} of the text, and is led by {quoted(own[:5])}."
            for topic, size, own in zip(numbers[:_MOST_SENTENCES], self.sizes, terms, strict=False)
        ]
        by_term = pl.DataFrame({"topic": numbers, "term": terms, "weight": [own.tolist() for own in values]})
        tables = {"Leading terms": by_term.explode("term", "weight")}
        if training is not None:
            rows = training.take(self.shares(training).argmax(axis=0))
            names = rows[name] if (name := rows.with_role("id")) else rows.numbers + 1
            frame = frame.with_columns(typical_row=names)
        titles = [f"Topic {topic} ({percent(size)})" for topic, size in zip(numbers, self.sizes, strict=True)]
        return Result(
            frame,
            metrics={"k": len(numbers), "terms": len(self.source.terms)},
            findings=[*findings, *self.notes],
            tables=tables,
            charts=lambda: [term_panels("The leading terms of each topic", titles, terms, values)],
        )


@model_operator
def topics(
    table: Table,
    k: Annotated[int, Ge(1), Le(1000)] = 10,
    *,
    column: ColumnName | None = None,
    method: Method = "nmf",
    language: str = "english",
    max_iterations: Count | None = None,
    seed: Seed = 0,
) -> Topics:
    """Find the themes that the documents are mixed from.

    `apply` replaces the column with `topic_1`, `topic_2`, ..., which are a document's shares and add up to 1, and adds
    the number of the largest as `leading_topic`. A missing or empty document has shares of 0. Topics are numbered from
    the largest. Plain text loses its stop words first; tokens and vectors are used as they are. Weights count as
    repeats of their rows in `nmf`; `lda` refuses them.

    Args:
        table: The rows.
        k: The number of topics.
        column: The column of text, tokens or vectors. By default, the only one.
        method: `nmf` factorises TF-IDF weights, and is quick. `lda` is latent Dirichlet allocation, on counts.
        language: The language whose stop words are dropped from plain text.
        max_iterations: The most passes over the documents. By default 200 for `nmf`, and 20 for `lda`.
        seed: Fixes the start.

    Examples:
        >>> notes = pl.DataFrame({"note": ["cats purr", "cats sleep", "cats hunt", "rain falls", "rain stops"]})
        >>> kt.apply(kt.topics(notes, k=2), notes).frame["leading_topic"].to_list()
        [1, 1, 1, 2, 2]
    """
    name, repeats = text_column(table, column, (*WRITTEN, "vector")), table.weights()
    if method == "lda" and repeats is not None:
        raise KutnaError("The method lda cannot weigh documents. Use nmf, or give the weight column the role meta.")
    source, matrix, notes = _documents(table, name, method, language)
    most = min(k, int(np.count_nonzero(np.diff(matrix.indptr))), int(matrix.shape[1]))
    if not most or matrix.data.min() < 0:
        raise KutnaError(f"Topics need term weights above zero and none below, which {name!r} lacks. Use vectorize.")
    require_memory(32 * most * sum(matrix.shape), f"{count(most, 'topic')}", "Ask for fewer topics")
    weights = _fit(matrix, repeats, most, method, max_iterations, seed)
    weights = weights[weights.any(axis=1)]
    if len(weights) < k:
        notes.append(f"The documents are too few or too alike for {k:,} topics, so there are {len(weights):,}.")
    sizes = (np.ones(len(table)) if repeats is None else repeats) @ _shares(matrix, weights, method)
    order = np.argsort(-sizes, kind="stable")
    return Topics(name, source, method, weights[order], sizes[order] / sizes.sum(), tuple(notes))


def _documents(
    table: Table, name: str, method: Method, language: str
) -> tuple[Vector | TermWeights, Sparse, list[str]]:
    """How the column becomes a matrix, the matrix, and what to say of that."""
    code = language_code(language)
    if table.types[name] == "vector":
        vector = Vector.of(table, name)
        matrix = vector.matrix(table)
        advice = "The method lda expects whole counts. Use vectorize(weighting='count'), or give it the tokens."
        return vector, matrix, [advice] if method == "lda" and (matrix.data % 1).any() else []
    tokens, notes = tokens_of(table[name]), []
    if table.types[name] != "tokens":
        coded = Coded.of(tokens)
        tokens = coded.respelled(coded.terms.set(coded.terms.is_in(stop_list(code)), None))
        notes.append(f"The stop words of the language {language!r} were left out.")
    found = TermCounts.of(name, tokens, table.weights())
    return *found.weighed(found.within(), "tf_idf" if method == "nmf" else "count"), notes


def _fit(matrix: Sparse, repeats: Floats | None, k: int, method: Method, passes: int | None, seed: int) -> Floats:
    from sklearn.decomposition import NMF, LatentDirichletAllocation

    if method == "lda":
        solver = LatentDirichletAllocation(k, max_iter=passes or 20, random_state=seed)
    else:
        solver = NMF(k, init="nndsvda", max_iter=passes or 200, random_state=seed)
    with no_warnings:  # The leading terms settle long before the last digits do.
        solver.fit(matrix.copy() if repeats is None else matrix.multiply(np.sqrt(repeats)[:, None]).tocsr())
    return np.asarray(solver.components_)


def _shares(matrix: Sparse, weights: Floats, method: Method) -> Floats:
    """Documents by topics."""
    from scipy.special import digamma

    if method == "nmf":
        by_term = np.ascontiguousarray((weights / weights.sum(axis=1, keepdims=True)).T)
        amounts = _least_squares(matrix @ by_term, by_term.T @ by_term)
    else:
        by_term = np.ascontiguousarray(np.exp(digamma(weights) - digamma(weights.sum(axis=1, keepdims=True))).T)
        parts = blocks(matrix.shape[0], _ROWS_A_BLOCK) or [slice(0, 0)]
        amounts = np.concatenate(parallel_map(lambda rows: _expected_counts(matrix[rows], by_term), parts))
    totals = amounts.sum(axis=1, keepdims=True)
    return np.asarray(amounts / np.where(totals > 0, totals, 1))


def _least_squares(products: Floats, gram: Floats) -> Floats:
    """The amounts of the topics, none below zero, that best add up to each document, by coordinate descent."""
    amounts = np.zeros(products.shape[::-1])
    for _ in range(_STEPS):
        for topic, overlaps in enumerate(gram):
            step = (products[:, topic] - overlaps @ amounts) / overlaps[topic]
            amounts[topic] = np.maximum(amounts[topic] + step, 0)
    return amounts.T


def _expected_counts(counts: Sparse, by_term: Floats) -> Floats:
    """How many of each document's tokens each topic gave, by variational inference with a prior of 1 / k."""
    from scipy.special import digamma

    k, chances = by_term.shape[1], by_term[counts.indices]
    amounts, sizes = np.ones((counts.shape[0], k)), np.diff(counts.indptr)
    for _ in range(_STEPS):
        leanings = np.exp(digamma(amounts + 1 / k))
        fits = np.einsum("ij,ij->i", np.repeat(leanings, sizes, axis=0), chances) + 1e-300
        amounts = leanings * (sparse_matrix(counts.data / fits, counts.indices, counts.indptr, len(by_term)) @ by_term)
    return amounts

"""Vector columns for the learners that cannot take all their terms."""

from dataclasses import replace

import numpy as np

from kutna.core.arrays import Floats
from kutna.core.features import WITH_VECTORS, Features
from kutna.core.predictor import Examples, Labelled
from kutna.core.streaming.passes import in_memory
from kutna.core.table import Table
from kutna.core.vectors import Sparse, sparse_matrix
from kutna.core.words import count

MOST_TERMS = 500


def dense_features(table: Table, rows: Labelled | Examples) -> Features:
    """The table's features, with the terms that say most about the label in the place of each vector."""
    features = Features.of(table, None, WITH_VECTORS)
    if not features.vectors:
        return features
    if isinstance(rows, Examples):
        rows = rows.labelled(in_memory(rows.table, "A vector column"))
    if table.memo is not None and (weight := table.with_role("weight")):
        # The members of an ensemble share one choice, so no one's weights may decide it.
        rows = Labelled.of(table.drop([weight]))
    features = with_fewer_terms(features, rows, MOST_TERMS)
    return features.with_terms([np.arange(len(vector.terms)) for vector in features.vectors])


def with_fewer_terms(features: Features, rows: Labelled, most: int) -> Features:
    """Each vector narrowed to the `most` terms that say most about the label, with a note if it had more."""
    vectors, notes = [], list(features.notes)
    remedy = "logistic_regression and naive_bayes use" if rows.target.classes else "linear_regression with ridge uses"
    for vector in features.vectors:
        if len(vector.terms) > most:
            notes.append(
                f"Of the {count(len(vector.terms), 'term')} of {vector.name!r}, it uses the {most:,} that say most "
                f"about the label, where {remedy} them all."
            )
            best = np.argsort(-_explained(vector.matrix(rows.table), rows), kind="stable")[:most]
            vector = replace(vector, terms=tuple(vector.terms[place] for place in np.sort(best)))
        vectors.append(vector)
    return replace(features, notes=tuple(notes), vectors=tuple(vectors))


def class_totals(matrix: Sparse, rows: Labelled) -> Floats:
    """Terms by classes: the sum of each term's values."""
    members = sparse_matrix(rows.repeats, rows.y, np.arange(len(rows.y) + 1), len(rows.target.classes))
    return np.asarray((members.T.tocsr() @ matrix).toarray().T)


def _explained(matrix: Sparse, rows: Labelled) -> Floats:
    """The share of each term's variation that the classes explain, or for a number, a multiple of that share."""
    weights = rows.repeats
    sums = weights @ matrix
    about_zero = sums**2 / weights.sum()
    if rows.target.classes:
        between = class_totals(matrix, rows) ** 2 @ (1 / np.bincount(rows.y, weights)) - about_zero
    else:
        between = ((weights * (rows.y - np.average(rows.y, weights=weights))) @ matrix) ** 2
    spread = weights @ matrix.power(2) - about_zero
    return np.asarray(np.divide(between, spread, out=np.zeros(len(sums)), where=spread > 1e-12 * about_zero))

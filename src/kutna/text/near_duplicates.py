"""`near_duplicates`: documents that are copies of each other, or nearly so."""

import numpy as np
import polars as pl

from kutna.core.operator import result_operator
from kutna.core.result import Result
from kutna.core.settings import ColumnName, Fraction
from kutna.core.table import Table
from kutna.core.vectors import Sparse, as_lists, flatten, sparse_matrix
from kutna.core.words import cell, count, percent
from kutna.text.ngrams import Length, Unit, runs
from kutna.text.overlap import similar_pairs
from kutna.text.words import text_column, tokens_of

_EXCERPT = 100


class NearDuplicates(Result):
    """The pairs, with two tables to go on from."""

    output_names = ("distinct", "grouped")


@result_operator
def near_duplicates(
    table: Table, column: ColumnName | None = None, *, threshold: Fraction = 0.6, n: Length = 2, unit: Unit = "word"
) -> NearDuplicates:
    """Find the documents that say nearly the same, word for word.

    The `similarity` of two documents is the share of their n-grams that both have (Jaccard's index), so letter case and
    punctuation do not count. No pair that reaches the threshold is missed, but documents with the very same n-grams
    are paired only with the first of them, which stands for them all. `first` and `second` are ids or row numbers from
    1. Pairs that share a document form a `group`. Missing and empty texts match nothing. Weights play no part.

    The output `distinct` keeps the first row of each group. `grouped` keeps all rows, and adds `duplicate_group` with
    the role group, so that validation keeps copies in one fold.

    Args:
        table: The rows.
        column: The column of text or tokens. By default, the only one.
        threshold: The least similarity of a pair.
        n: The length of the n-grams. A shorter document counts as one n-gram.
        unit: What the n-grams are made of. `character`, with an `n` of 3 to 5, forgives typing errors in short texts.

    Examples:
        >>> notes = pl.DataFrame({"note": ["The cat sat on the mat", "A dog barked", "the cat sat on the mat, again"]})
        >>> kt.near_duplicates(notes).frame.select("first", "second", pl.col("similarity").round(2)).rows()
        [(1, 3, 0.83)]
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    name, size = text_column(table, column), len(table)
    pairs = _pairs(_gram_sets(tokens_of(table[name]), n, unit), threshold)
    first, second = pairs["first"].to_numpy(), pairs["second"].to_numpy()
    groups = connected_components(coo_array((np.ones(len(pairs)), (first, second)), (size, size)), directed=False)[1]
    leaders = np.sort(np.unique(groups, return_index=True)[1])
    names = table[key] if (key := table.with_role("id")) else table.numbers + 1
    texts = table[name].list.join(" ") if table.types[name] == "tokens" else table[name].cast(pl.String)
    frame = pl.DataFrame(
        {
            "first": names.gather(first),
            "second": names.gather(second),
            "similarity": pairs["similarity"],
            "group": groups[first] + 1,
            "first_text": texts.str.head(_EXCERPT).gather(first),
            "second_text": texts.str.head(_EXCERPT).gather(second),
        }
    )
    metrics = {"pairs": len(frame), "groups": frame["group"].n_unique(), "duplicates": size - len(leaders)}
    key = table.free_name("duplicate_group")
    # A group column that the table already has stays in force.
    grouped = table.with_columns({key: pl.Series(groups + 1)}, role="meta" if table.with_role("group") else "group")
    return NearDuplicates(
        frame,
        metrics=metrics,
        findings=_findings(frame, metrics["duplicates"], size, threshold),
        outputs={"distinct": table.take(leaders), "grouped": grouped},
    )


def _gram_sets(tokens: pl.Series, n: int, unit: Unit) -> Sparse:
    """Documents by n-grams, which are told apart by a hash of 64 bits."""
    grams, whole = runs(tokens, n, n, unit), tokens.list.join(" ")
    is_short = (grams.list.len() == 0) & (whole != "")
    flat, starts = flatten(pl.select(pl.when(is_short).then(pl.concat_list(whole)).otherwise(grams)).to_series())
    codes = flat.hash().rank("dense").cast(pl.Int32).to_numpy() - 1
    sets = sparse_matrix(np.ones(len(codes), bool), codes, starts, int(codes.max(initial=0)) + 1)
    sets.sum_duplicates()
    return sets


def _pairs(sets: Sparse, threshold: float) -> pl.DataFrame:
    """Row places, the most similar first. Equal sets are searched only once, since their pairs grow as a square."""
    rows = pl.DataFrame({"set": as_lists(pl.Series(sets.indices), sets.indptr), "second": np.arange(sets.shape[0])})
    rows = rows.filter(pl.col("set").list.len() > 0).select(pl.col("second").min().over("set").alias("first"), "second")
    originals = rows.filter(pl.col("first") == pl.col("second"))["first"].to_numpy()
    first, second, similarity = similar_pairs(sets[originals], threshold)
    near = pl.DataFrame({"first": originals[first], "second": originals[second], "similarity": similarity})
    copies = rows.filter(pl.col("first") != pl.col("second")).with_columns(similarity=1.0)
    return pl.concat([copies, near]).sort("similarity", "first", "second", descending=[True, False, False])


def _findings(pairs: pl.DataFrame, duplicates: int, size: int, threshold: float) -> list[str]:
    if not duplicates:
        return [f"No two of the {count(size, 'document')} have a similarity of {threshold:g} or more."]
    copies = int((pairs["similarity"] == 1).sum())
    last = pairs.row(-1, named=True)
    return [
        f"Of {count(size, 'document')}, {duplicates:,} ({percent(duplicates / size)}) "
        f"{'repeats' if duplicates == 1 else 'repeat'} another, in {count(pairs['group'].n_unique(), 'group')}: "
        f"{copies:,} with the same wording and {duplicates - copies:,} with changes.",
        f"The least alike of the pairs is {cell(last['first'])} and {cell(last['second'])}, with a similarity of "
        f"{last['similarity']:.2f}. If those are not copies, raise threshold.",
        "Copies on both sides of a validation flatter its score. Go on from the output distinct or grouped.",
    ]

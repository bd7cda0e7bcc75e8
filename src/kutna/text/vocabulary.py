"""`vocabulary`: which words the documents use, and which go together."""

import numpy as np
import polars as pl

from kutna.charts.ranking import ranking
from kutna.charts.terms import rank_and_count
from kutna.core.arrays import Floats
from kutna.core.columns import CATEGORICAL, levels_of
from kutna.core.errors import KutnaError
from kutna.core.features import codes
from kutna.core.operator import result_operator
from kutna.core.result import Result
from kutna.core.settings import ColumnName, Count
from kutna.core.table import Table
from kutna.core.vectors import Sparse
from kutna.core.words import count, percent, quoted
from kutna.text.counts import Coded, term_totals
from kutna.text.words import text_column, tokens_of

# The log-likelihood ratio that chance passes once in a thousand times.
_BEYOND_CHANCE = 10.83
_MOST_CLASSES = 50
_TERMS_A_CLASS = 15
_CLASSES_IN_SENTENCES = 6


@result_operator
def vocabulary(table: Table, column: ColumnName | None = None, *, min_count: Count = 1, min_pairs: Count = 2) -> Result:
    """Count the terms, and find the pairs of words that go together.

    The frame gives each `term`, its `count`, its `share` of all tokens and the `documents` that hold it. The table
    "Collocations" gives neighbouring tokens that meet more often than chance, by Dunning's log-likelihood ratio, with
    their pointwise mutual information in bits. With a nominal label, "Telling terms" gives each class's own words. Text
    is first cut as `tokenize` cuts it by default, and a missing text is empty. Weights count as repeats of their rows.

    Args:
        table: The rows.
        column: The column of text or tokens. By default, the only one.
        min_count: List only the terms that occur at least this often.
        min_pairs: List only the collocations that occur at least this often.

    Examples:
        >>> kt.vocabulary(pl.DataFrame({"note": ["A rose is a rose", "A tulip"]})).frame.row(0)
        ('a', 3, 0.42857142857142855, 2)
    """
    name, weights = text_column(table, column), table.weights()
    coded = Coded.of(tokens_of(table[name]))
    counts = coded.counts()
    totals, documents = term_totals(counts, weights)
    if not totals.any():
        raise KutnaError(f"No document in {name!r} has a word. Choose another column, or drop fewer words.")
    terms = pl.DataFrame({"term": coded.terms, "count": totals, "share": totals / totals.sum(), "documents": documents})
    terms = terms.filter(totals > 0).sort("count", descending=True, maintain_order=True)
    size, once = len(table) if weights is None else weights.sum(), np.count_nonzero(totals == 1)
    findings = [
        f"There are {count(totals.sum(), 'token')} of {count(len(terms), 'different term')} in "
        f"{count(size, 'document')}. Of the terms, {percent(once / len(terms))} occur only once.",
        f"The commonest terms are {quoted(terms['term'][:8], 8)}.",
    ]
    pairs = _collocations(coded, weights, min_pairs)
    if len(strong := pairs.filter(pl.col("log_likelihood") > _BEYOND_CHANCE)):
        findings.append(f"The strongest collocations are {quoted(strong['collocation'][:5])}.")
    tables = {"Collocations": pairs}
    if len(telling := _telling_terms(table, coded.terms, counts)):
        tables["Telling terms"] = telling
        for own in telling.partition_by("class", maintain_order=True)[:_CLASSES_IN_SENTENCES]:
            findings.append(f"Documents of the class {own['class'][0]!r} stand out by {quoted(own['term'][:5])}.")
    return Result(
        terms.filter(pl.col("count") >= min_count) if min_count > 1 else terms,
        metrics={"documents": size, "tokens": totals.sum(), "terms": len(terms)},
        findings=findings,
        tables=tables,
        charts=lambda: [
            ranking("The commonest terms", terms["term"].to_list(), terms["count"].to_list(), "Count", "Term"),
            rank_and_count(terms["term"], terms["count"]),
        ],
    )


def _collocations(coded: Coded, weights: Floats | None, least: int) -> pl.DataFrame:
    from scipy.sparse import csr_array

    sizes, width = np.diff(coded.starts), len(coded.terms)
    has_next = np.ones(len(coded.codes), bool)
    has_next[coded.starts[1:][sizes > 0] - 1] = False
    firsts, seconds = coded.codes[has_next], coded.codes[1:][has_next[:-1]]
    repeats = np.ones(len(firsts), np.int64) if weights is None else np.repeat(weights, np.maximum(sizes - 1, 0))
    pairs = csr_array((repeats, (firsts, seconds)), shape=(width, width)).tocoo()
    often, total = pairs.data >= least, float(repeats.sum())
    first, second, together = pairs.row[often], pairs.col[often], pairs.data[often]
    as_first, as_second = np.bincount(firsts, repeats, width)[first], np.bincount(seconds, repeats, width)[second]
    frame = pl.DataFrame(
        {
            "collocation": coded.terms.gather(first) + " " + coded.terms.gather(second),
            "count": together,
            "pmi": np.log2(together * total / (as_first * as_second)),
            "log_likelihood": _log_likelihood(together, as_first, as_second, total),
        }
    )
    return frame.filter(pl.col("pmi") > 0).sort("log_likelihood", descending=True, maintain_order=True)


def _telling_terms(table: Table, terms: pl.Series, counts: Sparse) -> pl.DataFrame:
    """The terms that are in more of a class's documents than of the others, beyond chance."""
    label, weights = table.with_role("label"), table.weights()
    classes = levels_of(table[label]) if label and table.types[label] in CATEGORICAL else []
    if label is None or not 1 < len(classes) <= _MOST_CLASSES:
        return pl.DataFrame()
    labels = codes(table[label], classes).to_numpy()
    repeats = (np.ones(len(table)) if weights is None else weights) * table[label].is_not_null().to_numpy()
    documents, total, parts = term_totals(counts, repeats)[1], repeats.sum(), []
    for code, level in enumerate(classes):
        own = repeats * (labels == code)
        if not 0 < (size := own.sum()) < total:
            continue
        inside = term_totals(counts, own)[1]
        shares = {"share_in_class": inside / size, "share_elsewhere": (documents - inside) / (total - size)}
        strength = _log_likelihood(inside, documents, size, total)
        frame = pl.DataFrame({"class": level, "term": terms, **shares, "log_likelihood": strength})
        frame = frame.filter((inside * total > documents * size) & (strength > _BEYOND_CHANCE))
        parts.append(frame.sort("log_likelihood", descending=True, maintain_order=True).head(_TERMS_A_CLASS))
    return pl.concat(parts) if parts else pl.DataFrame()


def _log_likelihood(both: Floats, first: Floats, second: Floats | float, total: float) -> Floats:
    """G² of four-fold tables, from one cell and its margins."""
    from scipy.special import entr

    def entropy(*amounts: Floats | float) -> Floats:
        return np.asarray(sum(entr(np.maximum(amount, 0)) for amount in amounts))

    cells = entropy(both, first - both, second - both, total - first - second + both)
    margins = entropy(first, total - first, second, total - second)
    return np.asarray(np.maximum(2 * (margins - cells - entropy(total)), 0))

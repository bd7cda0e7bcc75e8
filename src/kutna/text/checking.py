"""`check_topics`: whether the words of each topic also go together in other documents."""

import numpy as np
import polars as pl

from kutna.charts.terms import term_panels
from kutna.core.applying import plan
from kutna.core.arrays import Floats, Ints
from kutna.core.errors import KutnaError
from kutna.core.model import Model
from kutna.core.operator import result_operator
from kutna.core.result import Result
from kutna.core.settings import Seed
from kutna.core.table import Table
from kutna.core.words import count, number, percent, quoted
from kutna.stats.significance import Alpha, holm, some_of
from kutna.text.counts import Coded
from kutna.text.topics import Topics
from kutna.text.words import tokens_of

_LEADING_TERMS = 10
# A term with less than this share of the first one's weight does not lead.
_LEAST_WEIGHT = 0.02
_SHUFFLES = 100
_MOST_SENTENCES = 12


@result_operator
def check_topics(topics: Model, table: Table, *, alpha: Alpha = 0.01, seed: Seed = 0) -> Result:
    """Test on other documents whether the leading terms of each topic go together.

    `topics` finds as many as it is asked for, even in random words. For each, the frame counts the `pairs` of up to ten
    leading terms that share a document, beside those `expected` when all tokens are dealt out at random to documents
    of the same lengths. A topic `holds` if `p_adjusted`, which allows for the number of topics, is at most `alpha`. A
    missing text is empty, and weights play no part.

    Args:
        topics: The result of `topics`, on text or tokens.
        table: Raw rows, best those that `split` held out.
        alpha: The chance that is allowed of even one topic holding by luck.
        seed: Fixes the dealing.

    Examples:
        >>> train, test = kt.split(pl.DataFrame({"note": ["cats purr softly", "rain falls hard"] * 100}))
        >>> kt.check_topics(kt.topics(train, k=2), test).metrics["holding"]
        2
    """
    state, applied = topics.state, plan(topics, table)
    if not isinstance(state, Topics):
        raise KutnaError(f"It needs the result of topics, but was given that of {topics.pipeline.final.op}.")
    rows = applied.prepare(table)
    if rows.types[state.column] == "vector":
        raise KutnaError("A vector has no tokens to deal out. Give topics the text or its tokens.")
    coded, leading = Coded.of(tokens_of(rows[state.column])), state.leading(_LEADING_TERMS)
    owners, random = np.repeat(np.arange(len(rows)), np.diff(coded.starts)), np.random.default_rng(seed)
    weighty = (terms[: np.count_nonzero(shares >= _LEAST_WEIGHT * shares[0])] for terms, shares in leading)
    pairs, expected, p = np.array([_test(coded, owners, terms, random) for terms in weighty]).T

    frame = topics.frame.select("topic", "share", "terms")
    frame = frame.with_columns(pairs=pairs.astype(np.int64), expected=expected, p_adjusted=holm(p))
    frame = frame.with_columns(holds=pl.col("p_adjusted") <= alpha)
    holding = frame["holds"].arg_true().to_list()
    findings = [f"{some_of(len(holding), len(frame), 'topic')} held on {count(len(rows), 'document')}, beyond chance."]
    if seen := topics.fit.count_seen(table):
        findings.insert(0, f"The topics were found on {count(seen, 'row')} of this table, so this check is optimistic.")
    findings += [
        f"Topic {at + 1} ({percent(state.sizes[at])} of the text) is led by {quoted(leading[at][0][:5])}. Its words "
        f"meet {count(pairs[at], 'time')}, where chance would give {number(expected[at], 2)}."
        for at in holding[:_MOST_SENTENCES]
    ]
    panels = (
        [f"Topic {at + 1}" for at in holding],
        [leading[at][0] for at in holding],
        [leading[at][1] for at in holding],
    )
    return Result(
        frame,
        metrics={"topics": len(frame), "holding": len(holding)},
        findings=findings,
        charts=lambda: [term_panels("The leading terms of the topics that hold", *panels)] if holding else [],
    )


def _test(coded: Coded, owners: Ints, terms: list[str], random: np.random.Generator) -> tuple[float, float, float]:
    """The pairs that share a document, their mean over random deals, and the chance of so many."""
    from scipy.special import gammaincc

    own = coded.terms.is_in(terms).to_numpy()[coded.codes]
    words = np.unique(coded.codes[own], return_inverse=True)[1]

    def pairs(documents: Ints) -> float:
        # Every token counts, as a common word is in nearly all long documents anyway.
        width = len(terms)
        counts: Floats = np.bincount(documents * width + words, minlength=(owners[-1] + 1) * width).reshape(-1, width)
        return float((counts.sum(axis=1) ** 2).sum() - (counts**2).sum()) / 2

    if not len(words):
        return 0.0, 0.0, 1.0
    found = pairs(owners[own])
    dealt = np.array([pairs(owners[random.choice(len(owners), len(words), replace=False)]) for _ in range(_SHUFFLES)])
    # Small counts have a long tail. A gamma distribution with their mean and variance has it too.
    mean = dealt.mean() + 1 / _SHUFFLES
    scale = max(dealt.var(ddof=1) / mean, 1.0)
    return found, float(dealt.mean()), float(gammaincc(mean / scale + 1, found / scale))

import itertools
import math
from collections import Counter

import pytest
from polars.testing import assert_frame_equal
from scipy.stats import chi2_contingency
from text_support import THEMES, documents, themed

import kutna as kt


def test_counts_and_collocations_equal_brute_force():
    texts = [*themed()["note"], "", *["new york"] * 9]
    result, split = kt.vocabulary(documents(*texts)), [text.split() for text in texts]
    assert dict(result.frame["term", "count"].rows()) == Counter(itertools.chain(*split))
    assert dict(result.frame["term", "documents"].rows()) == Counter(itertools.chain(*map(set, split)))

    pairs = [pair for words in split for pair in itertools.pairwise(words)]
    assert result.tables["Collocations"]["collocation"][0] == "new york"
    for words, together, pmi, strength in result.tables["Collocations"].head(20).iter_rows():
        first, second = words.split()
        cells = Counter((a == first, b == second) for a, b in pairs)
        table = [[cells[a, b] for b in (True, False)] for a in (True, False)]
        test = chi2_contingency(table, correction=False, lambda_="log-likelihood")
        assert together == table[0][0]
        assert (pmi, strength) == pytest.approx((math.log2(together / test.expected_freq[0, 0]), test.statistic))


def test_telling_terms_are_each_classes_own():
    telling = kt.vocabulary(themed()).tables["Telling terms"]
    assert set(telling["class", "term"].rows()) == {(theme, word) for theme in THEMES for word in THEMES[theme]}


def test_weights_count_as_repeats():
    weighted = kt.vocabulary(kt.set_role(documents("a b c", "c a b", "z", w=[2, 1, 0]), {"w": "weight"}))
    repeated = kt.vocabulary(documents("a b c", "a b c", "c a b"))
    assert_frame_equal(weighted.frame, repeated.frame, check_dtypes=False)
    assert_frame_equal(weighted.tables["Collocations"], repeated.tables["Collocations"], check_dtypes=False)

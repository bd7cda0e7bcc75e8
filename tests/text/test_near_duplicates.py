import itertools
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_support import documents

import kutna as kt
from kutna.text import overlap

TEXTS = st.lists(st.lists(st.sampled_from("abcdef"), max_size=9).map(" ".join), min_size=1, max_size=25)


@given(TEXTS, st.integers(1, 10), st.integers(1, 2))
def test_equals_brute_force(texts, tenths, n):
    first_with, expected = {}, {}
    for row, words in enumerate(map(str.split, texts), 1):
        grams = frozenset(tuple(words[at : at + n]) for at in range(max(1, len(words) - n + 1)))
        if words and first_with.setdefault(grams, row) != row:
            expected[first_with[grams], row] = 1
    for (a, first), (b, second) in itertools.combinations(first_with.items(), 2):
        if (similarity := Fraction(len(a & b), len(a | b))) >= Fraction(tenths, 10):
            expected[first, second] = float(similarity)
    found = kt.near_duplicates(documents(*texts), threshold=tenths / 10, n=n).frame
    assert {(a, b): similarity for a, b, similarity in found["first", "second", "similarity"].rows()} == expected


def test_outputs_drop_or_group_the_copies():
    table = documents("the quick brown fox", None, "other words", "The quikc brown fox!", None, key=list("abcde"))
    result = kt.near_duplicates(kt.set_role(table, {"key": "id"}), unit="character", n=3)
    assert result.frame["first", "second"].rows() == [("a", "d")]
    assert result.outputs["distinct"].frame["key"].to_list() == ["a", "b", "c", "e"]
    grouped = result.outputs["grouped"]
    assert grouped[grouped.with_role("group")].to_list() == [1, 2, 3, 1, 4]


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(overlap, "MOST_PAIRS", 10)
    with pytest.raises(kt.KutnaError, match="Raise threshold"):
        kt.near_duplicates(documents(*(f"a b c d e f {row}" for row in range(9))))

from itertools import combinations

import numpy as np
import pytest
from support import table

import kutna as kt

CONTRACT = {"check_topics": lambda rows: kt.check_topics(kt.topics(rows, 2), rows)}
WORDS = np.array([f"w{a}{b}" for a in "abcdef" for b in "ghijklmnop"])


def checked(texts):
    train, test = kt.split(table(text=texts, types={"text": "text"}), (0.5, 0.5))
    return kt.check_topics(kt.topics(train, 3), test), test


def test_planted_topics_hold_and_their_pairs_are_counted():
    random = np.random.default_rng(0)
    found, test = checked([" ".join(random.choice(WORDS[n % 3 :: 3], 8)) for n in range(60)])
    assert found.metrics == {"topics": 3, "holding": 3}
    terms = found.frame["terms"][0].split(", ")
    pairs = sum(a != b for text in test["text"] for a, b in combinations([w for w in text.split() if w in terms], 2))
    assert found.frame["pairs"][0] == pairs


def test_random_words_have_none_however_their_lengths_vary():
    shares = 1 / np.arange(1, 61)
    for seed in range(10):
        random = np.random.default_rng(seed)
        texts = [" ".join(random.choice(WORDS, random.integers(2, 40), p=shares / shares.sum())) for _ in range(150)]
        assert checked(texts)[0].metrics["holding"] == 0


def test_another_model_is_refused():
    iris = kt.read("sample:iris")
    with pytest.raises(kt.KutnaError, match="needs the result of topics"):
        kt.check_topics(kt.baseline(iris), iris)

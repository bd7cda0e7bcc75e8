import math

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from text_support import dense, documents, themed, themed_frame

import kutna as kt
from kutna.text import counts, words


@pytest.mark.parametrize(
    ("settings", "peer"),
    [
        ({}, TfidfVectorizer()),
        ({"log_counts": True, "unit_length": False}, TfidfVectorizer(sublinear_tf=True, norm=None)),
        ({"min_documents": 8, "max_share": 0.18}, TfidfVectorizer(min_df=8, max_df=0.18)),
        ({"weighting": "count"}, CountVectorizer()),
        ({"weighting": "binary"}, CountVectorizer(binary=True)),
    ],
)
def test_equals_scikit_learn_on_training_and_new_rows(settings, peer, monkeypatch):
    monkeypatch.setattr(counts, "_TOKENS_A_BLOCK", 50)
    monkeypatch.setattr(counts, "_ROWS_A_BLOCK", 16)
    monkeypatch.setattr(words, "_ROWS_A_BLOCK", 16)
    table = themed()
    made = kt.vectorize(table, **settings)
    np.testing.assert_allclose(dense(made), peer.fit_transform(table["note"]).toarray(), rtol=1e-12)
    assert list(made.columns["note"].terms) == list(peer.get_feature_names_out())

    kt.write(kt.baseline(made), "model.kutna")
    model, new = kt.read_model("model.kutna"), ["Rain, RAIN and unseen cheese w3", "", "unseen", None]
    prepared = model.pipeline.prepare(model.fit.intake.transform(documents(*new)))
    np.testing.assert_allclose(dense(prepared), peer.transform([text or "" for text in new]).toarray(), rtol=1e-12)


def test_textbook_idf_and_the_most_frequent_terms():
    table = documents("a a b", "a c", "a c c d", "a")
    made = kt.vectorize(table, idf="log10", unit_length=False, max_terms=2)
    assert made.columns["note"].terms == ("a", "c")
    np.testing.assert_allclose(dense(made), np.array([[0, 0], [0, 1], [0, 2], [0, 0]]) * math.log10(2))


def test_weights_count_as_repeats():
    weighted = kt.set_role(documents("a b", "b c", "d", w=[2, 1, 0]), {"w": "weight"})
    np.testing.assert_allclose(
        dense(kt.vectorize(weighted))[:2], dense(kt.vectorize(documents("a b", "b c", "a b")))[:2]
    )


def test_the_vocabulary_is_learned_from_the_training_part_only():
    frame = themed_frame().select(pl.format("{} own{}", "note", pl.int_range(pl.len())), "theme")
    train, test = kt.split(kt.vectorize(kt.tokenize(kt.read(frame, label="theme"))))
    assert sum(term.startswith("own") for term in test.columns["note"].terms) == len(train) < len(frame)


def test_no_words_is_a_clear_error():
    with pytest.raises(kt.KutnaError, match="No document in 'note' has a word"):
        kt.vectorize(documents("", None))
    with pytest.raises(kt.KutnaError, match="Lower min_documents"):
        kt.vectorize(documents("a", "b"), min_documents=2)


def test_terms_can_be_limited_by_share_and_by_documents():
    notes = kt.read({"note": ["a b c", "a b", "a", "a d"]}, types={"note": "text"})
    assert kt.vectorize(notes, min_share=0.5, max_documents=3).columns["note"].terms == ("b",)

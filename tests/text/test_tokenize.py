import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_support import documents

import kutna as kt

CONTRACT = {
    "tokenize": [kt.tokenize, lambda table: kt.tokenize(table, reduce="stem", dictionary={"red": None, "blue": "sky"})],
    "ngrams": lambda table: kt.ngrams(table, 3, shortest=2, unit="character"),
}


def tokens(text, **settings):
    return kt.tokenize(documents(text), **settings).frame["note"].to_list()[0]


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("Don’t STOP, it's 5 o'clock!", {}, ["don't", "stop", "it's", "5", "o'clock"]),
        ("ﬁne hy\xadphen 'quoted'", {}, ["fine", "hyphen", "quoted"]),
        ("ženami", {"language": "czech", "reduce": "lemma"}, ["žena"]),
        ("Häusern", {"language": "de", "reduce": "lemma"}, ["haus"]),
        ("Häusern", {"language": "German", "reduce": "lemma", "lowercase": False}, ["Haus"]),
        ("The mice were running", {"reduce": "lemma", "stop_words": True}, ["mouse", "run"]),
        ("connected connections", {"reduce": "stem"}, ["connect", "connect"]),
        ("hradu hrady hradem", {"language": "cs", "reduce": "stem"}, ["hrad"] * 3),
        ("It's a good computer", {"stop_words": True}, ["good", "computer"]),
        ("Když je pes v lese", {"stop_words": "czech"}, ["pes", "lese"]),
        ("Der Hund und die Katze", {"language": "german", "stop_words": True}, ["hund", "katze"]),
        ("Red fox", {"stop_words": ["RED"]}, ["fox"]),
        ("Příliš žena zena", {"accents": False, "stop_words": ["příliš"]}, ["zena", "zena"]),
        ("a 12 b2 abc", {"numbers": False, "min_length": 2}, ["b2", "abc"]),
        ("cats dog birds", {"keep_only": ["Cat", "birds"], "reduce": "stem"}, ["cat", "bird"]),
        ("cats dog", {"keep_only": []}, []),
        ("#Tag and #more", {"pattern": r"#\w+"}, ["#tag", "#more"]),
        ("ab 1", {"pattern": r"[a-z]*"}, ["ab"]),
    ],
)
def test_settings(text, settings, expected):
    assert tokens(text, **settings) == expected


def test_a_dictionary_keeps_drops_and_maps_words_and_phrases():
    entries = {"not": "not", "News": "news", "junk": None, "mobile": "phone", "New York": "nyc", "c++": "c++"}
    text = "Not the news: junk mobiles in New\n York, a new yorker and C++"
    found = tokens(text, dictionary=entries, stop_words=True, reduce="lemma")
    assert found == ["not", "news", "phone", "nyc", "new", "yorker", "c++"]


@given(st.text("aežěůÄöñ한ά ,", max_size=20))
def test_composed_and_decomposed_accents_are_one_word(text):
    expected = text.lower().replace(",", " ").split()
    assert tokens(unicodedata.normalize("NFD", text)) == tokens(text) == expected


@pytest.mark.parametrize("settings", [{}, {"stop_words": ["a"]}])
def test_missing_stays_missing_and_empty_is_empty(settings):
    made = kt.tokenize(documents(None, "", "?!", "b"), **settings)
    assert made.types["note"] == "tokens"
    assert made.frame["note"].to_list() == [None, [], [], ["b"]]
    assert kt.tokenize(made, dictionary={"b": "c"}).frame["note"].to_list() == [None, [], [], ["c"]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"language": "chech"}, "Did you mean 'czech'"),
        ({"language": "slovak", "reduce": "stem"}, "no stemmer"),
        ({"pattern": "("}, "not a regular expression"),
        ({"column": "x"}, "is integer"),
    ],
)
def test_faults(settings, message):
    with pytest.raises(kt.KutnaError, match=message):
        kt.tokenize(documents("a", x=[1]), **settings)


@given(st.lists(st.none() | st.text("abž ", max_size=12), min_size=1, max_size=5), st.integers(1, 3), st.integers(0, 2))
def test_ngrams_equal_slices(texts, shortest, more):
    def expected(units, glue):
        lengths = range(shortest, shortest + more + 1)
        return [glue.join(units[at : at + n]) for n in lengths for at in range(len(units) - n + 1)]

    def found(unit):
        return kt.ngrams(documents(*texts), shortest + more, shortest=shortest, unit=unit).frame["note"].to_list()

    assert found("word") == [None if text is None else expected(text.split(), " ") for text in texts]
    assert found("character") == [None if text is None else expected(" ".join(text.split()), "") for text in texts]


def test_long_words_can_be_dropped():
    assert kt.tokenize({"note": ["a big horse ran"]}, max_length=3)["note"].to_list() == [["a", "big", "ran"]]


def test_several_columns_can_become_one():
    notes = kt.read({"title": ["Hi", None], "body": ["a b", "c"]}, types={"title": "text", "body": "text"})
    assert kt.tokenize(notes, into="words").frame.to_dict(as_series=False) == {"words": [["hi", "a", "b"], ["c"]]}

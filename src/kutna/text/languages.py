"""What the libraries know of each language: stop words, stems and lemmas. All of it is installed with them."""

from collections.abc import Iterable
from functools import cache

from kutna.core.errors import KutnaError, unknown
from kutna.core.words import quoted


def language_code(language: str) -> str:
    """The ISO 639 code for a code or an English name."""
    from stop_words import LANGUAGE_MAPPING

    wanted, codes = language.strip().lower(), {name: code for code, name in LANGUAGE_MAPPING.items()}
    if wanted in codes or wanted in LANGUAGE_MAPPING:
        return str(codes.get(wanted, wanted))
    if wanted in _lemma_languages() or _has_stemmer(wanted):
        return wanted
    raise unknown("language", language, codes)


def likeliest_language(commonest: Iterable[str]) -> str:
    """The name of the language whose stop list holds the most of a text's commonest words. In doubt, English."""
    from stop_words import LANGUAGE_MAPPING, get_stop_words

    words = set(commonest)
    hits = {name: len(words.intersection(get_stop_words(code))) for code, name in LANGUAGE_MAPPING.items()}
    best = max(hits, key=hits.__getitem__)
    return str(best) if hits[best] > max(hits["english"], len(words) / 10) else "english"


@cache
def stop_list(code: str) -> tuple[str, ...]:
    from stop_words import LANGUAGE_MAPPING, get_stop_words

    if code not in LANGUAGE_MAPPING:
        raise _lacking("stop list", code, LANGUAGE_MAPPING, "Give your own list in stop_words")
    words = get_stop_words(code)
    if code != "en":
        return tuple(words)
    # The package's English list holds words such as "good" and "computer". Only its contractions are of use.
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return (*sorted(ENGLISH_STOP_WORDS), *(word for word in words if "'" in word))


def stems(words: list[str], code: str) -> list[str]:
    import Stemmer

    if not _has_stemmer(code):
        raise _lacking("stemmer", code, Stemmer.algorithms(), "Try reduce='lemma'")
    return list(Stemmer.Stemmer(_snowball_name(code), 0).stemWords(words))


def lemmas(words: list[str], code: str) -> list[str]:
    from simplemma import Lemmatizer

    if code not in _lemma_languages():
        raise _lacking("dictionary of lemmas", code, _lemma_languages(), "Try reduce='stem'")
    lemmatizer = Lemmatizer(cache_max_size=0)
    return [word and lemmatizer.lemmatize(word, code) for word in words]


def _snowball_name(code: str) -> str:
    return "no" if code in ("nb", "nn") else code


def _has_stemmer(code: str) -> bool:
    import Stemmer

    try:
        Stemmer.Stemmer(_snowball_name(code), 0)
    except (KeyError, UnicodeError):
        return False
    return True


def _lemma_languages() -> frozenset[str]:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return frozenset(SUPPORTED_LANGUAGES)


def _lacking(what: str, code: str, known: Iterable[str], remedy: str) -> KutnaError:
    choices = quoted(sorted(known), limit=60, last="or")
    return KutnaError(f"There is no {what} for the language {code!r}. {remedy}, or choose from {choices}.")

"""The ways in which people spell a missing value, and one category."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import polars as pl

from kutna.sources.cells import spread

_ERRORS = """#DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #N/A #SPILL! #CALC! #GETTING_DATA
#DĚLENÍ_NULOU! #HODNOTA! #ODKAZ! #NÁZEV? #ČÍSLO! #NENÍ_K_DISPOZICI #WERT! #BEZUG! #ZAHL! #NV"""
SPREADSHEET_ERRORS = frozenset(_ERRORS.split())
# These are missing in any column.
ALWAYS_MISSING = frozenset(["", "?", "N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", r"\N"]) | SPREADSHEET_ERRORS
# The rest can be categories, so they are missing only among numbers and dates.
_GAPS = "na n/a n.a. n.a n.d. nan NaT null nil none missing unknown k.a. . .. ... … - -- --- – — : * ??"
USUAL_MISSING = ALWAYS_MISSING.union(_GAPS.split(), _GAPS.upper().split(), _GAPS.title().split())

_ANSWERS = frozenset(["yes", "no", "y", "n", "true", "false", "t", "f", "m", "ano", "ne", "a", "ja", "nein", "j"])
_FREE_TEXT_WORDS = 4
# A column with more distinct values holds ids or names, not categories.
MOST_CATEGORIES = 20_000


@dataclass(frozen=True)
class Spellings:
    """A column with each category spelled one way. `merged` and `apart` list the spellings of each look-alike."""

    values: pl.Series
    merged: list[list[str]] = field(default_factory=list)
    apart: list[list[str]] = field(default_factory=list)
    cells: int = 0
    respelled: dict[str, str] = field(default_factory=dict)


def without(text: pl.Series, spellings: Collection[str]) -> pl.Series:
    """Null in place of these spellings."""
    found = text.is_in(list(spellings))
    return text.set(found.fill_null(False), None) if found.any() else text


def as_booleans(text: pl.Series) -> pl.Series:
    """Booleans, if every cell is `true` or `false`. Those are a Boolean's own labels, so no spelling is lost."""
    if text.count() and all(part.is_in(["true", "false"]).all() for part in (text.head(20), text)):
        return text == "true"
    return text


def is_free_text(text: pl.Series) -> bool:
    """Whether the cells are sentences, rather than names of categories."""
    sample = spread(text).to_list()
    words = sum(len(cell.split(maxsplit=4 * _FREE_TEXT_WORDS)) for cell in sample)
    if words >= 3 * _FREE_TEXT_WORDS * len(sample) > 0:
        return len(set(sample)) > min(20, len(sample) / 2)
    return words >= _FREE_TEXT_WORDS * len(sample) and len(set(sample)) > len(sample) / 2


def merge_spellings(text: pl.Series, tally: Mapping[str, int] | None = None) -> Spellings:
    """Spellings that differ only in spaces, in how accents are stored or in a word's case become the commonest.

    `tally` counts the values of a whole column, of which `text` is a sample.
    """
    sample = spread(text, 2000)
    if len(sample) > 50 and sample.n_unique() > 0.95 * len(sample):
        return Spellings(text)
    distinct = text.unique().drop_nulls() if tally is None else pl.Series(list(tally), dtype=pl.String)
    if len(distinct) > MOST_CATEGORIES:
        return Spellings(text)
    alike = defaultdict(list)
    for value in distinct.sort():
        alike[_folded(value)].append(value)
    groups = [group for group in alike.values() if len(group) > 1]
    if not groups:
        return Spellings(text)

    tally = tally or dict(text.alias("value").value_counts().iter_rows())
    # In a column of yes and no, even Y and y are one answer. With A alone they could be grades or genes.
    answers = alike.keys() <= _ANSWERS and len(alike) > 1
    merged, apart = [], []
    for group in groups:
        same: dict[str, list[str]] = defaultdict(list)
        case_matters = not answers and _differ_as_codes(group)
        for value in sorted(
            group, key=lambda value: (-tally[value], value != _tidy(value), value.isupper(), len(value))
        ):
            same[_tidy(value) if case_matters else _folded(value)].append(value)
        merged += [spellings for spellings in same.values() if len(spellings) > 1]
        apart += [[spellings[0] for spellings in same.values()]] if len(same) > 1 else []
    respelled = {spelling: spellings[0].strip() for spellings in merged for spelling in spellings}
    changed = sum(tally[spelling] for spellings in merged for spelling in spellings[1:])
    return Spellings(text.replace(respelled) if respelled else text, merged, apart, changed, respelled)


def _folded(value: str) -> str:
    return re.sub(r"(?<=[^\W\d]{3})\.$", "", _tidy(value).casefold())


def _tidy(value: str) -> str:
    # Compatibility forms would also turn m² into m2, so only full-width letters are narrowed.
    if not value.isascii():
        value = unicodedata.normalize(
            "NFC", re.sub("[！-～]", lambda wide: unicodedata.normalize("NFKC", wide[0]), value)
        )
    return " ".join(value.split())


def _differ_as_codes(spellings: list[str]) -> bool:
    """Whether case tells these apart, as in mW and MW or aB3 and Ab3, rather than being a slip in typing a word."""
    by_word = [set(forms) for forms in zip(*(re.findall(r"\w+", _tidy(value)) for value in spellings), strict=False)]
    differing = [forms for forms in by_word if len(forms) > 1]
    return bool(differing) and not any(map(_is_word, differing))


def _is_word(forms: set[str]) -> bool:
    word = min(forms).casefold()
    usual_case = all(form in (form.lower(), form.upper(), form.capitalize()) for form in forms)
    spelled_out = re.search(r"[^\W\d_]{4}", word) and re.fullmatch(r"[^\W\d]+\d{0,2}", word)
    return (
        word in ("no", "ne", "ja")
        or bool(word.isalpha() and len(word) >= (3 if usual_case else 6))
        or bool(usual_case and spelled_out)
    )

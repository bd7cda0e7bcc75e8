"""RapidMiner's attribute filter, as one of Kutna's `columns` settings."""

import re
from dataclasses import dataclass

from kutna.core.columns import regular_expression
from kutna.core.errors import KutnaError
from kutna.process.rapidminer import java
from kutna.process.rapidminer.call import Call
from kutna.process.rapidminer.graph import Unsupported
from kutna.process.rapidminer.values import Rows

NOMINAL, NUMERIC, DATES = ["nominal", "ordinal", "text"], ["integer", "real"], ["date", "time", "date_time"]
_VALUE_TYPES = {
    **{"attribute_value": ["*"], "nominal": NOMINAL, "numeric": ["numeric"], "integer": ["integer"], "real": ["real"]},
    **{"text": ["text"], "binominal": NOMINAL[:2], "polynominal": NOMINAL[:2], "file_path": [], "date_time": DATES},
    **{"date": ["date"], "time": ["time"], "date-time": ["date_time"], "non-binominal": NOMINAL},
}
_FILTERS = ("all", "single", "subset", "regular_expression", "value_type")
_NEWER_FILTERS = ("all attributes", "one attribute", "a subset", "regular expression", "type(s) of values")
# Only the keys of the chosen filter count.
_KEYS = """attribute attributes regular_expression use_except_expression except_regular_expression value_type
    use_value_type_exception except_value_type block_type use_block_type_exception except_block_type numeric_condition
    select_attribute select_subset expression exclude_expression type_of_value"""


def column(rows: Rows, name: str) -> str:
    """What Kutna calls the column that RapidMiner calls `name`."""
    predicted = re.fullmatch(r"prediction\(.*\)", name) and name not in (rows.columns or ())
    return "prediction" if predicted and rows.roles.get("prediction") == "prediction" else name


@dataclass(frozen=True)
class Selection:
    """`words` less `exceptions`, or all the rest if it is inverted. `names` says that the words are plain names."""

    words: list[str]
    exceptions: list[str]
    names: bool
    inverted: bool
    special: bool
    # One column, which it is a fault not to find.
    single: bool = False
    promoted: str | None = None

    @property
    def columns(self) -> list[str] | None:
        """`None` for all features."""
        if self.words == ["*"] and not (self.exceptions or self.inverted or self.special):
            return None
        return self.as_words(self.inverted)

    @property
    def any_type(self) -> list[str] | None:
        """`columns` for a step that takes only some types, and is to pass over a column of another."""
        return self.columns and self.as_words(self.inverted, strict=False)

    def as_words(self, inverted: bool, strict: bool = True) -> list[str]:
        prefix = "any:" if self.special else "feature:" if self.names else ""
        words = [("any:" if word == self.promoted else prefix) + word for word in self.words]
        exceptions = [prefix + word for word in self.exceptions]
        if inverted:
            return ["any:*" if self.special else "*", *(f"not:{word}" for word in words), *exceptions]
        if strict and self.single:
            return self.words
        return [*words, *(f"not:{word}" for word in exceptions)] if words else []

    def among(self, rows: Rows) -> list[str] | None:
        """The selected names, if they can be told without the data."""
        if self.names and not self.inverted:
            known = [name for name in self.words if rows.columns is None or name in rows.columns]
            return [name for name in known if self.special or name not in rows.roles]
        pool = rows.columns if self.special else rows.features
        hits = [self.holds(name) for name in pool or ()]
        return None if pool is None or None in hits else [name for name, hit in zip(pool, hits, strict=True) if hit]

    def holds(self, name: str) -> bool | None:
        """`None` where that depends on the column's type."""
        if self.names:
            return (name in self.words) != self.inverted
        if not all(word == "*" or word.startswith("regex:") for word in (*self.words, *self.exceptions)):
            return None
        hit, excepted = (
            any(word == "*" or re.fullmatch(word.removeprefix("regex:"), name) for word in words)
            for words in (self.words, self.exceptions)
        )
        return (hit and not excepted) != self.inverted


def selection(call: Call, rows: Rows | None = None) -> Selection:
    """The older filter, and the one that came with version 10."""
    rows = rows or call.rows
    call.read.update(_KEYS.split())
    key = call.first_of("attribute_filter_type_", "attribute_filter_type")
    newer = call.text(key, "") in _NEWER_FILTERS or (call.has("type") and not call.has(key))
    kind = _FILTERS[_NEWER_FILTERS.index(call.choice(key, _NEWER_FILTERS))] if newer else call.choice(key, _FILTERS)
    exceptions: list[str] = []
    if kind == "single":
        words = [name for name in [call.text("select_attribute" if newer else "attribute", "")] if name]
    elif kind == "subset":
        words = call.names("select_subset" if newer else "attributes")
    elif kind == "regular_expression":
        words = [pattern(call.text("expression" if newer else "regular_expression", ""))]
        if call.flag("use_except_expression") or (newer and call.has("exclude_expression")):
            exceptions = [pattern(call.text("exclude_expression" if newer else "except_regular_expression", ""))]
    elif kind == "value_type":
        words = _types(call, "type_of_value" if newer else "value_type")
        exceptions = _types(call, "except_value_type") if call.flag("use_value_type_exception") else []
    else:
        words = ["*"]
    names = kind in ("single", "subset")
    if kind == "regular_expression" and not exceptions and (spelt := java.literals(words[0].removeprefix("regex:"))):
        words, names = spelt, True
    excludes = call.choice("type", ("include attributes", "exclude attributes")) == "exclude attributes"
    special = call.flag(call.first_of("also_apply_to_special_attributes_(id,_label..)", "include_special_attributes"))
    words = [column(rows, name) for name in words] if names else words
    inverted = call.flag("invert_selection") or excludes
    single = kind == "single" and bool(words) and not inverted
    return Selection(words, exceptions, names, inverted, special, single, rows.promoted)


def pattern(expression: str) -> str:
    try:
        return f"regex:{regular_expression(java.regex(expression)).pattern}"
    except KutnaError as error:
        raise Unsupported(str(error)) from None


def _types(call: Call, key: str) -> list[str]:
    chosen = re.split("[␞|,]", call.text(key, "attribute_value"))
    if unknown := [name for name in chosen if name not in _VALUE_TYPES]:
        raise Unsupported(f"Kutna cannot tell which type {key} = {unknown[0]} means.")
    if {"binominal", "polynominal", "non-binominal"} & set(chosen):
        call.cannot(key, "Kutna has one type for two values and for more, and takes both")
    return [word for name in chosen for word in _VALUE_TYPES[name]]

"""The document's fields, and which of them stands for each column of a table.

A column's field is written only when something asks for it. So a step that PMML cannot express is no obstacle unless
the prediction depends on it.
"""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, partial

import polars as pl

from kutna.core.columns import CATEGORICAL, NUMERIC, ColumnType
from kutna.core.design import Terms
from kutna.core.errors import KutnaError
from kutna.core.features import Feature
from kutna.core.intake import Expected, Intake
from kutna.core.raw import Raw
from kutna.core.table import Table, free_name
from kutna.export.pmml.markup import (
    LARGEST,
    Element,
    Expression,
    Field,
    call,
    element,
    expression,
    filled,
    if_known,
    lookup,
    total,
    whole,
)

EPOCH = dt.date(1970, 1, 1)
WORDS: tuple[ColumnType, ...] = (*CATEGORICAL, "text")
_ISO_DATE = r"^\d{4}-\d\d-\d\d$"
# Counted from 1 March of the year 0, which is day 1.
DAYS_BEFORE_1970 = 719_469


class Fields:
    """The inputs, and the fields derived from them in order. Inputs keep their names, and others give way."""

    def __init__(self, intake: Intake) -> None:
        self.inputs: dict[Field, Element] = {}
        self.derived: list[Element] = []
        self._taken = {column.name for column in intake.columns if column.needed}

    def claim(self, name: str) -> Field:
        name = free_name(name, self._taken)
        self._taken.add(name)
        return Field(name)

    def derive(self, name: str, value: Expression, words: bool = False) -> Field:
        """A field of words or of numbers."""
        if isinstance(value, Field):
            return value
        field = self.claim(name)
        self.derived.append(element("DerivedField", expression(value), name=field, **typed(words)))
        return field

    def read(self, column: Expected) -> Field:
        """Declare an input. A Boolean is a word, as some scorers read a missing one as false."""
        field = Field(column.name) if column.needed else self.claim(column.name)
        if column.type not in (*NUMERIC, *WORDS, "date"):
            raise unfit_type(column.name, column.type)
        self.inputs[field] = element("DataField", name=field, **typed(column.type not in NUMERIC))
        return self._days(field) if column.type == "date" else field

    def _days(self, field: Field) -> Field:
        """Days since 1970, worked out from the text `2024-12-31`. Scorers disagree on PMML's own date functions."""
        given = self.derive(f"given({field.name})", filled(field, EPOCH.isoformat()), words=True)
        checked = call("if", call("matches", given, _ISO_DATE), given, "not a valid date")
        text = self.derive(f"text({field.name})", checked, words=True)
        year, month, day = (
            self.derive(f"{part}({field.name})", call("substring", text, whole(start), whole(length)))
            for part, start, length in (("year", 1, 4), ("month", 6, 2), ("day", 9, 2))
        )
        # In a year that starts in March, the leap day comes last, and five months always have 153 days.
        months = self.derive(f"months({field.name})", total([call("*", year, 12), month, -3]))
        years = self.derive(f"years({field.name})", quotient(months, 12))
        within = quotient(total([call("*", call("-", months, call("*", years, 12)), 153), 2]), 5)
        leaps = call("+", call("-", quotient(years, 4), quotient(years, 100)), quotient(years, 400))
        days = total([call("*", years, 365), leaps, within, day, -DAYS_BEFORE_1970])
        return self.derive(f"days({field.name})", if_known(field, days))


def unfit_type(name: str, type: ColumnType) -> KutnaError:
    reason = "counts time only in whole seconds" if "time" in type else "has no such type"
    return KutnaError(
        f"The model reads the {type} column {name!r}, and PMML {reason}. "
        "Leave that column out with select, or write the model as .kutna."
    )


def quotient(value: Expression, divisor: int) -> Element:
    return call("floor", call("/", value, divisor))


def typed(words: bool) -> dict[str, str]:
    return {"optype": "categorical", "dataType": "string"} if words else {"optype": "continuous", "dataType": "double"}


@dataclass(frozen=True)
class Sheet:
    """A table at some point of the preparation. Its one row is there only to be sent through the real steps.

    `sources` gives each column's field by the column's revision, so it follows renaming, choosing and reordering.
    """

    fields: Fields
    table: Table
    sources: Mapping[int, Callable[[], Field]]
    start: Sheet | None = None

    @classmethod
    def raw(cls, intake: Intake) -> Sheet:
        fields, gaps = Fields(intake), pl.DataFrame([column.blank(1) for column in intake.columns])
        table = Raw(Table(gaps, {column.name: column.type for column in intake.columns})).table
        sources = {table.columns[own.name].revision: cache(partial(fields.read, own)) for own in intake.columns}
        return cls(fields, table, sources)

    def __getitem__(self, name: str) -> Field:
        return self.sources[self.table.columns[name].revision]()

    def holds_words(self, name: str) -> bool:
        return self.table.columns[name].type in WORDS

    def then(self, table: Table, write: Callable[[str], Field]) -> Sheet:
        """The sheet of the next table. `write` makes the field for a column whose values are new."""
        sources = {
            column.revision: self.sources.get(column.revision) or cache(partial(write, name))
            for name, column in table.columns.items()
        }
        return Sheet(self.fields, table, sources, self.start)

    def number(self, feature: Feature) -> Field:
        """`Feature.values`: an infinite value and an unseen category are gaps."""
        field = self[feature.name]
        if feature.type in CATEGORICAL:
            return self.fields.derive(f"rank({feature.name})", lookup(field, codes_of(feature.levels)))
        finite = call("if", call("lessOrEqual", call("abs", field), LARGEST), field)
        return self.fields.derive(f"finite({feature.name})", finite)

    def terms(self, terms: Terms, unseen_is_gap: bool = True) -> list[Field]:
        """One feature's columns in the design matrix."""
        feature, derive = terms.feature, self.fields.derive
        if terms.levels is None:
            return [derive(f"term({feature.name})", filled(self.number(feature), terms.fill[0]))]
        field = self[feature.name]
        if unseen_is_gap:
            field = derive(f"known({feature.name})", lookup(field, {level: level for level in feature.levels}), True)
        return [
            derive(name, indicator(field, feature.levels[code], share))
            for name, code, share in zip(terms.names, terms.levels, terms.fill, strict=True)
        ]


def codes_of(levels: Iterable[str]) -> dict[str, int]:
    return {level: code for code, level in enumerate(levels)}


def indicator(field: Field, level: str, gap: float | None = None) -> Element:
    return lookup(field, {level: 1}, gap, other=0)

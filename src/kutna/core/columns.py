"""What a table knows about each column, and how a setting selects columns."""

import fnmatch
import itertools
import math
import re
import secrets
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal, get_args

import polars as pl

from kutna.core.errors import KutnaError, unknown
from kutna.core.settings import Mark
from kutna.core.words import listed

ColumnType = Literal["integer", "real", "nominal", "ordinal", "text", "date", "time", "date_time", "tokens", "vector"]
Role = Literal[
    "regular", "label", "id", "weight", "group", "order", "meta", "cluster", "outlier", "prediction", "confidence"
]
# Names, types (`numeric`, `nominal`, ...) or patterns (`sensor_*`).
Columns = Annotated[str | list[str], Mark("columns")]

TYPES: tuple[ColumnType, ...] = get_args(ColumnType)
NUMERIC: tuple[ColumnType, ...] = ("integer", "real")
CATEGORICAL: tuple[ColumnType, ...] = ("nominal", "ordinal")
TEMPORAL: tuple[ColumnType, ...] = ("date", "time", "date_time")
# Roles that at most one column may have.
SINGLE_ROLES: tuple[Role, ...] = ("label", "weight", "group", "order")

_TYPE_WORDS: dict[str, tuple[ColumnType, ...]] = {"numeric": NUMERIC} | {name: (name,) for name in TYPES}
_ROWS_WORTH_A_QUERY = 20_000
_PREFIXES = ("any:", "feature:", "regex:", "role:")
# The processes of a cluster make columns for one table, so each counts from a place of its own.
_revisions = itertools.count(secrets.randbits(62))
# Counted from 1970.
_FIRST_DAY, _DAY_AFTER_LAST = -719_162, 2_932_897


@dataclass(frozen=True)
class Column:
    """A column's type and role, and where its values came from.

    `origin` is the name it was first given, which outlives renaming. `made_from` holds the origins of the columns
    whose values went into it. `revision` is new whenever a step writes values. Replay reads these three to learn what
    a step did, so that operators need not declare it.
    """

    type: ColumnType
    origin: str
    role: Role = "regular"
    made_from: frozenset[str] = frozenset()
    terms: tuple[str, ...] = ()
    revision: int = field(default_factory=lambda: next(_revisions))

    @property
    def roots(self) -> frozenset[str]:
        """Every origin that the values depend on, including the column's own."""
        return self.made_from | {self.origin}


def roots_of(columns: Iterable[Column]) -> frozenset[str]:
    return frozenset().union(*(column.roots for column in columns))


def type_of(dtype: pl.DataType) -> ColumnType:
    """The type that a Polars column has unless an operator says otherwise."""
    if dtype.is_integer():
        return "integer"
    if dtype.is_float():
        return "real"
    by_storage: dict[type[pl.DataType], ColumnType] = {
        pl.Enum: "ordinal",
        pl.Date: "date",
        pl.Time: "time",
        pl.Datetime: "date_time",
        pl.List: "tokens",
        pl.Struct: "vector",
    }
    return by_storage.get(type(dtype), "nominal")


def levels_of(values: pl.Series) -> list[str]:
    """The distinct values as text, in the order that people expect: an ordinal's own, 2 before 10, else A to Z."""
    # `unique` starts a query, which on a short column costs several times as much as counting.
    distinct = values.alias("").value_counts().to_series() if len(values) < _ROWS_WORTH_A_QUERY else values.unique()
    if values.dtype != pl.String:
        return [level for level in distinct.sort().cast(pl.String).to_list() if level is not None]
    levels = sorted(level for level in distinct.to_list() if level is not None)
    numbers = distinct.cast(pl.Float64, strict=False)
    if numbers.count() == len(levels) and all(n is None or math.isfinite(n) for n in numbers.to_list()):
        levels.sort(key=float)
    return levels


def loose_match(name: str, names: Collection[str]) -> str | None:
    """`name` itself, or the only one of `names` that differs from it just in letter case and outer spaces."""
    if name in names:
        return name
    alike = [other for other in names if other.strip().casefold() == name.strip().casefold()]
    return alike[0] if len(alike) == 1 else None


def find_column(name: str, names: Collection[str]) -> str:
    found = loose_match(name, names)
    if found is None:
        raise unknown("column", name, names)
    return found


def pick(columns: Mapping[str, Column], wanted: Columns | None, types: Collection[ColumnType] = TYPES) -> list[str]:
    """The columns that a `columns` setting selects, among those whose type is in `types`.

    A name selects a column of any role, and it is an error if its type does not fit. A type, a pattern and `None`
    (which means all) select regular columns only, so the label is never changed by accident.

    A prefix widens that. `not:` leaves out what follows it, and `any:` selects whatever the role. `feature:` takes a
    name, `regex:` a regular expression and `role:` a role. With any prefix, a word that selects nothing is no error.
    """
    regular = [name for name, column in columns.items() if column.role == "regular" and column.type in types]
    if wanted is None:
        return regular
    picked: list[str] = []
    for place, word in enumerate([wanted] if isinstance(wanted, str) else wanted):
        if word not in columns and word.startswith("not:"):
            left_out = set(_fitting(word.removeprefix("not:"), columns))
            picked = [name for name in (picked if place else regular) if name not in left_out]
        elif word not in columns and word.startswith(_PREFIXES):
            picked += [name for name in _fitting(word, columns) if columns[name].type in types]
        elif word not in columns and word in _TYPE_WORDS:
            picked += [name for name in regular if columns[name].type in _TYPE_WORDS[word]]
        elif loose_match(word, columns) is None and (matches := _matching(word, columns)):
            picked += [name for name in regular if name in matches]
        else:
            picked.append(require_type(columns, word, types))
    return list(dict.fromkeys(picked))


def require_type(columns: Mapping[str, Column], wanted: str, types: Collection[ColumnType]) -> str:
    name = find_column(wanted, columns)
    if columns[name].type not in types:
        raise KutnaError(
            f"Column {name!r} is {columns[name].type}, but this needs a column that is "
            f"{listed(types, limit=10, last='or')}. Choose another column, or change its type."
        )
    return name


def _fitting(word: str, columns: Mapping[str, Column]) -> list[str]:
    """The columns that a word selects, which may be none."""
    among = [name for name, column in columns.items() if column.role == "regular" or word.startswith("any:")]
    word = word.removeprefix("any:")
    prefix, _, rest = word.partition(":")
    if (name := loose_match(word, columns)) is not None:
        return [name]
    if word in _TYPE_WORDS:
        return [name for name in among if columns[name].type in _TYPE_WORDS[word]]
    if prefix == "feature":
        name = loose_match(rest, columns)
        return [name] if name is not None and columns[name].role == "regular" else []
    if prefix == "role":
        if rest not in get_args(Role):
            raise unknown("role", rest, get_args(Role))
        return [name for name, column in columns.items() if column.role == rest]
    if prefix == "regex":
        return list(filter(regular_expression(rest).fullmatch, among))
    matches = _matching(word, among)
    return [name for name in among if name in matches]


def regular_expression(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise KutnaError(f"{pattern!r} is not a regular expression: {error}. Correct it.") from None


def _matching(pattern: str, names: Iterable[str]) -> set[str]:
    return {name for name in names if fnmatch.fnmatchcase(name.casefold(), pattern.casefold())}


def within_calendar(values: pl.Series) -> pl.Series:
    """Missing in place of a date outside the years 1 to 9999, which Polars can hold and Python cannot."""
    if values.dtype not in (pl.Date, pl.Datetime) or not values.count():
        return values
    unit = 1 if values.dtype == pl.Date else 86_400_000_000
    counted = (values if unit == 1 else values.dt.cast_time_unit("us")).to_physical()
    fits = counted.is_between(_FIRST_DAY * unit, _DAY_AFTER_LAST * unit, closed="left")
    return values if fits.all() else values.zip_with(fits, values.clear(len(values)))

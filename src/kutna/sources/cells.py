"""What passes between the parts of `read`: the settings, the cells that a format found, and the notes on both."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import polars as pl

from kutna.core.columns import ColumnType, Role
from kutna.core.errors import KutnaError
from kutna.core.settings import ColumnName, Value
from kutna.core.words import count

DecimalMark = Literal[".", ","]
# A type, or the values of an ordinal column in their order.
WantedType = ColumnType | list[Value]
# `numeric` stands for whichever number type suits the values.
AskedType = WantedType | Literal["numeric"]
Missing = Value | list[Value] | dict[ColumnName, Value | list[Value]]
Ragged = Literal["refuse", "skip", "keep"]
# From this many rows on, a few more calls that spare a pass over a column pay for themselves.
LONG_COLUMN = 20_000


@dataclass(frozen=True)
class Options:
    """The settings of `read`, whose docstring explains them. `None` leaves one to be guessed."""

    label: str | None = None
    types: Mapping[str, AskedType] = field(default_factory=dict)
    roles: Mapping[str, Role] = field(default_factory=dict)
    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    decimal: DecimalMark | None = None
    header: bool | int | list[int] | None = None
    skip: int = 0
    footer: int | None = None
    ragged: Ragged = "refuse"
    sheet: int | str | None = None
    xpath: str | None = None
    missing: Missing | None = None
    day_first: bool | None = None
    merge_spellings: bool = True
    # Columns that must reach typing as text, though they start as plain numbers.
    unparsed: frozenset[str] = frozenset()

    @property
    def mentioned(self) -> list[str]:
        """The column names that the settings use."""
        return [*self.types, *self.roles, *([self.label] if self.label else [])]


@dataclass
class Notes:
    """What reading has to tell the user, and the guesses that a saved process should repeat."""

    findings: list[str] = field(default_factory=list)
    guesses: dict[str, Any] = field(default_factory=dict)
    # Phrases such as "semicolons between cells", which are joined into the first finding.
    manner: list[str] = field(default_factory=list)
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    # For a file that is read in chunks: each kind of thing that was counted, with the sentence for any count of it.
    counted: dict[str, tuple[int, Callable[[int], str]]] = field(default_factory=dict)
    # Also for that: the finding on a last row that did not add up, the one if it does after all, and if it is a mean.
    doubted_totals: tuple[str, str, bool] | None = None

    def say(self, finding: str) -> None:
        self.findings.append(finding)

    def count(self, kind: str, times: int, sentence: Callable[[int], str]) -> None:
        self.counted[kind] = times, sentence
        self.say(sentence(times))


@dataclass(frozen=True)
class Cells:
    """Named columns as a format holds them. String columns are still to be parsed, unless the format is `typed`."""

    frame: pl.DataFrame
    typed: bool = False
    # What the file itself declares.
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    roles: Mapping[str, Role] = field(default_factory=dict)
    # Where a row is in the file, such as "line 7".
    origin: Callable[[int], str] | None = None
    # The mark that is usual in this kind of file, for when its numbers do not show one.
    usual_decimal: DecimalMark | None = None
    # Columns in which the format stored true numbers among text. A point there is a decimal point.
    with_numbers: frozenset[str] = frozenset()
    # Columns of text that are not to be parsed, though the others are.
    verbatim: frozenset[str] = frozenset()
    # Columns of text that are parsed already, with the decimal mark that they had.
    reals: Mapping[str, str] = field(default_factory=dict)
    # For only some rows of a source: each one's index there.
    number: Callable[[int], int] | None = None

    def place(self, row: int) -> str:
        """`row 6 (line 7)`."""
        origin = self.origin(row) if self.origin else ""
        number = (self.number(row) if self.number else row) + 1
        return f"row {number} ({origin})" if origin else f"row {number}"


def renamed(cells: Cells, names: list[str] | None) -> Cells:
    if names is None:
        return cells
    width = cells.frame.width
    if len(names) != width or len(set(names)) != width:
        raise KutnaError(f"The table has {count(width, 'column')}, and names gives {len(set(names))} different names.")
    new = dict(zip(cells.frame.columns, unique_names(names), strict=True))
    return replace(
        cells,
        frame=cells.frame.rename(new),
        types={new[name]: kind for name, kind in cells.types.items()},
        roles={new[name]: role for name, role in cells.roles.items()},
        with_numbers=frozenset(new[name] for name in cells.with_numbers),
        verbatim=frozenset(new[name] for name in cells.verbatim),
        reals={new[name]: mark for name, mark in cells.reals.items()},
    )


@dataclass(frozen=True)
class Parsed:
    """Text as numbers or dates, with null where a cell does not fit.

    `habit` is the decimal mark or the day order that was used, if one was needed. It is `ambiguous` if the cells fit
    the other habit as well, with other values.
    """

    values: pl.Series
    habit: str | bool | None = None
    ambiguous: bool = False
    units: tuple[str, ...] = ()


def harmless_name(name: str) -> str:
    """Polars takes `*` and `^a$` for patterns that pick other columns."""
    return name + "_" * (name == "*" or (name.startswith("^") and name.endswith("$")))


def unique_names(names: Iterable[str], first: int = 1) -> list[str]:
    """An empty name becomes `column_N`, a repeated one gets `_2`, `_3`, ..., and a pattern gets `_`."""
    given = list(map(harmless_name, names))
    taken, seen, unique = set(given), dict[str, int](), []
    for position, name in enumerate(given, first):
        stem = candidate = name or f"column_{position}"
        if stem in seen or (not name and stem in taken):
            while candidate in taken:
                seen[stem] = seen.get(stem, 1) + 1
                candidate = f"{stem}_{seen[stem]}"
        seen.setdefault(stem, 1)
        taken.add(candidate)
        unique.append(candidate)
    return unique


def spread(values: pl.Series, size: int = 200) -> pl.Series:
    """About `size` values from all along a column, without gaps."""
    present = values.gather_every(len(values) // size | 1).drop_nulls()
    return present if 2 * len(present) >= min(size, values.count()) else spread(values.drop_nulls(), size)


def by_distinct(text: pl.Series, function: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`function` of each cell, worked out once for each distinct value when a long column repeats itself."""
    if len(text) < LONG_COLUMN or (sample := spread(text, 2000)).n_unique() > 0.8 * len(sample):
        return function(text)
    distinct = text.unique().drop_nulls()
    outcome = function(distinct)
    if outcome.dtype == text.dtype and outcome.equals(distinct):
        return text
    return text.replace_strict(distinct, outcome, default=None, return_dtype=outcome.dtype)


def without_nan(reals: pl.Series) -> pl.Series:
    return reals.fill_nan(None) if math.isnan(reals.sum()) else reals


def shortened(text: str | Sequence[str], limit: int = 50) -> str:
    """A cell or a row, quoted for a finding."""
    line = " ".join((text if isinstance(text, str) else ", ".join(filter(None, text))).split())
    return repr(line if len(line) <= limit else line[: limit - 1].rstrip() + "…")

"""Changing single values: `map_values`, `replace_text` and `declare_missing`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import gt, lt
from typing import Annotated, Any

import polars as pl
from annotated_types import MinLen

from kutna.core.columns import CATEGORICAL, NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.parallel import map_columns
from kutna.core.result import Result
from kutna.core.settings import Value, as_level
from kutna.core.state import State
from kutna.core.streaming.parts import change_parts, distinct_values
from kutna.core.table import Table, col
from kutna.core.words import count, quoted
from kutna.prepare.formula.values import as_moment, as_number, as_text


@dataclass(frozen=True)
class Recoding(State):
    """Values to replace. Where they become numbers, a new row's unlisted category becomes missing."""

    columns: tuple[str, ...]
    old: tuple[str, ...]
    new: tuple[Any, ...]
    other: Any

    @property
    def gives_numbers(self) -> bool:
        given = [value for value in (*self.new, self.other) if value is not None]
        return bool(given) and all(type(value) in (int, float) for value in given)

    def transform(self, table: Table) -> Table:
        return table.with_columns({name: self._recode(table[name]) for name in self.columns})

    @property
    def storage_follows_values(self) -> bool:
        return self.gives_numbers and self.other is None

    def summarise(self, training: Table | None) -> Result:
        assert training is not None
        seen = [distinct_values(training, name) for name in self.columns]
        unused = [old for old in self.old if not any(_equal_any(values, [old]).any() for values in seen)]
        return Result(findings=[f"No row holds {quoted(unused, last='or')}."] if unused else [])

    def _recode(self, values: pl.Series) -> pl.Series:
        if self.gives_numbers or (values.dtype.is_numeric() and {*self.new, self.other} == {None}):
            rest = as_number(values, strict=False) if self.other is None else pl.Series([self.other])
            whole = float not in map(type, (*self.new, self.other)) and not values.dtype.is_float()
            storage = pl.Int64 if whole and (rest == rest.round()).all() else pl.Float64
            return self._replace(values, pl.Series(self.new, dtype=storage), rest.cast(storage, strict=False))
        new = pl.Series([None if value is None else as_level(value) for value in self.new], dtype=pl.String)
        other = None if self.other is None else pl.Series([as_level(self.other)])
        return _by_level(values, lambda each: self._replace(each, new, as_text(each) if other is None else other))

    def _replace(self, values: pl.Series, new: pl.Series, rest: pl.Series) -> pl.Series:
        old = _stored_like(values, self.old)
        usable = old.is_not_null() & old.is_first_distinct()
        replaced = pl.lit(values).replace_strict(old.filter(usable), new.filter(usable), default=pl.lit(rest))
        return pl.select(pl.when(values.is_not_null()).then(replaced)).to_series()


@table_operator(Kind.MAP)
def map_values(
    table: Table,
    columns: Columns,
    *,
    mapping: Annotated[dict[Value, Value | None], MinLen(1)],
    other: Value | None = None,
) -> Recoding:
    """Replace whole values with others, for example to merge categories.

    If all the new values are numbers, the column becomes numeric. Otherwise it is nominal, or stays ordinal with its
    levels in their order. Missing values stay missing, and weights play no part.

    Args:
        table: The rows.
        columns: The columns to change.
        mapping: The new value for each old one. A new value of `null` (`None` in Python) makes it missing.
        other: What every value that is not listed becomes. By default, it stays.

    Examples:
        >>> golf = kt.map_values(kt.read("sample:golf"), "outlook", mapping={"sunny": "dry", "overcast": "dry"})
        >>> golf["outlook"].n_unique()
        2
    """
    names = table.pick(columns, (*NUMERIC, *CATEGORICAL, "text"))
    recoding = Recoding(tuple(names), tuple(map(as_level, mapping)), tuple(mapping.values()), other)
    for name in names if recoding.gives_numbers and other is None else ():
        seen = distinct_values(table, name).drop_nulls()
        if len(stranded := seen.filter(~_equal_any(seen, recoding.old) & as_number(seen, strict=False).is_null())):
            raise KutnaError(
                f"The new values are numbers, but {name!r} also holds {quoted(stranded)}. "
                "Add that to the mapping, or give a number as other."
            )
    return recoding


@table_operator(Kind.MAP, rowwise=True)
def replace_text(
    table: Table,
    columns: Columns | None = None,
    *,
    find: Annotated[str, MinLen(1)],
    replace: str = "",
    regex: bool = False,
    ignore_case: bool = False,
) -> Table:
    """Replace a piece of text wherever it occurs within a value.

    Missing values stay missing, and a value that ends up empty becomes missing. An ordinal column keeps its order.
    Weights play no part.

    Args:
        table: The rows.
        columns: The columns to change. By default, all nominal, ordinal and text features.
        find: The text to look for.
        replace: What to put in its place. By default, nothing.
        regex: Read `find` as a regular expression. `${1}` in `replace` then stands for its first group.
        ignore_case: Match capitals and small letters alike.

    Examples:
        >>> prices = kt.read(pl.DataFrame({"price": ["5 EUR", "12 eur"]}))
        >>> kt.replace_text(prices, find=" eur", ignore_case=True)["price"].to_list()
        ['5', '12']
    """
    pattern = "(?i)" * ignore_case + (checked_pattern(find) if regex else pl.escape_regex(find))
    literal = not (regex or ignore_case)

    def replaced(text: pl.Series) -> pl.Series:
        new = replace if regex or literal else replace.replace("$", "$$")
        return blanks_missing(text.str.replace_all(find if literal else pattern, new, literal=literal))

    names = [name for name in table.pick(columns, (*CATEGORICAL, "text")) if table[name].dtype != pl.Boolean]
    changed = map_columns(lambda name: _by_level(table[name], replaced), names, len(table))
    return table.with_columns(dict(zip(names, changed, strict=True)))


@table_operator(Kind.MAP)
def declare_missing(
    table: Table,
    columns: Columns | None = None,
    *,
    values: Value | list[Value] | None = None,
    below: float | None = None,
    above: float | None = None,
) -> Table:
    """Turn values that stand for "unknown", such as -999 or `n/a`, into missing values.

    Types do not change: to make numbers of a column that such words kept nominal, follow this with `set_type`. Weights
    play no part.

    Args:
        table: The rows.
        columns: The columns to change. By default, all features.
        values: The values that mean missing: numbers, categories, or dates written like `1900-01-01`.
        below: Numbers under this are missing.
        above: Numbers over this are missing.

    Examples:
        >>> ages = kt.read(pl.DataFrame({"age": [31, -999, 240]}))
        >>> kt.declare_missing(ages, values=[-999], above=120)["age"].to_list()
        [31, None, None]
    """
    if values is None and below is None and above is None:
        raise KutnaError("Say which values are missing: give values, below or above.")
    spelled = (
        [] if values is None else [as_level(value) for value in (values if isinstance(values, list) else [values])]
    )
    names = table.pick(columns, (*USABLE, "text") if spelled else NUMERIC)

    def blanked(part: Table, name: str) -> pl.Expr:
        marks = [pl.lit(_equal_any(part[name], spelled))] if spelled else []
        if part.columns[name].type in NUMERIC:
            marks += [test(col(name), bound) for test, bound in ((lt, below), (gt, above)) if bound is not None]
        return pl.when(~pl.any_horizontal(marks)).then(col(name))

    def step(part: Table) -> tuple[Table, dict[str, int]]:
        made = part.with_columns({name: blanked(part, name) for name in names})
        return made, {name: made[name].null_count() - part[name].null_count() for name in names}

    made, counts = change_parts(table, step)
    gaps = {name: n for name, n in counts.items() if n}
    total = sum(gaps.values())
    finding = f"Made {count(total, 'value')} missing in {quoted(gaps)}." if gaps else "No such value was found."
    return made.noting(finding, declared=total)


def checked_pattern(pattern: str) -> str:
    try:
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.ComputeError as error:
        reason = next((line for line in str(error).splitlines() if line.startswith("error: ")), "error: too large")
        raise KutnaError(
            f"{pattern!r} is not a regular expression that can be used: {reason[7:]}. Correct it, or turn regex off."
        ) from None
    return pattern


def blanks_missing(text: pl.Series) -> pl.Series:
    return text.set(blank, None) if (blank := (text == "").fill_null(False)).any() else text


def _by_level(values: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`change` applied to the values. For an ordinal column it is applied to the levels, which keep their order."""
    if not isinstance(values.dtype, pl.Enum):
        return change(values)
    levels = change(values.dtype.categories)
    return levels.cast(pl.Enum(levels.drop_nulls().unique(maintain_order=True))).gather(values.to_physical())


def _equal_any(values: pl.Series, spelled: Sequence[str]) -> pl.Series:
    wanted = _stored_like(values, spelled).drop_nulls()
    return values == wanted if len(wanted) == 1 else values.is_in(wanted.implode())


def _stored_like(values: pl.Series, spelled: Sequence[str]) -> pl.Series:
    """A setting's values in the column's type, with null for any that it cannot hold."""
    text = pl.Series(spelled, dtype=pl.String)
    if values.dtype == pl.Boolean:
        return text.str.to_lowercase().replace_strict(
            {"true": True, "false": False}, default=None, return_dtype=pl.Boolean
        )
    if values.dtype.is_temporal():
        text = as_moment(text, values.dtype, strict=False)
    elif values.dtype.is_integer():
        text = text.str.strip_suffix(".0")
    return text.cast(values.dtype, strict=False)

"""Filling gaps with values that the user gives."""

import datetime as dt
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import polars as pl

from kutna.core.columns import CATEGORICAL, NUMERIC, TEMPORAL, Columns, ColumnType, loose_match
from kutna.core.errors import KutnaError
from kutna.core.settings import Value, as_level
from kutna.core.streaming.parts import map_parts
from kutna.core.streaming.passes import gap_counts, glimpse
from kutna.core.table import Table
from kutna.core.words import quoted
from kutna.prepare.fills import Fills

FILLABLE: tuple[ColumnType, ...] = (*NUMERIC, *CATEGORICAL, *TEMPORAL, "text")

_MOMENTS: dict[str, tuple[Callable[[str], Any], str]] = {
    "date": (dt.date.fromisoformat, "a date such as 2024-12-31"),
    "time": (dt.time.fromisoformat, "a time such as 08:30"),
    "date_time": (dt.datetime.fromisoformat, "a date and time such as 2024-12-31 08:30"),
}


def fill_constant(table: Table, columns: Columns | None, value: Value | Mapping[str, Value]) -> Table:
    if isinstance(value, Mapping):
        if columns is not None:
            raise KutnaError("The value already names its columns. Leave out columns, or give one value for them all.")
        given = {table.find(name, FILLABLE): own for name, own in value.items()}
    else:
        given = dict.fromkeys(table.pick(columns, FILLABLE), value)
    rows, table, gaps = table, glimpse(table), gap_counts(table, list(given))
    values = {name: _converted(table, name, own) for name, own in given.items()}
    notes = []
    if columns is None and not isinstance(value, Mapping):
        # With no columns named, 0 is meant for numbers and "unknown" for categories.
        values = {name: own for name, own in values.items() if own is not None and _meant_for(table, name, value)}
        if left := [name for name in given if name not in values and gaps[name]]:
            notes.append(f"The gaps in {quoted(left)} remain, as {value!r} is not their kind of value.")
    for name, own in values.items():
        if own is None:
            raise KutnaError(
                f"Column {name!r} is {table.columns[name].type}, so it cannot be filled with {given[name]!r}. "
                f"Give {_wanted(table, name)}."
            )
    # A third value makes a column of true and false an ordinary nominal one.
    widened = [n for n, own in values.items() if table[n].dtype == pl.Boolean and isinstance(own, str) and gaps[n]]
    if widened:
        rows = map_parts(rows, lambda part: part.with_columns({name: part[name].cast(pl.String) for name in widened}))
    fills = Fills(values, gaps)
    return fills.transform_training(rows).described(fills.report(notes=notes))


def _converted(table: Table, name: str, value: Value) -> Any:
    """The value as this column holds it, or `None` if it cannot."""
    dtype, type, text = table[name].dtype, table.columns[name].type, as_level(value)
    if type in NUMERIC:
        number = pl.Series([text.strip()]).cast(pl.Float64, strict=False)
        return (value if isinstance(value, int) else number.item()) if number.is_finite().any() else None
    if type in TEMPORAL:
        with suppress(ValueError):
            return _MOMENTS[type][0](value) if isinstance(value, str) else None
        return None
    if isinstance(dtype, pl.Enum):
        return loose_match(text, dtype.categories.to_list())
    return {"true": True, "false": False}.get(text.lower(), text) if dtype == pl.Boolean else text


def _meant_for(table: Table, name: str, value: Value) -> bool:
    if isinstance(value, bool):
        return table[name].dtype == pl.Boolean
    return isinstance(value, str) or table.columns[name].type in NUMERIC


def _wanted(table: Table, name: str) -> str:
    dtype, type = table[name].dtype, table.columns[name].type
    if isinstance(dtype, pl.Enum):
        return f"one of its levels: {quoted(dtype.categories, last='or')}"
    return _MOMENTS[type][1] if type in TEMPORAL else "a number"

"""`date_parts`: the year, month, weekday and so on of a date."""

from collections.abc import Callable, Sequence
from typing import Literal

import polars as pl

from kutna.core.columns import TEMPORAL, Columns
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.table import Table, col
from kutna.core.words import quoted

DatePart = Literal[
    "year",
    "quarter",
    "month",
    "month_name",
    "week",
    "day",
    "day_of_year",
    "weekday",
    "weekday_name",
    "weekend",
    "hour",
    "minute",
    "second",
]

_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November"),
    *("December",),
)
_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_OF_THE_CLOCK = ("hour", "minute", "second")
_USUAL: dict[str, list[DatePart]] = {
    "date": ["year", "month", "day", "weekday"],
    "date_time": ["year", "month", "day", "weekday", "hour"],
    "time": ["hour", "minute"],
}
# Polars has the other parts under their own names.
_SPECIAL: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "month_name": lambda moment: _named(moment.dt.month(), _MONTHS),
    "day_of_year": lambda moment: moment.dt.ordinal_day().cast(pl.Int64),
    "weekday_name": lambda moment: _named(moment.dt.weekday(), _WEEKDAYS),
    "weekend": lambda moment: moment.dt.weekday() > 5,
}


@table_operator(Kind.MAP, rowwise=True)
def date_parts(
    table: Table, columns: Columns | None = None, *, parts: list[DatePart] | None = None, keep: bool = True
) -> Table:
    """Add a column for each part of a date or time, named like `signed_up_month`.

    A missing date gives missing parts. Weekdays run from 1 for Monday to 7, and weeks are ISO weeks. Names of months
    and weekdays are ordinal. Weights play no part.

    Args:
        table: The rows.
        columns: The dates and times to take apart. By default, all such features.
        parts: What to add, for each column that has it. By default `year`, `month`, `day` and `weekday`; also `hour`
            for a date with a time; `hour` and `minute` for a time.
        keep: Whether the column itself stays. One with a special role, such as `order`, always does.

    Examples:
        >>> kt.date_parts(kt.read("sample:customers"), parts=["year", "weekend"]).frame.columns[-2:]
        ['signed_up_year', 'signed_up_weekend']
    """
    names = table.pick(columns, TEMPORAL)
    if not names:
        return table.noting("There is no date or time to take apart. set_type makes dates from text.")
    added = {}
    for name in names:
        kind = table.columns[name].type
        for part in parts or _USUAL[kind]:
            if kind == "date_time" or (part in _OF_THE_CLOCK) == (kind == "time"):
                added[table.free_name(f"{name}_{part}")] = _part(col(name), part)
    if not added:
        raise KutnaError(f"There is no {quoted(parts or (), last='or')} in {quoted(names)}. Choose other parts.")
    made = table.with_columns(added)
    return made if keep else made.drop(name for name in names if table.columns[name].role == "regular")


def _part(moment: pl.Expr, part: DatePart) -> pl.Expr:
    if part in _SPECIAL:
        return _SPECIAL[part](moment)
    numbers: pl.Expr = getattr(moment.dt, part)()
    return numbers.cast(pl.Int64)


def _named(numbers: pl.Expr, names: Sequence[str]) -> pl.Expr:
    return pl.lit(pl.Series(names, dtype=pl.Enum(names))).gather(numbers - 1)

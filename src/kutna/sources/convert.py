"""Giving a column the type that the user asks for."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from kutna.core.columns import NUMERIC, TEMPORAL, ColumnType, levels_of, loose_match, type_of
from kutna.core.errors import KutnaError
from kutna.core.settings import Value, as_level
from kutna.core.words import count, quoted
from kutna.sources.cells import DecimalMark, Parsed, shortened
from kutna.sources.dates import moments_from_numbers, parse_moments, parse_times
from kutna.sources.numerals import parse_numbers
from kutna.sources.spellings import USUAL_MISSING, without

_NOUNS = {"integer": "a whole number", "real": "a number", "date": "a date", "time": "a time", "date_time": "a date"}


def convert(
    values: pl.Series,
    to: ColumnType | Sequence[Value],
    *,
    decimal: DecimalMark | None = None,
    day_first: bool | None = None,
    strict: bool = True,
) -> pl.Series:
    """The values in the storage of another type. A list of values makes an ordinal column in that order.

    Categories are converted by their labels, never by their codes. In text that becomes numbers or dates, the usual
    spellings of missing are missing, and `decimal` and `day_first` settle a column that could be read both ways.
    A value that does not fit is an error that names its row, or missing if `strict` is off.
    """
    if to in (*NUMERIC, *TEMPORAL) and values.dtype in (pl.String, pl.Enum, pl.Categorical):
        values = without(values.cast(pl.String).str.strip_chars(), USUAL_MISSING)
    converted = parse(values, to, decimal, day_first).values
    if strict:
        require_fit(values, converted, to)
    return converted


def parse(
    values: pl.Series,
    to: ColumnType | Sequence[Value],
    decimal: DecimalMark | None = None,
    day_first: bool | None = None,
    point_first: bool = False,
) -> Parsed:
    """`convert` with null where a value does not fit, and with what was assumed on the way."""
    if not isinstance(to, str):
        return Parsed(_ordinal(as_text(values), [as_level(level) for level in to]))
    if to == type_of(values.dtype):
        return Parsed(values)
    if to == "vector" or values.dtype == pl.Struct:
        raise KutnaError(f"Column {values.name!r} is {type_of(values.dtype)}, and cannot become {to}.")
    if to in NUMERIC:
        parsed = parse_numbers(values, decimal, point_first) if values.dtype == pl.String else Parsed(values)
        return replace(parsed, values=_number(parsed.values, to))
    if to in TEMPORAL:
        parsed = _moments(values, to, day_first)
        return replace(parsed, values=_moment(parsed.values, to))
    text = as_text(values)
    if to == "ordinal":
        return Parsed(text.cast(pl.Enum(levels_of(text))))
    return Parsed(text.str.extract_all(r"\S+") if to == "tokens" else text)


def require_fit(
    values: pl.Series,
    converted: pl.Series,
    to: ColumnType | Sequence[Value],
    place: Callable[[int], str] = lambda row: f"row {row + 1}",
) -> None:
    rows = misfits(values, converted)
    if len(rows):
        wanted = _NOUNS.get(to, to) if isinstance(to, str) else f"one of {quoted(to, last='or')}"
        others = f" {count(len(rows) - 1, 'more cell does', 'more cells do')} not fit." if len(rows) > 1 else ""
        raise KutnaError(
            f"Column {values.name!r} holds {shortened(as_text(values)[rows[0]])} in {place(rows[0])}, which is not "
            f"{wanted}.{others} Correct the value, declare it missing, or choose another type."
        )


def misfits(values: pl.Series, converted: pl.Series) -> pl.Series:
    """The rows that had a value and lost it."""
    if converted.null_count() == values.null_count():
        return pl.Series(dtype=pl.UInt32)
    return (converted.is_null() & values.is_not_null()).arg_true()


def as_text(values: pl.Series) -> pl.Series:
    """Each value's label. A whole number has no decimal point, however it is stored."""
    if values.dtype == pl.List:
        return values.list.join(" ")
    text = values.cast(pl.String)
    if values.dtype.is_float():
        return text.str.strip_suffix(".0")
    return text.str.replace(r"\.0+(\+|$)", "$1") if values.dtype == pl.Datetime else text


def _ordinal(text: pl.Series, levels: list[str]) -> pl.Series:
    if len(set(levels)) < len(levels):
        raise KutnaError(f"The order given for {text.name!r} lists a value twice. List each value once.")
    unlisted = text.filter(~text.is_in(levels)).unique().drop_nulls().head(1000)
    respelled = {value: loose_match(value, levels) for value in unlisted}
    return (text.replace(respelled) if respelled else text).cast(pl.Enum(levels), strict=False)


def _number(values: pl.Series, to: ColumnType) -> pl.Series:
    if values.dtype == pl.Enum or values.dtype.is_temporal() or values.dtype.is_nested():
        values = parse_numbers(as_text(values)).values
    if to == "real":
        return values.cast(pl.Float64)
    if values.dtype.is_float():
        # Past 2**53 a float no longer holds every digit.
        values = values.set(((values % 1 != 0) | (values.abs() > 2**53)).fill_null(False), None)
    return values.cast(pl.Int64, strict=False)


def _moments(values: pl.Series, to: ColumnType, day_first: bool | None) -> Parsed:
    if values.dtype.is_temporal():
        return Parsed(values)
    text = as_text(values)
    parsed = parse_times(text) if to == "time" else parse_moments(text, day_first)
    if parsed.values.count():
        return parsed
    if to == "time":
        return parse_moments(text, day_first)
    return Parsed(moments_from_numbers(text.cast(pl.Float64, strict=False)))


def _moment(values: pl.Series, to: ColumnType) -> pl.Series:
    storage = {"date": pl.Date(), "time": pl.Time(), "date_time": pl.Datetime("us")}[to]
    if values.dtype.base_type() == storage.base_type():
        return values
    if values.dtype == pl.Datetime:
        return values.dt.date() if to == "date" else values.dt.time()
    return (
        values.cast(storage)
        if values.dtype == pl.Date and to == "date_time"
        else values.cast(pl.Int64).clear(len(values)).cast(storage)
    )

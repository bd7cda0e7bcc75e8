"""What the operators of a formula do to columns. A constant is a series of one value."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, cast

import polars as pl

from kutna.core.columns import type_of
from kutna.core.errors import KutnaError, unknown
from kutna.core.words import cell, listed

_COMPARISONS: dict[str, Callable[[Any, Any], pl.Series]] = {
    "=": operator.eq,
    "==": operator.eq,
    "<>": operator.ne,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SUMS: dict[str, Callable[[Any, Any], Any]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_MICROSECONDS_A_DAY = 86_400_000_000
_LARGEST_INTEGER = 2**63 - 1


def sql(expression: str, *values: pl.Series) -> pl.Series:
    """An expression of Polars' SQL, in which the values are called `_0`, `_1`, ..."""
    return frame_of(values or [pl.Series([0])]).sql(f"SELECT {expression} AS value FROM self").to_series()


def frame_of(values: Sequence[pl.Series], rows: int | None = None) -> pl.DataFrame:
    """The values as columns `_0`, `_1`, ..., with each constant repeated."""
    rows = next((len(each) for each in values if len(each) != 1), 1) if rows is None else rows
    return pl.DataFrame([spread(each, rows).alias(f"_{index}") for index, each in enumerate(values)])


def spread(values: pl.Series, rows: int) -> pl.Series:
    return values if len(values) == rows else values.new_from_index(0, rows)


def widened(values: pl.Series) -> pl.Series:
    """Numbers in 64 bits, and a length of time in days."""
    if values.dtype == pl.Duration:
        return values.dt.total_days(fractional=True)
    if values.dtype.is_numeric():
        return values.cast(pl.Int64 if values.dtype.is_integer() else pl.Float64)
    return values


def finite(values: pl.Series) -> pl.Series:
    """Missing in place of NaN and infinity. Polars ranks NaN above every number, so it must never reach a test."""
    if values.dtype.is_float() and not math.isfinite(values.sum()):
        return values.to_frame().select(pl.when(pl.first().is_finite()).then(pl.first())).to_series()
    return values


def is_text(values: pl.Series) -> bool:
    return values.dtype in (pl.String, pl.Enum)


def as_text(values: pl.Series) -> pl.Series:
    return values.cast(pl.String)


def as_number(values: pl.Series, strict: bool = True) -> pl.Series:
    """A category counts as the number that it spells, and true as 1."""
    if is_text(values):
        numbers = finite(as_text(values).str.strip_chars().cast(pl.Float64, strict=False))
        return _checked(numbers, values, "a number. Join text with ||, or use TRY_CAST") if strict else numbers
    if values.dtype in (pl.Boolean, pl.Null):
        return values.cast(pl.Int64)
    if not values.dtype.is_numeric():
        raise KutnaError(f"This needs a number, but was given a {type_of(values.dtype)} value.")
    return values


def as_truth(values: pl.Series) -> pl.Series:
    if values.dtype not in (pl.Boolean, pl.Null):
        raise KutnaError(f"This is {type_of(values.dtype)}, not true or false. Compare it with something, as in x > 0.")
    return values.cast(pl.Boolean)


def as_moment(values: pl.Series, like: pl.DataType, strict: bool = True) -> pl.Series:
    """Text in ISO order as a time, or as a date with a time, in the time zone of `like`."""
    if not is_text(values):
        return values
    text = as_text(values).str.strip_chars().str.replace("T", " ", literal=True)
    if like == pl.Time:
        tries = [text.str.to_time(form, strict=False) for form in ("%H:%M:%S%.f", "%H:%M")]
    else:
        forms = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M")
        # Without a year of four digits, 03-04-21 would be read as the year 3.
        text = text.str.extract(r"^\d{4}-.*", 0)
        tries = [text.str.to_datetime(form, time_unit="us", strict=False) for form in forms]
        tries = [each.dt.replace_time_zone(getattr(like, "time_zone", None)) for each in tries]
    moments = pl.select(pl.coalesce(tries)).to_series()
    example = "a time. Write it like '14:30'" if like == pl.Time else "a date. Write it like '2024-12-31'"
    return _checked(moments, values, f"{example}, or convert the column with set_type") if strict else moments


def compare(sign: str, left: pl.Series, right: pl.Series) -> pl.Series:
    test = _COMPARISONS[sign]
    if pl.Null in (left.dtype, right.dtype):
        raise KutnaError("Nothing can be compared with NULL. Write IS NULL or IS NOT NULL.")
    equality = test in (operator.eq, operator.ne)
    if is_text(left) != is_text(right) and (left.dtype.is_numeric() or right.dtype.is_numeric()):
        return _compare_with_number(test, left, right, equality)
    if left.dtype.is_temporal() or right.dtype.is_temporal():
        left, right = as_moment(left, right.dtype), as_moment(right, left.dtype)
        if left.dtype.is_temporal() != right.dtype.is_temporal() or (left.dtype == pl.Time) != (right.dtype == pl.Time):
            raise KutnaError(
                f"Cannot compare {type_of(left.dtype)} with {type_of(right.dtype)}. "
                "Write a date in quotes, like '2024-12-31', or take a part of it, as in year(day)."
            )
    elif pl.Enum in (left.dtype, right.dtype) and not equality:
        order = left.dtype if left.dtype == pl.Enum else right.dtype
        left, right = as_levels(left, order), as_levels(right, order)
    elif left.dtype != right.dtype and (is_text(left) or is_text(right)):
        left, right = as_text(left), as_text(right)
    elif left.dtype != right.dtype:
        left, right = as_number(left), as_number(right)
    return pl.select(test(pl.lit(left), pl.lit(right))).to_series()


def as_levels(values: pl.Series, order: Any) -> pl.Series:
    levels = values if values.dtype == order else as_text(values).cast(order, strict=False)
    if levels.null_count() > values.null_count():
        raise unknown("level", values.filter(levels.is_null()).drop_nulls()[0], order.categories)
    return levels


def _compare_with_number(test: Callable[[Any, Any], Any], left: pl.Series, right: pl.Series, equal: bool) -> pl.Series:
    text = left if is_text(left) else right
    if isinstance(text.dtype, pl.Enum) and not equal and as_number(text.dtype.categories, strict=False).has_nulls():
        return pl.Series(test(as_levels(left, text.dtype), as_levels(right, text.dtype)))
    # As whole numbers first, since a real cannot tell long codes apart.
    whole, real = as_text(text).cast(pl.Int64, strict=False), as_number(text, strict=not equal)
    tries = (test(pl.lit(each), right) if text is left else test(pl.lit(left), each) for each in (whole, real))
    known = pl.lit(left).is_not_null() & pl.lit(right).is_not_null()
    return pl.select(pl.coalesce(*tries, pl.when(known).then(test is operator.ne))).to_series()


def calculate(sign: str, left: pl.Series, right: pl.Series) -> pl.Series:
    if sign == "||":
        return as_text(left) + as_text(right)
    if sign in "+-" and (left.dtype.is_temporal() or right.dtype.is_temporal()):
        return _calculate_dates(sign, left, right)
    left, right = as_number(left), as_number(right)
    if sign in _SUMS:
        if left.dtype.is_integer() and right.dtype.is_integer():
            _require_fit(sign, left, right)
        return finite(_SUMS[sign](left, right))
    if sign in ("^", "**"):
        return finite(pl.select(pl.lit(left.cast(pl.Float64)) ** right.cast(pl.Float64)).to_series())
    return finite(sql(f"_0 {sign} _1", left, right))


def _calculate_dates(sign: str, left: pl.Series, right: pl.Series) -> pl.Series:
    """A number stands for days, and between two times of day for hours."""
    if sign == "+" and not left.dtype.is_temporal():
        left, right = right, left
    left, right = as_moment(left, right.dtype), as_moment(right, left.dtype)
    if sign == "-" and left.dtype.is_temporal() and right.dtype.is_temporal():
        apart = left - right
        if left.dtype == pl.Time:
            return apart.dt.total_hours(fractional=True)
        return apart.dt.total_days(fractional=not left.dtype == right.dtype == pl.Date)
    if left.dtype not in (pl.Date, pl.Datetime) or right.dtype.is_temporal():
        raise KutnaError("A date takes a number of days or an INTERVAL, as in day + 7 or day + INTERVAL '1 month'.")
    if right.dtype.is_float() and left.dtype == pl.Date:
        left = left.cast(pl.Datetime("us"))
    days = calculate("*", right, pl.Series([_MICROSECONDS_A_DAY])).round().cast(pl.Int64).cast(pl.Duration("us"))
    return pl.select(_SUMS[sign](pl.lit(left), days)).to_series()


def _require_fit(sign: str, left: pl.Series, right: pl.Series) -> None:
    """Polars would wrap a whole number around in silence."""
    first, second = (max(-cast(int, each.min() or 0), cast(int, each.max() or 0)) for each in (left, right))
    if (first * second if sign == "*" else first + second) > _LARGEST_INTEGER:
        exact = _SUMS[sign](left.cast(pl.Int128), right.cast(pl.Int128))
        if (exact.abs() > _LARGEST_INTEGER).any():
            raise KutnaError("This is too large for a whole number. Start with 1.0 * to calculate in real numbers.")


def unify(values: Sequence[pl.Series]) -> list[pl.Series]:
    """The values in one type that holds them all, as the branches of a CASE need."""
    types = list(dict.fromkeys(each.dtype for each in values if each.dtype != pl.Null))
    if len(types) <= 1:
        return [each.cast(types[0]) if types else each for each in values]
    others = [each for each in types if each not in (pl.String, pl.Enum)]
    if all(each.is_numeric() or each == pl.Boolean for each in others):
        numbers = pl.Float64 if any(each.is_float() for each in types) else pl.Int64
        return [each.cast(numbers if others == types else pl.String) for each in values]
    if others == [pl.Time] or all(each in (pl.Date, pl.Datetime) for each in others):
        moment = next((each for each in others if each == pl.Datetime), others[0])
        return [as_moment(each, moment).cast(moment) for each in values]
    raise KutnaError(f"One column cannot hold {listed(dict.fromkeys(map(type_of, types)))} values. Give them one type.")


def _checked(converted: pl.Series, given: pl.Series, wanted: str) -> pl.Series:
    if converted.null_count() > given.null_count():
        row = (converted.is_null() & given.is_not_null()).arg_max()
        assert row is not None
        raise KutnaError(f"{cell(given[row])!r}{f' in row {row + 1}' if len(given) > 1 else ''} is not {wanted}.")
    return converted

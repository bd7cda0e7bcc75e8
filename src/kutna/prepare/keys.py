"""Matching rows by their keys, whatever types the two sides store them in."""

import polars as pl

from kutna.core.columns import type_of
from kutna.core.errors import KutnaError
from kutna.prepare.formula.values import as_moment, as_number, as_text, frame_of, is_text


def alike(left: pl.DataFrame, right: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Both sides' keys in common types, as columns `_0`, `_1`, ... A key that cannot match becomes missing."""
    mine, theirs = zip(*(_alike(*pair) for pair in zip(left, right, strict=True)), strict=True)
    return frame_of(mine), frame_of(theirs)


def find_rows(keys: pl.DataFrame, among: pl.DataFrame, gaps_match: bool = False) -> pl.Series:
    """For each row of `keys`, the index of the equal row of `among`, or null. No row of `among` may repeat."""
    keys, among = alike(keys, among)
    found = keys.join(among.with_row_index(), keys.columns, "left", nulls_equal=gaps_match, maintain_order="left")
    return found["index"]


def spell_key(row: pl.DataFrame) -> str:
    """`town = 'Tabor', year = 2024`, for a frame of one row."""
    return ", ".join(
        f"{name} = {repr(value) if isinstance(value, str) else 'missing' if value is None else value}"
        for name, value in row.row(0, named=True).items()
    )


def _alike(left: pl.Series, right: pl.Series) -> tuple[pl.Series, pl.Series]:
    if left.dtype == right.dtype:
        return left, right
    types = [left.dtype, right.dtype]
    if any(each.is_integer() for each in types) and not any(each.is_temporal() for each in types):
        return _whole(left), _whole(right)
    if any(each.is_float() for each in types) and not any(each.is_temporal() for each in types):
        return as_number(left, strict=False).cast(pl.Float64), as_number(right, strict=False).cast(pl.Float64)
    if not any(each.is_temporal() or each.is_nested() for each in types):
        return as_text(left), as_text(right)
    if all(each.dtype in (pl.Date, pl.Datetime) or is_text(each) for each in (left, right)):
        moment = pl.Datetime("us")
        return as_moment(left, moment, strict=False).cast(moment), as_moment(right, moment, strict=False).cast(moment)
    raise KutnaError(
        f"The key {left.name!r} is {type_of(left.dtype)} on the left, but {right.name!r} is {type_of(right.dtype)} on "
        "the right. Give them one type with set_type."
    )


def _whole(values: pl.Series) -> pl.Series:
    """2, 2.0 and "2" are one key. Whole numbers never pass through a real, which would round a long code."""
    if values.dtype.is_integer():
        return values.cast(pl.Int64)
    numbers = pl.lit(as_number(values, strict=False))
    whole = pl.when(numbers == numbers.floor()).then(numbers.cast(pl.Int64, strict=False))
    exact = [as_text(values).cast(pl.Int64, strict=False)] if is_text(values) else []
    return pl.select(pl.coalesce(*exact, whole)).to_series()

"""Numbers such as -999, and dates such as 9999-12-31, that stand for a missing value."""

import datetime as dt

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.features import as_floats

_NINES = [round(10**digits - step, 2) for digits in range(2, 11) for step in (1, 0.1, 0.01)]
_CODES = frozenset([-32767, -32768, *_NINES, *(-code for code in _NINES)])
_MOST_CODES = 3
_NO_DATES = [(1, 1, 1), (1753, 1, 1), (1899, 12, 30), (1899, 12, 31), (1900, 1, 1), (1970, 1, 1), (2099, 12, 31)]
_YEARS_APART = 10


def stand_ins(values: pl.Series) -> dict[float, int]:
    """The codes among some numbers, each with its count.

    A code is all nines, or round and negative, and lies far from every other value. A top code such as 99999 over
    values that reach 40,000 is an honest extreme.
    """
    if not any(isinstance(end, int | float) and _looks_like_one(end) for end in (values.min(), values.max())):
        return {}
    numbers, found = as_floats(values.drop_nulls()), dict[float, int]()
    while len(numbers) and len(found) < _MOST_CODES:
        ends = (end for end in (float(numbers.min()), float(numbers.max())) if _looks_like_one(end))
        if (code := next((end for end in ends if _stands_apart(end, numbers)), None)) is None:
            break
        found[int(code) if code.is_integer() else code] = int(np.count_nonzero(numbers == code))
        numbers = numbers[numbers != code]
    return found


def stand_in_dates(values: pl.Series) -> dict[str, int]:
    """Dates that programs write for "never" or "unknown", each with its count, if no other date is near."""
    found = {}
    for end in (values.min(), values.max()):
        if isinstance(end, dt.date) and (end.year >= 2999 or (end.year, end.month, end.day) in _NO_DATES):
            others = values.filter(values != end).dt.year()
            if len(others) and ((others - end.year).abs() > _YEARS_APART).all():
                found[end.isoformat()] = values.count() - len(others)
    return found


def _looks_like_one(number: float) -> bool:
    return number in _CODES or number == -9 or (-1e10 < number <= -100 and number % 100 == 0)


def _stands_apart(code: float, numbers: Floats) -> bool:
    rest = numbers[numbers != code]
    if not len(rest):
        return False
    recurs = len(numbers) - len(rest) > 1
    # Another code, such as -99 beside -999, is no yardstick.
    usual = rest[~np.isin(rest, [end for end in (rest.min(), rest.max()) if end in _CODES])]
    low, high = (float(usual.min()), float(usual.max())) if len(usual) else (float(rest.min()), float(rest.max()))
    if code == -9:
        return recurs and 0 <= low < high
    if code < 0:
        return low > code / 2 and (recurs or (code in _CODES and low > code / 20))
    # Among prices such as 49 and 199, 999 is one more price.
    are_prices = bool(np.mean(np.floor(rest[:1000]) % 10 == 9) >= 0.5)
    return recurs and low < high and code - high >= 2 * max(high - low, high / 2) and not are_prices

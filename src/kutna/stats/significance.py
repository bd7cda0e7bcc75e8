"""What the tests share: their level, tail probabilities, and allowing for many tests at once."""

from typing import Annotated, Any

import numpy as np
import polars as pl
from annotated_types import Gt, Lt

from kutna.core.arrays import Floats
from kutna.core.words import count, number, p_value

Alpha = Annotated[float, Gt(0), Lt(1)]

_STRENGTHS = {0.1: "negligible", 0.3: "weak", 0.5: "moderate", 0.8: "strong"}


def two_sided_t(t: Any, df: Any) -> Any:
    from scipy.special import stdtr

    return 2 * stdtr(df, -np.abs(t))


def two_sided_z(z: Any) -> Any:
    from scipy.special import ndtr

    return 2 * ndtr(-np.abs(z))


def holm(p: Floats, among: int | None = None) -> Floats:
    """Each p value raised to allow for the others, by Holm's method. NaN stands for a test that was not made.

    `among` is the number of all tests, if these are only the likeliest of them.
    """
    tests = int(np.count_nonzero(~np.isnan(p)))
    order = np.argsort(p)[:tests]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * ((among or tests) - np.arange(tests))), 1.0)
    return adjusted


def with_adjusted_p(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame of tests with `p_adjusted` added."""
    return frame.with_columns(p_adjusted=pl.Series(holm(frame["p"].to_numpy()), nan_to_null=True))


def evidence(statistic: str, value: float, p: float, tests: int = 1) -> str:
    """As in `chi-square 12.7, p = 0.0004`."""
    return f"{statistic} {number(value)}, {chance(p, tests)}"


def chance(p: float, tests: int) -> str:
    """With several tests, `p` is the adjusted one, and is called so."""
    return "adjusted " * (tests > 1) + p_value(p)


def some_of(found: int, tests: int, noun: str) -> str:
    """As in `3 of the 78 pairs`, to start a sentence."""
    return f"{number(found) if found else 'None'} of the {count(tests, noun)}"


def strength(coefficient: float) -> str:
    """A word for the size of a correlation."""
    return next((word for bound, word in _STRENGTHS.items() if abs(coefficient) < bound), "very strong")

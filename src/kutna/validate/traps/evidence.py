"""What the searches for traps share: a sample of the rows, columns as numbers, and the words in a column's name."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.columns import CATEGORICAL
from kutna.core.features import USABLE, as_floats
from kutna.core.table import Table

TrapKind = Literal["id", "copy", "group", "order"]
SAMPLE_ROWS = 4000
_MOST_WITNESSES = 40


@dataclass(frozen=True)
class Trap:
    """`evidence` is a sentence. A trap is `handled` if its column already has the role that disarms it."""

    trap: TrapKind
    column: str
    evidence: str
    handled: bool = False


class Search:
    """A table under suspicion. Columns are screened on `sample`, whose rows are in the table's order."""

    def __init__(self, table: Table, seed: int) -> None:
        self.table, self.random = table, np.random.default_rng(seed)
        self.sample = table.take(self.draw(len(table), SAMPLE_ROWS)) if len(table) > SAMPLE_ROWS else table
        label = table.with_role("label")
        self.label = label if label and table.columns[label].type in USABLE else None
        self.has_classes = self.label is not None and table.columns[self.label].type in CATEGORICAL

    def draw(self, total: int, most: int) -> Ints:
        return np.sort(self.random.choice(total, min(total, most), replace=False, shuffle=False))

    @cached_property
    def witnesses(self) -> list[str]:
        """The features that other columns are compared with: of a wide table, some from all over it."""
        names = self.table.pick(None, USABLE)
        return names[:: -(-len(names) // _MOST_WITNESSES) or 1]


def is_category(values: pl.Series) -> bool:
    return not (values.dtype.is_numeric() or values.dtype.is_temporal())


def numbered(values: pl.Series) -> Floats:
    """Numbers and dates as floats, and categories numbered from 0. NaN is a gap."""
    if not is_category(values):
        numbers = as_floats(values)
        return np.where(np.isinf(numbers), np.nan, numbers)
    return as_floats(values.to_physical().rank("dense")) - 1


def ranks(numbers: Floats) -> Floats:
    """Each number's place between 0 and 1. Ties share a place, and a gap gets the middle."""
    places = pl.Series(numbers, nan_to_null=True).rank()
    return np.nan_to_num((as_floats(places) - 0.5) / max(1, places.count()), nan=0.5)


def correlation(one: Floats, other: Floats) -> float:
    """Pearson's, or 0 if either is constant."""
    if len(one) < 2:
        return 0.0
    one, other = one - one.mean(), other - other.mean()
    scale = float(np.linalg.norm(one) * np.linalg.norm(other))
    return float(one @ other) / scale if 0 < scale < np.inf else 0.0


def unevenness(ordered: Floats) -> float:
    """How far sorted numbers are from filling their range evenly, from 0 to 1: the Kolmogorov-Smirnov distance."""
    span = ordered[-1] - ordered[0]
    return float(np.abs((ordered - ordered[0]) / span - np.linspace(0, 1, len(ordered))).max()) if span else 1.0


def whole_numbers(values: pl.Series) -> Floats | None:
    """The known values, if there are some and all are whole numbers."""
    if not values.dtype.is_numeric() or not values.count():
        return None
    numbers = as_floats(values.drop_nulls())
    return (
        numbers
        if float(numbers[0]).is_integer() and (np.isfinite(numbers) & (numbers == numbers.round())).all()
        else None
    )


def words_of(name: str) -> list[str]:
    """`CustomerID`, `customer_id` and `Customer id` all give `customer` and `id`."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def differs_between(blocks: Ints, measures: Floats) -> Floats:
    """For each column of `measures`, how surely its mean differs between the blocks of rows, as a z-score."""
    sizes = np.bincount(blocks)
    freedom = np.count_nonzero(sizes) - 1
    centred = measures - measures.mean(axis=0)
    if freedom < 1:
        return np.zeros(measures.shape[1])
    sums = np.array([centred[blocks == block].sum(axis=0) for block in np.flatnonzero(sizes)])
    chi_square = (sums**2 / sizes[sizes > 0, None]).sum(axis=0) / np.maximum(centred.var(axis=0), 1e-12)
    # Wilson and Hilferty's cube root makes a chi-square nearly normal.
    return np.asarray((np.cbrt(chi_square / freedom) - 1 + 2 / (9 * freedom)) / np.sqrt(2 / (9 * freedom)))


def as_measures(values: pl.Series, most: int = 3) -> Floats:
    """Columns whose means describe the values: their ranks, or a 0/1 column for each of the commonest categories."""
    numbers = numbered(values)
    if not is_category(values):
        return ranks(numbers)[:, None]
    sizes = np.bincount(numbers[~np.isnan(numbers)].astype(np.intp), minlength=1)
    return np.asarray(numbers[:, None] == np.argsort(-sizes, kind="stable")[:most], np.float64)

"""What the searches for traps share: a sample of the rows, columns as numbers, and the words in a column's name."""

import math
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
_MOST_RARE_CLASSES = 20
_ID_WORDS = ("id", "key", "uid", "uuid", "guid")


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
        self._whole: dict[str, Floats | None] = {}
        label = table.with_role("label")
        self.label = label if label and table.columns[label].type in USABLE else None
        self.has_classes = self.label is not None and table.columns[self.label].type in CATEGORICAL

    def draw(self, total: int, most: int) -> Ints:
        return np.sort(self.random.choice(total, min(total, most), replace=False, shuffle=False))

    def whole(self, name: str) -> Floats | None:
        """`whole_numbers` of the sample."""
        if name not in self._whole:
            self._whole[name] = whole_numbers(self.sample[name])
        return self._whole[name]

    def sorted_by(self, name: str) -> Table:
        """Some thousands of rows, sorted by the column, among which its values repeat if they do in the table."""
        rows = self.sample.where(self.sample[name].is_not_null())
        if len(self.table) > SAMPLE_ROWS and 2 * rows[name].n_unique() > len(rows) > 0:
            seen, share = rows[name].sort(), SAMPLE_ROWS / len(self.table)
            low, high = (seen[int((len(seen) - 1) * (1 + side * share) / 2)] for side in (-1, 1))
            rows = self.table.take(((self.table[name] >= low) & (self.table[name] <= high)).arg_true())
        # Shuffled, or rows with one value would be alike merely by being close in the file.
        rows = rows.take(self.random.permutation(len(rows))[: 2 * SAMPLE_ROWS])
        return rows.take(rows[name].arg_sort())

    def with_rare_classes(self, label: pl.Series, rows: int, of_each: int) -> Ints:
        """A sample of a label's rows, topped up from each class that would have too few in it."""
        drawn = [self.draw(len(label), rows)]
        if self.has_classes and len(label) > rows:
            sizes = label.drop_nulls().alias("class").value_counts().sort("count", "class").head(_MOST_RARE_CLASSES)
            for rare in sizes.filter(pl.col("count") < len(label) * of_each / rows)["class"]:
                members = (label == rare).arg_true().to_numpy()
                drawn.append(members[self.draw(len(members), of_each)])
        return np.unique(np.concatenate(drawn))

    def goes_with_label(self, name: str) -> bool:
        """Whether the label differs between the low and the high values of a number."""
        if self.label is None:
            return False
        tenths = (10 * ranks(numbered(self.sample[name]))).astype(np.intp)
        return bool(differs_between(tenths, as_measures(self.sample[self.label])).max() > 2.5)

    @cached_property
    def witnesses(self) -> list[str]:
        """The features that other columns are compared with: of a wide table, some from all over it."""
        return thinned(self.table.pick(None, USABLE), _MOST_WITNESSES)


def thinned(names: list[str], most: int) -> list[str]:
    """At most so many, from all over the list."""
    return names[:: math.ceil(len(names) / most) or 1]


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
    known, places = ~np.isnan(numbers), np.full(len(numbers), 0.5)
    _, value, sizes = np.unique(numbers[known], return_inverse=True, return_counts=True)
    places[known] = (np.cumsum(sizes) - sizes / 2)[value] / len(value)
    return places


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
    if not values.dtype.is_numeric():
        return None
    numbers = as_floats(values)
    numbers = numbers[~np.isnan(numbers)]
    return numbers if len(numbers) and np.isfinite(numbers).all() and (numbers == np.floor(numbers)).all() else None


def words_of(name: str) -> list[str]:
    """`CustomerID`, `customer_id` and `Customer id` all give `customer` and `id`."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_named_like_an_id(name: str) -> bool:
    return any(word in _ID_WORDS for word in words_of(name)[-1:])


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

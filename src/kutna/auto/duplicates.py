"""Telling copied rows from rows that chance made equal."""

import math

import numpy as np
import polars as pl

from kutna.sources.cells import spread

_COLUMNS_TRIED = 3


def count_repeats(frame: pl.DataFrame) -> int:
    """How many rows equal an earlier one."""
    # Rows that differ in a few measurements differ, which spares reading the rest.
    reals = [column for column in frame if column.dtype.is_float()][:_COLUMNS_TRIED]
    if reals and pl.DataFrame(reals).hash_rows().n_unique() == frame.height:
        return 0
    return frame.height - frame.hash_rows().n_unique()


def equal_by_chance(frame: pl.DataFrame, repeats: int) -> bool:
    return _independent_pairs_exceed(frame, repeats / 100) or _near_misses_are_common(frame)


def _independent_pairs_exceed(frame: pl.DataFrame, pairs: float) -> bool:
    """Whether more than so many pairs of rows would be equal if the columns were independent."""
    expected = float(math.comb(frame.height, 2))
    for column in frame:
        expected *= _chance_of_equal(column)
        if expected <= pairs:
            return False
    return True


def _near_misses_are_common(frame: pl.DataFrame) -> bool:
    """Related columns make rows equal more often. But then rows that differ in just one are common too."""
    if frame.width < 2:
        return False
    equal = _equal_pairs(frame.hash_rows())
    for column in sorted(frame, key=lambda column: -spread(column).n_unique())[:_COLUMNS_TRIED]:
        near = _equal_pairs(pl.DataFrame([other for other in frame if other.name != column.name]).hash_rows()) - equal
        chance = _chance_of_equal(column)
        if near * chance > (1 - chance) * equal / 20:
            return True
    return False


def _equal_pairs(values: pl.Series) -> float:
    sizes = np.unique(values.to_numpy(), return_counts=True)[1].astype(np.float64)
    return float(sizes @ (sizes - 1)) / 2


def _chance_of_equal(column: pl.Series) -> float:
    shares = column.alias("value").value_counts(normalize=True)["proportion"].to_numpy()
    return float(shares @ shares)

"""`drop_dependent`: columns that say nothing which others do not."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.columns import CATEGORICAL, Columns
from kutna.core.features import USABLE, Feature
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.settings import Share
from kutna.core.table import Table, col
from kutna.core.words import count, number, percent, quoted
from kutna.prepare.dropped import Dropped
from kutna.stats.gram import table_gram

# A share of the variance that is no more than rounding.
_EXACT = 1e-10
_MOST_NAMED = 10


@table_operator(Kind.LEARNED)
def drop_dependent(
    table: Table, columns: Columns | None = None, *, max_correlation: Share = 0.95, min_tolerance: Share = 0.01
) -> Dropped:
    """Drop columns that follow from others, and name what each depends on.

    Of columns that depend on one another, those with the fewest gaps stay, and then the earliest. Numbers and dates
    are compared on the rows where all of them are known, or with gaps at their means if such rows are too few. A
    nominal or ordinal column goes if it is another one under other names. Weights count as repeats of their rows.

    Args:
        table: The rows.
        columns: The columns to compare. By default, all features.
        max_correlation: Drop a column whose correlation with one that stays is larger than this, in either direction.
        min_tolerance: Drop a column if less than this share of its variance is left after a linear regression on those
            that stay. This is 1 divided by the variance inflation factor. An exact combination always goes.

    Examples:
        >>> prices = pl.DataFrame({"net": [10, 20, 15, 40], "tax": [3, 1, 4, 2], "gross": [13, 21, 19, 42]})
        >>> kt.drop_dependent(kt.read(prices), max_correlation=1).findings
        ["Dropped 'gross': follows exactly from 'net' and 'tax'."]
    """
    names = sorted(table.pick(columns, USABLE), key=lambda name: table[name].null_count())
    if (weights := table.weights()) is not None:
        table = table.where(pl.Series(weights > 0))
    categories = [name for name in names if table.columns[name].type in CATEGORICAL]
    numbers = [name for name in names if table.columns[name].type not in CATEGORICAL and table[name].count()]
    reasons = dict(_recoded(table, categories))
    notes: list[str] = []
    if len(numbers) > 1:
        correlations, rows, notes = _correlations(table, numbers)
        if rows <= len(numbers):
            notes.append("Only pairs were compared: with so few rows, any column is a combination of the others.")
        reasons |= _dependent(numbers, correlations, rows, max_correlation, min_tolerance)
    reasons = {name: reasons[name] for name in table.columns if name in reasons}
    return Dropped.because(reasons, "No column follows from the others.", notes)


def _correlations(table: Table, names: list[str]) -> tuple[Floats, int, list[str]]:
    """The correlation matrix, how many rows it rests on, and what was done about gaps."""
    notes = []
    if gappy := [name for name in names if table[name].has_nulls()]:
        complete = table.where(pl.all_horizontal(col(name).is_not_null() for name in gappy))
        if len(complete) >= min(len(table) / 2, 20 * len(names)):
            table = complete
            notes.append(f"Numbers were compared on the {count(len(table), 'row')} where none of them is missing.")
    whole, filled = table_gram(table, [Feature.of(table, name) for name in names])
    if filled:
        notes.append(f"Gaps in {quoted(filled)} stood at the column's mean, which can hide a dependence.")
    return whole.correlation(), len(table), notes


def _dependent(
    names: Sequence[str], correlations: Floats, rows: int, max_correlation: float, min_tolerance: float
) -> Iterator[tuple[str, str]]:
    """Walk along the columns, growing the Cholesky factor of those that stay."""
    kept: list[int] = []
    factor = np.zeros_like(correlations)
    for index, name in enumerate(names):
        if rows < 3 or not correlations[index, index]:
            continue
        if kept:
            twin = kept[np.abs(correlations[index, kept]).argmax()]
            r = float(correlations[index, twin])
            if 1 - r * r < _EXACT:
                yield name, f"follows exactly from {names[twin]!r}"
                continue
            if abs(r) > max_correlation:
                yield name, f"correlated with {names[twin]!r} (r = {number(r, 3 if abs(r) < 0.999 else 5)})"
                continue
        if rows > len(names):
            known = factor[: len(kept)]
            left = correlations[index] - known[:, index] @ known
            # Chance alone explains some of the variance, the more so the fewer rows there are to spare.
            if left[index] < _EXACT or left[index] * (rows - 1) / (rows - 1 - len(kept)) < min_tolerance:
                effects = np.linalg.solve(known[:, kept], known[:, index])
                yield name, _combination([names[other] for other in kept], np.abs(effects), left[index])
                continue
            factor[len(kept)] = left / np.sqrt(left[index])
        kept.append(index)


def _combination(names: list[str], effects: Floats, tolerance: float) -> str:
    # An effect that is small beside what is left unexplained may be chance.
    least = min(np.sqrt(max(tolerance, _EXACT)), effects.max())
    sources = quoted((name for name, effect in zip(names, effects, strict=True) if effect >= least), _MOST_NAMED)
    if tolerance < _EXACT:
        return f"follows exactly from {sources}"
    return f"{percent(1 - tolerance, 1)} of its variance follows from {sources}"


def _recoded(table: Table, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Two columns are one under other names if they sort the rows into the same groups."""
    first_with: dict[bytes, str] = {}
    for name in names:
        codes = np.nan_to_num(Feature.of(table, name).values(table), nan=-1)
        _, first, group = np.unique(codes, return_index=True, return_inverse=True)
        # Constants are all alike, and so are ids.
        if 1 < len(first) <= len(table) / 2:
            twin = first_with.setdefault(first[group].astype(np.uint32).tobytes(), name)
            if twin != name:
                yield name, f"has the same groups of rows as {twin!r}"

"""`drop_useless`: columns that cannot say anything about a new row."""

import re

import numpy as np
import polars as pl

from kutna.core.columns import NUMERIC, Columns
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.parallel import map_columns
from kutna.core.settings import Share
from kutna.core.table import Table
from kutna.core.words import cell, percent
from kutna.prepare.dropped import Dropped

# "Every row" allows for a few gaps and repeated rows.
_NEARLY_ALL = 0.95
_FEWEST_IDS = 8
_WORDS_OF_PROSE = 5
# Numbers that never repeat are an id if measurements as tightly packed would have met this many times.
_TELLING_COLLISIONS = 15
_DENSE = 0.4
_CALENDAR_YEARS = range(1500, 2200)
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|uid)$|^id[\W_])|[a-z](Id|ID)$")


@table_operator(Kind.LEARNED)
def drop_useless(
    table: Table, columns: Columns | None = None, *, ids: bool = True, max_missing: Share = 1.0
) -> Dropped:
    """Drop constant, empty and id-like columns, and say why.

    An id is a different name or code in nearly every row, a running number, or a whole number that does not repeat
    and is named like an id. Measurements, dates, calendar years and free text stay, even if no value repeats. So does
    a column that holds one value in some rows and is blank in the rest, as that is a way to write yes and no. Weights
    play no part.

    Args:
        table: The rows.
        columns: The columns to consider. By default, all features.
        ids: Whether to drop id-like columns.
        max_missing: Also drop a column if more than this share of it is missing.

    Examples:
        >>> kt.drop_useless(kt.read("sample:customers")).metrics["dropped"]
        ['customer_id', 'country']
    """
    names, rows = table.pick(columns), without_copies(table)

    def judge(name: str) -> str | None:
        return _too_little(rows[name], max_missing) or (id_reason(rows, name) if ids else None)

    verdicts = zip(names, map_columns(judge, names, len(rows)), strict=True)
    reasons = {name: reason for name, reason in verdicts if reason}
    return Dropped.because(reasons, f"No column is {'constant, empty or like an id' if ids else 'constant or empty'}.")


def without_copies(table: Table) -> Table:
    """Each real row once, so that oversampling cannot disguise an id."""
    positions = table.positions
    if positions.is_sorted() and not positions.has_nulls() and np.diff(positions.to_numpy()).all():
        return table
    return table.where(positions.is_first_distinct() & positions.is_not_null())


def id_reason(table: Table, name: str) -> str | None:
    """Why the column only tells rows apart, or `None` if it may describe them."""
    values, type = table[name], table.columns[name].type
    if len(values) - values.null_count() < _FEWEST_IDS:
        return None
    if type in NUMERIC:
        return _number_reason(values, table.numbers)
    if type not in ("nominal", "text") or not _nearly_unique(values):
        return None
    if (
        type == "text"
        and np.mean(values.drop_nulls().head(1000).str.count_matches(r"\S+").to_numpy()) >= _WORDS_OF_PROSE
    ):
        return None
    return "like an id, with a different value in nearly every row"


def _too_little(values: pl.Series, max_missing: float) -> str | None:
    if values.null_count() == len(values):
        return "empty"
    missing = values.null_count() / len(values)
    if missing > max_missing:
        return f"{percent(missing)} missing"
    if 1 - missing >= _NEARLY_ALL and not values.dtype.is_nested() and (least := values.min()) == values.max():
        return f"constant, always {cell(least)[:40]!r}" if isinstance(least, str) else f"constant, always {cell(least)}"
    return None


def _nearly_unique(values: pl.Series) -> bool:
    known = values.drop_nulls()
    # Most columns repeat early on, which spares counting them in full.
    return known.head(1000).n_unique() > min(1000, len(known)) / 2 and known.n_unique() >= _NEARLY_ALL * len(known)


def _number_reason(values: pl.Series, positions: pl.Series) -> str | None:
    numbers = values.drop_nulls().to_numpy()
    if values.dtype.is_float() and not (float(numbers[0]).is_integer() and _whole(numbers)):
        return None
    low, high = int(numbers.min()), int(numbers.max())
    density = len(numbers) / (high - low + 1)
    named = bool(_ID_NAME.search(values.name))
    if not (named or _could_count_rows(low, high)):
        return None
    in_step = not values.has_nulls() and not np.ptp(numbers - positions.to_numpy().astype(np.int64))
    packed = density >= _DENSE and len(numbers) * density / 2 >= _TELLING_COLLISIONS
    if not ((in_step or packed or named) and _nearly_unique(values)):
        return None
    return "a running number" if in_step or packed else "like an id, with a different number in nearly every row"


def _whole(numbers: np.ndarray) -> bool:
    return bool(np.isfinite(numbers).all() and (numbers == np.floor(numbers)).all())


def _could_count_rows(low: int, high: int) -> bool:
    """Counting starts near 1 or at a large base. A table with a row for each age or year is about those numbers."""
    return 0 <= low < 10 or (low >= 100 and not (low in _CALENDAR_YEARS and high in _CALENDAR_YEARS))

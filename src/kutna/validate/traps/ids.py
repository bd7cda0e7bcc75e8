"""Columns that only tell the rows apart."""

import numpy as np

from kutna.core.arrays import Floats
from kutna.core.words import count
from kutna.prepare.useless import id_reason
from kutna.validate.traps.evidence import (
    Search,
    Trap,
    unevenness,
    whole_numbers,
)

_FEWEST_ROWS = 50
# A measurement would have repeated this often. By chance it fails to once in a thousand times.
_TELLING_REPEATS = 7
_LEAST_LONG_CODE = 100_000


def find_id(search: Search, name: str) -> Trap | None:
    seen = search.sample[name]
    if search.table.columns[name].type not in ("nominal", "text") and search.whole(name) is None:
        return None
    if seen.n_unique() < 0.9 * seen.count():
        return None
    reason = id_reason(search.table, name) or _spaced_numbers(search, name)
    return Trap("id", name, f"{name!r} is {reason}.") if reason else None


def _spaced_numbers(search: Search, name: str) -> str | None:
    """Whole numbers with gaps between them and no telling name, which could also be measurements."""
    numbers = whole_numbers(search.table[name])
    if numbers is None or len(numbers) < _FEWEST_ROWS or numbers.min() < 0:
        return None
    distinct = np.unique(numbers)
    repeats = len(numbers) - len(distinct)
    if repeats > len(numbers) / 50:
        return None
    even = unevenness(distinct) < max(0.05, 1.7 / np.sqrt(len(distinct)))
    if even and not repeats and abs(np.sign(np.diff(numbers)).mean()) > 0.98:
        return "a running number with gaps"
    avoids_repeats = _expected_repeats(distinct) >= _TELLING_REPEATS + 10 * repeats
    is_long_code = even and np.median(distinct) >= _LEAST_LONG_CODE and not repeats
    if avoids_repeats or (is_long_code and search.label and not search.goes_with_label(name)):
        return f"like an id, with {count(len(distinct), 'different number')} in {count(len(numbers), 'row')}"
    return None


def _expected_repeats(distinct: Floats) -> float:
    """Measurements are equal half as often as they are one step apart. Ids lie close together and never meet."""
    gaps = np.diff(distinct)
    if gaps.max() >= 2**53:
        return 0.0
    step, usual = np.gcd.reduce(gaps.astype(np.int64)), np.median(gaps)
    return float(np.count_nonzero(gaps <= usual) * step / (2 * usual))

"""The column that says when each row happened."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.columns import NUMERIC
from kutna.core.words import cell
from kutna.validate.traps.evidence import (
    Search,
    Trap,
    as_measures,
    correlation,
    differs_between,
    is_category,
    is_named_like_an_id,
    numbered,
    ranks,
    words_of,
)

_BIRTH = re.compile(r"birth|\b(born|dob|yob|bday)\b|narozen|geburt")
# Dates that describe a row's subject, and not the moment at which the row was taken.
_ATTRIBUTE = re.compile(
    r"\b(sign|join|hire|regist|enrol|since|member|open|first|last|expir|due|built|build|model|manufact|found"
    r"|release|renovat|remod|vintage)"
)
_CLOCK = re.compile(r"\b(date|datetime|datum|timestamp|time|ts|period|year|yr|rok|jahr)\b")
_COUNTER = re.compile(
    r"(time ?)?(period|step|wave|round|cycle|epoch|day|week|month|quarter|year|time|t|období|měsíc|týden|monat|woche)"
    r"( (no|nr|num|number|index|idx|id))?"
)
# Text that sorts in time order, such as 2021-Q3, 2021W05 or FY2019.
_PERIOD = re.compile(r"(?i)(fy ?)?(19|20)\d\d([-/ _]?([qh]\d|[wmp]?\d\d))?")
_YEAR, _DAYS_A_YEAR = (1700, 2060), 365.25
# Whole numbers that spell a time, and how many of them make a year: 202103, 20210325, seconds and milliseconds.
_SPELLED = [(190_001, 210_012, 100), (19_000_101, 21_001_231, 10_000)]
_SINCE_1970 = [(9 * 10**8, 22 * 10**8, 31_557_600), (9 * 10**11, 22 * 10**11, 31_557_600_000)]
_FEWEST_ROWS = 30
_MOST_GAPS = 0.1
_YEARS_OF_A_GENERATION = 25
_BLOCKS = 8
# As z-scores. There are many more features than labels to show a drift by chance.
_LABEL_DRIFT, _FEATURE_DRIFT = 3.3, 4.0


@dataclass(frozen=True)
class _Clock:
    """A column that could tell the time. It is `certain` unless it holds numbers that might be something else."""

    name: str
    years: float
    certain: bool


def find_order(search: Search, names: list[str], group: str | None) -> Trap | None:
    """Of several columns, a sorted one is preferred, then a date, then one that is named like a time."""
    found = []
    for name in names if len(search.table) >= _FEWEST_ROWS else ():
        if (clock := _clock(search, name)) and _can_be_cut(search, name):
            direction = _direction(search, name, group)
            if direction or _is_time_though_unsorted(search, clock):
                is_date, named = search.table[name].dtype.is_temporal(), _CLOCK.search(_spaced(name))
                found.append(
                    ((not direction, not is_date, not named, -search.sample[name].n_unique()), name, direction)
                )
    if not found:
        return None
    _, name, direction = min(found, key=lambda each: each[0])
    return Trap("order", name, time_span(search, name, direction))


def time_span(search: Search, name: str, direction: int = 0) -> str:
    values = search.table[name]
    manner = {1: "are in time order", -1: "are in time order, newest first", 0: "follow one another in time"}[direction]
    return f"The rows {manner}: {name!r} runs from {_spell(values.min())} to {_spell(values.max())}."


def drifts(search: Search, name: str) -> bool:
    """Whether the label, or the way it depends on a feature, changes with this column."""
    if search.label is None:
        return False
    rows = search.sample.where(search.sample[name].is_not_null() & search.sample[search.label].is_not_null())
    if len(rows) < _FEWEST_ROWS:
        return False
    label = as_measures(rows[search.label])
    label -= label.mean(axis=0)
    features = [as_measures(rows[other]) for other in search.witnesses if other != name]
    measures = np.hstack([label, *((each - each.mean(axis=0)) * label[:, :1] for each in features)])
    times = ranks(numbered(rows[name]))
    # Long blocks show a trend, and short ones a level that wanders.
    cuts = [(2, label, _LABEL_DRIFT), (_BLOCKS, measures, _FEATURE_DRIFT), (len(rows) // 40, label, _FEATURE_DRIFT)]
    return any(differs_between((times * n).astype(np.intp), each).max() > z for n, each, z in cuts)


def is_birth(name: str) -> bool:
    return bool(_BIRTH.search(_spaced(name)))


def runs_with_time(search: Search, name: str, group: str) -> bool:
    """Whether the column tells the time of each row, though it was not made the order."""
    return find_order(search, [name], group) is not None


def _spell(value: object) -> str:
    return f"{value:.0f}" if isinstance(value, int | float) and float(value).is_integer() else cell(value)


def _spaced(name: str) -> str:
    return " ".join(words_of(name))


def _clock(search: Search, name: str) -> _Clock | None:
    values, type = search.sample[name], search.table.columns[name].type
    if values.null_count() > _MOST_GAPS * len(values) or is_birth(name):
        return None
    if type in ("date", "date_time"):
        return _Clock(name, float(np.ptp(numbered(values.drop_nulls()))) / _DAYS_A_YEAR, certain=True)
    if type in ("nominal", "ordinal") and values.dtype != pl.Boolean:
        is_period = all(_PERIOD.fullmatch(value) for value in values if value is not None)
        return _Clock(name, 0, certain=True) if is_period else None
    counter = _Clock(name, np.inf, certain=False) if type in NUMERIC and _COUNTER.fullmatch(_spaced(name)) else None
    named = bool(_CLOCK.search(_spaced(name)))
    if (numbers := search.whole(name)) is None or (is_named_like_an_id(name) and not named):
        return counter
    low, high = numbers.min(), numbers.max()
    if _YEAR[0] <= low and high <= _YEAR[1]:
        return _Clock(name, high - low, certain=False)
    for first, last, a_year in _SPELLED:
        if first <= low and high <= last and np.isin(numbers % a_year // (a_year // 100), range(1, 13)).all():
            return _Clock(name, (high - low) / a_year, certain=True)
    for first, last, a_year in _SINCE_1970:
        # Account numbers have ten digits too, but lie side by side or all over the range.
        if first <= low and high <= last and (named or 1 / _DAYS_A_YEAR < (high - low) / a_year < 15):
            return _Clock(name, (high - low) / a_year, certain=named)
    return counter


def _can_be_cut(search: Search, name: str) -> bool:
    """Whether there are earlier and later rows enough, and more than one class among each."""
    times = ranks(numbered(search.sample[name]))
    if np.unique(times, return_counts=True)[1].max() > 0.45 * len(times):
        return False
    if not (search.label and search.has_classes):
        return True
    classes, times = search.table[search.label], numbered(search.table[name])
    late = times >= np.nanquantile(times[:: len(times) // 4000 + 1], 0.75, method="lower")
    return all(classes.filter(part).drop_nulls().n_unique() > 1 for part in (late, ~late))


def _direction(search: Search, name: str, group: str | None) -> int:
    """1 if the file runs forward in time, as a whole or within each group; -1 if backward; otherwise 0."""
    times = numbered(search.sample[name].drop_nulls())
    trend = correlation(ranks(times), np.arange(len(times), dtype=float))
    if abs(trend) > 0.95:
        return int(np.sign(trend))
    head = search.table.take(np.arange(min(len(search.table), len(search.sample))))
    steps = np.sign(np.diff(numbered(head[name])))
    if group:
        steps = steps[(head[group].head(-1) == head[group].tail(-1)).fill_null(False).to_numpy()]
    elif not head[name].dtype.is_temporal():
        return 0  # Numbers that climb and start again may be the days of a month.
    steps = steps[np.abs(steps) == 1]
    return int(np.sign(steps.mean())) if len(steps) >= _FEWEST_ROWS and abs(steps.mean()) > 0.8 else 0


def _is_time_though_unsorted(search: Search, clock: _Clock) -> bool:
    name, values = clock.name, search.table[clock.name].drop_nulls()
    if _ATTRIBUTE.search(_spaced(name)) or _has_age(search, name):
        return False
    sizes = values.unique_counts().to_numpy()
    if sizes.min() == sizes.max() and (sizes[0] > 1 or _is_regular(values)):
        # A series or a panel has as many rows at each moment.
        return clock.years < np.inf or drifts(search, name)
    named = bool(_CLOCK.search(_spaced(name)))
    if clock.years > _YEARS_OF_A_GENERATION:
        is_period = _spaced(name) in ("period", "wave")
        return ((clock.certain and named) or is_period) and drifts(search, name)
    if not clock.certain and len(sizes) <= 2 * _YEARS_OF_A_GENERATION and sizes.max() > 3 * sizes.min():
        return False  # The years in which cars or houses were made are far from equally common.
    return (clock.certain and named) or drifts(search, name)


def _is_regular(values: pl.Series) -> bool:
    gaps: Floats = np.diff(np.sort(numbered(values)))
    return bool(np.mean(np.abs(gaps / (np.median(gaps) or 1) - 1) < 0.11) > 0.75)


def _has_age(search: Search, name: str) -> bool:
    """Whether another column counts the time since this one, as an age does since a birth."""
    times = ranks(numbered(search.sample[name]))
    others = (search.sample[other] for other in search.witnesses)
    return any(correlation(times, ranks(numbered(other))) < -0.97 for other in others if not is_category(other))

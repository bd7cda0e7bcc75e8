"""`cycles`: the periods and trends of columns in time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kutna.charts.lines import lines
from kutna.core.columns import NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE, as_floats
from kutna.core.operator import result_operator
from kutna.core.parallel import parallel_map
from kutna.core.result import Chart, Result
from kutna.core.settings import ColumnName
from kutna.core.table import Table, col
from kutna.core.words import count, listed, number, quoted
from kutna.stats.period import autocorrelations, centred, without_trend
from kutna.stats.rhythm import NEAR, ends, periods, trend, typical_range
from kutna.stats.series import Series, is_evenly_spaced
from kutna.stats.significance import Alpha

_DAYS = {"year": 365.25, "month": 365.25 / 12, "week": 7, "working day": 7 / 5, "day": 1}
_DAYS |= {"hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86_400}
# Uneven times are gathered into the shortest of these that gives a few rows each.
_BUCKETS = {"second": "1s", "minute": "1m", "hour": "1h", "day": "1d", "week": "1w", "month": "1mo"}
_ROWS_A_BUCKET = 2
_MOST_TOLD = 4


@dataclass(frozen=True)
class _Calendar:
    """A cycle that people know: its parts' number, format and preposition, and the title of their axis."""

    name: str
    days: float
    part: Callable[[pl.Series], pl.Series]
    format: str
    preposition: str
    axis: str


_CALENDARS = (
    _Calendar("daily", 1, lambda times: times.dt.hour(), "%H:00", "at", "Hour of the day"),
    _Calendar("weekly", 7, lambda times: times.dt.weekday(), "%A", "on", "Day of the week"),
    _Calendar("yearly", 365.25, lambda times: times.dt.month(), "%B", "in", "Month"),
)


@dataclass(frozen=True)
class _Pattern:
    """A cycle, or with no `period` a trend. `clarity` says in which column it shows best."""

    series: Series
    kind: str
    period: float | None
    clarity: float
    sentence: str
    chart: Callable[[], Chart] | None = None


@result_operator
def cycles(
    table: Table, columns: Columns | None = None, *, order: ColumnName | None = None, alpha: Alpha = 0.01
) -> Result:
    """Find the cycles and trends of numeric columns in time.

    The frame has a row for each that is found: its `column`, its `pattern` (`daily`, `weekly`, `yearly`, such as
    `every 11 years`, `rising` or `falling`), its `period` in steps, and a `finding` in the column's own units. The
    shortest period is sought as in `autocorrelation`, and each longer one in the means over the one before. Days, weeks
    and years also count if their later rounds follow the shape of the earlier ones. A trend is tested on the means of
    about 16 stretches, once cycles are taken out. It describes the past: a random drift can pass too.

    Dates that repeat are joined with the table's column of times of day, if it has one. Rows with the same time are
    averaged, and their number is a series too. Uneven times are gathered into hours, days or longer steps. Gaps keep
    their place. Weights are not used.

    Args:
        table: The rows.
        columns: The numeric columns. By default, all such features.
        order: The column that holds the times. By default the one with the role `order`, or else the rows are taken as
            they stand.
        alpha: The chance that is allowed of finding a cycle in mere noise, over all the columns, and of a trend.

    Examples:
        >>> week = kt.read(pl.DataFrame({"sales": [3, 4, 4, 5, 8, 9, 1] * 10}))
        >>> kt.cycles(week).frame.select("column", "period").rows()
        [('sales', 7.0)]
    """
    order = table.with_role("order") if order is None else table.find(order, (*USABLE, "text"))
    names = [name for name in table.pick(columns, NUMERIC) if name != order]
    steps, notes = _in_steps(table, names, order)
    names = [name for name in steps.columns if name != order and _varies(steps[name])]
    if not names:
        raise KutnaError("No numeric column varies over three times or more, so there is no pattern to find.")
    every = parallel_map(lambda name: _with_named_unit(Series.of(steps, name, order), steps, order), names)
    found = parallel_map(lambda series: list(_patterns(series, steps, order, alpha / len(names))), every)
    patterns = [pattern for own in found for pattern in own]

    kinds: dict[str, list[_Pattern]] = {}
    for pattern in sorted(patterns, key=lambda pattern: (pattern.period is None, -round(pattern.clarity, 9))):
        kinds.setdefault(pattern.kind, []).append(pattern)
    told = sorted(kinds.values(), key=lambda alike: (alike[0].period is None, -len(alike)))[:_MOST_TOLD]
    findings = [alike[0].sentence + _also(alike[1:]) for alike in told]
    schema = {"column": pl.String, "pattern": pl.String, "period": pl.Float64, "finding": pl.String}
    periodic = sum(pattern.period is not None for pattern in patterns)
    return Result(
        pl.DataFrame([(p.series.name, p.kind, p.period, p.sentence) for p in patterns], schema, orient="row"),
        metrics={"cycles": periodic, "trends": len(patterns) - periodic, "series": len(names)},
        findings=[*(findings or [f"There is no clear cycle or trend in {quoted(names, 4, 'or')}."]), *notes],
        charts=lambda: _charts(steps, order, [alike[0] for alike in told]),
    )


def _in_steps(table: Table, names: Sequence[str], order: str | None) -> tuple[Table, list[str]]:
    """The columns beside their times, in order. Where rows share a step, their means and their number."""
    values = [pl.Series(name, np.where(np.isfinite(own := as_floats(table[name])), own, np.nan)) for name in names]
    values = [each.fill_nan(None) for each in values]
    if order is None:
        return Table(pl.DataFrame(values)), []
    times, clocks = table[order], [name for name, kind in table.types.items() if kind == "time"]
    if times.dtype == pl.Date and len(clocks) == 1 and times.n_unique() < len(times):
        times = pl.select(pl.lit(times).dt.combine(pl.lit(table[clocks[0]]))).to_series()
    frame = pl.DataFrame([times, *values]).filter(times.is_not_null())
    times, unit = frame[order], None
    if times.dtype in (pl.Date, pl.Datetime) and not is_evenly_spaced(times):
        days = np.ptp(as_floats(times))
        unit = next((unit for unit in _BUCKETS if days / _DAYS[unit] * _ROWS_A_BUCKET <= len(times)), "month")
        unit = "day" if times.dtype == pl.Date and _DAYS[unit] < 1 else unit
        frame = frame.with_columns(times.dt.truncate(_BUCKETS[unit]))
    notes = []
    if frame[order].n_unique() < len(frame):
        rows = table.free_name(f"rows per {unit or order}")
        frame = frame.group_by(col(order), maintain_order=True).agg(pl.all().mean(), pl.len().alias(rows))
        notes.append(f"Rows were averaged for each {unit or f'value of {order!r}'}.")
        if unit:  # The first and last steps are only partly covered.
            frame = frame.sort(col(order))[1:-1]
    is_ordered = times.dtype.is_numeric() or times.dtype.is_temporal()
    return Table(frame.sort(col(order)) if is_ordered else frame), notes


def _with_named_unit(series: Series, steps: Table, order: str | None) -> Series:
    """A column called `year` or `week` that counts in ones, or holds names, says what a step is."""
    if order is None or series.unit != "step" or (unit := order.strip().lower()) not in _DAYS:
        return series
    times = steps[order]
    return replace(series, unit=unit) if not times.dtype.is_numeric() or times.diff().min() == 1 else series


def _varies(values: pl.Series) -> bool:
    return values.count() >= 3 and values.min() != values.max()


def _patterns(series: Series, steps: Table, order: str | None, alpha: float) -> Iterator[_Pattern]:
    name, step = series.name, series.size * _DAYS.get(series.unit, np.nan)
    whole = (calendar.days / step for calendar in _CALENDARS)
    lengths = periods(series.values, alpha, [round(n) for n in whole if n > 2 and abs(n - round(n)) < 1e-3 * n])
    if lengths:
        deviations = centred(series.values)
        r = autocorrelations(deviations if (rest := without_trend(deviations)) is None else rest)
    for length in lengths:
        known = next((calendar for calendar in _CALENDARS if abs(length * step / calendar.days - 1) < NEAR), None)
        if known and order and steps[order].dtype in (pl.Date, pl.Datetime):
            yield _calendar_cycle(series, length, known, steps[order], steps[name])
        else:
            clarity, span = float(r[min(round(length), len(r) - 1)]), _span(series, length)
            low, high = map(number, typical_range(series.values, length))
            sentence = f"{name!r} rises and falls about every {span}, from {low} to {high} in a typical cycle."
            yield _Pattern(series, f"every {span}", length, clarity, sentence)
    if direction := trend(series.values, lengths, alpha):
        (length, first), (_, last) = ends(series.values, lengths)
        if (last - first) * direction > 0:
            digits = 3 + max(0, int(np.log10(max(abs(first), abs(last)) / abs(last - first))))
            span = _span(series, length).removeprefix("1 ")
            sentence = (
                f"{name!r} {'rises' if direction > 0 else 'falls'} over time: its mean is {number(first, digits)} in "
                f"the first {span}, and {number(last, digits)} in the last."
            )
            clarity = abs(last - first) / float(np.nanstd(series.values))
            yield _Pattern(series, "rising" if direction > 0 else "falling", None, clarity, sentence)


def _calendar_cycle(
    series: Series, length: float, calendar: _Calendar, times: pl.Series, values: pl.Series
) -> _Pattern:
    rows = pl.DataFrame({"part": calendar.part(times), "time": times, "value": values}).drop_nulls()
    parts = rows.group_by("part").agg(pl.col("time").first(), pl.col("value").mean()).sort("part")
    names, means = parts["time"].dt.strftime(calendar.format).to_list(), parts["value"].to_numpy()
    high, low = (
        f"{calendar.preposition} {names[at]} ({number(float(means[at]))})" for at in (means.argmax(), means.argmin())
    )
    title, ticks = f"{series.name} has a {calendar.name} cycle", {"type": "category", "dtick": 1 + len(names) // 13}
    return _Pattern(
        series,
        calendar.name,
        length,
        float(means.std() / np.nanstd(series.values) * len(rows) / len(times)),
        f"{series.name!r} has a {calendar.name} cycle: on average it is highest {high} and lowest {low}.",
        lambda: lines(title, {series.name: (names, means)}, calendar.axis, f"Mean of {series.name}", x_options=ticks),
    )


def _span(series: Series, steps: float) -> str:
    """In the longest everyday unit that it holds twice, as in `11 years`."""
    unit, length = series.unit, steps * series.size
    if unit in _DAYS and unit != "working day":
        days = length * _DAYS[unit]
        longer = [each for each in ("year", "day", "hour", "minute") if _DAYS[each] > _DAYS[unit]]
        unit = next((each for each in longer if days >= 2 * _DAYS[each]), unit)
        length = days / _DAYS[unit]
    return count(round(length, 1 if length < 10 else 0), unit)


def _also(others: Sequence[_Pattern]) -> str:
    if not others:
        return ""
    names = quoted((pattern.series.name for pattern in others), 3)
    return f" {names} also {'have' if others[1:] else 'has'} such a {'cycle' if others[0].period else 'trend'}."


def _charts(steps: Table, order: str | None, told: Sequence[_Pattern]) -> list[Chart]:
    """The course of each column whose pattern needs it, and the shape of each calendar cycle."""
    charts = []
    for name in dict.fromkeys(pattern.series.name for pattern in told if pattern.chart is None):
        kinds = [pattern.kind for pattern in told if pattern.series.name == name and pattern.chart is None]
        verbs = ({"rising": "rises", "falling": "falls"}.get(kind, f"repeats about {kind}") for kind in kinds)
        times = np.arange(1, len(steps) + 1) if order is None else steps[order].to_numpy()
        course = {name: (times, as_floats(steps[name]))}
        charts.append(lines(f"{name} {listed(verbs)}", course, order or "Row", name))
    return [*charts, *(pattern.chart() for pattern in told if pattern.chart)]

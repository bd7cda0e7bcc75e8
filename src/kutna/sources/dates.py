"""Dates and times as people write them."""

import re

import polars as pl

from kutna.core.columns import within_calendar
from kutna.sources.cells import Parsed, by_distinct

# English, Czech and German, with the Czech forms that follow a day.
_MONTH_NAMES = (
    "january jan leden ledna januar jänner",
    "february feb únor února februar",
    "march mar březen března märz mär mrz",
    "april apr duben dubna",
    "may květen května mai",
    "june jun červen června juni",
    "july jul červenec července juli",
    "august aug srpen srpna",
    "september sep sept září",
    "october oct říjen října oktober okt",
    "november nov listopad listopadu",
    "december dec prosinec prosince dezember dez",
)
_MONTHS = {name: str(month) for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_NAME = f"(?:{'|'.join(_MONTHS)})"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_ORDINAL = r"(?:st|nd|rd|th)?"
_CLOCK = (
    r"(?P<hour>[0-9]{1,2})[:.](?P<minute>[0-5][0-9])(?:[:.](?P<second>[0-5][0-9])(?:[.,](?P<fraction>[0-9]{1,9}))?)?"
    r"\s?(?P<half>[ap]\.?m\.?)?"
)
_ZONE = r"(?: ?(?P<zone>z|utc|gmt|(?:utc|gmt)?[+-][0-9]{2}(?::?[0-9]{2})?))?"
_DAY = (
    r"(?P<y1>[0-9]{4})[-/.] ?(?P<m1>[0-9]{1,2})[-/.] ?(?P<d1>[0-9]{1,2})"
    r"|(?P<a>[0-9]{1,2})[-/.] ?(?P<b>[0-9]{1,2})[-/.] ?(?P<y2>[0-9]{4}|[0-9]{2})"
    rf"|(?P<d3>[0-9]{{1,2}}){_ORDINAL}\.?[-/ ]?(?P<m3>{_NAME})\.?,?[-/ ]?(?P<y3>[0-9]{{4}}|[0-9]{{2}})"
    rf"|(?P<m4>{_NAME})\.?[-/ ](?P<d4>[0-9]{{1,2}}){_ORDINAL},?[-/ ](?P<y4>[0-9]{{4}})"
    r"|(?P<y5>[12][0-9]{3})[-/](?P<m5>0[1-9]|1[0-2])"
    r"|(?P<m6>0?[1-9]|1[0-2])/(?P<y6>(?:19|20)[0-9]{2})"
    rf"|(?P<m7>{_NAME})\.?[- ](?P<y7>[0-9]{{4}})"
)
_MOMENT = rf"(?i)^{_WEEKDAY}(?:{_DAY})(?:(?:t|,? +){_CLOCK}{_ZONE})?$"
_TIME = rf"(?i)^{_CLOCK}$"
# One cell that is a date or a time, for Python's `re`.
MOMENT, TIME = re.compile(_MOMENT), re.compile(_TIME)
# The forms that programs write, which Polars reads many times faster.
_STANDARD_FORMS = {
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}": "%Y-%m-%d",
    r"[0-9-]{10} [0-9:]{8}": "%Y-%m-%d %H:%M:%S",
    r"[0-9-]{10}T[0-9:]{8}": "%Y-%m-%dT%H:%M:%S",
    r"[0-9-]{10} [0-9:]{8}\.[0-9]+": "%Y-%m-%d %H:%M:%S%.f",
    r"[0-9-]{10}T[0-9:]{8}\.[0-9]+": "%Y-%m-%dT%H:%M:%S%.f",
}
# A year of two digits below this one is in the 2000s, as in POSIX.
_CENTURY_TURNS = 69
_SPREADSHEET_EPOCH_DAYS = 25_569
_MICROSECONDS_IN_A_DAY = 86_400_000_000


def parse_moments(text: pl.Series, day_first: bool | None = None, firm: bool = False) -> Parsed:
    """Dates, or date-times if any cell has a time. `day_first` settles a column that could be read both ways.

    With `firm`, it holds even if most cells fit only the other order. Times with a zone are moved to UTC.
    """
    if (standard := _standard(text)) is not None:
        return Parsed(standard)
    distinct = text.unique().drop_nulls()
    parts = distinct.str.extract_groups(_MOMENT).struct.unnest()
    days = parts.select(day_first=_day("a", "b"), month_first=_day("b", "a"))
    fitting = {order: days[name].count() for order, name in ((True, "day_first"), (False, "month_first"))}
    tied = fitting[True] == fitting[False]
    order = (
        fitting[True] > fitting[False]
        if not (tied or firm)
        else _likely_order(parts)
        if day_first is None
        else day_first
    )
    values = days["day_first" if order else "month_first"]
    if parts["hour"].count():
        since_midnight = parts.select(_clock().fill_null(0) - _zone_offset()).to_series()
        values = values.cast(pl.Datetime("us")) + since_midnight.cast(pl.Duration("us"))
        values = values.zip_with(parts["hour"].cast(pl.Int8).fill_null(0) <= 24, values.clear(len(values)))
        values = values.dt.replace_time_zone("UTC") if parts["zone"].count() else values
    matters = not days["day_first"].equals(days["month_first"])
    spelled_out = text.replace_strict(distinct, within_calendar(values), default=None, return_dtype=values.dtype)
    return Parsed(spelled_out, order if matters else None, ambiguous=tied and matters)


def parse_times(text: pl.Series) -> Parsed:
    def times(cells: pl.Series) -> pl.Series:
        clock = pl.when(_clock() <= _MICROSECONDS_IN_A_DAY).then(_clock() % _MICROSECONDS_IN_A_DAY * 1000).cast(pl.Time)
        return cells.str.extract_groups(_TIME).struct.unnest().select(clock.alias(text.name)).to_series()

    return Parsed(by_distinct(text, times))


def only_resemble_dates(text: pl.Series) -> bool:
    """Whether the cells are seasons such as 2010-11, or section and version numbers such as 1.2.10."""
    if text.str.contains(r"^(?:[0-9]\.[0-9]{1,2}|[0-9]{2}\.[0-9])\.[0-9]{2}$").any():
        return text.str.contains(r"^[0-9]{1,2}\.[0-9]{1,2}\.[0-9]$").any() or text.str.contains(r"\.0\.").any()
    if not text.str.contains(r"^[0-9]{4}[-/][0-9]{2}$").all():
        return False
    start, end = text.str.head(4).cast(pl.Int32), text.str.tail(2).cast(pl.Int32)
    return ((start + 1) % 100 == end).all()


def moments_from_numbers(numbers: pl.Series) -> pl.Series:
    """Years, digits such as 20210425, a spreadsheet's day numbers, or seconds or milliseconds since 1970."""
    value = pl.first().cast(pl.Float64)
    digits = pl.when(value % 1 == 0).then(value.cast(pl.Int64, strict=False).cast(pl.String))
    written = pl.when(value < 3000).then(digits + "0101").otherwise(digits).str.to_date("%Y%m%d", strict=False)
    milliseconds = (
        pl.when(value.is_between(3000, 100_000))
        .then((value - _SPREADSHEET_EPOCH_DAYS) * (_MICROSECONDS_IN_A_DAY / 1000))
        .when(value.is_between(1e8, 1e11))
        .then(value * 1000)
        .when(value.is_between(1e11, 1e14))
        .then(value)
    )
    counted = (milliseconds.round().cast(pl.Int64) * 1000).cast(pl.Datetime("us"))
    is_written = value.is_between(1000, 2999) | value.is_between(1e7, 3e7)
    moments = pl.when(is_written).then(written.cast(pl.Datetime("us"))).otherwise(counted)
    return numbers.to_frame().select(moments.alias(numbers.name)).to_series()


def _standard(text: pl.Series) -> pl.Series | None:
    first = text.head(50).drop_nulls().first() or ""
    form = next((form for shape, form in _STANDARD_FORMS.items() if re.fullmatch(shape, str(first))), None)
    if form is None:
        return None
    storage = pl.Datetime("us") if "%H" in form else pl.Date()
    values = within_calendar(text.str.strptime(storage, form, strict=False))
    # Polars would take 21-04-25 for a day in the year 21.
    whole = values.null_count() == text.null_count() and values.min().year >= 100  # type: ignore[union-attr]
    return values if whole else None


def _day(day: str, month: str) -> pl.Expr:
    """The date, with these two groups as the day and the month of a form like 3/4/2021."""
    year = pl.coalesce(f"y{form}" for form in range(1, 8))
    century = pl.when(year.cast(pl.Int32) < _CENTURY_TURNS).then(pl.lit("20")).otherwise(pl.lit("19"))
    named = pl.coalesce("m3", "m4", "m7").str.to_lowercase().replace(_MONTHS)
    written = pl.concat_str(
        pl.when(year.str.len_bytes() == 2).then(century + year).otherwise(year),
        pl.coalesce("m1", month, "m5", "m6", named).str.zfill(2),
        pl.coalesce("d1", day, "d3", "d4", pl.lit("1")).str.zfill(2),
        separator="-",
    )
    return written.str.to_date("%Y-%m-%d", strict=False, cache=False)


def _likely_order(parts: pl.DataFrame) -> bool:
    """Day first, but for American clocks, and for 1/1, 2/1, 3/1 over several years, which are months."""
    monthly = (parts["b"].cast(pl.Int8) == 1).all() and parts["y2"].drop_nulls().n_unique() > 1
    return not (monthly or parts["half"].count())


def _clock() -> pl.Expr:
    """Microseconds since midnight."""
    hour, half = pl.col("hour").cast(pl.Int64), pl.col("half").str.head(1).str.to_lowercase()
    hour = pl.when(half.is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    seconds = (hour * 60 + pl.col("minute").cast(pl.Int64)) * 60 + pl.col("second").cast(pl.Int64).fill_null(0)
    return seconds * 1_000_000 + pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)


def _zone_offset() -> pl.Expr:
    """Microseconds east of UTC."""
    digits = pl.col("zone").str.replace_all("[^0-9]", "").str.pad_end(4, "0").cast(pl.Int64)
    sign = 1 - 2 * pl.col("zone").str.contains("-", literal=True).cast(pl.Int64)
    return (sign * (digits // 100 * 60 + digits % 100) * 60_000_000).fill_null(0)

"""Guessing one column's type from all of its cells."""

import re
from dataclasses import dataclass, replace

import polars as pl

from kutna.core.columns import ColumnType, type_of
from kutna.sources.cells import DecimalMark, Parsed, spread
from kutna.sources.convert import misfits
from kutna.sources.dates import moments_from_numbers, only_resemble_dates, parse_moments, parse_times
from kutna.sources.layout import kind_of
from kutna.sources.numerals import are_codes, parse_numbers, plain_numbers
from kutna.sources.spellings import USUAL_MISSING, without

DATE_NAME = re.compile(r"(?i)dat(?:e|um)(?![a-z])|(?<![a-z])(?:day|den|tag|timestamp)(?![a-z])")
# Up to this many distinct numbers can be the names of categories.
MOST_NUMBERED_CATEGORIES = 10
_STRAY_SHARE = 0.05


@dataclass(frozen=True)
class Guess:
    """`parsed` is the best reading of `cells` as values. Unless it is `accepted`, the column stays as written."""

    cells: pl.Series
    parsed: Parsed | None = None
    accepted: bool = False
    codes: bool = False

    @property
    def type(self) -> ColumnType:
        return type_of(self.parsed.values.dtype) if self.parsed and self.accepted else "nominal"


def guess_plain(text: pl.Series, decimal: DecimalMark | None, point_first: bool) -> Guess | None:
    """The quick way, for a column of bare numbers."""
    parsed = plain_numbers(text, decimal, point_first) if text.count() else None
    if parsed is None or are_codes(text, parsed.values):
        return None
    return Guess(text, _as_dates_if_named_so(parsed), accepted=True)


def guess_type(text: pl.Series, decimal: DecimalMark | None, day_first: bool | None, point_first: bool) -> Guess:
    """`text` has no outer spaces. A sample only picks what to try; every cell has a say in the outcome."""
    kinds = [kind_of(cell) for cell in spread(text)]
    if 4 * kinds.count("word") > 3 * len(kinds):
        return Guess(text)
    cells = without(text, USUAL_MISSING)
    if not cells.count():
        return Guess(cells)
    kinds = [kind_of(cell) for cell in spread(cells)]
    if kinds.count("number") >= kinds.count("moment"):
        parsed = parse_numbers(cells, decimal, point_first)
        if are_codes(cells, parsed.values):
            return Guess(cells, codes=True)
        accepted = len(parsed.units) <= 1 and parsed.values.is_finite().any() and _has_only_strays(cells, parsed.values)
        return Guess(cells, _as_dates_if_named_so(parsed) if accepted else parsed, accepted)
    if only_resemble_dates(cells.drop_nulls()):
        return Guess(cells, codes=True)
    parsed = parse_moments(cells, day_first)
    if parsed.values.count() < cells.count() and (times := parse_times(cells)).values.count() > parsed.values.count():
        parsed = times
    return Guess(cells, parsed, _has_only_strays(cells, parsed.values))


def _has_only_strays(cells: pl.Series, values: pl.Series) -> bool:
    """Whether the cells that do not fit are slips or remarks, rather than a sign of codes or categories."""
    strays = cells.gather(misfits(cells, values))
    if strays.is_empty():
        return True
    fitting, distinct, kinds = values.count(), values.drop_nulls().n_unique(), strays.unique()
    if len(strays) == 1:
        return fitting >= 3
    if distinct <= MOST_NUMBERED_CATEGORIES and fitting > 2 * distinct and values.dtype.is_numeric():
        return False
    if values.dtype.is_integer() and kinds.str.contains(r"^[\w/-]*\d[\w/-]*$").sum() > 1:
        return False
    remarks = len(kinds) <= 3 and not kinds.str.contains(r"\d").any() and distinct > MOST_NUMBERED_CATEGORIES
    return len(strays) <= (fitting if remarks else _STRAY_SHARE * cells.count())


def _as_dates_if_named_so(parsed: Parsed) -> Parsed:
    """Numbers such as 20210425 in a column that is called a date."""
    numbers = parsed.values
    if (
        numbers.dtype.is_integer()
        and DATE_NAME.search(numbers.name)
        and numbers.is_between(18_000_101, 22_001_231).all()
    ):
        dates = moments_from_numbers(numbers).dt.date()
        if dates.null_count() == numbers.null_count():
            return replace(parsed, values=dates)
    return parsed

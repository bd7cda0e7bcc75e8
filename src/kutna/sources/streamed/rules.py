"""How every chunk's cells become the values that the digest's columns have."""

from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from kutna.core.columns import NUMERIC, TEMPORAL, ColumnType, levels_of
from kutna.core.errors import KutnaError
from kutna.sources.cells import AskedType, Cells, Parsed, WantedType, by_distinct
from kutna.sources.convert import as_text, misfits, parse, require_fit
from kutna.sources.dates import parse_moments
from kutna.sources.numerals import parse_numbers, plain_numbers
from kutna.sources.spellings import MOST_CATEGORIES, USUAL_MISSING, merge_spellings, without
from kutna.sources.typed_columns import Typed, trimmed, without_declared


@dataclass(frozen=True)
class Rule:
    """One column's way from a chunk's cells. It guesses nothing, so all chunks agree."""

    type: ColumnType
    dtype: pl.DataType
    # For text that is tidied first: the spellings of missing.
    missing: frozenset[str] | None
    declared: list[str]
    # What the cells are parsed as, even where they then stay as written, and with which decimal mark or day order.
    parsed_as: ColumnType | None
    habit: Any
    keeps_parsed: bool
    # The type that the user gave, which every cell must fit.
    given: WantedType | None
    respelled: dict[str, str] = field(default_factory=dict)

    def run(self, written: pl.Series, cells: Cells, audit: bool = False) -> Typed:
        """With `audit`, it also parses a column that stays as written, to count what would have fitted."""
        if written.dtype == self.dtype != pl.String and not self.declared:
            return Typed(written, written, self.type)
        point_first = written.name in cells.with_numbers
        values = self._plain(written, point_first)
        text, parsed = (self._tidy(written), None) if values is None else (values, Parsed(values))
        strays = pl.Series(dtype=pl.UInt32)
        if self.parsed_as and (self.keeps_parsed or audit):
            usable = without(text.str.strip_chars(), USUAL_MISSING) if text.dtype == pl.String else text
            parsed = self._parsed(usable, point_first)
            strays = misfits(usable, parsed.values)
            if self.given and self.keeps_parsed:
                require_fit(usable, parsed.values, self.given, cells.place)
        values = without_declared(parsed.values, self.declared) if parsed and self.keeps_parsed else text
        return Typed(written, self._stored(values, cells), self.type, parsed, strays)

    def _plain(self, written: pl.Series, point_first: bool) -> pl.Series | None:
        """Bare numbers need no tidying."""
        if self.type not in NUMERIC or written.dtype != pl.String or self.declared or not written.count():
            return None
        plain = plain_numbers(written, self.habit, point_first)
        return (
            plain.values if plain and plain.habit in (None, self.habit) and plain.values.dtype == self.dtype else None
        )

    def _tidy(self, written: pl.Series) -> pl.Series:
        if (missing := self.missing) is None or written.dtype != pl.String:
            return without_declared(written, self.declared)
        return by_distinct(written, lambda cells: without(trimmed(cells), missing)).alias(written.name)

    def _parsed(self, text: pl.Series, point_first: bool) -> Parsed:
        assert self.parsed_as is not None
        is_number = self.parsed_as in NUMERIC
        decimal, day_first = (self.habit, None) if is_number else (None, self.habit)
        parsed = parse(text, self.parsed_as, decimal, day_first, point_first)
        if None in (self.habit, parsed.habit) or parsed.habit == self.habit:
            return parsed
        # Most of this chunk is written the other way, but the column as a whole decides.
        firm = (
            parse_numbers(text, self.habit, point_first, True) if is_number else parse_moments(text, self.habit, True)
        )
        return parse(firm.values, self.parsed_as)

    def _stored(self, values: pl.Series, cells: Cells) -> pl.Series:
        if self.type in (*NUMERIC, *TEMPORAL) or values.dtype == self.dtype != pl.String:
            return values.cast(self.dtype)
        if self.dtype == pl.Boolean:
            return values == "true"
        text = as_text(values).replace(self.respelled) if self.respelled else as_text(values)
        if self.dtype == pl.String:
            return text
        wanted = list(self.dtype.categories) if isinstance(self.dtype, pl.Enum) else self.type
        stored = parse(text, wanted).values
        require_fit(text, stored, wanted, cells.place)
        return stored


def settle(
    column: Typed, cells: Cells, asked: AskedType | None, declared: list[str], tally: pl.DataFrame | None
) -> tuple[Rule, Typed]:
    """The rule for a column of the digest. The `tally` of the whole column chooses its spellings and its levels."""
    given = column.type if asked == "numeric" else asked
    is_text = column.written.dtype == pl.String and not cells.typed and column.name not in cells.verbatim
    values = column.parsed.values if column.parsed else None
    is_parsed = column.type in (*NUMERIC, *TEMPORAL)
    parsed_as: ColumnType | None = column.type if is_parsed else None
    if not is_parsed and values is not None and (values.dtype.is_numeric() or values.dtype.is_temporal()):
        parsed_as = "real" if values.dtype.is_numeric() else "time" if values.dtype == pl.Time else "date_time"
        # A label's classes are spelled as the whole numbers that they were read as.
        if values.dtype.is_integer() and (as_text(values).eq_missing(column.values) | column.values.is_null()).all():
            parsed_as, is_parsed = "integer", True
    missing = frozenset(["", *declared, *(() if is_parsed else trimmed(column.gaps()))]) if is_text else None
    habit = column.parsed.habit if column.parsed else None
    rule = Rule(column.type, column.values.dtype, missing, declared, parsed_as, habit, is_parsed, given)

    needs_levels = given == "ordinal" and not isinstance(column.written.dtype, pl.Enum)
    if needs_levels and tally is None:
        raise KutnaError(f"Column {column.name!r} has over {MOST_CATEGORIES:,} values, too many for an ordinal one.")
    if tally is None or not (column.spellings or needs_levels):
        return rule, column
    as_written = replace(rule, type="nominal", dtype=pl.String(), given=None)
    every = as_written.run(tally["value"].alias(column.name), cells).values
    if column.spellings or is_text:
        counts = tally.with_columns(value=every).drop_nulls().group_by("value").sum()
        spellings = merge_spellings(as_written.run(column.written, cells).values, dict(counts.iter_rows()))
        rule, column = (
            replace(rule, respelled=spellings.respelled),
            replace(column, spellings=column.spellings and spellings),
        )
    if needs_levels:
        rule = replace(rule, dtype=pl.Enum(levels_of(every.replace(rule.respelled))))
    return rule, column

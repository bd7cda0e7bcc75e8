"""Typing every column of a source, with one decimal mark and one day order for those that could go either way."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from kutna.core.columns import NUMERIC, TEMPORAL, ColumnType, Role, find_column, loose_match, type_of
from kutna.core.parallel import map_columns
from kutna.core.settings import as_level
from kutna.core.table import Table
from kutna.core.vectors import with_indices
from kutna.sources.cells import AskedType, Cells, DecimalMark, Notes, Options, Parsed, WantedType, by_distinct
from kutna.sources.column_types import MOST_NUMBERED_CATEGORIES, guess_plain, guess_type
from kutna.sources.convert import as_text, misfits, parse, require_fit
from kutna.sources.numerals import parse_numbers
from kutna.sources.spellings import (
    ALWAYS_MISSING,
    USUAL_MISSING,
    Spellings,
    as_booleans,
    is_free_text,
    merge_spellings,
    without,
)

# A guess that names more columns than this is left out of a saved process. It is made again in the same way.
_MOST_RECORDED = 30


@dataclass(frozen=True)
class Typed:
    """One finished column, with what was noticed on the way."""

    written: pl.Series
    values: pl.Series
    type: ColumnType
    # The reading as numbers or dates, even if it was turned down, and the rows that did not fit it.
    parsed: Parsed | None = None
    strays: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.UInt32))
    codes: bool = False
    spellings: Spellings | None = None

    @property
    def name(self) -> str:
        return self.written.name

    @property
    def setting(self) -> str:
        """The setting that settles this column if it is ambiguous."""
        return "decimal" if self.type in NUMERIC else "day_first"

    @property
    def habit(self) -> Any:
        return self.parsed.habit if self.parsed and self.type in (*NUMERIC, *TEMPORAL) else None

    @property
    def ambiguous(self) -> bool:
        return self.habit is not None and self.parsed is not None and self.parsed.ambiguous

    @property
    def has_na(self) -> bool:
        return self.values.dtype == pl.String and (self.values == "NA").any()

    def gaps(self) -> pl.Series:
        """The cells that held something and are now missing, without outer spaces."""
        rows = misfits(self.written, self.values)
        if rows.is_empty():
            return pl.Series(dtype=pl.String)
        text = as_text(self.written.gather(rows)).str.strip_chars()
        return text.filter(text != "")


def type_columns(cells: Cells, options: Options, notes: Notes) -> list[Typed]:
    names = cells.frame.columns
    wanted = wanted_types(cells, options)
    roles = {**cells.roles, **{find_column(name, names): role for name, role in options.roles.items()}}
    label = find_column(options.label, names) if options.label else None
    label = label or next((name for name in reversed(roles) if roles[name] == "label"), None)
    declared = declared_missing(options, names, notes)

    def typed(column: pl.Series, settings: Options) -> Typed:
        merging = settings.merge_spellings and roles.get(column.name) != "id"
        gaps = declared.get(column.name, [])
        done = _typed(column, wanted.get(column.name), gaps, cells, replace(settings, merge_spellings=merging))
        return _as_classes(done, cells) if column.name == label and column.name not in wanted else done

    # The longest texts take longest, so they go first and no thread is left waiting at the end.
    queue = sorted(cells.frame, key=lambda column: -column.estimated_size() * (column.dtype == pl.String))
    by_name = {
        each.name: each for each in map_columns(lambda column: typed(column, options), queue, cells.frame.height)
    }
    columns = [by_name[name] for name in names]
    if cells.typed:
        return columns
    settled = replace(options, **_habits(columns, cells, options, notes))
    columns = [
        typed(column.written, settled)
        if column.ambiguous and column.habit != getattr(settled, column.setting)
        else column
        for column in columns
    ]
    if options.missing != []:
        columns = _with_na_missing(columns)
    _record(columns, wanted, options, notes)
    return columns


def wanted_types(cells: Cells, options: Options) -> dict[str, AskedType]:
    return {**cells.types, **{find_column(name, cells.frame.columns): to for name, to in options.types.items()}}


def as_table(columns: list[Typed]) -> Table:
    frame = pl.DataFrame([column.values.alias(column.name) for column in columns])
    return with_indices(Table(frame, {column.name: column.type for column in columns}))


def with_given_roles(table: Table, cells: Cells, options: Options) -> Table:
    named: dict[str, Role] = {options.label: "label"} if options.label else {}
    for given in (cells.roles, options.roles, named):
        table = table.with_roles(given) if given else table
    return table


def _typed(column: pl.Series, to: AskedType | None, gaps: list[str], cells: Cells, options: Options) -> Typed:
    if to == "numeric":
        real, guessed = _typed(column, "real", gaps, cells, options), _typed(column, None, gaps, cells, options)
        return guessed if guessed.type == "integer" and guessed.values.count() == real.values.count() else real
    if column.dtype == pl.String and not cells.typed and column.name not in cells.verbatim:
        done = _from_text(column, to, gaps, cells, options)
        if to is None and done.values.dtype == pl.String:
            done = replace(done, values=as_booleans(done.values))
    elif column.name in cells.reals and to is None:
        done = Typed(column, column, "real", Parsed(column, cells.reals[column.name]))
    else:
        values = without_declared(column, gaps)
        if to is not None and values.dtype == pl.String and to in (*NUMERIC, *TEMPORAL):
            values = without(values.str.strip_chars(), USUAL_MISSING)
        done = (
            Typed(column, values, type_of(values.dtype)) if to is None else _given(column, values, to, cells, options)
        )
    if done.values.dtype.is_numeric() and gaps:
        done = replace(done, values=without_declared(done.values, gaps))
    if done.values.dtype != pl.String:
        return done
    if to == "text" or (to is None and is_free_text(done.values)):
        return replace(done, type="text")
    if not options.merge_spellings or (cells.typed and column.name in cells.types):
        return done
    spellings = merge_spellings(done.values)
    return replace(done, values=spellings.values, spellings=spellings)


def _from_text(column: pl.Series, to: WantedType | None, gaps: list[str], cells: Cells, options: Options) -> Typed:
    point_first = column.name in cells.with_numbers
    guess = guess_plain(column, options.decimal, point_first) if to is None and not gaps else None
    text = column
    if guess is None:
        listed = {as_level(level) for level in to} if isinstance(to, list) else set()
        missing = {"", *gaps} if options.missing == [] else ALWAYS_MISSING - listed | set(gaps)
        text = by_distinct(column, lambda cells: without(trimmed(cells), missing))
        if to is not None and (to in (*NUMERIC, *TEMPORAL) or listed):
            return _given(column, without(text, USUAL_MISSING - listed), to, cells, options)
        guess = guess_type(text, options.decimal, options.day_first, point_first)
    strays = misfits(guess.cells, guess.parsed.values) if guess.parsed else pl.Series(dtype=pl.UInt32)
    if to is None and guess.parsed and guess.accepted:
        return Typed(column, guess.parsed.values, guess.type, guess.parsed, strays)
    # Among numbers that stand for categories, NA and a dash are still missing.
    numbered = guess.codes or (guess.accepted and strays.is_empty()) or (to is None and not guess.cells.count())
    values = guess.cells if numbered and options.missing != [] else text
    if to is None:
        return Typed(column, values, "nominal", guess.parsed, strays, guess.codes)
    return _given(column, merge_spellings(values).values if to == "ordinal" else values, to, cells, options)


def trimmed(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.strip_chars_end("\0").str.replace_all("\xa0", " ", literal=True).str.normalize()


def _given(column: pl.Series, values: pl.Series, to: WantedType, cells: Cells, options: Options) -> Typed:
    parsed = parse(values, to, options.decimal, options.day_first, column.name in cells.with_numbers)
    require_fit(values, parsed.values, to, cells.place)
    return Typed(column, parsed.values, to if isinstance(to, str) else "ordinal", parsed)


def without_declared(values: pl.Series, gaps: list[str]) -> pl.Series:
    """Null for the values that the user calls missing. Numbers match by value, so -200 also finds -200.0."""
    if not gaps or values.dtype.is_nested():
        return values
    if values.dtype.is_numeric():
        numbers = parse_numbers(pl.Series(gaps, dtype=pl.String)).values.cast(pl.Float64)
        found = values.cast(pl.Float64).is_in(numbers.drop_nulls().implode())
    else:
        found = as_text(values).is_in(gaps)
    return values.to_frame().select(pl.when(~found).then(pl.first()).alias(values.name)).to_series()


def declared_missing(options: Options, names: list[str], notes: Notes) -> dict[str, list[str]]:
    if options.missing is None:
        return {}
    given = options.missing if isinstance(options.missing, dict) else dict.fromkeys(names, options.missing)
    known, declared = set(names), {}
    for name, spellings in given.items():
        if (found := loose_match(name, known)) is None:
            notes.say(f"The setting missing names a column {name!r}, which this table does not have.")
        else:
            declared[found] = [
                as_level(one).strip() for one in (spellings if isinstance(spellings, list) else [spellings])
            ]
    return declared


def _as_classes(label: Typed, cells: Cells) -> Typed:
    """A label of a few whole numbers names classes. So does one that a program wrote as 0.0 and 1.0."""
    values = label.values
    if not values.dtype.is_numeric() or values.head(100).n_unique() > MOST_NUMBERED_CATEGORIES + 1:
        return label
    classes = values.drop_nulls().unique()
    if len(classes) > MOST_NUMBERED_CATEGORIES:
        return label
    if values.dtype.is_integer():
        return replace(label, values=as_text(values), type="nominal")
    if label.written.dtype == pl.String and (classes % 1 == 0).all() and values.count() >= 5 * len(classes):
        text = label.written.str.strip_chars().set(values.is_null(), None)
        if text.drop_nulls().n_unique() == len(classes):
            return replace(label, values=text, type="nominal")
    return label


def _habits(columns: list[Typed], cells: Cells, options: Options, notes: Notes) -> dict[str, Any]:
    """The decimal mark and the day order: the user's, or what the sure columns show, or else the likeliest."""
    habits = {}
    for setting in ("decimal", "day_first"):
        concerned = [column for column in columns if column.habit is not None and column.setting == setting]
        if not concerned:
            continue
        sure = Counter(column.habit for column in concerned if not column.ambiguous)
        habit = getattr(options, setting)
        if habit is None and sure:
            habit = sure.most_common(1)[0][0]
        elif habit is None:
            habit = _likeliest_decimal(concerned, cells) if setting == "decimal" else concerned[0].habit
        habits[setting] = notes.guesses[setting] = habit
    return habits


def _likeliest_decimal(columns: list[Typed], cells: Cells) -> DecimalMark:
    """For a file whose only marked numbers are like 1,234 or 1.234."""
    if cells.usual_decimal == ".":
        return "."
    # Beside whole numbers in the hundreds, the mark is more likely to group thousands.
    counts = any(column.written.str.contains(r"^\s*-?\d{3}\s*$").any() for column in columns)
    # Most languages with accents write a decimal comma.
    first_rows = ["".join(map(str, row)) for row in cells.frame.head(20).iter_rows()]
    accented = [bool(re.search(r"[À-ɏЀ-ӿ]", text)) for text in ("".join(cells.frame.columns), *first_rows)]
    continental = cells.usual_decimal == "," or accented[0] or 4 * sum(accented) > len(first_rows)
    if any(column.written.str.contains(",", literal=True).any() for column in columns):
        return "," if continental and not counts else "."
    return "," if continental and counts else "."


def _with_na_missing(columns: list[Typed]) -> list[Typed]:
    """Where a file's numbers show that it writes NA for missing, so do its categories, unless they are like NA."""
    worded = [column for column in columns if column.has_na]
    if not worded or not any((c.gaps() == "NA").any() for c in columns if c.type in (*NUMERIC, *TEMPORAL)):
        return columns
    changed = {}
    for column in worded:
        like_na = column.values.unique().str.contains(r"^[A-Z]{2,5}$").all()
        if not like_na:
            changed[column.name] = replace(column, values=without(column.values, ["NA"]))
    return [changed.get(column.name, column) for column in columns]


def _record(columns: list[Typed], wanted: dict[str, AskedType], options: Options, notes: Notes) -> None:
    """Write down the choices that another file's cells might not lead to."""
    kept = {
        column.name: column.type
        for column in columns
        if column.name not in wanted and (column.codes or column.type == "text" or _is_partly_values(column))
    }
    if 0 < len(kept) <= _MOST_RECORDED:
        notes.guesses["types"] = {**options.types, **kept}
    missing = {}
    for column in columns:
        if len(column.strays) and column.type in (*NUMERIC, *TEMPORAL):
            missing[column.name] = sorted(set(column.gaps().unique()) - USUAL_MISSING)
        elif column.values.dtype == pl.String and not column.codes and "NA" in column.gaps():
            missing[column.name] = ["NA"]
    if options.missing is None and 0 < sum(map(len, missing.values())) <= _MOST_RECORDED:
        notes.guesses["missing"] = missing


def _is_partly_values(column: Typed) -> bool:
    return column.type == "nominal" and len(column.strays) > 0 and bool(column.parsed and column.parsed.values.count())

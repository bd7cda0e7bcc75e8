"""`set_type`: columns in another type."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import polars as pl

from kutna.core.columns import NUMERIC, Columns, ColumnType, levels_of
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.parallel import map_columns
from kutna.core.settings import ColumnName, Value
from kutna.core.state import State, Stored
from kutna.core.streaming.parts import change_parts, distinct_values, each_part
from kutna.core.table import Table
from kutna.core.words import count
from kutna.sources.cells import AskedType, DecimalMark, WantedType, shortened, spread
from kutna.sources.convert import as_text, convert, misfits, parse
from kutna.sources.numerals import plain_numbers

_CELLS_TO_GUESS_FROM = 2000


@dataclass(frozen=True)
class Conversion(Stored):
    """One column's new type, and the decimal mark or day order that its text was written with."""

    column: str
    to: ColumnType | tuple[Value, ...]
    habit: Any = None
    ambiguous: bool = False

    @property
    def type(self) -> ColumnType:
        return "ordinal" if isinstance(self.to, tuple) else self.to

    def run(self, table: Table, strict: bool) -> pl.Series:
        values, habit = table[self.column], {"decimal" if self.to in NUMERIC else "day_first": self.habit}
        if self.to in NUMERIC and values.dtype == pl.String and (plain := plain_numbers(values, self.habit)):
            values = plain.values  # Bare numbers need no tidying first.
        return convert(values, self.to, strict=strict, **habit)


@dataclass(frozen=True)
class _Lost:
    """How many values became missing `among` some rows, and the first of them."""

    among: int
    values: int = 0
    row: int = 0
    example: str = ""

    @classmethod
    def of(cls, given: pl.Series, made: pl.Series) -> Self:
        if not len(rows := misfits(given, made)):
            return cls(len(given))
        return cls(len(given), len(rows), rows[0], shortened(as_text(given.gather(rows[:1]))[0]))

    def __add__(self, later: Self) -> Self:
        first = self if self.values else replace(later, row=self.among + later.row)
        return replace(first, among=self.among + later.among, values=self.values + later.values)


@dataclass(frozen=True)
class Retyping(State):
    """New rows are read with the habits of the first ones, since a row alone may not show them."""

    conversions: tuple[Conversion, ...]
    strict: bool

    def transform(self, table: Table) -> Table:
        # A category that training did not see is missing, as everywhere.
        return self._convert(table, strict_levels=False)

    def transform_training(self, table: Table) -> Table:
        def step(part: Table) -> tuple[Table, dict[str, _Lost]]:
            made = self._convert(part, strict_levels=True)
            return made, {each.column: _Lost.of(part[each.column], made[each.column]) for each in self.conversions}

        made, lost = change_parts(table, step)
        return made.noting(*self._findings(lost))

    def _convert(self, table: Table, strict_levels: bool) -> Table:
        def run(each: Conversion) -> pl.Series:
            return each.run(table, self.strict and (strict_levels or each.type != "ordinal"))

        types = {each.column: each.type for each in self.conversions}
        converted = map_columns(run, self.conversions, len(table))
        return table.with_columns(dict(zip(types, converted, strict=True)), types=types)

    def _findings(self, losses: dict[str, _Lost]) -> Iterator[str]:
        for each in self.conversions:
            name, lost = each.column, losses[each.column]
            if lost.values:
                example = f"{lost.example} in row {lost.row + 1}"
                yield f"Made {count(lost.values, 'value')} of {name!r} missing, such as {example}."
            if each.ambiguous and each.to in NUMERIC:
                yield f"{name!r} could be read two ways. {each.habit!r} was taken as the decimal mark; decimal sets it."
            elif each.ambiguous:
                first = "day" if each.habit else "month"
                yield f"{name!r} could be read two ways. The {first} was taken to come first; day_first sets that."


@table_operator(lambda settings: Kind.LEARNED if "ordinal" in settings.types.values() else Kind.MAP)
def set_type(
    table: Table,
    types: dict[ColumnName, AskedType],
    *,
    columns: Columns | None = None,
    decimal: DecimalMark | None = None,
    day_first: bool | None = None,
    on_misfit: Literal["refuse", "missing"] = "refuse",
) -> Retyping:
    """Change the type of columns.

    Text is read as `read` would read it, and a category is converted by its label, never by its code. Missing values
    stay missing. Roles are kept, and weights play no part.

    Args:
        table: The rows.
        types: The new type of each column, by name or pattern. A list of values makes a column ordinal, in that order.
            The word `ordinal` takes the levels from the training rows, sorted. `numeric` leaves numbers as they are,
            and makes anything else real.
        columns: Change only these among the columns that `types` selects.
        decimal: The decimal mark, for text that could be read both ways.
        day_first: Whether the day comes before the month, for dates that could be read both ways.
        on_misfit: What to do with a value that the new type cannot hold: name it in an error, or make it missing.

    Examples:
        >>> codes = kt.read(pl.DataFrame({"code": ["2", "1", "2"]}), types={"code": "nominal"})
        >>> kt.set_type(codes, types={"code": "integer"})["code"].to_list()
        [2, 1, 2]
    """
    wanted: dict[str, WantedType] = {}
    allowed = set(table.columns if columns is None else table.pick(columns))
    for word, asked in types.items():
        for name in filter(allowed.__contains__, table.pick(word)):
            now = table.columns[name].type
            wanted[name] = (now if now in NUMERIC else "real") if asked == "numeric" else asked
    conversions = (_plan(table, name, to, decimal if to in NUMERIC else day_first) for name, to in wanted.items())
    return Retyping(tuple(conversions), on_misfit == "refuse")


def _plan(table: Table, name: str, to: WantedType, habit: Any) -> Conversion:
    dtype = table.schema[name]
    if to == "ordinal":
        levels = dtype.categories if isinstance(dtype, pl.Enum) else levels_of(as_text(distinct_values(table, name)))
        return Conversion(name, tuple(levels))
    if not isinstance(to, str):
        return Conversion(name, tuple(to))
    if habit is not None or dtype not in (pl.String, pl.Enum):
        return Conversion(name, to, habit)

    def guess(part: Table) -> Conversion:
        text = part[name].cast(pl.String)
        parsed = parse(spread(text, _CELLS_TO_GUESS_FROM).str.strip_chars(), to)
        if parsed.ambiguous:
            parsed = parse(text.str.strip_chars(), to)
        return Conversion(name, to, parsed.habit, parsed.ambiguous)

    # The first part that leaves no doubt settles it.
    return min(each_part(table, guess), key=lambda each: (each.habit is None, each.ambiguous))

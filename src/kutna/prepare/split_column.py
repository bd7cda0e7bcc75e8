"""`split_column`: one column of text into several."""

from dataclasses import dataclass
from typing import Annotated, Literal

import polars as pl
from annotated_types import Ge, Le, Len, MinLen

from kutna.core.columns import CATEGORICAL, ColumnType, levels_of
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.memory import require_memory
from kutna.core.operator import table_operator
from kutna.core.parallel import map_columns
from kutna.core.settings import ColumnName
from kutna.core.state import State
from kutna.core.streaming.parts import distinct_values
from kutna.core.table import Table
from kutna.prepare.recode import blanks_missing, checked_pattern

MOST_PARTS = 1000
# Stands in for each match of a pattern, so that every split is a plain one.
_MARK = "\x1f"


@dataclass(frozen=True)
class Splitting(State):
    """The new columns' `names`. With `items`, each column says whether the value holds that item."""

    column: str
    by: str
    regex: bool
    names: tuple[str, ...]
    items: tuple[str, ...] | None
    keep: bool

    def transform(self, table: Table) -> Table:
        require_memory(16 * len(table) * len(self.names), f"{len(self.names):,} columns", "Split into fewer")
        text = table[self.column].cast(pl.String)
        if self.items is None:
            parts = map_columns(lambda part: blanks_missing(part.str.strip_chars()), self._parts(text), len(text))
        else:
            held = _all_parts(text, self.by, self.regex)
            parts = [held.list.contains(item) for item in self.items]
        types: dict[str, ColumnType] = dict.fromkeys(self.names, "nominal")
        made = table.with_columns(dict(zip(self.names, parts, strict=True)), types=types, made_from=[self.column])
        stays = self.keep or self.column in self.names or table.columns[self.column].role != "regular"
        return made if stays else made.drop([self.column])

    def _parts(self, text: pl.Series) -> list[pl.Series]:
        if self.regex:
            for _ in self.names[1:]:
                text = text.str.replace(self.by, _MARK)
        return text.str.splitn(_MARK if self.regex else self.by, len(self.names)).struct.unnest().get_columns()


@table_operator(lambda settings: Kind.LEARNED if settings.into is None else Kind.MAP)
def split_column(
    table: Table,
    column: ColumnName,
    *,
    by: Annotated[str, MinLen(1)] = ",",
    into: Annotated[int, Ge(1), Le(MOST_PARTS)] | Annotated[list[str], Len(1, MOST_PARTS)] | None = None,
    method: Literal["positions", "items"] = "positions",
    regex: bool = False,
    keep: bool = False,
) -> Splitting:
    """Split a column's values at a separator, into up to 1,000 nominal columns.

    Spaces around each part are dropped. An empty or absent part is missing, and the last column takes whatever is left
    over. Weights play no part.

    Args:
        table: The rows.
        column: The column to split.
        by: The separator.
        into: The new columns' names, or how many there are; for `items`, the items to look for. By default, as many
            as the training rows need.
        method: `positions` gives the first part, the second and so on, named like `name_1`. `items` gives a true or
            false column for each different part, named like `tags=red`.
        regex: Read `by` as a regular expression.
        keep: Whether the column itself stays. One with a special role always does.

    Examples:
        >>> people = kt.read(pl.DataFrame({"name": ["Novak, Jan", "Dvorak"]}))
        >>> kt.split_column(people, "name", into=["family", "given"]).frame.rows()
        [('Novak', 'Jan'), ('Dvorak', None)]
    """
    name = table.find(column, (*CATEGORICAL, "text"))
    if regex and pl.Series([""]).str.contains(checked_pattern(by))[0]:
        raise KutnaError(f"The pattern {by!r} also matches nothing at all, so it would split everywhere. Use + for *.")
    if method == "items" and isinstance(into, int):
        raise KutnaError("With the method items, into lists the items to look for. Give a list, or leave it out.")
    if into is None:
        parts = _all_parts(distinct_values(table, name).cast(pl.String), by, regex)
        into = (
            levels_of(blanks_missing(parts.explode()))
            if method == "items"
            else max([1, *parts.list.len().drop_nulls().unique()])
        )
        if (size := into if isinstance(into, int) else len(into)) > MOST_PARTS:
            raise KutnaError(f"{name!r} would give {size:,} columns, and the limit is {MOST_PARTS:,}. Give into.")

    items = None
    if isinstance(into, int):
        names = [table.free_name(f"{name}_{number}") for number in range(1, into + 1)]
    elif method == "items":
        items = tuple(dict.fromkeys(into))
        names = [table.free_name(f"{name}={item}") for item in items]
    else:
        names = into
        if taken := [each for each in into if (each != name and each in table.columns) or into.count(each) > 1]:
            raise KutnaError(f"Two columns would be named {taken[0]!r}. Choose another name in into.")
    return Splitting(name, by, regex, tuple(names), items, keep)


def _all_parts(text: pl.Series, by: str, regex: bool) -> pl.Series:
    parts = text.str.replace_all(by, _MARK).str.split(_MARK) if regex else text.str.split(by)
    return parts.list.eval(pl.element().str.strip_chars())

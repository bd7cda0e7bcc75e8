"""Choosing, naming and ordering columns, and giving them roles."""

from dataclasses import dataclass
from typing import Annotated, Literal

import polars as pl
from annotated_types import Ge, Le, MinLen

from kutna.core.columns import Columns, Role
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.settings import ColumnName
from kutna.core.state import State
from kutna.core.table import Table

Name = Annotated[str, MinLen(1)]


@table_operator(Kind.MAP, rowwise=True)
def set_role(table: Table, roles: dict[ColumnName, Role]) -> Table:
    """Give columns roles. Only `regular` columns are features.

    There is at most one label, weight, group and order column; one that loses such a role to another becomes `meta`.
    Values are not changed.

    Args:
        table: The rows.
        roles: The role of each column to change, by name.

    Examples:
        >>> kt.set_role(kt.read("sample:golf"), roles={"wind": "meta"}).roles["wind"]
        'meta'
    """
    return table.with_roles(roles)


@table_operator(Kind.MAP, rowwise=True)
def select(table: Table, columns: Columns | None = None, *, drop: Columns | None = None) -> Table:
    """Keep some columns, or drop some.

    Columns with a special role, such as the label or a weight, stay unless `drop` names them.

    Args:
        table: The rows.
        columns: The columns to keep, in this order: names, types or patterns. By default, all.
        drop: The columns to leave out.

    Examples:
        >>> kt.select(kt.read("sample:golf"), columns="numeric").frame.columns
        ['temperature', 'humidity', 'play']
    """
    kept = list(table.columns)
    if columns is not None:
        special = [name for name, role in table.roles.items() if role != "regular"]
        kept = list(dict.fromkeys([*table.pick(columns), *special]))
    return table.keep(kept).drop([] if drop is None else table.pick(drop))


@table_operator(Kind.MAP, rowwise=True)
def rename(table: Table, names: dict[ColumnName, Name]) -> Table:
    """Give columns other names.

    Values, types and roles are not changed. Two columns may swap names.

    Args:
        table: The rows.
        names: The new name for each old one.

    Examples:
        >>> kt.rename(kt.read("sample:golf"), names={"play": "played"}).label()
        'played'
    """
    return table.rename({table.find(old): new for old, new in names.items()})


@table_operator(Kind.MAP, rowwise=True)
def reorder(table: Table, columns: Columns | None = None, *, position: Literal["first", "last"] = "first") -> Table:
    """Move columns to the front or the back.

    The other columns stay in their order. Values and roles are not changed.

    Args:
        table: The rows.
        columns: The columns to move, in the order they are to have. By default, all of them from A to Z.
        position: Where they go.

    Examples:
        >>> kt.reorder(kt.read("sample:golf"), ["play", "wind"]).frame.columns[:3]
        ['play', 'wind', 'outlook']
    """
    moved = sorted(table.columns, key=str.casefold) if columns is None else table.pick(columns)
    rest = list(table.drop(moved).columns)
    return table.keep([*moved, *rest] if position == "first" else [*rest, *moved])


@dataclass(frozen=True)
class RowIds(State):
    """Rows of the `sources` are numbered by their place there. A row from elsewhere is none of them, and gets no id."""

    name: str
    start: int
    sources: tuple[int, ...]

    def transform(self, table: Table) -> Table:
        assert table.raw is not None
        numbers = table.numbers + self.start
        return _with_id(
            table, self.name, numbers if table.raw.sources == set(self.sources) else numbers.clear(len(table))
        )


@table_operator(lambda settings: Kind.RESHAPE if settings.renumber else Kind.MAP)
def add_id(
    table: Table, name: Name = "id", *, start: Annotated[int, Ge(0), Le(2**62)] = 1, renumber: bool = False
) -> Table | RowIds:
    """Number the rows, in a new first column with the role `id`.

    A row's number is its place in the source, so it is the same after sorting or filtering, in each branch and in each
    part of a split. An id is not a feature, and a model gives none to new rows. Values and weights play no part.

    Args:
        table: The rows.
        name: The new column's name.
        start: The first number.
        renumber: Number the rows as they now stand. That depends on all of them, so it counts as a reshape.

    Examples:
        >>> kt.add_id(kt.read("sample:golf"))["id"].to_list()[:3]
        [1, 2, 3]
    """
    assert table.raw is not None
    if name in table.columns:
        raise KutnaError(
            f"There is already a column {name!r}. Choose another name, or give it the role id with set_role."
        )
    if renumber:
        return _with_id(table, name, pl.int_range(start, start + len(table), eager=True))
    return RowIds(name, start, tuple(sorted(table.raw.sources)))


def _with_id(table: Table, name: str, numbers: pl.Series) -> Table:
    return table.with_columns({name: numbers}, made_from=(), role="id").keep(dict.fromkeys([name, *table.columns]))

"""`derive_each`, `aggregate_across` and `rename_matching`: one rule for many columns."""

import re
from typing import Any, Literal

import polars as pl

from kutna.core.columns import TYPES, Columns, ColumnType, regular_expression
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.operator import find_operator, table_operator
from kutna.core.table import Table
from kutna.core.words import count
from kutna.prepare.derive import Formulas
from kutna.prepare.formula.syntax import quoted_name

COLUMN = "{column}"
_TEXT_OR_COLUMN = re.compile(r"'[^']*'|\{column\}")


def _for(name: str, formula: str) -> str:
    return _TEXT_OR_COLUMN.sub(lambda found: quoted_name(name) if found[0] == COLUMN else found[0], formula)


def _kind(settings: Any) -> Kind:
    return find_operator("derive").kind({"formulas": {"x": _for("x", settings.formula)}})


@table_operator(_kind)
def derive_each(
    table: Table,
    formula: str,
    columns: Columns | None = None,
    *,
    types: list[ColumnType] | None = None,
    name: str = COLUMN,
) -> Table | Formulas:
    """Work out one formula for each of several columns.

    The formula is as in `derive`, which says how gaps, nominal values, aggregates and weights count.

    Args:
        table: The rows.
        formula: The formula, in which `{column}` stands for each column in turn.
        columns: The columns. By default, all features.
        types: Take only columns of these types.
        name: The name of each result, such as `{column}_log`. By default it replaces the column.

    Examples:
        >>> kt.derive_each(pl.DataFrame({"a": [-1, 2], "b": [3, -4]}), "abs({column})").frame.rows()
        [(1, 3), (2, 4)]
    """
    if COLUMN not in name:
        raise KutnaError(f"The name {name!r} would be the same for every column. Put {COLUMN} in it.")
    formulas = {name.replace(COLUMN, each): _for(each, formula) for each in table.pick(columns, types or TYPES)}
    if not formulas:
        return table.noting("There was no such column to change.")
    made: Table | Formulas = find_operator("derive").call([table], {"formulas": formulas})
    return made


@table_operator(Kind.MAP)
def aggregate_across(
    table: Table,
    function: Literal["sum", "mean", "median", "min", "max", "std", "var", "count"] = "sum",
    columns: Columns | None = None,
    *,
    name: str | None = None,
    skip_missing: bool = True,
) -> Table:
    """Add a column that sums up several numeric columns, row by row.

    Nominal columns cannot be chosen, and weights play no part.

    Args:
        table: The rows.
        function: How the values are summed up. `count` counts those that are not missing. `std` and `var` divide by
            one less than that.
        columns: The columns. By default, all numeric features.
        name: The new column's name. By default, the function's.
        skip_missing: Leave missing values out. Otherwise a row that has one gets a missing result.

    Examples:
        >>> kt.aggregate_across(pl.DataFrame({"a": [1, 2], "b": [3, None]}), "mean")["mean"].to_list()
        [2.0, 2.0]
    """
    names = table.pick(columns, ("integer", "real"))
    if not names:
        raise KutnaError("There is no numeric column to sum up. Choose some with columns.")
    values = pl.concat_list(pl.nth(range(len(names))).cast(pl.Float64)).list.drop_nulls().list
    result = values.len().cast(pl.Int64) if function == "count" else getattr(values, function)()
    if not skip_missing:
        result = pl.when(values.len() == len(names)).then(result)
    made = pl.DataFrame([table[each] for each in names]).select(result).to_series()
    return table.with_columns({name or function: made}, made_from=names)


@table_operator(Kind.MAP)
def rename_matching(table: Table, find: str, replace: str = "", *, columns: Columns | None = None) -> Table:
    """Replace what a regular expression matches in the columns' names.

    Values, types, roles and weights are not changed.

    Args:
        table: The rows.
        find: The regular expression.
        replace: What to put in its place. `${1}` stands for its first group.
        columns: The columns to rename. By default, all features.

    Examples:
        >>> kt.rename_matching(kt.read("sample:iris"), "(.).*_", "${1}_").frame.columns[:2]
        ['s_length', 's_width']
    """
    pattern = regular_expression(find)
    if max(map(int, re.findall(r"\$\{(\d+)\}", replace)), default=0) > pattern.groups:
        raise KutnaError(f"{replace!r} names a group that {find!r} does not have. Put that part in brackets.")
    template = re.sub(r"\$\{(\d+)\}", r"\\g<\1>", replace.replace("\\", "\\\\"))
    names = {old: new for old in table.pick(columns) if (new := pattern.sub(template, old)) != old}
    if emptied := [old for old, new in names.items() if not new]:
        raise KutnaError(f"Nothing would be left of the name {emptied[0]!r}. Narrow find, or leave that column out.")
    return table.rename(names).noting(f"Renamed {count(len(names), 'column')}.")

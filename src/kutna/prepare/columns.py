"""Choosing columns and giving them roles."""

from kutna.core.columns import Columns, Role
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.table import Table


@table_operator(Kind.MAP)
def set_role(table: Table, roles: dict[str, Role]) -> Table:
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


@table_operator(Kind.MAP)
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

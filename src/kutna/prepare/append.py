"""`append`: tables one under another."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from kutna.core.columns import SINGLE_ROLES, Column, Role, loose_match, roots_of, type_of
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.memory import require_memory
from kutna.core.operator import table_operator
from kutna.core.table import ROW, Table, free_name
from kutna.core.words import count, quoted
from kutna.prepare.formula.values import unify


@table_operator(Kind.RESHAPE)
def append(*tables: Table, source_column: str | None = None) -> Table:
    """Put tables one under another.

    Columns are matched by name, whatever their order or letter case. One that a table lacks is missing in its rows,
    except a weight, which is 1 there. Numbers mixed with categories become nominal. A column has the first special role
    that any table gives it. A row that comes in twice stays in one fold.

    Args:
        *tables: The rows, in order.
        source_column: The name of a `meta` column to add, which numbers the table that each row came from.

    Examples:
        >>> golf = kt.read("sample:golf")
        >>> len(kt.append(golf, golf))
        28
    """
    parts = _spelled_alike(tables)
    names = list(dict.fromkeys(name for part in parts for name in part.columns))
    rows = sum(map(len, parts))
    absent = sum(len(part) * (len(names) - len(part.columns)) for part in parts)
    require_memory(
        8 * absent, f"The gaps in {rows:,} rows by {len(names):,} columns", "Give the columns the same names"
    )

    columns, pieces = _columns(parts, names), {ROW: [part.positions for part in parts]}
    changed = []
    for name in names:
        pieces[name] = _pieces(parts, name, columns[name])
        kind = type_of(pieces[name][0].dtype)
        types = {part.columns[name].type for part in parts if name in part.columns and part[name].count()}
        columns[name] = replace(columns[name], type="text" if "text" in types and kind == "nominal" else kind)
        if kind == "nominal" and types - {"nominal", "text"}:
            changed.append(name)
    data = pl.DataFrame([pl.concat(each).alias(name) for name, each in pieces.items()])
    whole = Table(data, known=columns)

    if source_column is not None:
        if source_column in columns:
            raise KutnaError(f"There is already a column {source_column!r}. Choose another source_column.")
        numbers = [pl.Series([str(n)]).new_from_index(0, len(part)) for n, part in enumerate(parts, 1)]
        whole = whole.with_columns({source_column: pl.concat(numbers)}, role="meta")
    findings = [f"Appended {count(len(parts), 'table')} into {count(rows, 'row')}."]
    if partial := [name for name in names if any(name not in part.columns for part in parts)]:
        findings.append(f"Not in every table, and so missing in some rows: {quoted(partial)}.")
    if changed:
        findings.append(f"Made nominal, as the tables differ in its type or its levels: {quoted(changed)}.")
    return whole.noting(*findings)


def _spelled_alike(tables: Sequence[Table]) -> list[Table]:
    """The tables with each column's name as it was first spelled."""
    known: dict[str, None] = {}
    parts = []
    for table in tables:
        free, names = known.keys() - table.columns.keys(), {}
        for name in (name for name in table.columns if name not in known):
            if (match := loose_match(name, free)) is not None:
                names[name] = match
                free.remove(match)
        parts.append(table.rename(names) if names else table)
        known |= dict.fromkeys(parts[-1].columns)
    return parts


def _columns(parts: Sequence[Table], names: Sequence[str]) -> dict[str, Column]:
    """Each column's role, and all that it was made from in any table."""
    origins: dict[str, str] = {}
    taken = set(roots_of(parts[0].columns.values()))
    for name in names:
        origins[name] = parts[0].columns[name].origin if name in parts[0].columns else free_name(name, taken)
        taken.add(origins[name])
    renamed = [{column.origin: origins[name] for name, column in part.columns.items()} for part in parts]

    columns, roles = {}, set()
    for name in names:
        each = [(part.columns[name], own) for part, own in zip(parts, renamed, strict=True) if name in part.columns]
        role: Role = next((column.role for column, _ in each if column.role != "regular"), "regular")
        made_from = frozenset(own.get(root, root) for column, own in each for root in column.made_from)
        if len({column.terms for column, _ in each}) > 1:
            raise KutnaError(f"The vectors in {name!r} count different terms. Append the texts first, then vectorize.")
        is_second = role in SINGLE_ROLES and role in roles
        columns[name] = replace(
            each[0][0], origin=origins[name], role="meta" if is_second else role, made_from=made_from
        )
        roles.add(role)
    return columns


def _pieces(parts: Sequence[Table], name: str, column: Column) -> list[pl.Series]:
    """Each table's values in one type. A column with no values at all has no say in that type."""
    absent = pl.Series([1 if column.role == "weight" else None])
    given = [part[name] if name in part.columns else absent.new_from_index(0, len(part)) for part in parts]
    if any(values.count() for values in given):
        given = [values if values.count() else pl.Series([None]).new_from_index(0, len(values)) for values in given]
    try:
        return unify(given)
    except KutnaError as error:
        raise KutnaError(f"The tables differ in the type of {name!r}. {error}") from None

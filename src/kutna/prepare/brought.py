"""Columns brought over from another table, with their roles and their history."""

from collections.abc import Mapping
from dataclasses import dataclass

from kutna.core.columns import SINGLE_ROLES, Column, ColumnType, Role, roots_of
from kutna.core.lineage import label_of
from kutna.core.state import Stored
from kutna.core.table import Table, free_name

_NOT_TWICE = (*SINGLE_ROLES, "prediction", "confidence", "cluster")


@dataclass(frozen=True)
class Brought(Stored):
    """The column `source` of the other table, as it is in this one."""

    source: str
    name: str
    type: ColumnType
    role: Role
    origin: str
    made_from: tuple[str, ...]
    terms: tuple[str, ...]

    def column(self, keys: frozenset[str] = frozenset()) -> Column:
        return Column(self.type, self.origin, self.role, keys.union(self.made_from), self.terms)


def bring(host: Table, guest: Table, names: Mapping[str, str], related: bool) -> tuple[Brought, ...]:
    """Some of the guest's columns, under the names that they get in the host.

    Between `related` tables an origin means the same on both sides, so a column keeps all that it was made from.
    Otherwise it keeps only its ties to the other columns that come along.
    """
    taken = {column.origin for column in host.columns.values()}
    if not related:
        taken |= roots_of(host.columns.values()) | (host.raw.origins if host.raw else set())
    origins: dict[str, str] = {}
    for source in names:
        origins[source] = free_name(guest.columns[source].origin, taken)
        taken.add(origins[source])
    renamed = {guest.columns[source].origin: origin for source, origin in origins.items()}

    brought = []
    for source, name in names.items():
        column = guest.columns[source]
        made_from = {renamed[root] for root in column.made_from if root in renamed}
        if related:
            made_from |= column.made_from if origins[source] == column.origin else column.roots
        role = "meta" if _is_surplus(host, source, column, related) else column.role
        brought.append(
            Brought(source, name, column.type, role, origins[source], tuple(sorted(made_from)), column.terms)
        )
    return tuple(brought)


def _is_surplus(host: Table, name: str, column: Column, related: bool) -> bool:
    """Whether it would be a second label, weight or the like, or a copy of the label among the features."""
    if column.role in _NOT_TWICE and host.with_role(column.role):
        return True
    label = label_of(host)
    return label is not None and (name == host.label() or (related and column.origin == label.origin))

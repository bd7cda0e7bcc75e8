"""Naming and placing the columns that a step makes."""

from collections.abc import Mapping

import polars as pl

from kutna.core.table import Table, free_name


def claim(name: str, taken: set[str]) -> str:
    """A name like `name` that is not in `taken`, to which it is added."""
    name = free_name(name, taken)
    taken.add(name)
    return name


def in_place_of(table: Table, made: Mapping[str, Mapping[str, pl.Series]]) -> Table:
    """Put the columns that were made from each source where it stood. A source with a special role stays too."""
    sources = {name: [source] for source, columns in made.items() for name in columns}
    values = {name: series for columns in made.values() for name, series in columns.items()}
    order: list[str] = []
    for name, column in table.columns.items():
        if name not in made or column.role != "regular":
            order.append(name)
        order += made.get(name, ())
    return table.with_columns(values, made_from=sources).keep(order)

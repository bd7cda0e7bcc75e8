"""A recipe says how any process can load one part of a streamed table. `in_order` runs all work on parts."""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import polars as pl

from kutna.core import progress
from kutna.core.columns import Column, type_of
from kutna.core.errors import KutnaError
from kutna.core.memory import budget, use_memory
from kutna.core.parallel import Workers, parallel_map, threads, workers
from kutna.core.raw import Raw
from kutna.core.table import ROW, Table

T = TypeVar("T")
R = TypeVar("R")

_PARTS_IN_THE_BUDGET = 48
_LEAST_PART_BYTES, MOST_PART_BYTES = 2**14, 2**25
# Work on a part holds about this many times its size: the file's bytes, the raw rows, a step's outcome, arrays.
_COPIES_A_PART = 12
# In a task on a worker, what it has kept from an earlier pass, by the key of its `Fetch`.
_at_hand: ContextVar[Mapping[int, Any] | None] = ContextVar("at_hand", default=None)


def part_bytes() -> int:
    """How large a part should be in memory. It does not depend on the threads or workers, and so neither do results."""
    return min(max(budget() // _PARTS_IN_THE_BUDGET, _LEAST_PART_BYTES), MOST_PART_BYTES)


def room_for_a_part() -> AbstractContextManager[None]:
    """A budget so small that a part would not fit in it limits tables, not the work on one part."""
    return use_memory(max(budget(), MOST_PART_BYTES))


def in_order(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`function` of each item, with only a few under way or waiting at a time."""
    cluster = workers()
    with progress.task("Parts", len(items)) as advance:
        outcomes = _on_threads(function, items)
        if cluster:
            outcomes = cluster.map(partial(with_rows_at_hand, function), items, rows_on(cluster, items))
        for outcome in outcomes:
            advance()
            yield outcome


@dataclass(frozen=True)
class Fetch:
    """Reading some rows from storage, which a worker need not repeat if it has kept them under the `key`."""

    key: int
    read: Callable[[], Any]

    def __call__(self) -> Any:
        kept = _at_hand.get() or {}
        return kept[self.key] if self.key in kept else self.read()

    def keyed(self) -> dict[int, Any]:
        return {self.key: self.read()}


def rows_on(cluster: Workers, items: Sequence[Any]) -> list[Any]:
    """Handles of what each item, or a member of its tuple, would `fetch`, if the workers have room for them all."""
    within = (each for item in items for each in (item if isinstance(item, tuple) else [item]))
    fetches = {fetch.key: fetch.keyed for each in within if (fetch := getattr(each, "fetch", None))}
    return cluster.remember(fetches, part_bytes()) if len(fetches) == len(items) else []


def with_rows_at_hand(function: Callable[[T], R], item: T, rows: Mapping[int, Any] | None = None) -> R:
    token = _at_hand.set(rows)
    try:
        return function(item)
    finally:
        _at_hand.reset(token)


def _on_threads(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    at_once = max(1, min(threads(), budget() // (_COPIES_A_PART * part_bytes())))
    for start in range(0, len(items), at_once):
        yield from parallel_map(function, items[start : start + at_once])


@dataclass(frozen=True)
class Change:
    """A step on each part, with the columns that every part has afterwards."""

    function: Callable[[Table], Table]
    columns: Mapping[str, Column]
    schema: Mapping[str, pl.DataType]

    def run(self, part: Table) -> Table:
        with numbered_as_in_source(part), room_for_a_part():
            made = self.function(part)
        return conformed(made, self.columns, self.schema)


@dataclass(frozen=True)
class Recipe:
    """`read` gives the raw rows that have the `numbers` in the `source`, and the `changes` are the steps since."""

    read: Callable[[], pl.DataFrame]
    numbers: range
    columns: Mapping[str, Column]
    # The source's fingerprint.
    source: int
    changes: tuple[Change, ...] = ()
    # The same in any process, for recipes that start from the same raw rows.
    reading: int = field(default_factory=lambda: secrets.randbits(64))

    @property
    def fetch(self) -> Fetch:
        """The reader's own, if it has one that earlier passes used too."""
        return getattr(self.read, "fetch", None) or Fetch(self.reading, self.read)

    def then(self, change: Change) -> Recipe:
        return replace(self, changes=(*self.changes, change))

    def load(self) -> Table:
        rows = Fetch(self.reading, self.read)()
        part = Raw.within(self.source, Table(rows, known=self.columns), self.numbers).table
        for change in self.changes:
            part = change.run(part)
        return part


def conformed(part: Table, columns: Mapping[str, Column], schema: Mapping[str, pl.DataType]) -> Table:
    """The part with the storage that the whole table has, as where it happens to hold only whole numbers."""
    data = part._data
    if late := [name for name in part.columns if name not in schema]:
        raise KutnaError(f"The first rows give no column {late[0]!r}, and later ones do. Put complete rows first.")
    for name, dtype in schema.items():
        if name not in part.columns:
            data = data.with_columns(pl.lit(None, dtype).alias(name))[[*schema, ROW]]
        elif (values := data.get_column(name)).dtype != dtype:
            stored = values.cast(dtype, strict=False)
            if not stored.cast(values.dtype, strict=False).equals(values):
                raise KutnaError(
                    f"Column {name!r} is {type_of(dtype)} in the first rows and {type_of(values.dtype)} in later "
                    "ones. Give it one type with set_type above this step."
                )
            data = data.with_columns(stored)
    return part._derived(data, columns)


@contextmanager
def numbered_as_in_source(part: Table) -> Iterator[None]:
    """A message about a part's `row 3` names that row by its number in the source."""

    def renumbered(found: re.Match[str]) -> str:
        numbers = part.numbers.slice(int(found[1]) - 1, 1)
        return f"row {numbers[0] + 1}" if numbers.count() else found[0]

    try:
        yield
    except KutnaError as error:
        error.args = (re.sub(r"\brow ([1-9]\d*)", renumbered, str(error)),)
        raise

"""Passes over the parts of a table, for methods that learn from all its rows."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial, reduce
from itertools import accumulate
from typing import Any, Generic, TypeVar

from kutna.core.arrays import Floats
from kutna.core.memory import budget
from kutna.core.parallel import check_stop, map_columns, parallel_map, workers
from kutna.core.streaming.parts import added, summarise_parts
from kutna.core.streaming.recipes import (
    Recipe,
    in_order,
    numbered_as_in_source,
    room_for_a_part,
    rows_on,
    with_rows_at_hand,
)
from kutna.core.streaming.streamed import Streamed
from kutna.core.table import Table

T = TypeVar("T")
S = TypeVar("S")
C = TypeVar("C")

# A method that needs several passes: it yields what to summarise of each part, and is sent the total.
Plan = Generator[Callable[[T], Any], Any, S]

# The shares of this machine's budget, and of the workers' memory, that parts may be kept in.
_KEPT_HERE, _KEPT_ON_WORKERS = 0.25, 0.4


def total_of(table: Table, summarise: Callable[[Table], S]) -> S:
    """The parts' summaries, `added` in order."""
    total: S = summarise_parts(table, summarise, added)
    return total


def by_column(table: Table, columns: Sequence[C], summarise: Callable[[Table, C, Floats | None], S]) -> tuple[S, ...]:
    """For each column, the total of `summarise(part, column, weights)`. With no columns, nothing is read."""

    def of_part(part: Table) -> tuple[S, ...]:
        weights = part.weights()
        return tuple(map_columns(lambda column: summarise(part, column, weights), columns, len(part)))

    return total_of(table, of_part) if columns else ()


def gap_counts(table: Table, names: Sequence[str]) -> dict[str, int]:
    return total_of(table, lambda part: {name: part[name].null_count() for name in names}) if names else {}


def total_weight(table: Table) -> float:
    if table.with_role("weight") is None:
        return len(table)
    return total_of(table, lambda part: len(part) if (weights := part.weights()) is None else float(weights.sum()))


def part_count(table: Table) -> int:
    return len(table.recipes) if isinstance(table, Streamed) else 1


def glimpse(table: Table) -> Table:
    """Rows that are at hand: all of them, or the first few of a streamed table. They show how columns are stored."""
    return table.template if isinstance(table, Streamed) else table


def in_memory(table: Table, what: str = "This", instead: str = "") -> Table:
    """All the rows, for a method or a setting that cannot work on parts. `instead` names one that can."""
    if not isinstance(table, Streamed):
        return table
    table.require_room(what, instead)
    return table.with_rows(table.rows)


class Passes(Generic[T]):
    """Parts in the form that an iterative method works on. They are `kept` between passes if they all fit in memory.

    A function may leave notes on a part to save work in the next pass, but must give the same answer without them.
    """

    def __init__(self, each: Callable[[Callable[[T], Any]], Iterator[Any]], kept: bool) -> None:
        self._each, self.kept = each, kept

    @classmethod
    def over(cls, parts: Sequence[T]) -> Passes[T]:
        return cls(lambda function: iter(parallel_map(function, parts)), kept=True)

    @classmethod
    def of(cls, table: Table, prepare: Callable[[Table, int], T], bytes_a_row: float) -> Passes[T]:
        """`prepare` is given a part and the number of rows before it."""
        if not isinstance(table, Streamed):
            return cls.over([prepare(table, 0)])
        items = list(zip(table.recipes, accumulate(table.lengths, initial=0), strict=False))
        load, size, cluster = partial(_prepared, prepare), bytes_a_row * len(table), workers()
        if cluster and size <= _KEPT_ON_WORKERS * cluster.memory:
            held = cluster.hold(
                partial(with_rows_at_hand, load), items, 1 + int(size / len(items)), rows_on(cluster, items)
            )
            return cls(lambda function: cluster.map(function, held), kept=True)
        if not cluster and size <= _KEPT_HERE * budget():
            return cls.over(list(in_order(load, items)))
        return cls(lambda function: in_order(lambda item: function(load(item)), items), kept=False)

    def total(self, summarise: Callable[[T], S]) -> S:
        check_stop()
        total: S = reduce(added, self._each(summarise))
        return total

    def follow(self, plans: Sequence[Plan[T, S]]) -> list[S]:
        """Each plan's outcome. They go in step, so that one pass serves them all."""
        outcomes: dict[int, S] = {}
        answers: dict[int, Any] = dict.fromkeys(range(len(plans)))
        while answers:
            asked = {}
            for index, answer in answers.items():
                try:
                    asked[index] = plans[index].send(answer)
                except StopIteration as end:
                    outcomes[index] = end.value
            answers = self.total(partial(_answers, asked)) if asked else {}
        return [outcomes[index] for index in range(len(plans))]


def _prepared(prepare: Callable[[Table, int], T], item: tuple[Recipe, int]) -> T:
    part = item[0].load()
    with numbered_as_in_source(part), room_for_a_part():
        return prepare(part, item[1])


def _answers(asked: dict[int, Callable[[T], Any]], part: T) -> dict[int, Any]:
    return {index: question(part) for index, question in asked.items()}

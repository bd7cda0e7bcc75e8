"""The results that the worker holds, by id. `ID.train` is an output of one."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from kutna.core.errors import unknown
from kutna.core.result import Chart, Result
from kutna.core.table import Table
from kutna.studio.errors import NotFound

# Statistics, drawn charts, selections and mined answers, which belong to no step. The longest unused goes first.
_MOST_PASSING = 12


@dataclass(eq=False)
class Held:
    """A result, with the first input of the step that made it, whose rows its charts may show."""

    result: Result
    source: Result | None = None
    # The last sort of the grid: what it was, and the rows in that order.
    order: tuple[object, pl.Series] | None = None
    sorting: threading.Lock = field(default_factory=threading.Lock)

    @cached_property
    def tables(self) -> dict[str, Table]:
        """By title, which for the main table is empty."""
        main = self.result if isinstance(self.result, Table) else Table(self.result.frame)
        tables = {"": main} | {title: Table(frame) for title, frame in self.result.tables.items()}
        return {title: table for title, table in tables.items() if table.columns}

    @cached_property
    def outputs(self) -> dict[str, "Held"]:
        return {name: Held(output) for name, output in self.result.outputs.items()}

    @cached_property
    def charts(self) -> list[Chart]:
        return self.result.chart_specs()

    def table(self, title: str = "") -> Table:
        if title not in self.tables:
            raise unknown("table", title, self.tables)
        return self.tables[title]


_of_steps: dict[str, Held] = {}
_passing: OrderedDict[str, Held] = OrderedDict()
_lock = threading.Lock()


def put(held: Held, lasting: bool = False) -> str:
    id = secrets.token_hex(8)
    with _lock:
        (_of_steps if lasting else _passing)[id] = held
        if len(_passing) > _MOST_PASSING:
            _passing.popitem(last=False)
    return id


def get(id: str) -> Held:
    own, dot, output = id.partition(".")
    with _lock:
        held = _of_steps.get(own) or _passing.get(own)
        if own in _passing:
            _passing.move_to_end(own)
    if held is None:
        raise NotFound("This result is no longer in memory. Run the step again.")
    if dot and output not in held.outputs:
        raise unknown("output called", output, held.outputs)
    return held.outputs[output] if dot else held


def drop(ids: Iterable[str]) -> None:
    with _lock:
        for id in ids:
            _of_steps.pop(id, None)

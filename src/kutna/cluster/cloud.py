"""The points that a clustering is fitted on, in blocks: slices of an array, or the parts of a streamed table."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.parallel import blocks
from kutna.core.streaming.parts import filter_parts
from kutna.core.streaming.passes import Passes, glimpse
from kutna.core.table import Table
from kutna.stats.proximity import unit_rows

T = TypeVar("T")


@dataclass(frozen=True)
class Block:
    """Some points with their weights. `start` counts the points before them. `notes` save work in a later pass."""

    points: Floats
    weights: Floats
    start: int
    notes: dict[Hashable, Any] = field(default_factory=dict)

    def noted(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self.notes:
            self.notes[key] = make()
        return cast(T, self.notes[key])

    def holds(self, places: Ints) -> Ints:
        """Which of these places among all the points are in this block."""
        return np.flatnonzero((places >= self.start) & (places < self.start + len(self.points)))

    def __reduce__(self) -> tuple[type[Block], tuple[Floats, Floats, int]]:
        return Block, (self.points, self.weights, self.start)


class Cloud:
    """Points in memory."""

    streamed = False

    def __init__(self, points: Floats, weights: Floats | None = None) -> None:
        self.size, self.dimensions = len(points), int(points.shape[1])
        self._points = np.require(points, np.float64, ["C", "W"])
        self._weights = np.ones(self.size) if weights is None else np.array(weights, np.float64)

    def passes(self, rows_a_block: int, noted_bytes: float = 0) -> Passes[Block]:
        """`noted_bytes` is the room for each point's notes. If it is infinite, a stream is read anew in each pass."""
        cuts = blocks(self.size, rows_a_block)
        return Passes.over([Block(self._points[rows], self._weights[rows], rows.start) for rows in cuts])

    def head(self, rows: int) -> Block:
        return Block(self._points[:rows], self._weights[:rows], 0)

    def at(self, places: Ints, passes: Passes[Block]) -> Floats:
        return np.asarray(self._points[places])

    def directions(self) -> Cloud:
        """The points at a length of 1, less those that have no direction, unless none has any."""
        directed = self._points.any(axis=1)
        return Cloud(_directions(self._points[directed]), self._weights[directed]) if directed.any() else self


class StreamedCloud(Cloud):
    """The points that `read` makes of each part of a table."""

    streamed = True

    def __init__(self, table: Table, read: Callable[[Table], Floats]) -> None:
        self.size, self.dimensions = len(table), read(glimpse(table)).shape[1]
        self._table, self._read = table, read

    def passes(self, rows_a_block: int, noted_bytes: float = 0) -> Passes[Block]:
        read = self._read
        return Passes.of(self._table, lambda *part: _block(read, *part), 8 * (self.dimensions + 1) + noted_bytes)

    def head(self, rows: int) -> Block:
        return _block(self._read, self._table.head(rows), 0)

    def at(self, places: Ints, passes: Passes[Block]) -> Floats:
        def pick(block: Block) -> list[tuple[Ints, Floats]]:
            here = block.holds(places)
            return [(here, block.points[places[here] - block.start])]

        found = np.empty((len(places), self.dimensions))
        for own, points in passes.total(pick):
            found[own] = points
        return found

    def directions(self) -> Cloud:
        read = self._read
        directed = filter_parts(self._table, lambda part: part.where(pl.Series(np.asarray(read(part).any(axis=1)))))
        return StreamedCloud(directed, lambda part: _directions(read(part))) if len(directed) else self


def _block(read: Callable[[Table], Floats], part: Table, start: int) -> Block:
    weights = part.weights()
    return Block(read(part), np.ones(len(part)) if weights is None else weights.copy(), start)


def _directions(points: Floats) -> Floats:
    # Rounding makes the multiples of one row equal.
    return np.asarray(unit_rows(points).round(14))

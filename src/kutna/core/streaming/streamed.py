"""`Streamed`: a table that is held as recipes for its parts. `parts.py` has what operators use."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np
import polars as pl

from kutna.core.arrays import Ints, Mask
from kutna.core.columns import Role
from kutna.core.memory import budget, require_memory
from kutna.core.raw import Raw, fingerprint_of, fingerprint_stride
from kutna.core.result import Result
from kutna.core.streaming.recipes import (
    MOST_PART_BYTES,
    Change,
    Recipe,
    in_order,
    numbered_as_in_source,
    room_for_a_part,
)
from kutna.core.table import ROW, Table
from kutna.core.words import count

T = TypeVar("T")

TEMPLATE_ROWS = 100
_collecting = threading.RLock()


@dataclass
class _Found:
    """What a pass has found out, shared by the copies of a table."""

    lengths: Sequence[int] | None = None
    data: pl.DataFrame | None = None


class Streamed(Table):
    """A table whose rows stay in their files. Each pass loads them a part at a time.

    Every step is also run on the `template`, a few of the first rows, which shows what columns it makes.
    """

    def __init__(self, recipes: Sequence[Recipe], template: Table, lengths: Sequence[int] | None = None) -> None:
        Result.__init__(self)
        self.recipes, self.template, self.columns = tuple(recipes), template, template.columns
        self._found = _Found(lengths)

    @classmethod
    def of(
        cls, readers: Sequence[Callable[[], pl.DataFrame]], lengths: Sequence[int], first: Table, source: int
    ) -> Streamed:
        """The source with this fingerprint. The `readers` give its parts, stored as its `first` rows are."""
        columns, starts = dict(first.columns), pairwise(accumulate(lengths, initial=0))
        recipes = [Recipe(read, range(*ends), columns, source) for read, ends in zip(readers, starts, strict=True)]
        return cls(recipes, Raw.within(source, first, range(len(first))).table, lengths)

    @classmethod
    def end_to_end(cls, tables: Sequence[Streamed]) -> Streamed:
        """The rows of tables that have the same columns and raw rows."""
        recipes, first = [recipe for table in tables for recipe in table.recipes], tables[0]
        return first._like(recipes, first.template, [length for table in tables for length in table.lengths])

    @property
    def _data(self) -> pl.DataFrame:  # type: ignore[override]
        """All the rows, for whatever does not stream."""
        self.require_room()
        with _collecting:
            if self._found.data is None:
                self._found.data = self._gathered(_within_budget(self.each(_numbered_in_source)))
        return self._found.data

    def require_room(self, what: str = "This", instead: str = "") -> None:
        """The one place that refuses work which needs the rows in memory. `instead` names a way that does not."""
        remedy = (
            f"Use {instead}, or draw some of them with sample" if instead else "Draw some of them with sample first"
        )
        require_memory(self.size, f"{what} needs all {count(len(self), 'row')} in memory, where they", remedy)

    def collected(self) -> Table:
        """All the rows in memory, whatever the budget."""
        return self._derived(self._gathered(self.each(_numbered_in_source)), self.columns)

    @property
    def is_collected(self) -> bool:
        return self._found.data is not None

    @property
    def fits(self) -> bool:
        return self.size <= budget()

    @property
    def lazy(self) -> pl.LazyFrame:
        from polars.io.plugins import register_io_source

        recipes = self.recipes

        def frames(
            columns: list[str] | None, keep: pl.Expr | None, rows: int | None, _: int | None
        ) -> Iterator[pl.DataFrame]:
            for recipe in recipes:
                frame = recipe.load().frame.slice(0, rows)
                rows = None if rows is None else rows - frame.height
                frame = frame if keep is None else frame.filter(keep)
                yield frame if columns is None else frame[columns]
                if rows == 0:
                    return

        return register_io_source(frames, schema=self.schema)

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return self.template.schema

    @property
    def size(self) -> float:
        return len(self) * max(self.template.row_size, 8 * len(self.columns) * (not len(self.template)))

    @property
    def row_size(self) -> float:
        return self.size / max(1, len(self))

    @property
    def lengths(self) -> Sequence[int]:
        """The rows in each part."""
        if self._found.lengths is None:
            self._found.lengths = list(self.each(len))
        return self._found.lengths

    def __len__(self) -> int:
        return sum(self.lengths)

    # Passes

    def each(self, function: Callable[[Table], T]) -> Iterator[T]:
        return in_order(partial(_on_part, function), self.recipes)

    def each_with(self, functions: Mapping[int, Callable[[Table], T]]) -> Iterator[T]:
        """A function of its own for each of the parts that have these indices."""
        return in_order(lambda job: _on_part(*job), [(own, self.recipes[index]) for index, own in functions.items()])

    def head(self, rows: int) -> Table:
        found = [_numbered_in_source(self.template.head(rows))]
        if len(found[0]) < rows:
            found = [found[0].clear()]
            for recipe in self.recipes:
                if (wanted := rows - sum(map(len, found))) > 0:
                    found += in_order(partial(_on_part, partial(_first_rows, wanted)), [recipe])
        return self._derived(self._gathered(found), self.columns)

    def take(self, indices: Ints | pl.Series) -> Table:
        """The rows at these indices, in memory."""
        if self.is_collected or len(indices) == len(self):
            return super().take(indices)
        require_memory(len(indices) * self.row_size, count(len(indices), "row"), "Draw fewer of them with sample")
        order = np.argsort(indices, kind="stable")
        taken = self.each_with(
            {index: partial(_rows_at, own) for index, own in self._places(np.asarray(indices)[order]).items()}
        )
        return self._derived(self._gathered(taken)[np.argsort(order)], self.columns)

    def _places(self, indices: Ints) -> dict[int, Ints]:
        """Rising indices of rows, as indices within each part that has any."""
        starts = np.cumsum([0, *self.lengths])
        pieces = np.split(indices.astype(np.int64), np.searchsorted(indices, starts[1:-1]))
        return {index: own - starts[index] for index, own in enumerate(pieces) if len(own)}

    # Steps, which read nothing

    def then(
        self,
        function: Callable[[Table], Table],
        lengths: Sequence[int] | None,
        schema: Mapping[str, pl.DataType] | None = None,
    ) -> Streamed:
        """The table after a step on each part. `schema` is given where the first rows may not show it."""
        with room_for_a_part():
            made = function(self.template)
        template = made.keep(made.columns)
        if wider := {name: dtype for name, dtype in (schema or {}).items() if dtype != made[name].dtype}:
            template = template.with_storage(wider)
        change = Change(function, dict(template.columns), template.schema)
        return self._like([recipe.then(change) for recipe in self.recipes], template, lengths)

    def only(self, allowed: Callable[[range], Mask]) -> Streamed:
        """The rows that are `allowed`, which tells that of the raw rows with any range of numbers."""
        assert self.raw is not None
        columns, schema, recipes, counts = dict(self.columns), self.schema, [], []
        for recipe in self.recipes:
            mask = allowed(recipe.numbers)
            recipes.append(recipe.then(Change(partial(_only, np.packbits(mask)), columns, schema)))
            counts.append(int(np.count_nonzero(mask)))
        assert self.template.raw is not None
        template = _only(np.packbits(allowed(range(len(self.template.raw.table)))), self.template)
        is_whole = self._found.lengths is not None and len(self) == len(self.raw.table)
        return self._like(recipes, template, counts if is_whole else None)

    def map(self, function: Callable[[Table], Table]) -> Streamed:
        """The table after a step that keeps every row."""
        return self.then(function, self._found.lengths)

    def raw_rows(self) -> Table:
        return self.map(Table.raw_rows)

    def real_raw_rows(self) -> Table:
        return self.raw_rows()

    def keep(self, names: Iterable[str]) -> Table:
        kept = list(names)
        return self.described(Result()) if kept == list(self.columns) else self.map(lambda part: part.keep(kept))

    def rename(self, names: Mapping[str, str]) -> Table:
        return self.map(lambda part: part.rename(names))

    def with_roles(self, roles: Mapping[str, Role]) -> Table:
        return self.map(lambda part: part.with_roles(roles))

    def to_dict(self) -> dict[str, Any]:
        """Of more rows than a part may hold, only the first are given."""
        if self.size <= MOST_PART_BYTES:
            return self.collected().described(self).to_dict()
        note = f"The frame holds the first {TEMPLATE_ROWS} of {count(len(self), 'row')}. Use write for them all."
        return self.head(TEMPLATE_ROWS).described(self).noting(note).to_dict()

    def _gathered(self, frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
        data = pl.concat([_numbered_in_source(self.template.head(0)), *frames], rechunk=True)
        return data.cast({ROW: pl.UInt32}) if self.recipes[-1].numbers.stop < 2**32 else data

    def _plain(self) -> Table:
        table = self._like(self.recipes, self.template, None)
        table._found = self._found
        return table

    def _like(self, recipes: Sequence[Recipe], template: Table, lengths: Sequence[int] | None) -> Streamed:
        table = Streamed(recipes, template, lengths)
        table.raw = self.raw
        return table


class StreamedRaw(Raw):
    """Raw rows that stay in their files. They have the ids that they would have in memory."""

    def rows_at(self, positions: pl.Series) -> Table:
        return self.table.take(positions)

    def _numbered(self, table: Table) -> Table:
        assert isinstance(table, Streamed)
        if table.raw is not None:
            # These are other rows than the raw ones above them, as held-out predictions are.
            with room_for_a_part():
                marks = table.take(np.arange(0, len(table), fingerprint_stride(len(table)))).frame
            readers = [partial(_frame_of, recipe) for recipe in table.recipes]
            table = Streamed.of(readers, table.lengths, table.head(TEMPLATE_ROWS), fingerprint_of(marks, len(table)))
        self.fingerprint = table.recipes[0].source
        return table._plain()


def _on_part(function: Callable[[Table], T], recipe: Recipe) -> T:
    part = recipe.load()
    with numbered_as_in_source(part), room_for_a_part():
        return function(part)


def _within_budget(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The first rows, by which a table's size is judged, may be far shorter than the later ones."""
    size = 0.0
    for frame in frames:
        size += frame.drop(ROW).estimated_size()
        require_memory(size, "This needs all the rows in memory, and even some", "Draw fewer with sample first")
        yield frame


def _only(bits: Ints, part: Table) -> Table:
    return part.where(pl.Series(np.unpackbits(bits).view(bool)[part.positions.to_numpy()]))


def _frame_of(recipe: Recipe) -> pl.DataFrame:
    return recipe.load().frame


def _numbered_in_source(part: Table) -> pl.DataFrame:
    return part.frame.hstack([part.numbers.alias(ROW)])


def _first_rows(rows: int, part: Table) -> pl.DataFrame:
    return _rows_at(np.arange(min(rows, len(part))), part)


def _rows_at(indices: Ints, part: Table) -> pl.DataFrame:
    return detached(_numbered_in_source(part.take(indices)))


def detached(frame: pl.DataFrame) -> pl.DataFrame:
    """A copy that holds its own text. A few cells that were picked from a part would keep all of it in memory."""
    return pl.read_ipc(frame.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue()).cast(frame.schema)

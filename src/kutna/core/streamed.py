"""`Streamed`: a table that is held as recipes for its parts. `core/parts.py` has what operators use."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import polars as pl

from kutna.core.arrays import Ints
from kutna.core.columns import Role
from kutna.core.errors import KutnaError
from kutna.core.memory import budget, require_memory, spell_size
from kutna.core.raw import Raw, fingerprint_of, fingerprint_stride
from kutna.core.recipes import (
    MOST_PART_BYTES,
    Change,
    Recipe,
    conformed,
    in_order,
    numbered_as_in_source,
    room_for_a_part,
)
from kutna.core.result import Result
from kutna.core.table import ROW, Table
from kutna.core.words import count

if TYPE_CHECKING:
    pass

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

    @property
    def _data(self) -> pl.DataFrame:  # type: ignore[override]
        """All the rows, for whatever does not stream. This is the one place that refuses them."""
        if not self.fits:
            raise KutnaError(
                f"This needs all {count(len(self), 'row')} in memory, where they would take about "
                f"{spell_size(self.size)}, and the memory budget is {spell_size(budget())}. Draw some of them with "
                "sample first, or raise the budget with --memory or kt.use_memory."
            )
        with _collecting:
            if self._found.data is None:
                self._found.data = self._gathered(self.each(_numbered_in_source))
        return self._found.data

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
        if self._found.data is not None or len(indices) == len(self):
            return super().take(indices)
        require_memory(len(indices) * self.row_size, count(len(indices), "row"), "Draw fewer of them with sample")
        order = np.argsort(indices, kind="stable")
        taken = self.each_with(
            {index: partial(_rows_at, own) for index, own in self.places(np.asarray(indices)[order]).items()}
        )
        return self._derived(self._gathered(taken)[np.argsort(order)], self.columns)

    def places(self, indices: Ints) -> dict[int, Ints]:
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

    def then_each(self, functions: Sequence[Callable[[Table], Table]], lengths: Sequence[int] | None) -> Streamed:
        """The table after a step that picks rows, and is another for each part."""
        columns, schema = dict(self.columns), self.schema
        recipes = [r.then(Change(own, columns, schema)) for r, own in zip(self.recipes, functions, strict=True)]
        starts = self.recipes[0].numbers.start == 0 and len(self.recipes[0].numbers) >= TEMPLATE_ROWS
        template = functions[0](self.template) if starts else self.template.head(0)
        return self._like(recipes, conformed(template, columns, schema), lengths)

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
            return super().to_dict()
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
            marks = table.take(np.arange(0, len(table), fingerprint_stride(len(table)))).frame
            readers = [partial(_frame_of, recipe) for recipe in table.recipes]
            table = Streamed.of(readers, table.lengths, table.head(TEMPLATE_ROWS), fingerprint_of(marks, len(table)))
        self.fingerprint = table.recipes[0].source
        return table._plain()


def _on_part(function: Callable[[Table], T], recipe: Recipe) -> T:
    part = recipe.load()
    with numbered_as_in_source(part), room_for_a_part():
        return function(part)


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

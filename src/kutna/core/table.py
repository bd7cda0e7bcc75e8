"""`Table`: rows with typed columns, and the few operations that operators build on."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import numpy as np
import polars as pl

from kutna.core import columns as selection
from kutna.core.arrays import Floats, Ints
from kutna.core.columns import NUMERIC, SINGLE_ROLES, TYPES, Column, Columns, ColumnType, Role, roots_of, type_of
from kutna.core.errors import KutnaError
from kutna.core.result import Result
from kutna.core.words import quoted

if TYPE_CHECKING:
    from kutna.core.lineage import Lineage
    from kutna.core.process import Step
    from kutna.core.raw import Raw

T = TypeVar("T")

# The hidden column: each row's position among the raw rows. It is missing on a synthetic row.
ROW = "\x1frow"


def col(name: str) -> pl.Expr:
    """`pl.col` for a user's column name, which Polars would read as a pattern if it were `*` or `^...$`."""
    if name == "*" or (name.startswith("^") and name.endswith("$")):
        return pl.col(f"^{pl.escape_regex(name)}$")
    return pl.col(name)


class Table(Result):
    """Rows with a type and a role for each column.

    Nominal and text columns are stored as strings (a nominal one may also be Boolean), ordinal ones as enums.
    A missing value is null, never NaN.
    """

    raw: Raw | None = None
    lineage: Lineage | None = None
    # Shared by tables that differ only in their weights, so that a learner need not convert them again.
    memo: dict[Hashable, Any] | None = None
    # Settings that a source guessed, to be written into its step.
    guesses: Mapping[str, Any] = MappingProxyType({})

    def __init__(
        self,
        data: pl.DataFrame,
        types: Mapping[str, ColumnType] | None = None,
        known: Mapping[str, Column] | None = None,
    ) -> None:
        """Columns that are not `known` from another table are regular, and typed by `types` or by their storage."""
        super().__init__()
        self._data = data
        types, known = types or {}, known or {}
        self.columns: Mapping[str, Column] = MappingProxyType(
            {
                name: known.get(name) or Column(types.get(name) or type_of(data[name].dtype), name)
                for name in data.columns
                if name != ROW
            }
        )

    @property
    def frame(self) -> pl.DataFrame:
        """The data."""
        frame = self._data.clone()
        if ROW in frame.columns:
            frame.drop_in_place(ROW)
        return frame

    @property
    def lazy(self) -> pl.LazyFrame:
        """The data as a Polars query."""
        return self.frame.lazy()

    @property
    def types(self) -> dict[str, ColumnType]:
        return {name: column.type for name, column in self.columns.items()}

    @property
    def roles(self) -> dict[str, Role]:
        return {name: column.role for name, column in self.columns.items()}

    @property
    def schema(self) -> dict[str, pl.DataType]:
        """How each column is stored."""
        return {name: dtype for name, dtype in self._data.schema.items() if name != ROW}

    @property
    def size(self) -> float:
        """About how many bytes the rows take in memory."""
        # Text takes 16 bytes a cell however short it is.
        return sum(values.estimated_size() + 16 * len(values) * (values.dtype == pl.String) for values in self._data)

    @property
    def row_size(self) -> float:
        return self.size / max(1, len(self))

    def __len__(self) -> int:
        return self._data.height

    def __getitem__(self, name: str) -> pl.Series:
        """One column's values."""
        return self._data.get_column(name if name in self.columns else self.find(name))

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        """`make()`, or what it gave for another table with the same `memo`. It must not depend on the weights."""
        if self.memo is None:
            return make()
        if key not in self.memo:
            self.memo[key] = make()
        return cast(T, self.memo[key])

    # Looking columns up

    def find(self, name: str, types: Collection[ColumnType] = TYPES) -> str:
        """The exact name of one column, which must have one of `types`."""
        return selection.require_type(self.columns, name, types)

    def pick(self, wanted: Columns | None = None, types: Collection[ColumnType] = TYPES) -> list[str]:
        """The names that a `columns` setting selects: by default, all regular columns of these types."""
        return selection.pick(self.columns, wanted, types)

    def with_role(self, role: Role) -> str | None:
        """The name of the first column that has this role."""
        return next((name for name, column in self.columns.items() if column.role == role), None)

    def label(self) -> str:
        name = self.with_role("label")
        if name is None:
            raise KutnaError("The table has no label. Name the column to predict with read(label=...) or set_role.")
        return name

    def weights(self) -> Floats | None:
        """The values of the `weight` column, which count as repeats of their rows."""
        name = self.with_role("weight")
        if name is None:
            return None
        weights = self[self.find(name, NUMERIC)].cast(pl.Float64).to_numpy()
        if len(faults := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
            found = self[name][int(faults[0])]
            raise KutnaError(
                f"The weight {name!r} is {'missing' if found is None else found} in row {faults[0] + 1}. "
                "Every weight must be a number, zero or more."
            )
        return weights

    # Changing rows

    @property
    def rows(self) -> pl.LazyFrame:
        """The data with its hidden `ROW` column, for a query whose outcome goes to `with_rows`."""
        return self._data.lazy()

    def with_rows(self, rows: pl.LazyFrame | pl.DataFrame) -> Table:
        """Other rows. Columns keep their types and roles by name."""
        return self._derived(rows.collect(engine="in-memory") if isinstance(rows, pl.LazyFrame) else rows, self.columns)

    def take(self, indices: Ints | pl.Series) -> Table:
        """The rows at these indices."""
        return self._derived(self._data[indices], self.columns)

    def head(self, rows: int) -> Table:
        """The first rows, in memory."""
        return self._derived(self._data.head(rows), self.columns)

    def where(self, keep: pl.Expr | pl.Series) -> Table:
        """The rows for which `keep` is true."""
        return self._derived(self._data.filter(keep), self.columns)

    @property
    def positions(self) -> pl.Series:
        """Where each row is among the raw rows."""
        return self._data.get_column(ROW)

    @property
    def numbers(self) -> pl.Series:
        """Where each row is in its source, counted from 0."""
        return self.positions.cast(pl.Int64) if self.raw is None else self.raw.numbers_at(self.positions)

    def raw_rows(self) -> Table:
        """These rows as they were at the source or the last reshape."""
        assert self.raw is not None
        if self.positions.has_nulls():
            raise KutnaError("The table holds synthetic rows, which have no raw form. Use the table above that step.")
        return self.raw.rows_at(self.positions)

    def real_raw_rows(self) -> Table:
        """`raw_rows` of all but the synthetic rows."""
        return (self.keep([]).where(self.positions.is_not_null()) if self.positions.has_nulls() else self).raw_rows()

    # Changing columns

    def with_columns(
        self,
        values: Mapping[str, pl.Expr | pl.Series],
        *,
        types: Mapping[str, ColumnType] | None = None,
        made_from: Iterable[str] | Mapping[str, Iterable[str]] | None = None,
        role: Role | None = None,
    ) -> Table:
        """Add or overwrite columns. An overwritten one keeps its role.

        `made_from` names the columns that the values were computed from. It is worked out for an expression; give it
        for a series that comes from other columns than the one it overwrites. A mapping gives each its own.
        """
        data = self._with_data(values)
        shared = None
        if made_from is not None and not isinstance(made_from, Mapping):
            shared = roots_of(self.columns[name] for name in made_from)
        columns = dict(self.columns.items())
        for name, value in values.items():
            old, dtype = self.columns.get(name), (data[name] if isinstance(value, pl.Expr) else value).dtype
            read = value.meta.root_names() if isinstance(value, pl.Expr) else [name]
            read = list(made_from[name]) if isinstance(made_from, Mapping) else read
            roots = roots_of(self.columns[n] for n in read if n in self.columns) if shared is None else shared
            stays_text = old is not None and old.type == "text" and dtype == pl.String
            columns[name] = Column(
                type=(types or {}).get(name) or ("text" if stays_text else type_of(dtype)),
                origin=old.origin if old else self._fresh_origin(name),
                role=role or (old.role if old else "regular"),
                made_from=roots,
            )
        return self._derived(data, columns)

    def _with_data(self, values: Mapping[str, pl.Expr | pl.Series]) -> pl.DataFrame:
        named, rows = [value.alias(name) for name, value in values.items()], len(self)
        finished = [value for value in named if isinstance(value, pl.Series) and len(value) == rows]
        if len(finished) < len(named):
            return self._data.with_columns(named)
        # Finished columns need no query, which on a small table costs more than the work.
        places = {name: place for place, name in enumerate(self._data.columns)}
        data = self._data.hstack([column for name, column in zip(values, finished, strict=True) if name not in places])
        for name, column in zip(values, finished, strict=True):
            if name in places:
                data.replace_column(places[name], column)
        return data

    def with_storage(self, dtypes: Mapping[str, pl.DataType]) -> Table:
        """The same values in wider storage, such as reals for whole numbers."""
        changed = {name: replace(self.columns[name], type=type_of(dtype)) for name, dtype in dtypes.items()}
        return self._derived(self._data.cast(pl.Schema(dtypes)), {**self.columns, **changed})

    def with_terms(self, name: str, terms: Iterable[str]) -> Table:
        """Name the entries of a vector column."""
        return self._derived(self._data, {**self.columns, name: replace(self.columns[name], terms=tuple(terms))})

    def with_history(self, names: Iterable[str], origins: frozenset[str]) -> Table:
        """Record what these columns were made from, where that is not among the table's own columns."""
        changed = {name: replace(self.columns[name], made_from=origins) for name in names}
        return self._derived(self._data, {**self.columns, **changed})

    def with_roles(self, roles: Mapping[str, Role]) -> Table:
        """Set roles. A column that loses a single role, such as the label, to another becomes `meta`."""
        roles = {self.find(name): role for name, role in roles.items()}
        columns = dict(self.columns)
        for single in SINGLE_ROLES:
            takers = [name for name, role in roles.items() if role == single]
            if len(takers) > 1:
                raise KutnaError(f"Only one column can be the {single}, but {quoted(takers)} were given that role.")
            if takers:
                columns |= {name: replace(c, role="meta") for name, c in self.columns.items() if c.role == single}
        columns |= {name: replace(columns[name], role=role) for name, role in roles.items()}
        return self._derived(self._data, columns)

    def keep(self, names: Iterable[str]) -> Table:
        """Only these columns, in this order."""
        hidden = [self.positions] if ROW in self._data.columns else []
        return self._derived(pl.DataFrame([*(self[name] for name in names), *hidden]), self.columns)

    def drop(self, names: Iterable[str]) -> Table:
        dropped = set(names)
        return self.keep(name for name in self.columns if name not in dropped)

    def rename(self, names: Mapping[str, str]) -> Table:
        columns = {names.get(name, name): column for name, column in self.columns.items()}
        if len(columns) < len(self.columns):
            raise KutnaError(f"Renaming to {quoted(names.values())} would give two columns one name. Choose another.")
        return self._derived(self._data.rename(dict(names)), columns)

    def beside(self, other: Table, names: Iterable[str]) -> Table:
        """Add or overwrite columns with those of a table that has the same rows in the same order."""
        added = {name: other.columns[name] for name in names}
        return self._derived(self._with_data({name: other[name] for name in added}), {**self.columns, **added})

    def free_name(self, name: str) -> str:
        """`name`, or `name_2`, `name_3`, ... if a column has it."""
        return free_name(name, self.columns)

    # Describing a step

    def noting(self, *findings: str, **metrics: Any) -> Table:
        """The same rows, with sentences and numbers that say what a step did."""
        return self.described(Result(findings=[*self._findings, *findings], metrics={**self._metrics, **metrics}))

    def described(self, summary: Result) -> Table:
        """The same rows, with the findings, metrics, further tables and charts of `summary`."""
        table = self._plain()
        table._findings, table._metrics = summary._findings, summary._metrics
        table._tables, table._charts = summary._tables, summary._charts
        return table

    def _plain(self) -> Table:
        return self._derived(self._data, self.columns)

    def _fresh_origin(self, name: str) -> str:
        # A renamed or dropped raw column may have had this name first.
        return free_name(name, self.raw.origins) if self.raw else name

    def _derived(self, data: pl.DataFrame, columns: Mapping[str, Column]) -> Table:
        table = Table(data, known=columns)
        table.raw = self.raw
        return table

    def _with_step(self, step: Step) -> Self:
        table = super()._with_step(step)
        if self.lineage is not None:
            table.lineage = self.lineage.with_step(step, self)
        return table


def free_name(name: str, taken: Collection[str]) -> str:
    candidate, copy = name, 1
    while candidate in taken:
        copy += 1
        candidate = f"{name}_{copy}"
    return candidate

"""What a model expects of raw rows, and how new rows are made to fit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kutna.core.columns import CATEGORICAL, NUMERIC, ColumnType, Role, levels_of, loose_match
from kutna.core.errors import KutnaError
from kutna.core.features import as_floats
from kutna.core.parallel import map_columns
from kutna.core.raw import Raw
from kutna.core.state import State, Stored
from kutna.core.streaming.parts import summarise_parts
from kutna.core.table import Table
from kutna.core.words import cell, count, listed, quoted

# A column with more categories is like an id: new values are expected, and the old ones are not stored.
_MOST_LEVELS = 1000
# Past this, the new values of a streamed column are no longer collected.
_MOST_UNSEEN = 100_000
_TRUTHS = dict.fromkeys(("1", "1.0", "yes"), "true") | dict.fromkeys(("0", "0.0", "no"), "false")
_STORAGE: dict[str, pl.DataType] = {
    "integer": pl.Int64(),
    "real": pl.Float64(),
    "date": pl.Date(),
    "time": pl.Time(),
    "date_time": pl.Datetime("us"),
    "tokens": pl.List(pl.String),
    "vector": pl.Struct({"index": pl.List(pl.Int32), "value": pl.List(pl.Float64)}),
}


@dataclass(frozen=True)
class Expected(Stored):
    """One raw column. It is `needed` if a feature depends on it. `zone` is empty for times that had none."""

    name: str
    type: ColumnType
    role: Role
    needed: bool
    levels: tuple[str, ...] | None = None
    span: tuple[float, float] | None = None
    boolean: bool = False
    zone: str | None = None

    def conform(self, values: pl.Series) -> pl.Series:
        if values.dtype == pl.Null or values.null_count() == len(values):
            return self.blank(len(values))
        if self.type in (*CATEGORICAL, "text"):
            return self._as_text(values)
        wanted = _STORAGE.get(self.type, values.dtype)
        if self.type == "integer" and not values.dtype.is_integer():
            wanted = pl.Float64()
        if values.dtype.base_type() == wanted.base_type():
            return self._in_zone(values)
        if values.dtype == pl.String and self.type == "date":
            converted = values.str.to_date("%Y-%m-%d", strict=False)
        elif values.dtype.is_nested() or values.dtype.is_temporal() != wanted.is_temporal():
            converted = self.blank(len(values))
        else:
            converted = (values.cast(pl.String) if values.dtype == pl.Enum else values).cast(wanted, strict=False)
        misfits = (converted.is_null() & values.is_not_null()).arg_true()
        if len(misfits) and (self.needed or self.role == "label"):
            raise KutnaError(
                f"Column {self.name!r} was {self.type} in training, but row {misfits[0] + 1} holds "
                f"{cell(values[misfits[0]])!r}. Correct that cell, or give the column's type to read."
            )
        return self._in_zone(converted)

    def blank(self, rows: int) -> pl.Series:
        return pl.Series(self.name, [None], self._storage()).new_from_index(0, rows)

    def unusual(self, values: pl.Series) -> Counter[str]:
        """How many rows hold each value unlike any in training. The first of the far numbers stands for them all."""
        if self.levels is not None:
            text = self._respelled(values).drop_nulls()
            unseen = text.filter(~text.is_in(self.levels)).alias("value")
            return Counter(dict(unseen.value_counts().iter_rows()) if len(unseen) else {})
        if self.span is not None and values.dtype.is_numeric():
            low, high = self.span
            margin = (high - low) / 2
            numbers = as_floats(values)
            if (
                np.fmin.reduce(numbers, initial=low) < low - margin
                or np.fmax.reduce(numbers, initial=high) > high + margin
            ):
                far = values.filter(~values.is_between(low - margin, high + margin))
                return Counter({cell(far[0]): len(far)})
        return Counter()

    def surprise(self, unusual: Counter[str]) -> str:
        if self.span is None:
            commonest = sorted(unusual.items(), key=lambda pair: (-pair[1], pair[0]))
            shown = listed((f"{value!r} ({count(n, 'row')})" for value, n in commonest), limit=4)
            many = "at least " * (len(unusual) >= _MOST_UNSEEN) + count(len(unusual), "value")
            return f"Column {self.name!r} has {many} not seen in training: {shown}."
        low, high = self.span
        return (
            f"Column {self.name!r} is far outside its training range of {cell(low)} to {cell(high)} in "
            f"{count(unusual.total(), 'row')}, such as {next(iter(unusual))}. Trust those predictions less."
        )

    def _in_zone(self, values: pl.Series) -> pl.Series:
        """The same moments on the clock that training used. With a zone on one side only, there is no telling them."""
        given = _zone_of(values.dtype)
        if given is None or self.zone in (None, given):
            return values
        if self.zone and given:
            return values.dt.convert_time_zone(self.zone)
        if not self.needed:
            return values
        if given:
            raise KutnaError(
                f"Column {self.name!r} had no time zone in training, but now its times have one. Write them as the "
                "local times that training used, without a zone."
            )
        raise KutnaError(
            f"Column {self.name!r} had a time zone in training, but now its times have none, so they could be hours "
            "off. Write each with its offset, as in 2024-05-31 14:00+02:00."
        )

    def _unseen(self, text: pl.Series) -> list[str]:
        return [] if self.levels is None else list(set(text.unique().to_list()) - {None, *self.levels})

    def _storage(self) -> pl.DataType:
        if self.type == "ordinal":
            return pl.Enum(self.levels or ())
        if self.zone:
            return pl.Datetime("us", self.zone)
        return pl.Boolean() if self.boolean else _STORAGE.get(self.type, pl.String())

    def _as_text(self, values: pl.Series) -> pl.Series:
        if values.dtype == self._storage() and (values.dtype != pl.String or not self._unseen(values)):
            return values
        text = self._respelled(values)
        if self.boolean:
            return text.replace_strict({"true": True, "false": False}, default=None, return_dtype=pl.Boolean)
        return text.cast(self._storage(), strict=False)

    def _respelled(self, values: pl.Series) -> pl.Series:
        """As text, with `YES ` and `2.0` written as training wrote them."""
        text = values.cast(pl.String)
        if self.boolean:
            return text.str.strip_chars().str.to_lowercase().replace(_TRUTHS)
        if self.levels is None:
            return text.str.strip_suffix(".0") if values.dtype.is_float() else text
        spellings = pl.DataFrame({"level": pl.Series(self.levels, dtype=pl.String)}).with_columns(
            key=_spelling_key(pl.col("level"), values.dtype.is_numeric())
        )
        pairs = (
            pl.DataFrame({"value": self._unseen(text)}, {"value": pl.String})
            .with_columns(key=_spelling_key(pl.col("value"), values.dtype.is_numeric()))
            .join(spellings.filter(pl.col("key").is_unique()), on="key")
        )
        return text.replace(pairs["value"], pairs["level"]) if len(pairs) else text


def _zone_of(dtype: pl.DataType) -> str | None:
    return (dtype.time_zone or "") if isinstance(dtype, pl.Datetime) else None


def _spelling_key(text: pl.Expr, numeric: bool) -> pl.Expr:
    return text.cast(pl.Float64, strict=False) if numeric else text.str.strip_chars().str.to_lowercase()


def _are_numbered(names: Collection[str]) -> bool:
    return all(name == f"column_{place}" for place, name in enumerate(names, 1))


@dataclass(frozen=True)
class Intake(State):
    """The raw columns that a model was trained from."""

    columns: tuple[Expected, ...]

    @classmethod
    def of(
        cls, rows: Table, needed: Collection[str], label: Collection[str], identifiers: Collection[str] = ()
    ) -> Intake:
        """`needed` and `label` hold the origins of the columns that the features and the label are made from.

        Nothing is kept of the values of the `identifiers`.
        """
        used = {name: column for name, column in rows.columns.items() if column.origin not in identifiers}
        nominal = [n for n, c in used.items() if c.type == "nominal" and (c.origin in needed or c.origin in label)]
        numeric = [name for name, column in used.items() if column.type in NUMERIC and column.origin in needed]

        def in_brief(part: Table) -> dict[str, list[Any]]:
            """Enough of each column to give its levels or its range."""
            distinct = {name: part[name].unique().head(_MOST_LEVELS + 1).to_list() for name in nominal}
            return distinct | {name: [part[name].min(), part[name].max()] for name in numeric}

        def merge(first: dict[str, list[Any]], second: dict[str, list[Any]]) -> dict[str, list[Any]]:
            distinct = {name: list({*first[name], *second[name]})[: _MOST_LEVELS + 1] for name in nominal}
            return distinct | {name: first[name] + second[name] for name in numeric}

        found, columns = summarise_parts(rows, in_brief, merge), []
        for (name, column), dtype in zip(rows.columns.items(), rows.schema.values(), strict=True):
            levels = span = None
            if isinstance(dtype, pl.Enum):
                levels = tuple(dtype.categories)
            elif name in found and column.type == "nominal":
                levels = (
                    tuple(levels_of(pl.Series(found[name], dtype=dtype))) if len(found[name]) <= _MOST_LEVELS else None
                )
            elif ends := [end for end in found.get(name, ()) if end is not None]:
                span = min(ends), max(ends)
            is_needed, boolean, zone = column.origin in needed, dtype == pl.Boolean, _zone_of(dtype)
            columns.append(Expected(name, column.type, column.role, is_needed, levels, span, boolean, zone))
        return cls(tuple(columns))

    def transform(self, table: Table) -> Table:
        """The expected columns in their order, types and roles. One that no feature needs may be absent."""
        self._require_places(table)
        found = self._found(table)
        absent = [expected.name for expected in self.columns if expected.needed and expected.name not in found]
        if absent:
            raise KutnaError(
                f"The model needs the {'column' if len(absent) == 1 else 'columns'} {quoted(absent)}, which the "
                f"table lacks. It has {quoted(table.columns, limit=8)}."
            )
        table = table.keep(found.values()).rename({given: name for name, given in found.items()})
        changed = {}
        for expected in self.columns:
            given = table[expected.name] if expected.name in found else None
            values = expected.blank(len(table)) if given is None else expected.conform(given)
            retyped = expected.type in ("nominal", "text") and table.types.get(expected.name) != expected.type
            if values is not given or retyped:
                changed[expected.name] = values
        table = table.with_columns(
            changed, types={e.name: e.type for e in self.columns if e.type in ("nominal", "text")}
        )
        table = table.keep(e.name for e in self.columns).with_roles({e.name: e.role for e in self.columns})
        # A step that goes back to the raw rows must find them in this form.
        return Raw(table).table

    def surprises(self, table: Table, as_given: Callable[[Table], Table] = lambda rows: rows) -> list[str]:
        """Sentences about values unlike any in training. `as_given` takes any of the rows to their raw form."""
        needed = [expected for expected in self.columns if expected.needed]

        def unusual(part: Table) -> list[Counter[str]]:
            rows = as_given(part)
            found = self._found(rows)
            return map_columns(
                lambda each: each.unusual(rows[found[each.name]]) if each.name in found else Counter(),
                needed,
                len(rows),
            )

        def merge(first: list[Counter[str]], second: list[Counter[str]]) -> list[Counter[str]]:
            for tally, more in zip(first, second, strict=True):
                has_room = len(tally) < _MOST_UNSEEN
                tally.update(more if has_room else {value: n for value, n in more.items() if value in tally})
            return first

        tallies = summarise_parts(table, unusual, merge)
        return [expected.surprise(tally) for expected, tally in zip(needed, tallies, strict=True) if tally]

    @property
    def had_no_header(self) -> bool:
        return _are_numbered([expected.name for expected in self.columns])

    def _require_places(self, table: Table) -> None:
        """With no header, leaving a column out renames all those after it, so they would be taken for others."""
        given, last = len(table.columns), len(self.columns)
        if given >= last or not (self.had_no_header and _are_numbered(table.columns)):
            return
        if any(expected.role == "label" for expected in self.columns[given:]) and given == last - 1:
            return
        raise KutnaError(
            f"The table has no header and {count(given, 'column')}, but the model was trained on {last}, so they "
            "cannot be matched. Give the same columns in the same order, with an empty one for an unknown label."
        )

    def _found(self, table: Table) -> dict[str, str]:
        """Each expected name that the table has, with the table's spelling of it."""
        spare = table.columns.keys() - {expected.name for expected in self.columns}
        matches = {e.name: e.name if e.name in table.columns else loose_match(e.name, spare) for e in self.columns}
        return {name: given for name, given in matches.items() if given is not None}

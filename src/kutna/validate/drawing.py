"""Drawing folds on a streamed table, by the rules that hold in memory.

Up to `EXACT_ROWS`, the columns that the draw reads are brought into memory, and the folds are the very same. Past that,
rows are dealt in bundles: a class's rows by a hash of their ids, or by their group, and by their stretch of time.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from kutna.core.arrays import Ints, Mask
from kutna.core.columns import NUMERIC
from kutna.core.errors import KutnaError
from kutna.core.lineage import Part
from kutna.core.memory import require_memory
from kutna.core.raw import ids_of
from kutna.core.streaming.parts import summarise_parts
from kutna.core.streaming.recipes import room_for_a_part
from kutna.core.streaming.streamed import Streamed, detached
from kutna.core.table import Table
from kutna.core.trial import Trial
from kutna.core.words import count
from kutna.validate.folds import Sampling, Units

EXACT_ROWS = 1_000_000
_BUNDLES, _GROUP_BUNDLES = 4096, 2**16
# With groups too, each of them has a bundle for each stretch, so there are fewer.
_STRETCHES, _STRETCHES_OF_GROUPS = 4096, 128
_TIMES_SEEN = 100_000
# What a split takes for each raw row: which part it is in, and the ids that a model records as seen.
_BYTES_A_ROW = 8
_BYTES_A_BUNDLE = 200


class Drawing:
    """`units` draws on `rows`, each of which stands for `sizes` of the trial's rows. `part` takes indices into them."""

    def __init__(self, trial: Trial[Any], sampling: Sampling) -> None:
        assert isinstance(trial.rows, Streamed)
        names = [name for name, role in trial.rows.roles.items() if role in ("label", "group", "order")]
        table = trial.rows.map(lambda part: part.keep(names))
        assert table.raw is not None
        self._trial, self._table, self._raw_rows = trial, table, len(table.raw.table)
        self.is_exact = len(table) <= EXACT_ROWS
        with room_for_a_part():
            what = f"Drawing folds on {count(self._raw_rows, 'row')}"
            require_memory(_BYTES_A_ROW * self._raw_rows, what, "Draw some of them with sample first")
        if self.is_exact:
            self.rows, self.sizes = table.collected(), np.ones(len(table), np.int64)
            self.units = Units(self.rows, ids_of(self.rows))
        else:
            self._key = _bundling(table, sampling)
            self._bundles = _bundles_of(table, self._key)
            self.rows, self.sizes = _as_rows(self._bundles, table), self._bundles["rows"].to_numpy()
            self.units = Units(self.rows, np.arange(len(self.rows)), self.sizes)
        self._among = self._masks([np.arange(len(self.rows))])[0] if len(table) < self._raw_rows else None

    def parts(self, train: Ints, *held_out: Ints) -> list[Part]:
        masks = self._masks([train, *held_out])
        among = np.broadcast_to(True, self._raw_rows) if self._among is None else self._among
        first = self._trial.part_of(masks[0], among)
        return [first, *(self._trial.part_of(mask, among, first) for mask in masks[1:])]

    def _masks(self, choices: Sequence[Ints]) -> list[Mask]:
        """For each choice of `rows`, which of the raw rows it stands for."""
        masks = [np.zeros(self._raw_rows, bool) for _ in choices]
        if self.is_exact:
            for mask, indices in zip(masks, choices, strict=True):
                mask[self.rows.positions.to_numpy()[indices]] = True
            return masks
        key, bundles = self._key, self._bundles.drop("rows", "first").with_row_index()
        chosen = [np.bincount(indices, minlength=len(bundles)) > 0 for indices in choices]

        def packed(part: Table) -> list[Ints]:
            assert part.raw is not None
            keys, own = key(part), np.zeros((len(chosen), len(part.raw.table)), bool)
            found = keys.join(bundles, keys.columns, "left", nulls_equal=True, maintain_order="left")["index"]
            own[:, part.positions.to_numpy()] = [flags[found.to_numpy()] for flags in chosen]
            return list(np.packbits(own, axis=1))

        for recipe, bits in zip(self._table.recipes, self._table.each(packed), strict=True):
            for mask, own in zip(masks, bits, strict=True):
                mask[recipe.numbers.start : recipe.numbers.stop] = np.unpackbits(own, count=len(recipe.numbers))
        return masks


def stretches(table: Streamed, order: str, many: int) -> Callable[[Table], pl.Series]:
    """Gives each row's stretch of time, of about `many` that hold equally many rows. Equal times share one."""
    column = table.map(lambda part: part.keep([order]))
    stride = max(1, len(table) // _TIMES_SEEN)
    times = pl.concat(column.each(lambda part: detached(part.frame.gather_every(stride)))).to_series().drop_nulls()
    cuts = times.sort().gather(np.arange(1, many) * len(times) // many).unique().sort() if len(times) else times
    return lambda part: cuts.search_sorted(part[order], side="right").set(part[order].is_null(), None)


def scattered(part: Table) -> Ints:
    """A number that looks random, and is the same for the rows of a group."""
    numbers = part.numbers.cast(pl.UInt64)
    if group := part.with_role("group"):
        numbers = part[group].cast(pl.String).hash().zip_with(part[group].is_not_null(), numbers)
    # The finisher of SplitMix64.
    mixed = numbers.to_numpy() + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray(mixed >> np.uint64(1), np.int64)


def _bundling(table: Streamed, sampling: Sampling) -> Callable[[Table], pl.DataFrame]:
    """Gives the `label`, `unit` and `time` of each row's bundle."""
    label, group, order = (table.with_role(role) for role in ("label", "group", "order"))
    stretch = order and stretches(table, order, _STRETCHES_OF_GROUPS if group else _STRETCHES)
    is_number, end = label and table.columns[label].type in NUMERIC, table.recipes[-1].numbers.stop

    def key(part: Table) -> pl.DataFrame:
        if group:
            unit = scattered(part) if order or sampling == "linear" else scattered(part) % _GROUP_BUNDLES
        elif order:
            unit = np.zeros(len(part), np.int64)
        else:
            unit = part.numbers.to_numpy() * _BUNDLES // end if sampling == "linear" else scattered(part) % _BUNDLES
        keys = {"unit": pl.Series(unit)}
        if label:
            keys["label"] = part[label].is_not_null().cast(pl.Int64).replace(0, None) if is_number else part[label]
        return pl.DataFrame(keys | ({"time": stretch(part)} if stretch else {}))

    return key


def _bundles_of(table: Streamed, key: Callable[[Table], pl.DataFrame]) -> pl.DataFrame:
    """Each bundle's key, with how many `rows` it has, in the order of their `first` rows."""

    def summed(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.group_by(pl.exclude("rows", "first")).agg(pl.sum("rows"), pl.min("first"))

    def merge(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
        both = summed(first.vstack(second))
        with room_for_a_part():
            require_memory(_BYTES_A_BUNDLE * len(both), "Drawing folds on so many groups", "Draw some rows with sample")
        return both

    def of_part(part: Table) -> pl.DataFrame:
        return detached(summed(key(part).with_columns(rows=pl.lit(1, pl.Int64), first=part.numbers)))

    return summarise_parts(table, of_part, merge).sort("first")


def _as_rows(bundles: pl.DataFrame, table: Table) -> Table:
    """The bundles under the names and roles of the table's own columns."""
    sources = {"label": "label", "group": "unit", "order": "time"}
    named = {name: role for name, role in table.roles.items() if role in sources}
    if (order := table.with_role("order")) and (gaps := int(bundles.filter(pl.col("time").is_null())["rows"].sum())):
        raise KutnaError(f"The order column {order!r} is missing in {count(gaps, 'row')}. Fill or filter them first.")
    frame = pl.DataFrame({name: bundles[sources[role]] for name, role in named.items()} or {"unit": bundles["unit"]})
    if order and table.schema[order] == pl.String:
        frame = frame.with_columns(frame[order].cast(pl.String).str.zfill(9))
    return Table(frame).with_roles(named)

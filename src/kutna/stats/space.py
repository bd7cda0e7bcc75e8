"""How a table with mixed columns and gaps becomes points for a metric. `proximity.py` measures between them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Mask
from kutna.core.columns import NUMERIC, TEMPORAL, Columns, ColumnType
from kutna.core.design import Design
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE, WITH_VECTORS, Feature, Features, as_floats
from kutna.core.memory import require_memory
from kutna.core.parallel import blocks, map_columns
from kutna.core.state import Stored
from kutna.core.streaming.parts import map_parts
from kutna.core.streaming.passes import by_column
from kutna.core.table import Table
from kutna.core.vectors import Vector, side_by_side, vectors_in
from kutna.core.words import quoted
from kutna.stats.sketches import distinct_counts
from kutna.stats.sparse_points import SPARSE_METRICS, SparsePoints
from kutna.stats.weighted import known_in, spread_of

Metric = Literal["euclidean", "manhattan", "chebyshev", "cosine", "hamming", "jaccard", "levenshtein", "dtw", "gower"]

_SPELLED: tuple[ColumnType, ...] = ("text", "nominal", "ordinal", "integer")
# Past this, a sum of squares overflows.
_LARGEST_VALUE = 1e140
_MANY_NAMES = 20
MOST_DENSE_TERMS = 5000
_CELLS_A_BLOCK = 200_000


@dataclass(frozen=True)
class Space(Stored):
    """What a metric learned from its training rows. `notes` say how nominal columns and gaps are treated."""

    metric: Metric
    notes: tuple[str, ...]

    @staticmethod
    def of(table: Table, metric: Metric = "euclidean", columns: Columns | None = None, sparse: bool = False) -> Space:
        """The space of the chosen columns, or of all regular ones that the metric can use.

        A caller that can work with `SparsePoints` says `sparse`. For others, each term of a vector is a coordinate.
        """
        if metric == "levenshtein":
            return SpelledSpace.of_column(table, metric, _text_column(table, columns))
        chosen = table.pick(columns)
        if metric == "hamming" and len(chosen) == 1 and _holds_codes(table, chosen[0]):
            return SpelledSpace.of_column(table, metric, chosen[0])
        if metric == "jaccard":
            if vectors := vectors_in(table, chosen):
                raise KutnaError(
                    f"The jaccard metric takes tokens, and {vectors[0].name!r} is a vector. Leave vectorize out."
                )
            return SetSpace.of_columns(table, table.pick(columns, (*USABLE, "tokens")))
        coded = metric in ("hamming", "gower", "dtw")
        types = NUMERIC if metric == "dtw" else USABLE if coded else WITH_VECTORS
        stays_sparse = sparse and metric in SPARSE_METRICS and vectors_in(table, chosen)
        kind = CodedSpace if coded else SparseSpace if stays_sparse else VectorSpace
        if columns is not None:
            return kind.of_features(table, metric, Features.of(table, table.pick(columns, types)))
        # Hamming and Gower are made for categories, so in a short table a column of different ones is no sign of names.
        names = _naming_rows(table, chosen, _MANY_NAMES if coded else 4)
        if not names or not table.drop(names).pick(None, types):
            return kind.of_features(table, metric, Features.of(table, None, types))
        features = Features.of(table.drop(names), None, types)
        note = f"Not used, as nearly every row has its own value, like a name: {quoted(names)}."
        return kind.of_features(table, metric, replace(features, notes=(*features.notes, note)))

    @property
    def columns(self) -> list[str]:
        """The table's columns that the points are made from."""
        raise NotImplementedError

    def points(self, table: Table) -> Floats:
        """A new C-contiguous array with a row for each of the table's."""
        raise NotImplementedError


@dataclass(frozen=True)
class VectorSpace(Space):
    """Complete numeric rows, which can be averaged: the Euclidean, Manhattan, Chebyshev and cosine metrics.

    A point is a row of the design divided by `units`, which are 1 but for dates and times.
    """

    design: Design
    units: Floats

    @classmethod
    def of_features(cls, table: Table, metric: Metric, features: Features) -> VectorSpace:
        checked, features = map_parts(table, partial(_refuse_huge, features=features)), _with_all_terms(features)
        design, notes = Design.of(checked, features, weighted=True), []
        if nominal := _of_type(features, "nominal"):
            notes.append(f"Each category of {quoted(nominal)} counts as a column of 0 and 1.")
        if ordinal := _of_type(features, "ordinal"):
            notes.append(f"Neighbouring levels of {quoted(ordinal)} are 1 apart.")
        moments, units = _of_type(features, *TEMPORAL), {}
        if moments and len(features.each) == 1:
            notes.append(f"{quoted(moments)} counts in {'hours' if features.each[0].type == 'time' else 'days'}.")
        elif moments:
            # They have no unit in common with other columns, and in days they would drown any that were normalized.
            notes.append(f"Dates and times in {quoted(moments)} count in standard deviations.")
            spreads = by_column(table, moments, lambda *column: spread_of(*known_in(*column)))
            units = {name: float(own.deviation) or 1.0 for name, own in zip(moments, spreads, strict=True)}
        by_term = [units.get(terms.feature.name, 1.0) for terms in design.terms for _ in terms.fill]
        return cls(metric, (*notes, *design.notes), design, np.array(by_term))

    @property
    def columns(self) -> list[str]:
        return self.design.sources

    def points(self, table: Table) -> Floats:
        shape, read, start = (len(table), len(self.units)), self.design.reader(table), 0
        require_memory(8 * shape[0] * shape[1], f"A matrix of {shape[0]:,} rows by {shape[1]:,} terms")
        points = np.empty(shape)
        # Turning columns into rows is quick on a block that fits the cache.
        parts = blocks(len(table), max(_CELLS_A_BLOCK // max(1, shape[1]), 3000))
        map_columns(lambda rows: np.copyto(points[rows], read(rows).T), parts, len(table))
        points[:, self.units != 1] /= self.units[self.units != 1]
        for terms in self.design.terms:
            # Only a gap or an unseen category is given the fill, so most columns need no second look.
            if terms.levels and (points[:, start] == terms.fill[0]).any():
                points[_unseen(terms.feature, table), start : start + len(terms.fill)] = 0
            start += len(terms.fill)
        return points


@dataclass(frozen=True)
class SparseSpace(Space):
    """The coordinates of the `ordinary` columns and then the terms of the `vectors`, as `SparsePoints`."""

    ordinary: VectorSpace
    vectors: tuple[Vector, ...]

    @classmethod
    def of_features(cls, table: Table, metric: Metric, features: Features) -> SparseSpace:
        ordinary = VectorSpace.of_features(table, metric, replace(features, vectors=()))
        numbers = _of_type(features, *NUMERIC)
        note = f"The terms count beside {quoted(numbers)}, and wide ranges there drown them. normalize evens that out."
        return cls(metric, (*ordinary.notes, *[note] * bool(numbers)), ordinary, features.vectors)

    @property
    def columns(self) -> list[str]:
        return [*self.ordinary.columns, *(vector.name for vector in self.vectors)]

    def points(self, table: Table) -> Any:
        return SparsePoints.of(side_by_side(self.ordinary.points(table), self.vectors, table))


@dataclass(frozen=True)
class CodedSpace(Space):
    """A number for each column, divided by its scale, with NaN for a gap: the Gower, Hamming and DTW metrics."""

    features: Features
    scales: tuple[float, ...]

    @classmethod
    def of_features(cls, table: Table, metric: Metric, features: Features) -> CodedSpace:
        _refuse_huge(table, features)
        scales, gappy = [], []
        for feature in features.each:
            values = feature.values(table)
            known = values[~np.isnan(values)]
            by_range = metric == "gower" and feature.type != "nominal" and len(known)
            scales.append(float(np.ptp(known)) or 1.0 if by_range else 1.0)
            if len(known) < len(values):
                gappy.append(feature.name)
        notes = []
        if metric == "gower":
            notes.append("Each column counts equally: numbers by their range, and categories as the same or different.")
        if gappy:
            fate = {"gower": "are left out of each comparison", "hamming": "count as a value of their own"}
            notes.append(f"Missing values in {quoted(gappy)} {fate.get(metric, 'are skipped in their series')}.")
        return cls(metric, (*notes, *features.notes), features, tuple(scales))

    @property
    def columns(self) -> list[str]:
        return self.features.names

    def points(self, table: Table) -> Floats:
        points = np.divide(self.features.matrix(table), self.scales, order="C")
        for index, feature in enumerate(self.features.each):
            if feature.type == "nominal":
                points[_unseen(feature, table), index] = -1
        if self.metric == "hamming":
            points[np.isnan(points)] = np.inf  # Unlike NaN, it equals itself.
        return points


@dataclass(frozen=True)
class SetSpace(Space):
    """1 for each item that a row holds: the Jaccard metric. A column with no `items` is itself an item.

    The last coordinate counts a row's items that training did not see.
    """

    items: dict[str, tuple[str, ...] | None]

    @classmethod
    def of_columns(cls, table: Table, names: list[str]) -> SetSpace:
        if not names:
            raise KutnaError("There is no regular column of numbers, categories or tokens to compare.")
        items: dict[str, tuple[str, ...] | None] = {}
        for name in names:
            is_flag = table[name].dtype == pl.Boolean or table.types[name] in NUMERIC
            items[name] = None if is_flag else tuple(_items(table[name])["item"].unique().sort())
        note = (
            "A row's set holds its categories, its tokens, and the columns where it is true or not zero. "
            "A missing value adds nothing."
        )
        return cls("jaccard", (note,), items)

    @property
    def columns(self) -> list[str]:
        return list(self.items)

    def points(self, table: Table) -> Floats:
        width = 1 + sum(1 if items is None else len(items) for items in self.items.values())
        require_memory(8 * width * len(table), f"A matrix of {len(table):,} rows by {width:,} items")
        points, start = np.zeros((len(table), width)), 0
        for name, items in self.items.items():
            if items is None:
                points[:, start] = (table[name].cast(pl.Float64) != 0).fill_null(False).to_numpy()
            else:
                held = _items(table[name])
                places = held["item"].cast(pl.Enum(items), strict=False).to_physical().cast(pl.Int64) + start
                np.add.at(points, (held["row"].to_numpy(), places.fill_null(-1).to_numpy()), 1)
            start += 1 if items is None else len(items)
        return points


@dataclass(frozen=True)
class SpelledSpace(Space):
    """One column's characters as code points, padded with 0: the Levenshtein metric, and Hamming's on codes."""

    column: str

    @classmethod
    def of_column(cls, table: Table, metric: Metric, name: str) -> SpelledSpace:
        notes = [f"Values of {name!r} are compared character by character."]
        if table[name].has_nulls():
            notes.append("A missing value counts as empty text.")
        return cls(metric, tuple(notes), name)

    @property
    def columns(self) -> list[str]:
        return [self.column]

    def texts(self, table: Table) -> pl.Series:
        return table[self.column].cast(pl.String).fill_null("").str.normalize("NFC")

    def points(self, table: Table) -> Floats:
        texts = self.texts(table)
        width = int(texts.str.len_chars().to_numpy().max(initial=1))
        require_memory(12 * width * len(table), f"{len(table):,} texts of up to {width:,} characters")
        return np.array(texts.to_list(), dtype=f"U{width}").view(np.uint32).reshape(-1, width).astype(np.float64)


def _with_all_terms(features: Features) -> Features:
    for vector in features.vectors:
        if len(vector.terms) > MOST_DENSE_TERMS:
            raise KutnaError(
                f"The vector {vector.name!r} has {len(vector.terms):,} terms, and this takes at most "
                f"{MOST_DENSE_TERMS:,}. Set max_terms in vectorize, or use topics first. kmeans and knn take any "
                "number with the euclidean or cosine metric."
            )
    return features.with_terms([np.arange(len(vector.terms)) for vector in features.vectors])


def _text_column(table: Table, columns: Columns | None) -> str:
    names = table.pick(columns, _SPELLED)
    if columns is None:
        names = table.pick("text") or table.pick(["nominal", "ordinal"]) or names
    if len(names) != 1:
        found = f"there are {len(names)}: {quoted(names)}" if names else "there is none"
        raise KutnaError(f"The levenshtein metric compares one column of text, and {found}. Name it in columns.")
    return names[0]


def _holds_codes(table: Table, name: str) -> bool:
    """Whether a column holds texts of one length, or strings of bits that were read as numbers."""
    if table.types[name] not in _SPELLED or table[name].dtype == pl.Boolean:
        return False
    texts = table[name].cast(pl.String).drop_nulls()
    if table.types[name] == "integer" and not texts.str.contains("^[01]+$").all():
        return False
    return table.types[name] == "text" or texts.str.len_chars().n_unique() == 1


def _naming_rows(table: Table, names: list[str], fewest: int) -> list[str]:
    """The nominal columns in which nearly every row has its own value."""
    counts = distinct_counts(table, [name for name in names if table.columns[name].type == "nominal"])
    return [name for name, (distinct, known) in counts.items() if distinct >= max(fewest, 0.9 * known)]


def _items(values: pl.Series) -> pl.DataFrame:
    """The distinct pairs of a `row` and an `item` in it."""
    pairs = values.alias("item").to_frame().with_row_index("row")
    if values.dtype == pl.List:
        pairs = pairs.explode("item")
    return pairs.drop_nulls().cast({"item": pl.String}).unique()


def _of_type(features: Features, *types: ColumnType) -> list[str]:
    return [feature.name for feature in features.each if feature.type in types]


def _unseen(feature: Feature, table: Table) -> Mask:
    """The rows whose category training did not see. It differs from all that it did see."""
    return np.asarray(np.isnan(feature.values(table)) & table[feature.name].is_not_null().to_numpy())


def _refuse_huge(table: Table, features: Features) -> Table:
    def check(name: str) -> None:
        values = as_floats(table[name])
        # A modest sum of squares clears a column in one pass.
        if not np.einsum("i,i->", values, values) < _LARGEST_VALUE**2:
            huge = values[np.isfinite(values) & (np.abs(values) > _LARGEST_VALUE)]
            if len(huge):
                raise KutnaError(
                    f"Column {name!r} holds {huge[0]:g}, which is too large to measure distances with. "
                    "If it marks a missing value, use declare_missing; otherwise rescale the column."
                )

    map_columns(check, _of_type(features, "real"), len(table))
    return table

"""Target encoding: a category becomes the label's mean in it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.errors import KutnaError
from kutna.core.features import Feature, as_floats, codes
from kutna.core.memory import require_memory
from kutna.core.parallel import map_columns
from kutna.core.predictor import Labelled
from kutna.core.result import Result
from kutna.core.state import State, Stored
from kutna.core.table import Table
from kutna.core.words import quoted
from kutna.prepare.placing import claim, in_place_of


@dataclass(frozen=True)
class CategoryMeans(Stored):
    """`means` has a row for each of the new `names`, and a column for each slot: see `_slots`."""

    feature: Feature
    names: tuple[str, ...]
    means: Floats


@dataclass(frozen=True)
class TargetMeans(State):
    """The means are the shares of `classes`, or of the label itself if it is a number."""

    label: str
    classes: tuple[str, ...]
    each: tuple[CategoryMeans, ...]
    smoothing: float
    folds: int
    seed: int

    def transform(self, table: Table) -> Table:
        return self._placed(table, [own.means[:, _slots(table, own.feature)] for own in self.each])

    def transform_training(self, table: Table) -> Table:
        outcomes, weights = _outcomes(table, self.label, self.classes)
        fold = _inner_folds(table, self.folds, self.seed)

        def from_other_folds(own: CategoryMeans) -> Floats:
            slots, width = _slots(table, own.feature), own.means.shape[1]
            encoded = np.empty(outcomes.shape)
            for number in range(self.folds):
                inside = fold == number
                means = _means(slots, width, outcomes, np.where(inside, 0, weights), own.means[:, -1], self.smoothing)
                encoded[:, inside] = means[:, slots[inside]]
            return encoded

        return self._placed(table, map_columns(from_other_folds, self.each, len(table)))

    def summarise(self, training: Table | None) -> Result:
        what = f"mean of {self.label!r}"
        if self.classes:
            what = f"share of {repr(self.classes[0]) if len(self.classes) == 1 else 'each class'} in {self.label!r}"
        listing = pl.concat(
            pl.DataFrame(
                {"category": pl.Series([*own.feature.levels, None], dtype=pl.String), "value": means[:-1]}
            ).select(pl.lit(name).alias("column"), pl.all())
            for own in self.each
            for name, means in zip(own.names, own.means, strict=True)
        )
        findings = [
            f"Each category of {quoted(own.feature.name for own in self.each)} became its {what}.",
            f"So that no row sees its own label, each of {self.folds} parts of these rows was encoded from the others.",
        ]
        return Result(findings=findings, tables={"Values for new rows": listing})

    def _placed(self, table: Table, encoded: list[Floats]) -> Table:
        made = {
            own.feature.name: {name: pl.Series(row) for name, row in zip(own.names, values, strict=True)}
            for own, values in zip(self.each, encoded, strict=True)
        }
        return in_place_of(table, made)


def learn_means(table: Table, names: list[str], smoothing: float, folds: int, seed: int) -> TargetMeans:
    rows = Labelled.of(table)
    label, classes = rows.target.name, rows.target.classes
    if label in names:
        raise KutnaError(f"{label!r} is the label, which cannot be encoded by itself. Use the method ordinal.")
    if len(classes) == 2:
        first, second = np.bincount(rows.y, rows.weights)
        classes = classes[:1] if first < second else classes[1:]
    width = max(1, len(classes))
    require_memory(8 * width * (len(names) + 1) * len(table), f"Encoding {len(names):,} columns by {width:,} classes")
    outcomes, weights = _outcomes(table, label, classes)
    overall, taken = outcomes @ weights / (weights.sum() or 1), set(table.columns)

    each = []
    for name in names:
        feature = Feature.of(table, name)
        means = _means(_slots(table, feature), len(feature.levels) + 2, outcomes, weights, overall, smoothing)
        made: tuple[str, ...] = (name,)
        if width > 1 or table.columns[name].role != "regular":
            made = tuple(claim(f"{name}_{suffix}", taken) for suffix in classes or ["mean"])
        each.append(CategoryMeans(feature, made, means))
    return TargetMeans(label, classes, tuple(each), smoothing, folds, seed)


def _slots(table: Table, feature: Feature) -> Ints:
    """Each row's category code. The two slots after the categories are for a gap and for an unseen category."""
    values, gap = table[feature.name], len(feature.levels)
    known = codes(values, feature.levels).cast(pl.Int64).fill_null(gap + 1).to_numpy()
    return np.where(values.is_null().to_numpy(), gap, known) if values.has_nulls() else known


def _outcomes(table: Table, label: str, classes: tuple[str, ...]) -> tuple[Floats, Floats]:
    """What is averaged, a row of it for each new column, and the rows' weights."""
    values, weights = table[label], table.weights()
    # A synthetic row carries the label of the rows that it was made from, whichever fold those are in.
    counted = (values.is_not_null() & table.positions.is_not_null()).to_numpy()
    if classes:
        outcomes = as_floats(codes(values, classes)) == np.arange(len(classes))[:, None]
    else:
        outcomes = as_floats(values)[None]
    weights = counted * (1.0 if weights is None else weights)
    return np.where(weights > 0, outcomes, 0.0), weights


def _means(slots: Ints, width: int, outcomes: Floats, weights: Floats, overall: Floats, smoothing: float) -> Floats:
    sizes = np.bincount(slots, weights, width) + smoothing
    excess = [np.bincount(slots, (row - mean) * weights, width) for row, mean in zip(outcomes, overall, strict=True)]
    return np.asarray(overall[:, None] + np.array(excess) / np.where(sizes > 0, sizes, 1))


def _inner_folds(table: Table, folds: int, seed: int) -> Ints:
    """Each row's fold. A group stays in one, and so do a row's copies."""
    assert table.raw is not None
    row = pl.Series(table.raw.ids).gather(table.positions).rank("dense").fill_null(0).cast(pl.Int64)
    group = table.with_role("group")
    unit = row if group is None else (-table[group].rank("dense").cast(pl.Int64)).fill_null(row)
    units = unit.rank("dense").to_numpy().astype(np.intp) - 1
    return np.asarray(np.random.default_rng(seed).permutation(units.max(initial=0) + 1)[units] % folds)

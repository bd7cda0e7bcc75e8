"""`rank_features` and `select_features`: which columns say most about the label."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.charts.ranking import ranking
from kutna.core.arrays import Floats, Ints
from kutna.core.columns import CATEGORICAL, Columns, ColumnType
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE, Features
from kutna.core.kinds import Kind
from kutna.core.operator import result_operator, table_operator
from kutna.core.parallel import blocks, parallel_map
from kutna.core.predictor import Labelled
from kutna.core.result import Chart, Result
from kutna.core.settings import Count, Fraction, Seed
from kutna.core.state import State
from kutna.core.table import Table
from kutna.core.words import count, listed, number, quoted
from kutna.prepare import relevance
from kutna.prepare.bins import equal_shares
from kutna.prepare.relevance import Counts
from kutna.prepare.relief import relief
from kutna.prepare.useless import id_reason, without_copies

Method = Literal["information_gain", "gain_ratio", "gini", "chi_square", "correlation", "relief"]
Bins = Annotated[int, Ge(2), Le(1000)]

_MEASURES = {
    "information_gain": "information gain",
    "gain_ratio": "gain ratio",
    "gini": "fall in Gini impurity",
    "chi_square": "chi-square",
    "correlation": "correlation",
    "relief": "Relief weight",
}
_UNORDERED: tuple[ColumnType, ...] = ("nominal",)
_CELLS_A_BATCH = 100_000


@result_operator
def rank_features(
    table: Table,
    columns: Columns | None = None,
    *,
    method: Method = "information_gain",
    bins: Bins | None = None,
    neighbors: Count = 10,
    seed: Seed = 0,
) -> Result:
    """Rank the columns by how much each says about the label.

    The frame has a `column` and its `weight` in each row, the best first. For the four methods that count values, each
    category is a value and so is a gap. Numbers, dates and a numeric label are first cut into `bins` intervals with
    equally many rows. For `correlation`, a gap in a number stands at the column's mean. Rows with no label are left
    out, and weights count as repeats of their rows.

    Args:
        table: The rows.
        columns: The columns to rank. By default, all features that are numbers, categories or dates.
        method: `information_gain` is the fall in the label's entropy, in bits. `gain_ratio` divides that by the
            column's own entropy, so it does not favour columns with many values. `gini` is the fall in Gini impurity.
            `chi_square` is Pearson's statistic. `correlation` is the size of Pearson's r between numbers, the
            correlation ratio between a number and a category, and Cramér's V between categories. `relief` compares
            up to 500 rows with their nearest neighbours, and is the one method that finds columns which matter only
            together. There a weight scales a row's part, and a gap differs by the column's usual amount.
        bins: How many intervals a number is cut into; one with no more values than this is not cut. By default, the
            cube root of the number of rows, from 3 to 10.
        neighbors: How many near rows of each class `relief` compares a row with.
        seed: Fixes the rows that `relief` samples.

    Examples:
        >>> best = kt.rank_features(kt.read("sample:golf"), columns="nominal").frame.row(0)
        >>> best[0], round(best[1], 3)
        ('outlook', 0.247)
    """
    ranked = _rank(table, columns, method, bins, neighbors, seed)
    frame = pl.DataFrame({"column": ranked.columns, "weight": ranked.weights})
    ids = _category_ids(table, ranked.columns)
    leaders = [(name, weight) for name, weight in frame.iter_rows() if weight > 0 and name not in ids][:3]
    findings = [_headline(leaders, table.label(), _MEASURES[method]), *ranked.notes]
    if ids:
        findings.append(f"Do not trust the weight of {quoted(ids)}: an id fits these rows, and says nothing of others.")
    return Result(frame, metrics={"best": leaders[0][0] if leaders else None}, findings=findings, charts=ranked.charts)


def _headline(leaders: list[tuple[str, float]], label: str, measure: str) -> str:
    if not leaders:
        return f"No column says anything about {label!r}."
    (best, weight), *others = leaders
    lead = f"{best!r} says most about {label!r} ({measure} {number(weight)})"
    return f"{lead}, then {listed(f'{name!r} ({number(own)})' for name, own in others)}." if others else f"{lead}."


@dataclass(frozen=True)
class Ranked(State):
    """Columns from the best down, with their weights. As a step, it drops all of them but the `kept` ones."""

    method: str
    columns: tuple[str, ...]
    weights: Floats
    notes: tuple[str, ...]
    kept: tuple[str, ...] = ()

    def transform(self, table: Table) -> Table:
        return table.drop(set(self.columns) - set(self.kept))

    def summarise(self, training: Table | None) -> Result:
        kept, measure = set(self.kept), _MEASURES[self.method]
        chosen = [name in kept for name in self.columns]
        finding = f"Kept {len(kept):,} of {count(len(self.columns), 'column')}, by {measure}"
        return Result(
            findings=[f"{finding}: {quoted(self.kept)}." if kept else f"{finding}.", *self.notes],
            metrics={"kept": self.kept, "dropped": [name for name in self.columns if name not in kept]},
            tables={"Ranking": pl.DataFrame({"column": self.columns, "weight": self.weights, "kept": chosen})},
            charts=self.charts,
        )

    def charts(self) -> list[Chart]:
        measure = _MEASURES[self.method]
        title = "What each column says about the label"
        return [ranking(title, self.columns, self.weights.tolist(), measure[0].upper() + measure[1:])]


@table_operator(Kind.LEARNED)
def select_features(
    table: Table,
    columns: Columns | None = None,
    *,
    k: Count | None = 10,
    share: Fraction | None = None,
    method: Method = "information_gain",
    min_weight: float | None = None,
    rescale: bool = False,
    bins: Bins | None = None,
    neighbors: Count = 10,
    seed: Seed = 0,
) -> Ranked:
    """Keep the k columns that say most about the label.

    Columns are ranked as by `rank_features`, which says how gaps, categories and weights count. Validation ranks them
    afresh in each fold, so the choice cannot flatter the score. A nominal column with a different value in nearly
    every row is never chosen. Columns that are not ranked, such as the label and text, stay.

    Args:
        table: The rows.
        columns: The columns to choose among. By default, all features that are numbers, categories or dates.
        k: How many to keep at most. `None` sets no limit.
        share: The share of the columns to keep at most, in place of `k`.
        method: What they are ranked by, as in `rank_features`.
        min_weight: Keep only columns with at least this weight.
        rescale: Measure `min_weight` on a scale from 0, the lowest weight, to 1, the highest.
        bins: How many intervals a number is cut into, as in `rank_features`.
        neighbors: How many near rows of each class `relief` compares a row with.
        seed: Fixes the rows that `relief` samples.

    Examples:
        >>> kt.select_features(kt.read("sample:iris"), k=2).frame.columns
        ['petal_length', 'petal_width', 'species']
    """
    ranked = _rank(table, columns, method, bins, neighbors, seed)
    ids = _category_ids(table, ranked.columns)
    weights = ranked.weights
    if rescale:
        weights = (weights - weights.min()) / np.ptp(weights) if np.ptp(weights) else np.ones(len(weights))
    strong = ranked.columns[: None if min_weight is None else np.count_nonzero(weights >= min_weight)]
    kept = tuple(name for name in strong if name not in ids)[: max(1, round(share * len(weights))) if share else k]
    passed_over = [f"Passed over {quoted(ids)}: an id says nothing about new rows."] if ids else []
    return Ranked(method, ranked.columns, ranked.weights, (*ranked.notes, *passed_over), kept)


def _rank(table: Table, columns: Columns | None, method: Method, bins: int | None, neighbors: int, seed: int) -> Ranked:
    rows = Labelled.of(table)
    features = Features.of(rows.table, None if columns is None else table.pick(columns, USABLE))
    if rows.target.name in features.names:
        raise KutnaError(f"{rows.target.name!r} is the label, which cannot be ranked against itself. Leave it out.")
    total = len(rows.y) if rows.weights is None else max(len(rows.y), rows.weights.sum())
    bins = bins or int(np.clip(round(total ** (1 / 3)), 3, 10))
    notes = [*features.notes, *rows.target.notes]
    if method == "correlation":
        weights = _correlations(rows, features)
    elif method == "relief":
        weights = relief(rows, features, neighbors, seed)
    else:
        weights = _from_counts(rows, features, method, bins)
        if not rows.target.classes or any(feature.type not in CATEGORICAL for feature in features.each):
            notes.append(f"Numbers were cut into at most {bins} intervals with about equally many rows.")
    # Rounding leaves ties, and columns that say nothing, in the table's order.
    weights = np.round(weights, 12) + 0.0
    order = np.argsort(-weights, kind="stable")
    return Ranked(method, tuple(features.each[index].name for index in order), weights[order], tuple(notes))


def _from_counts(rows: Labelled, features: Features, method: str, bins: int) -> Floats:
    classes = rows.y if rows.target.classes else equal_shares(rows.y[None], rows.weights, bins)[0]

    def weigh(values: Floats, coded: bool) -> Floats:
        codes = _with_gap_code(values) if coded else equal_shares(values, rows.weights, bins)
        return relevance.FROM_COUNTS[method](Counts.of(codes, classes, rows.weights))

    return _in_batches(rows.table, features, CATEGORICAL, weigh)


def _correlations(rows: Labelled, features: Features) -> Floats:
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights

    def weigh(values: Floats, coded: bool) -> Floats:
        if coded and rows.target.classes:
            return relevance.cramers_v(Counts.of(_with_gap_code(values), rows.y, rows.weights))
        if coded:
            return relevance.spread_between_values(_with_gap_code(values), rows.y, weights)
        measure = relevance.spread_between_classes if rows.target.classes else relevance.pearson
        return measure(values, rows.y, weights)

    return _in_batches(rows.table, features, _UNORDERED, weigh)


def _in_batches(
    table: Table, features: Features, coded_types: Collection[ColumnType], weigh: Callable[[Floats, bool], Floats]
) -> Floats:
    """`weigh` is given some columns' values, and whether they are the codes of categories."""
    coded = np.array([feature.type in coded_types for feature in features.each])
    batches = [
        alike[block]
        for alike in (np.flatnonzero(coded), np.flatnonzero(~coded))
        for block in blocks(len(alike), max(1, _CELLS_A_BATCH // len(table)))
    ]
    weights = np.empty(len(coded))

    def run(batch: Ints) -> None:
        values = Features(tuple(features.each[index] for index in batch)).matrix(table).T
        weights[batch] = weigh(values, bool(coded[batch[0]]))

    parallel_map(run, batches)
    return weights


def _with_gap_code(codes: Floats) -> Ints:
    return np.asarray(np.nan_to_num(codes + 1), np.intp)


def _category_ids(table: Table, names: Sequence[str]) -> list[str]:
    nominal = [name for name in names if table.columns[name].type == "nominal"]
    rows = without_copies(table) if nominal else table
    return [name for name in nominal if id_reason(rows, name)]

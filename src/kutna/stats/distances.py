"""`distances`: how far apart rows are."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kutna.charts.heatmap import heatmap
from kutna.core.arrays import Floats, Ints
from kutna.core.columns import Columns, loose_match
from kutna.core.errors import KutnaError
from kutna.core.intake import Intake
from kutna.core.memory import require_memory
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.table import Table, free_name
from kutna.core.words import cell, count, number
from kutna.stats.proximity import map_distances, pairwise
from kutna.stats.space import Metric, Space, SpelledSpace

_MOST_TABULATED_ROWS = 20
_MOST_DRAWN_ROWS = 150
_MOST_TRACED_PAIRS = 10
_LONGEST_TRACED_TEXT = 60


@result_operator
def distances(
    table: Table,
    other: Table | None = None,
    *,
    metric: Metric = "euclidean",
    columns: Columns | None = None,
    trace: bool = False,
) -> Result:
    """Measure the distance between every two rows.

    `a` and `b` name the rows by their `id` column, or count them from 1. Numbers are not rescaled, except by `gower`.
    The findings say how nominal columns and missing values were treated. Weights count only in the means that fill
    gaps. A result that would not fit in memory is refused.

    Args:
        table: The rows.
        other: Further rows with the same columns. With them, each row of `table` is measured against each of these.
        metric: `euclidean`, `manhattan`, `chebyshev` and `cosine` take each category as a 0/1 column, and fill gaps
            with means. `cosine` is 1 minus the `similarity` beside it. `hamming` counts the columns that differ or,
            given one column of codes, the characters. `jaccard` compares sets of categories, tokens and non-zero
            columns. `levenshtein` counts the edits between the texts of one column. `dtw` takes a row's numbers as a
            series, and sums the absolute differences along the best alignment. `gower` is the mean difference over
            the columns that both rows have, each on a scale from 0 to 1.
        columns: The columns to compare. By default, all features that the metric can use.
        trace: With `levenshtein`, show the table of edit distances between prefixes, for the first 10 pairs.

    Examples:
        >>> words = kt.read(pl.DataFrame({"word": ["ahoj", "aoj", "ahooj"]}))
        >>> kt.distances(words, metric="levenshtein").frame["distance"].to_list()
        [1.0, 1.0, 2.0]
    """
    if trace and metric != "levenshtein":
        raise KutnaError(f"trace shows the working of the levenshtein metric, and the metric is {metric}.")
    pairs = len(table) * (len(table) - 1) // 2 if other is None else len(table) * len(other)
    if not pairs:
        raise KutnaError("There is no pair of rows to measure. Give at least two rows, or one in each of two tables.")
    space = Space.of(table, metric, columns)
    labels = 16 * (isinstance(space, SpelledSpace) + bool(table.with_role("id")))
    require_memory(
        (48 + 2 * labels) * pairs, f"The distances of {pairs:,} pairs", "Take a sample, or use match for the nearest"
    )
    right = table if other is None else intake_like(table, space.columns, other).transform(other)
    left_points = space.points(table)
    right_points = left_points if other is None else space.points(right)
    a, b, found = _pairs(left_points, right_points, metric, within=other is None)
    names = row_names(table), row_names(table if other is None else other)
    frame = pl.DataFrame({"a": names[0].gather(a), "b": names[1].gather(b), "distance": found})
    if metric == "cosine":
        frame = frame.with_columns(similarity=1 - pl.col("distance"))
    if isinstance(space, SpelledSpace):
        frame = frame.with_columns(text_a=space.texts(table).gather(a), text_b=space.texts(right).gather(b))
        names = space.texts(table), space.texts(right)
    down, across = ([cell(name) for name in side.head(_MOST_DRAWN_ROWS)] for side in names)
    corner = pairwise(left_points[: len(down)], right_points[: len(across)], metric)

    tables = {"Matrix": _grid(corner, down, across)} if max(len(table), len(right)) <= _MOST_TABULATED_ROWS else {}
    findings = [_extremes(frame, metric), *space.notes]
    if trace:
        tables |= _traces(frame.head(_MOST_TRACED_PAIRS))

    def charts() -> list[Chart]:
        note = f"The first {_MOST_DRAWN_ROWS} rows." if corner.shape != (len(table), len(right)) else ""
        return [heatmap(f"Distances by the {metric} metric", corner, down, across, "Row", "Row", "Distance", note=note)]

    metrics = {"pairs": pairs, "min": found.min(), "mean": found.mean(), "max": found.max()}
    return Result(frame, metrics=metrics, findings=findings, tables=tables, charts=charts)


def row_names(table: Table) -> pl.Series:
    """What people call each row: its `id`, or its number from 1."""
    name = table.with_role("id")
    return pl.int_range(1, len(table) + 1, eager=True) if name is None else table[name]


def intake_like(reference: Table, columns: Sequence[str], table: Table) -> Intake:
    """What gives these columns of `table` the names and types that they have in `reference`."""
    if absent := [name for name in columns if loose_match(name, table.columns) is None]:
        raise KutnaError(f"Only one of the two tables has the column {absent[0]!r}. Name those to compare in columns.")
    reference = reference.keep(columns)
    return Intake.of(reference, {column.origin for column in reference.columns.values()}, ())


def _pairs(left: Floats, right: Floats, metric: Metric, within: bool) -> tuple[Ints, Ints, Floats]:
    """Both indices and the distance of every pair. Within one table, each pair comes once."""

    def flatten(rows: slice, block: Floats) -> tuple[Ints, Ints, Floats]:
        wanted = np.arange(len(right)) > np.arange(rows.start, rows.stop)[:, None] if within else block == block
        a, b = np.nonzero(wanted)
        return (a + rows.start).astype(np.uint32), b.astype(np.uint32), block[wanted]

    a, b, found = map(np.concatenate, zip(*map_distances(flatten, left, right, metric), strict=True))
    return a, b, found


def _extremes(frame: pl.DataFrame, metric: Metric) -> str:
    def pair(index: int | None) -> str:
        row = frame.row(index or 0, named=True)
        if "text_a" in row:
            return f"{row['text_a'][:40]!r} and {row['text_b'][:40]!r}"
        return f"rows {cell(row['a'])} and {cell(row['b'])}"

    found = frame["distance"]
    least, most = found.arg_min() or 0, found.arg_max() or 0
    if len(found) == 1:
        return f"The {metric} distance between {pair(0)} is {number(found[0], 4)}."
    return (
        f"Of {count(len(found), 'pair')}, the closest by the {metric} metric is {pair(least)} "
        f"({number(found[least], 4)}), and the farthest is {pair(most)} ({number(found[most], 4)})."
    )


def _grid(cells: Floats, down: Sequence[str], across: Sequence[str]) -> pl.DataFrame:
    columns: dict[str, object] = {"": down}
    for index, name in enumerate(across):
        columns[free_name(name, columns)] = cells[:, index]
    return pl.DataFrame(columns)


def _traces(pairs: pl.DataFrame) -> dict[str, pl.DataFrame]:
    tables = {}
    for first, second in pairs.select("text_a", "text_b").iter_rows():
        if max(len(first), len(second)) > _LONGEST_TRACED_TEXT:
            raise KutnaError(f"trace shows texts of up to {_LONGEST_TRACED_TEXT} characters. Run it without trace.")
        # Letters may repeat, and a frame's column names may not.
        across = ["ε", *(f"{place} {letter}" for place, letter in enumerate(second, 1))]
        tables[f"Edits from {first!r} to {second!r}"] = _grid(_edit_table(first, second), ["ε", *first], across)
    return tables


def _edit_table(first: str, second: str) -> Ints:
    """The edit distance from each prefix of `first` to each prefix of `second`."""
    edits = np.add.outer(np.arange(len(first) + 1), np.arange(len(second) + 1))
    for i, letter in enumerate(first):
        for j, other in enumerate(second):
            edits[i + 1, j + 1] = min(edits[i, j + 1] + 1, edits[i + 1, j] + 1, edits[i, j] + (letter != other))
    return edits

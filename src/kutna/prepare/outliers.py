"""`detect_outliers` and `remove_outliers`: rows that are unlike the others."""

from typing import Annotated

import polars as pl
from annotated_types import Le

from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.settings import Count, NonNegative, Positive, Seed
from kutna.core.table import Table
from kutna.core.words import count
from kutna.prepare.detector import Method, OutlierDetector, learn_detector

OutlierShare = Annotated[Positive, Le(0.5)]
Neighbors = Annotated[Count, Le(1000)]


@table_operator(Kind.LEARNED)
def detect_outliers(
    table: Table,
    columns: Columns | None = None,
    *,
    method: Method = "iqr",
    threshold: NonNegative | None = None,
    share: OutlierShare | None = None,
    rows: Count | None = None,
    neighbors: Neighbors = 20,
    scale: bool = True,
    seed: Seed = 0,
) -> OutlierDetector:
    """Mark the rows that are unlike the others, and say which values make them odd.

    It adds `outlier` (true or false), `outlier_score` and `outlier_reason`, none of which is a feature. New rows are
    compared with the training rows. A gap is never odd, and an infinite value always is. Nominal columns are not looked
    at. Weights count as repeats in each column's centre and spread, and play no part in finding neighbours or trees.

    Args:
        table: The rows.
        columns: The columns to look at. By default, all numeric features; `iqr`, `z_score` and `tails` skip those
            of 0 and 1.
        method: `iqr` scores a row by how many interquartile ranges its oddest value lies beyond the quartiles, and
            `z_score` by how many standard deviations it lies from the mean. The others look at all the columns
            together. `distance` is the mean distance to the nearest rows. `lof`, the local outlier factor, is how much
            denser those rows lie than the row itself. Those two keep up to 20,000 training rows in the model.
            `isolation_forest` is high if a few random cuts set the row apart. `tails` suits skewed columns: it measures
            each value against the length of its column's tail, and against what the row's other values lead one to
            expect, both in the standard deviations of a normal distribution.
        threshold: A row that scores above this is an outlier. By default 1.5 for `iqr` and `lof`, 3 for `z_score`, 5
            for `tails` and 0.6 for `isolation_forest`. For `distance` it is learned: three interquartile ranges above
            the upper quartile of the scores, and at least twice their median.
        share: Set the threshold so that this share of the rows are outliers.
        rows: Set it so that this many rows are.
        neighbors: How many nearest rows `distance` and `lof` use.
        scale: Whether `distance` and `lof` first bring the columns to one spread.
        seed: Fixes the trees, and the sample of a large table.

    Examples:
        >>> heights = kt.read(pl.DataFrame({"height": [171, 168, 1800, 175, 166, 180]}))
        >>> kt.detect_outliers(heights).frame.filter("outlier")["outlier_reason"].to_list()
        ['height = 1800 is high']
    """
    if rows is not None:
        if threshold is not None or share is not None:
            raise KutnaError("rows says where outliers begin, and so does threshold or share. Give only one of them.")
        share = rows / max(rows, len(table))
    return learn_detector(table, columns, method, threshold, share, neighbors, scale, seed)


@table_operator(Kind.TRAINING_ONLY)
def remove_outliers(
    table: Table,
    columns: Columns | None = None,
    *,
    method: Method | None = None,
    threshold: NonNegative | None = None,
    share: OutlierShare | None = None,
    neighbors: Neighbors = 20,
    scale: bool = True,
    seed: Seed = 0,
) -> Table:
    """Leave outliers out of the training rows.

    Held-out and new rows are all kept, so a score still covers the hard cases. After `detect_outliers`, it removes the
    rows which that step marked, unless it is given columns, a method, a threshold or a share of its own. Gaps, nominal
    columns and weights are treated as they are there.

    Args:
        table: The rows.
        columns: The columns to look at. By default, all numeric features.
        method: How rows are scored, as in `detect_outliers`. By default, `iqr`.
        threshold: A row that scores above this is removed.
        share: Remove this share of the rows instead.
        neighbors: How many nearest rows `distance` and `lof` use.
        scale: Whether `distance` and `lof` first bring the columns to one spread.
        seed: Fixes the trees, and the sample of a large table.

    Examples:
        >>> len(kt.remove_outliers(kt.read("sample:iris")))
        146
    """
    flag = table.with_role("outlier")
    if flag is not None and all(setting is None for setting in (columns, method, threshold, share)):
        kept = table.where(~_as_flags(table[flag]))
        removed = len(table) - len(kept)
        return kept.noting(f"Removed {removed:,} of {count(len(table), 'row')}, marked in {flag!r}.", outliers=removed)
    detector = learn_detector(table, columns, method or "iqr", threshold, share, neighbors, scale, seed)
    marked = detector.transform_training(table)
    return table.where(~marked[detector.names[0]]).described(detector.report(marked, "Removed"))


def _as_flags(values: pl.Series) -> pl.Series:
    text = values.cast(pl.String).str.to_lowercase().fill_null("false")
    yes, no = text.is_in(["true", "yes", "1", "1.0"]), text.is_in(["false", "no", "0", "0.0"])
    if len(other := text.filter(~(yes | no))):
        raise KutnaError(f"The outlier column {values.name!r} holds {other[0]!r}. It must hold true or false.")
    return yes

"""`quantiles`, `moments` and `histogram`: one view each of a numeric column's distribution."""

from itertools import islice
from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Ge, Le, MinLen

from kutna.charts import bars
from kutna.charts.lines import lines
from kutna.core.arrays import Floats
from kutna.core.columns import Columns
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import Count, Positive, Share
from kutna.core.table import Table
from kutna.core.words import cell, listed, number, percent
from kutna.stats.bins import bin_edges
from kutna.stats.distribution import Distribution, QuantileMethod
from kutna.stats.selection import MOST_TOLD, count_type, distributions
from kutna.stats.shape import SHAPES, shape_of, spell

_MOST_SINGLE_BARS = 30


@result_operator
def quantiles(
    table: Table,
    columns: Columns | None = None,
    *,
    levels: Share | Annotated[list[Share], MinLen(1)] | None = None,
    method: QuantileMethod = "linear",
) -> Result:
    """Give the values below which given shares of the rows lie.

    The frame has `column`, `level` and `value`. Missing and infinite values are left out, and so are columns that are
    not numeric. Weights count as repeats of their rows.

    Args:
        table: The rows.
        columns: The columns. By default, all numeric features and a numeric label.
        levels: Shares from 0 to 1. By default 0.05, 0.25, 0.5, 0.75 and 0.95.
        method: `linear` interpolates between neighbouring values, as Excel's PERCENTILE does. `empirical` takes the
            first value at which the share is reached, or the mean of two where it is met exactly.

    Examples:
        >>> numbers = kt.read(pl.DataFrame({"x": [6, 1, 3, 5, 6, 2, 1, 2, 1, 5, 4]}))
        >>> kt.quantiles(numbers, levels=[0.25, 0.5, 0.75]).frame["value"].to_list()
        [1.5, 3.0, 5.0]
    """
    spreads, notes = distributions(table, columns)
    shares = np.atleast_1d([0.05, 0.25, 0.5, 0.75, 0.95] if levels is None else levels)
    values = {name: spread.quantiles(shares, method) for name, spread in spreads.items()}
    frame = pl.DataFrame(
        {
            "column": np.repeat(list(values), len(shares)).tolist(),
            "level": np.tile(shares, len(values)),
            "value": np.concatenate(list(values.values())),
        }
    )
    told = dict(islice(spreads.items(), MOST_TOLD))
    points = {name: _quantile_points(spread, shares, values[name]) for name, spread in told.items()}
    return Result(
        frame,
        findings=[*(f"In {name!r}, {listed(each, limit=9)}." for name, each in points.items()), *notes],
        charts=lambda: [_quantile_chart(name, spread, shares, method) for name, spread in told.items()],
    )


def _quantile_points(spread: Distribution, levels: Floats, values: Floats) -> list[str]:
    """As in "25% of the values lie up to 1.5", "50% up to 3"."""
    return [
        f"{100 * level:g}% {'' if index else 'of the values lie '}up to {spell(value, spread)}"
        for index, (level, value) in enumerate(zip(levels.tolist(), values.tolist(), strict=True))
    ]


def _quantile_chart(name: str, spread: Distribution, levels: Floats, method: QuantileMethod) -> Chart:
    grid, marked = np.union1d(np.linspace(0, 1, 401), levels), levels[:: 1 + len(levels) // 10]
    marks = zip(marked.tolist(), spread.quantiles(marked, method).tolist(), strict=True)
    return lines(
        f"The quantiles of {name}",
        {name: (grid, spread.quantiles(grid, method))},
        "Share of the rows",
        name,
        marks={f"{100 * level:g}%: {spell(value, spread)}": (level, value) for level, value in marks},
        x_options={"tickformat": ".0%"},
    )


@result_operator
def moments(table: Table, columns: Columns | None = None, *, max_order: Annotated[int, Ge(1), Le(50)] = 4) -> Result:
    """Give the moments about zero and about the mean.

    The frame has `column`, `order`, `raw` (the mean of x to that power), `central` (the same of x minus its mean) and
    `standardised` (the central moment in standard deviations). All divide by n. Missing and infinite values are left
    out, and so are columns that are not numeric. Weights count as repeats of their rows.

    Args:
        table: The rows.
        columns: The columns. By default, all numeric features and a numeric label.
        max_order: The highest order to give.

    Examples:
        >>> kt.moments(kt.read(pl.DataFrame({"x": [0, 0, 0, 4]}))).frame["central"].to_list()
        [0.0, 3.0, 6.0, 21.0]
    """
    spreads, notes = distributions(table, columns)
    rows = [
        (name, order, spread.raw_moment(order), spread.central_moment(order), spread.standardised_moment(order))
        for name, spread in spreads.items()
        for order in range(1, max_order + 1)
    ]
    schema = {"column": pl.String, "order": pl.Int64} | dict.fromkeys(("raw", "central", "standardised"), pl.Float64)
    told = dict(islice(spreads.items(), MOST_TOLD))
    return Result(
        pl.DataFrame(rows, schema, orient="row"),
        findings=[*(_moments_finding(name, spread) for name, spread in told.items()), *notes],
        charts=lambda: [distribution_chart(name, spread) for name, spread in told.items()],
    )


def _moments_finding(name: str, spread: Distribution) -> str:
    skewness, kurtosis = spread.skewness("population"), spread.kurtosis("population")
    if skewness is None or kurtosis is None:
        return f"{name!r} is always {cell(spread.least)}."
    tails = "heavier than" if kurtosis > 0.5 else "lighter than" if kurtosis < -0.5 else "like"
    return (
        f"{name!r} has mean {spell(spread.mean, spread)} and variance {number(spread.central_moment(2))}. It "
        f"{SHAPES[shape_of(spread)[0]]} (skewness {skewness:z.2f}), with tails {tails} a normal distribution's "
        f"(excess kurtosis {kurtosis:z.2f})."
    )


@result_operator
def histogram(
    table: Table,
    columns: Columns | None = None,
    *,
    bins: Count | list[float] | None = None,
    width: Positive | None = None,
) -> Result:
    """Count the values in bins that are closed on the right.

    A value on an edge belongs to the bin below it, and the first bin also holds its left edge. The frame has `column`,
    `low`, `high`, `count`, `share`, `cumulative_share` and `density` (the share over the bin's width). Missing and
    infinite values are left out, and so are columns that are not numeric. Weights count as repeats of their rows.

    Args:
        table: The rows.
        columns: The columns. By default, all numeric features and a numeric label.
        bins: A number of equal bins from the least value to the greatest (at most 10,000), or a list of edges. By
            default the bins have a round width that suits the data.
        width: The width of each bin, in place of `bins`. The edges are multiples of it.

    Examples:
        >>> numbers = kt.read(pl.DataFrame({"x": [0, 1, 2, 2, 3, 4]}))
        >>> kt.histogram(numbers, bins=2).frame.select("low", "high", "count").rows()
        [(0.0, 2.0, 4), (2.0, 4.0, 2)]
    """
    spreads, notes = distributions(table, columns)
    edges = {name: bin_edges(spread, bins, width) for name, spread in spreads.items()}
    frames = {name: binned_frame(table, name, spread, edges[name]) for name, spread in spreads.items()}
    told = dict(islice(spreads.items(), MOST_TOLD))
    return Result(
        pl.concat(frames.values()),
        findings=[*(_histogram_finding(name, spread, edges[name]) for name, spread in told.items()), *notes],
        charts=lambda: [distribution_chart(name, spread, edges[name]) for name, spread in told.items()],
    )


def binned_frame(table: Table, name: str, spread: Distribution, edges: Floats) -> pl.DataFrame:
    counts = spread.binned(edges)
    return pl.DataFrame(
        {
            "column": [name] * len(counts),
            "low": edges[:-1],
            "high": edges[1:],
            "count": pl.Series(counts).cast(count_type(table)),
            "share": counts / spread.total,
            "cumulative_share": spread.up_to(edges[1:]) / spread.total,
            "density": counts / spread.total / np.diff(edges),
        }
    )


def _histogram_finding(name: str, spread: Distribution, edges: Floats) -> str:
    shares = spread.binned(edges) / spread.total
    fullest = int(shares.argmax())
    finding = f"{name!r} {SHAPES[shape_of(spread)[0]]}."
    if shares[fullest]:
        low, high = (spell(edge, spread) for edge in edges[fullest : fullest + 2].tolist())
        finding += f" Its fullest bin, from {low} to {high}, holds {percent(shares[fullest])} of the values."
    if outside := spread.count_outside(edges[0], edges[-1]):
        finding += f" Outside the bins: {number(outside)} of {number(spread.total)}."
    return finding


def distribution_chart(name: str, spread: Distribution, edges: Floats | None = None) -> Chart:
    """A histogram titled with the column's shape."""
    title = f"{name} {SHAPES[shape_of(spread)[0]]}"
    edges = _drawn_edges(spread) if edges is None else edges
    counts, widths = spread.binned(edges), np.diff(edges)
    if widths.max() > 1.01 * widths.min():
        return bars.histogram(title, edges, counts / widths, name, "Rows for each unit of width")
    return bars.histogram(title, edges, counts, name)


def _drawn_edges(spread: Distribution) -> Floats:
    """For whole numbers the edges lie between them, so that every bar spans equally many."""
    edges = bin_edges(spread)
    if (spread.values % 1).any() or max(-spread.least, spread.most) > 1e15:
        return edges
    width = 1 if spread.most - spread.least <= _MOST_SINGLE_BARS else max(1, round(edges[1] - edges[0]))
    return np.arange(spread.least // width, spread.most // width + 2) * width - 0.5

"""`contingency`: two columns' values counted against each other, and whether they are independent."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.charts.heatmap import heatmap
from kutna.core.arrays import Floats
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import ColumnName, Count, Seed
from kutna.core.streaming.passes import total_of
from kutna.core.table import Table, free_name
from kutna.core.words import number, p_value
from kutna.stats.independence import LEAST_EXPECTED, Independence, cross_counts, independence
from kutna.stats.selection import category_codes, category_levels, count_type, gap_note, weight_note
from kutna.stats.significance import Alpha, evidence, strength

MOST_CELLS = 100_000
_MOST_DRAWN_LEVELS = 30


@dataclass(frozen=True)
class _Crossing:
    """The names of the two columns, the values of each, and the counts."""

    down: str
    across: str
    rows: list[str]
    columns: list[str]
    observed: Floats

    def residuals(self, expected: Floats) -> Floats:
        """Each cell's excess over its expected count, in standard errors."""
        shares = [self.observed.sum(axis=axis) / self.observed.sum() for axis in (1, 0)]
        errors = np.sqrt(expected * np.outer(1 - shares[0], 1 - shares[1]))
        return np.asarray((self.observed - expected) / np.where(errors > 0, errors, np.inf))

    def wide(self, counts: Floats, storage: type[pl.DataType]) -> pl.DataFrame:
        """With the margins."""
        names = [*self.columns, free_name("total", self.columns)]
        with_sums = np.column_stack([counts, counts.sum(axis=1)])
        frame = pl.from_numpy(np.vstack([with_sums, with_sums.sum(axis=0)]), orient="row").cast(storage)
        frame.columns = names
        side = pl.Series(free_name(f"{self.down} \\ {self.across}", names), [*self.rows, free_name("total", self.rows)])
        return frame.insert_column(0, side)


@result_operator
def contingency(
    table: Table,
    rows: ColumnName,
    columns: ColumnName | None = None,
    *,
    alpha: Alpha = 0.05,
    draws: Count = 20_000,
    seed: Seed = 0,
) -> Result:
    """Count two columns' values against each other, and test whether the columns are independent.

    The frame has a row for each cell: `row`, `column`, `observed`, `expected`, its `contribution` to chi-square, and
    its `residual` in standard errors. Further tables lay the counts out with their margins. The metrics are `test`,
    `chi2` (with no continuity correction), `df`, `p`, `critical` (the value of chi-square at `alpha`), `cramers_v`, `n`
    and, for two by two, `odds_ratio`.

    The test is `chi_square`, or `fisher` if an expected count is under 5. Beyond two by two, Fisher's p is simulated;
    where it is provably too small to simulate, that upper bound is given. The table may have up to 100,000 cells.

    Each distinct value is a category, whatever the column's type. Rows that lack either value are left out. Weights
    count as repeats, so a table of counts is a row for each cell, with the count in a column whose role is `weight`.

    Args:
        table: The rows.
        rows: The column whose values run down the table.
        columns: The column whose values run across it. By default, the label.
        alpha: The level of the test.
        draws: How many tables to simulate for Fisher's test. Fewer are drawn if they are very large.
        seed: Fixes those draws.

    Examples:
        >>> cells = pl.DataFrame({"x": ["a", "a", "b", "b"], "y": ["u", "v", "u", "v"], "n": [20, 50, 20, 10]})
        >>> kt.contingency(kt.read(cells, roles={"n": "weight"}), "x", "y").findings[0]
        "'x' and 'y' are dependent: chi-square 12.7, p = 0.0004."
    """
    from scipy.special import chdtri

    across = table.with_role("label") if columns is None else columns
    if across is None:
        raise KutnaError("The table has no label, so name the second column in columns.")
    crossing = _cross(table, table.find(rows, USABLE), table.find(across, USABLE))
    observed = crossing.observed
    outcome = independence(observed, draws, seed)
    critical = float(chdtri(outcome.df, alpha))
    metrics = {
        "test": outcome.test,
        "chi2": outcome.chi2,
        "df": outcome.df,
        "p": outcome.p,
        "critical": critical,
        "cramers_v": outcome.cramers_v,
        "n": observed.sum(),
    }
    if observed.shape == (2, 2):
        (a, b), (c, d) = observed
        metrics["odds_ratio"] = a * d / (b * c) if b * c else None
    cells = {
        "row": [row for row in crossing.rows for _ in crossing.columns],
        "column": crossing.columns * len(crossing.rows),
        "observed": pl.Series(observed.ravel()).cast(count_type(table)),
        "expected": outcome.expected.ravel(),
        "contribution": ((observed - outcome.expected) ** 2 / outcome.expected).ravel(),
        "residual": crossing.residuals(outcome.expected).ravel(),
    }
    notes = [*gap_note(table, [crossing.down, crossing.across]), *weight_note(table)]
    return Result(
        pl.DataFrame(cells),
        metrics=metrics,
        findings=[*_findings(crossing, outcome, alpha, critical), *notes],
        tables={
            "Observed": crossing.wide(observed, count_type(table)),
            "Expected": crossing.wide(outcome.expected, pl.Float64),
        },
        charts=lambda: [_chart(crossing, outcome, alpha)],
    )


def _cross(table: Table, down: str, across: str) -> _Crossing:
    if down == across:
        raise KutnaError(f"rows and columns are both {down!r}. Name two different columns.")
    rows, columns = category_levels(table, [down, across])
    if len(rows) * len(columns) > MOST_CELLS:
        raise KutnaError(
            f"{down!r} has {len(rows):,} values and {across!r} has {len(columns):,}, and the limit is {MOST_CELLS:,} "
            "cells. Discretize a column first, or choose another."
        )

    def counted(part: Table) -> Floats:
        codes = category_codes(part[down], rows), category_codes(part[across], columns)
        return cross_counts(*codes, (len(rows), len(columns)), part.weights())

    observed = total_of(table, counted)
    used_rows, used_columns = (np.flatnonzero(observed.any(axis=axis)) for axis in (1, 0))
    for name, used in ((down, used_rows), (across, used_columns)):
        if len(used) < 2:
            raise KutnaError(
                f"{name!r} has {'only one value' if len(used) else 'no values'} in the rows where both columns are "
                "known, and the test needs two. Choose another column."
            )
    levels = [rows[index] for index in used_rows], [columns[index] for index in used_columns]
    return _Crossing(down, across, *levels, observed[np.ix_(used_rows, used_columns)])


def _findings(crossing: _Crossing, outcome: Independence, alpha: float, critical: float) -> Iterator[str]:
    pair, dependent = f"{crossing.down!r} and {crossing.across!r}", outcome.p < alpha
    fisher = outcome.test == "fisher"
    proof = f"Fisher's test, {p_value(outcome.p)}" if fisher else evidence("chi-square", outcome.chi2, outcome.p)
    yield f"{pair} {'are dependent' if dependent else 'show no clear dependence'}: {proof}."
    if dependent:
        residuals = crossing.residuals(outcome.expected)
        row, column = np.unravel_index(residuals.argmax(), residuals.shape)
        yield (
            f"The link is {strength(outcome.cramers_v)} (Cramér's V {outcome.cramers_v:.2f}). The clearest excess is "
            f"{crossing.rows[row]!r} with {crossing.columns[column]!r}: {number(crossing.observed[row, column])} "
            f"observed, {number(outcome.expected[row, column])} expected."
        )
    least = number(outcome.expected.min())
    if fisher:
        simulated = f", on {outcome.draws:,} simulated tables" if outcome.draws else ""
        yield f"An expected count of {least} is too small for chi-square, so Fisher's test was used{simulated}."
    else:
        degrees = f"{outcome.df:,} degree{'s' * (outcome.df > 1)} of freedom"
        yield f"With {degrees}, the critical value at the {100 * alpha:g}% level is {number(critical)}."
        if outcome.expected.min() < LEAST_EXPECTED:
            yield f"An expected count is only {least}, so p is rough. Fisher's test cannot take counts like these."


def _chart(crossing: _Crossing, outcome: Independence, alpha: float) -> Chart:
    rows, columns = (
        np.sort(np.argsort(-crossing.observed.sum(axis=axis), kind="stable")[:_MOST_DRAWN_LEVELS]) for axis in (1, 0)
    )
    shown = np.ix_(rows, columns)
    residuals = crossing.residuals(outcome.expected)[shown]
    # Colours stay pale unless a cell is clearly off.
    reach = max(4.0, float(np.abs(residuals).max()))
    cut = f" Only the {_MOST_DRAWN_LEVELS} commonest values are drawn." * (residuals.size < crossing.observed.size)
    return heatmap(
        f"{crossing.down} and {crossing.across} {'are dependent' if outcome.p < alpha else 'show no clear dependence'}",
        residuals,
        [crossing.rows[index] for index in rows],
        [crossing.columns[index] for index in columns],
        crossing.down,
        crossing.across,
        "Standard errors",
        diverging=True,
        limits=(-reach, reach),
        written=[[number(value) for value in line] for line in crossing.observed[shown].tolist()],
        note=f"Blue cells hold more rows than independence would give, and orange cells fewer.{cut}",
    )

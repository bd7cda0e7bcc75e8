"""`fit_normal`: a normal distribution beside the data, and a test of whether it fits."""

import math
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from kutna.charts import bars
from kutna.charts.lines import lines
from kutna.core.arrays import Floats
from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import Count, Positive
from kutna.core.table import Table
from kutna.core.words import number, percent, quoted
from kutna.stats.bins import bin_edges
from kutna.stats.distribution import Distribution
from kutna.stats.selection import MOST_TOLD, distributions
from kutna.stats.shape import SHAPES, shape_of, spell
from kutna.stats.significance import Alpha, evidence, with_adjusted_p
from kutna.stats.summaries import binned_frame

# The p value of Shapiro and Wilk's test is reliable up to this many rows.
_MOST_SHAPIRO_ROWS = 5000
_MOST_EXACT_KOLMOGOROV_ROWS = 1_000_000
_STATISTICS = {
    "shapiro_wilk": "Shapiro-Wilk W",
    "jarque_bera": "Jarque-Bera",
    "kolmogorov_smirnov": "Kolmogorov-Smirnov D",
}


@dataclass(frozen=True)
class _Normal:
    mean: float
    std: float

    def density(self, x: Floats) -> Floats:
        z = np.clip((x - self.mean) / self.std, -50, 50)
        return np.asarray(np.exp(-z * z / 2) / (self.std * math.sqrt(2 * math.pi)))

    def between(self, low: Any, high: Any) -> Any:
        from scipy.special import ndtr

        low, high = (low - self.mean) / self.std, (high - self.mean) / self.std
        # Far to the right, the distribution function is 1 to every digit, and its mirror image is not.
        return np.where(low > 0, ndtr(-low) - ndtr(-high), ndtr(high) - ndtr(low))


@result_operator
def fit_normal(
    table: Table,
    columns: Columns | None = None,
    *,
    mean: float | None = None,
    std: Positive | None = None,
    low: float | None = None,
    high: float | None = None,
    at: list[float] | None = None,
    bins: Count | list[float] | None = None,
    alpha: Alpha = 0.05,
) -> Result:
    """Fit a normal distribution, or take a given one, and test whether the values follow it.

    The frame has a row for each column, with `mean`, `std`, `test`, `statistic`, `p`, `p_adjusted` (for the number of
    columns) and `probability`, which is P(`low` ≤ X ≤ `high`). For a single column these are also the metrics. Further
    tables give the expected count in each bin, and the density and the distribution function.

    With both parameters given, the test is Kolmogorov and Smirnov's, of that very distribution. Otherwise it is of the
    shape alone: Shapiro and Wilk's, or Jarque and Bera's above 5,000 rows or with fractional weights.

    Missing and infinite values are left out, and so are columns that are not numeric or do not vary. Weights count as
    repeats of their rows.

    Args:
        table: The rows.
        columns: The columns. By default, all numeric features and a numeric label.
        mean: The distribution's mean. By default, the column's.
        std: Its standard deviation. By default, the column's, with divisor n-1.
        low: The lower end of a range whose probability is wanted.
        high: The upper end of that range. Either end may be left open.
        at: Where to give the density and the distribution function. By default, at the edges of the bins.
        bins: A number of equal bins, or a list of edges, as in `histogram`.
        alpha: The level of the test.

    Examples:
        >>> fit = kt.fit_normal(kt.read("sample:golf"), "temperature", mean=70, std=5, low=65, high=75)
        >>> round(fit.metrics["probability"], 4)
        0.6827
    """
    if low is not None and high is not None and low > high:
        raise KutnaError(f"low ({low:g}) must not be above high ({high:g}).")
    spreads, notes = distributions(table, columns)
    normals = {
        name: _Normal(spread.mean if mean is None else mean, scale)
        for name, spread in spreads.items()
        if (scale := std or spread.std())
    }
    if flat := quoted((name for name in spreads if name not in normals), limit=4):
        if not normals:
            raise KutnaError(f"Nothing varies in {flat}, so there is no spread to estimate. Give std, or more rows.")
        notes.append(f"Nothing varies in {flat}, so nothing was fitted there.")
    given = mean is not None and std is not None
    span = (
        None
        if low is None and high is None
        else (-math.inf if low is None else low, math.inf if high is None else high)
    )
    edges = {name: bin_edges(spreads[name], bins) for name in normals}
    frame = _frame(spreads, normals, given, span)
    told = list(islice(normals, MOST_TOLD))
    findings = []
    for row in frame.head(MOST_TOLD).to_dicts():
        spread = spreads[row["column"]]
        findings.append(_verdict(row, spread, given, alpha, frame["p"].count()))
        findings += [] if span is None else [_range_finding(row, spread, *span)]
    return Result(
        frame,
        metrics=frame.drop("column", "p_adjusted").row(0, named=True) if len(frame) == 1 else {},
        findings=[*findings, *notes],
        tables={
            "Expected counts": pl.concat(_expected(table, n, spreads[n], normals[n], edges[n]) for n in normals),
            "Density and distribution function": pl.concat(
                _functions(name, normal, edges[name] if at is None else np.array(at, float))
                for name, normal in normals.items()
            ),
        },
        charts=lambda: [chart for name in told for chart in _charts(name, spreads[name], normals[name], edges[name])],
    )


def _frame(
    spreads: dict[str, Distribution], normals: dict[str, _Normal], given: bool, span: tuple[float, float] | None
) -> pl.DataFrame:
    rows = []
    for name, normal in normals.items():
        test = _test_against(spreads[name], normal) if given else _test_shape(spreads[name])
        rows.append((name, spreads[name].total, normal.mean, normal.std, *test))
    schema = {"column": pl.String} | dict.fromkeys(("count", "mean", "std"), pl.Float64)
    schema |= {"test": pl.String, "statistic": pl.Float64, "p": pl.Float64}
    chances = [None if span is None else float(normal.between(*span)) for normal in normals.values()]
    frame = with_adjusted_p(pl.DataFrame(rows, schema, orient="row"))
    return frame.with_columns(probability=pl.Series(chances, dtype=pl.Float64))


def _test_against(spread: Distribution, normal: _Normal) -> tuple[str, float, float]:
    from scipy.stats import kstwo, kstwobign

    excess = spread.cumulative / spread.total - normal.between(-math.inf, spread.values)
    distance = float(max(excess.max(), (spread.counts / spread.total - excess).max()))
    n = max(1, round(spread.total))
    p = kstwo.sf(distance, n) if n <= _MOST_EXACT_KOLMOGOROV_ROWS else kstwobign.sf(distance * math.sqrt(n))
    return "kolmogorov_smirnov", distance, float(p)


def _test_shape(spread: Distribution) -> tuple[str | None, float | None, float | None]:
    skewness, kurtosis = spread.skewness("population"), spread.kurtosis("population")
    if skewness is None or kurtosis is None or spread.total < 3:
        return None, None, None
    if spread.total > _MOST_SHAPIRO_ROWS or (spread.counts % 1).any():
        statistic = spread.total / 6 * (skewness**2 + kurtosis**2 / 4)
        return "jarque_bera", statistic, math.exp(-statistic / 2)
    from scipy.stats import shapiro

    result = shapiro(np.repeat(spread.scaled_deviations(), spread.counts.astype(np.intp)))
    return "shapiro_wilk", float(result.statistic), float(result.pvalue)


def _verdict(row: dict[str, Any], spread: Distribution, given: bool, alpha: float, tests: int) -> str:
    name, p, shape = row["column"], row["p_adjusted"], shape_of(spread)[0]
    model = f"mean {spell(row['mean'], spread)} and standard deviation {number(row['std'])}"
    if p is None:
        return f"{name!r} has too few different values for a test. The normal curve has {model}."
    verdict = "does not follow" if p < alpha else "is consistent with"
    proof = evidence(_STATISTICS[row["test"]], row["statistic"], p, tests)
    cause = f" It {SHAPES[shape]}." if p < alpha and shape != "symmetric" else ""
    if given:
        return f"{name!r} {verdict} the normal distribution with {model}: {proof}.{cause}"
    return f"{name!r} {verdict} a normal distribution: {proof}.{cause} The curve has {model}."


def _range_finding(row: dict[str, Any], spread: Distribution, low: float, high: float) -> str:
    if math.isinf(high):
        event = f"X ≥ {low:,.15g}"
    else:
        event = f"X ≤ {high:,.15g}" if math.isinf(low) else f"{low:,.15g} ≤ X ≤ {high:,.15g}"
    seen = percent(1 - spread.count_outside(low, high) / spread.total)
    return f"By that curve, P({event}) = {number(row['probability'])}. In fact {seen} of the values lie there."


def _expected(table: Table, name: str, spread: Distribution, normal: _Normal, edges: Floats) -> pl.DataFrame:
    observed = binned_frame(table, name, spread, edges).select("column", "low", "high", observed="count")
    return observed.with_columns(expected=pl.Series(spread.total * normal.between(edges[:-1], edges[1:])))


def _functions(name: str, normal: _Normal, x: Floats) -> pl.DataFrame:
    names = pl.Series([name] * len(x), dtype=pl.String)
    return pl.DataFrame({"column": names, "x": x, "density": normal.density(x), "cdf": normal.between(-math.inf, x)})


def _charts(name: str, spread: Distribution, normal: _Normal, edges: Floats) -> list[Chart]:
    x = np.linspace(min(edges[0], normal.mean - 3 * normal.std), max(edges[-1], normal.mean + 3 * normal.std), 300)
    densities, curve = spread.binned(edges) / spread.total / np.diff(edges), ("Normal", x, normal.density(x))
    shares = {
        "Observed": (x, spread.up_to(x) / spread.total),
        "Normal": (x, normal.between(-math.inf, x)),
    }
    return [
        bars.histogram(f"{name} beside the normal density", edges, densities, name, "Density", curve=curve),
        lines(
            f"{name} beside the normal distribution function",
            shares,
            name,
            "Share of values up to this one",
            y_options={"tickformat": ".0%"},
        ),
    ]

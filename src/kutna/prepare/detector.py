"""What `detect_outliers` learns: the columns' scales, a measure of oddness, and where odd begins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import polars as pl

from kutna.charts.outliers import outlier_scores
from kutna.core.arrays import Floats, Mask
from kutna.core.columns import NUMERIC, Columns, Role
from kutna.core.errors import KutnaError
from kutna.core.features import as_floats
from kutna.core.memory import require_memory
from kutna.core.parallel import map_columns
from kutna.core.result import Result
from kutna.core.state import State
from kutna.core.table import Table
from kutna.core.words import count, number, percent, quoted
from kutna.prepare.isolation import IsolationTrees
from kutna.prepare.oddness import MOST_COMPARED, BeyondLimits, LocalFactor, Oddness, Remoteness
from kutna.prepare.placing import claim
from kutna.prepare.tails import Surprise
from kutna.stats.weighted import centre_and_deviation, known_values, quantile

Method = Literal["iqr", "z_score", "distance", "lof", "isolation_forest", "tails"]

_THRESHOLDS = {"iqr": 1.5, "z_score": 3.0, "lof": 1.5, "isolation_forest": 0.6, "tails": 5.0}
# The interquartile range of a normal distribution, in standard deviations.
_NORMAL_IQR = 1.349
# An infinite value lies this many scales away, which can still be squared.
_FARTHEST = 1e100
_MOST_REASONS = 3
_MOST_LISTED = 100
_FEWEST_ROWS = 3
_RULES = {
    "iqr": "a value more than {} interquartile ranges beyond its column's quartiles",
    "z_score": "a value more than {} standard deviations from its column's mean",
    "distance": "a mean distance to the nearest rows above {}",
    "lof": "a local outlier factor above {}",
    "isolation_forest": "an isolation score above {}",
    "tails": "a value more than {} deviations out, allowing for its column's skew and for the row's other values",
}


@dataclass(frozen=True)
class OutlierDetector(State):
    """A row is an outlier if its `oddness` is above `threshold`. `names` are those of the flag, score and reason."""

    method: Method
    columns: tuple[str, ...]
    centres: Floats
    scales: Floats
    oddness: Oddness
    threshold: float
    names: tuple[str, ...]
    notes: tuple[str, ...]

    def transform(self, table: Table) -> Table:
        return self._marked(table, training=False)

    def transform_training(self, table: Table) -> Table:
        marked = self._marked(table, training=True)
        return marked.described(self.report(marked))

    def _flags(self, scores: Floats) -> Mask:
        # A value that lies exactly on a limit is inside it, however the division rounded.
        return scores > self.threshold * (1 + 1e-12)

    def _marked(self, table: Table, training: bool) -> Table:
        points = _points(table, self.columns, self.centres, self.scales, self.method == "tails")
        scores = self.oddness.scores(points, training)
        odd = np.flatnonzero(flags := self._flags(scores))
        rows = table.keep(self.columns).take(odd)
        if isinstance(self.oddness, Surprise):
            reasons = self.oddness.reasons(rows, points[odd], self.centres, self.scales, self.threshold)
        else:
            reasons = self._reasons(rows, self.oddness.deviations(points[odd], training))
        values = pl.Series(flags), pl.Series(scores), reasons.clear(len(table)).scatter(odd, reasons)
        earlier: dict[str, Role] = {name: "meta" for name, role in table.roles.items() if role == "outlier"}
        marked = table.with_columns(
            dict(zip(self.names, values, strict=True)),
            types={self.names[2]: "text"},
            made_from=self.columns,
            role="meta",
        )
        return marked.with_roles({**earlier, self.names[0]: "outlier"})

    def _reasons(self, rows: Table, deviations: Floats) -> pl.Series:
        """For each odd row, its oddest values: those past the limit, or at least half as odd as the oddest."""
        sizes = np.abs(deviations) * np.array([rows[name].is_not_null().to_numpy() for name in self.columns]).T
        oddest = np.argsort(-sizes, axis=1, kind="stable")[:, :_MOST_REASONS]
        ranked = np.take_along_axis(sizes, oddest, axis=1)
        named = self._flags(ranked) if isinstance(self.oddness, BeyondLimits) else ranked > ranked[:, :1] / 2
        values = np.array([as_floats(rows[name]) for name in self.columns]).T
        phrases = []
        for column, shown in zip(oddest.T, named.T, strict=True):
            own = np.arange(len(rows)), column
            parts = {"name": pl.Series(self.columns).gather(column), "value": values[own], "high": deviations[own] > 0}
            phrases.append(
                pl.DataFrame(parts | {"shown": shown}).select(_phrase(isinstance(self.oddness, Remoteness))).to_series()
            )
        joined = pl.select(pl.concat_str(phrases, separator=", ", ignore_nulls=True)).to_series()
        return joined.replace("", "an unusual combination of values")

    def report(self, marked: Table, verb: str = "Marked") -> Result:
        """What was found in a table that has been `marked`."""
        flags, scores, reasons = (marked[name] for name in self.names)
        found = pl.DataFrame({"row": np.arange(1, len(marked) + 1), "score": scores, "reason": reasons}).filter(flags)
        listing = found.sort("score", descending=True, maintain_order=True).head(_MOST_LISTED)
        rule = _RULES[self.method].format(number(self.threshold))
        findings = [f"There is no outlier: no row has {rule}."]
        if len(found):
            share = percent(len(found) / len(marked))
            findings = [
                f"{verb} {len(found):,} of {count(len(marked), 'row')} ({share}) for having {rule}.",
                f"The oddest is row {listing['row'][0]:,}: {listing['reason'][0]}.",
            ]
        if self.method in ("iqr", "z_score") and len(found) > max(10, len(marked) / 10):
            findings.append(
                "That is many, as happens with skewed or many columns. Raise the threshold, or set a share."
            )
        return Result(
            findings=[*findings, *self.notes],
            metrics={"outliers": len(found), "threshold": self.threshold},
            tables={"Oddest rows": listing} if len(found) else {},
            charts=lambda: [outlier_scores(scores.to_numpy(), flags.to_numpy(), self.threshold)],
        )


def _phrase(among_neighbours: bool) -> pl.Expr:
    value = pl.col("value")
    spelled = pl.when(value.abs() < 1e5).then(value.round_sig_figs(5)).otherwise(value.round()).cast(pl.String)
    side = pl.when("high").then(pl.lit("high")).otherwise(pl.lit("low"))
    wording = "{} = {} is {} for such a row" if among_neighbours else "{} = {} is {}"
    return pl.when("shown").then(pl.format(wording, "name", spelled.str.strip_suffix(".0"), side))


def learn_detector(
    table: Table,
    columns: Columns | None,
    method: Method,
    threshold: float | None,
    share: float | None,
    neighbors: int,
    scale: bool,
    seed: int,
) -> OutlierDetector:
    if threshold is not None and share is not None:
        raise KutnaError("Both threshold and share say where outliers begin. Give only one of them.")
    names, notes = _chosen(table, columns, one_by_one=method in ("iqr", "z_score", "tails"))
    weights = table.weights()
    if len(table) < _FEWEST_ROWS:
        raise KutnaError(f"Outliers need at least {_FEWEST_ROWS} rows to stand out from, not {len(table)}.")
    measures = map_columns(lambda name: _measure(*known_values(table[name], weights), method), names, len(table))
    centres, scales, low, high = np.array(measures).T
    if not scale and method in ("distance", "lof"):
        scales = np.ones(len(names))
    points = cache(lambda: _points(table, names, centres, scales, method == "tails"))
    oddness: Oddness
    if method in ("iqr", "z_score"):
        oddness = BeyondLimits((low - centres) / scales, (high - centres) / scales)
    elif method == "tails":
        oddness = Surprise.of(points(), seed)
    elif method == "isolation_forest":
        oddness = IsolationTrees.of(points(), seed)
    else:
        oddness = (LocalFactor if method == "lof" else Remoteness).of(points(), neighbors, seed)
        notes += [f"Neighbours were sought in a sample of {MOST_COMPARED:,} rows."] * (len(table) > MOST_COMPARED)
    if share is not None:
        threshold = float(np.sort(oddness.scores(points(), True))[max(0, len(table) - 1 - round(share * len(table)))])
    elif threshold is None:
        threshold = _far_out(oddness, scale) if method == "distance" else _THRESHOLDS[method]
    taken = set(table.columns)
    made = tuple(claim(name, taken) for name in ("outlier", "outlier_score", "outlier_reason"))
    return OutlierDetector(method, tuple(names), centres, scales, oddness, threshold, made, tuple(notes))


def _chosen(table: Table, columns: Columns | None, one_by_one: bool) -> tuple[list[str], list[str]]:
    names, notes = table.pick(columns, NUMERIC), []
    if columns is None:
        if one_by_one:
            # The rarer answer to a question of yes or no is not an outlier.
            names = [name for name in names if not _is_flag(table[name])]
        if others := [name for name in table.pick() if name not in names]:
            notes.append(f"Not looked at, as they are not measurements: {quoted(others)}.")
    if not names:
        raise KutnaError("There is no numeric column to find outliers in. Name one in columns, or change its type.")
    return names, notes


def _is_flag(values: pl.Series) -> bool:
    return values.min() == 0 and values.max() == 1 and values.drop_nulls().n_unique() == 2


def _measure(values: Floats, weights: Floats | None, method: Method) -> tuple[float, float, float, float]:
    """A column's centre and scale, and the low and high end of its middle."""
    if not len(values):
        return 0.0, 1.0, 0.0, 0.0
    if method == "z_score":
        centre, deviation = centre_and_deviation(values, weights)
        return centre, deviation or 1.0, centre, centre
    low, median, high = quantile(values, [0.25, 0.5, 0.75], weights).tolist()
    # Where most values are equal, the range of their middle half would make an outlier of every other value.
    spread = high - low or _NORMAL_IQR * centre_and_deviation(values, weights)[1] or 1.0
    return median, spread if method == "iqr" else spread / _NORMAL_IQR, low, high


def _points(table: Table, names: Sequence[str], centres: Floats, scales: Floats, keep_gaps: bool) -> Floats:
    require_memory(8 * len(names) * len(table), f"A matrix of {len(table):,} rows by {len(names):,} columns")
    columns = np.empty((len(names), len(table)))

    def write(index: int) -> None:
        with np.errstate(over="ignore"):
            own = np.divide(as_floats(table[names[index]]) - centres[index], scales[index], out=columns[index])
        np.clip(own, -_FARTHEST, _FARTHEST, out=own)
        if not keep_gaps:
            own[np.isnan(own)] = 0

    map_columns(write, range(len(names)), len(table))
    return columns.T


def _far_out(oddness: Oddness, scaled: bool) -> float:
    """Tukey's outer fence for the training rows' scores. On a grid they are all alike, so it has a floor."""
    assert isinstance(oddness, Remoteness)
    low, median, high = np.quantile(oddness.own_scores, [0.25, 0.5, 0.75]).tolist()
    return float(max(high + 3 * (high - low), 2 * median, 0.5 * scaled))

"""The figures that `describe` gives for one column of any type."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.columns import NUMERIC, TEMPORAL
from kutna.core.features import Feature
from kutna.core.settings import as_level
from kutna.core.table import Table
from kutna.core.words import listed
from kutna.stats.distribution import Distribution, MomentMethod, QuantileMethod, absent, tally
from kutna.stats.shape import commonest, fences, shape_of, spell

MOST_MODES = 20
_CENTRES = {"symmetric": "mean", "constant": "mode", "two values": "mode", "multimodal": "mode"}


@dataclass
class Profile:
    """`figures` is the column's row of the main frame. `spelled` has what must be text there, such as dates."""

    name: str
    figures: dict[str, Any]
    spelled: dict[str, str | None] = field(default_factory=dict)
    words: dict[str, float | None] = field(default_factory=dict)
    tied_modes: int = 0

    def __getitem__(self, figure: str) -> Any:
        return self.figures.get(figure)


def profile(
    table: Table, name: str, weights: Floats | None, quantiles: QuantileMethod, moments: MomentMethod
) -> Profile:
    values, column = table[name], table.columns[name]
    if column.role == "weight":
        weights = None
    gaps = absent(values)
    missing = int(gaps.sum()) if weights is None else float(weights[gaps.to_numpy()].sum())
    count = len(values) - missing if weights is None else float(weights[~gaps.to_numpy()].sum())
    figures = {"column": name, "type": column.type, "role": column.role, "count": count, "missing": missing}
    result = Profile(name, figures | {"distinct": 0, "modes": []})
    if not count:
        return result
    if column.type in NUMERIC:
        _add_numbers(result, Distribution.of_column(values, weights), quantiles, moments)
    elif column.type in (*TEMPORAL, "ordinal"):
        local = values.dt.replace_time_zone(None) if column.type == "date_time" else values
        _add_ordered(result, Distribution.of_column(local, weights), Feature.of(table, name), quantiles)
    elif column.type == "nominal":
        _add_categories(result, tally(values, weights))
    elif column.type == "text":
        _add_categories(result, tally(values, weights))
        _add_lengths(result, values.str.count_matches(r"\S+"), weights)
    elif column.type == "tokens":
        lengths = values.list.len()
        each = None if weights is None else np.repeat(weights, lengths.fill_null(0).to_numpy())
        _add_categories(result, tally(values.filter(lengths > 0).explode(), each))
        _add_lengths(result, lengths, weights)
    else:
        result.figures["distinct"] = len(column.terms)
        _add_lengths(result, values.struct[0].list.len(), weights)
    return result


def _add_numbers(result: Profile, spread: Distribution, quantiles: QuantileMethod, moments: MomentMethod) -> None:
    q1, median, q3 = spread.quantiles([0.25, 0.5, 0.75], quantiles).tolist()
    std, (shape, peaks) = spread.std(moments), shape_of(spread)
    centre, modes = _CENTRES.get(shape, "median"), _modes(result, spread)
    if centre == "mode":
        typical = peaks or modes or spread.values.tolist()
    else:
        typical = [spread.mean if centre == "mean" else median]
    result.figures |= {
        "distinct": len(spread),
        "mean": spread.mean,
        "median": median,
        "modes": modes,
        "min": spread.least,
        "max": spread.most,
        "range": spread.most - spread.least,
        "q1": q1,
        "q3": q3,
        "iqr": q3 - q1,
        "variance": None if std is None else std * std,
        "std": std,
        "cv": std / spread.mean if std is not None and spread.mean else None,
        "skewness": spread.skewness(moments),
        "kurtosis": spread.kurtosis(moments),
        "outliers": spread.count_outside(*fences(q1, q3)),
        "shape": shape,
        "centre": centre,
        "typical": listed(spell(value, spread) for value in typical),
    }


def _add_ordered(result: Profile, spread: Distribution, feature: Feature, quantiles: QuantileMethod) -> None:
    ordinal = feature.type == "ordinal"
    q1, median, q3 = spread.quantiles([0.25, 0.5, 0.75], "empirical" if ordinal else quantiles).tolist()
    places = {"min": spread.least, "q1": q1, "median": median, "q3": q3, "max": spread.most}
    result.spelled = {name: feature.spell(value) for name, value in places.items()}
    result.spelled["mean"] = None if ordinal else feature.spell(spread.mean)
    result.figures |= {
        "distinct": len(spread),
        "modes": [feature.spell(value) for value in _modes(result, spread)],
        "centre": "median",
        "typical": result.spelled["median"],
    }


def _modes(result: Profile, spread: Distribution) -> list[Any]:
    places = commonest(spread.counts)
    result.tied_modes = len(places)
    return list(spread.values[places[:MOST_MODES]].tolist())


def _add_categories(result: Profile, counts: pl.DataFrame) -> None:
    places = commonest(counts["count"].to_numpy())
    modes = [as_level(value) for value in counts["value"].gather(places).sort().head(MOST_MODES)]
    result.tied_modes = len(places)
    result.figures |= {"distinct": len(counts), "modes": modes}
    if modes:
        result.figures |= {"centre": "mode", "typical": listed(modes, limit=2)}


def _add_lengths(result: Profile, lengths: pl.Series, weights: Floats | None) -> None:
    spread = Distribution.of_column(lengths, weights)
    result.words = {"min": spread.least, "median": spread.quantiles([0.5])[0], "mean": spread.mean, "max": spread.most}

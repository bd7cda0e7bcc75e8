"""The figures that `describe` gives for one column of any type."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import polars as pl

from kutna.core.arrays import Array, Floats, Ints
from kutna.core.columns import NUMERIC, TEMPORAL
from kutna.core.features import Feature
from kutna.core.settings import as_level
from kutna.core.streaming.parts import added
from kutna.core.table import Table
from kutna.core.words import listed
from kutna.stats.distribution import Distribution, MomentMethod, QuantileMethod, absent, tally
from kutna.stats.shape import commonest, fences, shape_of, spell
from kutna.stats.sketches import Commonest, Sketch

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
    infinite: bool = False
    # How far a rank or a count may be off, as a share of the values, if a sketch stood for them.
    error: float = 0.0
    # What a chart is drawn from, if the rows are not at hand.
    drawn: Distribution | pl.DataFrame | None = None

    def __getitem__(self, figure: str) -> Any:
        return self.figures.get(figure)


@dataclass(frozen=True)
class Contents:
    """What one column holds in some rows. Only a `sketched` one can be merged."""

    count: float
    missing: float
    infinite: int
    values: Distribution | Sketch | pl.DataFrame | Commonest | None
    lengths: Distribution | Sketch | None

    @classmethod
    def of(cls, part: Table, name: str, weights: Floats | None) -> "Contents":
        values, column = part[name], part.columns[name]
        if column.role == "weight":
            weights = None
        gaps = absent(values)
        missing = int(gaps.sum()) if weights is None else float(weights[gaps.to_numpy()].sum())
        count = len(values) - missing if weights is None else float(weights[~gaps.to_numpy()].sum())
        found: Distribution | pl.DataFrame | None = None
        lengths = None
        if column.type in (*NUMERIC, *TEMPORAL, "ordinal"):
            local = values.dt.replace_time_zone(None) if column.type == "date_time" else values
            found = Distribution.of_column(local, weights)
        elif column.type in ("nominal", "text"):
            found = tally(values, weights)
            lengths = values.str.count_matches(r"\S+") if column.type == "text" else None
        elif column.type == "tokens":
            lengths = values.list.len()
            each = None if weights is None else np.repeat(weights, lengths.fill_null(0).to_numpy())
            found = tally(values.filter(lengths > 0).explode(), each)
        else:
            lengths = values.struct[0].list.len()
        spread = None if lengths is None else Distribution.of_column(lengths, weights)
        return cls(count, missing, int(gaps.sum()) - values.null_count(), found, spread)

    def sketched(self) -> "Contents":
        def small(exact: Any) -> Any:
            return None if exact is None else (Sketch if isinstance(exact, Distribution) else Commonest).of(exact)

        return replace(self, values=small(self.values), lengths=small(self.lengths))

    def merge(self, other: "Contents") -> "Contents":
        return Contents(*(added(getattr(self, own.name), getattr(other, own.name)) for own in fields(self)))


def profile(table: Table, name: str, contents: Contents, quantiles: QuantileMethod, moments: MomentMethod) -> Profile:
    column, values, lengths = table.columns[name], contents.values, contents.lengths
    counts = {"count": contents.count, "missing": contents.missing, "distinct": len(column.terms), "modes": []}
    figures = {"column": name, "type": column.type, "role": column.role} | counts
    result = Profile(name, figures, infinite=contents.infinite > 0)
    if not contents.count:
        result.figures["distinct"] = 0
        return result
    sketch = values if isinstance(values, Sketch | Commonest) else None
    if sketch is not None:
        values = result.drawn = sketch.distribution() if isinstance(sketch, Sketch) else sketch.counts
        result.error = sketch.error / contents.count
    if isinstance(values, pl.DataFrame):
        _add_categories(result, values)
    elif isinstance(values, Distribution) and column.type in NUMERIC:
        _add_numbers(result, values, quantiles, moments)
    elif isinstance(values, Distribution):
        _add_ordered(result, values, Feature.of(table, name), quantiles)
    if sketch is not None and sketch.error:
        is_one_a_row = column.type != "tokens" and not table.with_role("weight")
        result.figures["distinct"] = min(int(sketch.distinct), int(contents.count) if is_one_a_row else 2**62)
    if lengths is not None:
        _add_lengths(result, lengths.distribution() if isinstance(lengths, Sketch) else lengths)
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


def _leading(result: Profile, counts: Array) -> Ints:
    """The places of the modes. In a sketch, only a lead that its error cannot explain makes one."""
    places = commonest(counts)
    if result.error and np.diff(np.sort(counts)[-2:])[0] <= 4 * result.error * result["count"]:
        return places[:0]
    return places


def _modes(result: Profile, spread: Distribution) -> list[Any]:
    places = _leading(result, spread.counts)
    result.tied_modes = len(places)
    return list(spread.values[places[:MOST_MODES]].tolist())


def _add_categories(result: Profile, counts: pl.DataFrame) -> None:
    places = _leading(result, counts["count"].to_numpy())
    modes = [as_level(value) for value in counts["value"].gather(places).sort().head(MOST_MODES)]
    result.tied_modes = len(places)
    result.figures |= {"distinct": len(counts), "modes": modes}
    if modes:
        result.figures |= {"centre": "mode", "typical": listed(modes, limit=2)}


def _add_lengths(result: Profile, spread: Distribution) -> None:
    result.words = {"min": spread.least, "median": spread.quantiles([0.5])[0], "mean": spread.mean, "max": spread.most}

"""How each cluster differs from the other rows in one column, in that column's original units."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.cluster.membership import Membership
from kutna.core.arrays import Floats
from kutna.core.columns import CATEGORICAL, NUMERIC
from kutna.core.features import USABLE, Feature
from kutna.core.pipeline import run_all, transforms_of
from kutna.core.streaming.parts import is_streamed
from kutna.core.table import Table
from kutna.core.words import number, percent

# The least strength that is worth a mention.
TELLING = 0.5
_FEWEST_ROWS_OF_A_BAND = 5


@dataclass(frozen=True)
class Trait:
    """For each cluster: its centre, and its difference from the other rows in standard deviations, also in words.

    Its strength is the size of that difference, or more if the cluster is a narrow band amid the other rows.
    """

    name: str
    centres: pl.Series
    differences: Floats
    strengths: Floats
    words: Callable[[int], str]
    is_ordered: bool


def original_columns(members: Membership) -> Table:
    """The clustered columns as they were before anything rescaled, imputed or encoded them.

    A column that a learned step made, such as a principal component, gives way to those it was made from.
    """
    table, names, lineage = (
        members.table,
        members.space.columns,
        (members.table if members.source is None else members.source).lineage,
    )
    assert table.raw is not None
    raw, anchor, raw_rows = table.raw.table, table.raw.table if lineage is None else lineage.anchor, table.positions
    if is_streamed(raw):
        raw, raw_rows = table.raw_rows(), pl.int_range(len(table), eager=True)
        anchor = raw if lineage is None else run_all(transforms_of(lineage.stages[: lineage.settled]), raw)
        anchor_rows = raw_rows
    else:
        known = anchor.positions.is_not_null().arg_true()
        places = pl.repeat(None, len(raw), dtype=pl.UInt32, eager=True).scatter(anchor.positions.gather(known), known)
        anchor_rows = places.gather(table.positions)
    in_raw, in_anchor = ({column.origin: name for name, column in t.columns.items()} for t in (raw, anchor))

    def cleaned(origin: str) -> pl.Series:
        values = anchor[in_anchor[origin]].gather(anchor_rows)
        if origin in in_raw and values.dtype.is_numeric() and raw.types[in_raw[origin]] in NUMERIC:
            # Row-by-row steps may have changed its units, or declared some values missing.
            return raw[in_raw[origin]].gather(raw_rows).scatter(values.is_null().arg_true(), None)
        return values

    columns: dict[str, pl.Series] = {}
    for name in names:
        column = table.columns[name]
        if column.origin in in_anchor:
            columns[name] = cleaned(column.origin)
        else:
            sources = {old: origin for origin, old in in_anchor.items() if origin in column.made_from}
            sources = {old: origin for old, origin in sources.items() if anchor.roles[old] == "regular"}
            usable = {old: origin for old, origin in sources.items() if anchor.types[old] in USABLE}
            columns |= {old: cleaned(origin) for old, origin in usable.items() if old not in columns}
            columns |= {} if usable else {name: table[name]}
    return Table(pl.DataFrame(columns))


def traits_of(members: Membership, original: Table) -> list[Trait]:
    features = (Feature.of(original, name) for name in original.pick(None, USABLE))
    return [
        (_category_trait if feature.type in CATEGORICAL else _number_trait)(members, feature, feature.values(original))
        for feature in features
    ]


def _number_trait(members: Membership, feature: Feature, values: Floats) -> Trait:
    known = ~np.isnan(values)
    weights, values = members.weights * known, np.where(known, values, 0)
    with np.errstate(all="ignore"):
        overall = (weights * values).sum() / weights.sum()
        sizes, offsets = members.totals(weights), members.totals(weights * (values - overall))
        means, elsewhere = members.totals(weights * values) / sizes, overall - offsets / (weights.sum() - sizes)
        deviation = np.sqrt((weights * (values - overall) ** 2).sum() / weights.sum())
        differences = (means - elsewhere) / deviation
        spreads = np.sqrt(members.totals(weights * (values - np.append(means, 0)[members.labels]) ** 2) / sizes)
        narrowness = np.where((members.totals(known) >= _FEWEST_ROWS_OF_A_BAND), 0.9 - spreads / deviation, 0)
    varies = known.any() and np.ptp(values[known]) > 0
    has_others = weights.sum() - sizes > 1e-9 * weights.sum()
    differences = np.where(varies & has_others & np.isfinite(differences), differences, 0)
    strengths = np.where(varies & has_others, np.fmax(np.abs(differences), narrowness), 0)
    is_number = feature.type in NUMERIC

    def spell(value: float) -> str:
        if not is_number:
            return feature.spell(float(round(value) if feature.type == "date" else value))
        # Enough digits to show differences as small as the spread, but no rounding noise.
        last = int(np.floor(np.log10(deviation))) - 2
        return number(round(value, -last), max(3, int(np.log10(abs(value) or 1)) - last))

    def words(cluster: int) -> str:
        if abs(differences[cluster]) < TELLING:
            low, high = np.quantile(values[members.rows[cluster]][known[members.rows[cluster]]], [0.1, 0.9])
            return f"middling {feature.name} (mostly {spell(low)} to {spell(high)})"
        side = (("early", "late"), ("low", "high"))[is_number][int(differences[cluster] > 0)]
        return f"{side} {feature.name} ({spell(means[cluster])} against {spell(elsewhere[cluster])})"

    centres = pl.Series(means).fill_nan(None)
    if not is_number:
        centres = pl.Series([None if mean is None else spell(mean) for mean in centres], dtype=pl.String)
    return Trait(feature.name, centres, differences, strengths, words, True)


def _category_trait(members: Membership, feature: Feature, codes: Floats) -> Trait:
    rows = pl.DataFrame({"cluster": members.labels, "code": codes, "weight": members.weights})
    weight = pl.col("weight")
    size = weight.sum().over("cluster")
    shares = (
        rows.filter(pl.col("code").is_not_nan(), weight > 0)
        .group_by("cluster", "code")
        .agg(weight.sum())
        .sort("cluster", "code")
        .with_columns(share=weight / size, elsewhere=(weight.sum().over("code") - weight) / (weight.sum() - size))
        .with_columns(excess=pl.when(pl.col("cluster").n_unique() > 1).then(pl.col("share") - pl.col("elsewhere")))
    )

    def best_by(measure: str) -> pl.DataFrame:
        best = shares.sort(measure, descending=True, maintain_order=True).unique("cluster", keep="first")
        return pl.DataFrame({"cluster": range(members.clusters)}).join(
            best.cast({"cluster": pl.Int64}), on="cluster", how="left", maintain_order="left"
        )

    telling = best_by("excess")

    def words(cluster: int) -> str:
        row = telling.row(cluster, named=True)
        level = feature.spell(row["code"])
        return f"{feature.name} {level!r} ({percent(row['share'])} against {percent(round(row['elsewhere'], 12))})"

    modes = pl.Series(feature.levels, dtype=pl.String).gather(best_by("share")["code"].cast(pl.Int64))
    # A share's standard deviation is at most a half. Its own would make a rare category look the most telling.
    differences = 2 * telling["excess"].fill_null(0).to_numpy()
    return Trait(feature.name, modes, differences, differences, words, False)

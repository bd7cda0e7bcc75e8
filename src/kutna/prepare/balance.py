"""`balance`: classes of a similar size."""

from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Gt, Le

from kutna.core.arrays import Floats, Ints
from kutna.core.columns import CATEGORICAL, NUMERIC, TEMPORAL
from kutna.core.design import Design
from kutna.core.features import USABLE, Features
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.parallel import threads
from kutna.core.result import Result
from kutna.core.settings import Count, Seed
from kutna.core.table import ROW, Table
from kutna.core.words import count
from kutna.prepare.rows import require_rows
from kutna.prepare.sample import members_of


@table_operator(Kind.TRAINING_ONLY)
def balance(
    table: Table,
    *,
    method: Literal["oversample", "undersample", "smote"] = "oversample",
    ratio: Annotated[float, Gt(0), Le(1)] = 1.0,
    neighbors: Count = 5,
    seed: Seed = 0,
) -> Table:
    """Even out the sizes of the label's classes.

    It acts on training rows only, so scores are taken on the true mix of classes. Added rows come last, and rows with
    no label stay as they are. Classes are sized by their rows; weights travel with them.

    Args:
        table: The rows.
        method: `oversample` repeats rows of the smaller classes. `undersample` drops rows of the larger ones. `smote`
            makes new rows between a row and a neighbour of its class: numbers and dates are interpolated, and a
            category, or a value beside a gap, is taken from the nearer of the two.
        ratio: The smallest class's size afterwards, as a share of the largest's.
        neighbors: How many of a row's nearest neighbours `smote` chooses from. Numbers count by their standard
            deviations, and a differing category as one.
        seed: Fixes the random draw.

    Examples:
        >>> kt.balance(kt.read("sample:golf"), method="smote").findings
        ['Added 4 synthetic rows, so each class now has 9.']
    """
    label = table.find(table.label(), (*CATEGORICAL, "text"))
    classes = members_of(table[label]).drop_nulls()
    members = [rows.to_numpy() for rows in classes["rows"]]
    if not members:
        return table.noting("No row has a label, so there is nothing to balance.")
    sizes, random = np.array([len(rows) for rows in members]), np.random.default_rng(seed)

    if method == "undersample":
        goals = np.minimum(sizes, round(sizes.min() / ratio))
        kept = np.ones(len(table), bool)
        for rows, surplus in zip(members, sizes - goals, strict=True):
            kept[random.choice(rows, surplus, replace=False, shuffle=False)] = False
        balanced, did = table.where(pl.Series(kept)), f"Dropped {count((sizes - goals).sum(), 'row')}"
    else:
        goals = np.maximum(sizes, round(sizes.max() * ratio))
        require_rows(table, int(goals.sum()), "The balanced table", "Lower the ratio, or undersample")
        seeds = [_evenly(rows, n, random) for rows, n in zip(members, goals - sizes, strict=True)]
        added = table.take(np.concatenate(seeds)).rows.collect()
        if method == "smote" and len(added):
            mates = _mates(table, members, seeds, neighbors, random)
            added = _between(table, added, table.take(mates).frame, random.random(len(added)))
        balanced = table.with_rows(pl.concat([table.rows.collect(), added]))
        did = f"Added {count(len(added), 'synthetic row' if method == 'smote' else 'repeated row')}"

    low, high = goals.min(), goals.max()
    now = f"each class now has {low:,}" if low == high else f"the classes now have {low:,} to {high:,}"
    before_and_after = pl.DataFrame({"class": classes["class"], "before": sizes, "after": goals})
    finding = "The classes are balanced already." if (goals == sizes).all() else f"{did}, so {now}."
    return balanced.described(Result(findings=[finding], tables={"Classes": before_and_after}))


def _evenly(rows: Ints, size: int, random: np.random.Generator) -> Ints:
    """Draw so that every row is used once before any is used again."""
    rounds, rest = divmod(size, len(rows))
    return np.concatenate([np.tile(rows, rounds), np.sort(random.choice(rows, rest, replace=False, shuffle=False))])


def _mates(table: Table, members: list[Ints], seeds: list[Ints], neighbors: int, random: np.random.Generator) -> Ints:
    """For each seed row, one of its nearest neighbours in its class. A row alone in its class is its own."""
    from sklearn.neighbors import NearestNeighbors

    design = Design.of(table, Features.of(table))
    spreads = [
        np.full(len(terms.fill), 2**0.5) if terms.levels is not None else [_spread(terms.feature.values(table))]
        for terms in design.terms
    ]
    mates = []
    for rows, own in zip(members, seeds, strict=True):
        if len(rows) == 1 or not len(own):
            mates.append(own)
            continue
        points = (design.matrix(table.take(rows)) - design.means) / np.concatenate(spreads)
        asked, seed_of = np.unique(np.searchsorted(rows, own), return_inverse=True)
        search = NearestNeighbors(n_neighbors=min(neighbors + 1, len(rows)), n_jobs=threads()).fit(points)
        # The nearest is the row itself, or its double.
        near = search.kneighbors(points[asked], return_distance=False)[:, 1:]
        mates.append(rows[near[seed_of, random.integers(near.shape[1], size=len(own))]])
    return np.concatenate(mates)


def _spread(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.std()) if len(known) and known.min() < known.max() else 1.0


def _between(table: Table, seeds: pl.DataFrame, mates: pl.DataFrame, shares: Floats) -> pl.DataFrame:
    """Rows that lie `shares` of the way from `seeds` to `mates`. They have no id, and no place among the raw rows."""
    made = []
    for name in table.pick(None, USABLE):
        start, end = seeds[name], mates[name]
        values = start.zip_with(pl.Series(shares < 0.5), end)
        if table.columns[name].type in (*NUMERIC, *TEMPORAL):
            origin = start.to_physical().cast(pl.Float64 if start.dtype.is_float() else pl.Int64)
            way = (end.to_physical().cast(pl.Float64) - origin) * pl.Series(shares)
            mixed = origin + (way if start.dtype.is_float() else way.round().cast(pl.Int64))
            values = mixed.cast(start.dtype).zip_with(way.is_finite().fill_null(False), values)
        made.append(values)
    unnamed = [ROW, *(name for name, role in table.roles.items() if role == "id")]
    return seeds.with_columns(*made, *(seeds[name].clear(len(seeds)) for name in unnamed))

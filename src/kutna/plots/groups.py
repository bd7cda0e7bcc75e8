"""Any column as a few categories: its own, or ranges of its values."""

from typing import Literal

import numpy as np
import polars as pl

from kutna.charts.look import Groups
from kutna.charts.theme import MISSING, OTHER
from kutna.core.arrays import Array, Floats, Ints
from kutna.core.columns import levels_of
from kutna.core.features import codes
from kutna.core.table import free_name
from kutna.core.words import cell, count
from kutna.plots.ranges import Ranges, spelled


def grouped(
    values: pl.Series, most: int, mass: Floats | None, order: Literal["name", "table"]
) -> tuple[Groups, list[str]]:
    """At most `most` categories, and one more for missing values, with sentences that say what was merged."""
    edges = None
    if values.dtype.is_float():
        values = values.set(values.is_infinite(), None)
    if values.dtype.is_numeric() or values.dtype.is_temporal():
        names, places, notes, edges = _by_value(values.drop_nulls(), most)
    else:
        known_mass = None if mass is None else mass[values.is_not_null().to_numpy()]
        names, places, notes = _by_name(values.drop_nulls(), most, known_mass, order)
    if values.has_nulls():
        everyone = np.full(len(values), len(names))
        everyone[values.is_not_null().to_numpy()] = places
        names, places = [*names, free_name(MISSING, names)], everyone
        notes.append(f"Shown as {MISSING}: {count(values.null_count(), 'row')} with no value of {values.name!r}.")
    return Groups(values.name, names, places, edges=edges), notes


def _by_name(values: pl.Series, most: int, mass: Floats | None, order: str) -> tuple[list[str], Ints, list[str]]:
    distinct = values.unique(maintain_order=True)
    kept = distinct
    if len(distinct) > most:
        sizes = pl.DataFrame({"name": values, "mass": np.ones(len(values)) if mass is None else mass})
        totals = sizes.group_by("name", maintain_order=True).sum()["mass"].to_numpy()
        kept = distinct.gather(np.sort(np.argsort(-totals, kind="stable")[: most - 1]))
    names = kept.cast(pl.String).to_list() if order == "table" else levels_of(kept)
    places = codes(values, names).cast(pl.Int64).fill_null(len(names)).to_numpy()
    if kept is distinct:
        return names, places, []
    merged = f"{len(distinct) - len(kept):,} smallest of the {len(distinct):,} categories of {values.name!r}"
    rows = count(int(np.count_nonzero(places == len(names))), "row")
    return [*names, free_name(OTHER, names)], places, [f"The {merged} are merged into {OTHER}, with {rows}."]


def _by_value(values: pl.Series, most: int) -> tuple[list[str], Ints, list[str], Array | None]:
    # The first rows usually show that there are too many values, with no need to look at all.
    if values.head(20 * most).n_unique() <= most and len(distinct := values.unique().sort()) <= most:
        names = [spelled(value, 15) if isinstance(value, float) else cell(value) for value in distinct]
        return names, distinct.search_sorted(values).cast(pl.Int64).to_numpy(), [], None
    ranges = Ranges.of(values, most)
    return ranges.names, ranges.places(values), [f"{values.name!r} is {ranges.description}."], ranges.edges

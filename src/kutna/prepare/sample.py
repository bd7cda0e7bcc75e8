"""`sample`: some of the rows."""

from collections import defaultdict
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from kutna.core.arrays import Ints
from kutna.core.columns import CATEGORICAL
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.memory import require_memory
from kutna.core.operator import table_operator
from kutna.core.settings import ColumnName, Count, Positive, Seed
from kutna.core.streaming.parts import distinct_values
from kutna.core.streaming.streamed import Streamed
from kutna.core.table import Table
from kutna.core.words import count, percent
from kutna.prepare.rows import require_rows

_USUAL_SHARE = 0.1


@table_operator(lambda settings: Kind.TRAINING_ONLY if settings.method == "bootstrap" else Kind.FILTER)
def sample(
    table: Table,
    rows: Count | None = None,
    *,
    share: Positive | None = None,
    method: Literal["plain", "stratified", "bootstrap", "first"] = "plain",
    by: ColumnName | None = None,
    seed: Seed = 0,
) -> Table:
    """Draw some of the rows at random.

    The rows stay in their order. Asking for more than there are gives them all, except in a bootstrap, which validation
    runs on training rows only. Rows with no class are drawn like a class of their own. Weights travel with their rows,
    and do not affect the draw. A sample of a table too large for memory is in memory, and has the same rows.

    Args:
        table: The rows.
        rows: How many to draw. With neither this nor `share`, a tenth, or for a bootstrap as many as there are.
        share: The part to draw, such as 0.25.
        method: `plain` gives each row the same chance. `stratified` keeps the shares of the classes. `bootstrap` puts
            each row back, so it may be drawn again. `first` takes the top rows.
        by: The column whose classes `stratified` keeps in proportion. By default, the label.
        seed: Fixes the random draw.

    Examples:
        >>> drawn = kt.sample(kt.read("sample:iris"), rows=30, method="stratified")
        >>> drawn[drawn.label()].unique_counts().to_list()
        [10, 10, 10]
    """
    if rows is not None and share is not None:
        raise KutnaError("Both rows and share are given. Keep one of them.")
    if share is not None and share > 1 and method != "bootstrap":
        raise KutnaError(f"The share {share:g} is more than all the rows. Write 25% as 0.25, or give rows.")
    if by is not None and method != "stratified":
        raise KutnaError(f"by is given, but the method is {method}. Use the method stratified, or remove by.")
    total, random = len(table), np.random.default_rng(seed)
    size = rows or max(1, round(total * (share or (1 if method == "bootstrap" else _USUAL_SHARE))))
    if method == "bootstrap" and total:
        require_rows(table, size, "The sample")
        times = np.bincount(random.integers(total, size=size), minlength=total)
        distinct = int(np.count_nonzero(times))
        finding = f"Drew {count(size, 'row')}, using {distinct:,} of the {total:,} ({percent(distinct / total)})."
        return table.take(np.repeat(np.arange(total), times)).noting(finding, distinct=distinct)

    size = min(size, total)
    if isinstance(table, Streamed):
        require_rows(table, size, "The sample")
    if method == "stratified":
        drawn = _stratified(table, table.find(by) if by else table.find(table.label(), CATEGORICAL), size, random)
    else:
        drawn = np.arange(size) if method == "first" else random.choice(total, size, replace=False, shuffle=False)
    return table.take(np.sort(drawn)).noting(f"Kept {size:,} of {count(total, 'row')}.")


def members_of(classes: pl.Series) -> pl.DataFrame:
    """Each `class`, in sorted order, with the indices of its `rows`."""
    return classes.to_frame("class").with_row_index("rows").group_by("class").agg("rows").sort("class")


def _stratified(table: Table, name: str, size: int, random: np.random.Generator) -> Ints:
    if isinstance(table, Streamed):
        return _stratified_by_parts(table, name, size, random)
    members = members_of(table[name])["rows"]
    places = _places(members.list.len().to_numpy().astype(np.int64), size, random)
    return np.concatenate([np.zeros(0, np.int64), *(members[n].to_numpy()[own] for n, own in places.items())])


def _places(sizes: Ints, size: int, random: np.random.Generator) -> dict[int, Ints]:
    """For each class that gets any, the places of its drawn rows among its own."""
    quotas, remainders = np.divmod(sizes * size, max(1, sizes.sum()))
    # The rows left over go to the classes with the largest remainders.
    quotas[np.lexsort((random.random(len(quotas)), -remainders))[: size - quotas.sum()]] += 1
    return {int(n): random.choice(sizes[n], quotas[n], replace=False) for n in np.flatnonzero(quotas)}


def _stratified_by_parts(table: Streamed, name: str, size: int, random: np.random.Generator) -> Ints:
    """The same rows, found by counting each part's classes first."""
    classes = distinct_values(table, name).sort()
    numbers = pl.int_range(len(classes), eager=True)

    def coded(part: Table) -> Ints:
        return part[name].replace_strict(classes, numbers, return_dtype=pl.Int64).to_numpy()

    require_memory(16 * len(classes) * len(table.recipes), f"Counting the classes of {name!r}", "Draw a plain sample")
    counts = np.array(list(table.each(lambda part: np.bincount(coded(part), minlength=len(classes)))))
    ends, wanted = counts.cumsum(axis=0), defaultdict[int, list[Ints]](list)
    for code, places in _places(ends[-1], size, random).items():
        parts = np.searchsorted(ends[:, code], places, side="right")
        for part in np.unique(parts).tolist():
            # As places among the part's rows once they are sorted by class.
            wanted[part].append(places[parts == part] - ends[part, code] + counts[part, : code + 1].sum())

    def find(places: Ints, part: Table) -> Ints:
        return np.argsort(coded(part), kind="stable")[places]

    found = table.each_with({part: partial(find, np.concatenate(own)) for part, own in wanted.items()})
    starts = np.cumsum([0, *table.lengths])
    return np.concatenate([np.zeros(0, np.int64), *(starts[n] + rows for n, rows in zip(wanted, found, strict=True))])

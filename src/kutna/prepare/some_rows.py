"""`take_rows` and `sample_classes`: rows by their place, and by their class."""

from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.core.columns import CATEGORICAL
from kutna.core.errors import KutnaError, unknown
from kutna.core.kinds import Kind
from kutna.core.lineage import lineage_of
from kutna.core.operator import table_operator
from kutna.core.settings import Seed, Share
from kutna.core.table import Table
from kutna.core.words import count
from kutna.prepare.sample import members_of

Place = Annotated[int, Ge(1), Le(2**62)]


@table_operator(Kind.RESHAPE)
def take_rows(table: Table, first: Place = 1, last: Place | None = None, *, invert: bool = False) -> Table:
    """Keep a run of rows, by their places in the table as it stands.

    A place depends on all the rows, so this counts as a reshape. Values and weights are not changed.

    Args:
        table: The rows.
        first: The first row to keep, counted from 1.
        last: The last row to keep. By default, the table's last.
        invert: Keep all the other rows instead.

    Examples:
        >>> kt.take_rows(kt.read("sample:golf"), 2, 3)["temperature"].to_list()
        [80, 83]
    """
    if last is not None and last < first:
        raise KutnaError(f"The last row, {last:,}, comes before the first, {first:,}. Swap them.")
    inside = pl.int_range(1, len(table) + 1, eager=True).is_between(first, last or len(table))
    kept = table.where(inside != invert)
    return kept.noting(f"Kept {len(kept):,} of {count(len(table), 'row')}.")


@table_operator(Kind.TRAINING_ONLY)
def sample_classes(
    table: Table,
    *,
    rows: dict[str, Annotated[int, Ge(0)]] | None = None,
    shares: dict[str, Share] | None = None,
    seed: Seed = 0,
) -> Table:
    """Draw a number or a share of the rows of each class.

    It acts on training rows only, so scores are taken on the true mix of classes. A class that is not named keeps all
    its rows, and so does one with fewer than are asked for. Rows stay in their order, those with no label stay too, and
    weights travel with their rows.

    Args:
        table: The rows.
        rows: How many rows to draw, by class.
        shares: The share of its rows to draw, by class.
        seed: Fixes the random draw.

    Examples:
        >>> len(kt.sample_classes(kt.read("sample:golf"), rows={"yes": 5}))
        10
    """
    rows, shares, random = rows or {}, shares or {}, np.random.default_rng(seed)
    classes = dict(members_of(table[table.find(table.label(), CATEGORICAL)].cast(pl.String)).iter_rows())
    # A fold may lack a rare class.
    if (absent := [name for name in (*rows, *shares) if name not in classes]) and not lineage_of(table).parts:
        raise unknown("class", absent[0], filter(None, classes))
    kept = np.zeros(len(table), bool)
    for name, members in classes.items():
        size = rows.get(name, round(shares.get(name, 1) * len(members)))
        kept[random.permutation(members)[:size]] = True
    return table.where(pl.Series(kept)).noting(f"Kept {kept.sum():,} of {count(len(table), 'row')}.")

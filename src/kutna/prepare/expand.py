"""`expand` and `pool_blocks`: new columns computed from a row's numbers."""

import math
from collections import Counter
from itertools import combinations, combinations_with_replacement
from typing import Annotated, Literal

import polars as pl
from annotated_types import Ge, Le

from kutna.core.columns import NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.memory import require_memory
from kutna.core.operator import table_operator
from kutna.core.settings import Count
from kutna.core.table import Table, col
from kutna.core.words import count, listed, quoted
from kutna.prepare.placing import claim

MOST_TERMS = 20_000


@table_operator(Kind.MAP, rowwise=True)
def expand(
    table: Table,
    columns: Columns | None = None,
    *,
    degree: Annotated[int, Ge(1), Le(20)] = 2,
    interactions: bool = True,
    powers: bool = True,
) -> Table:
    """Add powers and products of numeric columns, so that a linear model can follow a curve.

    The new columns are named like `x^2` and `x*y`, and there can be at most 20,000. A gap makes every term that uses
    it a gap. Nominal columns are left alone, and weights play no part.

    Args:
        table: The rows.
        columns: The columns to expand. By default, all numeric features.
        degree: The most factors in one term.
        interactions: Whether a term may mix different columns.
        powers: Whether a term may use one column more than once.

    Examples:
        >>> kt.expand(kt.read(pl.DataFrame({"x": [2], "y": [3]}))).frame.row(0, named=True)
        {'x': 2, 'y': 3, 'x^2': 4.0, 'x*y': 6.0, 'y^2': 9.0}
    """
    if not (interactions or powers):
        raise KutnaError("With neither interactions nor powers there is nothing to add. Allow one of them.")
    names, sizes = table.pick(columns, NUMERIC), range(2, degree + 1)
    width = sum(math.comb(len(names) + (size - 1) * powers, size) if interactions else len(names) for size in sizes)
    remedy = "Choose fewer columns, lower the degree or leave out interactions"
    if width > MOST_TERMS:
        raise KutnaError(f"That would add {width:,} terms, and the limit is {MOST_TERMS:,}. {remedy}.")
    require_memory(8 * width * len(table), f"{width:,} terms of {len(table):,} rows", remedy)
    choose = combinations_with_replacement if powers else combinations
    taken, terms = set(table.columns), {}
    for size in sizes:
        for factors in choose(names, size) if interactions else ((name,) * size for name in names):
            term = "*".join(name if power == 1 else f"{name}^{power}" for name, power in Counter(factors).items())
            terms[claim(term, taken)] = factors
    products = {name: _product(factors) for name, factors in terms.items()}
    added = f"Added {count(len(terms), 'column')}: {quoted(terms)}." if terms else "There are no terms to add."
    return table.with_columns(products, made_from=terms).noting(added)


def _product(factors: tuple[str, ...]) -> pl.Expr:
    first, *others = (col(name).cast(pl.Float64) for name in factors)
    for other in others:
        first = first * other
    # Infinity times zero has no value.
    return first.fill_nan(None)


@table_operator(Kind.MAP, rowwise=True)
def pool_blocks(
    table: Table,
    columns: Columns | None = None,
    *,
    size: Count = 4,
    width: Count | None = None,
    method: Literal["sum", "mean", "max"] = "sum",
) -> Table:
    """Shrink a bitmap by merging square blocks of its pixels: 32 × 32 digits become 8 × 8 counts.

    Each row of the table is one picture, whose pixel columns run line by line. They are replaced by `block_1_1`,
    `block_1_2`, ..., numbered by line and then by place in it. A block with a missing pixel is missing. Nominal columns
    are left alone, and weights play no part.

    Args:
        table: The rows.
        columns: The pixels, in order. By default, all numeric features.
        size: How many pixels a block is wide and high.
        width: How many pixels a picture is wide. By default it is square.
        method: What a block's pixels are merged into.

    Examples:
        >>> kt.pool_blocks(kt.read("sample:digits"), size=4).frame.row(0, named=True)
        {'digit': '0', 'block_1_1': 82.0, 'block_1_2': 75.0, 'block_2_1': 68.0, 'block_2_2': 69.0}
    """
    pixels = table.pick(columns, NUMERIC)
    given, width = width is not None, width or max(1, math.isqrt(len(pixels)))
    height = len(pixels) // width
    if not pixels or len(pixels) % width or (width != height and not given):
        shape = f"a picture {width:,} pixels wide" if given else "a square picture"
        raise KutnaError(
            f"{count(len(pixels), 'numeric column')} cannot be {shape}. Name the pixels in columns, or give the width."
        )
    if width % size or height % size:
        fitting = [str(side) for side in range(2, width + 1) if width % side == height % side == 0]
        advice = f"Use a size of {listed(fitting, last='or')}." if fitting else "No larger block than 1 fits it."
        raise KutnaError(f"A picture of {width:,} × {height:,} pixels cannot be cut into blocks of {size:,}. {advice}")
    taken = set(table.columns)
    blocks = {
        claim(f"block_{top // size + 1}_{left // size + 1}", taken): [
            pixels[line * width + place] for line in range(top, top + size) for place in range(left, left + size)
        ]
        for top in range(0, height, size)
        for left in range(0, width, size)
    }
    pooled = table.with_columns({name: _pooled(table, own, method) for name, own in blocks.items()}, made_from=blocks)
    note = f"Merged {width:,} × {height:,} pixels into {width // size:,} × {height // size:,} blocks."
    return pooled.drop(pixels).noting(note)


def _pooled(table: Table, pixels: list[str], method: str) -> pl.Expr:
    # Small whole types, such as bytes, would overflow.
    values = [col(name).cast(pl.Int64 if table.columns[name].type == "integer" else pl.Float64) for name in pixels]
    if method == "max":
        return pl.when(pl.all_horizontal(value.is_not_null() for value in values)).then(pl.max_horizontal(values))
    total = pl.sum_horizontal(values, ignore_nulls=False)
    return (total / len(pixels) if method == "mean" else total).fill_nan(None)

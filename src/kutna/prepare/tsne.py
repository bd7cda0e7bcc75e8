"""`tsne`: a flat map of the rows, for looking only."""

from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Ge

from kutna.charts.points import scatter
from kutna.core import progress
from kutna.core.arrays import Floats
from kutna.core.columns import Columns
from kutna.core.design import Design
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE, Features
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.sampling import sample_rows
from kutna.core.settings import Seed
from kutna.core.table import Table
from kutna.core.words import count, number, percent, quoted
from kutna.prepare.colouring import colouring
from kutna.prepare.placing import claim
from kutna.stats.proximity import neighbours

_FEWEST_ROWS = 4
_NEIGHBOURS_CHECKED = 10


@result_operator
def tsne(
    table: Table,
    columns: Columns | None = None,
    *,
    perplexity: Annotated[float, Ge(1)] = 30.0,
    iterations: Annotated[int, Ge(300)] = 750,
    scale: bool = True,
    max_rows: Annotated[int, Ge(_FEWEST_ROWS)] = 3000,
    seed: Seed = 0,
) -> Result:
    """Draw the rows on a flat map on which similar rows lie close together.

    The map cannot place a new row, so it is a result to look at, and no model can be built on it. The frame has each
    `row`'s number, its place `tsne_1` and `tsne_2`, and its columns that are not features, such as the label. Each
    category counts as a column of 0 and 1, a gap stands at its column's mean, and weights play no part.

    Args:
        table: The rows.
        columns: The columns that say how similar rows are. By default, all features.
        perplexity: About how many neighbours each row keeps near. It is lowered to a third of the rows if need be.
        iterations: The most steps to take.
        scale: Whether to give each number a standard deviation of 1 first.
        max_rows: A larger table is sampled down to this many rows.
        seed: Fixes the sample and the start.

    Examples:
        >>> kt.tsne(kt.read("sample:golf")).frame.columns
        ['row', 'tsne_1', 'tsne_2', 'play']
    """
    if len(table) < _FEWEST_ROWS:
        raise KutnaError(f"A map needs at least {_FEWEST_ROWS} rows, and the table has {len(table)}.")
    shown = sample_rows(len(table), max_rows, seed=seed)
    rows = table.take(shown)
    design = Design.of(rows, Features.of(rows, None if columns is None else table.pick(columns, USABLE)))
    points = _points(rows, design, scale)
    used = min(perplexity, (len(rows) - 1) / 3)
    with progress.task("Drawing the map"):
        places, divergence = _embed(points, used, iterations, seed)

    k = min(_NEIGHBOURS_CHECKED, (len(rows) - 1) // 3)
    near, drawn = (neighbours(coordinates, k=k)[0] for coordinates in (points, places))
    kept = float((near[:, :, None] == drawn[:, None]).any(axis=2).mean())
    findings = [
        f"On the map, {percent(kept)} of each row's {count(k, 'nearest neighbour')} are still its nearest.",
        "Only nearness has a meaning: the sizes of groups, the gaps between them and the axes have none.",
        *[f"The map shows a sample of {len(rows):,} of {len(table):,} rows."] * (len(rows) < len(table)),
        *[f"The perplexity was lowered to {number(used)}, as there are so few rows."] * (used < perplexity),
        *design.notes,
    ]
    carried = [rows[name] for name, role in rows.roles.items() if role != "regular"]
    taken = {values.name for values in carried}
    own = {"row": shown + 1, "tsne_1": places[:, 0], "tsne_2": places[:, 1]}
    frame = pl.DataFrame([*(pl.Series(claim(name, taken), values) for name, values in own.items()), *carried])

    def charts() -> list[Chart]:
        names, bare = [f"Row {row:,}" for row in shown + 1], {"showticklabels": False, "showgrid": False}
        title, x, y = "Similar rows lie close together", *places.T
        return [
            scatter(
                title,
                x,
                y,
                "tsne_1",
                "tsne_2",
                colour=colouring(rows),
                hover=names,
                rows=shown,
                x_options=bare,
                y_options=bare,
            )
        ]

    return Result(frame, metrics={"divergence": divergence, "neighbors_kept": kept}, findings=findings, charts=charts)


def _points(rows: Table, design: Design, scale: bool) -> Floats:
    points = design.matrix(rows)
    points -= points[0].copy()
    ranges = np.ptp(points, axis=0)
    if not ranges.any():
        raise KutnaError(f"Nothing varies in {quoted(design.sources)}, so there is no map to draw.")
    if scale:
        numbers = np.array([terms.levels is None for terms in design.terms for _ in terms.fill]) & (ranges > 0)
        points[:, numbers] /= ranges[numbers]
        points[:, numbers] /= points[:, numbers].std(axis=0)
    # The library works in single precision.
    return np.ascontiguousarray(points / np.abs(points).max())


def _embed(points: Floats, perplexity: float, iterations: int, seed: int) -> tuple[Floats, float]:
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    start = "pca" if np.linalg.matrix_rank(points) > 1 else "random"
    method = TSNE(perplexity=perplexity, max_iter=iterations, init=start, random_state=seed)
    # The descent magnifies the rounding of sums, whose order would depend on the number of threads.
    with threadpool_limits(1):
        return method.fit_transform(points).astype(np.float64), float(method.kl_divergence_)

"""`som`: a self-organising map, on which like rows land near each other."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from kutna.charts import maps
from kutna.cluster.cloud import Block
from kutna.cluster.clustering import CentredClustering, Points
from kutna.cluster.coordinates import principal_axes
from kutna.cluster.kmeans import given_centres
from kutna.cluster.kohonen import Grid, Schedule, batch_rows, train_in_batches, train_online
from kutna.cluster.kohonen_vq import LearningRate
from kutna.cluster.membership import CLUSTER, Membership
from kutna.core.arrays import Floats
from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.memory import require_memory
from kutna.core.operator import model_operator
from kutna.core.result import Chart, Result
from kutna.core.sampling import sample
from kutna.core.settings import Count, Positive, Seed
from kutna.core.streaming.passes import in_memory
from kutna.core.table import Table, free_name
from kutna.core.words import count, number, percent
from kutna.stats.proximity import nearest

_LONGEST_SIDE, _LONGEST_CHOSEN_SIDE = 500, 20
_STEPS_A_UNIT = 500
_BATCH_EPOCHS = 20


@dataclass(frozen=True)
class SelfOrganisingMap(CentredClustering):
    """Each unit of the grid is a cluster, even if no row lands on it."""

    grid: Grid
    epochs: int
    quantization_error: float
    topographic_error: float

    @property
    def describes_each_row(self) -> bool:
        return False

    def transform(self, table: Table) -> Table:
        made = super().transform(table)
        places = {"map_row": made[CLUSTER] // self.grid.cols, "map_col": made[CLUSTER] % self.grid.cols}
        return made.with_columns(places, made_from=self.space.columns, role="meta")

    def report(self, members: Membership | None) -> Result:
        grid, units = self.grid, np.arange(len(self.centres))
        findings = [
            f"The rows fill {np.count_nonzero(self.sizes):,} of the {count(len(units), 'unit')} of the {grid.rows} by "
            f"{grid.cols} map, and each unit is a cluster. A row is {number(self.quantization_error)} from its unit "
            "on average.",
            f"For {percent(self.topographic_error)} of rows the two nearest units are not neighbours, which is where "
            "the map is folded.",
        ]
        frame = self.centre_frame()
        for place, name, values in zip((1, 2), ("map_row", "map_col"), np.divmod(units, grid.cols), strict=True):
            frame = frame.insert_column(place, pl.Series(free_name(name, frame.columns), values))
        metrics = {name: getattr(self, name) for name in ("quantization_error", "topographic_error", "epochs")}
        return Result(frame, metrics=metrics, findings=findings)

    def summarise(self, training: Table | None) -> Result:
        # The other clusterings' charts can show only a few clusters, and a map has many.
        told = super().summarise(training)
        return Result(told.frame, metrics=told.metrics, findings=told.findings, tables=told.tables, charts=self._charts)

    def u_matrix(self) -> Floats:
        """Each unit's mean distance to the centres of its neighbours."""
        grid, totals, counts = self.grid, np.zeros(len(self.centres)), np.zeros(len(self.centres))
        for step in sorted({1, grid.cols - 1, grid.cols, grid.cols + 1} - {0}):
            units = np.arange(len(totals) - step)
            units = units[grid.touch(units, units + step)]
            apart = np.linalg.norm(self.centres[units] - self.centres[units + step], axis=1)
            for ends in (units, units + step):
                totals[ends] += apart
                counts[ends] += 1
        return totals / np.maximum(counts, 1)

    def _charts(self) -> list[Chart]:
        shape, hexagonal = (self.grid.rows, self.grid.cols), self.grid.hexagonal
        planes = {column.name: column.to_numpy().reshape(shape) for column in self.centre_frame().drop(CLUSTER)}
        return [
            maps.u_matrix(self.u_matrix().reshape(shape), hexagonal),
            maps.hit_map(self.sizes.reshape(shape), hexagonal),
            maps.component_planes(planes, hexagonal),
        ]


@model_operator
def som(
    table: Table,
    rows: Count | None = None,
    cols: Count | None = None,
    *,
    epochs: Count | None = None,
    mode: Literal["online", "batch"] = "online",
    topology: Literal["rectangular", "hexagonal"] = "rectangular",
    learning_rate: LearningRate = 0.5,
    radius: Positive | None = None,
    final_radius: Positive = 0.5,
    init: Literal["pca", "random"] | list[list[float]] | list[float] = "pca",
    shuffle: bool = True,
    columns: Columns | None = None,
    seed: Seed = 0,
) -> SelfOrganisingMap:
    """Train a self-organising map: a grid of centres, on which like rows land near each other.

    For each row x, every centre moves by K L (x - centre). K is exp(-d² / 2r²), where d is the unit's distance on the
    map from the winner, the unit nearest to x. Each unit is a cluster, numbered row by row, and `apply` also adds its
    `map_row` and `map_col`. Each category counts as a 0/1 column, and a missing or infinite value as the column's mean.
    Weights count as repeats in `batch` mode; `online`, a row with twice the mean weight pulls as far as two would.

    Args:
        table: The rows to map.
        rows: The height of the map. By default the same as `cols`, or else enough for 5√n units, up to 20.
        cols: The width of the map. By default the same as `rows`.
        epochs: How many times each row is shown. By default 20 in `batch` mode, and else enough for 500 steps a unit.
        mode: `online` moves the centres after each row. `batch` sets them once an epoch, to means weighted by K.
        topology: Whether a unit has eight neighbours or six.
        learning_rate: The first value of L, which falls in a straight line to zero. `batch` has no use for it.
        radius: The first value of r, which shrinks by a constant factor. By default a third of the longer side.
        final_radius: The last value of r. A smaller one fits the rows more closely, and a larger one keeps the map
            smoother.
        init: `pca` lays the map on the first two principal components, and `random` starts from random rows. Or give
            a centre for each unit, as in `kmeans`.
        shuffle: Show the rows in a new random order in each epoch. Otherwise they come in the table's order.
        columns: The columns to map by. By default, all features.
        seed: Fixes the start and the orders.

    Examples:
        >>> line = kt.som(pl.DataFrame({"x": range(100)}), rows=1, cols=5)
        >>> line.frame["x"].is_sorted(), line.metrics["topographic_error"]
        (True, 0.0)
    """
    if mode == "online":
        table = in_memory(table, "The mode online", "mode='batch'")
    data = Points.of(table, "euclidean", columns, on_parts=True)
    cloud, random = data.cloud, np.random.default_rng(seed)
    side = min(round((5 * cloud.size**0.5) ** 0.5), _LONGEST_CHOSEN_SIDE)
    grid = Grid(rows or cols or side, cols or rows or side, topology == "hexagonal")
    units = grid.rows * grid.cols
    if max(grid.rows, grid.cols) > _LONGEST_SIDE:
        raise KutnaError(f"A map of {grid.rows:,} by {grid.cols:,} is too large. A side is at most {_LONGEST_SIDE}.")
    require_memory(64 * units * cloud.dimensions, f"A map of {units:,} units", "Use a smaller map")
    passes = cloud.passes(batch_rows(units))
    if not isinstance(init, str):
        centres = given_centres(init, units, data, "the number of units")
    elif init == "pca":
        centres = _on_principal_plane(cloud.at(sample(cloud.size, 2000), passes), grid)
    else:
        centres = cloud.at(random.choice(cloud.size, units, replace=units > cloud.size), passes)

    enough = _BATCH_EPOCHS if mode == "batch" else min(max(2, -(-_STEPS_A_UNIT * units // cloud.size)), 500)
    first_radius = radius or max(grid.rows / 3, grid.cols / 3, final_radius)
    schedule = Schedule(epochs or enough, learning_rate, first_radius, min(final_radius, first_radius))
    if mode == "batch":
        centres = train_in_batches(passes, centres, grid, schedule)
    else:
        centres = train_online(data.points, data.weights, centres, grid, schedule, random if shuffle else None)

    def errors(block: Block) -> tuple[Floats, float, float]:
        winners, found = nearest(block.points, centres, k=2)
        folded, weights = ~grid.touch(winners[:, 0], winners[:, -1]), block.weights
        return np.bincount(winners[:, 0], weights, units), (found[:, 0] * weights).sum(), (folded * weights).sum()

    sizes, distances, folds = passes.total(errors)
    total = sizes.sum()
    return SelfOrganisingMap(
        data.space, sizes, centres, grid, schedule.epochs, float(distances / total), float(folds / total)
    )


def _on_principal_plane(points: Floats, grid: Grid) -> Floats:
    """Centres that reach 1.5 standard deviations each way, with the longer side along the first component."""
    axes = principal_axes(points, 2)
    places = grid.places - grid.places.mean(axis=0)
    places = 3 * places / np.maximum(np.ptp(places, axis=0), 1)
    reaches = axes * (points @ axes).std(axis=0)
    return np.asarray(points.mean(axis=0) + (places[:, ::-1] if grid.cols >= grid.rows else places) @ reaches.T)

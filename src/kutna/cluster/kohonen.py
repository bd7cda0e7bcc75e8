"""Kohonen's training on arrays: row by row, as vector quantisation and online maps do it, or in batches."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from kutna.cluster.cloud import Block
from kutna.cluster.lloyd_kernels import totals
from kutna.core import progress
from kutna.core.arrays import Floats, Ints, Mask
from kutna.core.kernel import inlined, summing_kernel
from kutna.core.parallel import blocks, check_stop
from kutna.core.state import Stored
from kutna.core.streaming.passes import Passes
from kutna.stats.proximity import Targets

_WORK_BETWEEN_CHECKS = 2**28
_ROWS_A_PART = 8192
# A pull below this moves nothing, and would be slow to multiply.
_LEAST_PULL = 1e-30


@dataclass(frozen=True)
class Grid(Stored):
    """Units numbered row by row, each 1 from its neighbours. In a hexagonal grid, odd rows sit half a unit right."""

    rows: int
    cols: int
    hexagonal: bool

    @property
    def spacing(self) -> tuple[float, float]:
        """The distance between rows, and the shift of odd ones."""
        return (3**0.5 / 2, 0.5) if self.hexagonal else (1.0, 0.0)

    @cached_property
    def places(self) -> Floats:
        """Each unit's distance down and across."""
        row, col = np.divmod(np.arange(self.rows * self.cols), self.cols)
        return np.column_stack([row * self.spacing[0], col + row % 2 * self.spacing[1]])

    def touch(self, units: Ints, others: Ints) -> Mask:
        """Whether two units are among each other's six or eight neighbours."""
        return np.asarray(((self.places[units] - self.places[others]) ** 2).sum(axis=1) < 2.5)


@dataclass(frozen=True)
class Schedule:
    """Over the training, the rate falls in a straight line to zero, and the radius by a constant factor to its last."""

    epochs: int
    rate: float
    radius: float = 0.0
    final_radius: float = 0.0

    def radii(self, done: Floats) -> Floats:
        if not self.radius:
            return np.zeros(len(done))
        # Below a hundredth only the winner moves anyway, and the square of a far smaller radius would vanish.
        return np.asarray(np.maximum(self.radius * (self.final_radius / self.radius) ** done, 0.01))


def train_online(
    points: Floats,
    weights: Floats | None,
    centres: Floats,
    grid: Grid,
    schedule: Schedule,
    random: np.random.Generator | None,
) -> Floats:
    """Pull the centres towards each row in turn, in a new order each epoch if `random` is given.

    With a radius of zero, only the winner moves.
    """
    columns, size = np.array(centres.T, np.float64, order="C"), len(points)
    with progress.task("Epochs", schedule.epochs) as advance:
        for epoch in range(schedule.epochs):
            order = np.arange(size) if random is None else random.permutation(size)
            done = (epoch + np.arange(size) / size) / schedule.epochs
            rates, radii = schedule.rate * (1 - done), schedule.radii(done)
            if weights is not None:
                # As far as that many pulls in a row would go.
                rates = 1 - (1 - rates) ** (weights[order] / weights.mean())
            for part in blocks(size, max(1, _WORK_BETWEEN_CHECKS // columns.size)):
                check_stop()
                _pull(columns, points[order[part]], rates[part], radii[part], grid.cols, *grid.spacing)
            advance()
    return np.ascontiguousarray(columns.T)


def batch_rows(units: int) -> int:
    """How many points a block of `train_in_batches` should have."""
    return max(_ROWS_A_PART, 16 * units)


def train_in_batches(passes: Passes[Block], centres: Floats, grid: Grid, schedule: Schedule) -> Floats:
    """Each epoch moves every centre to the mean of all rows, each counted by how near its winner is on the map."""
    with progress.task("Epochs", schedule.epochs) as advance:
        for radius in schedule.radii(np.linspace(0, 1, schedule.epochs)):
            sums = _smoothed(
                passes.total(partial(_winners_totals, Targets(centres, "euclidean"), len(centres))), grid, radius
            )
            centres = np.divide(sums[:, :-2], sums[:, -2:-1], out=centres.copy(), where=sums[:, -2:-1] > 1e-200)
            advance()
    return centres


def _winners_totals(targets: Targets, units: int, block: Block) -> Floats:
    winners = np.zeros((len(block.points), 1), np.int64)
    targets.search(block.points, winners, np.full(winners.shape, np.inf))
    return totals(block.points, block.weights, winners[:, 0].astype(np.int32), units)


def _smoothed(sums: Floats, grid: Grid, radius: float) -> Floats:
    """Each unit's share of all units' sums. The bell curve factors into a pass along the rows and one down."""
    down, across = grid.places[:: grid.cols, 0], np.arange(grid.cols)
    shifts, sums = grid.places[:: grid.cols, 1], sums.reshape(grid.rows, grid.cols, -1)
    smoothed = np.empty_like(sums)
    for shift in np.unique(shifts):
        along = np.exp(-((across[:, None] + shift - across - shifts[:, None, None]) ** 2) / (2 * radius**2)) @ sums
        pulls = np.exp(-((down[shifts == shift, None] - down) ** 2) / (2 * radius**2))
        smoothed[shifts == shift] = np.tensordot(pulls, along, 1)
    return smoothed.reshape(grid.rows * grid.cols, -1)


@summing_kernel
def _pull(columns: Floats, points: Floats, rates: Floats, radii: Floats, cols: int, pitch: float, shift: float) -> None:
    """One pass over the centres both moves them towards a row and measures them against the next."""
    dimensions, units = columns.shape
    pulls, squares, across = np.zeros(units), np.empty(units), np.empty((2, cols))
    for step in range(-1, len(points)):
        if step >= 0:
            winner = _first_least(squares)
            if radii[step]:
                _bell(pulls, across, winner, rates[step], radii[step], pitch, shift)
            else:
                for unit in range(units):
                    pulls[unit] = rates[step] if unit == winner else 0.0
        now, following = max(step, 0), min(step + 1, len(points) - 1)
        for unit in range(units):
            squares[unit] = 0.0
        for axis in range(dimensions):
            value, next_value = points[now, axis], points[following, axis]
            for unit in range(units):
                moved = columns[axis, unit] + pulls[unit] * (value - columns[axis, unit])
                columns[axis, unit] = moved
                squares[unit] += (next_value - moved) ** 2


@inlined
def _first_least(squares: Floats) -> int:
    # Numbers that are not negative order as their bits do, and a search among integers vectorises.
    bits = squares.view(np.int64)
    least, first = bits[0], len(bits)
    for unit in range(len(bits)):
        least = min(least, bits[unit])
    for unit in range(len(bits)):
        first = min(first, unit if bits[unit] == least else len(bits))
    return first


@inlined
def _bell(pulls: Floats, across: Floats, winner: int, rate: float, radius: float, pitch: float, shift: float) -> None:
    """The rate times a bell curve around the winner, as the product of a part for the row and one for the column."""
    cols, steepness = across.shape[1], -0.5 / radius**2
    winner_row = winner // cols
    winner_place = winner % cols + winner_row % 2 * shift
    for odd in range(2 if shift else 1):
        for col in range(cols):
            pull = np.exp(steepness * (col + odd * shift - winner_place) ** 2)
            across[odd, col] = pull if pull > _LEAST_PULL else 0.0
    for row in range(len(pulls) // cols):
        pull = np.exp(steepness * ((row - winner_row) * pitch) ** 2)
        down, odd, start = rate * pull if pull > _LEAST_PULL else 0.0, row % 2 if shift else 0, np.uint64(row * cols)
        for col in range(cols):
            pulls[start + np.uint64(col)] = down * across[odd, col]

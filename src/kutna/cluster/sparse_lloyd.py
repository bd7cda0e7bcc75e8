"""k-means on sparse points, such as documents. Only the centres are dense."""

from dataclasses import replace
from typing import Any

import numpy as np

from kutna.cluster.clustering import by_size, distinct_rows
from kutna.cluster.lloyd import MeansMetric, Partition
from kutna.cluster.seeding import Init, spread_out
from kutna.core.arrays import Floats, Ints
from kutna.core.memory import require_memory
from kutna.core.parallel import check_stop, parallel_map, threads
from kutna.core.sampling import sample
from kutna.core.vectors import sparse_matrix
from kutna.core.words import count
from kutna.stats.proximity import nearest, unit_rows
from kutna.stats.sparse_points import SparsePoints, SparseTargets, mean_point

_MOST_CANDIDATES = 20_000


def sparse_k_means(
    points: Any,
    k: int,
    weights: Floats | None,
    *,
    metric: MeansMetric,
    init: Init,
    restarts: int,
    max_iterations: int,
    tolerance: float,
    seed: int,
) -> Partition:
    """As `k_means`: the best of the runs, with its clusters numbered from the largest."""
    weights = np.ones(len(points)) if weights is None else weights
    rows: Any = points
    repeats = weights
    if metric == "cosine" and (directed := np.flatnonzero(points.squares)).size:
        values = points.values / np.repeat(np.sqrt(points.squares), np.diff(points.starts))
        rows, repeats = replace(points, values=values.round(14)), weights[directed]
        rows = rows[directed] if len(directed) < len(points) else rows
    distinct = distinct_rows(rows, k)
    most = min(k, len(distinct))
    size = 32 * most * (rows.width + len(rows)) * threads() + 8 * most * rows.width * restarts
    require_memory(
        size, f"{count(most, 'centre')} of {count(rows.width, 'term')}", "Lower k, or max_terms in vectorize"
    )
    variance = (np.average(rows.squares, weights=repeats) - np.square(mean_point(rows, repeats)).sum()) / rows.width

    def run(restart: int) -> Partition:
        random = np.random.default_rng([seed, restart])
        if init == "random":
            first = random.choice(len(rows), k, replace=False, p=repeats / repeats.sum())
        else:
            some = sample(len(rows), max(_MOST_CANDIDATES, 20 * k), int(random.integers(2**31)))
            first = some[spread_out(rows[some], repeats[some], k, "euclidean", random)]
        return _lloyd(rows, repeats, first, metric, max_iterations, tolerance * variance)

    runs = parallel_map(run, range(restarts)) if most == k else [_lloyd(rows, repeats, distinct, metric, 0, 0)]
    best = min(runs, key=lambda run: run.inertia)
    centres = best.centres[by_size(best.labels, repeats)]
    # A tie goes to the lower number, and a row with no direction has taken no part so far.
    labels, found = (side[:, 0] for side in nearest(points, centres, metric))
    filled, labels = np.unique(labels, return_inverse=True)
    inertia = float(weights @ found ** (1 + (metric == "euclidean")))
    return replace(best, centres=centres[filled], sizes=np.bincount(labels, weights), labels=labels, inertia=inertia)


def _lloyd(
    points: SparsePoints, weights: Floats, first: Ints, metric: MeansMetric, max_iterations: int, least_move: float
) -> Partition:
    k, everyone = len(first), np.arange(len(points))

    def assign(centres: Floats) -> tuple[Ints, Floats]:
        targets = SparseTargets(centres, metric)
        # Nearest is the largest product less half the centre's squared length.
        closeness = points.matrix @ targets.columns - targets.squares / 2
        labels = closeness.argmax(axis=1)
        return labels, points.squares - 2 * closeness[everyone, labels]

    def totals(rows: Ints, labels: Ints) -> Floats:
        members = sparse_matrix(weights[rows], labels[rows], np.arange(len(rows) + 1), k)
        return np.asarray(
            (members.T.tocsr() @ (points.matrix[rows] if len(rows) < len(points) else points.matrix)).toarray()
        )

    def means(sums: Floats, labels: Ints) -> Floats:
        centres = sums / np.maximum(np.bincount(labels, weights, k), 1e-300)[:, None]
        return unit_rows(centres) if metric == "cosine" else centres

    centres = points.matrix[first].toarray()
    labels, costs = assign(centres)
    sums, iteration, converged = totals(everyone, labels), 0, not max_iterations
    while iteration < max_iterations and not converged:
        check_stop()
        iteration += 1
        before, centres = centres, means(sums, labels)
        old, (labels, costs) = labels, assign(centres)
        # An empty cluster gets one of the rows that are farthest from their centres.
        if len(empty := np.flatnonzero(np.bincount(labels, minlength=k) == 0)):
            labels[np.argsort(-costs, kind="stable")[: len(empty)]] = empty
        moved = np.flatnonzero(labels != old)
        sums += totals(moved, labels) - totals(moved, old)
        converged = not len(moved) or (not len(empty) and np.square(centres - before).sum() <= least_move)
    # Summed afresh, since taking rows out again leaves traces of their terms.
    centres = means(totals(everyone, labels), labels)
    sizes = np.bincount(labels, weights)
    return Partition(centres, sizes, labels, float(weights @ costs), iteration, bool(converged), np.zeros((0, k, 0)))

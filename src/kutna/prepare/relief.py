"""Relief: a column matters if it differs between near rows whose labels differ, and not between those that agree.

Both forms weigh the differences within pairs of near rows, and differ only in what each pair counts for.
"""

import numpy as np

from kutna.core.arrays import Floats, Ints
from kutna.core.features import Features
from kutna.core.parallel import blocks
from kutna.core.predictor import Labelled
from kutna.core.sampling import sample_rows
from kutna.stats.proximity import nearest
from kutna.stats.space import CodedSpace

_MOST_PROBES = 500
_MOST_ROWS = 20_000
_CELLS_A_BLOCK = 2**20


def relief(rows: Labelled, features: Features, neighbors: int, seed: int) -> Floats:
    """ReliefF for classes (Kononenko, 1994), and RReliefF for a number (Robnik-Šikonja and Kononenko, 1997)."""
    searched = sample_rows(len(rows.y), _MOST_ROWS, rows.y if rows.target.classes else None, seed=seed)
    table, y = rows.table.take(searched), rows.y[searched]
    weights = np.ones(len(y)) if rows.weights is None else rows.weights[searched]
    points = CodedSpace.of_features(table, "gower", features).points(table)
    probes = sample_rows(len(y), _MOST_PROBES, seed=seed + 1)
    pairs = _class_pairs if rows.target.classes else _number_pairs
    first, second, worth = pairs(points, y, weights, probes, neighbors)

    sums = np.zeros((4, points.shape[1]))
    for block in blocks(len(worth), max(1, _CELLS_A_BLOCK // points.shape[1])):
        differences = np.minimum(np.abs(points[first[block]] - points[second[block]]), 1)
        gaps, differences = np.isnan(differences), np.nan_to_num(differences)
        sums += [worth[block] @ differences, worth[block] @ gaps, differences.sum(axis=0), (~gaps).sum(axis=0)]
    # A pair with a gap differs by as much as the column's pairs do on average.
    of_known, worth_of_gaps, total, known = sums
    return np.asarray(of_known + worth_of_gaps * total / np.maximum(known, 1))


def _class_pairs(points: Floats, y: Ints, weights: Floats, probes: Ints, k: int) -> tuple[Ints, Ints, Floats]:
    shares, parts = np.bincount(y, weights) / weights.sum(), []
    for code in np.flatnonzero(shares):
        first, second, part = _near(points, probes, np.flatnonzero(y == code), k)
        own = y[first]
        importance = np.where(own == code, -1, shares[code] / np.maximum(1 - shares[own], 1e-12))
        parts.append((first, second, importance * part * weights[first] / weights[probes].sum()))
    first, second, worth = map(np.concatenate, zip(*parts, strict=True))
    return first, second, worth


def _number_pairs(points: Floats, y: Floats, weights: Floats, probes: Ints, k: int) -> tuple[Ints, Ints, Floats]:
    first, second, part = _near(points, probes, np.arange(len(y)), k)
    apart = np.abs(y[first] - y[second]) / (np.ptp(y) or 1)
    differing, agreeing = apart * part * weights[first], (1 - apart) * part * weights[first]
    if not differing.any():
        return first, second, differing
    return first, second, differing / differing.sum() - agreeing / (agreeing.sum() or 1)


def _near(points: Floats, probes: Ints, among: Ints, k: int) -> tuple[Ints, Ints, Floats]:
    """The pairs of a probe and one of its `k` nearest other rows, each with its part of that probe."""
    found = among[nearest(points[probes], points[among], "gower", k + 1)[0]]
    other = found != probes[:, None]
    other &= np.cumsum(other, axis=1) <= k
    probe = np.nonzero(other)[0]
    return probes[probe], found[other], 1 / other.sum(axis=1)[probe]

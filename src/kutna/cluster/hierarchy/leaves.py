"""The leaves of a hierarchy: the rows themselves, or preclusters that stand for them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kutna.cluster.clustering import Points
from kutna.cluster.lloyd import k_means, to_nearest
from kutna.core.arrays import Floats
from kutna.core.memory import budget, require_memory, spell_size
from kutna.core.sampling import sample
from kutna.core.streaming.passes import in_memory
from kutna.core.words import count
from kutna.stats.space import VectorSpace

_AUTOMATIC_PRECLUSTERS = 1000
# Preclusters only have to be small and compact, which the first iterations see to.
_ITERATIONS = 10


@dataclass(frozen=True)
class Leaves:
    points: Floats
    weights: Floats
    are_rows: bool
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, rows: Points, precluster: int | None, bytes_a_pair: float, most_rows: float, seed: int) -> Leaves:
        """The exact method takes `bytes_a_pair` times the square of the leaves, and is too slow past `most_rows`."""
        size, reasons = len(rows.table), []
        if precluster is None:
            needed = bytes_a_pair * size**2
            if needed > budget():
                reasons.append(f"would take {spell_size(needed)}, and the memory budget is {spell_size(budget())}")
            elif rows.table.size > budget() and rows.cloud.streamed:
                reasons.append("needs all the rows in memory")
            elif size > most_rows:
                reasons.append(f"is slow past {most_rows:,} rows; precluster=0 runs it all the same")
            fitting = math.isqrt(int(budget() / max(bytes_a_pair, 1e-9)))
            precluster = max(2, min(_AUTOMATIC_PRECLUSTERS, fitting)) if reasons else 0
        leaves = min(precluster or size, size)
        require_memory(bytes_a_pair * leaves**2, f"The distances between {leaves:,} leaves", "Set a lower precluster")
        if leaves == size:
            rows = (
                replace(rows, table=in_memory(rows.table, "The exact method", "precluster"))
                if rows.cloud.streamed
                else rows
            )
            return cls(rows.points, np.ones(size) if rows.weights is None else rows.weights.copy(), are_rows=True)

        centres, sizes, how = _preclusters(rows, leaves, seed)
        notes = [
            f"The {size:,} rows were first gathered into {count(len(centres), 'precluster')} {how}. Those are the "
            "leaves, and each weighs as much as its rows.",
            *(f"That was chosen because the exact method {reason}." for reason in reasons),
        ]
        return cls(centres, sizes, are_rows=False, notes=tuple(notes))


def _preclusters(rows: Points, number: int, seed: int) -> tuple[Floats, Floats, str]:
    metric, cloud = rows.space.metric, rows.cloud
    if not isinstance(rows.space, VectorSpace):
        centres, how = rows.points[sample(cloud.size, number, seed)], "around rows drawn at random"
    else:
        by = metric if metric == "cosine" or metric == "manhattan" else "euclidean"
        found = k_means(cloud, number, metric=by, max_iterations=_ITERATIONS, seed=seed)
        centres, how = found.centres, "by k-means"
        if by == metric:
            return centres, found.sizes, how
    sizes = cloud.passes(cloud.size, math.inf).total(partial(to_nearest, centres, metric, False)).sizes
    return centres[sorted(sizes)], np.array([sizes[centre] for centre in sorted(sizes)]), how

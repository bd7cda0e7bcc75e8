"""Noticing when one column's scale decides the distances."""

import numpy as np

from kutna.core.arrays import Floats
from kutna.core.columns import NUMERIC
from kutna.core.sampling import sample
from kutna.core.words import percent
from kutna.stats.space import Space, VectorSpace

_MOST_ROWS = 100_000


def dominance(space: Space, points: Floats, weights: Floats, outcome: str) -> list[str]:
    """A warning if the distances are mostly one column's. `outcome` is what they decide, such as "clusters"."""
    if not isinstance(space, VectorSpace) or len(space.columns) < 2:
        return []
    rows = sample(len(points), _MOST_ROWS)
    weights = weights[rows] / (weights[rows].sum() or 1)
    points = points[rows] - points[rows[0]]
    offsets = np.abs(points - weights @ points)
    by_axis = weights @ (offsets if space.metric == "manhattan" else offsets**2)
    widths = [len(terms.fill) for terms in space.design.terms]
    parts = np.bincount(np.repeat(np.arange(len(widths)), widths), by_axis, len(widths))
    varying = np.count_nonzero(parts)
    # Over half, and the fewer the columns the more: 90% of two, 70% of four.
    if varying < 2 or parts.max() <= (0.5 + 0.8 / varying) * parts.sum():
        return []
    feature = space.design.terms[int(parts.argmax())].feature
    remedy = (
        "normalize the table first" if feature.type in NUMERIC else "make it a number and normalize, or leave it out"
    )
    return [
        f"Column {feature.name!r} dominates the distances, with {percent(parts.max() / parts.sum())} of the spread, so "
        f"the {outcome} mostly follow it. To let the other columns count, {remedy}."
    ]

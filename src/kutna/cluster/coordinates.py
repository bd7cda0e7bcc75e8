"""A few straight coordinates for rows that have many, or only distances."""

import numpy as np

from kutna.core.arrays import Floats
from kutna.core.sampling import sample

_MOST_ROWS_FOR_AXES = 2000


def principal_axes(points: Floats, count: int) -> Floats:
    """The directions of most spread, as columns, judged on a sample. Those that do not exist are zero."""
    centred = points[sample(len(points), _MOST_ROWS_FOR_AXES)]
    centred = centred - centred.mean(axis=0)
    if len(centred) >= centred.shape[1]:
        return _first(np.linalg.eigh(centred.T @ centred)[1][:, ::-1], count)
    return _first(np.linalg.svd(centred, full_matrices=False)[2].T, count)


def scaled(distances: Floats, count: int) -> Floats:
    """Classical scaling: the coordinates that best keep these distances."""
    squares = distances**2
    values, vectors = np.linalg.eigh(squares.mean(0) + squares.mean(1)[:, None] - squares.mean() - squares)
    return _first((vectors * np.sqrt(np.maximum(values, 0) / 2))[:, ::-1], count)


def _first(vectors: Floats, count: int) -> Floats:
    """Exactly `count` columns, each turned so that its largest entry is positive."""
    vectors = vectors[:, :count]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])
    return np.pad(vectors * signs, ((0, 0), (0, count - vectors.shape[1])))

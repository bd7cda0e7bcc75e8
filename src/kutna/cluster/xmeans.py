"""`xmeans`: k-means that chooses its own k."""

import math
from dataclasses import replace

import numpy as np

from kutna.cluster.kmeans import Means
from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.operator import find_operator, model_operator
from kutna.core.settings import Count, Seed
from kutna.core.table import Table

# How many larger values of k may fail to do better before the search ends.
_PATIENCE = 3


@model_operator
def xmeans(
    table: Table,
    min_k: Count = 2,
    max_k: Count = 20,
    *,
    restarts: Count = 10,
    max_iterations: Count = 300,
    columns: Columns | None = None,
    seed: Seed = 0,
) -> Means:
    """Group the rows by k-means, with the k that the Bayesian information criterion prefers.

    The criterion is Pelleg and Moore's, for round normal clusters of one size. k rises until three in a row do no
    better. It always names a k, even where there are no groups; `choose_k` tests for that. Nominal columns, missing
    values and weights are treated as in `kmeans`.

    Args:
        table: The rows.
        min_k: The fewest clusters.
        max_k: The most clusters.
        restarts: How many starts to try for each k.
        max_iterations: The most iterations from one start.
        columns: The columns to cluster by. By default, all features.
        seed: Fixes the starts.

    Examples:
        >>> len(kt.xmeans(kt.generate_data("clusters", classes=4)).frame)
        4
    """
    if min_k > max_k:
        raise KutnaError(f"min_k is {min_k}, which is more than max_k, {max_k}. Swap them.")
    settings = {"restarts": restarts, "max_iterations": max_iterations, "columns": columns, "seed": seed}
    fits: list[Means] = []
    for k in range(min_k, max_k + 1):
        fits.append(find_operator("kmeans").call([table], settings | {"k": k}))
        best = max(range(len(fits)), key=lambda index: _criterion(fits[index]))
        if len(fits) - best > _PATIENCE:
            break
    note = f"Of k from {min_k} to {min_k + len(fits) - 1}, the information criterion prefers {min_k + best}."
    return replace(fits[best], notes=(*fits[best].notes, note))


def _criterion(fit: Means) -> float:
    (k, width), sizes = fit.centres.shape, fit.sizes[fit.sizes > 0]
    rows = float(sizes.sum())
    if rows <= k:
        return -math.inf
    if fit.inertia <= 0:
        return math.inf
    variance = fit.inertia / (width * (rows - k))
    likelihood = float(sizes @ np.log(sizes / rows)) - width * (rows * math.log(2 * math.pi * variance) + rows - k) / 2
    return float(likelihood - k * (width + 1) * math.log(rows) / 2)

"""Charts that describe clusters."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kutna.charts.heatmap import heatmap
from kutna.charts.points import Groups, scatter
from kutna.core.arrays import Floats, Ints
from kutna.core.result import Chart
from kutna.core.words import cell

_MOST_COLOURED_CLUSTERS = 12
_MOST_PROFILE_COLUMNS, _MOST_PROFILE_CLUSTERS = 20, 10


def plane(
    title: str,
    places: Floats,
    axes: Sequence[str],
    labels: Ints,
    clusters: int,
    note: str = "",
    rows: Ints | None = None,
) -> Chart:
    """Rows at two coordinates, coloured by cluster. A label of -1 is noise. `rows` are given for a sample."""
    sizes = np.bincount(labels + 1, minlength=clusters + 1)[1:]
    coloured = _largest(sizes, _MOST_COLOURED_CLUSTERS)
    codes = np.full(clusters + 1, len(coloured))
    codes[coloured], codes[-1] = np.arange(len(coloured)), len(coloured) + 1
    groups = Groups("Cluster", [*map(str, coloured), "smaller", "noise"], codes[labels], muted=("smaller", "noise"))
    rows = np.arange(len(labels)) if rows is None else rows
    return scatter(title, places[:, 0], places[:, 1], axes[0], axes[1], colour=groups, rows=rows, note=note)


def profile(names: Sequence[str], differences: Floats, centres: Sequence[pl.Series], sizes: Floats) -> Chart:
    """Columns by clusters: each cell shows the centre, and is shaded by its difference from the other rows."""
    clusters = _largest(sizes, _MOST_PROFILE_CLUSTERS)
    columns = _largest(np.abs(differences[:, clusters]).max(axis=1), _MOST_PROFILE_COLUMNS)
    note = "Each cell holds the cluster's mean, and is shaded by how far that is from the other rows."
    if (len(columns), len(clusters)) != differences.shape:
        note += " Only the largest clusters and most telling columns are shown."
    return heatmap(
        "What sets each cluster apart",
        differences[np.ix_(columns, clusters)],
        [names[column] for column in columns],
        [str(cluster) for cluster in clusters],
        "Column",
        "Cluster",
        "Standard deviations",
        diverging=True,
        limits=(-3, 3),
        written=[[cell(value) for value in centres[column].gather(clusters)] for column in columns],
        note=note,
    )


def _largest(values: Floats, most: int) -> Ints:
    """The places of the largest values, in their own order."""
    return np.sort(np.argsort(-values, kind="stable")[:most])

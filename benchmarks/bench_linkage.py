"""Hierarchies beside fastcluster and quitefastmst, and the largest tables that they are meant for.

Kutna's time runs from a table to the frame of merges, which includes describing the clusters. The figure beside each
time is the sum of the merge heights. The target for single linkage is 1×.
"""

import multiprocessing
import threading
import time

import fastcluster
import numpy as np
import psutil
import quitefastmst
from harness import heading, race

import kutna as kt

RACES = {
    "ward": [(20_000, 10), (30_000, 2), (5_000, 100)],
    "average": [(20_000, 10), (8_000, 3), (4_000, 200)],
    "complete": [(20_000, 10), (8_000, 3)],
    "single": [(20_000, 10), (200_000, 2), (50_000, 5), (8_000, 50)],
    "centroid": [(10_000, 10)],
}
LARGE = [
    (100_000, {"linkage": "ward"}),
    (100_000, {"linkage": "single"}),
    (100_000, {"linkage": "density"}),
    (1_000_000, {"linkage": "average"}),
]


def points_of(rows, columns):
    """Eight overlapping groups."""
    random = np.random.default_rng(columns)
    return random.normal(size=(rows, columns)) + 2 * random.normal(size=(8, columns))[random.integers(0, 8, rows)]


def peers(points, method):
    if method in ("average", "complete"):
        return {"fastcluster": lambda: fastcluster.linkage(points, method)[:, 2]}
    found = {"fastcluster": lambda: fastcluster.linkage_vector(points, method)[:, 2]} if len(points) <= 30_000 else {}
    return found | ({"quitefastmst": lambda: quitefastmst.mst_euclid(points)[0]} if method == "single" else {})


def race_on(method, rows, columns):
    points = points_of(rows, columns)
    table = kt.read(points)
    race(
        f"{method}, {rows:,} × {columns}",
        lambda: kt.hierarchical(table, linkage=method).frame["height"].to_numpy(),
        peers(points, method),
        lambda _, heights: f"{heights.sum():,.2f}",
        repeats=3,
    )


def run_large(rows, settings):
    """In a process of its own, so that its peak memory is the job's."""
    table, process, peak = kt.read(points_of(rows, 10)), psutil.Process(), [0]

    def watch():
        while True:
            peak[0] = max(peak[0], process.memory_info().rss)
            time.sleep(0.02)

    kt.hierarchical(points_of(3000, 10), precluster=2000, **settings).to_dict()
    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    leaves = kt.hierarchical(table, **settings).metrics["leaves"]
    took = time.perf_counter() - start
    print(
        f"| {settings['linkage']}, {rows:,} × 10 | {leaves:,} | {took:.1f} s | {peak[0] / 2**20:,.0f} MB |", flush=True
    )


if __name__ == "__main__":
    heading("Hierarchical clustering")
    for method, shapes in RACES.items():
        for shape in shapes:
            race_on(method, *shape)
    print("\n| Job | Leaves | Time | Peak memory of the process |\n|---|---|---|---|", flush=True)
    for job in LARGE:
        worker = multiprocessing.get_context("spawn").Process(target=run_large, args=job)
        worker.start()
        worker.join()

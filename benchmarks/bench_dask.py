"""A cluster of one-thread workers on this machine: two workers against one, and Kutna against Dask-ML.

Both sides start from the same Parquet file. The times include reading it, unless the job says that it has been read.
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from distributed import Client
from harness import heading, race, seconds

import kutna as kt
from kutna.core.remote.connecting import local_cluster

ROWS, COLUMNS, K, ITERATIONS = 4_000_000, 16, 32, 10
NAMES = [f"x{index}" for index in range(COLUMNS)]


def frame(rows):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, COLUMNS)) + 2 * random.normal(size=(12, COLUMNS))[random.integers(12, size=rows)]
    return pl.from_numpy(x, NAMES).with_columns(y=x @ random.normal(size=COLUMNS) + random.normal(size=rows))


def scaling(path, cluster, client):
    small = kt.random_forest(kt.read(frame(20_000), label="y"), trees=40)
    jobs = {
        "10 folds of a forest, 20,000 rows in memory": lambda: kt.cross_validate(small, 10),
        f"Batch map of 20 × 20, 2 epochs, {ROWS:,} rows in a file": lambda: kt.som(
            kt.read(path, label="y"), 20, mode="batch", epochs=2
        ),
    }
    times = {job: [] for job in jobs}
    for workers in (2, 1):
        cluster.scale(workers)
        cluster.sync(cluster._correct_state)
        with kt.use_cluster(client):
            for job, call in jobs.items():
                times[job].append(seconds(call, repeats=3)[0])
    print("\n## Two workers against one\n\n| Job | One worker | Two workers | Speed-up |\n|---|---|---|---|")
    for job, (two, one) in times.items():
        print(f"| {job} | {one:.3g} s | {two:.3g} s | {one / two:.2f}× |", flush=True)


def against_dask_ml(path, client):
    import dask.dataframe as dd
    from dask_ml.cluster import KMeans
    from dask_ml.linear_model import LinearRegression

    some = pl.read_parquet(path, n_rows=100_000)
    start, x, y = some[NAMES].head(K).to_numpy(), some[NAMES].to_numpy(), some["y"].to_numpy()

    def arrays():
        whole = dd.read_parquet(path, split_row_groups=True).to_dask_array().persist().compute_chunk_sizes()
        return whole[:, :-1].persist(), whole[:, -1].persist()

    def our_means():
        table = kt.read(path, label="y")
        return kt.kmeans(table, init=start.tolist(), max_iterations=ITERATIONS, tolerance=0).state.centres

    def their_means():
        return KMeans(K, init=start, max_iter=ITERATIONS, tol=0).fit(arrays()[0]).cluster_centers_

    def inertia(_, centres):
        return f"inertia {np.min([((x - centre) ** 2).sum(axis=1) for centre in centres], axis=0).mean():.3f}"

    def our_line(table=None):
        line = kt.linear_regression(kt.read(path, label="y") if table is None else table).state
        return line.level - line.centres @ line.coefficients, line.coefficients

    def their_line(held=None):
        # Newton's method solves least squares in one step. The other solvers take dozens of passes.
        line = LinearRegression(solver="newton", C=1e9).fit(*(held or arrays()))
        return line.intercept_, line.coef_

    def rmse(_, line):
        return f"RMSE {np.sqrt(np.mean((line[0] + x @ line[1] - y) ** 2)):.4f}"

    heading("Two workers, beside Dask-ML")
    with kt.use_cluster(client), client.as_current(), warnings.catch_warnings(action="ignore"):
        shape = f"{ROWS:,} × {COLUMNS}"
        race(f"k-means, {ITERATIONS} iterations, {shape}, k = {K}", our_means, {"Dask-ML": their_means}, inertia, 3)
        race(f"Linear regression, {shape}", our_line, {"Dask-ML": their_line}, rmse, 3)
        table, held = kt.read(path, label="y"), arrays()
        race("The same, once it has been read", lambda: our_line(table), {"Dask-ML": lambda: their_line(held)}, rmse, 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, local_cluster(2) as cluster, Client(cluster) as client:
        path = str(Path(folder) / "rows.parquet")
        frame(ROWS).write_parquet(path, row_group_size=250_000)
        against_dask_ml(path, client)
        scaling(path, cluster, client)

"""A table five times the memory budget: read, impute, normalise, regress, cluster, apply and write.

    python benchmarks/bench_streaming.py [BUDGET_MB [parquet|csv]]

Each size runs in a process of its own, whose peak resident memory includes Python and every library. The files go to
the temporary folder, which needs room for about three times the table.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

FEATURES = 19
ROW_BYTES = 8 * (FEATURES + 1)
ROWS_AT_ONCE = 250_000
ITERATIONS = 10


def make(path, rows):
    """Clusters that overlap, a label that is linear in the features, and gaps in 2% of three columns."""
    centres, slopes = np.random.default_rng(0).normal(0, 0.5, (8, FEATURES)), np.linspace(-1, 1, FEATURES)

    def blocks(*_):
        for start in range(0, rows, ROWS_AT_ONCE):
            random, size = np.random.default_rng(start + 1), min(ROWS_AT_ONCE, rows - start)
            values = centres[random.integers(8, size=size)] + random.standard_normal((size, FEATURES))
            label = values @ slopes + random.standard_normal(size)
            values[:, :3][random.random((size, 3)) < 0.02] = np.nan
            yield pl.DataFrame(dict(zip(schema, [*values.T, label], strict=True)), nan_to_null=True)

    schema = dict.fromkeys([*(f"x{n}" for n in range(FEATURES)), "y"], pl.Float64)
    frames = pl.io.plugins.register_io_source(blocks, schema=schema)
    if path.suffix == ".csv":
        frames.sink_csv(path, float_precision=5)
    else:
        frames.sink_parquet(path, compression="lz4")


def work(path, budget):
    """The seconds that each step takes, and the peak memory."""
    import kutna as kt

    times = {}

    def timed(step, *inputs, **settings):
        start = time.perf_counter()
        outcome = step(*inputs, **settings)
        times[step.__name__] = time.perf_counter() - start
        return outcome

    def steps(source, target):
        table = timed(kt.read, source, label="y")
        prepared = timed(kt.normalize, timed(kt.replace_missing, table))
        line = timed(kt.linear_regression, prepared)
        # A fixed amount of work, so that the two sizes can be compared.
        timed(kt.kmeans, prepared, k=8, restarts=1, max_iterations=ITERATIONS, tolerance=0)
        timed(kt.write, timed(kt.apply, line, table), str(path.with_stem(target)))

    with kt.use_memory(budget):
        # Kernels are loaded, or compiled, before the times that count.
        steps(pl.DataFrame(np.random.default_rng(0).random((2000, 3)), ["a", "b", "y"]), "few")
        steps(str(path), "scored")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"times": times, "peak": peak}


def in_own_process(*arguments):
    command = [sys.executable, __file__, *map(str, arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main(budget_mb=1024, suffix="parquet"):
    budget = int(budget_mb) * 2**20
    runs = {}
    for rows in (5 * budget // ROW_BYTES // 10, 5 * budget // ROW_BYTES):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"rows.{suffix}")
            in_own_process("make", path, rows)
            runs[rows] = in_own_process("work", path, budget)
    steps = list(runs[rows]["times"])
    print(f"\n## Streaming {suffix} in a budget of {budget_mb} MB\n")
    print(f"| Rows | In memory | {' | '.join(steps)} | Total | Peak memory |\n{'|---' * (len(steps) + 4)}|")
    for rows, run in runs.items():
        seconds = [f"{took:.1f} s" for took in (*run["times"].values(), sum(run["times"].values()))]
        print(f"| {rows:,} | {rows * ROW_BYTES >> 20:,} MB | {' | '.join(seconds)} | {run['peak'] >> 20:,} MB |")
    small, large = (sum(run["times"].values()) for run in runs.values())
    print(f"\nTen times the rows took {large / small:.1f} times as long. k-means ran {ITERATIONS} iterations.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["make", path, rows]:
            print(json.dumps(make(Path(path), int(rows))))
        case ["work", path, budget]:
            print(json.dumps(work(Path(path), int(budget))))
        case arguments:
            main(*arguments)

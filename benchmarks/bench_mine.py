"""`kutna mine` from file to report as a whole process, beside mljar-supervised and one LightGBM fit.

mljar-supervised pins its own libraries, so it runs from another environment: name that one's Python in MLJAR_PYTHON.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from harness import heading, race, seconds

MLJAR = """
import sys, tempfile, pandas, supervised
rows = pandas.read_csv(sys.argv[1])
with tempfile.TemporaryDirectory() as folder:
    peer = supervised.AutoML(results_path=folder, mode="Explain", verbose=0)
    peer.fit(rows.drop(columns="outcome"), rows["outcome"]).report()
"""


def customers(rows, columns=20):
    """A quarter of the columns are categories. The outcome has bends, an interaction and noise."""
    random, kinds = np.random.default_rng(rows), columns // 4
    x, codes = random.normal(size=(rows, columns - kinds)), random.integers(5, size=(rows, kinds))
    odds = x[:, 0] + np.abs(x[:, 1]) - x[:, 2] * x[:, 3] + (codes[:, 0] == 2) + 0.3 * x[:, 4:9].sum(axis=1) - 2
    names = pl.Series(["north", "south", "east", "west", "centre"])
    return pl.DataFrame(x.round(3)).with_columns(
        *(names.gather(codes[:, n]).alias(f"kind_{n}") for n in range(kinds)),
        outcome=np.where(random.logistic(size=rows) < odds, "left", "stayed"),
    )


def mine(path):
    """Run the command, and give its peak memory in GB."""
    command = [sys.executable, "-m", "kutna", "mine", path, "--label", "outcome", "--out", f"{path}-mined", "--force"]
    peak, process = 0, psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    assert process.returncode == 0
    return peak / 2**30


def small(folder, python):
    heading("`kutna mine`, file to report")
    for rows in (700, 3750):
        customers(rows).write_csv(path := folder / f"{rows}.csv")
        peer = [python, "-c", MLJAR, path]
        race(
            f"{rows:,} × 20",
            lambda path=path: mine(path),
            {"mljar-supervised, Explain": lambda peer=peer: subprocess.run(peer, check=True, capture_output=True)},
        )


def large(folder):
    from lightgbm import LGBMClassifier

    print("\n| Table | `kutna mine` | Peak memory | One default LightGBM fit | Ratio |\n|---|---|---|---|---|")
    for rows, columns in ((1_000_000, 20), (5000, 2000)):
        frame = customers(rows, columns)
        frame.write_csv(path := folder / "large.csv")
        x = frame.drop("outcome").with_columns(pl.col(pl.String).cast(pl.Categorical)).to_pandas()
        fit, _ = seconds(lambda x=x, y=frame["outcome"] == "left": LGBMClassifier(verbose=-1).fit(x, y.to_numpy()))
        start, peak = time.perf_counter(), mine(path)
        took = time.perf_counter() - start
        print(f"| {rows:,} × {columns:,} | {took:.1f} s | {peak:.2f} GB | {fit:.1f} s | {took / fit:.1f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if python := os.environ.get("MLJAR_PYTHON"):
            small(Path(scratch), python)
        large(Path(scratch))

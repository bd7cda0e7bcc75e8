"""Every operator on a small table, a large one, and one ten times larger, in CPU time on one thread.

The tables have ten mixed columns and come in six shapes: plain; wide (200 rows, and it is the columns that grow); a
category for every four rows; 40% gaps; heavy ties; and sorted. The small table has 200 rows. The large one has 2,000,
or 20,000 for an operator that is quick, or 200 for a method that needs every pair of rows. Growth is the time on ten
times the large table over the time on it: 10× is linear, and 100× is quadratic. Memory is the rise of the process's
peak during the call, so memory that the process already held is not counted.
"""

import argparse
import multiprocessing
import os
import re
import signal
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path
from typing import NamedTuple

# The libraries read these as they are imported.
os.environ |= dict.fromkeys(["KUTNA_THREADS", "POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")

from operator_cases import PAIRS_OF_COLUMNS, PAIRS_OF_ROWS, SHAPES, call_of, cases, table_of

import kutna as kt

SMALL_ROWS, LARGE_ROWS, LARGE_COLUMNS = 200, 2_000, 50
QUICK_SECONDS, MOST_SECONDS = 0.005, 120
LISTED = 20
shaped = cache(table_of)


class Timing(NamedTuple):
    name: str
    shape: str
    size: int = 0
    small: float = 0.0
    large: float = 0.0
    larger: float = 0.0
    megabytes: float = 0.0
    trouble: str = ""

    @property
    def growth(self):
        return self.larger / self.large

    @property
    def row(self):
        size = f"{self.size:,} {'columns' if self.shape == 'wide' else 'rows'}"
        shape = self.shape + (", all pairs" if needs_pairs(self.name, self.shape) else "")
        times = " | ".join(f"{1000 * took:,.1f}" for took in (self.small, self.large, self.larger))
        return f"| `{self.name}` | {shape} | {size} | {times} | {self.growth:.1f}× | {self.megabytes:,.0f} MB |"


def needs_pairs(name, shape):
    return name.split()[0] in PAIRS_OF_COLUMNS if shape == "wide" else name in PAIRS_OF_ROWS


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def once(name, shape, size):
    """CPU seconds and megabytes of one call, up to its frame and findings."""
    call = call_of(name, shaped(shape, size))
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    held, start = megabytes("VmRSS"), time.process_time()
    result = call()
    _ = result.frame, result.findings
    return time.process_time() - start, max(0, megabytes("VmHWM") - held)


def measure(name, shape, scale):
    # The signal ends this process, even inside a kernel.
    signal.alarm(MOST_SECONDS * scale)
    small, size = (LARGE_COLUMNS // 10, LARGE_COLUMNS) if shape == "wide" else (SMALL_ROWS, LARGE_ROWS)
    size = size * scale // (10 if needs_pairs(name, shape) else 1)
    try:
        once(name, shape, small)
        times = [once(name, shape, each) for each in (small, size, 10 * size)]
        if times[-1][0] < QUICK_SECONDS and shape != "wide":
            size *= 10
            times[1:] = times[-1], once(name, shape, 10 * size)
        if times[-1][0] > 15 * times[-2][0]:
            # A larger table may be the first to need a library or a kernel, whose loading is not growth.
            times[-1] = min(times[-1][0], once(name, shape, 10 * size)[0]), times[-1][1]
    except kt.KutnaError as error:
        return Timing(name, shape, trouble=f"refused: {error}")
    return Timing(name, shape, size, *(took for took, _ in times), times[-1][1])


def measure_all(names, shapes, scale, verbose):
    """In a process of their own, which is replaced if a call ends it."""
    jobs, found = [(name, shape) for name in names for shape in shapes], []
    while len(found) < len(jobs):
        context = multiprocessing.get_context("spawn")
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, context, os.chdir, (folder,)) as pool:
            try:
                for job in jobs[len(found) :]:
                    found.append(pool.submit(measure, *job, scale).result())
                    if verbose:
                        print(f"{job}: {found[-1].trouble}" if found[-1].trouble else found[-1].row, flush=True)
            except BrokenProcessPool:
                found.append(Timing(*job, trouble=f"ended after {MOST_SECONDS * scale} s, or out of memory"))
    return found


def print_worst(title, timings, key):
    """Each operator appears once, with the shape on which it does worst."""
    worst = {timing.name: timing for timing in sorted(timings, key=key)}
    print(
        f"\n## {title}\n\n| Operator | Shape | Large table | Small, ms | Large, ms | Ten times, ms | Growth | Memory |"
    )
    print("|---" * 8 + "|")
    print("\n".join(timing.row for timing in sorted(worst.values(), key=key, reverse=True)[:LISTED]))


def report(timings):
    done = [timing for timing in timings if not timing.trouble]
    names = {timing.name.split()[0] for timing in timings}
    steep = sum(timing.growth > 15 and not needs_pairs(timing.name, timing.shape) for timing in done)
    print(f"\n{len(names)} operators were timed in {len(done):,} combinations of settings and shape. ", end="")
    print(f"Of those that need not look at all pairs, {steep} grew more than 15×.")
    print_worst("The steepest growth", done, lambda timing: timing.growth)
    print_worst("The most memory", done, lambda timing: timing.megabytes)
    print_worst("The slowest on the small table", done, lambda timing: timing.small)
    if troubled := [timing for timing in timings if timing.trouble]:
        print("\n## Not timed\n\n| Operator | Shape | Why |\n|---|---|---|")
        for timing in troubled:
            print(f"| `{timing.name}` | {timing.shape} | {timing.trouble.split('. ')[0]} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help=f"operators, and shapes among {', '.join(SHAPES)}; by default all")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the large sizes")
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--verbose", action="store_true", help="also print every timing as it is taken")
    given = parser.parse_args()
    wanted = set(given.words) - set(SHAPES)
    if unknown := wanted - {name.split()[0] for name in cases()}:
        parser.error(f"no such operator or shape: {', '.join(sorted(unknown))}")
    names = [name for name in cases() if not wanted or name.split()[0] in wanted]
    shapes = [shape for shape in SHAPES if shape in given.words] or SHAPES
    with ThreadPoolExecutor(given.processes) as threads:
        shares = [names[first :: given.processes] for first in range(given.processes)]
        parts = threads.map(lambda share: measure_all(share, shapes, given.scale, given.verbose), shares)
        report([timing for part in parts for timing in part])

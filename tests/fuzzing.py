"""Seeded fuzzing: each case spoils a valid input, and must end in a result or a `KutnaError`.

    python tests/fuzzing.py --cases 2000            # every target
    python tests/fuzzing.py tables --first 731 --cases 1   # one case again, with its traceback

Cases run in a child process with a cap on time and memory, so a crash or a hang is reported like any other fault.
"""

import argparse
import contextlib
import multiprocessing
import os
import random
import resource
import signal
import sys
import tempfile
import traceback
import warnings
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path

from fuzz_targets import TARGETS

import kutna as kt
from kutna.core.confinement import confined

# A first use compiles kernels, which the cap has to allow for.
CPU_SECONDS, WAITING_SECONDS = 120, 600
MOST_BYTES = 4 * 2**30


def faults(target, numbers):
    """The number and the traceback of each case that fails."""
    numbers = list(numbers)
    while numbers:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _limit_memory) as child:
            while numbers:
                number = numbers.pop(0)
                try:
                    if fault := child.submit(_run, target, number).result():
                        yield number, fault
                except BrokenExecutor:
                    yield number, "The process crashed, or passed the cap on time."
                    break


def _limit_memory():
    with contextlib.suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    warnings.filterwarnings("error", module="kutna")
    os.environ["KUTNA_THREADS"] = "2"


def _run(target, number):
    # Neither signal has a handler, so each ends the process even inside compiled code.
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    signal.alarm(WAITING_SECONDS)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), confined(Path()), kt.use_memory("1GB"):
        try:
            TARGETS[target](random.Random(f"{target} {number}"))
        except kt.KutnaError:
            pass
        except BaseException:  # A panic in Polars is no Exception.
            return traceback.format_exc()
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", default=list(TARGETS), help=", ".join(TARGETS))
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--cases", type=int, default=1000, help="for each target; mining gets a twentieth")
    given, found = parser.parse_args(), 0
    for target in given.targets:
        cases, places = -(-given.cases // (20 if target == "mining" else 1)), set()
        for number, fault in faults(target, range(given.first, given.first + cases)):
            place = tuple(line for line in fault.splitlines() if line.startswith("  File"))[-2:]
            if place not in places:
                print(f"--- {target}, case {number}\n{fault}", flush=True)
            places.add(place)
            found += 1
        print(f"{target}: {cases} cases, faults in {len(places)} places", flush=True)
    sys.exit(bool(found))


if __name__ == "__main__":
    main()

"""Small tables and comparisons that many tests use."""

import datetime as dt
import math
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import kutna as kt


def table(label=None, roles=None, types=None, **columns):
    """A table from keyword columns."""
    return kt.read(pl.DataFrame(columns, strict=False), label=label, roles=roles, types=types)


def mixed_frame(rows=80, seed=0):
    """Every common type, with gaps. `outcome` and `amount` depend on `x` and `colour`."""
    random = np.random.default_rng(seed)
    x, colour = random.normal(size=rows), random.choice(["red", "green", "blue"], rows)
    signal = 2 * x + 2 * (colour == "red") + random.normal(size=rows)

    def gappy(values):
        return pl.Series(values).scatter(np.flatnonzero(random.random(rows) < 0.1), None)

    return pl.DataFrame(
        {
            "x": x,
            "gappy": gappy(random.normal(50, 10, rows)),
            "whole": random.integers(0, 20, rows),
            "colour": gappy(colour),
            "size": pl.Series(random.choice(["S", "M", "L"], rows)).cast(pl.Enum(["S", "M", "L"])),
            "flag": random.random(rows) < 0.5,
            "day": np.datetime64(dt.date(2024, 1, 1)) + random.integers(0, 365, rows),
            "amount": 10 + signal,
            "outcome": np.where(signal + random.normal(size=rows) > 1, "yes", "no"),
        }
    )


def mixed(rows=80, seed=0, label="outcome"):
    return kt.read(mixed_frame(rows, seed), label=label)


def assert_same(a, b):
    """Two results agree in their frames, metrics and outputs, to 1e-9."""
    assert_frame_equal(a.frame, b.frame, rel_tol=1e-9, abs_tol=1e-12)
    assert _close(a.metrics, b.metrics), (a.metrics, b.metrics)
    assert a.outputs.keys() == b.outputs.keys()
    for name, output in a.outputs.items():
        assert_same(output, b.outputs[name])


def _close(a, b):
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(_close(a[key], b[key]) for key in a)
    if isinstance(a, list):
        return len(a) == len(b) and all(map(_close, a, b))
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) if isinstance(a, float) else a == b


def in_browser(path):
    """The page after its scripts have run in Chromium, and the lines of its console."""
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync dump-dom"
    flags += " disable-component-update user-data-dir=profile virtual-time-budget=5000 enable-logging=stderr"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), Path(path).resolve().as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120)
    return done.stdout, [line for line in done.stderr.splitlines() if ":CONSOLE" in line]

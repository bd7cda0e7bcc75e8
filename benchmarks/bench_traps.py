"""What cleaning and the search for traps cost. No peer does the job, so the yardstick is `describe`."""

import numpy as np
import polars as pl
from harness import heading, race

import kutna as kt
from kutna.auto.cleaning import clean
from kutna.auto.traps import trap_findings


def made(rows, columns, trapped):
    random = np.random.default_rng(0)
    kinds = (
        lambda: random.normal(size=rows),
        lambda: random.lognormal(6, 1, rows).astype(int),
        lambda: pl.Series(list("abcdefgh")).gather(random.integers(0, 8, rows)),
    )
    frame = pl.DataFrame({f"x{n}": kinds[n % 3]() for n in range(columns)})
    frame = frame.with_columns(y=frame["x0"] + random.normal(size=rows) > 0)
    if trapped:
        day = np.datetime64("2020-01-01") + np.arange(rows) * 900 // rows
        frame = frame.with_row_index().with_columns(customer=random.integers(0, rows // 5, rows), day=day, copy="y")
    return kt.read(frame, label="y")


if __name__ == "__main__":
    heading("Cleaning and traps")
    for rows, columns in ((5000, 20), (1_000_000, 20), (2000, 2000)):
        for trapped in (False, True):
            table = made(rows, columns, trapped)
            race(
                f"{rows:,} × {columns:,}, {'with' if trapped else 'no'} traps",
                lambda table=table: trap_findings(clean(table, {}, (), ()), 0),
                {"describe": lambda table=table: kt.describe(table)},
                repeats=3,
            )

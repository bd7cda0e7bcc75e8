"""With a trap planted, the score that `mine` reports must hold on rows that are truly new."""

import numpy as np
import polars as pl
import pytest
from planted import START, drifting, honest, labelled, shuffled, visits

import kutna as kt


def sorted_with_id_and_copy(random):
    old, new = (labelled(honest(random, rows), "left") for rows in (800, 3000))
    return old.sort("left").with_columns(n=np.arange(800) * 3, z=pl.col("left").sort() == "yes"), new


def repeated_customers(random):
    return shuffled(random, visits(random, 240, 4)), visits(random, 3000, 1).drop("who")


def passing_time(random):
    def dated(frame):
        return frame.with_columns(z=START + (600 * frame["time"].to_numpy()).astype(int)).drop("time")

    return dated(drifting(random, 1000)).reverse(), dated(drifting(random, 3000, 1, 1.25))


def panel(random):
    def followed(customers, months):
        frame = visits(random, customers, len(months), constant_label=False)
        month = np.tile(months, customers)
        more = pl.Series(random.random(len(month)) < month / 15)
        return frame.with_columns(frame["left"].set(more, "yes"), z=START + 30 * month)

    return followed(300, np.arange(6)), followed(3000, np.array([6])).drop("who")


@pytest.mark.parametrize(
    ("plant", "named"),
    [(sorted_with_id_and_copy, "nz"), (repeated_customers, ["who"]), (passing_time, "z"), (panel, ["who", "z"])],
)
def test_the_reported_score_holds_on_new_rows(plant, named):
    old, new = plant(np.random.default_rng(1))
    mined = kt.mine(old, label="left", time=1)
    warnings = next(section for section in mined.sections if section.is_warning).content.findings
    assert all(any(f"--keep {name}" in warning for warning in warnings) for name in named)
    truth = kt.performance(kt.apply(mined.model, kt.read(new, label="left"))).metrics["auc"]
    assert mined.metrics["auc_low"] - 0.02 < truth < mined.metrics["auc_high"] + 0.05

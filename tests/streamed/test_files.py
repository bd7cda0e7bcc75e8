"""The commands on a file larger than the budget, and what is left behind when writing fails."""

import json
import signal
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from streaming import BUDGET, both_ways, saved
from support import mixed, mixed_frame

import kutna as kt
from kutna.cli.app import invoke


@contextmanager
def room_for(size):
    """The system refuses to let any file grow past this size, as it does on a full disk."""
    resource = pytest.importorskip("resource")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        # A module that is first imported now would be cached cut short.
        with mock.patch("sys.dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet"])
@pytest.mark.parametrize("room", [2000, 45_000], ids=["among the pieces", "as they are joined"])
def test_a_full_disk_leaves_the_old_file_and_nothing_else(name, room, tmp_path):
    whole, table = both_ways(saved(mixed_frame(2000)))
    Path(name).write_text("earlier")
    with room_for(room), pytest.raises(kt.KutnaError, match=rf"Cannot write .*{name}: file too large"):
        kt.write(table, name)
    with room_for(room), pytest.raises(kt.KutnaError, match=rf"Cannot write .*{name}: file too large"):
        kt.write(whole, name)
    assert sorted(path.name for path in tmp_path.iterdir()) == [name, "rows.parquet"]
    assert Path(name).read_text() == "earlier"


def test_a_late_fault_leaves_no_output(tmp_path):
    frame = mixed_frame(1500).with_columns(pl.col("x").cast(pl.String))
    table = both_ways(saved(frame.with_columns(frame["x"].scatter(1400, "high"))))[1]
    with pytest.raises(kt.KutnaError, match="Column 'x' was real in training, but row 1401 holds 'high'"):
        kt.write(kt.apply(kt.naive_bayes(mixed()), table), "out.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["rows.parquet"]


def test_a_table_may_replace_the_file_that_it_streams_from():
    path = saved(mixed_frame(1500))
    kt.write(kt.filter(both_ways(path)[1], "flag"), path, overwrite=True)
    assert_frame_equal(pl.read_parquet(path), mixed_frame(1500).filter("flag"))


def test_commands_give_the_same_in_a_small_budget(capsys):
    path = saved(mixed_frame(1500).drop("size"), "rows.csv")
    kt.write(kt.naive_bayes(kt.read(path, label="outcome")), "model.kutna")
    for words in (["apply", "model.kutna", path, "--out", "out.csv"], ["convert", path, "out.csv"], ["describe", path]):
        outcomes = []
        for budget in ("1GB", BUDGET):
            assert invoke([*words, "--json", "--memory", budget]) == 0
            printed = json.loads(capsys.readouterr().out)
            outcomes.append((printed["findings"][0], printed["metrics"], Path("out.csv").read_text()))
        assert outcomes[0] == outcomes[1]

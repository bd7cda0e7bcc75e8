"""What goes wrong with a cluster, and what the user is told."""

import importlib.util
import os
import socket
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pytest
from streaming import saved
from support import mixed

import kutna as kt
from kutna.cli.app import invoke
from kutna.core import progress
from kutna.core.files import replacing
from kutna.core.parallel import spread
from kutna.core.remote import connecting


def test_a_local_cluster_listens_on_loopback_alone(client):
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    listening = [each.laddr.ip for p in processes for each in p.net_connections() if each.status == psutil.CONN_LISTEN]
    assert len(listening) >= 3
    assert set(listening) == {"127.0.0.1"}


def test_an_unreachable_scheduler_leaves_no_output(monkeypatch, capsys):
    pytest.importorskip("distributed")
    monkeypatch.setattr(connecting, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
    assert invoke(["mine", "sample:iris", "--cluster", address, "--out", "mined"]) == 2
    assert f"No Dask scheduler answered at {address}" in " ".join(capsys.readouterr().err.split())
    assert not Path("mined").exists()


@pytest.mark.parametrize("cluster", ["", "127.0.0.1", "tcp://127.0.0.1:99999", "smtp://127.0.0.1:1", "two words", 8786])
def test_what_is_no_address_is_refused(cluster):
    pytest.importorskip("distributed")
    with pytest.raises(kt.KutnaError, match="address"), kt.use_cluster(cluster):
        pass


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(kt.KutnaError, match=r"pip install 'kutna\[cluster\]'"), kt.use_cluster("local"):
        pass


def test_another_version_on_a_worker_is_named(client, tmp_path):
    (tmp_path / "kutna-0.0.1.dist-info").mkdir()
    (tmp_path / "kutna-0.0.1.dist-info" / "METADATA").write_text("Name: kutna\nVersion: 0.0.1\n")
    worker = min(client.nthreads())
    client.run(lambda: sys.path.insert(0, str(tmp_path)), workers=[worker])
    try:
        with pytest.raises(kt.KutnaError, match=f"{worker} has Kutna 0.0.1"), kt.use_cluster(client):
            pass
    finally:
        client.run(lambda: sys.path.remove(str(tmp_path)), workers=[worker])


def test_a_killed_worker_does_not_change_the_result(client, tmp_path):
    table, before = mixed(3000), set(client.run(os.getpid).values())

    def depth_of(limit):
        if limit == 4 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            psutil.Process().kill()
        return kt.decision_tree(table, max_depth=limit).metrics["nodes"]

    with kt.use_cluster(client):
        found = spread(depth_of, range(8), lambda: None)
    client.wait_for_workers(2)
    assert set(client.run(os.getpid).values()) != before
    assert found == [depth_of(limit) for limit in range(8)]


@pytest.fixture
def large(few_parts):
    """A file of several parts."""
    random = np.random.default_rng(0)
    with kt.use_memory("300KB"):
        yield saved(pl.DataFrame({"x": random.normal(size=30_000), "y": random.normal(size=30_000)}))


class Killer:
    """A listener to progress that kills a worker as one epoch ends."""

    def __init__(self, process):
        self.process, self.epochs = psutil.Process(process), 0

    def task(self, title, total):
        return nullcontext(self.advance if title == "Epochs" else lambda: None)

    def advance(self):
        self.epochs += 1
        if self.epochs == 2:
            self.process.kill()

    def note(self, text):
        pass


def test_parts_that_a_killed_worker_kept_are_read_again(client, large):
    def mapped():
        return kt.som(kt.read(large), 3, mode="batch", epochs=4).state.centres

    killer = Killer(min(client.run(os.getpid).values()))
    with kt.use_cluster(client), progress.listening(killer):
        found = mapped()
    client.wait_for_workers(2)
    assert killer.process.pid not in client.run(os.getpid).values()
    assert np.array_equal(found, mapped())


def test_workers_keep_the_rows_for_later_passes(client, large):
    with kt.use_cluster(client):
        table = kt.read(large)
        first = kt.correlation(table).metrics
        Path(large).unlink()
        assert kt.correlation(table).metrics == first


def test_a_path_that_the_workers_cannot_see(client, large):
    """The file is moved once this machine has seen it."""
    table = kt.read(large)
    Path(large).rename("elsewhere.parquet")
    message = r"On the worker tcp://127.*rows\.parquet.*by the same paths"
    with kt.use_cluster(client), pytest.raises(kt.KutnaError, match=message):
        kt.write(table, "out.parquet")
    assert [path.name for path in Path().iterdir()] == ["elsewhere.parquet"]


@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
def test_a_full_disk_on_the_workers_leaves_the_earlier_file(client, large, name):
    """A limit on the size of their files stands in for it."""
    resource = pytest.importorskip("resource")
    Path(name).write_text("earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with kt.use_cluster(client):
        table = kt.read(large)
        client.run(resource.setrlimit, resource.RLIMIT_FSIZE, (2000, limits[1]))
        try:
            with pytest.raises(kt.KutnaError, match=r"On the worker .*[Ff]ile too large"):
                kt.write(table, name)
        finally:
            client.run(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
    assert sorted(path.name for path in Path().iterdir()) == [name, "rows.parquet"]
    assert Path(name).read_text() == "earlier"


def test_a_full_disk_under_polars_is_no_bug():
    wrapped = pl.exceptions.ComputeError("parquet: underlying IO error: No space left on device (os error 28)")
    with (
        pytest.raises(kt.KutnaError, match=r"Cannot write out\.parquet: no space left"),
        replacing(Path("out.parquet")),
    ):
        raise wrapped
    assert list(Path().iterdir()) == []


def test_no_worker_and_then_no_scheduler(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("kutna.core.remote.dask_workers.SECONDS_WITHOUT_A_WORKER", 0.1)
    monkeypatch.setattr(connecting, "SECONDS_TO_CONNECT", 1.0)
    model = kt.naive_bayes(mixed())
    with connecting.local_cluster(0) as cluster, kt.use_cluster(cluster.scheduler_address):
        with pytest.raises(kt.KutnaError, match="has had no worker"):
            kt.cross_validate(model)
        cluster.close()
        with pytest.raises(kt.KutnaError, match=r"connection to the scheduler at .* was lost"):
            kt.cross_validate(model)

import pytest

from kutna.core.remote.connecting import local_cluster
from kutna.core.streaming import recipes


@pytest.fixture(scope="session")
def client():
    """A real scheduler and two worker processes, on loopback."""
    distributed = pytest.importorskip("distributed")
    with local_cluster(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def few_parts(monkeypatch):
    """A table that is just too large for the budget has a handful of parts, which keeps many passes quick."""
    monkeypatch.setattr(recipes, "_PARTS_IN_THE_BUDGET", 3)


@pytest.fixture
def tasks_run(client):
    """Gives how many tasks each worker has run since the test began."""

    def totals():
        return client.run(lambda dask_worker: dask_worker.state.executed_count)

    before = totals()
    return lambda: [count - before.get(worker, 0) for worker, count in totals().items()]

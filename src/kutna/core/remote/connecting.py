"""`use_cluster`: connecting to a Dask cluster, or starting one on this machine."""

from __future__ import annotations

import importlib.util
import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from kutna.core.errors import KutnaError
from kutna.core.parallel import threads, working_on

if TYPE_CHECKING:
    from distributed import Client

SECONDS_TO_CONNECT = 10.0
_ADDRESS = re.compile(r"((tcp|tls|wss?)://)?([\w.-]+|\[[\w:]+\]):\d{1,5}")
_LOOPBACK = "127.0.0.1"


@contextmanager
def use_cluster(cluster: str | Client | None) -> Iterator[None]:
    """Inside a `with` block, run the work on a Dask cluster.

    `cluster` is a scheduler's address such as `"tcp://10.0.0.5:8786"`, or a `distributed.Client`, which is left open.
    `"local"` starts a worker process for each core of this machine, and stops them at the end.
    """
    if cluster is None:
        yield
        return
    if importlib.util.find_spec("distributed") is None:
        raise KutnaError("A cluster needs Dask, which is not installed. Run: pip install 'kutna[cluster]'")
    from distributed import Client

    from kutna.core.remote.dask_workers import DaskWorkers

    with ExitStack() as opened:
        if isinstance(cluster, str):
            address = cluster.strip()
            if address.lower() == "local":
                address = opened.enter_context(local_cluster(threads())).scheduler_address
            cluster = opened.enter_context(_connect(address))
        elif not isinstance(cluster, Client) or cluster.asynchronous or cluster.status != "running":
            raise KutnaError(
                f"The cluster must be an address, 'local' or an open, blocking distributed.Client, not {cluster!r}."
            )
        with working_on(DaskWorkers(cluster)):
            yield


@contextmanager
def local_cluster(workers: int) -> Iterator[Any]:
    """One-thread worker processes that listen on the loopback interface alone, with no dashboard."""
    import dask
    from distributed import LocalCluster

    with dask.config.set({"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []}):
        try:
            cluster: Any = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                processes=True,
                host=_LOOPBACK,
                dashboard_address=None,
                # Dask opens an HTTP port in any case, and would take the dashboard's.
                scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
                silence_logs=logging.CRITICAL,
                env={"POLARS_MAX_THREADS": "1"},
            )
        except RuntimeError as error:
            raise KutnaError(
                "The local workers did not start. Each imports the main script, so in a script put the work under "
                "`if __name__ == '__main__':`."
            ) from error
    with cluster:
        yield cluster


def _connect(address: str) -> Any:
    from distributed import Client

    if not _ADDRESS.fullmatch(address) or int(address.rpartition(":")[2]) >= 2**16:
        raise KutnaError(f"{address!r} is not a scheduler's address. Write it like tcp://10.0.0.5:8786, or use local.")
    try:
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except OSError:
        raise KutnaError(
            f"No Dask scheduler answered at {address} within {SECONDS_TO_CONNECT:g} seconds. Check the address, that "
            "`dask scheduler` runs there, and that no firewall is in the way."
        ) from None
    except (TypeError, RuntimeError) as error:
        raise KutnaError(f"Cannot connect to {address}: {error}. Check Dask's TLS settings.") from None

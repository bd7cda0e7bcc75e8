"""Running tasks through a Dask client. Dask places them, and repeats those that a lost worker held."""

from __future__ import annotations

import operator
import platform
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from itertools import islice, takewhile
from typing import Any, TypeVar

import dask
from distributed import Future, KilledWorker, get_worker

from kutna.core.errors import KutnaError
from kutna.core.files import reason, system_fault
from kutna.core.memory import budget, use_memory
from kutna.core.parallel import check_stop, on_one_thread
from kutna.core.remote.shipping import Parcel, held_by_both

R = TypeVar("R")

SECONDS_WITHOUT_A_WORKER = 60.0
_SECONDS_BETWEEN_CHECKS = 1.0
# A larger function, such as one that holds a table, goes to each worker once and not with every task.
_MOST_REPEATED_BYTES = 100_000
_BYTES_A_FETCH = 2**22
# With the 40% that an iterative method may keep, this stays below the 60% at which Dask starts to spill to disk.
_REMEMBERED_SHARE = 0.2


class DaskWorkers:
    """`parallel.Workers` on a Dask cluster."""

    def __init__(self, client: Any) -> None:
        self._client, self._address = client, client.scheduler.address
        self._remembered: dict[int, Any] = {}
        self._remembering = threading.Lock()
        with self._faults():
            self._require_same_versions()

    @property
    def threads(self) -> int:
        return max(1, sum(worker["nthreads"] for worker in self._present()))

    @property
    def memory(self) -> int:
        return sum(worker["memory_limit"] or budget() for worker in self._present())

    def map(self, function: Callable[..., R], items: Iterable[Any], beside: Sequence[Any] = ()) -> Iterator[R]:
        with self._faults():
            waiting, at_once = deque(self._submit(function, items, beside)), 2
            try:
                while waiting:
                    self._wait_for(waiting[0])
                    ready = takewhile(lambda future: future.status == "finished", islice(waiting, at_once))
                    for parcel in self._client.gather(list(ready) or [waiting[0]]):
                        waiting.popleft()
                        at_once = 1 + _BYTES_A_FETCH // sys.getsizeof(parcel)
                        yield parcel.open()
            finally:
                # An error's traceback would keep these alive, and the workers busy with them.
                for future in waiting:
                    future.release()

    def hold(
        self, function: Callable[..., Any], items: Sequence[Any], size: int, beside: Sequence[Any] = ()
    ) -> list[Any]:
        with self._faults():
            return self._submit(function, items, beside, size)

    def remember(self, makers: Mapping[int, Callable[[], Any]], size: int) -> list[Any]:
        with self._remembering:
            known = {key: own for key, own in self._remembered.items() if own.status not in ("error", "cancelled")}
            if new := [key for key in makers if key not in known]:
                most = _REMEMBERED_SHARE * self.memory // size
                if len(makers) > most:
                    return []
                if len(known) + len(new) > most:
                    known = {key: known[key] for key in makers if key in known}
                known |= zip(new, self.hold(operator.call, [makers[key] for key in new], size), strict=True)
            self._remembered = known
            return [known[key] for key in makers]

    def _submit(
        self, function: Callable[..., Any], items: Iterable[Any], beside: Sequence[Any], held: int | None = None
    ) -> list[Any]:
        name = f"kutna-{'load' if held else 'work'}-{uuid.uuid4().hex}"
        parcels: list[Any] = list(items)
        shared = []
        if parcels and not isinstance(parcels[0], Future):
            shared = held_by_both(parcels[0], parcels[-1])
            parcels = [Parcel.packed(item, shared) for item in parcels]
        job: Any = Parcel.packed((function, shared))
        if sys.getsizeof(job) > _MOST_REPEATED_BYTES:
            # As a task's outcome, unlike scattered data, it outlives the workers that hold it.
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):
                job = self._client.submit(_as_it_is, job, key=f"kutna-share-{uuid.uuid4().hex}")
        keys = [(name, index) for index in range(len(parcels))]
        terms = {"job": job, "wanted": _own_version(), "memory": budget(), "held": held}
        return list(self._client.map(_run, parcels, *filter(None, [beside]), key=keys, **terms)) if parcels else []

    def _wait_for(self, future: Any) -> None:
        """Dask would wait for ever for a worker to come."""
        last_seen = time.monotonic()
        while not future.done():
            check_stop()
            with suppress(TimeoutError):
                future.exception(timeout=_SECONDS_BETWEEN_CHECKS)
                return
            if self._present():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > SECONDS_WITHOUT_A_WORKER:
                raise KutnaError(
                    f"The cluster at {self._address} has had no worker for {SECONDS_WITHOUT_A_WORKER:g} seconds. "
                    f"Start some with: dask worker {self._address}"
                )

    def _present(self) -> list[dict[str, Any]]:
        with self._faults():
            return list(self._client.sync(self._client.scheduler.identity, n_workers=-1)["workers"].values())

    def _require_same_versions(self) -> None:
        """Only the standard library is called, as nothing of Kutna's can be trusted to load there yet."""
        # Polars' frames and hashes are not stable between its versions.
        for package in ("kutna", "polars"):
            for worker, found in self._client.run(version, package, on_error="return").items():
                _require_version(worker, package, found, version(package))
        for worker, found in self._client.run(platform.python_version).items():
            ours, theirs = (each.rpartition(".")[0] for each in (platform.python_version(), found))
            if theirs != ours:
                raise KutnaError(f"The worker {worker} runs Python {theirs}, and this is {ours}. Use one everywhere.")
        try:
            self._client.run_on_scheduler(version, "kutna")
        except ImportError:
            raise KutnaError(
                f"The scheduler at {self._address} has no Kutna. Install 'kutna[cluster]=={_own_version()}' there."
            ) from None

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise KutnaError(
                f"One task was on {error.allowed_failures + 1} workers in turn as they died, last on "
                f"{error.last_worker.address}. They most likely ran out of memory: give each more, or fewer threads."
            ) from None
        except (CancelledError, OSError, RuntimeError, AttributeError) as error:
            # A client that is losing its scheduler fails in any of these ways. A task may raise them too.
            if self._client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise KutnaError(
                f"The connection to the scheduler at {self._address} was lost. Check that it runs, and start again."
            ) from None


def _run(item: Parcel, *beside: Parcel, job: Parcel, wanted: str, memory: int, held: int | None) -> Parcel:
    """One task, on a worker. Its outcome is packed for the client, unless it is `held` there at that many bytes."""
    worker = get_worker().address
    _require_version(worker, "kutna", _own_version(), wanted)  # It may have joined after the first check.
    try:
        with on_one_thread(), use_memory(memory):
            function, shared = job.open()
            outcome = function(item.open(shared), *map(Parcel.open, beside))
    except Exception as error:
        explained = isinstance(error, KutnaError)
        if (fault := system_fault(error.__context__ if explained else error)) is None:
            raise
        found = str(error) if explained else f"Cannot use {fault.filename or 'a file'}: {reason(fault)}."
        if isinstance(fault, FileNotFoundError | PermissionError):
            found += " Every worker must reach the files by the same paths as this machine does."
        elif not explained:
            found += " Check the room on its disks."
        raise KutnaError(f"On the worker {worker}: {found}") from None
    return Parcel.packed(outcome) if held is None else Parcel(outcome, held)


def _as_it_is(parcel: Parcel) -> Parcel:
    return parcel


def _require_version(worker: str, package: str, found: object, wanted: str) -> None:
    if found != wanted:
        has = f"{package.title()} {found}" if isinstance(found, str) else f"no {package.title()}"
        raise KutnaError(
            f"The worker {worker} has {has}, and this machine has {wanted}. Install {package}=={wanted} on every "
            "worker, and restart them."
        )


@cache
def _own_version() -> str:
    return version("kutna")

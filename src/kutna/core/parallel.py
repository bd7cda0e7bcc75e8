"""All parallel work, on threads or on a cluster. Work started inside a thread or a task stays on it."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, lru_cache
from typing import Any, Protocol, TypeVar

import polars as pl

from kutna.core.progress import Advance

T = TypeVar("T")
R = TypeVar("R")

_ROWS_WORTH_A_THREAD = 20_000
# Set inside parallel work, and signalled when that work is to stop.
_stopping: ContextVar[threading.Event | None] = ContextVar("stopping", default=None)
_workers: ContextVar["Workers | None"] = ContextVar("workers", default=None)


class Workers(Protocol):
    """The workers of a cluster. Functions may be closures, but nothing that they change is seen by the caller."""

    @property
    def threads(self) -> int: ...

    @property
    def memory(self) -> int: ...

    def map(self, function: Callable[..., R], items: Iterable[Any], beside: Sequence[Any] = ()) -> Iterator[R]:
        """`function` of each item, in order. `beside` holds a handle for each, whose value is a second argument."""

    def hold(
        self, function: Callable[..., Any], items: Sequence[Any], size: int, beside: Sequence[Any] = ()
    ) -> list[Any]:
        """Leave each outcome, of about `size` bytes, on a worker. As items of `map`, the handles stand for them."""

    def remember(self, makers: Mapping[int, Callable[[], Any]], size: int) -> list[Any]:
        """Handles of what these give, which later calls with the same keys share. None, if they do not all fit."""


class _Abandoned(BaseException):
    """Ends nested work once the job around it has failed or been interrupted."""


class _Hush:
    """Ignores warnings while any thread is inside. Python's own guard would mix up the filters of two threads."""

    def __init__(self) -> None:
        self._lock, self._inside, self._guard = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._guard.enter_context(warnings.catch_warnings(action="ignore"))
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._guard.close()


no_warnings = _Hush()


def threads() -> int:
    """How many threads the caller may use, itself included. Pass it to a library that starts its own."""
    return 1 if _stopping.get() else _cores()


def parallel_map(function: Callable[[T], R], items: Iterable[T], at_once: int | None = None) -> list[R]:
    """`function` of each item, in order, using at most `at_once` threads.

    To get the same numbers at any thread count, cut the work by a fixed size (`blocks`) and merge in order.
    """
    work = list(items)
    hands = min(threads(), len(work), at_once or len(work))
    if hands <= 1:
        return [_unless_stopped(function, item) for item in work]

    results: dict[int, R] = {}
    errors: dict[int, Exception] = {}
    waiting, stop = iter(range(len(work))), threading.Event()

    def take_turns() -> None:
        _stopping.set(stop)
        for index in waiting:
            try:
                results[index] = _unless_stopped(function, work[index])
            except _Abandoned:
                return
            except Exception as error:
                errors[index] = error
                stop.set()

    with _one_library_thread():
        helpers = [_pool(os.getpid()).submit(copy_context().run, take_turns) for _ in range(hands - 1)]
        try:
            copy_context().run(take_turns)
            for helper in helpers:
                helper.result()
        finally:
            stop.set()
    if errors:
        raise errors[min(errors)]
    return [results[index] for index in range(len(work))]


def workers() -> Workers | None:
    """The cluster that is in use, if any."""
    return _workers.get()


def spread(function: Callable[[T], R], items: Iterable[T], advance: Advance, at_once: int | None = None) -> list[R]:
    """`parallel_map` for work that repays a trip to a cluster, if one is in use. Calls `advance` after each item."""

    def counted(outcome: R) -> R:
        advance()
        return outcome

    if cluster := workers():
        return [counted(outcome) for outcome in cluster.map(function, items)]
    return parallel_map(lambda item: counted(function(item)), items, at_once)


@contextmanager
def working_on(cluster: Workers) -> Iterator[None]:
    token = _workers.set(cluster)
    try:
        yield
    finally:
        _workers.reset(token)


@contextmanager
def on_one_thread() -> Iterator[None]:
    """For a task on a worker, whose other threads have tasks of their own."""
    token = _stopping.set(threading.Event())
    try:
        yield
    finally:
        _stopping.reset(token)


def map_columns(function: Callable[[T], R], columns: Iterable[T], rows: int) -> list[R]:
    """`parallel_map` for one pass over each column, which repays a thread only on a long table."""
    return parallel_map(function, columns, at_once=1 if rows < _ROWS_WORTH_A_THREAD else None)


def blocks(rows: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def check_stop() -> None:
    """Call this between rounds of long work, so that Ctrl-C does not wait for its end."""
    if (stop := _stopping.get()) and stop.is_set():
        raise _Abandoned


def _unless_stopped(function: Callable[[T], R], item: T) -> R:
    check_stop()
    return function(item)


@cache
def _cores() -> int:
    """Polars already honours CPU affinity, container quotas and POLARS_MAX_THREADS."""
    return int(os.environ.get("KUTNA_THREADS") or pl.thread_pool_size())


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, as threads do not survive a fork."""
    return ThreadPoolExecutor(_cores() - 1, "kutna")


@contextmanager
def _one_library_thread() -> Iterator[None]:
    with _libraries(len(sys.modules)).limit(limits=1, user_api="blas"):
        yield


@lru_cache(maxsize=1)
def _libraries(modules: int) -> Any:
    """The loaded linear algebra libraries. Finding them is slow, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()

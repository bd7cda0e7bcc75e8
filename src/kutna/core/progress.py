"""Telling a face (the command line, the studio) how long work is going. With no listener this does nothing."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Protocol

Advance = Callable[[], None]


class Listener(Protocol):
    def task(self, title: str, total: int | None) -> AbstractContextManager[Advance]: ...

    def note(self, text: str) -> None: ...


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def task(title: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """`with task("Folds", 10) as advance:`, then call `advance()` as each one ends, from any thread."""
    listener = _listener.get()
    return listener.task(title, total) if listener else nullcontext(lambda: None)


def note(text: str) -> None:
    if listener := _listener.get():
        listener.note(text)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)

"""Results go to standard output; progress and notes go to standard error."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from kutna.core import progress
from kutna.core.display import printable
from kutna.core.result import Result


class _Bars:
    """A bar for each task of the main thread. Where there is no terminal, long work leaves a line now and then."""

    _QUIET_SECONDS = 2

    def __init__(self) -> None:
        columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
        console = Console(stderr=True)
        self.display = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
        self._said: set[str] = set()
        self._last_line = time.monotonic()

    @contextmanager
    def task(self, title: str, total: int | None) -> Iterator[progress.Advance]:
        if threading.current_thread() is not threading.main_thread():
            yield lambda: None
            return
        if self.display.disable and time.monotonic() - self._last_line > self._QUIET_SECONDS:
            self.note(f"{title}...")
        bar = self.display.add_task(printable(title), total=total)
        try:
            yield lambda: self.display.advance(bar) if bar in self.display.task_ids else None
        finally:
            self.display.remove_task(bar)

    def note(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._last_line = time.monotonic()
            self.display.console.print(Text(printable(text)), soft_wrap=True)


@contextmanager
def working() -> Iterator[None]:
    bars = _Bars()
    with bars.display, progress.listening(bars):
        yield


def show(result: Result, title: str = "") -> None:
    console = Console()
    if not console.is_terminal:
        console.width = 160
    if title:
        console.print(Text(f"\n{printable(title)}", "bold underline"))
    console.print(result.for_terminal(console.width))


def show_json(content: Any) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def note(text: str) -> None:
    Console(stderr=True).print(Text(printable(text)), soft_wrap=True)

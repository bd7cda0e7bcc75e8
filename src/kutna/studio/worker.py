"""The process that holds results and does all computing, so that the server outlives a crash or a forced stop."""

import itertools
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from kutna.core import progress
from kutna.core.confinement import confined
from kutna.core.errors import KutnaError
from kutna.core.memory import budget, use_memory
from kutna.core.operator import operators
from kutna.studio.errors import Cancelled
from kutna.studio.messages import Progress

T = TypeVar("T")

# Work notices a cancel between its tasks. If it takes longer than this, the worker is killed, with all its results.
GRACE_SECONDS = 3.0
_REPORT_SECONDS = 0.1
_DIED = "The work stopped abruptly, perhaps for lack of memory. Run it again, or use fewer rows or columns."
_KILLED = "The work was interrupted when another run was cancelled. Run it again."


class Job(Generic[T]):
    """One call, as the server sees it."""

    def __init__(self, process: "_Process", number: int, on_progress: Callable[[], None]) -> None:
        self._process, self._number, self.on_progress = process, number, on_progress
        self.outcome: Future[T] = Future()
        self.progress: Progress | None = None
        self.cancelled, self.generation = False, process.pid

    def cancel(self) -> None:
        self.cancelled = True
        self._process.send(self._number, None, ())
        timer = threading.Timer(GRACE_SECONDS, self._force)
        timer.daemon = True
        timer.start()

    def _force(self) -> None:
        if not self.outcome.done():
            self._process.kill()


class Worker:
    """`generation` changes when the process ends, and so tells whether a result is still there."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._memory, self._lock = folder, budget(), threading.Lock()
        self._process = _Process(folder, self._memory)

    @property
    def generation(self) -> int | None:
        return self._process.pid if self._process.alive else None

    def start(self, task: Callable[..., T], *arguments: Any, on_progress: Callable[[], None] = lambda: None) -> Job[T]:
        with self._lock:
            if not self._process.alive:
                self._process = _Process(self._folder, self._memory)
            return self._process.start(task, arguments, on_progress)

    def call(self, task: Callable[..., T], *arguments: Any) -> T:
        return self.start(task, *arguments).outcome.result()

    def close(self) -> None:
        self._process.kill()
        self._process.listener.join()


class _Process:
    def __init__(self, folder: Path, memory: int) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._scratch = Path(tempfile.mkdtemp(prefix="kutna-studio-"))
        self._process = context.Process(target=_serve, args=(far_end, folder, self._scratch, memory), daemon=True)
        self._process.start()
        far_end.close()
        self.pid, self.alive, self._reason = self._process.pid, True, _DIED
        self._jobs: dict[int, Job[Any]] = {}
        self._numbers, self._sending, self._ending = itertools.count(), threading.Lock(), threading.Lock()
        self.listener = threading.Thread(target=self._listen, daemon=True)
        self.listener.start()

    def start(self, task: Callable[..., T], arguments: tuple[Any, ...], on_progress: Callable[[], None]) -> Job[T]:
        job = Job[T](self, number := next(self._numbers), on_progress)
        with self._ending:
            if not self.alive:
                job.outcome.set_exception(KutnaError(self._reason))
                return job
            self._jobs[number] = job
        self.send(number, task, arguments)
        return job

    def send(self, number: int, task: Callable[..., Any] | None, arguments: tuple[Any, ...]) -> None:
        """With no task, it cancels. If the process is gone, the listener says so."""
        with self._sending, suppress(OSError):
            self._pipe.send((number, task, arguments))

    def kill(self) -> None:
        self._reason = _KILLED
        self._process.kill()

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                number, kind, content = self._pipe.recv()
                if kind == "value":
                    self._jobs.pop(number).outcome.set_result(content)
                elif kind == "fault":
                    self._jobs.pop(number).outcome.set_exception(content)
                elif job := self._jobs.get(number):
                    job.progress = content
                    job.on_progress()
        with self._ending:
            self.alive = False
        for job in self._jobs.values():
            job.outcome.set_exception(Cancelled() if job.cancelled else KutnaError(self._reason))
        self._process.join()
        shutil.rmtree(self._scratch, ignore_errors=True)


# The rest runs in the worker.


class _Reporter:
    """Tells the server how one call is going, and ends the call once it is cancelled."""

    def __init__(self, tell: Callable[[str, Any], None]) -> None:
        self.tell, self.cancelled = tell, False
        self._open: list[Progress] = []
        self._thread, self._last_told = 0, 0.0

    @contextmanager
    def task(self, title: str, total: int | None) -> Iterator[progress.Advance]:
        self._thread = self._thread or threading.get_ident()
        if threading.get_ident() != self._thread:
            self._stop_if_cancelled()
            yield self._stop_if_cancelled
            return
        own, done = Progress(task=title, share=0 if total else None), itertools.count(1)

        def advance() -> None:
            own.share = min(1, next(done) / total) if total else None
            self._report()

        self._open.append(own)
        try:
            self._report(at_once=len(self._open) == 1)
            yield advance
        finally:
            self._open.pop()

    def note(self, text: str) -> None:
        self._stop_if_cancelled()

    def _report(self, at_once: bool = False) -> None:
        """The outermost task that has a known length says most about the whole."""
        self._stop_if_cancelled()
        if (tasks := list(self._open)) and (at_once or time.monotonic() - self._last_told > _REPORT_SECONDS):
            self._last_told = time.monotonic()
            self.tell("progress", next((each for each in tasks if each.share is not None), tasks[-1]))

    def _stop_if_cancelled(self) -> None:
        if self.cancelled:
            raise Cancelled


def _serve(pipe: Any, folder: Path, scratch: Path, memory: int) -> None:
    """Each call gets a thread, so that results can be looked at during a run."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.chdir(folder)
    tempfile.tempdir = str(scratch)
    operators()
    reporters: dict[int, _Reporter] = {}
    sending = threading.Lock()

    def begin(number: int, task: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        def tell(kind: str, content: Any) -> None:
            with sending, suppress(OSError):
                pipe.send((number, kind, content))

        def work() -> None:
            with confined(folder, scratch), use_memory(memory), progress.listening(reporters[number]):
                tell(*_outcome(task, arguments))
            del reporters[number]

        reporters[number] = _Reporter(tell)
        threading.Thread(target=work, daemon=True).start()

    with suppress(EOFError, OSError):
        while True:
            number, task, arguments = pipe.recv()
            if task is not None:
                begin(number, task, arguments)
            elif reporter := reporters.get(number):
                reporter.cancelled = True
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)  # The server is gone, and no one waits for the work.


def _outcome(task: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[str, Any]:
    try:
        return "value", task(*arguments)
    except (KutnaError, Cancelled) as error:
        return "fault", error
    except MemoryError:
        return "fault", KutnaError("The machine ran out of memory. Use fewer rows or columns.")
    except BaseException as error:
        traceback.print_exc()
        return "fault", KutnaError(f"This is a bug in Kutna, and its terminal has the details: {error!r:.300}")

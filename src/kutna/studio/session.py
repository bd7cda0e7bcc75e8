"""One process file's runs: which steps are done, and running those that are not."""

import hashlib
import threading
import time
from dataclasses import dataclass, replace
from pathlib import Path

from kutna.core.errors import KutnaError
from kutna.core.process import NamedStep
from kutna.process.checking import Review
from kutna.studio import tasks
from kutna.studio.documents import Text
from kutna.studio.errors import Cancelled
from kutna.studio.messages import ColumnInfo, Progress, Run, Status, StepStatus
from kutna.studio.passwords import Passwords
from kutna.studio.signatures import has_written, input_ids, settings_part, signature_of
from kutna.studio.upstream import columns_for, leading_to
from kutna.studio.worker import Job, Worker

# A browser opens only six connections to a server, so several tabs must not hold theirs for long.
_LONGEST_WAIT = 1.5


@dataclass(frozen=True)
class _Done:
    signature: str
    generation: int | None
    outcome: tasks.Outcome


@dataclass(frozen=True)
class _Active:
    name: str
    step: NamedStep
    signature: str
    job: Job[tasks.Outcome]


@dataclass
class _Plan:
    """`results` has the id of each step that this run has dealt with, and `queue` the names of the rest."""

    text: Text
    review: Review
    queue: list[str]
    results: dict[str, str]
    again: bool


class Session:
    """A step is done while its signature, which covers its settings, files and inputs' results, stays the same."""

    def __init__(self, file: Path, root: Path, worker: Worker, passwords: Passwords) -> None:
        self.file, self._root, self._worker, self._passwords = file, root, worker, passwords
        self._done: dict[str, _Done] = {}
        # The signature that each failed step had, and its message.
        self._failed: dict[str, tuple[str, str]] = {}
        self._plan: _Plan | None = None
        self._active: _Active | None = None
        self._thread: threading.Thread | None = None
        self._lock, self._news = threading.RLock(), threading.Event()

    def run(self, wanted: Run) -> Status:
        text = Text.of(self.file)
        review = text.review(self._root)
        with self._lock:
            queue = list(review.steps) if wanted.to is None else leading_to(wanted.to, text.entries, review)
            self._forget([name for name in self._done if name not in text.entries])
            self._plan = _Plan(text, review, queue, {}, wanted.again)
            self._failed = {name: fault for name, fault in self._failed.items() if name not in queue}
            if active := self._active:
                still_wanted = active.name in queue and self._signatures(review).get(active.name) == active.signature
                if wanted.again or not still_wanted:
                    active.job.cancel()
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, daemon=True)
                self._thread.start()
            self.announce()
            return self.status()

    def cancel(self) -> Status:
        with self._lock:
            self._plan = None
            if self._active:
                self._active.job.cancel()
            self.announce()
            return self.status()

    def release(self) -> None:
        """Let the worker drop this process's results, unless it is running."""
        with self._lock:
            if self._thread is None:
                self._forget(list(self._done))

    def announce(self) -> None:
        """Wake those who wait for the next status."""
        news, self._news = self._news, threading.Event()
        news.set()

    def next_status(self, after: str) -> Status:
        deadline = time.monotonic() + _LONGEST_WAIT
        while True:
            news, status = self._news, self.status()
            if status.stamp != after or time.monotonic() >= deadline:
                return status
            news.wait(deadline - time.monotonic())

    def status(self) -> Status:
        text = Text.of(self.file)
        status = Status(revision=text.revision, running=False, steps={})
        with self._lock:
            status.running = self._plan is not None
            try:
                status.steps = self._statuses(text.review(self._root))
            except KutnaError as error:
                status.message = str(error)
        status.stamp = hashlib.sha256(status.model_dump_json().encode()).hexdigest()[:16]
        return status

    def columns(self, name: str) -> list[ColumnInfo]:
        with self._lock:
            outcomes = {step: done.outcome for step, done in self._done.items()}
        return columns_for(name, Text.of(self.file).entries, outcomes)

    def write_report(self) -> Path:
        review = Text.of(self.file).review(self._root)
        with self._lock:
            signatures = self._signatures(review)
            done = {name: found for name, own in signatures.items() if (found := self._result(name, own))}
        if not done:
            raise KutnaError("No step is done, so there is nothing to report. Run the process first.")
        return self._worker.call(tasks.write_report, self.file.stem, done)

    def _work(self) -> None:
        while active := self._start_next():
            try:
                outcome: tasks.Outcome | KutnaError | None = active.job.outcome.result()
            except KutnaError as error:
                outcome = error
            except Cancelled:
                outcome = None
            with self._lock:
                self._active = None
                self._record(active, outcome)

    def _start_next(self) -> _Active | None:
        with self._lock:
            while (plan := self._plan) and plan.queue:
                name = plan.queue[0]
                signature = signature_of(step := plan.review.steps[name], plan.results)
                if signature and not plan.again and (found := self._result(name, signature)) and has_written(step):
                    plan.results[name] = found
                elif signature:
                    entry = self._passwords.restored(step.operator.name, plan.text.entries[name])
                    work = tasks.Work(
                        name, entry, self.file.parent, input_ids(step, plan.results), _sources(plan.review)
                    )
                    job = self._worker.start(tasks.run_step, work, on_progress=self.announce)
                    self._active = _Active(name, step, signature, job)
                    break
                plan.queue.pop(0)
            else:
                self._plan = self._thread = None
            self.announce()
            return self._active

    def _record(self, active: _Active, outcome: tasks.Outcome | KutnaError | None) -> None:
        """The plan may be another one by now. It waits for this step only if it did not cancel it."""
        name, job = active.name, active.job
        is_gone = job.generation != self._worker.generation
        if isinstance(outcome, tasks.Outcome):
            self._forget([name] if name in self._done else [])
            self._done[name] = _Done(active.signature, job.generation, outcome)
        elif outcome is not None and not job.cancelled:
            # A crash takes the inputs' results too, so only a change of settings can tell that the fault is past.
            self._failed[name] = settings_part(active.step) if is_gone else active.signature, str(outcome)
            if name in self._done and self._done[name].signature == active.signature:
                self._done[name] = replace(self._done[name], signature="")
        if self._plan and not job.cancelled:
            self._plan.queue.remove(name)
            if isinstance(outcome, tasks.Outcome):
                self._plan.results[name] = outcome.id
        if self._plan and is_gone:
            self._restart(self._plan, job.cancelled)

    def _restart(self, plan: _Plan, was_killed: bool) -> None:
        """The worker has gone with all results. After a crash, the same steps would lead to another."""
        if was_killed:
            plan.queue, plan.results = [*plan.results, *plan.queue], {}
        else:
            self._plan = None

    def _forget(self, names: list[str]) -> None:
        if (ids := [self._done.pop(name).outcome.id for name in names]) and self._worker.generation:
            self._worker.start(tasks.forget, ids)

    def _kept(self, name: str) -> _Done | None:
        done = self._done.get(name)
        return done if done and done.generation and done.generation == self._worker.generation else None

    def _result(self, name: str, signature: str) -> str | None:
        """The id of the step's result, if that is up to date."""
        done = self._kept(name)
        return done.outcome.id if done and done.signature == signature else None

    def _signatures(self, review: Review) -> dict[str, str]:
        """Of the steps whose inputs are all done."""
        signatures, results = {}, dict[str, str]()
        for name, step in review.steps.items():
            if signature := signature_of(step, results):
                signatures[name] = signature
                if found := self._result(name, signature):
                    results[name] = found
        return signatures

    def _statuses(self, review: Review) -> dict[str, StepStatus]:
        found = {name: StepStatus(state="invalid", message=str(fault)) for name, fault in review.problems.items()}
        for name, cause in review.left_out.items():
            said = None if cause == name else f"It needs {cause!r}, which is bypassed."
            found[name] = StepStatus(state="bypassed", message=said)
        signatures, held_up = self._signatures(review), dict(review.waiting)
        for name, step in review.steps.items():
            found[name] = self._status_of(name, step, signatures.get(name))
            above = [reference.partition(".")[0] for reference in step.inputs]
            if causes := [held_up.get(s, s) for s in above if s in held_up or found[s].state == "failed"]:
                held_up[name] = causes[0]
        for name, cause in held_up.items():
            found[name] = StepStatus(state="waiting", message=f"It waits for {cause!r}, which has a problem.")
        for name, status in found.items():
            if done := self._kept(name):
                status.result, status.summary = done.outcome.id, done.outcome.summary
                status.seconds = done.outcome.seconds
        return found

    def _status_of(self, name: str, step: NamedStep, signature: str | None) -> StepStatus:
        queued = self._plan is not None and name in self._plan.queue
        if self._active and self._active.name == name and not self._active.job.cancelled:
            return StepStatus(state="running", progress=self._active.job.progress or Progress(task=""))
        if name in self._failed and self._failed[name][0] in (signature, settings_part(step)):
            return StepStatus(state="failed", message=self._failed[name][1])
        if signature and self._result(name, signature) and has_written(step):
            return StepStatus(state="queued" if queued and self._plan and self._plan.again else "done")
        return StepStatus(state="queued" if queued else "stale")


def _sources(review: Review) -> list[tuple[str, dict[str, object]]]:
    return [(step.operator.name, dict(step.settings)) for step in review.steps.values() if not step.inputs]

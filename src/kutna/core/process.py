"""A process: a flat graph of steps."""

from __future__ import annotations

import itertools
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from kutna.core.errors import unknown
from kutna.core.files import expand

if TYPE_CHECKING:
    from kutna.core.operator import Operator

# Steps made in two processes of a cluster must not meet with one identity.
_identities = itertools.count(secrets.randbits(62))


@dataclass(frozen=True, eq=False)
class Step:
    """One call of an operator. `settings` holds only those that differ from their defaults.

    Naming or freezing a step makes a copy with the same `identity`.
    """

    operator: Operator
    settings: Mapping[str, Any]
    inputs: tuple[Link, ...] = ()
    name: str | None = None
    freeze: bool = False
    identity: int = field(default_factory=lambda: next(_identities))

    @property
    def title(self) -> str:
        """How a message starts when it is about this step."""
        op = self.operator.name
        return f"Step {op!r}" if self.name in (None, op) else f"Step {self.name!r} ({op})"


@dataclass(frozen=True)
class Link:
    """A step's result, or one named output of it."""

    step: Step
    output: str | None = None


@dataclass(frozen=True)
class NamedStep:
    """A step as a process file holds it. `inputs` are written `step` or `step.output`."""

    operator: Operator
    settings: Mapping[str, Any]
    inputs: tuple[str, ...] = ()
    freeze: bool = False


@dataclass(frozen=True)
class Process:
    """Steps by name, each after the steps that it reads. Paths in their settings are absolute."""

    steps: Mapping[str, NamedStep]
    # `write` takes a process as its input, although no step made it.
    link: ClassVar[None] = None

    @classmethod
    def ending_in(cls, ends: Iterable[Step]) -> Process:
        steps = steps_above(ends)
        names = name_steps(steps)

        def reference(link: Link) -> str:
            return names[_key(link.step)] + (f".{link.output}" if link.output else "")

        return cls(
            {
                names[_key(step)]: NamedStep(
                    step.operator, _readdressed(step, names), tuple(map(reference, step.inputs)), step.freeze
                )
                for step in steps
            }
        )

    @property
    def ends(self) -> list[str]:
        """The names of the steps that no other step reads."""
        used = {reference.partition(".")[0] for step in self.steps.values() for reference in step.inputs}
        return [name for name in self.steps if name not in used]

    @property
    def sources(self) -> list[Path]:
        """The files and folders that it reads, with the files inside a folder or matched by a pattern."""
        return [
            path
            for step in self.steps.values()
            for name, value in step.settings.items()
            if not step.operator.ports and step.operator.settings[name].names_file(value)
            for path in _with_contents(Path(value))
        ]

    def __repr__(self) -> str:
        lines = (f"  {name}: {step.operator.name}({', '.join(step.inputs)})" for name, step in self.steps.items())
        return "\n".join(["Process", *lines])


_running: ContextVar[Process | None] = ContextVar("running", default=None)


@contextmanager
def running(process: Process) -> Iterator[None]:
    token = _running.set(process)
    try:
        yield
    finally:
        _running.reset(token)


def running_process() -> Process:
    """The process that the runner is in the middle of, or an empty one."""
    return _running.get() or Process({})


def steps_above(ends: Iterable[Step]) -> list[Step]:
    """The given steps and all that they read, in the order they ran."""
    found: dict[tuple[int, bool], Step] = {}
    waiting = list(ends)
    while waiting:
        step = waiting.pop()
        known = found.get(_key(step))
        if known is None:
            waiting += [link.step for link in step.inputs]
        if known is None or (step.name and not known.name):
            found[_key(step)] = step
    return [found[key] for key in sorted(found)]


def name_steps(steps: list[Step]) -> dict[tuple[int, bool], str]:
    """A unique name for each step: its own, or its operator's (`normalize`, `normalize_2`)."""
    names: dict[tuple[int, bool], str] = {}
    taken: set[str] = set()
    for step in sorted(steps, key=lambda step: step.name is None):
        stem = (step.name or step.operator.name).replace(".", "_")
        candidates = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
        names[_key(step)] = name = next(name for name in candidates if name not in taken)
        taken.add(name)
    return names


def names_of(ends: Sequence[Step]) -> list[str]:
    """What a process that holds all these steps calls each."""
    names = name_steps(steps_above(ends))
    return [names[_key(step)] for step in ends]


def addressed(address: str, end: Step) -> tuple[Step, str]:
    """The step and the setting that `STEP.SETTING` means, among `end` and the steps above it.

    A bare setting is one of `end`'s. An operator's name will do for a step that is the only one of its kind.
    """
    name, dot, setting = address.rpartition(".")
    steps = steps_above([end])
    names = name_steps(steps)
    found = [step for step in steps if names[_key(step)] == name] or [s for s in steps if s.operator.name == name]
    if dot and len(found) != 1:
        raise unknown("step", name, names.values())
    step = found[0] if dot else end
    if setting not in step.operator.settings:
        raise unknown(f"setting of {step.operator.name} called", setting, step.operator.settings)
    return step, setting


def _readdressed(step: Step, names: dict[tuple[int, bool], str]) -> dict[str, Any]:
    settings = dict(step.settings)
    for key, value in step.settings.items():
        if step.operator.settings[key].holds_addresses:
            settings[key] = {}
            for address, options in value.items():
                meant, name = addressed(address, step.inputs[0].step)
                settings[key][name if name == address else f"{names[_key(meant)]}.{name}"] = options
    return settings


def _with_contents(source: Path) -> list[Path]:
    expanded = expand(source)
    return [source, *(expanded[1] if expanded else ())]


def _key(step: Step) -> tuple[int, bool]:
    return step.identity, step.freeze

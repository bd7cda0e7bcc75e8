"""The steps and remarks that a translation has made so far."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.process.rapidminer.document import Node
from kutna.process.rapidminer.values import Score, Statistic, Value

MOST_WORK = 50_000
RemarkKind = Literal["unsupported", "source", "setting", "leak", "method"]


class Unsupported(Exception):
    """An operator cannot be translated as it is set. The message says why, in a sentence."""


class Unconnected(Exception):
    """An operator lacks an input that it needs."""


@dataclass(frozen=True)
class Remark:
    """Something that the user should know about one RapidMiner operator.

    `unsupported` stops the process, and so does a `source` that is not found. A `setting` is not honoured. At a `leak`
    the original saw its test rows. A `method` works otherwise in Kutna.
    """

    kind: RemarkKind
    operator: str
    text: str

    def __str__(self) -> str:
        return f"{self.operator}: {self.text}"


@dataclass(frozen=True)
class Step:
    """`owner` is the operator that it stands for, and `block` the top-level one that holds it.

    A `spare` step is dropped unless another reads it or it is a result.
    """

    op: str
    inputs: tuple[str, ...]
    settings: dict[str, Any]
    owner: Node
    block: Node
    kind: Kind | None
    spare: bool = False
    freeze: bool = False
    unsupported: str | None = None

    @property
    def learns(self) -> bool:
        return self.kind in (Kind.LEARNED, Kind.TRAINING_ONLY) and self.op != "join" and not self.freeze


@dataclass(frozen=True)
class LogRow:
    """One pass through a Log operator: constants, and each score with its metric, by column."""

    constants: dict[str, Any]
    scores: dict[str, tuple[Score, str | None]]


@dataclass(frozen=True)
class Places:
    """The folders in which sources are looked for, and the one that outputs go to."""

    sources: tuple[Path, ...]
    out: Path


@dataclass
class Graph:
    places: Places
    # The operators of the file that is being translated, and the files that called it.
    nodes: dict[str, Node] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    seed: int = 0
    steps: dict[str, Step] = field(default_factory=dict)
    remarks: dict[Remark, None] = field(default_factory=dict)
    macros: dict[str, str | Statistic] = field(default_factory=dict)
    # Parameters that a loop or an optimiser has set, by operator and key.
    overrides: dict[tuple[str, str], str] = field(default_factory=dict)
    # By name: what Remember and Store hold, each operator's last output, and how often it has run.
    kept: dict[str, Value] = field(default_factory=dict)
    given: dict[str, Value] = field(default_factory=dict)
    turns: dict[str, int] = field(default_factory=dict)
    logs: dict[str, tuple[LogRow, ...]] = field(default_factory=dict)
    # What Set Parameters has promised to operators that are yet to come.
    tuned: dict[str, dict[str, Any]] = field(default_factory=dict)
    # One counter for all copies, so that nested loops and searches end.
    work: list[int] = field(default_factory=lambda: [0])

    def snapshot(self) -> Graph:
        return replace(
            self, **{name: copy.copy(value) for name, value in vars(self).items() if name not in ("work", "nodes")}
        )

    def restore(self, snapshot: Graph) -> None:
        vars(self).update(vars(snapshot.snapshot()))

    def spend(self) -> None:
        self.work[0] += 1
        if self.work[0] > MOST_WORK:
            raise KutnaError(f"Its loops pass through more than {MOST_WORK:,} operators, which is the limit.")

    def change(self, name: str, **changes: Any) -> None:
        self.steps[name] = replace(self.steps[name], **changes)

    def step_of(self, ref: str) -> Step:
        return self.steps[ref.partition(".")[0]]

    def above(self, ref: str) -> dict[str, Step]:
        """The step that gives `ref` and all that it reads, in running order."""
        found, waiting = set(), [ref]
        while waiting:
            name = waiting.pop().partition(".")[0]
            if name not in found:
                found.add(name)
                waiting += self.steps[name].inputs
        return {name: step for name, step in self.steps.items() if name in found}

    def chain(self, ref: str, until: str | None = None) -> Iterator[tuple[str, Step]]:
        """Upwards along the rows that `ref` comes from, to just below `until` or else to the source."""
        while ref != until:
            name = ref.partition(".")[0]
            step = self.steps[name]
            yield name, step
            if not step.inputs:
                return
            ref = step.inputs[-1 if step.op == "apply" else 0]

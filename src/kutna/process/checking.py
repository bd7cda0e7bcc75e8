"""Checking the steps of a process file, each by itself, so that a fault in one leaves the others usable."""

import graphlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kutna.core.errors import KutnaError, located, unknown
from kutna.core.model import Model
from kutna.core.operator import find_operator
from kutna.core.process import NamedStep, Process
from kutna.core.result import Result
from kutna.core.table import Table

# The keys of a step that are not settings.
STEP_KEYS = ("op", "from", "freeze", "bypass", "note", "unsupported")
NO_STEPS = "It has no steps. List them by name under `steps:`."
Entry = Mapping[str, Any]


def check(written: Mapping[str, Entry], folder: Path) -> Process:
    """Validate every step's settings and wiring, and put the steps in running order. No data is read."""
    review = Review(written, folder)
    for problem in review.problems.values():
        raise problem
    if not review.steps:
        raise KutnaError("Every step is bypassed or needs one that is. Turn one on." if written else NO_STEPS)
    return Process(review.steps)


def references_of(entry: Entry) -> list[str | None]:
    """A step's `from`, with `None` for an input that is not connected yet."""
    given = entry.get("from")
    references = [None if each is None else str(each) for each in (given if isinstance(given, list) else [given])]
    while references and references[-1] is None:
        references.pop()
    return references


class Review:
    """Each step is in one of four: it can run, has a problem, waits for a step that has one, or is left out."""

    def __init__(self, written: Mapping[str, Entry], folder: Path) -> None:
        self.steps: dict[str, NamedStep] = {}
        self.problems: dict[str, KutnaError] = {}
        # These two give the step that is the cause, which for a bypassed step is itself.
        self.waiting: dict[str, str] = {}
        self.left_out: dict[str, str] = {}
        self._written, self._folder = written, folder
        self._passed_on: dict[str, str] = {}
        for name in self._in_order():
            try:
                self._admit(name, written[name])
            except KutnaError as error:
                self.problems[name] = error

    def leads_to(self, reference: str) -> str:
        """What a reference means, once bypassed steps have passed their input on."""
        return self._passed_on.get(reference.partition(".")[0], reference)

    def _in_order(self) -> list[str]:
        """Each step after those that it reads, and otherwise as written. A cycle is a problem of all its steps."""
        needs = {
            name: {reference.partition(".")[0] for reference in references_of(entry) if reference}
            & self._written.keys()
            for name, entry in self._written.items()
        }
        ordered: dict[str, None] = {}
        while needs:
            before = len(needs)
            for name in list(needs):
                if all(need in ordered or need in self.problems for need in needs[name]):
                    ordered[name] = None
                    del needs[name]
            if len(needs) == before:
                try:
                    graphlib.TopologicalSorter(needs).prepare()
                except graphlib.CycleError as error:
                    cycle = error.args[1]
                    fault = KutnaError(f"The steps form a cycle: {' → '.join(cycle)}. Change one `from`.")
                    self.problems |= dict.fromkeys(cycle, fault)
                    needs = {name: own for name, own in needs.items() if name not in cycle}
        return list(ordered)

    def _admit(self, name: str, entry: Entry) -> None:
        references = [reference and self.leads_to(reference) for reference in references_of(entry)]
        above = [reference.partition(".")[0] for reference in references if reference]
        with located(f"Step {name!r}"):
            if "." in name:
                raise KutnaError("A step's name cannot hold a dot, which marks an output. Rename it.")
            if _flag(entry, "bypass"):
                self._bypass(name, [reference for reference in references if reference])
                return
            if causes := [self.left_out[step] for step in above if step in self.left_out]:
                self.left_out[name] = causes[0]
                return
            if "unsupported" in entry:
                reason = str(entry["unsupported"]).rstrip(".")
                raise KutnaError(f"It is a placeholder for {entry['op']}. {reason}. Replace it, or bypass it.")
            operator = find_operator(entry["op"])
        with located(f"Step {name!r} ({operator.name})"):
            settings = {str(key): value for key, value in entry.items() if key not in STEP_KEYS}
            freeze, settings = _flag(entry, "freeze"), operator.validate(settings, self._folder)
            for port, reference in zip(operator.ports_for(len(references)), references, strict=False):
                if not reference:
                    raise KutnaError(f"The input {port.name!r} is not connected. Give it a {port.noun}.")
            inputs = tuple(map(str, references))
            if causes := [self.waiting.get(s, s) for s in above if s in self.problems or s in self.waiting]:
                self.waiting[name] = causes[0]
                return
            operator.wire([self._type_of(reference) for reference in inputs])
        self.steps[name] = NamedStep(operator, settings, inputs, freeze)

    def _bypass(self, name: str, references: list[str]) -> None:
        """Pass on the first input of the kind that the step gives. Named outputs are tables."""
        self.left_out[name] = name
        gives = self._gives(name)
        if gives is not None and gives.output_names:
            gives = Table
        for reference in references:
            kind = Table if "." in reference else self._gives(reference)
            if gives is None or kind is None or (kind is gives and gives in (Table, Model)):
                self._passed_on[name] = reference
                return

    def _gives(self, name: str) -> type[Result] | None:
        """`None` for a placeholder or an unknown step, which may stand for any kind."""
        if name not in self._written or "unsupported" in self._written[name]:
            return None
        try:
            return find_operator(self._written[name]["op"]).gives
        except KutnaError:
            return None

    def _type_of(self, reference: str) -> type[Result]:
        name, dot, output = reference.partition(".")
        if name not in self.steps:
            raise unknown("step", name, self._written)
        gives = self.steps[name].operator.gives
        if dot and output not in gives.output_names:
            raise unknown(f"output of {name!r} called", output, gives.output_names)
        return Table if dot else gives


def _flag(entry: Entry, key: str) -> bool:
    value = entry.get(key, False)
    if not isinstance(value, bool):
        raise KutnaError(f"{key} must be true or false, not {value!r}.")
    return value

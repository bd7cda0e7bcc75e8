"""What a report is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kutna.core.process import Process
from kutna.core.result import Result


@dataclass(frozen=True)
class Section:
    """A heading over a result's sentences, charts and tables.

    `figures` are headline numbers by caption, and `commands` are shell lines by what they do.
    """

    title: str
    content: Result
    figures: Mapping[str, str] = field(default_factory=dict)
    commands: Mapping[str, str] = field(default_factory=dict)
    # A warning is set off, so that it is read before the rest.
    is_warning: bool = False


class Report(Result):
    """A result that lays out its own report. Any other result is reported as one section."""

    title: str = ""
    subtitle: str = ""
    sections: Sequence[Section] = ()


def step_sections(process: Process, results: Mapping[str, Result]) -> list[Section]:
    """The outcomes of a process first, then the steps that led to them in running order."""
    sections = []
    for name in dict.fromkeys([*process.ends, *process.steps]):
        op = process.steps[name].operator.name
        sections.append(Section(name if name == op else f"{name} ({op})", results[name]))
    return sections

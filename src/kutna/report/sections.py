"""What a report is made of."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kutna.core.result import Result

if TYPE_CHECKING:
    from rich.console import RenderableType


@dataclass(frozen=True)
class Section:
    """A heading over a result's sentences, charts and tables. With no title, it goes on from the section before.

    `figures` are headline numbers by caption, and `commands` are shell lines by what they do.
    """

    title: str
    content: Result
    figures: Mapping[str, str] = field(default_factory=dict)
    commands: Mapping[str, str] = field(default_factory=dict)
    # A warning is set off, so that it is read before the rest.
    is_warning: bool = False
    # A minor section is a part of the one before, under a smaller heading.
    is_minor: bool = False
    # The appendix begins here. A terminal leaves it out.
    is_appendix: bool = False
    # The sentences are separate items, such as repairs, rather than paragraphs.
    is_list: bool = False
    # Small print under the section, such as how its figures were got.
    notes: Sequence[str] = ()
    # What a terminal says, if not the content's sentences. It has no charts, whose titles may hold the findings.
    brief: Sequence[str] | None = None


class Report(Result):
    """A result that lays out its own report. Any other result is reported as one section."""

    title: str = ""
    subtitle: str = ""
    sections: Sequence[Section] = ()

    def for_terminal(self, width: int) -> RenderableType:
        from kutna.report.screens import for_terminal

        return for_terminal(self, width)

    def _repr_html_(self) -> str:
        from kutna.report.screens import as_html

        return as_html(self)

    def _ipython_display_(self) -> None:
        from kutna.report.screens import show_in_notebook

        show_in_notebook(self)


def body_and_appendix(sections: Sequence[Section]) -> tuple[Sequence[Section], Sequence[Section]]:
    start = next((place for place, section in enumerate(sections) if section.is_appendix), len(sections))
    return sections[:start], sections[start:]

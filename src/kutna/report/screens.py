"""How a report shows itself in a terminal and in a notebook. Both leave the appendix to the file."""

from __future__ import annotations

import html
import textwrap
from typing import TYPE_CHECKING, Any

from kutna.core import display
from kutna.report.sections import Report, Section, body_and_appendix

if TYPE_CHECKING:
    from rich.console import RenderableType

# Longer lines are hard to read, however wide the terminal.
_WIDEST = 110
_MOST_SENTENCES = 6
_BULLET: dict[str, Any] = {"initial_indent": "- ", "subsequent_indent": "  ", "break_on_hyphens": False}


def for_terminal(report: Report, width: int) -> RenderableType:
    """The answer and the warnings in full, and the first sentences of each other section."""
    from rich.console import Group
    from rich.text import Text

    parts: list[RenderableType] = [Text(display.printable(report.title), "bold")]
    parts += [Text(display.printable(report.subtitle), "dim")] * bool(report.subtitle)
    for place, section in enumerate(body_and_appendix(report.sections)[0]):
        sentences = list(section.content.findings if section.brief is None else section.brief)
        if place and not section.is_warning and len(sentences) > _MOST_SENTENCES + 1:
            sentences[_MOST_SENTENCES:] = [f"{len(sentences) - _MOST_SENTENCES} more such lines are in the report."]
        if not sentences:
            continue
        if section.title:
            parts += ["", Text(display.printable(section.title), "bold yellow" if section.is_warning else "bold blue")]
        parts += [
            Text(textwrap.fill(display.printable(sentence), min(width, _WIDEST), **_BULLET)) for sentence in sentences
        ]
    return Group(*parts)


def as_html(report: Report) -> str:
    return _heading(report) + "".join(_section(each) for each in body_and_appendix(report.sections)[0])


def show_in_notebook(report: Report) -> None:
    """Each section is followed by its charts."""
    from IPython.display import display as show

    show({"text/html": _heading(report), "text/plain": display.as_text(report)}, raw=True)
    for section in body_and_appendix(report.sections)[0]:
        show({"text/html": _section(section), "text/plain": ""}, raw=True)
        for figure in section.content.charts:
            show(figure)


def _heading(report: Report) -> str:
    return f"<h2>{html.escape(report.title)}</h2><p><small>{html.escape(report.subtitle)}</small></p>"


def _section(section: Section) -> str:
    tag = "h4" if section.is_minor else "h3"
    figures = "".join(
        f'<div><div style="font-size:1.7em;font-weight:600">{html.escape(figure)}</div>{html.escape(caption)}</div>'
        for caption, figure in section.figures.items()
    )
    parts = [
        section.title and f"<{tag}>{html.escape(section.title)}</{tag}>",
        figures and f'<div style="display:flex;flex-wrap:wrap;gap:1em 3em;margin-bottom:1em">{figures}</div>',
        display.as_html(section.content),
        *(f"<p><small>{html.escape(note)}</small></p>" for note in section.notes),
    ]
    mark = ' style="border-left:4px solid #E69F00;padding-left:1em"' * section.is_warning
    return f"<div{mark}>{''.join(parts)}</div>"

"""How any result shows itself in a terminal and in a notebook."""

from __future__ import annotations

import html
import io
import re
from typing import TYPE_CHECKING

import polars as pl

from kutna.core.result import Result
from kutna.core.streaming.parts import is_streamed
from kutna.core.table import Table
from kutna.core.vectors import vectors_in
from kutna.core.words import cell, count, number

if TYPE_CHECKING:
    from rich.console import RenderableType

_MOST_DATA_ROWS = 10
_MOST_RESULT_ROWS = 60
_MOST_COLUMNS, _COLUMNS_IN_VIEW = 24, 10
_LONGEST_CELL = 300
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Excerpt:
    """The first rows and columns of a frame as text, with a line that says what was left out."""

    def __init__(
        self, title: str, frame: pl.DataFrame, rows: int, columns: int = _MOST_COLUMNS, height: int | None = None
    ) -> None:
        """`height` is given for a frame that holds only the first of so many rows."""
        height = frame.height if height is None else height
        shown = frame[:rows, :columns]
        self.title = title
        self.names = shown.columns
        self.numeric = [dtype.is_numeric() for dtype in shown.dtypes]
        self.rows = [[_shorten(cell(value)) for value in row] for row in shown.iter_rows()]
        whole = f"{count(height, 'row')} and {count(frame.width, 'column')}"
        self.footer = "" if shown.shape == (height, frame.width) else f"The first part of {whole}."


def excerpts(result: Result, columns: int = _MOST_COLUMNS) -> list[Excerpt]:
    if isinstance(result, Table):
        rows = _answers_first(readable(result.head(_MOST_DATA_ROWS)), result)
        main = Excerpt("", rows, _MOST_DATA_ROWS, columns, len(result))
        if is_streamed(result) and main.footer:
            main.footer += " They stay in their files, and are read a part at a time."
    else:
        main = Excerpt("", result.frame, _MOST_RESULT_ROWS, columns)
    further = [Excerpt(title, frame, _MOST_RESULT_ROWS, columns) for title, frame in result.tables.items()]
    return [part for part in (main, *further) if part.names]


def _answers_first(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """What a model added stands last, so in a wide table it moves to where it is seen."""
    if rows.width <= _COLUMNS_IN_VIEW:
        return rows
    answers = [name for name, role in table.roles.items() if role in ("prediction", "cluster", "outlier")]
    return rows[list(dict.fromkeys([rows.columns[0], *answers, *rows.columns]))]


def readable(table: Table) -> pl.DataFrame:
    """The rows, with each vector as its heaviest terms."""
    frame = table.frame
    for vector in vectors_in(table, list(table.columns)):
        texts = []
        for entries in frame[vector.name]:
            pairs = zip(entries["index"] or (), entries["value"] or (), strict=True) if entries else ()
            heaviest = sorted(pairs, key=lambda pair: -pair[1])[:_LONGEST_CELL]
            texts.append(", ".join(f"{vector.terms[index]} {number(value, 2)}" for index, value in heaviest))
        frame = frame.with_columns(pl.Series(vector.name, texts, pl.String))
    return frame


def printable(text: str) -> str:
    """Text with no control characters, which a terminal would obey."""
    return _CONTROL.sub(" ", text)


def for_terminal(result: Result, width: int) -> RenderableType:
    from rich import box
    from rich.console import Group
    from rich.table import Table as Grid
    from rich.text import Text

    parts: list[RenderableType] = [Text(printable(finding)) for finding in result.findings]
    for excerpt in excerpts(result):
        if excerpt.title:
            parts += ["", Text(printable(excerpt.title), "bold")]
        for band in _bands(excerpt, width):
            grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
            for index in band:
                name = Text(printable(excerpt.names[index]))
                grid.add_column(name, justify="right" if excerpt.numeric[index] else "left", overflow="fold")
            for row in excerpt.rows:
                grid.add_row(*(Text(printable(row[index])) for index in band))
            parts += ["", grid]
        if excerpt.footer:
            parts.append(Text(excerpt.footer, "dim"))
    return Group(*parts)


def as_text(result: Result) -> str:
    from rich.console import Console

    page = io.StringIO()
    console = Console(file=page, color_system=None, force_jupyter=False)
    console.print(result.for_terminal(console.width))
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines()).strip("\n")


def as_html(result: Result) -> str:
    sentences = "".join(f"<p>{html.escape(finding)}</p>" for finding in result.findings)
    return sentences + "".join(map(table_html, excerpts(result)))


def table_html(excerpt: Excerpt) -> str:
    def line(tag: str, cells: list[str]) -> str:
        sides = ("right" if numeric else "left" for numeric in excerpt.numeric)
        pairs = zip(sides, cells, strict=True)
        return "<tr>" + "".join(f'<{tag} style="text-align:{s}">{html.escape(c)}</{tag}>' for s, c in pairs) + "</tr>"

    caption = f"<caption>{html.escape(excerpt.title)}</caption>" if excerpt.title else ""
    body = "".join(line("td", row) for row in excerpt.rows)
    footer = f"<p><small>{excerpt.footer}</small></p>" if excerpt.footer else ""
    return f"<table>{caption}<thead>{line('th', excerpt.names)}</thead><tbody>{body}</tbody></table>{footer}"


def show_in_notebook(result: Result) -> None:
    from IPython.display import display

    display({"text/html": as_html(result), "text/plain": as_text(result)}, raw=True)
    for figure in result.charts:
        display(figure)


def _bands(excerpt: Excerpt, width: int) -> list[list[int]]:
    """Column indices in groups that each fit the terminal. The first column starts every group."""
    widths = [max(len(text) for text in column) + 2 for column in zip(excerpt.names, *excerpt.rows, strict=True)]
    widths = [min(size, width // 2) for size in widths]
    bands = [[0]]
    for index in range(1, len(widths)):
        if len(bands[-1]) > 1 and sum(widths[i] for i in bands[-1]) + widths[index] > width:
            bands.append([0])
        bands[-1].append(index)
    return bands


def _shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…"

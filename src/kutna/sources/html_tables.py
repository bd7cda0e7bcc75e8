"""The tables of a web page."""

import re
from dataclasses import replace
from typing import Any

from kutna.core.errors import KutnaError
from kutna.core.words import count
from kutna.sources.cells import Cells, Notes, Options
from kutna.sources.grid import Grid, find_table, frame_of
from kutna.sources.limits import require_size
from kutna.sources.markup import elements_at

_BREAKS = ("br", "p", "div", "li")
# A table much smaller than the page's largest is a menu or a legend.
_SMALL_SHARE = 0.1
# The limit that HTML itself sets.
_WIDEST_CELL = 1000


def read_html(root: Any, options: Options, notes: Notes) -> Cells:
    rows = _rows_of(_chosen(root, options, notes))
    text = _spread_out(rows)
    headings = _heading_rows(rows)
    if headings and options.header in (None, True):
        options = replace(options, header=headings)
    grid = Grid(frame_of(text), "table row", header_likely=False)
    return find_table(grid, options, notes).cells(grid)


def _chosen(root: Any, options: Options, notes: Notes) -> Any:
    within = elements_at(root, options.xpath) if options.xpath else [root]
    tables = list(dict.fromkeys(table for element in within for table in element.iter("table")))
    tables = tables or (within[0].xpath("ancestor::table[1]") if options.xpath else [])
    if not tables:
        raise KutnaError("It has no table. To read a page's text, use read_documents.")
    if options.sheet is not None:
        if not str(options.sheet).isdecimal() or not 1 <= int(options.sheet) <= len(tables):
            raise KutnaError(f"There is no table {options.sheet!r}. The page has {len(tables)}, counted from 1.")
        return tables[int(options.sheet) - 1]
    sizes = [sum(map(len, _rows_of(table))) for table in tables]
    number = next(n for n, size in enumerate(sizes) if size >= _SMALL_SHARE * max(sizes))
    if len(tables) > 1 and not options.xpath:
        notes.guesses["sheet"] = number + 1
        notes.say(
            f"This is table {number + 1} of the page's {count(len(tables), 'table')}. Choose another with sheet=."
        )
    return tables[number]


def _rows_of(table: Any) -> list[Any]:
    parts = sorted(table, key=lambda part: {"thead": 0, "tfoot": 2}.get(part.tag, 1))
    return [row for part in parts for row in ([part] if part.tag == "tr" else part.iterchildren("tr"))]


def _heading_rows(rows: list[Any]) -> list[int]:
    """The numbers of the first rows that are marked as headings, less any title across the table."""
    numbers = []
    for number, row in enumerate(rows[:5], 1):
        cells = list(row.iterchildren("td", "th"))
        if row.getparent().tag != "thead" and any(cell.tag == "td" and _text(cell) for cell in cells):
            break
        if sum(bool(_text(cell)) for cell in cells) > 1 or (len(cells) == 1 and _span(cells[0], "colspan") == 1):
            numbers.append(number)
    return numbers[:1] if len(numbers) == min(5, len(rows)) else numbers


def _spread_out(rows: list[Any]) -> list[list[str | None]]:
    """A cell for each row and column. One that spans rows is repeated, and so is a heading that spans columns."""
    grid: list[list[str | None]] = [[] for _ in rows]
    for index, row in enumerate(rows):
        line, column = grid[index], 0
        for cell in row.iterchildren("td", "th"):
            while column < len(line) and line[column] is not None:
                column += 1
            text = _text(cell)
            across, down = (_span(cell, "colspan"), _span(cell, "rowspan")) if cell.attrib else (1, 1)
            if across * down > 1:
                require_size(len(rows), column + across)
            cells = [text, *[text if cell.tag == "th" and len(row) > 1 else ""] * (across - 1)]
            for covered in grid[index : index + down]:
                covered += [None] * (column - len(covered))
                covered[column : column + across] = cells
            column += across
    return grid


def _span(cell: Any, attribute: str) -> int:
    digits = re.match(r"\s*(\d{1,6})", cell.get(attribute, ""))
    span = max(1, int(digits[1])) if digits else 1
    return min(span, _WIDEST_CELL) if attribute == "colspan" else span


def _text(cell: Any) -> str:
    if len(cell) == 0:
        return " ".join((cell.text or "").split())
    for inner in list(cell.iterdescendants()):
        if _is_unseen(inner):
            inner.clear(keep_tail=True)
        elif inner.tag in _BREAKS:
            # Its tail cannot take the space, as lxml refuses to set text that holds a control character.
            inner.append(space := inner.makeelement("span"))
            space.text = " "
    return " ".join("".join(cell.itertext()).split())


def _is_unseen(element: Any) -> bool:
    """What a reader would not take for part of a value: code, hidden sort keys, and the marks of footnotes."""
    hidden = "hidden" in element.attrib or "display:none" in element.get("style", "").replace(" ", "")
    footnote = element.tag == "sup" and "".join(element.itertext()).startswith("[")
    return hidden or footnote or element.tag in ("script", "style")

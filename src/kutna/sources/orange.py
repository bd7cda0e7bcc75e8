"""Orange's headers, which give each column a type and a role."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kutna.core.columns import ColumnType, Role
from kutna.sources.cells import Cells, Notes, Options, unique_names
from kutna.sources.grid import Grid, find_table
from kutna.sources.layout import Row, rows_of

_KIND = re.compile(r"[cdst]?|continuous|discrete|string|text|time|.+ .+")
_FLAG = re.compile(r"[cmiw]|class|meta|ignore|weight|\S+=.*")
# In a header of one line, `cD#species` is a discrete class.
_MARKED = re.compile(r"([cmiw]?)([CDST]?)#(.+)")
_TYPES: dict[str, ColumnType] = {"d": "nominal", "s": "text"}
_ROLES: dict[str, Role] = {"c": "label", "m": "meta", "i": "meta", "w": "weight"}
_ROWS_SEEN = 12


@dataclass(frozen=True)
class _Header:
    """The first and last of its rows, and for each column a name and the first letters of its type and its flag."""

    first: int
    last: int
    names: list[str]
    kinds: list[str]
    flags: list[str]


def read_orange(grid: Grid, delimiter: str, options: Options, notes: Notes) -> Cells | None:
    """`None` unless the grid has such a header."""
    header = _three_lines(grid, delimiter) or _one_line(grid) if grid.frame.height else None
    if header is None:
        return None
    gap, whole = header.last - header.first, grid
    frame = whole.frame.head(header.first + 1).vstack(whole.frame.slice(header.last + 1))
    grid = Grid(frame, number=lambda index: whole.number(index + gap * (index > header.first)))
    found = find_table(grid, replace(options, header=grid.number(header.first)), notes)
    found.frame.columns = unique_names(header.names[position] for position in found.columns)

    types: dict[str, ColumnType] = {}
    roles: dict[str, Role] = {}
    for name, position in zip(found.frame.columns, found.columns, strict=True):
        kind, role = header.kinds[position], _ROLES.get(header.flags[position])
        if role:
            # Orange allows several classes, and a table has one label.
            roles[name] = "meta" if role in roles.values() else role
        if kind in _TYPES or (kind, role) == ("c", "label"):
            types[name] = _TYPES.get(kind, "real")
    notes.manner.append("Orange's types and roles")
    return replace(found.cells(grid), types=types, roles=roles, usual_decimal=".")


def _three_lines(grid: Grid, delimiter: str) -> _Header | None:
    rows = rows_of(grid.frame, 0, _ROWS_SEEN)
    filled = [row for row in rows if row.filled]
    for names, kinds, below in zip(filled, filled[1:], [*filled[2:], None], strict=False):
        # A line of flags may be empty, if every column has a type.
        empty = rows[kinds.index + 1] if all(kinds.cells) and kinds.index + 1 < len(rows) else None
        flags = below if below and _are_flags(below.cells) else empty
        if flags and len(names.filled) >= kinds.extent and _are_declarations(kinds, flags, delimiter):
            name_cells, kind_cells, flag_cells = (_whole(grid, row) for row in (names, kinds, flags))
            letters = ["d" if " " in kind else "s" if kind == "text" else kind[:1] for kind in kind_cells]
            marks = [next((word[0] for word in _words(cell) if "=" not in word), "") for cell in flag_cells]
            return _Header(names.index, flags.index, name_cells, letters, marks)
    return None


def _one_line(grid: Grid) -> _Header | None:
    names = _whole(grid, rows_of(grid.frame, 0, 1)[0])
    parts = [mark.groups() if (mark := _MARKED.fullmatch(name)) else ("", "", name) for name in names]
    if len(names) < 2 or 2 * sum(bool(kind) for _, kind, _ in parts) <= len(names):
        return None
    return _Header(0, 0, [part[2] for part in parts], [part[1].lower() for part in parts], [part[0] for part in parts])


def _are_declarations(kinds: Row, flags: Row, delimiter: str) -> bool:
    """Rows of data could hold such letters too, so in a CSV file some of them must be spelled out."""
    spelled_out = any(len(word) > 3 and word.isalpha() for word in (*kinds.filled, *flags.filled))
    declared = any(" " not in kind for kind in kinds.filled) or "class" in flags.filled
    fits = all(map(_KIND.fullmatch, kinds.cells)) and _are_flags(flags.cells)
    return fits and declared and (spelled_out or (delimiter == "\t" and not all(flags.cells)))


def _are_flags(cells: Sequence[str]) -> bool:
    return all(_FLAG.fullmatch(word) for cell in cells for word in _words(cell))


def _words(cell: str) -> list[str]:
    return re.findall(r"(?:\\ |\S)+", cell)


def _whole(grid: Grid, row: Row) -> list[str]:
    return [(cell or "").strip() for cell in grid.frame.row(row.index)]

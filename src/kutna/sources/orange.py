"""Orange's headers, which give each column a type and a role."""

import re
from dataclasses import replace

from kutna.core.columns import ColumnType, Role
from kutna.sources.cells import Cells, Notes, Options, unique_names
from kutna.sources.grid import Grid, find_table

_KIND = re.compile(r"[cdst]?|continuous|discrete|string|text|time|.+ .+")
_FLAGS = re.compile(r"(?:(?:[cmiw]|class|meta|ignore|weight|\S+=(?:\\ |\S)*) *)*")
# In a header of one line, `cD#species` is a discrete class.
_MARKED = re.compile(r"([cmiw]?)([CDST]?)#(.+)")
_TYPES: dict[str, ColumnType] = {"d": "nominal", "s": "text"}
_ROLES: dict[str, Role] = {"c": "label", "m": "meta", "i": "meta", "w": "weight"}


def read_orange(grid: Grid, delimiter: str, options: Options, notes: Notes) -> Cells | None:
    """`None` unless the grid has such a header."""
    if grid.frame.is_empty():
        return None
    names, *more = ([(cell or "").strip() for cell in row] for row in grid.frame.head(3).iter_rows())
    marks = [_MARKED.fullmatch(name) for name in names]
    if len(more) == 2 and _are_declarations(more[0], more[1], delimiter):
        kinds = ["d" if " " in kind else "s" if kind == "text" else kind[:1] for kind in more[0]]
        flags = [next((word[0] for word in re.split(r"(?<!\\) ", f) if word and "=" not in word), "") for f in more[1]]
        rest = grid.frame.head(1).vstack(grid.frame.slice(3))
        grid = Grid(rest, number=lambda index, number=grid.number: number(index + 2 * (index > 0)))  # type: ignore[misc]
    elif 2 * sum(bool(mark and mark[2]) for mark in marks) > len(names) and len(names) > 1:
        flags, kinds = [mark[1] if mark else "" for mark in marks], [mark[2].lower() if mark else "" for mark in marks]
        names = [mark[3] if mark else name for mark, name in zip(marks, names, strict=True)]
    else:
        return None
    found = find_table(grid, replace(options, header=1, footer=options.footer or 0), notes)
    found.frame.columns = unique_names(names[position] for position in found.columns)
    columns = list(zip(found.frame.columns, found.columns, strict=True))
    roles = {name: _ROLES[flags[position]] for name, position in columns if flags[position] in _ROLES}
    # Orange allows several classes, and a table has one label.
    roles |= dict.fromkeys([name for name, role in roles.items() if role == "label"][1:], "meta")
    types = {name: _TYPES[kinds[position]] for name, position in columns if kinds[position] in _TYPES}
    types |= {name: "real" for name, n in columns if kinds[n] == "c" and roles.get(name) == "label"}
    notes.manner.append("Orange's types and roles")
    return replace(found.cells(grid), types=types, roles=roles, usual_decimal=".")


def _are_declarations(kinds: list[str], flags: list[str], delimiter: str) -> bool:
    spelled_out = any(len(word) > 3 and word.isalpha() for word in (*kinds, *flags))
    declared = any(kind and " " not in kind for kind in kinds) or "class" in flags
    fits = all(map(_KIND.fullmatch, kinds)) and all(map(_FLAGS.fullmatch, flags))
    return fits and declared and (spelled_out or (delimiter == "\t" and not all(flags)))

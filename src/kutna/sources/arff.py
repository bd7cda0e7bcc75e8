"""Weka's ARFF, dense or sparse."""

import re
from dataclasses import dataclass

import polars as pl

from kutna.core.columns import ColumnType, Role, within_calendar
from kutna.core.errors import KutnaError
from kutna.core.table import free_name
from kutna.core.words import count
from kutna.sources.cells import Cells, Notes, shortened, unique_names
from kutna.sources.convert import parse, require_fit
from kutna.sources.dates import parse_moments
from kutna.sources.limits import require_size
from kutna.sources.spellings import as_booleans

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|[a-z]+)\s*(.*)")
_VALUE = re.compile(rf"({_QUOTED}|[^,\s][^,\t]*?)\s*(?:[,\t]|$|(?=%))\s*|(),\s*")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_SPARSE_VALUE = re.compile(rf"(\d+)\s+({_QUOTED}|[^,]*[^,\s])")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=\w)%)*")
_WEIGHT = re.compile(r",\s*\{\s*([\d.eE+-]+)\s*\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# The letters of Java's date patterns.
_DATE_PARTS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j", "EEEE": "%A", "E": "%a",
    "H": "%H", "h": "%I", "m": "%M", "s": "%S", "SSSSSS": "%6f", "S": "%3f", "a": "%p", "Z": "%z", "X": "%#z",
}  # fmt: skip


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    levels: tuple[str | None, ...] = ()
    pattern: str = ""

    @property
    def omitted(self) -> str | None:
        """What a sparse row means by leaving it out."""
        return self.levels[0] if self.levels else "0" if self.kind in ("numeric", "real", "integer") else None


def read_arff(text: str, notes: Notes) -> Cells:
    lines = [(n, line) for n, raw in enumerate(re.split(r"\r\n|\r|\n", text), 1) if (line := _uncommented(raw))]
    start = next((n for n, (_, line) in enumerate(lines) if line.lower().startswith("@data")), None)
    if start is None:
        raise KutnaError("It starts like ARFF, but has no @data line. It may be cut short.")
    attributes = [_attribute(*line) for line in lines[:start] if line[1].lower().startswith("@attribute")]
    if not attributes:
        raise KutnaError("It declares no @attribute.")
    lines = lines[start + 1 :]
    require_size(len(lines), len(attributes))
    omitted = [attribute.omitted for attribute in attributes]
    weights = [_WEIGHT.search(line) if line[-1] == "}" else None for _, line in lines]
    rows = [_row(n, line[: w.start()] if w else line, omitted) for (n, line), w in zip(lines, weights, strict=True)]

    cells = Cells(pl.DataFrame(), origin=lambda row: f"line {lines[row][0]}")
    names = unique_names(attribute.name for attribute in attributes)
    written = zip(*rows, strict=True) if rows else [()] * len(names)
    columns = [
        _column(pl.Series(name, values, pl.String), attribute, cells, notes)
        for name, values, attribute in zip(names, written, attributes, strict=True)
    ]
    types: dict[str, ColumnType] = {name: "nominal" for name, a in zip(names, attributes, strict=True) if a.levels}
    roles: dict[str, Role] = {}
    if any(weights):
        columns.append(pl.Series(free_name("weight", names), [float(w[1]) if w else 1.0 for w in weights]))
        roles[columns[-1].name] = "weight"
    return Cells(pl.DataFrame(columns), typed=True, types=types, roles=roles, origin=cells.origin)


def _uncommented(line: str) -> str:
    return (_BEFORE_COMMENT.match(line)[0] if "%" in line else line).strip()  # type: ignore[index]


def _attribute(number: int, line: str) -> _Attribute:
    if found := _ATTRIBUTE.match(line):
        name, kind = _unquoted(found[1]) or "?", found[2].lower()
        if kind[0] == "{":
            return _Attribute(name, "nominal", tuple(_values(found[2][1:-1].strip())))
        if kind in ("numeric", "real", "integer", "string", "date"):
            return _Attribute(name, kind, pattern=_unquoted(found[3]) or "")
    raise KutnaError(f"Line {number} declares {shortened(line)}. A type is numeric, string, date or a list in braces.")


def _row(number: int, line: str, omitted: list[str | None]) -> list[str | None]:
    if line[0] == "{":
        row = omitted.copy()
        for index, value in _SPARSE_VALUE.findall(line.strip("{}")):
            if int(index) >= len(row):
                raise KutnaError(f"Line {number} gives attribute {index}, but they count from 0 to {len(row) - 1}.")
            row[int(index)] = _unquoted(value)
        return row
    if len(row := _values(line)) != len(omitted):
        row = row if "," in line else list(map(_unquoted, _WORD.findall(line)))
    if len(row) != len(omitted):
        raise KutnaError(f"Line {number} has {count(len(row), 'value')}, and the file declares {len(omitted)}.")
    return row


def _values(line: str) -> list[str | None]:
    if not re.search(r"""['"\s]""", line):
        return [None if value in ("?", "") else value for value in line.removesuffix(",").split(",")]
    return [_unquoted(value) for value, _ in _VALUE.findall(line)]


def _unquoted(value: str) -> str | None:
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])
    return None if value in ("?", "") else value


def _column(text: pl.Series, attribute: _Attribute, cells: Cells, notes: Notes) -> pl.Series:
    if attribute.levels and len(rows := (~text.is_in(list(attribute.levels))).arg_true()):
        found = f"{shortened(text[rows[0]])} in {cells.place(rows[0])}"
        notes.say(f"Column {text.name!r} holds {found}, which the file does not declare.")
    if set(attribute.levels) <= {"true", "false"} and attribute.kind == "nominal":
        return as_booleans(text)
    if attribute.kind in ("nominal", "string"):
        return text
    if attribute.kind == "date":
        values = _dates(text, attribute.pattern)
        require_fit(text, values, "date", cells.place)
        return values
    values = text.cast(pl.Float64, strict=False)
    require_fit(text, values, "real", cells.place)
    whole = text.cast(pl.Int64, strict=False)
    return whole if attribute.kind != "real" and 0 < whole.count() == values.count() else values.fill_nan(None)


def _dates(text: pl.Series, pattern: str) -> pl.Series:
    if not pattern:
        return parse_moments(text).values

    def part(found: re.Match[str]) -> str:
        if found[1] is not None:
            return found[1] or "'"
        return _DATE_PARTS.get(found[0]) or _DATE_PARTS.get(found[0][0], "%Y" if found[0][0] == "y" else found[0])

    form = re.sub(r"'([^']*)'|([A-Za-z])\2*", part, pattern)
    has_day, has_clock = "%y" in form.lower(), bool(re.search("%[HI]", form))
    # Polars needs a whole date, and minutes with an hour.
    needed = (["%d", "%m"] if has_day and "%j" not in form else []) + (["%M"] if has_clock else [])
    for absent in (code for code in needed if code not in re.sub("%[bB]", "%m", form)):
        form, text = f"{form} {absent}", text + (" 00" if absent == "%M" else " 01")
    try:
        return within_calendar(
            text.str.strptime(
                pl.Time if not has_day else pl.Datetime("us") if has_clock else pl.Date, form, strict=False
            )
        )
    except pl.exceptions.PolarsError:
        return parse(text, "date_time").values

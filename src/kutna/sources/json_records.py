"""JSON and JSON Lines."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from kutna.core.errors import KutnaError, unknown
from kutna.core.words import quoted
from kutna.sources.cells import Cells, Notes, Options
from kutna.sources.column_types import MOST_NUMBERED_CATEGORIES
from kutna.sources.frames import beside, from_values, spelled, stored
from kutna.sources.grid import Grid, find_table, frame_of
from kutna.sources.limits import MOST_DEPTH, require_size, too_deep
from kutna.sources.spellings import as_booleans

_SPACE_AND_COMMENTS = re.compile(r"(?:\s+|(?://|#)[^\r\n]*)*+")


def read_json(text: bytes, options: Options, notes: Notes) -> Cells:
    """Records, rows or columns, wherever they lie in the document. Inner keys give names like `address.city`."""
    try:
        data = _parsed(text.decode())
        data = _at(data, options.xpath) if options.xpath else _likeliest_table(data, notes)
        if isinstance(data, list) and data and all(isinstance(row, list) for row in data):
            grid = Grid(frame_of([[None if cell is None else spelled(cell) for cell in row] for row in data]), "item")
            return replace(find_table(grid, options, notes).cells(grid), usual_decimal=".")
        columns = [part for name, values in _columns(data).items() for part in _flattened(name, values, 0)]
    except RecursionError:
        raise too_deep() from None
    if not columns:
        raise KutnaError("It holds no records.")
    with_numbers = frozenset(name for name, values in columns if float in map(type, values))
    frame = stored(beside([from_values(name, values) for name, values in columns]))
    verbatim = frozenset(_quoted_on_purpose(frame, options, notes))
    return Cells(frame, usual_decimal=".", with_numbers=with_numbers, verbatim=verbatim)


def _quoted_on_purpose(frame: pl.DataFrame, options: Options, notes: Notes) -> list[str]:
    """The columns of `true` and `false` in quotes, and of a few whole numbers in quotes beside bare numbers."""
    text = [column for column in frame if column.dtype == pl.String and column.count()]
    # Some programs put every number in quotes.
    has_bare_numbers = any(dtype.is_numeric() for dtype in frame.dtypes)
    codes = [c.name for c in text if has_bare_numbers and c.name not in options.types and _are_numbered(c)]
    if codes:
        notes.say(f"The numbers in {quoted(codes)} are stored as text. To compute with them, give types.")
    return codes + [column.name for column in text if as_booleans(column).dtype == pl.Boolean]


def _are_numbered(text: pl.Series) -> bool:
    """Whether the cells could be the numbers of a few categories."""
    return (
        text.str.contains(r"^(?:0|[1-9][0-9]{0,5})$").all() and text.drop_nulls().n_unique() <= MOST_NUMBERED_CATEGORIES
    )


def _parsed(text: str) -> Any:
    """The one value in the text, or a list of them if there are several."""
    decoder, values, position = json.JSONDecoder(strict=False), [], 0
    try:
        while (position := _SPACE_AND_COMMENTS.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            value, position = decoder.raw_decode(text, position)
            values.append(value)
    except json.JSONDecodeError as error:
        raise KutnaError(
            f"It is not valid JSON at line {error.lineno:,}, column {error.colno:,}: {error.msg.lower()}. "
            "Correct it, or export it again."
        ) from None
    except ValueError:
        raise KutnaError("It has a number of thousands of digits. Put that in quotes.") from None
    return values[0] if len(values) == 1 else values


def _at(data: Any, path: str) -> Any:
    for key in filter(None, path.split("/")):
        if not isinstance(data, dict) or key not in data:
            raise unknown("key", key, data if isinstance(data, dict) else ())
        data = data[key]
    return data


def _likeliest_table(data: Any, notes: Notes) -> Any:
    """The document itself, or the longest list of records that it wraps."""
    if not isinstance(data, dict) or _named_rows(data):
        return data
    found = dict(_record_lists(data, "", 0))
    if not found:
        return data
    path = max(found, key=lambda path: len(found[path]))
    notes.guesses["xpath"] = path
    notes.manner.append(f"a row for each item of {path!r}")
    return found[path]


def _record_lists(data: dict[str, Any], path: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    if depth > MOST_DEPTH:
        raise too_deep()
    for key, value in data.items():
        if isinstance(value, dict) and "/" not in key:
            yield from _record_lists(value, f"{path}{key}/", depth + 1)
        elif isinstance(value, list) and value and isinstance(value[0], dict | list) and "/" not in key:
            yield path + key, value


def _named_rows(data: dict[str, Any]) -> bool:
    """Whether it is like {"columns": ["a", "b"], "data": [[1, 2]]}."""
    names, rows = data.get("columns"), data.get("data")
    return (
        isinstance(names, list)
        and isinstance(rows, list)
        and all(isinstance(r, list) and len(r) == len(names) for r in rows)
    )


def _columns(data: Any) -> dict[str, list[Any]]:
    if isinstance(data, list):
        return _keyed([row if isinstance(row, dict) else {"value": row} for row in data if row is not None])
    if not isinstance(data, dict):
        return {}
    if _named_rows(data):
        return _keyed([dict(zip(map(spelled, data["columns"]), row, strict=True)) for row in data["data"]])
    values = list(data.values())
    if all(isinstance(value, list) for value in values) and len(set(map(len, values))) == 1:
        return data
    if not all(isinstance(value, dict) for value in values):
        return _keyed([data])
    inner = list(dict.fromkeys(key for value in values for key in value))
    if all(key.isdecimal() for key in inner) and not all(key.isdecimal() for key in data):
        # pandas writes each column as an object keyed by row numbers.
        return {name: [column.get(key) for key in inner] for name, column in data.items()}
    return {"key" if "key" not in inner else "record": list(data), **_keyed(values)}


def _keyed(records: list[dict[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(itertools.chain.from_iterable(records))
    require_size(len(records), len(names))
    return {name: [record.get(name) for record in records] for name in names}


def _flattened(name: str, values: list[Any], depth: int) -> Iterator[tuple[str, list[Any]]]:
    if depth > MOST_DEPTH:
        raise too_deep()
    if set(map(type, values)) - {type(None)} != {dict} or not any(values):
        yield name.strip(), values
        return
    for key, inner in _keyed([value or {} for value in values]).items():
        yield from _flattened(f"{name}.{key}", inner, depth + 1)

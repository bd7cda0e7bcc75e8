"""XML in which one element recurs, once for each row."""

from collections import Counter, defaultdict
from typing import Any

import polars as pl

from kutna.core.errors import KutnaError
from kutna.core.words import count, quoted
from kutna.sources.cells import Cells, Notes, Options, unique_names
from kutna.sources.limits import require_size
from kutna.sources.markup import elements_at

# Between the values of a field that one record has several times.
_JOINT = "; "
_NAMING_TAGS = ("field", "column", "col", "property", "attribute", "value", "cell", "param")


def read_records(root: Any, options: Options, notes: Notes) -> Cells:
    """Attributes and inner elements are the columns. Deeper ones have names like `address.city`."""
    records = elements_at(root, options.xpath or _likeliest_records(root, notes))
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    repeated: dict[str, None] = {}
    for row, record in enumerate(records):
        for name, value in _fields(record, ""):
            column = columns[name]
            if row in column:
                repeated[name] = None
                value = column[row] + _JOINT + value
            column[row] = value
    if not columns:
        raise KutnaError(f"Its <{records[0].tag}> elements hold no values. Choose the records with xpath=.")
    require_size(len(records), len(columns))
    if repeated:
        notes.say(f"Some records have {quoted(repeated)} more than once. Those values are joined by semicolons.")
    notes.manner.append(f"a row for each <{records[0].tag}>")
    series = [
        pl.Series(name, list(map(column.get, range(len(records)))), pl.String)
        for name, column in zip(unique_names(columns), columns.values(), strict=True)
    ]
    return Cells(pl.DataFrame(series), origin=lambda row: f"line {records[row].sourceline}")


def _fields(element: Any, path: str) -> list[tuple[str, str]]:
    fields = [(f"{path}.{name}" if path else name, value) for name, value in element.items()]
    if _is_named(element) and path:
        fields = [field for field in fields if field[0] != f"{path}.name"]
    text = element.text or ""
    if len(element) and (text.strip() or any((child.tail or "").strip() for child in element)):
        # Elements within running text only mark it up.
        return [*fields, (path or element.tag, "".join(element.itertext()))]
    if text.strip() or (path and not len(element) and not fields):
        fields.append((path or element.tag, text))
    for child in element:
        name = child.get("name") if _is_named(child) else child.tag
        fields += _fields(child, f"{path}.{name}" if path else name)
    return fields


def _is_named(element: Any) -> bool:
    """Whether it is like <field name="age">, as database dumps have it."""
    return "name" in element.attrib and element.tag.lower() in _NAMING_TAGS


def _likeliest_records(root: Any, notes: Notes) -> str:
    """The xpath of the elements that hold the most values of their own."""
    values, times, parents = Counter[str](), Counter[str](), defaultdict[str, Counter[str]](Counter)
    for element in root.iter():
        times[element.tag] += 1
        if len(element) or element.attrib:
            leaves = {child.get("name") or child.tag for child in element if not len(child) and _is_field(child)}
            own = len(element.attrib) + len(leaves) + bool((element.text or "").strip())
            values[element.tag] += 0 if _is_named(element) else own
            parents[element.tag][getattr(element.getparent(), "tag", "")] += 1
    recurring = [tag for tag in values if times[tag] > 1 and values[tag]]
    tag = max(recurring or values or [root.tag], key=lambda tag: (values[tag], tag != root.tag))
    if not recurring and len(root) > 1 and len({child.tag for child in root}) == 1:
        tag = root[0].tag
    # An address that each person has once is part of that person.
    while len(above := parents[tag]) == 1 and 1 < times[tag] <= times[parent := next(iter(above))] and parent != tag:
        if times[tag] == times[parent] and parents[parent].keys() == {tag}:
            break
        tag = parent
    inside = {child.tag for child in next(root.iter(tag)).iter()}
    if others := [f"{count(times[other], f'<{other}> element')}" for other in recurring if other not in inside]:
        notes.say(f"The file also has {', '.join(others[:4])}. To read those instead, give xpath=.")
    notes.guesses["xpath"] = f"//{tag}"
    return f"//{tag}"


def _is_field(leaf: Any) -> bool:
    return not leaf.attrib or bool(leaf.text) or _is_named(leaf)

"""A process file's XML as a tree of operators."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kutna.core.errors import KutnaError
from kutna.core.files import read_bytes
from kutna.process.draft import Note, Position
from kutna.sources import markup
from kutna.sources.decoding import decode

MOST_BYTES = 20_000_000
MOST_OPERATORS = 5000
Pairs = tuple[tuple[str, str], ...]
Version = tuple[int, ...]


@dataclass(frozen=True)
class Wire:
    """An operator of `None` is the enclosing one, seen from inside."""

    source: str | None
    source_port: str
    target: str | None
    target_port: str


@dataclass(frozen=True)
class Scope:
    """One subprocess, without its disabled operators. Their wires stay."""

    nodes: tuple[Node, ...]
    wires: tuple[Wire, ...]
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class Node:
    """One operator. A list or an enumeration is a parameter whose value is its pairs."""

    name: str
    type: str
    version: Version
    parameters: dict[str, str | Pairs]
    scopes: tuple[Scope, ...]
    position: Position | None
    description: str

    def inside(self) -> Iterator[Node]:
        """All the operators nested in it."""
        for scope in self.scopes:
            for node in scope.nodes:
                yield node
                yield from node.inside()


@dataclass(frozen=True)
class Document:
    """`inputs` and `outputs` are the repository entries that are tied to the root's ports."""

    root: Node
    macros: dict[str, str]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


def read_document(path: Path) -> Document:
    content = read_bytes(path)
    if len(content) > MOST_BYTES:
        raise KutnaError(f"It is larger than {MOST_BYTES:,} bytes, the limit for a RapidMiner process.")
    text, _ = decode(content, markup.declared_encoding(content))
    if re.search("<!(?:DOCTYPE|ENTITY)", text):
        raise KutnaError("It has a DOCTYPE or an entity, which RapidMiner never writes. Remove it, or export it again.")
    top = markup.parse(text.encode(), html=False)
    root = top.find("operator")
    if top.tag != "process" or root is None or root.get("class") != "process":
        raise KutnaError("It is not a process of RapidMiner 5 or later. Export it there with File > Export Process.")
    if top.xpath("count(//operator)") > MOST_OPERATORS:
        raise KutnaError(f"It has more than {MOST_OPERATORS:,} operators, which is the limit. Split it up.")
    return Document(
        _node(root, _version(top.get("version")) or (5,)),
        {macro.findtext("key", ""): macro.findtext("value", "") for macro in top.iterfind("context/macros/macro")},
        tuple(location.text or "" for location in top.iterfind("context/input/location")),
        tuple(location.text or "" for location in top.iterfind("context/output/location")),
    )


def _node(element: Any, written_by: Version) -> Node:
    parameters: dict[str, str | Pairs] = {}
    for child in element:
        if child.tag == "parameter":
            parameters[child.get("key", "")] = child.get("value", "")
        elif child.tag in ("list", "enumeration"):
            parameters[child.get("key", "")] = tuple((each.get("key", ""), each.get("value", "")) for each in child)
    box = _box(element)
    return Node(
        element.get("name") or element.get("class") or "operator",
        element.get("class", ""),
        # An extension's operator carries the extension's version, which says nothing about the defaults here.
        written_by if ":" in element.get("class", "") else _version(element.get("compatibility")) or written_by,
        parameters,
        tuple(_scope(each, written_by) for each in element.iterfind("process")),
        Position(x=box["x"], y=box["y"]) if "x" in box and "y" in box else None,
        "\n\n".join(map(_plain_text, element.iterfind("description"))),
    )


def _scope(element: Any, written_by: Version) -> Scope:
    nodes = tuple(_node(each, written_by) for each in element.iterfind("operator") if each.get("activated") != "false")
    if len({node.name for node in nodes}) < len(nodes):
        raise KutnaError(f"Two operators in the process at line {element.sourceline} have one name. Rename one.")
    wires = (
        Wire(each.get("from_op"), each.get("from_port", ""), each.get("to_op"), each.get("to_port", ""))
        for each in element.iterfind("connect")
    )
    notes = (Note(text=_plain_text(each), **_box(each)) for each in element.iterfind("description"))
    return Scope(nodes, tuple(wires), tuple(note for note in notes if note.text))


def _box(element: Any) -> dict[str, float]:
    keys = ("x", "y", "width", "height")
    return {key: float(element.get(key)) for key in keys if re.fullmatch(r"-?\d{1,6}(\.\d+)?", element.get(key, ""))}


def _plain_text(description: Any) -> str:
    lines = re.sub(r"(?i)<br\s*/?>|</p>|</li>", "\n", " ".join((description.text or "").split()))
    return "\n".join(line.strip() for line in html.unescape(re.sub(r"</?\w[^<>]*>", "", lines)).split("\n")).strip()


def _version(text: str | None) -> Version:
    return tuple(int(part) for part in re.findall(r"\d{1,4}", text or "")[:2])

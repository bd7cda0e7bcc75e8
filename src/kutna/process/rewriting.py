"""Changing a YAML text so that it holds another value, and keeping its comments and the lines that need no change."""

import io
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from kutna.core.errors import KutnaError
from kutna.core.plain import plain
from kutna.process.file import parse_yaml

_INDENT = "  "
_LONGEST_LINE = 140
_PLAIN_WORD = re.compile(r"(?!(?i:true|false|null|yes|no|on|off)$)[A-Za-z_][A-Za-z0-9_./-]*")

# An edit reads the same few texts many times. Callers share the values, and must not change them.
parsed = lru_cache(maxsize=8)(parse_yaml)


def as_json(value: Any) -> Any:
    """What a value becomes on its way through JSON: keys, dates and integers that a browser would round are text."""
    written = json.dumps(plain(value, strict=True), default=str)
    return json.loads(written, parse_int=lambda digits: int(digits) if abs(int(digits)) < 2**53 else digits)


def rewrite(text: str, value: Mapping[str, Any]) -> str:
    """`text` must hold a mapping. Where lines cannot be kept, as with aliases, its comments go to the top."""
    source = _Source(text)
    with suppress(KutnaError, KeyError):
        if _is_block(source.root):
            lines = source.merged(source.root, 0, len(source.lines), as_json(parsed(text)), value)
            if _same(as_json(parsed(edited := source.joined(lines))), as_json(value)):
                return edited
    fresh = [line for key, item in value.items() for line in _written(key, item, "")]
    return source.joined([comment.strip() for comment in source.comments.values()] + fresh)


@dataclass(frozen=True)
class _Entry:
    """A key of a block mapping. Its own lines run from `start` to `end`, with comments above them from `lead`."""

    key: str
    node: Node
    lead: int
    start: int
    end: int


class _Source:
    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        self.lines = text.removesuffix("\n").split("\n")
        self.root: Node = YAML(typ="safe", pure=True).compose(text)
        # With the scalars hidden, every `#` that is left starts a comment.
        hidden = list(text)
        for scalar in _scalars(self.root):
            start, end = scalar.start_mark.index, scalar.end_mark.index
            if scalar.style in ("|", ">"):
                start, end = text.find("\n", start), len(text[:end].rstrip())
            hidden[start:end] = re.sub(r".", "x", text[start:end])
        self._bare = "".join(hidden).split("\n")
        found = ((number, re.search(r"\s*#.*", line)) for number, line in enumerate(self._bare))
        self.comments = {number: comment[0] for number, comment in found if comment}

    def joined(self, lines: list[str]) -> str:
        return self._newline.join([*lines, ""])

    def merged(self, node: Node, start: int, end: int, old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
        """The lines from `start` to `end`, which hold the block mapping `node`, changed to hold `new`."""
        entries = self._entries(node, start, end)
        indent = " " * node.value[0][0].start_mark.column
        gone = [entry.key for entry in entries if entry.key not in new]
        became = {entry.key: entry.key for entry in entries if entry.key in new}
        added: dict[str | None, list[str]] = {}
        previous = None
        for key, value in new.items():
            was = key if key in became else next((each for each in gone if _same(old[each], value)), None)
            if was is None:
                added.setdefault(previous, []).extend(_written(key, value, indent))
                continue
            became[was], previous = key, was
            gone = [each for each in gone if each != was]

        lines = added.get(None, [])
        for entry in entries:
            lines += self.lines[entry.lead : entry.start]
            if entry.key in became:
                lines += self._changed(entry, became[entry.key], old[entry.key], new[became[entry.key]], indent)
            else:
                lines += [indent + comment.strip() for comment in self._comments_in(entry)]
            lines += added.get(entry.key, [])
        return lines + self.lines[entries[-1].end : end]

    def _changed(self, entry: _Entry, key: str, old: Any, new: Any, indent: str) -> list[str]:
        if key == entry.key and _same(old, new):
            return self.lines[entry.start : entry.end]
        if _is_block(entry.node) and isinstance(new, Mapping) and new:
            head = f"{indent}{_flow(key)}:{self.comments.get(entry.start, '')}"
            return [head, *self.merged(entry.node, entry.start + 1, entry.end, old, new)]
        first, *rest = _written(key, new, indent)
        *above, beside = self._comments_in(entry) or [""]
        return [*(indent + comment.strip() for comment in above), first + re.sub("^#", " #", beside), *rest]

    def _entries(self, node: Node, start: int, end: int) -> list[_Entry]:
        starts = [key.start_mark.line for key, _ in node.value]
        entries = []
        for (key, value), first, stop in zip(node.value, starts, [*starts[1:], end], strict=True):
            while not self._bare[stop - 1].partition("#")[0].strip():
                stop -= 1
            entries.append(_Entry(str(key.value), value, start, first, stop))
            start = stop
        return entries

    def _comments_in(self, entry: _Entry) -> list[str]:
        return [self.comments[number] for number in range(entry.start, entry.end) if number in self.comments]


def _scalars(node: Node) -> Iterator[ScalarNode]:
    if isinstance(node, ScalarNode):
        yield node
        return
    for item in node.value:
        for child in item if isinstance(item, tuple) else [item]:
            yield from _scalars(child)


def _is_block(node: Node) -> bool:
    return isinstance(node, MappingNode) and not node.flow_style


def _same(first: Any, second: Any) -> bool:
    """Equal, with 1.0 the same as 1, but `true` not."""
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return first.keys() == second.keys() and all(_same(first[key], second[key]) for key in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_same, first, second))
    return bool(first == second) and isinstance(first, bool) == isinstance(second, bool)


def _written(key: str, value: Any, indent: str) -> list[str]:
    """One line, or a line for each item at the top level and where one line would be long."""
    head = f"{indent}{_flow(key)}:"
    if isinstance(value, Mapping) and value and (not indent or len(head + repr(value)) > _LONGEST_LINE):
        return [head, *(line for name, item in value.items() for line in _written(name, item, indent + _INDENT))]
    if isinstance(value, list) and value and not indent:
        return [head, *(f"{_INDENT}- {_flow(item)}" for item in value)]
    return [f"{head} {_flow(value)}"]


def _flow(value: Any) -> str:
    match value:
        case Mapping():
            return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
        case list():
            return f"[{', '.join(map(_flow, value))}]"
        case str() if _PLAIN_WORD.fullmatch(value):
            return value
        case str():
            yaml, text = YAML(typ="safe", pure=True), io.StringIO()
            yaml.default_style, yaml.width = '"', 2**31  # type: ignore[assignment]
            yaml.dump(value, text)
            return text.getvalue().rstrip("\n")
        case _:
            return json.dumps(value)

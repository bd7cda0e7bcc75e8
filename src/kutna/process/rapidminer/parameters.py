"""An operator's parameters. Each one that is read is ticked off, and whatever is left over gets reported."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from kutna.process.rapidminer.document import Node, Pairs
from kutna.process.rapidminer.graph import Graph, Unsupported
from kutna.process.rapidminer.values import Statistic

T = TypeVar("T")
MACRO = re.compile(r"%\{([^{}]*)\}")
_LONGEST_VALUE = 1_000_000


class Parameters:
    """A default of `None` makes a parameter required."""

    def __init__(self, node: Node, graph: Graph) -> None:
        self.node, self.graph = node, graph
        changed = {key: value for (name, key), value in graph.overrides.items() if name == node.name}
        self.given: dict[str, str | Pairs] = node.parameters | changed
        self.read: set[str] = set()

    def has(self, key: str) -> bool:
        return bool(self.given.get(key))

    def first_of(self, *keys: str) -> str:
        """The spelling that this file has for a key that was renamed."""
        self.read.update(keys)
        return next(filter(self.has, keys), keys[0])

    def raw(self, key: str, default: str | None = None) -> str:
        """The text with its macros left in."""
        self.read.add(key)
        value = self.given.get(key) or default
        if not isinstance(value, str):
            raise Unsupported(f"Its parameter {key} has no value.")
        return value

    def text(self, key: str, default: str | None = None) -> str:
        return self.expand(self.raw(key, default))

    def flag(self, key: str, default: bool = False) -> bool:
        return self.text(key, str(default)).strip().lower() in ("true", "yes", "1", "on", "y")

    def number(self, key: str, default: float | None = None) -> float:
        return as_number(self.text(key, None if default is None else str(default)), key)

    def whole(self, key: str, default: int | None = None) -> int:
        number = self.number(key, default)
        if not math.isfinite(number):
            raise Unsupported(f"Its parameter {key} is {number}, where a whole number is needed.")
        return round(number)

    def choice(self, key: str, options: Sequence[str], default: str | None = None) -> str:
        """One of `options`, which a file may give by its place among them. By default, the first."""
        value = self.text(key, default or options[0])
        if value not in options and value.isdecimal() and int(value[:9]) < len(options):
            return options[int(value[:9])]
        found = next((option for option in options if option.casefold() == value.casefold()), None)
        if found is None:
            raise Unsupported(f"Kutna has nothing for {key} = {value}.")
        return found

    def pick(self, key: str, options: Mapping[str, T | None], default: str | None = None) -> T:
        """What a choice means in Kutna. `None` marks one that has no meaning there."""
        choice = self.choice(key, list(options), default)
        meaning = options[choice]
        if meaning is None:
            raise Unsupported(f"Kutna has nothing for {key} = {choice}.")
        return meaning

    def raw_pairs(self, key: str) -> Pairs:
        self.read.add(key)
        pairs = self.given.get(key)
        return pairs if isinstance(pairs, tuple) else ()

    def pairs(self, key: str) -> list[tuple[str, str]]:
        return [(self.expand(left), self.expand(right)) for left, right in self.raw_pairs(key)]

    def items(self, key: str) -> list[str]:
        return [value for _, value in self.pairs(key)]

    def names(self, key: str) -> list[str]:
        """A set of columns."""
        text = self.text(key, "")
        return [name for name in text.split("␞" if "␞" in text else "|") if name]

    def macro(self, name: str) -> str | Statistic:
        turn = str(self.graph.turns.get(self.node.name, 1))
        built_in = {"a": turn, "execution_count": turn, "n": self.node.name, "operator_name": self.node.name}
        value = self.graph.macros.get(name, built_in.get(name))
        if value is None:
            raise Unsupported(f"It uses the macro {name!r}, which has no value before the process runs.")
        return value

    def constant(self, name: str) -> str:
        value = self.macro(name)
        if isinstance(value, Statistic):
            raise Unsupported(f"It uses the macro {name!r}, which depends on the data.")
        return value

    def expand(self, text: str) -> str:
        if sum(len(self.constant(name)) for name in MACRO.findall(text)) > _LONGEST_VALUE:
            raise Unsupported(f"Its macros make a value of more than {_LONGEST_VALUE:,} characters.")
        return MACRO.sub(lambda found: self.constant(found[1]), text)


def as_number(text: str, what: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise Unsupported(f"Its {what} is {text!r}, where a number is needed.") from None


def as_cell(text: str) -> str | int | float:
    """A number if the text spells one."""
    if re.fullmatch(r"-?(0|[1-9]\d{0,17})", text):
        return int(text)
    return float(text) if re.fullmatch(r"-?\d*\.\d+([eE][-+]?\d{1,2})?", text) else text

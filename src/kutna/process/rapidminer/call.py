"""One operator as its mapping sees it: parameters, inputs, and ways to make steps and remarks."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from kutna.core.errors import KutnaError
from kutna.core.model import Model
from kutna.core.operator import find_operator
from kutna.core.table import Table, free_name
from kutna.process.rapidminer.document import Node, Scope
from kutna.process.rapidminer.graph import Graph, Remark, RemarkKind, Step, Unconnected, Unsupported
from kutna.process.rapidminer.parameters import Parameters
from kutna.process.rapidminer.values import Fitted, Preparation, Rows, Several, Unknown, Value

V = TypeVar("V", bound=Value)
Ports = Mapping[str, Value]
Walk = Callable[[Scope, Ports, Graph, Node | None], dict[str, Value]]

MOST_STEPS = 2000
# The many names of a port that carries an operator's main table.
TABLE_PORT = re.compile(
    r"(example ?set|table|data)( (in|out|input|output))?|input|output|through|document|documents"
    r"|(training|test|merged|clustered)( set| data)?|(un)?labell?ed data|join|exa|ups",
    re.IGNORECASE,
)
# Steps that leave every column's name and role as it is, and those among them that leave its type too.
_KEEP_TYPES = (
    *("filter", "sample", "sample_classes", "take_rows", "sort", "shuffle", "balance", "drop_duplicates", "reorder"),
    *("normalize", "replace_missing", "declare_missing", "replace_text", "set_role", "remove_outliers"),
)
_KEEP_NAMES = (*_KEEP_TYPES, "set_type", "discretize", "map_values", "derive_each")
_ADD_OR_DROP = ("select", "derive", "add_id", "detect_outliers", "select_features", "drop_useless", "drop_dependent")


class Call(Parameters):
    def __init__(self, node: Node, graph: Graph, block: Node, inputs: Ports, wired: Mapping[str, str], walk: Walk):
        """`wired` gives the port that each connected output leads to."""
        super().__init__(node, graph)
        self.block, self.arrived, self.wired, self._walk = block, inputs, wired, walk
        self.taken: set[str] = set()

    # Inputs

    @property
    def inputs(self) -> Ports:
        """All of them, for a mapping that uses them all."""
        self.taken.update(self.arrived)
        return self.arrived

    def input(self, port: str, kind: type[V]) -> V:
        """The input whose name matches the pattern `port`."""
        value = self.optional(port)
        if value is None:
            raise Unconnected
        return as_kind(value, kind)

    def optional(self, port: str) -> Value | None:
        for name, value in self.arrived.items():
            if re.fullmatch(port, name, re.IGNORECASE):
                self.taken.add(name)
                return value
        return None

    @property
    def rows(self) -> Rows:
        return self.input(TABLE_PORT.pattern, Rows)

    @property
    def model(self) -> Fitted:
        return self.input(".*model", Fitted)

    def inner(self, index: int, sources: Ports, of: Node | None = None) -> dict[str, Value]:
        """Translate a subprocess of this operator or another, and give what reaches its sinks."""
        scopes = (of or self.node).scopes
        if not 0 <= index < len(scopes):
            raise Unsupported(f"It has no subprocess {index + 1}.")
        return self._walk(scopes[index], sources, self.graph, self.block)

    # Steps

    def step(self, op: str, /, *inputs: Value, part: str = "", spare: bool = False, **settings: Any) -> Value:
        """Add a step, named after the operator and the `part` that it plays there."""
        operator = find_operator(op)
        settings = {key: value for key, value in settings.items() if value != operator.settings[key].default}
        try:
            kind = operator.kind(operator.validate(settings))
        except KutnaError as error:
            raise Unsupported(f"Kutna's {op} does not take its settings. {error}") from None
        # In a testing subprocess, a step on the test rows is done by the validation itself.
        spare = spare or any(isinstance(each, Rows) and each.held_out_by for each in inputs)
        refs = tuple(each.ref for each in inputs)
        name = self.add(Step(op, refs, settings, self.node, self.block, kind, spare), part)
        return Rows(name) if operator.gives is Table else Fitted(name) if operator.gives is Model else Value(name)

    def add(self, step: Step, part: str = "") -> str:
        if len(self.graph.steps) >= MOST_STEPS:
            raise KutnaError(f"It comes to more than {MOST_STEPS:,} steps, which is the limit. Shorten its loops.")
        name = free_name(f"{self.node.name} {part}".strip().replace(".", "_") or "step", self.graph.steps)
        self.graph.steps[name] = step
        return name

    def then(self, rows: Rows, op: str, /, *sides: Value, **settings: Any) -> Rows:
        """Add a step on a table, and carry over what is still known of its columns."""
        ref = self.step(op, rows, *sides, **settings).ref
        nominal = rows.nominal if op in (*_KEEP_TYPES, *_ADD_OR_DROP) else frozenset()
        columns = rows.columns if op in _KEEP_NAMES else None
        recodes = op in ("encode", "discretize", "derive", "derive_each", "map_values", "replace_text")
        positives = {n: v for n, v in rows.positives.items() if not (recodes and _mentions(settings, n))}
        return replace(rows, ref=ref, columns=columns, nominal=nominal, positives=positives, scored=None, score=None)

    def prepared(self, rows: Rows) -> dict[str, Value]:
        """The outputs of an operator whose steps can be repeated on other rows."""
        return {"table": rows, "preprocessing model": Preparation(rows.ref, self.rows.ref)}

    def fit(self, op: str, /, *inputs: Value, **settings: Any) -> Fitted:
        """Add a step that gives a model: of the given inputs, or else of the operator's table."""
        inputs = inputs or (self.rows,)
        if find_operator(op).family == "learn" and isinstance(inputs[0], Rows) and not inputs[0].with_role("label"):
            *_, (name, top) = self.graph.chain(inputs[0].ref)
            if top.owner.type == "retrieve":
                advice = f'Its roles were kept in the repository. Name the label with --set "{name}.label=COLUMN".'
                self.graph.remarks[Remark("setting", top.owner.name, advice)] = None
        first = inputs[0]
        label = first.with_role("label") if isinstance(first, Rows) else getattr(first, "label", None)
        return Fitted(self.step(op, *inputs, **settings).ref, label)

    def seed(self) -> int:
        """Operators with no seed of their own draw from one stream in turn, so no two may get the same."""
        if self.flag("use_local_random_seed") and (local := self.whole("local_random_seed", 1992)) >= 0:
            return local
        self.graph.seed += 1
        return self.graph.seed - 1

    # Remarks

    def remark(self, kind: RemarkKind, text: str) -> None:
        self.graph.remarks[Remark(kind, self.node.name, text)] = None

    def cannot(self, key: str, instead: str) -> None:
        """Report a parameter that is not honoured, and say what happens."""
        self.read.add(key)
        value = self.given.get(key)
        self.remark("setting", f"{key}{f' = {value}' if isinstance(value, str) else ''} is not honoured: {instead}.")


def _mentions(settings: Mapping[str, Any], name: str) -> bool:
    """Whether a step may write this column, even if it has a special role."""
    written = str([settings.get("columns"), list(settings.get("formulas", ()))])
    return name in written or "'any:" in written


def as_kind(value: Value, kind: type[V]) -> V:
    if isinstance(value, kind):
        return value
    if isinstance(value, Unknown) and kind in (Rows, Fitted):
        return kind(value.ref)
    if isinstance(value, Several) and value.items and (kind is Fitted or len(value.items) == 1):
        # A model carries the preparation that was grouped with it.
        return (
            as_kind(value.items[-1], kind) if value.ref == "grouped" or len(value.items) == 1 else _unfit(value, kind)
        )
    return _unfit(value, kind)


def _unfit(value: Value, kind: type[V]) -> V:
    wanted = {"Rows": "a table", "Fitted": "a model"}.get(kind.__name__, f"its {kind.__name__.lower()}")
    source = "a collection" if isinstance(value, Several) else f"what {value.step!r} gives"
    raise Unsupported(f"Kutna cannot take {wanted} from {source}.")


def numbered(ports: Ports, prefix: str) -> dict[int, Value]:
    """The values at `prefix 1`, `prefix 2`, ..., by number. The prefix is a pattern."""
    found = ((re.fullmatch(rf"(?:{prefix}) (\d{{1,4}})", name), value) for name, value in ports.items())
    return dict(sorted(((int(match[1]), value) for match, value in found if match), key=lambda pair: pair[0]))


def renamed(ports: Ports, prefix: str, to: str) -> dict[str, Value]:
    return {f"{to} {number}": value for number, value in numbered(ports, prefix).items()}

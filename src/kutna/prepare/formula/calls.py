"""Which calls in a formula look beyond their own row, and which of those can be carried over to new rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from kutna.prepare.formula.syntax import Node

OF_NUMBERS = (
    *("avg", "mean", "sum", "median", "stddev", "stdev", "std", "stddev_samp", "stddev_pop", "variance", "var"),
    *("var_samp", "var_pop", "quantile", "quantile_cont", "quantile_disc", "corr", "covar", "covar_samp", "covar_pop"),
)
AGGREGATES = (
    *OF_NUMBERS,
    *("count", "count_if", "min", "max", "mode", "first", "last", "bool_and", "bool_or", "string_agg"),
)
RANKS = ("rank", "dense_rank", "percent_rank", "cume_dist")

_NEIGHBOURS = "depends on a row's neighbours, which a new row does not have"
_UNSTEADY = "would give another answer each time"
_REFUSED = {
    "row_number": f"{_NEIGHBOURS}. Use add_id, or sort and then drop_duplicates",
    "ntile": f"{_NEIGHBOURS}. Use discretize, or percent_rank()",
    **dict.fromkeys(("lag", "lead"), f"{_NEIGHBOURS}. Use the lag step"),
    **dict.fromkeys(("first_value", "last_value", "nth_value", "any_value"), f"{_NEIGHBOURS}. Use first or last"),
    **dict.fromkeys(("random", "rand"), f"{_UNSTEADY}. Use sample or shuffle"),
    **dict.fromkeys(("now", "today", "current_date"), f"{_UNSTEADY}. Write the date, as in DATE '2024-12-31'"),
    "array_agg": "would put a list in each cell. Use string_agg",
    **dict.fromkeys(("unnest", "explode"), "would make several rows of one. Use unpivot"),
}


@dataclass(frozen=True)
class Call:
    """`name(DISTINCT arguments) FILTER (WHERE only) OVER (PARTITION BY partition ORDER BY order)`."""

    node: Node
    name: str
    distinct: bool
    arguments: tuple[Node, ...]
    only: Node | None
    windowed: bool
    partition: tuple[Node, ...] = ()
    order: Node | None = None
    descending: bool = False

    @classmethod
    def of(cls, node: Node) -> Call:
        name, distinct, arguments, only, window = node.parts
        call = cls(node, name.lower(), bool(distinct), arguments.parts if arguments else (), only, bool(window))
        if call.name == "extract" and call.arguments and (part := call.arguments[0]).kind == "column":
            quoted = f"'{part.text}'"
            text = Node("string", (quoted,), 0, len(quoted), quoted)
            call = replace(call, name="date_part", arguments=(text, *call.arguments[1:]))
        for clause in window.children if window else ():
            if clause.kind == "list":
                call = replace(call, partition=clause.parts)
            else:
                call = replace(call, order=clause.parts[0], descending=len(clause.parts) > 1)
        call._check()
        return call

    @property
    def is_summary(self) -> bool:
        return self.name in AGGREGATES or self.name in RANKS

    @property
    def keys(self) -> list[Node]:
        """What a row's value of the summary is looked up by."""
        return [*self.partition, *([self.order] if self.order else [])]

    def _check(self) -> None:
        if self.name in _REFUSED:
            raise self.node.fault(f"{self.name}() {_REFUSED[self.name]}.")
        if self.name in RANKS:
            if self.arguments or self.only or self.order is None:
                raise self.node.fault(f"Write it as {self.name}() OVER (ORDER BY column).")
        elif self.name in AGGREGATES:
            if self.order is not None:
                raise self.node.fault(f"A running {self.name}() {_NEIGHBOURS}. Use the lag step with a window.")
            if not self.arguments and self.name != "count":
                raise self.node.fault(f"Say what to sum up, as in {self.name}(price).")
            if len(self.arguments) > 1 and self.name in ("min", "max", "avg", "mean", "sum"):
                raise self.node.fault(
                    f"{self.name}() sums up one column. Within a row, write a + b, least(a, b) or greatest(a, b)."
                )
        elif self.windowed or self.distinct or self.only:
            raise self.node.fault("OVER, DISTINCT and FILTER go only with an aggregate, such as avg, or with a rank.")


def is_summary(node: Node) -> bool:
    return node.kind == "call" and Call.of(node).is_summary


def summaries(node: Node) -> Iterator[Call]:
    """The aggregates and ranks in a formula, inner ones first."""
    for child in node.children:
        yield from summaries(child)
    if is_summary(node):
        yield Call.of(node)

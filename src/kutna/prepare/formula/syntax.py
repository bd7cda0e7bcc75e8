"""Parsing a formula.

Polars can parse SQL itself, but its subqueries read files and its errors have no place. This grammar has no subquery,
and each node knows its place in the text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from kutna.core.errors import KutnaError

if TYPE_CHECKING:
    from lark import Lark, Token, Tree

DEEPEST = 100
_SHOWN_AROUND = 50
_KEYWORDS = "AND AS ASC BETWEEN BY CASE ELSE END FILTER FOR FROM IN IS OR ORDER OVER PARTITION THEN WHEN WHERE"
_GRAMMAR = r"""
?start: expr
?expr: both | both (_OR both)+ -> or
?both: negated | negated (_AND negated)+ -> and
?negated: test | NOT negated -> not
?test: joined
    | joined COMPARE joined -> compare
    | joined _IS [NOT] CONSTANT -> is
    | joined _IS [NOT] DISTINCT _FROM joined -> distinct
    | joined [NOT] _IN "(" list ")" -> in
    | joined [NOT] _BETWEEN joined _AND joined -> between
    | joined [NOT] LIKE joined -> like
?joined: sum | sum (CONCAT sum)+ -> chain
?sum: product | product (PLUS product)+ -> chain
?product: signed | signed (TIMES signed)+ -> chain
?signed: power | PLUS signed -> sign
?power: typed | typed POWER signed -> chain
?typed: atom | typed "::" NAME -> cast
?atom: "(" expr ")"
    | NUMBER -> number
    | STRING -> string
    | CONSTANT -> constant
    | NAME STRING -> moment
    | (NAME | QUOTED) -> column
    | _CASE [expr] branch+ _ELSE expr _END -> case
    | _CASE [expr] branch+ _END -> case
    | NAME "(" expr _AS type ")" -> cast_call
    | NAME "(" [DISTINCT] [arguments] ")" [_FILTER "(" _WHERE expr ")"] [window] -> call
branch: _WHEN expr _THEN expr
type: NAME+ ("(" NUMBER ("," NUMBER)? ")")?
arguments: expr ("," expr)* | expr _FROM expr (_FOR expr)? | "*"
list: expr ("," expr)*
window: _OVER "(" [_PARTITION _BY list] order? ")"
order: _ORDER _BY expr (DESC | _ASC)?

NOT.2: /not\b/i
DISTINCT.2: /distinct\b/i
DESC.2: /desc\b/i
CONSTANT.2: /(null|true|false)\b/i
LIKE.2: /i?like\b|regexp\b|~/i
COMPARE: /<>|[<>!=]=|[<>=]/
CONCAT: "||"
PLUS: /[-+]/
TIMES: /\/\/|[*\/%]/
POWER.2: /\*\*|\^/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?/i
STRING: /'([^']|'')*'/s
QUOTED: /"([^"]|"")*"|`[^`]*`/s
NAME: /[^\W\d]\w*/
%ignore /\s+/
""" + "".join(f"_{word}.2: /{word}\\b/i\n" for word in _KEYWORDS.split())


@dataclass(frozen=True)
class Node:
    """A part of a formula: a rule of the grammar, with its nodes, words and absent options in order."""

    kind: str
    parts: tuple[Any, ...]
    start: int
    end: int
    formula: str = field(repr=False)

    @property
    def text(self) -> str:
        return self.formula[self.start : self.end]

    @property
    def children(self) -> list[Node]:
        return [part for part in self.parts if isinstance(part, Node)]

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def fault(self, problem: object) -> FormulaError:
        return FormulaError(problem, self.formula, self.start, self.end)


class FormulaError(KutnaError):
    """A fault, then the formula with the place marked."""

    def __init__(self, problem: object, formula: str = "", start: int = 0, end: int = 0) -> None:
        first = max(0, start - _SHOWN_AROUND)
        end = min(end, start + _SHOWN_AROUND)
        shown = re.sub(r"\s", " ", formula[first : end + _SHOWN_AROUND])
        mark = f"\n    {shown}\n    {' ' * (start - first)}{'^' * max(1, end - start)}" if formula else ""
        super().__init__(f"{problem}{mark}")


@lru_cache(maxsize=1024)
def parse(formula: str) -> Node:
    from lark import UnexpectedInput

    try:
        return _node(_parser().parse(formula), formula, DEEPEST)
    except UnexpectedInput as error:
        ended = getattr(error, "token", None) is not None and error.token.type == "$END"  # type: ignore[attr-defined]
        raise _syntax_fault(formula, len(formula.rstrip()) if ended else error.pos_in_stream or 0) from None


def quoted_name(name: str) -> str:
    """A column's name as a formula spells it."""
    return '"' + name.replace('"', '""') + '"'


def quoted_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def unquoted(word: str) -> str:
    """The content of `'it''s'`, `"unit price"` or a bare name."""
    return word[1:-1].replace(word[0] * 2, word[0]) if word[0] in "'\"`" else word


@cache
def _parser() -> Lark:
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr", propagate_positions=True)


def _node(tree: Tree[Token], formula: str, depth_left: int) -> Node:
    if not depth_left:
        problem = f"The formula is nested more than {DEEPEST} deep. Build it from several shorter ones."
        raise FormulaError(problem, formula, tree.meta.start_pos)
    parts = (
        part if part is None else str(part) if isinstance(part, str) else _node(part, formula, depth_left - 1)
        for part in tree.children
    )
    return Node(str(tree.data), tuple(parts), tree.meta.start_pos, tree.meta.end_pos, formula)


def _syntax_fault(formula: str, place: int) -> FormulaError:
    found = re.match(r"\w+|\S|", formula[place:])
    word, before = found[0] if found else "", formula[:place].rstrip()
    if not formula.strip():
        problem = "The formula is empty. Write one such as price * quantity."
    elif re.search(r"\bselect\b", formula[: place + len(word)], re.IGNORECASE):
        problem = "A formula cannot hold a query. Use join to bring in another table's columns."
    elif not word:
        problem = "The formula ends too soon. A value, a closing bracket or END is missing."
    elif word in "'\"`":
        problem = "This quote is never closed, or an operator is missing before it."
    elif word in "&|!":
        problem = f"Did not expect {word!r} here. Combine conditions with AND, OR and NOT."
    elif word in "<>=":
        problem = f"Did not expect {word!r} here. Compare two values at a time, with =, <>, <, <=, > or >=."
    elif re.fullmatch(r"\w[\w.]", before[-1:] + word[0]):
        problem = f'Did not expect {word!r} here. A name with spaces or dots goes in double quotes, as in "unit price".'
    else:
        problem = f"Did not expect {word!r} here."
    return FormulaError(problem, formula, place, place + len(word))

"""RapidMiner's expressions as Kutna's formulas."""

from __future__ import annotations

import re
from collections.abc import Iterator

import polars as pl

from kutna.core.errors import KutnaError
from kutna.core.operator import find_operator
from kutna.core.settings import as_level
from kutna.prepare.formula.syntax import quoted_name
from kutna.process.rapidminer.call import Call
from kutna.process.rapidminer.functions import CONSTANTS, Term, concatenated, function, text_term
from kutna.process.rapidminer.graph import Unsupported
from kutna.process.rapidminer.parameters import MACRO, as_cell
from kutna.process.rapidminer.selection import column
from kutna.process.rapidminer.values import Rows, Statistic

_TOKEN = re.compile(
    r"""\s+|//[^\n]*|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<name>[^\W\d]\w*)
    |\[(?P<column>(?:\\.|[^\]\\])*)\]|"(?P<text>(?:\\.|[^"\\])*)"|%\{(?P<macro>[^{}]*)\}|\#\{(?P<indirect>[^{}]*)\}
    |(?P<sign>&&|\|\||[<>=!]=|[-+*/%^<>!(),])|(?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_LEVELS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"), ("^",))
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs}
_WORDS = {"||": "OR", "&&": "AND", "==": "=", "!=": "IS DISTINCT FROM"}
_DEEPEST, _LONGEST = 100, 200_000


def formula(call: Call, expression: str, rows: Rows, own: dict[str, str] | None = None) -> Term:
    """`own` gives formulas for names that mean something else than a column."""
    return _Parser(call, rows, own or {}, 0).whole(expression)


def value_of(call: Call, expression: str) -> str:
    """An expression of constants and macros, worked out by the step that would do it for a column."""
    try:
        formulas = {"value": formula(call, expression, Rows("")).definite}
        value = find_operator("derive")(pl.DataFrame({"\0": [0]}), formulas=formulas).frame["value"][0]
    except KutnaError as error:
        raise Unsupported(f"Kutna cannot work out {expression!r} before the process runs. {error}") from None
    return as_level(int(value) if isinstance(value, float) and value.is_integer() else value)


class _Parser:
    def __init__(self, call: Call, rows: Rows, own: dict[str, str], depth: int) -> None:
        self.call, self.rows, self.own, self.depth = call, rows, own, depth
        self.tokens: list[tuple[str, str]] = []
        self.expression = ""

    def whole(self, expression: str) -> Term:
        if self.call.node.version < (6, 5):
            # Until then a macro was pasted in, where later it is a value.
            expression = MACRO.sub(lambda found: _pasted(self.call.macro(found[1]), found[0]), expression)
        self.expression, self.tokens = expression, [("end", ""), *reversed(list(_tokens(expression)))]
        term = self.nested()
        self.expect("")
        return term

    def binary(self, least: int) -> Term:
        left, level = self.unary(), len(_LEVELS)
        while self.tokens[-1][0] == "sign" and _PRECEDENCE.get(self.tokens[-1][1], -1) >= least:
            sign = self.tokens.pop()[1]
            # A run such as a + b + c needs no brackets, and so does not count as nesting.
            runs_on = _PRECEDENCE[sign] == level and sign in ("||", "&&", "+", "-", "*", "/")
            level = _PRECEDENCE[sign]
            left = _joined(left, sign, self.nested(level + (sign != "^")), runs_on)
        return left

    def nested(self, least: int = 0) -> Term:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise Unsupported(f"An expression is nested more than {_DEEPEST} deep, which is the limit.")
        term = self.binary(least)
        self.depth -= 1
        if len(term.sql) > _LONGEST:
            raise Unsupported(f"An expression comes to more than {_LONGEST:,} characters, which is the limit.")
        return term

    def unary(self) -> Term:
        kind, text = self.tokens.pop()
        if kind == "sign" and text in "!-+":
            operand = self.nested(len(_LEVELS))
            if text == "!":
                return Term(f"{operand.inner} IS NOT TRUE", "truth", compound=True)
            return operand if text == "+" else Term(f"-{operand.inner}", "number", compound=True)
        if (kind, text) == ("sign", "("):
            term = self.nested()
            self.expect(")")
            return term
        if kind == "name" and self.tokens[-1] == ("sign", "("):
            return self.called(text, self.arguments())
        if kind == "name" and text in CONSTANTS and text not in (self.rows.columns or ()):
            return CONSTANTS[text]
        match kind:
            case "number":
                return Term(text, "number", text)
            case "text":
                return text_term(self.call.expand(_unescaped(text)))
            case "name" | "column":
                return self.column(self.call.expand(re.sub(r"\\([\[\]\\])", r"\1", text)))
            case "indirect":
                return self.column(self.call.constant(text))
            case "macro":
                return self.macro(text)
        raise self.fault(text)

    def arguments(self) -> list[Term]:
        self.expect("(")
        arguments: list[Term] = []
        while self.tokens[-1] != ("sign", ")"):
            if arguments:
                self.expect(",")
            arguments.append(self.nested())
        self.expect(")")
        return arguments

    def called(self, name: str, arguments: list[Term]) -> Term:
        match name, arguments:
            case "eval" | "parse", [Term(type="number", constant=None) as statistic, *_]:
                return statistic
            case "eval", [Term(constant=str(text)), *_]:
                # Each level costs depth, so a macro that evaluates itself soon meets the limit.
                return _Parser(self.call, self.rows, self.own, self.depth + _DEEPEST // 3).whole(text)
            case "attribute", [Term(constant=str(text)), *_]:
                return self.column(text)
            case "macro", [Term(constant=str(text)), *default]:
                return default[0] if default and text not in self.call.graph.macros else self.macro(text)
        return function(self.call, name, arguments)

    def column(self, name: str) -> Term:
        if name in self.own:
            return Term(self.own[name])
        return Term(quoted_name(column(self.rows, name)), "text" if name in self.rows.nominal else "any")

    def macro(self, name: str) -> Term:
        value = self.call.macro(name)
        if not isinstance(value, Statistic):
            return text_term(value)
        if value.formula is None or not self.rows.ref or not self.has_same_values(value):
            raise Unsupported(f"It uses the macro {name!r}, which is taken from other data.")
        return Term(value.formula, "number")

    def has_same_values(self, statistic: Statistic) -> bool:
        """Whether the rows are those of the statistic, with no column of it changed since."""
        return all(
            step.op in ("select", "set_role", "reorder", "sort", "add_id", "derive")
            and not any(quoted_name(name) in str(statistic.formula) for name in step.settings.get("formulas", ()))
            for _, step in self.call.graph.chain(self.rows.ref, until=statistic.rows)
        )

    def expect(self, sign: str) -> None:
        kind, text = self.tokens.pop()
        if text != sign or kind not in ("sign", "end"):
            raise self.fault(text)

    def fault(self, found: str) -> Unsupported:
        return Unsupported(
            f"The expression {self.expression[:200]!r} has a fault at {repr(found) if found else 'its end'}."
        )


def _tokens(expression: str) -> Iterator[tuple[str, str]]:
    return ((found.lastgroup, found[found.lastgroup]) for found in _TOKEN.finditer(expression) if found.lastgroup)


def _pasted(value: str | Statistic, written: str) -> str:
    return written if isinstance(value, Statistic) else value


def _unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else {"n": "\n", "t": "\t"}.get(found[2], found[2])

    return re.sub(r'\\u([0-9a-fA-F]{4})|\\(["\\nt])', character, text)


def _joined(left: Term, sign: str, right: Term, runs_on: bool) -> Term:
    if sign == "+" and "text" in (left.type, right.type):
        return concatenated([left, right])
    if sign == "==" and "NULL" in (left.sql, right.sql):
        return Term(f"{left.inner} IS NOT DISTINCT FROM {right.inner}", "truth", compound=True)
    if sign in ("<", "<=", ">", ">=", "-", "*", "/", "%", "^"):
        # A macro is text, even where it holds a number.
        left, right = (
            Term(str(t.constant), "number", compound=True) if _spells_number(t) else t for t in (left, right)
        )
    sql = f"{left.sql if runs_on else left.inner} {_WORDS.get(sign, sign)} {right.inner}"
    return Term(sql, "truth" if _PRECEDENCE[sign] < _PRECEDENCE["+"] else "number", compound=True)


def _spells_number(term: Term) -> bool:
    return term.type == "text" and term.constant is not None and not isinstance(as_cell(term.constant), str)

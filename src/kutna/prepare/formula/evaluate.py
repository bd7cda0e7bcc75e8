"""Working a formula out for the rows of a table."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce

import polars as pl

from kutna.core.columns import loose_match, within_calendar
from kutna.core.errors import KutnaError, unknown
from kutna.core.table import Table
from kutna.prepare.formula import functions
from kutna.prepare.formula import values as v
from kutna.prepare.formula.calls import Call, is_summary
from kutna.prepare.formula.syntax import FormulaError, Node, unquoted

_CONSTANTS = {"null": None, "true": True, "false": False}


class Evaluator:
    """`summary` gives each row's value of an aggregate or a rank."""

    def __init__(self, table: Table, summary: Callable[[Call], pl.Series]) -> None:
        self.table, self._summary = table, summary

    def column(self, node: Node) -> pl.Series:
        """One value for each row."""
        values = v.spread(self.value(node), len(self.table))
        return values.cast(pl.Float64) if values.dtype == pl.Null else values

    def truth(self, node: Node) -> pl.Series:
        with pointing_at(node):
            return v.as_truth(self.value(node))

    def value(self, node: Node) -> pl.Series:
        """One value for each row, or a single one for a constant."""
        with pointing_at(node):
            found: pl.Series = getattr(self, f"_{node.kind}")(node, *node.parts)
            return found if node.kind == "column" else within_calendar(found)

    def _column(self, node: Node, word: str) -> pl.Series:
        return v.widened(self.table[column_name(node, self.table)])

    def _number(self, node: Node, word: str) -> pl.Series:
        whole = word.isdigit() and len(word) < 20 and int(word) < 2**63
        return pl.Series([int(word)]) if whole else v.finite(pl.Series([float(word)]))

    def _string(self, node: Node, word: str) -> pl.Series:
        return pl.Series([unquoted(word)])

    def _constant(self, node: Node, word: str) -> pl.Series:
        return pl.Series([_CONSTANTS[word.lower()]])

    def _moment(self, node: Node, kind: str, text: str) -> pl.Series:
        if kind.lower() == "interval":
            raise KutnaError("An INTERVAL can only be added to a date or taken from one. Elsewhere, write the days.")
        if kind.lower() not in ("date", "time", "timestamp"):
            raise KutnaError(f"An operator such as = is missing after {kind!r}.")
        return functions.cast(self._string(node, text), kind)

    def _or(self, node: Node, *terms: Node) -> pl.Series:
        return reduce(operator.or_, map(self.truth, terms))

    def _and(self, node: Node, *terms: Node) -> pl.Series:
        return reduce(operator.and_, map(self.truth, terms))

    def _not(self, node: Node, word: str, term: Node) -> pl.Series:
        return ~self.truth(term)

    def _compare(self, node: Node, left: Node, sign: str, right: Node) -> pl.Series:
        return v.compare(sign, self.value(left), self.value(right))

    def _is(self, node: Node, term: Node, negated: str | None, word: str) -> pl.Series:
        wanted = _CONSTANTS[word.lower()]
        return _unless(negated, self.value(term).is_null() if wanted is None else self.truth(term).eq_missing(wanted))

    def _distinct(self, node: Node, left: Node, negated: str | None, word: str, right: Node) -> pl.Series:
        first, second = self.value(left), self.value(right)
        differ = first.is_null() != second.is_null()
        if pl.Null not in (first.dtype, second.dtype):
            differ = differ | v.compare("<>", first, second).fill_null(False)
        return _unless(negated, differ)

    def _in(self, node: Node, term: Node, negated: str | None, options: Node) -> pl.Series:
        values = self.value(term)
        if v.is_text(values) and all(option.kind == "string" for option in options.parts):
            return _unless(negated, v.as_text(values).is_in([unquoted(option.text) for option in options.parts]))
        return _unless(negated, reduce(operator.or_, (v.compare("=", values, self.value(o)) for o in options.parts)))

    def _between(self, node: Node, term: Node, negated: str | None, low: Node, high: Node) -> pl.Series:
        values = self.value(term)
        return _unless(negated, v.compare(">=", values, self.value(low)) & v.compare("<=", values, self.value(high)))

    def _like(self, node: Node, term: Node, negated: str | None, word: str, pattern: Node) -> pl.Series:
        if pattern.kind != "string":
            raise pattern.fault("The pattern must be text in single quotes, as in name LIKE 'A%'.")
        return _unless(negated, v.sql(f"_0 {word} {pattern.text}", v.as_text(self.value(term))))

    def _chain(self, node: Node, first: Node, *rest: Node | str) -> pl.Series:
        total = self.value(first)
        for sign, term in zip(rest[::2], rest[1::2], strict=True):
            assert isinstance(sign, str)
            assert isinstance(term, Node)
            if term.kind == "moment" and term.parts[0].lower() == "interval" and total.dtype.is_temporal():
                total = v.sql(f"_0 {sign} {term.text}", total)
            else:
                total = v.calculate(sign, total, self.value(term))
        return total

    def _sign(self, node: Node, sign: str, term: Node) -> pl.Series:
        return v.calculate(sign, pl.Series([0]), v.as_number(self.value(term)))

    def _cast(self, node: Node, term: Node, type_name: str) -> pl.Series:
        return functions.cast(self.value(term), type_name)

    def _cast_call(self, node: Node, name: str, term: Node, to: Node) -> pl.Series:
        if name.lower() not in ("cast", "try_cast"):
            raise KutnaError("Only CAST and TRY_CAST take AS.")
        return functions.cast(self.value(term), to.parts[0], strict=name.lower() == "cast")

    def _case(self, node: Node, subject: Node | None, *rest: Node) -> pl.Series:
        branches = [part.parts for part in rest if part.kind == "branch"]
        otherwise = pl.Series([None]) if rest[-1].kind == "branch" else self.value(rest[-1])
        if subject is None:
            tests = [self.truth(test) for test, _ in branches]
        else:
            values = self.value(subject)
            tests = [v.compare("=", values, self.value(test)) for test, _ in branches]
        return functions.choose(tests, [*(self.value(outcome) for _, outcome in branches), otherwise])

    def _call(self, node: Node, *_: object) -> pl.Series:
        call = Call.of(node)
        if call.is_summary:
            return self._summary(call)
        literals = [each.text if _is_literal(each) else None for each in call.arguments]
        return functions.call(call.name, [self.value(each) for each in call.arguments], literals)


def column_name(node: Node, table: Table) -> str:
    """The column that a node names."""
    name = unquoted(node.text)
    if (found := loose_match(name, table.columns)) is not None:
        return found
    if name.lower() in ("current_date", "current_timestamp"):
        raise node.fault("A formula must give the same answer tomorrow. Write the date, as in DATE '2024-12-31'.")
    is_right_side = re.search(r"([=,(>]|\b(then|else|like))\s*$", node.formula[: node.start], re.IGNORECASE)
    advice = f" If it is text, put it in single quotes: '{name}'." if is_right_side else ""
    raise node.fault(f"{unknown('column', name, table.columns)}{advice}")


def columns_read(node: Node, table: Table, presence: bool = True) -> list[str]:
    """The columns whose values in a row go into that row's result.

    What an aggregate sums up is not among them. Without `presence`, neither is a column that is only tested for gaps.
    """
    if node.kind == "column":
        return [column_name(node, table)]
    if not presence and node.kind == "is" and node.parts[0].kind == "column" and node.parts[2].lower() == "null":
        column = table.columns[name := column_name(node.parts[0], table)]
        # The gaps in a computed column may stand for the values of others.
        return [name] if column.roots != {column.origin} else []
    children = node.children
    if node.kind == "call":
        call = Call.of(node)
        children = call.keys if is_summary(node) else list(call.arguments)
    return [name for child in children for name in columns_read(child, table, presence)]


@contextmanager
def pointing_at(node: Node) -> Iterator[None]:
    """Mark this node in any error from inside, unless a part of it has been marked."""
    try:
        yield
    except FormulaError:
        raise
    except KutnaError as error:
        raise node.fault(error) from None
    except (pl.exceptions.PolarsError, TypeError, OverflowError) as error:
        reason = re.sub(r" for series with name.*| in column '\w*'|\b_\d+\b(, )?", "", str(error).split("\n")[0])
        raise node.fault(f"This cannot be worked out: {reason.rstrip('.')}. Check the values and types.") from None


def _is_literal(node: Node) -> bool:
    return node.kind in ("number", "string") or (node.kind == "sign" and node.parts[1].kind == "number")


def _unless(negated: str | None, truth: pl.Series) -> pl.Series:
    return ~truth if negated else truth

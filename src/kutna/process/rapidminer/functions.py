"""The constants and functions of RapidMiner's expressions."""

import datetime as dt
import math
from dataclasses import dataclass
from typing import Literal

from kutna.prepare.formula.syntax import quoted_text
from kutna.process.rapidminer import java
from kutna.process.rapidminer.call import Call
from kutna.process.rapidminer.graph import Unsupported

TermType = Literal["number", "text", "truth", "date", "any"]
EPOCH = "TIMESTAMP '1970-01-01 00:00:00'"
MILLISECONDS = {"millisecond": 1, "second": 1000, "minute": 60_000, "hour": 3_600_000, "day": 86_400_000}
MILLISECONDS["week"] = 7 * MILLISECONDS["day"]


@dataclass(frozen=True)
class Term:
    """A piece of a formula. `constant` is its value, if it is written out."""

    sql: str
    type: TermType = "any"
    constant: str | None = None
    compound: bool = False

    @property
    def inner(self) -> str:
        return f"({self.sql})" if self.compound else self.sql

    @property
    def definite(self) -> str:
        """As a column's values. In RapidMiner a comparison with a gap is false."""
        return f"{self.inner} IS TRUE" if self.type == "truth" and self.compound else self.sql


def text_term(text: str) -> Term:
    return Term(quoted_text(text), "text", text)


def as_text(sql: str) -> str:
    return f"CAST({sql} AS text)"


def whole_match(sql: str, pattern: str) -> str:
    return f"regexp_like({sql}, {quoted_text(f'^(?:{java.regex(pattern)})$')})"


def concatenated(terms: list[Term]) -> Term:
    """A gap counts as empty text."""
    if all(term.constant is not None for term in terms):
        return text_term("".join(str(term.constant) for term in terms))
    return Term(f"concat({', '.join(term.sql for term in terms)})", "text")


CONSTANTS = {
    **dict.fromkeys(("true", "TRUE"), Term("TRUE", "truth")),
    **dict.fromkeys(("false", "FALSE"), Term("FALSE", "truth")),
    **dict.fromkeys(("pi", "PI"), Term(repr(math.pi), "number")),
    **dict.fromkeys(("NaN", "NAN", "MISSING_NUMERIC", "MISSING_NOMINAL", "MISSING_DATE"), Term("NULL")),
    "MISSING_DATE_TIME": Term("NULL"),
    "e": Term(repr(math.e), "number"),
    "INFINITY": Term("1e308", "number"),
    **{f"DATE_UNIT_{unit.upper()}": text_term(unit) for unit in (*MILLISECONDS, "month", "year")},
}
_SAME = ("abs", "sqrt", "exp", "ln", "floor", "ceil", "sin", "cos", "tan", "cot", "asin", "acos", "atan")
# By name and number of arguments. `{0}` is the first, and `{t0}` is the first as text.
_TEMPLATES: dict[TermType, dict[tuple[str, int], str]] = {
    "number": {
        **{(name, 1): f"{name}({{0}})" for name in _SAME},
        **{("log", 1): "log10({0})", ("ld", 1): "log2({0})", ("sgn", 1): "sign({0})", ("pow", 2): "power({0}, {1})"},
        **{("mod", 2): "({0} % {1})", ("atan2", 2): "atan2({0}, {1})", ("round", 1): "floor({0} + 0.5)"},
        **{("round", 2): "round({0}, {1})", ("parse", 1): "TRY_CAST({0} AS real)", ("length", 1): "length({t0})"},
        **{("sinh", 1): "((exp({0}) - exp(-{0})) / 2)", ("cosh", 1): "((exp({0}) + exp(-{0})) / 2)"},
        ("tanh", 1): "(1 - 2 / (exp(least(2 * {0}, 700)) + 1))",
        ("rint", 1): "if(abs({0} % 1) = 0.5, 2 * round({0} / 2), round({0}))",
        ("index", 2): "(strpos({t0}, {t1}) - 1)",
        ("date_millis", 1): f"round(({{0}} - {EPOCH}) * {MILLISECONDS['day']})",
    },
    "truth": {
        **{("missing", 1): "{0} IS NULL", ("isFinite", 1): "abs({0}) < 1e308", ("equals", 2): "{t0} = {t1}"},
        **{("contains", 2): "strpos({t0}, {t1}) > 0", ("starts", 2): "starts_with({t0}, {t1})"},
        **{("ends", 2): "ends_with({t0}, {t1})", ("date_before", 2): "{0} < {1}", ("date_after", 2): "{0} > {1}"},
    },
    "text": {
        **{(name, 1): f"{name}({{t0}})" for name in ("lower", "upper", "trim")},
        **{("str", 1): "{t0}", ("prefix", 2): "left({t0}, {1})", ("suffix", 2): "right({t0}, {1})"},
        **{("cut", 3): "substr({t0}, {1} + 1, {2})", ("char", 2): "substr({t0}, {1} + 1, 1)"},
        ("replace", 3): "replace({t0}, {t1}, {t2})",
    },
}


def function(call: Call, name: str, arguments: list[Term]) -> Term:
    plain = [each.inner for each in arguments]
    texts = {f"t{n}": each.inner if each.type == "text" else as_text(each.sql) for n, each in enumerate(arguments)}
    for type, templates in _TEMPLATES.items():
        if template := templates.get((name, len(arguments))):
            return Term(template.format(*plain, **texts), type, compound=type == "truth")
    match name, arguments:
        case "if", [test, then, otherwise]:
            return _choice(test, then, otherwise)
        case "min" | "max", [_, *_]:
            # One gap makes the result a gap, where least and greatest would pass over it.
            extreme = f"{'least' if name == 'min' else 'greatest'}({', '.join(plain)})"
            return Term(f"if(({' + '.join(plain)}) IS NULL, NULL, {extreme})", "number")
        case "sum" | "avg", [_, *_]:
            total = " + ".join(plain)
            return Term(total if name == "sum" else f"({total}) / {len(plain)}", "number", compound=True)
        case "concat", [_, *_]:
            return concatenated(arguments)
        case "matches", [_, Term(constant=str(pattern))]:
            return Term(whole_match(texts["t0"], pattern), "truth", compound=True)
        case "finds", [_, Term(constant=str(pattern))]:
            return Term(f"regexp_like({texts['t0']}, {quoted_text(java.regex(pattern))})", "truth", compound=True)
        case "replaceAll", [_, Term(constant=str(pattern)), Term(constant=str(by))]:
            find, put = quoted_text(java.regex(pattern)), quoted_text(java.sql_replacement(by))
            return Term(f"regexp_replace({texts['t0']}, {find}, {put}, 'g')", "text")
    return _of_dates(call, name, arguments)


def _choice(test: Term, then: Term, otherwise: Term) -> Term:
    """A chain of choices becomes one CASE, which does not count as nesting."""
    type = then.type if then.type != "any" else otherwise.type
    rest = otherwise.sql.removeprefix("CASE ") if otherwise.sql.startswith("CASE ") and not otherwise.compound else None
    return Term(f"CASE WHEN {test.sql} THEN {then.definite} {rest or f'ELSE {otherwise.definite} END'}", type)


def _of_dates(call: Call, name: str, arguments: list[Term]) -> Term:
    """A locale and a time zone may follow. Kutna's times have no zone."""
    day = MILLISECONDS["day"]
    match name, arguments:
        case "date_now", []:
            today = dt.date.today()
            call.remark("method", f"date_now() is written out as {today}, so that the result can be repeated.")
            return Term(f"TIMESTAMP '{today} 00:00:00'", "date")
        case "date_diff", [start, end, Term(constant=str(unit)), *_] if unit in MILLISECONDS:
            return Term(f"trunc(round(({end.inner} - {start.inner}) * {day}) / {MILLISECONDS[unit]})", "number")
        case "date_diff", [start, end, Term(constant="year" | "month" as unit), *_]:
            months = " - ".join(f"(12 * year({t.sql}) + month({t.sql}) + day({t.sql}) / 32)" for t in (end, start))
            return Term(f"trunc(({months}) / {12 if unit == 'year' else 1})", "number")
        case "date_diff", [start, end, *_]:
            return Term(f"round(({end.inner} - {start.inner}) * {day})", "number")
        case "date_add", [date, amount, Term(constant=str(unit)), *_] if unit in MILLISECONDS:
            days = f"trunc({amount.sql}) * {MILLISECONDS[unit]} / {day}"
            return Term(f"CAST({date.sql} AS timestamp) + {days}", "date", compound=True)
        case "date_add", [date, amount, Term(constant="year" | "month" as unit), *_] if amount.sql.lstrip(
            "-"
        ).isdigit():
            sign = "-" if amount.sql.startswith("-") else "+"
            return Term(f"{date.inner} {sign} INTERVAL '{amount.sql.lstrip('-')} {unit}'", "date", compound=True)
        case "date_get", [
            date,
            Term(constant="year" | "month" | "week" | "day" | "hour" | "minute" | "second" as unit),
            *_,
        ]:
            part = f"date_part('{unit}', CAST({date.sql} AS timestamp))"
            if unit == "month" and call.node.version < (10, 1):
                return Term(f"{part} - 1", "number", compound=True)
            if unit in ("month", "week"):
                call.remark("method", "date_get counts months from 1, and weeks as ISO 8601 does.")
            return Term(part, "number")
        case "date_parse", [Term(type="number") as number]:
            return Term(f"{EPOCH} + {number.inner} / {day}", "date", compound=True)
        case "date_parse" | "date_parse_str", [text]:
            return Term(f"CAST({text.sql} AS timestamp)", "date")
        case "date_parse_custom" | "date_parse_str", [text, Term(constant=str(pattern)), *_]:
            return Term(f"strptime({as_text(text.sql)}, {quoted_text(java.date_format(pattern))})", "date")
        case "date_str_custom" | "date_str", [date, Term(constant=str(pattern)), *_]:
            return Term(f"strftime({date.sql}, {quoted_text(java.date_format(pattern))})", "text")
    raise Unsupported(f"Kutna has nothing for the function {name}() with these arguments.")

"""Java's and RapidMiner's ways to write patterns and tuples, in the forms that Kutna takes."""

import re

from kutna.process.rapidminer.graph import Unsupported

_CLASSES = {
    **{"Alpha": "a-zA-Z", "Digit": "0-9", "Alnum": "a-zA-Z0-9", "Upper": "A-Z", "Lower": "a-z"},
    **{"Space": r"\s", "Blank": r" \t", "Punct": r"!-/:-@\[-`{-~"},
}
_DATE_FIELDS = {
    **{"yy": "%y", "y": "%Y", "YY": "%y", "Y": "%Y", "M": "%-m", "MM": "%m", "MMM": "%b", "MMMM": "%B", "d": "%-d"},
    **{"dd": "%d", "D": "%j", "H": "%-H", "HH": "%H", "h": "%-I", "hh": "%I", "m": "%M", "s": "%S", "SSS": "%3f"},
    **{"a": "%p", "E": "%a", "EEEE": "%A", "u": "%u", "w": "%V", "Z": "%z", "X": "%z", "z": "%Z"},
}


def escape(text: str) -> str:
    return re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", text)


def in_brackets(characters: str) -> str:
    """Characters as the inside of a class, `[...]`."""
    return re.sub(r"[-&~]", r"\\\g<0>", escape(characters))


def regex(pattern: str) -> str:
    """A pattern that both Python and Polars read as Java would."""
    pattern = re.sub(r"(?s)\\Q(.*?)(?:\\E|$)|\\.", lambda m: m[0] if m[1] is None else escape(m[1]), pattern)
    names = "|".join(_CLASSES)
    pattern = re.sub(
        r"\[(?:\\.|[^\]\\])*\]", lambda m: re.sub(rf"\\p\{{({names})\}}", lambda p: _CLASSES[p[1]], m[0]), pattern
    )
    return re.sub(rf"\\p\{{({names})\}}", lambda found: f"[{_CLASSES[found[1]]}]", pattern)


def replacement(text: str) -> str:
    """`$1` as `${1}`, and escaped characters as themselves."""
    return re.sub(r"\\(.)|\$(\d)", lambda found: found[1] or f"${{{found[2]}}}", text)


def sql_replacement(text: str) -> str:
    """The same for a formula, where a group is a backslash and its number."""
    return re.sub(r"\\(.)|\$(\d)", lambda found: f"\\{found[2]}" if found[2] else found[1].replace("\\", "\\\\"), text)


def literal(pattern: str) -> str | None:
    """The only text that a pattern matches, if it is that simple."""
    if not re.fullmatch(r"(?:\\[^\w]|\\t|[^\\.^$|?*+()\[\]{}])+", pattern := regex(pattern)):
        return None
    return re.sub(r"\\(.)", lambda found: "\t" if found[1] == "t" else found[1], pattern)


def literals(pattern: str) -> list[str] | None:
    """The texts that a pattern lists, as in `a|b`."""
    texts = [literal(each) for each in re.findall(r"(?s)(?:\\.|[^|\\])+", regex(pattern))]
    return [text for text in texts if text] if texts and all(texts) else None


def split(text: str, separator: str = ".") -> list[str]:
    """The parts of a tuple or a list, in which a backslash protects the separator."""
    parts = [""]
    for piece in re.findall(r"(?s)\\.|.", text):
        if piece == separator:
            parts.append("")
        else:
            parts[-1] += piece[1] if piece in (f"\\{separator}", "\\\\") else piece
    return parts


def date_format(pattern: str) -> str:
    """A `SimpleDateFormat` pattern for `strftime` and `strptime`."""

    def field(found: re.Match[str]) -> str:
        run = found[0]
        if run == "%":
            return "%%"
        if run.startswith("'"):
            return run[1:-1].replace("%", "%%") or "'"
        if (code := _DATE_FIELDS.get(run[:4]) or _DATE_FIELDS.get(run[0])) is None:
            raise Unsupported(f"Kutna has nothing for {run!r} in the date format {pattern!r}.")
        return code

    return re.sub(r"'[^']*'|([A-Za-z])\1*|%", field, pattern)

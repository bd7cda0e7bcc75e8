"""How a text file separates and quotes its cells."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from kutna.core.errors import KutnaError
from kutna.sources.layout import is_value, kind_of

# Runs of spaces and tabs, and no delimiter at all.
SPACES, NONE = " ", "none"
# In the order of preference: a comma or a space is the likeliest to be just part of a cell.
NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", SPACES: "spaces"}
_SPELLED = {
    "tab": "\t",
    r"\t": "\t",
    "semicolon": ";",
    "bar": "|",
    "pipe": "|",
    "comma": ",",
    "space": SPACES,
    "": NONE,
}
_LINES_SEEN = 200
_BARE_WORD = re.compile(r"[^ \t\r\n]+")
_WORD = re.compile(rf'"((?:[^"]|"")*+)"(?=\s|$)|({_BARE_WORD.pattern})')
# Stands in for no delimiter and for one of several characters, which parsers cannot take.
STAND_IN = "\x1f"

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    # Whether a backslash protects a delimiter or a quote.
    escape: bool = False

    def rows(self, text: str, strict: bool = False) -> Iterator[list[str]]:
        """With `strict`, a quote that does not close properly raises `csv.Error`."""
        if self.delimiter == SPACES:
            return map(self._words, io.StringIO(text, newline=""))
        return csv.reader(io.StringIO(self.prepared(text), newline=""), **self.form(strict))

    def fits(self, text: str) -> bool:
        """Whether every quote that opens a cell also closes it."""
        try:
            deque(self.rows(text, strict=True), maxlen=0)
        except csv.Error:
            return False
        return True

    def form(self, strict: bool) -> dict[str, Any]:
        """The settings of a reader from the csv module."""
        return {
            "delimiter": self._character,
            "quotechar": self.quote or None,
            "quoting": csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            "escapechar": "\\" if self.escape else None,
            "skipinitialspace": True,
            "strict": strict,
        }

    def prepared(self, text: str) -> str:
        """The text without what that reader would stumble on."""
        if self.delimiter not in (self._character, NONE):
            text = text.replace(self.delimiter, STAND_IN)
        edge = re.escape(self._character)
        if self.escape:
            # A backslash before anything else, as in a Windows path, is an ordinary character.
            text = re.sub(rf"\\([\\{edge}{self.quote}\n])|\\", lambda found: found[0] if found[1] else r"\\", text)
        if self.quote and f"{self.quote} " in text:
            # Padding after a quoted cell.
            quote = re.escape(self.quote)
            cell = rf"((?:^|{edge}) *{quote}(?:[^{quote}\n]|{quote}{quote})*+{quote}) +(?={edge}|\r?$)"
            text = re.sub(cell, r"\1", text, flags=re.MULTILINE)
        return text

    @property
    def _character(self) -> str:
        return self.delimiter if len(self.delimiter) == 1 else STAND_IN

    def _words(self, line: str) -> list[str]:
        # The mark of a comment stays with its first word, so that `# x y` has two.
        line = re.sub(r"^\s*#+ +(?=\S)", "#", line) if "#" in line else line
        if not self.quote or '"' not in line:
            return _BARE_WORD.findall(line)
        return [quoted.replace('""', '"') or bare for quoted, bare in _WORD.findall(line)]


def named_delimiter(delimiter: str) -> str:
    """The delimiter that a setting means, which may give it by name."""
    name = delimiter.lower().removesuffix("s") if delimiter.isalpha() else delimiter
    found = _SPELLED.get(name, delimiter)
    if set(found) & set('"\r\n'):
        raise KutnaError(f"The delimiter cannot be {delimiter!r}. Give a character such as ; or a name such as tab.")
    return found


def sniff(sample: str, delimiter: str | None = None, quote: str | None = None) -> Dialect:
    """The dialect that cuts the most lines into the same number of clean cells."""
    lines = [line for line in io.StringIO(sample, newline="") if line.strip()]
    lines = ([line for line in lines if not line.lstrip().startswith(("#", "//"))] or lines)[:_LINES_SEEN]
    text = "".join(lines)
    delimiters = [delimiter] if delimiter else [each for each in NAMES if each in text]
    dialects = [dialect for each in delimiters for dialect in _variants(each, text, quote)]
    if len(dialects) == 1 and delimiter:
        return dialects[0]
    scores = {dialect: _score(dialect, text, lines) for dialect in dialects}
    best = max(scores, key=scores.__getitem__, default=None)
    if best is not None and (delimiter or scores[best] > 0):
        return best
    return Dialect(NONE, '"' if quote is None else quote)


def _variants(delimiter: str, text: str, quote: str | None) -> Iterator[Dialect]:
    plain = Dialect(delimiter, '"' if quote is None else quote)
    yield plain
    if delimiter in (SPACES, NONE):
        return
    if "\\" + delimiter in text or '\\"' in text:
        yield replace(plain, escape=True)
    edge = re.escape(delimiter)
    if quote is None and '"' not in text and re.search(rf"(?m)(?:^|{edge}) ?'[^'\n=+@-][^'\n]*'(?:{edge}|\r?$)", text):
        yield replace(plain, quote="'")
    if quote is None and not plain.fits(text):
        yield replace(plain, quote="")


def _score(dialect: Dialect, text: str, lines: list[str]) -> float:
    rows = [row for row in dialect.rows(text) if row]
    if not rows:
        return 0
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width] * (width > 1), width))
    usual = [row for row in rows if len(row) == width]
    if width == 1 or _is_one_column(dialect.delimiter, rows, usual, lines):
        return 0
    cells = [cell.strip() for row in usual[:40] for cell in row[:50]]
    clean = sum(_cleanness(cell, dialect) for cell in cells) / len(cells)
    # Lines that one cell swallowed count a little against a dialect, since a stray quote does that.
    swallowed = (len(lines) - len(rows)) / len(lines)
    sparing = 0.9 if dialect.delimiter == SPACES else 0.98 if not dialect.quote else 1
    # A rare delimiter on every line is no accident, even if the lines are cut unevenly.
    even = max(len(usual), 0.6 * (len(rows) - widths[1]) * (dialect.delimiter != SPACES)) / len(rows)
    return even * clean * sparing * (1 - 0.01 * swallowed)


def _cleanness(cell: str, dialect: Dialect) -> float:
    """Less than 1 for a cell that seems to hold the true delimiter or quote."""
    if not cell or is_value(cell):
        return 1
    if cell[0] == '"' or (cell[-1] in '"\\' and not cell[:-1].isdigit()) or '\\"' in cell:
        return 0.3 if cell.count('"') != 2 or cell[0] == cell[-1] or "\\" in cell else 0.7
    if len(cell) > 1 and cell[0] == cell[-1] == "'":
        return 0.8
    if "\t" in cell or re.search(r"[;|]\S|\S[;|]$", cell):
        return 0.5
    if dialect.delimiter == SPACES:
        return 0.5 if "," in cell else 0.95
    return 0.6 if re.search(r"\d +-?\d+$|^\d+ +\d", cell) else 0.85 if re.search(r",\S", cell) else 1


def _is_one_column(delimiter: str, rows: list[list[str]], usual: list[list[str]], lines: list[str]) -> bool:
    """Whether the delimiter is only part of the values, as in `1,5`, `New York` or a sentence.

    `usual` holds the rows of the commonest width.
    """
    whole_values = sum(is_value(line.strip()) for line in lines[1:])
    first_differs = len(rows[0]) != len(usual[0]) or kind_of(lines[0].strip()) == "moment"
    if first_differs and whole_values >= max(1, 0.8 * (len(lines) - 1)):
        return True
    has_values = [any(is_value(cell.strip()) for cell in row[:50]) for row in usual[:40]]
    headed = not has_values[0] and 2 * sum(has_values) >= len(has_values)
    cut = sum(len(row) > 1 for row in rows)
    if delimiter == SPACES:
        cells = [cell for row in rows[:40] for cell in row[:50]]
        numeric = 2 * sum(map(is_value, cells)) >= len(cells)
        aligned = sum("  " in line.strip() for line in lines) > 0.7 * len(lines)
        even = len(usual) == len(rows) and (all(has_values) or min(len(rows), len(usual[0])) > 2)
        mostly_cut = 2 * sum(len(row) > 1 for row in rows[1:]) >= len(rows) - 1
        return not (mostly_cut and (numeric or aligned or even or (headed and 2 * len(usual) > len(rows))))
    in_sentences = 2 * sum(delimiter + " " in line for line in lines) > cut
    if len(rows[0]) > 1:
        return in_sentences and 2 * len(usual) < len(rows) and not headed
    if in_sentences:
        return not (headed or (len(usual[0]) > 2 and 2 * len(usual) > len(rows)))
    return not headed and 3 * cut < len(rows)

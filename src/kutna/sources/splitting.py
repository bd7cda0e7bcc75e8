"""Cutting text into cells: by Polars where it is regular, and by the csv module where it is not."""

import csv
import itertools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import polars as pl

from kutna.sources.aligned import aligned_rows
from kutna.sources.dialect import NONE, SPACES, STAND_IN, Dialect
from kutna.sources.grid import Grid, frame_of
from kutna.sources.limits import require_size

# Below this, the csv module is done before Polars has started.
SMALL_BYTES = 64_000
_ROWS_AT_ONCE = 50_000
_MOST_LINES_IN_A_CELL = 200
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Split:
    """Every cell of a text. `lengths` gives how many cells each row has, counting the empty ones."""

    grid: Grid
    lengths: Callable[[], pl.Series]


def split(content: bytes, sample: str, dialect: Dialect) -> Split:
    """`content` is UTF-8, and `sample` is its first lines."""
    quick = _by_polars(content, sample, dialect) if len(content) > SMALL_BYTES else None
    frame, lengths = quick or _by_python(content.decode(), dialect)
    may_span_lines = bool(dialect.quote) and dialect.quote.encode() in content

    @cache
    def breaks_before() -> pl.Series:
        within = occurrences(frame, "\n")
        return within.cum_sum() - within

    def line(index: int) -> int:
        return index + 1 + (breaks_before()[index] if index and may_span_lines else 0)

    return Split(Grid(frame, "line", line), lengths)


def polars_form(content: bytes, sample: str, dialect: Dialect) -> dict[str, Any] | None:
    """The settings for Polars' reader, or `None` if it would cut this text wrongly."""
    delimiter = STAND_IN if dialect.delimiter == NONE else dialect.delimiter
    quoted = bool(dialect.quote) and dialect.quote.encode() in content
    if delimiter == SPACES:
        irregular = quoted or any(mark in content for mark in (b"  ", b"\t", b"\n ", b"#")) or content[:1] == b" "
    else:
        irregular = quoted and f"{delimiter} {dialect.quote}".encode() in content
    if irregular or dialect.escape or len(delimiter.encode()) > 1 or re.search(r"\r[^\n]", sample):
        return None
    require_size(len(content) * sample.count("\n") // len(sample), sample.count(delimiter) // (sample.count("\n") + 1))
    if quoted and not _quotes_close_cells(content, delimiter, dialect.quote):
        return None
    quote = dialect.quote if quoted else None
    return {"has_header": False, "separator": delimiter, "quote_char": quote, "missing_columns": "insert"}


def _quotes_close_cells(content: bytes, delimiter: str, quote: str) -> bool:
    """Whether each quoted cell ends at its closing quote. Polars would drop the marks from `"a" and "b"`."""
    edge, mark = (f"\\x{{{ord(character):x}}}" for character in (delimiter, quote))
    cell = rf"(?:{mark}(?:[^{mark}]|{mark}{mark})*{mark}|[^{mark}{edge}\n][^{edge}\n]*)?"
    regular = pl.first().str.contains(rf"\A{cell}(?:(?:{edge}|\r?\n){cell})*\z").all()
    # Lines are checked in parallel. Only a cell that spans lines calls for the text as a whole.
    return bool(
        pl.scan_lines(content).select(regular).collect().item()
        or pl.DataFrame({"text": [content.decode()]}).select(regular).item()
    )


def line_lengths(content: bytes, delimiter: str) -> pl.Series:
    """How many cells each line has, if no quotes protect a delimiter."""
    lines = pl.first().str.strip_chars_end() if delimiter == SPACES else pl.first()
    lengths = lines.str.count_matches(delimiter, literal=True).cast(pl.Int64) + 1
    return pl.scan_lines(content).select(lengths).collect().to_series()


def _by_polars(content: bytes, sample: str, dialect: Dialect) -> tuple[pl.DataFrame, Callable[[], pl.Series]] | None:
    if (form := polars_form(content, sample, dialect)) is None:
        return None
    first_lengths = [len(row) for row in dialect.rows(sample)]
    width = max(first_lengths) + (dialect.delimiter == SPACES)
    require_size(0, width)
    try:
        frame = pl.read_csv(content, schema={str(position): pl.String for position in range(width)}, **form)
    except pl.exceptions.PolarsError:
        return None

    def lengths() -> pl.Series:
        by_line = line_lengths(content, form["separator"])
        if len(by_line) != frame.height:
            # Cells span lines. Polars would have refused a later row that is too long.
            return pl.Series(first_lengths[:-1]).extend_constant(width, frame.height).head(frame.height)
        return by_line - occurrences(frame, form["separator"]) if form["quote_char"] else by_line

    return frame, lengths


def _by_python(text: str, dialect: Dialect) -> tuple[pl.DataFrame, Callable[[], pl.Series]]:
    if dialect.delimiter == SPACES:
        words = list(dialect.rows(text))
        return _collected(aligned_rows([line.rstrip() for line in _LINE.findall(text)], words) or words)
    try:
        return _collected(dialect.rows(text, strict=True))
    except csv.Error:
        return _collected(_rows_despite_quotes(_LINE.findall(text), dialect))


def _collected(rows: Iterable[list[str]]) -> tuple[pl.DataFrame, Callable[[], pl.Series]]:
    rows, parts, lengths = iter(rows), [], list[int]()
    while some := list(itertools.islice(rows, _ROWS_AT_ONCE)):
        lengths += map(len, some)
        parts.append(frame_of([row or [""] for row in some]))
    require_size(len(lengths), max(lengths, default=0))
    return pl.concat(parts, how="diagonal") if parts else pl.DataFrame(), lambda: pl.Series(lengths)


def _rows_despite_quotes(lines: list[str], dialect: Dialect) -> Iterable[list[str]]:
    """A quote counts where it closes properly, and is an ordinary character elsewhere."""
    bare, start = replace(dialect, quote=""), 0
    while start < len(lines):
        row, used = next(bare.rows(lines[start]), []), 1
        if dialect.quote and dialect.quote in lines[start]:
            reader = csv.reader(
                map(dialect.prepared, lines[start : start + _MOST_LINES_IN_A_CELL]), **dialect.form(True)
            )
            try:
                row, used = next(reader), reader.line_num
            except csv.Error:
                row = [_unquoted(cell, dialect.quote) for cell in row]
        yield row
        start += used


def _unquoted(cell: str, quote: str) -> str:
    """The outer marks of `"say "hi" now"` enclose the cell, but those of `"a" and "b"` belong to its words."""
    if len(cell) < 2 or not cell[0] == cell[-1] == quote:
        return cell
    first, *others = cell[1:-1].split(quote)
    closes_early = others and others[0] and len(others) % 2 == 0 and first and first[-1] not in " (=:"
    return cell if closes_early else cell[1:-1]


def occurrences(frame: pl.DataFrame, text: str) -> pl.Series:
    """How often the text occurs within each row's cells."""
    return frame.select(pl.sum_horizontal(pl.all().str.count_matches(text, literal=True)).cast(pl.Int64)).to_series()

"""Delimited and aligned text."""

import csv
import itertools
import re
from dataclasses import replace
from functools import cache

import polars as pl

from kutna.core.errors import KutnaError
from kutna.core.words import count
from kutna.sources.cells import Cells, DecimalMark, Notes, Options, shortened, unique_names
from kutna.sources.decoding import decode, encoding_of
from kutna.sources.dialect import NAMES, NONE, SPACES, Dialect, sniff, spelled
from kutna.sources.formula_guard import unguard
from kutna.sources.grid import Found, Grid, find_table
from kutna.sources.limits import require_size

_SAMPLE_BYTES = 64_000
_ROWS_AT_ONCE = 50_000
_SEP_LINE = re.compile(rb'"?sep=(.)"?[;,\t]*(?=\r|\n)', re.IGNORECASE)
_USUAL_DECIMAL: dict[str, DecimalMark] = {",": ".", ";": ","}


def read_delimited(content: bytes, options: Options, notes: Notes) -> Cells:
    """`content` is UTF-8."""
    grid, dialect = split(content, options, notes)
    found = find_table(grid, options, notes)
    if dialect.delimiter != NONE:
        found = _evened(found, grid, content, dialect, options, notes)
    cells = found.cells(grid)
    frame = _unguarded(cells.frame) if b"'" in content else cells.frame
    return replace(cells, frame=frame, usual_decimal=_USUAL_DECIMAL.get(dialect.delimiter))


def as_utf8(content: bytes, options: Options, notes: Notes) -> bytes:
    """Text in the encoding that Polars reads, with a note of the one it had."""
    if options.encoding is None and content.isascii() and b"\0" not in content[:100]:
        return content
    found = encoding_of(content)
    # A saved process names last month's code page, and must not garble a file that has since become Unicode.
    is_unicode = found.startswith("utf") and not content.isascii()
    encoding = found if is_unicode and not (options.encoding or "").lower().startswith("u") else options.encoding
    text, encoding = decode(content, encoding or found)
    if encoding not in ("utf-8", "utf-8-sig", "ascii"):
        notes.manner.append(f"the encoding {encoding.upper()}")
    if not encoding.startswith("utf"):
        notes.guesses["encoding"] = encoding
    return text.encode()


def split(content: bytes, options: Options, notes: Notes) -> tuple[Grid, Dialect]:
    """Every cell of the text."""
    delimiter = None if options.delimiter is None else spelled(options.delimiter)
    if declared := _SEP_LINE.match(content):
        delimiter, content = delimiter or declared[1].decode(errors="replace"), content[declared.end() :]
    sample = _sample(content)
    dialect = sniff(sample, delimiter, options.quote)
    if delimiter not in (None, NONE, SPACES) and dialect.delimiter not in sample:
        other = sniff(sample).delimiter
        if other not in (NONE, SPACES):
            raise KutnaError(f"Its cells are split by {NAMES[other]}, not by {delimiter!r}. Give delimiter={other!r}.")
    frame = _quickly(content, sample, dialect) if len(content) > _SAMPLE_BYTES else None
    if frame is None:
        frame, dialect = _carefully(content.decode(), dialect, fixed_quote=options.quote is not None)
    notes.guesses["delimiter"] = dialect.delimiter
    if dialect.delimiter != NONE:
        notes.manner.append(f"{NAMES.get(dialect.delimiter, repr(dialect.delimiter))} between cells")

    @cache
    def breaks_before() -> pl.Series:
        within = frame.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
        return within.cum_sum() - within

    def line(index: int) -> int:
        return index + 1 + (breaks_before()[index] if index and b'"' in content else 0)

    return Grid(frame, "line", line), dialect


def _sample(content: bytes) -> str:
    """The first whole lines, past any long run of comments."""
    comments = re.match(rb"(?:#[^\r\n]*[\r\n]+)*", content)
    end = (comments.end() if comments else 0) + _SAMPLE_BYTES
    for _ in range(3):
        end = content.find(b"\n", end) + 1 or len(content)
    return content[: min(end, 200 * _SAMPLE_BYTES)].decode(errors="ignore")


def _quickly(content: bytes, sample: str, dialect: Dialect) -> pl.DataFrame | None:
    """The cells as Polars cuts them, or `None` if the text is not regular enough for it."""
    delimiter, quote = dialect.delimiter, dialect.quote
    if delimiter == SPACES and not re.search(r'(?m)^ |  |\t|"|^#', sample):
        if b"  " in content or b"\t" in content or b"\n " in content:
            return None
    elif delimiter == NONE:
        delimiter = "\x1f"
    elif delimiter == SPACES or len(delimiter.encode()) > 1 or dialect.escape:
        return None
    quoted = bool(quote) and quote.encode() in content
    if re.search(r"\r[^\n]", sample) or (quoted and f"{delimiter} {quote}".encode() in content):
        return None
    width = max(map(len, dialect.rows(sample))) + (delimiter == SPACES)
    require_size(len(content) * sample.count("\n") // len(sample), width)
    try:
        frame = pl.read_csv(
            content,
            has_header=False,
            separator=delimiter,
            quote_char=quote if quoted else None,
            schema={str(position): pl.String for position in range(width)},
            missing_columns="insert",
        )
    except pl.exceptions.PolarsError:
        return None
    return frame


def _carefully(text: str, dialect: Dialect, fixed_quote: bool) -> tuple[pl.DataFrame, Dialect]:
    if dialect.delimiter == SPACES:
        from kutna.sources.aligned import aligned_rows

        words = list(dialect.rows(text))
        return Grid.frame_of(aligned_rows(re.split(r"\r\n|\r|\n", text)[: len(words)], words) or words), dialect
    rows, parts = dialect.rows(text, strict=True), []
    try:
        while some := list(itertools.islice(rows, _ROWS_AT_ONCE)):
            parts.append(Grid.frame_of([row or [""] for row in some]))
    except csv.Error:
        return _despite_quotes(text, dialect, fixed_quote)
    require_size(sum(part.height for part in parts), max((part.width for part in parts), default=0))
    return pl.concat(parts, how="diagonal") if parts else pl.DataFrame(), dialect


def _despite_quotes(text: str, dialect: Dialect, fixed_quote: bool) -> tuple[pl.DataFrame, Dialect]:
    """Line by line: a quote counts where it closes properly, and is an ordinary character elsewhere."""
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)
    bare, rows, start = replace(dialect, quote=""), [], 0
    while start < len(lines):
        row, length = next(bare.rows(lines[start]), []), 1
        if dialect.quote in lines[start]:
            closing = (n for n in range(1, 200) if start + n < len(lines) and dialect.quote in lines[start + n])
            for span in (1, 1 + next(closing, 0)):
                try:
                    (row,), length = dialect.rows("".join(lines[start : start + span]), strict=True), span
                    break
                except (csv.Error, ValueError):
                    continue
        rows.append(row or [""])
        start += length
    return Grid.frame_of(rows), dialect


def _evened(found: Found, grid: Grid, content: bytes, dialect: Dialect, options: Options, notes: Notes) -> Found:
    """Deal with lines that have more or fewer cells than the others."""
    frame = found.frame
    if frame.is_empty():
        return found
    last = frame.to_series(frame.width - 1)
    unnamed = found.header is None or not grid.frame[found.header, found.columns[-1]]
    if not unnamed and not last.has_nulls():
        return found
    lengths = _lengths(grid, content, dialect)
    of_rows = lengths.gather(found.rows)
    usual = int(of_rows.mode().max())  # type: ignore[arg-type]
    width = usual if found.header is None else lengths[found.header]
    if found.header is not None and width + 1 == found.columns.stop and not last.has_nulls():
        # R names every column but that of its row names.
        frame.columns = unique_names(["", *frame.columns[:-1]])
        return found
    inside = max(0, width - found.columns.start)
    long = (
        frame[:, inside:].select(pl.any_horizontal(pl.all().str.contains(r"\S"))).to_series().fill_null(False)
        if inside < frame.width
        else None
    )
    if long is not None and long.any() and options.ragged != "keep":
        first = int(long.arg_true()[0])
        index = found.rows[first]
        fault = (
            f"{grid.name(index).capitalize()} has {count(of_rows[first], 'cell')} where "
            f"{'most have' if found.header is None else 'the header has'} {width}: "
            f"{shortened(grid.frame.row(index), 70)}."
        )
        if long.sum() > 1:
            fault += f" {count(int(long.sum()) - 1, 'more line is', 'more lines are')} too long."
        if options.ragged == "refuse":
            raise KutnaError(
                f"{fault} Put quotes around a cell that holds the delimiter, or give ragged=skip to leave such lines "
                "out, or ragged=keep to add columns. If each line is a basket of items, use read_baskets."
            )
        notes.say(f"{fault} Such lines are left out.")
        found = replace(found, frame=frame[:, :inside].filter(~long), rows=found.rows.filter(~long))
        of_rows = of_rows.filter(~long)
    short = found.rows.filter(of_rows < min(width, found.columns.stop))
    if len(short):
        notes.say(
            f"{count(len(short), 'line ends', 'lines end')} early, {'namely' if len(short) == 1 else 'first'} "
            f"{grid.name(short[0])}. The absent cells are missing."
        )
    return found


def _lengths(grid: Grid, content: bytes, dialect: Dialect) -> pl.Series:
    """How many cells each row has, counting empty ones."""
    frame, delimiter = grid.frame, dialect.delimiter
    filled = frame.select(
        pl.max_horizontal(
            pl.when(pl.col(name).is_not_null()).then(n + 1).otherwise(0) for n, name in enumerate(frame.columns)
        )
    ).to_series()
    if delimiter == SPACES:
        return filled
    lines = pl.read_lines(content).to_series()
    if len(lines) != frame.height or dialect.escape:
        return (
            pl.Series([len(row) for row in dialect.rows(content.decode())][: frame.height])
            .extend_constant(0, frame.height)
            .head(frame.height)
        )
    within = (
        frame.select(pl.sum_horizontal(pl.all().str.count_matches(delimiter, literal=True))).to_series()
        if b'"' in content or dialect.quote == "'"
        else 0
    )
    return (lines.str.count_matches(delimiter, literal=True) + 1 - within).cast(pl.Int64)


def _unguarded(frame: pl.DataFrame) -> pl.DataFrame:
    names = pl.DataFrame({"name": frame.columns}).select(unguard(pl.col("name"))).to_series()
    frame = frame.select(
        unguard(pl.nth(n)) if column.str.starts_with("'").any() else pl.nth(n) for n, column in enumerate(frame)
    )
    frame.columns = unique_names(names)
    return frame

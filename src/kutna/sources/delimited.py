"""Delimited and aligned text."""

import re
from dataclasses import replace
from functools import partial

import polars as pl

from kutna.core.errors import KutnaError
from kutna.core.words import count
from kutna.sources.cells import Cells, DecimalMark, Notes, Options, shortened, unique_names
from kutna.sources.dialect import NAMES, NONE, SPACES, Dialect, named_delimiter, sniff
from kutna.sources.formula_guard import unguard
from kutna.sources.grid import Found, find_table
from kutna.sources.large_text import LARGE_BYTES, with_the_rest
from kutna.sources.orange import read_orange
from kutna.sources.splitting import SMALL_BYTES, Split, split

_SEP_LINE = re.compile(rb'"?sep=([ -~\t])"?[;,\t]*(?=\r|\n)', re.IGNORECASE)
_LEADING_COMMENTS = re.compile(rb"(?:#[^\r\n]*+|\s++)*+")
_QUOTED_HASH = re.compile(rb'"((?:#++|//) *+([^"]+))"')
_LINE_END = re.compile(rb"\r\n?|\n|\Z")
_USUAL_DECIMAL: dict[str, DecimalMark] = {",": ".", ";": ","}
# Past this share of lines of other lengths, a file was never meant as a table.
_UNEVEN_SHARE = 0.4


def read_delimited(content: bytes, options: Options, notes: Notes) -> Cells:
    """`content` is UTF-8."""
    delimiter = None if options.delimiter is None else named_delimiter(options.delimiter)
    if declared := _SEP_LINE.match(content):
        delimiter, content = delimiter or declared[1].decode(), content[declared.end() :]
    sample = _sample(content)
    dialect = _dialect("".join(sample.splitlines(keepends=True)[options.skip :]), delimiter, options.quote, notes)
    cells = _quickly(content, sample, dialect, options, notes) if len(content) > LARGE_BYTES else None
    if cells is None:
        text = split(content, sample, dialect)
        if options.header is not False and (orange := read_orange(text.grid, dialect.delimiter, options, notes)):
            return orange
        cells = _evened(find_table(text.grid, options, notes), text, options, notes).cells(text.grid)
    cells = _with_quoted_hash(cells, content)
    frame = _unguarded(cells.frame) if b"'" in content else cells.frame
    return replace(cells, frame=frame, usual_decimal=_USUAL_DECIMAL.get(dialect.delimiter))


def _quickly(content: bytes, sample: str, dialect: Dialect, options: Options, notes: Notes) -> Cells | None:
    """The table of a large file that goes on as it starts."""
    start, trial = split(sample.encode(), sample, dialect), Notes()
    try:
        if options.footer or read_orange(start.grid, dialect.delimiter, options, trial):
            return None
        first = find_table(start.grid, replace(options, footer=0), trial)
    except KutnaError:
        # The header may lie further down.
        return None
    if (
        first.rows.is_empty()
        or start.lengths().slice(first.rows[0] if first.header is None else first.header).n_unique() > 1
    ):
        return None
    cells = with_the_rest(first, start.grid, content, sample, dialect, options)
    if cells is not None:
        notes.findings += trial.findings
        notes.manner += trial.manner
        notes.guesses |= trial.guesses
    return cells


def _sample(content: bytes) -> str:
    """The first whole lines, with at least three past any comments."""
    end = _LEADING_COMMENTS.match(content).end() + SMALL_BYTES  # type: ignore[union-attr]
    for _ in range(3):
        end = _LINE_END.search(content, min(end, len(content))).end()  # type: ignore[union-attr]
    return content[:end].decode()


def _dialect(sample: str, delimiter: str | None, quote: str | None, notes: Notes) -> Dialect:
    dialect = sniff(sample, delimiter, quote)
    if delimiter not in (None, NONE) and 2 * sum(len(row) > 1 for row in dialect.rows(sample)) < sample.count("\n"):
        # A saved process names last month's delimiter, which must not turn this month's file into one column.
        found = sniff(sample).delimiter
        if found not in (NONE, SPACES, delimiter) and delimiter != SPACES:
            raise KutnaError(f"Its cells are split by {NAMES[found]}, not by {delimiter!r}. Give delimiter={found!r}.")
    notes.guesses["delimiter"] = dialect.delimiter
    if dialect.delimiter != NONE:
        notes.manner.append(f"{NAMES.get(dialect.delimiter, repr(dialect.delimiter))} between cells")
    return dialect


def _evened(found: Found, text: Split, options: Options, notes: Notes) -> Found:
    """Deal with lines that have more or fewer cells than they should."""
    frame, grid = found.frame, text.grid
    names = () if found.header is None else grid.frame.row(found.header)[found.columns.start :]
    named = max((position + 1 for position, name in enumerate(names) if name), default=0)
    if frame.is_empty() or not (0 < named < frame.width or frame.to_series(-1).has_nulls()):
        return found
    every_length = text.lengths()
    lengths = every_length.gather(found.rows)
    width: int = lengths.mode().sort()[-1] if found.header is None else every_length[found.header]
    named = named or width - found.columns.start
    if found.header is not None and (lengths == width + 1).all() and _are_row_names(frame.to_series(0)):
        notes.say("The header has one name too few, so the first column is taken to hold row names, as R writes them.")
        frame.columns = unique_names(["", *frame.columns[:-1]])
        return found

    beyond = frame[:, named:].select(pl.any_horizontal(False, pl.all().str.contains(r"\S"))).to_series()
    long = (lengths > width) & beyond.fill_null(False)
    if long.any() and options.ragged != "keep":
        fault = _overlong(found, text, lengths, long, width, refuse=options.ragged == "refuse")
        notes.count("long", int(long.sum()), lambda lines: f"{fault}{_more_long(lines)} Such lines are left out.")
        found = replace(found, frame=frame[:, :named].filter(~long), rows=found.rows.filter(~long))
        lengths = lengths.filter(~long)
    if len(short := found.rows.filter(lengths < found.columns.start + named)):
        notes.count("short", len(short), partial(_too_short, grid.name(short[0])))
    return found


def _too_short(first: str, lines: int) -> str:
    which = f"{count(lines, 'line')} have too few cells, first" if lines > 1 else "Cells are absent in"
    return f"{which} {first}. The last columns are missing there."


def _more_long(lines: int) -> str:
    return f" {count(lines - 1, 'more line is', 'more lines are')} too long." * (lines > 1)


def _are_row_names(first: pl.Series) -> bool:
    numbers = first.cast(pl.Float64, strict=False)
    return len(first) > 1 and first.is_unique().all() and (not numbers.count() or (numbers.diff() == 1).all())


def _overlong(found: Found, text: Split, lengths: pl.Series, long: pl.Series, width: int, refuse: bool) -> str:
    """A sentence about the first line that has too many cells, raised as an error if such lines are to be refused."""
    rows = long.arg_true()
    index = found.rows[rows[0]]
    fault = (
        f"{text.grid.name(index).capitalize()} has {lengths[rows[0]]} cells where "
        f"{'most have' if found.header is None else 'the header has'} {width}: "
        f"{shortened(text.grid.frame.row(index), 70)}."
    )
    if not refuse:
        return fault
    if (lengths != width).sum() > _UNEVEN_SHARE * len(lengths) and lengths.n_unique() > 2:
        raise KutnaError(
            f"Its lines have from {lengths.min()!s} to {lengths.max()!s} cells, so it is not a table. If each line is "
            "a basket of items, use read_baskets or --read-as baskets. To fill the short lines with missing values, "
            "give ragged=keep."
        )
    raise KutnaError(
        f"{fault}{_more_long(len(rows))} Put quotes around a cell that holds the delimiter, or give ragged=skip "
        "to leave such lines out, or ragged=keep to add columns."
    )


def _with_quoted_hash(cells: Cells, content: bytes) -> Cells:
    """In quotes, a hash is part of the first name rather than the mark of a comment."""
    first, *others = cells.frame.columns
    hashed = _QUOTED_HASH.match(content)
    if not hashed or hashed[2].decode() != first:
        return cells
    name = unique_names([*others, hashed[1].decode()])[-1]
    reals = {name if old == first else old: mark for old, mark in cells.reals.items()}
    return replace(cells, frame=cells.frame.rename({first: name}), reals=reals)


def _unguarded(frame: pl.DataFrame) -> pl.DataFrame:
    names = pl.DataFrame({"name": frame.columns}).select(unguard(pl.col("name"))).to_series()
    guarded = [
        position
        for position, column in enumerate(frame)
        if column.dtype == pl.String and column.str.starts_with("'").any()
    ]
    frame = frame.with_columns(unguard(pl.nth(position)) for position in guarded)
    frame.columns = unique_names(names)
    return frame

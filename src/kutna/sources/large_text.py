"""A short cut for large delimited files: columns that start as plain reals are never held as text.

The first lines are read in the ordinary way. Anything in the rest that they did not show makes the short cut give up.
"""

import itertools
import math
import re

import polars as pl

from kutna.core.columns import loose_match
from kutna.sources.cells import Cells, Options
from kutna.sources.dialect import Dialect
from kutna.sources.footer import is_total
from kutna.sources.grid import Found, Grid
from kutna.sources.layout import rows_of
from kutna.sources.numerals import plain_numbers
from kutna.sources.splitting import line_lengths, occurrences, polars_form

LARGE_BYTES = 2**21


def with_the_rest(
    first: Found, grid: Grid, content: bytes, sample: str, dialect: Dialect, options: Options
) -> Cells | None:
    """The whole table, given the one that was found in the `grid` of the `sample`."""
    form = polars_form(content, sample, dialect)
    rows, lines = first.rows, sample.count("\n")
    if form is None or not rows[0] + len(rows) == grid.frame.height == lines:
        return None
    mark, reals = _reals(first.frame, options)
    if not reals or _has_stray_rows(first.frame, reals) or (mark == "," and _has_grouped_numbers(content, dialect)):
        return None
    names, real = dict(zip(map(str, first.columns), first.frame.columns, strict=True)), set(reals)
    schema = {position: pl.Float64 if names.get(position) in real else pl.String for position in grid.frame.columns}
    try:
        whole = pl.read_csv(content, skip_lines=rows[0], schema=schema, decimal_comma=mark == ",", **form)
    except pl.exceptions.PolarsError:
        return None
    # A few empty lines at the end are usual.
    whole = whole.head(whole.height - sum(1 for _ in itertools.takewhile(_is_empty, reversed(whole.tail(5).rows()))))
    frame = whole[:, first.columns.start : first.columns.stop]
    frame.columns = first.frame.columns

    outside = any(whole[position].count() for position in whole.columns if position not in names)
    last = rows_of(frame.tail(1).cast(pl.String), 0, 1)[0]
    if (
        outside
        or is_total(last)
        or _has_stray_rows(frame, reals)
        or any(math.isnan(frame[name].sum()) for name in reals)
    ):
        return None
    if frame.to_series(-1).has_nulls():
        lengths = line_lengths(content, dialect.delimiter).slice(rows[0], frame.height)
        if (lengths < first.columns.stop).any():
            return None

    def origin(row: int) -> str:
        above = frame.head(row).select(pl.col(pl.String))
        breaks = occurrences(above, "\n").sum() if above.width else 0
        return f"line {rows[0] + row + 1 + breaks}"

    return Cells(frame, origin=origin, reals=dict.fromkeys(reals, mark))


def _reals(frame: pl.DataFrame, options: Options) -> tuple[str, list[str]]:
    """The decimal mark, and the columns that show it beyond doubt."""
    names = frame.columns
    spoken_for = {loose_match(name, names) for name in (*options.mentioned, *options.unparsed)}
    by_mark: dict[str, list[str]] = {".": [], ",": []}
    for column in frame:
        parsed = plain_numbers(column) if column.count() and column.name not in spoken_for else None
        if parsed and parsed.habit and not parsed.ambiguous:
            by_mark[str(parsed.habit)].append(column.name)
    return max(by_mark.items(), key=lambda item: len(item[1]))


def _is_empty(row: tuple[object, ...]) -> bool:
    return row.count(None) == len(row)


def _has_stray_rows(frame: pl.DataFrame, reals: list[str]) -> bool:
    """A row with no number at all may be empty, a comment or a note."""
    if not all(frame[name].has_nulls() for name in reals):
        return False
    return bool(frame[reals].select(pl.all_horizontal(pl.all().is_null()).any()).item())


def _has_grouped_numbers(content: bytes, dialect: Dialect) -> bool:
    """Polars would read 1.234 as a fraction even among decimal commas."""
    edge = f'[{re.escape(dialect.delimiter)}"\\s]'
    grouped = pl.first().str.contains(rf"\.[0-9]{{3}}(?:{edge}|$)").any()
    return b"." in content and bool(pl.scan_lines(content).select(grouped).collect().item())

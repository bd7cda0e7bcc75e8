"""What the rows of a grid look like: which cells hold values, and which rows are too thin to be part of the table."""

import re
import statistics
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import polars as pl

from kutna.sources.dates import MOMENT, TIME
from kutna.sources.numerals import NUMBER
from kutna.sources.spellings import SPREADSHEET_ERRORS, USUAL_MISSING

CellKind = Literal["blank", "number", "moment", "word"]
# A line drawn with characters, or the fence around a block of code.
RULE = r"[-=_*+~:| ]*[-=_*~]{3}[-=_*+~:| ]*|:-+:?|-+:|```\w*"
# Rows are judged by this many of their first cells.
_COLUMNS_SEEN = 100
_RULE = re.compile(RULE)


@lru_cache(maxsize=20_000)
def kind_of(cell: str) -> CellKind:
    if cell in USUAL_MISSING:
        return "blank"
    if len(cell) > 50:
        return "word"
    if NUMBER.fullmatch(unicodedata.normalize("NFKC", cell)) or cell.lstrip("+-").lower() in ("inf", "infinity"):
        return "number"
    return "moment" if MOMENT.match(cell) or TIME.match(cell) else "word"


def is_rule(cell: str) -> bool:
    # The first test keeps the pattern from backtracking along a long cell.
    return (cell.startswith("```") or not cell.strip("-=_*+~:| ")) and bool(_RULE.fullmatch(cell))


def is_value(cell: str) -> bool:
    return kind_of(cell) in ("number", "moment")


@dataclass(frozen=True)
class Row:
    """One row of a grid, with "" for an empty cell."""

    index: int
    cells: tuple[str, ...]

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @cached_property
    def extent(self) -> int:
        return max((position + 1 for position, cell in enumerate(self.cells) if cell), default=0)

    @cached_property
    def is_empty(self) -> bool:
        """Whether it holds nothing, or only a drawn line."""
        return all(map(is_rule, self.filled))

    @property
    def is_comment(self) -> bool:
        first = self.cells[0]
        return first.startswith(("#", "//")) and first not in SPREADSHEET_ERRORS

    @property
    def is_detail(self) -> bool:
        """Whether it is like `Exported:, 1 May`."""
        return 0 < len(self.filled) <= 2 and self.filled[0].endswith(":") and not self.filled[-1].endswith(":")


def rows_of(grid: pl.DataFrame, start: int, length: int) -> list[Row]:
    part = grid.slice(start, length)[:, :_COLUMNS_SEEN]
    return [Row(start + n, tuple((cell or "").strip() for cell in cells)) for n, cells in enumerate(part.iter_rows())]


@dataclass(frozen=True)
class Layout:
    """What the table's usual row is like: how many cells it fills, and which columns hold numbers or dates."""

    usual: int
    extent: int
    value_columns: tuple[int, ...]

    @classmethod
    def of(cls, rows: list[Row]) -> "Layout":
        content = [row for row in rows if not row.is_empty]
        content = [row for row in content if not row.is_comment] or content
        several = [row for row in content if len(row.filled) > 1]
        # One column with a stray note beside it is still one column.
        if len(several) == 1 and several[0] is not content[0] and len(content) > 5:
            several = []
        usual = statistics.median_high(len(row.filled) for row in several) if several else 1
        solid = [row for row in several or content if 2 * len(row.filled) >= usual and not row.is_detail] or content
        # The first of them may be the header, so it has a say only when it is alone.
        columns = [list(map(kind_of, cells)) for cells in zip(*(row.cells for row in solid[1:] or solid), strict=True)]
        values = [kinds.count("number") + kinds.count("moment") for kinds in columns]
        value_columns = tuple(n for n, kinds in enumerate(columns) if values[n] >= max(1, kinds.count("word")))
        return cls(usual, statistics.median_high(row.extent for row in solid), value_columns)

    def values_in(self, row: Row) -> list[str]:
        return [row.cells[column] for column in self.value_columns if is_value(row.cells[column])]

    def words_in(self, row: Row) -> list[str]:
        """The words that stand where numbers or dates belong."""
        return [row.cells[column] for column in self.value_columns if kind_of(row.cells[column]) == "word"]

    def is_thin(self, row: Row) -> bool:
        return row.is_empty or row.is_detail or 2 * len(row.filled) <= self.usual

    def is_heading(self, row: Row) -> bool:
        """Whether it has words, and no values, above the numbers and dates."""
        return not self.is_thin(row) and bool(self.words_in(row)) and not self.values_in(row)

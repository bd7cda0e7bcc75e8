"""What the analyses share: the rows to work on, the kinds of column, and the form of what they hand back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

import kutna as kt
from kutna.core.columns import CATEGORICAL, NUMERIC
from kutna.core.model import Model
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.report.sections import Section
from kutna.rules.forms import guessed_pair

# The sample that the default time pays for.
_ROWS, _CELLS, _FEWEST_ROWS = 50_000, 4_000_000, 1000
# A column of numbers with no more values than `_MOST_STEPS` is a scale, and not a measurement.
_MOST_STEPS, _MOST_CATEGORIES = 12, 100
_MOST_GAPS = 0.3
_MOST_IDLE_COLUMNS = 50


@dataclass(frozen=True)
class Part:
    """What one analysis found.

    `headlines` go in the answer, and so does `nothing`, which completes "There are no ..." for the reason `why`.
    `figures` are headline numbers by caption. A part that `leads` is told first, and the first `frame` is the
    result's.
    """

    headlines: Sequence[str] = ()
    nothing: str | None = None
    why: str = ""
    section: Section | None = None
    ends: Sequence[Result] = ()
    metrics: Mapping[str, Any] = field(default_factory=dict)
    figures: Mapping[str, str] = field(default_factory=dict)
    frame: pl.DataFrame | None = None
    clustering: Model | None = None
    leads: bool = False


@dataclass
class Survey:
    """`sample` is `table`, or some of its rows. `effort` is the time allowed, as a multiple of the default.

    `measurements` are numbers with many values, and `categories` have few, whatever their type. `values` counts
    them. In a list of orders and their items, `pair` names those two columns.
    """

    table: Table
    sample: Table
    effort: float
    seed: int
    measurements: list[str]
    categories: list[str]
    values: dict[str, int]
    pair: tuple[str, str] | None
    # Noted by the analyses: the columns with a link that matters, strongest first, and those that repeat another.
    linked: list[str] = field(default_factory=list)
    twins: list[str] = field(default_factory=list)
    follows_time: bool = False
    marked: Table | None = None
    used_sample: bool = False

    @classmethod
    def of(cls, table: Table, effort: float, seed: int) -> Survey:
        pair = guessed_pair(table)
        pair = pair if pair and table.roles[pair[0]] != "meta" else None
        rows = max(_FEWEST_ROWS, int(effort * min(_ROWS, _CELLS / len(table.columns))))
        sample = table if len(table) <= rows else kt.sample(table, rows, seed=seed).named("sample")
        names = [name for name in table.pick(None, (*NUMERIC, *CATEGORICAL)) if not pair or name != pair[0]]
        distinct = {name: sample[name].drop_nulls().n_unique() for name in names}
        steps = min(_MOST_STEPS, max(2, len(sample) // 4))
        measurements = [name for name in names if table.columns[name].type in NUMERIC and distinct[name] > steps]
        others = set(names) - set(measurements)
        categories = [name for name in names if name in others and 1 < distinct[name] <= _MOST_CATEGORIES]
        return cls(table, sample, effort, seed, measurements, categories, distinct, pair)

    def sampled(self, table: Table, most: int, name: str) -> Table:
        """At most `most` of the rows at the default effort."""
        rows = max(_FEWEST_ROWS, int(most * self.effort))
        return table if len(table) <= rows else kt.sample(table, rows, seed=self.seed).named(name)

    def sample_note(self, used: Table, noun: str = "rows") -> list[str]:
        if len(used) == len(self.table):
            return []
        self.used_sample = True
        return [f"This rests on a random sample of {len(used):,} of the {len(self.table):,} {noun}."]

    def distinct(self, names: Sequence[str]) -> list[str]:
        """These columns less the twins, with those that are linked to another first."""
        wanted = set(names) - set(self.twins)
        return [name for name in dict.fromkeys([*self.linked, *names]) if name in wanted]

    def has_few_gaps(self, name: str) -> bool:
        return self.sample[name].null_count() <= _MOST_GAPS * len(self.sample)

    def in_order(self, names: Sequence[str]) -> list[str]:
        """As the table has them."""
        wanted = set(names)
        return [name for name in self.table.columns if name in wanted]


def narrowed(table: Table, names: list[str], name: str) -> Table:
    """Less the other columns, if they are so many that they would slow every further step."""
    return kt.select(table, names).named(name) if len(table.columns) > len(names) + _MOST_IDLE_COLUMNS else table

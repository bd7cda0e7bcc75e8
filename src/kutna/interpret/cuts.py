"""A column cut into a few bins that a person can name, and conditions on those bins."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from kutna.charts.theme import MISSING, OTHER
from kutna.core.arrays import Floats, Ints, Mask
from kutna.core.columns import CATEGORICAL, TEMPORAL, levels_of
from kutna.core.features import Feature, as_floats, codes
from kutna.core.table import Table
from kutna.core.words import listed
from kutna.interpret.edges import round_day, round_edges, round_hour, round_number
from kutna.prepare.formula.syntax import quoted_name, quoted_text

_RANGES = 8
# A number with no more values than this is cut between them, and its bins are named after them.
_FEW_VALUES = 12
_MOST_LEVELS = 60
_ROUNDERS = {"date": round_day, "date_time": round_day, "time": round_hour}

# The bins from a start up to a stop, and whether the condition is that a known value is not among them.
Span = tuple[int, int, bool]


@dataclass(frozen=True, eq=False)
class Cut:
    """Its `bins` are numbered from 0. The code after the last is that of a gap."""

    column: str

    @property
    def bins(self) -> int:
        raise NotImplementedError

    def codes(self, table: Table) -> Ints:
        raise NotImplementedError

    def spans(self) -> Iterator[Span]:
        """The conditions worth trying on known values."""
        raise NotImplementedError

    def name(self, code: int) -> str:
        raise NotImplementedError

    def clause(self, span: Span) -> str:
        raise NotImplementedError

    def formula(self, span: Span) -> str | None:
        return None

    @property
    def names(self) -> list[str]:
        return [*map(self.name, range(self.bins)), MISSING]


@dataclass(frozen=True)
class Condition:
    cut: Cut
    span: Span

    @property
    def members(self) -> Mask:
        """Whether each code meets it."""
        (start, stop, negated), every = self.span, np.arange(self.cut.bins + 1)
        within = (every >= start) & (every < stop)
        return np.asarray(~within & (every < self.cut.bins) if negated else within)

    def holds(self, table: Table) -> Mask:
        return np.asarray(self.members[self.cut.codes(table)])

    @property
    def formula(self) -> str | None:
        """As `filter` takes it, where it can."""
        return f"{quoted_name(self.cut.column)} IS NULL" if self._is_gap else self.cut.formula(self.span)

    def __str__(self) -> str:
        return f"{self.cut.column} is missing" if self._is_gap else self.cut.clause(self.span)

    @property
    def _is_gap(self) -> bool:
        return self.span[0] == self.cut.bins


@dataclass(frozen=True, eq=False)
class Levels(Cut):
    """Categories. If it has `others`, one more bin holds all the rare ones."""

    levels: tuple[str, ...]
    others: bool
    ordered: bool

    @classmethod
    def of(cls, values: pl.Series, fewest: int) -> Levels:
        if isinstance(values.dtype, pl.Enum) and len(levels := levels_of(values)) <= _MOST_LEVELS:
            return cls(values.name, tuple(levels), False, True)
        tally = values.alias("value").drop_nulls().value_counts()
        common = tally["value"]
        # A lone rare category keeps its name.
        if len(tally) > _MOST_LEVELS or (tally["count"].to_numpy() < fewest).sum() > 1:
            ranked = tally.filter(pl.col("count") >= fewest).sort("count", "value", descending=[True, False])
            common = ranked["value"][:_MOST_LEVELS]
        return cls(values.name, tuple(levels_of(common)), len(common) < len(tally), False)

    @property
    def bins(self) -> int:
        return len(self.levels) + self.others

    def codes(self, table: Table) -> Ints:
        values = table[self.column]
        found = np.nan_to_num(codes(values, self.levels).to_numpy(), nan=len(self.levels)).astype(np.uint8)
        return np.where(values.is_null().to_numpy(), np.uint8(self.bins), found)

    def spans(self) -> Iterator[Span]:
        each = range(len(self.levels))
        yield from ((code, code + 1, False) for code in each)
        if self.ordered:
            yield from (span for code in each[2:-1] for span in ((0, code, False), (code, self.bins, False)))
        if self.bins > 2:
            yield from ((code, code + 1, True) for code in each)

    def name(self, code: int) -> str:
        return self.levels[code] if code < len(self.levels) else OTHER

    def clause(self, span: Span) -> str:
        start, stop, negated = span
        if stop - start > 3:
            return f"{self.column} is from {self.levels[start]} to {self.levels[stop - 1]}"
        return f"{self.column} is {'not ' * negated}{listed(self.levels[start:stop], last='or')}"

    def formula(self, span: Span) -> str:
        start, stop, negated = span
        levels = ", ".join(map(quoted_text, self.levels[start:stop]))
        return f"CAST({quoted_name(self.column)} AS TEXT) {'NOT ' * negated}IN ({levels})"


@dataclass(frozen=True, eq=False)
class Ranges(Cut):
    """A range begins at each of `edges`. `values` holds all the column's values, if it has few."""

    feature: Feature
    edges: Floats
    least: float
    most: float
    values: Floats | None

    @classmethod
    def of(cls, table: Table, name: str, fewest: int) -> Ranges:
        feature = Feature(name, table.columns[name].type)
        known = _to_seconds(as_floats(table[name]), feature)
        known = np.sort(known[np.isfinite(known)])
        firsts = np.flatnonzero(known[1:] != known[:-1]) + 1
        if not len(firsts):
            only = known[0] if len(known) else 0
            return cls(name, feature, np.empty(0), only, only, None)
        if len(firsts) >= _FEW_VALUES:
            edges = round_edges(known, _RANGES, fewest, _ROUNDERS.get(feature.type, round_number))
            if feature.type in ("integer", "date"):
                # Right after a value that has the first range to itself, rather than at a round number.
                edges[: known.searchsorted(edges[:1]).tolist() == firsts[:1].tolist()] = known[0] + 1
                edges = np.ceil(edges)
            return cls(name, feature, _to_seconds(edges, feature), known[0], known[-1], None)
        starts = [0]
        for first in firsts.tolist():
            if min(first - starts[-1], len(known) - first) >= fewest:
                starts.append(first)
        return cls(name, feature, known[starts[1:]], known[0], known[-1], known[[0, *firsts]])

    @property
    def bins(self) -> int:
        return len(self.edges) + 1

    def codes(self, table: Table) -> Ints:
        values = _to_seconds(as_floats(table[self.column]), self.feature)
        found = (values >= self.edges[:, None]).sum(axis=0, dtype=np.uint8)
        return np.where(np.isnan(values), np.uint8(self.bins), found)

    def spans(self) -> Iterator[Span]:
        return (
            (start, stop, False) for start, stop in combinations(range(self.bins + 1), 2) if stop - start < self.bins
        )

    def name(self, code: int) -> str:
        first, last = self._ends(code, code + 1)
        dated = self.feature.type in TEMPORAL
        if first == last or self.bins == 1:
            return first if first == last else "(known)"
        if code == 0:
            return f"{'before' if dated else 'under'} {self._spell(self.edges[0])}"
        if code == self.bins - 1 or dated:
            return f"from {first}" if dated else f"{first}+"
        return f"{first} to {last}" if "-" in first else f"{first}–{last}"

    def clause(self, span: Span) -> str:
        start, stop, _ = span
        first, last = self._ends(start, stop)
        under, more = ("before", "later") if self.feature.type in TEMPORAL else ("under", "more")
        if first == last:
            return f"{self.column} is {first}"
        if start == 0:
            return f"{self.column} is {under} {self._spell(self.edges[stop - 1])}"
        if stop == self.bins:
            return f"{self.column} is {first} or {more}"
        return f"{self.column} is from {first} to {'' if self._is_counted else f'just {under} '}{last}"

    def formula(self, span: Span) -> str:
        start, stop, _ = span
        bounds = [(">=", start - 1)] * (start > 0) + [("<", stop - 1)] * (stop < self.bins)
        return " AND ".join(f"{quoted_name(self.column)} {sign} {self._literal(self.edges[at])}" for sign, at in bounds)

    @property
    def _is_counted(self) -> bool:
        """Whether a range has a last value."""
        return self.values is not None or self.feature.type in ("integer", "date")

    def _ends(self, start: int, stop: int) -> tuple[str, str]:
        first = self.edges[start - 1] if start else self.least
        if stop == self.bins:
            return self._spell(first), self._spell(self.most)
        end = self.edges[stop - 1]
        last = end - self._is_counted if self.values is None else self.values[self.values < end][-1]
        return self._spell(first), self._spell(last)

    def _spell(self, value: float) -> str:
        text = f"{value:,.0f}" if 1e15 <= abs(value) < 1e20 else self.feature.spell(float(value), digits=12)
        return text.removesuffix(" 00:00:00").removesuffix(":00") if self.feature.type in TEMPORAL else text

    def _literal(self, value: float) -> str:
        kind = {"date": "DATE", "time": "TIME", "date_time": "TIMESTAMP"}.get(self.feature.type)
        return f"{kind} '{self.feature.spell(float(value))}'" if kind else repr(float(value)).removesuffix(".0")


def cut_column(table: Table, name: str) -> Cut:
    """No bin but that of the gaps has so few rows that its outcome says nothing."""
    fewest = max(5, round(len(table) ** 0.5 / 3))
    return Levels.of(table[name], fewest) if table.columns[name].type in CATEGORICAL else Ranges.of(table, name, fewest)


def _to_seconds(values: Floats, feature: Feature) -> Floats:
    """Moments cut down to whole seconds, as they are written. Other values stay as they are."""
    seconds = {"date_time": 86_400, "time": 3_600}.get(feature.type)
    return np.floor(np.round(values * seconds, 5)) / seconds if seconds else values

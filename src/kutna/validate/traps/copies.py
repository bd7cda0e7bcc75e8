"""Columns that restate the label, and so are probably filled in after it."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from kutna.core.arrays import Floats, Ints
from kutna.core.columns import NUMERIC, levels_of
from kutna.core.features import as_floats, codes
from kutna.core.table import ROW, Table, col
from kutna.core.words import percent
from kutna.validate.traps import matches
from kutna.validate.traps.evidence import Search, Trap, correlation, is_category, numbered
from kutna.validate.traps.matches import Match

_SCREENED_ROWS, _ROWS_A_CLASS = 1000, 50
_WORTH_CONFIRMING = 0.65
_MOST_VALUES, _MOST_BANDS, _MOST_CLASSES = 50, 20, 1000
_FEWEST_ROWS = 12
_ROWS_IN_TIME = 20_000
# Beyond the number of columns tried, a match must be this unlikely by chance, as a log.
_LEAST_SURPRISE = 7
_EVIDENCE = {
    "renamed": "{column} matches {label} value for value, in {share} of its rows.",
    "finer": "Each value of {column} goes with one value of {label}, in {share} of its rows.",
    "coarser": "{column} is {label} with some of its values merged, in {share} of its rows.",
    "filled": "{column} is filled in only where {label} is {value}{nearly}.",
    "gaps": "Whether {column} is filled in gives away {label}, in {share} of the rows.",
    "usual": "Whether {column} has its usual value gives away {label}, in {share} of its rows.",
    "cut": "{label} is {column} cut into bands, in {share} of its rows.",
    "bands": "{column} is {label} cut into bands, in {share} of its rows.",
    "rises": "{column} rises with {label} almost exactly, as a copy in other units would.",
    "falls": "{column} falls as {label} rises, almost exactly, as a reversed copy would.",
}


class _Label:
    """The label of some rows, as `numbers`, and as `classes` unless it has too many values."""

    def __init__(self, values: pl.Series) -> None:
        self.is_number, self.levels, self.ordered = not is_category(values), [], True
        self.classes: Ints | None
        if self.is_number:
            self.numbers = numbered(values)
            self.classes = _few(self.numbers, _MOST_BANDS)
            return
        self.levels = levels_of(values)
        self.numbers = as_floats(codes(values, self.levels))
        self.classes = self.numbers.astype(np.intp) if len(self.levels) <= _MOST_CLASSES else None
        self.ordered = values.dtype == pl.Enum or not pl.Series(self.levels).cast(float, strict=False).has_nulls()


def find_copies(search: Search, names: list[str], group: str | None, order: str | None) -> list[Trap]:
    if search.label is None or not names:
        return []
    rows = _independent_rows(search, search.label, group)
    if len(rows) < _FEWEST_ROWS or rows[search.label].n_unique() < 2:
        return []
    sample = rows.take(search.with_rare_classes(rows[search.label], _SCREENED_ROWS, _ROWS_A_CLASS))
    label = _Label(sample[search.label])
    screened = {name: list(_matches(sample[name], label)) for name in names}
    suspects = [name for name in names if any(map(_may_hold, screened[name]))]
    if suspects and len(sample) < len(rows):
        label = _Label(rows[search.label])

    traps, least = [], _LEAST_SURPRISE + math.log(len(names))
    for name in suspects:
        for match in _matches(rows[name], label) if len(sample) < len(rows) else screened[name]:
            if not match.holds or match.surprise < least:
                continue
            if not (match.doubtful and _has_peers(name, match, screened)) and not _is_past(search, name, group, order):
                traps.append(Trap("copy", name, _evidence(match, rows[name], rows[search.label])))
            break
    rest = [name for name in names if name not in {trap.column for trap in traps}]
    return traps + (_parts(sample, search.label, rest) if label.is_number else [])


def _may_hold(match: Match) -> bool:
    """Whether a match in the sample is worth a pass over all the rows."""
    return match.holds or (match.closeness >= max(_WORTH_CONFIRMING, match.of_peers) and match.share > 0.85)


def _independent_rows(search: Search, label: str, group: str | None) -> Table:
    """The labelled rows. Where a group's rows share their label, they are one piece of evidence, so one is taken."""
    rows, values = search.table, search.table[label]
    known = values.is_finite() if values.dtype.is_float() else values.is_not_null()
    rows = rows if known.all(ignore_nulls=False) else rows.where(known)
    if group is None:
        return rows
    some = search.sorted_by(group).frame[[group, label]].drop_nulls()
    is_shared = some.n_unique() == some[group].n_unique() >= 2 * _FEWEST_ROWS
    return rows.where(rows[group].is_first_distinct()) if is_shared else rows


def _few(numbers: Floats, most: int) -> Ints | None:
    """The values numbered from 0, unless there are too many."""
    if len(set(numbers[: 2 * most].tolist())) > most or len(distinct := np.unique(numbers)) > most:
        return None
    return np.searchsorted(distinct, numbers)


def _matches(column: pl.Series, label: _Label) -> Iterator[Match]:
    """Each way in which the column might restate the label, the plainest first."""
    if column.dtype.is_nested():
        return
    numbers = numbered(column)
    known = ~np.isnan(numbers)
    if known.sum() >= _FEWEST_ROWS and np.ptp(numbers[known]) and np.ptp(label.numbers[known]):
        classes = None if label.classes is None else label.classes[known]
        yield from _value_matches(numbers[known], is_category(column), label, label.numbers[known], classes)
    if known.any() and not known.all():
        if label.classes is not None:
            if not label.is_number:
                yield matches.filled_for_one(known, label.classes)
            yield _as("gaps", matches.renamed(matches.cross_counts(known.astype(np.intp), label.classes)))
        if label.is_number:
            yield _as("gaps", matches.cut(label.numbers, known.astype(np.intp), through_the_thick=True))


def _value_matches(numbers: Floats, named: bool, label: _Label, truth: Floats, classes: Ints | None) -> Iterator[Match]:
    values = _few(numbers, max(_MOST_VALUES, 2 * len(label.levels)))
    rises = False
    if label.is_number and not named:
        yield (rescaled := matches.rescaled(numbers, truth))
        rises = rescaled.closeness > 0.9
    if values is not None and classes is not None:
        counts = matches.cross_counts(values, classes)
        yield matches.renamed(counts)
        if len(counts) < counts.shape[1]:
            yield matches.coarser(counts, label.ordered)
        elif named or len(counts) <= _MOST_BANDS:
            yield matches.finer(counts)
    if label.is_number and values is not None and (rises or values.max() < _MOST_BANDS):
        yield _as("bands", matches.cut(truth, values, through_the_thick=True))
    if not named and classes is not None and classes.max() < _MOST_BANDS and (values is None or values.max() > 1):
        yield matches.cut(numbers, classes)
        # An amount that is 0, or -1, for all of one class.
        if classes.max() == 1 and (unusual := numbers != numbers.min()).mean() < 0.98:
            yield _as("usual", matches.renamed(matches.cross_counts(unusual.astype(np.intp), classes)))


def _as(how: str, match: Match) -> Match:
    return replace(match, how=how)


def _has_peers(name: str, match: Match, screened: dict[str, list[Match]]) -> bool:
    """Whether it is just the best of several such columns, like one vote among those that tell a member's party."""
    peers = (
        any(each.how == match.how and each.closeness >= match.of_peers and not each.holds for each in theirs)
        for other, theirs in screened.items()
        if other != name
    )
    return sum(peers) >= (1 if match.how == "cut" else 2)


def _is_past(search: Search, name: str, group: str | None, order: str | None) -> bool:
    """Whether the column stays behind when the label moves, as yesterday's price does. A copy moves with it."""
    if order is None or search.label is None:
        return False
    keys = [col(key) for key in (group, order, ROW) if key]
    rows = search.table.keep([*filter(None, [group]), order, search.label, name]).rows
    frame = rows.bottom_k(_ROWS_IN_TIME, by=keys).sort(keys).collect()
    label, column = frame[search.label], frame[name]
    differs = (label != label.shift()) & (frame[group] == frame[group].shift() if group else True)
    moved = (differs & column.is_not_null() & column.shift().is_not_null()).fill_null(False).to_numpy()[1:]
    if moved.sum() < _FEWEST_ROWS:
        return False
    mine, theirs = numbered(column), numbered(label)
    if is_category(label) or is_category(column):
        # The column took its new value a row later.
        changes = np.diff(mine) != 0
        return bool(changes[moved].mean() < 0.5 < changes[1:][moved[:-1]].mean())
    now, then, mine = theirs[1:][moved], theirs[:-1][moved], mine[1:][moved]
    return 1 - abs(correlation(mine, then)) <= 1.5 * (1 - abs(correlation(mine, now)))


def _evidence(match: Match, column: pl.Series, label: pl.Series) -> str:
    value = label.filter(column.is_not_null()).cast(pl.String).mode().min() if match.how == "filled" else None
    return _EVIDENCE[match.how].format(
        column=repr(column.name),
        label=repr(label.name),
        share="all" if match.share == 1 else percent(match.share),
        value=repr(value),
        nearly="" if match.share == 1 else f", but for {percent(1 - match.share)} of its values",
    )


def _parts(rows: Table, label: str, names: list[str]) -> list[Trap]:
    """Two columns whose sum or difference is the label. One of the two must be among the closest to it."""
    names = [name for name in names if rows.columns[name].type in NUMERIC and rows[name].count() >= len(rows) / 2]
    if len(names) < 2 or len(rows) < 2 * _FEWEST_ROWS:
        return []
    rows = rows.take(np.arange(0, len(rows), len(rows) // 250 + 1))
    truth, columns = numbered(rows[label]), np.array([numbered(rows[name]) for name in names])
    known = ~np.isnan(columns)
    spreads = np.array([each[mask].std() if mask.any() else 0 for each, mask in zip(columns, known, strict=True)])
    closeness = [abs(correlation(each[mask], truth[mask])) for each, mask in zip(columns, known, strict=True)]
    for first in np.argsort(closeness)[::-1][:5]:
        both = known & known[first]
        slack = 0.02 * np.minimum(spreads, spreads[first])[:, None]
        for mine, theirs in ((1, 1), (1, -1), (-1, 1)):
            fits = np.abs(mine * columns[first] + theirs * columns - truth) < slack
            # Rows where a part is 0 would fit with any other column.
            telling = both & (columns != 0) & (columns[first] != 0)
            shares = (fits & telling).sum(axis=1) / np.maximum(telling.sum(axis=1), 2 * _FEWEST_ROWS)
            shares[first] = 0
            if shares.max() >= 0.93:
                one, other = names[first], names[shares.argmax()]
                if mine == theirs:
                    return [
                        Trap("copy", name, f"{label!r} is the sum of {one!r} and {other!r}.") for name in (one, other)
                    ]
                whole, part = (one, other) if mine > 0 else (other, one)
                return [Trap("copy", whole, f"{whole!r} is the sum of {label!r} and {part!r}.")]
    return []

"""A link between two columns, told and drawn in the columns' own units."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kutna.charts.bars import bars
from kutna.charts.points import scatter
from kutna.charts.theme import OTHER
from kutna.core.arrays import Floats, Ints, Mask
from kutna.core.columns import CATEGORICAL, NUMERIC, TEMPORAL
from kutna.core.result import Chart
from kutna.core.words import count, number, percent
from kutna.stats.independence import cross_counts
from kutna.stats.links import Link, Variable
from kutna.stats.weighted import quantile

_MOST_BARS, _MOST_COLOURS = 12, 6
_MOST_DRAWN_ROWS = 2000
_FEWEST_VALUES_TO_SCATTER = 20
# A category is quoted only if it has this share of the rows.
_QUOTABLE = 0.01
_TITLES = {
    "rising": "{} rises with {}",
    "falling": "{} falls as {} rises",
    "curved": "{} varies with {}",
    "levels": "{} differs by {}",
}
_TITLES_IN_TIME = {"rising": "{} rises as {} gets later", "falling": "{} falls as {} gets later"}
_YEARS = 1500, 2200


@dataclass(frozen=True)
class Story:
    """`rows` identifies the rows that a story of categories is about, so that it is told only once."""

    sentence: str
    chart: Callable[[], Chart]
    rows: bytes | None = None
    # Two categories that always come together are mostly one fact written twice.
    is_exact: bool = False


def story(link: Link, weights: Floats) -> Story:
    both = (link.a.codes >= 0) & (link.b.codes >= 0)
    return (_of_categories if link.shape == "categories" else _of_a_number)(link, both, weights)


def _of_a_number(link: Link, both: Mask, weights: Floats) -> Story:
    a, b, steady = link.a, link.b, link.shape in ("rising", "falling")
    groups = a.ranges(4) if steady else a.groups
    if not np.ptp(groups[both]):
        groups = a.codes
    members = {int(group): np.flatnonzero(both & (groups == group)) for group in np.unique(groups[both])}
    sizes = np.array([weights[rows].sum() for rows in members.values()])
    names, rows = [_group_name(a, own) for own in members.values()], list(members.values())
    quotable = np.flatnonzero((sizes >= _QUOTABLE * sizes.sum()) & (np.array(names) != OTHER))
    quotable = quotable if len(quotable) > 1 else np.arange(len(rows))

    centre, centres = "median", np.array([quantile(b.values[own], [0.5], weights[own])[0] for own in rows])
    if b.feature.type in NUMERIC and (b.distinct < _FEWEST_VALUES_TO_SCATTER or not np.ptp(centres[quotable])):
        centre, centres = "mean", np.array([np.average(b.values[own], weights=weights[own]) for own in rows])
    ends = quotable[[0, -1] if steady else [centres[quotable].argmin(), centres[quotable].argmax()]]
    first, last = (_spell(b, float(centres[end]), 3) for end in ends)
    here, there = (_condition(a, rows[end], both) for end in ends)
    title = (_TITLES | _TITLES_IN_TIME if a.feature.type in TEMPORAL else _TITLES)[link.shape]

    def chart() -> Chart:
        heading = title.format(b.name, a.name)
        numbers = all(v.feature.type in NUMERIC and v.distinct >= _FEWEST_VALUES_TO_SCATTER for v in (a, b))
        if numbers:
            return scatter(heading, a.values[both], b.values[both], a.name, b.name, most=_MOST_DRAWN_ROWS)
        if b.feature.type not in NUMERIC:
            return _shares_chart(heading, a, groups, b, b.ranges(4), both, weights)
        shown = np.arange(len(rows)) if a.is_number else quotable[:_MOST_BARS]
        shown = shown if a.is_number else shown[np.argsort(-centres[shown], kind="stable")]
        return bars(heading, [names[at] for at in shown], centres[shown], a.name, f"{centre.capitalize()} of {b.name}")

    return Story(
        f"{title.format(repr(b.name), repr(a.name))}: the {centre} is {first} where {a.name} is {here}, and {last} "
        f"where it is {there}.",
        chart,
    )


def _of_categories(link: Link, both: Mask, weights: Floats) -> Story:
    a, b = link.a, link.b
    counts = cross_counts(a.codes, b.codes, (len(a.counts), len(b.counts)), weights)
    shares = counts / counts.sum()
    down, across = shares.sum(axis=1, keepdims=True), shares.sum(axis=0, keepdims=True)
    # The cell that lies most clearly above chance, with a lead for large ones. Pooled ones have no name.
    phi = (shares - down * across) / np.sqrt(np.maximum(down * (1 - down) * across * (1 - across), 1e-300))
    phi = (phi * shares**0.125)[
        : len(a.counts) - (a.distinct > len(a.counts)), : len(b.counts) - (b.distinct > len(b.counts))
    ]
    x, y = np.unravel_index(np.lexsort((down[: len(phi)].repeat(phi.shape[1]), -phi.round(9).ravel()))[0], phi.shape)
    given, then = both & (a.codes == x), both & (b.codes == y)
    cause, effect = (f"{v.name} is {_condition(v, np.flatnonzero(own), both)}" for v, own in ((a, given), (b, then)))
    size = counts[x].sum()
    inside, outside = counts[x, y] / size, (counts[:, y].sum() - counts[x, y]) / (counts.sum() - size)
    sentence = (
        f"Where {cause} ({count(size, 'row')}), {effect} in {percent(round(inside, 9))} of them, against "
        f"{percent(round(outside, 9))} of the rest."
    )
    if is_exact := np.array_equal(given, then):
        sentence = f"{effect} in exactly the {count(size, 'row')} where {cause}."
    return Story(
        sentence,
        lambda: _shares_chart(f"{b.name} differs by {a.name}", a, a.codes, b, b.codes, both, weights),
        np.packbits(given).tobytes(),
        is_exact,
    )


def _shares_chart(title: str, a: Variable, bar: Ints, b: Variable, part: Ints, both: Mask, weights: Floats) -> Chart:
    bar, part = np.minimum(bar, _MOST_BARS - 1), np.minimum(part, _MOST_COLOURS - 1)
    counts = cross_counts(bar[both], part[both], (_MOST_BARS, _MOST_COLOURS), weights[both])
    filled = np.flatnonzero(counts.any(axis=1))
    shares = {
        _group_name(b, np.flatnonzero(both & (part == code))): counts[filled, code] / counts[filled].sum(axis=1)
        for code in np.flatnonzero(counts.any(axis=0))
    }
    names = [_group_name(a, np.flatnonzero(both & (bar == code))) for code in filled]
    return bars(title, names, shares, a.name, "Share of rows", stacked=True, shares=True, legend_title=b.name)


def _group_name(variable: Variable, rows: Ints) -> str:
    """The category of these rows, or the range of their values."""
    low, high = (float(end(variable.values[rows])) for end in (np.min, np.max))
    if low == high:
        return _spell(variable, low)
    return f"{_spell(variable, low)} to {_spell(variable, high)}" if variable.is_number else OTHER


def _condition(variable: Variable, rows: Ints, among: Mask) -> str:
    """`_group_name` as it follows "is" in a sentence."""
    own, every = variable.values[rows], variable.values[among]
    if variable.feature.type in NUMERIC and variable.is_number and np.ptp(own):
        if own.min() == every.min():
            return f"at most {_spell(variable, float(own.max()))}"
        if own.max() == every.max():
            return f"at least {_spell(variable, float(own.min()))}"
    name = _group_name(variable, rows)
    return repr(name) if variable.feature.type in CATEGORICAL and not np.ptp(own) else name


def _spell(variable: Variable, value: float, digits: int = 4) -> str:
    """With more digits for a column that varies little for its size, and no separator in a year."""
    if variable.feature.type not in NUMERIC:
        return variable.feature.spell(value if variable.feature.type != "ordinal" else float(round(value)))
    low, high = float(np.nanmin(variable.values)), float(np.nanmax(variable.values))
    if variable.feature.type == "integer" and _YEARS[0] <= low <= high <= _YEARS[1]:
        return str(round(value))
    return number(value, digits + max(0, int(np.log10(abs(value) / (high - low) or 1))))

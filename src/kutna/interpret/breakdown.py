"""`breakdown`: how the label varies with each column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kutna.charts.outcomes import class_bars, outcome_bars
from kutna.charts.theme import MISSING, OTHER
from kutna.core.arrays import Floats, Ints, Mask
from kutna.core.columns import Columns
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import Count, Seed, Value
from kutna.core.table import Table
from kutna.core.words import count, listed, quoted
from kutna.interpret.cuts import Condition, Levels
from kutna.interpret.grid import Grid, bounded, usable_columns
from kutna.interpret.outcome import MOST_CLASSES, Outcome, labelled, outcomes_of
from kutna.interpret.words import Word
from kutna.stats.significance import Alpha

# Two columns are twins if what they say of the rows' outcomes correlates this strongly.
_TWINS = 0.85
# Rows with little of the outcome are named only if they stand out clearly more than those with much of it.
_LOW_SIDE = 0.85
_MOST_TWIN_ROWS = 5000
_MOST_BARS = 14
_CHARACTERS_ACROSS = 100
_MOST_STACKED_CLASSES = 7
_FEWEST_ROWS = 5
_SCHEMA = {
    "column": pl.String,
    "strength": pl.Float64,
    "condition": pl.String,
    "outcome": pl.String,
    "rows": pl.Int64,
    "inside": pl.Float64,
    "outside": pl.Float64,
    "p_adjusted": pl.Float64,
    "twin_of": pl.String,
}


@dataclass(frozen=True, eq=False)
class _Link:
    """One cut's tie to the label, with the `condition` and the `outcome` that show it most clearly."""

    condition: Condition
    codes: Ints
    outcome: Outcome
    outcomes: Sequence[Outcome]
    p: float

    @property
    def column(self) -> str:
        return self.condition.cut.column

    @property
    def rows(self) -> Mask:
        return np.asarray(self.condition.members[self.codes])

    @property
    def sentence(self) -> str:
        return self.outcome.against_rest(self.rows, str(self.condition))

    def sums(self, values: Floats | None = None) -> Floats:
        return np.bincount(self.codes, values, self.condition.cut.bins + 1)

    @cached_property
    def sizes(self) -> Floats:
        return self.sums(self.outcome.weights)

    def means(self, values: Floats) -> Floats:
        return np.asarray(self.sums(self.outcome.weights * values) / np.maximum(self.sizes, 1e-300))

    @cached_property
    def lifts(self) -> Floats:
        """Outcomes by bins: how far the bin's mean score is from that of all rows."""
        return np.array(
            [self.sums(each.weighted) / np.maximum(self.sizes, 1e-300) - each.mean_score for each in self.outcomes]
        )

    @cached_property
    def strength(self) -> float:
        """Epsilon squared: the share of the variation that lies between the bins, less what chance would put there."""
        rows = len(self.codes)
        total = sum(each.variation for each in self.outcomes)
        within = 1 - float((self.lifts**2 * self.sizes).sum()) / total if total else 1.0
        return max(0.0, 1 - within * (rows - 1) / max(1, rows - int(np.count_nonzero(self.sizes))))

    @cached_property
    def story(self) -> Floats:
        """What it says of some rows' outcomes, scaled so that the product of two stories is their correlation."""
        told = self.lifts[:, self.codes[:: 1 + len(self.codes) // _MOST_TWIN_ROWS]].ravel()
        return np.asarray(told / (np.linalg.norm(told) or 1))


@result_operator
def breakdown(
    table: Table,
    columns: Columns | None = None,
    *,
    top: Count = 5,
    positive: Value | None = None,
    alpha: Alpha = 0.05,
    seed: Seed = 0,
) -> Result:
    """Show how the label varies with each column, in the column's own units.

    Numbers and dates are cut into ranges that begin at round values. Rare categories share a bin, and gaps have their
    own. Free text is broken down by the words it holds. The frame has a row for each column or telling word, the
    strongest first: its `strength` (the share of the label's variation that its bins explain), the `condition` that
    parts the rows most clearly, and the outcome `inside` and `outside` it. `p_adjusted` allows for every condition that
    was tried, and for a `group` or an `order` column, whose rows are not independent. A column that tells the same
    story as a stronger one is its twin, and is named but not drawn. None of this shows cause.

    A numeric label is ranked and tested by its ranks, and shown by its means. Rows with no label are left out, and
    weights scale each row's part. A large table is sampled down to 75,000 rows or 1,500,000 cells.

    Args:
        table: The rows.
        columns: The columns to look at. By default, all features and the `order` column.
        top: How many columns get a sentence and a chart.
        positive: The class to follow. By default, the rarer of two, or else each of the 20 commonest.
        alpha: The accepted chance of reporting any column when none goes with the label.
        seed: Fixes the sample of a large table.

    Examples:
        >>> kt.breakdown(kt.read("sample:customers")).frame["condition"][0]
        'support_calls is 4 or more'
    """
    names, label = usable_columns(table, columns, in_time=True), table.label()
    table, notes = bounded(labelled(table), names, seed)
    outcomes = outcomes_of(table, positive)
    links = _links(Grid.of(table, names, outcomes), outcomes)
    found: dict[str, list[_Link]] = {}
    for link in links:
        if link.p <= alpha:
            found.setdefault(link.column, []).append(link)
    shown, twins = _without_twins(found, top)

    findings = [_overview(label, len(names), list(found), shown)]
    findings += [sentence for name in shown for sentence in (f"{_title(found[name])}.", *_word_lists(found[name]))]
    findings += [_twin_note(name, twins) for name in shown if name in twins.values()]
    if len(outcomes) == MOST_CLASSES < table[label].n_unique():
        notes.append(f"Only the {MOST_CLASSES} commonest classes were looked at.")
    return Result(
        pl.DataFrame([_line(link, twins.get(link.column)) for link in links], _SCHEMA, orient="row"),
        metrics={"columns": list(found), "shown": shown, "twins": twins, "rows": len(table)},
        findings=[*findings, *notes],
        charts=lambda: [_chart(found[name], _twin_note(name, twins)) for name in shown],
    )


def _links(grid: Grid, outcomes: Sequence[Outcome]) -> list[_Link]:
    """One for each cut that parts the rows at all, the strongest first."""
    weights = outcomes[0].weights
    counts, sizes, *totals = grid.totals(None, weights, *(each.weighted for each in outcomes))
    merits = np.array(
        [
            each.surprise(sizes, total) * np.where(total > sizes * each.mean_score, 1, _LOW_SIDE * (len(outcomes) == 1))
            for each, total in zip(outcomes, totals, strict=True)
        ]
    )
    possible = np.minimum(counts, len(weights) - counts) >= _FEWEST_ROWS
    tests = (int(possible.sum()) + grid.unlisted) * len(outcomes)
    links = []
    for codes, index in zip(
        grid.codes, grid.best_of_each(possible * (1 + merits.max(0) * grid.plainness)), strict=True
    ):
        if possible[index]:
            outcome = outcomes[int(merits[:, index].argmax())]
            p = min(1.0, tests * outcome.chance(grid.rows(index)))
            links.append(_Link(grid.condition(index), codes, outcome, outcomes, p))
    return sorted(links, key=lambda link: -round(link.strength, 12))


def _without_twins(found: dict[str, list[_Link]], top: int) -> tuple[list[str], dict[str, str]]:
    """The columns to show, and for each twin the column that stands for it."""
    shown: list[str] = []
    twins = {}
    for name, (link, *_) in found.items():
        if alike := [other for other in shown if found[other][0].story @ link.story >= _TWINS]:
            twins[name] = alike[0]
        elif len(shown) < top:
            shown.append(name)
    return shown, twins


def _overview(label: str, columns: int, found: Sequence[str], shown: Sequence[str]) -> str:
    if not found:
        subject = "The one column does not go" if columns == 1 else f"None of the {columns:,} columns goes"
        return f"{subject} with {label!r} more than chance would explain{', taken alone' * (columns > 1)}."
    if len(found) == 1:
        which = f"{found[0]!r} goes" if columns == 1 else f"Of the {columns:,} columns, only {found[0]!r} goes"
        return f"{which} with {label!r} more than chance would explain."
    some = (
        f"{len(found):,} of the {columns:,}" if len(found) < columns else "Both" if columns == 2 else f"All {columns:,}"
    )
    return f"{some} columns go with {label!r} more than chance would explain, above all {quoted(shown[:3])}."


def _twin_note(name: str, twins: dict[str, str]) -> str:
    others = [twin for twin, shown in twins.items() if shown == name]
    return f"{quoted(others, 4)} tell{'s' * (len(others) == 1)} much the same story as {name!r}." if others else ""


def _line(link: _Link, twin: str | None) -> tuple[object, ...]:
    outcome, rows = link.outcome, link.rows
    means = outcome.mean(rows), outcome.mean(~rows)
    return link.column, link.strength, str(link.condition), outcome.name, int(rows.sum()), *means, link.p, twin


def _title(links: Sequence[_Link]) -> str:
    """For a text, that of its most telling word."""
    return links[0].sentence


def _word_lists(links: Sequence[_Link]) -> list[str]:
    """For a text: its telling words, by what they go with."""
    words: dict[str, list[str]] = {}
    for link in links if len(links) > 1 else ():
        outcome, high = link.outcome, link.outcome.mean(link.rows) > link.outcome.mean()
        sides = ("with {}", "against {}") if outcome.is_share else ("with a higher {}", "with a lower {}")
        words.setdefault(sides[not high].format(outcome.name), []).append(f"“{link.condition.cut.name(1)}”")
    return [
        f"In {links[0].column!r}, {listed(some[:6])} go{'es' * (len(some) == 1)} {side}."
        for side, some in list(words.items())[:_MOST_STACKED_CLASSES]
    ]


def _chart(links: Sequence[_Link], note: str) -> Chart:
    link = links[0]
    cut, outcome, sizes = link.condition.cut, link.outcome, link.sums()
    if isinstance(cut, Word):
        return _word_chart(links, note)
    means, bins = link.means(outcome.values), np.flatnonzero(sizes)
    sideways = isinstance(cut, Levels) and not cut.ordered
    if sideways:
        bins = np.array(sorted(bins, key=lambda code: (cut.names[code] in (OTHER, MISSING), -means[code])))
        if len(bins) > _MOST_BARS:
            note += f" Of {count(len(bins), 'value')}, the {_MOST_BARS} commonest are shown."
            named = link.condition.members & (not link.condition.span[2])
            bins = bins[np.sort(np.argsort(-np.where(named, np.inf, sizes)[bins], kind="stable")[:_MOST_BARS])]
    names = [cut.names[code] for code in bins]
    sideways |= len(names) * max(map(len, names)) > _CHARACTERS_ACROSS
    if 1 < len(link.outcomes) <= _MOST_STACKED_CLASSES:
        shares = {str(each.level): link.means(each.values)[bins] for each in link.outcomes}
        return class_bars(_title(links), names, shares, sizes[bins], cut.column, outcome.label, sideways, note.strip())
    marked = link.condition.members[bins]
    return _bars(outcome, _title(links), names, means[bins], sizes[bins], marked, cut.column, sideways, note.strip())


def _word_chart(links: Sequence[_Link], note: str) -> Chart:
    """With many classes, each word is drawn with the share of the class that it points to."""
    first, several = links[0], len(links[0].outcomes) > 1
    others = sorted(links[1:], key=lambda link: -abs(link.outcome.mean(link.rows) - link.outcome.mean()))
    kept = sorted([first, *others[: _MOST_BARS - 1]], key=lambda link: -link.outcome.mean(link.rows))
    names = [link.condition.cut.name(1) + f" → {link.outcome.level}" * several for link in kept]
    means, sizes = np.array([(link.outcome.mean(link.rows), link.rows.sum()) for link in kept]).T
    title, of = _title(links), f"Word in {first.column}"
    if not several:
        return _bars(first.outcome, title, names, means, sizes, means > first.outcome.mean(), of, True, note)
    measure, written = f"Share with that {first.outcome.label}", list(map(first.outcome.spell, means))
    return outcome_bars(title, names, means, written, sizes, means > 0, of, measure, shares=True, sideways=True)


def _bars(
    outcome: Outcome,
    title: str,
    names: Sequence[str],
    means: Floats,
    sizes: Floats,
    marked: Mask,
    of: str,
    sideways: bool,
    note: str,
) -> Chart:
    return outcome_bars(
        title,
        names,
        means,
        list(map(outcome.spell, means)),
        sizes,
        marked,
        of,
        outcome.measure,
        shares=outcome.is_share,
        sideways=sideways,
        overall=outcome.overall,
        note=note,
    )

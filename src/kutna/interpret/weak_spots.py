"""`weak_spots`: where predictions go wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kutna.charts.outcomes import outcome_bars
from kutna.core.arrays import Mask
from kutna.core.columns import Columns
from kutna.core.lineage import lineage_of
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import Count, Seed, Value
from kutna.core.table import Table, free_name
from kutna.core.words import count, listed, percent
from kutna.interpret.grid import Grid, bounded, usable_columns
from kutna.interpret.outcome import Outcome, judged, units_of
from kutna.interpret.unseen import unseen
from kutna.stats.significance import Alpha
from kutna.validate.performance import Score, scored_rows
from kutna.validate.predictions import Predictions, prediction_column

_FEWEST_ROWS = 10
# A segment is weak if its errors are at least this many times those of the other rows.
_WORSE = 1.25
_MISSES, _SHOWN_COLUMNS = 5, 4
_SCHEMA = {
    "segment": pl.String,
    "measure": pl.String,
    "rows": pl.Int64,
    "inside": pl.Float64,
    "outside": pl.Float64,
    "p_adjusted": pl.Float64,
}


@dataclass(frozen=True)
class _Segment:
    """`rows` are among those that the `loss` is known for."""

    clause: str
    loss: Outcome
    rows: Mask
    p: float

    def line(self, measures: int) -> tuple[object, ...]:
        """Its row of the frame, where segments were sought for so many measures."""
        means = self.loss.mean(self.rows), self.loss.mean(~self.rows)
        return self.clause, self.loss.label, int(self.rows.sum()), *means, min(1, self.p * measures)

    @property
    def sentence(self) -> str:
        inside, outside = self.loss.spell_apart(self.loss.mean(self.rows), self.loss.mean(~self.rows))
        size = int(self.rows.sum())
        if self.loss.label == "missed":
            rows = f"{inside} of the {size:,} rows with {self.loss.level}"
            return f"Where {self.clause}, the model misses {rows}, against {outside} elsewhere."
        error = f"the model is wrong for {inside} of" if self.loss.is_share else f"the average error is {inside} over"
        return f"Where {self.clause}, {error} {size:,} rows, against {outside} elsewhere."


@result_operator
def weak_spots(
    scored: Table | Score,
    training: Table | None = None,
    *,
    columns: Columns | None = None,
    positive: Value | None = None,
    top: Count = 3,
    alpha: Alpha = 0.05,
    seed: Seed = 0,
) -> Result:
    """Find where predictions go wrong: the weakest segments, the worst misses, and values that training never saw.

    A segment is one condition of the kind that `breakdown` uses. It is reported if its errors are at least a quarter
    above those of the other rows, and that is more than chance, allowing for every condition that was tried. Each
    further segment must also be weak among the rows that earlier ones leave. The frame's `measure` is the share of rows
    that are `wrong`, the share of the positive class that is `missed`, or a number's average `error`. The worst misses
    are the largest errors, or the most confident ones; `row` counts the source's rows from 1, where they are still in
    place. Rows with no label are left out, and weights scale each row's part. Segments are sought in at most 75,000
    rows or 1,500,000 cells.

    Args:
        scored: A table from `apply`, or the result of a validation.
        training: The rows that the model learned from, to compare the ranges and categories with.
        columns: The columns to look at, by default all features. The first few are shown with the worst misses.
        positive: The class whose missed rows are also looked for. By default, the rarer of two.
        top: The most segments for each measure.
        alpha: The accepted chance of reporting a segment when errors are spread evenly.
        seed: Fixes the sample of a large table.

    Examples:
        >>> train, test = kt.split(kt.read("sample:iris"), ratios=[0.5, 0.5])
        >>> spots = kt.weak_spots(kt.apply(kt.decision_tree(train, max_depth=1), test), train)
        >>> spots.frame["inside"][0] > 0.9
        True
    """
    table = scored_rows(scored)
    # After a reshape or a validation, a row's place is no longer that in the source.
    numbered = not lineage_of(table).first.inputs
    table, whole, notes = judged(table)
    names = usable_columns(table, columns, in_time=True)
    some, sampled = bounded(table, names, seed)
    rows = whole if some is table else Predictions.of(some)
    code = whole.positive(positive)
    losses = list(_losses(rows, some, None if code is None else whole.classes[code]))
    segments = [each for loss, part in losses for each in _segments(part, names, loss, top, alpha / len(losses))]

    misses = _worst_misses(table, whole, names[:_SHOWN_COLUMNS], numbered)
    findings, tables = [each.sentence for each in segments], {"Worst misses": misses} if len(misses) else {}
    if not len(misses):
        findings = [f"The model makes no mistake on the {count(len(table), 'row')}."]
    elif not segments:
        findings = ["No segment of the rows has clearly more errors than the rest."]
    findings = [*_confusions(whole), *findings] if whole.classes else [*findings, *_largest_errors(whole)]
    if training is not None:
        tables["What training saw"], sentences = unseen(training, some, names, losses[0][0])
        findings += sentences
    return Result(
        pl.DataFrame([each.line(len(losses)) for each in segments], _SCHEMA, orient="row"),
        metrics={"segments": len(segments)},
        findings=[*findings, *sampled, *notes],
        tables=tables,
        charts=lambda: _charts([each for each in segments if each.loss is losses[0][0]], whole),
    )


def _losses(rows: Predictions, table: Table, level: str | None) -> Iterator[tuple[Outcome, Table]]:
    """Each way to count errors, with the rows that it is about."""
    if not rows.classes:
        yield Outcome("error", None, np.abs(rows.truth - rows.predicted), rows.weights, units_of(table)), table
        return
    wrong = Outcome("wrong", None, (rows.truth != rows.predicted) * 1.0, rows.weights, units_of(table), is_share=True)
    yield wrong, table
    if level in rows.classes and (own := rows.truth == rows.classes.index(level)).any():
        yield replace(wrong.take(own), label="missed", level=f"{rows.label} = {level}"), table.where(pl.Series(own))


def _segments(table: Table, names: Sequence[str], loss: Outcome, most: int, alpha: float) -> Iterator[_Segment]:
    grid, left = Grid.of(table, names, [loss]), np.ones(len(table), bool)
    unused = np.ones(len(grid.owners), bool)
    for _ in range(most):
        rest, places = loss.take(left), np.flatnonzero(left)
        weighted = np.zeros(len(table))
        weighted[places] = rest.weighted
        counts, sizes, totals = grid.totals(None, loss.weights, weighted, rows=places)
        possible = unused & (np.minimum(counts, len(places) - counts) >= _FEWEST_ROWS)
        possible &= totals > sizes * rest.mean_score
        if not possible.any():
            return
        index = int((possible * (1 + rest.surprise(sizes, totals) * grid.plainness)).astype(np.float32).argmax())
        rows = grid.rows(index)
        p = grid.tried * max(rest.chance(rows[left]), loss.chance(rows))
        if p > alpha or loss.mean(rows) < _WORSE * loss.mean(~rows):
            return
        yield _Segment(str(grid.condition(index)), loss, rows, p)
        left, unused = left & ~rows, unused & (grid.owners != grid.owners[index])


def _worst_misses(table: Table, rows: Predictions, names: Sequence[str], numbered: bool) -> pl.DataFrame:
    badness = np.abs(rows.truth - rows.predicted).astype(float)
    if rows.classes:
        sure = 1 if rows.probabilities is None else rows.probabilities[np.arange(len(rows)), rows.predicted]
        badness = (badness > 0) * sure
    worst = np.argsort(-badness, kind="stable")[: min(_MISSES, np.count_nonzero(badness))]
    some, prediction = table.take(worst), prediction_column(table)
    identity = table.with_role("id") or table.with_role("group") or table.with_role("order")
    shown = [name for name in (identity, rows.label, prediction, *names) if name and some.types[name] != "vector"]
    frame = some.keep(dict.fromkeys(shown)).frame
    if rows.probabilities is not None:
        confidence = pl.Series(free_name("confidence", shown), badness[worst])
        frame.insert_column(frame.get_column_index(prediction) + 1, confidence)
    if numbered and some.raw is not None:
        frame.insert_column(0, (some.numbers + 1).alias(free_name("row", shown)))
    return frame


def _confusions(rows: Predictions) -> list[str]:
    counts = rows.confusion()
    mistakes = counts - np.diag(counts.diagonal())
    pairs = np.column_stack(np.unravel_index(np.argsort(-mistakes, axis=None, kind="stable")[:3], counts.shape))
    said = [
        f"{rows.classes[true]} for {rows.classes[given]} ({percent(counts[given, true] / counts[:, true].sum())} of "
        f"{count(int((rows.truth == true).sum()), 'such row')})"
        for given, true in pairs.tolist()
        if np.count_nonzero((rows.truth == true) & (rows.predicted == given)) > 1 and given != true
    ]
    return [f"Most often, the model mistakes {rows.label} = {listed(said)}."] if said and len(counts) > 2 else []


def _largest_errors(rows: Predictions) -> list[str]:
    """Whether a few rows hold much of the error. With normal errors, the worst twentieth hold 15%."""
    errors, few = np.sort(np.abs(rows.truth - rows.predicted) * rows.weights), len(rows) // 20
    if few < 2 or not errors.any() or (share := errors[-few:].sum() / errors.sum()) < 0.25:
        return []
    return [f"A few large misses weigh heavily: the worst {count(few, 'row')} hold {percent(share)} of all the error."]


def _charts(segments: Sequence[_Segment], rows: Predictions) -> list[Chart]:
    others = ~np.any([each.rows for each in segments], axis=0)
    if not segments or not others.any():
        return []
    loss = segments[0].loss
    groups = [*(each.rows for each in segments), others]
    means = np.array([loss.mean(group) for group in groups])
    title, worst = "All the errors lie in these segments", int(means[:-1].argmax())
    if means[-1]:
        times = f"{means[worst] / means[-1]:,.1f} times as {'common' if rows.classes else 'large'}"
        rest = "the other rows" if len(segments) == 1 else "the rows of no weak segment"
        title = f"Where {segments[worst].clause}, errors are {times} as in {rest}"
    chart = outcome_bars(
        title,
        [*(each.clause for each in segments), "all other rows"],
        means,
        list(map(loss.spell, means)),
        np.array([group.sum() for group in groups]),
        np.arange(len(groups)) < len(segments),
        "Segment",
        "Share of predictions that are wrong" if rows.classes else f"Average error in {rows.label}",
        shares=loss.is_share,
        sideways=True,
    )
    return [chart]

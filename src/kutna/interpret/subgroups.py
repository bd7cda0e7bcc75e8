"""`subgroups`: short rules that pick out rows with much more, or much less, of the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.charts.outcomes import outcome_bars
from kutna.core.arrays import Mask
from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import Count, Seed, Share, Value
from kutna.core.table import Table
from kutna.core.words import count, percent
from kutna.interpret.beam import Rule, find_rules, promising
from kutna.interpret.grid import Grid, bounded, usable_columns
from kutna.interpret.outcome import Outcome, labelled, outcomes_of
from kutna.stats.significance import Alpha, holm
from kutna.validate.split import split

_FEWEST_ROWS = 10
_SCHEMA = {
    "group": pl.String,
    "outcome": pl.String,
    "direction": pl.String,
    "training": pl.Float64,
    "rows": pl.Int64,
    "share": pl.Float64,
    "held_out": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
    "overall": pl.Float64,
    "p_adjusted": pl.Float64,
    "holds": pl.Boolean,
    "formula": pl.String,
}


@dataclass(frozen=True)
class _Record:
    """A rule on the held-out rows: their `outcome`, and the `rows` among them that meet it."""

    rule: Rule
    outcome: Outcome
    rows: Mask

    @property
    def chance(self) -> float:
        """One-sided, as the training rows said which way to look."""
        p = self.outcome.chance(self.rows) / 2
        return p if p < 0.5 and self.rule.sign * (self.outcome.mean(self.rows) - self.outcome.mean()) > 0 else 1.0


@result_operator
def subgroups(
    table: Table,
    test: Table | None = None,
    *,
    columns: Columns | None = None,
    positive: Value | None = None,
    direction: Literal["high", "low", "both"] = "high",
    top: Annotated[int, Ge(1), Le(100)] = 4,
    max_conditions: Annotated[Count, Le(10)] = 3,
    min_share: Share = 0.01,
    alpha: Alpha = 0.05,
    seed: Seed = 0,
) -> Result:
    """Find short rules that pick out rows with an unusual outcome, and check each on held-out rows.

    A beam search looks for a group that is both large and unusual, and keeps a condition only if it clearly sharpens
    the group. The next group is sought among the rows that are left, though groups may overlap. Conditions are those of
    `breakdown`: ranges, categories, gaps and words.

    In the frame, `training` is the group's outcome (a share or a mean) where it was found. The other figures are those
    of the held-out rows: the group's `rows` and their `share`, its outcome `held_out` with a 95% interval, and the
    outcome `overall`. It `holds` if it stands out there too, allowing for the number of groups. `formula` gives its
    rows to `filter`, unless it has a word. Rows with no label are left out, and weights scale each row's part. A large
    table is sampled down to 75,000 rows or 1,500,000 cells, and of a wide one the 30 most promising columns are used.

    Args:
        table: The rows to search.
        test: Other rows to check the groups on. Without them, `split` keeps a quarter of `table` aside.
        columns: The columns that rules may use. By default, all features.
        positive: The class to look for. By default, the rarer of two, or else each of the 20 commonest.
        direction: Look for a `high` share or mean, a `low` one, or `both`. With many classes and no `positive`, high.
        top: The most groups for each direction, or for each of many classes.
        max_conditions: The most conditions in a rule.
        min_share: The least share of the rows in a group, which also needs 10 rows.
        alpha: The accepted chance that any group holds by luck.
        seed: Fixes the split and the samples.

    Examples:
        >>> groups = kt.subgroups(kt.read("sample:iris"), positive="setosa")
        >>> groups.frame["held_out", "holds"].row(0)
        (1.0, True)
    """
    if test is None:
        table, test = split(table, seed=seed)
    elif (
        test.label() != table.label()
        or test[test.label()].dtype.is_numeric() != table[table.label()].dtype.is_numeric()
    ):
        raise KutnaError(f"The test rows must have the same label as the others, {table.label()!r}, of the same type.")
    names = usable_columns(table, columns)
    table, _ = bounded(labelled(table), names, seed)
    test, notes = bounded(labelled(test), names, seed, "rows kept aside")
    outcomes = outcomes_of(table, positive)
    grid = promising(Grid.of(table, names, outcomes), outcomes)
    signs = [1] if len(outcomes) > 1 else {"high": [1], "low": [-1], "both": [1, -1]}[direction]
    fewest = max(_FEWEST_ROWS, min_share * len(table))

    records = []
    for outcome in outcomes:
        held_out = outcome.on(test)
        for sign in signs:
            rules = find_rules(grid, outcome, sign, top, max_conditions, fewest)
            records += [_Record(rule, held_out, rule.holds(test)) for rule in rules]
    chances = holm(np.array([record.chance for record in records]))
    held = [record for record, p in zip(records, chances, strict=True) if p <= alpha]
    lines = [_line(record, p, p <= alpha) for record, p in zip(records, chances.tolist(), strict=True)]
    return Result(
        pl.DataFrame(lines, _SCHEMA, orient="row"),
        metrics={"found": len(records), "held": len(held), "rows": len(test)},
        findings=[*_findings(len(records), held, len(test)), *notes],
        charts=lambda: [_chart(held)] if held else [],
    )


def _line(record: _Record, p: float, holds: bool) -> tuple[object, ...]:
    rule, outcome, rows = record.rule, record.outcome, record.rows
    figures = (outcome.mean(rows), *outcome.interval(rows)) if rows.any() else (None, None, None)
    about = str(rule), outcome.name, "high" if rule.sign > 0 else "low", rule.mean
    return *about, int(rows.sum()), outcome.share(rows), *figures, outcome.mean(), p, holds, rule.formula


def _findings(found: int, held: Sequence[_Record], rows: int) -> list[str]:
    if not found:
        return ["No short rule picks out a group that clearly differs from the rest."]
    aside = f"{count(rows, 'row')} kept aside"
    if not held:
        them = "it did not stand" if found == 1 else "none stood"
        return [f"The training rows suggested {count(found, 'group')}, but {them} out clearly among the {aside}."]
    stood = f"{len(held)} of them" if len(held) < found else ("it", "both", f"all {found}")[min(found, 3) - 1]
    tally = f"The training rows suggested {count(found, 'group')}, and {stood} stood out again among the {aside}."
    if len({record.outcome.level for record in held}) > 1:
        return [_sentence(min(held, key=lambda record: record.chance)), tally]
    sides = ([record for record in held if record.rule.sign == sign] for sign in (1, -1))
    return [*(_sentence(side[0]) + _together(side) for side in sides if side), tally]


def _sentence(record: _Record) -> str:
    outcome, rows = record.outcome, record.rows
    (inside, overall), size = (
        outcome.spell_apart(outcome.mean(rows), outcome.mean()),
        count(int(rows.sum()), "row"),
    )
    if outcome.is_share:
        return f"Where {record.rule}, {inside} of {size} kept aside have {outcome.name}, against {overall} overall."
    return f"Where {record.rule}, {outcome.name} averages {inside} over {size} kept aside, against {overall} overall."


def _together(records: Sequence[_Record]) -> str:
    outcome, rows = records[0].outcome, np.any([record.rows for record in records], axis=0)
    if not outcome.is_share:
        return ""
    side = "above" if records[0].rule.sign > 0 else "below"
    subject = "That group holds" if len(records) == 1 else f"Together, the {len(records)} groups {side} average hold"
    caught = float((outcome.weights * outcome.values)[rows].sum() / (outcome.weights * outcome.values).sum())
    return f" {subject} {percent(outcome.share(rows))} of the rows and {percent(caught)} of those with {outcome.name}."


def _chart(records: Sequence[_Record]) -> Chart:
    first, several = records[0].outcome, len({record.outcome.level for record in records}) > 1
    means = np.array([record.outcome.mean(record.rows) for record in records])
    return outcome_bars(
        "The groups that stood out again in the rows kept aside",
        [f"{record.rule}" + f" → {record.outcome.level}" * several for record in records],
        means,
        list(map(first.spell, means)),
        np.array([record.rows.sum() for record in records]),
        np.array([record.rule.sign > 0 for record in records]),
        "Group",
        f"Share with that {first.label}" if several else first.measure,
        shares=first.is_share,
        sideways=True,
        overall=None if several else first.overall,
    )

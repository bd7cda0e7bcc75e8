"""`compare_groups`: whether a column's values differ between groups of rows."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from itertools import combinations

import numpy as np
import polars as pl

from kutna.charts.bars import bars
from kutna.charts.boxes import boxes
from kutna.core.columns import NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE
from kutna.core.operator import result_operator
from kutna.core.parallel import map_columns
from kutna.core.result import Chart, Result
from kutna.core.settings import ColumnName
from kutna.core.table import Table
from kutna.core.words import count, listed, quoted
from kutna.stats import group_tests
from kutna.stats.comparison import Comparison, Method, members_of, pair_up
from kutna.stats.group_tests import Outcome
from kutna.stats.selection import MOST_TOLD, choose, count_type, gap_note, weight_note
from kutna.stats.shape import box_of, spell
from kutna.stats.significance import Alpha, evidence, some_of, with_adjusted_p

_MOST_PAIRED_OFF_GROUPS = 12
_MOST_DRAWN_GROUPS = 30
_STATISTICS = {
    "t_test": "Student's t",
    "welch_t_test": "Welch's t",
    "paired_t_test": "paired t",
    "anova": "ANOVA F",
    "welch_anova": "Welch's ANOVA F",
    "mann_whitney": "Mann-Whitney U",
    "kruskal_wallis": "Kruskal-Wallis H",
    "wilcoxon": "Wilcoxon's W",
}
# Each effect size in words, and the usual lower bounds of a small, a medium and a large one.
_EFFECTS = {
    "cohens_d": ("Cohen's d", (0.2, 0.5, 0.8)),
    "rank_biserial": ("rank-biserial r", (0.1, 0.3, 0.5)),
    "eta_squared": ("η²", (0.01, 0.06, 0.14)),
    "epsilon_squared": ("ε²", (0.01, 0.06, 0.14)),
}


@result_operator
def compare_groups(
    table: Table,
    columns: Columns | None = None,
    *,
    by: ColumnName | None = None,
    method: Method = "auto",
    paired_by: ColumnName | None = None,
    alpha: Alpha = 0.05,
) -> Result:
    """Test whether a column's values differ between groups of rows, and by how much.

    The frame has a row for each column, clearest difference first: `test`, `statistic`, `df`, `df_within` (of an
    ANOVA), the two-sided `p`, `effect`, `effect_size`, and `p_adjusted`, which allows for the number of columns by
    Holm's method. A t-test adds the `difference` of means, the first group less the second, with its interval `low` to
    `high`. For a single column these are also the metrics. Further tables describe each group and, for a single column
    with 3 to 12 groups, test each pair of them.

    Rows with a missing group or a missing or infinite value are left out, and so are nominal columns, which
    `contingency` compares. Weights count as repeats of their rows; paired rows cannot have any.

    Args:
        table: The rows.
        columns: The columns to compare. By default, all numeric and ordinal features and a numeric label.
        by: The column whose values are the groups, at most 1,000. By default, the label.
        method: `welch` compares means by the t-test or ANOVA that allows unequal variances, and `pooled` by those that
            assume equal ones. `rank` is Mann and Whitney's or Kruskal and Wallis' test. `auto` takes `rank` for an
            ordinal column or where a group is too skewed or too small for its mean to be tested, and else `welch`.
        paired_by: A column that names who or what was measured once in each of two groups. The test is then the paired
            t-test or Wilcoxon's signed-rank test.
        alpha: The level of the test. Intervals have the confidence 1 - `alpha`.

    Examples:
        >>> result = kt.compare_groups(kt.read("sample:iris"), "sepal_width", method="pooled")
        >>> result.metrics["test"], round(result.metrics["statistic"], 2)
        ('anova', 49.16)
    """
    if (by := table.with_role("label") if by is None else by) is None:
        raise KutnaError("The table has no label, so name the column that holds the groups in by.")
    by = table.find(by, USABLE)
    subject = None if paired_by is None else table.find(paired_by, (*USABLE, "text"))
    others = table.drop([by, subject] if subject else [by])
    names, notes = choose(others if columns is None else table, columns, (*NUMERIC, "ordinal"))
    if not (names := [name for name in names if name not in (by, subject)]):
        raise KutnaError(f"{by!r} holds the groups. Name another column to compare in columns.")
    members = members_of(table, by)
    if subject is not None:
        members, unpaired = pair_up(table, members, subject)
        notes += [f"Left out for lack of a partner: {count(unpaired, 'row')}."] * bool(unpaired)
    elif group := table.with_role("group"):
        notes.append(f"The tests take rows as independent, so aggregate those that share a {group!r}, or pair them.")

    def compare(name: str) -> Comparison:
        return Comparison.of(table, name, members, method, subject is not None, alpha)

    comparisons = dict(zip(names, map_columns(compare, names, len(table)), strict=True))
    frame = _tests_frame({"column": names}, [each.outcome for each in comparisons.values()])
    frame = frame.sort("p", nulls_last=True, maintain_order=True)
    tables = {"Groups": _groups_frame(table, list(comparisons.values()))}
    findings = list(_findings(frame, comparisons, by, alpha))
    first = comparisons[frame["column"][0]]
    if len(frame) == 1 and first.outcome.test and 2 < len(first.groups) <= _MOST_PAIRED_OFF_GROUPS:
        tables["Pairs"] = _pairs_frame(first, method == "pooled", alpha)
        findings += _pairs_finding(tables["Pairs"], alpha) if frame["p"][0] < alpha else []
    drawn = frame.filter(frame["p"].is_not_null()).select("column", "p_adjusted").head(MOST_TOLD).rows()
    return Result(
        frame,
        metrics=frame.drop("column", "p_adjusted").row(0, named=True) if len(frame) == 1 else {},
        findings=[*findings, *gap_note(table, [by, *names]), *weight_note(table), *notes],
        tables=tables,
        charts=lambda: [_chart(comparisons[name], by, p < alpha) for name, p in drawn],
    )


def _tests_frame(names: dict[str, list[str]], outcomes: Sequence[Outcome]) -> pl.DataFrame:
    schema = {field.name: pl.String if field.name in ("test", "effect") else pl.Float64 for field in fields(Outcome)}
    return with_adjusted_p(
        pl.DataFrame(names).hstack(
            pl.DataFrame(map(asdict, outcomes), schema).with_columns(pl.col(pl.String).replace("", None))
        )
    )


def _groups_frame(table: Table, comparisons: Sequence[Comparison]) -> pl.DataFrame:
    """An ordinal's figures would be codes, so it has only its counts."""
    rows = [
        (each.feature.name, group, spread.total)
        + ((None,) * 3 if each.feature.levels else (spread.mean, spread.std(), float(spread.quantiles([0.5])[0])))
        for each in comparisons
        for group, spread in each.groups.items()
    ]
    schema = {"column": pl.String, "group": pl.String} | dict.fromkeys(("count", "mean", "std", "median"), pl.Float64)
    return pl.DataFrame(rows, schema, orient="row").cast({"count": count_type(table)})


def _pairs_frame(comparison: Comparison, pooled: bool, alpha: float) -> pl.DataFrame:
    pairs = list(combinations(comparison.groups, 2))
    outcomes = [
        group_tests.compare_ranks(two) if comparison.ranked else group_tests.compare_means(two, pooled, alpha)
        for two in ([comparison.groups[group] for group in pair] for pair in pairs)
    ]
    return _tests_frame({"a": [a for a, _ in pairs], "b": [b for _, b in pairs]}, outcomes).drop("df_within")


def _pairs_finding(pairs: pl.DataFrame, alpha: float) -> list[str]:
    clear = pairs.filter(pairs["p_adjusted"] < alpha).sort("p", maintain_order=True)
    if len(clear) in (0, len(pairs)):
        return [f"{'Every' if len(clear) else 'No single'} pair of groups differs, allowing for the number of pairs."]
    named = listed((f"{a!r} from {b!r}" for a, b in clear.select("a", "b").rows()), limit=4)
    return [f"Allowing for the number of pairs, these groups differ: {named}."]


def _findings(frame: pl.DataFrame, comparisons: dict[str, Comparison], by: str, alpha: float) -> Iterator[str]:
    tested = frame.filter(frame["p"].is_not_null())
    clear = tested.filter(tested["p_adjusted"] < alpha)
    if len(tested) > 1:
        some = some_of(len(clear), len(tested), "column")
        yield f"{some} differ{'s' * (len(clear) < 2)} by {by!r}, allowing for the number of tests."
    told = (clear.head(MOST_TOLD // 2) if len(clear) else tested.head(1)).select("column", "p_adjusted").rows()
    for name, p in told:
        yield _finding(comparisons[name], by, p, alpha, len(tested))
    for reason in dict.fromkeys(each.reason for each in comparisons.values() if each.reason and each.outcome.test):
        ranked = quoted((name for name in tested["column"] if comparisons[name].reason == reason), limit=4)
        yield f"Ranks were compared for {ranked}, as {reason}."
    if untested := [name for name, each in comparisons.items() if not each.outcome.test]:
        yield f"No test could be made for {quoted(untested, limit=4)}, for lack of groups whose values vary."


def _finding(comparison: Comparison, by: str, p: float, alpha: float, tests: int) -> str:
    feature, outcome = comparison.feature, comparison.outcome
    proof = evidence(_STATISTICS[outcome.test], outcome.statistic or 0, p, tests)
    (low, low_centre), (high, high_centre) = ((group, _centre(comparison, group)) for group in comparison.extremes())
    if low_centre == high_centre:
        low_centre = high_centre = ""
    higher, lower = ("highest", "lowest") if len(comparison.groups) > 2 else ("higher", "lower")
    places = f"{higher} for {high!r}{high_centre} and {lower} for {low!r}{low_centre}"
    if p >= alpha:
        return f"{feature.name!r} shows no clear difference by {by!r}: {proof}. In these rows it is {places}."
    (effect, bounds), size = _EFFECTS[outcome.effect], abs(outcome.effect_size or 0)
    word = ("negligible", "small", "medium", "large")[sum(size >= bound for bound in bounds)]
    return f"{feature.name!r} differs by {by!r}: {proof}. It is {places}, a {word} effect ({effect} {size:.2f})."


def _centre(comparison: Comparison, group: str) -> str:
    feature, spread = comparison.feature, comparison.groups[group]
    value = float(spread.quantiles([0.5], "empirical")[0]) if comparison.ranked else spread.mean
    spelled = feature.spell(value) if feature.levels else spell(value, spread)
    return f" ({'median' if comparison.ranked else 'mean'} {spelled})"


def _chart(comparison: Comparison, by: str, differs: bool) -> Chart:
    feature, groups = comparison.feature, comparison.groups
    largest = set(sorted(groups, key=lambda group: -groups[group].total)[:_MOST_DRAWN_GROUPS])
    note = f"The {len(largest)} largest of {len(groups):,} groups." * (len(largest) < len(groups))
    drawn = {group: spread for group, spread in groups.items() if group in largest}
    title = f"{feature.name} {'differs' if differs else 'shows no clear difference'} by {by}"
    if not feature.levels:
        return boxes(title, [box_of(group, spread) for group, spread in drawn.items()], by, feature.name, note=note)
    edges = np.arange(len(feature.levels) + 1) - 0.5
    shares = np.array([spread.binned(edges) / spread.total for spread in drawn.values()])
    each = dict(zip(feature.levels, shares.T, strict=True))
    return bars(
        title, list(drawn), each, by, "Share of rows", stacked=True, shares=True, legend_title=feature.name, note=note
    )

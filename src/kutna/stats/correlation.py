"""`correlation`: how closely each pair of columns goes together."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
import polars as pl

from kutna.charts.heatmap import heatmap
from kutna.charts.points import scatter
from kutna.charts.theme import with_note
from kutna.core.arrays import Floats, Ints
from kutna.core.columns import CATEGORICAL, NUMERIC, TEMPORAL, Columns, ColumnType
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE, Feature, as_floats
from kutna.core.memory import require_memory
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.sampling import rows_to_show, sample
from kutna.core.settings import Seed
from kutna.core.streaming.passes import in_memory, total_weight
from kutna.core.table import Table, free_name
from kutna.core.words import count, number, quoted
from kutna.stats import pairs
from kutna.stats.selection import choose, count_type, weight_note
from kutna.stats.significance import Alpha, chance, some_of, strength, with_adjusted_p
from kutna.stats.sketches import distinct_counts

Method = Literal["pearson", "spearman", "kendall", "cramers_v"]

MOST_CATEGORIES = 200
MOST_CROSSED_COLUMNS = 500
_SYMBOLS = {"pearson": "r", "spearman": "Spearman's ρ", "kendall": "Kendall's τ", "cramers_v": "Cramér's V"}
_BYTES_A_PAIR = 300
_MOST_TOLD_PAIRS = 3
_MOST_DRAWN_COLUMNS = 25
_MOST_CHECKED_ROWS = 2000
_WIDE_GAP = 0.3


@result_operator
def correlation(
    table: Table, columns: Columns | None = None, *, method: Method = "pearson", alpha: Alpha = 0.05, seed: Seed = 0
) -> Result:
    """Measure how closely each pair of columns goes together.

    The frame has a row for each pair, strongest first: `a`, `b`, `r`, `p`, `n`, and `p_adjusted`, which allows for the
    number of pairs by Holm's method. The findings go by that. A further table has the matrix. A pair in which a column
    does not vary has no `r`.

    Each pair uses the rows where both values are known and finite. Columns that do not suit the method are left out
    and named. Weights count as repeats of their rows.

    Args:
        table: The rows.
        columns: The columns. By default, the features and the label that suit the method. Dates and times may be named,
            and for `cramers_v` numbers too.
        method: `pearson` measures a straight-line link between numbers. `spearman` and `kendall` (tau-b) measure any
            steady rise or fall, resist outliers, and also take ordinals. `cramers_v` is for up to 500 nominal or
            ordinal columns of at most 200 values; its p is from the test that `contingency` would pick.
        alpha: The level at which a pair is reported.
        seed: Fixes the simulated p values of `cramers_v`.

    Examples:
        >>> pair = kt.correlation(kt.read(pl.DataFrame({"A": [1, 2, 3, 4], "B": [5, -4, 9, 11]}))).metrics
        >>> round(pair["r"], 4), round(pair["p"], 4)
        (0.6016, 0.3984)
    """
    names, notes = _suitable(table, columns, method)
    require_memory(_BYTES_A_PAIR * len(names) ** 2 / 2, f"Every pair of {len(names):,} columns", "Use fewer columns")
    if method in ("spearman", "kendall"):
        table = in_memory(table, f"The method {method}", "pearson")
    if method == "cramers_v":
        found = pairs.cramers_v(table, names, alpha, seed)
    else:
        measure = {"pearson": pairs.pearson, "spearman": pairs.spearman, "kendall": pairs.kendall}[method]
        found = measure(table, [Feature.of(table, name) for name in names])

    a, b = np.triu_indices(len(names), 1)
    matrix = np.full((len(names), len(names)), np.nan)
    matrix[a, b] = matrix[b, a] = found.r
    measured = ~np.isnan(matrix).all(axis=1)
    np.fill_diagonal(matrix, np.where(measured, 1.0, np.nan))
    order, named = _strongest_first(found.r), pl.Series(names)
    figures = {"r": found.r[order], "p": found.p[order], "n": pl.Series(found.n[order]).cast(count_type(table))}
    frame = with_adjusted_p(pl.DataFrame({"a": named[a[order]], "b": named[b[order]], **figures}, nan_to_null=True))

    clear = frame.filter(frame["p_adjusted"] < alpha)
    findings = list(_findings(frame, clear, method))
    if method == "pearson":
        findings += _doubts(table, clear.head(_MOST_TOLD_PAIRS).to_dicts())
    if flat := [name for name, has_r in zip(names, measured, strict=True) if not has_r]:
        notes.append(f"Nothing could be measured for {quoted(flat, limit=4)}: both columns of a pair must vary.")
    return Result(
        frame,
        metrics={"pairs": len(frame), "significant": len(clear)}
        | (frame.select("r", "p", "n").row(0, named=True) if len(frame) == 1 else {}),
        findings=[*findings, *_gap_note(table, found.n), *weight_note(table), *notes],
        tables={"Matrix": _matrix_frame(names, matrix)},
        charts=lambda: list(_charts(table, names, matrix, clear if len(clear) else frame, method)),
    )


def _suitable(table: Table, columns: Columns | None, method: Method) -> tuple[list[str], list[str]]:
    types: Sequence[ColumnType]
    if method == "cramers_v":
        types = CATEGORICAL if columns is None else USABLE
    else:
        types = NUMERIC if method == "pearson" else (*NUMERIC, "ordinal")
        types = types if columns is None else (*types, *TEMPORAL)
    others = "numbers, use method='pearson'" if method == "cramers_v" else "categories, use method='cramers_v'"
    names, notes = choose(table, columns, types, advice=f"For {others}.")
    if method == "cramers_v":
        # An id would go perfectly with every column.
        most = min(MOST_CATEGORIES, max(20, len(table) - 1))
        if crowded := [name for name, (distinct, _) in distinct_counts(table, names).items() if distinct > most]:
            names = [name for name in names if name not in crowded]
            notes.append(f"Not used, having more than {most} values: {quoted(crowded, limit=4)}.")
        if len(names) > MOST_CROSSED_COLUMNS:
            raise KutnaError(
                f"There are {len(names):,} columns, and cramers_v takes {MOST_CROSSED_COLUMNS}. Pick fewer."
            )
    if len(names) < 2:
        usable = f"only {names[0]!r} suits" if names else "none suits"
        raise KutnaError(" ".join([f"A correlation needs two columns, but {usable} the method {method}.", *notes]))
    return names, notes


def _strongest_first(r: Floats) -> Ints:
    """Equals keep their order, and NaN comes last. The stable sort is the slower by far, so it is kept for ties."""
    weakness = np.nan_to_num(-np.abs(r), nan=1)
    order = np.argsort(weakness)
    return order if np.diff(weakness[order]).all() else np.argsort(weakness, kind="stable")


def _matrix_frame(names: list[str], matrix: Floats) -> pl.DataFrame:
    columns = pl.Series(matrix.ravel(), nan_to_null=True).reshape(matrix.shape).arr.to_struct(names).struct.unnest()
    return columns.insert_column(0, pl.Series(free_name("column", names), names))


def _findings(frame: pl.DataFrame, clear: pl.DataFrame, method: Method) -> Iterator[str]:
    tested, strongest = frame["p"].count(), frame.row(0, named=True)
    if strongest["r"] is None:
        return
    if tested > 1:
        verb = "are" if len(clear) > 1 else "is"
        yield f"{some_of(len(clear), tested, 'pair')} {verb} linked beyond chance, allowing for the number of tests."
    for pair in clear.head(_MOST_TOLD_PAIRS).to_dicts():
        if method == "cramers_v":
            link = "are dependent"
        else:
            link = "rise together" if pair["r"] > 0 else "move in opposite directions"
        size = strength(pair["r"])
        yield f"{pair['a']!r} and {pair['b']!r} {link}, a {size} link: {_proof(pair, method, tested)}."
    if not len(clear):
        lead, proof = "Even " * (tested > 1), _proof(strongest, method, tested)
        yield f"{lead}{strongest['a']!r} and {strongest['b']!r} show no clear link: {proof}."


def _coefficient(r: float, method: Method) -> str:
    """Never rounded to a false 1.00 or 0.00."""
    spelled = f"{r:z.2f}" if 0.01 <= abs(r) <= 0.99 or abs(r) < 1e-6 else number(r, 6 if abs(r) > 0.5 else 1)
    return f"{_SYMBOLS[method]} = {spelled}"


def _proof(pair: dict[str, Any], method: Method, tests: int) -> str:
    verdict = "too few to test" if pair["p"] is None else chance(pair["p_adjusted"], tests)
    return f"{_coefficient(pair['r'], method)} in {count(pair['n'], 'row')}, {verdict}"


def _doubts(table: Table, told: Sequence[dict[str, Any]]) -> Iterator[str]:
    """A warning for each pair whose r is far above that of its ranks, which a sample of the rows shows."""
    if not (told := [pair for pair in told if abs(pair["r"]) > _WIDE_GAP]):
        return
    used = {pair[side] for pair in told for side in "ab"} | {table.with_role("weight")}
    rows = table.keep(name for name in table.columns if name in used).take(sample(len(table), _MOST_CHECKED_ROWS))
    weights = rows.weights()
    for pair in told:
        values = np.stack([as_floats(rows[pair[side]]) for side in "ab"])
        both = np.isfinite(values).all(axis=0)
        if both.sum() >= min(pair["n"], len(rows) / 10):
            own = None if weights is None else weights[both]
            rho = pairs.spearman_without_gaps(np.stack([pairs.rank_codes(each) for each in values[:, both]]), own).r[0]
            if abs(pair["r"]) - rho * np.sign(pair["r"]) > _WIDE_GAP:
                yield (
                    f"The link of {pair['a']!r} and {pair['b']!r} rests on their extreme values: by ranks it is about "
                    f"{rho:z.2f}. method='spearman' resists those."
                )


def _gap_note(table: Table, n: Floats) -> Iterator[str]:
    total = total_weight(table)
    if n.min() < total * (1 - 1e-9):
        used = " to ".join(dict.fromkeys(number(float(end)) for end in (n.min(), n.max())))
        yield f"Each pair uses the rows where both values are known: {used} of {number(total)}."


def _charts(table: Table, names: list[str], matrix: Floats, best: pl.DataFrame, method: Method) -> Iterator[Chart]:
    closest = np.nan_to_num(np.abs(matrix - np.eye(len(names))), nan=-1).max(axis=1)
    measured = int(np.count_nonzero(closest >= 0))
    drawn = np.sort(np.argsort(-closest, kind="stable")[: min(_MOST_DRAWN_COLUMNS, measured)])
    shown, signed = [names[index] for index in drawn], method != "cramers_v"
    pair = best.row(0, named=True)
    if pair["r"] is None:
        return
    if len(names) > 2 or not signed:
        yield heatmap(
            "How closely the columns go together",
            matrix[np.ix_(drawn, drawn)],
            shown,
            shown,
            "Column",
            "Column",
            _SYMBOLS[method],
            diverging=signed,
            limits=(-1 if signed else 0, 1),
            note=f"The {len(shown)} of {len(names):,} columns that have the strongest links." * (len(shown) < measured),
        )
    if signed and all(table.columns[pair[side]].type in NUMERIC for side in "ab"):
        rows, note = rows_to_show(table.keep([pair["a"], pair["b"]]))
        values = np.stack([Feature.of(rows, pair[side]).values(rows) for side in "ab"])
        complete = np.flatnonzero(~np.isnan(values).any(axis=0))
        title, (x, y) = f"{pair['a']} and {pair['b']}: {_coefficient(pair['r'], method)}", values[:, complete]
        yield with_note(scatter(title, x, y, pair["a"], pair["b"], rows=complete), note)

"""`frequencies`: how often each value occurs."""

from itertools import islice
from typing import Literal

import numpy as np
import polars as pl

from kutna.charts.bars import bars
from kutna.core.arrays import Floats
from kutna.core.columns import CATEGORICAL, Columns
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.table import Table
from kutna.core.words import cell, count, listed, number, percent, quoted
from kutna.stats.distribution import in_natural_order, tally
from kutna.stats.selection import MOST_TOLD, choose, count_type, gap_note, rest_note, weight_note

_FEW_VALUES = 50
_MOST_BARS = 30


@result_operator
def frequencies(table: Table, columns: Columns | None = None, *, sort: Literal["value", "count"] = "value") -> Result:
    """Count each value of a column, absolutely and relatively.

    The frame has `column`, `value`, `count`, `share`, `cumulative_count` and `cumulative_share`. Values are given as
    text if the columns differ in type. Missing and infinite values are left out of the counts and shares, and a finding
    says how many there are. Weights count as repeats of their rows.

    Args:
        table: The rows.
        columns: The columns. By default, the features and the label that have at most 50 distinct values, or are
            nominal or ordinal and unlike an id.
        sort: `value` lists the values in their own order, and `count` puts the commonest first.

    Examples:
        >>> kt.frequencies(kt.read("sample:golf"), "outlook").frame.select("value", "count").rows()
        [('overcast', 4), ('rain', 5), ('sunny', 5)]
    """
    names, notes = choose(table, columns, USABLE if columns is None else (*USABLE, "text"))
    if columns is None:
        varied = [name for name in names if _is_varied(table, name)]
        if varied == names:
            raise KutnaError(f"Every column has more than {_FEW_VALUES} values. Name one in columns, or use histogram.")
        if varied:
            names = [name for name in names if name not in varied]
            notes.append(f"Not used, having more than {_FEW_VALUES} values: {quoted(varied, limit=4)}.")
    weights = table.weights()
    tallies = {name: _sorted_tally(table[name], weights, sort) for name in names}
    told = {name: counts for name, counts in islice(tallies.items(), MOST_TOLD) if len(counts)}
    findings = [_finding(name, counts) for name, counts in told.items()]
    mixed = len({table[name].dtype for name in names}) > 1
    return Result(
        pl.concat(_frame(name, counts, mixed, count_type(table)) for name, counts in tallies.items()),
        findings=[*findings, *rest_note(len(names)), *gap_note(table, names), *weight_note(table), *notes],
        charts=lambda: [frequency_chart(name, counts) for name, counts in told.items()],
    )


def _is_varied(table: Table, name: str) -> bool:
    most = len(table) // 2 if table.columns[name].type in CATEGORICAL else 0
    return table[name].n_unique() > max(_FEW_VALUES, most)


def _sorted_tally(values: pl.Series, weights: Floats | None, sort: str) -> pl.DataFrame:
    counts = in_natural_order(tally(values, weights), ["value"])
    return _commonest_first(counts) if sort == "count" else counts


def _commonest_first(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.sort("count", descending=True, maintain_order=True)


def _frame(name: str, counts: pl.DataFrame, as_text: bool, counts_as: type[pl.DataType]) -> pl.DataFrame:
    sizes = counts["count"].to_numpy()
    return pl.DataFrame(
        {
            "column": pl.repeat(name, len(sizes), dtype=pl.String, eager=True),
            "value": counts["value"].cast(pl.String) if as_text else counts["value"],
            "count": pl.Series(sizes).cast(counts_as),
            "share": sizes / sizes.sum(),
            "cumulative_count": pl.Series(sizes.cumsum()).cast(counts_as),
            "cumulative_share": sizes.cumsum() / sizes.sum(),
        }
    )


def _finding(name: str, counts: pl.DataFrame) -> str:
    sizes, values = counts["count"].to_numpy(), count(len(counts), "distinct value")
    if len(counts) > 1 and sizes.min() == sizes.max():
        return f"{name!r} has {values}, all equally common ({count(sizes[0], 'row')} each)."
    top = _commonest_first(counts).head(3)
    first = zip(_labels(top["value"]), top["count"], strict=True)
    shown = listed(f"{value} ({number(size)}, {percent(size / sizes.sum())})" for value, size in first)
    return f"{name!r} has {values}{': ' if len(counts) <= 3 else '. The commonest are '}{shown}."


def _labels(values: pl.Series) -> list[str]:
    """Distinct values in words, with all their digits if rounding would make two alike."""
    short = [cell(value) for value in values]
    return short if len(set(short)) == len(short) else [str(value) for value in values]


def frequency_chart(name: str, counts: pl.DataFrame) -> Chart:
    """A bar for each row of a tally, or for the commonest if there are many."""
    note = ""
    if len(counts) > _MOST_BARS:
        note = f"The {_MOST_BARS} commonest of {len(counts):,} values."
        counts = _commonest_first(counts).head(_MOST_BARS)
    heights = np.asarray(counts["count"])
    return bars(f"The values of {name}", _labels(counts["value"]), heights, name, "Rows", note=note)

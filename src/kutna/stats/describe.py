"""`describe`: a row of figures for each column, and sentences on what stands out."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
import polars as pl

from kutna.charts.ranking import ranking
from kutna.core.columns import CATEGORICAL, NUMERIC, Columns
from kutna.core.features import USABLE, Feature
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.streaming.parts import added, is_streamed, summarise_parts
from kutna.core.streaming.passes import by_column, glimpse
from kutna.core.table import ROW, Table, free_name
from kutna.core.words import count, listed, number, percent, quoted
from kutna.stats.distribution import Distribution, MomentMethod, QuantileMethod, in_natural_order
from kutna.stats.frequencies import frequency_chart
from kutna.stats.profile import MOST_MODES, Contents, Profile, profile
from kutna.stats.selection import count_type, group_rows, require_few_groups, weight_note
from kutna.stats.sketches import DISTINCT_ERROR
from kutna.stats.summaries import distribution_chart

T = TypeVar("T")

_MOST_CHARTS = 12
_MOST_NAMED = 4
_SPELLED = ("min", "q1", "median", "mean", "q3", "max")
_REAL_FIGURES = ("min", "max", "range", "q1", "q3", "iqr", "variance", "std", "cv", "skewness", "kurtosis")
_KINDS = {"integer": "numeric", "real": "numeric", "date_time": "date and time"}
# For each reason to choose a centre: the centre, and the reason as said of one column and of several.
_REASONS = {
    "symmetric": ("mean", "is roughly symmetric", "are roughly symmetric"),
    "skewed": ("median", "is skewed", "are skewed"),
    "outliers": ("median", "has outliers", "have outliers"),
    "ordinal": ("median", "is ordinal", "are ordinal"),
    "multimodal": ("mode", "has more than one peak", "have more than one peak"),
    "two values": ("mode", "has only two values", "have only two values"),
    "nominal": ("mode", "is nominal", "are nominal"),
}


@result_operator
def describe(
    table: Table,
    columns: Columns | None = None,
    *,
    quantile_method: QuantileMethod = "linear",
    moments: MomentMethod = "sample",
    by: Columns | None = None,
) -> Result:
    """Give the counts, centre, spread and shape of each column.

    The frame has a row for each column. `centre` says which centre suits it, and `typical` gives that value: the mean
    if the column is symmetric, the median if it is skewed, ordinal or has outliers, the mode if it is nominal or has
    several peaks. `outliers` counts values more than 1.5 interquartile ranges beyond the quartiles. `kurtosis` is the
    excess over a normal distribution's. `modes` is empty if no value repeats, and lists at most 20; they are numbers
    if all the columns are numeric, and text otherwise. Further tables give the quartiles of dates, times and ordinals,
    and the lengths of texts. For tokens, `distinct` and `modes` are about single tokens. The charts show
    where the gaps are, and up to twelve columns, starting with the label.

    Missing and infinite values are counted in `missing` and take no other part. Weights count as repeats of their rows.

    In a table larger than memory, a column with more than 4,096 different values is sketched, and a finding says so.
    The rank of a quartile is then off by at most 0.1% of the values, and `distinct` by 5% (three standard errors).

    Args:
        table: The rows.
        columns: The columns to describe. By default all of them, whatever their role.
        quantile_method: `linear` interpolates between neighbouring values, as Excel's QUARTILE does. `empirical` takes
            the first value at which the share is reached, or the mean of two where it is met exactly.
        moments: `sample` corrects for the sample's size, as Excel's VAR, SKEW and KURT do. `population` does not.
        by: Columns whose values split the rows into at most 1,000 groups, each described by itself.

    Examples:
        >>> numbers = kt.read(pl.DataFrame({"x": [4, 5, 5, 2, 1, 5, 4, 4, 1]}))
        >>> kt.describe(numbers).frame.select("median", "modes", "centre").row(0)
        (4.0, [4, 5], 'mode')
    """
    keys = [] if by is None else table.pick(by, USABLE)
    names = [name for name in (table.columns if columns is None else table.pick(columns)) if name not in keys]

    def finish(name: str, contents: Contents) -> Profile:
        return profile(table, name, contents, quantile_method, moments)

    overall = shown = _profiles(table, names, [], finish)[()]
    findings = list(_findings(table, overall))
    labels = pl.DataFrame()
    if keys:
        by_group = _profiles(table, names, keys, finish)
        groups = pl.DataFrame(list(by_group), glimpse(table).keep(keys).schema, orient="row").with_row_index(ROW)
        groups, unordered = in_natural_order(groups, keys), list(by_group.values())
        each, groups = [unordered[place] for place in groups[ROW]], groups.drop(ROW)
        shown = [group[index] for index in range(len(names)) for group in each]
        labels = groups[np.tile(np.arange(len(groups)), len(names))]
        findings.insert(
            1, f"The figures are for {count(len(groups), 'group')} by {quoted(keys)}; what follows is about all rows."
        )
    if crowded := list(
        dict.fromkeys(each.name for each in shown if each.tied_modes > MOST_MODES and not _is_like_an_id(each))
    ):
        findings.append(f"Only the first {MOST_MODES} of the modes are listed for {quoted(crowded, _MOST_NAMED)}.")

    findings += _estimates([*overall, *shown])
    main, spelled, words = (
        _labelled(frame, labels) for frame in (_frame(table, shown), _spelled_frame(shown), _words_frame(shown))
    )
    further = {"Dates, times and ordinals": spelled.drop_nulls("min"), "Words in a text": words.drop_nulls("min")}
    return Result(
        main,
        metrics={"rows": len(table), "columns": len(names), "missing": sum(each["missing"] for each in overall)},
        findings=findings,
        tables={title: frame for title, frame in further.items() if len(frame)},
        charts=lambda: _charts(table, overall),
    )


def _profiles(
    table: Table, names: Sequence[str], keys: Sequence[str], finish: Callable[[str, Contents], Profile]
) -> dict[tuple[Any, ...], list[Profile]]:
    """Those of the columns in each group. Rows in memory are one part, which needs no sketch and no merging."""

    def summarise(then: Callable[[str, Contents], T], part: Table) -> dict[tuple[Any, ...], tuple[T, ...]]:
        def of_rows(rows: Table) -> tuple[T, ...]:
            return by_column(rows, names, lambda own, name, weights: then(name, Contents.of(own, name, weights)))

        if not keys:
            return {(): of_rows(part)}
        groups, members = group_rows(part, keys)
        return {key: of_rows(part.take(rows)) for key, rows in zip(groups.rows(), members, strict=True)}

    def merge(first: dict[Any, Any], second: dict[Any, Any]) -> dict[Any, Any]:
        require_few_groups(keys, len(first.keys() | second.keys()))
        merged: dict[Any, Any] = added(first, second)
        return merged

    if not is_streamed(table):
        return {key: list(own) for key, own in summarise(finish, table).items()}
    merged = summarise_parts(table, partial(summarise, lambda _, contents: contents.sketched()), merge)
    return {key: list(map(finish, names, own)) for key, own in merged.items()}


def _estimates(profiles: Sequence[Profile]) -> Iterator[str]:
    if rough := list(dict.fromkeys(each.name for each in profiles if each.error)):
        error = number(math.ceil(1e4 * max(each.error for each in profiles)) / 100)
        yield (
            f"The rows were read in parts, so some figures for {quoted(rough, _MOST_NAMED)} are estimates. A "
            f"quartile's rank is off by at most {error}% of the values, and the outliers by about as many. The "
            f"distinct values are within {percent(DISTINCT_ERROR)}, and only a clear mode is given. The rest is exact."
        )


def _labelled(frame: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """The groups' values after the column's name."""
    for place, values in enumerate(labels, start=1):
        frame.insert_column(place, values.alias(free_name(values.name, frame.columns)))
    return frame


def _frame(table: Table, profiles: Sequence[Profile]) -> pl.DataFrame:
    counts = count_type(table)
    schema: dict[str, Any] = {
        **dict.fromkeys(("column", "type", "role"), pl.String),
        **{"count": counts, "missing": counts, "distinct": pl.Int64, "mean": pl.Float64, "median": pl.Float64},
        **dict.fromkeys(_REAL_FIGURES, pl.Float64),
        "outliers": counts,
        **dict.fromkeys(("shape", "centre", "typical"), pl.String),
    }
    frame = pl.DataFrame(
        {figure: [each.figures.get(figure) for each in profiles] for figure in schema}, schema, strict=False
    )
    return frame.insert_column(frame.get_column_index("min"), _modes(profiles))


def _modes(profiles: Sequence[Profile]) -> pl.Series:
    types, modes = {each["type"] for each in profiles}, [each["modes"] for each in profiles]
    if types == {"integer"} and all(abs(mode) < 2**63 for each in modes for mode in each):
        return pl.Series("modes", modes, pl.List(pl.Int64), strict=False)
    if types <= set(NUMERIC) and all(mode == float(mode) for each in modes for mode in each):
        return pl.Series("modes", [list(map(float, each)) for each in modes], pl.List(pl.Float64))
    texts = [[m if isinstance(m, str) else str(m).removesuffix(".0") for m in each] for each in modes]
    return pl.Series("modes", texts, pl.List(pl.String))


def _spelled_frame(profiles: Sequence[Profile]) -> pl.DataFrame:
    rows = [(each.name, *map(each.spelled.get, _SPELLED)) for each in profiles]
    return pl.DataFrame(rows, dict.fromkeys(("column", *_SPELLED), pl.String), orient="row")


def _words_frame(profiles: Sequence[Profile]) -> pl.DataFrame:
    figures = ("min", "median", "mean", "max")
    rows = [(each.name, *map(each.words.get, figures)) for each in profiles]
    return pl.DataFrame(rows, {"column": pl.String, **dict.fromkeys(figures, pl.Float64)}, orient="row")


def _findings(table: Table, profiles: Sequence[Profile]) -> Iterator[str]:
    kinds = [_KINDS.get(each["type"], each["type"]) for each in profiles]
    sorts = listed((f"{kinds.count(kind):,} {kind}" for kind in dict.fromkeys(kinds)), limit=10)
    yield f"{count(len(table), 'row')} and {count(len(profiles), 'column')}{f': {sorts}' if sorts else ''}."
    yield from weight_note(table)
    if len(table):
        yield from _gaps(table, profiles)
        yield from _centres(profiles)


def _gaps(table: Table, profiles: Sequence[Profile]) -> Iterator[str]:
    gappy = sorted((each for each in profiles if each["missing"] and each["count"]), key=_share_missing, reverse=True)
    if gappy:
        shares = listed((f"{each.name!r} ({percent(_share_missing(each))})" for each in gappy), _MOST_NAMED)
        yield f"Values are missing in {shares}."
    elif not any(each["missing"] for each in profiles):
        yield "No value is missing."
    remarks = {
        "There are no values at all in {}.": [each.name for each in profiles if not each["count"]],
        "Infinite values in {} are counted as missing.": [
            each.name for each in profiles if each.infinite and each["missing"]
        ],
        "Nothing varies in {}.": [each.name for each in profiles if each["distinct"] == 1 and len(table) > 1],
        "Hardly a value repeats in {}, as in an id.": [each.name for each in profiles if _is_like_an_id(each)],
    }
    yield from (remark.format(quoted(names, _MOST_NAMED)) for remark, names in remarks.items() if names)


def _share_missing(column: Profile) -> float:
    return float(column["missing"] / (column["missing"] + column["count"]))


def _is_like_an_id(column: Profile) -> bool:
    slack = DISTINCT_ERROR * column["distinct"] if column.error else 0
    counts_up = column["type"] == "integer" and abs((column["range"] or 0) + 1 - column["distinct"]) <= slack
    return bool((counts_up or column["type"] == "nominal") and column["distinct"] > max(20, 0.95 * column["count"]))


def _centres(profiles: Sequence[Profile]) -> Iterator[str]:
    suited: dict[str, list[str]] = {reason: [] for reason in _REASONS}
    for each in profiles:
        reason = (each["shape"] or each["type"]).removeprefix("right-").removeprefix("left-")
        if reason in suited and each["centre"] and each["distinct"] > 1 and not _is_like_an_id(each):
            suited[reason].append(f"{each.name!r} ({each['typical']})")
    for reason, columns in suited.items():
        centre, *wordings = _REASONS[reason]
        if columns:
            yield f"The {centre} suits {listed(columns, _MOST_NAMED)}, which {wordings[len(columns) > 1]}."


def _charts(table: Table, profiles: Sequence[Profile]) -> list[Chart]:
    charts = []
    if gappy := sorted((each for each in profiles if each["missing"]), key=_share_missing, reverse=True):
        names, shares = [each.name for each in gappy], [100 * _share_missing(each) for each in gappy]
        charts.append(ranking("Where values are missing", names, shares, "Missing (%)"))
    drawn = [each for each in profiles if each["type"] in (*NUMERIC, *CATEGORICAL) and each["role"] != "weight"]
    drawn = [each for each in drawn if each["distinct"] > 1 and not _is_like_an_id(each)]
    for each in sorted(drawn, key=lambda each: each["role"] != "label")[:_MOST_CHARTS]:
        values = Contents.of(table, each.name, table.weights()).values if each.drawn is None else each.drawn
        if isinstance(values, Distribution) and each["type"] in NUMERIC:
            charts.append(distribution_chart(each.name, values))
            continue
        if isinstance(values, Distribution):
            levels = pl.Series(Feature.of(table, each.name).levels, dtype=table.schema[each.name])[
                values.values.astype(int)
            ]
            values = pl.DataFrame({"value": levels, "count": values.counts})
        assert isinstance(values, pl.DataFrame)
        charts.append(frequency_chart(each.name, in_natural_order(values, ["value"])))
    return charts

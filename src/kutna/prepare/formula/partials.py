"""Aggregates of a streamed table: what one part gives towards each, how two such are merged, and the last step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from kutna.prepare.formula.calls import Call

_VALUE = pl.col("value")
_SUM = pl.when(_VALUE.count() > 0).then(_VALUE.sum())
# The aggregates of the parts' own aggregates.
_AGAIN = {
    **dict.fromkeys(("count", "count_if", "sum"), _SUM),
    **dict.fromkeys(("min", "bool_and"), _VALUE.min()),
    **dict.fromkeys(("max", "bool_or"), _VALUE.max()),
    "first": _VALUE.drop_nulls().first(),
    "last": _VALUE.drop_nulls().last(),
}
# Each group's rows, the means of its two operands, and their sums of products about those means.
_N, _X, _Y, _XX, _YY, _XY = map(pl.col, ("n", "x", "y", "xx", "yy", "xy"))
_SAMPLE = pl.when(_N > 1).then(_XY / (_N - 1))
_FROM_MOMENTS = {
    **dict.fromkeys(("avg", "mean"), _X),
    **dict.fromkeys(("variance", "var", "var_samp", "covar", "covar_samp"), _SAMPLE),
    **dict.fromkeys(("stddev", "stdev", "std", "stddev_samp"), _SAMPLE.sqrt()),
    **dict.fromkeys(("var_pop", "covar_pop"), _XY / _N),
    "stddev_pop": (_XY / _N).sqrt(),
    "corr": _XY / (_XX * _YY).sqrt(),
}

Step = Callable[[pl.DataFrame], pl.DataFrame]


@dataclass(frozen=True)
class Partial:
    """`start` takes a part's keys and operands. `merge` takes such outcomes end to end, and `finish` their merger."""

    start: Step
    merge: Step
    finish: Step


def by_keys(frame: pl.DataFrame, keys: Sequence[str], *aggregates: pl.Expr) -> pl.DataFrame:
    if keys:
        return frame.group_by(keys).agg(aggregates)
    return frame.select(*aggregates, pl.len())  # The length makes sure of one row.


def partial_of(call: Call, aggregate: pl.Expr, keys: Sequence[str], operands: pl.Schema) -> Partial:
    """`operands` are the call's own, with any condition of its FILTER last."""

    def whole(rows: pl.DataFrame) -> pl.DataFrame:
        return by_keys(rows, keys, aggregate.alias("value"))

    def distinct(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.unique(maintain_order=True)

    arguments = list(operands)[: len(call.arguments)]
    wanted = pl.col(list(operands)[-1]) if call.only else pl.lit(True)
    plain = len(operands) == len(call.arguments) + bool(call.only)
    if call.distinct:
        return Partial(distinct, distinct, whole)
    if call.name in _AGAIN:
        return Partial(whole, lambda parts: by_keys(parts, keys, _AGAIN[call.name].alias("value")), _as_it_is)
    if call.name in _FROM_MOMENTS and plain and all(operands[name].is_numeric() for name in arguments):
        return _by_moments(_FROM_MOMENTS[call.name], keys, arguments, wanted)
    if call.name == "mode" and plain:
        return _by_tally(keys, pl.when(wanted).then(pl.col(arguments[0])))
    # A median, a quantile or a joined text needs every value.
    return Partial(_as_it_is, _as_it_is, whole)


def _by_moments(figure: pl.Expr, keys: Sequence[str], arguments: Sequence[str], wanted: pl.Expr) -> Partial:
    x, y = (pl.col(name).cast(pl.Float64) for name in (arguments[0], arguments[-1]))
    known = wanted & x.is_not_null() & y.is_not_null()

    def start(rows: pl.DataFrame) -> pl.DataFrame:
        one, zero = known.fill_null(False).cast(pl.Float64), pl.lit(0.0)
        columns = {"n": one, "x": pl.when(known).then(x), "y": pl.when(known).then(y)}
        return merge(rows.with_columns(**columns, xx=zero, yy=zero, xy=zero))

    def merge(parts: pl.DataFrame) -> pl.DataFrame:
        means = [pl.when(_N.sum() > 0).then((each * _N).sum() / _N.sum()) for each in (_X, _Y)]
        # Distances from the group's first mean are exactly zero in a constant column.
        shifted = [each - each.drop_nulls().first() for each in (_X, _Y)]
        dx, dy = (each - (each * _N).sum() / _N.sum() for each in shifted)
        products = [(own.sum() + (_N * a * b).sum()) for own, a, b in ((_XX, dx, dx), (_YY, dy, dy), (_XY, dx, dy))]
        return by_keys(parts, keys, _N.sum(), means[0].alias("x"), means[1].alias("y"), *products)

    return Partial(start, merge, lambda merged: merged.select(*keys, value=figure))


def _by_tally(keys: Sequence[str], values: pl.Expr) -> Partial:
    commonest = _VALUE.sort_by(_VALUE.is_null(), -_N, _VALUE).first()
    return Partial(
        lambda rows: rows.group_by(*keys, value=values).agg(n=pl.len().cast(pl.Int64)),
        lambda parts: parts.group_by(*keys, "value").agg(_N.sum()),
        lambda merged: by_keys(merged, keys, commonest),
    )


def _as_it_is(frame: pl.DataFrame) -> pl.DataFrame:
    return frame

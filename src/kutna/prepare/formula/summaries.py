"""Aggregates and ranks: learned from some rows, then looked up for any row by itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

import polars as pl

from kutna.core.memory import require_memory
from kutna.core.streaming.parts import each_part, is_streamed
from kutna.core.streaming.passes import glimpse
from kutna.core.streaming.streamed import detached
from kutna.core.table import Table
from kutna.core.words import quoted
from kutna.prepare.formula import values as v
from kutna.prepare.formula.calls import OF_NUMBERS, RANKS, Call, summaries
from kutna.prepare.formula.evaluate import Evaluator, pointing_at
from kutna.prepare.formula.partials import Partial, by_keys, partial_of
from kutna.prepare.formula.syntax import Node, parse
from kutna.prepare.keys import find_rows

# Each summary of a formula, by where it starts in the text: its keys as `_0`, `_1`, ..., then any `value`.
Learned = Mapping[int, pl.DataFrame]

# Gives a table's evaluator, and its rows' keys as `frame_of` names them.
Keyed = Callable[[Table], tuple[Evaluator, pl.DataFrame]]

_COPIES_TO_MERGE = 2
_FEWER_GROUPS = "Use fewer groups, or for a median or a quantile draw some rows with sample first"
_SPELLINGS = {"mean": "avg", "std": "stddev", "var": "variance", "quantile": "quantile_cont"}
COUNTS = ("count", "count_if")


def evaluator(table: Table, learned: Learned) -> Evaluator:
    def look_up(call: Call) -> pl.Series:
        known = learned[call.node.start]
        if not call.keys:
            return known["value"]
        keys = v.frame_of([rows.column(key) for key in call.keys])
        if call.name in RANKS:
            return _ranks(call, known, keys)
        found = known["value"].gather(find_rows(keys, known.drop("value"), gaps_match=True))
        return found.fill_null(0) if call.name in COUNTS else found

    rows = Evaluator(table, look_up)
    return rows


def learn(formula: Node, table: Table) -> dict[int, pl.DataFrame]:
    learned: dict[int, pl.DataFrame] = {}
    for call in summaries(formula):
        keyed = partial(_keyed, call, dict(learned))
        if call.name in RANKS:
            keys = keyed(table)[1]
            learned[call.node.start] = keys.unique(maintain_order=True) if call.name == "dense_rank" else keys
        else:
            learned[call.node.start] = summarise({"value": call}, table, keyed)
    return learned


def _keyed(call: Call, learned: Learned, table: Table) -> tuple[Evaluator, pl.DataFrame]:
    rows = evaluator(table, learned)
    return rows, v.frame_of([rows.column(key) for key in call.keys])


def summarise(calls: Mapping[str, Call], table: Table, keyed: Keyed) -> pl.DataFrame:
    """The distinct keys in sorted order, then a column for each aggregate."""
    if is_streamed(table):
        summed = _by_parts(calls or {"len": Call.of(parse("count(*)"))}, table, keyed)
    else:
        rows, keys = keyed(table)
        operands = keys.get_columns()
        aggregates = [_aggregate(call, rows, operands).alias(name) for name, call in calls.items()]
        summed = _sorted(by_keys(_frame(operands, rows), keys.columns, *aggregates), keys.columns)
    return summed.with_columns(v.finite(v.widened(summed[name])) for name in calls)


def _by_parts(calls: Mapping[str, Call], table: Table, keyed: Keyed) -> pl.DataFrame:
    def started(part: Table) -> list[tuple[Partial, pl.DataFrame]]:
        rows, keys = keyed(part)
        outcomes = []
        for call in calls.values():
            operands = keys.get_columns()
            aggregate, frame = _aggregate(call, rows, operands), _frame(operands, rows)
            way = partial_of(call, aggregate, keys.columns, frame[:, keys.width : len(operands)].schema)
            outcomes.append((way, detached(way.start(frame))))
        return outcomes

    first = glimpse(table)
    names, ways = keyed(first)[1].columns, [way for way, _ in started(first)]
    piles: list[list[pl.DataFrame]] = [[] for _ in ways]
    for outcomes in each_part(table, lambda part: [frame for _, frame in started(part)]):
        for pile, way, frame in zip(piles, ways, outcomes, strict=True):
            pile.append(frame)
            # Merging only once the pile has doubled keeps the time linear when most groups are small.
            if sum(map(len, pile)) > 2 * len(pile[0]):
                pile[:] = [way.merge(pl.concat(pile, how="vertical_relaxed"))]
        size = _COPIES_TO_MERGE * sum(frame.estimated_size() for pile in piles for frame in pile)
        require_memory(size, f"Working out {quoted(call.node.text for call in calls.values())}", _FEWER_GROUPS)
    ends = [way.finish(way.merge(pl.concat(p, how="vertical_relaxed"))) for way, p in zip(ways, piles, strict=True)]
    ends = [_sorted(end, names) for end in ends]
    return pl.DataFrame([*ends[0].select(names), *(end["value"].alias(n) for n, end in zip(calls, ends, strict=True))])


def _frame(operands: list[pl.Series], rows: Evaluator) -> pl.DataFrame:
    return v.frame_of(operands or [pl.Series([0])], len(rows.table))


def _sorted(groups: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    return groups.sort(keys, nulls_last=True) if keys else groups


def _aggregate(call: Call, rows: Evaluator, operands: list[pl.Series]) -> pl.Expr:
    """The aggregate as an expression on `operands`, to which it adds the columns that it needs."""
    with pointing_at(call.node):
        return _expression(call, rows, operands)


def _expression(call: Call, rows: Evaluator, operands: list[pl.Series]) -> pl.Expr:
    def operand(values: pl.Series) -> str:
        operands.append(values)
        return f"_{len(operands) - 1}"

    def argument(index: int, node: Node) -> str:
        if index and node.kind in ("number", "string"):
            return node.text
        values = rows.column(node)
        if call.name in OF_NUMBERS and not (call.name in ("avg", "mean", "median") and values.dtype.is_temporal()):
            values = v.as_number(values)
        return operand(v.as_text(values) if call.name == "string_agg" else values)

    arguments = [argument(index, node) for index, node in enumerate(call.arguments)]
    only = None if call.only is None else operand(rows.truth(call.only))
    aggregate = _own_aggregate(call, arguments, only)
    if aggregate is None:
        inside = "DISTINCT " * call.distinct + (", ".join(arguments) or "*")
        aggregate = pl.sql_expr(
            f"{_SPELLINGS.get(call.name, call.name)}({inside})" + (f" FILTER (WHERE {only})" if only else "")
        )
    # A trial on no rows finds a wrong type here, where the place in the formula is known.
    v.frame_of([each.clear() for each in operands]).select(aggregate)
    return aggregate


def _own_aggregate(call: Call, arguments: list[str], only: str | None) -> pl.Expr | None:
    """Those that Polars' SQL lacks, or that do not skip gaps there."""
    if len(arguments) != 1:
        return None
    values = (pl.col(arguments[0]).filter(pl.col(only)) if only else pl.col(arguments[0])).drop_nulls()
    values = values.unique(maintain_order=True) if call.distinct else values
    own = {
        "first": values.first(),
        "last": values.last(),
        "mode": values.mode().sort().first(),
        "stddev_pop": values.std(ddof=0),
        "var_pop": values.var(ddof=0),
    }
    return own.get(call.name)


def _ranks(call: Call, known: pl.DataFrame, keys: pl.DataFrame) -> pl.Series:
    """The rank that each row of `keys` would have among the `known` rows, were it the only new one."""
    *groups, order = keys.columns
    values = pl.col(order)
    if call.name == "cume_dist":
        ahead = values.rank("max", descending=call.descending)
    else:
        ahead = values.rank("min", descending=call.descending) - 1
    counts = {"ahead": ahead, "total": values.count()}
    tally = [(each.over(groups) if groups else each).cast(pl.Int64).alias(name) for name, each in counts.items()]

    found = keys.select(tally)
    if not keys.equals(known):
        # Count among all the rows, then take away what the new ones add.
        found = pl.concat([keys, known], how="vertical_relaxed").select(tally).head(len(keys)) - found
    ahead, total = pl.col("ahead"), pl.col("total")
    shares = {"cume_dist": ahead / total, "percent_rank": (ahead / (total - 1).clip(1)).clip(upper_bound=1)}
    return found.select(pl.when(total > 0).then(shares.get(call.name, ahead + 1))).to_series()

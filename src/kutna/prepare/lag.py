"""`lag`: the values of earlier rows."""

from typing import Annotated

import polars as pl
from annotated_types import Ge, Le, Len

from kutna.core.columns import NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE
from kutna.core.kinds import Kind
from kutna.core.memory import require_memory
from kutna.core.operator import table_operator
from kutna.core.settings import ColumnName
from kutna.core.table import Table, col
from kutna.core.words import count, quoted
from kutna.prepare.rows import require_some, sort_key

Steps = Annotated[int, Ge(-(10**9)), Le(10**9)]


@table_operator(Kind.RESHAPE)
def lag(
    table: Table,
    columns: Columns | None = None,
    *,
    steps: Steps | Annotated[list[Steps], Len(1, 10_000)] = 1,
    window: Annotated[int, Ge(1), Le(10**9)] = 1,
    by: Columns | None = None,
    order: ColumnName | None = None,
) -> Table:
    """Give each row the values of the rows before it, in columns named like `sales_lag_1`.

    Rows stay where they are. Steps count rows, not days, and never cross from one group to another. A row with nothing
    before it gets a missing value. The label's earlier values are features like any other. So that validation runs
    forward in time, a table with no `order` or `group` column gets an `order` column. Weights play no part.

    Args:
        table: The rows.
        columns: The columns to look back in. By default, the label, or with no label all numeric features.
        steps: How many rows back, or a list of such steps. A negative step looks ahead, to make a label to forecast,
            and is named like `sales_lead_1`.
        window: Take the mean of this many rows, back from each step, as in `sales_lag_1_mean_7`. Gaps are skipped.
        by: The columns that tell separate series apart. By default, the `group` column.
        order: The column that gives the time. By default the `order` column, or else the rows as they stand.

    Examples:
        >>> sales = kt.read(pl.DataFrame({"day": [3, 1, 2], "sold": [30, 10, 20]}))
        >>> kt.lag(sales, "sold", order="day")["sold_lag_1"].to_list()
        [20, None, 10]
    """
    label, group = table.with_role("label"), table.with_role("group")
    names = table.pick(columns or label or "numeric", NUMERIC if window > 1 else (*USABLE, "text"))
    series = require_some(table, by, "tell series apart") if by else [group] if group else []
    time = table.find(order, USABLE) if order else table.with_role("order")
    names = names if columns else [name for name in names if name not in (*series, time)]
    steps = list(dict.fromkeys([steps] if isinstance(steps, int) else steps))
    if not names:
        raise KutnaError(f"There is no column to look back in. Name some of {quoted(table.columns)} as columns.")
    if 0 in steps and window == 1:
        raise KutnaError("A step of 0 is the row itself. Use 1 for the row before.")
    if time and table[time].has_nulls():
        raise KutnaError(f"{time!r} is missing in {count(table[time].null_count(), 'row')}. Fill or filter them first.")
    require_memory(
        8 * len(table) * len(names) * len(steps), count(len(names) * len(steps), "column"), "Use fewer steps"
    )

    clock = None if time is None or (key := sort_key(table[time])).is_sorted() else pl.lit(key)
    added, made_from = {}, {}
    for name in names:
        for step in steps:
            values, title = col(name).shift(step), f"{name}_lag_{step}" if step >= 0 else f"{name}_lead_{-step}"
            if window > 1:
                known = pl.when(values.is_finite()).then(values)
                values, title = known.rolling_mean(window, min_samples=1), f"{title}_mean_{window}"
            if series or clock is not None:
                values = values.over([col(key) for key in series] or None, order_by=clock)
            # Only the past is known to a new row, so only the past stops counting as the column itself.
            added[title := table.free_name(title)], made_from[title] = values, [] if step > 0 else [name]
    lagged = table.with_columns(added, made_from=made_from)

    within = f" within each {quoted(series)}" if series else ""
    findings = [f"Added {quoted(added)}, following {f'the order of {time!r}' if time else 'the rows'}{within}."]
    if time and table.frame[list({*series, time})].n_unique() < len(table):
        findings.append(
            f"Some rows share a value of {time!r}, and were taken as they stand. Use by for several series."
        )
    if table.with_role("order") or group in series:
        return lagged.noting(*findings)
    position = lagged.free_name("position")
    times = pl.int_range(1, len(table) + 1, eager=True) if time is None else sort_key(table[time]).rank("dense")
    lagged = lagged.with_columns({position: times.cast(pl.Int64)}, made_from=(), role="order")
    return lagged.noting(*findings, f"Added the order column {position!r}, so that validation runs forward in time.")

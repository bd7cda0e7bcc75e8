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
from kutna.prepare.formula.values import frame_of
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
    forward in time, a table with no `order` or `group` column gets an `order` column: the one that gives the time, or
    a new one. Weights play no part.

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

    times = sort_key(table[time]) if time else pl.int_range(1, len(table) + 1, eager=True)
    keys = frame_of([times, *(table[key] for key in series)])
    shifts = {table.free_name(_title(name, step, window)): (name, step) for name in names for step in steps}
    along = [
        _shifted(col(f"value {name}"), step, window).alias(f"new {title}") for title, (name, step) in shifts.items()
    ]
    along.append((pl.col("_0") == pl.col("_0").shift()).alias("tied"))
    if series or not times.is_sorted():
        along = [each.over(keys.columns[1:] or None, order_by="_0") for each in along]
    found = keys.hstack([table[name].alias(f"value {name}") for name in names]).select(along)
    # Only the past is known to a new row, so only the past stops counting as the column itself.
    made_from = {title: [] if step > 0 else [name] for title, (name, step) in shifts.items()}
    lagged = table.with_columns({title: found[f"new {title}"] for title in shifts}, made_from=made_from)

    within = f" within each {quoted(series)}" if series else ""
    findings = [f"Added {quoted(shifts)}, following {f'the order of {time!r}' if time else 'the rows'}{within}."]
    if found["tied"].any():
        findings.append(
            f"Some rows share a value of {time!r}, and were taken as they stand. Use by for several series."
        )
    if table.with_role("order") or group in series:
        return lagged.noting(*findings)
    if time is None or table.columns[time].role != "regular" or times.dtype != table[time].dtype:
        time = lagged.free_name("position")
        lagged = lagged.with_columns({time: times}, made_from=())
    forward = f"{time!r} is now the order column, so that validation runs forward in time."
    return lagged.with_roles({time: "order"}).noting(*findings, forward)


def _title(name: str, step: int, window: int) -> str:
    title = f"{name}_lag_{step}" if step >= 0 else f"{name}_lead_{-step}"
    return title if window == 1 else f"{title}_mean_{window}"


def _shifted(values: pl.Expr, step: int, window: int) -> pl.Expr:
    values = values.shift(step)
    return values if window == 1 else pl.when(values.is_finite()).then(values).rolling_mean(window, min_samples=1)

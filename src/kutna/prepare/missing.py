"""`replace_missing`: filling gaps."""

from typing import Annotated, Any, Literal

import polars as pl
from annotated_types import Le

from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.settings import ColumnName, Count, Seed, Value
from kutna.core.state import State
from kutna.core.streaming.parts import change_parts
from kutna.core.streaming.passes import in_memory
from kutna.core.table import Table, col
from kutna.core.words import count
from kutna.prepare.fill_between import learn_series
from kutna.prepare.fill_constant import FILLABLE, fill_constant
from kutna.prepare.fill_nearest import learn_donors
from kutna.prepare.fills import Fills


def _kind(settings: Any) -> Kind:
    return {"drop_rows": Kind.FILTER, "constant": Kind.MAP}.get(settings.method, Kind.LEARNED)


@table_operator(_kind)
def replace_missing(
    table: Table,
    columns: Columns | None = None,
    *,
    method: Literal["average", "median", "constant", "nearest", "interpolate", "drop_rows"] = "average",
    value: Value | dict[ColumnName, Value] | None = None,
    neighbors: Annotated[Count, Le(100)] = 5,
    along: ColumnName | None = None,
    seed: Seed = 0,
) -> Table | State:
    """Fill in missing values, or drop the rows that have them.

    Every column is learned, so that a gap which first appears in new rows is filled too. Dates count as numbers, and
    a gap in free text becomes empty text. Whole numbers become real where they are filled with a fraction. Weights
    count as repeats of their rows in an average, and play no part in `interpolate`.

    Args:
        table: The rows.
        columns: The columns to fill. By default, all features.
        method: `average` uses the mean of a number and the commonest category. `median` uses the middle number or
            ordinal level instead. `constant` uses `value`. `nearest` averages the most similar rows, by Gower's
            distance over all features but ids, among at most 10,000 training rows. `interpolate` draws a line between
            the known numbers before and after, and carries a category forward, within each group if there is a `group`
            column. Those two keep training values in the model, and fill a new row from them alone. `drop_rows` leaves
            out each row with a gap.
        value: What `constant` fills with: one value, or one for each column by name. If no columns are named, a number
            fills the numeric columns and a word fills the categories and text. In the label, it counts as the truth.
        neighbors: How many rows `nearest` averages.
        along: The number or date that puts the rows in order for `interpolate`. By default, the `order` column, or
            else the rows as they stand.
        seed: Fixes the sample of rows that `nearest` searches in a large table.

    Examples:
        >>> gappy = kt.read(pl.DataFrame({"x": [1.0, None, 4.0]}))
        >>> kt.replace_missing(gappy).frame["x"].to_list()
        [1.0, 2.5, 4.0]
    """
    if method == "constant":
        if value is None:
            raise KutnaError("The method constant needs a value to fill with. Give one as value.")
        return fill_constant(table, columns, value)
    if value is not None:
        raise KutnaError(f"A value was given, which the method {method} does not use. Set method to constant.")
    if method == "drop_rows":
        complete = pl.all_horizontal(True, *(col(name).is_not_null() for name in table.pick(columns)))
        kept, dropped = change_parts(table, lambda part: (own := part.where(complete), len(part) - len(own)))
        return kept.noting(f"Dropped {count(dropped, 'row')} with missing values.", dropped_rows=dropped)
    names = table.pick(columns, FILLABLE)
    if method in ("nearest", "interpolate"):
        in_memory(table, f"The method {method}", "average or median")
    if method == "nearest":
        return learn_donors(table, names, neighbors, seed)
    if method == "interpolate":
        return learn_series(table, names, along)
    return Fills.of(table, names, median=method == "median")

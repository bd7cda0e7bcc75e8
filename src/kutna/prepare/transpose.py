"""`transpose`: rows as columns."""

import polars as pl

from kutna.core.columns import NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.table import Table
from kutna.core.words import count
from kutna.sources.cells import unique_names
from kutna.sources.convert import as_text
from kutna.sources.limits import require_size


@table_operator(Kind.RESHAPE)
def transpose(table: Table, columns: Columns | None = None, *, name: str = "column", prefix: str = "row_") -> Table:
    """Turn each column into a row, and each row into a column.

    The `id` column names the new columns. They are real if all the old ones are numbers, and otherwise nominal. Gaps
    stay gaps, and weights play no part.

    Args:
        table: The rows.
        columns: The columns to turn. By default, all features.
        name: The new `id` column, which holds the old columns' names.
        prefix: With no `id` column, what comes before the number of each row, counted from 1.

    Examples:
        >>> kt.transpose(pl.DataFrame({"a": [1, 2], "b": [3, 4]})).frame.row(0, named=True)
        {'column': 'a', 'row_1': 1.0, 'row_2': 2.0}
    """
    names = table.pick(columns, (*USABLE, "text"))
    if not names or not len(table):
        raise KutnaError("There is nothing to transpose. Give a table with rows and features.")
    require_size(len(names), len(table))
    numeric = all(table.columns[each].type in NUMERIC for each in names)
    cells = pl.DataFrame([table[each].cast(pl.Float64) if numeric else as_text(table[each]) for each in names])
    identifier = table.with_role("id")
    ids = as_text(table[identifier]).to_list() if identifier else [None] * len(table)
    headings = unique_names([name, *(given or f"{prefix}{row}" for row, given in enumerate(ids, 1))])
    turned = cells.transpose(column_names=headings[1:]).insert_column(0, pl.Series(headings[0], names))
    finding = f"Turned {count(len(names), 'column')} into rows, and {count(len(table), 'row')} into columns."
    return Table(turned).with_roles({headings[0]: "id"}).noting(finding)

"""`plot_parallel`: parallel coordinates."""

import numpy as np

from kutna.charts.look import Groups
from kutna.charts.parallel import Rail, parallel
from kutna.core.columns import Columns
from kutna.core.errors import KutnaError
from kutna.core.features import Feature
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import ColumnName, Seed
from kutna.core.table import Table
from kutna.core.words import listed
from kutna.plots.marks import Marks, MaxRows
from kutna.plots.rows import DRAWABLE, Rows

_USUAL_COLUMNS, _MOST_COLUMNS = 14, 30


@result_operator
def plot_parallel(
    table: Table | Result,
    columns: Columns | None = None,
    *,
    color: ColumnName | None = None,
    max_lines: MaxRows = 1000,
    seed: Seed = 0,
    title: str | None = None,
) -> Result:
    """Draw each row as a line across an upright axis for each column.

    Each axis runs from its column's lowest value to its highest, and a nominal one lists its categories. Rows with a
    gap in any of the columns are left out and counted. A row is drawn once whatever its weight, and a finding says so.
    The frame holds the rows that are drawn.

    Args:
        table: The rows, or any result, whose frame is then drawn.
        columns: From two to 30 columns, from left to right. By default, the first 14 numeric features.
        color: A column whose categories, or ranges, each get a colour. By default, the cluster or the label; `""`
            means none.
        max_lines: The most rows to draw. Beyond it, a sample keeps the extremes and some rows of every category.
        seed: Fixes the sample.
        title: The heading, in place of one made from the column names.

    Examples:
        >>> kt.plot_parallel(kt.read("sample:wine"), ["alcohol", "hue", "proline"]).findings
        ['A line for each row across alcohol, hue and proline, for 178 rows.']
    """
    rows = Rows(table)
    names = rows.columns(columns, _USUAL_COLUMNS if columns is None else _MOST_COLUMNS, DRAWABLE)
    if len(names) < 2:
        raise KutnaError(f"Parallel coordinates need two columns or more, but there is only {names[0]!r}. Name others.")
    colour = rows.colour_or_label(color)
    marks = Marks(rows, names, max_lines, seed, colour=colour, weigh_by_size=False, colour_groups=True)

    def draw() -> list[Chart]:
        groups = marks.look().colour
        rails = [_rail(marks, name) for name in names]
        heading = title or f"Each row across {len(names)} columns"
        return [parallel(heading, rails, groups if isinstance(groups, Groups) else None, marks.note)]

    return rows.result(marks.frame, marks.finding(f"A line for each row across {listed(names)}"), draw)


def _rail(marks: Marks, name: str) -> Rail:
    if categories := marks.categories(name):
        ticks = {(place + 0.5) / len(categories): category for place, category in enumerate(categories)}
        return Rail(name, (marks.axis(name, jitter=0.12).values + 0.5) / len(categories), ticks)
    feature = Feature.of(marks.table, name)
    values = feature.values(marks.table)
    low, high = float(values.min()), float(values.max())
    if low == high:
        return Rail(name, np.full(len(values), 0.5), {0.5: feature.spell(low)})
    return Rail(name, (values - low) / (high - low), {0.0: feature.spell(low), 1.0: feature.spell(high)})

"""`plot_scatter`, `plot_scatter_3d` and `plot_scatter_matrix`."""

from kutna.charts.points import point_matrix, points, points_3d
from kutna.core.columns import NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.operator import result_operator
from kutna.core.result import Result
from kutna.core.sampling import MOST_POINTS
from kutna.core.settings import ColumnName, Seed
from kutna.core.table import Table
from kutna.core.words import listed
from kutna.plots.marks import Marks, MaxRows
from kutna.plots.rows import DRAWABLE, Rows

_USUAL_MATRIX_COLUMNS, _MOST_MATRIX_COLUMNS = 5, 10
_MOST_MATRIX_POINTS = 12_000


@result_operator
def plot_scatter(
    table: Table | Result,
    x: ColumnName | None = None,
    y: ColumnName | None = None,
    *,
    color: ColumnName | None = None,
    size: ColumnName | None = None,
    shape: ColumnName | None = None,
    log_x: bool = False,
    log_y: bool = False,
    max_points: MaxRows = MOST_POINTS,
    seed: Seed = 0,
    title: str | None = None,
) -> Result:
    """Draw a point for each row. With `size`, it is a bubble chart.

    Rows with a gap in `x`, `y` or `size` are left out and counted; a gap in `color` is grey. Points on a nominal axis
    are spread a little, so that all can be seen. Weights set the points' area, unless `size` does. An `id` column
    names the point under the mouse. The frame holds the rows that are drawn.

    Args:
        table: The rows, or any result, whose frame is then drawn.
        x: The column across. By default, the first numeric one.
        y: The column upwards. By default, the next numeric one.
        color: A column of categories or of numbers. By default, the cluster or the label; `""` means none.
        size: A numeric column that sets each point's area. It must not be negative.
        shape: A column whose categories each get a shape.
        log_x: Whether `x` is on a logarithmic scale. Rows at or below zero are then left out and counted.
        log_y: The same for `y`.
        max_points: The most rows to draw. Beyond it, a sample keeps the extremes and some rows of every category.
        seed: Fixes the sample.
        title: The heading, in place of one made from the column names.

    Examples:
        >>> kt.plot_scatter(kt.read("sample:iris"), "petal_length", "petal_width").frame.columns
        ['petal_length', 'petal_width', 'species']
    """
    rows = Rows(table)
    x, y = _axes(rows, x=x, y=y)
    logarithmic = [name for name, wanted in ((x, log_x), (y, log_y)) if wanted]
    colour = rows.colour_or_label(color, [x, y])
    marks = Marks(rows, [x, y], max_points, seed, colour=colour, size=size, shape=shape, logarithmic=logarithmic)
    subject = f"{y} against {x}"
    return rows.result(
        marks.frame,
        marks.finding(subject),
        lambda: [points(title or subject, marks.axis(x), marks.axis(y), marks.look(), marks.note)],
    )


@result_operator
def plot_scatter_3d(
    table: Table | Result,
    x: ColumnName | None = None,
    y: ColumnName | None = None,
    z: ColumnName | None = None,
    *,
    color: ColumnName | None = None,
    size: ColumnName | None = None,
    shape: ColumnName | None = None,
    max_points: MaxRows = MOST_POINTS,
    seed: Seed = 0,
    title: str | None = None,
) -> Result:
    """Draw a point for each row in a cube that the mouse can turn.

    It needs a browser with WebGL. Gaps, nominal columns and weights are treated as in `plot_scatter`. The frame holds
    the rows that are drawn.

    Args:
        table: The rows, or any result, whose frame is then drawn.
        x: The column across. By default, the first numeric one.
        y: The column into the depth. By default, the next numeric one.
        z: The column upwards. By default, the next numeric one.
        color: A column of categories or of numbers. By default, the cluster or the label; `""` means none.
        size: A numeric column that sets each point's area. It must not be negative.
        shape: A column whose categories each get a shape.
        max_points: The most rows to draw. Beyond it, a sample keeps the extremes and some rows of every category.
        seed: Fixes the sample.
        title: The heading, in place of one made from the column names.

    Examples:
        >>> kt.plot_scatter_3d(kt.read("sample:iris")).findings
        ['petal_length against sepal_length and sepal_width, for 150 rows.']
    """
    rows = Rows(table)
    x, y, z = axes = _axes(rows, x=x, y=y, z=z)
    marks = Marks(rows, axes, max_points, seed, colour=rows.colour_or_label(color, axes), size=size, shape=shape)
    subject = f"{z} against {x} and {y}"
    return rows.result(
        marks.frame,
        marks.finding(subject),
        lambda: [points_3d(title or subject, marks.axis(x), marks.axis(y), marks.axis(z), marks.look(), marks.note)],
    )


@result_operator
def plot_scatter_matrix(
    table: Table | Result,
    columns: Columns | None = None,
    *,
    color: ColumnName | None = None,
    max_points: MaxRows | None = None,
    seed: Seed = 0,
    title: str | None = None,
) -> Result:
    """Draw a small scatter plot for each pair of columns.

    Rows with a gap in any of the columns are left out and counted. Points on a nominal axis are spread a little.
    Weights set the points' area. The frame holds the rows that are drawn.

    Args:
        table: The rows, or any result, whose frame is then drawn.
        columns: From two to ten columns. By default, the first five numeric features.
        color: A column of categories or of numbers. By default, the cluster or the label; `""` means none.
        max_points: The most rows to draw. Beyond it, a sample keeps the extremes and some rows of every category. By
            default, as many as make 12,000 points in all the panels together.
        seed: Fixes the sample.
        title: The heading, in place of one made from the column names.

    Examples:
        >>> kt.plot_scatter_matrix(kt.read("sample:iris")).frame.shape
        (150, 5)
    """
    rows = Rows(table)
    names = rows.columns(columns, _USUAL_MATRIX_COLUMNS if columns is None else _MOST_MATRIX_COLUMNS, DRAWABLE)
    if len(names) < 2:
        raise KutnaError(f"A scatter matrix needs two columns or more, but there is only {names[0]!r}. Name others.")
    most = max_points or min(MOST_POINTS, _MOST_MATRIX_POINTS // (len(names) * (len(names) - 1) // 2))
    marks = Marks(rows, names, most, seed, colour=rows.colour_or_label(color))
    return rows.result(
        marks.frame,
        marks.finding(f"Every pair of {listed(names)}"),
        lambda: [
            point_matrix(
                title or f"Every pair of {len(names)} columns", list(map(marks.axis, names)), marks.look(), marks.note
            )
        ],
    )


def _axes(rows: Rows, **given: str | None) -> list[str]:
    """The column of each axis, with a different numeric one for each that is not named."""
    taken = [rows.optional(name) for name in given.values()]
    chosen: list[str] = []
    for setting, name in given.items():
        chosen.append(rows.column(setting, name, DRAWABLE, NUMERIC, [*taken, *chosen]))
    return chosen

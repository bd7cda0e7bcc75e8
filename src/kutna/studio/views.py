"""What the worker does to show a result: its outline, pages of its tables, its charts and the rows behind them."""

import json
from typing import Any

import numpy as np
import polars as pl

from kutna.core.display import readable
from kutna.core.errors import KutnaError
from kutna.core.model import Model
from kutna.core.operator import find_operator
from kutna.core.plain import plain
from kutna.core.result import Chart
from kutna.core.table import Table, col
from kutna.core.words import cell, count
from kutna.export.tables import TABLE_WRITERS
from kutna.studio import shelf
from kutna.studio.catalogue import draws, kind_of
from kutna.studio.messages import Call, ColumnInfo, Page, ResultInfo, Selection, Sort, TableInfo, Window
from kutna.studio.shelf import Held

_LONGEST_CELL = 500
_MOST_METRICS = 60
_DIGITS_OF_DATA, _DIGITS_OF_FIGURES = 8, 4


def describe(id: str) -> ResultInfo:
    held = shelf.get(id)
    return ResultInfo(
        id=id,
        kind=kind_of(type(held.result)),
        summary=summary(held),
        findings=held.result.findings,
        metrics=dict(list(_metrics(held).items())[:_MOST_METRICS]),
        tables=[
            TableInfo(title=title, rows=len(table), columns=columns_of(held, title))
            for title, table in held.tables.items()
        ],
        outputs={name: f"{id}.{name}" for name in held.outputs},
        formats=formats(held),
    )


def summary(held: Held) -> str:
    """A few words for the step on the canvas: a table's size, or the first metric that is no count of rows or flag."""
    if isinstance(table := held.result, Table):
        return f"{count(len(table), 'row')} × {count(len(table.columns), 'column')}"
    metrics = {
        name: value for name, value in _metrics(held).items() if name != "rows" and value not in ("true", "false")
    }
    figures = (f"{name.replace('_', ' ')} {value}" for name, value in metrics.items())
    return next((figure for figure in figures if len(figure) <= 40), "")


def columns_of(held: Held, title: str = "") -> list[ColumnInfo]:
    columns = held.tables[title].columns if title in held.tables else {}
    return [ColumnInfo(name=name, type=column.type, role=column.role) for name, column in columns.items()]


def formats(held: Held) -> list[str]:
    of_tables = [suffix.lstrip(".") for suffix in TABLE_WRITERS] if held.tables else []
    return [
        *(["kutna", "pmml"] if isinstance(held.result, Model) else []),
        *of_tables,
        *["html"] * bool(held.result.link),
    ]


def page(id: str, window: Window) -> Page:
    held = shelf.get(id)
    table = held.table(window.table)
    places = np.arange(window.first_row, min(len(table), window.first_row + window.rows))
    if window.sort is not None:
        places = _order(held, window.table, window.sort).gather(places).to_numpy()
    shown = table.keep(list(table.columns)[window.first_column :][: window.columns]).take(places)
    frame, digits = (readable(shown), _DIGITS_OF_DATA) if table is held.result else (shown.frame, _DIGITS_OF_FIGURES)
    cells = [
        [None if value is None else cell(value, digits)[:_LONGEST_CELL] for value in row] for row in frame.iter_rows()
    ]
    return Page(numbers=(places + 1).tolist(), cells=cells)


def charts(id: str) -> str:
    """As JSON, so that the server need not look inside."""
    held = shelf.get(id)
    marked = [chart | {"selectable": _rows_behind(held, chart) is not None} for chart in held.charts]
    return json.dumps(marked, default=plain)


def statistics(id: str) -> ResultInfo:
    return describe(shelf.put(Held(find_operator("describe").run([shelf.get(id).table()], {}))))


def draw(id: str, chart: Call) -> ResultInfo:
    operator, table = find_operator(chart.op), shelf.get(id).table()
    if not draws(operator):
        raise KutnaError(f"{chart.op} is not a chart. Add it to the process as a step.")
    return describe(shelf.put(Held(operator.run([table], chart.settings), table)))


def select(id: str, selection: Selection) -> ResultInfo:
    held = shelf.get(id)
    table = _rows_behind(held, held.charts[selection.chart]) if selection.chart < len(held.charts) else None
    if table is None:
        raise KutnaError("The marks of this chart do not stand for rows.")
    if selection.cell is not None and (axes := held.charts[selection.chart]["layout"]["meta"]["rows"].get("cells")):
        rows = table.where(pl.all_horizontal(map(_in_cell, axes, selection.cell)))
    else:
        rows = table.take(np.array(sorted({place for place in selection.points if 0 <= place < len(table)}), np.int64))
    return describe(shelf.put(Held(rows)))


def _rows_behind(held: Held, chart: Chart) -> Table | None:
    """As declared by `standing_for_rows`. A result that shows another's chart, as `mine` does, lacks the rows."""
    declared = chart["layout"].get("meta", {}).get("rows")
    if declared is None or held.source is None:
        return None
    if "output" in declared:
        return held.outputs[declared["output"]].table() if declared["output"] in held.outputs else None
    return held.result.training_rows() if isinstance(held.result, Model) else Held(held.source).tables.get("")


def _in_cell(axis: dict[str, Any], place: int) -> pl.Expr:
    return col(axis["column"]).cast(pl.String).is_in(axis["values"][max(0, place) : place + 1])


def _metrics(held: Held) -> dict[str, str]:
    return {name: cell(value) for name, value in held.result.metrics.items() if isinstance(value, int | float | str)}


def _order(held: Held, title: str, sort: Sort) -> pl.Series:
    """The rows' places, with missing values last and ties as they were. The pages of one sort share it."""
    with held.sorting:
        if held.order is None or held.order[0] != (title, sort):
            table = held.table(title)
            key = col(table.find(sort.column))
            if table.columns[table.find(sort.column)].type == "vector":
                raise KutnaError(f"Column {sort.column!r} holds vectors, which have no order. Sort by another.")
            places = pl.arg_sort_by(key, descending=sort.descending, nulls_last=True, maintain_order=True)
            held.order = (title, sort), table.lazy.select(places).collect().to_series()
        return held.order[1]

"""What to colour the rows of a map by."""

from kutna.charts.look import Groups, Values
from kutna.core.columns import CATEGORICAL, NUMERIC
from kutna.core.features import as_floats
from kutna.core.table import Table
from kutna.plots.groups import grouped

_MOST_COLOURS = 12


def colouring(table: Table) -> Groups | Values | None:
    cluster = table.with_role("cluster")
    name = cluster or table.with_role("label")
    if name is None or table.columns[name].type not in (*NUMERIC, *CATEGORICAL):
        return None
    if table.columns[name].type in NUMERIC and not cluster:
        return Values(name, as_floats(table[name]))
    return grouped(table[name], _MOST_COLOURS, None, "name")[0]

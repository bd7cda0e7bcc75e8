"""What to colour the rows of a map by."""

import numpy as np

from kutna.charts.points import Groups, Values
from kutna.core.columns import CATEGORICAL, NUMERIC
from kutna.core.features import Feature
from kutna.core.table import Table


def colouring(table: Table) -> Groups | Values | None:
    name = table.with_role("cluster") or table.with_role("label")
    if name is None or table.columns[name].type not in (*NUMERIC, *CATEGORICAL):
        return None
    feature = Feature.of(table, name)
    if feature.type in NUMERIC:
        return Values(name, feature.values(table))
    codes = np.nan_to_num(feature.values(table), nan=len(feature.levels)).astype(np.intp)
    return Groups(name, [*feature.levels, "(missing)"], codes, muted=["(missing)"])

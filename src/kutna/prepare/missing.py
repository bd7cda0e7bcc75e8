"""`replace_missing`: filling gaps."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.columns import CATEGORICAL, NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.features import Feature
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.parallel import map_columns
from kutna.core.result import Result
from kutna.core.settings import Value, as_level
from kutna.core.state import State
from kutna.core.table import Table, col
from kutna.core.words import cell, count, quoted
from kutna.stats.weighted import known_values, mean, quantile


@dataclass(frozen=True)
class Fills(State):
    """The value that fills each column's gaps. It is `None` for a column that had no values to learn from."""

    values: dict[str, Any]
    only_fills_gaps: ClassVar[bool] = True

    def transform(self, table: Table) -> Table:
        def fill(name: str) -> pl.Series:
            column, value = table[name], self.values[name]
            if not column.has_nulls():
                return column
            whole = column.dtype.is_integer() and float(value).is_integer()
            return column.fill_null(int(value) if whole else value)

        names = [name for name, value in self.values.items() if value is not None]
        return table.with_columns(dict(zip(names, map_columns(fill, names, len(table)), strict=True)))

    def summarise(self, training: Table | None) -> Result:
        assert training is not None
        gaps = {name: n for name in self.values if (n := training[name].null_count())}
        filled = {name: n for name, n in gaps.items() if self.values[name] is not None}
        findings = [f"Filled {count(sum(filled.values()), 'missing value')} in {quoted(filled)}."] if filled else []
        if empty := [name for name in gaps if name not in filled]:
            findings.append(f"There are no values at all in {quoted(empty)}, so those gaps remain.")
        rows = [(name, n, cell(self.values[name])) for name, n in filled.items()]
        return Result(
            findings=findings or ["No values were missing."],
            metrics={"filled": sum(filled.values())},
            tables={"Filled": pl.DataFrame(rows, ["column", "missing", "filled with"], orient="row")} if rows else {},
        )


@table_operator(lambda settings: Kind.FILTER if settings.method == "drop_rows" else Kind.LEARNED)
def replace_missing(
    table: Table,
    columns: Columns | None = None,
    *,
    method: Literal["average", "median", "constant", "drop_rows"] = "average",
    value: Value | None = None,
) -> Table | Fills:
    """Fill in missing values, or drop the rows that have them.

    A value is learned for every column, so that a gap which first appears in new rows is filled too. Weights count as
    repeats of their rows.

    Args:
        table: The rows.
        columns: The columns to fill. By default, all features.
        method: `average` uses the mean of a number and the commonest category. `median` uses the middle number.
            `constant` uses `value`. `drop_rows` leaves out each row with a gap.
        value: What `constant` fills with.

    Examples:
        >>> gappy = kt.read(pl.DataFrame({"x": [1.0, None, 4.0]}))
        >>> kt.replace_missing(gappy).frame["x"].to_list()
        [1.0, 2.5, 4.0]
    """
    if method == "drop_rows":
        kept = table.where(pl.all_horizontal(True, *(col(name).is_not_null() for name in table.pick(columns))))
        return kept.noting(f"Dropped {count(len(table) - len(kept), 'row')} with missing values.")
    names = table.pick(columns, (*NUMERIC, *CATEGORICAL))
    if method == "constant":
        if value is None:
            raise KutnaError("The method constant needs a value to fill with. Give one as value.")
        return Fills({name: value if name in table.pick(None, NUMERIC) else as_level(value) for name in names})
    weights = table.weights()
    centres = map_columns(lambda name: _centre(table, name, weights, method == "median"), names, len(table))
    return Fills(dict(zip(names, centres, strict=True)))


def _centre(table: Table, name: str, weights: Floats | None, median: bool) -> Any:
    if table.columns[name].type in NUMERIC:
        values, weights = known_values(table[name], weights)
        if not len(values):
            return None
        return float(quantile(values, [0.5], weights)[0]) if median else mean(values, weights)
    feature = Feature.of(table, name)
    level_codes, weights = known_values(pl.Series(feature.values(table)), weights)
    if not len(level_codes):
        return None
    level = feature.levels[np.bincount(level_codes.astype(np.intp), weights).argmax()]
    return level == "true" if table[name].dtype == pl.Boolean else level

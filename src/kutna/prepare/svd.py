"""`svd`: the few directions that hold most of a table, with no centring."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Le

from kutna.core.arrays import Floats
from kutna.core.columns import NUMERIC, Columns
from kutna.core.design import Design
from kutna.core.errors import KutnaError
from kutna.core.features import Features
from kutna.core.operator import model_operator
from kutna.core.result import Result
from kutna.core.settings import Count, Positive
from kutna.core.state import State
from kutna.core.table import Table
from kutna.core.words import count, percent
from kutna.prepare.pca import signed
from kutna.prepare.placing import claim


@dataclass(frozen=True)
class SingularVectors(State):
    """The scores, which are called `names`, are `vectors @ row`. `values` belong to all components, kept or not."""

    design: Design
    names: tuple[str, ...]
    vectors: Floats
    values: Floats

    def reads(self, training: Table) -> list[str]:
        return self.design.sources

    def transform(self, table: Table) -> Table:
        scores = self.design.map_blocks(table, lambda x: x @ self.vectors.T)
        made = {name: pl.Series(column) for name, column in zip(self.names, scores.T, strict=True)}
        return table.with_columns(made, made_from=self.design.sources).drop(self.design.sources)

    def summarise(self, training: Table | None) -> Result:
        kept, shares = len(self.names), self.values / self.values.sum()
        held = min(1.0, float(shares[:kept].sum()))
        finding = f"Kept {count(kept, 'component')}, with {percent(round(held, 9))} of the sum of the singular values."
        return Result(
            pl.DataFrame({"component": self.names, "singular_value": self.values[:kept], "share": shares[:kept]}),
            metrics={"components": kept, "share": held},
            findings=[finding, *self.design.notes],
            tables={
                "Vectors": pl.DataFrame(
                    {"column": self.design.names} | dict(zip(self.names, self.vectors, strict=True))
                )
            },
        )


@model_operator
def svd(
    table: Table, columns: Columns | None = None, *, components: Count | Annotated[Positive, Le(1)] | None = None
) -> SingularVectors:
    """Decompose the numbers as they are, with no centring or scaling, by their singular values.

    `apply` puts the scores `svd_1`, `svd_2`, ... in place of the columns; chain it as `apply(svd(table), table)`. The
    largest entry of each vector is positive. Nominal columns are left as they are, and a gap stands at its column's
    mean. Weights count as repeats of their rows.

    Args:
        table: The rows.
        columns: The columns to combine. By default, all numeric features.
        components: How many to keep at most: a count, or a share of the sum of the singular values. By default, all.

    Examples:
        >>> kt.svd(pl.DataFrame({"a": [3, 0], "b": [0, 4]})).frame["singular_value"].to_list()
        [4.0, 3.0]
    """
    weights = table.weights()
    design = Design.of(table, Features.of(table, table.pick(columns, NUMERIC)), weighted=True)
    x = design.matrix(table) * (1 if weights is None else np.sqrt(weights)[:, None])
    if not x.any():
        raise KutnaError("There is no number but zero, so there are no components. Use other rows.")
    _, values, vectors = np.linalg.svd(np.linalg.qr(x, mode="r"), full_matrices=False)
    values = values[values > values[0] * 1e-12]
    if isinstance(components, float):
        components = int(np.searchsorted(np.cumsum(values) / values.sum(), components - 1e-12)) + 1
    vectors = signed(vectors[: len(values)][:components])
    taken = set(table.columns)
    return SingularVectors(design, tuple(claim(f"svd_{n + 1}", taken) for n in range(len(vectors))), vectors, values)

"""`pca`: a few uncorrelated columns that hold most of the variance of many."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Le

from kutna.charts.components import biplot, scree
from kutna.charts.theme import with_note
from kutna.core.arrays import Floats
from kutna.core.columns import NUMERIC, Columns
from kutna.core.errors import KutnaError
from kutna.core.features import Feature
from kutna.core.memory import require_memory
from kutna.core.operator import model_operator
from kutna.core.parallel import parallel_map
from kutna.core.result import Chart, Result
from kutna.core.sampling import rows_to_show
from kutna.core.settings import Count, Positive
from kutna.core.state import State
from kutna.core.table import Table
from kutna.core.words import count, percent, quoted
from kutna.prepare.colouring import colouring
from kutna.prepare.placing import claim
from kutna.stats.gram import column_means, reader, row_blocks, table_gram

_MOST_OF_THE_VARIANCE = 0.95
_DESCRIBED = 3


@dataclass(frozen=True)
class PrincipalComponents(State):
    """The scores, which are called `names`, are `loadings @ ((row - means) / scales)`.

    `variances` belong to all the components, kept or not.
    """

    features: tuple[Feature, ...]
    names: tuple[str, ...]
    means: Floats
    scales: Floats
    loadings: Floats
    variances: Floats
    notes: tuple[str, ...]

    @property
    def inputs(self) -> list[str]:
        return [feature.name for feature in self.features]

    def reads(self, training: Table) -> list[str]:
        return self.inputs

    def scores(self, table: Table, first: int | None = None) -> Floats:
        """Components by rows."""
        directions, read = self.loadings[:first] / self.scales, reader(table, self.features, self.means)
        require_memory(8 * len(directions) * len(table), f"{len(directions):,} components of {len(table):,} rows")
        scores = np.empty((len(directions), len(table)))

        def project(rows: slice) -> None:
            block = read(rows)
            block -= self.means[:, None]
            np.matmul(directions, block, out=scores[:, rows])

        parallel_map(project, row_blocks(len(table), len(self.features)))
        return scores

    def transform(self, table: Table) -> Table:
        # Earlier scores may still hold these names, and the new columns must not pass for them.
        taken = {*table.columns, *self.names}
        names = {claim(name, taken) if name in self.inputs else name: name for name in self.names}
        made = {name: pl.Series(values) for name, values in zip(names, self.scores(table), strict=True)}
        return table.with_columns(made, made_from=self.inputs).drop(self.inputs).rename(names)

    def summarise(self, training: Table | None) -> Result:
        kept, shares = len(self.names), self.variances / self.variances.sum()
        running = np.minimum(np.cumsum(shares), 1)
        figures = {"variance": self.variances[:kept], "share": shares[:kept], "cumulative": running[:kept]}
        loadings = {"column": self.inputs} | dict(zip(self.names, self.loadings, strict=True))

        def charts() -> list[Chart]:
            if training is None or kept < 2:
                return [scree(shares, kept)]
            rows, note = rows_to_show(training)
            plane = biplot(self.scores(rows, first=2), self.loadings, self.inputs, shares, colouring(rows))
            return [scree(shares, kept), with_note(plane, note)]

        return Result(
            pl.DataFrame({"component": self.names} | figures),
            metrics={"components": kept, "share": running[kept - 1]},
            findings=[self._headline(running), *self._meanings(shares), *self.notes],
            tables={"Loadings": pl.DataFrame(loadings)},
            charts=charts,
        )

    def _headline(self, running: Floats) -> str:
        kept, columns = len(self.names), count(len(self.features), "column")
        shown = kept if kept < len(running) else _enough(running, _MOST_OF_THE_VARIANCE)
        subject = "The first component holds" if shown == 1 else f"The first {shown:,} components hold"
        held = f"{subject} {percent(round(running[shown - 1], 9))} of the variance of {columns}."
        return held if shown == kept else f"{held} All {kept:,} were kept."

    def _meanings(self, shares: Floats) -> Iterator[str]:
        for name, loadings, share in zip(self.names[:_DESCRIBED], self.loadings, shares, strict=False):
            heaviest = np.argsort(-np.abs(loadings), kind="stable")[:4]
            heaviest = heaviest[np.abs(loadings[heaviest]) >= np.abs(loadings).max() / 2]
            sides = {"rises": heaviest[loadings[heaviest] > 0], "falls": heaviest[loadings[heaviest] < 0]}
            moves = [f"{verb} with {quoted(self.inputs[i] for i in side)}" for verb, side in sides.items() if len(side)]
            yield f"{name} ({percent(round(share, 9))}) {', and '.join(moves)}."


@model_operator
def pca(
    table: Table,
    columns: Columns | None = None,
    *,
    components: Count | Annotated[Positive, Le(1)] | None = None,
    matrix: Literal["correlation", "covariance"] = "correlation",
) -> PrincipalComponents:
    """Find the principal components: uncorrelated combinations of the columns, each with the most variance left.

    The frame has each kept `component` with its `variance`, `share` and `cumulative` share. The loadings have length
    1, and the largest of each component is positive. `apply` puts the scores `pc_1`, `pc_2`, ... in place of the
    columns; chain it as `apply(pca(table), table)`. Nominal columns are left as they are, so `encode` them first to
    include them. A gap stands at its column's mean. Weights count as repeats of their rows.

    Args:
        table: The rows.
        columns: The columns to combine. By default, all numeric features.
        components: How many to keep: a count, or a share of the variance such as 0.95. By default, all that vary.
        matrix: `correlation` gives every column a variance of 1 first. `covariance` keeps their own scales, which
            suits columns in the same units.

    Examples:
        >>> wine = kt.read("sample:wine")
        >>> kt.pca(wine).frame["variance"].round(4).to_list()[:3]
        [4.7059, 2.497, 1.4461]
        >>> kt.apply(kt.pca(wine, components=2), wine).frame.columns
        ['cultivar', 'pc_1', 'pc_2']
    """
    names = table.pick(columns, NUMERIC)
    if not names:
        raise KutnaError("There is no numeric column to combine. Turn categories into numbers with encode.")
    if isinstance(components, int) and components > len(names):
        raise KutnaError(f"{count(len(names), 'column')} cannot give {components:,} components. Ask for fewer.")
    features = tuple(Feature.of(table, name) for name in names)
    decompose = _from_rows if len(table) < len(names) else _from_products
    axes = decompose(table, features, matrix == "correlation")
    rank = int(np.count_nonzero(axes.variances > axes.variances.max(initial=0) * len(names) * 1e-15))
    if not rank:
        raise KutnaError(f"Nothing varies in {quoted(names)}, so there are no components. Use rows that differ.")
    variances = axes.variances[:rank]
    kept = _enough(np.cumsum(variances) / variances.sum(), components) if isinstance(components, float) else components
    notes = list(_notes(table, columns, names, axes, matrix))
    if rank < (kept or len(names)):
        notes.append(f"These rows vary in only {count(rank, 'direction')}, so there are no more components.")
    loadings = signed(axes.directions[: min(rank, kept or rank)])
    taken = set(table.columns) - set(names)
    made = tuple(claim(f"pc_{number + 1}", taken) for number in range(len(loadings)))
    return PrincipalComponents(features, made, axes.means, axes.scales, loadings, variances, tuple(notes))


@dataclass(frozen=True)
class _Axes:
    """`directions` has a row for each of the falling `variances`. `spreads` are the columns' standard deviations."""

    means: Floats
    spreads: Floats
    scales: Floats
    variances: Floats
    directions: Floats
    gappy: list[str]


def _from_products(table: Table, features: tuple[Feature, ...], standardise: bool) -> _Axes:
    whole, gappy = table_gram(table, features)
    covariance = whole.covariance()
    spreads = np.sqrt(np.maximum(covariance.diagonal(), 0))
    scales = _scales(spreads, standardise)
    variances, directions = np.linalg.eigh(covariance / scales / scales[:, None])
    return _Axes(whole.means, spreads, scales, variances[::-1], directions.T[::-1], gappy)


def _from_rows(table: Table, features: tuple[Feature, ...], standardise: bool) -> _Axes:
    """With fewer rows than columns, the rows are the smaller matrix."""
    means, gappy = column_means(table, features)
    weights = table.weights()
    weights = np.ones(len(table)) if weights is None else weights
    total = weights.sum()
    centred = reader(table, features, means)(slice(0, len(table))) - means[:, None]
    centred *= np.sqrt(weights / (total - 1 if total > 1 else total or 1))
    spreads = np.hypot.reduce(centred, axis=1, initial=0)
    scales = _scales(spreads, standardise)
    directions, lengths, _ = np.linalg.svd(centred / scales[:, None], full_matrices=False)
    # Centring takes one direction away, but for rounding.
    return _Axes(means, spreads, scales, lengths[: max(0, np.count_nonzero(weights) - 1)] ** 2, directions.T, gappy)


def _scales(spreads: Floats, standardise: bool) -> Floats:
    return np.where(standardise & (spreads > 0), spreads, 1.0)


def _enough(running: Floats, share: float) -> int:
    """How many components it takes to hold this share of the variance."""
    return min(len(running), int(np.searchsorted(running, share - 1e-12)) + 1)


def signed(directions: Floats) -> Floats:
    """Each with its largest loading positive. Rounding must not choose between two of one size."""
    largest = np.abs(directions).round(9).argmax(axis=1)
    return np.asarray(directions * np.sign(directions[np.arange(len(directions)), largest])[:, None] + 0.0)


def _notes(table: Table, columns: Columns | None, names: list[str], axes: _Axes, matrix: str) -> Iterator[str]:
    if columns is None and (others := [name for name in table.pick() if table.columns[name].type not in NUMERIC]):
        yield f"Left as they are, since they are not numbers: {quoted(others)}."
    if axes.gappy:
        yield f"Missing values in {quoted(axes.gappy)} stand at the column's mean."
    if constant := [name for name, spread in zip(names, axes.spreads, strict=True) if not spread]:
        yield f"Nothing varies in {quoted(constant)}, which no component uses."
    largest = int(axes.spreads.argmax())
    share = 1 / np.square(axes.spreads / axes.spreads[largest]).sum()
    if matrix == "covariance" and len(names) > 2 and share > 0.9:
        yield (
            f"{names[largest]!r} alone has {percent(share)} of the variance, so pc_1 is little more than that column. "
            "If the columns are in different units, set matrix to correlation."
        )

"""`collect_metrics`, `as_table` and `keep_features`: results as input to further steps."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from kutna.core.errors import KutnaError, unknown
from kutna.core.kinds import Kind
from kutna.core.model import Model
from kutna.core.operator import result_operator, table_operator
from kutna.core.process import names_of
from kutna.core.result import Result
from kutna.core.settings import Value
from kutna.core.state import State
from kutna.core.table import Table
from kutna.core.words import count, quoted
from kutna.sources.frames import from_frame, from_values
from kutna.validate.choice import Choice

# A metric's interval, baseline and spread over folds, which would crowd out the metrics themselves.
_COMPANIONS = ("_low", "_high", "_mean", "_std")


class Tabulated(Result):
    """A result whose frame is also its output `table`."""

    output_names = ("table",)

    @classmethod
    def of(cls, frame: pl.DataFrame, finding: str) -> "Tabulated":
        return cls(frame, findings=[finding], outputs={"table": from_frame(frame)})

    @property
    def table(self) -> Table:
        table = self.outputs["table"]
        assert isinstance(table, Table)
        return table


@result_operator
def as_table(result: Result) -> Tabulated:
    """Give a result's main table as the output `table`, which any step can take as data.

    Gaps, categories and weights are as they are in the result.

    Args:
        result: A ranking, a score, a model or any other result.

    Examples:
        >>> ranking = kt.as_table(kt.rank_features(kt.read("sample:golf"))).table
        >>> len(kt.filter(ranking, where="weight > 0.2"))
        1
    """
    if not result.frame.width:
        raise KutnaError("This result has no table. Use collect_metrics for its numbers.")
    return Tabulated.of(result.frame, f"A table of {count(result.frame.height, 'row')}.")


@result_operator
def collect_metrics(
    *results: Result, metrics: dict[str, str] | None = None, columns: dict[str, list[Value]] | None = None
) -> Tabulated:
    """Put the metrics of several results side by side, with a row for each result.

    The first column names each one's `step`. A metric that a result lacks is missing. The output `table` holds the
    same rows as data. Nominal columns and weights play no part.

    Args:
        results: Scores, models or any other results.
        metrics: The metric for each column, by the column's name. By default, all that are numbers.
        columns: Further columns, such as the setting that was varied, each with a value for every result.

    Examples:
        >>> iris = kt.read("sample:iris")
        >>> fits = [kt.cluster_quality(kt.kmeans(iris, k=k)) for k in (2, 3)]
        >>> kt.collect_metrics(*fits, metrics={"fit": "silhouette"}, columns={"k": [2, 3]}).frame.columns
        ['step', 'k', 'fit']
    """
    known = {name: value for result in results for name, value in result.metrics.items()}
    if metrics is None:
        plain = (name for name in known if not name.endswith(_COMPANIONS) and not name.startswith("baseline_"))
        metrics = {name: name for name in plain if isinstance(known[name], int | float)}
    if absent := [name for name in metrics.values() if name not in known]:
        raise unknown("metric", absent[0], known)
    for name, values in (columns or {}).items():
        if len(values) != len(results):
            raise KutnaError(f"{name!r} has {count(len(values), 'value')}, for {count(len(results), 'result')}.")
    cells: dict[str, list[Any]] = {"step": names_of([result.step for result in results]), **(columns or {})}
    cells |= {column: [result.metrics.get(name) for result in results] for column, name in metrics.items()}
    frame = pl.DataFrame([from_values(name, values) for name, values in cells.items()])
    return Tabulated.of(frame, f"{count(len(metrics), 'metric')} of {count(len(results), 'result')}.")


@dataclass(frozen=True)
class KeptFeatures(State):
    names: tuple[str, ...]

    def transform(self, table: Table) -> Table:
        return table.drop(set(table.pick()) - set(self.names))

    def summarise(self, training: Table | None) -> Result:
        return Result(findings=[f"Kept {count(len(self.names), 'feature')}: {quoted(self.names, limit=10)}."])


@table_operator(Kind.LEARNED)
def keep_features(table: Table, search: Model) -> KeptFeatures:
    """Keep the features that `search_features` chose, so that another learner can use them.

    Validation repeats the search in each fold. Columns with a special role stay. Gaps, categories and weights count as
    they did in the search.

    Args:
        table: The rows, with the columns that were searched.
        search: The result of `search_features`.

    Examples:
        >>> iris = kt.read("sample:iris")
        >>> kt.keep_features(iris, kt.search_features(kt.decision_tree(iris), k=1)).frame.columns
        ['petal_width', 'species']
    """
    if not isinstance(search.state, Choice) or "columns" not in search.state.facts:
        raise KutnaError("The model chose no features. Give the result of search_features.")
    return KeptFeatures(tuple(search.state.facts["columns"]))

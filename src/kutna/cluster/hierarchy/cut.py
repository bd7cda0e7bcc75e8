"""`cut`: the rows of a hierarchy with their clusters."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile

from kutna.cluster.hierarchy.model import Hierarchy
from kutna.cluster.membership import CLUSTER
from kutna.core.errors import KutnaError
from kutna.core.kinds import Kind
from kutna.core.lineage import lineage_of
from kutna.core.model import Model
from kutna.core.operator import table_operator
from kutna.core.pipeline import Transform, run_all, transforms_of
from kutna.core.result import Result
from kutna.core.settings import Count, NonNegative
from kutna.core.state import State, Stored
from kutna.core.table import Table


@dataclass(frozen=True)
class Unprepared(Stored):
    """How to show features as they were before any step learned to rescale, impute or encode them.

    `steps` take raw rows to that point. `columns` maps each name to show to its name there, or to `None` for a column
    that stays as it is.
    """

    steps: tuple[Transform, ...]
    columns: dict[str, str | None]

    @classmethod
    def of(cls, model: Model) -> Unprepared | None:
        table = model.training_rows()
        stages = lineage_of(table).stages
        learned = {column.origin for stage in stages if stage.learns for column in stage.written.values()}
        changed = [name for name in table.pick() if table.columns[name].origin in learned]
        if not changed or table.positions.has_nulls():
            return None
        plain = transforms_of(list(takewhile(lambda stage: not stage.learns, stages)))
        steps = (Transform("read", {}, model.fit.intake), *plain)
        earlier = run_all(steps, table.raw_rows())
        was_called = {earlier.columns[name].origin: name for name in earlier.pick()}
        present = {column.origin for column in table.columns.values()}
        columns: dict[str, str | None] = {}
        for name, column in table.columns.items():
            # A column that a step made, such as a principal component, gives way to those it was made from.
            used_up = [old for origin, old in was_called.items() if origin in column.made_from - present]
            if name in changed and column.origin not in was_called and used_up:
                columns |= {old: old for old in used_up if old not in table.columns}
            else:
                columns[name] = was_called.get(column.origin) if name in changed else None
        return cls(steps, columns)

    def restore(self, table: Table) -> Table:
        earlier = run_all(self.steps, table.raw_rows())
        names = {old: name for name, old in self.columns.items() if old is not None}
        also = [name for name, role in table.roles.items() if role != "regular"]
        restored = table.beside(earlier.keep(names).rename(names), names.values())
        return restored.keep(dict.fromkeys(name for name in (*self.columns, *also) if name in restored.columns))


@dataclass(frozen=True)
class Cut(State):
    hierarchy: Hierarchy
    unprepared: Unprepared | None

    def transform(self, table: Table) -> Table:
        shown = table if self.unprepared is None else self.unprepared.restore(table)
        if shown.roles.get(CLUSTER, "cluster") != "cluster":
            # The user's own column of that name is kept, as `apply` keeps it.
            shown = shown.with_roles({CLUSTER: "meta"}).rename({CLUSTER: shown.free_name(f"earlier {CLUSTER}")})
        return shown.beside(self.hierarchy.transform(table), [CLUSTER])

    def summarise(self, training: Table | None) -> Result:
        whole = self.hierarchy.summarise(training)
        shown = ["Features are shown as they were before the steps that prepared them."] * bool(self.unprepared)
        return Result(
            findings=[*whole.findings, *shown], metrics=whole.metrics, tables=whole.tables, charts=whole.chart_specs
        )


@table_operator(Kind.LEARNED)
def cut(hierarchy: Model, k: Count | None = None, *, height: NonNegative | None = None) -> Cut:
    """Give the rows of a hierarchy with a `cluster` column, from one cut through its tree.

    Features that a step above rescaled, imputed or encoded are shown as they were before it, gaps included. Clusters
    are numbered from the largest, by weight. In validation the hierarchy is refitted on each fold's training rows, and
    any other row gets the cluster of its nearest leaf.

    Args:
        hierarchy: A model from `hierarchical` or `divisive`.
        k: The number of clusters. The last k - 1 merges are undone, even where heights tie or fall. Separate trees
            stay apart. With neither this nor `height`, the hierarchy's own cut is used.
        height: In place of `k`: a cluster is a branch with no merge above this height.

    Examples:
        >>> tree = kt.hierarchical(kt.normalize(pl.DataFrame({"x": [1, 2, 3, 10, 12]})))
        >>> kt.cut(tree, k=2).frame.rows()
        [(1, 0), (2, 0), (3, 0), (10, 1), (12, 1)]
    """
    state = hierarchy.state
    if not isinstance(state, Hierarchy):
        maker = hierarchy.pipeline.final.op
        raise KutnaError(f"Only a hierarchy can be cut, and this model is from {maker}. Use apply to get its output.")
    return Cut(state if k is None and height is None else state.cut(k, height), Unprepared.of(hierarchy))

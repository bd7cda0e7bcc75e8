"""`find_traps`."""

from dataclasses import astuple, replace

import numpy as np
import polars as pl

from kutna.core.columns import Columns
from kutna.core.operator import result_operator
from kutna.core.result import Result
from kutna.core.settings import Seed
from kutna.core.table import Table
from kutna.validate.traps.copies import find_copies
from kutna.validate.traps.evidence import Search, Trap
from kutna.validate.traps.groups import find_group, group_sizes, other_names
from kutna.validate.traps.ids import find_id
from kutna.validate.traps.times import drifts, find_order, time_span

_SCHEMA = {"trap": pl.String, "column": pl.String, "evidence": pl.String, "handled": pl.Boolean}
_REMEDIES = {
    "id": "Leave it out.",
    "copy": "Leave it out, unless it is known before the outcome.",
    "group": "Give it the role group, so that validation is on unseen ones.",
    "order": "Give it the role order, so that validation is on later rows.",
}


@result_operator
def find_traps(table: Table, *, keep: Columns | None = None, unused: Columns | None = None, seed: Seed = 0) -> Result:
    """Find the columns that would make a score too good: ids, copies of the label, groups of rows, and time.

    The result has a row for each, with the `trap` (`id`, `copy`, `group` or `order`), its `column`, the `evidence`,
    and whether a role has `handled` it already. Nothing is changed. Columns are judged by their values, and names
    only settle doubts. Large tables are screened on a sample. A pattern of gaps counts as evidence, copies are sought
    only where there is a label, and weights play no part.

    Args:
        table: The rows.
        keep: Columns that are known to be ordinary features. If one is the likeliest group or order, there is none.
        unused: Columns that will not be features. They may still be the group or the order.
        seed: Fixes the sample.

    Examples:
        >>> iris = kt.derive(kt.read("sample:iris"), formulas={"code": "upper(species)"})
        >>> kt.find_traps(iris).frame.select("trap", "column").rows()
        [('copy', 'code')]
    """
    kept, ignored = (set(table.pick(names or [])) for names in (keep, unused))
    with np.errstate(over="ignore", invalid="ignore"):
        traps = _traps(Search(table, seed), kept, ignored) if len(table) else []
    findings = [f"{trap.evidence} {_REMEDIES[trap.trap]}" for trap in traps if not trap.handled]
    return Result(
        pl.DataFrame([astuple(trap) for trap in traps], _SCHEMA, orient="row"),
        metrics={"traps": len(findings)},
        findings=dict.fromkeys(findings) or ["No trap was found."],
    )


def _traps(search: Search, kept: set[str], unused: set[str]) -> list[Trap]:
    by_group, by_order = _group_and_order(search, kept)
    group, order = (trap.column if trap else None for trap in (by_group, by_order))
    if by_order and not by_order.handled:
        if by_order.column in kept:
            by_order = None
        elif by_group and search.label and not drifts(search, by_order.column):
            # Testing on rows that are both unseen and later costs many rows, so it needs a reason.
            steady = f"They follow one another in {order!r}, but {search.label!r} does not drift with it."
            by_group, by_order = replace(by_group, evidence=f"{by_group.evidence} {steady}"), None

    settled = {*kept, *unused, group, order}
    names = [name for name in search.table.pick() if name not in settled]
    ids = [trap for name in names if (trap := find_id(search, name))]
    names = _without(names, ids)
    ids += other_names(search, group, names) if group else []
    copies = find_copies(search, _without(names, ids), group, order)
    return [*ids, *copies, *filter(None, [by_group, by_order])]


def _group_and_order(search: Search, kept: set[str]) -> tuple[Trap | None, Trap | None]:
    table = search.table
    group, order = table.with_role("group"), table.with_role("order")
    keys = [name for name, role in table.roles.items() if role in ("id", "regular")]
    # A period has several rows too, so it is looked for first.
    by_order = Trap("order", order, time_span(search, order), True) if order else find_order(search, keys, None)
    if group:
        by_group: Trap | None = Trap("group", group, group_sizes(table, group), True)
    else:
        by_group = find_group(search, _without(keys, [by_order] if by_order else []))
        by_group = None if by_group and by_group.column in kept else by_group
    if by_group and not order:
        # Time may run within each group only.
        by_order = find_order(search, _without(keys, [by_group]), by_group.column)
    return by_group, by_order


def _without(names: list[str], traps: list[Trap]) -> list[str]:
    taken = {trap.column for trap in traps}
    return [name for name in names if name not in taken]

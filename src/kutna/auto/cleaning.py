"""The steps that get a table ready for mining, with a sentence for each."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import kutna as kt
from kutna.core.columns import Role
from kutna.core.errors import KutnaError
from kutna.core.table import Table
from kutna.core.words import count, quoted


@dataclass
class Cleaning:
    table: Table
    findings: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)


def clean(table: Table, roles: dict[str, Role], keep: Sequence[str], drop: Sequence[str]) -> Cleaning:
    cleaning = Cleaning(kt.set_role(table, roles).named("roles") if roles else table)
    _drop_columns(cleaning, [table.find(name) for name in keep], table.pick(list(drop)))
    _note_gaps(cleaning)
    return cleaning


def _drop_columns(cleaning: Cleaning, keep: list[str], drop: list[str]) -> None:
    table = cleaning.table
    if clash := [name for name in drop if name in keep or table.roles[name] in ("label", "group", "order")]:
        raise KutnaError(f"{quoted(clash)} cannot be both used and dropped. Remove one of the two options.")
    if drop:
        cleaning.findings.append(f"Left out as you asked: {quoted(drop)}.")
    useless = kt.drop_useless(table, [name for name in table.pick() if name not in (*keep, *drop)])
    cleaning.dropped = [*drop, *useless.metrics["dropped"]]
    if useless.metrics["dropped"]:
        cleaning.findings += [*useless.findings, "To use such a column anyway, name it with --keep."]
    if cleaning.dropped:
        cleaning.table = kt.select(table, drop=cleaning.dropped).named("useful")


def _note_gaps(cleaning: Cleaning) -> None:
    table = cleaning.table
    if gaps := {name: missing for name in table.pick() if (missing := table[name].null_count())}:
        cleaning.findings.append(
            f"There {'is' if sum(gaps.values()) == 1 else 'are'} {count(sum(gaps.values()), 'missing value')}, in "
            f"{quoted(gaps)}. Their rows were kept."
        )

"""One column's values in groups of rows, and the test that suits them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from kutna.core.arrays import Ints
from kutna.core.errors import KutnaError
from kutna.core.features import Feature
from kutna.core.table import Table
from kutna.core.words import cell, count, quoted
from kutna.stats import group_tests
from kutna.stats.distribution import Distribution
from kutna.stats.group_tests import Outcome
from kutna.stats.selection import group_rows

Method = Literal["auto", "welch", "pooled", "rank"]


@dataclass(frozen=True)
class Comparison:
    """`groups` holds those that have any values. `reason` says why ranks were compared unasked."""

    feature: Feature
    groups: dict[str, Distribution]
    outcome: Outcome
    ranked: bool = False
    reason: str = ""

    @classmethod
    def of(
        cls, table: Table, name: str, members: dict[str, Ints], method: Method, paired: bool, alpha: float
    ) -> Comparison:
        feature, weights = Feature.of(table, name), table.weights()
        values = feature.values(table)
        known = ~np.isnan(values) if weights is None else ~np.isnan(values) & (weights > 0)
        both = np.logical_and(*(known[rows] for rows in members.values())) if paired else None
        kept = {group: rows[known[rows] if both is None else both] for group, rows in members.items()}
        groups = {
            group: Distribution.of(values[rows], None if weights is None else weights[rows])
            for group, rows in kept.items()
            if len(rows)
        }
        if len(groups) < 2:
            return cls(feature, groups, Outcome())
        if paired:
            differences = np.subtract(*(values[rows] for rows in kept.values()))
            tested = [Distribution.of(differences)]
            of_means = group_tests.paired_means(tested[0], alpha)
        else:
            tested = list(groups.values())
            of_means = group_tests.compare_means(tested, method == "pooled", alpha)
        reason = _why_ranks(feature, tested, of_means) if method == "auto" else ""
        if method != "rank" and not reason:
            return cls(feature, groups, of_means)
        of_ranks = group_tests.paired_ranks(differences) if paired else group_tests.compare_ranks(tested)
        return cls(feature, groups, of_ranks, ranked=True, reason=reason)

    def extremes(self) -> tuple[str, str]:
        """The lowest group and the highest, by the measure that the test used."""
        names, spreads = list(self.groups), list(self.groups.values())
        if len(names) == 2:
            return (names[1], names[0]) if (self.outcome.effect_size or 0) > 0 else (names[0], names[1])
        order = np.argsort(group_tests.mean_ranks(spreads)[0] if self.ranked else [spread.mean for spread in spreads])
        return names[order[0]], names[order[-1]]


def _why_ranks(feature: Feature, tested: Sequence[Distribution], of_means: Outcome) -> str:
    if feature.type == "ordinal":
        return "the values are ordinal"
    if not of_means.test:
        return "a group has no spread"
    return "outliers or skew would sway the means" if any(map(group_tests.means_are_unsafe, tested)) else ""


def members_of(table: Table, by: str) -> dict[str, Ints]:
    """The rows of each group."""
    groups, rows = group_rows(table, [by])
    spelled = groups[by].cast(pl.String)
    members = {group: own.to_numpy() for group, own in zip(spelled, rows, strict=True) if group is not None}
    if len(members) < 2:
        raise KutnaError(f"{by!r} has {count(len(members), 'value')}, but two are needed. Name another in by.")
    if len(members) > 10 and 2 * len(members) > table[by].count() and not table.with_role("weight"):
        raise KutnaError(
            f"{by!r} has {len(members):,} values in {table[by].count():,} rows, so they are no groups. Discretize it, "
            "choose another column for by, or use correlation."
        )
    return members


def pair_up(table: Table, members: dict[str, Ints], subject: str) -> tuple[dict[str, Ints], int]:
    """The two groups' rows, lined up by subject, and how many had no partner."""
    if len(members) != 2:
        raise KutnaError(f"paired_by needs two groups, but there are {quoted(members)}. Filter the rows first.")
    if weight := table.with_role("weight"):
        raise KutnaError(f"Paired rows cannot have weights. Give {weight!r} another role with set_role.")
    sides = [pl.DataFrame({"subject": table[subject][rows], "row": rows}).drop_nulls() for rows in members.values()]
    for group, side in zip(members, sides, strict=True):
        if len(repeated := side["subject"].filter(side["subject"].is_duplicated())):
            raise KutnaError(
                f"{subject!r} is {cell(repeated[0])} in more than one row of the group {group!r}. Aggregate them."
            )
    pairs = sides[0].join(sides[1], on="subject", maintain_order="left").drop("subject")
    lined_up = {group: rows.to_numpy() for group, rows in zip(members, pairs, strict=True)}
    return lined_up, sum(map(len, members.values())) - 2 * len(pairs)

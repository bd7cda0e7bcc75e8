"""`mine`: the analyst's whole job, unaided."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import kutna as kt
from kutna.auto.cleaning import clean, read_and_changed
from kutna.auto.labelled import predict_label
from kutna.auto.large import within_memory
from kutna.auto.traps import trap_findings
from kutna.auto.unlabelled import explore
from kutna.core import progress
from kutna.core.columns import Role
from kutna.core.errors import KutnaError
from kutna.core.model import Model
from kutna.core.process import Process
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import count
from kutna.report.sections import Report, Section
from kutna.report.steps import versions
from kutna.sources.any_source import read_any

FILE_NAMES = ("report.html", "process.yaml", "model.kutna", "clusters.kutna")
_DEFAULT_SECONDS = 10.0
_PROFILE = ("column", "type", "role", "missing", "distinct", "typical", "min", "max")


class Mined(Report):
    """What `mine` found. Its process reruns the chosen steps without the search.

    `model` predicts the label. With no label, `clustering` gives rows their cluster, if there are clear ones.
    """

    model: Model | None = None
    clustering: Model | None = None
    ends: Sequence[Result] = ()

    @property
    def process(self) -> Process:
        return Process.ending_in(end.step for end in self.ends)

    @property
    def files(self) -> dict[str, Result | Process]:
        """What the command and the studio write, by file name."""
        values = (self, self.process, self.model, self.clustering)
        return {name: value for name, value in zip(FILE_NAMES, values, strict=True) if value is not None}


def mine(
    source: Any,
    label: str | None = None,
    *,
    time: float | None = None,
    group: str | None = None,
    order: str | None = None,
    keep: str | Sequence[str] | None = None,
    drop: str | Sequence[str] | None = None,
    seed: int = 0,
) -> Mined:
    """Do the analyst's whole job unaided, and report it in plain language.

    It cleans the table and looks for traps. Given a label, it finds a model and scores it on rows kept aside. Without
    one, it looks for dependences, clusters, rules, outliers, periods and topics.

    Args:
        source: A table, or anything that `read` takes.
        label: The column to predict, if the table has none.
        time: The budget, 10 by default. The work is planned from it and the table's size, and never from the clock.
        group: A column whose rows stay together in validation, such as a customer's id.
        order: A column that orders the rows in time, so that validation is on later rows.
        keep: Columns to use as they are, whatever they look like. The word `duplicates` keeps repeated rows.
        drop: Columns not to use.
        seed: Fixes all random draws.

    Examples:
        >>> kt.mine(kt.read("sample:wine")).metrics["beats_baseline"]
        True
    """
    if time is not None and not 0 < time < float("inf"):
        raise KutnaError(f"The time must be a number of seconds above zero, not {time}.")
    table = source if isinstance(source, Table) else read_any(source, label=label)
    if not len(table):
        raise KutnaError("The table has no rows, so there is nothing to mine.")
    subtitle = _subtitle(table, seed)
    whole = table
    table, sampled = within_memory(whole, label is not None, seed)
    with progress.task("Cleaning"):
        roles = _new_roles(table, label=label, group=group, order=order)
        cleaning = clean(table, roles, _names(keep), _names(drop), seed)
        profile = kt.describe(cleaning.table).frame[_PROFILE]
    effort = time / _DEFAULT_SECONDS if time else 1.0
    if cleaning.table.with_role("label"):
        found = predict_label(cleaning.table, effort, seed)
    else:
        found = explore(cleaning.table, effort, seed)

    opening, *details = found.sections
    if sampled:
        scope = f"The data here is a sample of {len(table):,} of the table's {count(len(whole), 'row')}."
        opening = replace(opening, content=opening.content.remarking(scope))
    traps = trap_findings(cleaning, seed)
    if found.model is None:  # With no score to flatter, they are only changes.
        cleaning.findings[:0], traps = traps, []
    traps += [*found.warnings, *sampled]
    warnings = [Section("Read this first", Result(findings=traps), is_warning=True)] * bool(traps)
    cleaned = read_and_changed(whole, cleaning)
    mined = Mined(
        found.frame,
        metrics={**found.metrics, "dropped": cleaning.dropped},
        findings=[finding for section in (opening, *warnings, cleaned) for finding in section.content.findings],
        charts=lambda: [chart for section in found.sections for chart in section.content.chart_specs()],
    )
    mined.title, mined.ends, mined.model, mined.clustering = found.title, found.ends, found.model, found.clustering
    columns = Section("The columns", Result(profile), is_appendix=True)
    mined.sections = [opening, *warnings, cleaned, *details, columns, *found.appendix, _repeating(seed)]
    mined.subtitle, mined.link = subtitle, mined.ends[-1].link
    return mined


def _repeating(seed: int) -> Section:
    same = f"Random draws used the seed {seed}, and no work depends on the clock, so a rerun is identical."
    return Section("Repeating this work", Result(findings=[same, versions()]))


def _new_roles(table: Table, **wanted: str | None) -> dict[str, Role]:
    wanted["label"] = wanted["label"] or table.with_role("label")
    given = {role: table.find(name) for role, name in wanted.items() if name is not None}
    if len(set(given.values())) < len(given):
        raise KutnaError("One column cannot be two of the label, the group and the order. Name different columns.")
    roles: dict[str, Any] = {name: role for role, name in given.items() if table.roles[name] != role}
    return roles


def _names(names: str | Sequence[str] | None) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()


def _subtitle(table: Table, seed: int) -> str:
    source = next(iter(table.process.steps.values())).settings.get("source")
    facts = [count(len(table), "row"), count(len(table.columns), "column"), f"seed {seed}"]
    return " · ".join([Path(source).name, *facts] if isinstance(source, str) else facts)

"""The steps that get a table ready for mining, with a sentence for each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import kutna as kt
from kutna.core.columns import Role
from kutna.core.errors import KutnaError
from kutna.core.table import Table
from kutna.core.words import count, quoted
from kutna.sources.column_types import MOST_NUMBERED_CATEGORIES

_MOST_TERMS = 20_000


@dataclass
class Cleaning:
    table: Table
    findings: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)


def clean(table: Table, roles: dict[str, Role], keep: Sequence[str], drop: Sequence[str]) -> Cleaning:
    cleaning = Cleaning(kt.set_role(table, roles).named("roles") if roles else table)
    _take_codes_as_classes(cleaning, [name for name, role in roles.items() if role == "label"])
    _drop_repeated_rows(cleaning)
    _drop_columns(cleaning, table.pick(list(keep)), table.pick(list(drop)))
    _note_gaps(cleaning)
    return cleaning


def _take_codes_as_classes(cleaning: Cleaning, new_labels: list[str]) -> None:
    """As `read` would have, had it been told the label."""
    table = cleaning.table
    for name in new_labels:
        if table.types[name] == "integer" and table[name].drop_nulls().n_unique() <= MOST_NUMBERED_CATEGORIES:
            cleaning.table = kt.set_type(table, {name: "nominal"}).named("classes")
            cleaning.findings.append(f"The label {name!r} holds a few whole numbers, which were taken as classes.")


def _drop_repeated_rows(cleaning: Cleaning) -> None:
    """A copy of a test row among the training rows flatters the score. Rows that chance made equal are real, though."""
    table = cleaning.table
    distinct = kt.drop_duplicates(table)
    if table.with_role("weight") or not (repeats := distinct.metrics.get("dropped")):
        return
    if _pairs_equal_by_chance(table) > repeats / 100:
        cleaning.findings.append(
            f"Kept {count(repeats, 'row')} equal to an earlier one, as chance alone could have made them equal."
        )
        return
    cleaning.table = distinct.named("distinct")
    cleaning.findings.append(
        f"Dropped {count(repeats, 'exact copy', 'exact copies')} of other rows, so that no test row is also a "
        "training row."
    )


def _pairs_equal_by_chance(table: Table) -> float:
    """How many pairs of rows would be equal if the columns were independent."""
    shares = (column.alias("value").value_counts(normalize=True)["proportion"].to_numpy() for column in table.frame)
    return math.comb(len(table), 2) * math.prod(float(share @ share) for share in shares)


def _drop_columns(cleaning: Cleaning, keep: list[str], drop: list[str]) -> None:
    table = cleaning.table
    if clash := [name for name in drop if name in keep or table.roles[name] in ("label", "group", "order")]:
        raise KutnaError(f"{quoted(clash)} cannot be both used and dropped. Remove one of the two options.")
    if drop:
        cleaning.findings.append(f"Left out as you asked: {quoted(drop)}.")
    useless = kt.drop_useless(table, [name for name in table.pick() if name not in (*keep, *drop)])
    cleaning.dropped = [*drop, *useless.metrics["dropped"]]
    if len(cleaning.dropped) == len(table.columns):
        cleaning.dropped = drop  # Otherwise nothing would be left to describe.
    elif useless.metrics["dropped"]:
        cleaning.findings.append(f"{' '.join(useless.findings)} To use such a column anyway, name it with --keep.")
    if cleaning.dropped:
        cleaning.table = kt.select(table, drop=cleaning.dropped).named("useful")


def _note_gaps(cleaning: Cleaning) -> None:
    table, label = cleaning.table, cleaning.table.with_role("label")
    if gaps := {name: missing for name in table.pick() if (missing := table[name].null_count())}:
        total = sum(gaps.values())
        cleaning.findings.append(f"Found {count(total, 'missing value')} in {quoted(gaps)}, and kept those rows.")
    if label and (unlabelled := table[label].null_count()):
        cleaning.findings.append(f"Left out {count(unlabelled, 'row')} with no value of {label!r}.")


def with_words(cleaning: Cleaning) -> Table:
    """The cleaned table, with its free text in a form that learners can use."""
    table = cleaning.table
    texts = [name for name in table.pick(None, ("text", "tokens")) if table[name].count()]
    if not texts:
        return table
    cleaning.findings.append(f"The free text in {quoted(texts)} was used through its words, weighted by TF-IDF.")
    return kt.vectorize(table, texts, max_terms=_MOST_TERMS).named("words")

"""The steps that get a table ready for mining, with a sentence for each and the flag that undoes it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import kutna as kt
from kutna.auto.duplicates import count_repeats, equal_by_chance
from kutna.auto.repairs import REPAIRS, Repair, blank_codes, flag, keep_flag
from kutna.core.columns import CATEGORICAL, NUMERIC, TEMPORAL, Role, loose_match
from kutna.core.errors import KutnaError
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import count, listed, quoted
from kutna.report.sections import Section
from kutna.sources.column_types import MOST_NUMBERED_CATEGORIES
from kutna.validate.traps.evidence import Trap

_MOST_TERMS = 20_000
# `--keep` takes this word as well as columns.
DUPLICATES = "duplicates"
# A few rows that differ only in their id are different customers. This share of them are copies.
_SUSPECT_SHARE = 0.05
_SIZE = re.compile(r"^Read [\d,]+ rows? and [\d,]+ columns?, with")
_KINDS = {
    "numbers": NUMERIC,
    "categories": CATEGORICAL,
    "dates or times": TEMPORAL,
    "text": ("text", "vector"),
    "lists of items": ("tokens",),
}


@dataclass
class Cleaning:
    """`trapped` has the rows of `table`, and also the columns that were left out as `traps`."""

    table: Table
    findings: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    traps: list[Trap] = field(default_factory=list)
    trapped: Table | None = None

    def take(self, repair: Repair | None) -> None:
        if repair:
            self.table = repair.table
            self.findings += repair.findings


def clean(table: Table, roles: dict[str, Role], keep: Sequence[str], drop: Sequence[str], seed: int = 0) -> Cleaning:
    cleaning = Cleaning(kt.set_role(table, roles).named("roles") if roles else table)
    columns = [name for name in keep if name != DUPLICATES or loose_match(name, table.columns)]
    kept, unwanted = cleaning.table.pick(columns), cleaning.table.pick(list(drop))
    if clash := [n for n in unwanted if n in kept or cleaning.table.roles[n] in ("label", "group", "order")]:
        raise KutnaError(f"{quoted(clash)} cannot be both used and dropped. Remove one of the two options.")

    cleaning.take(blank_codes(cleaning.table, [*kept, *unwanted]))
    _take_codes_as_classes(cleaning, [name for name, role in roles.items() if role == "label"])
    if DUPLICATES not in keep:
        _drop_repeated_rows(cleaning, [])
    _disarm_traps(cleaning, kept, unwanted, seed)
    ids = [trap.column for trap in cleaning.traps if trap.trap == "id"]
    if DUPLICATES not in keep and ids and cleaning.table.with_role("label"):
        _drop_repeated_rows(cleaning, ids)
    cleaning.trapped = cleaning.table
    _drop_columns(cleaning, kept, unwanted)
    _note_gaps(cleaning)
    for repair in REPAIRS if cleaning.table.with_role("label") else ():
        cleaning.take(repair(cleaning.table, [*kept, *unwanted]))
    return cleaning


def _take_codes_as_classes(cleaning: Cleaning, new_labels: list[str]) -> None:
    """As `read` would have, had it been told the label."""
    table = cleaning.table
    for name in new_labels:
        if table.types[name] == "integer" and table[name].drop_nulls().n_unique() <= MOST_NUMBERED_CATEGORIES:
            cleaning.table = kt.set_type(table, {name: "nominal"}).named("classes")
            cleaning.findings.append(
                f"The label {name!r} holds a few whole numbers, which were taken as classes. To predict it as a "
                f"number, give {flag('type', f'{name}=real')}."
            )


def _drop_repeated_rows(cleaning: Cleaning, ids: list[str]) -> None:
    """A copy of a test row among the training rows flatters the score. Rows that chance made equal are real, though."""
    table = cleaning.table
    names = [name for name in table.columns if name not in ids]
    compared = table.keep(names).frame
    repeats = 0 if table.with_role("weight") else count_repeats(compared)
    if repeats <= (_SUSPECT_SHARE * len(table) if ids else 0):
        return
    if equal_by_chance(compared, repeats):
        if not ids:
            cleaning.findings.append(
                f"Kept {count(repeats, 'row')} equal to an earlier one, as chance alone could have made them equal."
            )
        return
    cleaning.table = kt.drop_duplicates(table, names if ids else None).named("distinct")
    dropped = len(table) - len(cleaning.table)
    what = f"{count(dropped, 'exact copy', 'exact copies')} of other rows"
    if ids:
        what = f"{count(dropped, 'row')} that repeat another in all but {quoted(ids)}"
    why = ", so that no test row is also a training row" if table.with_role("label") else ""
    cleaning.findings.append(f"Dropped {what}{why}. To keep them, give --keep {DUPLICATES}.")


def _disarm_traps(cleaning: Cleaning, kept: list[str], unwanted: list[str], seed: int) -> None:
    """Give the group and the order their roles."""
    found = kt.find_traps(cleaning.table, keep=kept, unused=unwanted, seed=seed)
    cleaning.traps = [Trap(*row) for row in found.frame.iter_rows()]
    roles: dict[str, Role] = {
        t.column: t.trap for t in cleaning.traps if t.trap in ("group", "order") and not t.handled
    }
    if roles:
        cleaning.table = kt.set_role(cleaning.table, roles).named("validation_roles")
    table, order = cleaning.table, cleaning.table.with_role("order")
    if order and table.with_role("label") and 0 < (undated := table[order].null_count()) < len(table):
        cleaning.table = kt.replace_missing(table, order, method="drop_rows").named("dated")
        cleaning.findings.append(f"Left out {count(undated, 'row')} with no {order!r}, and so no place in time.")


def _drop_columns(cleaning: Cleaning, kept: list[str], unwanted: list[str]) -> None:
    table = cleaning.table
    if unwanted:
        cleaning.findings.append(f"Left out as you asked: {quoted(unwanted)}.")
    trapped = [trap.column for trap in cleaning.traps if trap.trap in ("id", "copy")]
    spared = {*kept, *unwanted, *trapped}
    useless = kt.drop_useless(table, [name for name in table.pick() if name not in spared], ids=False)
    cleaning.dropped = [*unwanted, *trapped, *useless.metrics["dropped"]]
    if len(cleaning.dropped) == len(table.columns):
        cleaning.dropped, cleaning.traps = unwanted, []  # Otherwise nothing would be left to describe.
    elif useless.metrics["dropped"]:
        cleaning.findings.append(
            f"{' '.join(useless.findings)} To use such a column anyway, give {keep_flag(useless.metrics['dropped'])}."
        )
    # A column that is not wanted as a feature may still guide the validation.
    if gone := [name for name in cleaning.dropped if table.roles[name] not in ("group", "order")]:
        cleaning.table = kt.select(table, drop=gone).named("useful")


def _note_gaps(cleaning: Cleaning) -> None:
    table, label = cleaning.table, cleaning.table.with_role("label")
    if gaps := {name: missing for name in table.pick() if (missing := table[name].null_count())}:
        total = sum(gaps.values())
        worst = sorted(gaps, key=lambda name: -gaps[name])
        each = listed(f"{name!r} ({gaps[name]:,})" for name in worst) if len(gaps) > 1 else quoted(gaps)
        cleaning.findings.append(f"Found {count(total, 'missing value')} in {each}, and kept those rows.")
    if label and (unlabelled := table[label].null_count()):
        cleaning.findings.append(f"Left out {count(unlabelled, 'row')} with no value of {label!r}.")


def with_words(table: Table) -> Table:
    """The table with its free text in a form that learners can use."""
    texts = free_texts(table)
    return kt.vectorize(table, texts, max_terms=_MOST_TERMS).named("words") if texts else table


def free_texts(table: Table) -> list[str]:
    return [name for name in table.pick(None, ("text", "tokens")) if table[name].count()]


def _reading(table: Table) -> list[str]:
    """The reader's findings, less the size, which the figures give, and its advice on codes for missing values."""
    findings = (_SIZE.sub("Read the table with", finding) for finding in table.findings)
    return [
        f"{finding} To keep them apart, give --keep-spellings." if "in several ways" in finding else finding
        for finding in findings
        if "If it means missing, give missing=" not in finding
    ]


def read_and_changed(table: Table, cleaning: Cleaning) -> Section:
    """The part of the report that accounts for every row and column of `table`."""
    cleaned, label = cleaning.table, cleaning.table.with_role("label")
    used = cleaned[label].count() if label else len(cleaned)
    kinds = {kind: sum(type in types for type in table.types.values()) for kind, types in _KINDS.items()}
    features = cleaned.pick()
    derived = sum(name not in table.columns for name in features)
    use = ("used to predict" if label else "explored") + f", {derived:,} of them derived" * bool(derived)
    described = listed(f"{kind} ({n:,})" for kind, n in kinds.items() if n)
    rows = f"{'All' if used == len(table) else f'{used:,} of the'} {count(len(table), 'row')}"
    rows += " was used." if used == 1 else " were used."
    rows += f" The columns hold {described}." * (len(table.columns) > 1)
    findings = [*_reading(table), rows, *cleaning.findings]
    # With no label, the traps are told in this very section.
    if label and (trapped := [trap.column for trap in cleaning.traps if trap.trap in ("id", "copy")]):
        findings.append(f"Left out {quoted(trapped)}, for the {'reasons' if trapped[1:] else 'reason'} given above.")
    if label and (texts := free_texts(cleaned)):
        findings.append(
            f"The free text in {quoted(texts)} was used through its words, weighted by TF-IDF. To leave it out, give "
            f"{flag('drop', texts[0])}."
        )
    figures = {
        "rows read": f"{len(table):,}",
        "rows used": f"{used:,}",
        "columns read": f"{len(table.columns):,}",
        use: f"{len(features):,}",
    }
    return Section("What was read and changed", Result(findings=findings), figures, is_list=True)

"""A column that names the customer, patient or device that several rows describe."""

import math
import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.table import Table
from kutna.core.words import count, number, quoted
from kutna.validate.traps.evidence import (
    SAMPLE_ROWS,
    Search,
    Trap,
    is_category,
    numbered,
    ranks,
    unevenness,
    whole_numbers,
    words_of,
)

_INDIVIDUAL = re.compile(
    r"(customer|cust|client|patient|user|subject|subj|participant|respondent|person|individual|member|account|acct"
    r"|student|pupil|employee|emp|household|player|speaker|driver|borrower|donor|visitor|subscriber|animal|device"
    r"|machine|kunden?|zakaznik|zákazník|klient|pacient)(id|key|no|nr|num|number|code|ref|name|uuid|nummer)?"
)
_CATEGORY = re.compile(
    r"(product|item|sku|article|brand|model|category|type|state|country|county|region|district|city|town|zip|postal"
    r"|post|area|store|shop|branch|department|dept|job|occupation|diagnosis|airport|origin|destination)"
    r"(id|key|no|nr|number|code|name)?"
)
_ID_WORDS = ("id", "key", "uid", "uuid", "guid")
# A name is believed from this many values on. Without one it takes more, and most for words, which are often places.
_FEWEST_NAMED, _FEWEST_CODES, _FEWEST_WORDS, _PLENTY = 8, 20, 60, 100
# With more rows than this for each value, a column is presumed to be a category.
_USUAL_ROWS, _FEW_ROWS = 30, 10
_TELLING_LIKENESS = 1.5
_MOST_CANDIDATES = 12


@dataclass(frozen=True)
class _Candidate:
    """`named`: its name or role says that it is an individual's id. `coded`: its values look handed out."""

    name: str
    named: bool
    coded: bool


def find_group(search: Search, names: list[str]) -> Trap | None:
    candidates = [candidate for name in names if (candidate := _candidate(search, name))]
    candidates.sort(key=lambda each: (not each.named, not each.coded))
    return next(filter(None, (_judge(search, each) for each in candidates[:_MOST_CANDIDATES])), None)


def group_sizes(table: Table, name: str) -> str:
    rows, groups = table[name].count(), table[name].drop_nulls().n_unique()
    return (
        f"{count(rows, 'row')} describe {count(groups, 'value')} of {name!r}, about "
        f"{count(float(number(rows / max(1, groups), 2).replace(',', '')), 'row')} each."
    )


def other_names(search: Search, group: str, names: list[str]) -> list[Trap]:
    """Columns such as a customer's name or address, which single out the groups as well as their id does."""
    rows = _neighbours(search, group)
    groups = rows[group].n_unique()
    return [
        Trap("id", name, f"{name!r} is like an id, with a different value for nearly every {group!r}.")
        for name in names
        if rows.columns[name].type == "nominal"
        and (distinct := rows[name].n_unique()) >= max(_FEWEST_CODES, 0.9 * groups)
        and rows.frame[[name, group]].n_unique() <= 1.02 * distinct
    ]


def _candidate(search: Search, name: str) -> _Candidate | None:
    column, seen, words = search.table.columns[name], search.sample[name].drop_nulls(), words_of(name)
    if column.type not in ("nominal", "text", "integer", "real") or len(seen) < len(search.sample) / 2:
        return None
    numbers = whole_numbers(seen)
    if (numbers is None and not is_category(seen)) or seen.n_unique() < _FEWEST_NAMED:
        return None
    is_id = bool(words) and words[-1] in _ID_WORDS
    endings = ["".join(words[start:]) for start in range(len(words))]
    # `PatientID` and `hospital_patient_id` name a patient, but `calls_per_patient` does not.
    if column.role == "id" or any(map(_INDIVIDUAL.fullmatch, endings if is_id or numbers is None else endings[:1])):
        return _Candidate(name, named=True, coded=True)
    if any(map(_CATEGORY.fullmatch, endings)) or seen.n_unique() < _FEWEST_CODES:
        return None
    if numbers is None:
        coded = seen.head(200).cast(pl.String).str.contains(r"^\S*[\d@]\S*$").mean()
        return _Candidate(name, named=False, coded=is_id or (isinstance(coded, float) and coded > 0.9))
    if is_id:
        return _Candidate(name, named=False, coded=True)
    # Measurements thin out towards their ends. Ids fill their range evenly, or come in runs.
    in_runs = int(np.count_nonzero(np.diff(numbers))) < 1.05 * seen.n_unique()
    even = unevenness(np.unique(numbers)) < max(0.1, 1.7 / math.sqrt(seen.n_unique()))
    return _Candidate(name, named=False, coded=in_runs) if numbers.min() >= 0 and (even or in_runs) else None


def _judge(search: Search, candidate: _Candidate) -> Trap | None:
    values = search.table[candidate.name].drop_nulls()
    groups = values.n_unique()
    size = len(values) / groups
    if size < (1.05 if candidate.named else 1.2 if candidate.coded else 2):
        return None
    together = values.rle_id()[-1] < 1.05 * groups
    if size > _USUAL_ROWS and not (candidate.named or (candidate.coded and together) or groups >= 10 * _PLENTY):
        return None
    likeness = _likeness(search, candidate.name)
    of_label = likeness.get(search.label or "", 0)
    # The label counts double, as it is what a model would learn by heart.
    alike = sum(likeness.values()) + of_label >= _TELLING_LIKENESS
    many_small = groups >= _PLENTY and size <= _FEW_ROWS
    if candidate.named:
        found = True
    elif candidate.coded:
        found = alike or (many_small and (is_category(values) or bool(likeness) or _equally_often(values)))
    elif is_category(values):
        found = alike and groups >= _FEWEST_WORDS
    else:
        found = alike or (many_small and of_label > 0)
    if not found:
        return None
    evidence = group_sizes(search.table, candidate.name)
    if shared := sorted(likeness, key=lambda name: (name != search.label, -likeness[name])):
        evidence += f" Rows that share one are alike in {quoted(shared, 3)}."
    return Trap("group", candidate.name, evidence)


def _equally_often(values: pl.Series) -> bool:
    return values.unique_counts().n_unique() <= 2


def _neighbours(search: Search, name: str) -> Table:
    """Some thousands of rows, sorted by the column, among which its values repeat if they do in the table."""
    rows = search.sample.where(search.sample[name].is_not_null())
    if len(search.table) > SAMPLE_ROWS and 2 * rows[name].n_unique() > len(rows) > 0:
        seen, share = rows[name].sort(), SAMPLE_ROWS / len(search.table)
        low, high = (seen[int((len(seen) - 1) * (1 + side * share) / 2)] for side in (-1, 1))
        rows = search.table.where((search.table[name] >= low) & (search.table[name] <= high))
    # Shuffled, or rows with one value would be alike merely by being close in the file.
    rows = rows.take(search.random.permutation(len(rows))[: 2 * SAMPLE_ROWS])
    return rows.take(rows[name].arg_sort())


def _likeness(search: Search, name: str) -> dict[str, float]:
    """For each column in which rows with one value are clearly alike, the share of its variation that they share.

    They are compared with rows of the next value, so a measurement does not pass by being correlated with others.
    """
    rows = _neighbours(search, name)
    same = (rows[name].head(-1) == rows[name].tail(-1)).to_numpy()
    if min(same.sum(), (~same).sum()) < _FEWEST_NAMED - 1:
        return {}
    likeness, shuffled = {}, search.random.permutation(len(rows))
    for other in filter(None, [search.label, *search.witnesses]):
        if other == name:
            continue
        values = numbered(rows[other])
        values = np.nan_to_num(values, nan=-1) if is_category(rows[other]) else ranks(values)
        steps, at_random = (np.diff(each) ** 2 for each in (values, values[shuffled]))
        if is_category(rows[other]):
            steps, at_random = np.sign(steps), np.sign(at_random)
        within, between = steps[same], at_random if is_category(rows[name]) else steps[~same]
        error = math.sqrt(within.var() / len(within) + between.var() / len(between))
        gain = between.mean() - within.mean()
        if gain > 3.5 * error and gain > 0.1 * at_random.mean():
            likeness[other] = float(gain / between.mean())
    return likeness

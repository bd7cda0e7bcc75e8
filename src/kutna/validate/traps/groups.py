"""A column that names the customer, patient or device that several rows describe."""

import math
import re
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from kutna.core.table import Table
from kutna.core.words import count, number, quoted
from kutna.validate.traps.evidence import (
    SAMPLE_ROWS,
    Search,
    Trap,
    is_category,
    is_named_like_an_id,
    numbered,
    ranks,
    unevenness,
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
    # Of bare numbers, the id has more values than anything that describes its owner.
    candidates.sort(key=lambda c: (not c.named, not c.coded, 0 if c.coded else -search.sample[c.name].n_unique()))
    sized = ((each, groups) for each in candidates if (groups := _groups_if_plausible(search, each)))
    return next(filter(None, (_judge(search, *each) for each in islice(sized, _MOST_CANDIDATES))), None)


def group_sizes(table: Table, name: str) -> str:
    rows, groups = table[name].count(), table[name].drop_nulls().n_unique()
    size = rows / max(1, groups)
    each = f"{'' if size.is_integer() else 'about '}{number(size, 2)} for each"
    return f"{count(rows, 'row')} describe {count(groups, 'value')} of {name!r}, {each}."


def other_names(search: Search, group: str, names: list[str]) -> list[Trap]:
    """Columns such as a customer's name or address, which single out the groups as well as their id does."""
    rows = search.sorted_by(group)
    groups = rows[group].n_unique()
    return [
        Trap("id", name, f"{name!r} is like an id, with a different value for nearly every {group!r}.")
        for name in names
        if rows.columns[name].type == "nominal"
        and (distinct := rows[name].n_unique()) >= max(_FEWEST_CODES, 0.9 * groups)
        and rows.frame[[name, group]].n_unique() <= 1.02 * distinct
    ]


def _candidate(search: Search, name: str) -> _Candidate | None:
    column, seen, numbers = search.table.columns[name], search.sample[name], search.whole(name)
    if (numbers is None and column.type not in ("nominal", "text")) or seen.count() < len(seen) / 2:
        return None
    if (distinct := seen.n_unique()) < _FEWEST_NAMED:
        return None
    words, is_id = words_of(name), is_named_like_an_id(name)
    endings = ["".join(words[start:]) for start in range(len(words))]
    # `PatientID` and `hospital_patient_id` name a patient, but `calls_per_patient` does not.
    if column.role == "id" or any(map(_INDIVIDUAL.fullmatch, endings if is_id or numbers is None else endings[:1])):
        return _Candidate(name, named=True, coded=True)
    if any(map(_CATEGORY.fullmatch, endings)) or distinct < _FEWEST_CODES:
        return None
    if numbers is None:
        codes = seen.drop_nulls().head(200).str.contains(r"^\S*[\d@]\S*$")
        return _Candidate(name, named=False, coded=is_id or codes.sum() > 0.9 * len(codes))
    if is_id or _come_in_runs(search.table[name].head(SAMPLE_ROWS)):
        return _Candidate(name, named=False, coded=True)
    # Measurements thin out towards their ends. Ids fill their range evenly, or some stretches of it entirely.
    values = np.unique(numbers)
    even = unevenness(values) < max(0.1, 1.7 / math.sqrt(distinct)) or np.mean(np.diff(values) == 1) > 0.9
    return _Candidate(name, named=False, coded=False) if values[0] >= 0 and even else None


def _come_in_runs(values: pl.Series) -> bool:
    """Whether values repeat, and the rows of each lie together."""
    runs = 1 + np.count_nonzero(np.diff(values.hash().to_numpy()))
    return bool(runs < 0.85 * len(values) and runs < 1.05 * values.n_unique())


def _groups_if_plausible(search: Search, candidate: _Candidate) -> int:
    """The number of values, or 0 if they have too few or too many rows each."""
    values = search.table[candidate.name]
    groups = values.n_unique() - values.has_nulls()
    size = values.count() / groups
    if candidate.named:
        return groups if size >= 1.05 else 0
    together = candidate.coded and _come_in_runs(values.head(SAMPLE_ROWS))
    too_large = size > _USUAL_ROWS and not together and groups < 10 * _PLENTY
    return 0 if too_large or size < (1.2 if candidate.coded else 2) else groups


def _judge(search: Search, candidate: _Candidate, groups: int) -> Trap | None:
    values = search.table[candidate.name]
    size = values.count() / groups
    likeness = _likeness(search, candidate.name)
    of_label = likeness.get(search.label or "", 0)
    # The label counts double, as it is what a model would learn by heart.
    alike = sum(likeness.values()) + of_label >= _TELLING_LIKENESS
    many_small = groups >= _PLENTY and size <= _FEW_ROWS
    if candidate.named:
        found = True
    elif candidate.coded:
        found = alike or (many_small and (is_category(values) or bool(likeness) or size.is_integer()))
    elif is_category(values):
        found = alike and groups >= _FEWEST_WORDS
    else:
        found = alike or (many_small and of_label > 0)
    if not found:
        return None
    evidence = group_sizes(search.table, candidate.name)
    if shared := sorted(likeness, key=lambda name: (name != search.label, -likeness[name])):
        evidence += f" Rows that share one are alike in {quoted(shared[:3])}."
    return Trap("group", candidate.name, evidence)


def _likeness(search: Search, name: str) -> dict[str, float]:
    """For each column in which rows with one value are clearly alike, the share of its variation that they share.

    They are compared with rows of the next value, so a measurement does not pass by being correlated with others.
    """
    rows = search.sorted_by(name)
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

"""Repairs of single columns. Each takes the table and the columns to leave alone, and is `None` if not needed."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

import kutna as kt
from kutna.core.columns import NUMERIC, TEMPORAL
from kutna.core.parallel import map_columns
from kutna.core.table import Table
from kutna.core.words import count, listed, quoted
from kutna.prepare.dates import DatePart
from kutna.sources.cells import spread
from kutna.sources.stand_ins import stand_in_dates, stand_ins
from kutna.validate.traps.evidence import Search, correlation, numbered, ranks, words_of
from kutna.validate.traps.times import is_birth, runs_with_time

_CODE_NAME = re.compile(r"(.* )?(id|code|zip|zipcode|postcode|plz|psc|psč|sku|kod|kód)")
_MANY_CATEGORIES, _FEWEST_ROWS = 50, 5
# A part of a date is used once the rows span this many days, so that it has come round and is no stand-in for time.
_CYCLES: dict[DatePart, int] = {"month_name": 700, "weekday_name": 14, "hour": 2}


@dataclass(frozen=True)
class Repair:
    table: Table
    findings: list[str]


def flag(name: str, value: str) -> str:
    """An option as it is typed in a shell."""
    return f"--{name} {shlex.quote(value)}"


def keep_flag(names: Sequence[str]) -> str:
    return flag("keep", names[0]) if len(names) == 1 else "--keep with the column's name"


def blank_codes(table: Table, spared: Collection[str]) -> Repair | None:
    """Make codes such as -999 and 9999-12-31 missing, in the features and in the label."""
    special = filter(None, [table.with_role("label"), table.with_role("order")])
    names = [name for name in [*table.pick(None, (*NUMERIC, *TEMPORAL)), *special] if name not in spared]
    columns: dict[float | str, dict[str, int]] = {}
    for name, codes in zip(names, map_columns(lambda name: _codes_in(table[name]), names, len(table)), strict=True):
        for code, times in codes.items():
            columns.setdefault(code, {})[name] = times
    findings = []
    for code, cells in columns.items():
        table = kt.declare_missing(table, list(cells), values=code).named("missing_codes")
        findings.append(
            f"{code} was taken to mean missing in {count(sum(cells.values()), 'cell')} of {quoted(cells)}, as it lies "
            f"far from every other value. If it is a real value, give {keep_flag(list(cells))}."
        )
    return Repair(table, findings) if findings else None


def _codes_in(values: pl.Series) -> Mapping[Any, int]:
    if values.dtype in (pl.Date, pl.Datetime):
        return stand_in_dates(values)
    if values.dtype == pl.String:
        # A label of a few whole numbers has been read as classes.
        values = values.cast(pl.Int64, strict=False)
    return stand_ins(values) if values.dtype.is_numeric() else {}


def _codes_as_categories(table: Table, spared: Collection[str]) -> Repair | None:
    names = [
        name
        for name in table.pick(None, ["integer"])
        if name not in spared and _CODE_NAME.fullmatch(" ".join(words_of(name))) and spread(table[name]).n_unique() > 2
    ]
    if not names:
        return None
    finding = (
        f"The numbers in {quoted(names)} were taken as categories, since the name says that they are codes. To use "
        f"such a column as an amount, give {keep_flag(names)}."
    )
    return Repair(kt.set_type(table, dict.fromkeys(names, "nominal")).named("codes"), [finding])


def _date_parts(table: Table, spared: Collection[str]) -> Repair | None:
    """Learners take a date for a number of days. That suits a birth, but new rows lie beyond every time stamp."""
    order = table.with_role("order")
    dates = [name for name, type in table.types.items() if type in ("date", "date_time") and name not in spared]
    dates = [name for name in dates if table.roles[name] in ("regular", "order") and not is_birth(name)]
    if not dates:
        return None
    search, findings, stamps = Search(table, 0), [], []
    for name in dates:
        if parts := _telling_parts(search.sample[name]):
            table = kt.date_parts(table, name, parts=parts).named("date_parts")
            undo = "" if name == order else f" To use the date alone, give {flag('keep', name)}."
            added = listed(part.removesuffix("_name") for part in parts)
            findings.append(f"Added the {added} of {name!r} as {'columns' if parts[1:] else 'a column'}.{undo}")
        if name != order and _is_time_stamp(search, name, order):
            stamps.append(name)
    if stamps:
        table = kt.set_role(table, dict.fromkeys(stamps, "meta")).named("time_stamps")
        findings.append(
            f"Did not predict from {quoted(stamps)} as such, because new rows will lie beyond every date seen. To use "
            f"such a column anyway, give {keep_flag(stamps)}."
        )
    return Repair(table, findings) if findings else None


def _telling_parts(dates: pl.Series) -> list[DatePart]:
    days = numbered(dates.drop_nulls())
    if not len(days):
        return []
    # The first days of months fall on any weekday, which then means nothing.
    is_daily = len(np.unique(days)) > 1 and np.median(np.diff(np.unique(days))) < 28
    varies = {
        "month_name": dates.dt.month().drop_nulls().n_unique() > 1,
        "weekday_name": is_daily and dates.dt.weekday().drop_nulls().n_unique() > 1,
        "hour": dates.dtype == pl.Datetime and dates.dt.hour().drop_nulls().n_unique() > 1,
    }
    return [part for part, least in _CYCLES.items() if varies[part] and np.ptp(days) >= least]


def _is_time_stamp(search: Search, name: str, order: str | None) -> bool:
    if order is None:
        return bool((group := search.table.with_role("group")) and runs_with_time(search, name, group))
    return correlation(*(ranks(numbered(search.sample[each])) for each in (name, order))) > 0.9


def _merge_rare(table: Table, spared: Collection[str]) -> Repair | None:
    findings = []
    for name in table.pick(None, ["nominal"]):
        if name in spared or spread(table[name], 2000).n_unique() <= _MANY_CATEGORIES:
            continue
        if (table[name].drop_nulls().unique_counts() < _FEWEST_ROWS).sum() > 1:
            table = kt.merge_rare(table, name, min_rows=_FEWEST_ROWS).named("common_categories")
            findings.append(
                f"{table.findings[0]} With under {_FEWEST_ROWS} rows each, they could only be learned by heart. To "
                f"keep them apart, give {flag('keep', name)}."
            )
    return Repair(table, findings) if findings else None


# What only a model needs, in the order of running.
REPAIRS = (_codes_as_categories, _date_parts, _merge_rare)

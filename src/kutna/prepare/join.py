"""`join`: another table's columns, matched by keys."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import MinLen

from kutna.core.columns import Columns, loose_match, roots_of, type_of
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE
from kutna.core.kinds import Kind
from kutna.core.lineage import lineage_of
from kutna.core.memory import budget, require_memory
from kutna.core.operator import table_operator
from kutna.core.pipeline import transforms_of
from kutna.core.settings import ColumnName
from kutna.core.table import ROW, Table, free_name
from kutna.core.words import count, quoted
from kutna.prepare.brought import Brought, bring
from kutna.prepare.formula.values import unify
from kutna.prepare.keys import alike, spell_key
from kutna.prepare.lookup import Branch, Lookup, matches_itself, role_notes, unmatched_note

How = Literal["left", "inner", "right", "outer", "semi", "anti"]
Keys = ColumnName | Annotated[list[ColumnName], MinLen(1)] | Annotated[dict[ColumnName, ColumnName], MinLen(1)]
_ONLY_PICK_ROWS = ("semi", "anti")


def _makes_rows(how: How, many: bool) -> bool:
    return how in ("right", "outer") or (many and how not in _ONLY_PICK_ROWS)


@table_operator(lambda settings: Kind.RESHAPE if _makes_rows(settings.how, settings.many) else Kind.LEARNED)
def join(
    left: Table,
    right: Table,
    on: Keys | None = None,
    *,
    how: How = "left",
    many: bool = False,
    columns: Columns | None = None,
    suffix: str = "_right",
    match_missing: bool = False,
) -> Table | Lookup | Branch:
    """Give each left row the columns of the right row that has the same keys.

    Rows stay in their order, and those with no match are counted. The keys 2, 2.0 and "2" are equal, and a missing key
    matches nothing. Columns keep their roles, but a second label, weight, group or order becomes `meta`.

    A model carries the right table and looks new rows up in it. If that table comes from the same rows, as a mean of
    the label does, validation rebuilds it from the training rows. If it is the same rows prepared another way, new rows
    are prepared that way too. `many`, `right` and `outer` make other rows, so they run before the model.

    Args:
        left: The rows to add columns to.
        right: The rows to look up.
        on: The key columns: names that both tables have, or the right name for each left one. By default, their ids.
        how: Which rows stay. `left`: all left rows. `inner`: those with a match. `right`: those, and the right rows
            with none. `outer`: all rows of both. `semi` and `anti` add no columns, and keep the left rows with a match
            and with none.
        many: Allow a left row to match several right rows, and repeat it for each.
        columns: The right columns to add. By default, all.
        suffix: Added to the name of a right column that the left table has too.
        match_missing: Let a missing key match a missing key.

    Examples:
        >>> golf = kt.read("sample:golf")
        >>> usual = kt.aggregate(golf, by="outlook", values={"usual": "avg(temperature)"})
        >>> kt.join(golf, usual, on="outlook")["usual"][0]
        76.2
    """
    assert left.raw is not None
    assert right.raw is not None
    pairs = _pairs(left, right, on)
    wanted = list(right.columns) if columns is None else right.pick(columns)
    wanted = [] if how in _ONLY_PICK_ROWS else [name for name in wanted if name not in pairs.values()]
    if _makes_rows(how, many):
        related = bool(left.raw.ancestry & right.raw.ancestry)
        brought = bring(left, right, _new_names(left, wanted, suffix), related)
        return _reshaped(left, right, pairs, brought, how, many, match_missing)

    same_rows = bool(left.raw.sources & right.raw.sources)
    steps = transforms_of(lineage_of(right).stages)
    if same_rows:
        # A bootstrap repeats rows on the right too, and each is still one row.
        right = right.where(right.positions.is_first_distinct() | right.positions.is_null())
    keys = right.frame[list(pairs.values())]
    if how in _ONLY_PICK_ROWS:
        keys = alike(left.head(0).frame[list(pairs)], keys)[1].unique(maintain_order=True)
    else:
        _require_unique(left.head(0).frame[list(pairs)], keys, match_missing)

    shared = frozenset[str]() if same_rows or not wanted else _shared_keys(left, right, list(pairs))

    def lookup(names: list[str]) -> Lookup:
        brought = bring(left, right, _new_names(left, names, suffix), same_rows)
        values = pl.DataFrame([right[each.source].alias(each.name) for each in brought])
        return Lookup(tuple(pairs), keys, values, brought, how, match_missing, shared)

    if same_rows and wanted:
        # A raw column that both sides have as it was read would only be there twice.
        at_hand = {column.origin for column in left.columns.values() if not column.made_from}
        own = lookup([name for name in wanted if right.columns[name].roots - at_hand or right.columns[name].made_from])
        if matches_itself(left, right, pairs, own):
            return Branch.of(right, steps, own)
    return lookup(wanted)


def _shared_keys(left: Table, right: Table, keys: list[str]) -> frozenset[str]:
    """The keys' origins, if the right rows sum up a source of the left's, and several left rows have one key."""
    summed_up = lineage_of(right).raw.ancestry - lineage_of(right).raw.sources
    if not summed_up & lineage_of(left).ancestry:
        return frozenset()
    known = left.lazy.select(keys).drop_nulls()
    repeats = known.group_by(keys).agg(pl.len().alias(ROW)).filter(pl.col(ROW) > 1).head(1).collect()
    return frozenset(left.columns[name].origin for name in keys if len(repeats))


def _pairs(left: Table, right: Table, on: Keys | None) -> dict[str, str]:
    """The right key for each left key."""
    if on is None:
        mine, theirs = left.with_role("id"), right.with_role("id")
        mine = mine or (theirs and loose_match(theirs, left.columns))
        theirs = theirs or (mine and loose_match(mine, right.columns))
        if not (mine and theirs):
            shared = [name for name in left.columns if name in right.columns]
            hint = f"Both tables have {quoted(shared)}." if shared else "Write it as {left name: right name}."
            raise KutnaError(f"Say which columns to match with on. {hint}")
        on = {mine: theirs}
    given = on if isinstance(on, dict) else {name: name for name in ([on] if isinstance(on, str) else on)}
    pairs = {_key(left, mine, "left"): _key(right, theirs, "right") for mine, theirs in given.items()}
    if len(set(pairs.values())) < len(pairs):
        raise KutnaError(f"on matches {quoted(pairs)} with the same right column. Give each key its own.")
    return pairs


def _key(table: Table, name: str, side: str) -> str:
    try:
        return table.find(name, (*USABLE, "text"))
    except KutnaError as error:
        raise KutnaError(f"In the {side} table: {error}") from None


def _new_names(left: Table, wanted: list[str], suffix: str) -> dict[str, str]:
    taken, names = {*left.columns, *wanted}, {}
    for name in wanted:
        names[name] = free_name(name + suffix, taken) if name in left.columns else name
        taken.add(names[name])
    return names


def _require_unique(mine: pl.DataFrame, theirs: pl.DataFrame, match_missing: bool) -> None:
    keys = alike(mine.clear(), theirs)[1]
    usable = keys if match_missing else keys.drop_nulls()
    if usable.n_unique() < len(usable):
        row = keys.with_row_index().join(usable.filter(usable.is_duplicated()).head(1), keys.columns, nulls_equal=True)
        raise KutnaError(
            f"The right table has {count(len(row), 'row')} with {spell_key(theirs[row['index'].head(1)])}, so a left "
            "row could match several. Leave one for each key with aggregate or drop_duplicates, or set many to repeat "
            "the left row for each."
        )


def _require_room(mine: pl.DataFrame, theirs: pl.DataFrame, row_size: float, match_missing: bool) -> None:
    repeats = theirs.group_by(mine.columns).len("b")
    if len(mine) * int(repeats["b"].to_numpy().max(initial=0)) * row_size > budget():
        sizes = mine.group_by(mine.columns).len("a").join(repeats, mine.columns, nulls_equal=match_missing)
        rows = round(sizes.select(pl.col("a").cast(pl.Float64).dot("b")).item() or 0)
        what = f"The join's {count(rows, 'row')}"
        require_memory(rows * row_size, what, "Match on more columns, or aggregate one side")


def _reshaped(
    left: Table,
    right: Table,
    pairs: Mapping[str, str],
    brought: tuple[Brought, ...],
    how: How,
    many: bool,
    match_missing: bool,
) -> Table:
    left_keys, right_keys = left.frame[list(pairs)], right.frame[list(pairs.values())]
    mine, theirs = alike(left_keys, right_keys)
    if many:
        _require_room(mine, theirs, left.row_size + right.row_size, match_missing)
    else:
        _require_unique(left_keys, right_keys, match_missing)
    keeps_left, keeps_right = how in ("left", "outer"), how in ("right", "outer")
    matches = mine.with_row_index("left").join(
        theirs.with_row_index("right"), mine.columns, "left", nulls_equal=match_missing, maintain_order="left_right"
    )["left", "right"]
    only_left = matches["left"].filter(matches["right"].is_null())
    unmatched = np.ones(len(right), bool)
    unmatched[matches["right"].drop_nulls().to_numpy()] = False
    only_right = pl.Series(unmatched).arg_true()
    matches = matches if keeps_left else matches.drop_nulls()
    if keeps_right:
        matches = pl.concat([matches, only_right.to_frame("right")], how="diagonal")

    data, columns = left.rows.collect()[matches["left"]], dict(left.columns)
    values = right.keep([*pairs.values(), *(each.source for each in brought)]).rows.collect()[matches["right"]]
    for name, other in {**pairs, ROW: ROW}.items() if keeps_right else ():
        own, fallback = unify([data[name], values[other]])
        data = data.with_columns(own.zip_with(matches["left"].is_not_null(), fallback))
        if name != ROW and own.dtype != left[name].dtype:
            columns[name] = replace(columns[name], type=type_of(own.dtype))
    keys = roots_of(left.columns[name] for name in pairs)
    joined = Table(
        data.hstack([values[each.source].alias(each.name) for each in brought]),
        known=columns | {each.name: each.column(keys) for each in brought},
    )
    fates = {True: "were kept, with gaps", False: "were left out"}
    return joined.noting(
        f"Joined {count(len(left), 'left row')} and {count(len(right), 'right row')} into {count(len(joined), 'row')}.",
        unmatched_note(left_keys[only_left], len(only_left), len(left), "left", fates[keeps_left]),
        unmatched_note(right_keys[only_right], len(only_right), len(right), "right", fates[keeps_right]),
        *role_notes(brought),
        matched=len(left) - len(only_left),
        unmatched=len(only_left),
        unmatched_right=len(only_right),
    )

"""What a many-to-one join learns: the right table, or the steps that make it from a row's own raw values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from kutna.core.columns import Column, roots_of
from kutna.core.intake import Intake
from kutna.core.pipeline import Transform, run_all
from kutna.core.state import State
from kutna.core.streaming.parts import added, change_parts, map_parts, summarise_parts
from kutna.core.table import Table
from kutna.core.words import count, listed, quoted
from kutna.prepare.brought import Brought
from kutna.prepare.keys import find_rows, spell_key

_KEYS_SEEN = 100


@dataclass(frozen=True)
class Lookup(State):
    """The right table's `keys` and `values`, to be matched with the columns `on`."""

    on: tuple[str, ...]
    keys: pl.DataFrame
    values: pl.DataFrame
    columns: tuple[Brought, ...]
    how: str
    match_missing: bool
    _shared_keys: frozenset[str] = frozenset()

    def shared_keys(self) -> frozenset[str]:
        return self._shared_keys

    def find(self, table: Table) -> pl.Series:
        return find_rows(table.frame[list(self.on)], self.keys, self.match_missing)

    def transform(self, table: Table) -> Table:
        return self._beside(table, self.find(table))

    def transform_training(self, table: Table) -> Table:
        def step(part: Table) -> tuple[Table, tuple[int, pl.DataFrame]]:
            found = self.find(part)
            joined, matched = self._beside(part, found), found.is_not_null()
            if self.how != "left":
                joined = joined.where(~matched if self.how == "anti" else matched)
            lonely = part.frame[list(self.on)].filter(~matched)
            return joined, (len(lonely), pl.DataFrame(lonely.head(_KEYS_SEEN).to_dict(as_series=False), lonely.schema))

        joined, (unmatched, keys) = change_parts(
            table, step, lambda first, second: (first[0] + second[0], first[1].vstack(second[1]).head(_KEYS_SEEN))
        )
        fate = {"left": "have gaps in the new columns", "anti": "were kept"}.get(self.how, "were left out")
        findings = [unmatched_note(keys, unmatched, len(table), "left", fate), *role_notes(self.columns)]
        return joined.noting(*findings, matched=len(table) - unmatched, unmatched=unmatched)

    def _beside(self, table: Table, found: pl.Series) -> Table:
        keys = roots_of(table.columns[name] for name in self.on)
        values = self.values[found] if self.columns else self.values
        return beside(table, values, {each.name: each.column(keys) for each in self.columns})


@dataclass(frozen=True)
class Branch(State):
    """The right table was the left's own rows, prepared by `steps`. Other rows go through those steps too."""

    intake: Intake
    steps: tuple[Transform, ...]
    columns: tuple[Brought, ...]
    # Training rows take the values that the branch gave them, which a cross-fitted step makes differently.
    _training: Lookup | None = None

    @classmethod
    def of(cls, right: Table, steps: tuple[Transform, ...], lookup: Lookup) -> Branch:
        used = roots_of(right.columns[each.source] for each in lookup.columns)
        # The model's own intake asks for whichever of these columns its features need.
        intake = Intake.of(right.where(right.positions.is_not_null()).raw_rows(), (), used)
        return cls(intake, steps, lookup.columns, lookup)

    def transform(self, table: Table) -> Table:
        made = run_all(self.steps, self.intake.transform(table.raw_rows()))
        values = pl.DataFrame([made[each.source].alias(each.name) for each in self.columns])
        return beside(table, values, {each.name: each.column() for each in self.columns})

    def transform_training(self, table: Table) -> Table:
        assert self._training is not None
        joined = self._training.transform_training(table)
        # Other rows need no key, so the columns do not count as made from it.
        columns = {each.name: each.column() for each in self.columns}
        made = map_parts(joined, lambda part: beside(part, part.frame, columns)).described(joined)
        return made.noting("Both tables hold the same rows, so new rows will go through the right table's steps too.")


def matches_itself(left: Table, right: Table, pairs: Mapping[str, str], lookup: Lookup) -> bool:
    """Whether the join pairs each row with itself, and the right table's raw columns are the left's too."""
    assert left.raw is not None
    assert right.raw is not None
    if any(left.columns[mine].origin != right.columns[theirs].origin for mine, theirs in pairs.items()):
        return False
    if left.raw.inputs or right.raw.inputs:
        used, own = roots_of(right.columns[each.source] for each in lookup.columns), left.raw.table.columns
        if any(column.origin in used and own.get(name) != column for name, column in right.raw.table.columns.items()):
            return False
    theirs = pl.Series(right.raw.ids_at(right.positions.fill_null(0).to_numpy())).set(right.positions.is_null(), None)

    def compared(part: Table) -> tuple[int, int]:
        assert part.raw is not None
        both = pl.DataFrame({"mine": part.positions, "theirs": theirs.gather(lookup.find(part))}).drop_nulls()
        return len(both), int((part.raw.ids_at(both["mine"].to_numpy()) != both["theirs"].to_numpy()).sum())

    paired, with_others = summarise_parts(left, compared, added)
    return bool(paired and not with_others)


def beside(table: Table, values: pl.DataFrame, columns: Mapping[str, Column]) -> Table:
    return table.beside(Table(values, known=columns), columns)


def unmatched_note(keys: pl.DataFrame, unmatched: int, among: int, side: str, fate: str) -> str:
    """`keys` holds the keys of the `unmatched` rows, or of the first of them."""
    if not len(keys):
        return f"Every {side} row found a match."
    examples = listed(map(spell_key, keys.head(_KEYS_SEEN).unique(maintain_order=True).head(3).iter_slices(1)))
    return f"Rows with no match {fate}: {unmatched:,} of {count(among, f'{side} row')}, such as {examples}."


def role_notes(columns: Iterable[Brought]) -> list[str]:
    aside = [each.name for each in columns if each.role == "meta"]
    return [f"Added with the role meta, and so not as a feature: {quoted(aside)}."] if aside else []

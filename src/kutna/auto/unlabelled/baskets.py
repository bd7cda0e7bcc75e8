"""The table as baskets of items, in whichever form it holds them."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

import kutna as kt
from kutna.auto.repairs import flag
from kutna.auto.unlabelled.survey import Survey, narrowed
from kutna.core.table import Table

_MOST_BASKETS = 200_000
_MOST_COLUMNS = 40
# 0/1 columns with fewer ones than this are items in baskets.
_SPARSE = 0.35


@dataclass(frozen=True)
class Baskets:
    """`settings` tell `frequent_itemsets` how to read the `rows`, and `sizes` holds the number of items in each.

    Unless they `are_real`, they are the rows of an ordinary table.
    """

    rows: Table
    settings: dict[str, Any]
    sizes: pl.Series
    notes: list[str] = field(default_factory=list)
    are_real: bool = True

    @property
    def noun(self) -> str:
        return "basket" if self.are_real else "row"


def baskets_of(survey: Survey) -> Baskets | None:
    return _from_pairs(survey) or _from_lists(survey) or _from_flags(survey) or _from_categories(survey)


def _from_pairs(survey: Survey) -> Baskets | None:
    """A row for each item of an order."""
    if survey.pair is None:
        return None
    (order, item), table = survey.pair, survey.table
    pairs = kt.select(table, drop=[name for name in table.columns if name not in survey.pair]).named("pairs")
    rows = kt.set_role(pairs, {order: "group", item: "regular"}).named("orders")
    sizes = pl.DataFrame({"order": rows[order], "item": rows[item]}).drop_nulls().unique()["order"].unique_counts()
    undo = f"To undo that, give {flag('role', f'{order}=meta')}."
    note = f"The rows with the same {order!r} were taken as one basket of {item!r}. {undo}"
    return Baskets(rows, {"transaction": order, "item": item}, sizes, [note])


def _from_lists(survey: Survey) -> Baskets | None:
    if not (lists := survey.table.pick(None, ["tokens"])):
        return None
    rows = survey.sampled(survey.table, _MOST_BASKETS, "sampled_baskets")
    sizes = rows[lists[0]].list.unique().list.len().fill_null(0)
    return Baskets(rows, {"columns": lists[:1]}, sizes, survey.sample_note(rows, "baskets"))


def _from_flags(survey: Survey) -> Baskets | None:
    """A 0/1 column for each item."""
    rows, names = survey.sample, survey.categories
    if survey.measurements or len(names) < 3 or not all(_is_flag(rows[name]) for name in names):
        return None
    sizes = pl.DataFrame([rows[name] for name in names]).cast(pl.Int32).sum_horizontal()
    if sizes.sum() > _SPARSE * len(names) * len(rows):
        return None
    note = "Each column was taken as an item, which the rows with a 1 hold. Rules about absent items were not sought."
    return Baskets(rows, {"columns": names}, sizes, [note, *survey.sample_note(rows)])


def _is_flag(values: pl.Series) -> bool:
    return values.dtype == pl.Boolean or (values.dtype.is_numeric() and set(values.drop_nulls().unique()) == {0, 1})


def _from_categories(survey: Survey) -> Baskets | None:
    """Numbers give no items, as rules about their ranges would only repeat the links between them."""
    names = survey.in_order(survey.distinct(survey.categories)[:_MOST_COLUMNS])
    if len(names) < 2:
        return None
    rows = narrowed(survey.sample, names, "categories")
    sizes = pl.repeat(len(names), len(rows), eager=True)
    return Baskets(rows, {"columns": names, "zeros": True}, sizes, survey.sample_note(rows), are_real=False)

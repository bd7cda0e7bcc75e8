"""`merge_rare`: categories with too few rows to learn from."""

from dataclasses import dataclass

import polars as pl

from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.result import Result
from kutna.core.settings import ColumnName, Count
from kutna.core.table import Table, free_name
from kutna.core.words import count
from kutna.prepare.columns import Name
from kutna.prepare.recode import Recoding


@dataclass(frozen=True)
class CommonCategories(Recoding):
    """A recoding that lists the categories that stay."""

    def summarise(self, training: Table | None) -> Result:
        assert training is not None
        name, values = self.columns[0], training[self.columns[0]].drop_nulls().cast(pl.String)
        rare = values.filter(~values.is_in(self.old))
        finding = (
            f"Merged {count(rare.n_unique(), 'rare category', 'rare categories')} of {name!r}, in "
            f"{count(len(rare), 'row')}, into {self.other!r}, and kept {len(self.old):,}."
        )
        return Result(
            findings=[finding if len(rare) else f"No category of {name!r} is rare."],
            metrics={"merged": rare.n_unique(), "rows": len(rare), "kept": len(self.old)},
        )


@table_operator(Kind.LEARNED)
def merge_rare(table: Table, column: ColumnName, *, min_rows: Count = 5, other: Name = "other") -> CommonCategories:
    """Merge the categories that have few rows into one.

    A category that training did not see joins them. Missing values stay missing, and weights play no part.

    Args:
        table: The rows.
        column: The nominal column to change.
        min_rows: The fewest rows that a category needs to stay.
        other: The name of the merged category. If a category that stays has this name, a number is added.

    Examples:
        >>> kt.merge_rare(kt.read("sample:golf"), "outlook")["outlook"].unique().sort().to_list()
        ['other', 'rain', 'sunny']
    """
    name = table.find(column, ["nominal"])
    sizes = table[name].drop_nulls().cast(pl.String).alias("value").value_counts()
    common = tuple(sizes.filter(pl.col("count") >= min_rows)["value"].sort())
    return CommonCategories((name,), common, common, free_name(other, common))

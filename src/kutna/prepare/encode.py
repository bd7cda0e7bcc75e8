"""`encode`: categories as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.core.columns import CATEGORICAL, Columns
from kutna.core.features import Feature, Features, codes
from kutna.core.kinds import Kind
from kutna.core.memory import require_memory
from kutna.core.operator import table_operator
from kutna.core.parallel import map_columns
from kutna.core.result import Result
from kutna.core.settings import Count, NonNegative, Seed
from kutna.core.state import State
from kutna.core.streaming.passes import by_column, in_memory
from kutna.core.table import Table
from kutna.core.words import count, quoted
from kutna.prepare.placing import claim, in_place_of
from kutna.prepare.target_means import learn_means


@table_operator(Kind.LEARNED)
def encode(
    table: Table,
    columns: Columns | None = None,
    *,
    method: Literal["one_hot", "dummy", "ordinal", "target"] = "one_hot",
    min_categories: Count = 1,
    max_categories: Count = 100,
    separator: str = "=",
    true_false: bool = False,
    smoothing: NonNegative = 10.0,
    folds: Annotated[int, Ge(2), Le(100)] = 5,
    seed: Seed = 0,
) -> State:
    """Turn categories into numbers.

    New columns take the place of the feature that they come from. A gap stays a gap, except that `target` counts it
    as a category. A category that training did not see gets 0 in every 0/1 column, a gap as its `ordinal` number, and
    the overall mean from `target`. Weights count as repeats of their rows.

    Args:
        table: The rows.
        columns: The columns to encode. By default, all nominal and ordinal features.
        method: `one_hot` makes a 0/1 column named `column=category` for each category. `dummy` leaves out the first
            category, as a linear model needs. `ordinal` numbers the categories from 0, in an ordinal column's own
            order, or else sorted. `target` gives the label's mean in the category: the share of the rarer of two
            classes, or a column for each of more. A training row's value comes from other rows, never from its own
            label, its copies or its group.
        min_categories: Make no 0/1 columns from a column with fewer categories. 3 leaves yes and no as they are.
        max_categories: The most 0/1 columns to make from one column. Rarer categories get 0 in all of them.
        separator: What stands between the column and the category in their names.
        true_false: Make them nominal, with true and false in place of 1 and 0.
        smoothing: `target` pulls each mean towards the overall one, as if this many average rows were added.
        folds: How many parts `target` cuts the training rows into. Each part is encoded from the others.
        seed: Fixes the draw of those parts.

    Examples:
        >>> kt.encode(kt.read("sample:golf"), columns="outlook").frame.columns[:3]
        ['outlook=overcast', 'outlook=rain', 'outlook=sunny']
    """
    names = table.pick(columns, CATEGORICAL)
    if method == "target" and names:
        in_memory(table, "The method target", "one_hot or ordinal")
        return learn_means(table, names, smoothing, folds, seed)
    features = Features.of(table, names).each if names else ()
    if method != "ordinal" and min_categories > 1:
        features = tuple(feature for feature in features if len(feature.levels) >= min_categories)
    if method == "ordinal" or not features:
        return Numbering(features)
    learned = _learn_indicators(table, features, max_categories, separator, drop_first=method == "dummy")
    return replace(learned, true_false=true_false)


@dataclass(frozen=True)
class Numbering(State):
    features: tuple[Feature, ...]

    def transform(self, table: Table) -> Table:
        return table.with_columns({f.name: codes(table[f.name], f.levels).cast(pl.Int64) for f in self.features})

    def summarise(self, training: Table | None) -> Result:
        if not self.features:
            return Result(findings=["There is no nominal or ordinal column to encode."])
        findings = [f"Numbered the categories of {quoted(feature.name for feature in self.features)} from 0."]
        if unordered := [f.name for f in self.features if f.type == "nominal" and len(f.levels) > 2]:
            findings.append(
                f"The categories of {quoted(unordered)} have no order, so they were sorted. Distances and linear "
                "models will read a meaning into that: use one_hot for those, or give the order with set_type."
            )
        rows = [(f.name, level, code) for f in self.features for code, level in enumerate(f.levels)]
        numbers = pl.DataFrame(rows, ["column", "category", "number"], orient="row")
        return Result(findings=findings, tables={"Numbers": numbers})


@dataclass(frozen=True)
class Indicators(State):
    """For each source column, the category that each of its new columns stands for."""

    categories: dict[str, dict[str, str]]
    notes: tuple[str, ...]
    true_false: bool = False

    def transform(self, table: Table) -> Table:
        width = sum(map(len, self.categories.values()))
        require_memory(width * len(table), f"{width:,} columns of 0 and 1", "Lower max_categories")

        def indicate(source: str) -> dict[str, pl.Series]:
            values, wanted = table[source], self.categories[source]
            place = codes(values, list(wanted.values())).cast(pl.Int32).fill_null(-1).to_numpy()
            storage = np.bool_ if self.true_false else np.int8
            made = {name: pl.Series((place == index).astype(storage)) for index, name in enumerate(wanted)}
            gaps = values.is_null().arg_true()
            return {name: flags.scatter(gaps, None) for name, flags in made.items()} if len(gaps) else made

        made = map_columns(indicate, self.categories, len(table))
        return in_place_of(table, dict(zip(self.categories, made, strict=True)))

    def summarise(self, training: Table | None) -> Result:
        width = sum(map(len, self.categories.values()))
        values = "true and false" if self.true_false else "0 and 1"
        return Result(
            findings=[f"Made {count(width, 'column')} of {values} from {quoted(self.categories)}.", *self.notes]
        )


def _learn_indicators(
    table: Table, features: Sequence[Feature], most: int, separator: str, drop_first: bool
) -> Indicators:
    taken, crowded = set(table.columns), [feature for feature in features if len(feature.levels) > most + drop_first]
    counted = by_column(table, crowded, lambda part, feature, weights: feature.sizes(part, weights))
    sizes = {feature.name: own for feature, own in zip(crowded, counted, strict=True)}
    categories, notes, references = {}, [], []
    for feature in features:
        levels = feature.levels
        if feature.name in sizes:
            commonest = np.sort(np.argsort(-sizes[feature.name], kind="stable")[:most])
            notes.append(
                f"{feature.name!r} has {len(levels):,} categories, and only the {most:,} commonest got a column. "
                "If it is an id, drop it; otherwise try the method target, or raise max_categories."
            )
            levels = tuple(levels[code] for code in commonest)
        elif drop_first and levels:
            references.append(f"{feature.name}={levels[0]}")
            levels = levels[1:]
        categories[feature.name] = {claim(f"{feature.name}{separator}{level}", taken): level for level in levels}
    if references:
        notes.append(f"Zeros in all of a column's new ones stand for its first category: {quoted(references)}.")
    return Indicators(categories, tuple(notes))

"""`add_noise`: harder data, to see how a method stands up to it."""

from typing import Annotated

import numpy as np
import polars as pl
from annotated_types import Ge, Le

from kutna.core.columns import CATEGORICAL, NUMERIC, Columns
from kutna.core.kinds import Kind
from kutna.core.memory import require_memory
from kutna.core.operator import table_operator
from kutna.core.settings import NonNegative, Seed, Share
from kutna.core.table import Table, free_name
from kutna.core.words import count, listed


@table_operator(Kind.RESHAPE)
def add_noise(
    table: Table,
    columns: Columns | None = None,
    *,
    spread: NonNegative | dict[str, NonNegative] = 0.0,
    label_noise: Share = 0.05,
    random_columns: Annotated[int, Ge(0), Le(10_000)] = 0,
    seed: Seed = 0,
) -> Table:
    """Add random noise to the features and the label, and columns of pure noise.

    The noise is drawn once and becomes part of the data, so validation sees it in the test rows too, and a model adds
    none to new rows. Gaps stay gaps, nominal features are left alone, and weights play no part.

    Args:
        table: The rows.
        columns: The features that get noise. By default, all numeric ones.
        spread: The standard deviation of their normal noise, in their own units: one for all, or one for each by name.
        label_noise: For classes, the chance that a row gets another one. For a number, the standard deviation of its
            noise as a share of its range.
        random_columns: How many standard normal columns to add, named `random_1`, `random_2`, ...
        seed: Fixes the random draws.

    Examples:
        >>> kt.add_noise(kt.read("sample:golf"), random_columns=1).frame.columns[-1]
        'random_1'
    """
    require_memory(8 * len(table) * random_columns, f"{count(random_columns, 'column')} of noise")
    random, rows = np.random.default_rng(seed), len(table)
    spreads = (
        {table.find(name, NUMERIC): each for name, each in spread.items()}
        if isinstance(spread, dict)
        else dict.fromkeys(table.pick(columns, NUMERIC), spread)
    )
    made = {name: table[name] + pl.Series(random.normal(0, each, rows)) for name, each in spreads.items() if each}
    done = [f"noise to {count(len(made), 'feature')}"] if made else []
    if label_noise and (label := table.with_role("label")):
        made[label] = _noisy_label(table[table.find(label, (*NUMERIC, *CATEGORICAL))], label_noise, random)
        done.append("noise to the label")
    for number in range(1, random_columns + 1):
        made[free_name(f"random_{number}", table.columns)] = pl.Series(random.standard_normal(rows))
    done += [f"{count(random_columns, 'column')} of pure noise"] if random_columns else []
    return table.with_columns(made).noting(f"Added {listed(done) or 'no noise'}.")


def _noisy_label(values: pl.Series, noise: float, random: np.random.Generator) -> pl.Series:
    if values.dtype.is_numeric():
        known = values.filter(values.is_finite()).to_numpy().astype(np.float64)
        return values + pl.Series(random.normal(0, noise * (np.ptp(known) if len(known) else 0), len(values)))
    classes = values.drop_nulls().unique().sort()
    if len(classes) < 2:
        return values
    moves = random.integers(1, len(classes), len(values)) * (random.random(len(values)) < noise)
    return classes.gather((values.rank("dense").cast(pl.Int64) - 1 + pl.Series(moves)) % len(classes))

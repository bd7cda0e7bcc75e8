"""`split`: a validation with one fold."""

import math
from collections.abc import Iterator
from typing import Annotated

import polars as pl
from annotated_types import Len

from kutna.core.errors import KutnaError, unknown
from kutna.core.operator import result_operator
from kutna.core.result import Result
from kutna.core.settings import Positive, Seed
from kutna.core.streaming.parts import is_streamed
from kutna.core.table import Table
from kutna.core.trial import Trial
from kutna.core.words import count, listed
from kutna.validate.drawing import Drawing
from kutna.validate.folds import Sampling, Units


class Parts(Result):
    """The tables of a split. It also unpacks: `train, test = kt.split(table)`."""

    output_names = ("train", "test", "validation")

    @property
    def train(self) -> Table:
        return self["train"]

    @property
    def test(self) -> Table:
        return self["test"]

    @property
    def validation(self) -> Table:
        return self["validation"]

    def __getitem__(self, name: str) -> Table:
        part = self.outputs.get(name)
        if not isinstance(part, Table):
            raise unknown("part of this split called", name, self.outputs)
        return part

    def __iter__(self) -> Iterator[Table]:
        return (self[name] for name in self.outputs)


@result_operator
def split(
    table: Table,
    ratios: Annotated[tuple[Positive, ...], Len(2, 3)] = (0.75, 0.25),
    *,
    sampling: Sampling = "stratified",
    seed: Seed = 0,
) -> Parts:
    """Split the rows into `train` and `test`, and with three ratios also `validation`.

    Learned steps above it are refitted on the training part alone, so nothing has seen the other parts. A `group`
    column keeps each group in one part. With an `order` column, training rows come first in time and test rows last.
    Rows with no label are spread like a class of their own. Weights travel with their rows, and do not affect the draw.

    Args:
        table: The rows.
        ratios: The shares of `train`, `test` and `validation`. They add up to 1, or to 100.
        sampling: `stratified` gives each part the same class shares, `shuffled` draws at random, and `linear` cuts the
            rows as they stand.
        seed: Fixes the random draw.

    Examples:
        >>> parts = kt.split(kt.read("sample:iris"), ratios=[0.8, 0.2])
        >>> len(parts.train), len(parts.test)
        (120, 30)
    """
    total = sum(ratios)
    if not any(math.isclose(total, whole, rel_tol=0.011) for whole in (1, 100)):
        raise KutnaError(f"The ratios add up to {total:g}. They must add up to 1, as in [0.75, 0.25].")
    trial = Trial(table)
    drawing = Drawing(trial, sampling) if is_streamed(table) else None
    units = drawing.units if drawing else Units(trial.rows, trial.ids)
    shares = dict(zip(Parts.output_names, (ratio / total for ratio in ratios), strict=False))
    in_turn: list[str] = [name for name in ("train", "validation", "test") if name in shares]
    rows = dict(zip(in_turn, units.parts([shares[name] for name in in_turn], sampling, seed), strict=True))
    if empty := [name for name in shares if not len(rows[name])]:
        raise KutnaError(f"With {count(len(trial.rows), 'row')}, the {empty[0]} part would be empty. Use more rows.")

    if drawing:
        training, *others = drawing.parts(*(rows[name] for name in shares))
    else:
        training = trial.part(rows["train"])
        others = [trial.part(rows[name], training) for name in list(shares)[1:]]
    train = trial.refit(training)
    parts = dict(zip(shares, [train, *(trial.hold_out(part, train) for part in others)], strict=True))
    sizes = {name: len(part) for name, part in parts.items()}
    described = listed(f"{name} ({count(size, 'row')})" for name, size in sizes.items())
    return Parts(
        pl.DataFrame({"part": list(sizes), "rows": list(sizes.values())}),
        metrics=sizes,
        findings=[f"Split into {described}.", *units.notes],
        outputs=parts,
    )

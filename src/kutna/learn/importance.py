"""The summary of a model that is too large to read: which columns it relies on."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from kutna.charts.ranking import ranking
from kutna.core.arrays import Floats
from kutna.core.result import Result
from kutna.core.words import quoted


def by_importance(
    names: Sequence[str], gains: Floats, findings: Sequence[str], notes: Sequence[str], metrics: Mapping[str, Any]
) -> Result:
    """The frame gives each column's share of the gain of all the splits."""
    frame = pl.DataFrame({"column": names, "importance": gains / (gains.sum() or 1)})
    frame = frame.sort("importance", descending=True, maintain_order=True)
    leading = frame.filter(pl.col("importance") > 0)["column"].head(3).to_list()
    reliance = f"It relies most on {quoted(leading)}." if leading else "It found no useful split."
    title, measure = "What the model relies on", "Share of the gain from all splits"
    return Result(
        frame,
        metrics=metrics,
        findings=[*findings, reliance, *notes],
        charts=lambda: [ranking(title, frame["column"].to_list(), frame["importance"].to_list(), measure)],
    )

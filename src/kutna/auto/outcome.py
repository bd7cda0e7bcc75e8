"""What mining with or without a label hands back to `mine`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from kutna.core.model import Model
from kutna.core.result import Result
from kutna.report.sections import Section


@dataclass(frozen=True)
class Outcome:
    """`sections` starts with the answer. `ends` are the results that the saved process ends in.

    `warnings` are sentences for "Read this first", and `appendix` goes after the columns' profile.
    """

    title: str
    sections: Sequence[Section]
    frame: pl.DataFrame
    metrics: Mapping[str, Any]
    ends: Sequence[Result]
    model: Model | None = None
    warnings: Sequence[str] = field(default_factory=list)
    appendix: Sequence[Section] = field(default_factory=list)
    clustering: Model | None = None

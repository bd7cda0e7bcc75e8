"""Choosing among the candidates: blend where that helps, and among tied models keep the simpler."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np

from kutna.auto.labelled.candidates import Candidate, Family
from kutna.learn.pooling import pooled, pooled_weights
from kutna.validate.metrics import Estimate
from kutna.validate.predictions import Predictions

_LEAST_SHARE, _MOST_MEMBERS = 0.08, 4
# A simpler model ties if it is behind by under this share of the loss, or by under this many standard errors.
_TIE_SHARE, _TIE_ERRORS = 0.004, 0.5
# The best of many candidates is a little ahead of guessing by luck alone.
_TIE_ERRORS_OF_GUESSING = 1.0
_NO_LOG_LOSS = 0.001


@dataclass(frozen=True)
class Entry:
    """One candidate or a blend of some, with its predictions for the held-out folds."""

    members: tuple[Candidate, ...]
    weights: tuple[float, ...]
    predictions: Predictions

    @property
    def is_blend(self) -> bool:
        return self.weights != (1.0,)

    @property
    def name(self) -> str:
        if len(self.members) > 1:
            return "blend"
        return self.members[0].name + (", calibrated" if self.is_blend else "")

    @property
    def method(self) -> str:
        return "blend" if len(self.members) > 1 else self.members[0].method

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return self.predictions.estimates(self.predictions.positive(None))

    @property
    def metric(self) -> str:
        """Log loss rewards good ranking and honest confidences alike, and is not fooled by a rare class."""
        return "log_loss" if self.predictions.classes else "rmse"

    @property
    def loss(self) -> float:
        return self.estimates[self.metric].value or 0.0

    def ties_with(self, best: Entry) -> bool:
        apart = self.estimates[self.metric].influence() - best.estimates[self.metric].influence()
        units = self.predictions.units
        error = float(np.linalg.norm(apart if units is None else np.bincount(units, apart)))
        errors = _TIE_ERRORS_OF_GUESSING if self.members[0].family == "baseline" else _TIE_ERRORS
        least = _NO_LOG_LOSS if self.predictions.classes else 0.0
        # A few huge misses make an error large, which must not excuse them.
        return self.loss - best.loss <= max(_TIE_SHARE * best.loss, min(errors * error, best.loss / 10), least)


def blend_of(entries: Sequence[Entry], most_boosters: int = _MOST_MEMBERS) -> Entry | None:
    """The pooled vote of the best candidate of each kind, less those with little say."""
    ranked = sorted((e for e in entries if e.members[0].family not in ("baseline", "tree")), key=lambda e: e.loss)
    kept = list({entry.members[0].kind: entry for entry in reversed(ranked)}.values())[::-1]
    boosters = sorted((entry for entry in kept if entry.members[0].family == "boosting"), key=lambda e: e.loss)
    kept = [entry for entry in kept if not any(entry is spare for spare in boosters[most_boosters:])]
    while kept:
        weights = pooled_weights([entry.predictions for entry in kept])
        if weights.min() >= _LEAST_SHARE * weights.sum() and len(kept) <= _MOST_MEMBERS:
            weights = np.maximum(weights.round(3), 0.001)
            members = tuple(entry.members[0] for entry in kept)
            return Entry(members, tuple(weights.tolist()), pooled([entry.predictions for entry in kept], weights))
        del kept[int(weights.argmin())]
    return None


def choose(entries: Sequence[Entry]) -> Entry:
    best = min(entries, key=lambda entry: entry.loss)
    order = get_args(Family)
    return min(
        (entry for entry in entries if entry.ties_with(best)),
        key=lambda entry: (entry.is_blend, order.index(entry.members[0].family), entry.loss),
    )

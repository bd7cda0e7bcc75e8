"""The search: candidates meet on the same folds of the training rows, in heats. Losers are not tuned."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import kutna as kt
from kutna.auto.labelled.candidates import Candidate, Family, Portfolio, learner_on
from kutna.auto.labelled.choice import Entry, blend_of
from kutna.core import progress
from kutna.core.errors import KutnaError
from kutna.core.model import Model
from kutna.core.parallel import parallel_map
from kutna.core.table import Table
from kutna.core.variants import variant
from kutna.core.words import count, listed
from kutna.validate.held_out import Contest

_FEW_ROWS, _ENOUGH_TEST_ROWS = 400, 8000
# A family with less of the say in a blend is a loser.
_LEAST_SAY = 0.15


@dataclass
class Search:
    """What has been tried so far, and sentences about how it went."""

    rows: Table
    portfolio: Portfolio
    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def run(cls, train: Table, portfolio: Portfolio) -> Search:
        search = cls(train, portfolio)
        labelled, explored = train[train.label()].count(), portfolio.plan.explored
        if explored < 0.9 * labelled:
            search.rows = kt.sample(train, share=explored / labelled, seed=portfolio.seed)
            search.notes.append(
                f"They were compared on a sample of {explored:,} of those rows. A larger --time widens it."
            )
        if search.folds < 2:
            raise KutnaError(f"With {count(labelled, 'training row')}, no learner can be validated. Use more rows.")
        try:
            search.heat("Trying simple models", portfolio.simple())
            if train.pick():
                search.heat("Trying flexible models", portfolio.flexible())
                search.tune()
        except KeyboardInterrupt:
            if not search.entries:
                raise
            stopped = f"You stopped the search, so the model is the best of the first {len(search.entries)} candidates."
            search.warnings.append(stopped)
            progress.note(f"{stopped} Press Ctrl-C again to stop altogether.")
        return search

    @property
    def folds(self) -> int:
        group = self.rows.with_role("group")
        units = self.rows[group].n_unique() if group else self.rows[self.rows.label()].count()
        return min(6 if len(self.rows) < _FEW_ROWS else 4, units)

    def tune(self) -> None:
        if (blend := blend_of(self.entries)) is None:
            return
        say: dict[Family, float] = {}
        for member, weight in zip(blend.members, blend.weights, strict=True):
            say[member.family] = say.get(member.family, 0) + weight / sum(blend.weights)
        helpful = [family for family, share in say.items() if share >= _LEAST_SAY]
        linear = [entry for entry in self.entries if entry.members[0].kind == "linear"]
        best_linear = min(linear, key=lambda entry: entry.loss).members[0] if linear else None
        tried = {entry.members[0].family: entry.members[0].method for entry in self.entries}
        if losers := [tried[family] for family in ("linear", "forest") if family in tried and family not in helpful]:
            self.notes.append(f"Not tuned, for adding little to the others: {listed(losers)}.")
        self.heat("Tuning", self.portfolio.tuned(best_linear, helpful))

    def heat(self, title: str, candidates: Sequence[Candidate]) -> None:
        """Try the candidates together. If any fails, each is tried alone, and the rest go on."""
        if not self.rows.pick():
            candidates = candidates[:1]
        try:
            self.entries += self._try(title, candidates)
        except Exception as error:
            if len(candidates) > 1:
                for candidate in candidates:
                    self.heat(title, [candidate])
            elif candidates[0].family == "baseline":
                raise
            else:
                cause = error if isinstance(error, KutnaError) else f"It failed with {error!r}."
                self.warnings.append(f"One candidate could not be tried: {candidates[0].name}. {cause}")

    def _try(self, title: str, candidates: Sequence[Candidate]) -> list[Entry]:
        learn = learner_on(self.rows)

        def settle(candidate: Candidate) -> tuple[Candidate, Model]:
            """Boosting finds its number of rounds once, and keeps it in the folds."""
            model = learn(candidate)
            if "patience" not in candidate.settings:
                return candidate, model
            fixed = {"rounds": model.metrics["rounds"], "patience": None}
            return replace(candidate, settings={**candidate.settings, **fixed}), variant(model, fixed)

        with progress.task(title):
            settled, models = zip(*parallel_map(settle, candidates), strict=True)
            contest = Contest(models)
            folds = contest.folds(self.folds, self.portfolio.seed)
            outcomes = contest.run(folds[-2:] if len(self.rows) > 2 * _ENOUGH_TEST_ROWS else folds, "Validating")
        return [Entry((each,), (1.0,), outcome.predictions) for each, outcome in zip(settled, outcomes, strict=True)]

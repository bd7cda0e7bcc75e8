"""Mining with a label: choose a learner on the training rows, score it on the rest, and refit it on all."""

from dataclasses import dataclass

import numpy as np

import kutna as kt
from kutna.auto.cleaning import with_words
from kutna.auto.labelled.answer import answer_section, beats_guessing
from kutna.auto.labelled.candidates import Portfolio, learner_on
from kutna.auto.labelled.choice import Entry, blend_of, choose
from kutna.auto.labelled.insights import Evidence, insight_sections
from kutna.auto.labelled.leaderboard import comparison, described
from kutna.auto.labelled.over_time import earlier_mean, errs_less, time_sections
from kutna.auto.labelled.plan import Plan
from kutna.auto.labelled.rare_class import Interest
from kutna.auto.labelled.search import Search
from kutna.auto.outcome import Outcome
from kutna.core import progress
from kutna.core.errors import KutnaError
from kutna.core.model import Model
from kutna.core.parallel import parallel_map
from kutna.core.predictor import Labelled
from kutna.core.table import Table
from kutna.core.words import cell
from kutna.validate.predictions import classes_in

# On more rows, one large booster is a better use of the time than several small ones.
_MANY_ROWS = 150_000
# Adding so few rows would not change the model.
_NEGLIGIBLE_SHARE = 0.05


@dataclass(frozen=True)
class Recipe:
    """The chosen steps with their settings fixed."""

    chosen: Entry
    portfolio: Portfolio
    flagged: str | None
    cut_off: float | None

    def fit(self, table: Table) -> Model:
        members = list(map(learner_on(table), self.portfolio.for_all_rows(self.chosen.members)))
        weights = list(self.chosen.weights)
        model = kt.vote(*members, weights=weights, method="product") if self.chosen.is_blend else members[0]
        if self.flagged is None or self.cut_off is None:
            return model
        return kt.set_threshold(model, self.cut_off, positive=self.flagged)


def predict_label(table: Table, effort: float, seed: int) -> Outcome:
    rows = _learnable(table)
    portfolio, interest = Portfolio(Plan.of(rows, effort), seed), Interest.of(rows)
    positive, test_share = interest.name if interest else None, portfolio.plan.test_share
    parts = kt.split(table, (round(1 - test_share, 2), test_share), seed=seed).named("parts")
    train = with_words(parts.train)

    search = Search.run(train, portfolio)
    blend = blend_of(search.entries, most_boosters=1 if len(rows.y) > _MANY_ROWS else 4)
    entries = [*search.entries, *([blend] if blend and blend.is_blend else [])]
    chosen = choose(entries)
    is_guess = chosen.members[0].family == "baseline"
    cut_off = interest.cut_off(chosen.predictions) if interest and not is_guess else None
    recipe = Recipe(chosen, portfolio, positive, cut_off)

    # In time, the last rows matter most, however few they are.
    refits = test_share > _NEGLIGIBLE_SHARE or table.with_role("order") is not None
    with progress.task("Fitting the chosen model"):
        tables = [train, with_words(table)] if refits else [train]
        fitted = parallel_map(recipe.fit, tables, at_once=1 if len(table) > _MANY_ROWS else None)
        model = fitted[-1].named("model")
        tested = fitted[0].named("tested") if refits else model
        scored = kt.apply(tested, parts.test).named("scored")
        score = kt.performance(scored, positive=positive if positive in classes_in(scored, ()) else None).named("score")

    guess = earlier_mean(parts)
    useful = not is_guess and (errs_less(score, guess) if guess else beats_guessing(score.metrics))
    with progress.task("Explaining"):
        simple = simple_score = None
        if any(entry.members[0].family == "tree" for entry in search.entries):
            simple = learner_on(search.rows)(portfolio.tree())
            simple_score = kt.performance(kt.apply(simple, parts.test), positive=score.metrics.get("positive"))
        insights = insight_sections(
            Evidence(table, parts.train, parts.test, scored, score, simple, simple_score, positive, useful, seed)
        )
        history = time_sections(table)
    answer = answer_section(table, score, guess, described(chosen) if useful else None, insights, history)
    compared = comparison(search, entries, chosen, parts, refits)
    task = "classification" if rows.target.classes else "regression"
    return Outcome(
        f"Predicting {table.label()}",
        [answer, *history, *insights],
        compared.content.frame,
        {"task": task, "model": chosen.method, **score.metrics, "threshold": cut_off, "beats_baseline": useful},
        [score, model],
        model,
        [*(interest.warnings(cut_off, scored, score) if interest else ()), *search.warnings],
        [compared],
    )


def _learnable(table: Table) -> Labelled:
    """A label that cannot be learned is named before anything is split."""
    rows = Labelled.of(table)
    if not rows.target.classes and np.ptp(rows.y) == 0:
        raise KutnaError(
            f"The label {rows.target.name!r} is always {cell(float(rows.y[0]))}, so there is nothing to predict. "
            "Choose another label."
        )
    if (group := table.with_role("group")) and not rows.table[group].has_nulls() and rows.table[group].n_unique() < 3:
        raise KutnaError(
            f"The group column {group!r} has fewer than 3 values, which is too few to train on some groups and test on "
            "others. Choose another group, or none."
        )
    return rows

"""Which learners `mine` tries, with what settings, and why."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

import kutna as kt
from kutna.auto.labelled.plan import MOST_TREE_COLUMNS, Plan
from kutna.core.model import Model
from kutna.core.table import Table
from kutna.core.words import number

# From the simplest to the most complex.
Family = Literal["baseline", "tree", "linear", "boosting", "forest"]
# A forest's file grows with its rows, and on many rows boosting is better anyway.
_MOST_FOREST_ROWS = 20_000
_FEW_COLUMNS = 20
_PATIENCE, _USUAL_ROUNDS, _FASTEST_RATE = 20, 150, 0.4
_SHAPES: dict[str, dict[str, Any]] = {
    "additive": {"leaves": 2, "learning_rate": 0.25, "column_share": 0.5},
    "shallow": {"leaves": 6, "learning_rate": 0.1, "column_share": 0.5, "row_share": 0.8, "ridge": 1},
    "deep": {"leaves": 24, "learning_rate": 0.08, "column_share": 0.5, "ridge": 1},
    "randomised": {"leaves": 24, "learning_rate": 0.12, "column_share": 0.7, "random_cuts": True},
}


@dataclass(frozen=True)
class Candidate:
    """A learner with its settings. Of the candidates of one `kind`, only the best can join a blend.

    `columns` gives it only that many, the most informative.
    """

    family: Family
    kind: str
    operator: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    columns: int | None = None

    @property
    def method(self) -> str:
        return self.operator.replace("_", " ")

    @property
    def name(self) -> str:
        details = {"boosting": [self.kind], "linear": [f"ridge {number(self.settings.get('ridge', 0))}"]}
        narrowed = [f"{self.columns} columns"] if self.columns and self.family == "linear" else []
        return ", ".join([self.method, *details.get(self.family, []), *narrowed])


def learner_on(table: Table) -> Callable[[Candidate], Model]:
    """Fits candidates to the table. Those that need the same preparation share its steps."""

    @cache
    def prepared(columns: int | None, scaled: bool) -> Table:
        if scaled:
            return kt.normalize(prepared(columns, False))
        return kt.select_features(table, k=columns) if columns else table

    def learn(candidate: Candidate) -> Model:
        # Linear regression's ridge is in the columns' own units.
        scaled = candidate.operator == "linear_regression" and bool(table.pick(None, ("integer", "real")))
        model: Model = getattr(kt, candidate.operator)(prepared(candidate.columns, scaled), **candidate.settings)
        return model

    return learn


@dataclass(frozen=True)
class Portfolio:
    plan: Plan
    seed: int

    def simple(self) -> list[Candidate]:
        linear = [self._linear(1), self._linear(20)]
        if self.plan.columns > max(2 * _FEW_COLUMNS, self.plan.explored / 10):
            linear.append(replace(self._linear(1), kind="narrow linear", columns=_FEW_COLUMNS, settings={"ridge": 1}))
        return [Candidate("baseline", "baseline", "baseline"), self.tree(), *linear]

    def flexible(self) -> list[Candidate]:
        return [self._boosting("shallow"), *([self._forest("extra_trees")] if self._has_forests else [])]

    def tuned(self, best_linear: Candidate | None, helpful: Collection[Family]) -> list[Candidate]:
        """Further settings for the families that help. Bends in single columns are always worth a try."""
        candidates = [self._boosting("additive")]
        if {"boosting", "forest"} & set(helpful):
            candidates = [self._boosting("deep"), self._boosting("randomised"), *candidates]
        if "forest" in helpful:
            candidates.append(self._forest("random_forest"))
        if "linear" in helpful and best_linear:
            stronger = best_linear == self._linear(20)
            candidates += [self._linear(5), self._linear(150 if stronger else 0.1)]
        return candidates

    def tree(self) -> Candidate:
        settings = {"criterion": "gini", "max_depth": 4, "min_leaf": max(2, self.plan.explored // 100)}
        # Pruning keeps only splits that change the likeliest class, and so none that find a rare one.
        settings |= {"nominal_split": "binary", "prune": not self.plan.classes}
        return Candidate("tree", "tree", "decision_tree", settings, self._tree_columns)

    def for_all_rows(self, members: Sequence[Candidate]) -> list[Candidate]:
        """Boosting that was tried on a sample can use larger trees and more of them, as far as time allows."""
        growth = max(1, self.plan.rows * (1 - self.plan.test_share) / self.plan.explored)
        seconds = self.plan.final_fit_seconds / max(1, sum(member.family == "boosting" for member in members))

        def grown(settings: Mapping[str, Any]) -> dict[str, Any]:
            leaves = 2 if settings["leaves"] == 2 else min(127, round(settings["leaves"] * growth**0.35))
            wanted = round(settings["rounds"] * growth**0.25)
            cost = self.plan.round_cost(self.plan.rows, leaves, settings["column_share"])
            rounds = min(wanted, max(20, int(seconds / cost)))
            rate = round(min(_FASTEST_RATE, settings["learning_rate"] * wanted / rounds), 3)
            return {**settings, "leaves": leaves, "rounds": rounds, "learning_rate": rate}

        return [
            replace(m, settings=grown(m.settings)) if m.family == "boosting" and growth > 1.01 else m for m in members
        ]

    def reasons(self) -> list[str]:
        plan = self.plan
        reasons = ["Guessing, a readable tree, a regularised linear model and boosting are always tried."]
        if self._has_forests:
            reasons.append("Forests were tried too, as they often do well on a table of this size.")
        else:
            reasons.append("Forests were not tried: on a table of this size they are slow, and make very large files.")
        if plan.is_wide:
            reasons.append(
                f"With {plan.columns:,} columns, the trees got the {MOST_TREE_COLUMNS} most informative, chosen afresh "
                "in each fold."
            )
        if plan.texts:
            reasons.append("Words are many and each is rare, so the linear model was penalised lightly.")
        return reasons

    @property
    def _has_forests(self) -> bool:
        return self.plan.rows * max(1, self.plan.tree_width / 40) <= _MOST_FOREST_ROWS * self.plan.effort

    @property
    def _tree_columns(self) -> int | None:
        return MOST_TREE_COLUMNS if self.plan.is_wide else None

    def _linear(self, strength: float) -> Candidate:
        ridge = strength * (0.1 if self.plan.texts else max(1, round(self.plan.columns / 50)))
        operator = "logistic_regression" if self.plan.classes else "linear_regression"
        return Candidate("linear", "linear", operator, {"ridge": round(ridge, 3)})

    def _forest(self, operator: str) -> Candidate:
        rows = self.plan.rows
        settings = {"trees": 100 if rows <= 2000 else 60, "min_leaf": max(1, rows // 5000), "seed": self.seed}
        return Candidate("forest", operator, operator, settings, self._tree_columns)

    def _boosting(self, kind: str) -> Candidate:
        plan, shape = self.plan, _SHAPES[kind]
        cost = plan.round_cost(plan.explored, shape["leaves"], shape["column_share"])
        rounds = min(int(600 * max(1, plan.effort)), max(20, int(plan.trial_fit_seconds / cost)))
        min_leaf = min(5 if plan.texts else 20, plan.explored // 40) // {"deep": 2, "randomised": 4}.get(kind, 1)
        settings = shape | {
            "rounds": rounds,
            "learning_rate": round(
                min(_FASTEST_RATE, shape["learning_rate"] * max(1, _USUAL_ROUNDS / rounds) ** 0.5), 3
            ),
            "min_leaf": max(2, min_leaf),
            "bins": 255 if plan.rows > 8000 else 63,
            "patience": _PATIENCE,
            "seed": self.seed,
        }
        return Candidate("boosting", kind, "gradient_boosting", settings, self._tree_columns)

"""`explain`: which columns a model relies on, how, and why it predicts what it does for one row."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import polars as pl
from annotated_types import Ge

from kutna.charts.bars import bars
from kutna.charts.lines import lines
from kutna.charts.ranking import ranking
from kutna.core.applying import plan
from kutna.core.arrays import Floats
from kutna.core.columns import CATEGORICAL
from kutna.core.errors import KutnaError
from kutna.core.features import USABLE
from kutna.core.lineage import lineage_of
from kutna.core.members import predictor_of
from kutna.core.model import Model
from kutna.core.operator import result_operator
from kutna.core.parallel import parallel_map
from kutna.core.result import Chart, Result
from kutna.core.sampling import sample
from kutna.core.settings import Count, Seed, Value
from kutna.core.soundness import frozen_note
from kutna.core.table import Table
from kutna.core.words import cell, count, listed, number, quoted
from kutna.learn.probing import Probe
from kutna.validate.folds import Folds
from kutna.validate.held_out import LOSSES, Contest, Metric, choose_metric, merit, spoken
from kutna.validate.predictions import Predictions

_MOST_SHUFFLED_ROWS = 4000
_CURVE_ROWS = 300
_REASON_CELLS = 4_000_000
_MOST_CURVE_CLASSES = 8


@result_operator
def explain(
    model: Model,
    table: Table | None = None,
    *,
    row: Annotated[int, Ge(0)] | None = None,
    curves: Annotated[int, Ge(0)] = 4,
    metric: Metric | None = None,
    positive: Value | None = None,
    repeats: Count = 3,
    folds: Folds = 3,
    seed: Seed = 0,
) -> Result:
    """Rank the raw columns by how much a model's held-out score suffers when each is shuffled, and draw their effects.

    An effect curve is the mean prediction if every row had that value. Columns that say the same thing share their
    importance, and none of this shows cause. At most 4,000 rows are shuffled. Gaps are shuffled like any value, and
    weights scale each row's part in the score and the curves.

    Args:
        model: Any model that predicts a label.
        table: Labelled rows that the model has not seen. Without them it is refitted in folds.
        row: Also give the reasons for one prediction, as Shapley values: this row of `table`, or else of the model's
            raw rows, counted from 0.
        curves: How many of the leading columns get an effect curve.
        metric: The score that suffers. By default AUC for two classes, accuracy for more, and RMSE for a number.
        positive: The class that the metric and the curves are about. By default, the rarer of two.
        repeats: How many times each column is shuffled.
        folds: How many folds to use when there is no `table`.
        seed: Fixes the random draws.

    Examples:
        >>> kt.explain(kt.decision_tree(kt.read("sample:iris"))).frame["column"][0]
        'petal_length'
    """
    target, random = predictor_of(model).target, np.random.default_rng(seed)
    given = None if table is None else model.fit.intake.transform(plan(model, table).as_given(table))
    probes = _fold_probes(model, folds, seed) if given is None else [Probe(model, given)]
    whole = Probe(model, lineage_of(model).raw.table if given is None else given)
    probes = [Probe(p.model, _sample(p.rows, _MOST_SHUFFLED_ROWS // len(probes), random)) for p in probes]
    names = whole.columns
    if not names:
        return Result(findings=["The model reads no column, so there is nothing to explain."])

    intact = [probe.shuffled(None, 1, seed) for probe in probes]
    measure = choose_metric(metric or ("auc" if len(target.classes) == 2 else None), intact[0])
    code = intact[0].positive(positive)
    focus = None if code is None else intact[0].classes[code]

    def quality(parts: Sequence[Predictions]) -> float:
        values = (
            part.estimates(part.positive(focus if focus in part.classes else None))[measure].value for part in parts
        )
        known = [merit(measure, value) for value in values if value is not None]
        if not known:
            raise KutnaError(f"These rows give no {measure}. Use rows of every class, or another metric.")
        return float(np.mean(known))

    before = quality(intact)
    losses = parallel_map(lambda name: before - quality([p.shuffled(name, repeats, seed) for p in probes]), names)
    frame = pl.DataFrame({"column": names, "importance": losses}).sort(
        "importance", descending=True, maintain_order=True
    )
    leading = frame.filter(pl.col("importance") > 1e-12)
    findings = ["Shuffling any one column does the model no harm."]
    if leading.height:
        findings = [
            f"The model relies most on {quoted(leading['column'][:3])}. Shuffling {leading['column'][0]!r} worsens its "
            f"{spoken(measure)} by {number(leading['importance'][0], 2)}, from {number(merit(measure, before))}."
        ]
    if table is not None and model.fit.count_seen(table):
        findings.append("Some of these rows were used in training, so what the model memorised counts as important.")

    drawn = [name for name in leading["column"] if whole.rows.columns[name].type in USABLE][:curves]
    classes = [focus] if focus in target.classes else list(target.classes[:_MOST_CURVE_CLASSES])
    sampled = Probe(model, _sample(whole.rows, _CURVE_ROWS, random))
    effects = {name: sampled.effect(name, classes) for name in drawn if sampled.rows[name].count()}
    tables = {"Effects": _effects_table(effects, classes)} if effects else {}
    metrics: dict[str, Any] = {"metric": measure, measure: abs(before) if measure in LOSSES else before}
    reasons: list[Chart] = []
    if row is not None:
        tables["Reasons"], sentence, metrics["base"], reasons = _reasons(whole, row, seed)
        findings.append(sentence)
    return Result(
        frame,
        metrics=metrics,
        findings=[*findings, *frozen_note(model)],
        tables=tables,
        charts=lambda: [
            ranking(
                "How much the model suffers without each column",
                list(frame["column"]),
                list(frame["importance"]),
                f"Harm to {spoken(measure)} when shuffled",
            ),
            *(_effect_chart(whole.rows, name, *effect, classes, target.name) for name, effect in effects.items()),
            *reasons,
        ],
    )


def _fold_probes(model: Model, folds: int, seed: int) -> list[Probe]:
    contest = Contest([model])
    trial = contest.trials[0]

    def probe(number: int) -> Probe:
        fitted = trial.refit(trial.part(drawn[number].training(len(trial.rows))))
        kept, _ = trial.score(fitted, drawn[number].test[contest.labelled[drawn[number].test]])
        return Probe(fitted, trial.anchor.take(kept).raw_rows())

    drawn = contest.folds(folds, seed)
    return parallel_map(probe, range(len(drawn)))


def _sample(rows: Table, most: int, random: np.random.Generator) -> Table:
    return rows.take(sample(len(rows), most, random))


def _effects_table(effects: dict[str, tuple[pl.Series, Floats]], classes: Sequence[str]) -> pl.DataFrame:
    outputs = [f"mean confidence({level})" for level in classes] or ["mean prediction"]
    return pl.DataFrame(
        {"column": name, "value": cell(value), **dict(zip(outputs, means, strict=True))}
        for name, (values, curve) in effects.items()
        for value, means in zip(values, curve.tolist(), strict=True)
    )


def _effect_chart(
    rows: Table, name: str, values: pl.Series, means: Floats, classes: Sequence[str], label: str
) -> Chart:
    title = f"How {name} moves the prediction"
    measure = (
        f"Mean confidence of {classes[0]!r}" if len(classes) == 1 else "Mean confidence" if classes else f"Mean {label}"
    )
    series = dict(zip(classes or [label], means.T, strict=True))
    if rows.columns[name].type in CATEGORICAL:
        return bars(title, [cell(value) for value in values], series, name, measure)
    x = values.to_numpy() if values.dtype.is_numeric() else np.array([cell(value) for value in values])
    return lines(title, {level: (x, y) for level, y in series.items()}, name, measure)


def _reasons(probe: Probe, row: int, seed: int) -> tuple[pl.DataFrame, str, float, list[Chart]]:
    size, names = len(probe.rows), probe.columns
    if row >= size:
        raise KutnaError(f"There is no row {row}: the table has {count(size, 'row')}, counted from 0.")
    paths = min(size, _CURVE_ROWS, max(2, _REASON_CELLS // len(names) ** 2))
    picked, base, parts = probe.reasons(row, np.random.default_rng(seed).choice(size, paths, replace=False), seed)
    frame = pl.DataFrame({"column": names, "value": [cell(probe.rows[name][row]) for name in names], "effect": parts})
    frame = frame.sort(pl.col("effect").abs(), descending=True, maintain_order=True)
    facts = [f"{name} = {value or 'missing'}" for name, value, _ in frame.iter_rows()]
    moves = (
        f"{fact} ({'+' * (effect > 0)}{number(effect, 2)})"
        for fact, effect in zip(facts[:3], frame["effect"], strict=False)
        if abs(effect) > 1e-12 * abs(base)
    )
    what = "the prediction" if picked is None else f"the confidence of {picked!r}"
    sentence = f"For row {row}, {what} is {number(base + parts.sum())}, against {number(base)} on average."
    if reasons := listed(moves):
        sentence += f" The main reasons: {reasons}."
    return (
        frame,
        sentence,
        base,
        [ranking(f"The reasons for row {row}", facts, list(frame["effect"]), f"Effect on {what}")],
    )

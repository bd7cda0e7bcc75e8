"""`scorecard`: what predictions are worth, in terms that a manager can weigh."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from kutna.charts import scores
from kutna.charts.lines import lines
from kutna.core.arrays import Floats
from kutna.core.errors import KutnaError
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import Value
from kutna.core.table import Table
from kutna.core.words import count, number, percent
from kutna.interpret.outcome import judged, spell_share, speller
from kutna.validate import metrics
from kutna.validate.curve import Curve
from kutna.validate.performance import Score, scored_rows
from kutna.validate.predictions import Predictions

_TOP_SHARES = np.array([0.05, 0.1, 0.2])
_SURE_SHARES = np.array([0.5, 0.8, 0.9])
# With fewer rows, the top tenth or a bin of confidences is a handful.
_FEWEST_ROWS = 50
_ROWS_A_BIN = 40
# Confidences are off if they miss by this much of the rarer outcome's share, and by more than chance.
_TOLERATED_GAP = 0.15
_ALPHA = 0.01
_GAIN_POINTS = 101
_PERCENT = {"tickformat": ".0%", "hoverformat": ".1%", "rangemode": "tozero"}
_SPOKEN = {"auc": "an AUC of", "accuracy": "an accuracy of", "mae": "an average error of"}


@dataclass
class _Card:
    findings: list[str] = field(default_factory=list)
    metrics: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    charts: list[Chart] = field(default_factory=list)


@result_operator
def scorecard(scored: Table | Score, simple: Table | Score | None = None, *, positive: Value | None = None) -> Result:
    """Say what predictions are worth: against guessing and a simpler model, when acting on the top rows, and as odds.

    The frame has the main metrics of the model, the simple model and the best constant guess. The two models are
    compared row by row, on AUC for one class, accuracy for many, and the average error for a number. For one class it
    says what the top 5, 10 and 20% of rows would catch, and whether the confidences hold. For many classes, it says how
    often the surest predictions are right. For a number, it gives the usual and the large error, and any lean to one
    side. Rows with no label are left out, and weights scale each row's part. The comparison allows for a `group` or an
    `order` column, whose rows are not independent.

    Args:
        scored: A table from `apply`, or the result of a validation.
        simple: The same rows, scored by a simpler model.
        positive: The class of interest. By default, the rarer of two.

    Examples:
        >>> flowers = kt.read("sample:iris")
        >>> best, stump = kt.discriminant(flowers), kt.decision_tree(flowers, max_depth=1)
        >>> kt.scorecard(kt.cross_validate(best), kt.cross_validate(stump)).metrics["beats_simple"]
        True
    """
    table, model, notes = judged(scored_rows(scored))
    code = model.positive(positive)
    level = None if code is None else model.classes[code]
    rivals = {"model": model}
    if simple is not None:
        rivals["simple model"] = _on_same_rows(judged(scored_rows(simple))[1], model)
    rivals["guessing"] = model.guessed()
    estimates = {name: _estimates(each, level) for name, each in rivals.items()}
    main = next(name for name, each in estimates["model"].items() if each.value is not None)

    card = _Card(
        [_against_guessing(model, level, main, estimates)], {"metric": main, main: estimates["model"][main].value}
    )
    if simple is not None and (theirs := estimates["simple model"].get(main)):
        _against_simple(card, main, estimates["model"][main], theirs, model)
    if not model.classes:
        _errors(card, model, table)
    elif level is None:
        _classes(card, model)
    elif main == "auc" and len(model) >= _FEWEST_ROWS:
        curve = Curve.of(model, level)
        _top_rows(card, curve, f"{model.label} = {level}")
        _confidences(card, curve, f"have {model.label} = {level}")
    lines = [{"predictor": name} | {key: one.value for key, one in each.items()} for name, each in estimates.items()]
    frame = pl.DataFrame(lines, {"predictor": pl.String} | dict.fromkeys(estimates["model"], pl.Float64))
    return Result(
        frame, metrics=card.metrics, findings=[*card.findings, *notes], tables=card.tables, charts=lambda: card.charts
    )


def _on_same_rows(simple: Predictions, model: Predictions) -> Predictions:
    def truth(each: Predictions) -> Floats:
        places = [model.classes.index(level) if level in model.classes else -1 for level in each.classes]
        return np.array(places)[each.truth] if places else each.truth

    if not np.array_equal(truth(simple), model.truth):
        raise KutnaError("The two models were scored on different rows. Score both on the same rows, in one order.")
    return simple


def _estimates(rows: Predictions, level: str | None) -> dict[str, metrics.Estimate]:
    """The one that matters most comes first."""
    if not rows.classes:
        every = rows.estimates(None)
        return {name: every[name] for name in ("mae", "rmse", "r2")}
    accuracy = {"accuracy": metrics.ratio(rows.truth == rows.predicted, np.ones(len(rows)), rows.weights)}
    if level is None:
        return accuracy
    code = rows.classes.index(level) if level in rows.classes else -1
    each = metrics.per_class(rows.truth == code, rows.predicted == code, rows.weights)
    ranked = rows.probabilities is not None and code >= 0
    area = {"auc": metrics.auc(rows.truth == code, rows.chances_of([level])[:, 0], rows.weights)} if ranked else {}
    return area | accuracy | {name: each[name] for name in ("recall", "precision")}


def _spell(name: str, value: float) -> str:
    return f"{value:.3f}" if name == "auc" else percent(value, 1) if name == "accuracy" else number(value)


def _against_guessing(
    model: Predictions, level: str | None, main: str, estimates: dict[str, dict[str, metrics.Estimate]]
) -> str:
    value, guess = (estimates[name][main].value or 0 for name in ("model", "guessing"))
    if main == "auc":
        return (
            f"Given a row with {model.label} = {level} and one without, the model ranks the right one higher "
            f"{percent(value)} of the time (an AUC of {_spell(main, value)}). Guessing would manage 50%."
        )
    if main == "accuracy":
        return (
            f"The model is right for {_spell(main, value)} of the rows, and always guessing the commonest class would "
            f"be right for {_spell(main, guess)}."
        )
    less = f", {percent(1 - value / guess)} less than" if value < guess else ", no less than"
    return f"The model's average error is {number(value)}{less} the {number(guess)} of always guessing the mean."


def _against_simple(
    card: _Card, name: str, ours: metrics.Estimate, theirs: metrics.Estimate, rows: Predictions
) -> None:
    gain = ((ours.value or 0) - (theirs.value or 0)) * (-1 if name == "mae" else 1)
    clear = abs(gain) > metrics.Z95 * metrics.standard_error(ours.influence() - theirs.influence(), rows.units) + 1e-12
    verdict = "these rows cannot tell the two apart"
    if clear:
        verdict = f"it is {'worse' if gain > 0 else 'better'} than the model by more than chance would explain"
    card.metrics["beats_simple"] = clear and gain > 0
    card.findings.append(f"The simple model has {_SPOKEN[name]} {_spell(name, theirs.value or 0)}: {verdict}.")


def _top_rows(card: _Card, curve: Curve, outcome: str) -> None:
    caught = curve.caught(_TOP_SHARES)
    top = pl.DataFrame({"top share": _TOP_SHARES, "caught": caught, "lift": caught / _TOP_SHARES})
    card.tables["Acting on the top rows"] = top = top.with_columns(precision=pl.col("lift") * curve.base_rate)
    card.findings.append(
        f"Of the 10% of rows that it ranks highest, {percent(top['precision'][1])} have {outcome}, against "
        f"{spell_share(curve.base_rate)} of all rows. Acting on the top 5, 10 or 20% would reach {percent(caught[0])}, "
        f"{percent(caught[1])} or {percent(caught[2])} of the rows that have it."
    )
    shares = np.linspace(0, 1, _GAIN_POINTS)
    card.charts.append(
        lines(
            f"The top 20% of rows hold {percent(caught[2])} of those with {outcome}",
            {"The model": (shares, curve.caught(shares))},
            "Share of rows acted on, the likeliest first",
            f"Share of {outcome} reached",
            reference=("Picking at random", [0, 1], [0, 1]),
            x_options=_PERCENT,
            y_options=_PERCENT,
        )
    )


def _confidences(card: _Card, curve: Curve, event: str) -> None:
    """Hosmer and Lemeshow's test says whether the gaps are more than chance, and their size whether they matter."""
    from scipy.special import chdtrc

    bins = curve.calibration(int(np.clip(len(curve.scores) // _ROWS_A_BIN, 3, 10)))
    stated, observed, weights = bins.to_numpy().T
    gaps, rows = observed - stated, weights * curve.weights.sum() / np.square(curve.weights).sum()
    p = chdtrc(len(bins), (rows * gaps**2 / np.maximum(stated * (1 - stated), 1 / rows)).sum())
    gap, worst = float(np.average(np.abs(gaps), weights=weights)), int(np.abs(gaps).argmax())
    small = gap <= max(_TOLERATED_GAP * min(curve.base_rate, 1 - curve.base_rate), 0.02 * (curve.base_rate > 0.5))
    verdict = "hold" if small else "are within chance of what happened" if p >= _ALPHA else "are off"
    title, points = f"The model's probabilities {verdict}", count(round(100 * gap, 1), "percentage point")
    detail = f"on average they are off by {points if gap >= 0.001 else 'less than 0.1 percentage points'}"
    if not small and p < _ALPHA:
        detail = (
            f"where it says about {percent(stated[worst])}, {percent(observed[worst])} of rows {event}. Use them to "
            "rank rows, and not at face value"
        )
    card.metrics |= {"calibration_error": gap, "calibrated": bool(small or p >= _ALPHA)}
    card.tables["Calibration"] = bins
    card.findings.append(f"{title}: {detail}.")
    ends = [min(stated.min(), observed.min()), max(stated.max(), observed.max())]
    card.charts.append(
        lines(
            title,
            {"The model": (stated, observed)},
            "Probability stated by the model",
            f"Share of rows that {event}",
            reference=("Perfect", ends, ends),
            note=f"Each point stands for about {len(curve.scores) // len(bins):,} rows.",
            x_options=_PERCENT | {"rangemode": "normal"},
            y_options=_PERCENT | {"rangemode": "normal"},
        )
    )


def _classes(card: _Card, model: Predictions) -> None:
    right = model.truth == model.predicted
    title = f"The {percent(np.average(right, weights=model.weights))} of predictions on the diagonal are right"
    card.charts.append(scores.confusion(model.confusion(), model.classes, model.label, title))
    if model.probabilities is None or len(model) < _FEWEST_ROWS or right.all() or not right.any():
        return
    sure = model.probabilities[np.arange(len(model)), model.predicted]
    verdicts = replace(
        model, classes=("wrong", "right"), truth=right * 1, probabilities=np.column_stack([1 - sure, sure])
    )
    curve = Curve.of(verdicts, "right")
    accuracy = np.minimum(1, (curve.caught(_SURE_SHARES) * curve.base_rate / _SURE_SHARES).round(12))
    card.tables["Trusting the surest rows"] = pl.DataFrame({"surest share": _SURE_SHARES, "accuracy": accuracy})
    half = f"On the half of the rows where it is surest, it is right for {percent(accuracy[0])}. " * bool(
        accuracy[1] < 1
    )
    card.findings.append(
        f"{half}If a person took over the fifth of the rows where it is least sure, it would be right for "
        f"{percent(accuracy[1])} of the rest."
    )
    _confidences(card, curve, "are predicted rightly")


def _errors(card: _Card, model: Predictions, table: Table) -> None:
    truth, weights, label = model.truth, model.weights, model.label
    errors = model.predicted - truth
    usual, large = np.quantile(np.abs(errors), [0.5, 0.9], weights=weights, method="inverted_cdf").tolist()
    card.metrics |= {"median_error": usual, "large_error": large}
    title = (
        f"Half of the predictions are within {number(usual)} of the true {label!r}, and 9 in 10 within {number(large)}"
    )
    lean, size = (metrics.ratio(each, np.ones(len(model)), weights) for each in (errors, np.abs(errors)))
    bias, leaning = lean.value or 0, ""
    if abs(bias) > max(
        (size.value or 0) / 5, 1.5 * metrics.Z95 * metrics.standard_error(lean.influence(), model.units)
    ):
        leaning = f" They run too {'high' if bias > 0 else 'low'}, by {number(abs(bias))} on average."
    card.findings.append(f"{title}.{leaning}")
    if len(model) >= _FEWEST_ROWS and np.ptp(model.predicted) > 0:
        spell, means = speller(truth), _means_at_the_top(model)
        card.tables["Acting on the top rows"] = pl.DataFrame({"top share": _TOP_SHARES, "mean": means})
        card.findings.append(
            f"In the 5, 10 and 20% of rows that it predicts highest, {label!r} really averages {spell(means[0])}, "
            f"{spell(means[1])} and {spell(means[2])}, against {spell(np.average(truth, weights=weights))} overall."
        )
    _against_last_value(card, table, size.value or 0)
    card.charts.append(scores.predicted_against_true(title, model.predicted, truth, label))


def _means_at_the_top(model: Predictions) -> list[float]:
    """The true mean of each top share of the rows. A share that ends within equal predictions takes part of each."""
    places = np.unique(-model.predicted, return_inverse=True)[1]
    sizes, sums = (np.bincount(places + 1, model.weights * each).cumsum() for each in (1, model.truth))
    wanted = _TOP_SHARES * sizes[-1]
    return list((np.interp(wanted, sizes, sums) / wanted).tolist())


def _against_last_value(card: _Card, table: Table, error: float) -> None:
    """In one series, repeating the last value is often a far better guess than the mean."""
    order, values = table.with_role("order"), table[table.label()]
    if order is None or table.with_role("weight") or not table[order].is_unique().all() or len(values) < 3:
        return
    steps = np.diff(values.gather(table[order].arg_sort()).cast(pl.Float64).to_numpy())
    card.metrics["last_value_mae"] = naive = float(np.abs(steps).mean())
    if naive < error:
        card.findings.append(
            f"Where the previous row's {values.name!r} is known in time, simply repeating it does better than the "
            f"model: it is off by {number(naive)} on average."
        )

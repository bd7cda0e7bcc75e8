"""The answer in sentences: what the model achieves on the rows that were kept aside."""

from functools import partial
from typing import Any

import numpy as np

from kutna.auto.labelled.rare_class import base_rate
from kutna.core.predictor import Labelled
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import count, number, percent
from kutna.report.sections import Section
from kutna.validate.performance import likely_error

# With fewer test rows than this, failing to beat guessing says little.
_FEW_ROWS = 30


def beats_guessing(metrics: dict[str, Any]) -> bool:
    """Whether the whole 95% interval is better than a constant answer."""
    if "rmse" in metrics:
        return bool((metrics["r2_low"] or 0) > 0)
    return bool((metrics["auc_low"] or 0) > 0.5)


def answer_section(
    table: Table,
    score: Result,
    guess: Result | None,
    model: str | None,
    insights: list[Section],
    history: list[Section],
) -> Section:
    """`model` is `None` if none beats guessing. `table` holds all the rows, and the sections explain them.

    `guess` is the score of guessing the mean of earlier rows, for a number in time.
    """
    metrics, label = score.metrics, table.label()
    of_classes = _two_classes if "positive" in metrics else _many_classes
    describe = partial(_number, guess=guess) if "rmse" in metrics else of_classes
    background, achievement, figures = describe(Labelled.of(table), label, score)
    if weight := table.with_role("weight"):
        achievement.append(f"Shares, means and counts of outcomes are weighted by {weight!r}.")
    background = " ".join([background, *(sentence for section in history for sentence in section.brief or ())])
    if not table.pick():
        verdict = f"No model could be tried: no usable column is left to predict {label!r} from."
        return Section("The answer", Result(findings=[verdict, background]))
    if model is None:
        verdict = f"No model beats guessing: the columns that were used do not predict {label!r} reliably."
        if metrics["rows"] < _FEW_ROWS:
            verdict = f"No model beats guessing for certain: {count(metrics['rows'], 'test row')} cannot tell."
        return Section("The answer", Result(findings=[verdict, background, *achievement]), figures)
    strongest = (insights[0].brief or ())[1:2]
    findings = [" ".join([background, *strongest]), *achievement, f"The best model is {model}."]
    return Section("The answer", Result(findings=findings), figures)


def _two_classes(rows: Labelled, label: str, score: Result) -> tuple[str, list[str], dict[str, str]]:
    metrics, values = score.metrics, rows.table[label].cast(str)
    outcome = f"{label} = {metrics['positive']}"
    share = float(np.average((values == metrics["positive"]).to_numpy(), weights=rows.weights))
    counts = score.tables["Confusion matrix"]
    flagged = counts.row(counts.to_series().to_list().index(metrics["positive"]), named=True)
    hits, total = flagged[f"true {metrics['positive']}"], sum(list(flagged.values())[1:])
    aside = f"{_among(rows, score)}, the model flagged"
    figures = {f"of rows have {outcome}": base_rate(share)}
    sentences = [f"{aside} none as {outcome}."]
    if total and metrics["recall"] is not None:
        sentences = [
            f"{aside} {number(total)}, and {number(hits)} of them did have {outcome}: {percent(metrics['recall'])} of "
            f"all that did ({_likely(metrics, 'recall')})."
        ]
        figures |= {"of them are found": percent(metrics["recall"]), "of its flags are right": percent(hits / total)}
    if metrics["accuracy_low"] > metrics["baseline_accuracy"]:
        sentences.append(_accuracy(metrics, "Overall it is right for"))
    elif beats_guessing(metrics):
        sentences.append(
            f"Its use lies in ranking the rows by their chance of {outcome}. Its plain answers are right for "
            f"{percent(metrics['accuracy'])} ({_likely(metrics, 'accuracy')}), and always guessing the commonest "
            f"class for {percent(metrics['baseline_accuracy'])}."
        )
    if metrics["auc"] is not None:
        figures["AUC, where 0.5 is guessing"] = f"{metrics['auc']:.2f}"
    return f"{base_rate(share)} of {count(len(values), 'row')} have {outcome}.", sentences, figures


def _many_classes(rows: Labelled, label: str, score: Result) -> tuple[str, list[str], dict[str, str]]:
    metrics, values = score.metrics, rows.table[label]
    sentences = [_accuracy(metrics, f"{_among(rows, score)}, the model is right for")]
    if "Classes" in score.tables:
        hardest = score.tables["Classes"].drop_nulls("recall").sort("recall", "rows", descending=[False, True])
        level, size, recall = hardest["class", "rows", "recall"].row(0)
        if recall < 1:
            sentences.append(
                f"The hardest class is {label} = {level}: the model finds {number(recall * size)} of its "
                f"{count(size, 'row')}."
            )
    figures = {
        "classes": str(values.n_unique()),
        "of predictions are right": percent(metrics["accuracy"]),
        "are right by guessing": percent(metrics["baseline_accuracy"]),
    }
    return f"{count(len(values), 'row')} fall into {values.n_unique()} classes of {label!r}.", sentences, figures


def _number(rows: Labelled, label: str, score: Result, guess: Result | None) -> tuple[str, list[str], dict[str, str]]:
    metrics, values = score.metrics, rows.y
    background = (
        f"Over {count(len(values), 'row')}, {label!r} runs from {number(float(values.min()))} to "
        f"{number(float(values.max()))}, with a mean of {number(float(np.average(values, weights=rows.weights)))}."
    )
    own, guessed = number(metrics["baseline_mae"]), number(guess.metrics["mae"] if guess else metrics["baseline_mae"])
    guessing = f"Always guessing the mean would be off by {own}."
    if guessed != own:
        guessing = (
            f"Guessing the mean of the earlier rows would be off by {guessed}, and guessing their own mean, which is "
            f"known only in hindsight, by {own}."
        )
    sentence = (
        f"{_among(rows, score)}, predictions are off by {number(metrics['mae'])} on average{likely_error(metrics)}. "
        f"{guessing}"
    )
    figures = {"average error": number(metrics["mae"]), "average error by guessing": guessed}
    if metrics["r2"] is not None and (guess is None or metrics["r2"] > 0):
        figures["of the variation is explained"] = percent(max(0, metrics["r2"]))
    return background, [sentence], figures


def _among(rows: Labelled, score: Result) -> str:
    size, group = count(score.metrics["rows"], "row"), rows.table.with_role("group")
    if rows.table.with_role("order"):
        return f"Among {size} kept aside from the end of the period"
    return f"Among {size} kept aside" + (f", whose values of {group!r} the model had not seen" if group else "")


def _accuracy(metrics: dict[str, Any], lead: str) -> str:
    return (
        f"{lead} {percent(metrics['accuracy'])} ({_likely(metrics, 'accuracy')}), where always guessing the "
        f"commonest class would be right for {percent(metrics['baseline_accuracy'])}."
    )


def _likely(metrics: dict[str, Any], name: str) -> str:
    return f"likely {percent(metrics[f'{name}_low'])} to {percent(metrics[f'{name}_high'])}"

"""`performance`, and the summary of predictions that every validation gives."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from kutna.charts import scores
from kutna.charts.theme import standing_for_rows
from kutna.core.lineage import lineage_of
from kutna.core.model import Model
from kutna.core.operator import result_operator
from kutna.core.result import Chart, Result
from kutna.core.settings import Value
from kutna.core.soundness import frozen_note
from kutna.core.streaming.streamed import Streamed
from kutna.core.table import Table, free_name
from kutna.core.words import count, number, percent
from kutna.validate import drawing, metrics
from kutna.validate.predictions import (
    Predictions,
    for_scoring,
    group_numbers,
    prediction_column,
    scorable,
    stretches_of_time,
)
from kutna.validate.totals import Totals

UNSCORED = "Not scored for lack of a label or a prediction"


class Score(Result):
    """Metrics with their intervals, each beside what guessing would score."""

    output_names = ("predictions",)

    @property
    def predictions(self) -> Table:
        """The scored rows."""
        table = self.outputs["predictions"]
        assert isinstance(table, Table)
        return table


@result_operator
def performance(scored: Table, *, positive: Value | None = None) -> Score:
    """Score a table of predictions against its label.

    Each metric comes with a 95% interval and the baseline's value, which is what the best constant answer would score
    on these rows. Rows with no label or no prediction are left out and counted. Weights scale each row's part in the
    metrics, and a `group` or `order` column widens the intervals. A score on rows that the model learned from says so.

    Args:
        scored: Rows with a label and a prediction, such as `apply` gives.
        positive: The class that precision, recall and AUC are about. By default it is the rarer of two; with more
            classes those metrics are plain means over the classes.

    Examples:
        >>> train, test = kt.split(kt.read("sample:iris"), ratios=[0.8, 0.2])
        >>> round(kt.performance(kt.apply(kt.baseline(train), test)).metrics["accuracy"], 3)
        0.333
    """
    predictions: Predictions
    if isinstance(scored, Streamed) and len(scored) > drawing.EXACT_ROWS:
        predictions, rows = Totals.over(scored)
        notes = _notes(scored, rows, len(predictions))
    else:
        predictions, notes = predictions_in(scored)
    return summarise(predictions, positive, "row", scored, notes)


def scored_rows(scored: Table | Score) -> Table:
    return scored if isinstance(scored, Table) else scored.predictions


def predictions_in(scored: Table) -> tuple[Predictions, list[str]]:
    """The rows that can be scored, and what a reader of any score on them must know."""
    narrow = for_scoring(scored) if isinstance(scored, Streamed) else scored
    rows = scorable(
        narrow.collected() if isinstance(narrow, Streamed) and len(narrow) <= drawing.EXACT_ROWS else narrow
    )
    units = group_numbers(rows) if rows.with_role("group") else stretches_of_time(rows)
    return Predictions.of(rows, units), _notes(scored, rows, len(rows))


def _notes(scored: Table, rows: Table, size: int) -> list[str]:
    notes = [*_optimism(scored, rows, size), *frozen_note(scored)]
    return notes + [f"{UNSCORED}: {count(len(scored) - size, 'row')}."] * (len(scored) > size)


def summarise(
    predictions: Predictions,
    chosen: Value | None,
    noun: str,
    scored: Table,
    notes: Sequence[str] = (),
    further_metrics: Mapping[str, Any] | None = None,
    further_tables: Mapping[str, pl.DataFrame] | None = None,
) -> Score:
    """`noun` says what was scored, as in "held-out row"."""
    positive = predictions.positive(chosen)
    guesses = predictions.guessed().estimates(positive)
    figures: dict[str, Any] = {"rows": len(predictions)}
    lines = []
    for name, estimate in predictions.estimates(positive).items():
        low, high = estimate.interval(predictions.units) or (None, None)
        lines.append((name, estimate.value, low, high, guesses[name].value))
        figures |= {name: estimate.value, f"{name}_low": low, f"{name}_high": high}
        figures[f"baseline_{name}"] = guesses[name].value
    if positive is not None:
        figures["positive"] = predictions.classes[positive]
    schema = {"metric": pl.String} | dict.fromkeys(("value", "low", "high", "baseline"), pl.Float64)
    if (idle := predictions.idle) is not None:
        notes = [*notes, _weights_note(idle, noun)]
    describe = _class_findings if predictions.classes else _number_findings
    return Score(
        pl.DataFrame(lines, schema, orient="row"),
        metrics=figures | dict(further_metrics or {}),
        findings=[*describe(predictions, figures, count(len(predictions), noun)), *notes],
        tables=_class_tables(predictions) | dict(further_tables or {}),
        charts=lambda: [_chart(predictions, scored)],
        outputs={"predictions": scored},
    )


def _weights_note(idle: int, noun: str) -> str:
    return f"Each {noun} counts by its weight" + (f", which is zero for {idle:,} of them." if idle else ".")


def _class_findings(predictions: Predictions, figures: dict[str, Any], rows: str) -> list[str]:
    commonest = predictions.classes[predictions.class_totals.argmax()]
    findings = [
        f"The model is right for {percent(figures['accuracy'], 1)} of {rows} (likely "
        f"{percent(figures['accuracy_low'])} to {percent(figures['accuracy_high'])}). Always guessing {commonest!r} "
        f"would be right for {percent(figures['baseline_accuracy'], 1)}."
    ]
    if "positive" in figures:
        name, recall, precision = figures["positive"], figures["recall"], figures["precision"]
        found = "no such row was scored" if recall is None else f"it finds {percent(recall)} of those rows"
        right = "it never predicts it" if precision is None else f"{percent(precision)} of those it flags are right"
        findings.append(f"The positive class is {name!r}: {found}, and {right}.")
    if figures.get("auc") is not None:
        findings.append(
            f"AUC is {figures['auc']:.3f} (likely {figures['auc_low']:.2f} to {figures['auc_high']:.2f}), where 0.5 is "
            "guessing and 1 is a perfect ranking."
        )
    return findings


def likely_error(figures: Mapping[str, Any]) -> str:
    """The interval of the mean error, in brackets. Errors that are all alike, or only one, give none."""
    low, high = figures["mae_low"], figures["mae_high"]
    return "" if math.isclose(low, high) else f" (likely {number(low)} to {number(high)})"


def _number_findings(predictions: Predictions, figures: dict[str, Any], rows: str) -> list[str]:
    findings = [
        f"Predictions of {predictions.label!r} are off by {number(figures['mae'])} on average over {rows}"
        f"{likely_error(figures)}. Always guessing the mean would be off by {number(figures['baseline_mae'])}."
    ]
    if figures["r2"] is not None:
        explained = percent(figures["r2"]) if figures["r2"] > 0 else "none"
        findings.append(
            f"The model explains {explained} of the variation (R² {figures['r2']:.3f}, RMSE {number(figures['rmse'])})."
        )
    return findings


def _class_tables(predictions: Predictions) -> dict[str, pl.DataFrame]:
    classes = predictions.classes
    if not classes:
        return {}
    counts = predictions.confusion()
    columns = {f"true {level}": counts[:, code] for code, level in enumerate(classes)}
    tables = {"Confusion matrix": pl.DataFrame({free_name("predicted", columns): classes, **columns})}
    if len(classes) > 2:
        lines = []
        for code, level in enumerate(classes):
            each = metrics.per_class(predictions.truth == code, predictions.predicted == code, predictions.weights)
            lines.append({"class": level, "rows": counts[:, code].sum()} | {n: e.value for n, e in each.items()})
        tables["Classes"] = pl.DataFrame(lines, infer_schema_length=None)
    return tables


def _chart(predictions: Predictions, scored: Table) -> Chart:
    if predictions.classes:
        matrix = scores.confusion(predictions.confusion(), predictions.classes, predictions.label)
        cells = [
            {"column": name, "values": predictions.classes} for name in (scored.label(), prediction_column(scored))
        ]
        return standing_for_rows(matrix, output="predictions", cells=cells)
    return scores.residuals(predictions.predicted, predictions.truth, predictions.label, len(predictions))


def _optimism(scored: Table, rows: Table, size: int) -> list[str]:
    """A warning if the model that made the prediction, or any step above it, learned from these rows."""
    lineage = lineage_of(scored)
    origin = scored.columns[prediction_column(scored)].origin
    makers = [stage for stage in lineage.stages if any(c.origin == origin for c in stage.written.values())]
    models = [side for stage in makers for side in stage.sides if isinstance(side, Model)]
    if not models:
        return []
    seen = models[-1].fit.count_seen(rows)
    if not seen:
        return []
    share = "These rows were" if seen == size else f"{seen:,} of these rows were"
    return [f"{share} used in training, so the score is optimistic. Use cross_validate or split for an honest one."]

"""A numeric label in time: how it moves by itself, and what guessing means when its level shifts."""

import numpy as np

import kutna as kt
from kutna.core.columns import NUMERIC
from kutna.core.errors import KutnaError
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.report.sections import Section
from kutna.validate.metrics import ratio
from kutna.validate.performance import Score, predictions_in
from kutna.validate.split import Parts


def earlier_mean(parts: Parts) -> Score | None:
    """The score of guessing the training rows' mean. The mean of later rows is known only in hindsight."""
    train = parts.train
    if train.with_role("order") is None or train.types[train.label()] not in NUMERIC:
        return None
    return kt.performance(kt.apply(kt.baseline(train), parts.test))


def errs_less(score: Score, other: Score) -> bool:
    """Whether the whole 95% interval of the ratio of their squared errors is below 1."""
    mine, theirs = (predictions_in(each.predictions)[0] for each in (score, other))
    errors = [np.square(each.truth - each.predicted) for each in (mine, theirs)]
    interval = ratio(errors[0], errors[1], mine.weights, "size").interval(mine.units)
    return interval is not None and interval[1] < 1


def time_sections(table: Table) -> list[Section]:
    """A section on the label's cycles and trend, if it has any."""
    label, order = table.label(), table.with_role("order")
    if order is None or table.types[label] not in NUMERIC:
        return []
    try:
        found = kt.cycles(table, [label], order=order)
    except KutnaError:  # Too few times to make a series.
        return []
    if found.frame.is_empty():
        return []
    note = f"The model does not use earlier values of {label!r}. To forecast from them, add them as columns with lag."
    content = Result(findings=found.findings, charts=found.chart_specs)
    return [Section(f"{label} over time", content, notes=[note], brief=found.frame["finding"].head(2).to_list())]

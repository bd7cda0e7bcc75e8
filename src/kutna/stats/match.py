"""`match`: the nearest template for each row."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kutna.core.arrays import Floats
from kutna.core.columns import Columns, Role, loose_match
from kutna.core.errors import KutnaError
from kutna.core.intake import Intake
from kutna.core.kinds import Kind
from kutna.core.operator import table_operator
from kutna.core.predictor import PREDICTION
from kutna.core.result import Result
from kutna.core.settings import NonNegative
from kutna.core.state import State
from kutna.core.table import Table
from kutna.core.words import count, number
from kutna.stats.distances import intake_like, row_names
from kutna.stats.proximity import nearest
from kutna.stats.space import Metric, Space, SpelledSpace


@dataclass(frozen=True)
class Templates(State):
    """`answers` has a row for each of `points`: the `template`'s name and, if it has a label, a `prediction`."""

    intake: Intake
    space: Space
    points: Floats
    answers: pl.DataFrame
    threshold: float | None

    def transform(self, table: Table) -> Table:
        best, found = nearest(self.space.points(self.intake.transform(table)), self.points, self.space.metric)
        answers, distance = self.answers[best[:, 0]], pl.Series(found[:, 0])
        # A distance that equals the threshold but for rounding is accepted.
        accepted = distance <= (np.inf if self.threshold is None else self.threshold * (1 + 1e-12))
        added = {"template": answers["template"], "distance": distance, "accepted": accepted}
        if PREDICTION in answers.columns:
            added[PREDICTION] = answers[PREDICTION].clone().scatter((~accepted).arg_true(), None)
        roles: dict[str, Role] = {
            table.free_name(name): "prediction" if name == PREDICTION else "meta" for name in added
        }
        read = [name for wanted in self.space.columns if (name := loose_match(wanted, table.columns))]
        return table.with_columns(dict(zip(roles, added.values(), strict=True)), made_from=read).with_roles(roles)

    def summarise(self, training: Table | None) -> Result:
        assert training is not None
        finding = f"Matched {count(len(training), 'row')} against {count(len(self.points), 'template')}"
        finding += f" by the {self.space.metric} metric."
        if self.threshold is not None:
            finding += f" A row is accepted if its distance is at most {number(self.threshold, 4)}."
        return Result(findings=[finding, *self.space.notes])


@table_operator(Kind.LEARNED)
def match(
    table: Table,
    templates: Table,
    *,
    threshold: NonNegative | None = None,
    metric: Metric | None = None,
    columns: Columns | None = None,
) -> Templates:
    """Find the nearest template for each row, and accept or reject it.

    It adds the columns `template`, `distance` and `accepted`. A template is named by its `id`, else by its label, its
    text or its number from 1. If the templates have a label, an accepted row gets it as its `prediction`. Nominal
    columns and missing values are treated as in `distances`, with means and ranges taken from the templates. The rows'
    weights play no part.

    Args:
        table: The rows to recognise.
        templates: The known patterns, with the same columns.
        threshold: The largest distance that is accepted. By default every row is.
        metric: One of the metrics of `distances`. By default `levenshtein` for one column of text or names, and
            otherwise `euclidean`.
        columns: The columns to compare. By default, all of the templates' features that the metric can use.

    Examples:
        >>> typed = pl.DataFrame({"town": ["Plzen", "Brnno", "Vienna"]})
        >>> known = pl.DataFrame({"town": ["Brno", "Plzeň"]})
        >>> kt.match(typed, known, threshold=1).frame.select("template", "accepted").rows()
        [('Plzeň', True), ('Brno', True), ('Brno', False)]
    """
    if not len(templates):
        raise KutnaError("There is no template to match against. Give a table of templates with at least one row.")
    is_text = [templates.types[name] for name in templates.pick(columns)] in (["text"], ["nominal"])
    space = Space.of(templates, metric or ("levenshtein" if is_text else "euclidean"), columns)
    answers = {"template": row_names(templates)}
    label = templates.with_role("label")
    if label:
        answers[PREDICTION] = templates[label]
    if not templates.with_role("id") and (label or isinstance(space, SpelledSpace)):
        answers["template"] = templates[label or space.columns[0]]
    intake = intake_like(templates, space.columns, table)
    return Templates(intake, space, space.points(templates), pl.DataFrame(answers), threshold)

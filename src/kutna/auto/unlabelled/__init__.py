"""Mining with no label. Each module looks for one kind of finding, and gives a `Part` of the report."""

from collections.abc import Callable

from kutna.auto.outcome import Outcome
from kutna.auto.unlabelled import answer, clusters, components, links, outliers, rules, series, text
from kutna.auto.unlabelled.survey import Part, Survey
from kutna.core import progress
from kutna.core.table import Table

# In running order: later ones use what `links`, `series` and `outliers` note in the survey.
_ANALYSES: dict[str, Callable[[Survey], list[Part]]] = {
    "dependences": links.find,
    "cycles and trends": series.find,
    "outliers": outliers.find,
    "clusters": clusters.find,
    "principal components": components.find,
    "association rules": rules.find,
    "terms and topics": text.find,
}
_TOLD_IN_ORDER = (series, text, clusters, links, rules, outliers, components)


def explore(table: Table, effort: float, seed: int) -> Outcome:
    survey, found, failures = Survey.of(table, effort, seed), {}, {}
    for name, find in _ANALYSES.items():
        with progress.task(f"Looking for {name}"):
            try:
                found[find] = find(survey)
            except Exception as error:  # Whatever stopped this analysis, the others are still worth having.
                failures[name] = error
    parts = [part for module in _TOLD_IN_ORDER for part in found.get(module.find, ())]
    return answer.outcome(survey, sorted(parts, key=lambda part: not part.leads), failures)

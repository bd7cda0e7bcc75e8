"""Looking up the wires from one step, in a process that need not be complete."""

from collections.abc import Mapping
from contextlib import suppress

from kutna.core.errors import KutnaError, unknown
from kutna.core.model import Model
from kutna.core.operator import find_operator
from kutna.process.checking import Entry, Review, references_of
from kutna.studio.messages import ColumnInfo
from kutna.studio.tasks import Outcome


def leading_to(name: str, entries: Mapping[str, Entry], review: Review) -> list[str]:
    """The step and those above it, as far as they can run, in running order."""
    _require_step(name, entries)
    wanted = [name]
    for each in wanted:
        references = [review.leads_to(reference) for reference in references_of(entries.get(each, {})) if reference]
        wanted += {reference.partition(".")[0] for reference in references} - set(wanted)
    return [each for each in review.steps if each in wanted]


def columns_for(name: str, entries: Mapping[str, Entry], outcomes: Mapping[str, Outcome]) -> list[ColumnInfo]:
    """The columns of the nearest steps above that have run. A step with no inputs has its own."""
    _require_step(name, entries)
    found: dict[str, ColumnInfo] = {}
    references, wants_table = references_of(entries[name]) or [name], _takes_models(entries[name])
    for reference in references:
        step, _, output = (reference or "").partition(".")
        if step not in entries:
            continue
        outcome = None if entries[step].get("bypass") else outcomes.get(step)
        if outcome and output in outcome.columns and (output or outcome.is_table or not wants_table):
            found |= {column.name: column for column in outcome.columns[output] if column.name not in found}
        else:
            references += [above for above in references_of(entries[step]) if above not in references]
    return list(found.values())


def _require_step(name: str, entries: Mapping[str, Entry]) -> None:
    if name not in entries:
        raise unknown("step", name, entries)


def _takes_models(entry: Entry) -> bool:
    """A step on a model names the columns that the model learned from, not those of its summary."""
    with suppress(KutnaError):
        return any(Model in port.accepts for port in find_operator(entry["op"]).ports)
    return False

"""The appendix's account of the search."""

from collections.abc import Sequence

import polars as pl

from kutna.auto.labelled.choice import Entry
from kutna.auto.labelled.search import Search
from kutna.core.result import Result
from kutna.core.words import count, listed, percent
from kutna.report.sections import Section
from kutna.validate.held_out import spoken
from kutna.validate.split import Parts

_SHOWN = ("log_loss", "auc", "accuracy", "rmse", "mae", "r2")


def described(entry: Entry) -> str:
    """As the end of "The best model is"."""
    methods = list(dict.fromkeys(member.method for member in entry.members))
    methods = [f"a {method}" if method.endswith(("tree", "forest")) else method for method in methods]
    return f"a blend of {listed(methods)}" if len(methods) > 1 else methods[0]


def comparison(search: Search, entries: Sequence[Entry], chosen: Entry, parts: Parts, refitted: bool) -> Section:
    ranked = sorted(entries, key=lambda entry: entry.loss)
    names = [name for name in _SHOWN if name in chosen.estimates]
    frame = pl.DataFrame(
        {"model": [entry.name for entry in ranked]}
        | {name: pl.Series([entry.estimates[name].value for entry in ranked], dtype=pl.Float64) for name in names}
        | {"chosen": ["yes" if entry is chosen else "" for entry in ranked]}
    )
    train, test = (part[part.label()].count() for part in parts)
    saved = "The saved model was then refitted on all the rows." if refitted else "The saved model is the tested one."
    findings = [
        " ".join(search.portfolio.reasons()),
        f"Candidates were ranked by {spoken(chosen.metric)} in cross-validation within "
        f"{count(train, 'training row')}. " + " ".join(search.notes),
        *_verdict(ranked[0], chosen),
        f"The other {count(test, 'row')} played no part in the choice, and gave the scores in this report. "
        f"The figures below picked the winner, so they flatter it a little. {saved}",
    ]
    return Section("The models compared", Result(frame, findings=[finding.strip() for finding in findings]))


def _verdict(best: Entry, chosen: Entry) -> list[str]:
    if chosen is not best:
        return [f"The first row's lead is too small to matter, so a simpler model was kept: {chosen.name}."]
    if len(chosen.members) == 1:
        return []
    shares = (
        f"{percent(weight / sum(chosen.weights))} {member.name.replace(', ', ' (', 1)}{')' * (', ' in member.name)}"
        for member, weight in zip(chosen.members, chosen.weights, strict=True)
    )
    return [f"The blend beats each model alone. It is {listed(shares)}."]

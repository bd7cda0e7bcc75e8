"""Optimisers and loops over parameters.

The subprocess is translated once for each value. Whatever settings then differ between the translations make the grid
of a `tune` step, so a parameter is searched exactly as it is honoured.
"""

import itertools
import math
from dataclasses import replace
from typing import Any

from kutna.core.kinds import Kind
from kutna.core.words import listed
from kutna.process.rapidminer.call import Call, Ports, numbered, renamed
from kutna.process.rapidminer.classes.loops import MOST_TURNS, gathered, tabulated
from kutna.process.rapidminer.classes.winners import in_place_of, judging_of, score_and_model
from kutna.process.rapidminer.graph import LogRow
from kutna.process.rapidminer.grids import (
    MOST_UNROLLED,
    Address,
    Combination,
    combinations_of,
    few_combinations,
    grid_of,
    survey_of,
    turn,
)
from kutna.process.rapidminer.parameters import as_cell
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.values import Grid, Score, Several, Value

_MOST_TRIALS = 2000
_TUNABLE = (Kind.MAP, Kind.LEARNED, Kind.MODEL, Kind.TRAINING_ONLY, Kind.FILTER)
_LOGGING = "log_performance log_all_criteria error_handling"


@maps(
    "optimize_parameters_grid concurrency:optimize_parameters_grid optimize_parameters_quadratic "
    "optimize_parameters_evolutionary",
    "tune best_of",
    harmless=f"{_LOGGING} synchronize",
)
def optimize_parameters(call: Call) -> Ports:
    grid = grid_of(call)
    if "grid" not in call.node.type:
        call.read.update(call.given)
        call.remark("method", "It searches a grid, with 11 values in each range.")
    searched = _searched(call, grid)
    if searched is None:
        call.remark(
            "setting", "No model of a label is scored in it, so all its combinations are listed, and none is chosen."
        )
        return _looped(call, grid)
    sinks, outcome = searched
    results = numbered(sinks, "output|result")
    ports = {f"{port} {number}": value for number, value in results.items() for port in ("output", "result")}
    if outcome.ref in call.graph.steps:
        ports |= dict.fromkeys(("parameter", "parameters", "parameter set"), outcome)
    return sinks | ports


@maps("loop_parameters concurrency:loop_parameters", "collect_metrics tune", harmless=f"{_LOGGING} synchronize")
def loop_parameters(call: Call) -> Ports:
    grid = grid_of(call)
    are_few = len(list(itertools.islice(combinations_of(call, grid), MOST_UNROLLED + 1))) <= MOST_UNROLLED
    if are_few or not (searched := _searched(call, grid)):
        return _looped(call, grid)
    call.remark(
        "method",
        f"With more than {MOST_UNROLLED} turns it is a search, which lists every score and hands on only the best.",
    )
    return searched[0] | renamed(searched[0], "result", "output")


@maps("set_parameters", "tune", differs="The operator that is set repeats the search on its own rows.")
def set_parameters(call: Call) -> Ports:
    grid = call.input("parameter set", Grid)
    for searched, target in call.pairs("name_map") or [(name, name) for name in grid.values]:
        if searched in grid.values:
            call.graph.tuned[target] = {"grid": grid.values[searched], **grid.settings}
    return {}


def _searched(call: Call, grid: dict[Address, list[str]]) -> tuple[dict[str, Value], Grid] | None:
    """The subprocess's sinks with a search put in, or `None` if no model of a label is scored there."""
    graph, before = call.graph, call.graph.snapshot()
    survey = survey_of(call, grid)
    sinks = turn(call, survey.base if survey else {})
    found = score_and_model(call, sinks)
    if survey is None:
        return sinks, Grid(call.node.name, {}, {})
    if found is None:
        graph.restore(before)
        return None
    score, model = found
    judging, values = judging_of(call, score), dict[str, dict[str, list[Any]]]()
    if survey.same_steps:
        above = graph.above(model.ref)
        tunable = {at: each for at, each in survey.settings.items() if at[0] in above and above[at[0]].kind in _TUNABLE}
        idle = survey.idle + [key for name, key in survey.settings if (name, key) not in tunable]
        for (name, key), each in tunable.items():
            values.setdefault(above[name].owner.name, {})[key] = each
        total = math.prod(map(len, tunable.values()))
        if total > _MOST_TRIALS:
            call.remark("setting", f"Of its {total:,} combinations, {_MOST_TRIALS:,} are tried, drawn at random.")
        if call.flag("synchronize"):
            call.cannot("synchronize", "all combinations are tried")
        addresses = {key if name == model.ref else f"{name}.{key}": each for (name, key), each in tunable.items()}
        trials = _MOST_TRIALS if total > _MOST_TRIALS else None
        chosen = call.fit("tune", model, grid=addresses, trials=trials, **judging) if tunable else model
    else:
        others = [
            score_and_model(call, _spared(call, each)) for each in few_combinations(call, grid) if each != survey.base
        ]
        idle, total = [], len(others) + 1
        chosen = call.fit("best_of", model, *(other[1] for other in others if other), **judging)
    if idle:
        call.remark("setting", f"It does not vary {listed(idle)}, which changes nothing in Kutna's model.")
    if survey.refused:
        call.remark("setting", f"It does not try {listed(dict.fromkeys(survey.refused))}, which Kutna does not take.")
    outcome = Grid(chosen.ref, values, judging)
    if chosen is not model:
        better = in_place_of(call, score, model, chosen, total * judging["folds"])
        sinks = {port: _swapped(value, {model.ref: chosen, score.ref: better}) for port, value in sinks.items()}
        for name in [name for name, rows in graph.logs.items() if rows != before.logs.get(name)]:
            graph.logs[name], graph.kept[f"log {name}"] = before.logs.get(name, ()), outcome
    return sinks, outcome


def _swapped(value: Value, new: dict[str, Value]) -> Value:
    if isinstance(value, Several):
        return replace(value, items=tuple(_swapped(item, new) for item in value.items))
    return new.get(value.ref, value)


def _spared(call: Call, combination: Combination) -> dict[str, Value]:
    """A turn of which only the model is wanted."""
    known = len(call.graph.steps)
    sinks = turn(call, combination)
    for name in list(call.graph.steps)[known:]:
        call.graph.change(name, spare=True)
    return sinks


def _looped(call: Call, grid: dict[Address, list[str]]) -> dict[str, Value]:
    turns, rows = [], []
    for combination in few_combinations(call, grid, MOST_TURNS):
        turns.append(sinks := turn(call, combination))
        if isinstance(score := sinks.get("performance"), Score):
            rows.append(
                LogRow({key: as_cell(value) for (_, key), value in combination.items()}, {"score": (score, None)})
            )
    table = tabulated(call, rows)
    return gathered(call, turns, "output|result", ("output", "result")) | ({"performance": table} if table else {})

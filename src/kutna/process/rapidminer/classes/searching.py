"""Optimisers and loops over parameters.

The subprocess is translated once for each value. Whatever settings then differ between the translations make the grid
of a `tune` step, so a parameter is searched exactly as it is honoured.
"""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from kutna.core.kinds import Kind
from kutna.core.operator import find_operator
from kutna.core.words import listed
from kutna.process.rapidminer import java
from kutna.process.rapidminer.call import Call, Ports, numbered, renamed
from kutna.process.rapidminer.classes.loops import MOST_TURNS, gathered, tabulated
from kutna.process.rapidminer.classes.scoring import CRITERIA
from kutna.process.rapidminer.graph import LogRow, Step, Unconnected, Unsupported
from kutna.process.rapidminer.parameters import as_cell, as_number
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.values import Fitted, Grid, Rows, Score, Several, Value, Weights

Address = tuple[str, str]
Combination = dict[Address, str]

_MOST_VALUES = 2000
_MOST_UNROLLED = 50
_MOST_TRIALS = 2000
# A search is repeated inside its validation only if that takes no more fits than this.
_MOST_NESTED_FITS = 1500
_TUNABLE = (Kind.MAP, Kind.LEARNED, Kind.MODEL, Kind.TRAINING_ONLY, Kind.FILTER)
_LOGGING = "log_performance log_all_criteria error_handling"


def _values(written: str) -> list[str]:
    """A list, or `[min;max;steps;scale]`."""
    found = re.fullmatch(r"\[([^;]+);([^;]+)(?:;(\d{1,9});(.+))?\]", written)
    if found is None:
        return java.split(written, ",")
    low, high, steps = as_number(found[1], "lower end"), as_number(found[2], "upper end"), int(found[3] or 10)
    scale = found[4] or "linear"
    if steps > _MOST_VALUES or not math.isfinite(high - low) or high < low or (scale == "logarithmic" and low <= 0):
        raise Unsupported(f"The range {written} has no usable ends, or more than {_MOST_VALUES:,} steps.")

    def at(share: float) -> float:
        if scale.startswith("logarithmic"):
            return float(low * (high / low) ** share if scale == "logarithmic" else (high - low + 1) ** share + low - 1)
        return low + (high - low) * share ** (2 if scale == "quadratic" else 1)

    return list(dict.fromkeys(f"{at(step / max(steps, 1)):.10g}" for step in range(steps + 1)))


def _grid(call: Call) -> dict[Address, list[str]]:
    grid = {}
    for address, written in call.pairs("parameters"):
        operator, _, key = address.replace("\\.", "\0").rpartition(".")
        grid[operator.replace("\0", "."), key] = _values(written)
    inside = {node.name for node in call.node.inside()}
    return {address: values for address, values in grid.items() if address[0] in inside}


def _combinations(call: Call, grid: dict[Address, list[str]]) -> Iterator[Combination]:
    together = zip(*grid.values(), strict=False) if call.flag("synchronize") else itertools.product(*grid.values())
    return (dict(zip(grid, values, strict=True)) for values in together)


def _turn(call: Call, combination: Combination) -> dict[str, Value]:
    outer = call.graph.overrides
    call.graph.overrides = outer | combination
    sinks = call.inner(0, call.inputs)
    call.graph.overrides = outer
    return sinks


def _tried(call: Call, combination: Combination) -> dict[str, Step] | None:
    """The steps that a combination would add, or `None` if Kutna does not take it."""
    before = call.graph.snapshot()
    _turn(call, combination)
    steps = {name: step for name, step in call.graph.steps.items() if name not in before.steps}
    call.graph.restore(before)
    return None if any(step.unsupported for step in steps.values()) else steps


@dataclass
class _Survey:
    """What the grid does to the steps: the values that each setting takes, and the parameters that change none."""

    base: Combination
    settings: dict[Address, list[Any]]
    idle: list[str]
    refused: list[str]
    same_steps: bool = True


def _survey(call: Call, grid: dict[Address, list[str]]) -> _Survey | None:
    """Each parameter is varied by itself, from both ends of the grid, as it may count only at some value of another."""
    ends = [{address: values[place] for address, values in grid.items()} for place in (0, -1)]
    ends.append({address: values[len(values) // 2] for address, values in grid.items()})
    bases = [(base, steps) for base in ends if (steps := _tried(call, base)) is not None][:2]
    if not bases:
        return None
    (first, usual), variants = bases[0], []
    survey = _Survey(first, {}, [], [])
    for address, values in grid.items():
        changes = False
        for base, own in bases[: len(grid)]:
            for value in values:
                steps = _tried(call, base | {address: value})
                if steps is None:
                    survey.refused.append(f"{address[1]} = {value}")
                    continue
                survey.same_steps &= [(n, s.op, s.inputs) for n, s in steps.items()] == [
                    (n, s.op, s.inputs) for n, s in usual.items()
                ]
                changes |= [step.settings for step in steps.values()] != [step.settings for step in own.values()]
                variants.append(steps)
        if not changes and len(values) > 1:
            survey.idle.append(address[1])
    for name, step in usual.items() if survey.same_steps else ():
        for key, setting in find_operator(step.op).settings.items():
            taken = [steps[name].settings.get(key, setting.default) for steps in variants]
            if len(distinct := list({repr(value): value for value in taken}.values())) > 1:
                survey.settings[name, key] = distinct
    return survey


def _score_and_model(call: Call, sinks: Ports) -> tuple[Score, Fitted] | None:
    score = sinks.get("performance") or next((each for each in sinks.values() if isinstance(each, Score)), None)
    return (score, score.model) if isinstance(score, Score) and score.model else None


def _judging(call: Call, score: Score) -> dict[str, Any]:
    """The settings with which a search goes by the same metric and folds as the score."""
    if score.metric and score.metric not in CRITERIA.values():
        call.remark("setting", f"The criterion {score.metric} is not honoured: the search goes by accuracy or RMSE.")
    metric = score.metric if score.metric in CRITERIA.values() else None
    return {
        "metric": metric,
        "positive": score.positive,
        "folds": call.graph.step_of(score.ref).settings.get(
            "folds", 10 if call.graph.step_of(score.ref).op == "cross_validate" else 5
        ),
    }


def _in_place_of(call: Call, score: Score, model: Fitted, chosen: Fitted, fits: int) -> Score:
    """Put the outcome of a search where its model was used, so that no score is of the rows that made the choice."""
    graph = call.graph
    is_validation = graph.step_of(score.ref).op != "performance"
    too_long = is_validation and fits * graph.step_of(score.ref).settings.get("folds", 10) > _MOST_NESTED_FITS
    above = graph.above(chosen.ref)
    moved = {model.ref}
    for name, step in list(graph.steps.items()):
        if name not in above and any(ref.partition(".")[0] in moved for ref in step.inputs):
            # It goes to the end, so that every step still comes after those that it reads.
            moved.add(name)
            inputs = tuple(chosen.ref if ref == model.ref else ref for ref in step.inputs)
            graph.steps[name] = replace(
                graph.steps.pop(name), inputs=inputs, spare=step.spare or (too_long and name == score.ref)
            )
    if too_long:
        call.remark(
            "leak",
            "Its score is the winner's, which is optimistic, as in RapidMiner. "
            "Cross-validate this step for an honest one.",
        )
        return replace(score, ref=chosen.ref, model=chosen)
    how = "repeats the whole search in each fold" if is_validation else "chooses by cross-validating the training rows"
    call.remark(
        "leak",
        f"RapidMiner reported the best of all its tries on the same test rows. Kutna {how}, so its score may be lower.",
    )
    return replace(score, model=chosen)


def _searched(call: Call, grid: dict[Address, list[str]]) -> tuple[dict[str, Value], Grid] | None:
    """The subprocess's sinks with a search put in, or `None` if no model of a label is scored there."""
    graph, before = call.graph, call.graph.snapshot()
    survey = _survey(call, grid)
    sinks = _turn(call, survey.base if survey else {})
    found = _score_and_model(call, sinks)
    if survey is None:
        return sinks, Grid(call.node.name, {}, {})
    if found is None:
        graph.restore(before)
        return None
    score, model = found
    judging, values = _judging(call, score), dict[str, dict[str, list[Any]]]()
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
        others = [_score_and_model(call, _spared(call, each)) for each in _few(call, grid) if each != survey.base]
        idle, total = [], len(others) + 1
        chosen = call.fit("best_of", model, *(other[1] for other in others if other), **judging)
    if idle:
        call.remark("setting", f"It does not vary {listed(idle)}, which changes nothing in Kutna's model.")
    if survey.refused:
        call.remark("setting", f"It does not try {listed(dict.fromkeys(survey.refused))}, which Kutna does not take.")
    outcome = Grid(chosen.ref, values, judging)
    if chosen is not model:
        better = _in_place_of(call, score, model, chosen, total * judging["folds"])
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
    sinks = _turn(call, combination)
    for name in list(call.graph.steps)[known:]:
        call.graph.change(name, spare=True)
    return sinks


def _few(call: Call, grid: dict[Address, list[str]], most: int = _MOST_UNROLLED) -> list[Combination]:
    """All the combinations, or as many as can be written out as steps, evenly spaced."""
    combinations = list(itertools.islice(_combinations(call, grid), 100 * _MOST_VALUES))
    if len(combinations) > most:
        call.remark("setting", f"Its combinations cannot be one search, so only {most} are tried, evenly spaced.")
        return [combinations[place * (len(combinations) - 1) // (most - 1)] for place in range(most)]
    return combinations


def _looped(call: Call, grid: dict[Address, list[str]]) -> dict[str, Value]:
    turns, rows = [], []
    for combination in _few(call, grid, MOST_TURNS):
        turns.append(sinks := _turn(call, combination))
        if isinstance(score := sinks.get("performance"), Score):
            rows.append(
                LogRow({key: as_cell(value) for (_, key), value in combination.items()}, {"score": (score, None)})
            )
    table = tabulated(call, rows)
    return gathered(call, turns, "output|result", ("output", "result")) | ({"performance": table} if table else {})


@maps(
    "optimize_parameters_grid concurrency:optimize_parameters_grid optimize_parameters_quadratic "
    "optimize_parameters_evolutionary",
    "tune best_of",
    harmless=f"{_LOGGING} synchronize",
)
def optimize_parameters(call: Call) -> Ports:
    grid = _grid(call)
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
    return (
        sinks
        | ports
        | (
            dict.fromkeys(("parameter", "parameters", "parameter set"), outcome)
            if outcome.ref in call.graph.steps
            else {}
        )
    )


@maps("loop_parameters concurrency:loop_parameters", "collect_metrics tune", harmless=f"{_LOGGING} synchronize")
def loop_parameters(call: Call) -> Ports:
    grid = _grid(call)
    if len(list(itertools.islice(_combinations(call, grid), _MOST_UNROLLED + 1))) <= _MOST_UNROLLED or not (
        searched := _searched(call, grid)
    ):
        return _looped(call, grid)
    call.remark(
        "method",
        f"With more than {_MOST_UNROLLED} turns it is a search, which lists every score and hands on only the best.",
    )
    return searched[0] | renamed(searched[0], "result", "output")


@maps("set_parameters", "tune", differs="The operator that is set repeats the search on its own rows.")
def set_parameters(call: Call) -> Ports:
    grid = call.input("parameter set", Grid)
    for searched, target in call.pairs("name_map") or [(name, name) for name in grid.values]:
        if searched in grid.values:
            call.graph.tuned[target] = {"grid": grid.values[searched], **grid.settings}
    return {}


@maps(
    "optimize_selection optimize_selection_forward optimize_selection_backward optimize_selection_evolutionary "
    "optimize_selection_brute_force optimize_selection_weight_guided model_simulator:automatic_feature_engineering",
    "search_features keep_features",
    harmless="*",
    differs="Features are added or removed one at a time until the score stops improving, and none is generated. "
    "Of its parameters, only the direction and the most features count.",
)
def optimize_selection(call: Call) -> Ports:
    rows = call.rows
    if call.text("mode", "") == "no selection":
        return {"feature set": Weights(rows.ref, {})}
    sinks = call.inner(0, {**call.inputs, "example set": rows, "example set source": rows})
    found = _score_and_model(
        call, {"performance": next((value for port, value in sinks.items() if "performance" in port), rows)}
    )
    if found is None:
        raise Unsupported("Kutna searches features only for a model of a label.") if sinks else Unconnected
    score, model = found
    backward = "backward" in call.node.type or call.text("selection_direction", "") in ("backward", "1")
    limits = {
        "use_exact_number_of_attributes": "exact_number_of_attributes",
        "restrict_maximum": "max_number_of_attributes",
    }
    key = next((key for flag, key in limits.items() if call.flag(flag)), "maximal_number_of_attributes")
    most = call.whole(key, 0) if call.has(key) else 0
    judging = _judging(call, score)
    search = call.fit("search_features", model, method="backward" if backward else "forward", k=most or None, **judging)
    # A search tries each feature in each of several rounds, and their number is seldom known.
    better = _in_place_of(call, score, model, search, 3 * len(rows.features or range(100)) * judging["folds"])
    weights = dict.fromkeys(
        ("weights", "attribute weights", "feature set", "population", "optimization log"), Weights(search.ref)
    )
    return {
        "performance": better,
        "table": call.then(rows, "keep_features", search, part="features", spare=True),
        **weights,
    }


@maps("model_simulator:apply_feature_set", "keep_features", harmless="*")
def apply_feature_set(call: Call) -> Rows:
    chosen = call.input("feature set", Weights)
    return call.then(call.rows, "keep_features", chosen) if chosen.ranking is None else call.rows

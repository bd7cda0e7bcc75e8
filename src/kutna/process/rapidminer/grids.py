"""A grid of parameters: its values, its combinations, and what they do to the steps of a subprocess."""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kutna.core.operator import find_operator
from kutna.process.rapidminer import java
from kutna.process.rapidminer.call import Call
from kutna.process.rapidminer.graph import Step, Unsupported
from kutna.process.rapidminer.parameters import as_number
from kutna.process.rapidminer.values import Value

Address = tuple[str, str]
Combination = dict[Address, str]

MOST_UNROLLED = 50
_MOST_VALUES = 2000


def grid_of(call: Call) -> dict[Address, list[str]]:
    grid = {}
    for address, written in call.pairs("parameters"):
        operator, _, key = address.replace("\\.", "\0").rpartition(".")
        grid[operator.replace("\0", "."), key] = _values(written)
    inside = {node.name for node in call.node.inside()}
    return {address: values for address, values in grid.items() if address[0] in inside}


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


def combinations_of(call: Call, grid: dict[Address, list[str]]) -> Iterator[Combination]:
    together = zip(*grid.values(), strict=False) if call.flag("synchronize") else itertools.product(*grid.values())
    return (dict(zip(grid, values, strict=True)) for values in together)


def few_combinations(call: Call, grid: dict[Address, list[str]], most: int = MOST_UNROLLED) -> list[Combination]:
    """All the combinations, or as many as can be written out as steps, evenly spaced."""
    combinations = list(itertools.islice(combinations_of(call, grid), 100 * _MOST_VALUES))
    if len(combinations) > most:
        call.remark("setting", f"Its combinations cannot be one search, so only {most} are tried, evenly spaced.")
        return [combinations[place * (len(combinations) - 1) // (most - 1)] for place in range(most)]
    return combinations


def turn(call: Call, combination: Combination) -> dict[str, Value]:
    outer = call.graph.overrides
    call.graph.overrides = outer | combination
    sinks = call.inner(0, call.inputs)
    call.graph.overrides = outer
    return sinks


@dataclass
class Survey:
    """What the grid does to the steps: the values that each setting takes, and the parameters that change none."""

    base: Combination
    settings: dict[Address, list[Any]]
    idle: list[str]
    refused: list[str]
    same_steps: bool = True


def survey_of(call: Call, grid: dict[Address, list[str]]) -> Survey | None:
    """Each parameter is varied by itself, from both ends of the grid, as it may count only at some value of another."""
    ends = [{address: values[place] for address, values in grid.items()} for place in (0, -1)]
    ends.append({address: values[len(values) // 2] for address, values in grid.items()})
    bases = [(base, steps) for base in ends if (steps := _tried(call, base)) is not None][:2]
    if not bases:
        return None
    (first, usual), variants = bases[0], []
    survey = Survey(first, {}, [], [])
    for address, values in grid.items():
        changes = False
        for base, own in bases[: len(grid)]:
            for value in values:
                steps = _tried(call, base | {address: value})
                if steps is None:
                    survey.refused.append(f"{address[1]} = {value}")
                    continue
                survey.same_steps &= _wiring(steps) == _wiring(usual)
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


def _tried(call: Call, combination: Combination) -> dict[str, Step] | None:
    """The steps that a combination would add, or `None` if Kutna does not take it."""
    before = call.graph.snapshot()
    turn(call, combination)
    steps = {name: step for name, step in call.graph.steps.items() if name not in before.steps}
    call.graph.restore(before)
    return None if any(step.unsupported for step in steps.values()) else steps


def _wiring(steps: dict[str, Step]) -> list[tuple[object, ...]]:
    return [(name, step.op, step.inputs) for name, step in steps.items()]

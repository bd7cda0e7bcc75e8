"""The report of any process: its outcomes, what was read and changed on the way, and how to repeat it."""

import json
import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import polars as pl

from kutna.core.model import Model
from kutna.core.plain import plain
from kutna.core.process import NamedStep, Process
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import count, listed, number, percent
from kutna.report.sections import Section
from kutna.validate.performance import Score
from kutna.validate.split import Parts

_MOST_LISTED_POINTS = 15
_LIBRARIES = {
    "polars": "Polars",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "scikit-learn": "scikit-learn",
    "lightgbm": "LightGBM",
}


def step_sections(
    process: Process, results: Mapping[str, Result], commands: Mapping[str, str], seed: int | None
) -> list[Section]:
    """`commands` are shell lines by what they do. `seed` is one that the run gave to every step."""
    outcomes = outcome_steps(process, results)
    sections = [outcome_section(spoken_name(name), results[name], [_origin(name, process)]) for name in outcomes]
    changes = [
        f"{name}: {' '.join(result.findings)}"
        for name, result in results.items()
        if name not in outcomes and not isinstance(result, Model) and result.findings
    ]
    if changes:
        sections.append(Section("What was read and changed", Result(findings=changes), is_list=True))
    steps = pl.DataFrame(
        [(name, step.operator.name, ", ".join(step.inputs), _settings(step)) for name, step in process.steps.items()],
        ["step", "operator", "from", "settings"],
        orient="row",
    )
    return [
        *sections,
        Section("The steps", Result(steps), is_appendix=True, notes=["Settings at their defaults are left out."]),
        Section("Repeating this run", Result(findings=[_seeds(process, seed), versions()]), commands=commands),
    ]


def outcome_steps(process: Process, results: Mapping[str, Result]) -> list[str]:
    """Scores, then other results and models, then the tables that the process ends in or writes.

    A model that only serves another model is not among them.
    """
    readers: dict[str, list[str]] = {name: [] for name in process.steps}
    for name, step in process.steps.items():
        for source in step.inputs:
            readers[source.partition(".")[0]].append(name)
    writes = {name for name, step in process.steps.items() if step.operator.family == "export" and step.inputs}

    def is_outcome(name: str) -> bool:
        if isinstance(results[name], Table | Parts):
            return name not in writes and (not readers[name] or not writes.isdisjoint(readers[name]))
        served = readers[name] and all(isinstance(results[reader], Model) for reader in readers[name])
        return name not in writes and not served

    def rank(name: str) -> tuple[bool, ...]:
        return not isinstance(results[name], Score), isinstance(results[name], Table), bool(readers[name])

    return sorted(filter(is_outcome, process.steps), key=rank)


def outcome_section(title: str, result: Result, notes: Sequence[str] = ()) -> Section:
    """A chart's own points are not listed under it, unless they are few."""
    if result.step.operator.family == "plots" and result.frame.height > _MOST_LISTED_POINTS:
        return Section(title, Result(findings=result.findings, charts=result.chart_specs), notes=notes)
    return Section(title, result, _headline_figures(result), notes=notes)


def _headline_figures(result: Result) -> dict[str, str]:
    """For a score, its main metrics beside those of guessing."""
    if not isinstance(result, Score):
        return {}
    metrics = result.metrics
    if "mae" in metrics:
        figures = {
            "average error": number(metrics["mae"]),
            "average error by guessing": number(metrics["baseline_mae"]),
        }
        explained = metrics["r2"]
        return figures | ({} if explained is None else {"of the variation is explained": percent(max(0, explained))})
    figures = {
        "of predictions are right": percent(metrics["accuracy"]),
        "are right by guessing": percent(metrics["baseline_accuracy"]),
    }
    return figures | ({} if metrics.get("auc") is None else {"AUC, where 0.5 is guessing": f"{metrics['auc']:.2f}"})


def spoken_name(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def versions() -> str:
    """A sentence that names the software that the numbers depend on."""
    libraries = [f"{title} {version(name)}" for name, title in _LIBRARIES.items()]
    return f"Kutna {version('kutna')} ran on Python {platform.python_version()}, with {listed(libraries)}."


def _origin(name: str, process: Process) -> str:
    step = process.steps[name]
    return f"Step {name}: {step.operator.name}" + (f" of {listed(step.inputs)}." if step.inputs else ".")


def _settings(step: NamedStep) -> str:
    def spelled(name: str, value: object) -> str:
        if step.operator.settings[name].names_file(value):
            return Path(str(value)).name
        if isinstance(value, list | tuple | dict | bool):
            return json.dumps(plain(value, text_dates=True), ensure_ascii=False, default=str)
        return str(value) if value is None or isinstance(value, str | int | float) else "a table in memory"

    return ", ".join(
        [*(f"{name}: {spelled(name, value)}" for name, value in step.settings.items()), *["frozen"] * step.freeze]
    )


def _seeds(process: Process, given: int | None) -> str:
    random = [step for step in process.steps.values() if "seed" in step.operator.settings]
    seeds = sorted({step.settings.get("seed", 0) if given is None else given for step in random})
    if not seeds:
        return f"Nothing in the {count(len(process.steps), 'step')} is random, so a rerun gives the same results."
    used = f"the seed{'s' * (len(seeds) > 1)} {listed(map(str, seeds))}"
    return f"Random draws used {used}, so a rerun gives the same results."

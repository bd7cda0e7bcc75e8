"""Running a process."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from kutna.core import progress
from kutna.core.errors import located, unknown
from kutna.core.process import NamedStep, Process, running
from kutna.core.result import Result
from kutna.process.file import is_rapidminer, read_process


def run(
    process: str | os.PathLike[str] | Process,
    settings: Mapping[str, Any] | None = None,
    *,
    seed: int | None = None,
    data: str | os.PathLike[str] | None = None,
) -> dict[str, Result]:
    """Run a process, and return each step's result by its name.

    Args:
        process: A process file, RapidMiner's or Kutna's; `example:NAME`; or a value's `.process`.
        settings: Values to use instead of the process's own, by `STEP.SETTING`.
        seed: The seed for every step that has one.
        data: A folder in which to look, by file name, for sources that are not where the process says.

    Examples:
        >>> score = kt.cross_validate(kt.baseline(kt.read("sample:golf")), folds=2)
        >>> kt.run(score.process, {"cross_validate.folds": 7})["cross_validate"].metrics["folds"]
        7
    """
    if not isinstance(process, Process) and is_rapidminer(Path(process)):
        from kutna.process.rapidminer.translation import for_running

        process = for_running(Path(process), settings or {}, None if data is None else Path(data))
    steps = dict((process if isinstance(process, Process) else read_process(Path(process))).steps)
    for name, step in steps.items():
        if seed is not None and "seed" in step.operator.settings:
            steps[name] = _with(name, step, seed=seed)
        if data is not None and not step.inputs:
            steps[name] = _with(name, steps[name], **_found_in(Path(data), step))
    for address, value in (settings or {}).items():
        name, _, setting = address.partition(".")
        if name not in steps:
            raise unknown("step", name, steps)
        steps[name] = _with(name, steps[name], **{setting: value})

    results: dict[str, Result] = {}
    with running(Process(steps)), progress.task("Steps", len(steps)) as advance:
        for name, step in steps.items():
            with progress.task(f"{name} ({step.operator.name})"):
                result = step.operator.run([_value(source, results) for source in step.inputs], step.settings, name)
            results[name] = result.frozen() if step.freeze else result
            advance()
    return results


def _with(name: str, step: NamedStep, /, **changes: Any) -> NamedStep:
    with located(f"Step {name!r} ({step.operator.name})"):
        return replace(step, settings=step.operator.validate({**step.settings, **changes}))


def _found_in(folder: Path, step: NamedStep) -> dict[str, Path]:
    paths = {key: Path(value) for key, value in step.settings.items() if step.operator.settings[key].names_file(value)}
    return {
        key: folder / path.name for key, path in paths.items() if not path.exists() and (folder / path.name).exists()
    }


def _value(reference: str, results: Mapping[str, Result]) -> Result:
    name, dot, output = reference.partition(".")
    if not dot:
        return results[name]
    outputs = results[name].outputs
    if output not in outputs:
        raise unknown(f"output of {name!r} called", output, outputs)
    return outputs[output]

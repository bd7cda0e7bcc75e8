"""A process as a Python script."""

import keyword
import re
from pathlib import Path
from typing import Any

from kutna.core.files import replacing
from kutna.core.process import Process
from kutna.core.table import free_name
from kutna.process.file import portable_settings

_RESERVED = ("kt", "Path", "HERE", "print")


def write_python(process: Process, path: Path) -> None:
    script = python_script(process, path)
    with replacing(path) as draft:
        draft.write_text(script, encoding="utf-8")


def python_script(process: Process, path: Path) -> str:
    """The script for a file at `path`. Users' text goes in only through `repr`, so it can never become code."""
    variables: dict[str, str] = {}
    lines = []
    for name, step in process.steps.items():
        arguments = [_input(reference, variables) for reference in step.inputs]
        for key, value in portable_settings(name, step, path).items():
            is_path = step.operator.settings[key].names_file(value)
            arguments.append(f"{key}={'HERE / ' * is_path}{_literal(value)}")
        variables[name] = free_name(_identifier(name), [*variables.values(), *_RESERVED])
        call = f"kt.{step.operator.name}({', '.join(arguments)})"
        call += f".named({_literal(name)})" * (name != step.operator.name)
        lines.append(f"{variables[name]} = {call}{'.frozen()' * step.freeze}")

    shown = [f"    print({variables[name]})" for name in process.ends]
    header = ["import kutna as kt"]
    if any("HERE / " in line for line in lines):
        header = ["from pathlib import Path", "", *header, "", "HERE = Path(__file__).resolve().parent"]
    ending = ["", 'if __name__ == "__main__":', *shown] if shown else []
    return "\n".join([*header, "", *lines, *ending, ""])


def _input(reference: str, variables: dict[str, str]) -> str:
    name, dot, output = reference.partition(".")
    return variables[name] + dot + output


def _identifier(name: str) -> str:
    word = re.sub(r"[^A-Za-z0-9_]", "_", name)
    return word if word[:1].isalpha() and not keyword.iskeyword(word) else f"step_{word}"


def _literal(value: Any) -> str:
    match value:
        case str() if '"' not in value:
            return f'"{repr(value)[1:-1]}"'
        case list():
            return f"[{', '.join(map(_literal, value))}]"
        case dict():
            return "{" + ", ".join(f"{_literal(key)}: {_literal(item)}" for key, item in value.items()) + "}"
        case _:
            return repr(value)

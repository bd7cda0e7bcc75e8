"""From a RapidMiner file to a draft of a Kutna process, and on to one that can run."""

import logging
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args

from kutna.core.errors import KutnaError
from kutna.core.operator import find_operator
from kutna.core.process import Process
from kutna.core.words import count
from kutna.process.checking import check
from kutna.process.draft import Draft, DraftStep
from kutna.process.file import override
from kutna.process.rapidminer.document import Document, Node, Scope, Wire, read_document
from kutna.process.rapidminer.graph import Graph, Places, Remark, RemarkKind, Step
from kutna.process.rapidminer.layout import Layout
from kutna.process.rapidminer.values import Value, each_of
from kutna.process.rapidminer.walk import walk

_USUAL_SEED = "2001"


class Translation(NamedTuple):
    """The steps, with placeholders for what Kutna cannot do, and what the user should know, the gravest first."""

    draft: Draft
    remarks: list[Remark]


def translate(
    path: Path, *, data: Path | None = None, out: Path | None = None, folder: Path | None = None
) -> Translation:
    """Translate a RapidMiner process. No data is read, and nothing is run or written.

    Args:
        path: The process.
        data: A folder in which to look for sources by name, besides the process's own.
        out: The folder that its outputs go to. By default `NAME-output`, in `folder`.
        folder: The folder that the draft's paths start from. By default, the process's.
    """
    home = path.resolve().parent
    folder = (folder or home).resolve()
    places = Places((home, *([data.resolve()] if data else [])), (out or folder / f"{path.stem}-output").resolve())
    try:
        document = read_document(path)
        root = _with_ends(document)
        seed = str(root.parameters.get("random_seed", _USUAL_SEED))
        graph = Graph(places, {node.name: node for node in root.inside()}, (path.resolve(),))
        graph.seed = int(seed) if seed != _USUAL_SEED and seed.isdecimal() and len(seed) < 10 else 0
        graph.macros = {
            "process_name": path.stem,
            "process_file": path.name,
            "process_path": path.name,
            **document.macros,
        }
        results = walk(root.scopes[0], {}, graph, None)
    except KutnaError as error:
        raise KutnaError(f"{path.name}: {error}") from None
    except RecursionError:
        raise KutnaError(
            f"{path.name}: It and the processes that it calls are nested too deeply. Flatten them."
        ) from None
    steps = _in_use(graph, each_of(*results.values()))
    remarks = sorted(graph.remarks, key=lambda remark: get_args(RemarkKind).index(remark.kind))
    layout, notes = Layout(root, steps), _notes(graph, steps, remarks)
    drafts = [
        DraftStep(
            name=name,
            op=step.op,
            inputs=list(step.inputs),
            settings=_relative(step, folder),
            position=layout.positions.get(name),
            freeze=step.freeze,
            note=notes.get(name),
            unsupported=step.unsupported,
        )
        for name, step in steps.items()
    ]
    return Translation(Draft(steps=drafts, notes=layout.notes), remarks)


def checked(translation: Translation, path: Path, overrides: Sequence[str] = ()) -> Process:
    """The process that a translation of `path` stands for, or an error that lists all that is unsupported."""
    try:
        entries = translation.draft.entries
        for each in overrides:
            override(entries, each)
        if any("unsupported" in entry and not entry.get("bypass") for entry in entries.values()):
            raise unsupported(translation)
        if not entries:
            raise KutnaError(" ".join(["It has no operator that gives anything.", *map(str, translation.remarks)]))
        return check(entries, path.resolve().parent)
    except KutnaError as error:
        raise KutnaError(f"{path.name}: {error}") from None


def unsupported(translation: Translation) -> KutnaError:
    lines = [f"\n  {remark}" for remark in translation.remarks if remark.kind == "unsupported"]
    return KutnaError(
        f"{count(len(lines), 'operator')} cannot be translated:{''.join(lines)}\n"
        "Open the process in `kutna studio`, or convert it to .yaml, and replace or bypass the placeholders."
    )


def for_running(path: Path, settings: Mapping[str, Any], data: Path | None) -> Process:
    """The process for a caller in Python, who gets the remarks through `logging`."""
    translation = translate(path, data=data)
    process = checked(translation, path)
    require_sources(process, given=settings)
    for remark in translation.remarks:
        if remark.kind != "source":
            logging.getLogger("kutna").warning("%s: %s", path.name, remark)
    return process


def require_sources(process: Process, given: Collection[str] = ()) -> None:
    """Refuse, and list them all, if any sources are not there. `given` ones, as `STEP.SETTING`, will be replaced."""
    lines = [
        f'\n  {Path(value).stem}, for --set "{name}.{key}=FILE"'
        for name, step in process.steps.items()
        for key, value in step.settings.items()
        if f"{name}.{key}" not in given
        and not step.inputs
        and step.operator.settings[key].names_file(value)
        and not Path(value).exists()
    ]
    if lines:
        raise KutnaError(
            f"{count(len(lines), 'source')} of this process cannot be found:{''.join(lines)}\n"
            "Export each from RapidMiner, as CSV or Excel for example. Put it beside the process or in the folder "
            "that --data names, under that name, or give its path with --set."
        )


def _with_ends(document: Document) -> Node:
    """The root, with operators for what RapidMiner does around it: its context's entries, and its logs."""
    root = document.root
    scope = root.scopes[0] if root.scopes else Scope((), (), ())

    def node(name: str, type: str, **parameters: Any) -> Node:
        return Node(name, type, root.version, parameters, (), None, "")

    first, last, wires = [], [], list(scope.wires)
    for wire in scope.wires:
        if wire.source is None and (entry := _entry(document.inputs, wire.source_port)):
            first.append(node(wire.source_port, "retrieve", repository_entry=entry))
            wires.append(Wire(wire.source_port, "output", wire.target, wire.target_port))
        if wire.target is None and (entry := _entry(document.outputs, wire.target_port)):
            last.append(node(wire.target_port, "store", repository_entry=entry))
            wires.append(Wire(wire.source, wire.source_port, wire.target_port, "input"))
    for log in (each for each in root.inside() if each.type == "log"):
        last.append(node(f"{log.name} table", "log_to_data", log_name=log.name, at_the_end="true"))
    whole = Scope((*first, *scope.nodes, *last), tuple(wires), scope.notes)
    return Node(root.name, root.type, root.version, root.parameters, (whole,), None, root.description)


def _entry(entries: tuple[str, ...], port: str) -> str | None:
    return next((entry for number, entry in enumerate(entries, 1) if port.endswith(f" {number}")), None)


def _in_use(graph: Graph, results: list[Value]) -> dict[str, Step]:
    used = {value.step for value in results}
    for name, step in reversed(graph.steps.items()):
        if name in used or not step.spare:
            used |= {name, *(ref.partition(".")[0] for ref in step.inputs)}
    return {name: step for name, step in graph.steps.items() if name in used}


def _notes(graph: Graph, steps: dict[str, Step], remarks: list[Remark]) -> dict[str, str]:
    """What is written about each operator, at the step that stands for it."""
    homes = {step.owner.name: name for name, step in reversed(steps.items())}
    homes |= {name: name for name in steps if name in homes}
    notes: dict[str, list[str]] = {}
    said = [(remark.operator, remark.text) for remark in remarks if remark.kind != "unsupported"]
    written = [
        (node.name, text)
        for node in graph.nodes.values()
        for text in (node.description, *(note.text for scope in node.scopes for note in scope.notes))
    ]
    for operator, text in [*written, *said]:
        home = homes.get(operator) or (graph.given[operator].step if operator in graph.given else None)
        if text and home in steps:
            notes.setdefault(str(home), []).append(text)
    return {name: "\n".join(texts) for name, texts in notes.items()}


def _relative(step: Step, folder: Path) -> dict[str, Any]:
    settings = dict(step.settings)
    for key, value in step.settings.items():
        if find_operator(step.op).settings[key].names_file(value) and Path(value).anchor == folder.anchor:
            settings[key] = Path(os.path.relpath(value, folder)).as_posix()
    return settings

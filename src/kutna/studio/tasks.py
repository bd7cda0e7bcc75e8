"""What the worker does to make results and files. `views.py` has what it does to show them."""

import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import kutna as kt
from kutna.core import progress
from kutna.core.errors import KutnaError, unknown
from kutna.core.files import output_folder
from kutna.core.operator import find_operator
from kutna.core.plain import plain
from kutna.core.process import NamedStep, Process, running
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import count
from kutna.export.tables import TABLE_WRITERS, write_table
from kutna.process.checking import STEP_KEYS
from kutna.process.draft import Draft
from kutna.process.rapidminer import translate
from kutna.report import html
from kutna.report.steps import step_sections
from kutna.sources.any_source import short_name
from kutna.studio import shelf, views
from kutna.studio.folder import free_place
from kutna.studio.messages import Call, ColumnInfo, Mine, Mining, Preview, Window
from kutna.studio.shelf import Held


@dataclass(frozen=True)
class Work:
    """A step as its file has it, its inputs' ids, and the process's sources, which no step may write over."""

    name: str
    entry: dict[str, Any]
    folder: Path
    inputs: list[str]
    sources: list[tuple[str, dict[str, Any]]]


@dataclass(frozen=True)
class Outcome:
    """`columns` are by output, with the step's own under the empty name."""

    id: str
    summary: str
    seconds: float
    is_table: bool
    columns: dict[str, list[ColumnInfo]]


def run_step(work: Work) -> Outcome:
    started, operator = time.perf_counter(), find_operator(work.entry["op"])
    inputs = [shelf.get(id).result for id in work.inputs]
    settings = operator.validate({str(k): v for k, v in work.entry.items() if k not in STEP_KEYS}, work.folder)
    sources = {str(place): NamedStep(find_operator(op), own) for place, (op, own) in enumerate(work.sources)}
    with running(Process(sources)):
        result = operator.run(inputs, settings, work.name)
    held = Held(result.frozen() if work.entry.get("freeze") else result, inputs[0] if inputs else None)
    columns = {name: views.columns_of(each) for name, each in {"": held, **held.outputs}.items()}
    summary, seconds = views.summary(held), time.perf_counter() - started
    return Outcome(shelf.put(held, lasting=True), summary, seconds, isinstance(result, Table), columns)


def forget(ids: list[str]) -> None:
    shelf.drop(ids)


def preview(reader: Call) -> Preview:
    result = _read(reader)
    id = shelf.put(held := Held(result), lasting=True)
    guesses = {name: value for name, value in result.step.settings.items() if name not in reader.settings}
    rows = views.page(id, Window(rows=50, columns=1000)).cells if "" in held.tables else []
    outline = views.describe(id)
    shelf.drop([id])  # Each change of a guess reads the file again, and the copies must not pile up.
    return Preview(result=outline, guesses=plain(guesses, strict=True), rows=rows)


def mine(wanted: Mine, root: Path) -> Mining:
    """It writes what `kutna mine` does, to a new folder."""
    with progress.task("Reading"):
        table = _read(wanted.reader)
    if not isinstance(table, Table):
        raise KutnaError("Only a table can be mined. Choose a file that holds data.")
    mined = kt.mine(table, time=wanted.time)
    folder = free_place(root / f"{short_name(str(next(iter(table.step.settings.values()), '')))}-mined")
    values: dict[str, Any] = mined.files
    with progress.task("Writing the report"), output_folder(folder, list(values), force=False) as drafts:
        for name, value in values.items():
            kt.write(value, str(drafts[name]))
    paths: dict[str, str | None] = {Path(name).stem: f"{folder.name}/{name}" for name in values}
    paths["model"] = paths.pop("clusters", paths.get("model"))
    return Mining.model_validate({"id": "", "state": "done", "result": shelf.put(Held(mined)), **paths})


def convert_rapidminer(file: Path) -> tuple[Draft, list[str]]:
    draft, remarks = translate(file)
    return draft, list(map(str, remarks))


def write_result(id: str, format: str, title: str) -> Path:
    """A result, or one of its further tables, in a temporary folder."""
    held = shelf.get(id)
    if format not in (formats := views.formats(held)):
        raise unknown("format", format, formats)
    step = held.result.step.name or held.result.step.operator.name if held.result.link else ""
    name = "-".join(filter(None, [step, id.partition(".")[2], title]))
    file = Path(tempfile.mkdtemp()) / f"{short_name(name or 'rows')[:80]}.{format}"
    if file.suffix in TABLE_WRITERS:
        write_table(held.table(title), file)
    else:
        kt.write(held.result, str(file))
    return file


def write_report(title: str, ids: dict[str, str]) -> Path:
    results = {name: shelf.get(id).result for name, id in ids.items()}
    sections = step_sections(Process.ending_in(result.step for result in results.values()), results, {}, None)
    file = Path(tempfile.mkdtemp()) / f"{title}.html"
    html.write_report(title, f"A process of {count(len(results), 'step')}", sections, file)
    return file


def discard(file: Path) -> None:
    """Remove what `write_result` or `write_report` made."""
    shutil.rmtree(file.parent, ignore_errors=True)


def _read(reader: Call) -> Result:
    operator = find_operator(reader.op)
    if operator.ports:
        raise KutnaError(f"{reader.op} needs an input. Choose an operator that reads.")
    return operator.run([], reader.settings)

"""What `run`, `check` and `convert` do with a RapidMiner process."""

from collections.abc import Sequence
from pathlib import Path

import kutna as kt
from kutna.cli.terminal import note
from kutna.core.errors import KutnaError
from kutna.core.files import output_folder
from kutna.core.process import Process
from kutna.core.result import Result
from kutna.process.draft import write_draft
from kutna.process.rapidminer.translation import checked, require_sources, translate, unsupported
from kutna.report.sections import Section


def to_run(
    path: Path, overrides: Sequence[str], data: Path | None, out: Path, force: bool
) -> tuple[Process, list[Section]]:
    """The process, once it is known that it can start, and the report's section on how it differs."""
    translation = translate(path, data=data, out=out)
    process = checked(translation, path, overrides)
    require_sources(process)
    with output_folder(out, [], force):
        remarks = [str(remark) for remark in translation.remarks if remark.kind != "source"]
    for remark in remarks:
        note(remark)
    return process, [Section("Differences from RapidMiner", Result(findings=remarks))] if remarks else []


def to_check(path: Path, data: Path | None) -> tuple[Process, list[str]]:
    translation = translate(path, data=data)
    return checked(translation, path), list(map(str, translation.remarks))


def convert(path: Path, out: Path, data: Path | None) -> list[str]:
    """A process file is written even with placeholders, so that they can be replaced there."""
    translation = translate(path, data=data, folder=out.parent)
    remarks = list(map(str, translation.remarks))
    if out.suffix.lower() not in (".yaml", ".yml"):
        return [*kt.write(checked(translation, out.with_name(path.name)), str(out)).findings, *remarks]
    if any(step.unsupported for step in translation.draft.steps):
        write_draft(translation.draft, out)
        raise KutnaError(f"Wrote {out.name}, which cannot run yet. {unsupported(translation)}")
    checked(translation, out.with_name(path.name))
    write_draft(translation.draft, out)
    return [f"Wrote {out.name}.", *remarks]

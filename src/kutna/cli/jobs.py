"""What each command does."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import kutna as kt
from kutna.cli.options import Job, Reading, Writing
from kutna.cli.terminal import note, show, show_json, working
from kutna.core import progress
from kutna.core.columns import loose_match
from kutna.core.errors import KutnaError
from kutna.core.files import output_folder, replacing
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import count, listed, quoted
from kutna.process import examples
from kutna.process.file import is_rapidminer, read_process
from kutna.report.html import write_report
from kutna.report.sections import Section, body_and_appendix
from kutna.report.steps import spoken_name, step_sections
from kutna.sources.any_source import read_any, short_name
from kutna.sources.sql_connection import is_database_url

_PROCESS_SUFFIXES = (".yaml", ".yml")


def mine(source: str, reading: Reading, choices: Mapping[str, Any], job: Job, as_json: bool) -> None:
    from kutna.auto.mine import FILE_NAMES

    folder = job.out or Path(f"{short_name(source)}-mined")
    with _started(job, folder, FILE_NAMES) as drafts:
        options = dict(choices)
        with progress.task("Reading"):
            table = read_any(source, label=options.pop("label"), **reading.settings())
        mined = kt.mine(table, seed=job.seed or 0, **options)
        with progress.task("Writing the report"):
            kt.write(mined.process, str(drafts["process.yaml"]))
            uses = {}
            if mined.model is not None:
                kt.write(mined.model, str(drafts["model.kutna"]))
                uses["Score a new file"] = _line("apply", folder / "model.kutna", "new.csv", "--out", "scored.csv")
            if mined.clustering is not None:
                kt.write(mined.clustering, str(drafts["clusters.kutna"]))
                rows = "FILE" if is_database_url(source) else source
                uses["Give each row its cluster"] = _line(
                    "apply", folder / "clusters.kutna", rows, "--out", "clustered.csv"
                )
            commands = {"Rerun the chosen steps": _line("run", folder / "process.yaml"), **uses}
            sections = [*mined.sections[:-1], replace(mined.sections[-1], commands=commands)]
            write_report(mined.title, mined.subtitle, sections, drafts["report.html"])
        written = [str(folder / name) for name, draft in drafts.items() if draft.exists()]
    _print(mined, as_json)
    note(f"Wrote {listed(written)}.")
    for purpose, line in uses.items():
        note(f"{purpose}: {line}")


def run(path: Path, overrides: Sequence[str], data: Path | None, job: Job, as_json: bool) -> None:
    stem = examples.or_example(path).stem
    folder, remarks = job.out or Path(f"{stem}-results"), list[Section]()
    if is_rapidminer(path):
        from kutna.cli import rapidminer

        process, remarks = rapidminer.to_run(path, overrides, data, folder, job.force)
        job = replace(job, force=True)  # The folder was free, and the steps may now write to it.
    else:
        process = read_process(path, overrides)
    with _started(job, folder, ["report.html"]) as drafts:
        results = kt.run(process, seed=job.seed, data=data)
        given: list[object] = [word for each in overrides for word in ("--set", each)]
        given += [word for pair in (("--seed", job.seed), ("--data", data)) if pair[1] is not None for word in pair]
        with progress.task("Writing the report"):
            sections = step_sections(process, results, {"Run it again": _line("run", path, *given)}, job.seed)
            body, appendix = body_and_appendix(sections)
            subtitle = f"{path.name} · a process of {count(len(results), 'step')}"
            write_report(spoken_name(stem), subtitle, [*body, *remarks, *appendix], drafts["report.html"])
    if as_json:
        show_json({name: result.to_dict() for name, result in results.items()})
    else:
        for name in process.ends:
            operator = process.steps[name].operator.name
            show(results[name], name if name == operator else f"{name} ({operator})")
    note(f"Wrote {folder / 'report.html'}.")


def apply(
    path: Path, source: str, reading: Reading, out: Path, writing: Writing, memory: str | None, as_json: bool
) -> None:
    with kt.use_memory(memory), working(), progress.task("Scoring"):
        model = kt.read_model(str(path))
        table = _read_as_trained(model, source, reading.settings())
        scored = kt.apply(model, table)
        written = kt.write(scored, str(out), **writing.settings())
    added = [name for name in scored.columns if name not in table.columns]
    findings = [
        f"Scored {count(len(scored), 'row')}.",
        *[f"Added {quoted(added)}."] * bool(added),
        *scored.findings,
        *written.findings,
    ]
    _print(Result(findings=findings, metrics={"rows": len(scored), **written.metrics}), as_json)


def describe(source: str, reading: Reading, label: str | None, memory: str | None, as_json: bool) -> None:
    with kt.use_memory(memory), working(), progress.task("Describing"):
        table = read_any(source, label=label, **reading.settings())
        profile = kt.describe(table)
    frame = profile.frame
    if not as_json:
        frame = frame.select(column.name for column in frame if column.null_count() < len(column))
    findings = [*table.findings, *profile.findings]
    _print(Result(frame, metrics=profile.metrics, findings=findings, tables=profile.tables), as_json)


def check(path: Path, data: Path | None, as_json: bool) -> None:
    if is_rapidminer(path):
        from kutna.cli import rapidminer

        process, remarks = rapidminer.to_check(path, data)
    else:
        process, remarks = read_process(path), []
    steps = len(process.steps)
    finding = f"{path.name} is valid, with {count(steps, 'step')}. Column names are checked only when it runs."
    _print(Result(findings=[finding, *remarks], metrics={"valid": True, "steps": steps}), as_json)


def convert(
    source: str, reading: Reading, out: Path, writing: Writing, data: Path | None, memory: str | None, as_json: bool
) -> None:
    with kt.use_memory(memory), working(), progress.task("Converting"):
        if source.lower().endswith(".rmp") or (
            is_rapidminer(Path(source)) and out.suffix in (*_PROCESS_SUFFIXES, ".py")
        ):
            from kutna.cli import rapidminer

            findings = rapidminer.convert(Path(source), out, data)
        elif source.startswith(examples.PREFIX) and out.suffix in _PROCESS_SUFFIXES:
            with replacing(out) as draft:  # A copy keeps the comments and the layout.
                draft.write_bytes(examples.or_example(Path(source)).read_bytes())
            findings = [f"Copied the example to {out}."]
        elif source.lower().endswith(_PROCESS_SUFFIXES) or source.startswith(examples.PREFIX):
            if out.exists() and Path(source).exists() and out.samefile(source):
                raise KutnaError(f"{out} is the file being converted. Choose another name.")
            findings = kt.write(read_process(Path(source)), str(out)).findings
        elif source.lower().endswith(".kutna"):
            if out.suffix.lower() != ".pmml":
                raise KutnaError(
                    f"{source} is a model, which converts only to .pmml. To write its predictions for a table, run: "
                    f"{_line('apply', source, 'FILE', '--out', out)}"
                )
            findings = kt.write(kt.read_model(source), str(out)).findings
        else:
            table = read_any(source, **reading.settings())
            findings = [*table.findings, *kt.write(table, str(out), **writing.settings()).findings]
    _print(Result(findings=findings, metrics={"path": str(out)}), as_json)


@contextmanager
def _started(job: Job, folder: Path, names: Sequence[str]) -> Iterator[dict[str, Path]]:
    """The job's resources, and the drafts of the files that it writes."""
    with (
        kt.use_memory(job.memory),
        output_folder(folder, names, job.force) as drafts,
        kt.use_cluster(job.cluster),
        working(),
    ):
        yield drafts


def _read_as_trained(model: kt.Model, source: str, settings: dict[str, Any]) -> Table:
    """A few new rows can mislead a guess: codes may all look like numbers. The model knows the types."""
    defaults = model.fit.reading
    table = read_any(source, defaults=defaults, **settings)
    if model.fit.intake.had_no_header and not any(column.name in table.columns for column in model.fit.intake.columns):
        defaults = defaults | {"header": False}
        table = read_any(source, defaults=defaults, **settings)
    codes = {}
    for column in model.fit.intake.columns:
        name = loose_match(column.name, table.columns)
        if name and column.type in ("nominal", "text") and table.types[name] not in ("nominal", "text"):
            codes[name] = column.type
    if not codes:
        return table
    return read_any(source, defaults=defaults, **settings | {"types": codes | settings.get("types", {})})


def _print(result: Result, as_json: bool) -> None:
    if as_json:
        show_json(result.to_dict())
    else:
        show(result)


def _line(*words: object) -> str:
    return shlex.join(["kutna", *map(str, words)])

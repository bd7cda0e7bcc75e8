"""The commands. Their signatures and docstrings are the help; each imports its work only when it runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from kutna.cli.options import Job, Json, Memory, Reading, Writing

_NO_OVERRIDES, _DEFAULT_JOB, _USUAL_MARKS = Reading(), Job(), Writing()


def mine(
    source: str,
    /,
    *,
    label: str | None = None,
    time: float | None = None,
    group: str | None = None,
    order: str | None = None,
    keep: list[str] | None = None,
    drop: list[str] | None = None,
    json: Json = False,
    job: Job = _DEFAULT_JOB,
    reading: Reading = _NO_OVERRIDES,
) -> None:
    """Clean, model and validate a table unaided, and write a report.

    It writes report.html, process.yaml and, given a label, model.kutna. Clusters that it finds go to clusters.kutna.

    Args:
        source: A file, a folder, a database URL, or sample:NAME.
        label: The column to predict.
        time: Plan the search for about this many seconds.
        group: A column whose rows belong together, such as a customer's id.
        order: A column that orders the rows in time.
        keep: A column to use as it is, or the word duplicates to keep repeated rows. Repeat it for more.
        drop: A column not to use. Repeat it for more.
    """
    from kutna.cli import jobs

    choices = {"label": label, "time": time, "group": group, "order": order, "keep": keep, "drop": drop}
    jobs.mine(source, reading, choices, job, json)


def run(
    process: Path,
    /,
    *,
    set: list[str] | None = None,
    data: Path | None = None,
    json: Json = False,
    job: Job = _DEFAULT_JOB,
) -> None:
    """Run a process file, and write a report of its steps.

    Args:
        process: A .yaml process, or RapidMiner's .rmp. Or example:NAME, one of iris, wine, digits, clusters, baskets
            and reviews.
        set: STEP.SETTING=VALUE, to use instead of the file's own. Repeat it for more.
        data: A folder in which to look for sources that are not where the process says.
    """
    from kutna.cli import jobs

    jobs.run(process, set or [], data, job, json)


def apply(
    model: Path,
    file: str,
    /,
    *,
    out: Path,
    memory: Memory = None,
    json: Json = False,
    reading: Reading = _NO_OVERRIDES,
    writing: Writing = _USUAL_MARKS,
) -> None:
    """Score new rows with a saved model.

    Args:
        model: A .kutna model.
        file: The raw rows, in any form that can be read.
        out: The table to write, such as scored.csv.
    """
    from kutna.cli import jobs

    jobs.apply(model, file, reading, out, writing, memory, json)


def describe(
    file: str,
    /,
    *,
    label: str | None = None,
    memory: Memory = None,
    json: Json = False,
    reading: Reading = _NO_OVERRIDES,
) -> None:
    """Say how a table was read, and describe each column.

    Args:
        file: A file, a folder, a database URL, or sample:NAME.
        label: The column to treat as the label.
    """
    from kutna.cli import jobs

    jobs.describe(file, reading, label, memory, json)


def check(process: Path, /, *, data: Path | None = None, json: Json = False) -> None:
    """Check a process file's settings and wiring. It reads no data, so it checks no column names.

    Args:
        process: A .yaml process, or RapidMiner's .rmp.
        data: A folder in which to look for a RapidMiner process's sources, and for the processes that it calls.
    """
    from kutna.cli import jobs

    jobs.check(process, data, json)


def convert(
    source: str,
    out: Path,
    /,
    *,
    data: Path | None = None,
    memory: Memory = None,
    json: Json = False,
    reading: Reading = _NO_OVERRIDES,
    writing: Writing = _USUAL_MARKS,
) -> None:
    """Convert a table to another format, a process from .rmp to .yaml or on to .py, or a .kutna model to .pmml.

    Args:
        source: What to convert. Give example:NAME for a copy of an example process.
        out: The file to write. Its extension names the format.
        data: A folder in which to look for a RapidMiner process's sources, and for the processes that it calls.
    """
    from kutna.cli import jobs

    jobs.convert(source, reading, out, writing, data, memory, json)


def ops(
    name: str | None = None,
    /,
    *,
    schema: Annotated[bool, Parameter(help="Print the JSON Schema of process files.")] = False,
    json: Json = False,
) -> None:
    """List the operators, or explain one.

    Args:
        name: An operator's name.
    """
    from kutna.cli import operators

    operators.explain(name, schema, json)


def studio(
    folder: Path = Path(),
    /,
    *,
    port: int | None = None,
    no_browser: bool = False,
    memory: str | None = None,
) -> None:
    """Design and explore processes in the browser.

    Args:
        folder: The only folder that the studio reads and writes. By default, the current one.
        port: The port to listen on. By default 8472, or the next free one.
        no_browser: Only print the address.
        memory: The memory budget, such as 4GB. By default, half of the machine's.
    """
    from kutna.cli import serving

    serving.serve(folder, port, not no_browser, memory)


ALL: tuple[Callable[..., None], ...] = (mine, run, apply, describe, check, convert, ops, studio)

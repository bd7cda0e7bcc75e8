"""`write`: a table, a model, a process or a report, chosen by the file's extension."""

from pathlib import Path

from kutna.core.errors import KutnaError, unknown
from kutna.core.model import Model
from kutna.core.operator import result_operator
from kutna.core.process import Process, running_process
from kutna.core.result import Result
from kutna.core.settings import FilePath
from kutna.export.model_file import write_model
from kutna.export.python import write_python
from kutna.export.tables import TABLE_WRITERS, Delimiter, write_table
from kutna.process.file import write_process
from kutna.report.html import write_result
from kutna.sources.cells import DecimalMark

_PROCESS_WRITERS = {".yaml": write_process, ".yml": write_process, ".py": write_python}


@result_operator
def write(
    value: Result | Process,
    path: FilePath,
    *,
    overwrite: bool = False,
    delimiter: Delimiter | None = None,
    decimal: DecimalMark = ".",
) -> Result:
    """Write a value to a file, in the format that its extension names.

    The file appears whole or not at all. A file that the same process reads is never replaced without `overwrite`.
    Text that a spreadsheet would run as a formula stays text, and a table too large for a sheet is refused, not cut.

    Args:
        value: A result's main table goes to `.csv`, `.tsv`, `.xlsx`, `.parquet`, `.json`, `.jsonl` or `.arff`.
            A model goes to `.kutna`, and the steps that made any value to `.yaml` or `.py`. Any result goes to
            `.html` as a report with its charts. A tree, forest, boosting, regression, naive Bayes or k-means model, or
            a blend of them, also goes to `.pmml`, with its preparation.
        path: The file to write.
        overwrite: Allow replacing a file that the process reads.
        delimiter: What stands between the cells of a CSV or TSV file.
        decimal: The decimal mark in a CSV or TSV file. With a comma, CSV gets semicolons between its cells, as
            spreadsheets in most of Europe expect.

    Examples:
        >>> kt.write(kt.read("sample:golf"), "golf.csv").findings
        ['Wrote golf.csv.']
    """
    target, suffix = Path(path), Path(path).suffix.lower()
    process = value if isinstance(value, Process) else value.process
    if not overwrite and target.exists():
        for source in (*process.sources, *running_process().sources):
            if source.exists() and source.samefile(target):
                raise KutnaError(f"{target} is read by this process. Choose another name, or set overwrite to true.")
    if (delimiter or decimal != ".") and suffix not in (".csv", ".tsv"):
        raise KutnaError(f"Only .csv and .tsv files have a delimiter and a decimal mark. Leave them out for {target}.")
    if suffix in _PROCESS_WRITERS:
        _PROCESS_WRITERS[suffix](process, target)
    elif isinstance(value, Process):
        raise KutnaError(f"A process is written as .yaml or .py, not as {target.name}.")
    elif suffix in (".kutna", ".pmml"):
        if not isinstance(value, Model):
            raise KutnaError(f"Only a model can be written as {target.name}. Give a learner's result.")
        if suffix == ".pmml":
            from kutna.export.pmml.document import write_pmml

            return Result(findings=[f"Wrote {target.name}.", *write_pmml(value.fit, target)], metrics={"path": path})
        write_model(value, target)
    elif suffix == ".html":
        write_result(value, target)
    elif suffix in TABLE_WRITERS:
        notes = write_table(value, target, delimiter, decimal)
        return Result(findings=[f"Wrote {target.name}.", *notes], metrics={"path": path})
    else:
        raise unknown(
            "format with the extension", suffix, [*TABLE_WRITERS, *_PROCESS_WRITERS, ".kutna", ".pmml", ".html"]
        )
    return Result(findings=[f"Wrote {target.name}."], metrics={"path": path})
